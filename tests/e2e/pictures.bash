# pictures.bash - a stand-in agent that keeps its input, in the project of any machine.

# agent_program DIR
agent_program() {
	mkfifo "$1/output"
	install /dev/stdin "$1/codex" <<-'END'
		#!/bin/sh
		stty raw -echo
		printf '\033[?2004hready\r\n'
		cat 0<>output &
		exec cat >input
	END
	INPUT=$1/input
}

# With <> for a paste's markers, and X for the random part of a name.
typed() { cat -v "$INPUT" | sed -E 's/\^\[\[200~/</g; s/\^\[\[201~/>/g; s/pasted-[0-9a-f]{6}/X/g'; }
has_typed() { assert_equal "$(typed)" "$1"; }
gets() { wait_until has_typed "$1"; }
last_pasted() { grep -aoE '/tmp/pasted-[[:alnum:]._-]+' "$INPUT" | tail -1; }
