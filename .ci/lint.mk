# make lint [FILES='...']. A C file that passed is checked again only when it or a header changes.

.PHONY: lint lint-all lint-format lint-includes lint-shell lint-python lint-manuals lint-arm64

FILES ?= $(shell find .ci core man sessions tests tui -type f -not -path 'tests/fuzz/cases/*')
LINT_C = $(filter %.c %.h,$(FILES))
LINT_PYTHON = $(filter %.py,$(FILES))
LINT_SHELL = $(sort $(filter %.bats %.bash %.sh,$(FILES)) \
	$(shell awk '/^.!.*[\/ ](ba)?sh$$/ { print FILENAME } { nextfile }' $(FILES) /dev/null))
LINT_FLAGS := -I. -D_GNU_SOURCE -std=gnu11 -fno-strict-aliasing $(WARNINGS) -Werror
# Runs a command on the files, if there are any.
over = $(if $(strip $(2)),$(1) $(2))

lint:
	@$(PACKAGES) install build test lint
	@$(MAKE) $(IN_PARALLEL) -s -k -O lint-all BUILD=build/lint LINTING=1
	@echo "lint: clean"

ifdef LINTING
lint-all: lint-shell lint-python lint-format lint-includes lint-manuals lint-arm64 \
	$(patsubst %.c,$(BUILD)/%.passed,$(filter %.c,$(FILES)))
endif

# Compiled and not linked: that would take arm64's libraries, and so a second dpkg architecture.
# Their headers are the same for both machines, though Debian keeps two of OpenSSL's apart.
ARM64_HEADERS := /usr/aarch64-linux-gnu/include
ARM64_CC = clang --target=aarch64-linux-gnu $(LINT_FLAGS) -nostdlibinc -isystem $(ARM64_HEADERS) \
	-idirafter /usr/include -idirafter $(BUILD)/include
is_crossed = $(and $(filter $(SOURCES),$(1)),$(wildcard $(ARM64_HEADERS)/stdio.h))

# gcc finds some faults only while it optimises. clang's pass over the program is the one for arm64.
$(BUILD)/%.passed: %.c .clang-tidy | $(BUILD)/include
	@mkdir -p $(@D)
	gcc $(LINT_FLAGS) -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -MMD -MP -MT $@ -c -o $(@:.passed=.o) $<
	$(if $(call is_crossed,$<),$(ARM64_CC) -c -o $(@:.passed=.arm64.o),clang $(LINT_FLAGS) -fsyntax-only) $<
	clang-tidy --quiet $< -- $(LINT_FLAGS) -w -fno-caret-diagnostics \
		$(if $(filter core/base/error.c tests/%,$<),,-include .ci/analyser.h)
	@touch $@

lint-arm64: $(if $(filter sessions/sandbox/helper/main.c,$(FILES)),$(FILTERS).c) | $(BUILD)/include
ifeq ($(wildcard $(ARM64_HEADERS)/stdio.h),)
	@echo "lint: arm64 is left out, for want of $(ARM64_HEADERS)" >&2
else
	$(if $^,$(ARM64_CC) -c -o $(FILTERS).arm64.o $^ && python3 .ci/cross-filter.py $^ $(ARM64_CC))
endif

$(BUILD)/include:
	@mkdir -p $@
	ln -sf /usr/include/$$(gcc -print-multiarch)/openssl $@

lint-format:
	$(call over,clang-format --dry-run --Werror,$(LINT_C))

lint-includes:
	$(call over,.ci/includes,$(LINT_C))

lint-shell:
	$(call over,shellcheck --external-sources --source-path=SCRIPTDIR,$(LINT_SHELL))

lint-python:
	$(call over,flake8 --max-line-length=100,$(LINT_PYTHON))
	$(call over,mypy --strict --no-error-summary --scripts-are-modules --cache-dir=$(BUILD)/mypy,\
		$(filter-out tests/%,$(LINT_PYTHON)))

lint-manuals:
	$(call over,mandoc -T lint,$(filter $(MANUALS),$(FILES)))
