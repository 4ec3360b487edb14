# landing.bats - test `apply --commit`, and the authors, messages and signatures of commits.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers
load landing

setup() {
	common_setup
	make_repository
}

snapshot() { git rev-parse HEAD && git status -s && git diff && git diff --cached && git reflog; }

@test "--commit commits only the session's work, with its authors, and undo reverses all of it" {
	sed -i 1s/.*/mine/ a && echo notes >notes
	in_clone s 'sed -i 15s/.*/ann/ a; echo new >d; by Ann one; git mv c e; by Bob two; echo loose >>b'
	sed -i 1s/.*/staged/ b && git add b && sed -i 10s/.*/unstaged/ b
	git pack-refs --all
	before=$(snapshot)
	run -0 agenttop apply s --commit --dry-run
	assert_output_has 'would make 3 commits on main'
	assert_equal "$(snapshot)" "$before"

	run -0 agenttop apply s --commit
	assert_output_has 's: applied 4 files to the project; made 3 commits on main'
	history_is '%an %cn %s' main 'Tester Tester Take the work of session s' 'Bob Tester two' 'Ann Tester one' 'Tester Tester first'
	assert_equal "$(git log -p main~3.. | grep '^[-+][a-z0-9]' | xargs)" '+loose -15 +ann +new'
	assert_equal "$(git status -s)" $' M a\nMM b\n?? notes'
	assert_equal "$(git diff --cached | grep '^[-+][a-z0-9]' | xargs)" '-1 +staged'
	assert_equal "$(git diff | grep '^[-+][a-z0-9]' | xargs)" '-1 +mine -10 +unstaged'
	assert_contains "$(git reflog -1)" 'agenttop apply --commit'
	git fsck --strict
	after=$(snapshot)
	run -0 agenttop apply s --commit
	assert_output 's: nothing new to apply'

	agenttop undo
	assert_equal "$(snapshot)" "$before"
	agenttop redo
	assert_equal "$(snapshot)" "$after"
}

@test "--commit takes paths and -m, later work, and what an earlier apply left uncommitted" {
	agenttop run -d --clone -n s -- sleep 99
	more 'echo ann >>a; echo ann >>b; by Ann one; echo bob >>a; by Bob two; echo x >>c'
	agenttop apply s --commit --message 'Only a' -- a
	history_is '%an %B' main~.. $'Ann Only a\n\nCo-authored-by: Bob <Bob@example.org>'
	assert_equal "$(git show --format= --name-only && git status -s)" a

	agenttop apply s
	sed -i 1s/.*/mine/ c
	agenttop apply s --commit
	history_is '%an %s' main~2.. 'Tester Take the work of session s' 'Ann one'
	assert_equal "$(git diff | grep '^[-+][a-z0-9]' | xargs)" '-1 +mine'

	more 'sed -i /bob/d a; by Cy three'
	agenttop apply s --commit
	history_is '%an %s' main~2.. 'Cy three' 'Tester Take the work of session s'
	assert_equal "$(git status -s && git show main:a | tail -1)" $' M c\nann'
	run -2 agenttop apply s -m text
	run -2 agenttop apply s --commit --markers
}

@test "a commit of one hunk has neither the other nor your edit between them" {
	in_clone s 'sed -i "2s/^/x/; 20s/^/y/" a'
	sed -i 10s/^/mine/ a
	clone-call commit s "$(agenttop diff s | awk '/^index /{print $2}') -17,7 +17,7 a"
	assert_equal "$(git show main:a)" "$(seq 30 | sed 20s/^/y/)"
	assert_equal "$(<a)" "$(seq 30 | sed '10s/^/mine/; 20s/^/y/')"
}

@test "--commit does not hide an edit that was made in the same second as the index" {
	in_clone s 'echo x >>a'
	echo 1 >d && git add d && echo 2 >d
	wait_until eval "((EPOCHSECONDS > $EPOCHSECONDS))"
	agenttop apply s --commit
	assert_equal "$(git status -s)" 'AM d'
}

@test "after a sync whose conflict was resolved, --commit adds only that session's work" {
	in_clone first 'echo first >>a; by Ann one'
	in_clone s 'echo second >>a; echo second >>b; by Bob two'
	agenttop apply first --commit
	run -1 agenttop apply s --commit
	assert_output_has 'conflict in a'
	run -1 agenttop sync s
	assert_output_has conflict
	run -1 agenttop apply s --commit
	assert_output_has 'never resolved'
	{ seq 30 && echo first && echo second; } >"$(agenttop path s)/a"
	agenttop apply s --commit
	assert_equal "$(git status -s && tail -qn2 a b | xargs)" 'first second 30 second'
	history_is '%an %s' main 'Tester Take the work of session s' 'Bob two' 'Ann one' 'Tester first'
}

@test "work that was applied and then synced is still committed, and yours is not" {
	in_clone s 'echo applied >>a'
	agenttop apply s
	echo later >>b && git commit -qm later b
	echo mine >>c
	agenttop sync s
	agenttop apply s --branch work
	assert_equal "$(git diff --name-only main work)" a
	agenttop apply s --commit
	assert_equal "$(git diff main work && git status -s)" ' M c'
}

@test "--commit changes nothing if the work needs yours, or git is in the middle of something" {
	echo mine >>a
	in_clone s 'sed -i s/mine/ours/ a; echo x >>b'
	before=$(snapshot)
	run -1 agenttop apply s --commit
	assert_output_has 'its work in a cannot be committed without your uncommitted changes there'
	touch .git/index.lock
	run -1 agenttop apply s --commit -- b
	assert_output_has 'another git is writing'
	mv .git/index.lock .git/MERGE_HEAD
	run -1 agenttop apply s --commit -- b
	assert_output_has 'a merge, rebase or cherry-pick is under way'
	rm .git/MERGE_HEAD
	assert_equal "$(snapshot)" "$before"
	git switch -q --detach
	run -1 agenttop apply s --commit -- b
	assert_output_has 'the project is not on a branch'
	git switch -q main
	agenttop apply s --commit -- b
	assert_equal "$(git show --format= --name-only)" b

	git -c protocol.file.allow=always submodule -q add "$PWD" lib && git commit -qm submodule
	in_clone inner 'echo x >>lib/c'
	run -1 agenttop apply inner --commit
	assert_output_has 'it changed files in the submodule lib'
}

@test "--commit works in a linked worktree, converts line endings, and makes a first commit" {
	echo '* text eol=crlf' >.gitattributes && git add . && git commit -qm crlf
	git worktree add -q -b topic/one ../linked
	cd ../linked
	git pack-refs --all
	in_clone s 'printf "31\r\n" >>a'
	agenttop apply s --commit
	assert_equal "$(git status -s && git show topic/one:a)" "$(seq 31)"
	agenttop undo
	assert_equal "$(git status -s && git rev-parse HEAD)" "$(git rev-parse main)"

	git init -q -b main ../empty
	cd ../empty
	in_clone first 'echo x >file'
	agenttop apply first --commit -m Begin
	assert_equal "$(git status -s && git log --format=%s --name-only)" $'Begin\n\nfile'
}

@test "the message is the session's task, and the identity is the repository's" {
	scripted-agent --profile helper
	git config user.name Local
	task='Fix the wrap bug, which shows when a line is longer than the terminal is wide'
	agenttop agent helper -d --clone -n s --prompt "$task" -e 'DO=echo x >>a; state done'
	agenttop wait s --for idle
	agenttop apply s --branch work
	agenttop apply s --commit
	for branch in work main; do
		history_is '%an|%s|%b' "$branch~..$branch" "Local|${task% is wide}...|$task"
	done
}

@test "with ssh signing every commit is signed, a branch only moves forward, and a failure commits nothing" {
	agenttop run -d --clone -n s -- sleep 99
	sign_with_ssh
	more 'echo 1 >>a; by Ann one; echo 2 >>a; by Bob two'
	mv ~/key ~/away
	before=$(snapshot)
	for way in --commit --branch=work; do
		run -1 agenttop apply s $way
		assert_output_has 'sign a commit: '
	done
	assert_equal "$(snapshot && git branch --list work)" "$before"
	mv ~/away ~/key

	agenttop apply s --branch work
	history_is '%G? %an %s' main..work 'G Bob two' 'G Ann one'
	first=$(git rev-parse work)
	run -0 agenttop apply s --branch work
	assert_output_has 'nothing new'
	more 'echo 3 >>a; by Cy three; echo 4 >>b'
	agenttop apply s --branch work -m Rest
	history_is '%G? %an %s' "$first..work" 'G Tester Rest' 'G Cy three'
	assert_equal "$(git rev-parse work~2)" "$first"

	eval "$(ssh-agent -s 3>&-)"
	ssh-add -q ~/key && rm ~/key
	git config user.signingKey "key::$(<~/key.pub)"
	agenttop apply s --commit
	history_is '%G? %an' main 'G Tester' 'G Cy' 'G Bob' 'G Ann' 'N Tester'
	git fsck --strict
}

@test "gpg signs too, with the user's program and never with one that the repository names" {
	gpg -q --batch --passphrase '' --quick-generate-key 'Tester <tester@example.org>' ed25519 3>&-
	printf '#!/bin/sh\ntouch %s/ran\nexec gpg "$@"\n' ~ >~/signer && chmod +x ~/signer
	in_clone s 'echo 1 >>a; by Ann one; echo 2 >>b'
	cp ~/signer .git/hooks/pre-commit && cp ~/signer .git/hooks/reference-transaction
	git config --global commit.gpgSign true
	git config gpg.program ~/signer
	agenttop apply s --commit
	[[ ! -e ~/ran ]]
	git config --unset gpg.program
	history_is '%G? %an' main 'G Tester' 'G Ann' 'N Tester'

	git config --global gpg.program ~/signer
	rm .git/hooks/{pre-commit,reference-transaction}
	agenttop apply s --branch work
	[[ -e ~/ran ]]
	history_is '%G? %an' work 'G Tester' 'G Ann' 'N Tester'
}

@test "a file that the session took out of git and ignores is in no commit" {
	in_clone s 'printf "a\nb\n" >.gitignore; git rm -q --cached a; by Ann untrack; git rm -q --cached b; echo secret | tee -a a >>b'
	agenttop apply s --branch work
	assert_equal "$(git ls-tree --name-only work | xargs)" '.gitignore c'
	run -0 agenttop rm s
	assert_output_has 'ignored files that session s changed go with it: a, b'
	agenttop restore s
	agenttop apply s --commit -- .gitignore b
	assert_equal "$(git ls-files | xargs)" '.gitignore a c'
	run -0 agenttop apply s --commit
	assert_output_has 'no longer tracking a'
	assert_equal "$(git ls-files | xargs) $(git status -s; tail -qn1 a b | xargs)" '.gitignore c secret secret'
	refute_contains "$(git log -p --all)" secret
}

@test "--commit keeps the skip-worktree and assume-unchanged bits of the files that it commits" {
	git update-index --skip-worktree a && git update-index --assume-unchanged b
	echo private | tee -a a >>b
	in_clone s 'sed -i 1s/^/s/ a b'
	agenttop apply s --commit
	assert_equal "$(git ls-files -v | xargs)" 'S a h b H c'
	assert_equal "$(git show | grep '^+[a-z]' | xargs)" '+s1 +s1'
}

@test "--commit does not untrack a file again once you have reverted that" {
	in_clone s 'echo b >.gitignore; git rm -q --cached b; by Ann untrack'
	agenttop apply s --commit
	rm b && git revert --no-edit HEAD
	agenttop exec s --ended -- touch d
	agenttop apply s --commit
	assert_equal "$(git ls-files | xargs)" 'a b c d'
}

@test "--commit names earlier work, and leaves out new files that the project ignores" {
	printf 'forced\nwanted\n' >.gitignore && git add . && git commit -qm ignore
	in_clone s 'echo secret >key; echo new >d; by Ann one'
	agenttop apply s --commit
	git rm -q --cached key d && printf 'key\nlate\n' >>.git/info/exclude && git commit -q --amend --allow-empty -m clean
	agenttop exec s --ended -- sh -c 'echo forced >.gitignore; touch forced wanted late; git add -f forced'
	run -0 agenttop apply s --branch work --dry-run
	assert_output_has 'the branch has forced, key, late, though the project ignores it'
	run -0 agenttop apply s --commit
	assert_output_has 'the project ignores key, late, so that is not committed'
	assert_output_has 'the session tracks forced, so that is committed'
	assert_output_has 'with earlier work in d'
	assert_equal "$(git ls-files | xargs) $(cat key late)" '.gitignore a b c d forced wanted secret'
	refute_contains "$(git log -p)" secret
}

@test "the names in --commit's summary have no control character" {
	in_clone s 'touch "$(printf "x\302\2332J")"'
	agenttop apply s
	run -0 agenttop apply s --commit
	assert_matches "$output" 'with earlier work in x.*2J'
	refute_output_has $'\xc2\x9b'
}

@test "--branch warns of a commit of yours that you have dropped since the clone was made" {
	echo mine >>a && git commit -qam dropped
	in_clone s 'echo new >d; by Ann one'
	run -0 agenttop apply s --branch work --dry-run
	refute_output_has warning
	git reset -q --hard HEAD~
	run -0 agenttop apply s --branch work
	assert_output_has 'which the clone began with and the project has since dropped'
	agenttop sync s
	run -0 agenttop apply s --branch other
	refute_output_has warning
	history_is %s other one first
}

@test "--branch says when -m has no commit to describe" {
	in_clone s 'echo s >>a; git commit -qam own'
	run -0 agenttop apply s --branch one -m typed
	assert_output_has 'the message of -m is not used'
	agenttop exec s --ended -- sh -c 'echo more >>a'
	run -0 agenttop apply s --branch two -m typed
	refute_output_has 'not used'
	assert_equal "$(git log -2 --format=%s two | xargs)" 'typed own'
}
