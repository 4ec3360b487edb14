#!/usr/bin/env bats
# dashboard_timeline.bats - test the Turns pane, and the checkpoint commands on another machine.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load dashboard_hosts

# An agent that runs each line as a shell command, in a project of two files.
start_agent() {
	seq 3 >a
	echo KEY=1 >.env
	mkdir -p "$HOME/.config/agenttop/profiles"
	jq -n --arg script '
		report() { printf "\033]7501;state=%s\033\\\\" "$1"; }
		report idle
		while read -r line; do report working; eval "$line"; report done; done' \
		'{command: ["bash", "-c", $script]}' >"$HOME/.config/agenttop/profiles/fake.json"
	agenttop agent fake -d -n api >/dev/null
	agenttop wait api --for idle --timeout 30
}

has_turn() { [[ $(agenttop checkpoint list api -f json | jq "any(.turn == $1)") == true ]]; }

# turn NUMBER SCRIPT
turn() {
	agenttop send api --enter "$2"
	wait_until has_turn "$1"
	agenttop wait api --for idle --timeout 30
}

open_turns() {
	dashboard_start 80x24
	terminal_keys 8
}

wait_for_row() { wait_until screen_matches "│ $1"; }
turns_text() { pane_text | sed -E 's/[0-9]{2}:[0-9]{2}:[0-9]{2}/hh:mm:ss/'; }
turns_are() { diff -u <(printf '%s\n' "$1") <(turns_text); }

@test "it lists the turns, follows new ones, and shows the chosen one's diff" {
	start_agent
	turn 1 'echo 4 >>a'
	open_turns
	wait_for_screen '+4'
	turn 2 'rm .env; sed -i s/1/one/ a'
	wait_until turns_are "$(
		cat <<-'END'
			   TURN  TIME       FILES   +   -  NOTE
			▶●    2  hh:mm:ss       2  +1  -2
			 ●    1  hh:mm:ss       1  +1
			 ·       hh:mm:ss                  before the session
			── turn 2 ──────────────────────────────────────────────────────────────────
			.env  -1 deleted
			a     +1 -1

			.env  -1 deleted ───────────────────────────────────────────────────────────
			@@ -1 +0,0 @@
			1   -KEY=1

			a  +1 -1 ───────────────────────────────────────────────────────────────────
			@@ -1,4 +1,4 @@
			1   -1
		END
	)"
	screen_has 'u undo  U redo  b return  C checkpoint'
	terminal_keys J J J
	wait_for_screen '+one'
	assert_matches "$(terminal_screen -e)" $'\e\\[31m-1.*\e\\[32m\\+one'
	terminal_keys ']'
	wait_for_screen '── turn 1 '
	wait_for_screen '+4'
	turn 3 'echo new >c'
	wait_for_row ' ● +3 '
	screen_has '── turn 1 '
	mouse 0 10 9
	wait_for_screen '+new'
	terminal_resize 200x60
	wait_until screen_matches 'NOTE +│ ── turn 3 '
	terminal_keys z G
	wait_for_screen 'It holds 2 files.'
}

@test "undo and redo list their files first, and only y writes" {
	start_agent
	turn 1 'rm .env; echo new >c'
	open_turns
	wait_for_screen '-KEY=1'
	terminal_keys u
	wait_for_screen 'Undo, and write 2 files?'
	screen_matches 'Undo turn 1 of session api.*added +\.env.*deleted +c '
	terminal_keys n
	wait_until screen_lacks 'Undo turn 1'
	refute test -e .env
	terminal_keys u
	wait_for_screen 'y yes'
	terminal_keys y
	wait_for_screen 'undid turn 1 of session api: 2 files'
	wait_for_row '▶○ +1 .* undone'
	assert_equal "$(<.env)" KEY=1
	refute test -e c
	terminal_keys u
	wait_for_screen 'there is nothing to undo'
	escape_from 'nothing to undo'
	terminal_keys U
	wait_for_screen 'Redo, and write 2 files?'
	terminal_keys y
	wait_for_row '▶● +1 '
	assert_equal "$(<c)" new
	agenttop undo api
	wait_for_row '▶○ +1 .* undone'
}

@test "a conflict is named, and cannot be confirmed" {
	start_agent
	turn 1 'echo theirs >a; echo new >c'
	echo mine >a
	open_turns
	wait_for_screen '── turn 1 '
	terminal_keys u
	wait_until screen_matches 'conflict +a .*deleted +c '
	screen_lacks 'y yes'
	terminal_keys y
	escape_from 'Nothing was changed'
	assert_equal "$(cat a c)" $'mine\nnew'
}

@test "nothing is written if the turns or the files differ from the preview" {
	start_agent
	turn 1 'echo one >c'
	open_turns
	wait_for_screen '+one'
	terminal_keys u
	wait_for_screen 'y yes'
	turn 2 'echo two >>c'
	terminal_keys y
	wait_for_screen 'changed since the preview'
	assert_equal "$(<c)" $'one\ntwo'
	wait_for_row '▶● +2 '
	terminal_keys ']' b
	wait_for_screen 'Return, and write 1 file?'
	echo mine >notes
	terminal_keys y
	wait_for_screen 'changed since the preview'
	assert_equal "$(cat c notes)" $'one\ntwo\nmine'
}

@test "a turn in progress is shown, and undo waits for it" {
	start_agent
	agenttop send api --enter 'read -r go; echo half >c; read -r go'
	open_turns
	wait_for_row '▶● +1 +now .*in progress'
	wait_for_screen 'It has changed nothing so far.'
	agenttop send api --enter
	wait_until test -e c
	terminal_keys R
	wait_for_screen '+half'
	terminal_keys u
	wait_for_screen 'session api is working'
	screen_lacks 'y yes'
}

@test "a session without checkpoints says so; a key saves one, and another returns to it" {
	echo old >a
	session plain true
	agenttop wait plain --for idle --timeout 30
	agenttop config set ui.keys.checkpoint F2
	open_turns
	wait_for_screen 'This session has no checkpoints'
	screen_has 'F2 saves a checkpoint'
	terminal_keys F2
	wait_for_screen 'with the note:'
	terminal_enter 'all green'
	wait_for_row '▶◆ .*all green'
	echo new >a
	terminal_keys b
	wait_until screen_matches 'Return to checkpoint [0-9a-f]{12}.*changed +a .*y yes'
	terminal_keys y
	wait_until prints old cat a
	wait_for_screen 'returned to checkpoint'
	terminal_keys U
	wait_for_screen 'y yes'
	terminal_keys y
	wait_until prints new cat a
	terminal_keys '?'
	wait_until screen_matches 'Turns pane.*F2 +Save a checkpoint'
}

@test "a long preview scrolls and counts what it leaves out, and a locked store blocks no key" {
	local lock

	finished api 'for i in $(seq 100 349); do echo $i >file$i; done' --checkpoints
	wait_until has_turn 1
	open_turns
	wait_for_row '▶● +1 .* 250 +\+250'
	exec {lock}<"$(dirname "$(find "$AGENTTOP_HOME" -name log.json)")"
	flock "$lock"
	terminal_keys u
	wait_for_screen 'Comparing…'
	terminal_keys y
	terminal_resize 100x24
	wait_until screen_matches '╰─{98}╯'
	flock --unlock "$lock"
	wait_for_screen 'Undo, and write 250 files?'
	terminal_keys G
	wait_for_screen 'and 50 more'
	[[ -e file100 ]]
}

@test "the Changes pane's apply says what it wrote and kept, or names the conflict" {
	git init -q
	echo old | tee a >b
	git add a b
	git -c user.name=a -c user.email=a@b commit -qm first
	echo notes >notes
	finished api 'echo new >a; rm notes' --clone
	echo mine >a
	dashboard_start
	terminal_keys 5
	wait_for_screen '+new'
	terminal_keys A y
	wait_until screen_matches '✗ .*conflict[[:space:]]+in[[:space:]]+a'
	echo old >a
	terminal_keys A y
	wait_until screen_matches 'api: applied 1 file to the project; kept your work in 1.*notes'
	assert_equal "$(cat a notes)" $'new\nnotes'
}

@test "a session on another machine has its turns, undo and redo" {
	local project=$TEST_DIR/one/project

	on one start_agent
	on one turn 1 'rm .env'
	agenttop config set ui.hosts one
	dashboard_start 120x30
	wait_for_screen '─ api@one ─'
	terminal_keys 8
	wait_for_screen '-KEY=1'
	on one turn 2 'echo far >c'
	wait_for_screen '+far'
	terminal_keys u
	wait_until screen_matches 'deleted +c .*y yes'
	terminal_keys y
	wait_for_row '▶○ +2 .* undone'
	refute test -e "$project/c"
	terminal_keys U
	wait_for_screen 'y yes'
	terminal_keys y
	wait_until prints far cat "$project/c"
}

@test "a host with an older agenttop is named, with the remedy" {
	stand_in one <<<"#!/bin/sh"$'\n'"exec $(command -v fake-serve) 0.0.9 $PWD/replies"
	jq -n '{sessions: {sessions: [{name: "api", id: "0123456789ab", status: "running"}]},
		usage: {}, unknown: "agenttop 0.0.9 does not know that request"}' >replies
	agenttop config set ui.hosts one
	dashboard_start 120x30
	wait_for_screen '─ api@one ─'
	terminal_keys 8
	wait_for_screen 'this needs a newer agenttop on one'
}

@test "checkpoint, undo, redo and diff --turn work through -H" {
	local project=$TEST_DIR/one/project id

	on one start_agent
	id=$(agenttop -H one checkpoint save api -m 'all green')
	on one turn 1 'rm .env; echo new >"c d"'
	assert_json "$(agenttop -H one checkpoint list api -f json)" '[.[] | .turn // .message | values]' '["all green",1]'
	run -0 agenttop -H one diff api --turn last -- 'c d'
	assert_output_has +new
	refute_contains "$output" KEY
	agenttop -H one undo api -- .env
	assert_equal "$(cat "$project/"{.env,'c d'})" $'KEY=1\nnew'
	agenttop -H one redo api
	refute test -e "$project/.env"
	agenttop -H one undo api --to "$id"
	assert_equal "$(ls -A "$project")" $'.env\na'
	run -1 agenttop -H one diff api --turn 9
	assert_output_has "agenttop -H one checkpoint list api"
}
