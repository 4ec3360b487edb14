# remote_files.bats - test `cp` and pasted pictures for a session on another machine.
# shellcheck disable=SC2088 # agenttop expands a pasted ~

load helpers
load clipboard
load dashboard
load pictures
load remote

setup_file() {
	machines_start
	display_start
}

setup() {
	machines_setup
	agent_program "$TEST_DIR/one/project"
	on one agenttop run -d -n far -- ./codex
	make_picture ~/shot.png 500
	clipboard_set image/png ~/shot.png
}

teardown() {
	machines_teardown
	common_teardown
}

pasted_is() { on one agenttop exec far -- cat "$(last_pasted)" | cmp - "$1"; }

@test "cp has its host path on this machine, and the host's errors come back" {
	mkdir tree
	cp ~/shot.png tree
	agenttop -H one cp tree far:/tmp
	on one agenttop exec far -- cat /tmp/tree/shot.png | cmp - ~/shot.png
	agenttop cp -H one far:/tmp/tree back
	diff -r tree back
	run -1 agenttop -H one cp tree far:/usr
	assert_output_has 'Read-only file system'
	run -1 agenttop -H one cp tree unknown:
	assert_output_has "'agenttop -H one list"
	on one agenttop stop far --force
	agenttop -H one cp far:codex .
	[[ -x codex ]]
}

@test "a host that is older, or that names files outside the copy, writes nothing here" {
	stand_in one <<-'END'
		#!/usr/bin/env python3
		import json, os, struct, sys
		def send(kind, data):
		    os.write(1, struct.pack("<BBxxI", 1, kind, len(data)) + data)
		def receive():
		    return json.loads(sys.stdin.buffer.read(struct.unpack("<4xI", sys.stdin.buffer.read(8))[0]))
		print("agenttop-serve 1 0.1.0", flush=True)
		if receive()["session"] == "old":
		    sys.exit(send(65, b'{"text": "unknown"}'))
		send(64, b"{}")
		name = receive()["get"]
		send(96, b'{"name": "chosen", "folder": true, "mode": 493}')
		receive()
		send(96, json.dumps({"name": name, "mode": 420}).encode())
		for kind in 97, 98, 98:
		    send(kind, b"")
		sys.stdin.buffer.read()
	END
	run -1 agenttop -H one cp old:file .
	assert_output_has 'needs a newer agenttop on one'
	run -1 agenttop -H one cp far:../escaped copy
	assert_output_has 'invalid message'
	[[ ! -e escaped ]]
	agenttop -H one cp far:plain second
	assert_equal "$(find . -mindepth 1 | sort | xargs)" './copy ./second ./second/plain'
}

@test "an attach pastes this machine's clipboard and files, over its one connection" {
	local before

	terminal_start 80x24 agenttop -H one attach
	wait_for_screen ready
	before=$(logins one)
	terminal_send 'a\026b'
	terminal_drop ~/shot.png
	gets 'a</tmp/X-clipboard.png>b</tmp/X-shot.png>'
	pasted_is ~/shot.png
	assert_equal "$(logins one)" "$before"
	make_picture "$TEST_DIR/one/theirs.png"
	terminal_drop '~/theirs.png'
	gets 'a</tmp/X-clipboard.png>b</tmp/X-shot.png><~/theirs.png>'
}

@test "a shell on the host gets Ctrl-V as it is" {
	terminal_start 80x24 agenttop -H one exec far -- sh -c 'stty raw; echo shell; head -c1 | od -An -tx1; cat'
	wait_for_screen shell
	terminal_keys C-v
	wait_for_screen 16
}

# types_and_attaches: in a dashboard that shows the session.
types_and_attaches() {
	wait_for_screen ready
	terminal_keys t
	wait_for_screen 'stop typing'
	terminal_send 'a\026b'
	gets 'a</tmp/X-clipboard.png>b'
	terminal_keys "C-\\"
	wait_until screen_lacks 'stop typing'
	terminal_keys Enter
	wait_until screen_lacks NAME
	wait_for_screen ready
	terminal_keys C-v
	gets 'a</tmp/X-clipboard.png>b</tmp/X-clipboard.png>'
	pasted_is ~/shot.png
}

@test "this machine's dashboard pastes into a host's session" {
	agenttop config set ui.hosts one
	dashboard_start
	types_and_attaches
}

@test "the host's own dashboard pastes this machine's picture" {
	terminal_start 120x30 agenttop -H one
	types_and_attaches
}
