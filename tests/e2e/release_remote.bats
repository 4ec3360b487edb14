# release_remote.bats - a dashboard and a host, one of which is the first release.

load helpers
load dashboard_hosts
load dashboard_screen

setup() {
	machines_setup
	RELEASED=$SOURCE_DIR/build/tests/e2e/tools/facc3d3/bin
	[[ -e $RELEASED/agenttop ]] || skip "commit facc3d3 is not in this tree's git history"
	agenttop config set ui.hosts one
}

release_on_host() { ln -sf "$RELEASED/agenttop" "$TEST_DIR/one/.local/bin/agenttop"; }

# use_every_action [NAME=VALUE]: from a dashboard with that environment, on a clone on the host.
use_every_action() {
	on one git init -q
	on one git -c user.name=T -c user.email=t@test commit -q --allow-empty -m first
	on one session api 'echo work >made; echo : >.envrc; echo ready' --clone
	on one wait_for_log api ready
	dashboard_start 160x30 "$@"
	wait_for_screen 'api@one'

	answer i 'Send to api@one' 'a line'
	on one wait_for_log api 'a line'
	wait_for_screen 'Sent to api@one'
	terminal_keys 3
	answer + 'Allow HOST' listed.test
	wait_for_screen 'Allowed listed.test for api@one'
	assert_json "$(on one agenttop inspect api)" \
		'.policy.agent_sandbox_policy.network.allow_hosts | any(. == "listed.test")' true
	answer + 'Allow HOST' 'no rule'
	wait_until screen_matches '✗ one: .*no rule'

	terminal_keys 5
	wait_for_screen '+work'
	screen_has 'warning: .envrc changed'
	terminal_keys x F
	wait_for_screen 'Stopped api@one'
	terminal_keys d y
	wait_for_screen "hint: 'agenttop -H one apply api'"
	terminal_keys A
	wait_for_screen 'despite the warnings'
	terminal_keys y
	wait_for_screen 'applied 2 files'
	assert_equal "$(<"$TEST_DIR/one/project/made")" work

	terminal_keys r
	wait_for_screen 'Started api@one'
	on one session_is api .status running
	terminal_keys d F
	wait_for_screen 'Removed api@one'
	assert_equal "$(on one agenttop list -a -f plain)" ''
}

@test "the dashboard acts on a host that runs the release" {
	release_on_host
	use_every_action
}

@test "the release's dashboard acts on a host that runs this build" {
	use_every_action "PATH=$RELEASED:\$PATH"
}

@test "the dashboard does the same on a host that runs this build" {
	use_every_action
}

@test "a released host's session is not acted on while another there is named like its id" {
	local id sessions

	release_on_host
	on one finished api true
	on one finished other true
	id=$(on one session_field api .id)
	sessions=$(find "$TEST_DIR/one/storage" -type d -name sessions)
	mv "$sessions/other" "$sessions/$id"
	dashboard_start 120x30
	answer / Filter: api@one
	wait_for_screen '─ api@one ─'
	terminal_keys d y
	wait_for_screen 'is named like the id of api@one'
	assert_equal "$(on one agenttop list -a -f plain | wc -l)" 2
}

@test "a host that runs the first release says what needs a newer one" {
	local key

	release_on_host
	PATH=$RELEASED:$PATH on one session api "$(blocks 'Deploy?')"
	dashboard_start 120x30
	wait_until screen_matches 'api.* blocked'
	terminal_keys t
	wait_for_screen 'Stopped typing into api@one: this needs a newer agenttop on its host'
	terminal_keys y
	wait_for_screen 'api@one runs under an older agenttop, which takes no answers'
	terminal_keys B 5 Enter
	wait_for_screen 'this needs a newer agenttop on one'
	terminal_keys m
	wait_for_screen 'sent at once: its agenttop is too old to wait'
	terminal_enter hello
	wait_until prints hello pane_text
	terminal_keys '$'
	wait_until screen_matches 'Usage.*this needs a newer agenttop'
	terminal_keys q v
	wait_until screen_matches 'not measured on one.*this needs a newer agenttop on one'
	terminal_keys q 3
	answer P 'Publish [HOSTPORT:]PORT' 3000
	wait_for_screen 'this needs a newer agenttop on one'
	for key in 4 6 7; do
		terminal_keys 3
		wait_until screen_lacks 'This pane needs'
		terminal_keys $key
		wait_for_screen 'This pane needs a newer agenttop on its host'
	done
	for key in o O L; do
		terminal_keys k
		wait_until screen_lacks 'This key needs'
		terminal_keys $key
		wait_for_screen 'This key needs a newer agenttop on one'
	done
}

@test "a keeper of the first release takes keys and pastes, and keeps its size" {
	local size

	agenttop config unset ui.hosts
	PATH=$RELEASED:$PATH recorder api '\033[?2004h'
	size=$(agenttop exec api -- stty -F /dev/pts/0 size)
	dashboard_start 100x30
	start_typing api
	terminal_keys a C-c Up
	paste_text b
	wait_until received api.in 'a^C^[[A^[[200~b^[[201~'
	assert_equal "$(agenttop exec api -- stty -F /dev/pts/0 size)" "$size"
}
