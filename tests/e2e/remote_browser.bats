# remote_browser.bats - test opening another machine's addresses here, with a script as the browser.

load helpers
load dashboard_hosts
load browser

setup() {
	machines_setup
	browser_script nsenter --target "$LAB_PID" --user --net --preserve-credentials
	on one write_server
	ssh one 'cd project && ~/.local/bin/agenttop run -d -n s -- cat'
}

asks_to_sign_in() {
	on one agenttop exec s -- sh -c "./serve 1455 signed-in once; xdg-open '$SIGN_IN'"
	wait_until on one asks s "$SIGN_IN"
}

is_forwarded() { [[ $(lab_admin ss -Hltn "sport = $1") ]]; }

@test "-H open --url signs in from this machine, and --port forwards until it is interrupted" {
	asks_to_sign_in
	run -0 agenttop -H one open s --url
	opened "$SIGN_IN"
	fetched signed-in
	wait_until refute is_forwarded 1455
	run -1 agenttop -H one open s --url
	assert_output_has 'not asking'
	on one agenttop exec s -- ./serve 3000 page
	agenttop -H one open s --port 3000 3>&- &
	wait_until fetched $'signed-in\npage'
	kill $!
	wait_until refute is_forwarded 3000
	run -0 agenttop -H one net host-port s 5432
	on one session_is s .host_ports '["5432:5432"]'
}

@test "a dashboard opens a remote session's address and its listed port" {
	asks_to_sign_in
	agenttop config set ui.hosts one
	dashboard_start 120x30 "BROWSER=$BROWSER"
	wait_for_screen 'asks to open'
	terminal_keys O
	wait_for_screen 'y open it'
	terminal_keys y
	wait_until fetched signed-in
	wait_until refute is_forwarded 1455
	on one agenttop exec s -- ./serve 3000 page
	wait_until screen_matches 'PORTS.* 3000 '
	terminal_keys O
	wait_until fetched $'signed-in\npage'
}

@test "through -H, a sign-in and a dashboard name the command to run here, and open nothing there" {
	on one agenttop config set ui.browser "touch $TEST_DIR/opened-there"
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nxdg-open "$ADDRESS"; cat\n' | install /dev/stdin "$TEST_DIR/one/.local/bin/codex"
	terminal_start 160x30
	terminal_enter "PATH=$PATH agenttop -H one run -p project -n c -e 'ADDRESS=$SIGN_IN' -- codex"
	wait_for_screen 'run on your own machine: agenttop -H one open c --url'
	on one session_is c .published '[]'
	terminal_keys "C-\\"
	wait_for_screen detached
	wait_for_prompt
	terminal_enter "clear; PATH=$PATH agenttop -H one"
	wait_for_screen 'O browse'
	terminal_keys O
	wait_for_screen 'away from your browser'
	screen_has 'agenttop -H one open c --url'
	on one asks c "$SIGN_IN"
	refute test -e "$TEST_DIR/opened-there"
	on one agenttop open c --url
	test -e "$TEST_DIR/opened-there"
}

@test "a dashboard publishes a remote session's port on this machine, while it is open" {
	on one agenttop exec s -- ./serve 3000 page
	on one agenttop exec s -- ./serve 3001 other
	agenttop config set ui.hosts one
	dashboard_start 140x30
	wait_for_screen '─ s@one '
	terminal_keys 3
	wait_for_screen 'Listening on 3000'
	answer P 'Publish [HOSTPORT:]PORT' 4100:3000
	wait_for_screen 'port 3000 is published at 127.0.0.1:4100'
	wait_for_screen "one's localhost:3000 → 3000"
	answer P 'Publish [HOSTPORT:]PORT' 4100:3001
	wait_for_screen '✗ forward port 4100 of this machine to one'
	assert_equal "$(lab_admin curl -sS http://127.0.0.1:4100)" page
	terminal_keys q
	wait_until refute is_forwarded 4100
}
