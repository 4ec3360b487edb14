# remote_held.bats - test answering a held request on another machine, by -H and in the dashboard.

load helpers
load dashboard_hosts

held() { agenttop -H one net list api -f json | jq -r '.[] | select(.verdict == "pending").path'; }

@test "a host's held request is listed, released and refused from here" {
	logging-server "$TEST_DIR/log" 127.0.0.1 8080 &>/dev/null 3>&- &
	wait_until curl -s 127.0.0.1:8080
	agenttop -H one run -d -n api --tcp-map api.test=127.0.0.1:8080 --dry-run --push-branch 'agent/*' -- true |
		grep -q '"push": *"ask"'
	on one agenttop run -d -n api --tcp-map api.test=127.0.0.1:8080 --http-rule 'ask POST api.test' -- \
		sh -c 'curl -s -d sent -w "\n" http://api.test/a http://api.test/b http://api.test/c; echo ended; cat'
	wait_until prints /a held
	run -0 agenttop -H one net deny api api.test --once
	assert_output 'api: refused POST api.test/a'
	wait_until prints /b held
	run -0 agenttop -H one net allow api api.test --once
	assert_output 'api: released POST api.test/b'

	agenttop config set ui.hosts one
	dashboard_start 120x30
	wait_for_screen 'api@one asks: POST api.test/c'
	terminal_keys a
	wait_for_screen 'release it'
	terminal_keys o
	on one wait_for_log api ended
	assert_equal "$(grep -o '^POST /.' "$TEST_DIR/log" | xargs)" 'POST /b POST /c'
}
