# examples.bats - run every example of the README, the manual and docs/, exactly as written.
# shellcheck disable=SC2016 # stand-ins and sessions expand their own variables

load helpers
load images
load internet
load remote
load examples

# A test whose name starts with a page's path has that page open, and must run all of its examples.
setup() {
	common_setup
	export BATS_FILE_TMPDIR=$BATS_TEST_TMPDIR # each test has labs of its own
	PAGE=${BATS_TEST_DESCRIPTION%%:*}
	[[ ! -f $SOURCE_DIR/$PAGE ]] || page_open "$PAGE"
}

teardown() {
	[[ ! -d $TEST_DIR/build ]] || on build agenttop stop --all --force &>/dev/null || true
	common_teardown
	[[ ! $BATS_TEST_COMPLETED || ! -f $SOURCE_DIR/$PAGE ]] || page_close
}

@test "every page with an example has a test here" {
	local page

	for page in $(pages); do
		! grep -qE "^@test \"${page}[:\"]" "$BATS_TEST_FILENAME" || continue
		page_open "$page"
		page_close
	done
}

@test "an example that is new, fails, or prints something else is noticed" {
	printf '%s\n' Text '' '    true' '    false' '' '```console' '$ echo a' b '```' \
		'Try `agenttop list -a` or `{"a": 1}`.' >page.md
	printf '%s\n' '.Dl $ true \-a' '.Bd -literal' '{"b":' '2}' .Ed >page.1
	PAGES_DIR=$PWD page_open page.md
	runs true
	run -1 page_close
	assert_output "$(printf 'page.md:%s: no test runs: %s\n' 3 false 6 'echo a' 10 'agenttop list -a' 10 '{"a": 1}')"
	PAGES_DIR=$PWD page_open page.1
	run -1 page_close
	assert_output $'page.1:1: no test runs: true -a\npage.1:2: no test runs: {"b":\n2}'

	PAGES_DIR=$PWD page_open page.md
	run -1 runs false
	run -1 runs 'echo a'
	run -1 runs 'echo b'
	run -0 runs true
}

# build.bats runs install, uninstall and dist; make test-package and test-newcomer run deb, run and test.
@test "make commands are not run here: their targets exist, and their variables are read" {
	local i word words rules sources

	rules=$(make -C "$SOURCE_DIR" -pq Makefile)
	sources=$(cd "$SOURCE_DIR" && cat Makefile {.ci,tests,tests/vm}/*.mk tests/{run,bench/run,bench/*.bash,fresh/*})
	# shellcheck disable=SC2046 # a list of pages
	read_pages make $(pages)
	((${#PIECES[@]}))
	for ((i = 0; i < ${#PIECES[@]}; i += 3)); do
		read -ra words <<<"$(sed -E "s/#.*|'[^']*'|[][]|&& (sudo )?make//g" <<<"${PIECES[i + 1]#make}")"
		for word in "${words[@]}"; do
			case $word in
			*=*) grep -qE "[$][({]?${word%%=*}\b" <<<"$sources" ;;
			*) grep -q "^$word:" <<<"$rules" ;;
			esac || fail "${PIECES[i]}: the build knows no $word"
		done
	done
}

@test "a command or an option that the text mentions exists" {
	local i text command option commands all
	local -A helps

	commands=$(agenttop help | sed -nE 's/^  ([a-z]+( [a-z]+)?)  .*/\1/p')
	while read -r command; do
		# shellcheck disable=SC2086 # one word or two
		helps[$command]=$(agenttop help $command) helps[${command% *}]+=${helps[$command]}
	done <<<"$commands"
	all=$(agenttop help)
	# shellcheck disable=SC2046 # a list of pages
	read_pages mention $(pages)
	((${#PIECES[@]}))
	for ((i = 0; i < ${#PIECES[@]}; i += 3)); do
		text=${PIECES[i + 1]}
		[[ $text =~ ^(agenttop )?([a-z]+)( |$) ]] || continue
		command=${BASH_REMATCH[2]}
		[[ ${helps[$command]:-} || ! ${BASH_REMATCH[1]} ]] || fail "${PIECES[i]}: no such command: $text"
		while [[ ${helps[$command]:-} && $text =~ (--[a-z-]+)(.*) ]]; do
			option=${BASH_REMATCH[1]} text=${BASH_REMATCH[2]}
			[[ ${helps[$command]}$all =~ ${option}[^a-z-] ]] || fail "${PIECES[i]}: $command has no $option"
		done
	done
}

@test "every link between pages leads to a file and a heading" {
	local page link file

	cd "$SOURCE_DIR"
	while IFS=: read -r page link; do
		file=$(dirname "$page")/${link%#*}
		[[ $link != '#'* ]] || file=$page
		[[ -e $file ]] || fail "$page: no such file: $link"
		[[ $link != *'#'* ]] || sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] -]//g; s/ /-/g; p}' "$file" |
			grep -qixF -- "${link#*#}" || fail "$page: no such heading: $link"
	done < <(grep -oP '\]\(\K[^):]+(?=\))' README.md docs/*.md)
}

@test "README.md" {
	project_with_agents
	typed 'agenttop agent codex' 'codex got:'
	leaves C-d
	runs 'agenttop run -- make' 'tests pass'
	runs 'agenttop run -d' work
	typed 'agenttop attach' '[work]'
	terminal_enter 'echo $((6 * 7))'
	wait_for_screen 42
	leaves "C-\\"
	typed 'agenttop logs' 42
	leaves C-c 130
	runs 'agenttop stop' 'work: stopped'
	typed 'agenttop   ' ' 0 running'
	leaves q
	runs 'agenttop config set'
	assert_equal "$(policy .network.push)" ask
}

@test "docs/day.md: with a stand-in for the agent" {
	project_with_agents
	git commit --quiet --all -m second
	for _ in 1 2 3; do runs 'agenttop config set'; done
	runs 'agenttop agent'
	runs 'agenttop wait'
	runs 'agenttop send'
	wait_for_log wrap 'did: add a test'
	runs 'agenttop diff' '+claude got:'
	[[ ! -e work.txt ]]
	runs 'agenttop apply'
	assert_equal "$(git log -1 --format=%s --name-only | xargs)" 'Fix the wrap bug work.txt'
	runs 'agenttop undo'
	assert_equal "$(git log -1 --format=%s)" second
	[[ ! -e work.txt ]]
	runs 'agenttop redo'
	grep 'wrap bug' work.txt
	runs 'agenttop stop'
	runs 'agenttop rm'
	refute agenttop inspect wrap
}

@test "man/agenttop.1: with stand-ins for the agents and MCP clients" {
	build_machine
	project_with_agents
	runs 'agenttop agent codex'
	wait_for_log fix 'fix the test'
	runs 'agenttop diff' '+codex got:'
	runs 'agenttop apply'
	grep 'fix the test' work.txt
	plot_script
	runs 'agenttop eval' figures/plot.png
	mcp_examples
	runs 'agenttop -H build' api
	wait_until prints 'tests pass remotely' on build agenttop logs api

	runs 'agenttop run --rm' 'tests pass'
	runs 'agenttop run -d -n work'
	typed 'agenttop attach' '[work]'
	leaves "C-\\"
	runs 'agenttop stop' 'work: stopped'
	runs 'agenttop run -d -n nightly'
	runs 'agenttop wait nightly' 'a check fails'
	agenttop run -d -n api -- claude
	agenttop wait api --for idle
	runs 'agenttop send'
	runs 'agenttop wait api' 'did: make the tests pass'
	agenttop run -d -n asking -- sh -c 'printf "\033]7501;state=blocked\007"; cat'
	agenttop wait asking --for attention
	runs 'agenttop list'
	assert_output $'asking\napi'
}

@test "man/agenttop.json.5" {
	mkdir -p ~/work/survey ~/data/2025
	echo rows >~/data/2025/table
	cd ~/work/survey
	echo secret >.env
	configured '{'
	runs 'agenttop config show'
	assert_json "$output" .network.mode none
	run -0 agenttop run -- cat .env /data/table
	assert_output rows
	echo '{"sandbox": {"env": {"A": "b"}}}' >.agenttop.json
	runs 'agenttop trust add'
	assert_equal "$(agenttop run -- printenv A)" b
}

@test "docs/agents.md: with stand-ins, where make test-agents has the real agents" {
	project_with_agents
	typed 'agenttop agent codex  ' 'codex got: --no-alt-screen'
	leaves C-d
	runs 'agenttop agent claude'
	wait_for_log "${lines[-1]}" 'skip-permissions -- fix the flaky test'
	runs 'git diff' '+# changed'
	assert_output_has 'pi got: -p -- review this'
	runs 'agenttop agent codex --' ' --search'
	runs 'agenttop run' 'codex got: login --device-auth'
	saved '{' profiles/mine.json
	cp ~/bin/pi ~/bin/my-agent
	run -0 agenttop agent mine --headless --model m --prompt go </dev/null
	assert_output 'my-agent got: --batch --model m -- go'
}

@test "docs/providers.md" {
	runs ANTHROPIC_AUTH_TOKEN gateway.example.com
}

@test "docs/checkpoints.md" {
	project_with_agents
	runs 'agenttop agent'
	runs 'agenttop wait'
	runs 'agenttop checkpoint list' turn
	runs 'agenttop diff' '+codex got:'
	runs 'agenttop undo api --dry-run' work.txt
	runs 'agenttop undo'
	[[ ! -e work.txt ]]
	runs 'agenttop redo'
	grep 'tidy up' work.txt
}

@test "docs/clones.md" {
	project_with_agents
	runs 'agenttop agent'
	wait_for_log flaky 'flaky test'
	runs 'agenttop diff' work.txt
	[[ ! -e work.txt ]]
	runs 'agenttop apply flaky  '
	grep 'flaky test' work.txt
	runs 'agenttop apply flaky --branch'
	git grep 'flaky test' flaky
	runs 'git -C' first
	EDITOR='echo opens' VISUAL='' runs 'agenttop open' opens
	runs 'agenttop exec' work.txt
	runs 'agenttop rm'
	refute agenttop inspect flaky
}

@test "docs/checks.md" {
	project_with_agents
	runs 'agenttop config'
	runs 'agenttop agent'
	runs 'agenttop wait'
	runs 'agenttop check' 'tests pass'
	runs 'agenttop logs' 'tests pass'
}

@test "docs/keys.md" {
	configured '{"ui": {"keys"'
	agenttop run -d -n plain -- cat
	terminal_start 120x30 agenttop
	wait_for_screen 'X stop'
}

@test "docs/landing.md" {
	project_with_agents
	runs 'agenttop agent'
	runs 'agenttop wait'
	runs 'agenttop apply wrap --branch'
	git grep 'wrap bug' wrap-fix
	runs 'agenttop apply wrap --commit'
	assert_equal "$(git log -1 --format=%s --name-only | xargs)" 'Fix the wrap bug work.txt'
}

@test "docs/queue.md" {
	project_with_agents
	runs printf
	runs 'agenttop agent'
	wait_until session_is fix-wrap-bug .status running
	runs 'agenttop fork'
	runs 'agenttop rename'
	runs 'agenttop restart'
	session_is no-regex .status running
}

@test "docs/sync.md" {
	project_with_agents
	agenttop run --clone -n flaky -- sh -c 'mkdir src; echo 1 >src/a; echo 2 >other'
	runs 'agenttop sync flaky' 'up to date'
	runs 'agenttop sync flaky --resolve' 'up to date'
	runs 'agenttop apply flaky -- src' 'stays unapplied'
	runs 'agenttop diff flaky --unapplied' b/other
	runs 'agenttop apply flaky --markers' 'applied 1 file'
}

@test "docs/credentials.md: with a stand-in for aws" {
	internet_start
	internet_web 203.0.113.10 api.example.com
	take 'export API_KEY'
	eval "${EXAMPLE/.../the-real-key}"
	ON=lab_user runs 'agenttop run'
	grep -F 'Bearer the-real-key' "$INTERNET/203.0.113.10.log"

	configured '{"credentials"'
	program ~/bin/aws <<-'END'
		echo "{\"Credentials\": {\"AccessKeyId\": \"id\", \"SecretAccessKey\": \"k\",
			\"SessionToken\": \"$(printf %s "$@")\", \"Expiration\": \"2100-01-01T00:00:00+00:00\"}}"
	END
	PATH=~/bin:$PATH run -0 agenttop run -- printenv AWS_SESSION_TOKEN
	assert_matches "$output" 'assume-role.*:role/agent'
}

@test "docs/dashboard.md" {
	saved '{"version"' themes/mine.json
	configured '{"ui": {"columns"'
	agenttop run -d -n plain -- cat
	TERMINAL=columns terminal_start 80x24 agenttop
	TERMINAL=columns wait_for_screen 'TASK    COST  LAST'
	TERMINAL=columns terminal_keys q
	agenttop config set ui.theme mine
	agenttop run -d -n asking -- sh -c 'printf "\033]7501;state=blocked\007"; cat'
	agenttop wait asking --for blocked
	terminal_start 120x30 env TERM=xterm-256color agenttop
	wait_for_screen blocked
	assert_matches "$(terminal_screen -e)" $'\e\\[35m[^\n]*blocked'
}

@test "docs/eval.md" {
	plot_script
	runs 'agenttop eval --code'
	runs 'agenttop eval plot.py'
	assert_equal "$(ls figures)" plot.png
}

@test "docs/files.md" {
	mkdir ~/Downloads dist
	touch notes.txt dist/app
	agenttop run -d -n api -- sleep 1000
	agenttop exec api -- sh -c 'touch ~/build.log'
	runs 'agenttop cp notes.txt'
	agenttop exec api -- test -e /tmp/notes.txt
	runs 'agenttop cp api:dist'
	[[ -e ~/Downloads/dist/app && -e ~/Downloads/build.log ]]
}

@test "docs/images.md: with stand-ins for Debian, micromamba and Go, where make test-images downloads" {
	stand_in_distribution
	runs 'agenttop run --image debian:12 --root' 'apt-get install -y jq as 0'
	typed 'agenttop run --layers' '] project $'
	terminal_enter 'rust-tool && python-tool'
	wait_for_screen 'python-tool ran'
	leaves C-d
	runs 'agenttop run --image debian:12 --layers' 'tsc ran --version'

	saved '{' layers/go/layer.json
	echo 'install -D /usr/bin/printenv "$PREFIX/go/bin/go-env"' >~/.config/agenttop/layers/go/install.sh
	run -0 --separate-stderr agenttop run --layers go -- sh -c 'mkdir "$GOMODCACHE" && go-env GOROOT'
	assert_output /opt/agenttop/go/go
}

@test "docs/install.md" {
	take 'source <(agenttop completions bash)'
	bash -c "$EXAMPLE"$'\ncomplete -p agenttop'
	take 'source <(agenttop completions zsh)'
	zsh -fc $'autoload -U compinit; compinit -uD\n'"$EXAMPLE"$'\n[[ -n $_comps[agenttop] ]]'
	take 'agenttop completions fish'
	prints inspect fish --no-config -c "$EXAMPLE; complete -C 'agenttop insp'"
}

@test "docs/logs.md" {
	mkfifo go
	agenttop run -d --no-tty -n api -- sh -c 'echo ready; echo warned >&2; cat go'
	wait_for_log api ready
	wait_for_log api warned
	runs 'agenttop logs api' ready
	runs 'agenttop logs api -n 20' ready
	runs 'agenttop logs api -l 0 -t' 'Z ready'
	runs 'agenttop logs api --since 5m' ready
	agenttop run --no-tty -n worker -- echo connected
	runs 'agenttop logs api worker' 'worker | connected'
	runs 'agenttop logs api worker --stream'
	runs 'agenttop logs api --stream'
	assert_output warned
	runs 'agenttop logs api --raw' ready
	runs 'agenttop logs api --since 0'
	typed 'agenttop logs api -f' ready
	echo later >go
	wait_until last_line_is 'status 0'
	screen_has later
	runs 'agenttop logs api --since 6' '"text":"later\n"'
}

@test "docs/conversations.md" {
	load conversation
	mock_profile
	NAME=wrap agent_start
	{ prompt 'fix the wrap bug' && tool 'make test' &&
		reply 'The tests pass. Shall I also update the docs?'; } | NAME=wrap record
	wait_until session_is wrap .last 'Shall I also update the docs?'
	runs 'agenttop logs wrap'
}

@test "docs/mcp.md: with stand-ins for the clients" {
	mcp_examples
}

@test "docs/browser.md" {
	export BROWSER=true
	program serve <<<'exec python3 -m http.server 3000'
	runs 'agenttop run'
	runs 'agenttop exec'
	runs 'agenttop open web --url'
	wait_until session_is web .ports '[3000]'
	runs 'agenttop open web --port'
	wait_until curl -sf localhost:3000
}

@test "docs/network.md" {
	internet_start
	internet_web 203.0.113.10 example.org
	program serve <<<'exec sleep infinity'
	ON=lab_user runs 'agenttop run'
	runs 'agenttop exec'
	runs 'agenttop net allow'
	agenttop exec api -- curl -sf http://example.org/
	prints example.org agenttop config get network.allow
}

@test "docs/private-copies.md" {
	git init -q
	runs 'agenttop run'
	runs 'agenttop accept setup --dry-run' 'rebase = true'
	refute git config pull.rebase
	runs 'agenttop accept setup  '
	git config pull.rebase
}

@test "docs/remote.md" {
	build_machine
	runs 'agenttop -H build run' tests
	runs 'agenttop -H build logs' 'tests pass remotely'
	runs 'agenttop -H build stop' 'tests'
	on build agenttop run -d -n distant -- cat
	typed 'agenttop -H build  ' distant
	leaves q
	runs 'agenttop config set'
	assert_json "$(agenttop config show)" .ui.hosts '["build","me@gpu.example.com"]'
}

@test "docs/requests.md" {
	export SERVER_TOKEN=gho_madeUp GH_TOKEN=gho_madeUp API_KEY=mine GIT_PROJECT_ROOT=$TEST_DIR/served
	internet_start
	internet_web 203.0.113.10 github.com api.example.com
	project_with_agents
	git branch -M main
	git branch old
	git clone -q --bare . "$GIT_PROJECT_ROOT/app.git"
	git remote add origin git@github.com:git/app.git
	git commit -q --all -m second
	ON=lab_user runs 'agenttop run -d'
	runs 'agenttop wait'
	runs 'agenttop net allow'
	agenttop wait fix
	assert_equal "$(git -C "$GIT_PROJECT_ROOT/app.git" for-each-ref --format='%(subject)')" second
	runs 'agenttop config set'
	assert_equal "$(policy .network.push)" ask

	configured '{"network"'
	run -0 lab_user agenttop run -- curl -s -o /dev/null -w '%{http_code} ' \
		https://api.example.com/v1/a -o /dev/null https://api.example.com/v1/admin/a
	assert_output '200 403 '
	ON=lab_user runs 'agenttop run --secret' 'its X-Api-Key is not one of your secrets'
}

@test "docs/settings.md" {
	runs 'agenttop config init'
	grep -q seed ~/.config/agenttop/config.json
	configured '{'
	mkdir -p ~/{work/survey,api,data}
	assert_equal "$(agenttop config get -p ~/work/survey network.mode)" none

	cd ~/api
	take 'agenttop: '
	printf '{\n\n"network": {\n"mode": "open"}}' >.agenttop.json
	run ! agenttop run -- true
	assert_equal "${lines[0]}" "${EXAMPLE//\/home\/u/$HOME}"
	take 'The settings in'
	echo "{\"sandbox\": {\"volumes\": \"$HOME/data:/data:ro\"}, \"network\": {\"mode\": \"host\"}}" >.agenttop.json
	terminal_start 120x30 agenttop run -- true
	wait_for_screen "${EXAMPLE//\/home\/u/$HOME}"
}

# With no terminal and no -y, setup applies nothing. What this machine lacks decides its status.
@test "docs/setup.md" {
	local start

	runs 'agenttop status' 'ok      seccomp'
	for start in 'agenttop setup  ' 'agenttop setup --check' 'agenttop setup --upgrade'; do
		take "$start"
		run bash -c "$EXAMPLE" </dev/null
		assert_matches "$status $output" '^0 .*All is well|^1 .*sudo '
	done
}

@test "docs/storage.md" {
	local steady='.timestamp |= gsub("[0-9]"; "0") | .data.id |= length'

	take '{"timestamp"'
	agenttop run -d -n api -- cat
	printf 'all:\n' >Makefile
	agenttop exec api -- make
	assert_json "$(agenttop events api)" "select(.event == \"exec\") | $steady" "$(jq -c "$steady" <<<"$EXAMPLE")"
}

@test "docs/state.md: with stand-ins for the agents" {
	project_with_agents
	runs 'agenttop agent'
	runs 'agenttop wait'
	runs 'agenttop screen' 'claude got:'
	runs 'agenttop send'
	runs 'agenttop wait'
	wait_for_log wrap 'did: add a test for it'

	saved '{' profiles/mine.json
	program ~/bin/my-agent-dev <<-'END'
		for _ in 1 2 3; do
			printf '\033[2J$ make\nAllow? [y/n]'
			read -r answer
			printf '\033[2Jgot %s\n' "$answer"
		done
		exec cat
	END
	agenttop run -d -n api -- my-agent-dev
	for example in 'agenttop answer api approve' 'agenttop answer api deny' 'seen='; do
		agenttop wait api --for blocked
		session_is api .last 'Run: make'
		runs "$example" 'Run: make'
		[[ $example != seen= ]] || break
	done
	wait_for_log api 'use a branch'
	runs 'agenttop send api'
	wait_for_log api 'then update the docs'
}

@test "docs/terminal.md: with stand-ins for the agent and notify-send" {
	project_with_agents
	runs 'agenttop run -d'
	runs 'agenttop wait fix'
	runs 'agenttop send'
	runs 'agenttop wait fix'
	runs 'agenttop screen' 'did: make the tests pass'

	configured '{ "ui"'
	program ~/bin/notify-send <<<"echo \"\$*\" >$TEST_DIR/notified"
	agenttop run -d -n api -- sh -c 'printf "Allow?\n\033]7501;state=blocked\a"; exec cat'
	wait_until session_is api .state blocked
	wait_until grep -e '^-- api .' "$TEST_DIR/notified"
	typed 'agenttop attach' 'Allow?'
	leaves "C-\\"
	runs 'agenttop logs api' 'Allow?'
	runs 'agenttop logs api --format cast'
	typed 'asciinema play' 'Allow?'
	wait_until last_line_is 'status 0'
}

@test "docs/usage.md: with a stand-in for the agent" {
	load spending
	spending_setup
	saved $'{\n  "my-model"' prices.json
	runs 'agenttop agent claude'
	spends api 1000000 my-model
	runs 'agenttop usage' '$15.00'
	take SESSION
	assert_equal "$(head -n 1 <<<"$EXAMPLE" | xargs)" "$(agenttop usage | head -n 1 | xargs) NOTE"
	runs 'agenttop budget' 'of its budget of $10.00'
}

@test "docs/testing.md" {
	take 'load helpers'
	ln -s "$SOURCE_DIR/tests/e2e/helpers.bash" .
	echo "$EXAMPLE" >example.bats
	run -0 env -i PATH="${PATH#"$BATS_LIBEXEC":}" SOURCE_DIR="$SOURCE_DIR" LANG="$LANG" bats --tap example.bats 3>&-
	assert_output_has 'ok 1'
}
