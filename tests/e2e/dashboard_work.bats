# dashboard_work.bats - test the list's columns and keys for clones: sync, check, open, fork and the queue.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load dashboard

setup() {
	common_setup
	git init -q
	git config user.name Ada
	git config user.email ada@example.org
	echo first >notes
	git add . && git commit -qm first
	scripted-agent --profile helper
}

# agent NAME SCRIPT [OPTION...]: a clone that has done the script as its first turn.
agent() {
	agenttop agent helper -d -n "$1" --clone --prompt "task of $1" -e "DO=$2; state done" "${@:3}" >/dev/null
	agenttop wait "$1" --for idle --timeout 30
}

row_has() { wait_until screen_matches $'\n'"(▶| )(•| ) $1 [^"$'\n'"]*$2"; }

@test "the list shows that a clone is behind and will conflict, and a key syncs the marked ones" {
	agent docs 'echo docs >docs'
	agent wrap 'echo wrap >>notes'
	dashboard_start 140x30
	wait_for_screen '2 to review'
	screen_lacks SYNC
	echo host >>notes
	git commit -qam second
	row_has docs '1 behind'
	row_has wrap 'conflict, 1 behind'
	assert_matches "$(agenttop list)" 'wrap .* conflict, 1 behind'
	terminal_keys '*' =
	wait_for_screen 'with the project?'
	terminal_keys M
	wait_until grep -q '^<<<<<<<' "$(agenttop path wrap)/notes"
	wait_until grep -q host "$(agenttop path docs)/notes"
	wait_until screen_lacks '1 behind'
	row_has wrap conflict
}

@test "a failed check is listed, has a log, and goes to the agent on a key" {
	agenttop config set sandbox.check 'echo checking; test ! -e broken'
	agent api 'touch broken; state done; while read -r line; do echo "$line" >>~/heard; done'
	dashboard_start 140x30
	row_has api '✗ failed'
	terminal_keys L
	wait_until prints checking pane_text
	terminal_keys q '!'
	wait_until prints 'Find the cause' agenttop exec api -- sh -c 'cat ~/heard'
	agenttop exec api -- rm broken
	terminal_keys V
	row_has api '✓ passed'
}

@test "keys open, rename, fork and restart a session, and give an ended one a shell" {
	local keeper

	agent api 'echo work >work'
	printf '#!/bin/sh\necho "$1" >%s/opened\n' "$TEST_DIR" >~/editor
	chmod +x ~/editor
	dashboard_start 140x30 EDITOR=~/editor VISUAL=
	terminal_keys o
	wait_until prints "$(agenttop path api)" cat "$TEST_DIR/opened"
	wait_for_screen ' running'
	answer M 'Rename api to:' 'no good'
	wait_for_screen 'a name is 1 to 63'
	terminal_keys C-u
	terminal_enter web
	wait_until listed web
	keeper=$(session_field web .keeper_pid)
	terminal_keys R y
	wait_for_screen 'Restarted web'
	[[ $(session_field web .keeper_pid) != "$keeper" ]]
	agenttop stop web
	row_has web stopped
	terminal_keys e
	wait_until screen_lacks ' running'
	terminal_enter 'cat work >again; exit'
	wait_until prints work cat "$(agenttop path web)/again"
	wait_for_screen ' running'
	answer f 'Fork web, with the prompt:' 'another way'
	wait_for_screen 'another way'
	assert_json "$(agenttop list -f json)" 'map(.task)' '["another way"]'
}

@test "queued sessions are counted, and listed last in the order that they start" {
	agenttop config set agents.max_working 1
	printf '%s\n' one two three | agenttop agent helper --tasks -
	wait_until session_is one .state working
	dashboard_start 140x30
	wait_for_screen '1 working · 2 queued · 1 running'
	wait_until listed one two three
	row_has three '· queued'
	terminal_keys j d y
	wait_until listed one three
}
