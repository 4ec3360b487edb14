#!/usr/bin/env bats
# checkpoints.bats - test a session's checkpoints and turns, and `diff`, `undo` and `redo` on them.
# shellcheck disable=SC2016

load helpers

setup() {
	common_setup
	git_init
	mkdir lib
	seq 20 >a
	echo b >b
	echo code >lib/code
	echo .env >.gitignore
	git add -A
	git commit -qm first
	echo notes >notes.txt
	echo KEY=1 >.env

	# An agent that runs each line as a shell command, and reports its state.
	mkdir -p ~/.config/agenttop/profiles
	jq -n --arg script '
		report() { printf "\033]7501;state=%s\033\\\\" "$1"; }
		report idle
		while read -r line; do report working; eval "$line"; report done; done' \
		'{command: ["bash", "-c", $script]}' >~/.config/agenttop/profiles/fake.json
}

# start_agent [OPTION...]
start_agent() {
	agenttop agent fake -d -n s "$@" >/dev/null
	agenttop wait s --for idle --timeout 30
}

turn() {
	agenttop send s --enter "$1"
	agenttop wait s --for idle --timeout 30
}

# once SCRIPT [OPTION...]: a session on pipes, whose run is one turn.
once() { agenttop run -n s --checkpoints "${@:2}" -- sh -c "$1"; }

changes_are() { session_is s '.changes | [.files, .added, .removed]' "$1"; }
checkpoints() { agenttop checkpoint list s -f json | jq -rc "$1"; }
turns_are() { assert_equal "$(checkpoints '[.[].turn | values]')" "$1"; }
diff_names() { agenttop diff s "$@" 2>/dev/null | sed -n 's,^diff --git a/.* b/,,p' | xargs; }
files() { find . -name .git -prune -o -printf '%p %y %m %l\n' -type f -exec md5sum {} + | sort; }

@test "deleted untracked and ignored files and a discarded edit are named, and come back" {
	echo mine >>a
	before=$(files)
	start_agent
	changes_are '[0,0,0]'
	turn 'rm -rf lib notes.txt .env; git checkout -- a'
	after=$(files)
	changes_are '[4,0,4]'
	assert_equal "$(diff_names --turn last)" '.env a lib/code notes.txt'

	run -0 agenttop undo s
	assert_equal "$(files)" "$before"
	changes_are '[0,0,0]'
	run -0 agenttop redo s
	assert_equal "$(files)" "$after"
	changes_are '[4,0,4]'
}

@test "checkpoint save adds one with a message, to which undo returns" {
	id=$(agenttop checkpoint save -m first)
	agenttop checkpoint save --message second
	assert_json "$(agenttop checkpoint list -f json)" '[.[].message]' '["first","second"]'
	rm notes.txt
	agenttop undo --to "$id"
	[[ -e notes.txt ]]
}

@test "the run of a session on pipes is one turn" {
	once 'echo more >>b; echo new >c'
	changes_are '[2,2,0]'
	assert_equal "$(checkpoints '[.[] | [.cause, .turn]]')" '[["start",null],["end",1]]'
	assert_json "$(agenttop list --all -f json)" '.[0].changes' '{"files":2,"added":2,"removed":0}'
	agenttop undo s
	changes_are '[0,0,0]'
	[[ ! -e c ]]
}

@test "who has checkpoints: agents by default, others by the flag" {
	has() { agenttop "${@:2}" -n "$1" --no-tty </dev/null >/dev/null && session_is "$1" '.changes != null' "${1%-*}"; }

	has false-plain run
	[[ ! -e $AGENTTOP_HOME/data/checkpoints ]]
	has false-flag agent fake --no-checkpoints
	has false-ro agent fake --project-ro
	has true-agent agent fake
	run -2 agenttop run --checkpoints --no-project -- true
	run -2 agenttop run --checkpoints --no-checkpoints -- true

	agenttop config set checkpoints.enabled false
	has false-setting agent fake
	has true-flag agent fake --checkpoints
}

@test "start repeats the choice, and gives a session that stored none the default" {
	local launch=$AGENTTOP_HOME/state/sessions/s/launch.json

	restart() { agenttop stop -f s && agenttop start -d s && session_is s '.changes != null' "$1"; }
	start_agent --no-checkpoints
	restart false
	jq -c 'del(.request.checkpoints, .request.no_checkpoints)' "$launch" >"$TEST_DIR/old"
	cp "$TEST_DIR/old" "$launch"
	agenttop config set checkpoints.enabled false
	restart false
	cp "$TEST_DIR/old" "$launch"
	agenttop config set checkpoints.enabled true
	restart true
}

@test "edits just before Enter and just after the wait are the user's, and the first action is the turn's" {
	start_agent
	for i in 1 2 3 4 5; do
		echo "$i" >>b
		turn "rm lib/code; echo $i >lib/code"
		echo "$i" >>notes.txt
		changes_are '[1,1,1]'
		assert_equal "$(diff_names --turn "$i")" lib/code
	done
}

@test "typed text makes a shell look busy, and an edit before its Enter is still the user's" {
	agenttop run -d -n s --checkpoints -- sh
	agenttop wait s --for idle
	agenttop send s 'rm notes.txt'
	wait_until session_is s .state working
	echo mine >>b
	agenttop send s --key enter
	agenttop wait s --for idle
	turns_are '[1]'
	assert_equal "$(diff_names --turn 1)" notes.txt
}

@test "Enter at an attached terminal begins a turn, and an edit while the agent starts is the user's" {
	sed -i 's/report idle/:/' ~/.config/agenttop/profiles/fake.json
	terminal_start agenttop agent fake -n s
	wait_until session_is s .status running
	echo mine >>b
	terminal_enter 'rm notes.txt'
	wait_until session_is s .state 'done'
	assert_equal "$(diff_names)" notes.txt
}

# hold_store: no checkpoint finishes until `free_store`.
hold_store() {
	exec {STORE}<"$(echo "$AGENTTOP_HOME"/data/checkpoints/*/files)"
	flock "$STORE"
}
free_store() { flock -u "$STORE"; }
checkpoint_waits() { pgrep -x agenttop-keeper -P "$(pgrep -d, -x agenttop-keeper)"; }

@test "Enter and what follows it wait for the checkpoint, in order, and other keys do not" {
	start_agent
	hold_store
	agenttop send s 'echo one >>order'
	wait_until prints 'echo one' agenttop screen s
	agenttop send s --key enter 3>&- &
	wait_until checkpoint_waits
	[[ ! -e order ]]
	agenttop send s $'echo two >>order\n' 3>&- &
	free_store
	wait_until grep two order
	assert_equal "$(xargs <order)" 'one two'
}

@test "the end of a turn is published after its checkpoint" {
	mkfifo gate
	start_agent
	agenttop send s --enter 'rm notes.txt; read -r <gate'
	wait_until test ! -e notes.txt
	hold_store
	echo >gate
	wait_until checkpoint_waits
	run -124 agenttop wait s --for idle --timeout 200ms
	free_store
	agenttop wait s --for idle
	changes_are '[1,0,1]'
}

@test "a checkpoint that does not finish holds up neither a turn nor a stop, and is logged later" {
	start_agent
	turn 'rm b'
	agenttop send s --enter 'rm notes.txt; report blocked; read -r; report working; rm a'
	agenttop wait s --for blocked
	hold_store
	turn ''
	[[ ! -e a ]]
	agenttop stop --grace 1h s
	free_store
	wait_until changes_are '[3,0,22]'
	turns_are '[1,2]'
}

@test "a slow first checkpoint shows progress, and Ctrl-C or stop ends the start" {
	agenttop checkpoint save
	hold_store
	terminal_start
	terminal_enter 'agenttop run -n s --checkpoints -- touch ran'
	wait_for_screen 'taking the first checkpoint'
	terminal_keys C-c
	wait_for_screen 'stopped before the command ran'
	agenttop run -d -n t --checkpoints -- touch ran 3>&- &
	wait_until checkpoint_waits
	agenttop stop --grace 1h t
	[[ ! -e ran ]]
}

@test "an exec during the first checkpoint leaves the session to start" {
	agenttop checkpoint save
	hold_store
	agenttop run -d -n s --checkpoints -- touch ran 3>&- &
	wait_until checkpoint_waits
	agenttop exec s -- true
	[[ ! -e ran ]]
	free_store
	agenttop wait s
	[[ -e ran ]]
}

@test "a second undo takes the turn before, and --dry-run, paths and --to choose less or more" {
	before=$(files)
	start_agent
	turn 'rm b'
	first=$(files)
	turn 'true'
	turn 'rm a notes.txt'
	turns_are '[1,2]'
	last=$(files)

	run -0 agenttop undo s --dry-run
	assert_output_has notes.txt
	assert_equal "$(files)" "$last"
	agenttop undo s -- notes.txt
	[[ -e notes.txt && ! -e a ]]
	assert_equal "$(diff_names)" 'a b'
	agenttop undo s
	assert_equal "$(files)" "$first"
	changes_are '[1,0,1]'
	agenttop undo s
	assert_equal "$(files)" "$before"
	run -1 agenttop undo s
	assert_output_has 'nothing to undo'

	agenttop undo s --to "$(checkpoints '.[] | select(.turn == 2) | .id')"
	assert_equal "$(files)" "$last"
	changes_are '[3,0,22]'
}

@test "undo keeps the user's later edit elsewhere in the file, and changes nothing on a conflict" {
	start_agent
	turn 'sed -i 2s/.*/agent/ a; rm b'
	sed -i 19s/.*/user/ a
	agenttop undo s
	assert_equal "$(<a)" "$(seq 20 | sed 19s/.*/user/)"
	changes_are '[0,0,0]'
	agenttop redo s

	sed -i 2s/.*/mine/ a
	before=$(files)
	run -1 agenttop undo s
	assert_output_has 'conflict in a'
	assert_equal "$(files)" "$before"
}

@test "undo is refused while the session is working" {
	mkfifo gate
	start_agent
	agenttop send s --enter 'rm b; read -r <gate'
	wait_until test ! -e b
	run -1 agenttop undo s
	assert_output_has 'session s is working'
	assert_equal "$(diff_names --turn last)" b
	echo >gate
	agenttop wait s --for idle
	agenttop undo
	[[ -e b ]]
	changes_are '[0,0,0]'
}

@test "diff shows the session's changes and not the user's, also in a file that both edit" {
	echo earlier >>b
	start_agent
	turn 'sed -i 2s/.*/first/ a; echo new >c'
	sed -i 10s/.*/user/ a
	turn 'sed -i 19s/.*/second/ a'
	assert_equal "$(agenttop diff s | grep '^+[^+]' | xargs)" '+first +second +new'
	changes_are '[2,3,2]'
}

@test "diff warns of a path that the host executes, also for a turn and after a removal" {
	once 'echo x >.envrc; echo y >>b' 2>/dev/null
	for step in true 'agenttop rm s'; do
		$step
		for turn in '' --turn=1; do
			run -0 agenttop diff s $turn
			assert_output_has '.envrc changed: the host may execute it'
			refute_output_has 'b changed'
		done
	done
}

@test "diff takes paths, for every kind of session" {
	for kind in --checkpoints --clone '--clone --checkpoints' --no-checkpoints; do
		# shellcheck disable=SC2086 # one option or two
		agenttop run -n s $kind -- sh -c 'echo x | tee -a a b lib/code "lib/*"' >/dev/null
		assert_equal "$(diff_names -- b lib)" 'b lib/* lib/code'
		assert_equal "$(cd lib && diff_names -- code)" lib/code
		assert_equal "$(diff_names -- 'lib/*')" 'lib/*'
		run -2 agenttop diff s -- ../elsewhere
		agenttop rm -f s
		git checkout -q .
		rm -f 'lib/*'
	done
}

@test "diff does not need a variable that the settings pass" {
	agenttop config set sandbox.pass_env '["NPM_TOKEN"]'
	for kind in --checkpoints --clone --no-checkpoints; do
		NPM_TOKEN=made-up agenttop run -n s $kind -- sh -c 'echo "$NPM_TOKEN" >>b'
		run -0 agenttop diff s
		assert_output_has +made-up
		agenttop rm -f s
	done
}

@test "a clone's turn is undone in the clone" {
	before=$(files)
	start_agent --clone
	turn 'echo one >>b'
	turn 'rm -rf lib notes.txt'
	changes_are '[3,1,2]'
	agenttop undo s
	agenttop exec s -- cat lib/code notes.txt
	changes_are '[1,1,0]'
	assert_equal "$(diff_names)" b
	assert_equal "$(files)" "$before"
}

@test "a folder that is no repository has diff and undo, also after the session was removed" {
	rm -rf .git
	before=$(files)
	once 'rm -r lib; ln -s a link; chmod 700 b' --rm
	refute agenttop inspect s
	assert_equal "$(diff_names)" 'b lib/code link'
	agenttop undo s
	assert_equal "$(files)" "$before"
	[[ ! -e .git ]]
}

@test "a sub-folder's turn is undone with the git directory above it" {
	git branch topic
	cd lib
	once 'echo x >>code; git commit -qam session; git branch -qD topic'
	assert_equal "$(diff_names)" code
	echo mine >>../b
	agenttop undo s
	assert_equal "$(git log --format=%s%d)" 'first (HEAD -> main, topic)'
	assert_equal "$(git status --short | xargs)" 'M ../b ?? ../notes.txt'
}

@test "a linked worktree's turn is undone, and the main worktree's later commit stays" {
	git worktree add -q ../linked
	cd ../linked
	once 'git rm -q a; git commit -qm session'
	git -C "$PROJECT" commit -q --allow-empty -m mine
	agenttop undo s
	assert_equal "$(git log --format=%s)$(git status --short)" first
	assert_equal "$(git log -1 --format=%s main)" mine
	git fsck
}

@test "the open turn of a lost session is shown and undone" {
	start_agent
	agenttop send s --enter 'rm notes.txt; sleep 1000'
	wait_until test ! -e notes.txt
	kill -KILL "$(session_field s .keeper_pid)"
	wait_until session_is s .status lost
	assert_equal "$(diff_names)" notes.txt
	agenttop undo s
	[[ -e notes.txt ]]
	session_is s .status lost
}

@test "a file that is too large is named once, and an undo does not delete it" {
	agenttop config set checkpoints.max_size 16M
	truncate -s 3M old.bin
	run -0 agenttop agent fake -d -n s
	assert_output_has 'old.bin (3.0M) is too large for a checkpoint'
	agenttop wait s --for idle
	turn 'truncate -s 3M new.bin; rm b'
	turn 'rm a'
	session_is s '[.attention[] | select(.kind == "files") | .text[:7]]' '["new.bin"]'
	assert_equal "$(checkpoints '.[-1].skipped')" '["new.bin","old.bin"]'
	agenttop undo s
	agenttop undo s
	[[ -e b && -e new.bin ]]
	run -0 agenttop run --checkpoints -- true
	assert_output ''
}

@test "a tree past the limit runs without checkpoints, says so once, and recovers" {
	agenttop config set checkpoints.max_size 16M
	truncate -s 2M part{1..9}
	run -0 agenttop agent fake -d -n s
	assert_matches "$output" 'running without checkpoints: .*checkpoints.max_size'
	agenttop wait s --for idle
	turn 'rm b'
	session_is s '[.changes, ([.attention[] | select(.kind == "files")] | length)]' '[null,1]'
	rm part?
	turn 'rm a'
	session_is s '[.changes.files, ([.attention[] | select(.kind == "files")] | length)]' '[1,0]'
}

@test "with little free space a session runs without checkpoints, and says why" {
	lab_start
	mkdir -p "$AGENTTOP_HOME"
	lab_admin mount -t tmpfs -o size=500m none "$AGENTTOP_HOME"
	run -0 lab_user agenttop run -n s --checkpoints -- echo ran
	assert_matches "$output" "running without checkpoints: less than 1.0G is free .*cache gc.*ran"
	assert_json "$(lab_user agenttop inspect s)" '[.attention[].kind]' '["files"]'
}

@test "an idle session with checkpoints does not wake" {
	start_agent
	turn 'rm b'
	wait_until stays_asleep 3 "$(session_field s .keeper_pid)"
}

@test "the diff of a removed session's turn has no warning" {
	agenttop run --rm -n s --checkpoints -- sh -c 'echo more >>a'
	run -0 --separate-stderr agenttop diff s --turn last
	assert_output_has +more
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" ''
}
