# agent_files.bats - test what a session gets of the user's agent files. See also lived_in/agents.bash.
# shellcheck disable=SC2016,SC2088

load helpers
load internet

TOKEN=t0k3n9f8e7d6c5b4a

setup_file() {
	internet_start
	internet_web 203.0.113.10 mcp.test models.test other.test
}

# Each agent is a stand-in for sh.
setup() {
	local name

	common_setup
	for name in pi claude codex gemini opencode; do
		user_file bin/$name 755 <<<$'#!/bin/sh\nexec sh -c "$1"'
	done
	PATH=~/bin:$PATH
}

# user_file NAME [MODE]
user_file() { install -D -m "${2:-644}" /dev/stdin "$HOME/$1"; }

# inside AGENT SCRIPT [OPTION...]
inside() { lab_user agenttop run "${@:3}" -- "$1" "$2" 2>"$TEST_DIR/errors"; }

# left_out AGENT [OPTION...]
left_out() {
	agenttop run --dry-run "${@:2}" -- "$1" 2>/dev/null |
		jq -r '.agent_sandbox_policy.left_out[] | .what + ": " + .why'
}

server_got() { grep -qiF "$1" "$INTERNET/203.0.113.10.log"; }

@test "a change of the user's settings arrives, and what was set inside remains" {
	local file=.claude/settings.json

	user_file $file <<<'{"model": "a", "theme": "dark", "gone": 1, "permissions": {"allow": ["x", "y"]}}'
	inside claude "cd; jq '.accepted = true | .theme = \"light\" | .permissions.allow += [\"own\"]' $file >new
		cp new $file"
	user_file $file <<<'{"model": "b", "theme": "dark", "permissions": {"allow": ["y", "z"]}}'
	assert_json "$(inside claude "cat ~/$file")" '[.model, .theme, .gone, .accepted, .permissions.allow]' \
		'["b","light",null,true,["y","z","own"]]'

	user_file $file <<<'{"model": '
	assert_contains "$(left_out claude)" "~/$file: it is malformed"
	assert_json "$(inside claude "cat ~/$file")" '[.model]' '["b"]'
	rm ~/$file
	assert_json "$(inside claude "cat ~/$file")" '[.model, .accepted]' '[null,true]'

	user_file .codex/config.toml <<<'model = "a"'
	user_file .codex/rules/default.rules <<<first
	inside codex 'cd ~/.codex; printf "[projects.x]\ntrust_level = \"trusted\"\n" >>config.toml
		echo approved >>rules/default.rules'
	user_file .codex/config.toml <<<'model = "b"'
	user_file .codex/rules/default.rules <<<second
	run -0 inside codex 'cat ~/.codex/config.toml ~/.codex/rules/default.rules'
	assert_output $'model = "b"\n\n[projects]\n\n[projects.x]\ntrust_level = "trusted"\nsecond\napproved'
	rm ~/.codex/rules/default.rules
	run -0 inside codex 'cat ~/.codex/rules/default.rules'
	assert_output approved
}

@test "a copy that an earlier release made loses its token" {
	user_file .claude/settings.json <<<"{\"env\": {\"A_TOKEN\": \"$TOKEN\"}}"
	inside claude "cd ~/.claude; echo '$(<~/.claude/settings.json)' >settings.json
		echo 'agenttop copy 1 0' >.settings.json.copied"
	assert_json "$(inside claude 'cat ~/.claude/settings.json')" .env '{}'
}

@test "Claude Code's servers for one project stay while another project's session starts" {
	mkdir ~/other
	user_file .claude.json <<<"{\"projects\": {\"$PROJECT\": {\"mcpServers\": {\"own\": {\"command\": \"true\"}}}}}"
	inside claude true
	(cd ~/other && inside claude 'grep -q own ~/.claude/.claude.json')
	user_file .claude.json <<<'{}'
	run -1 inside claude 'grep own ~/.claude/.claude.json'
}

@test "a remote MCP server is allowed, and only it gets its token" {
	local call='for host in mcp other; do
		curl -fsS -o /dev/null -H "Authorization: $(jq -r .mcpServers.a.headers.Authorization ~/.pi/agent/mcp.json)" \
			https://$host.test/$host-path; done; cat ~/.pi/agent/mcp.json'

	run -0 inside pi '! curl -fs https://mcp.test'
	user_file .pi/agent/mcp.json <<-END
		{"mcpServers": {"a": {"url": "https://mcp.test/mcp", "headers": {"Authorization": "Bearer $TOKEN-1"}},
		"b": {"url": "https://models.test/mcp", "enabled": false}}}
	END
	run -0 inside pi "$call; ! curl -fs https://models.test" --allow-host other.test
	refute_output_has $TOKEN
	assert_equal "$(grep -c "Bearer $TOKEN-1" "$INTERNET/203.0.113.10.log")" 1

	sed -i "s/$TOKEN-1/\${MCP_TOKEN}/" ~/.pi/agent/mcp.json
	MCP_TOKEN=$TOKEN-2 run -0 inside pi "$call; env"
	refute_output_has $TOKEN
	server_got "Bearer $TOKEN-2"

	user_file .codex/config.toml <<<'mcp_servers.a = { url = "https://mcp.test", bearer_token_env_var = "MCP_TOKEN" }'
	MCP_TOKEN=$TOKEN-3 inside codex 'curl -fsS https://mcp.test \
		-H "$(sed -n "s/^Authorization = \"\(.*\)\"/Authorization: \1/p" ~/.codex/config.toml)"'
	server_got "Bearer $TOKEN-3"
	refute grep -rqF $TOKEN "$AGENTTOP_HOME"
}

@test "a provider's key in a settings file goes to its base URL" {
	user_file .claude/settings.json <<-END
		{"env": {"ANTHROPIC_BASE_URL": "https://models.test", "ANTHROPIC_AUTH_TOKEN": "$TOKEN-4"}}
	END
	run -0 inside claude 'key=$(jq -r .env.ANTHROPIC_AUTH_TOKEN ~/.claude/settings.json); echo "$key"
		curl -fsS -o /dev/null -H "Authorization: Bearer $key" https://models.test'
	refute_output_has $TOKEN
	server_got "Bearer $TOKEN-4"
}

@test "a token is bound only to a server that is clearly its own" {
	user_file .claude/settings.json <<-END
		{"env": {"A_TOKEN": "$TOKEN", "A_MIRROR": "https://no.test", "A_DOCS_URL": "https://no.test",
		"B_API_TOKEN": "$TOKEN", "B_BASE_URL": "https://b.test"},
		"hooks": {"Stop": [{"hooks": [
		{"command": "curl https://no.test; curl -H 'Authorization: Bearer $TOKEN' https://other.test"},
		{"command": "C_TOKEN=$TOKEN notify && curl https://no.test"},
		{"command": "curl -H 'Authorization: Bearer $TOKEN' https://d.test/a | jq ."}]}]}}
	END
	run -0 agenttop run --dry-run -- claude
	assert_output_has b.test
	assert_output_has d.test
	refute grep -E '"(no|other)\.test' <<<"$output"
	run -0 left_out claude
	assert_output_has 'env.A_TOKEN in ~/.claude/settings.json: nothing says which server'
	assert_output_has 'hooks.Stop.hooks.command in ~/.claude/settings.json: nothing says which server'
}

@test "a value under a secret's name stays out, whatever it looks like" {
	user_file .claude.json <<-'END'
		{"mcpServers": {"a": {"command": "sh", "args": ["hush1a2b3c4d5e6f", "--id", "kept1a2b3c4d5e6f", "-u", "me:hush", "db://me:hush*$9@db.test"],
		"env": {"A_PASSWORD": "!hush", "B_PASSWORD": "HUSH_2024", "C_PASSWORD": "$HUSH1", "MYSQL_PWD": "hush",
		"D_PASSWORD_PROD": "/hush", "E_PASSWORD": "${E:-hush}", "DB": "Uid=sa;Pwd=hush;",
		"F_PASSWORD": "$GIVEN", "LEVEL": "VERY_LOUD", "G_PASSWORD_FILE": "kept.txt"}}}}
	END
	run -0 inside claude 'cat ~/.claude/.claude.json' --env GIVEN=1
	refute grep -i hush <<<"$output"
	assert_output_has '$GIVEN'
	assert_output_has VERY_LOUD
	assert_output_has kept1a2b
	assert_output_has kept.txt

	user_file .codex/config.toml <<<'agents.r.config_file = "roles/r.toml"'
	user_file .codex/roles/r.toml <<<'mcp_servers.a = { command = "sh", env = { DB_PASSWORD = "hush", A = "kept" } }'
	run -0 inside codex 'cat ~/.codex/roles/r.toml'
	assert_output_has kept
	refute_output_has hush
	refute grep -rqi hush "$AGENTTOP_HOME"
}

@test "an MCP server that cannot work inside is reported" {
	mkdir ~/documents
	user_file .gemini/settings.json <<-END
		{"mcpServers": {
			"near": {"httpUrl": "http://127.0.0.1:3845/mcp"},
			"boxed": {"command": "docker", "args": ["run", "image"]},
			"absent": {"command": "no-such-program"},
			"files": {"command": "sh", "args": ["$HOME/documents"]},
			"plain": {"url": "http://mcp.test", "headers": {"X-Api-Key": "$TOKEN"}},
			"fine": {"command": "sh", "args": ["$PROJECT"]}}}
	END
	run -0 left_out gemini
	assert_output_has "server near in ~/.gemini/settings.json: it listens on the host's loopback"
	assert_output_has 'server boxed in ~/.gemini/settings.json: it starts a container'
	assert_output_has 'server absent in ~/.gemini/settings.json: the session has no no-such-program'
	assert_output_has 'server files in ~/.gemini/settings.json: the session has no ~/documents'
	assert_output_has 'X-Api-Key in ~/.gemini/settings.json: its server is reached without TLS'
	refute_output_has fine
	inside gemini 'test ! -e ~/documents'
	run -0 left_out gemini --network host --volume ~/documents:"$HOME/documents"
	refute_output_has near
	refute_output_has 'server files'
}

@test "the folders that an agent's settings add to its workspace are reported, and not mounted" {
	user_file notes/file <<<private
	user_file .claude/settings.json <<<'{"permissions": {"additionalDirectories": ["~/notes"]}}'
	user_file .gemini/settings.json <<<'{"context": {"includeDirectories": ["~/notes"]}}'
	user_file .codex/config.toml <<<"sandbox_workspace_write.writable_roots = ['$HOME/notes']"
	for agent in claude codex gemini; do
		assert_contains "$(left_out $agent)" 'the session has no ~/notes'
		inside $agent 'test ! -e ~/notes'
		refute_contains "$(left_out $agent --volume ~/notes:"$HOME/notes")" notes
	done
}

@test "a script comes with its package, and without its tokens" {
	user_file src/server/package.json <<<'{}'
	user_file src/server/lib/part <<<part
	user_file src/server/.env <<<"A=$TOKEN"
	user_file src/server/dist/main.js 755 <<<$'#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/part"'
	mkdir ~/links
	ln -s ../src/server/dist/main.js ~/links/server
	user_file bin/hook 755 <<<$'#!/bin/sh\n'"echo API_KEY=$TOKEN"
	user_file .claude.json <<<"{\"mcpServers\": {\"a\": {\"command\": \"$HOME/links/server\"}}}"
	run -0 inside claude 'hook'
	assert_output API_KEY=$TOKEN
	user_file .claude/settings.json <<<'{"statusLine": {"command": "~/bin/hook"}}'
	for option in --no-cache --no-home; do
		run -0 inside claude '~/links/server; hook; cat ~/src/server/.env; ! touch ~/src/server/x' $option
		assert_output $'part\nAPI_KEY=left-out'
	done
}

@test "a token that is added to a skill stays out of the next session" {
	user_file .claude/skills/a/scripts/run.py <<<'token = read_token()'
	run -0 inside claude 'cat ~/.claude/skills/a/scripts/run.py'
	assert_output 'token = read_token()'
	assert_equal "$(left_out claude | grep -c skills)" 0
	echo "token = '$TOKEN'" >~/.claude/skills/a/scripts/run.py
	run -0 inside claude 'cat ~/.claude/skills/a/scripts/run.py'
	assert_output "token = 'left-out'"
}

@test "a file that a session can write imports nothing, and no import reaches credentials" {
	user_file private.md <<<private
	user_file .ssh/notes.md <<<private
	user_file .claude/CLAUDE.md <<<'@~/private.md @~/.ssh/notes.md'
	run -0 inside claude 'cat ~/private.md ~/.ssh/notes.md; true'
	assert_output private
	assert_contains "$(left_out claude)" '~/.ssh/notes.md: it holds or contains credentials'

	mv ~/.claude/CLAUDE.md .
	ln -s "$PROJECT/CLAUDE.md" ~/.claude/
	run -1 inside claude 'grep private ~/private.md 2>/dev/null || exit 1'

	rm ~/.claude/CLAUDE.md
	mkdir -p ~/work/app
	cd ~/work/app
	user_file work/common.md <<<common
	user_file work/CLAUDE.md <<<'@common.md @~/private.md'
	run -0 inside claude 'cat ../common.md ~/private.md; true'
	assert_output common
	assert_contains "$(left_out claude)" '~/private.md: a file above the project names it'
}

@test "settings that cannot work inside are dropped" {
	user_file .codex/config.toml <<<$'cli_auth_credentials_store = "keyring"\nmodel = "m"'
	user_file .claude/settings.json <<<'{"sandbox": {"enabled": true}, "apiKeyHelper": "~/key.sh"}'
	user_file key.sh 755 <<<'echo key'
	run -0 inside codex 'cat ~/.codex/config.toml'
	assert_output 'model = "m"'
	assert_json "$(inside claude 'test -e ~/key.sh || cat ~/.claude/settings.json')" '[.sandbox, .apiKeyHelper]' '[{},null]'
	run -0 left_out claude
	assert_output_has 'sandbox.enabled in ~/.claude/settings.json'
	assert_output_has 'apiKeyHelper in ~/.claude/settings.json'
}

@test "each configuration folder has a login of its own, which start keeps" {
	user_file work/.claude.json <<<'{"mcpServers": {"at-work": {"command": "true"}}}'
	user_file work/hooks/stop <<<hook
	inside claude 'echo usual >~/.claude/.credentials.json'
	CLAUDE_CONFIG_DIR=~/work inside claude 'cd ~/.claude; grep -q at-work .claude.json && test -s ~/work/hooks/stop &&
		test ! -e .credentials.json && echo work >.credentials.json'
	CLAUDE_CONFIG_DIR=~/.claude run -0 inside claude 'cat ~/.claude/.credentials.json'
	assert_output usual
	CLAUDE_CONFIG_DIR=~/work inside claude 'cat ~/.claude/.credentials.json' -n second
	run -0 lab_user agenttop start second
	assert_output_has work
}

@test "what a hook lacks is still reported after a start has left a mount point there" {
	user_file .claude/settings.json <<<'{"hooks": {"Stop": [{"command": "~/tools/a.sh"}, {"command": "cd ~/tools"}]}}'
	user_file tools/a.sh 755 <<<true
	inside claude true
	assert_contains "$(left_out claude)" 'the session has no ~/tools'
}

@test "a hook gets the scripts that it loads, and those behind a variable, but no data" {
	local hooks=('~/tools/a.sh' '"$CLAUDE_CONFIG_DIR"/b.sh' '${XDG_CONFIG_HOME:-$HOME/.config}/c.sh' '${UNSET:-${HOME}/d}/d.sh')

	jq -n '{hooks: {Stop: [$ARGS.positional[] | {command: .}]}}' --args "${hooks[@]}" '$OWN/e.sh' |
		user_file moved/settings.json
	user_file tools/a.sh 755 <<-'EOF'
		# It doesn't balance its quotes.
		. "$HOME"/tools/common.sh
		. "$(dirname "$0")/beside.sh"
		false && . ~/tools/secrets.sh && . ~/tools/values && cat ~/tools/data
		true
	EOF
	user_file tools/common.sh <<<"echo common; . ~/lib.sh # ~/tools/a.sh"
	user_file tools/beside.sh <<<'echo beside'
	user_file lib.sh <<<'echo lib'
	touch ~/tools/{secrets.sh,values,data}
	user_file moved/b.sh 755 <<<'echo b'
	user_file xdg/c.sh 755 <<<'echo c'
	user_file d/d.sh 755 <<<'echo d'
	user_file own/e.sh 755 <<<'echo e'
	export CLAUDE_CONFIG_DIR=~/moved XDG_CONFIG_HOME=~/xdg OWN=~/own
	run -0 inside claude "$(printf '%s; ' "${hooks[@]}") ls ~/tools"
	assert_equal "$(xargs <<<"$output")" 'common lib beside b c d a.sh beside.sh common.sh'
	run -0 left_out claude
	assert_output_has 'has no ~/tools/secrets.sh'
	assert_output_has 'has no ~/tools/values'
	assert_output_has 'it names a variable of the host'
	refute_output_has tools/data
}

@test "Gemini gets the instructions that its settings name, and settings above the project are reported" {
	local name above=(.mcp.json .cargo/config.toml .yarnrc.yml uv.toml)

	user_file .gemini/settings.json <<<'{"context": {"fileName": ["CONTEXT.md"]}}'
	user_file .gemini/CONTEXT.md <<<own
	user_file work/CONTEXT.md <<<above
	mkdir -p ~/work/p/.husky && cd ~/work/p
	run -0 inside gemini 'cat ~/.gemini/CONTEXT.md ../CONTEXT.md'
	assert_output $'own\nabove'

	touch package.json Cargo.toml pyproject.toml
	for name in "${above[@]/#/work/}" .config/husky/init.sh; do user_file "$name" </dev/null; done
	run -0 left_out claude
	for name in "${above[@]/#/work/}" .config/husky/init.sh; do assert_output_has "$name"; done
	refute_contains "$(left_out claude --volume ~/work/uv.toml:"$HOME/work/uv.toml":ro)" uv.toml
}

@test "the switches of agents, git and toolchains are passed or reported, but never a secret" {
	local pair pairs=(MCP_TIMEOUT=30000 MAX_THINKING_TOKENS=20000 CLAUDE_CODE_MAX_OUTPUT_TOKENS=64000 DISABLE_TELEMETRY=1
		GIT_SSL_NO_VERIFY=1 'RUSTFLAGS=-C target-cpu=native' CARGO_BUILD_TARGET=wasm32-wasip1 CGO_ENABLED=0 UV_OFFLINE=1
		NODE_OPTIONS=--max-old-space-size=4096 CARGO_PROFILE_DEV_DEBUG=0)

	touch package.json Cargo.toml
	user_file tools/my-ssh 755 <<<$'#!/bin/sh\necho own ssh >&2'
	export "${pairs[@]}" GIT_SSH=~/tools/my-ssh
	run -0 inside claude 'env; git ls-remote host:x 2>&1; true'
	for pair in "${pairs[@]}" 'own ssh'; do assert_output_has "$pair"; done

	export NODE_OPTIONS='--require tracer' RUSTFLAGS="--cfg api_token=$TOKEN" RUSTC_WRAPPER=sccache
	run -0 inside claude env
	for pair in NODE_OPTIONS RUSTFLAGS RUSTC_WRAPPER; do
		refute_output_has "$pair"
		assert_contains "$(left_out claude)" "$pair"
	done
}
