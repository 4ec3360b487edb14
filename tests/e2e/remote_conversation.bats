# remote_conversation.bats - test an agent's conversation on another machine.

load helpers
load dashboard_hosts
load conversation

@test "logs and the log viewer show the conversation of an agent on a host" {
	on one mock_profile true
	on one agent_start 'printf "\033[?1049hON-SCREEN"'
	on one wait_for_log s ON-SCREEN
	{ prompt hello && reply Hi.; } | on one record
	wait_until on one session_is s .last Hi.
	assert_equal "$(agenttop -H one logs s)" $'[prompt]\nhello\n[reply]\nHi.'
	on one finished other 'echo later'
	assert_equal "$(agenttop -H one logs other s --since 1h -n 1)" $'s     | Hi.\nother | later'
	on one agenttop rm other
	agenttop config set ui.hosts one
	dashboard_start 120x30
	wait_for_screen '─ s@one ─'
	terminal_type l
	wait_until pane_is $'[prompt]\nhello\n[reply]\nHi.'
	tool ls | on one record
	wait_until pane_ends '[tool] Run: ls'
	terminal_type C
	wait_until pane_is ON-SCREEN
}
