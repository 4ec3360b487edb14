GATEWAY := $(LIBEXEC)/agenttop-gateway
HELPERS += $(GATEWAY)

$(GATEWAY): $(call objects,$(filter sessions/gateway/helper/%,$(HELPER_SOURCES))) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBS) -lssl -lcrypto
