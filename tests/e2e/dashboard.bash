# dashboard.bash - drive the dashboard in a terminal.

# Dashboards exit normally, so that LeakSanitizer checks them.
dashboards_teardown() {
	local pid result=0

	for pid in $(pgrep -fx agenttop); do
		kill "$pid" 2>/dev/null || true
		wait_until refute kill -0 "$pid" || result=1
	done
	common_teardown
	return $result
}

teardown() { dashboards_teardown; }

# dashboard_start [COLUMNSxROWS] [NAME=VALUE...]: from a shell, which remains after it exits.
dashboard_start() {
	local size=80x24

	if [[ ${1:-} =~ ^[0-9]+x[0-9]+$ ]]; then
		size=$1
		shift
	fi
	terminal_start "$size"
	terminal_enter "$* agenttop"
	wait_until screen_matches ' agenttop  [0-9]+ (running|working)'
}

dashboard_pid() { pgrep -P "$(terminal display -p '#{pane_pid}')"; }
terminal_flag() { terminal display -p "#{$1}"; }

# answer KEY QUESTION TEXT: opens a question, and types a line into it.
answer() {
	terminal_type "$1"
	wait_for_screen "$2"
	terminal_keys C-u
	terminal_enter "$3"
}

# Alone, so that what follows is not read as part of a sequence.
escape_from() {
	terminal_keys Escape
	wait_until screen_lacks "$1"
}

screen_matches() { assert_matches "$(terminal_screen)" "$1"; }

# The screen, without the figures that change with time.
still_screen() {
	terminal_screen | sed -E -e '1s/ +cpu .*//' \
		-e 's/ +([0-9]+% +)?([0-9.]+[KMG] +)?([a-z]+ +)?[0-9]+[sm]( +|$)/ ~ /' -e 's/ +$//'
}

screen_is() { diff -u <(printf '%s\n' "$1") <(still_screen); }
wait_for_whole_screen() { wait_until screen_is "$(cat)"; }

# listed NAME...: the list holds just these, in this order.
listed() {
	assert_equal "$(terminal_screen | sed -nE '/^╭/q; 3,$s/^(▶| )(•| ) ([A-Za-z0-9_-]+)  .*/\3/p' | xargs)" "$*"
}

selected() { screen_matches "▶(•| ) $1 "; }

# The pane's lines, without its border.
pane_text() { terminal_screen | sed -nE 's/^│.(.*[^ ])? *│$/\1/p' | sed -e :a -e '/^\n*$/{$d;N;ba' -e '}'; }
pane_is() { assert_equal "$(pane_text)" "$1"; }
pane_starts() { assert_equal "$(pane_text | head -1)" "$1"; }
pane_ends() { assert_equal "$(pane_text | tail -1)" "$1"; }

# session NAME SCRIPT [OPTION...]: runs the script, then echoes what it is sent.
session() { agenttop run -d -n "$1" "${@:3}" -- sh -c "$2; exec cat" >/dev/null; }

# finished NAME SCRIPT [OPTION...]: a session on pipes that has ended unseen.
finished() {
	agenttop run -d --no-tty -n "$1" "${@:3}" -- sh -c "$2" >/dev/null
	wait_until session_is "$1" .status exited
}

# Prints a script that reports the state `blocked`, with this message.
blocks() { printf 'printf "\\033]7501;state=blocked:msg=%s\\007"' "$(printf %s "$1" | base64 -w0)"; }

# mouse BUTTON COLUMN ROW: 0 is a click, 64 and 65 the wheel. Counted from 1.
mouse() {
	mouse_report M "$1" "$2" "$3"
	(($1 >= 64)) || mouse_report m "$1" "$2" "$3"
}

# In the encoding that the program asked its terminal for.
mouse_report() {
	local button=$2 bytes

	if (($(terminal_flag mouse_sgr_flag))); then
		terminal_type $'\e'"[<$2;$3;$4$1"
	else
		[[ $1 == M ]] || button=3
		read -ra bytes <<<"$(printf '%x ' $((32 + button)) $((32 + $3)) $((32 + $4)))"
		terminal_keys -H 1b 5b 4d "${bytes[@]}"
	fi
}
