# Makefile - build, install and pack agenttop. A folder may add its own rules in a build.mk.
#
#   make, make install, uninstall, dist    install no packages, and name the missing ones
#   make run, test, test-full, lint, deb   first install missing packages (see docs/testing.md)

PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= share/zsh/site-functions
CFLAGS ?= -O2 -g

ifdef SANITIZE
BUILD ?= build/sanitize
INSTRUMENT := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1
SANITIZER_HOOKS = $(BUILD)/tests/support/sanitizer.o
# Relocating the sanitizers' tables would take a fifth of each start.
PIE := -no-pie
else
BUILD ?= build/release
PIE := -pie
# _FORTIFY_SOURCE needs optimisation, and a distribution may set its own level.
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,\
	$(if $(filter-out -O0,$(filter -O%,$(CFLAGS))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
endif

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
ALL_CPPFLAGS = -I. -D_GNU_SOURCE $(FORTIFY) $(CPPFLAGS)
# libev's watcher macros cast between structs that share their first members.
ALL_CFLAGS = -std=gnu11 -fno-strict-aliasing $(WARNINGS) $(HARDENING) $(CFLAGS) $(INSTRUMENT)
ALL_LDFLAGS = $(PIE) -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS) $(SANITIZER_HOOKS)
# The dashboard loads ncurses with dlopen: see tui/dashboard/term/ncurses_load.c.
LIBS := -lseccomp -lcjson -lev
LINK = $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS)

# Sources in a folder named helper/ belong to a helper executable, which its build.mk links.
SOURCES := $(sort $(shell find core sessions tui -name '*.c'))
HELPER_SOURCES := $(foreach source,$(SOURCES),$(if $(findstring /helper/,$(source)),$(source)))
LIBRARY_SOURCES := $(filter-out tui/main.c $(HELPER_SOURCES),$(SOURCES))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

LIBRARY := $(BUILD)/libagenttop.a
PROGRAM := $(BUILD)/bin/agenttop
LIBEXEC := $(BUILD)/libexec/agenttop
HELPERS :=
MANUALS := $(wildcard man/*.[1-8])

PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' core/deps/packages
# Options for the sub-make that runs once packages are installed: every core, unless -j was given.
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all programs run install uninstall dist clean
all:

include $(shell find core sessions tui -name build.mk)
# Building and installing need neither tests/ nor .ci/.
include $(wildcard tests/build.mk tests/*/build.mk .ci/*.mk)

all: programs $(if $(SANITIZE),,agenttop)
programs: $(PROGRAM) $(HELPERS)

agenttop: $(PROGRAM)
	cp -f $< $@

$(PROGRAM): $(call objects,tui/main.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES)) | $(SANITIZER_HOOKS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/packages-present
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/packages-present: core/deps/packages.txt
	@$(PACKAGES) check build
	@mkdir -p $(@D) && touch $@

run:
	@$(PACKAGES) install build run
	@$(MAKE) -s -q all || echo "Building agenttop, which takes a minute the first time" >&2
	@$(MAKE) $(IN_PARALLEL) -s all
	@./agenttop
	@command -v agenttop >/dev/null || \
		echo "hint: it is ./agenttop here; 'make install PREFIX=~/.local' installs it" >&2

# The shell does not expand the ~ in PREFIX=~/.local once it is quoted.
FULL_PREFIX = $(if $(filter ~/%,$(PREFIX)),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
ROOT = $(DESTDIR)$(FULL_PREFIX)

# Lists of SOURCE:DESTINATION. The themes are also built in; the copies are for users to adapt.
into = $(foreach file,$(2),$(file):$(1)/$(notdir $(file)))
INSTALLED_PROGRAMS = $(call into,bin,$(PROGRAM)) $(call into,libexec/agenttop,$(HELPERS))
INSTALLED_DATA = \
	$(foreach page,$(MANUALS),$(call into,share/man/man$(subst .,,$(suffix $(page))),$(page))) \
	$(call into,share/agenttop/themes,$(wildcard themes/*.json)) \
	$(call into,share/doc/agenttop,README.md) \
	$(call into,share/doc/agenttop/docs,$(wildcard docs/*)) \
	tui/completion/agenttop.bash:share/bash-completion/completions/agenttop \
	tui/completion/agenttop.zsh:$(ZSH_COMPLETIONS)/_agenttop \
	tui/completion/agenttop.fish:share/fish/vendor_completions.d/agenttop.fish
INSTALLED_PROFILE = $(ROOT)/share/agenttop/apparmor.profile
OWN_DIRS = libexec/agenttop share/agenttop share/doc/agenttop

source_of = $(word 1,$(subst :, ,$(1)))
destination_of = '$(ROOT)/$(word 2,$(subst :, ,$(1)))'
define install_pair
@install -D -m $(2) $(call source_of,$(1)) $(call destination_of,$(1))

endef

# Under ~/.local, share/agenttop also holds the user's home volumes and logins. So it gets mode 700
# there, and uninstall removes only empty directories.
install: programs
	@umask 022 && mkdir -p '$(ROOT)/bin' '$(ROOT)/share' && [ -w '$(ROOT)/bin' ] || { \
		echo 'cannot write to $(ROOT)/bin' >&2; \
		echo "hint: use 'sudo make install', or 'make install PREFIX=~/.local'" >&2; exit 1; }
	@[ ! '$(ROOT)/share' -ef "$${XDG_DATA_HOME:-$$HOME/.local/share}" ] || \
		mkdir -p -m 700 '$(ROOT)/share/agenttop'
	$(foreach pair,$(INSTALLED_PROGRAMS),$(call install_pair,$(pair),755))
	$(foreach pair,$(INSTALLED_DATA),$(call install_pair,$(pair),644))
	@sed 's|@PROGRAM@|$(subst &,\&,$(FULL_PREFIX))/bin/agenttop|' sessions/sandbox/apparmor.profile \
		>'$(INSTALLED_PROFILE)'
	@chmod 644 '$(INSTALLED_PROFILE)'
	@echo 'Installed $(ROOT)/bin/agenttop'
	@[ -n '$(DESTDIR)' ] || case :$$PATH: in *:'$(FULL_PREFIX)/bin':* | *:'$(FULL_PREFIX)/bin/':*) ;; \
		*) echo 'hint: put it on your PATH with: export PATH="$(FULL_PREFIX)/bin:$$PATH"' >&2 ;; esac

uninstall:
	rm -f $(foreach pair,$(INSTALLED_PROGRAMS) $(INSTALLED_DATA),$(call destination_of,$(pair))) \
		'$(INSTALLED_PROFILE)'
	rmdir $(foreach path,share/agenttop/themes share/doc/agenttop/docs $(OWN_DIRS),\
		'$(ROOT)/$(path)') 2>/dev/null || true

VERSION = $(shell sed -n 's/.*AGENTTOP_VERSION "\(.*\)"/\1/p' core/base/version.h)
RELEASE = agenttop-$(VERSION)
DIST ?= build/dist
# The files that git tracks or, in an unpacked release, all but the build output.
DIST_FILES = $(if $(wildcard .git),git ls-files -z,find . -type f -not -path './build/*' \
	-not -path ./agenttop -not -path '*/__pycache__/*' -printf '%P\0')
SOURCE_DATE_EPOCH ?= $(shell $(if $(wildcard .git),git log -1 --format=%ct,stat -c %Y Makefile))

dist:
	@mkdir -p $(DIST)
	$(DIST_FILES) >$(DIST)/files
	LC_ALL=C sort -z $(DIST)/files | tar --null --files-from=- --transform='s,^,$(RELEASE)/,S' \
		--owner=0 --group=0 --numeric-owner --mode=a+rX,u+w,go-w --mtime=@$(SOURCE_DATE_EPOCH) \
		-czf $(DIST)/$(RELEASE).tar.gz
	@rm $(DIST)/files
	@echo $(DIST)/$(RELEASE).tar.gz

clean:
	rm -rf build agenttop

.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
