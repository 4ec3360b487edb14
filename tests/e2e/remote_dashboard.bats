# remote_dashboard.bats - test ui.hosts: one dashboard over three machines.

load helpers
load dashboard_hosts

hosts_dashboard() {
	agenttop config set ui.hosts "$1"
	dashboard_start 120x30 "${@:2}"
}

row_is() { screen_matches $'\n'"(▶| )(•| ) $1 +$2 +. $3"; }
wait_for_row() { wait_until row_is "$@"; }

choose() {
	answer / Filter: "$1"
	wait_for_screen "─ $1 "
}

@test "sessions of one name on three machines are shown, attached to and stopped separately" {
	local before

	session api 'echo at home'
	on one session api 'echo at one'
	on two session api 'echo at two'
	before=$(logins one)
	hosts_dashboard one,two
	wait_for_screen '3 running · 2/2 hosts'
	wait_for_row api local '.*at home'
	wait_for_row api one '.*[0-9]% .*at one'
	wait_for_row api two '.*at two'
	choose api@one
	wait_until pane_is 'at one'

	terminal_keys Enter
	wait_until screen_lacks ' running'
	wait_for_screen 'at one'
	terminal_enter attached
	on one wait_for_log api attached
	terminal_keys "C-\\"
	wait_for_screen 'one: agenttop: detached from api'
	terminal_keys e
	wait_until screen_lacks ' running'
	terminal_enter 'touch shell; exit'
	wait_until test -e "$TEST_DIR/one/project/shell"
	wait_for_screen ' running'
	answer i 'Send to api@one' "it's sent"
	wait_until prints "it's sent" pane_text

	terminal_keys 2
	wait_until pane_starts 'at one'
	terminal_keys 6
	wait_until prints 'Can change   ~/project' pane_text
	terminal_keys x
	wait_for_screen 'Stop api@one?'
	terminal_keys y
	wait_for_row api one stopped
	session_is api .status running
	on two session_is api .status running
	refute_contains "$(agenttop logs api)" attached
	assert_equal "$(logins one)" $((before + 1))

	terminal_keys q
	wait_until refute has_process '^[^ ]*ssh -F|^agenttop serve'
	assert_equal "$(ls "$AGENTTOP_HOME/ssh")" ''
}

@test "attention on a host comes first, notifies, and can be dismissed" {
	on one session old "read go; $(blocks 'May I?')"
	session new true
	hosts_dashboard one
	terminal pipe-pane "cat >$PWD/written"
	wait_until listed new old
	on one agenttop send old --enter
	wait_until listed old new
	wait_until grep -aqF 'old@one needs you: blocked: May I?' written
	choose old@one
	terminal_keys c
	wait_until on one session_is old .attention '[]'
}

@test "the viewer has a host's whole log, both streams, live, and merged with a local one" {
	on one agenttop run -d --no-tty -n build -- sh -c \
		'await() { while [ ! -e "$1" ]; do sleep 0.05; done; }
		seq 200000; await read; echo oops >&2; await go; echo finished'
	on one wait_for_log build 200000
	touch "$TEST_DIR/one/project/read"
	on one wait_for_log build oops
	session build 'echo nearby'
	hosts_dashboard one
	wait_for_row build one '.*oops'
	choose build@one
	wait_until pane_ends oops
	terminal_keys l
	wait_until screen_lacks HOST
	wait_until screen_lacks fetching
	touch "$TEST_DIR/one/project/go"
	wait_until pane_ends finished
	terminal_type 500g=
	wait_until screen_matches 'build@one lines 500-[0-9]+/200002 '
	answer / Search: 150000
	wait_until pane_starts 150000
	terminal_keys g
	wait_until pane_starts 1
	answer s 'Save to' saved
	wait_for_screen 'Saved to'
	cmp saved <(seq 200000 && echo oops && echo finished)
	wait_until on one session_is build .attention '[]'
	terminal_keys q
	answer / Filter: build
	terminal_keys '*' l
	wait_until screen_matches 'build@one +oops.*build +nearby.*build@one +finished'
}

@test "a host's connection stays pending while the dashboard is open, and the answer goes there" {
	local fetch='curl -sm 60 http://unlisted.test; echo "ended $?"'

	session api true
	on one session api "read go; $fetch"
	hosts_dashboard one
	wait_for_row api one ''
	on one agenttop send api --enter
	wait_for_screen 'api@one is waiting to reach unlisted.test'
	assert_json "$(on one agenttop net list api -f json)" '.[0].verdict' pending
	terminal_keys a
	wait_for_screen 'for api@one?'
	terminal_keys A
	wait_for_screen 'Allowed unlisted.test'
	on one wait_for_log api ended
	grep -q unlisted.test "$TEST_DIR/one/.config/agenttop/config.json"
	refute grep -q unlisted.test "$HOME/.config/agenttop/config.json"

	kill -KILL "$(dashboard_pid)"
	wait_until refute has_process '^[^ ]*ssh -F|^agenttop serve'
	run -0 on one agenttop exec api -- curl -sm 10 http://other.test
	assert_json "$(on one agenttop net list api -f json)" '.[-1].verdict' denied
}

@test "a host's changes show, up to the limit, and a suspended dashboard disconnects from it" {
	on one git init -q
	on one git -c user.name=T -c user.email=t@test commit -q --allow-empty -m first
	on one session api 'echo small >a; yes "$(seq -s , 200)" | head -c 10M | split -b 1M - b; echo written'
	on one wait_for_log api written
	hosts_dashboard one
	wait_for_row api one ''
	terminal_keys 5
	wait_for_screen '+small'
	wait_for_screen 'only a part'
	terminal_keys 1 C-z
	wait_until refute has_process '^agenttop serve'
	terminal_enter fg
	wait_until pane_is written
}

# Hosts that refuse, would ask, or run another release each say so, and are retried with back-off.
failing_hosts_show_why() {
	local -x TERMINAL=asking

	host_alias closed 10.0.2.2 'Port 9'
	host_alias strange 10.0.2.2 'StrictHostKeyChecking ask'
	host_alias behind 127.0.0.1 'ProxyJump strange'
	host_alias newer 10.0.2.2
	host_alias older 10.0.2.2
	stand_in newer <<<$'#!/bin/sh\necho agenttop-serve 99 7.0.0; cat'
	echo '{"sessions": {"sessions": []}, "usage": {}}' >replies
	stand_in older <<<"#!/bin/sh"$'\n'"exec $(command -v fake-serve) 0.0.9 $PWD/replies"
	terminal_start
	terminal_enter 'ssh strange'
	wait_for_screen 'Are you sure'
	TERMINAL=failing
	echo '{"ui": {"hosts": ["closed", "strange", "behind", "newer", "older", "-V"]}}' >failing.json
	dashboard_start 120x30 AGENTTOP_CONFIG=failing.json
	wait_for_screen "'-V' is not an ssh destination"
	wait_until screen_matches 'closed  down[^✗]*Connection refused'
	wait_until screen_matches 'strange  down[^✗]*Host key verification failed'
	wait_until screen_matches 'behind  down[^✗]*Host key verification failed'
	wait_until screen_matches 'newer  down[^✗]*it runs agenttop 7.0.0'
	wait_for_screen 'older  runs agenttop 0.0.9'
	wait_until screen_matches 'closed  down, retry in ([3-9]|[1-3][0-9])s'
	screen_lacks 'Are you sure'
}

long_log_shows_it_is_cut() {
	wait_until screen_lacks fetching
	terminal_keys g
	wait_for_screen 'earlier output of long@two is beyond the 16 MiB that are fetched'
	answer s 'Save to' saved
	wait_until screen_matches 'Saved to saved: [0-9]+ (filtered )?lines? · only the newest 16 MiB'
	terminal_keys q
}

attached() { TERMINAL=attached "$@"; }

# A silent host times out after 15 s. The other checks that wait for a timer run meanwhile.
@test "a host that is cut off midway shows so, blocks nothing and runs on; other errors are named" {
	on one session count 'echo begun'
	on two session other 'echo begun'
	on two session long 'yes "$(seq -s , 200)" | head -c 17M' --no-tty --log-size 20M
	attached terminal_start
	attached terminal_enter 'agenttop -H one attach count; echo status $?'
	hosts_dashboard one,two
	wait_for_row count one '.*begun'
	attached wait_for_screen begun
	lab_admin ip link set one down
	attached terminal_keys "C-\\"
	wait_for_screen 'one  slow'
	choose other@two
	answer i 'Send to' meanwhile
	wait_until pane_ends meanwhile
	attached wait_for_screen 'status 0'
	attached screen_has 'one did not answer'
	choose long@two
	terminal_keys l
	wait_until screen_lacks HOST
	failing_hosts_show_why
	long_log_shows_it_is_cut
	wait_until screen_matches 'one  down, retry'
	screen_has '1/2 hosts'
	choose count@one
	wait_for_row count one unknown
	terminal_keys x y
	wait_for_screen 'one is not connected'
	on one agenttop send count --enter 'still here'
	lab_admin ip link set one up
	wait_for_screen '2/2 hosts'
	wait_until pane_ends 'still here'
	on one session_is count .status running
}

@test "a host's clone is kept, applied, started and removed" {
	on one git init -q
	on one git -c user.name=T -c user.email=t@test commit -q --allow-empty -m first
	on one finished api 'echo work >>made' --clone
	hosts_dashboard one
	wait_for_row api one 'exit 0'
	terminal_keys d y
	wait_for_screen "'agenttop -H one apply api' applies it"
	terminal_keys r
	wait_for_screen 'Started api@one'
	on one agenttop wait api
	terminal_keys 5 A y
	wait_for_screen 'applied 1 file'
	assert_equal "$(<"$TEST_DIR/one/project/made")" $'work\nwork'
	terminal_keys d y
	wait_for_screen 'Removed api@one'
	assert_equal "$(on one agenttop list -a -f plain)" ''
}

@test "a host's agents have their columns, work to review and share of today's cost" {
	on one git init -q
	on one git -c user.name=T -c user.email=t@test commit -q --allow-empty -m first
	on one scripted-agent --profile helper
	on one agenttop agent helper -d -n docs --clone --prompt 'write it' \
		-e 'DO=seq 3 >made; says Written 20000; state done'
	scripted-agent --profile helper
	agenttop agent helper -d -n here --prompt 'think' -e 'DO=says Hm 10000'
	hosts_dashboard one
	wait_until screen_matches 'docs +one +helper +✓ done [0-9]+s +write it +◇ \+3 -0 +\$0\.30 .* Written'
	wait_until screen_matches '1 to review .* today \$0\.45  '
	agenttop -H one apply docs
	wait_until screen_lacks 'to review'
	run -0 agenttop -H one wait --any docs --for idle
	assert_output docs
}

@test "a host's session is found by its id, although another there is named like it" {
	local id sessions

	on one finished api true
	on one finished other true
	id=$(on one session_field api .id)
	run -1 agenttop -H one rm -f "${id:0:3}"
	assert_output_has 'at least 4 digits'
	sessions=$(find "$TEST_DIR/one/storage" -type d -name sessions)
	mv "$sessions/other" "$sessions/$id"
	hosts_dashboard one
	choose api@one
	terminal_keys d y
	wait_for_screen 'Removed api@one'
	assert_equal "$(on one agenttop list -a -f plain)" "$id"
}

@test "what a host sends is only text, within limits" {
	local escape=$'\e]2;taken\a\e[2J'

	echo 'local secret' >secret
	stand_in one <<<"#!/bin/sh"$'\n'"exec $(command -v fake-serve) $(agenttop -V | cut -d' ' -f2) $PWD/replies"
	jq -n --arg text "${escape}\$(touch ran)" --arg file "$PWD/secret" '
		{id: "0123456789ab", status: "running", tty: true, project: $file, init_pid: 1, command: [$text],
		 attention: [{kind: "agent", text: $text}], extra: {jobs: [{id: $file}]}} as $session |
		{sessions: {sessions: [$session + ("odd", "odd", "../x", "-f", "a@b" | {name: .})]}, usage: {},
		 report: {answer: {jobs: [{id: $file, command: $text}], job: $file, tail: "its log"}},
		 feed: {answer: {text: $text, summary: $text}, trouble: $text}}' >replies
	hosts_dashboard one
	wait_for_row odd one running
	wait_until pane_ends 'its log'
	assert_contains "$(pane_text)" '?]2;taken??[2J$(touch ran)'
	screen_lacks 'local secret'
	jq 'del(.sessions.sessions[].extra)' replies >next && mv next replies
	wait_until pane_is '?]2;taken??[2J$(touch ran)'
	screen_has '4 more sessions are not shown'
	refute_contains "$(terminal_flag pane_title)" taken
	screen_lacks 'local secret'
	refute test -e ran
	jq -n '{sessions: {padding: ("x" * 3000000)}}' >next && mv next replies
	wait_for_screen 'it sent an invalid reply'
	wait_for_row odd one unknown
}

@test "a host that replies twice to one request, or outside a frame, is disconnected" {
	host_alias twice 10.0.1.2
	host_alias huge 10.0.1.2
	echo '{"sessions": {"id": 1}, "usage": {"id": 1}}' >twice.json
	echo '{"sessions": "\u0001@\u0000\u0000~~~~"}' >huge.json
	echo '{"sessions": {"sessions": []}, "usage": {}}' >one.json
	for host in twice huge one; do
		stand_in $host <<<"#!/bin/sh"$'\n'"exec $(command -v fake-serve) 0.0.9 $PWD/$host.json"
	done
	hosts_dashboard twice,huge,one
	wait_until screen_matches 'twice  down[^✗]*invalid reply'
	wait_until screen_matches 'huge  down[^✗]*(invalid reply|was closed)'
	wait_for_screen 'one  runs agenttop 0.0.9'
}

@test "a project's settings cannot add a host, even when trusted" {
	local before

	before=$(logins two)
	echo '{"ui": {"hosts": ["two"]}}' >.agenttop.json
	hosts_dashboard one AGENTTOP_TRUST_LOCAL=1
	wait_for_screen '1/1 hosts'
	assert_equal "$(logins two)" "$before"
	run -0 agenttop --trust-local config get ui.hosts
	assert_output_has one
}
