GATEWAY := $(LIBEXEC)/agenttop-gateway
HELPERS += $(GATEWAY)

$(GATEWAY): $(call objects,$(filter sessions/gateway/helper/%,$(HELPER_SOURCES))) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -pthread -o $@ $^ $(LIBS) -lssl -lcrypto
