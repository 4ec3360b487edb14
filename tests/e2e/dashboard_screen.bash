# dashboard_screen.bash - sessions that record what a dashboard types, and the sizes that it gives.

# recorder NAME [PRINTF]: a session in raw mode that prints that, and copies its input to NAME.in.
recorder() {
	agenttop run -d -n "$1" -- sh -c "stty raw -echo; printf '${2:-}ready'; exec cat >$1.in" >/dev/null
	wait_until test -e "$1.in"
}

# received FILE TEXT: its bytes, as `cat -A` shows them.
received() { assert_equal "$(cat -A "$1")" "$2"; }

# sized NAME: a session that adds "ROWS COLUMNS" to NAME.sizes, and redraws, whenever it is resized.
sized() {
	agenttop run -d -n "$1" -- sh -c "trap 'stty size >>$1.sizes; seq 5' WINCH; : >$1.sizes
		sleep infinity & while :; do wait; done" >/dev/null
	wait_until test -e "$1.sizes"
}

sizes_are() { assert_equal "$(paste -sd, "$1.sizes")" "$2"; }

start_typing() {
	terminal_keys t
	wait_for_screen "Typing into $1"
}

paste_text() {
	terminal set-buffer -- "$1"
	terminal paste-buffer -p "${@:2}"
}

# asker NAME: a stand-in agent, whose input goes to NAME.in. `reports` sets its state.
asker() {
	mkdir -p ~/.config/agenttop/profiles
	cat >~/.config/agenttop/profiles/asker.json <<-'END'
		{"command": ["./asker"], "state": {"keys": {"approve": ["y"], "always": ["a"], "deny": ["n"],
		  "option": ["{n}"], "interrupt": ["ctrl-c"]}}}
	END
	install /dev/stdin asker <<-'END'
		#!/bin/sh
		stty raw -echo
		printf '\033[?2004h\033]7501;state=idle\a'
		exec cat >"$AGENTTOP_SESSION.in"
	END
	agenttop run -d -n "$1" -- ./asker >/dev/null
	wait_until session_is "$1" .state idle
}

# announces NAME STATE [MESSAGE]
announces() {
	agenttop exec "$1" -- sh -c "printf '\033]7501;state=$2${3:+:msg=$(printf %s "$3" | base64 -w0)}\a' >/dev/pts/0"
}

# The same, and waits until the record has it.
reports() {
	announces "$@"
	wait_until session_is "$1" .state "$2"
	[[ -z ${3:-} ]] || wait_until session_is "$1" .last "$3"
}

# A question takes no answer until it has been on the screen for a moment. For wait_until.
key_is_taken() {
	terminal_keys C-l
	wait_for_screen ' ? help'
	terminal_keys "$1"
	wait_until screen_lacks ' ? help'
	screen_lacks 'Not answered'
}

answer_with() { wait_until key_is_taken "$1"; }
