# push.bats - test --push and --push-branch with the real git and gh, against the suite's own GitHub.
# shellcheck disable=SC2016 # the session's shell expands these
load network
load dashboard

setup_file() {
	export SERVER_TOKEN=gho_madeUpToken GIT_PROJECT_ROOT=$BATS_FILE_TMPDIR/repositories
	export PULLS=$BATS_FILE_TMPDIR/pulls REMOTE=$GIT_PROJECT_ROOT/app.git
	internet_start
	internet_web 203.0.113.1 github.com forge.test
	internet_name api.github.com 203.0.113.2
	internet_serve 203.0.113.2 443 github-api "$PULLS" 203.0.113.2 "$(internet_certificate api.github.com)"
	internet_name ssh.github.com 203.0.113.3
	internet_serve 203.0.113.3 443 echo-static serve 203.0.113.3 443
	internet_serve 203.0.113.1 22 echo-static serve 203.0.113.1 22
}

setup() {
	common_setup
	export GH_TOKEN=$SERVER_TOKEN
	truncate -s 0 "$PULLS" "$PULLS.rest" "$INTERNET/203.0.113.1.log"
	git config --global user.name Tester
	git config --global user.email tester@example.org
	git init -q -b main
	git commit -q --allow-empty -m first
	git branch old
	rm -rf "$REMOTE"
	git clone -q --bare . "$REMOTE"
	git remote add origin https://github.com/git/app.git
	git commit -q --allow-empty -m second
	cp "$(command -v echo-static)" .
}

remote_refs() { git -C "$REMOTE" for-each-ref --format='%(refname:short)=%(subject)' | xargs; }
requests() { agenttop net list s -f json | jq -c "map(select(.method)) | $1"; }
held() { requests "map(select(.verdict == \"pending\")) | $1"; }
pushes_seen() { grep -c '^POST .*git-receive-pack' "$INTERNET/203.0.113.1.log" || true; }

# hold COMMAND...: runs it inside until one more request is held. `finish` then waits for it.
hold() {
	local before

	before=$(held length)
	inside "$@" &>"$TEST_DIR/out" 3>&- &
	HELD=$!
	wait_until prints $((before + 1)) held length || fail "$(<"$TEST_DIR/out")"
}

finish() {
	status=0
	wait "$HELD" || status=$?
	output=$(<"$TEST_DIR/out")
	assert_status "$1" || fail "$output"
}

commit_3m() {
	head -c 3M /dev/urandom >large
	git add large
	git commit -qm large
}

@test "by default a push passes; --push deny refuses it in git's own report, and a fetch passes" {
	start --push deny
	run -1 inside git push origin main
	assert_output_has '! [remote rejected] main -> main (agenttop: this session runs with --push deny)'
	assert_equal "$(pushes_seen) $(remote_refs)" '0 main=first old=first'
	assert_equal "$(requests 'map([.verdict, .method, .path])')" '[["denied","POST","/git/app.git/git-receive-pack"]]'
	run -0 inside git clone -q https://github.com/git/app.git /tmp/copy
	session_is s .policy.agent_sandbox_policy.network.push deny

	run -0 sandboxed -- git push origin main
	assert_equal "$(remote_refs)" 'main=second old=first'
}

@test "a held push shows its refs, and one answer releases only that push" {
	git tag v1
	start --push ask
	run -1 agenttop net allow s github.com --once
	hold git push origin main main:new :old v1
	summary='push to github.com/git/app.git: delete branch old, branch main, new branch new, new tag v1'
	session_is s '.attention | map([.kind, .text])' "[[\"request\",\"$summary\"]]"
	assert_equal "$(held '.[0] | [.repository, (.refs | sort_by(.ref) | map(.change))]')" \
		'["github.com/git/app.git",["update","create","delete","create"]]'
	assert_equal "$(held '.[0].refs[] | select(.change == "update") | .old + " " + .new')" "\"$(git rev-parse old main | xargs)\""
	run -0 agenttop net list s
	assert_output_has "is held: $summary ("
	assert_output_has "main $(git rev-parse --short=7 old) -> $(git rev-parse --short=7 main)"
	assert_output_has 'it may be a forced push)'
	assert_contains "$(agenttop net list s -f plain)" 'github.com:443 pending POST /git/app.git/git-receive-pack'
	assert_contains "$(agenttop completions --offer -- net allow s '')" $'github.com\thas a held request'
	run -0 agenttop net allow s github.com
	assert_output_has "this is still held: $summary"
	run -2 agenttop net allow s --once
	assert_equal "$(held length) $(pushes_seen)" '1 0'

	run -0 agenttop net allow s github.com --once
	assert_output "s: released $summary"
	finish 0
	assert_equal "$(remote_refs)" 'main=second new=second v1=second'
	session_is s .attention '[]'
	# It went over a new connection, so the server's limit on an idle one cannot break it.
	assert_equal "$(sed -n 's/.* from //p' "$INTERNET/203.0.113.1.log" | tail -2 | uniq | wc -l)" 2

	hold git push origin :v1
	run -0 agenttop net deny s github.com --once
	finish 1
	assert_output_has '[remote rejected] v1 (agenttop: the user refused it)'
	assert_equal "$(agenttop events s | jq -r 'select(.event | startswith("request_")).event' | xargs)" \
		'request_held request_released request_held request_refused'
}

@test "a chunked push of 3M is held once, and is refused or released whole" {
	commit_3m
	start --push ask
	hold git push origin main
	assert_equal "$(pushes_seen) $(held 'map(.summary)')" '1 ["push to github.com/git/app.git: branch main"]'
	agenttop net deny s --request "$(held '.[0].id' | jq -r)"
	finish 1
	assert_output_has 'main -> main (agenttop: the user refused it)'

	hold git push origin main
	agenttop net allow s github.com --once
	finish 0
	assert_equal "$(remote_refs)" 'main=large old=first'
	assert_contains "$(<"$INTERNET/203.0.113.1.log")" 'Transfer-Encoding: chunked'
}

@test "--push-branch passes its branches, and a push with any other ref is held or refused whole" {
	commit_3m
	git tag agent/tag
	start --push deny --push-branch 'agent/*'
	run -1 inside git push origin main:agent/one main
	assert_output_has '[remote rejected] main -> agent/one (agenttop: refs/heads/main is no --push-branch'
	assert_output_has '[remote rejected] main -> main'
	run -1 inside git push origin agent/tag
	assert_equal "$(remote_refs)" 'main=first old=first'
	run -0 inside git push origin main:agent/one main:agent/two
	assert_equal "$(remote_refs)" 'agent/one=large agent/two=large main=first old=first'

	agenttop rm --force s
	user_settings <<<'{"network": {"push": "allow"}}'
	start --push-branch 'agent/*'
	run -0 inside git push origin :agent/two
	hold git push origin main
}

@test "a held push times out, and one whose git has gone cannot be released" {
	user_settings <<<'{"network": {"push_branches": ["agent/*"], "hold_timeout": "1s"}}'
	run -1 sandboxed -- git push origin main
	assert_output_has '(agenttop: it was held for the user, who did not answer in 1s'

	commit_3m
	user_settings <<<'{"network": {"push": "ask"}}'
	start
	hold git push origin main
	id=$(held '.[0].id' | jq -r)
	inside pkill -KILL git
	finish 137
	wait_until session_is s .attention '[]'
	hold git push origin :old
	run -1 agenttop net allow s github.com --request "$id"
	assert_output_has 'does not hold that request any more'

	# git's curl may send it again, and then it is another request.
	id=$(held '.[0].id')
	kill -KILL "$(gateway_pid)"
	wait_until prints '"the gateway ended while it was held"' requests ".[] | select(.id == $id).reason"
	assert_equal "$(remote_refs)" 'main=first old=first'
}

@test "gh's reads pass, and its REST and GraphQL writes are held" {
	git push -q "$REMOTE" main:topic
	start --push ask
	run -0 inside sh -c 'gh pr list && gh api repos/git/app &&
		gh api graphql -f query="{ search(query: \"mutation\") { issueCount } }"'
	assert_equal "$(requests length)" 0

	hold gh pr create --head topic --title Title --body Body
	assert_equal "$(held '.[0].summary')" '"POST api.github.com/graphql: mutation createPullRequest"'
	assert_equal "$(<"$PULLS")" ''
	agenttop net allow s api.github.com --once
	finish 0
	assert_json "$(<"$PULLS")" .title Title

	hold gh api -X DELETE repos/git/app
	agenttop net deny s api.github.com --once
	finish 1
	assert_output_has 'gh: agenttop: refused DELETE api.github.com/repos/git/app: the user refused it'
	hold gh api repos/git/app/issues -f title=Bug
	agenttop net allow s api.github.com --once
	finish 0
	assert_equal "$(<"$PULLS.rest")" $'GET /repos/git/app\nPOST /repos/git/app/issues'
}

@test "git's ssh addresses go by HTTPS, also through an alias, a rewrite and another server" {
	mkdir ~/.ssh
	printf 'Host work\n\tHostName ssh.github.com\n\tPort 443\n' >~/.ssh/config
	git config --global url.git@github.com:git/.insteadOf mine:
	git config --global url.git@github.com:.pushInsteadOf https://github.com/
	git remote add aliased git@work:git/app.git
	git remote add forge ssh://git@forge.test:2222/git/app.git
	git config --global credential.helper ''
	run -0 start --push deny --network-allow github.com,forge.test
	for remote in git@github.com:git/app.git ssh://git@github.com/git/app.git origin aliased mine:app.git; do
		run -1 inside git push "$remote" main
		assert_output_has 'main -> main (agenttop: this session runs with --push deny)'
	done
	run -0 inside git remote get-url forge
	assert_output https://forge.test/git/app.git
	run -1 inside git push "https://me:$SERVER_TOKEN@forge.test/git/app.git" main
	assert_output_has '[remote rejected]'
	session_is s '.policy.agent_sandbox_policy.left_out | map(.what) | index("ssh to forge.test") != null' true

	run -0 sandboxed -- git remote get-url aliased
	assert_output git@work:git/app.git
}

@test "ssh's ports, a map and a bare address are no way round" {
	probe='for to in "github.com 22" "ssh.github.com 443" "203.0.113.1 22" "mapped.test 7"; do
			./echo-static ping $to >/dev/null 2>&1 && echo "$to"
		done
		curl -sko /dev/null https://203.0.113.1/ && echo address
		curl -sko /dev/null https://other.test/ && echo map
		curl -sko /dev/null --connect-to ::203.0.113.1: https://github.com/ && echo name
		true'
	options=(--network bridge --tcp-map ssh.github.com:443=203.0.113.3:443 --tcp-map mapped.test:7=github.com:22 --tcp-map other.test=github.com:443)
	run -0 --separate-stderr sandboxed "${options[@]}" -- sh -c "$probe"
	assert_output $'github.com 22\nssh.github.com 443\n203.0.113.1 22\nmapped.test 7\naddress\nmap\nname'

	run -0 start "${options[@]}" --push ask
	run -0 inside sh -c "$probe"
	assert_output ''
	row_is ssh.github.com .reason 'a push over ssh cannot be checked, so --push ask and deny need an https address'
	run -1 agenttop net allow s github.com:22
	assert_output_has 'with --push ask, port 22 is refused'
	run -2 sandboxed --network host --push ask -- true
	assert_output_has "pushes cannot be checked on the host's network"
}

@test "refused ssh is listed and explained, and is no question for the user" {
	start --push ask --ask
	refute inside ./echo-static ping github.com 22
	refute inside ./echo-static ping forge.test 22
	row_is github.com '[.verdict, .final]' '["denied",true]'
	row_is forge.test '[.verdict, .final]' '["denied",true]'
	session_is s .attention '[]'
	assert_contains "$(agenttop events s)" network_refused
	run sandboxed --push ask -- ./echo-static ping github.com 22
	assert_output_has 'github.com:22 (a push over ssh cannot be checked'
}

@test "pushes are checked at a submodule's server and at an allowed host, or the start says not" {
	push=(git push "https://me:$SERVER_TOKEN@forge.test/git/app.git" main)
	run -1 sandboxed --push deny --network-allow forge.test -- "${push[@]}"
	assert_output_has '[remote rejected]'
	start --push deny
	agenttop net allow s forge.test
	run -1 inside "${push[@]}"
	assert_output_has '[remote rejected]'
	session_is s '.policy.agent_sandbox_policy.network.push_hosts | index("gitlab.com") != null' true

	options=(--push deny --network-allow 'forge.test,forge.test:5432')
	git config -f .gitmodules submodule.sub.url git@forge.test:/git/app.git
	run -1 sandboxed "${options[@]}" -- sh -c 'git ls-remote --get-url git@forge.test:/git/app.git; "$@"' - "${push[@]}"
	assert_output_has $'https://forge.test/git/app.git\n'
	assert_output_has '[remote rejected]'
	rm .gitmodules
	run -0 sandboxed "${options[@]}" -- "${push[@]}"
	assert_output_has 'left out the check of pushes to forge.test'

	git remote add local http://localhost:3000/git/app.git
	run -0 sandboxed --push deny --host-port 3000 -- true
	assert_output_has 'left out the check of pushes to localhost: a host port does not go through'
	refute_contains "$(agenttop run --dry-run --push deny -- true | jq -c '.. | .push_hosts? // empty')" localhost
}

@test "git prints why an unread push, a push to a denied host and a fetch are refused" {
	start --push-branch 'one,two'
	run -0 inside git push https://github.com//git/app.git main:one main:two

	ssh-keygen -q -t ed25519 -N '' -f key
	git -C "$REMOTE" config receive.certNonceSeed seed
	run -1 inside git -c gpg.format=ssh -c user.signingKey=./key push --signed origin main
	assert_output_has 'remote unpack failed: agenttop: cannot read this push: it is signed'

	git init -q many
	git -C many commit -q --allow-empty -m many
	seq -f "$(git -C many rev-parse HEAD) refs/tags/$(printf '%0200d/' 1 2 3 4)%g" 1000 2300 >many/.git/packed-refs
	run -1 inside git -C many push https://github.com/git/app.git --tags
	assert_contains "${output:0:500}" 'remote unpack failed: agenttop: cannot read this push'

	hold git push origin main
	agenttop net deny s github.com
	finish 1
	assert_output_has 'main -> main (agenttop: the user refused it)'
	assert_equal "$(remote_refs)" 'main=first old=first one=second two=second'

	run -128 sandboxed --http-rule 'allow GET github.com' -- git clone https://github.com/git/app.git /tmp/copy
	assert_output_has 'remote error: agenttop: refused POST github.com/git/app.git/git-upload-pack: no --http-rule'
}

@test "a push too large to keep is withdrawn when its git dies, and else lands when released" {
	head -c 20M /dev/urandom >large
	git -c core.compression=0 add large
	git commit -qm large
	git config --global pack.compression 0
	start --push ask
	hold env GIT_TRACE_CURL=/tmp/first GIT_TRACE_CURL_NO_DATA=1 git push origin main
	wait_until inside grep -q '100 Continue' /tmp/first
	inside pkill -KILL git
	finish 137
	wait_until prints 0 held length

	hold env GIT_TRACE_CURL=/tmp/second GIT_TRACE_CURL_NO_DATA=1 git push origin main
	wait_until inside grep -q '100 Continue' /tmp/second
	agenttop net allow s github.com --once
	finish 0
	assert_equal "$(remote_refs) $(requests 'last | .reason')" 'main=large old=first null'
}

@test "credentials.github.host has GitHub's API" {
	run -0 sandboxed --push deny --network-allow forge.test -- curl -s -d x https://forge.test/api/v3/user/repos
	assert_output_has 'ok x'
	user_settings <<<'{"credentials": {"github": {"host": "forge.test"}}}'
	run -0 sandboxed --push deny --network-allow forge.test -- curl -s -d x https://forge.test/api/v3/user/repos
	assert_output_has 'refused POST forge.test/api/v3/user/repos: this session runs with --push deny'
}

@test "git-lfs uploads for a --push-branch, and for no other" {
	git lfs install
	git lfs track '*.bin'
	echo data >a.bin
	git add .gitattributes a.bin
	git commit -qm lfs
	start --push deny --push-branch 'agent/*' --network-allow github.com,forge.test
	run -1 inside git push origin main
	assert_output_has 'upload files to Git LFS: this session runs with --push deny'
	refute grep -q '^PUT ' "$INTERNET/203.0.113.1.log"
	run -0 inside git push origin main:agent/one
	grep -q '^PUT /upload/' "$INTERNET/203.0.113.1.log"
}

@test "an untrusted project can tighten network.push, and cannot loosen it" {
	mode() { agenttop run --dry-run -- true 2>/dev/null | jq -r '.. | .push? // empty'; }
	echo '{"network": {"push": "ask"}}' >.agenttop.json
	assert_equal "$(mode)" ask
	user_settings <<<'{"network": {"push": "deny"}}'
	for loose in '"push": "ask"' '"push": "allow"' '"push_branches": ["*"]'; do
		echo "{\"network\": {$loose}}" >.agenttop.json
		run sandboxed -- git push origin main
		assert_output_has 'agenttop trust add'
		assert_equal "$(remote_refs)" 'main=first old=first'
	done
	run -0 sandboxed --trust-local -- git push origin main
	rm .agenttop.json
	agenttop init
	assert_contains "$(<.agenttop.json)" '// "push": "ask",'
	agenttop config init --force
	assert_contains "$(<~/.config/agenttop/config.json)" '// "push": "ask",'
}

@test "the dashboard shows a held push, and its key answers the one that was shown" {
	start --push ask
	dashboard_start 100x24
	hold git push origin :old
	wait_for_screen '◆ s asks: push to github.com/git/app.git: delete branch old'
	screen_has '◆ request'
	terminal_keys a
	wait_for_screen 'o release it, once'
	screen_has 'd refuse it'
	inside pkill -KILL git
	finish 137
	wait_until prints 0 held length
	hold git push origin main
	terminal_keys o
	wait_for_screen 'does not hold that request any more'
	assert_equal "$(remote_refs)" 'main=first old=first'

	terminal_keys C-l
	wait_for_screen 's asks: push to github.com/git/app.git: branch main'
	terminal_keys a
	wait_for_screen 'release it'
	screen_has "(main $(git rev-parse --short=7 old) -> $(git rev-parse --short=7 main)"
	terminal_keys o
	finish 0
	assert_equal "$(remote_refs)" 'main=second old=first'

	hold git push origin :old
	terminal_keys C-l
	wait_for_screen 'asks: push to github.com/git/app.git: delete branch old'
	terminal_keys a
	wait_for_screen 'refuse it'
	terminal_keys d
	finish 1
	assert_output_has 'the user refused it'
}

@test "the form offers ask, and whoever is attached is told how to release a push" {
	dashboard_start 100x30
	terminal_keys n
	wait_until screen_matches 'Push +default'
	terminal_keys Up Up Up Up Right
	wait_for_screen '--push ask'
	terminal_keys Escape

	lab_user agenttop run -n s --push ask -- git push origin main &>"$TEST_DIR/out" 3>&- &
	HELD=$!
	wait_until grep -q '^hint: ' "$TEST_DIR/out"
	eval "$(sed -n 's/.*release it with: //p' "$TEST_DIR/out")"
	finish 0
	assert_output_has 'agenttop: held until you answer: push to github.com/git/app.git: branch main'
	assert_equal "$(remote_refs)" 'main=second old=first'
}
