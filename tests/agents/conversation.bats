# conversation.bats - each agent's conversation, tokens and cost, against the scripted model.
# shellcheck disable=SC2016

load ../e2e/helpers
load ../e2e/internet
load model

long_answer() { seq -f 'answer line %g' 200 && echo 'Shall I go on?'; }

entries() { agenttop logs "$1" --conversation --format json -l 0 | jq -r "select(.kind == \"$2\").text"; }

has_reply() { entries "$1" reply | grep -qF -- "$2"; }

# The model's own sums, of the answers that pass the jq condition in COUNTED.
model_tokens() {
	jq -sc "map(select(${COUNTED:-true})) | [map(.input), map(.output), map(.cache_read),
		map(.cache_write)] | map(add)" "$MODEL/usage"
}

session_tokens() {
	agenttop inspect "$1" |
		jq -c '.usage | [.input_tokens, .output_tokens, .cache_read_tokens, .cache_write_tokens]'
}

# Each model's figures differ from all others', so a call under the wrong model changes the cost.
price_models() {
	mkdir -p "$(dirname "$(agenttop config path)")"
	jq -sn '[$ARGS.positional | to_entries[] | {key: .value, value: {input: (3 + .key),
		output: (15 + .key), cache_read: (0.25 + .key), cache_write: (4 + .key), context: 200000}}]
		| from_entries' --args "$@" </dev/null >"$(dirname "$(agenttop config path)")/prices.json"
}

assert_usage() {
	local prices cost

	assert_equal "$(session_tokens "$1")" "$(model_tokens)"
	prices=$(<"$(dirname "$(agenttop config path)")/prices.json")
	cost=$(jq -s --argjson prices "$prices" "map(select(${COUNTED:-true}) | \$prices[.model] as \$p |
		.input * \$p.input + .output * \$p.output + .cache_read * \$p.cache_read +
		.cache_write * \$p.cache_write) | add" "$MODEL/usage")
	assert_json "$(agenttop inspect "$1")" ".usage | [(.cost_usd * 1e6 - $cost | fabs) < 0.01,
		.estimated, .skipped_records]" '[true,false,0]'
}

# headless PROFILE OPTION...: after the steps that the test has added to the script.
headless() {
	script '{"think": "THOUGHT", "say": ["BLOCK-ONE\n", "BLOCK-TWO"], "shell": "echo TOOL-OUTPUT"}' \
		'{"say": ["LAST-ANSWER"], "usage": {"input": 1000, "cache_read": 49000, "cache_write": 0}}'
	lab_user agenttop agent "$@" -n once --yolo --headless --prompt HEADLESS-PROMPT
	assert_usage once
	[[ $1 == pi ]] || (($(grep -c '"has_tools": true' "$MODEL/usage") >= 4))
	assert_equal "$(entries once prompt | tr -d '"')" HEADLESS-PROMPT
	assert_equal "$(entries once reply | grep . | tail -n 3)" $'BLOCK-ONE\nBLOCK-TWO\nLAST-ANSWER'
	assert_equal "$(entries once tool | grep -c '^Run: echo TOOL-OUTPUT$')" 1
	session_is once .last LAST-ANSWER
	session_is once .usage.context_percent "${PERCENT:-25}"
	rm "$MODEL/usage"
}

turn() {
	script "{\"say\": [\"$2\"]}"
	agenttop wait tui --for idle --timeout 90
	agenttop send tui "$1" --enter
	wait_until has_reply tui "$2"
}

# interactive CLEAR PROFILE OPTION...: a long answer, resizes, a new conversation and a restart.
interactive() {
	local clear=$1 size

	shift
	script "$(long_answer | jq -Rsc '{say: [.]}')"
	lab_user agenttop agent "$@" -d -n tui --yolo --prompt 'FIRST-PROMPT' 3>&-
	agenttop logs tui --conversation -f -l 0 >followed 3>&- &
	wait_until session_is tui .last 'Shall I go on?'
	session_is tui .task FIRST-PROMPT
	terminal_start 100x30
	terminal_enter 'agenttop attach tui'
	for size in 60x20 120x40; do
		wait_for_screen 'Shall I go on?'
		terminal_resize $size
	done
	agenttop wait tui --for idle --timeout 90
	agenttop send tui "$clear" --enter
	wait_until screen_lacks 'Shall I go on?'
	turn SECOND-PROMPT SECOND-ANSWER
	session_is tui .task SECOND-PROMPT
	agenttop stop tui
	wait $!
	assert_equal "$(grep -E 'answer line|go on' followed)" "$(long_answer)"

	: >"$MODEL/requests"
	lab_user agenttop start -d tui 3>&-
	screen_shows tui SECOND-ANSWER
	turn THIRD-PROMPT THIRD-ANSWER
	grep THIRD-PROMPT "$MODEL/requests" | grep -q SECOND-PROMPT
	assert_equal "$(grep THIRD-PROMPT "$MODEL/requests" | grep -c FIRST-PROMPT)" 0
	agenttop stop tui
	assert_equal "$(entries tui prompt)" $'FIRST-PROMPT\nSECOND-PROMPT\nTHIRD-PROMPT'
	assert_equal "$(entries tui reply)" "$(long_answer && echo SECOND-ANSWER && echo THIRD-ANSWER)"
	assert_usage tui
}

@test "claude: conversation and usage, with a subagent, /clear and a restart" {
	export ANTHROPIC_API_KEY=$KEY
	price_models claude-sonnet-5-6 claude-haiku-5-5
	script '{"call": ["Agent", {"description": "look", "prompt": "SUB-PROMPT"}]}' '{"say": ["SUB-ANSWER"]}'
	headless claude --model claude-sonnet-5-6 -e CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1
	interactive /clear claude --model claude-sonnet-5-6 -e CLAUDE_CODE_NO_FLICKER=1
	assert_equal "$(agenttop logs tui -l 0 | grep -c 'answer line')" 200
	refute_contains "$(agenttop logs tui -l 0 --screen)" '[reply]'
}

@test "claude: two sessions in one project have their own conversations" {
	export ANTHROPIC_API_KEY=$KEY
	lab_user agenttop agent claude -d -n other --yolo --prompt OTHER-PROMPT 3>&-
	lab_user agenttop agent claude -d -n tui --yolo --prompt FIRST-PROMPT 3>&-
	wait_until has_reply other TURN-COMPLETE
	wait_until has_reply tui TURN-COMPLETE
	agenttop wait tui --for idle --timeout 90
	agenttop send tui /clear --enter
	wait_until prints /clear entries tui note
	turn SECOND-PROMPT SECOND-ANSWER
	agenttop stop tui other
	assert_equal "$(entries other prompt)" OTHER-PROMPT
	lab_user agenttop run -n plain -- claude -p --continue THIRD-PROMPT
	assert_equal "$(entries plain prompt)" THIRD-PROMPT
	lab_user agenttop start -d other 3>&-
	agenttop wait other --for idle --timeout 90
	agenttop send other /clear --enter
	wait_until prints /clear entries other note
	agenttop stop other
	lab_user agenttop start -d other 3>&-
	agenttop send other FRESH-PROMPT --when-idle
	wait_until model_received FRESH-PROMPT
	agenttop wait other --for idle --timeout 90
	agenttop stop other
	assert_equal "$(grep FRESH-PROMPT "$MODEL/requests" | grep -c OTHER-PROMPT)" 0
	assert_equal "$(for name in other tui plain; do session_tokens $name; done | jq -sc 'transpose | map(add)')" \
		"$(model_tokens)"
}

@test "codex: conversation and usage, with a subagent, /clear and a restart" {
	export OPENAI_API_KEY=$KEY
	# It does not record the call that makes a title.
	COUNTED=.has_tools
	price_models gpt-6.3-astra
	script '{"call": ["spawn_agent", {"task_name": "look", "message": "SUB-PROMPT"}, {"namespace": "collaboration"}]}'
	script '{"call": ["wait_agent", {}, {"namespace": "collaboration"}]}'
	# It records a window of its own, of 258,400 tokens.
	PERCENT=19 headless codex --model gpt-6.3-astra
	interactive /clear codex --model gpt-6.3-astra
}

@test "gemini: conversation and usage, with a subagent, /clear and a restart" {
	export GEMINI_API_KEY=$KEY
	price_models gemini-2.5-flash
	script '{"call": ["invoke_agent", {"agent_name": "generalist", "prompt": "SUB-PROMPT"}]}' \
		'{"call": ["complete_task", {"result": {"response": "SUB-ANSWER"}}]}'
	headless gemini --model gemini-2.5-flash
	interactive /clear gemini --model gemini-2.5-flash
}

@test "opencode: conversation and usage, with a subagent, /new and a restart" {
	export ANTHROPIC_API_KEY=$KEY
	# It does not record the call that makes a title.
	COUNTED=.has_tools
	price_models claude-sonnet-4-5
	script '{"call": ["task", {"description": "look", "prompt": "SUB-PROMPT", "subagent_type": "general"}]}' \
		'{"say": ["SUB-ANSWER"]}'
	headless opencode --provider anthropic --model claude-sonnet-4-5
	interactive /new opencode --provider anthropic --model claude-sonnet-4-5
	assert_equal "$(agenttop logs tui -l 0 | grep -c 'answer line')" 200
}

@test "pi: conversation and usage, with /new and a restart" {
	export OPENAI_API_KEY=$KEY
	price_models gpt-4o
	headless pi --provider openai --model gpt-4o
	interactive /new pi --provider openai --model gpt-4o
}
