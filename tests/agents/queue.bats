# queue.bats - the queue, fork and rename with each real agent, against the scripted model.

load ../e2e/helpers
load ../e2e/internet
load model

has_reply() { prints "$2" agenttop logs "$1" --conversation -l 0; }
session_tokens() { agenttop list -a -f json | jq 'map(.usage.output_tokens // 0) | add'; }
model_tokens() { jq -s "map(select(${COUNTED:-true}) | .output) | add" "$MODEL/usage"; }

sent_together() {
	assert_contains "$(grep "$1" "$MODEL/requests" | grep -oE '[A-Z]+-(TASK|PROMPT|ANSWER)' | xargs)" "$2"
}

fork_with() {
	lab_user agenttop fork "$1" -d --prompt "$2" 3>&- 2>"$TEST_DIR/messages"
	refute_contains "$(<"$TEST_DIR/messages")" warning
}

# queue_and_fork PROFILE OPTION...
queue_and_fork() {
	git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first
	agenttop config set agents.max_working 1
	touch "$MODEL/stall"
	script '{"shell": "echo one >one.txt", "hold": "stall"}' '{"say": ["FIRST-ANSWER"]}' '{"say": ["SECOND-ANSWER"]}'
	printf -- '- [ ] FIRST-TASK\n- [ ] SECOND-TASK\n' >"$TEST_DIR/tasks.md"
	lab_user agenttop agent "$@" --yolo --tasks "$TEST_DIR/tasks.md" 3>&-
	wait_until model_received FIRST-TASK
	agenttop rename first-task tui
	session_is second-task .status queued
	rm "$MODEL/stall"
	agenttop wait second-task --for idle --timeout 90
	has_reply tui FIRST-ANSWER
	has_reply second-task SECOND-ANSWER
	agenttop stop second-task

	: >"$MODEL/requests"
	script '{"shell": "cp one.txt two.txt"}' '{"say": ["FORK-ANSWER"]}'
	fork_with tui FORK-PROMPT
	agenttop wait tui-fork --for idle --timeout 90
	has_reply tui-fork FORK-ANSWER
	sent_together FORK-PROMPT FIRST-ANSWER
	refute has_reply tui FORK-ANSWER
	assert_equal "$(agenttop logs tui-fork --conversation -l 0 | grep -c FIRST-ANSWER)" 1
	lab_user agenttop restart tui-fork 3>&-
	screen_shows tui-fork FORK-ANSWER
	agenttop stop tui tui-fork
	assert_equal "$(session_tokens)" "$(model_tokens)"
	agenttop apply tui-fork
	assert_equal "$(cat one.txt two.txt)" $'one\none'

	# From the shared checkout, whose home holds other sessions' conversations too.
	script '{"say": ["SHARED-ANSWER"]}' '{"say": ["LAST-ANSWER"]}'
	lab_user agenttop agent "$@" --yolo --headless -n shared --prompt SHARED-PROMPT
	fork_with shared LAST-PROMPT
	wait_until has_reply shared-fork LAST-ANSWER
	sent_together LAST-PROMPT SHARED-ANSWER
}

@test "claude: tasks wait their turn, and a fork goes on with the conversation" {
	export ANTHROPIC_API_KEY=$KEY
	queue_and_fork claude --model claude-sonnet-5-6
}

@test "codex: tasks wait their turn, and a fork goes on with the conversation" {
	export OPENAI_API_KEY=$KEY
	COUNTED=.has_tools queue_and_fork codex --model gpt-6.3-astra
}

@test "gemini: tasks wait their turn, and a fork goes on with the conversation" {
	export GEMINI_API_KEY=$KEY
	queue_and_fork gemini --model gemini-2.5-flash
}

@test "opencode: tasks wait their turn, and a fork goes on with the conversation" {
	export ANTHROPIC_API_KEY=$KEY
	COUNTED=.has_tools queue_and_fork opencode --provider anthropic --model claude-sonnet-4-5
}

@test "opencode: a fork's turn does not end in the error that its conversation ends with" {
	export ANTHROPIC_API_KEY=$KEY
	git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first
	script '{"say": ["FIRST-ANSWER"]}' '{"status": 400}'
	lab_user agenttop agent opencode --provider anthropic --model claude-sonnet-4-5 -d -n s --clone --yolo --prompt first 3>&-
	agenttop wait s --for idle --timeout 90
	agenttop send s second --enter
	run -1 agenttop wait s --for idle --timeout 90
	assert_output_has 'its turn ended in an error'
	for name in a b c d; do
		script '{"say": ["FORK-ANSWER"]}'
		lab_user agenttop fork s -d -n $name --prompt again 3>&-
		agenttop wait $name --for idle --timeout 90
		has_reply $name FORK-ANSWER
		agenttop stop $name
	done
}

@test "pi: tasks wait their turn, and a fork goes on with the conversation" {
	export OPENAI_API_KEY=$KEY
	queue_and_fork pi --provider openai --model gpt-4o
}
