# dashboard_panes.bats - test the dashboard's panes and its prompt for pending connections, in a lab.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load internet
load dashboard

setup_file() {
	internet_start
	internet_web 203.0.113.1 once.test session.test always.test denied.test
}

@test "a pending connection prompts, and takes no key that was meant for something else" {
	local choice host

	lab_user agenttop run -d -n api --network-preset none -- \
		sh -c 'while read -r host; do echo "$host: $(curl -sf "http://$host/" || echo refused)"; done'
	dashboard_start
	terminal_keys /
	agenttop send api --enter once.test
	wait_for_screen 'api is waiting to reach once.test'
	terminal_type aosAd
	wait_for_screen 'Filter: aosAd'
	assert_json "$(agenttop net list api -f json)" '.[0].verdict' pending
	escape_from Filter:

	for choice in once:o session:s always:A denied:d; do
		host=${choice%:*}.test
		[[ $host == once.test ]] || agenttop send api --enter "$host"
		wait_for_screen "waiting to reach $host"
		terminal_keys a
		wait_for_screen "Allow $host for api?"
		terminal_keys "${choice#*:}"
		wait_for_screen "$host: $([[ $host == denied.test ]] && echo refused || echo ok)"
	done
	wait_until screen_lacks 'waiting to reach'
	session_is api '.policy.agent_sandbox_policy.network.allow_hosts | map(sub(":.*"; ""))' '["session.test","always.test"]'
	assert_equal "$(grep -o '[a-z]*\.test' ~/.config/agenttop/config.json)" always.test
}

@test "the network pane allows, denies and publishes" {
	echo served >page
	lab_user agenttop run -d -n api --network-preset none -- python3 -m http.server 8123
	refute agenttop exec api -- curl -sf http://session.test/
	dashboard_start
	terminal_keys 3
	wait_until screen_matches 'session.test:80 +✗ denied'
	terminal_keys A s
	wait_for_screen 'Allowed session.test for api'
	agenttop exec api -- curl -sf http://session.test/
	wait_for_screen '✓ allowed'
	terminal_keys D d
	wait_for_screen 'Denied session.test for api'
	refute agenttop exec api -- curl -sf http://session.test/
	answer + 'Allow HOST' once.test
	wait_for_screen 'Allowed once.test'
	agenttop exec api -- curl -sf http://once.test/

	wait_for_screen 'Listening on 8123'
	terminal_keys P Enter
	wait_for_screen 'localhost:8123 → 8123'
	assert_equal "$(lab_user curl -sS http://127.0.0.1:8123/page)" served
}

@test "memory includes the files in a session's /tmp" {
	agenttop run -d -n api -- sh -c 'head -c 150M /dev/zero >/tmp/file; exec sleep 1000'
	dashboard_start 100x30
	wait_until screen_matches 'api .* 1[5-9][0-9]M '
}

@test "processes, policy and events; CPU and memory cover the whole tree" {
	cat >hog.py <<-'END'
		held = b"x" * (100 << 20)
		while True: pass
	END
	TOKEN=made-up agenttop run -d -n api --network-allow once.test --secret TOKEN@once.test -- \
		sh -c 'sleep 100 & sh -c "python3 hog.py; :"; :'
	dashboard_start 100x30
	terminal_keys 4
	wait_until screen_matches 'api .* [1-9][0-9]*% +1[0-9][0-9]M '
	wait_for_screen '   ├─ sleep 100'
	wait_for_screen '      └─ '
	agenttop stop -f api
	wait_for_screen 'No process is left.'
	terminal_keys 6
	wait_until screen_matches 'Can change [^│]*~/project'
	wait_until screen_matches 'Credentials [^│]*TOKEN, only towards once.test'
	wait_until screen_matches 'Allowed +once.test'
	screen_lacks made-up
	terminal_keys 7
	wait_until screen_matches 'EVENT.*start.*(stop|end)'
}

@test "changes show as a coloured diff, and a key applies them" {
	git init -q
	echo old >file
	git add file
	git -c user.name=a -c user.email=a@b commit -qm first
	finished api 'echo new >file' --clone
	dashboard_start
	terminal_keys 5
	wait_for_screen '+new'
	assert_matches "$(terminal_screen -e)" $'\e\\[31m-old.*\e\\[32m\\+new'
	terminal_keys A
	wait_for_screen 'Apply the changes of api'
	assert_equal "$(<file)" old
	terminal_keys y
	wait_until prints new sh -c 'cat file; git log --all -p'
}

@test "changes warn of what the host may execute, before and after applying" {
	git init -q
	echo '-- note' >file
	git add file
	git -c user.name=a -c user.email=a@b commit -qm first
	finished api 'echo new >file; echo true >.envrc' --clone
	dashboard_start 80x40
	terminal_keys 5
	wait_until screen_matches '2 files [^│]*│.│ warning: .envrc changed: the host may execute it, so read it first'
	wait_until prints $'\e[31m--- note' terminal_screen -e
	terminal_keys A
	wait_for_screen 'despite the warnings'
	terminal_keys y
	wait_until screen_matches 'applied 2 files.*warning:[[:space:]]+\.envrc'
}

@test "the volumes view gives sizes, and removes one that is not in use" {
	session api 'head -c 3M /dev/zero >~/big; echo written'
	wait_for_log api written
	dashboard_start 100x24
	terminal_keys v
	wait_until screen_matches '3\.[0-9]M +home +● now'
	terminal_keys d y
	wait_until screen_matches '✗ .*(in use|busy)'
	agenttop stop api
	terminal_keys d
	wait_for_screen 'for good?'
	terminal_keys y
	wait_for_screen 'Nothing is stored'
	assert_equal "$(find "$AGENTTOP_HOME" -name big)" ''
}
