# libseccomp compiles the filters here, not at each start, of which that would be a tenth.

FILTERS := $(BUILD)/sessions/sandbox/filters
FILTER_SOURCES := sessions/sandbox/helper/main.c \
	$(addprefix core/base/,buffer.c error.c fd.c file.c memory.c random.c strlist.c)

$(FILTERS).c: $(FILTER_SOURCES) sessions/sandbox/filter.h | $(BUILD)/packages-present
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=gnu11 -O1 $(WARNINGS) $(LDFLAGS) -o $(FILTERS)-writer \
		$(FILTER_SOURCES) -lseccomp
	$(FILTERS)-writer >$@.new
	mv $@.new $@

$(FILTERS).o: $(FILTERS).c
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<

$(LIBRARY): $(FILTERS).o
