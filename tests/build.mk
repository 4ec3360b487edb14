# build.mk - rules for the tests, fuzzers and benchmarks. See docs/testing.md.

.PHONY: test test-full test-agents test-tools test-package test-newcomer test-programs soak fuzz \
	fuzz-programs bench bench-programs

# T selects files by NAME, FOLDER/NAME or FOLDER; % matches any text.
names_of = $(notdir $(basename $(1))) $(patsubst tests/%,%,$(basename $(1)) $(patsubst %/,%,$(dir $(1))))
chosen = $(foreach file,$(1),$(if $(filter $(or $(T),%),$(call names_of,$(file))),$(file)))
# The same, but a word of T that matches no file is an error, with $(2) as its hint.
all_chosen = $(foreach word,$(T),$(if $(filter $(word),$(foreach file,$(1),$(call names_of,$(file)))),,\
	$(error T: `make $@` has no file named $(word)$(2))))$(call chosen,$(1))
programs_of = $(patsubst %.c,$(BUILD)/%,$(filter %.c,$(1)))

UNIT_TESTS := $(wildcard tests/unit/*.c)
FUZZ_TARGETS := $(wildcard tests/fuzz/*.c)
TESTS := $(wildcard tests/e2e/*.bats) $(UNIT_TESTS) $(FUZZ_TARGETS)
# What `make test` runs. These files use only the package groups "build", "run" and "test".
LIGHT_TESTS := $(patsubst %,tests/e2e/%.bats,guards clone agent_state run run_options lifecycle \
	session_commands sandbox agents dashboard dashboard_logs dashboard_panes dashboard_typing \
	interrupted_start unusual_hosts status trust logs settings config events usage conversation \
	cost answer agent_list dashboard_answers) \
	$(filter-out %/terminal_vs_xterm.c,$(UNIT_TESTS))
FULL_ADDS := `make test-full` adds $(words $(filter-out $(LIGHT_TESTS),$(TESTS))) files: network, \
	credentials, images, toolchains, eval, MCP, other machines and the fuzz cases. \
	It installs about 2 GB, including sshd, Redis and npm.
BENCHMARKS := $(wildcard tests/bench/*.sh)
TEST_TOOLS := $(wildcard tests/e2e/tools/*.c)
BENCH_TOOLS := $(wildcard tests/bench/tools/*.c)

# Test programs can call the helpers' code and whatever is in tests/support.
TEST_LIBRARY := $(BUILD)/libtests.a
TEST_LIBS = $(TEST_LIBRARY) $(LIBRARY) $(LIBS) -lssl -lcrypto -larchive -lsqlite3 -lcmocka -lm -pthread
SUPPORT := $(filter-out %/replay.c %/sanitizer.c,$(wildcard tests/support/*.c))

$(TEST_LIBRARY): $(call objects,$(SUPPORT) $(filter-out %/main.c,$(HELPER_SOURCES))) | $(LIBRARY)
	@rm -f $@
	$(AR) qcs $@ $^

# A tool that includes none of our headers links none of our code, so it can run inside a sandbox.
# It is linked statically if its name ends in "static".
TOOLS := $(TEST_TOOLS) $(BENCH_TOOLS)
LINKED_TOOLS := $(shell grep -lE '^.include "(core|sessions|tui)/' $(TOOLS) /dev/null)

$(call programs_of,$(filter-out $(LINKED_TOOLS),$(TOOLS))): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(CC) -I. -D_GNU_SOURCE -std=gnu11 $(WARNINGS) -O2 -MMD -MP -o $@ $< -pthread -lm \
		$(if $(filter %static,$@),-static)

$(call programs_of,$(UNIT_TESTS) $(LINKED_TOOLS)): %: %.o $(TEST_LIBRARY) $(LIBRARY)
	$(LINK) -o $@ $< $(TEST_LIBS)

FUZZ_DRIVER = $(if $(LIBFUZZER),-fsanitize=fuzzer,$(BUILD)/tests/support/replay.o)

$(call programs_of,$(FUZZ_TARGETS)): %: %.o $(filter %.o,$(FUZZ_DRIVER)) $(TEST_LIBRARY) $(LIBRARY)
	$(LINK) -o $@ $< $(FUZZ_DRIVER) $(TEST_LIBS)

# The official MCP client, husky and xterm.js, fetched here because the tests have no network.
$(patsubst %,$(BUILD)/%/installed,mcp husky xterm): $(BUILD)/%/installed: tests/%/package.json
	@mkdir -p $(@D) && cp $< $(@D)
	cd $(@D) && npm install --loglevel=error --no-audit --no-fund --no-package-lock --ignore-scripts >&2
	@touch $@

test-programs: $(call programs_of,$(call chosen,$(TESTS))) \
	$(if $(filter %/mcp.bats,$(call chosen,$(TESTS))),$(BUILD)/mcp/installed) \
	$(if $(filter %/accept.bats,$(call chosen,$(TESTS))),$(BUILD)/husky/installed) \
	$(if $(filter %/terminal_vs_xterm.c,$(call chosen,$(TESTS))),$(BUILD)/xterm/installed) \
	$(if $(filter %.bats,$(call chosen,$(TESTS))),programs $(call programs_of,$(TEST_TOOLS)))

test:
	@$(PACKAGES) install build run test $(if $(SANITIZE),sanitize)
	@$(MAKE) $(IN_PARALLEL) -s test-programs TESTS='$(LIGHT_TESTS)'
	@HIDDEN_FILES=$$($(PACKAGES) locate full) CLOSING_NOTE='$(FULL_ADDS)' \
		tests/run $(BUILD) $(call all_chosen,$(LIGHT_TESTS),; try `make test-full`)

test-full:
	@$(PACKAGES) install build run test full $(if $(SANITIZE),sanitize)
	@$(MAKE) $(IN_PARALLEL) -s test-programs
	@tests/run $(BUILD) $(filter-out $(if $(WITHOUT_LIGHT),$(LIGHT_TESTS)),$(call all_chosen,$(TESTS)))

# The real agents. They are large, so the other tests use stand-ins.
$(BUILD)/agents/installed: tests/agents/package.json
	tests/agents/install $(@D)
	@touch $@

test-agents:
	@$(PACKAGES) install build run test full
	@$(MAKE) $(IN_PARALLEL) -s programs $(call programs_of,$(TEST_TOOLS)) $(BUILD)/agents/installed
	@tests/run $(BUILD) $(call chosen,$(wildcard tests/agents/*.bats))

# The lived-in home again, with real toolchains in place of its stand-ins.
$(BUILD)/tools/installed: tests/tools/install
	tests/tools/install $(@D)
	@touch $@

test-tools:
	@$(PACKAGES) install build run test full tools
	@$(MAKE) $(IN_PARALLEL) -s programs $(call programs_of,$(TEST_TOOLS)) $(BUILD)/tools/installed
	@tests/run $(BUILD) $(call all_chosen,$(wildcard tests/tools/*.bats))

test-package: deb
	@$(PACKAGES) install run test online
	@tests/fresh/package $(DIST)/agenttop_$(VERSION)_$$(dpkg --print-architecture).deb

test-newcomer:
	@$(PACKAGES) install run test online
	@tests/fresh/newcomer

SEED ?= 1
SCALE ?= 1
SOAKS := $(wildcard tests/soak/*.py) tests/e2e/faults.bats

soak:
	@$(PACKAGES) install build run test full
	@$(MAKE) $(IN_PARALLEL) -s programs $(call programs_of,$(TEST_TOOLS))
	@echo "SEED=$(SEED) SCALE=$(SCALE)"
	@SEED=$(SEED) SCALE=$(SCALE) V=1 tests/run $(BUILD) $(call all_chosen,$(SOAKS))

SECONDS ?= 60

fuzz-programs: $(call programs_of,$(call chosen,$(FUZZ_TARGETS)))

fuzz:
	@$(PACKAGES) install build test fuzz
	@$(MAKE) $(IN_PARALLEL) -s fuzz-programs BUILD=build/fuzz CC=clang SANITIZE=1 LIBFUZZER=1 \
		CFLAGS='-g -fsanitize=fuzzer-no-link'
	@tests/fuzz/run build/fuzz $(SECONDS) $(call all_chosen,$(FUZZ_TARGETS))

bench-programs: programs $(call programs_of,$(TOOLS))

bench:
	@$(PACKAGES) install build run test full bench
	@$(MAKE) $(IN_PARALLEL) -s bench-programs
	@tests/bench/run $(BUILD) $(call all_chosen,$(BENCHMARKS))
