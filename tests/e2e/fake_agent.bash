# fake_agent.bash - a stand-in agent in the session s, whose output a test writes.

# fake_agent [NAME]: a command of that name which prints what `emit` gives it, and keeps its input.
fake_agent() {
	mkfifo output
	printf '#!/bin/sh\nstty raw -echo; echo ready; cat 0<>output & exec cat >input\n' >"${1:-fake_agent}"
	chmod +x "${1:-fake_agent}"
	agenttop run -d -n s -- "./${1:-fake_agent}"
	wait_for_log s ready
}

# user_profile NAME: from standard input.
user_profile() { mkdir -p ~/.config/agenttop/profiles && cat >~/.config/agenttop/profiles/"$1".json; }

emit() { printf '%b' "$1" >output; }
report() { emit "\033]7501;state=$1\033\\\\"; }
state_is() { wait_until session_is s '"\(.state): \(.state_source)"' "$1"; }
input_is() { assert_equal "$(cat -v input)" "$1"; }

# ask TEXT: returns once the record has the question.
ask() {
	report "blocked:msg=$(printf %s "$1" | base64 -w0)"
	wait_until session_is s '"\(.state): \(.last)"' "blocked: $1"
}
