#!/usr/bin/env bats
# build.bats - test the Makefile, the package installer, the lint scripts and the test runner.

load helpers

# One test compiles the whole program.
: $((BATS_TEST_TIMEOUT *= 5))

# A machine whose only package manager is a stand-in, which logs its arguments and "installs" a
# command named widget. The user's id there is $2.
fake_machine() {
	mkdir bin
	ln -s "$(command -v bash)" "$(command -v env)" "$(command -v cp)" bin
	cat >"bin/$1" <<-END
		#!/bin/sh
		echo "$1 \$*" >>calls
		[ "\$1" = update ] || [ -e broken ] || cp /bin/true bin/widget
	END
	printf '#!/bin/sh\necho sudo >>calls; exec "$@"\n' >bin/sudo
	printf '#!/bin/sh\necho %s\n' "$2" >bin/id
	chmod +x "bin/$1" bin/sudo bin/id
	cat >list <<-END
		build widget widget-deb widget-rpm,widget-libs widget-arch
		build bash   bash       bash                   bash
		lint  gadget gadget     gadget                 gadget
	END
}

packages() { PATH=$PWD/bin PACKAGE_LIST=list "$SOURCE_DIR/core/deps/packages" "$@"; }

@test "root installs just what is missing with apt, once" {
	fake_machine apt-get 0
	run -0 packages install build
	assert_output_has 'installing missing packages: widget-deb'
	run -0 packages install build
	assert_output ''
	assert_equal "$(<calls)" $'apt-get update -qq\napt-get install -y --no-install-recommends widget-deb -o DPkg::Lock::Timeout=600'
}

@test "a server that the install started is turned off, and one that was there is left" {
	fake_machine apt-get 0
	printf '#!/bin/sh\n[ "$1" = is-active ] || echo "systemctl $*" >>calls\n' >bin/systemctl
	chmod +x bin/systemctl
	printf '%s\n' 'build widget redis-server - -' 'build bash openssh-server - -' >list
	run -0 packages install build
	assert_equal "$(grep systemctl calls)" 'systemctl disable --now redis-server'
}

@test "a user installs through sudo, with dnf" {
	fake_machine dnf 1000
	run -0 packages install build
	assert_output_has 'with sudo'
	assert_equal "$(<calls)" $'sudo\ndnf install -y widget-rpm widget-libs'
}

@test "a user installs through sudo, with pacman" {
	fake_machine pacman 1000
	run -0 packages install build
	assert_equal "$(<calls)" $'sudo\npacman -S --needed --noconfirm widget-arch'
}

@test "what cannot be installed is named" {
	fake_machine dnf 1000
	touch broken
	run -1 packages install build
	assert_output_has 'still missing after the install: widget'
	rm bin/sudo
	run -1 packages install build
	assert_output_has 'as root: dnf install -y widget-rpm'
	rm bin/dnf
	run -1 packages install build
	assert_output_has 'missing: widget'
}

copy_without_ci_and_tests() {
	mkdir tree
	tar -C "$SOURCE_DIR" --exclude={./.ci,./tests,./build} -c . | tar -C tree -x
}

@test "plain make installs nothing and names what it lacks" {
	fake_machine apt-get 0
	copy_without_ci_and_tests
	echo 'build <no/such.h> libsuch-dev such-devel such' >>tree/core/deps/packages.txt
	run -2 env PATH="$PWD/bin:$PATH" make -C tree
	assert_output_has 'missing: <no/such.h>'
	assert_output_has 'as root: apt-get install -y --no-install-recommends libsuch-dev'
	[[ ! -e calls && ! -e tree/calls && ! -e tree/build ]]
}

@test "a tree without .ci and tests builds, installs, packs and uninstalls" {
	local make=(make -s -j2 -C tree CFLAGS=-O0 SANITIZE= PREFIX="$PWD/prefix")

	copy_without_ci_and_tests
	"${make[@]}" all install dist
	run -0 prefix/bin/agenttop run --rm -n built -- uname -n
	assert_output built
	tar -tf tree/build/dist/agenttop-*.tar.gz | grep /tui/main.c
	"${make[@]}" uninstall
	assert_equal "$(find prefix -type f)" ''
}

make_built() { make -s -C "$SOURCE_DIR" BUILD=build -o programs "$@"; }

@test "make install and uninstall honour PREFIX and DESTDIR" {
	local places=(DESTDIR="$PWD/a root" PREFIX='/opt/a&t') top='a root/opt/a&t' shell

	make_built "${places[@]}" install
	run -0 "$top/bin/agenttop" --version
	diff -r "$SOURCE_DIR/build/libexec" "$top/libexec"
	diff -r "$SOURCE_DIR/themes" "$top/share/agenttop/themes"
	cmp "$SOURCE_DIR/man/agenttop.1" "$top/share/man/man1/agenttop.1"
	for shell in bash zsh fish; do
		agenttop completions $shell | cmp - "$top/share/$shell"*/*/*agenttop*
	done
	grep -F '"/opt/a&t/bin/agenttop"' "$top/share/agenttop/apparmor.profile"
	make_built "${places[@]}" uninstall
	assert_equal "$(find 'a root' -type f -o -name '*agenttop*')" ''
}

@test "under ~/.local, the storage stays private and outlives make uninstall" {
	unset AGENTTOP_HOME
	make_built PREFIX=\~/.local install
	assert_equal "$(stat -c %a ~/.local/share/agenttop)" 700
	~/.local/bin/agenttop run --rm -- sh -c 'echo work >~/kept'
	make_built PREFIX=\~/.local uninstall
	[[ ! -e ~/.local/bin/agenttop ]]
	assert_equal "$(agenttop run --rm -- sh -c 'cat ~/kept')" work
}

@test "make install says how to get a command that the shell finds" {
	mkdir -p locked/bin && chmod a-w locked/bin
	run -2 make_built PREFIX="$PWD/locked" install
	assert_output_has "hint: use 'sudo make install', or"
	run -0 make_built PREFIX=\~/.local install
	assert_output_has "export PATH=\"$HOME/.local/bin:\$PATH\""
	PATH=$PATH:~/.local/bin run -0 make_built PREFIX=\~/.local install
	assert_output "Installed $HOME/.local/bin/agenttop"
}

@test "make dist packs the tree, the same with git and without" {
	local release

	release=agenttop-$(agenttop --version | cut -d' ' -f2)
	make_built DIST="$PWD/first" SOURCE_DATE_EPOCH=1 dist
	tar -xf "first/$release.tar.gz"
	diff -r -x build -x __pycache__ "$SOURCE_DIR" "$release"
	[[ ! -e $release/build ]]
	git -C "$release" init --quiet
	git -C "$release" add --force .
	echo private >"$release/untracked"
	make -s -C "$release" DIST="$PWD/second" SOURCE_DATE_EPOCH=1 dist
	cmp {first,second}/"$release.tar.gz"
}

@test "every executable is hardened, and the check finds each missing protection" {
	[[ -z $SANITIZE ]] || skip "the sanitizers replace fortifying"
	"$SOURCE_DIR/.ci/hardening" "$SOURCE_DIR"/build/{bin/*,libexec/agenttop/*}
	echo 'int main(void) { return 0; }' | cc -x c - -O0 -no-pie -fno-stack-protector \
		-Wl,-z,norelro,-z,lazy,-z,execstack -o soft
	run -1 "$SOURCE_DIR/.ci/hardening" soft
	assert_equal "${#lines[@]}" 6
}

@test "CFLAGS, CPPFLAGS and LDFLAGS reach every compile and link, and drop no hardening" {
	local links compiles

	CFLAGS='-O1 -DOWN_C' CPPFLAGS=-DOWN_CPP LDFLAGS=-L/own make -n -C "$SOURCE_DIR" \
		BUILD="$PWD/out" programs | sed -z 's/\\\n//g' >commands
	compiles=$(grep -e ' -c ' commands)
	links=$(grep -E -e "-o $PWD/out/(bin|libexec)/" commands)
	assert_equal "$(wc -l <<<"$links")" "$(find "$SOURCE_DIR"/build/{bin,libexec} -type f | wc -l)"
	refute grep -vE -e '-DOWN_CPP .*-fstack-protector-strong.* -DOWN_C ' <<<"$compiles"
	refute grep -vE -e '-DOWN_C .*-z,now.* -L/own' <<<"$links"
}

@test "an include may point one way only" {
	local verdict file target

	while read -r verdict file target; do
		mkdir -p "${file%/*}"
		echo "#include $target" >"$file"
		run "-$verdict" "$SOURCE_DIR/.ci/includes" "$file"
	done <<-'END'
		0 tui/a.c "sessions/keeper/a.h"
		0 sessions/keeper/a.c "core/log/a.h"
		1 sessions/keeper/a.c "tui/a.h"
		1 core/log/a.h "sessions/keeper/a.h"
		1 core/log/a.c "core/../tui/a.h"
		1 core/base/a.c "core/log/a.h"
		0 sessions/launch/a.c "sessions/keeper/a.h"
		1 sessions/keeper/a.c "sessions/launch/a.h"
		0 sessions/keeper/a.c "sessions/keeper/pty/a.h"
		1 sessions/keeper/pty/a.c "sessions/keeper/a.h"
		1 sessions/unlisted/a.c <stdio.h>
		1 tui/a.c "sessions/unlisted/a.h"
		1 tui/a.c "tests/support/a.h"
		0 tui/dashboard/term/a.c <curses.h>
		1 tui/commands/a.c <curses.h>
		0 sessions/gateway/helper/a.c <openssl/ssl.h>
		1 sessions/gateway/a.c <openssl/ssl.h>
	END
}

@test "lint names each command, option and setting that no test uses" {
	local check=(python3 "$SOURCE_DIR/.ci/untested-options.py" page.1 some.bats)

	cat >page.1 <<-'END'
		.\" BEGIN commands
		.It Cm halt Oo Ar option ... Oc
		.It Fl g , Fl \-gently Ar TIME
		Wait first (also --slowly; repeats).
		.It Cm wake up
		.It Fl \-gently
		.\" END commands
		.\" BEGIN shared-options
		.It Fl \-common
		.\" END shared-options
		.\" BEGIN settings
		.It Ic one.first Ar text
		.It Ic two.second Ar text
		.\" END settings
	END
	printf '%s\n' '@test "agenttop wake up --common" {' '# agenttop halt -g' \
		'agenttop halt --gently --slowly-now' 'echo {"one": 1}' '}' '@test "b" { echo -g {"first": 1}; }' >some.bats
	run -1 "${check[@]}"
	assert_output "$(printf 'no bats test uses: %s\n' 'halt -g' 'halt --slowly' 'agenttop wake up' \
		'wake up --gently' --common one.first two.second)"
	printf '%s\n' 'wake() { agenttop wake up "$@"; }' '@test "c" { wake --gently --common two.second; }' \
		'@test "d" { agenttop halt -g --slowly {"one": {"first": 1}}; }' >>some.bats
	run -0 "${check[@]}"
}

@test "make test hides the full suite's packages from its tests" {
	local hidden probe='vim --version || python3 -c "import numpy" || cat /usr/share/bash-completion/bash_completion'
	local isolate=(lab_user "$SOURCE_DIR/tests/support/isolate" /var/tmp)

	hidden=$("$SOURCE_DIR/core/deps/packages" locate full)
	lab_start
	lab_admin sh -c 'mount -t tmpfs none /var/tmp && mkdir /var/tmp/source'
	run -0 "${isolate[@]}" shown user sh -c "${probe//||/"&&"}"
	HIDDEN_FILES=$hidden run -1 "${isolate[@]}" hidden user sh -c "$probe"
	assert_equal "$(grep -c 'Permission denied' <<<"$output")" 3
}

@test "a test file that is empty, stops short, crashes or causes a sanitizer report has failed" {
	local totals status tap reports

	while IFS='|' read -r totals status tap reports; do
		printf '%b' "$tap" | REPORTS=$reports awk -f "$SOURCE_DIR/tests/support/tap.awk" \
			-v status="$status" -v totals=totals -v file=f -v failures=failures
		assert_equal "$(tail -n 1 totals)" "$totals"
	done <<-'END'
		1 0 1|0|1..2\nok 1 a\nok 2 b # skip why\n|
		1 1 0|1|1..2\nok 1 a\nnot ok 2 b\n|
		0 1 0|0||
		0 1 0|0|1..0\n|
		1 1 0|0|1..2\nok 1 a\n|
		1 1 0|139|1..1\nok 1 a\n|
		1 1 0|0|1..1\nok 1 a\n|overflow
	END
	diff - failures <<-'END'
		FAIL f: 2 b
		FAIL f: no test ran (exit status 0)
		FAIL f: no test ran (exit status 0)
		FAIL f: 1 of 2 tests ran (exit status 0)
		FAIL f: exit status 139
		FAIL f: a sanitizer reported
	END
}

@test "tests run as a named, ordinary user with no route out" {
	assert_equal "$(id -un)" tester
	((EUID != 0))
	assert_equal "$(ip route)$(ip -6 route show default)" ''
	refute touch "$SOURCE_DIR/file"
}
