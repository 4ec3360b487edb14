# make lint [FILES='...']. A C file that passed is checked again only when it or a header changes.

.PHONY: lint lint-all lint-format lint-includes lint-shell lint-python lint-manuals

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
lint-all: lint-shell lint-python lint-format lint-includes lint-manuals \
	$(patsubst %.c,$(BUILD)/%.passed,$(filter %.c,$(FILES)))
endif

# gcc finds some faults only while it optimises.
$(BUILD)/%.passed: %.c .clang-tidy
	@mkdir -p $(@D)
	gcc $(LINT_FLAGS) -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -MMD -MP -MT $@ -c -o $(@:.passed=.o) $<
	clang $(LINT_FLAGS) -fsyntax-only $<
	clang-tidy --quiet $< -- $(LINT_FLAGS) -w -fno-caret-diagnostics \
		$(if $(filter core/base/error.c tests/%,$<),,-include .ci/analyser.h)
	@touch $@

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

# Style remarks are left out: they include which manuals this machine happens to have.
lint-manuals:
	$(call over,mandoc -T lint -W warning,$(filter $(MANUALS),$(FILES)))
