# cost.bats - test `usage`, prices and budgets with a stand-in agent. budget_gateway.bats has TLS.
# shellcheck disable=SC2016 # the stand-in expands its own variables

load helpers
load spending

setup() {
	common_setup
	spending_setup
}

costs() { agenttop usage -f json "$@" | jq -c 'map({key: (.key // "none"), value: .cost_usd}) | from_entries'; }

# Starts a provider that adds a line to $CALLS for each request, and sets PROVIDER to the options
# that reach it. With LOOP, the agent also makes eight calls of 25 cents.
provider_start() {
	CALLS=$TEST_DIR/calls
	touch "$CALLS"
	python3 - "$CALLS" 3>&- <<-'END' &
		import http.server, sys

		class Provider(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        with open(sys.argv[1], "a") as calls:
		            print(self.path, file=calls)
		        self.send_response(204)
		        self.end_headers()

		server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Provider)
		with open(sys.argv[1] + ".port", "w") as port:
		    print(server.server_port, file=port)
		server.serve_forever()
	END
	wait_until test -s "$CALLS.port"
	install /dev/stdin ~/bin/call <<-'END'
		#!/bin/bash
		exec 3<>"/dev/tcp/$1/${3:-8080}" && printf 'GET /%s HTTP/1.0\r\n\r\n' "$2" >&3 && grep -q 204 <&3
	END
	PROVIDER=(-e ANTHROPIC_BASE_URL=http://model.test:8080
		--tcp-map "model.test:8080=127.0.0.1:$(<"$CALLS.port")"
		--tcp-map "other.test:8080=127.0.0.1:$(<"$CALLS.port")")
	LOOP=("${PROVIDER[@]}" -e 'DO=for i in 1 2 3 4 5 6 7 8; do call model.test $i && spend 25; done')
}

calls_are() { assert_equal "$(xargs <"$CALLS")" "$1"; }

@test "usage groups by session, project, model and day, and still counts removed sessions" {
	run -0 agenttop usage
	assert_output_has 'no usage is recorded'
	ANTHROPIC_API_KEY=key agenttop agent claude -d -n api --budget 5
	session_is api '.usage | [.cost_usd, .context_percent, .input_tokens]' '[null,null,null]'
	spends api 150
	spends api 1000 claude-haiku-4-5-20251001
	spends api 50
	agenttop agent claude -d -n docs --no-project
	spends docs 25
	agenttop rm --force docs

	assert_equal "$(costs)" '{"api":2.005495,"docs":0.25}'
	assert_equal "$(costs --by project)" "{\"$PROJECT\":2.005495,\"none\":0.25}"
	assert_equal "$(costs --by model --since 1h)" '{"cent":2.25,"claude-haiku-4-5-20251001":0.005495}'
	assert_equal "$(costs docs --by day --since 2020-01-01)" "{\"$(date +%F)\":0.25}"
	assert_equal "$(costs --since "$(date -d tomorrow +%F)")" '{}'
	run -0 agenttop usage
	assert_output "$(
		cat <<-'END'
			SESSION  AGENT   INPUT  OUTPUT  CACHE READ  CACHE WRITE    COST  BUDGET  CTX  NOTE
			api      claude    300    1.2k         600          900   $2.01   $5.00  10%
			docs     claude    100      25         200          300  $0.25*               removed
			total              400    1.2k         800         1.2k  $2.26*
			* the list price: a subscription is not billed by the token
		END
	)"
	run -0 agenttop usage docs --format plain
	assert_output $'docs\t100\t25\t200\t300\t0.250000'
	run -1 agenttop usage absent
	run -2 agenttop usage --since soon
	assert_output_has "'soon' is not an age or a date"
}

@test "a model without a price is an estimate with no context fill, until prices.json names it" {
	agenttop agent claude -d -n api
	spends api 1000 'new\\u001b[31m'
	session_is api '.usage | [.estimated, .context_percent, .cost_usd > 0.18]' '[true,null,true]'
	run -0 agenttop usage --by model
	assert_output_has 'new?[31m'
	assert_output_has '~ an estimate'

	echo '{"other": {"input": 0, "output": 1000, "context": 1200}}' >~/.config/agenttop/prices.json
	spends api 1000 other
	session_is api .usage.context_percent 50
	echo '{"other": {"input": 0}}' >~/.config/agenttop/prices.json
	spends api 1000 other
	assert_json "$(costs --by model)" .other 2
	assert_contains "$(session_field api .attention)" 'prices.json:1: other needs both input and output'
	run -2 agenttop agent claude -d
	assert_output_has 'prices.json:1: other needs both input and output'
	run -0 agenttop run -- true
}

# codex_records NAME PERCENT: a call, with a quota window that lasts and one that has reset.
codex_records() {
	jq -cn --argjson used "$2" '{input_tokens: 9, output_tokens: 1, total_tokens: 10} as $tokens |
		{type: "event_msg", payload: {type: "token_count",
			info: {total_token_usage: $tokens, last_token_usage: $tokens},
			rate_limits: {primary: {used_percent: $used, window_minutes: 300, resets_at: (now + 9000 | floor)},
				secondary: {used_percent: 7, window_minutes: 10080, resets_at: 1000}}}}' >record
	agenttop agent codex -n "$1" --headless --prompt go
}

@test "usage shows an agent's newest quota, also of a removed session" {
	install /dev/stdin ~/bin/codex <<-'END'
		#!/bin/sh
		install -D record ~/.codex/sessions/2025/01/01/rollout-1.jsonl
	END
	codex_records first 40
	codex_records second 42
	agenttop rm second
	assert_equal "$(agenttop usage | grep quota)" 'codex quota: 42% of the 5h window, which resets in 2h'
	assert_json "$(agenttop usage first -f json)" '.[0].quota | map(.used_percent)' '[40,7]'
}

@test "each call counts once across stop, a killed keeper and a lost store" {
	agenttop agent claude -d -n api
	spends api 25
	agenttop stop api
	agenttop start -d api
	spends api 25
	kill -KILL "$(jq .keeper_pid "$AGENTTOP_HOME/state/sessions/api/record.json")"
	wait_until session_is api .status lost
	agenttop start -d api
	spends api 25
	assert_equal "$(costs)" '{"api":0.75}'
	agenttop stop api
	rm -r "$AGENTTOP_HOME/state/usage"
	agenttop start -d api
	spends api 25
	assert_equal "$(costs)" '{"api":1}'
}

@test "a looping agent is held at its budget, other hosts are not, and it goes on once that is raised" {
	provider_start
	agenttop agent claude -d -n api --budget 0.90 "${LOOP[@]}"
	wait_until is_held api
	calls_are '/1 /2 /3 /4'
	assert_equal "$(budget_items api)" "the budget of \$0.90 is spent; raise it with 'agenttop budget api USD'"
	agenttop exec api -- call other.test other

	run -0 agenttop budget api 1
	assert_output_has 'spent already'
	is_held api
	run -0 agenttop budget api '$1.50'
	assert_output 'api has used $1.00 of its budget of $1.50'
	wait_until session_is api .usage.cost_usd 1.5
	wait_until is_held api
	calls_are '/1 /2 /3 /4 /other /5 /6'
	run -0 agenttop budget api none
	assert_output 'api has no budget'
	agenttop wait api --timeout 30
	calls_are '/1 /2 /3 /4 /other /5 /6 /7 /8'
	session_is api '.usage | [.cost_usd, .budget_usd]' '[2,null]'
}

@test "a model behind a host port is held too, in any network mode, and other host ports are not" {
	local mode ports

	provider_start
	ports=(--host-port "8080:$(<"$CALLS.port")" --host-port "5432:$(<"$CALLS.port")")
	for mode in filtered none; do
		: >"$CALLS"
		agenttop agent claude -d -n $mode --network $mode --budget 0.50 "${ports[@]}" \
			-e ANTHROPIC_BASE_URL=http://localhost:8080 \
			-e 'DO=for i in 1 2 3 4; do call localhost $i && spend 25; done'
		wait_until is_held $mode
		agenttop exec $mode -- call localhost other 5432
		calls_are '/1 /2 /other'
		agenttop budget $mode 2
		agenttop wait $mode --timeout 30
		calls_are '/1 /2 /other /3 /4'
	done
	run -2 agenttop agent claude --network none --budget 1 -e ANTHROPIC_BASE_URL=http://localhost:8080
	assert_output_has 'no --host-port for that'
}

@test "a later budget holds a host port and the gateway at once, over restart, and drops what timed out" {
	local url

	provider_start
	url=http://localhost:$(<"$CALLS.port")
	ANTHROPIC_BASE_URL=$url agenttop agent claude -d -n api --tcp-map "api.anthropic.com:80=127.0.0.1:${url##*:}"
	spends api 100
	agenttop exec api -- curl -sSf "$url/free"
	agenttop budget api 1
	run -28 agenttop exec api -- curl -sSf --max-time 1 "$url/abandoned"
	wait_until is_not_held api
	ANTHROPIC_BASE_URL=$url agenttop restart api
	agenttop exec api -- curl -sSf "$url/held" 3>&- &
	wait_until is_held api
	run -28 agenttop exec api -- curl -sSf --max-time 1 http://api.anthropic.com/abandoned
	is_held api
	calls_are /free
	agenttop budget api 2
	wait $!
	agenttop exec api -- curl -sSf http://api.anthropic.com/raised
	calls_are '/free /held /raised'
	is_not_held api
}

@test "a held request at a host port has no connection that its server could close, and its item follows rename" {
	local url

	provider_start
	url=http://localhost:$(<"$CALLS.port")
	ANTHROPIC_BASE_URL=$url agenttop agent claude -d -n old --budget 1
	spends old 100
	agenttop exec old -- curl -sSf "$url/held" 3>&- &
	wait_until is_held old
	assert_equal "$(ss -Htn "sport = ${url##*:}")" ''
	wait_until agenttop rename old api
	assert_equal "$(budget_items api)" "the budget of \$1.00 is spent; raise it with 'agenttop budget api USD'"
	agenttop budget api none
	wait $!
	calls_are /held
}

@test "a server that the agent's settings have for an unselected provider, or for one model, is held too" {
	local host

	provider_start
	cp ~/bin/{claude,pi}
	mkdir -p ~/.pi/agent
	cat >~/.pi/agent/models.json <<<'{"providers": {
		"near": {"baseUrl": "http://localhost:8080/v1"}, "far": {"baseUrl": "http://other.test:8080/v1",
		"models": [{"id": "a"}, {"id": "b", "baseUrl": "http://model.test:8080/v1"}]}}}'
	for host in localhost other.test model.test; do
		agenttop agent pi -n api --rm --headless --prompt go --budget 5 "${PROVIDER[@]}" \
			--host-port "8080:$(<"$CALLS.port")" -e "DO=for i in \$(seq 30); do call $host \$i; done" 3>&- &
		wait_until is_held api
		agenttop budget api none
		wait $!
	done
}

@test "under a budget, requests go on far enough apart for a late record" {
	local began

	provider_start
	agenttop agent claude -d -n api --budget 5 "${PROVIDER[@]}"
	began=${EPOCHREALTIME/./}
	agenttop exec api -- sh -c 'for i in $(seq 11); do call model.test $i; done'
	((${EPOCHREALTIME/./} - began >= 1400000))
	calls_are "$(seq -f /%g 11 | xargs)"
}

@test "an agent on pipes is held too, and one without a budget is not" {
	provider_start
	agenttop agent claude --headless --prompt go "${LOOP[@]}"
	calls_are '/1 /2 /3 /4 /5 /6 /7 /8'
	: >"$CALLS"
	agenttop agent claude -n api --headless --prompt go --budget 0.25 "${LOOP[@]}" 3>&- &
	wait_until is_held api
	calls_are /1
	agenttop budget api 9
	wait $!
	calls_are '/1 /2 /3 /4 /5 /6 /7 /8'
}

@test "a budget holds requests once calls cannot be counted" {
	provider_start
	agenttop agent claude -d -n api --budget 5 "${PROVIDER[@]}"
	agenttop exec api -- call model.test before
	agenttop exec api -- sh -c 'until [ -s /tmp/conversation ]; do sleep 0.01; done
		yes "{\"type\": \"new\"}" | head -n 99 >"$(cat /tmp/conversation)"'
	agenttop exec api -- call model.test after 3>&- &
	wait_until is_held api
	assert_contains "$(budget_items api)" "not being counted, so its budget cannot be kept; 'agenttop budget api none'"
	calls_are /before
	agenttop budget api none
	wait $!
	calls_are '/before /after'
	assert_equal "$(budget_items api)" ''
}

@test "a budget holds requests once the format changes, though earlier calls were counted" {
	provider_start
	agenttop agent claude -d -n api --budget 5 "${PROVIDER[@]}"
	spends api 1
	agenttop exec api -- call model.test before
	agenttop exec api -- sh -c 'file=$(cat /tmp/conversation) && line=$(sed s/_tokens/Tokens/g "$file") &&
		yes "$line" | head -n 5 >>"$file"'
	agenttop exec api -- call model.test after 3>&- &
	wait_until is_held api
	calls_are /before
	agenttop budget api none
	wait $!
}

@test "a budget holds an agent that records nothing, and is refused where that is known" {
	run -2 agenttop agent claude --budget 5 -- --no-session-persistence
	assert_output_has 'with --no-session-persistence, the agent does not record its calls'
	provider_start
	agenttop agent claude -d -n api --budget 5 "${PROVIDER[@]}"
	agenttop exec api -- sh -c 'for i in $(seq 30); do call model.test $i; done' 3>&- &
	wait_until is_held api
	assert_contains "$(budget_items api)" 'not being counted'
	agenttop budget api none
	wait $!
	calls_are "$(seq -f /%g 30 | xargs)"
}

@test "a request waits for a reader that is behind, and goes on once it has caught up" {
	local reader

	provider_start
	agenttop agent claude -d -n api --budget 5 "${PROVIDER[@]}"
	spends api 1
	agenttop exec api -- call model.test before
	reader=$(pgrep -x agenttop-reader)
	kill -STOP "$reader"
	agenttop exec api -- call model.test after 3>&- &
	wait_until is_held api
	calls_are /before
	kill -CONT "$reader"
	wait $!
	calls_are '/before /after'
	assert_equal "$(budget_items api)" ''
}

@test "an invalid price table stops a start too, and its notice goes once it is mended" {
	agenttop agent claude -d -n api
	spends api 1
	cp ~/.config/agenttop/prices.json valid
	echo '{' >~/.config/agenttop/prices.json
	spends api 1
	assert_contains "$(session_field api .attention)" 'the prices stay as they were'
	agenttop stop api
	run ! agenttop start -d api
	assert_output_has prices.json
	cp valid ~/.config/agenttop/prices.json
	agenttop start -d api
	spends api 1
	session_is api '[.usage.cost_usd, .attention]' '[0.03,[]]'
}

@test "a budget asks for attention at 80%, and lasts over start" {
	agenttop agent claude -d -n api --budget 1
	spends api 79
	assert_equal "$(budget_items api)" ''
	spends api 1
	assert_equal "$(budget_items api)" '80% of the budget of $1.00 is spent'
	agenttop budget api 2
	assert_equal "$(budget_items api)" ''
	agenttop stop api
	agenttop start -d api
	session_is api .usage.budget_usd 2
	agenttop stop api
	agenttop budget api 0.5
	agenttop start -d api
	assert_contains "$(budget_items api)" 'the budget of $0.50 is spent'
	agenttop budget api none
	agenttop stop api
	agenttop start -d api
	session_is api '.usage | [.cost_usd, .budget_usd]' '[0.8,null]'
}

@test "the settings give a default agent and a budget, which a project can only lower" {
	run -2 agenttop agent
	assert_output_has 'agenttop config set agents.default'
	agenttop config set agents.default claude
	agenttop config set agents.budget 2.5
	agenttop agent -d -n first
	session_is first '[.agent, .usage.budget_usd]' '["claude",2.5]'
	agenttop agent -d -n second --budget none
	session_is second .usage null
	echo '{"agents": {"budget": 9}}' >.agenttop.json
	agenttop run -d -n third -- claude
	session_is third .usage.budget_usd 2.5
	echo '{"agents": {"budget": 1}}' >.agenttop.json
	agenttop agent -d -n fourth
	session_is fourth .usage.budget_usd 1
}

# cannot_enforce REASON ARGUMENT...
cannot_enforce() {
	run -2 agenttop "$2" --budget 5 -d -n api "${@:3}"
	assert_output_has '--budget cannot be enforced'
	assert_output_has "$1"
	run -0 agenttop "$2" -d -n api "${@:3}"
	assert_output_has 'agents.budget does not apply'
	session_is api .usage.budget_usd null
	run -1 agenttop budget api 5
	assert_output_has "$1"
	agenttop stop --force api
	run -1 agenttop budget api 5
	agenttop rm api
}

@test "a budget that nothing would enforce is refused, or with a warning dropped" {
	agenttop config set agents.budget 5
	mkdir ~/.config/agenttop/profiles
	echo '{"command": ["cat"]}' >~/.config/agenttop/profiles/own.json
	cp ~/bin/{claude,pi}
	cp ~/bin/{claude,codex}
	cannot_enforce '--oss selects another server' agent codex -- --oss
	cannot_enforce 'with --network host' agent claude --network host
	cannot_enforce 'the profile own has no conversation format' agent own
	cannot_enforce 'is not an agent' run
	cannot_enforce 'HTTPS_PROXY sends them through a proxy' agent claude -e HTTPS_PROXY=http://proxy.test:3128
	cannot_enforce 'ANTHROPIC_UNIX_SOCKET' agent claude -e ANTHROPIC_UNIX_SOCKET=/tmp/model
	cannot_enforce 'the provider absent has no known server' agent pi --provider absent
	run -0 agenttop run -- true
	assert_output ''
	run -2 agenttop agent claude --budget 0
	assert_output_has "'0' is not a budget"
}
