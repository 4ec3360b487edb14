# budget.bats - test that a budget holds each published agent, against a scripted model.

load ../e2e/helpers
load ../e2e/internet
load model

# Each call of the loop costs a dollar, at these prices. No other call comes near a cent.
USAGE='"usage": {"output": 10000}'
PRICE='{"input": 0, "output": 100}'

calls() { jq -s 'map(select(.output == 10000)) | length' "$MODEL/usage"; }

is_held() { session_is loop '[.state, .state_source]' '["blocked","budget"]'; }
costs_at_least() { session_is loop ".usage.cost_usd >= $1" true; }

loop_start() {
	user_file .config/agenttop/prices.json <<<"{\"scripted\": $PRICE, \"gpt-4o\": $PRICE,
		\"gemini-2.5-flash\": $PRICE, \"claude-sonnet-4-6\": $PRICE}"
	for i in {1..12}; do
		script "{\"shell\": \"echo $i >>steps\", $USAGE}"
	done
	script '{"say": ["LOOP-FINISHED"]}'
	lab_user agenttop agent "$@" -d -n loop --yolo --budget 2.5 --prompt 'go on' 3>&-
}

# stops_after CALLS: the last of them crosses the budget, and one more may be made before it is recorded.
stops_after() {
	wait_until costs_at_least "$1"
	wait_until is_held
	assert_matches "$(calls)" "^($1|$(($1 + 1)))\$"
	assert_contains "$(session_field loop .attention)" "raise it with 'agenttop budget loop USD'"
	session_is loop .status running
}

finishes() {
	agenttop budget loop 50
	wait_until prints LOOP-FINISHED agenttop logs loop -l 0
	assert_equal "$(xargs <steps)" "$(echo {1..12})"
	assert_equal "$(calls)" 12
	wait_until session_is loop '.state == "done" or .exit_code == 0' true
	refute_contains "$(session_field loop .attention)" budget
}

is_held_twice() {
	loop_start "$@"
	stops_after 3
	agenttop budget loop 6.5
	stops_after 7
	finishes
}

@test "claude stops at its budget, and finishes once it is raised" {
	CLAUDE_CODE_OAUTH_TOKEN=$KEY is_held_twice claude --model claude-sonnet-4-6
	session_is loop .usage.list_price true
}

@test "codex stops at its budget, and finishes once it is raised" {
	user_file .codex/config.toml <<<"projects.\"$PROJECT\".trust_level = \"trusted\""
	OPENAI_API_KEY=$KEY is_held_twice codex --model scripted
	session_is loop .usage.list_price false
}

@test "gemini stops at its budget, and finishes once it is raised" {
	user_file .gemini/settings.json <<<'{"security": {"auth": {"selectedType": "gemini-api-key"}}}'
	GEMINI_API_KEY=$KEY is_held_twice gemini --model gemini-2.5-flash
}

@test "opencode stops at its budget, and finishes once it is raised" {
	user_file .config/opencode/opencode.json <<<'{"provider": {"groq": {"models": {"scripted": {}}}}}'
	GROQ_API_KEY=$KEY is_held_twice opencode --provider groq --model scripted
}

@test "pi stops at its budget, and finishes once it is raised" {
	OPENAI_API_KEY=$KEY is_held_twice pi --provider openai --model gpt-4o
}

@test "headless claude is held on a connection that is not inspected, also after its request times out" {
	export CLAUDE_CODE_OAUTH_TOKEN=$KEY
	loop_start claude --model claude-sonnet-4-6 --headless --pass-env CLAUDE_CODE_OAUTH_TOKEN \
		-e API_TIMEOUT_MS=3000
	stops_after 3
	first=$(session_field loop .state_since)
	wait_until session_is loop ".state_source == \"budget\" and .state_since != \"$first\"" true
	stops_after 3
	finishes
}

@test "the built-in prices give the cost that claude itself reports, for each of its models" {
	export ANTHROPIC_API_KEY=$KEY
	for model in default sonnet haiku fable; do
		script '{"say": ["hello"]}'
		own=$(lab_user agenttop agent claude -n $model --headless --prompt go --model $model -- \
			--output-format json | jq -e .total_cost_usd)
		session_is $model ".usage | [.estimated, (.cost_usd - $own | fabs < 1e-9)]" '[false,true]'
	done
}

# has_price AGENT: with the model that it chooses for the key that is set.
has_price() {
	script '{"say": ["hello"]}'
	lab_user agenttop agent "$1" -n default --headless --prompt go
	agenttop usage default --by model
	session_is default '.usage | [.estimated, .cost_usd > 0, .context_percent != null]' '[false,true,true]'
	agenttop rm default
}

@test "the default models of codex, opencode and pi have a price and a window" {
	for agent in codex opencode pi; do
		OPENAI_API_KEY=$KEY has_price $agent
	done
	for agent in opencode pi; do
		ANTHROPIC_API_KEY=$KEY has_price $agent
	done
}
