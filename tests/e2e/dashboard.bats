load helpers
load dashboard

@test "the main job: create, work, detach, follow, quit, come back, attach and stop" {
	dashboard_start
	wait_for_screen 'No session is running.'
	terminal_keys n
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
