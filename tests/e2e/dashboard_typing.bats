# dashboard_typing.bats - test typing into the dashboard's fields and prompts.

load helpers
load dashboard

@test "a key with Alt leaves a field open, so that what follows is no command" {
	session api true
	dashboard_start
	terminal_keys i
	wait_for_screen 'Send to api:'
	terminal_type 'one twp'
	terminal_keys M-BSpace M-b M-é
	terminal_type 'two xy'
	wait_for_screen 'Send to api: one two xy'
	escape_from 'Send to api:'
	session_is api .status running
}

@test "words typed by mistake confirm nothing" {
	session api true
	dashboard_start
	terminal_type 'dfxuy/still here'
	wait_for_screen 'Filter: still here'
	screen_lacks Stopp
	escape_from Filter:
	session_is api .status running
	terminal_type dF
	wait_for_screen 'Removed api'
}

@test "a line is refused at the question of a stand-in agent, and a key is sent" {
	install /dev/stdin codex <<-'END'
		#!/bin/sh
		stty raw
		printf '\033]7501;state=blocked\a'
		exec cat >input
	END
	agenttop run -d -n api -- ./codex
	agenttop wait api --for blocked
	dashboard_start
	wait_until selected api
	answer i 'Send to api:' stop
	wait_for_screen 'nothing was typed'
	wait_for_screen send-key
	terminal_keys I n
	wait_until grep -qx n input
}
