# sign_in.bats - test the real agents' browser sign-ins, with sign_in.py and a script as the browser.

load ../e2e/helpers
load ../e2e/internet

export WAIT_SECONDS=90

setup_file() {
	local name names=(auth.openai.com chatgpt.com)

	internet_start
	for name in "${names[@]}"; do
		internet_name "$name" 203.0.113.81
	done
	internet_serve 203.0.113.81 443 python3 "$BATS_TEST_DIRNAME/sign_in.py" 203.0.113.81 \
		"$(internet_certificate "${names[@]}")"
	export PATH=$SOURCE_DIR/build/agents/node/bin:$SOURCE_DIR/build/agents/node_modules/.bin:$PATH
}

setup() {
	common_setup
	git init -q
	install /dev/stdin ~/browser <<-'END'
		#!/bin/sh
		echo "$1" >>~/opened
		curl -sSL "$1" >~/page 2>&1
	END
	export BROWSER=~/browser
}

teardown() {
	terminal_screen || true
	cat ~/opened "$INTERNET/servers" || true
	common_teardown
}

# starts COMMAND...: types it at a terminal on the lab's network.
starts() {
	terminal_start 120x40
	terminal_enter "PATH=$PATH BROWSER=$BROWSER nsenter --target $LAB_PID --user --mount --net \
--preserve-credentials --wd=$PROJECT unshare --map-user $EUID --map-group ${GROUPS[0]} $*"
}

is_published() { session_is s '.published | length' "$1"; }

@test "codex login completes with no flag" {
	run -0 lab_user agenttop run -- codex login
	assert_output_has 'Successfully logged in'
	run -0 lab_user agenttop run -- codex login status
	assert_output_has 'Logged in using ChatGPT'
}

@test "codex signs in from its own interface, and the port is withdrawn" {
	starts agenttop agent codex -n s
	wait_for_screen 'Sign in with ChatGPT'
	wait_until session_is s .state blocked
	terminal_keys Enter
	wait_for_screen 'Signed in with your ChatGPT account'
	wait_until is_published 0
	prints network_withdrawn agenttop events s
}

@test "claude opens its sign-in, with the port published" {
	starts agenttop run -n s -- claude auth login
	wait_until prints /oauth/authorize cat ~/opened
	is_published 1
}

@test "gemini opens its sign-in, with the port published" {
	starts agenttop agent gemini -n s --yolo
	wait_for_screen 'Sign in with Google'
	wait_until session_is s .state blocked
	terminal_keys Enter
	wait_for_screen 'continue?'
	terminal_keys Enter
	wait_until prints https://accounts.google.com/ cat ~/opened
	is_published 1
}
