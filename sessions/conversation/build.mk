READER := $(LIBEXEC)/agenttop-reader
HELPERS += $(READER)

$(READER): $(call objects,$(filter sessions/conversation/helper/%,$(HELPER_SOURCES))) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) -lsqlite3
