#!/usr/bin/env bats
# undo.bats - test `undo` after a move of a file that is not captured, and after later work with git.

load helpers

setup() {
	common_setup
	git_init
	echo a >a
	echo b >b
	printf '%s\n' build/ '*.db' >.gitignore
	git add -A
	git commit -qm first
}

turn() { agenttop run -n s --checkpoints -- sh -c "$1"; }
subjects() { git log --format=%s "$@" | xargs; }

@test "a file that was moved from a path in no checkpoint stays, and the rest is undone" {
	mkdir build
	echo precious >build/notes
	head -c 2M /dev/urandom >data.db
	touch -d yesterday a build/notes data.db
	sum=$(cksum <data.db)
	turn 'mv data.db data.bak; mv build saved; mv a renamed; echo new >new'
	run -0 agenttop undo s
	assert_output_has 'data.db was deleted or moved, and is in no checkpoint'
	assert_output_has 'data.bak stays as it is'
	assert_equal "$(cksum <data.bak) $(<saved/notes)" "$sum precious"
	assert_equal "$(echo *)" 'a b data.bak saved'
}

@test "a branch that the user has switched to since is not deleted" {
	turn 'git branch topic'
	git switch -q topic
	run -1 agenttop undo s
	assert_output_has 'conflict in .git/HEAD'
	assert_equal "$(subjects)" first
	git switch -q main
	agenttop undo s
	refute git rev-parse -q --verify topic
}

@test "a branch that the user has left since is not moved" {
	turn 'echo x >>a; git commit -qam session'
	git switch -qc other
	run -1 agenttop undo s
	assert_output_has 'switch back first'
	assert_equal "$(subjects main)$(git status --short)" 'session first'
	git switch -q main
	agenttop undo s
	assert_equal "$(subjects main)$(git status --short)" first
}

@test "a branch and a stash made in another worktree during the turn stay" {
	git branch old
	git worktree add -q ../linked
	cd ../linked
	agenttop run -d -n s --checkpoints -- sh -c \
		'git branch -qD old; git commit -q --allow-empty -m session; touch ready
		 while [ -e ready ]; do sleep 0.02; done'
	wait_until test -e ready
	git -C "$PROJECT" branch mine
	echo mine >>"$PROJECT/b"
	git -C "$PROJECT" stash -q
	rm ready
	agenttop wait s
	run -0 agenttop undo s
	assert_output_has 'refs/heads/mine stays as it is'
	assert_equal "$(subjects) $(git branch --format='%(refname:short)' | xargs)" 'first linked main mine old'
	assert_equal "$(git stash list | wc -l)" 1
}

@test "a repository that the turn created stays while it holds later work" {
	rm -rf .git
	turn 'git init -q -b main; git add -A; git commit -qm session'
	git branch mine
	run -1 agenttop undo s
	assert_output_has 'conflict in .git/refs/heads/mine'
	assert_equal "$(subjects mine)" session
	git branch -qD mine
	rm -f .git/packed-refs
	agenttop undo s
	[[ ! -e .git/HEAD ]]
}

@test "a branch goes back although git has packed it, unless it has moved since" {
	for prepare in true 'git pack-refs --all'; do
		$prepare
		turn 'echo x >>a; git commit -qam session; git branch made'
		git gc -q
		run -0 agenttop undo s
		assert_output_has 'refs/heads/made stays as it is'
		assert_equal "$(subjects)$(git status --short)" first
		git fsck
		git branch -qD made
		agenttop rm s
	done

	git pack-refs --all
	turn 'echo y >>a; git commit -qam session'
	git commit -q --allow-empty -m mine
	git gc -q
	run -1 agenttop undo s
	assert_output_has 'conflict in .git/refs/heads/main'
}

@test "returning to a checkpoint names the commit that a branch leaves" {
	start=$(agenttop checkpoint save)
	git commit -q --allow-empty -m mine
	commit=$(git rev-parse --short=12 HEAD)
	run -0 agenttop undo --to "$start"
	assert_output_has "the branch main is at $commit, and goes back"
}

@test "undo says when nothing of the turn is in the work tree, and redo keeps the turn" {
	turn 'echo x >>a'
	git stash -q
	run -0 agenttop undo s
	assert_output_has 'nothing of turn 1 of session s is in the work tree'
	agenttop redo s
	git stash pop -q
	agenttop undo s
	assert_equal "$(<a)" a
}

@test "undo names the remedy for a clone's apply, and for a project that was moved" {
	agenttop run --clone -n c -- sh -c 'echo x >>b'
	agenttop apply c
	run -1 agenttop undo c
	assert_output_has "'agenttop undo' in the project reverses an apply"

	turn 'echo x >>a'
	mv "$PROJECT" "$PROJECT.moved"
	run -1 agenttop undo s
	assert_output_has 'if you moved the project, move it back'
	mv "$PROJECT.moved" "$PROJECT"
	agenttop undo s
	assert_equal "$(<a)" a
}
