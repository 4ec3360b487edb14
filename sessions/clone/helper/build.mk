COPY := $(LIBEXEC)/agenttop-copy
HELPERS += $(COPY)

$(COPY): $(call objects,$(filter sessions/clone/helper/%,$(HELPER_SOURCES))) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -pthread -o $@ $^ $(LIBS)
