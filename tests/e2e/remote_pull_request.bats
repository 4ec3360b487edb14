# remote_pull_request.bats - test the dashboard's pull request key on a host, with the real gh and git.

load helpers
load dashboard_hosts
load internet
load landing
load github

setup_file() {
	github_start
	machines_start
	host_admin one ip route add default via 10.0.1.1
}

@test "the key shows what the host will push, and the host pushes it with its own login" {
	on one github_project
	on one in_clone s 'echo 1 >>a; by Ann one'
	agenttop config set ui.hosts one
	dashboard_start 120x30
	wait_for_screen '─ s@one ─'
	terminal_keys 5 P
	wait_for_screen 'Push this, and open a pull request?'
	screen_has 'one (Ann)'
	assert_equal "$(branches)" main
	terminal_keys y
	wait_for_screen 'opened https://github.com/git/app/pull/1'
	assert_equal "$(branches)" 'main s'
}
