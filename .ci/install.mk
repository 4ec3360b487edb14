# make install, uninstall, dist and deb: docs/install.md says how to use them.

.PHONY: install uninstall dist deb test-package test-newcomer

ZSH_COMPLETIONS ?= share/zsh/site-functions

# The shell does not expand the ~ in PREFIX=~/.local once it is quoted.
FULL_PREFIX = $(if $(filter ~/%,$(PREFIX)),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
ROOT = $(DESTDIR)$(FULL_PREFIX)

# Each is SOURCE:PLACE. The themes are built in too: these copies are to start one's own from.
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
OWN_FOLDERS = libexec/agenttop share/agenttop share/doc/agenttop

source_of = $(word 1,$(subst :, ,$(1)))
place_of = '$(ROOT)/$(word 2,$(subst :, ,$(1)))'
define install_pair
@install -D -m $(2) $(call source_of,$(1)) $(call place_of,$(1))

endef

# Under ~/.local, share/agenttop also holds the user's homes and logins. So it is private there, and
# uninstall removes only empty folders.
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
	rm -f $(foreach pair,$(INSTALLED_PROGRAMS) $(INSTALLED_DATA),$(call place_of,$(pair))) \
		'$(INSTALLED_PROFILE)'
	rmdir $(foreach folder,share/agenttop/themes share/doc/agenttop/docs $(OWN_FOLDERS),\
		'$(ROOT)/$(folder)') 2>/dev/null || true

VERSION = $(shell sed -n 's/.*AGENTTOP_VERSION "\(.*\)"/\1/p' core/version.h)
RELEASE = agenttop-$(VERSION)
DIST ?= build/dist
# What git tracks, or in an unpacked release all that is not built.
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

deb: dist
	@$(PACKAGES) install build deb
	@.ci/debian/build $(DIST) $(VERSION) $(SOURCE_DATE_EPOCH)

test-package: deb
	@$(PACKAGES) install test online
	@tests/fresh/package $(DIST)/agenttop_$(VERSION)_$$(dpkg --print-architecture).deb

test-newcomer:
	@$(PACKAGES) install run test online
	@tests/fresh/newcomer
