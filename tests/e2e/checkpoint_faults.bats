# checkpoint_faults.bats - test that random edits and interrupted writes lose no file.

load helpers
load interrupt

# The random edits take about a minute on idle cores.
: $((BATS_TEST_TIMEOUT *= 3))

# A clone whose work adds, changes and deletes files, and changes their types and modes.
clone_with_work() {
	mkdir -p gone/inner to-file
	for file in changed gone/inner/file to-file/file to-folder; do echo "$file" >"$file"; done
	git init -q
	git add -A
	git -c user.name=Ada -c user.email=ada@example.test commit -qm first
	echo mine >>changed
	agenttop run --clone -n s -- sh -c 'sed -i 1d changed; chmod +x changed; rm -r gone to-*
		echo new >to-file; mkdir to-folder; echo new >to-folder/file; ln -s changed link'
	BEFORE=$(tree_state)
	agenttop apply s
	AFTER=$(tree_state)
	agenttop undo
}

# A rename cannot cross a mount, so the staging folder then lies in the project.
own_mount() {
	lab_start
	lab_admin mount --bind "$PROJECT" "$PROJECT"
	mkdir ~/bin
	printf '#!/bin/sh\nexec nsenter -t %s -U -m --preserve-credentials --wd=/ env -C "%s" unshare --map-user %s --map-group %s "%s" "$@"\n' \
		"$LAB_PID" "$PROJECT" "$EUID" "${GROUPS[0]}" "$(command -v agenttop)" >~/bin/agenttop
	chmod +x ~/bin/agenttop
	PATH=~/bin:$PATH
}

# settles_at STATE: after the next command, with the clone's record in agreement.
settles_at() {
	agenttop list
	assert_equal "$(tree_state)" "$1"
	run -0 agenttop apply s --dry-run
	if [[ $1 == "$BEFORE" ]]; then assert_output_has to-folder/file; else refute_output_has to-folder/file; fi
	assert_equal "$(temporary_files)" ''
}

# interrupts FROM TO WORD...: each fault before the commit gives FROM, and one after it gives TO.
interrupts() {
	local moment

	for moment in 'syncfs 1 KILL' 'renameat2 1 KILL' 'renameat2 3 INT' 'syncfs 2 KILL' 'syncfs 2 TERM'; do
		read -r call number signal <<<"$moment"
		stop_at "$call" "$number" "${@:3}"
		[[ $moment == 'syncfs 1'* ]] || refute test "$(tree_state)" = "$1"
		resume "$signal"
		settles_at "$1"
	done
	for moment in renameat2:when=2 syncfs:when=2; do
		run -1 strace -o /dev/null -P "$PROJECT" -e "inject=$moment:error=ENOSPC" agenttop "${@:3}"
		assert_output_has 'nothing was changed'
		assert_equal "$(tree_state)" "$1"
	done

	# The rollback is killed too, after each of its renames.
	stop_at syncfs 2 "${@:3}"
	resume KILL
	for _ in 1 2 3 4; do
		stop_at renameat2 1 list
		resume KILL
	done
	run -0 agenttop list
	assert_output_has 'has been rolled back'
	settles_at "$1"

	ON='done' stop_at renameat 1 "${@:3}"
	test -e "$AGENTTOP_HOME"/state/writes/*/done
	resume KILL
	settles_at "$2"
}

@test "random edits, turns, applies, syncs, undos and redos lose nothing that the user wrote" {
	SEED=1 SCALE=0.03 run_soak random_edits
}

@test "an interrupted apply or undo leaves the tree wholly before or wholly after" {
	clone_with_work
	interrupts "$BEFORE" "$AFTER" apply s
	interrupts "$AFTER" "$BEFORE" undo
}

@test "so does an interrupted apply of some paths" {
	clone_with_work
	stop_at renameat2 2 apply s -- changed link
	refute test "$(tree_state)" = "$BEFORE"
	resume KILL
	settles_at "$BEFORE"
	ON='done' stop_at renameat 1 apply s -- changed link
	resume KILL
	agenttop list
	run -0 agenttop diff s --unapplied
	refute_output_has b/link
	assert_output_has b/to-file
	agenttop apply s
	assert_equal "$(tree_state)" "$AFTER"
}

@test "so does an interrupted sync, with the clone's commit, index and base" {
	clone_with_work
	agenttop run --clone -n t -- sh -c 'echo own >own; git add own; git -c user.name=T -c user.email=t@example.test commit -qm own'
	agenttop apply s
	git add -A
	git -c user.name=Ada -c user.email=ada@example.test commit -qm second
	WRITTEN=$AGENTTOP_HOME/state/sessions/t/clone/tree
	clone_state() { tree_state "$WRITTEN" && tree_state "$WRITTEN/.git/refs" && cksum "$WRITTEN"/{.git/index,../book/state}; }
	before=$(clone_state)
	for moment in 'renameat2 1 KILL' 'renameat2 8 INT' 'syncfs 2 KILL'; do
		read -r call number signal <<<"$moment"
		stop_at "$call" "$number" sync t
		refute test "$(clone_state)" = "$before"
		resume "$signal"
		agenttop list
		assert_equal "$(clone_state)" "$before"
		assert_equal "$(temporary_files)" ''
	done
	ON='done' stop_at renameat 1 sync t
	resume KILL
	run -0 agenttop sync t
	assert_output 't: up to date'
	assert_equal "$(tree_state "$WRITTEN" | grep -vw own)" "$AFTER"
}

@test "the same holds when the staging folder lies in the project" {
	own_mount
	clone_with_work
	stop_at syncfs 1 apply s
	test -d .agenttop-write-*
	resume KILL
	interrupts "$BEFORE" "$AFTER" apply s
	interrupts "$AFTER" "$BEFORE" undo
}

@test "a file edited between a kill and the rollback stays, with its original beside it" {
	clone_with_work
	original=$(<changed)
	stop_at syncfs 2 apply s
	resume KILL
	echo later >changed
	run -0 agenttop list
	assert_output_has 'the earlier file is changed.agenttop-original'
	assert_equal "$(cat changed changed.agenttop-original)" "later"$'\n'"$original"
}

@test "git status between a kill and the rollback does not keep the new index, and git add does" {
	clone_with_work
	git config user.name Ada && git config user.email ada@example.test
	agenttop run --clone -n t -- sh -c 'echo new >added; echo new >to-folder'
	before=$(git ls-files -s && git status -s)
	stop_at syncfs 2 apply t --commit
	resume KILL
	written=$(stat -c %i .git/index)
	git status
	refute test "$(stat -c %i .git/index)" = "$written"
	run -0 agenttop list
	refute_output_has agenttop-original
	assert_equal "$(git ls-files -s && git status -s)" "$before"

	stop_at syncfs 2 apply t --commit
	resume KILL
	git add changed
	run -0 agenttop list
	assert_output_has 'the earlier file is .git/index.agenttop-original'
	assert_equal "$(git show :changed)" "$(<changed)"
}

@test "if git clean deletes the staging folder, a checkpoint still has the replaced files" {
	own_mount
	clone_with_work
	stop_at syncfs 2 apply s
	git clean -qfdx -- '.agenttop-write-*'
	resume
	assert_status 1
	assert_output_has 'in the newest checkpoint'
	agenttop undo
	assert_equal "$(tree_state)" "$BEFORE"
}

@test "a rollback puts files back into a read-only folder that was to go and was not empty" {
	start=$(agenttop checkpoint save)
	mkdir dir
	touch dir/file
	mkfifo dir/fifo
	chmod 555 dir
	before=$(tree_state)
	stop_at syncfs 2 undo --to "$start"
	refute test -e dir/file
	resume INT
	assert_equal "$(tree_state)" "$before"
}

@test "a guarded file is not staged where a running session could reach it" {
	own_mount
	echo first | tee plain protected >hidden
	start=$(agenttop checkpoint save)
	agenttop run -d -n s --protect protected --hide hidden -- sleep 1000
	for file in protected hidden; do
		echo second >$file
		run -1 agenttop undo --to "$start" -- $file
		assert_output_has "$file is guarded from session s"
	done
	echo second >plain
	agenttop undo --to "$start" -- plain
	assert_equal "$(cat plain protected hidden)" $'first\nsecond\nsecond'
	agenttop stop --force s
	agenttop undo --to "$start"
	assert_equal "$(cat protected hidden)" $'first\nfirst'
}
