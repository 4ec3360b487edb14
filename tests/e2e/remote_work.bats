# remote_work.bats - test the dashboard's keys for work, volumes and new sessions on a host.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load dashboard_hosts

setup() {
	machines_setup
	FAR=$TEST_DIR/one/project
	agenttop config set ui.hosts one,two
	on one git init -q
	on one git config user.name Ada
	on one git config user.email ada@example.org
	echo first >"$FAR/notes"
	on one git add .
	on one git commit -qm first
}

# agent NAME SCRIPT: a clone on the host that has done the script as its first turn.
agent() {
	on one scripted-agent --profile helper
	on one agenttop agent helper -d -n "$1" --clone --prompt task -e "DO=$2; state done" >/dev/null
	on one agenttop wait "$1" --for idle --timeout 30
}

open_dashboard() {
	dashboard_start 160x40
	wait_for_screen '2/2 hosts'
}

@test "a host's check is run, read and sent to its agent, and its clone is synced and landed" {
	on one agenttop config set sandbox.check 'echo checking; test ! -e broken'
	agent api 'touch broken work; state done; while read -r line; do echo "$line" >>~/heard; done'
	open_dashboard
	wait_for_screen '✗ failed'
	terminal_keys L
	wait_until prints checking pane_text
	terminal_keys q '!'
	on one wait_until prints 'Find the cause' agenttop exec api -- sh -c 'cat ~/heard'
	on one agenttop exec api -- rm broken
	terminal_keys V
	wait_for_screen '✓ passed'

	on one agenttop stop api
	echo host >>"$FAR/notes"
	on one git commit -qam second
	wait_for_screen '1 behind'
	terminal_keys '='
	wait_for_screen 'Sync api@one with the project?'
	terminal_keys M
	wait_until grep -q host "$(on one agenttop path api)/notes"
	wait_until screen_lacks Syncing
	terminal_keys 5
	wait_until prints work pane_text
	answer b ranch topic
	on one wait_until git cat-file -e topic:work
}

@test "a host's work is committed, and a checkpoint is saved and returned to" {
	local work

	agent api 'echo good >work'
	work=$(on one agenttop path api)/work
	open_dashboard
	terminal_keys 8
	wait_for_screen +good
	answer C 'with the note:' 'all green'
	wait_until screen_matches '◆ [^│]*all green'
	terminal_keys '['
	echo bad >"$work"
	terminal_keys b
	wait_for_screen 'y yes'
	terminal_keys y
	wait_for_screen 'returned to checkpoint'
	terminal_keys 5
	wait_for_screen +good
	answer C Commit 'Add work'
	on one wait_until prints $'Add work\n\nwork' git show --format=%s --name-only
	assert_equal "$(<"$FAR/work")" good
}

@test "a host's session is opened, renamed, restarted and forked, and its private changes accepted" {
	local keeper

	printf '#!/bin/sh\necho "$1" >%s/opened\n' "$TEST_DIR" | install /dev/stdin "$TEST_DIR/one/editor"
	on one agenttop config set ui.editor "$TEST_DIR/one/editor"
	on one session api 'git config user.name Grace; echo ready'
	on one wait_for_log api ready
	open_dashboard
	terminal_keys o
	wait_until prints "$FAR" cat "$TEST_DIR/opened"
	wait_for_screen ' running'
	answer M 'Rename api@one to:' web
	wait_for_screen '─ web@one '
	keeper=$(on one session_field web .keeper_pid)
	terminal_keys R y
	wait_for_screen 'Restarted web@one'
	[[ $(on one session_field web .keeper_pid) != "$keeper" ]]
	terminal_keys p
	wait_for_screen Grace
	terminal_keys y
	on one wait_until prints Grace git config user.name
	wait_until screen_lacks Grace
	answer f 'Fork web@one?' ''
	wait_for_screen '2 running'
	assert_json "$(on one agenttop list -f json)" 'map(.clone != null) | sort' '[false,true]'
	assert_equal "$(agenttop list -a -f plain)" ''
}

@test "a host's volumes are listed, restored and removed, also once it has no session" {
	finished near 'head -c 2M /dev/zero >~/near'
	on one finished api 'echo work >work' --clone
	on one finished plain 'head -c 3M /dev/zero >~/far'
	on one agenttop rm api plain --force
	open_dashboard
	terminal_keys v
	wait_for_screen 'in all on this machine'
	screen_matches '2\.[0-9]M +home'
	terminal_keys Left
	wait_for_screen 'in all on two'
	screen_has 'Nothing is stored'
	terminal_keys Left
	wait_until screen_matches '3\.[0-9]M +home'
	screen_matches 'volumes 2\.[0-9]M'
	terminal_keys d
	wait_for_screen 'on one for good?'
	terminal_keys y
	wait_until screen_matches $'USED[^\n]*\n[^\n]* trash .*in all on one'
	assert_equal "$(find "$TEST_DIR/one/storage" "$AGENTTOP_HOME" \( -name far -o -name near \) -type f -printf %f)" near
	terminal_keys C
	wait_for_screen 'orphaned on one?'
	terminal_keys y
	wait_for_screen 'nothing removed'
	terminal_keys u
	on one wait_until session_is api .status exited

	terminal_keys q
	answer / Filter: api@one
	wait_for_screen '─ api@one '
	terminal_keys v
	wait_for_screen 'in all on one'
}

@test "the form starts a session on a host, in a project of that host's" {
	on one finished old true
	mkdir "$TEST_DIR/two/other"
	open_dashboard
	terminal_keys n
	wait_for_screen 'New session'
	terminal_type 'touch made && exec cat'
	terminal_keys Tab Tab Tab
	wait_for_screen '▶ Machine'
	terminal_keys Right
	wait_until screen_matches "Project +$FAR"
	terminal_keys Right Tab
	wait_for_screen 'run -H two -d --no-project'
	# shellcheck disable=SC2088 # the host expands it
	terminal_enter '~/other'
	wait_for_screen 'Started other@two'
	wait_until test -e "$TEST_DIR/two/other/made"
	terminal_keys q
	wait_until refute has_process '^agenttop serve'
	on two session_is other .status running
	assert_equal "$(agenttop list -a -f plain)" ''
}

@test "a host's held request is shown, and refused or released there" {
	local get='curl -sm 60 -o /dev/null -w "%{http_code}\n" http://10.0.1.1/notes'

	lab_admin python3 -m http.server -b 10.0.1.1 -d "$FAR" 80 &>/dev/null 3>&- &
	wait_until lab_admin curl -sf http://10.0.1.1/notes
	agenttop -H one run -d -n api -p project --allow-internal 10.0.1.1 --http-rule 'ask GET 10.0.1.1/*' \
		-- sh -c "read go; $get; read go; $get; cat"
	open_dashboard
	on one agenttop send api --enter
	wait_for_screen 'api@one asks: GET'
	terminal_keys a
	wait_for_screen 'd refuse it'
	terminal_keys d
	on one wait_for_log api 403
	wait_until screen_lacks asks:
	on one agenttop send api --enter
	wait_for_screen 'api@one asks: GET'
	terminal_keys a
	wait_for_screen 'o release it'
	terminal_keys o
	on one wait_for_log api 200
}
