# budget_gateway.bats - test that the gateway holds requests over TLS, with a stand-in agent.

load helpers
load internet
load spending

setup_file() {
	export PROVIDER=$BATS_FILE_TMPDIR/provider
	mkdir "$PROVIDER"
	internet_start
	internet_web 203.0.113.10 index.crates.io
	internet_name api.anthropic.com 203.0.113.80
	internet_serve 203.0.113.80 443 node "$BATS_TEST_DIRNAME/budget_peer.js" serve 203.0.113.80 \
		"$(internet_certificate api.anthropic.com)" "$PROVIDER"
}

setup() {
	common_setup
	spending_setup
	rm -f "$PROVIDER"/*
	touch "$PROVIDER/requests" answered
	cp "$BATS_TEST_DIRNAME/budget_peer.js" "$INTERNET/ca.crt" .
}

agent_start() { lab_user agenttop agent claude -d -n api "$@" 3>&-; }
asks() { echo "$1" >draft && mv draft ask; }
has_lines() { assert_equal "$(xargs <"$1")" "$2"; }

# The budget arrives after the connection has opened, and is spent during the response to "slow".
holds_open_connection() {
	agent_start -e "DO=NODE_EXTRA_CA_CERTS=\${NODE_EXTRA_CA_CERTS:-ca.crt} exec node budget_peer.js ask $1"
	asks first
	wait_until has_lines answered first
	agenttop budget api 1
	asks slow
	wait_until has_lines "$PROVIDER/requests" 'first slow'
	spends api 100
	touch "$PROVIDER/go"
	wait_until has_lines answered 'first slow'
	asks last
	wait_until is_held api
	agenttop exec api -- curl -sSf https://index.crates.io/
	has_lines "$PROVIDER/requests" 'first slow'
	agenttop budget api 2
	wait_until has_lines answered 'first slow last'
	is_not_held api
	assert_json "$(agenttop net list api -f json)" '.[] | select(.host == "api.anthropic.com").count' 1
}

@test "a kept-alive connection finishes its response, and then is held" {
	holds_open_connection http1
}

@test "so is an inspected one" {
	ANTHROPIC_API_KEY=key holds_open_connection http1
}

@test "so is HTTP/2, whose response needs window updates" {
	holds_open_connection http2
}

@test "so is a WebSocket, whose response needs a pong" {
	holds_open_connection websocket
}

@test "so is an inspected WebSocket" {
	ANTHROPIC_API_KEY=key holds_open_connection websocket
}

post() {
	agenttop exec api -- curl -sSf --http1.1 -H Expect: --data-binary @body "https://api.anthropic.com/$1" "${@:2}"
}

drops_abandoned_request() {
	head -c 1M /dev/zero >body
	agent_start --budget 1
	post first
	spends api 100
	run -28 post abandoned --max-time 1
	wait_until is_not_held api
	post retry 3>&- &
	wait_until is_held api
	agenttop budget api none
	wait $!
	has_lines "$PROVIDER/requests" 'first retry'
}

@test "a new connection is held, and a request that timed out is never sent" {
	drops_abandoned_request
}

@test "the same holds when it is inspected" {
	ANTHROPIC_API_KEY=key drops_abandoned_request
}

@test "an inspected request stays held when its server closes the connection, to spare its retries" {
	touch body
	ANTHROPIC_API_KEY=key agent_start --budget 1
	spends api 100
	post held --retry 1 --retry-all-errors 3>&- &
	wait_until is_held api
	run lab_user curl -s https://api.anthropic.com/close
	has_lines "$PROVIDER/requests" close
	agenttop exec api -- curl -sSf https://index.crates.io/
	is_held api
	agenttop budget api 2
	wait $!
	has_lines "$PROVIDER/requests" 'close held'
}

@test "a gateway that was killed holds requests again" {
	touch body
	agent_start --budget 1
	spends api 100
	post lost 3>&- &
	wait_until is_held api
	kill -KILL "$(pgrep -P "$(jq .keeper_pid "$AGENTTOP_HOME/state/sessions/api/record.json")" -f agenttop-gateway)"
	wait_until is_not_held api
	post retry 3>&- &
	wait_until is_held api
	agenttop budget api 2
	wait $!
	has_lines "$PROVIDER/requests" retry
}
