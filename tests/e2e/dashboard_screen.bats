# dashboard_screen.bats - test typing into the Screen pane, and the size that it gives a session.

load helpers
load dashboard
load dashboard_screen

cursor_is() { assert_equal "$(terminal display -p '#{cursor_flag} #{cursor_x} #{cursor_y}')" "$1"; }

@test "every key but the detach key goes to the session, in order" {
	recorder api
	dashboard_start
	wait_for_screen ' t type '
	start_typing api
	wait_for_screen "Ctrl-\\ stop typing · every other key goes to api"
	terminal_keys q x é C-c C-z C-l C-Space C-j Enter Tab BTab BSpace Up Home DC F5 C-Left M-b M-Enter Escape
	wait_until received api.in 'qxM-CM-)^C^Z^L^@$
^M^I^[[Z^?^[[A^[[H^[[3~^[[15~^[[1;5D^[b^[^M^['
	terminal_keys "C-\\" /
	wait_for_screen Filter:
	screen_lacks Typing
	refute grep -q / api.in
}

@test "keys and pastes follow the modes that the program has set" {
	recorder modes '\033[?1h\033[?2004h'
	recorder plain
	dashboard_start
	for name in modes plain; do
		answer / Filter: $name
		wait_until selected $name
		start_typing $name
		terminal_keys Up
		paste_text $'one\n\ttwo\x1c'
		terminal_keys z "C-\\"
	done
	wait_until received modes.in '^[OA^[[200~one^M^Itwo^\^[[201~z'
	wait_until received plain.in '^[[Aone^M^Itwo^\z'
}

@test "a long paste arrives whole, even if the mode and the pane are left at once" {
	recorder api
	dashboard_start
	start_typing api
	seq 30000 >long
	terminal load-buffer long
	terminal paste-buffer -pr
	terminal_keys "C-\\" 6
	wait_until cmp long api.in
}

@test "input that a session does not read is bounded, and the detach key still works" {
	agenttop run -d -n api -- sh -c "stty raw -echo; printf '\033[?2004hready'
		until [ -e go ]; do sleep 0.05; done; exec cat >api.in"
	dashboard_start
	wait_until pane_is ready
	start_typing api
	seq 250000 >long
	terminal load-buffer long
	terminal paste-buffer -pr
	wait_for_screen 'input was dropped: api has not read the last 1.0M'
	terminal_keys "C-\\"
	wait_until screen_lacks Typing
	touch go
	wait_until grep -qF $'\e[201~' api.in
	cmp -n 1000000 long <(tail -c +7 api.in)
	refute grep -qx 250000 api.in
}

@test "the cursor is shown only while typing, and stays in view in a small pane" {
	session api 'seq 30; printf abc'
	dashboard_start
	wait_until pane_ends abc
	cursor_is '0 0 23'
	start_typing api
	terminal_type de
	wait_until pane_ends abcde
	wait_until cursor_is '1 7 21'
	terminal_resize 30x8
	terminal_type "$(printf %030d 0)!"
	wait_for_screen '000!'
	wait_until cursor_is '1 27 5'
}

@test "the detach key of the settings ends the mode" {
	agenttop config set session.detach_key ctrl-q
	recorder api
	dashboard_start
	start_typing api
	wait_for_screen 'Ctrl-Q stop typing'
	terminal_keys "C-\\" Escape C-q
	wait_until screen_lacks Typing
	wait_until received api.in '^\^['
}

@test "the mode ends with the session, and the rest of the typing runs no key" {
	agenttop run -d -n api -- head -1
	dashboard_start
	start_typing api
	terminal_keys Enter
	until screen_has 'keys are ignored: it has ended' 2>/dev/null; do
		screen_has Typing
		terminal_type d
	done
	terminal_type dF
	wait_for_screen 'Stopped typing into api: it has ended'
	session_is api .status exited
	terminal_type dF
	wait_for_screen 'Removed api'
}

@test "a session on pipes takes no typing" {
	agenttop run -d --no-tty -n api -- sleep infinity
	dashboard_start
	wait_for_screen ' x stop '
	screen_lacks ' t type '
	terminal_keys t
	wait_for_screen 'api has no terminal to type into'
}

@test "a detached session takes the pane's size, but never a useless one, and stays idle" {
	local since

	sized api
	wait_until session_is api .state idle
	since=$(session_field api .state_since)
	dashboard_start 100x30
	wait_until sizes_are api '21 96'
	terminal_keys z
	wait_until sizes_are api '21 96,26 96'
	terminal_resize 40x10
	wait_until sizes_are api '21 96,26 96,14 60'
	wait_until session_is api .state idle
	session_is api .state_since "$since"
}

@test "moving through the list resizes only the session that stays selected" {
	local name

	for name in a b c d; do sized $name; done
	dashboard_start 100x30
	wait_until selected d
	for name in c b a; do
		terminal_keys j
		wait_for_screen "─ $name ─"
	done
	wait_until sizes_are a '21 96'
	sizes_are b ''
	sizes_are c ''
}

@test "an attached terminal keeps its size, and the pane's returns when it detaches" {
	sized api
	dashboard_start 100x30
	wait_until sizes_are api '21 96'
	TERMINAL=other terminal_start 70x20 agenttop attach api
	wait_until sizes_are api '21 96,20 70'
	terminal_keys z
	start_typing api
	terminal_type typed
	TERMINAL=other wait_for_screen typed
	sizes_are api '21 96,20 70'
	TERMINAL=other terminal_keys "C-\\"
	wait_until sizes_are api '21 96,20 70,26 96'
}

@test "of two dashboards, the one that changed last gives the size" {
	sized api
	dashboard_start 100x30
	wait_until sizes_are api '21 96'
	TERMINAL=other dashboard_start 120x40
	wait_until sizes_are api '21 96,31 116'
	agenttop send api seen
	wait_for_screen seen
	terminal_keys z
	wait_until sizes_are api '21 96,31 116,26 96'
	terminal_keys q q
	wait_for_screen 'host$'
	wait_until sizes_are api '21 96,31 116,26 96,31 116'
}
