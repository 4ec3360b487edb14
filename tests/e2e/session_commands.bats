#!/usr/bin/env bats
# session_commands.bats - test `list`, `inspect`, `wait`, `stop` and `rm`.

load helpers

idle() { agenttop run -d -n "$1" "${@:2}" -- sleep 1000 >/dev/null; }

# Ignores SIGTERM, from the moment that this returns.
ignoring_term() {
	agenttop run -d -n "$1" -- sh -c 'trap "" TERM HUP; echo ready; exec sleep 1001' >/dev/null
	wait_for_log "$1" ready
}

has_lines() { (($(wc -l <"$1") >= $2)); }
last_list_is() { assert_json "$(tail -n 1 changes)" 'map(.name)' "$1"; }

@test "list shows running sessions, newest first, in each format" {
	idle old
	idle new
	run -3 agenttop run -n over -- sh -c 'exit 3'

	run -0 agenttop list -f plain
	assert_output $'new\nold'
	run -0 agenttop list -a -f json
	assert_json "$output" 'map([.name, .status, .exit_code])' \
		'[["over","exited",3],["new","running",null],["old","running",null]]'
	run -0 agenttop
	assert_matches "${lines[0]}" '^NAME +ID +STATUS '
	assert_matches "${lines[1]}" '^new +[0-9a-f]{12} +running .*~/project +sleep 1000 '
	assert_equal "${#lines[@]}" 3
}

@test "the table fits a narrow terminal, with wide characters and without a session's controls" {
	mkdir 日本語のとても長いプロジェクトの名前
	agenttop run -d -n wide -p 日本語の* -- sh -c 'sleep 1000' $'\e[2J and many more words'
	terminal_start 60x10
	terminal_enter 'agenttop list'
	wait_for_screen running
	run terminal_screen
	assert_equal "${lines[0]}" 'host$ agenttop list'
	assert_matches "${lines[2]}" '^wide +running .*\.\.[^ ]*の名前 +sh -c .*\.\.$'
	wait_until prints $'..\nhost$' terminal_screen
}

@test "an exit that no client saw is counted until its log is read" {
	agenttop run -d -n unseen -- sh -c 'until [ -e gate ]; do sleep 0.02; done'
	touch gate
	wait_until session_is unseen .status exited
	run -0 --separate-stderr agenttop list
	assert_output "1 ended session needs attention: agenttop list --all"
	agenttop logs unseen
	session_is unseen .attention '[]'
}

@test "list --watch prints a line at each change, and ends with its reader" {
	agenttop list --watch >changes 3>&- &
	wait_until has_lines changes 1
	last_list_is '[]'
	idle api
	wait_until last_list_is '["api"]'
	kill -KILL "$(session_field api .keeper_pid)"
	wait_until last_list_is '[]'
	assert_equal "$(uniq -d changes)" ""
	run -0 timeout 30 sh -c 'agenttop list --watch | head -n 1'
}

@test "damaged and foreign records break neither list nor rm" {
	idle good
	cd "$(dirname "$(find "$AGENTTOP_HOME" -type d -name good -path '*sessions*')")"
	mkdir empty cut foreign newer 'not a name'
	head -c 40 good/record.json >cut/record.json
	echo '{"version": 1, "name": 7}' >foreign/record.json
	jq '.version = 999' good/record.json >newer/record.json
	touch plain-file

	run -0 agenttop list -a -f json
	assert_json "$output" 'map(select(.status == "lost" and .reason).name) | sort' \
		'["cut","empty","foreign","newer"]'
	run -0 agenttop list -a
	run -0 agenttop inspect cut
	agenttop rm --ended
	run -0 agenttop list -a -f plain
	assert_output good
}

@test "inspect finds a session by a prefix of its id, and adds the policy and logs" {
	agenttop run -n api --log-size 4 -- printf 0123456789
	run -0 agenttop inspect "$(session_field api '.id[:6]')"
	assert_json "$output" '[.name, .logs.stdout]' '["api",{"start":6,"end":10}]'
	assert_json "$output" .policy.agent_sandbox_policy.repo_root "$PROJECT"
	run -1 agenttop inspect apj
	assert_output_has "did you mean api?"
}

@test "wait gives the command's status, or 124 when its own time runs out" {
	agenttop run -d -n job -- sh -c 'until [ -e gate ]; do sleep 0.02; done; exit 7'
	run -124 agenttop wait job --timeout 50ms
	session_is job .status running
	agenttop wait job 3>&- &
	touch gate
	assert_exits 7 $!
	run -7 agenttop wait job --timeout 0
}

@test "wait ends when the keeper is killed, and times out when it is suspended" {
	idle job
	keeper=$(session_field job .keeper_pid)
	kill -STOP "$keeper"
	run -124 agenttop wait job --timeout 50ms
	agenttop wait job 2>messages 3>&- &
	kill -KILL "$keeper"
	assert_exits 1 $!
	assert_contains "$(<messages)" lost
}

# gated NAME STATUS: a session that exits once the file NAME exists.
gated() { agenttop run -d -n "$1" -- sh -c "until [ -e $1 ]; do sleep 0.02; done; exit $2"; }

# reporter NAME: a session that reports each state that it is sent.
reporter() {
	agenttop run -d -n "$1" -- sh -c \
		's=working; while printf "\033]7501;state=%s\007" "$s"; do read -r s; done'
	wait_until session_is "$1" .state_source "OSC 7501"
}

@test "wait takes several sessions, and gives the first status that is not 0" {
	gated a 0
	gated b 3
	gated c 4
	touch a c
	wait_until session_is c .status exited
	wait_until session_is a .status exited
	run -124 agenttop wait a b c --timeout 50ms
	assert_output 'agenttop: wait for session b: the time ran out'
	agenttop wait a b c >printed 3>&- &
	touch b
	assert_exits 3 $!
	assert_equal "$(<printed)" ''
	run -1 agenttop wait a nobody
	assert_output_has nobody
}

@test "wait --any prints the first session, and gives its status" {
	gated a 3
	gated b 4
	run -124 agenttop wait --any a b --timeout 50ms
	assert_output 'agenttop: wait for sessions a, b: the time ran out'
	agenttop wait --any a b >first 3>&- &
	touch b
	assert_exits 4 $!
	assert_equal "$(<first)" b
	touch a
	wait_until session_is a '.attention[0].kind' exit
	run -4 agenttop wait --any a b
	assert_output b
}

@test "wait --for takes several sessions, and idle fails in the state error" {
	reporter a
	reporter b
	agenttop send b --enter 'done'
	run -0 agenttop wait --any a b --for idle
	assert_output b
	run -124 agenttop wait a b --for idle --timeout 50ms
	agenttop send a --enter "error:msg=$(printf Overloaded | base64)"
	run -1 agenttop wait b a --for idle
	assert_output_has 'session a: its turn ended in an error: Overloaded'
	run -0 agenttop wait a --for attention
	agenttop stop a
	run -1 agenttop wait a b --for idle
	assert_output 'agenttop: wait for session a: it ended first'
	run -0 --separate-stderr agenttop wait --any a b --for idle
	assert_output b
}

@test "start takes several sessions, and goes on past one that fails" {
	for name in a b c; do idle $name; done
	agenttop stop a c
	run -1 --separate-stderr agenttop start a b nobody c
	assert_output $'a\nc'
	assert_contains "$stderr" 'session b is'
	assert_contains "$stderr" nobody
	run -0 agenttop list -f plain
	assert_output $'c\na\nb'
	run -2 agenttop start a c -p .
	run -2 agenttop start
}

@test "start --lost starts the lost sessions, and no others" {
	for name in a b c; do idle $name; done
	agenttop stop b
	run -0 agenttop start --lost
	assert_output 'agenttop: no session is lost'
	for name in a c; do
		kill -KILL "$(session_field $name .keeper_pid)"
		wait_until session_is $name .status lost
	done
	run -2 agenttop start --lost a
	run -0 --separate-stderr agenttop start --lost
	assert_output $'a\nc'
	run -0 agenttop list -f plain
	assert_output $'c\na'
}

@test "stop reports the status and bytes, and a second stop only says so" {
	agenttop run -d --no-tty -n api -- sh -c 'echo ready; exec sleep 1000'
	wait_for_log api ready
	run -0 agenttop stop api api
	assert_output "api: stopped with status 143, 6 bytes logged"
	session_is api '[.status, .reason, .attention]' '["killed","stopped",[]]'
	run -0 agenttop stop api
	assert_output_has "already ended"
}

@test "stop does not wait for one session before it turns to the next" {
	ignoring_term slow
	idle quick
	agenttop stop --grace 1h slow quick >/dev/null 3>&- &
	wait_until session_is quick .status killed
	session_is slow .status running
	run -0 agenttop stop -f slow
	assert_output_has "status 137"
	wait $!
	refute has_process '^sleep 1001'
}

@test "stop goes on past a name that is unknown" {
	idle api
	run -1 agenttop stop nobody api
	assert_output_has "no such session"
	session_is api .reason stopped
}

@test "stop --all ends more sessions than it has descriptors for at once" {
	for n in 1 2 3 4 5 6 7 8 9 10 11 12; do idle "s$n"; done
	run -0 bash -c 'ulimit -n 24; agenttop stop --all'
	assert_equal "${#lines[@]}" 12
	run -0 agenttop list -f plain
	assert_output ""
}

@test "stop wakes a suspended keeper" {
	idle api
	kill -STOP "$(session_field api .keeper_pid)"
	run -0 agenttop stop api
	assert_output_has "status 143"
}

@test "stop kills a keeper that does not finish" {
	ignoring_term api
	keeper=$(session_field api .keeper_pid)
	kill -STOP "$keeper"
	wait_until prints T ps -o stat= -p "$keeper"
	# strace discards the SIGCONT that would wake the keeper.
	run -0 env ASAN_OPTIONS=detect_leaks=0 strace -f -o signals -e trace=pidfd_send_signal \
		-e inject=pidfd_send_signal:retval=0:when=1 agenttop stop --grace 1s api
	assert_output_has "status 137"
	assert_matches "$(<signals)" 'SIGCONT.*INJECTED.*SIGKILL'
	session_is api '[.status, .reason, .attention]' '["killed","stopped",[]]'
	refute has_process '^sleep 1001'
}

@test "rm refuses a running session unless forced, and frees its name" {
	idle api
	run -1 agenttop rm api
	assert_output_has "rm --force api"
	agenttop rm --ended --force
	session_is api .status running
	idle brief --rm
	run -0 agenttop rm -f api brief
	refute has_process '^sleep 1000'
	run -1 agenttop inspect api
	idle api
}
