# host_ports.bats - test --host-port, `net host-port`, and base URLs on the host's loopback.

load helpers
load dashboard
load browser

setup() {
	common_setup
	write_server
	./serve 5432 database 3>&-
}

reaches() { assert_equal "$(agenttop exec "$1" -- curl -gs "$2")" database; }

@test "--host-port puts only that port at localhost, from the first instruction and in any mode" {
	local mode

	run -7 agenttop run -- curl -s localhost:5432
	for mode in filtered none host; do
		run -0 agenttop run --network $mode --host-port 5432 -- curl -s 127.0.0.1:5432
		assert_output database
	done
	session s true --host-port 80:5432 --host-port 8000:5432 --host-port 9
	reaches s localhost
	reaches s '[::1]:8000'
	refute reaches s localhost:5432
	refute reaches s localhost:9
	session_is s .policy.agent_sandbox_policy.network.host_ports '["80:5432","8000:5432","9:9"]'
	session_is s .ports '[]'
	wait_until stays_asleep 1.2 "$(session_field s .keeper_pid)"
	agenttop restart s
	reaches s localhost
}

@test "malformed and conflicting host ports are refused" {
	run -2 agenttop run --host-port db -- true
	assert_output_has '[GUESTPORT:]PORT'
	run -2 agenttop run --host-port 53 -- true
	run -2 agenttop run --dry-run --host-port 1:2 --host-port 1:3 -- true
	run -2 agenttop run --network host --host-port 1:2 -- true
	run ! agenttop run --host-port 3000 --publish 3000 -- true
	assert_output_has "inside, it is the host's port 3000"
	run ! agenttop config set network.host_ports '["db"]'
}

@test "network.host_ports in a project's settings needs trust" {
	agenttop config set --local network.host_ports '["5432"]'
	agenttop trust revoke || true
	run ! agenttop run -- curl -s localhost:5432 </dev/null
	refute_output_has database
	run -0 agenttop --trust-local run -- curl -s localhost:5432
	assert_output_has database
}

@test "net host-port adds, removes and saves a port; an added one lasts until the session ends" {
	session s './serve 3000 own; echo ready'
	wait_for_log s ready
	refute reaches s localhost:5432
	agenttop net host-port s 5432
	reaches s localhost:5432
	prints 'host port 5432:5432' agenttop net list s
	run -1 agenttop net host-port s 3000:5432
	assert_output_has 'uses port 3000 itself'
	run -1 agenttop net publish s 15432:5432
	agenttop net host-port s 5432 --remove
	refute reaches s localhost:5432
	run -1 agenttop net host-port s 5432 --remove
	agenttop net host-port s 5432 --save
	reaches s localhost:5432
	agenttop restart s
	refute reaches s localhost:5432
	session next true
	reaches next localhost:5432
}

@test "the Network pane adds a host port, and the Policy pane shows those of the start" {
	session s true --host-port 7000
	dashboard_start 100x40
	terminal_keys 6
	wait_until screen_matches 'Host ports +7000:7000'
	terminal_keys 3
	wait_for_screen 'host port 7000:7000'
	answer H 'Host port' 5432
	wait_for_screen 'host port 5432:5432'
	reaches s localhost:5432
	answer H 'Host port' -5432
	wait_until screen_lacks 'host port 5432:5432'
}

@test "a host port with no server is shown as one, also at the end of a long line" {
	session s true --host-port 5432 --host-port 7000 --publish 18001:8001 --publish 18002:8002 \
		--publish 18003:8003 --publish 18004:8004
	run -0 agenttop net host-port s 7001
	assert_output_has "nothing listens at the host's localhost:7001"
	run -0 agenttop net list s
	assert_output_has $'host port 5432:5432\nhost port 7000:7000: nothing listens'
	dashboard_start 100x40
	terminal_keys 3
	wait_until screen_matches '7001:7001'
	prints '(no server)' terminal_screen
}

@test "a base URL at localhost gets its port, and the key stays out; a project's URL gets none" {
	mkdir ~/bin .claude
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "key $ANTHROPIC_API_KEY"; curl -s localhost:5432\n' |
		install /dev/stdin ~/bin/claude
	PATH=~/bin:$PATH
	ANTHROPIC_API_KEY=sk-real ANTHROPIC_BASE_URL=http://localhost:5432 run -0 agenttop run -- claude
	assert_output_has database
	assert_output_has '--pass-env ANTHROPIC_API_KEY'
	refute_output_has sk-real
	refute grep -rq sk-real "$AGENTTOP_HOME"
	ANTHROPIC_BASE_URL=http://localhost:5432 run -0 agenttop run --dry-run -- claude
	assert_output_has platform.claude.com
	ANTHROPIC_BASE_URL=http://localhost:5432 run -7 agenttop run --network none -- claude
	echo '{"env": {"ANTHROPIC_BASE_URL": "http://localhost:5432"}}' >.claude/settings.json
	run -7 agenttop run -- claude
}
