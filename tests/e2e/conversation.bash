# conversation.bash - a stand-in agent in the session s, whose conversation a test writes.
# shellcheck disable=SC2016

# A profile in Pi's format, whose agent is a shell.
mock_profile() {
	mkdir -p ~/.config/agenttop/profiles
	cat >~/.config/agenttop/profiles/mock.json <<-END
		{"command": ["sh", "-c"], "env": {"FILE": "{conversation}/a.jsonl"}, "headless": {"mode": []},
		"conversation": {"format": "pi", "files": ["{conversation}/*.jsonl"], "full_screen": ${1:-false}}}
	END
}

# agent_start [COMMAND]: as the session $NAME, or s.
agent_start() { agenttop agent mock -d -n "${NAME:-s}" --no-checkpoints -- "${1:-echo ON-SCREEN}; exec cat" >/dev/null; }

record() { agenttop exec "${NAME:-s}" -- sh -c 'cat >>"$FILE"'; }
prompt() { jq -cn --arg text "$1" '{type: "message", message: {role: "user", content: $text}}'; }
reply() {
	jq -cn --arg text "$1" '{type: "message", message: {role: "assistant", model: "claude-sonnet-4-5",
		content: [{type: "text", text: $text}], usage: {input: 10, output: 1, cacheRead: 100}}}'
}
tool() {
	jq -cn --arg text "$1" '{type: "message", message: {role: "assistant", usage: {input: 0, output: 0},
		content: [{type: "toolCall", name: "bash", arguments: {command: $text}}]}}'
}
