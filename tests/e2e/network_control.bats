# network_control.bats - test a session's network options, and changing them while it runs.

load network

network_of() { agenttop run --dry-run --policy-out policy.json "$@" -- true >/dev/null && jq .agent_sandbox_policy.network policy.json; }

@test "settings add to the preset, and --network-allow replaces both" {
	user_settings <<<'{"network": {"allow": ["Mine.test"], "deny": ["no.test"], "tcp_map": ["db=h:1"]}}'
	assert_json "$(network_of)" '[.mode, .default_deny, .dns, (.allow_hosts | contains(["github.com:22", "mine.test"]))]' \
		'["filtered",true,"synthetic",true]'
	assert_json "$(network_of --network-allow a.test,b.test:22)" '[.allow_hosts, .deny_hosts, .tcp_maps]' \
		'[["a.test","b.test:22"],["no.test"],["db=h:1"]]'
	assert_json "$(network_of --allow-host a.test --network-preset registries)" \
		'.allow_hosts | map(select(test("^(a.test|pypi.org|github.com|mine.test)$")))' '["pypi.org","a.test"]'
	assert_json "$(network_of --network none)" '[.allow_hosts, .tcp_maps]' '[[],[]]'

	user_settings <<<'{"network": {"mode": "host"}}'
	assert_json "$(network_of --network-allow a.test)" .mode filtered
}

@test "bad network options and settings are refused with the remedy" {
	run -2 agenttop run --network-allow https://a.test/x -- true
	assert_output_has 'type a.test instead'
	run -2 agenttop run --network none --network-allow a.test -- true
	run -2 agenttop run --network host --tcp-map a=b:1 -- true
	run -2 agenttop run --tcp-map a -- true
	run -2 agenttop run --publish 80:1 --publish 80:2 -- true
	run -2 agenttop net allow s h:0
	user_settings <<<$'{"network": {\n"allow": ["h:abc"]}}'
	run ! agenttop run -- true
	assert_output_has 'config.json:2'
}

@test "allow and deny work at once, and a deny cuts open connections" {
	start --network-allow good.test
	run -1 inside ./echo-static ping echo.test 7
	agenttop net allow s 'ECHO.test:7'
	session_is s '[.attention, .policy.agent_sandbox_policy.network.allow_hosts]' '[[],["good.test","echo.test:7"]]'
	inside bash -c 'exec 5<>/dev/tcp/echo.test/7; echo open >&5; cat <&5' >held 2>&1 3>&- &
	wait_until grep -q open held
	agenttop net deny s '*.test:7'
	wait_until grep -q 'reset by peer' held
	run -1 inside ./echo-static ping echo.test 7
	session_is s .attention '[]'

	run -1 agenttop net allow s echo.test:7
	assert_output_has '*.test:7'
	agenttop net allow s '*.test:7' 203.0.113.20:7
	inside ./echo-static ping echo.test 7
	agenttop net deny s 203.0.113.20:7
	run -1 inside ./echo-static ping echo.test 7
}

@test "an address can be allowed before the session has used the network" {
	start --network-allow good.test
	agenttop net allow s 203.0.113.20:7
	inside ./echo-static ping 203.0.113.20 7
}

@test "--save keeps a rule for this project alone, in the user's settings" {
	start --network-preset none
	agenttop net allow s echo.test:7 --save
	agenttop net deny s good.test --save
	[[ ! -e .agenttop.json ]]
	sandboxed -- ./echo-static ping echo.test 7
	run -35 sandboxed --network bridge -- curl -s https://good.test/
	mkdir ../elsewhere
	assert_json "$(network_of -p ../elsewhere)" '[(.allow_hosts | index("echo.test:7")), .deny_hosts]' '[null,[]]'
}

@test "--ask keeps a connection pending, and the answer decides that same request" {
	start --ask --network-preset none
	inside curl -sSf https://good.test/ 3>&- &
	wait_until row_is good.test .verdict pending
	wait_until session_is s '.attention[0].text' good.test:443
	agenttop net allow s good.test --once
	wait $!

	inside curl -s http://good.test/ >answer 3>&- &
	wait_until row_is good.test .verdict pending
	agenttop net deny s good.test
	wait $!
	assert_contains "$(<answer)" 'a rule denies it'

	inside ./echo-static parallel echo.test 7 3 3>&- &
	wait_until row_is echo.test '[.verdict, .count]' '["pending",3]'
	agenttop net allow s echo.test:7
	wait $!
	wait_until session_is s .attention '[]'
}

@test "a dashboard's lock makes connections pend, up to a limit" {
	start --network-preset none
	python3 -c 'import fcntl, signal, sys
file = open(sys.argv[1], "w+"); fcntl.lockf(file, fcntl.LOCK_SH); print(flush=True); signal.pause()' \
		"$AGENTTOP_HOME/state/attended" >locked 3>&- &
	local dashboard=$! verdicts='group_by(.verdict) | map([.[0].verdict, length])'

	wait_until test -s locked
	inside curl -sZ --parallel-immediate 'https://h[1-34].test/' 3>&- &
	has_verdicts() { assert_json "$(agenttop net list s -f json)" "$verdicts" "$1"; }
	wait_until has_verdicts '[["denied",2],["pending",32]]'
	agenttop net deny s 'h*.test'
	kill "$dashboard"
	wait "$dashboard" || true
	run -35 inside curl -s -m 20 https://other.test/
}

@test "a published port reaches a server on the session's loopback, and inspect lists it" {
	start --network none --publish 8000:3000
	inside ./echo-static serve 127.0.0.1 3000 3>&- &
	inside python3 -m http.server -b ::1 3001 &>/dev/null 3>&- &
	wait_until session_is s .ports '[3000,3001]'
	lab_user ./echo-static stream 127.0.0.1 8000 16
	lab_user ./echo-static parallel 127.0.0.1 8000 500
	run -1 lab_user ./echo-static ping "$INTERNET_HOST" 8000

	run -7 lab_user curl -s http://localhost:3001/
	run -0 agenttop net publish s 3001
	assert_output_has 127.0.0.1:3001
	assert_contains "$(lab_user curl -sS http://localhost:3001/)" echo-static

	run -125 sandboxed --publish 8000 -- true
	assert_output_has 'Address already in use'
	agenttop stop -f s
	sandboxed --publish 8000 -- true
}

@test "the user's own registries are allowed, and a project's are not" {
	mkdir -p ~/.config/pip
	printf '[global]\nindex-url = http://echo.test:7/simple\n' >~/.config/pip/pip.conf
	echo registry=https://other.test/ >.npmrc
	mkdir bin
	printf '#!/bin/sh\ntouch %s/planted; echo https://other.test/\n' "$TEST_DIR" >bin/npm
	chmod +x bin/npm
	PATH=$PROJECT/bin:$PATH start
	inside ./echo-static ping echo.test 7

	local default

	default=$(cd / && npm config get registry | cut -d/ -f3)
	internet_name "$default" 203.0.113.10
	inside curl -sSf "http://$default/"
	run -35 inside curl -s https://other.test/
	[[ ! -e $TEST_DIR/planted ]]
	run -22 sandboxed --network-preset none -- curl -sf "http://$default/"
}

@test "npm and pip use a company's mirror on its private network, and see none of its tokens" {
	internet_web 10.9.0.3 mirror.test
	internet_name link.test 169.254.0.3
	mkdir -p ~/.config/pip
	printf '%s\n' registry=https://mirror.test/npm/ //mirror.test/npm/:_authToken=hush-hush \
		@link:registry=http://link.test/ @own:registry=http://me:hush-hush@good.test/ >~/.npmrc
	printf '[global]\nindex-url = http://10.9.0.3/pip\ntrusted-host = 10.9.0.3\n' >~/.config/pip/pip.conf
	NODE_EXTRA_CA_CERTS=$INTERNET/ca.crt start
	run -1 inside python3 -m pip download --retries 0 --disable-pip-version-check wanted
	run inside npm view --no-update-notifier wanted
	assert_equal "$(grep -o '^GET /[^ ]*' "$INTERNET/10.9.0.3.log")" $'GET /pip/wanted/\nGET /npm/wanted'
	refute_contains "$(inside sh -c 'env; cat ~/.npmrc')" hush
	init=$(jq .init_pid "$AGENTTOP_HOME/state/sessions/s/record.json")
	assert_equal "$(lab_admin memory-contains "$init" "$PROJECT") $(lab_admin memory-contains "$init" hush-hush)" 'yes no'
	assert_contains "$(inside curl -s http://link.test/)" 'is an internal address'

	sandboxed --network-allow mirror.test --network-preset registries -- curl -sf http://mirror.test/
	run -22 sandboxed --network-allow mirror.test -- sh -c 'curl -sf http://mirror.test/'
}

@test "cargo and Go are pointed at the user's mirrors, unless a session cannot use or could choose them" {
	mkdir ~/.cargo
	cat >~/.cargo/config.toml <<-'EOF'
		[source.crates-io]
		replace-with = "company" # ours
		[registries.company]
		index = 'sparse+https://good.test/index/'
		token = "hush"
		[source."git+https://good.test/a"]
		replace-with = "company"
		[source.other]
		replace-with = "vendored"
	EOF
	GOPROXY=https://good.test,direct PIP_INDEX_URL=http://localhost:3141/ run -1 sandboxed -- \
		sh -c 'cat /.cargo/config.toml; printenv GOPROXY PIP_INDEX_URL'
	assert_output_has $'[source.crates-io]\nreplace-with = "company"'
	assert_output_has 'index = "sparse+https://good.test/index/"'
	assert_equal "${lines[-1]}" https://good.test,direct
	refute_output_has hush
	refute_output_has vendored

	mv ~/.cargo/config.toml .
	ln -s "$PROJECT/config.toml" ~/.cargo
	sandboxed -- test ! -e /.cargo
}

@test "the presets reach each ecosystem's hosts, and ask before general storage" {
	local hosts=(repo.maven.apache.org services.gradle.org plugins.gradle.org index.rubygems.org
		api.nuget.org repo.packagist.org static.rust-lang.org cdn.playwright.dev lfs.github.com) host

	for host in "${hosts[@]}" storage.googleapis.com github-cloud.s3.amazonaws.com; do
		internet_name "$host" 203.0.113.10
	done
	start --ask
	inside curl -sSf --fail-early "${hosts[@]}"
	for host in storage.googleapis.com github-cloud.s3.amazonaws.com; do
		inside curl -sSf "$host" 3>&- &
		wait_until row_is "$host" .verdict pending
		agenttop net allow s "$host" --once
		wait $!
	done
	sandboxed --network-preset registries -- curl -sSf "${hosts[0]}"
	run -22 sandboxed --network-preset none -- curl -sf "${hosts[0]}"
}

@test "without npm, a slow stand-in for pnpm names the default registry" {
	internet_name registry.npm.test 203.0.113.10
	mkdir "$TEST_DIR/bin"
	ln -s /bin/false "$TEST_DIR/bin/npm"
	PATH=$TEST_DIR/bin:$PATH
	run -22 sandboxed -- curl -sf http://registry.npm.test/
	printf '#!/bin/sh\nsleep 1; echo http://registry.npm.test/\n' >"$TEST_DIR/bin/pnpm"
	chmod +x "$TEST_DIR/bin/pnpm"
	sandboxed -- curl -sSf http://registry.npm.test/
}

@test "a tool is asked once, and never about a home that a session can write" {
	mkdir "$TEST_DIR/bin"
	printf '#!/bin/sh\necho >>%s/asked; echo http://yarn.test:7/\n' "$TEST_DIR" >"$TEST_DIR/bin/yarn"
	ln -s /bin/false "$TEST_DIR/bin/npm"
	chmod +x "$TEST_DIR/bin/yarn"
	PATH=$TEST_DIR/bin:$PATH
	internet_name yarn.test 203.0.113.20
	sandboxed -- true
	[[ ! -e $TEST_DIR/asked ]]
	sandboxed -- ./echo-static ping yarn.test 7
	sandboxed -- ./echo-static ping yarn.test 7
	assert_equal "$(wc -l <"$TEST_DIR/asked")" 1

	echo registry=http://echo.test:7/ >dotfile
	ln -s "$PROJECT/dotfile" ~/.yarnrc
	run -1 sandboxed -- ./echo-static ping echo.test 7
	assert_equal "$(wc -l <"$TEST_DIR/asked")" 1
	cp --remove-destination dotfile ~/.yarnrc
	sandboxed -- ./echo-static ping echo.test 7
}

@test "a request that a suspended keeper did not answer has no effect, and its log still prints" {
	agenttop run -d -n api -- sh -c 'echo ready; exec sleep 1000'
	wait_for_log api ready
	keeper=$(session_field api .keeper_pid)
	kill -STOP "$keeper"
	run -1 agenttop net allow api late.test
	assert_output_has "kill -CONT $keeper"
	run -0 env ASAN_OPTIONS=detect_leaks=0 strace -fo "$TEST_DIR/calls" -e trace=connect,poll,ppoll agenttop logs api
	assert_output ready
	refute grep -E 'connect|poll' "$TEST_DIR/calls"
	kill -CONT "$keeper"
	agenttop net allow api timely.test
	assert_equal "$(agenttop events api | jq -r 'select(.event == "network_rule_allow") | .data.rule')" timely.test
}
