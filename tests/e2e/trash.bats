# trash.bats - test the check before a clone is removed, the trash, and their place in `cache`.
# shellcheck disable=SC2016,SC2046 # the session's shell expands these; ids are split
load helpers
load dashboard

setup() {
	common_setup
	git_init
	printf '%s\n' '*.log' scratch node_modules >.gitignore
	for text in 1 2 old; do echo $text >note && git add . && git commit -qm $text; done
	SESSIONS=$AGENTTOP_HOME/state/sessions
}

# refused NAME TEXT: `rm` names TEXT. Then runs the first command of its hint.
refused() {
	run -1 agenttop rm "$1"
	assert_output_has "$2"
	eval "$(sed -n "s/^[^']*hint[^']*'\([^']*\)'.*/\1/p" <<<"$output")"
}

# saves SCRIPT TEXT: the script leaves "precious" where only the clone has it.
saves() {
	run -0 in_clone s "$1" --rm
	assert_output_has "$2"
	refute git grep -q precious $(git rev-list --all)
	refused s "$2"
	refute agenttop inspect s
	git grep -q precious $(git rev-list --all)
	git fsck --strict
	git for-each-ref --format='delete %(refname)' 'refs/*/s-*' | git update-ref --stdin
}

listed_as() { assert_json "$(agenttop cache list -f json)" "map(select(.kind == \"$1\") | $2)" "$3"; }

@test "commits that only the clone names keep it, and the hint saves them" {
	commit='echo precious >note; git commit -qam work'
	in_clone squashed 'git reset -q --soft HEAD~2; git commit -qm one' --rm
	refused squashed 'commits on main'
	assert_equal "$(git log --format=%s squashed-main)" $'one\n1'
	saves "git switch -q --detach; $commit; git tag -a v1 -m v1; git switch -q main" 'at v1'
	saves "git switch -q --detach; $commit; git revert --no-edit HEAD" 'a detached HEAD'
	saves 'echo precious >note; git stash -q; echo other >note; git stash -q' 'stash@{1}'
	saves 'echo precious too >note; git add note; echo old >note' 'only staged'
}

@test "work in another worktree or a nested repository keeps it, and the hint saves it" {
	saves 'git worktree add -q ~/w; echo precious >~/w/new' 'uncommitted files in ~/w'
	saves 'git worktree add -q scratch/w; echo precious >scratch/w/note' 'files in scratch/w'
	saves 'git worktree add -q --detach /tmp/w; cd /tmp/w; echo precious >note; git commit -qam w' 'the worktree w'
	saves 'git init -q scratch; cd scratch; echo precious >f; git add f; git commit -qm f' 'in scratch'
}

@test "a clone that holds nothing new goes, and its changed ignored files are named" {
	echo mine | tee staged kept.log && git add staged && echo edited >staged
	run -0 in_clone s 'git worktree add -q ~/w; git clone -q . ~/copy; git tag light
		mkdir -p scratch/node_modules node_modules; touch new.log scratch/data scratch/node_modules/x node_modules/x' \
		--rm --clone-include kept.log
	assert_matches "$output" 'go with it: new.log, scratch/data$'
	refute agenttop inspect s
	listed_as trash .session '["s"]'
	agenttop restore s
	assert_equal "$(session_field s .status)" exited
	agenttop rm --purge s
	in_clone s 'mkdir node_modules; touch node_modules/x' --clone-include kept.log
	agenttop rm --force s
	listed_as trash .session '[]'
}

@test "a clone with a changed ignored file goes to the trash" {
	echo A=1 >env.log
	in_clone s 'echo B=2 >>env.log' --clone-include env.log
	for option in '' --force; do
		run -0 agenttop rm s $option
		assert_output_has "s goes to the trash: for 7 days, 'agenttop restore s' brings it back"
		assert_output_has 'changed go with it: env.log'
		agenttop restore s
		assert_equal "$(<"$SESSIONS/s/clone/tree/env.log")" $'A=1\nB=2'
	done
}

@test "a clone whose commits were applied only as files goes to the trash" {
	commits='echo v1 >n; git add n; git commit -qm v1; git rm -q n; git commit -qm v2'
	in_clone s "$commits"
	in_clone expires "$commits; echo new >note"
	run -1 agenttop rm s
	agenttop apply s
	agenttop apply expires
	run -0 agenttop rm s
	assert_output_has 's goes to the trash'
	assert_output_has 'commits of session s that the project lacks go with it: main'
	agenttop config set session.auto_cleanup_hours 0.0000001
	agenttop cache gc
	agenttop config unset session.auto_cleanup_hours
	listed_as trash .session '["expires","s"]'
	agenttop restore s
	agenttop apply s --branch work
	assert_equal "$(git show work~:n)" v1
	agenttop rm s
	listed_as trash .session '["expires"]'
}

@test "an edit by hand after apply, and applied work that the project lost, keep it" {
	in_clone s 'echo new >note'
	agenttop apply s
	echo by hand >"$SESSIONS/s/clone/tree/later"
	agenttop config set session.auto_cleanup_hours 0.0000001
	run -0 agenttop cache gc
	assert_output_has 'kept the session s: it holds unapplied work: changes to later'
	agenttop config unset session.auto_cleanup_hours
	refused s 'changes to later'
	git checkout -q note
	refused s 'has lost, to note'
	assert_equal "$(cat note later)" $'new\nby hand'
	git switch -qc other && git add . && git commit -qm applied && git switch -q main
	agenttop rm s

	in_clone b 'echo branch >note; git commit -qam b'
	agenttop apply b --branch work
	git branch -D work
	run -1 agenttop rm b
	assert_output_has 'has lost, to note'
	git branch b-files
	agenttop rm --save b
	assert_equal "$(git show b-files:note b-files-2:note)" $'old\nbranch'
}

@test "the user's work that the clone dropped, and later edits of applied files, do not keep it" {
	seq 20 | tee numbers >other && git add . && git commit -qm numbers
	echo mine | tee -a numbers note >untracked
	in_clone s 'git reset -q --hard; git clean -qfd; sed -i s/^1$/one/ numbers other'
	agenttop apply s
	sed -i s/^one$/uno/ other
	agenttop rm s
}

@test "files that apply would not take get a hint that takes them" {
	in_clone s 'echo theirs >note'
	echo ours >note
	refused s 'changes to note'
	assert_equal "$(git show s-files:note && cat note)" $'theirs\nours'
	git checkout -q note && git config core.hooksPath hooks
	in_clone h 'mkdir hooks; echo hook >hooks/pre-commit'
	refused h 'changes to hooks/pre-commit'
	assert_equal "$(git show h-files:hooks/pre-commit)" hook
}

@test "a folder that cannot be read counts as work, and diff and apply say so" {
	in_clone s 'mkdir locked; echo precious >locked/file; chmod 000 locked' --rm
	for command in diff apply; do prints 'cannot be read: locked/' agenttop $command s; done
	refused s 'cannot be read: locked/'
	refused s 'changes to locked/file'
	agenttop rm s
	assert_equal "$(<locked/file)" precious
	in_clone f 'echo precious >sealed; chmod 000 sealed'
	for command in diff apply; do prints sealed agenttop $command f; done
	refused f 'cannot be read: sealed'
	refused f 'changes to sealed'
}

@test "restore brings back the whole session, also under a name that is in use" {
	for text in first second; do
		in_clone s "echo $text | tee note ~/file"
		run -0 agenttop rm --force s
		assert_output_has "'agenttop restore s'"
	done
	listed_as trash .session '["s","s"]'
	assert_equal "$(agenttop completions --offer -- restore '' | tail -n +3 | cut -f1)" s
	run -0 agenttop restore s
	assert_output_has 'the trash has 1 more'
	run -0 agenttop restore s
	assert_output_has 'restored as s-2'
	assert_equal "$(agenttop logs s && agenttop logs s-2 && cat "$SESSIONS/s-2/clone/home/files/file")" $'second\nfirst\nfirst'
	agenttop start s-2
	agenttop apply s-2
	assert_equal "$(<note)" first
	run -1 agenttop restore s
	assert_output_has 'not in the trash'
}

@test "the trash keeps a session for 7 days, unless it is purged or cleared" {
	for name in a b c d e; do in_clone $name 'echo new >note'; done
	agenttop rm --force a b c d
	agenttop rm --purge d e
	touch -d '6 days ago' "$AGENTTOP_HOME"/state/trash/b-*
	touch -d '8 days ago' "$AGENTTOP_HOME"/state/trash/a-*
	agenttop cache gc --days 0 --yes
	listed_as trash .session '["c","b"]'
	touch -d '8 days ago' "$AGENTTOP_HOME"/state/trash/b-*
	rm -f "$AGENTTOP_HOME/state/expiry.stamp"
	agenttop run --rm -- true
	wait_until listed_as trash .session '["c"]'
	agenttop cache clear --trash -y
	assert_equal "$(find "$AGENTTOP_HOME/state" -name note)" ''
}

@test "cache lists clones and checkpoints, and only their own rules remove them" {
	in_clone s 'head -c 3M /dev/zero >big'
	agenttop checkpoint save
	listed_as clone '[.session, .state, .bytes > 3e6]' '[["s","unapplied",true]]'
	assert_matches "$(agenttop cache info)" 'clone +s +unapplied +3'
	agenttop config set cache.max_total_gb 0.0000001
	agenttop cache gc --days 0
	listed_as checkpoints .project "[\"$PROJECT\"]"
	agenttop config set checkpoints.keep_days 0.0000001
	wait_until prints 'would remove the checkpoints' agenttop cache gc --dry-run
	prints 'removed the checkpoints' agenttop cache gc
	listed_as checkpoints .project '[]'

	agenttop checkpoint save
	terminal_start 120x24
	terminal_enter 'agenttop cache clear --all'
	wait_for_screen 'the checkpoints that undo needs'
	terminal_keys C-c
	agenttop cache clear --checkpoints -y
	listed_as checkpoints .project '[]'
	agenttop cache clear --all -y
	listed_as clone .session '["s"]'
}

@test "a home and a clone stay while their project is gone and a session has them" {
	agenttop run -n plain -- sh -c 'echo talk >~/conversation'
	in_clone s true
	cd .. && mv "$PROJECT" moved
	agenttop cache gc -y
	listed_as home .project "[\"$PROJECT\"]"
	refused s 'may hold unapplied work'
	assert_equal "$(<s-clone/tree/note)" old
	agenttop rm --purge plain s
	agenttop cache gc -y
	listed_as home .project '[]'
}

@test "the project is synced before a clone goes, and a setting before it replaces the file" {
	in_clone s 'echo new >note'
	agenttop apply s
	export ASAN_OPTIONS=detect_leaks=0
	strace -o ../trace -e trace=syncfs,renameat,renameat2 agenttop rm s
	assert_matches "$(<../trace)" 'syncfs.*\.gone-'
	strace -o ../trace -e trace=fsync,fdatasync,renameat,renameat2 agenttop config set cache.gc_days 3
	assert_matches "$(<../trace)" 'fdatasync.*rename.*fsync'
}

@test "the volumes view restores from the trash, and does not remove a clone with work" {
	in_clone s 'echo new >note'
	agenttop rm --force s
	dashboard_start 120x24
	terminal_keys v
	wait_for_screen 'the session s in the trash'
	terminal_keys u
	wait_for_screen 'the s clone of'
	terminal_keys d y
	wait_for_screen 'changes to note'
	agenttop inspect s
}
