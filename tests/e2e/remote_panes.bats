# remote_panes.bats - test the Processes, Policy, Events and Jobs panes for a host's session.

load helpers
load dashboard_hosts

setup() {
	machines_setup
	agenttop config set ui.hosts one
}

pane_has() { wait_until prints "$1" pane_text; }

@test "processes, policy and events are the host's, not those of a namesake here" {
	agenttop run -n api -- true
	on one agenttop run -d -n api --allow-host far.example -- sh -c 'sleep 901 & sleep 902'
	dashboard_start 120x40
	answer / Filter: api@one
	wait_for_screen '─ api@one '
	terminal_keys 4
	pane_has '├─ sleep 901'
	pane_has "the sandbox's init"
	terminal_keys 6
	pane_has 'Can change   ~/project'
	pane_has "~ (agenttop's, not your files)"
	pane_has far.example
	terminal_keys 7
	pane_has created
	refute_contains "$(pane_text)" ended
	on one agenttop exec api -- echo later
	pane_has 'command=["echo","later"]'
	on one agenttop stop api --force
	pane_has ended
	terminal_keys 4
	pane_has 'No process is left.'
}

@test "an mcp session's jobs are listed, with the chosen one's log" {
	local job

	mkfifo ~/requests
	on one agenttop mcp -n tools 0<>~/requests >~/replies 3>&- &
	for job in 'echo first-$((6 * 7)); sleep 903' 'echo second-$((6 * 7)); exit 3'; do
		jq -cn --arg job "$job" '{jsonrpc: "2.0", id: $job, method: "tools/call",
			params: {name: "bash", arguments: {command: $job, background: true}}}' >~/requests
		wait_until grep -qF "$job" ~/replies
	done
	dashboard_start 120x40
	pane_has second-42
	pane_has 'exit 3  '
	screen_lacks first-42
	terminal_keys J
	pane_has first-42
}

# fake_host ANSWER: lists the host's real sessions, and gives every report that answer.
fake_host() {
	on one agenttop run -d -n api -- sleep 904
	stand_in one <<-END
		#!/usr/bin/env python3
		import json, os, struct, sys
		record = json.load(open("$TEST_DIR/one/storage/state/sessions/api/record.json"))
		replies = {"sessions": {"sessions": [record]}, "usage": {"usage": {}, "reports": True},
		           "report": {"answer": $1}}
		print("agenttop-serve 1 0.1.0", flush=True)
		while header := sys.stdin.buffer.read(8):
		    query = json.loads(sys.stdin.buffer.read(struct.unpack("<4xI", header)[0]))
		    if query.get("about") in replies:
		        data = json.dumps({"id": query["id"], **replies[query["about"]]}).encode()
		        os.write(1, struct.pack("<BBxxI", 1, 64, len(data)) + data)
	END
	dashboard_start 120x40
	wait_for_screen '─ api@one '
}

@test "a host's report is only text, and its process tree ends" {
	fake_host '[{"pid": 5, "parent": 0}, {"pid": 6, "parent": 5, "command": "\x1b]0;title\x07shown"},
		{"pid": 5, "parent": 6}, {"pid": 7, "parent": 7, "event": "odd"}, 3, None]'
	terminal_keys 4
	pane_has shown
	terminal_keys 6
	pane_has Credentials
	terminal_keys 7
	pane_has odd
	refute_contains "$(terminal display -p '#{pane_title}')" title
}
