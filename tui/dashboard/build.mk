# build.mk - the built-in themes, and `make screenshot`.
$(call objects,tui/dashboard/term/theme.c): $(wildcard themes/*.json)

# make screenshot: regenerates the pictures in docs/.
.PHONY: screenshot
screenshot:
	@$(PACKAGES) install build run test full picture
	@$(MAKE) $(IN_PARALLEL) -s programs
	@tests/screenshot/run $(BUILD) docs/dashboard.png 'dark 120x22'
	@tests/screenshot/run $(BUILD) docs/review.png --review 'dark 120x32'
