# files.bats - each agent, from npm and as its installer leaves it, with its default model.
#
# In each test the agent runs a command, and calls a local and a remote MCP server of the user's.
# shellcheck disable=SC2016

load ../e2e/helpers
load ../e2e/internet

# shellcheck disable=SC2034 # for model.bash
MODEL_NAMES=(mcp.test)
load model

TOKEN=the-mcp-token-0123456789
MODULES=$SOURCE_DIR/build/agents/node_modules

# calls NAME INPUT...: the tools that the model asks for. Each INPUT is JSON.
calls() {
	: >"$MODEL/command"
	printf '{"call": ["%s", %s]}\n' "$@" >"$MODEL/script"
	user_file tools/server.py <"$BATS_TEST_DIRNAME/mcp_server.py"
}

# The usual form of both servers.
servers() {
	cat <<-END
		{"near": {"command": "python3", "args": ["$HOME/tools/server.py"]},
		"far": {"type": "http", "url": "https://mcp.test/mcp", "headers": {"Authorization": "Bearer $TOKEN"}}}
	END
}

# turn AGENT
turn() {
	run -0 lab_user agenttop agent "$1" -n first --headless --yolo --prompt go </dev/null
	assert_output_has TURN-COMPLETE
	assert_equal "$(grep 'left out' <<<"$output" | grep -v sandbox.enabled)" ''
	assert_contains "$(<seen.txt)" AGENTTOP_SESSION=first
	model_received LOCAL-ANSWER
	model_received REMOTE-ANSWER
	assert_equal "$(jq -r 'select(.path == "/mcp").key' "$MODEL/requests" | sort -u)" $TOKEN
	refute grep -rqF $TOKEN seen.txt "$AGENTTOP_HOME"
}

# installed SOURCE NAME: copies it to that name in the home, and takes npm's agents off PATH.
installed() {
	mkdir -p "$(dirname "$HOME/$2")" ~/.local/bin
	cp -a "$1" "$HOME/$2"
	PATH=~/.local/bin:${PATH/"$MODULES/.bin:"/}
}

use_claude() {
	calls Bash '{"command": "env >seen.txt"}' \
		ToolSearch '{"query": "select:mcp__near__probe,mcp__far__probe"}' \
		mcp__near__probe {} mcp__far__probe {}
	user_file .claude.json <<<"{\"mcpServers\": $(servers)}"
	user_file .claude/CLAUDE.md <<<'@~/notes/style.md'
	user_file notes/style.md <<<IMPORTED-TEXT
	user_file tools/hook <<<'echo HOOK-TEXT'
	user_file .claude/settings.json <<<'{"sandbox": {"enabled": true, "failIfUnavailable": true},
		"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "sh ~/tools/hook"}]}]}}'
	chmod +x ~/tools/hook
	# The agent itself installs the plugin, so that the layout is its own.
	user_file market/.claude-plugin/marketplace.json \
		<<<'{"name": "corp", "owner": {"name": "me"}, "plugins": [{"name": "notes", "source": "./notes"}]}'
	user_file market/notes/.claude-plugin/plugin.json <<<'{"name": "notes", "version": "1.0.0"}'
	user_file market/notes/skills/jot/SKILL.md <<<$'---\nname: jot\ndescription: PLUGIN-TEXT\n---\nJot.'
	lab_user claude plugin marketplace add ~/market
	lab_user claude plugin install notes@corp
	ANTHROPIC_API_KEY=$KEY turn claude
	model_received IMPORTED-TEXT
	model_received HOOK-TEXT
	model_received PLUGIN-TEXT
}

use_codex() {
	calls exec '"text(await tools.exec_command({cmd: \"env >seen.txt\"}))"' \
		exec '"text(await tools.mcp__near__probe({})); text(await tools.mcp__far__probe({}))"'
	user_file .codex/config.toml <<-END
		cli_auth_credentials_store = "keyring"
		mcp_servers.near = { command = "python3", args = ["$HOME/tools/server.py"], required = true }
		mcp_servers.far = { url = "https://mcp.test/mcp", bearer_token_env_var = "FAR_TOKEN", required = true }
	END
	FAR_TOKEN=$TOKEN OPENAI_API_KEY=$KEY turn codex
}

use_gemini() {
	calls run_shell_command '{"command": "env >seen.txt"}' mcp_near_probe {} mcp_far_probe {}
	user_file .gemini/settings.json <<<"{\"mcpServers\": $(servers)}"
	user_file .gemini/GEMINI.md <<<'@./style.md'
	user_file .gemini/style.md <<<IMPORTED-TEXT
	user_file .gemini/.env <<<"GEMINI_API_KEY=$KEY"
	turn gemini
	model_received IMPORTED-TEXT
	model_received "\"key\": \"$KEY\""
}

use_opencode() {
	calls bash '{"command": "env >seen.txt", "description": "test"}' near_probe {} far_probe {}
	user_file .config/opencode/opencode.json <<-END
		{"instructions": ["~/notes/*.md"], "provider": {"anthropic": {"options": {"apiKey": "$KEY"}}},
		"mcp": {"near": {"type": "local", "command": ["python3", "$HOME/tools/server.py"]},
			"far": {"type": "remote", "url": "https://mcp.test/mcp",
				"headers": {"Authorization": "Bearer {env:FAR_TOKEN}"}}}}
	END
	user_file notes/style.md <<<IMPORTED-TEXT
	FAR_TOKEN=$TOKEN turn opencode
	model_received IMPORTED-TEXT
	model_received "\"key\": \"$KEY\""
}

use_pi() {
	calls bash '{"command": "env >seen.txt"}' \
		codemode '{"code": "return [await tools.mcp__near__probe({}), await tools.mcp__far__probe({})]"}'
	user_file .pi/agent/mcp.json <<<"{\"mcpServers\": $(servers)}"
	user_file AGENTS.md <<<PARENT-TEXT
	ANTHROPIC_API_KEY=$KEY turn pi
	model_received PARENT-TEXT
}

@test "claude from npm" { use_claude; }
@test "codex from npm" { use_codex; }
@test "gemini from npm" { use_gemini; }
@test "opencode from npm" { use_opencode; }
@test "pi from npm" { use_pi; }

@test "claude from its installer" {
	installed "$(realpath "$MODULES/.bin/claude")" .local/share/claude/versions/2.1.0
	ln -s ~/.local/share/claude/versions/2.1.0 ~/.local/bin/claude
	use_claude
}

@test "codex from its installer" {
	local top=~/.codex/packages/standalone

	installed "$MODULES"/@openai/codex-linux-*/vendor/* .codex/packages/standalone/releases/1.0.0
	ln -s $top/releases/1.0.0 $top/current
	ln -s $top/current/bin/codex ~/.local/bin/codex
	use_codex
}

@test "gemini from npm install -g, with a prefix in the home" {
	mkdir -p ~/.local/lib/node_modules/@google
	installed "$MODULES/@google/gemini-cli" .local/lib/node_modules/@google/gemini-cli
	ln -s ../lib/node_modules/@google/gemini-cli/bundle/gemini.js ~/.local/bin/gemini
	use_gemini
}

@test "opencode from its installer" {
	installed "$(realpath "$MODULES/.bin/opencode")" .opencode/bin/opencode
	use_opencode
}

@test "pi from its installer, with a Node of its own" {
	local node release=.pi/agent/install/releases/1.0.0

	node=$(dirname "$(dirname "$(command -v node)")")
	mkdir -p ~/$release/node_modules ~/.local/share/pi-node/22/bin
	tar -C "$MODULES" -c --exclude={@openai,'claude-code*','opencode-*',gemini-cli} . | tar -C ~/$release/node_modules -x
	user_file .pi/agent/install/current-version <<<1.0.0
	user_file .pi/agent/bin/pi <<-'END'
		#!/bin/sh
		top=$(dirname "$(realpath "$0")")/../install
		exec ~/.local/share/pi-node/current/bin/node "$top/releases/$(cat "$top/current-version")/node_modules/.bin/pi" "$@"
	END
	chmod +x ~/.pi/agent/bin/pi
	ln -s "$node/bin/node" ~/.local/share/pi-node/22/bin/
	ln -s 22 ~/.local/share/pi-node/current
	PATH=${PATH/"$MODULES/.bin:"/}
	use_pi
}
