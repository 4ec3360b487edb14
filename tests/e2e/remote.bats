# remote.bats - test --host, against real sshd in network namespaces.

load helpers
load remote

setup_file() { machines_start; }
setup() { machines_setup; }
teardown() {
	machines_teardown
	common_teardown
}

@test "a command runs on the host, wherever -H is placed, and its status comes back" {
	run -0 agenttop -H one run -d -n far -p project -- sleep 1000
	assert_output far
	run -0 agenttop list -f plain --host=one
	assert_output far
	run -0 agenttop list -aH two -f plain
	assert_output ''
	run -0 agenttop list -a -f plain
	assert_output ''
	run -7 agenttop -H one exec far -- sh -c 'pwd; exit 7'
	assert_output "$TEST_DIR/one/project"
	run -2 agenttop -H one lst
	assert_output_has "did you mean 'list'?"
	run -1 agenttop -H one rm far
	assert_output_has "'agenttop -H one stop far'"
	run -0 agenttop run -- echo -H one
	assert_output '-H one'
}

@test "path, open and exec --ended act on the host's clone" {
	on one git init -q
	agenttop -H one run --clone -n far -p project -- touch made
	tree=$(agenttop -H one path far)
	[[ $tree == "$TEST_DIR"/one/* && -e $tree/made ]]
	agenttop -H one config set ui.editor ls
	run -0 agenttop -H one open far
	assert_output made
	run -0 agenttop -H one exec far --ended -- git status -s
	assert_output '?? made'
}

@test "accept shows a session's private changes, and copies them on the host" {
	on one git init -q
	agenttop -H one run -n far -p project -- git config a.b c
	run -0 agenttop -H one accept far --dry-run
	assert_output_has $'+\tb = c'
	refute on one git config a.b
	agenttop -H one accept far -- .git/config
	assert_equal "$(on one git config a.b)" c
}

@test "send refuses text at the question of a stand-in agent on the host" {
	install /dev/stdin "$TEST_DIR/one/project/codex" <<-'END'
		#!/bin/sh
		printf '\033]7501;state=blocked\a'
		exec cat >input
	END
	on one agenttop run -d -n far -- ./codex
	agenttop -H one wait far --for blocked
	run -1 agenttop -H one send far stop --enter
	assert_output_has 'nothing was typed'
	assert_output_has "'agenttop -H one send far --key esc'"
	agenttop -H one send far forced --enter --force
	wait_until grep -qx forced "$TEST_DIR/one/project/input"
}

@test "arguments arrive exactly, whatever the login shell" {
	local shell bytes words

	bytes=$(printf '%b' "$(printf '\\x%02x' {1..255})")
	# shellcheck disable=SC2016
	words=('' "it's" '"$HOME" `id` $(id)' $'two\nlines\n' "\\" "\\'" '!!' '*' '~' ' ' -H "$bytes" ''
		"$(printf '%0100000d' 0)" "$(printf "'%.0s" {1..50000})")
	printf '%s\0' "${words[@]}" >expected
	on one agenttop run -d -n far -- sleep 1000
	for shell in bash zsh fish dash tcsh; do
		login_shell $shell
		agenttop -H one exec far -- printf '%s\0' "${words[@]}" >got
		cmp expected got
		assert_equal "$(<"$TEST_DIR/one/shell")" "$(command -v $shell)"
	done
}

@test "a destination is never an option of ssh, or a word for a shell" {
	local bad

	run ssh "-oProxyCommand=touch $PWD/ran" one true
	rm ran
	for bad in "-oProxyCommand=touch $PWD/ran" -V me@-V 'one;id' 'one two' ''; do
		run -2 agenttop -H "$bad" list
		assert_output_has 'is not an ssh destination'
	done
	refute test -e ran
}

@test "without a terminal the streams stay apart and whole, despite ~ and a login that prints text" {
	login_shell zsh
	echo 'echo Welcome' >"$TEST_DIR/one/.zshenv"
	run -0 ssh one true
	assert_output Welcome
	{ printf '\n~.\n~~\r\n' && head -c 3M /dev/urandom; } >sent
	agenttop -H one run -p project -- sh -c 'cat; printf "a\0\r\n" >&2' <sent >out 2>err
	cmp sent out
	cmp err <(printf 'a\0\r\n')
	run -0 sh -c 'agenttop -H one run -p project -- yes | head -1'
	assert_output y
}

@test "the user's ssh configuration counts: a jump host, and a RemoteCommand of theirs" {
	local before

	host_alias inner 127.0.0.1 'ProxyJump two' 'RemoteCommand false' 'RequestTTY force'
	before=$(logins two)
	run -0 agenttop -H inner run -p project -- pwd
	assert_output "$TEST_DIR/inner/project"
	assert_equal "$(logins two)" $((before + 2))
}

@test "ssh's failure, a missing agenttop and another release are told from a command's status" {
	run -255 agenttop -H one run -p project -- sh -c 'exit 255'
	assert_output ''
	host_alias closed 10.0.1.2 'Port 9'
	run -255 agenttop -H closed list
	assert_output_has 'Connection refused'
	assert_output_has 'agenttop: reach closed: ssh failed'
	stand_in two <<<$'#!/bin/sh\necho agenttop-serve 99 7.0.0; cat'
	run -255 agenttop -H two list
	assert_output_has 'it runs agenttop 7.0.0'
	[[ ! -e /usr/bin/agenttop && ! -e /usr/local/bin/agenttop ]] || return 0
	rm "$TEST_DIR/one/.local/bin/agenttop"
	run -127 agenttop -H one list
	assert_output_has 'agenttop: reach one: agenttop is not installed there'
	assert_output_has 'PREFIX=~/.local'
}

@test "a terminal is allocated when there is one, with its size, and Ctrl-\\ detaches" {
	terminal_start 90x20
	terminal_enter "agenttop -H one run -n far -p project -- env PS1='far$ ' sh; echo status \$?"
	wait_until session_on_one_shows 'far$'
	terminal_enter 'stty size'
	wait_for_screen '20 90'
	terminal_resize 70x18
	wait_until prints '18 70' on one agenttop exec far -- stty -F /dev/pts/0 size
	terminal_enter '~.'
	wait_for_screen '~.: not found'
	terminal_keys "C-\\"
	wait_for_screen 'status 0'
	on one session_is far .status running
	terminal_enter 'clear; agenttop -H one exec far --no-tty -- tty; agenttop -H one exec far -- tty | rev'
	wait_for_screen $'not a tty\nytt a ton'
}

session_on_one_shows() { prints "$1" on one agenttop screen far; }

@test "Ctrl-C reaches a command on pipes, even behind unread input, and ends one that only waits" {
	terminal_start
	terminal_enter "</dev/zero agenttop -H one run -p project -- sh -c 'trap \"echo caught; exit 9\" INT; echo \$((6*7)); sleep 1000 & wait'; echo status \$?"
	wait_for_screen 42
	terminal_keys C-c
	wait_for_screen 'status 9'
	screen_has caught
	on one agenttop run -d -n far -- sleep 1000
	terminal_enter 'agenttop -H one wait far | cat'
	wait_until has_process 'serve$'
	wait_until prints 2 pgrep -cf '^agenttop -H one wait'
	terminal_keys C-c
	wait_until refute has_process '^agenttop -H one wait|serve$'
	on one session_is far .status running
}

@test "a host cannot ask the terminal for its clipboard, even through ssh's stderr" {
	printf 'before\033]52;c;?\007after' >asks
	echo 'agenttop-serve 1 1.0' >greeting
	printf '\1\102\0\0\24\0\0\0%s\1\105\0\0\14\0\0\0{"status":0}' "$(<asks)" >frames
	stand_in one <<<"#!/bin/sh"$'\n'"cat $PWD/asks >&2; cat $PWD/greeting; head -c 8 >/dev/null; cat $PWD/frames; cat >/dev/null"
	agenttop -H one attach 2>messages | cmp - asks
	cmp messages asks
	terminal_start
	terminal pipe-pane "cat >$PWD/written"
	terminal_enter 'agenttop -H one attach'
	wait_until grep -aq beforeafter written
	wait_until grep -aqF 'before?]52;c;??after' written
	refute grep -aqF $'\e]52' written
}

@test "a host's frames that are malformed, oversized or cut short end the command with an error" {
	local frames

	stand_in one <<<"#!/bin/sh"$'\n'"echo agenttop-serve 1 1.0; head -c 8 >/dev/null; cat $PWD/frames"
	printf '\1\105\0\0\14\0\0\0{"status":7}' >frames
	run -7 agenttop -H one list
	for frames in 'no frame at all' '\1\102\0\0\377\377\377\177' '\1\102\0\0\20\0\0\0cut' \
		'\1\105\0\0\1\0\0\0{'; do
		printf '%b' "${frames//\\/\\0}" >frames
		run -255 agenttop -H one list
		assert_output_has 'the connection to one is lost'
	done
}

@test "Ctrl-C while connecting leaves neither ssh nor its proxy" {
	host_alias stuck 10.0.1.2 'ProxyCommand sleep 1001'
	terminal_start
	terminal_enter 'agenttop -H stuck list'
	wait_until has_process '^sleep 1001'
	terminal_keys C-c
	wait_until refute has_process '^sleep 1001|-- stuck'
}

@test "our detach key leaves an attach, whichever the host has" {
	on one agenttop config set session.detach_key ctrl-b
	on one agenttop run -d -n far -- sh -c 'echo ready; exec cat'
	terminal_start
	terminal_enter 'agenttop -H one attach far; echo first $?'
	wait_for_screen ready
	terminal_keys last Enter "C-\\"
	wait_until prints 'first 0' terminal_screen -S -
	assert_contains "$(terminal_screen -S -)" "detached from far; 'agenttop -H one attach far'"
	on one wait_for_log far last
}

@test "a dropped connection says so, restores the terminal, and is a hang-up on the host" {
	on one agenttop run -d -n far -- sh -c 'printf "\033[?1049h\033[?25lfull screen"; exec cat'
	agenttop -H one run -n piped -p project -- sh -c 'cat; touch complete' < <(sleep 1000 3>&-) 2>err 3>&- &
	local piped=$!

	terminal_start
	terminal_enter 'agenttop -H one attach far; echo status $?'
	wait_for_screen 'full screen'
	assert_equal "$(terminal display -p '#{alternate_on} #{cursor_flag}')" '1 0'
	wait_until on one session_is piped .status running
	host_hangs_up one
	wait_for_screen 'status 255'
	screen_has 'the connection to one is lost'
	assert_equal "$(terminal display -p '#{alternate_on} #{cursor_flag}')" '0 1'
	assert_exits 255 $piped
	wait_until on one session_is piped .signal 1
	refute test -e "$TEST_DIR/one/project/complete"
	wait_until refute has_process 'attach far'
	on one session_is far .status running
}

@test "restore brings back a session of the host's" {
	on one git init -q
	on one agenttop run --clone -n far -- touch work
	run -0 agenttop -H one rm --force far
	assert_output_has "'agenttop -H one restore far'"
	run -0 agenttop -H one restore far
	assert_output 'far: restored'
	prints work agenttop -H one diff far --stat
}
