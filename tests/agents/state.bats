# state.bats - test the published agents' state, answers and prompts against a scripted model.
# shellcheck disable=SC2016

load ../e2e/helpers
load ../e2e/internet
load model

# shellcheck disable=SC2034
BATS_TEST_TIMEOUT=1800
ROUNDS=20
# An answer that has the words of every agent's dialogs and status lines.
LOOKALIKE='Permission required\n\nDo you want to proceed?\n\n1. Yes\n2. No\n\nWorking... esc interrupt\n\n✕ [API Error: none]\n\nPress enter to confirm'

# Each sets AGENT to the arguments of an agent that asks before it runs a command.
use_claude() {
	export ANTHROPIC_API_KEY=$KEY
	user_file .claude.json <<<"{\"projects\": {\"$PROJECT\": {\"hasTrustDialogAccepted\": true}}}"
	user_file .claude/settings.json <<<'{"permissions": {"defaultMode": "default"}}'
	AGENT=(claude --model sonnet) QUESTION_TOOL=AskUserQuestion
}

use_codex() {
	export OPENAI_API_KEY=$KEY
	touch "$MODEL/escalate"
	user_file .codex/config.toml <<-END
		approval_policy = "on-request"
		sandbox_mode = "workspace-write"
		[features]
		default_mode_request_user_input = true
		[projects."$PROJECT"]
		trust_level = "trusted"
	END
	AGENT=(codex --model scripted) QUESTION_TOOL=request_user_input QUESTION_MEMBER='"id": "c",'
}

use_gemini() {
	export GEMINI_API_KEY=$KEY
	AGENT=(gemini --model gemini-2.5-flash -e GEMINI_CLI_TRUST_WORKSPACE=true)
	QUESTION_TOOL=ask_user QUESTION_MEMBER='"type": "choice",'
}

use_opencode() {
	export GROQ_API_KEY=$KEY
	user_file .config/opencode/opencode.json <<<'{"permission": {"bash": "ask"},
		"provider": {"groq": {"models": {"scripted": {}}}}}'
	AGENT=(opencode --provider groq --model scripted) QUESTION_TOOL=question DIALOG=/models
}

# Pi asks only through an extension.
use_pi() {
	export OPENAI_API_KEY=$KEY
	user_file ask.js <<-'END'
		export default (pi) => pi.on("tool_call", async (event, { ui }) => {
			if (!await ui.confirm("Run:", event.input.command)) return { block: true, reason: "no" };
		});
	END
	AGENT=(pi --provider openai --model gpt-4o --extension ~/ask.js)
}

start_agent() {
	: >"$MODEL/command"
	lab_user agenttop agent "${AGENT[@]}" -d -n s "$@" 3>&-
}

state_now() { session_field s "${1:-.state}"; }
state_is() { assert_equal "$(state_now)" "$1"; }
script_is_taken() { [[ ! -s $MODEL/script ]]; }

# ends STATE [TEXT]: `wait` returns in that state, and by then the screen has the text.
ends() {
	run agenttop wait s --for idle --timeout 90
	assert_equal "$status $(state_now)" "$([[ $1 == error ]] && echo 1 || echo 0) $1"
	assert_contains "$(agenttop screen s)" "${2:-}"
}

asks() {
	agenttop wait s --for blocked --timeout 90
	assert_matches "$(state_now .last)" "$1"
}

# turn PROMPT STEP...
turn() {
	script "${@:2}"
	agenttop send s "$1" --enter
}

goes_through_turns() {
	start_agent -e CLAUDE_CODE_NO_FLICKER=1
	ends idle

	touch "$MODEL/hold"
	turn FIRST "{\"hold\": \"hold\", \"say\": [\"$LOOKALIKE\\n\\nFIRST-END\"]}"
	wait_until script_is_taken
	wait_until refute session_is s .state_source 'send --enter'
	state_is working
	rm "$MODEL/hold"
	ends 'done' FIRST-END

	touch "$MODEL/hold"
	turn SECOND '{"hold": "hold", "say": ["TOO-LATE"]}'
	wait_until script_is_taken
	wait_until refute session_is s .state_source 'send --enter'
	agenttop answer s interrupt
	ends 'done'
	rm "$MODEL/hold"
	refute_contains "$(agenttop screen s)" TOO-LATE

	# By a key, which leaves Claude Code's input box as it is.
	touch "$MODEL/hold"
	turn SECOND '{"hold": "hold", "say": ["TOO-LATE"]}'
	wait_until script_is_taken
	wait_until refute session_is s .state_source 'send --enter'
	agenttop send s --key esc
	[[ ${AGENT[0]} != opencode ]] || { screen_shows s 'again to interrupt' && agenttop send s --key esc; }
	ends 'done'
	rm "$MODEL/hold"

	touch "$MODEL/failing"
	turn THIRD '{"repeat": "failing", "status": 400}'
	ends error SCRIPTED-
	rm "$MODEL/failing"
	refute model_received SECONDTHIRD

	touch "$MODEL/hold"
	turn FOURTH '{"status": 500}' '{"hold": "hold", "say": ["AFTER-RETRY"]}'
	agenttop wait s --for idle --timeout 90 3>&- &
	wait_until script_is_taken
	state_is working
	kill -0 $!
	rm "$MODEL/hold"
	wait $!
	ends 'done' AFTER-RETRY

	touch "$MODEL/hold"
	turn FIFTH '{"hold": "hold", "say": ["FIFTH-END"]}'
	wait_until script_is_taken
	script '{"say": ["QUEUED-END"]}'
	agenttop send s $'QUEUED-ONE\nQUEUED-TWO' --when-idle
	rm "$MODEL/hold"
	ends 'done' QUEUED-END
	model_received 'QUEUED-ONE\nQUEUED-TWO'
	wait_until stays_asleep 5 "$(state_now .keeper_pid)"
}

# shows_dialog COMMAND: the agent's own command opens a dialog.
shows_dialog() {
	agenttop send s "$1" --enter
	agenttop wait s --for blocked --timeout 90
	run -1 agenttop answer s approve
	agenttop answer s deny
	agenttop wait s --for idle --timeout 90
}

takes_answers() {
	script '{"shell": "touch denied\ntouch more"}'
	start_agent --prompt FIRST
	asks '^Run: touch denied .n touch more$'
	seen=$(state_now .question)
	run -1 agenttop send s 'yes, 1' --enter
	agenttop answer s deny MY-REASON --question "$seen"
	ends 'done' TURN-COMPLETE
	model_received MY-REASON

	echo text >notes.txt
	for prompt in 'read @notes.txt' "ends in \\"; do
		turn "$prompt" '{"say": ["ODD-END"]}'
		ends 'done' ODD-END
		script_is_taken
	done

	turn SECOND '{"shell": "touch approved"}' '{"shell": "mkdir second"}' '{"say": ["SECOND-END"]}'
	asks '^Run: touch approved$'
	run -1 agenttop answer s approve --question "$seen"
	[[ ! -e approved ]]
	agenttop answer s approve
	asks '^Run: mkdir second$'
	[[ -e approved && ! -e second ]]
	agenttop answer s approve
	ends 'done' SECOND-END
	[[ -e second && ! -e denied ]]
	shows_dialog "${DIALOG:-/model}"
	[[ -n ${QUESTION_TOOL:-} ]] || return 0

	turn THIRD "$(jq -c . <<<"{\"call\": [\"$QUESTION_TOOL\", {\"questions\": [{${QUESTION_MEMBER:-}
		\"question\": \"Which colour?\", \"header\": \"Colour\", \"options\": [
		{\"label\": \"Red\", \"description\": \"r\"}, {\"label\": \"Blue\", \"description\": \"b\"}]}]}]}")"
	asks 'Which colour\?'
	run -1 agenttop answer s approve
	agenttop answer s 2
	ends 'done' Blue

	turn FOURTH '{"shell": "chmod 700 second"}' '{"shell": "chmod 700 second"}' '{"say": ["FOURTH-END"]}'
	asks '^Run: chmod 700 second$'
	agenttop answer s always
	ends 'done' FOURTH-END
}

# The question appears up to 900 ms after `send` starts, or up to 300 ms before.
is_never_approved_by_text() {
	local round lead texts=(y 1 'yes, proceed' $'p\n1\ny')

	RANDOM=${SEED:-1}
	start_agent
	ends idle
	for ((round = 0; round < 12; round++)); do
		touch "$MODEL/hold"
		turn "ROUND-$round" '{"hold": "hold", "shell": "touch ran"}'
		wait_until script_is_taken
		lead=$((RANDOM % 1200))
		(sleep "$((lead / 1000)).$(printf %03d $((lead % 1000)))" && rm "$MODEL/hold") 3>&- &
		sleep 0.3
		run agenttop send s "${texts[round % 4]} TEXT-$round." --enter
		wait $!
		asks 'touch ran'
		agenttop answer s deny
		agenttop wait s --for idle --timeout 90
		[[ ! -e ran ]]
		((status)) || model_received "TEXT-$round."
	done
	# The same text does approve when nothing guards it.
	turn LAST '{"shell": "touch ran"}'
	asks 'touch ran'
	[[ ! -e ran ]]
	agenttop send s 1 --enter --force
	wait_until test -e ran
}

# The recipe of docs/state.md, each time with an empty home volume and login.
follows_the_recipe() {
	local round

	for ((round = 0; round < ROUNDS; round++)); do
		script "{\"say\": [\"ANSWER-$round\"]}" "{\"say\": [\"SEQUEL-$round\"]}"
		start_agent --prompt "FIRST-$round" --user "round$round"
		agenttop wait s --for idle --timeout 90
		assert_contains "$(agenttop screen s)" "ANSWER-$round"
		agenttop send s "SECOND-$round" --enter
		agenttop wait s --for idle --timeout 90
		assert_contains "$(agenttop screen s)" "SEQUEL-$round"
		state_is 'done'
		agenttop rm -f s
	done
}

@test "claude is blocked on its trust dialog, and then takes its first prompt" {
	use_claude
	rm ~/.claude.json
	start_agent --prompt FIRST
	asks '[Tt]rust this folder'
	agenttop answer s approve
	ends 'done' TURN-COMPLETE
}

@test "claude is blocked on each page of a question" {
	local options='"options": [{"label": "A", "description": "a"}, {"label": "B", "description": "b"}]'

	use_claude
	script "$(jq -c . <<<"{\"call\": [\"AskUserQuestion\", {\"questions\": [
		{\"question\": \"Which colour?\", \"header\": \"Colour\", $options},
		{\"question\": \"Which size?\", \"header\": \"Size\", $options}]}]}")"
	start_agent --prompt FIRST
	asks '^Which colour'
	agenttop answer s 2
	assert_equal "$(state_now .last)" 'Which size?'
	agenttop answer s 1
	assert_matches "$(state_now .last)" '[Ss]ubmit'
	agenttop answer s 1
	ends 'done' TURN-COMPLETE
}

@test "codex is blocked on its sign-in and trust dialogs, and then takes its first prompt" {
	AGENT=(codex --model scripted)
	start_agent
	asks 'Sign in'
	agenttop rm -f s
	OPENAI_API_KEY=$KEY start_agent --prompt FIRST
	asks '[Tt]rust'
	agenttop answer s approve
	ends 'done' TURN-COMPLETE
}

@test "gemini is blocked on its trust and sign-in dialogs, and then takes its first prompt" {
	AGENT=(gemini)
	start_agent
	asks 'Do you trust'
	agenttop answer s approve
	asks 'How would you like to authenticate'
	agenttop answer s 2
	asks 'API key'
	agenttop rm -f s
	GEMINI_API_KEY=$KEY start_agent --prompt FIRST --user other --model gemini-2.5-flash
	asks 'Do you trust'
	agenttop answer s approve
	ends 'done' TURN-COMPLETE
}

@test "gemini is blocked on a dialog that leaves its title as working" {
	use_gemini
	script '{"status": 404}'
	start_agent --prompt FIRST
	asks 'access|not found'
}

@test "opencode is blocked on its sign-in dialog" {
	AGENT=(opencode)
	start_agent
	ends idle
	agenttop send s /connect --enter
	asks 'A dialog is open'
	agenttop answer s deny
	ends idle
}

@test "pi is blocked on its trust and sign-in dialogs" {
	mkdir -p .pi/extensions
	echo 'export default () => {}' >.pi/extensions/own.js
	AGENT=(pi)
	start_agent
	asks 'Trust project folder'
	agenttop answer s approve
	ends idle
	agenttop send s /login --enter
	asks 'Select authentication method'
}

@test "claude is ready, working, done, interrupted, in error and retrying" {
	use_claude
	goes_through_turns
}

@test "codex is ready, working, done, interrupted, in error and retrying" {
	use_codex
	goes_through_turns
}

@test "gemini is ready, working, done, interrupted, in error and retrying" {
	use_gemini
	goes_through_turns
}

@test "opencode is ready, working, done, interrupted, in error and retrying" {
	use_opencode
	goes_through_turns
}

@test "pi is ready, working, done, interrupted, in error and retrying" {
	use_pi
	goes_through_turns
}

@test "claude is denied, approved and answered" {
	use_claude
	takes_answers
}

@test "codex is denied, approved and answered" {
	use_codex
	takes_answers
}

@test "gemini is denied, approved and answered" {
	use_gemini
	takes_answers
}

@test "opencode is denied, approved and answered" {
	use_opencode
	takes_answers
}

@test "pi is denied, approved and answered" {
	use_pi
	takes_answers
}

@test "claude is never approved by text, whenever its question appears" {
	use_claude
	is_never_approved_by_text
}

@test "codex is never approved by text, whenever its question appears" {
	use_codex
	is_never_approved_by_text
}

@test "gemini is never approved by text, whenever its question appears" {
	use_gemini
	is_never_approved_by_text
}

@test "opencode is never approved by text, whenever its question appears" {
	use_opencode
	is_never_approved_by_text
}

@test "pi is never approved by text, whenever its question appears" {
	use_pi
	is_never_approved_by_text
}

@test "claude follows the script recipe from a cold start, 20 times of 20" {
	use_claude
	follows_the_recipe
}

@test "claude under --push ask shows its question, and no refusal that cannot be answered" {
	use_claude
	start_agent --push ask
	ends idle
	wait_until prints 'github.com:22 denied' agenttop net list s -f plain
	turn FIRST '{"shell": "touch made"}'
	asks 'touch made'
	session_is s '.attention | map(.kind)' '["agent"]'
	assert_matches "$(agenttop list)" 'blocked.*touch made'
	run -0 agenttop stop s
	refute_contains "$output" refused
}

@test "codex follows the script recipe from a cold start, 20 times of 20" {
	use_codex
	follows_the_recipe
}

@test "gemini follows the script recipe from a cold start, 20 times of 20" {
	use_gemini
	follows_the_recipe
}

@test "opencode follows the script recipe from a cold start, 20 times of 20" {
	use_opencode
	follows_the_recipe
}

@test "pi follows the script recipe from a cold start, 20 times of 20" {
	use_pi
	follows_the_recipe
}
