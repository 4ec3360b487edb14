# dashboard.bats - test the session list, its actions and the new-session form, by key and mouse.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load dashboard

@test "the main workflow: create, work, detach, follow, quit, come back, attach and stop" {
	dashboard_start
	wait_for_screen 'No session is running.'
	terminal_keys n Tab Tab
	terminal_type work
	wait_for_screen '$ agenttop run -d --name work'
	terminal_keys Enter
	wait_until selected work

	terminal_keys Enter
	wait_until screen_lacks COMMAND
	terminal_enter 'echo made-$((6 * 7)) | tee file; until [ -e go ]; do sleep 0.05; done; echo went-$?'
	wait_for_screen made-42
	terminal_keys "C-\\"
	wait_until selected work
	wait_until test -s file
	assert_equal "$(cat file)" made-42

	terminal_keys l
	wait_for_screen following
	wait_for_screen made-42
	touch go
	wait_for_screen went-0
	terminal_keys q q
	wait_for_screen 'host$'
	session_is work .status running

	terminal_enter 'clear; agenttop'
	wait_until selected work
	terminal_keys Enter
	wait_until screen_lacks COMMAND
	wait_for_screen went-0
	terminal_keys "C-\\"
	wait_until selected work
	terminal_keys x
	wait_for_screen 'Stop work?'
	terminal_keys y
	wait_for_screen '■ stopped'
	session_is work .reason stopped
}

@test "without a terminal it lists" {
	session api true
	run -0 agenttop
	assert_output_has NAME
	refute_output_has $'\e'
}

@test "two dashboards show, without a key press, what another process starts, changes and ends" {
	local TERMINAL

	for TERMINAL in one two; do dashboard_start 60x16; done
	session api "echo compiling; read -r _; $(blocks 'Deploy?')"
	for TERMINAL in one two; do wait_until listed api; done
	session docs 'echo writing'
	finished tests 'echo 3 failed; exit 1'
	agenttop send api --enter
	for TERMINAL in one two; do
		wait_until listed api tests docs
		wait_until screen_matches 'docs +○ idle'
		wait_for_whole_screen <<-'END'
			 agenttop  2 running · 2 need you · 1 ended
			   NAME   STATE        CPU  AGE▲  LAST
			▶  api    ◆ blocked ~ Deploy?
			   tests  ✗ exit 1 ~ 3 failed
			   docs   ○ idle ~ writing

			╭─ 1 Screen  2  3  4  5  6  7  8 ──────────────────────────╮
			│ compiling                                                │
			│                                                          │
			│                                                          │
			│                                                          │
			│                                                          │
			│                                                          │
			│                                                          │
			╰─ api ─ asks: Deploy? ────────────────────────────────────╯
			 Enter attach  l logs  e shell  i send  x stop       ? help
		END
	done
	agenttop rm -f api tests
	for TERMINAL in one two; do wait_until listed docs; done
}

@test "the list sorts, filters and marks, and the selection stays on its session" {
	session beta true
	session gamma "read -r _; $(blocks Hello)"
	session alpha true
	dashboard_start
	wait_until listed alpha gamma beta
	terminal_keys G
	wait_until selected beta
	terminal_keys '>' '>'
	wait_until listed alpha beta gamma
	terminal_keys S
	wait_until listed gamma beta alpha
	terminal_keys S
	agenttop send gamma --enter
	wait_until listed gamma alpha beta
	selected beta

	terminal_keys Tab
	wait_until selected gamma
	terminal_keys c
	wait_until listed alpha beta gamma
	session_is gamma .attention '[]'

	terminal_type /ET
	wait_until listed beta
	terminal_keys Enter
	escape_from /ET
	wait_until listed alpha beta gamma

	terminal_keys g Space Space x
	wait_for_screen 'Stop alpha, beta?'
	escape_from 'Stop alpha'
	session_is alpha .status running
	terminal_keys x y
	wait_until listed gamma
	terminal_keys .
	wait_until listed alpha beta gamma
}

@test "an answer is about the session that was asked about, not its name's next owner" {
	session api 'echo first'
	dashboard_start
	wait_until selected api
	terminal_keys d
	wait_for_screen 'Remove api'
	agenttop rm -f api
	session api 'echo second'
	wait_for_screen second
	terminal_keys F
	wait_for_screen 'api has been removed, so nothing was done'
	session_is api .status running
	terminal_keys d F
	wait_for_screen 'Removed api'
}

@test "it sends, opens a shell, stops, starts again and removes" {
	session api 'echo begun; read -r line; echo "got $line"; stty raw; echo key?; od -An -tx1 -N1; od -An -c -N3; stty sane'
	dashboard_start
	answer i 'Send to api:' '-x "é"'
	wait_for_screen 'got -x "é"'
	wait_for_screen 'key?'
	terminal_keys I 2
	wait_until screen_matches '│ +2 32 '
	terminal_keys I Up
	wait_until screen_matches '033 +\[ +A'

	terminal_keys e
	wait_until screen_lacks COMMAND
	terminal_enter 'echo "$AGENTTOP_SESSION" >inside; exit'
	wait_until selected api
	assert_equal "$(<inside)" api

	terminal_keys d y
	wait_until screen_matches '✗ .*running'
	terminal_keys x F
	wait_for_screen '■ stopped'
	wait_for_screen 'Stopped api'
	terminal_keys r
	wait_for_screen 'Started api'
	has_process '^agenttop-keeper$'
	session_is api .status running
	terminal_keys d
	wait_for_screen 'Remove api, with all logs?'
	terminal_keys F
	wait_for_screen 'No session is running.'
	assert_equal "$(agenttop list -a -f plain)" ''
}

@test "the form completes a project, shows its command line and keeps its input after an error" {
	mkdir ~/other-one ~/unrelated
	session taken true
	dashboard_start 100x24
	terminal_keys n Tab Tab
	terminal_type taken
	terminal_keys Tab C-u
	# shellcheck disable=SC2088 # the form expands it
	terminal_type '~/ot'
	terminal_keys Tab Up Up Right
	wait_for_screen '$ agenttop agent '
	terminal_keys Left Up
	terminal_type 'pwd | tee here; cat'
	terminal_keys Tab Tab Tab Tab Left Enter
	wait_until screen_matches '✗ .*taken'
	screen_lacks '(null)'
	wait_for_screen '--network'
	wait_for_screen "sh -c 'pwd | tee here; cat'"
	screen_matches 'Project +~/other-one/'

	terminal_keys Up Up 2 Enter
	wait_until selected taken2
	wait_until prints other-one cat ~/other-one/here
	session_is taken2 .policy.agent_sandbox_policy.network.mode none
}

@test "pasted text is never a command" {
	session api true
	dashboard_start
	terminal set-buffer 'xy'
	terminal paste-buffer -p
	terminal_keys /
	terminal paste-buffer -p
	wait_for_screen 'Filter: xy'
	session_is api .status running
	escape_from Filter:
	terminal paste-buffer
	wait_until session_is api .reason stopped
}

@test "the mouse selects, sorts, chooses a pane, presses a key and scrolls" {
	local TERMINAL

	session alpha 'seq 20'
	# An attached terminal keeps it taller than the pane.
	TERMINAL=attached terminal_start agenttop attach alpha
	TERMINAL=attached wait_for_screen 20
	session beta true
	for TERMINAL in tmux-256color xterm-256color; do
		dashboard_start "TERM=$TERMINAL"
		wait_until listed beta alpha
		mouse 0 6 4
		wait_until selected alpha
		mouse 0 5 2
		wait_until listed alpha beta
		wait_until pane_ends 20
		mouse 64 10 12
		wait_until pane_ends 17
		mouse 65 10 3
		wait_until selected beta
		mouse 0 36 7
		wait_for_screen 'HOST PID'
		mouse 0 76 24
		wait_for_screen ' Keys '
		# Events that it ignores: the right button, a sideways wheel, a lone release.
		mouse 2 10 10
		mouse 66 10 10
		mouse_report m 0 10 10
		session late true
		wait_for_screen '3 running'
		agenttop rm -f late
	done
}

@test "ui.keys rebinds, the footer and help follow, and a mistake is named" {
	session api true
	agenttop config set ui.keys '{"stop": "Ctrl-X l", "atach": "z"}'
	dashboard_start
	wait_for_screen "there is no action 'atach'"
	terminal_keys x
	wait_for_screen 'Ctrl-X stop'
	screen_lacks 'l logs'
	terminal_keys '?'
	wait_until screen_matches 'Ctrl-X l +Stop'
	terminal_keys q l
	wait_for_screen 'Stop api?'
}

@test "a notification or the bell comes, also while attached to another session" {
	local setting TERMINAL

	session waiting "read -r _; $(blocks 'May I?')"
	session other 'echo elsewhere'
	for setting in terminal bell off; do
		TERMINAL=$setting
		agenttop config set ui.notify $setting
		dashboard_start
		terminal pipe-pane "cat >'$TEST_DIR/$setting'"
	done
	TERMINAL=terminal
	terminal_keys Enter
	wait_until screen_lacks COMMAND
	agenttop send waiting --enter
	wait_until grep -qF $'\e]9;agenttop: waiting needs you: blocked: May I?\a' "$TEST_DIR/terminal"
	for setting in bell off; do
		wait_until grep -qF 'May I?' "$TEST_DIR/$setting"
		refute grep -qF $'\e]9' "$TEST_DIR/$setting"
	done
	grep -qF $'\a' "$TEST_DIR/bell"
	refute grep -qF $'\a' "$TEST_DIR/off"
}

@test "a click counts when its press and release arrive together, as from a touchpad or over ssh" {
	local alpha=$'\e[<0;6;4M\e[<0;6;4m' beta=$'\e[<0;6;3M\e[<0;6;3m'

	session alpha true
	session beta true
	dashboard_start TERM=xterm-256color
	wait_until selected beta
	terminal_type "$alpha"
	wait_until selected alpha
	terminal_type "$beta$beta"
	wait_until selected beta
	terminal_type "$alpha$alpha$alpha"
	wait_until selected alpha
	# The pointer moves while the button is down.
	terminal_type $'\e[<0;6;3M\e[<0;7;3m'
	wait_until selected beta
}
