# browser.bats - test xdg-open in a session, `open --url` and `open --port`, with a script as the browser.

load helpers
load dashboard
load browser
load images
load fake_agent

setup() {
	common_setup
	browser_script
	write_server
	mkdir ~/bin
	# shellcheck disable=SC2016
	printf '#!/bin/sh\neval "$DO"\n' | tee ~/bin/gemini >~/bin/codex
	chmod +x ~/bin/*
	PATH=~/bin:$PATH
}

# signs_in ADDRESS [OPTION...]: a stand-in for Codex listens, asks, and ends once a file `over` is there.
signs_in() {
	agenttop run -n s "${@:2}" -e "ADDRESS=$1" \
		-e 'DO=./serve 1455 signed-in once; $BROWSER "$ADDRESS"; until [ -e over ]; do sleep 0.05; done' \
		-- codex >~/said 2>&1 3>&- &
	wait_until agenttop inspect s
}

ends() { touch over && wait $! && agenttop rm s && rm over; }

@test "an address is shown whole, and opens only on request, as one argument" {
	local address

	# shellcheck disable=SC2016
	address='https://example.test/$(touch${IFS}ran);x?a='$(printf %01500d 0)
	run -0 agenttop run -n s -- xdg-open "$address é"
	assert_output_has "asks to open $address%20%C3%A9"
	assert_output_has 'agenttop open s --url'
	asks s "$address%20%C3%A9"
	opened ''
	run -0 agenttop open s --url
	assert_output "$address%20%C3%A9"
	opened "$output"
	asks s ''
	run -1 agenttop open s --url
	assert_output_has 'not asking'
}

@test "a sign-in at a login host opens at once, with its port published until it ends" {
	signs_in "$SIGN_IN"
	wait_until fetched signed-in
	opened "$SIGN_IN"
	asks s ''
	wait_until session_is s .published '[]'
	wait_until stays_asleep 1.2 "$(session_field s .keeper_pid)"
	ends
}

@test "any other address asks: another host or page, no network, a denied host, nobody attached" {
	local address

	for address in "${SIGN_IN/.com/.com.evil.test}" "${SIGN_IN/oauth\/authorize/}" \
		"${SIGN_IN/localhost/evil.test}" "${SIGN_IN/https/http}" "$SIGN_IN&prompt=none" \
		"${SIGN_IN/oauth/data/oauth}" "${SIGN_IN/auth.openai.com/chatgpt.com}"; do
		signs_in "$address"
		wait_until asks s "$address"
		ends
	done
	signs_in "$SIGN_IN" --network none
	wait_until asks s "$SIGN_IN"
	ends
	agenttop config set network.deny auth.openai.com
	signs_in "$SIGN_IN"
	wait_until asks s "$SIGN_IN"
	ends
	agenttop config unset network.deny
	signs_in "$SIGN_IN" -d
	wait_until asks s "$SIGN_IN"
	session_is s .published '[]'
	opened ''
	agenttop open s --url
	fetched signed-in
}

@test "a profile of the user's may have login_hosts alone, or its exact pages" {
	local address=${SIGN_IN/auth.openai.com/id.test} file=~/.config/agenttop/profiles/codex.json

	install -D /dev/stdin "$file" <<<'{"providers": {"own": {"login_hosts": ["id.test"]}}}'
	signs_in "$address"
	wait_until opened "$address"
	ends
	echo '{"providers": {"own": {"sign_in_pages": ["https://id.test/start"]}}}' >"$file"
	: >~/opened
	signs_in "${address/oauth\/authorize/start}"
	wait_until opened "${address/oauth\/authorize/start}"
	ends
	echo '{"providers": {"own": {"sign_in_pages": ["id.test"]}}}' >"$file"
	run ! agenttop run -- codex
	assert_output_has 'is not an https address'
}

@test "a port with no server at localhost is not listed, and opens with a warning" {
	sed s/127.0.0.1/127.0.0.2/ serve | install /dev/stdin aside
	session s './aside 4000 aside; ./serve 3000 inside; echo ready'
	wait_for_log s ready
	session_is s .ports '[3000]'
	run -0 agenttop open s --port 4000
	assert_output_has 'nothing listens at localhost:4000'
	run -0 agenttop open s --port 3000
	assert_output http://localhost:3000/
}

@test "a sign-in does not open while another program has its port" {
	./serve 1455 other once 3>&-
	signs_in "$SIGN_IN"
	wait_until prints 'Address already in use' cat ~/said
	run -1 agenttop open s --url
	assert_output_has 'the sign-in returns to port 1455'
	opened ''
	prints other curl -s localhost:1455
	wait_until agenttop open s --url
	fetched signed-in
}

@test "with no display the address is shown to copy, and its port is published" {
	BROWSER='' signs_in "$SIGN_IN"
	wait_until prints "no display for a browser; the address is $SIGN_IN" cat ~/said
	prints signed-in curl -s localhost:1455
	BROWSER='' run -0 agenttop open s --url
	assert_output_has "$SIGN_IN"
	assert_output_has 'copy the address'
	opened ''
}

@test "the browser is ui.browser, else \$BROWSER, else xdg-open with a display; a failure is reported" {
	session s true
	offer() { agenttop exec s -- xdg-open https://a.test/ && wait_until asks s https://a.test/; }
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "xdg $1" >~/opened\n' | install /dev/stdin ~/bin/xdg-open
	offer
	BROWSER='' DISPLAY=:9 agenttop open s --url
	opened 'xdg https://a.test/'
	agenttop config set ui.browser "echo >~/opened first '%s' last"
	offer
	agenttop open s --url
	opened 'first https://a.test/ last'
	agenttop config set ui.browser false
	offer
	run -0 agenttop open s --url
	assert_output_has "the browser 'false' failed"
}

@test "a sign-in opens on the display of whoever is attached" {
	BROWSER='' agenttop run -d -n s -e "DO=read -r _; xdg-open '$SIGN_IN'; cat" -- codex
	terminal_start 80x24
	terminal_enter "BROWSER=$BROWSER agenttop attach s"
	wait_until shows_session s
	terminal_enter go
	wait_until opened "$SIGN_IN"
}

@test "at a terminal, the request is a line, or covers the first row of a full screen; of several, open asks" {
	terminal_start 100x24
	terminal_enter 'agenttop run -n s -- sh'
	wait_until shows_session s
	terminal_enter 'xdg-open https://a.test/'
	wait_for_screen $'\nagenttop: the session asks to open https://a.test/\nhint: '
	terminal_enter "printf '\\033[?1049h%s' fu ll"
	wait_for_screen full
	terminal_enter 'xdg-open https://b.test/'
	wait_until asks s 'https://a.test/ https://b.test/'
	wait_until screen_matches '^agenttop: an address waits: agenttop open s --url'
	screen_lacks 'asks to open'
	terminal_enter "printf '\\033[?1049l'; exit"
	wait_for_screen 'the session asked to open https://b.test/'
	wait_for_prompt
	terminal_enter "BROWSER=$BROWSER agenttop open s --url"
	wait_for_screen 'Open the newest, https://b.test/ ?'
	opened ''
	terminal_enter y
	wait_until opened https://b.test/
}

@test "a session's localhost opens through a published port, and never as the host's" {
	./serve 3000 host once 3>&-
	session s './serve 3000 inside; xdg-open http://0.0.0.0:3000/page' --network none
	wait_until asks s http://0.0.0.0:3000/page
	run -0 agenttop open s --url
	assert_output "http://localhost:$(session_field s '.published[0].host_port')/page"
	fetched inside
	run -0 agenttop open s --port 3000
	fetched $'inside\ninside'
	session_is s '.published | length' 1
	run -2 agenttop open s --port web
	agenttop run -n ended -- xdg-open http://localhost:3000/
	run -1 agenttop open ended --url
	assert_output_has 'has ended'
	prints host curl -s localhost:3000
}

@test "only http and https addresses are taken, whatever writes to the FIFO" {
	local address

	session s true
	for address in file:///etc/passwd page.html $'https://a.test/\nhttps://b.test/'; do
		run -1 agenttop exec s -- xdg-open "$address"
		assert_output_has 'one http or https address'
	done
	printf '%s\n' file:///etc/passwd https://good.test@evil.test/ $'https://a.test/\e[2J' \
		http://2130706433/ https://last.test/ | agenttop exec s -- tee /.agenttop/bin/.addresses
	wait_until asks s https://last.test/
	prints malformed session_field s .attention
}

@test "a flood is rate-limited, for items and for the browser" {
	# shellcheck disable=SC2016
	session s 'yes https://a.test/ | head -20000 | nl -s "" -w1 | sed -E "s/([0-9]+)(.*)/\2\1/" >/.agenttop/bin/.addresses'
	wait_until prints 'asks too often' session_field s .attention
	asks s "$(echo https://a.test/{1..5})"
	agenttop run -n b -e "DO=for i in 1 2 3 4 5 6; do
		xdg-open '$SIGN_IN'\$i; until [ -e next ]; do sleep 0.02; done; rm next; done" -- codex 3>&- &
	for i in 1 2 3; do
		wait_until prints url_opened sh -c "agenttop events b | grep url_opened | sed -n ${i}p"
		touch next
	done
	wait_until asks b "${SIGN_IN}4"
	assert_equal "$(wc -l <~/opened)" 3
}

@test "xdg-open works on an image, also as root and after a restart" {
	small_root ~/image
	agenttop run -n s --image ~/image --root -- xdg-open https://a.test/
	asks s https://a.test/
	agenttop open s --url
	agenttop start s
	wait_until asks s https://a.test/
}

@test "Gemini gets a display variable only if the host has a browser" {
	run -0 agenttop run -e DO=env -- gemini
	assert_output_has MIR_SOCKET=
	BROWSER='' run -0 agenttop run -e DO=env -- gemini
	refute_output_has MIR_SOCKET=
}

@test "the dashboard shows an address whole before it opens, and opens a listed port on one key" {
	local address

	address=https://example.test/$(printf %0400d 0)end
	session s "xdg-open $address"
	dashboard_start 100x24 "BROWSER=$BROWSER"
	wait_until screen_matches 's +◆ url .*asks to open https://'
	wait_for_screen 'O browse'
	terminal_keys O
	wait_for_screen 'y open it'
	assert_contains "$(terminal_screen | tr -d ' \n')" "$address"
	terminal_keys y
	wait_until opened "$address"
	screen_lacks PORTS
	agenttop exec s -- ./serve 3000 first
	wait_until screen_matches 'PORTS.* 3000 '
	terminal_keys O
	wait_until fetched first
	agenttop exec s -- ./serve 8080 second
	wait_for_screen 3000,8080
	prints 3000,8080 agenttop list
	answer O 'Open port:' 8080
	wait_until fetched $'first\nsecond'
}

@test "list leaves out an agent's ephemeral ports, and inspect has them" {
	session plain true
	user_profile worker <<<'{"command": ["cat"]}'
	agenttop agent worker -d -n agent --no-checkpoints
	for name in plain agent; do
		agenttop exec $name -- ./serve 3000 page
		agenttop exec $name -- ./serve 40000 helper
	done
	assert_matches "$(agenttop list | grep ^plain)" ' 3000,40000 '
	assert_matches "$(agenttop list | grep ^agent)" ' 3000 '
	session_is agent .ports "[3000,40000]"
}

@test "list shows the ports of the 12 latest sessions, and of those with a published port" {
	session old true
	agenttop exec old -- ./serve 3000 old
	assert_matches "$(agenttop list)" 'PORTS.* 3000 '
	wait_until session_is old .state idle
	for i in {1..12}; do agenttop run -d -n "s$i" -- cat 3>&-; done
	agenttop exec s12 -- ./serve 8080 new
	assert_matches "$(agenttop list | grep ^old)" ' dev +- '
	agenttop open old --port 3000
	agenttop run -d -n agent -e DO=cat -- codex
	assert_matches "$(agenttop list | grep ^old)" ' 3000 '
	assert_matches "$(agenttop list | grep ^s12)" ' 8080 '
}

@test "a dashboard with no display copies the address, and publishes its port" {
	session s "./serve 1455 signed-in once; xdg-open '$SIGN_IN'"
	dashboard_start 60x24 BROWSER=
	terminal set -g set-clipboard on
	wait_for_screen 'O browse'
	terminal_keys O
	wait_for_screen 'y copy it'
	terminal_keys y
	wait_for_screen 'Copied, if'
	assert_equal "$(terminal show-buffer)" "$SIGN_IN"
	assert_contains "$(terminal_screen | tr -d ' \n')" "$SIGN_IN"
	prints signed-in curl -s localhost:1455
	opened ''
}
