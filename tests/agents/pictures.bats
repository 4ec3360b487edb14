# pictures.bats - test that a pasted picture reaches the scripted model from each published agent.

load ../e2e/helpers
load ../e2e/internet
load ../e2e/clipboard
load model

# The start of a PNG, a JPEG or a WebP in Base64, in any request. An agent may encode it anew.
pictures_received() {
	assert_equal "$(jq -s '[.[] | [.body | .. | strings | select(test("(^|base64,)(iVBORw0KGgo|/9j/|UklGR)"))] |
		length] | max' "$MODEL/requests")" "$1"
}

# attach READY ARGUMENT...: starts the agent, and waits for that text.
attach() {
	: >"$MODEL/command"
	display_start
	make_picture ~/copied.png 64
	make_picture ~/'Screen Shot.png' 64
	clipboard_set image/png ~/copied.png
	lab_user agenttop agent "${@:2}" -d -n s 3>&-
	terminal_start 120x40 agenttop attach s
	agenttop wait s --for idle --timeout 90
	wait_for_screen "$1"
}

submit() {
	terminal_type " $1"
	wait_for_screen "$1"
	wait_until eval "terminal_keys Enter; sleep 1; model_received $1"
}

# pastes MARK: the agent shows MARK for a picture, and sends it with the prompt.
pastes() {
	terminal_keys C-v
	wait_for_screen "$1"
	submit FIRST-PROMPT
	wait_until pictures_received 1
	wait_for_screen TURN-COMPLETE
	agenttop wait s --for idle --timeout 60
	terminal_drop "'$HOME/Screen Shot.png' "
	submit SECOND-PROMPT
	wait_until pictures_received 2
	assert_equal "$(git status --porcelain)" ''
}

@test "claude gets the clipboard's picture and a dropped one" {
	export ANTHROPIC_API_KEY=$KEY
	user_file .claude.json <<<"{\"projects\": {\"$PROJECT\": {\"hasTrustDialogAccepted\": true}}}"
	attach 'Claude Code' claude --model sonnet
	pastes '[Image #1]'
}

@test "codex gets the clipboard's picture and a dropped one" {
	export OPENAI_API_KEY=$KEY
	user_file .codex/config.toml <<<"projects.\"$PROJECT\".trust_level = \"trusted\""
	attach scripted codex --model scripted
	pastes '[Image #1]'
}

# gemini_reads NAME PROMPT: Enter also grants the read of a file outside the project.
gemini_reads() {
	local path

	wait_for_screen "$1]"
	path=$(agenttop exec s -- find /tmp -maxdepth 1 -name "pasted-*$1")
	script "{\"call\": [\"read_file\", {\"file_path\": \"$path\"}]}"
	submit "$2"
	model_received "@$path"
}

# Gemini 0.72.0 attaches no picture that a prompt names, not even one in its project.
@test "gemini's model reads the clipboard's picture and a dropped one at the pasted paths" {
	export GEMINI_API_KEY=$KEY
	attach 'Type your message' gemini --model gemini-2.5-flash -e GEMINI_CLI_TRUST_WORKSPACE=true
	# It does not ask for the read in a prompt that it queues while it starts.
	submit WARM-UP
	wait_for_screen TURN-COMPLETE
	agenttop wait s --for idle --timeout 60
	terminal_keys C-v
	gemini_reads clipboard.png FIRST-PROMPT
	wait_until pictures_received 1
	agenttop wait s --for idle --timeout 60
	terminal_drop "'$HOME/Screen Shot.png' "
	gemini_reads Shot.png SECOND-PROMPT
	wait_until pictures_received 2
}

@test "opencode gets the clipboard's picture and a dropped one" {
	export GROQ_API_KEY=$KEY
	user_file .config/opencode/opencode.json <<<'{"provider": {"groq": {"models": {"scripted":
		{"attachment": true, "modalities": {"input": ["text", "image"], "output": ["text"]}}}}}}'
	attach 'Ask anything' opencode --provider groq --model scripted
	pastes '[Image 1]'
}

# Pi gives the model a picture's path, also after a Ctrl-V of its own.
@test "pi's model reads the clipboard's picture at the pasted path" {
	export OPENAI_API_KEY=$KEY
	attach gpt-4o pi --provider openai --model gpt-4o
	terminal_keys C-v
	wait_for_screen clipboard.png
	script "{\"call\": [\"read\", {\"path\": \"$(terminal_screen | grep -o '/tmp/pasted-.*png')\"}]}"
	submit FIRST-PROMPT
	wait_until pictures_received 1
}
