# make man: rewrites the generated parts of the manual pages.

.PHONY: man

$(BUILD)/man/generate: $(BUILD)/man/generate.o $(LIBRARY)
	$(LINK) -o $@ $^ $(LIBS)

man: $(BUILD)/man/generate
	$< $(MANUALS)
