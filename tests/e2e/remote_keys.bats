# remote_keys.bats - test typing, pane sizes and answers for another host.

load helpers
load dashboard_hosts
load dashboard_screen

setup() {
	machines_setup
	FAR=$TEST_DIR/one/project
	agenttop config set ui.hosts one
}

@test "a host's session takes the pane's size and keys, until it ends" {
	on one recorder api '\033[?2004h'
	dashboard_start 100x30
	wait_until pane_is ready
	on one wait_until prints '21 96' agenttop exec api -- stty -F /dev/pts/0 size
	start_typing api@one
	terminal_keys a C-c Up
	paste_text $'b\nc'
	terminal_keys Escape
	wait_until received "$FAR/api.in" 'a^C^[[A^[[200~b^Mc^[[201~^['
	assert_equal "$(terminal_flag cursor_flag)" 1
	on one agenttop stop api
	wait_for_screen 'Stopped typing into api@one: it has ended'
}

@test "typing ends when the host is lost" {
	on one recorder api
	dashboard_start 100x30
	wait_until pane_is ready
	start_typing api@one
	terminal_keys a
	wait_until received "$FAR/api.in" a
	host_hangs_up one
	wait_for_screen 'Stopped typing into api@one: its host is unreachable'
}

@test "a host's agent is answered, and gets a message when its turn ends" {
	on one asker api
	on one reports api blocked 'Run: make'
	dashboard_start 100x30
	wait_for_screen 'api@one ─ asks: Run: make'
	answer_with y
	wait_until received "$FAR/api.in" y
	on one reports api working
	wait_until screen_lacks asks:
	terminal_keys m a C-j b Enter
	wait_for_screen 'api gets the text once it can take a prompt'
	received "$FAR/api.in" y
	on one announces api "done"
	wait_until received "$FAR/api.in" $'y^[[200~a$\nb^[[201~^M'
	terminal_keys B n o n e Enter
	wait_for_screen 'api has no budget'
	terminal_keys '$'
	wait_for_screen 'one, by  session'
	wait_for_screen 'No usage is recorded'
}

@test "a host's agent is told always, no with a reason and an option, and is interrupted" {
	on one asker api
	on one reports api blocked 'Run: make'
	dashboard_start 120x30
	wait_for_screen 'asks: Run: make'
	answer_with Y
	wait_until received "$FAR/api.in" a
	on one reports api working
	on one reports api blocked 'Which one?'
	wait_for_screen 'asks: Which one?'
	answer_with '#'
	wait_for_screen 'with option 1 to 9'
	terminal_keys 3
	wait_until received "$FAR/api.in" a3
	on one reports api working
	wait_until screen_lacks asks:
	answer_with X
	wait_until received "$FAR/api.in" 'a3^C'
	on one reports api blocked 'Run: git push'
	wait_for_screen 'asks: Run: git push'
	answer_with N
	wait_for_screen 'Reason, if any:'
	terminal_enter 'not yet'
	wait_until received "$FAR/api.in" 'a3^Cn'
	on one announces api idle
	wait_until received "$FAR/api.in" 'a3^Cn^[[200~not yet^[[201~^M'
}
