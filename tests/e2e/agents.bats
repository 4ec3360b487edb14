# agents.bats - test profiles and `agent` with stand-ins. `make test-agents` runs the real agents.

load helpers
load internet

# Each stand-in prints its arguments, one a line, then runs $DO.
setup() {
	local name

	common_setup
	mkdir ~/bin
	for name in pi claude codex gemini opencode; do
		stand_in ~/bin/$name
	done
	PATH=~/bin:$PATH
}

stand_in() {
	mkdir -p "${1%/*}"
	cat >"$1" <<-'END'
		#!/bin/sh
		[ -n "$QUIET" ] || printf '<%s>\n' "$@"
		eval "$DO"
	END
	chmod +x "$1"
}

# agent_runs SCRIPT PROFILE [OPTION...]
agent_runs() { agenttop agent "${@:2}" -e QUIET=1 -e "DO=$1"; }

user_file() { mkdir -p "$(dirname "$HOME/$1")" && cat >"$HOME/$1"; }
user_profile() { user_file ".config/agenttop/profiles/$1.json"; }

# planned FILTER ARGUMENT...
planned() { agenttop agent --dry-run "${@:2}" | jq -rc ".agent_sandbox_policy | $1"; }

command_is() { assert_equal "$(planned '.command | join(" ")' "${@:2}")" "$1"; }

@test "each option is translated to the agent's own" {
	command_is 'pi -p --provider groq --model m --thinking high --x -- go' \
		pi --headless --prompt go --provider groq --model m --thinking high --yolo -- --x
	command_is 'codex exec --skip-git-repo-check -c model_reasoning_effort=low -- go' \
		codex --headless --prompt go --thinking low
	command_is 'codex --no-alt-screen --no-daemon' codex
	command_is 'gemini --yolo --skip-trust --prompt-interactive=go' gemini --prompt go --yolo
	command_is 'opencode run --model groq/m -- go' opencode --headless --provider groq --model m --prompt go
	assert_matches "$(planned '.command | join(" ")' claude --yolo)" \
		'^claude --session-id [-0-9a-f]{36} --dangerously-skip-permissions$'
	command_is 'claude --continue' claude -- --continue
	[[ ! -e $AGENTTOP_HOME ]]
}

@test "what a profile cannot express is refused" {
	run -2 agenttop agent gemini --thinking high
	assert_output_has 'the profile gemini cannot express --thinking'
	run -2 agenttop agent opencode --provider groq
	assert_output_has 'together with --model'
	run -2 agenttop agent opencode --thinking high
	assert_output_has 'it can with --headless'
	run -2 agenttop agent pi --prompt ''
	run -2 agenttop agent pi --extension absent.js
	run -2 agenttop agent ../pi
	run -2 agenttop agent codx
	assert_output_has 'claude, codex, gemini, opencode, pi'
	run -0 agenttop list -a -f plain
	assert_output ''
}

@test "a prompt of any content is one argument, and the status is the agent's" {
	local prompt=$'--help "a" \'b\' $(touch ran) `touch ran` {model} {prompt} *\n\xff é'

	run -7 agenttop agent pi --headless --model m --prompt "$prompt" -e 'DO=exit 7'
	assert_output "$(printf '<%s>\n' -p --model m -- "$prompt")"
	[[ ! -e ran ]]
	assert_equal "$(planned '.command[-1]' pi --prompt @file)" ' @file'
	assert_equal "$(planned '.command[-1]' claude --prompt update)" ' update'
}

@test "a headless agent does not wait for the terminal's input, and reads a pipe's" {
	terminal_start
	# shellcheck disable=SC2016
	terminal_enter 'agenttop agent codex --headless --prompt go -e DO=cat; echo "ended $?"'
	wait_for_screen 'ended 0'
	run -0 agent_runs cat codex --headless --prompt go <<<piped
	assert_output piped
}

@test "users extend and add profiles, and a faulty one is named with its line" {
	user_profile codex <<<'{"arguments": {"yolo": null, "extension": ["--x={extension}"]}}'
	run -2 agenttop agent codex --yolo
	command_is "codex --no-alt-screen --no-daemon --model m --x=$PROJECT" codex --model m --extension .
	user_profile mine <<<'{"command": ["pi", "{\"a\": 1}"], "arguments": {"prompt": ["say={prompt}"]},
		"env": {"DO": "echo {home}; cat"}, "state": {"rules": [{"state": "blocked", "screen_has": "say="}]}}'
	agenttop agent mine -d -n mine --prompt hi
	agenttop wait mine --for blocked --timeout 30
	wait_until prints $'<{"a": 1}>\n<say=hi>\n'"$HOME" agenttop screen mine
	run -2 agenttop agent mine --headless
	user_profile mine <<<$'{\n"instructions": ["../other"]}'
	run -1 agenttop agent mine
	assert_output_has "mine.json:2: '../other' is not a path within the home"
	user_profile mine <<<'{"host": []}'
	run -1 agenttop agent mine
	assert_output_has "did you mean 'hosts'?"
}

@test "run picks up a profile by the command's name, and leaves its arguments alone" {
	run -0 env OPENAI_API_KEY=real agenttop run --dry-run -- ~/bin/codex exec x
	assert_json "$output" '.agent_sandbox_policy | [.command[1:], .credentials.secrets[].name,
		.limits.allow_userns, any(.network.allow_hosts[]; . == "chatgpt.com")]' \
		'[["exec","x"],"OPENAI_API_KEY",true,true]'
	run -0 env OPENAI_API_KEY=real agenttop run --dry-run -- true
	assert_json "$output" '.agent_sandbox_policy | [.credentials.secrets, .limits.allow_userns]' '[[],false]'
}

@test "a key is forwarded to its own provider alone, unless the user says otherwise" {
	local secrets='[.credentials.secrets[] | .name + "@" + (.hosts | join(","))] | join(" ")'

	export GROQ_API_KEY=one XAI_API_KEY=two ANTHROPIC_API_KEY=
	assert_equal "$(planned "$secrets" pi)" 'GROQ_API_KEY@api.groq.com XAI_API_KEY@api.x.ai'
	assert_equal "$(planned "$secrets" pi --provider xai)" XAI_API_KEY@api.x.ai
	assert_equal "$(planned "$secrets" pi --pass-env XAI_API_KEY --secret GROQ_API_KEY@my.test)" \
		GROQ_API_KEY@my.test
	assert_equal "$(planned '.network.allow_hosts | sort' pi --provider xai --network-allow a.test)" \
		'["a.test","api.x.ai","auth.x.ai","pi.dev"]'
	assert_equal "$(planned "$secrets" pi --network none)" ''
	run -0 agent_runs env pi --network host
	assert_output_has '--pass-env GROQ_API_KEY'
	refute_output_has GROQ_API_KEY=
}

@test "the provider sees the key and the agent does not, and telemetry is refused quietly" {
	internet_start
	internet_web 203.0.113.9 api.groq.com usage.test other.test
	user_profile pi <<<'{"telemetry": ["usage.test"]}'
	# shellcheck disable=SC2016
	GROQ_API_KEY=the-real-key lab_user agenttop agent pi -d -n pi -e 'DO=env
		curl -s -o /dev/null -H "Authorization: Bearer $GROQ_API_KEY" https://api.groq.com
		curl -s https://usage.test; curl -s https://other.test; echo finished; cat' 3>&- 4>&-
	wait_until prints finished agenttop screen pi
	assert_contains "$(<"$INTERNET/203.0.113.9.log")" 'Bearer the-real-key'
	refute grep -r the-real-key "$AGENTTOP_HOME"
	wait_until session_is pi '[.attention[] | select(.kind == "network").text]' '["other.test:443"]'
	assert_json "$(agenttop net list pi -f json)" '.[] | select(.host == "usage.test").verdict' denied
	agenttop stop -f pi
	run agenttop start pi
	assert_output_has GROQ_API_KEY
}

secrets_are() {
	assert_equal "$(planned '[.credentials.secrets[] | .name + "@" + (.hosts | join(","))] | join(" ")' "${@:2}")" "$1"
}

@test "a key goes to the server that a base URL names, and only there, also after start" {
	# shellcheck disable=SC2016
	local ask='for url in "$ANTHROPIC_BASE_URL" https://proxy.test https://api.anthropic.com; do
		curl -s -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" "$url"; done'

	BATS_FILE_TMPDIR=$BATS_TEST_TMPDIR internet_start
	internet_web 203.0.113.9 api.anthropic.com
	internet_web 203.0.113.10 proxy.test
	internet_serve 203.0.113.10 8443 logging-server "$INTERNET/8443.log" 203.0.113.10 8443 \
		"$(internet_certificate proxy.test)"
	export ANTHROPIC_API_KEY=proxy-key ANTHROPIC_BASE_URL=https://proxy.test:8443/v1
	lab_user agenttop agent claude -n s --network-allow proxy.test,api.anthropic.com -e "DO=$ask"
	ANTHROPIC_API_KEY=second-key lab_user agenttop start s
	assert_equal "$(grep -o '[a-z]*-key$' "$INTERNET/8443.log" | xargs)" 'proxy-key second-key'
	ANTHROPIC_BASE_URL='' run -125 lab_user agenttop start s
	assert_output_has 'sends ANTHROPIC_API_KEY to https://proxy.test:8443/v1'
	grep -q agenttop_placeholder "$INTERNET/203.0.113.9.log"
	grep -q agenttop_placeholder "$INTERNET/203.0.113.10.log"
	refute grep -e proxy-key -e second-key "$INTERNET"/203.0.113.{9,10}.log

	ANTHROPIC_BASE_URL='' ANTHROPIC_API_KEY=own-key lab_user agenttop agent claude -n plain -e "DO=$ask; true"
	grep -q own-key "$INTERNET/203.0.113.9.log"
	run -125 lab_user agenttop start plain
	assert_output_has 'sends ANTHROPIC_API_KEY to the default server'
}

@test "a base URL variable counts only for the agents that read it" {
	export ANTHROPIC_API_KEY=a OPENAI_API_KEY=o GEMINI_API_KEY=g
	export ANTHROPIC_BASE_URL=https://A.test:443 OPENAI_BASE_URL=https://o.test/v1
	export GOOGLE_GEMINI_BASE_URL='https://[2001:db8::1]:8443'
	ANTHROPIC_AUTH_TOKEN=t secrets_are 'ANTHROPIC_API_KEY@a.test ANTHROPIC_AUTH_TOKEN@a.test' claude
	secrets_are ANTHROPIC_API_KEY@e.test claude -e ANTHROPIC_BASE_URL=https://e.test
	secrets_are ANTHROPIC_API_KEY@mine.test claude --secret ANTHROPIC_API_KEY@mine.test
	secrets_are 'GEMINI_API_KEY@[2001:db8::1]:8443' gemini
	secrets_are 'ANTHROPIC_API_KEY@a.test OPENAI_API_KEY@o.test GEMINI_API_KEY@generativelanguage.googleapis.com' opencode
	secrets_are OPENAI_API_KEY@api.openai.com codex
	secrets_are ANTHROPIC_API_KEY@api.anthropic.com pi --provider anthropic
	# shellcheck disable=SC2016
	run -0 agent_runs 'echo "$ANTHROPIC_BASE_URL"' claude --pass-env ANTHROPIC_API_KEY
	assert_output "$ANTHROPIC_BASE_URL"
}

# shellcheck disable=SC2016
@test "a base URL in the agent's own settings decides where a key goes" {
	export ANTHROPIC_API_KEY=a
	user_file .claude/settings.json <<<'{"env": {"ANTHROPIC_BASE_URL": "https://file.test"}}'
	ANTHROPIC_BASE_URL=https://variable.test secrets_are ANTHROPIC_API_KEY@file.test claude
	user_file .pi/agent/models.json <<<'{"providers": {"anthropic": {"baseUrl": "https://pi.test"},
		"local": {"baseUrl": "http://localhost:11434", "apiKey": "none"},
		"corp": {"baseUrl": "https://corp.test", "apiKey": "$CORP_KEY"}}}'
	CORP_KEY=c secrets_are 'ANTHROPIC_API_KEY@pi.test CORP_KEY@corp.test' pi
	user_file .config/opencode/opencode.jsonc <<<'{ // mine
		"provider": {"anthropic": {"options": {"baseURL": "{env:MY_URL}/v1"}}}}'
	MY_URL=https://my.test secrets_are ANTHROPIC_API_KEY@my.test opencode
	MY_URL=https://my.test run -0 agent_runs 'echo "$MY_URL"' opencode
	assert_output https://my.test
	user_file .gemini/.env <<<'export GOOGLE_GEMINI_BASE_URL=https://g.test # mine'
	GEMINI_API_KEY=g secrets_are GEMINI_API_KEY@g.test gemini

	export OPENAI_API_KEY=o
	user_file .codex/config.toml <<-'END'
		notify = ["a]", # ]
		  "b"]
		openai_base_url = 'https://top.test/v1'
		instructions = """
		model_provider = "corp"
		"""
		model_providers.inline = { base_url = "https://inline.test", requires_openai_auth = true }
		[model_providers."corp"] # mine
		base_url = "https://corp.test:8443/v1"
		env_key = "OPENAI_API_KEY"
	END
	secrets_are OPENAI_API_KEY@top.test,inline.test,corp.test:8443 codex
	secrets_are OPENAI_API_KEY@inline.test codex --provider inline
	agent_runs true codex -n before
	sed -i '1i model_provider = "corp"' ~/.codex/config.toml
	secrets_are OPENAI_API_KEY@corp.test:8443 codex --model openai/m
	sed -i s/corp.test/other.test/ ~/.codex/config.toml
	run -125 agenttop start before
	assert_output_has 'create a new session'

	mv ~/.claude/settings.json .
	ln -s "$PROJECT/settings.json" ~/.claude/
	run -125 agent_runs true claude
	assert_output_has 'the session could change that file'
	mv settings.json ~/.claude/
	agent_runs true claude
}

# shellcheck disable=SC2016
@test "an agent's settings are read from the directory that its variable names on the host" {
	export ANTHROPIC_API_KEY=a OPENAI_API_KEY=o GEMINI_API_KEY=g
	user_file work/settings.json <<<'{"env": {"ANTHROPIC_BASE_URL": "https://claude.test"}}'
	user_file work/models.json <<<'{"providers": {"openai": {"baseUrl": "https://pi.test"}}}'
	user_file work/.gemini/.env <<<GOOGLE_GEMINI_BASE_URL=https://gemini.test
	user_file work/opencode/opencode.json <<<'{"provider": {"openai": {"options": {"baseURL": "https://oc.test"}}}}'
	user_file work/config.toml <<-'END'
		model_provider = "corp"
		model_providers.corp = { base_url = "https://corp.test", env_key = "OPENAI_API_KEY" }
	END
	secrets_are ANTHROPIC_API_KEY@api.anthropic.com claude
	CLAUDE_CONFIG_DIR=~/work secrets_are ANTHROPIC_API_KEY@claude.test claude
	CLAUDE_CONFIG_DIR=../work secrets_are ANTHROPIC_API_KEY@claude.test claude
	CODEX_HOME=~/work secrets_are OPENAI_API_KEY@corp.test codex
	GEMINI_CLI_HOME=~/work secrets_are GEMINI_API_KEY@gemini.test gemini
	PI_CODING_AGENT_DIR=~/work secrets_are OPENAI_API_KEY@pi.test pi --provider openai
	XDG_CONFIG_HOME=~/work secrets_are OPENAI_API_KEY@oc.test opencode --provider openai --model m
	XDG_CONFIG_HOME=~/work agent_runs 'grep -q oc.test "${XDG_CONFIG_HOME:-$HOME/.config}/opencode/opencode.json"' opencode

	user_file work/AGENTS.md <<<instructions
	user_file work/auth.json <<<host-login
	mkdir ~/work/skills
	ln -s ../auth.json ~/work/skills/login
	CODEX_HOME=~/work run agent_runs 'cd ~/.codex; cat config.toml AGENTS.md skills/login' codex -n s
	assert_output_has corp.test
	assert_output_has instructions
	refute_output_has host-login
	run agenttop start s
	assert_output_has corp.test
	sed -i /^model_providers/d ~/work/config.toml
	run -125 agenttop start s
	assert_output_has 'the provider corp, which is not set up here'

	cp ~/work/settings.json .
	CLAUDE_CONFIG_DIR=$PROJECT run -125 agent_runs true claude
	assert_output_has 'the session could change that file'
}

@test "a key is not forwarded when a switch or an old Codex profile selects another server" {
	local options

	CLAUDE_CODE_USE_MANTLE=1 run -0 agent_runs true claude
	assert_output_has 'left out CLAUDE_CODE_USE_MANTLE'
	export ANTHROPIC_API_KEY=a OPENAI_API_KEY=o GEMINI_API_KEY=g
	CLAUDE_CODE_USE_MANTLE=0 agent_runs true claude -n s
	CLAUDE_CODE_USE_MANTLE=1 run -2 agent_runs true claude
	assert_output_has 'CLAUDE_CODE_USE_MANTLE may select another server than anthropic'
	assert_output_has '--secret ANTHROPIC_API_KEY@HOST'
	CLAUDE_CODE_USE_GATEWAY=1 run -2 agent_runs true claude --pass-env ANTHROPIC_API_KEY
	CLAUDE_CODE_USE_GATEWAY=1 agent_runs true claude --pass-env ANTHROPIC_API_KEY --pass-env CLAUDE_CODE_USE_GATEWAY
	CLAUDE_CODE_USE_GATEWAY=1 run agenttop start s
	assert_output_has 'so ANTHROPIC_API_KEY is not forwarded'
	agenttop start s
	user_file .claude/settings.json <<<'{"env": {"CLAUDE_CODE_USE_GATEWAY": 1}}'
	run -2 agent_runs true claude
	assert_output_has 'env.CLAUDE_CODE_USE_GATEWAY in ~/.claude/settings.json'
	agent_runs true claude -n named --secret ANTHROPIC_API_KEY@mine.test
	agenttop start named
	GEMINI_CLI_SYSTEM_SETTINGS_PATH=~/other.json run -2 agent_runs true gemini
	OPENCODE_CONFIG=~/other.json run -2 agent_runs true opencode

	user_file .codex/corp.config.toml <<<'model_provider = "corp"
		model_providers.corp = { base_url = "https://corp.test", env_key = "OPENAI_API_KEY" }'
	user_file .codex/deep.config.toml <<<'model_provider = "openai"'
	user_file .codex/config.toml <<<'profiles.old.openai_base_url = "https://old.test"'
	secrets_are OPENAI_API_KEY@api.openai.com codex -- --profile deep
	for options in '--profile corp' --profile=corp '-p corp' -pcorp; do
		# shellcheck disable=SC2086
		secrets_are OPENAI_API_KEY@corp.test codex -- $options
	done
	run -2 agenttop run -- codex exec -p old
	assert_output_has 'so OPENAI_API_KEY is not forwarded'
	sed -i '1i profile = "old"' ~/.codex/config.toml
	run -2 agenttop agent codex
	assert_output_has 'profiles.old.openai_base_url in ~/.codex/config.toml'
}

@test "a base URL that a session cannot use is refused, with the remedy" {
	local url

	export ANTHROPIC_API_KEY=a
	for url in proxy.test ftp://a.test https:// 'https://*.test' https://a.test,b.test https://a.test:0 \
		https://me:password@a.test 'https://a.test\@b.test'; do
		ANTHROPIC_BASE_URL=$url run -2 agenttop agent claude
		assert_output_has 'ANTHROPIC_BASE_URL is not a URL'
		refute_output_has password
	done
	for url in https://localhost http://127.0.0.1:4000 'https://[::1]' http://0.0.0.0:4000; do
		assert_matches "$(ANTHROPIC_BASE_URL=$url planned '[.network.host_ports, .credentials.secrets]' claude)" \
			'^\[\["(443:443|4000:4000)"\],\[\]\]$'
	done
	ANTHROPIC_BASE_URL=http://127.0.0.2:4000 run -2 agenttop run -- claude
	assert_output_has 'write localhost'
	# shellcheck disable=SC2016
	ANTHROPIC_BASE_URL=$url run -0 agent_runs 'echo "$ANTHROPIC_BASE_URL"' claude --network host --pass-env ANTHROPIC_API_KEY
	assert_output_has "$url"
	export ANTHROPIC_BASE_URL=http://proxy.test:4000
	run -2 agenttop agent claude
	assert_output_has 'plain HTTP'
	assert_equal "$(planned '.network.allow_hosts | index("proxy.test:4000") != null' claude \
		--pass-env ANTHROPIC_API_KEY)" true
	user_file .claude/settings.json <<<'{"env": {"ANTHROPIC_BASE_URL": '
	run agenttop agent claude
	assert_output_has 'repair ~/.claude/settings.json'
}

@test "an agent is found off the PATH, and a missing one gets its install command" {
	rm ~/bin/codex
	run -127 agenttop agent codex
	assert_output_has 'npm install -g @openai/codex'
	run -0 agenttop list -a -f plain
	assert_output ''
	for version in v9.0.0 v22.1.0; do
		stand_in ~/.nvm/versions/node/$version/lib/node_modules/codex/cli.js
		mkdir ~/.nvm/versions/node/$version/bin
		ln -s ../lib/node_modules/codex/cli.js ~/.nvm/versions/node/$version/bin/codex
	done
	run -0 agent_runs 'command -v codex' codex
	assert_output ~/.nvm/versions/node/v22.1.0/bin/codex
}

@test "one login serves all projects of a profile and user, and conversations stay in theirs" {
	agent_runs 'cd ~/.codex; echo in >new; mv new auth.json; touch sessions/talk' codex
	mkdir ../other
	run -0 agent_runs 'cat ~/.codex/auth.json; find ~ -name talk' codex -p ../other
	assert_output in
	run -1 agent_runs 'cat ~/.codex/auth.json' codex --user work
	run -1 agent_runs 'cat ~/.codex/auth.json' codex --no-home
	run -1 agent_runs 'cat ~/.codex/auth.json' pi
	run -1 agenttop run -- cat ~/.codex/auth.json
	agenttop config set home.login project
	agent_runs 'test ! -e ~/.codex/auth.json && touch ~/.codex/auth.json' codex
	run -1 agent_runs 'cat ~/.codex/auth.json' codex -p ../other
	run -0 agent_runs 'cat ~/.codex/auth.json' codex
	assert_json "$(agenttop cache list -f json)" '[.[] | select(.kind == "login" and .profile == "codex")] | length' 4
	agenttop cache clear --home --yes
	run -1 agent_runs 'cat ~/.codex/auth.json' codex
}

# shellcheck disable=SC2016
@test "codex gets a login file of its key's placeholder, until a person logs in" {
	local same='grep -qF "{\"OPENAI_API_KEY\":\"$OPENAI_API_KEY\"}" ~/.codex/auth.json'

	OPENAI_API_KEY=the-real-key agent_runs "$same" codex
	OPENAI_API_KEY=the-real-key agent_runs "$same" codex
	OPENAI_API_KEY=the-real-key agent_runs "$same" codex --no-home
	OPENAI_API_KEY=the-real-key agent_runs "$same" codex --pass-env OPENAI_API_KEY
	refute grep -r the-real-key "$AGENTTOP_HOME"
	agent_runs 'test ! -L ~/.codex/auth.json && echo person >~/.codex/auth.json' codex
	OPENAI_API_KEY=the-real-key run -0 agent_runs 'cat ~/.codex/auth.json' codex
	assert_output person
}

@test "the user's instructions, skills and settings are there, and their login is not" {
	user_file .codex/AGENTS.md <<<instructions
	user_file .codex/config.toml <<<'settings = 1'
	user_file .codex/auth.json <<<host-login
	user_file dotfiles/skill/SKILL.md <<<skill
	mkdir ~/.codex/skills
	ln -s ../../dotfiles/skill ~/.codex/skills/linked
	ln -s ../auth.json ~/.codex/skills/login
	for option in --no-cache --no-home; do
		run -0 --separate-stderr agent_runs 'cd ~/.codex; cat AGENTS.md config.toml skills/linked/SKILL.md' \
			codex $option
		assert_output $'instructions\nsettings = 1\nskill'
	done
	run agent_runs 'grep -R host-login ~; echo x >~/.codex/AGENTS.md; echo changed >~/.codex/config.toml' codex
	refute_output_has host-login
	assert_equal "$(cat ~/.codex/{AGENTS.md,config.toml})" $'instructions\nsettings = 1'
	run -0 agent_runs 'cat ~/.codex/config.toml' codex
	assert_output changed
	user_file .codex/config.toml <<<'newer = 1'
	run -0 agent_runs 'cat ~/.codex/config.toml' codex
	assert_output 'newer = 1'
}

@test "settings are not copied through a link that a session left" {
	mkdir ~/outside
	agent_runs "mkdir ~/.config; ln -s $HOME/outside ~/.config/opencode" opencode
	user_file .config/opencode/opencode.json <<<'{}'
	run -125 agent_runs true opencode
	assert_equal "$(ls -A ~/outside)" ''
	agenttop run -- rm ~/.config/opencode
	agent_runs 'test -s ~/.config/opencode/opencode.json' opencode
}

@test "--auth-json-source gives a private copy that not even a crash leaves behind" {
	agent_runs 'echo shared >~/.pi/agent/auth.json' pi
	echo '{"token": "private-token"}' >auth.json
	run -0 agent_runs 'cd ~/.pi/agent; stat -c %a auth.json; tr a-z A-Z <auth.json; echo x >auth.json
		test ! -w ~/project/auth.json' pi --auth-json-source auth.json
	assert_output_has $'600\n{"TOKEN": "PRIVATE-TOKEN"}'
	assert_output_has 'may be logged out'
	assert_equal "$(<auth.json)" '{"token": "private-token"}'
	run -0 agent_runs cat pi -vv -d -n crash --auth-json-source auth.json
	refute_output_has private-token
	kill -KILL "$(session_field crash .keeper_pid)"
	wait_until session_is crash .status lost
	refute grep -rs private-token "$AGENTTOP_HOME"
	run -0 agent_runs 'cat ~/.pi/agent/auth.json' pi
	assert_output shared
	echo '{"cut": ' >auth.json
	run -2 agent_runs true pi --auth-json-source auth.json
	assert_output_has 'does not hold a JSON object'
}

# shellcheck disable=SC2016
@test "an extension is found by the longest mount, or mounted read-only" {
	mkdir -p lib/deep ~/.ssh
	touch top.js lib/deep/inner.js ~/.ssh/key
	user_file loose.js <<<loose
	run -0 agenttop agent pi --headless --project-at /work --volume lib:/inner --extension top.js \
		--extension lib/deep/inner.js --extension ~/loose.js -e 'DO=cat $7; test ! -w $7'
	assert_output "$(printf '<%s>\n' -p --extension /work/top.js --extension /inner/deep/inner.js \
		--extension ~/loose.js)"$'\nloose'
	ln -s ~/loose.js planted.js
	run -2 agenttop agent pi --extension planted.js
	assert_output_has 'could have planted'
	run -2 agenttop agent pi --extension ~/.ssh/key
	user_file .pi/agent/auth.json <<<host-login
	user_file .pi/agent/index.js <<<index
	run -0 agent_runs 'cat $4/*' pi --extension ~/.pi/agent
	assert_output index
}

# shellcheck disable=SC2016
@test "start resumes a session's own conversation, and never repeats the prompt" {
	local talk='DO=echo $AGENTTOP_SESSION >>~/.codex/sessions/talk; cat ~/.codex/sessions/talk'

	agenttop agent codex -n one --headless --prompt secret-task --model m -e "$talk"
	agenttop agent codex -n two --headless --prompt other-task -e "$talk"
	run -0 agenttop start one
	assert_output "$(printf '<%s>\n' resume --last --include-non-interactive --no-alt-screen \
		--no-daemon --model m)"$'\none\none'

	run -0 agenttop agent claude -n three --prompt task \
		-e 'DO=[ ! -e talk ] || { mkdir ~/.claude/projects/p; touch ~/.claude/projects/p/$2.jsonl; }'
	local id=${lines[1]}
	touch talk
	run -0 agenttop start three
	assert_output $'<--session-id>\n'"$id"
	rm talk
	run -0 agenttop start three
	assert_output $'<--resume>\n'"$id"
}

# shellcheck disable=SC2016
@test "clones share the login, and each resumes its own conversation" {
	local name talk='cd ~/.codex; echo $AGENTTOP_SESSION | tee -a auth.json >>sessions/talk; cat sessions/talk'

	git init -q
	git -c user.name=t -c user.email=t@t commit -q --allow-empty -m first
	touch ext.js
	agent_runs cat codex -d -n in-checkout
	for name in one two; do
		run -0 agent_runs "$talk" codex --clone -n $name
		assert_output $name
	done
	run -0 agenttop start one
	assert_output $'one\none'
	run -0 agent_runs 'cat ~/.codex/auth.json' codex --clone
	assert_output $'one\ntwo\none'
	agent_runs 'echo x >$4' pi --clone --project-at /work --extension ext.js
	[[ ! -s ext.js ]]
}

@test "a second agent in one checkout gets a hint" {
	agenttop run -d -n shell -- cat
	run -0 agent_runs cat codex -d -n first
	refute_output_has hint
	run -0 agent_runs true pi
	assert_output_has 'hint: the agent in session first edits this checkout too; --clone'
	run -0 agent_runs true pi --project-ro
	refute_output_has hint
}

# shellcheck disable=SC2016
@test "three agents work in clones at once, without a hint, and each resumes in its own" {
	local name talk='echo $AGENTTOP_SESSION | tee -a work >>~/.codex/sessions/talk
		echo "said $(cat work ~/.codex/sessions/talk | xargs)."; cat'

	git init -q
	for name in one two three; do
		run -0 agenttop agent codex -d --clone -n $name --prompt task -e "DO=$talk"
		refute_output_has hint
	done
	run -0 agent_runs true pi
	refute_output_has hint
	for name in one two three; do wait_for_log $name "said $name $name."; done
	agenttop stop --all --force
	for name in one two three; do agenttop start -d $name; done
	for name in one two three; do
		wait_for_log $name "said $name $name $name $name."
		assert_equal "$(agenttop logs $name -l 0 | grep -o '<resume>\|<task>')" $'<task>\n<resume>'
	done
	[[ ! -e work ]]
}
