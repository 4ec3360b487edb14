# sync.bats - test `sync`, and that `diff` and `apply` follow a clone's real base.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers
load fake_agent

setup() {
	common_setup
	git_init
	seq 30 | tee a b >c
	git add . && git commit -qm first
}

tree_of() { echo "$AGENTTOP_HOME/state/sessions/$1/clone/tree"; }

inside() { (cd "$(tree_of "$1")" && bash -ec "$2"); }

clone_state() { inside "$1" 'git rev-parse HEAD; git ls-files -s; git ls-files -co | xargs sha256sum; cat ../book/state'; }

changed_by() { agenttop diff "$@" | sed -n 's|^diff --git a/.* b/||p' | xargs; }

@test "sync moves commits, staged and other changes onto the project's commits and uncommitted work" {
	in_clone s 'sed -i 1s/^/s/ a; git commit -qam "one

body" --author "Ann <ann@example.org>" --date 2001-02-03T04:05:06Z; echo staged >d; git add d; echo s >>b; echo new >e'
	in_clone other 'echo other >f'
	echo 31 >>a && git rm -q c && git commit -qam second
	sed -i 1s/^/mine/ b
	agenttop apply other
	run -0 agenttop sync s
	assert_output 's: synced with main: 1 commit, 4 files'
	assert_equal "$(inside s 'git log --format=%an:%s:%b')" $'Ann:one:body\n\nTester:second:\nTester:first:'
	assert_equal "$(inside s 'git log -1 --format=%at; git fsck --no-dangling; git status --short')" \
		$'981173106\n M b\nA  d\n?? e\n?? f'
	assert_equal "$(inside s "sed -sn '1p;\$p' a b")" $'s1\n31\nmine1\ns'
	assert_equal "$(changed_by s)" 'a b d e'
	assert_json "$(agenttop checkpoint list s -f json)" 'map(.cause)' '["sync"]'
	run -0 agenttop sync s
	assert_output 's: up to date'

	agenttop apply s --branch work
	assert_equal "$(git log --format=%an main..work | xargs)" 'Tester Ann'
	git gc -q --prune=now
	agenttop apply s
	diff -r -x .git . "$(tree_of s)"
	agenttop rm s
}

@test "a conflict leaves markers that apply refuses, and undo takes the sync back with its base" {
	in_clone s 'echo session >>a; echo s >>b; git commit -qam work'
	echo project >>a && echo p >>c && git commit -qam second
	before=$(clone_state s)
	run -1 agenttop sync s
	assert_output_has 's: synced with main: 1 commit, 2 files; conflict in a'
	assert_equal "$(tail -n5 "$(tree_of s)/a")" $'<<<<<<< session\nsession\n=======\nproject\n>>>>>>> project'
	assert_equal "$(inside s 'git show --format=%s --name-only; git status --short')" $'work\n\nb\n M a'
	after=$(clone_state s)
	run -1 agenttop apply s
	assert_output_has 'unresolved conflict in a'
	run -0 agenttop apply s --dry-run --force
	assert_output_has 'a is taken as it is, with its unresolved conflict'
	run -1 agenttop sync s
	assert_output_has 's: unresolved conflict in a'
	assert_equal "$(git status --short)" ''

	agenttop undo s
	assert_equal "$(clone_state s)" "$before"
	assert_equal "$(changed_by s)" 'a b'
	agenttop redo s
	assert_equal "$(clone_state s)" "$after"
	agenttop undo s --to "$(agenttop checkpoint list s -f json | jq -r '.[0].id')"
	assert_equal "$(clone_state s)" "$before"
	agenttop redo s

	inside s "sed -i '/^[<=>]/d' a"
	agenttop apply s
	assert_equal "$(tail -qn2 a b | xargs)" 'session project 30 s'
}

@test "a conflict that can have no markers keeps the session's file, and is not applied silently" {
	printf '\0old' >image && git add . && git commit -qm image
	in_clone s 'printf "\0session" >image; echo s >>a; echo s >>b'
	printf '\0project' >image && rm a
	run -1 agenttop sync s
	assert_output_has 'conflict in a, image'
	assert_output_has 'image can have no markers'
	assert_equal "$(inside s 'tail -c7 image; tail -n1 a')" sessions
	run -1 agenttop apply s
	assert_output_has 'unresolved conflict in image'
	agenttop apply s -- b
	echo p >>c
	run -1 agenttop sync s
	inside s 'printf "\0both" >image; rm a'
	agenttop apply s
	assert_equal "$(tail -c4 image && echo *)" 'bothb c image'
}

@test "sync is refused while the agent works, and --resolve asks it" {
	printf '#!/bin/sh\nstty raw -echo; echo session >>a; echo ready; mkfifo /tmp/out; cat 0<>/tmp/out & exec cat >/tmp/in\n' >agent
	chmod +x agent && git add . && git commit -qm agent
	emit() { agenttop exec s -- sh -c 'printf "$1" >/tmp/out' - "$1"; }
	agenttop run -d --clone --checkpoints --protect c -n s -- ./agent
	wait_for_log s ready
	echo project | tee -a a b c >d && git add . && git commit -qm second
	report working
	wait_until session_is s .state working
	run -1 agenttop sync s
	assert_output_has 'session s is working'
	report idle
	wait_until session_is s .state idle
	run -1 agenttop sync s --resolve
	assert_output_has 'conflict in a; asked its agent to resolve it'
	wait_until prints 'conflicts with them in: a.' agenttop exec s -- cat /tmp/in
	assert_equal "$(agenttop exec s -- git log -1 --format=%s)" second
	wait_until session_is s .changes '{"files":1,"added":4,"removed":0}'
	run -1 agenttop exec s -- touch b c
	assert_output "touch: cannot touch 'c': Read-only file system"
	agenttop stop -f s
	run -1 agenttop sync s --resolve
	assert_output_has "'agenttop start s'"
}

@test "sync goes on past a session that it refuses, and never overwrites an ignored file" {
	agenttop run -n plain -- true
	in_clone merging 'git checkout -qb x; echo x >a; git commit -qam x; git checkout -q main; echo y >a; git commit -qam y; ! git merge x'
	in_clone ignoring 'echo d >.gitignore; echo precious >d'
	in_clone s 'echo s >>b'
	echo project >d
	run -1 agenttop sync plain merging ignoring s
	assert_output_has 'sync plain: it has no clone'
	assert_output_has 'a git merge is under way'
	assert_output_has 'd is in the way'
	assert_output_has 's: synced with main: 0 commits, 1 file'
	assert_equal "$(cat "$(tree_of ignoring)/d")" precious
}

@test "applied work that the project drops, before or after a sync, is not lost" {
	in_clone s 'echo s >>a; echo s >>b'
	agenttop apply s
	git checkout -q a
	run -0 agenttop sync s
	assert_output_has 'no longer has what was applied to a'
	assert_equal "$(changed_by s)" a
	agenttop apply s
	git checkout -q b
	run -1 agenttop rm s
	agenttop apply s --again
	assert_equal "$(tail -qn1 a b | xargs)" 's s'

	in_clone t 'echo t >>c'
	agenttop apply t
	echo mine >notes
	agenttop sync t
	agenttop undo
	assert_equal "$(changed_by t --unapplied)" c
	run -1 agenttop rm t
}

# stays_unapplied SESSION FILE TEXT: the project has dropped that work, and has an edit that conflicts.
stays_unapplied() {
	run -1 agenttop rm "$1"
	assert_output_has "applied changes that the project has lost, to $2"
	assert_output_has 'rm --save'
	run -0 agenttop apply "$1"
	assert_output_has '--again'
	run -1 agenttop sync "$1"
	assert_output_has 'no longer has what was applied'
	grep -qx "$3" "$(tree_of "$1")/$2"
	run -1 agenttop rm "$1"
}

@test "applied work that the project drops is not lost when a line beside it changes" {
	in_clone edit 'sed -i s/^5$/five/ a; git commit -qam five'
	agenttop apply edit --commit
	git reset -q --hard HEAD~ && sed -i s/^6$/six/ a && git commit -qam six
	stays_unapplied edit a five

	seq 30 >'x  é$[y]' && git add . && git commit -qm name
	in_clone addition 'seq -f "new %g" 20 | tee -a x*'
	agenttop apply addition
	git reset -q --hard && sed -i s/^30$/thirty/ x*
	stays_unapplied addition 'x  é$[y]' 'new 20'

	in_clone markers 'sed -i s/^5$/five/ c; seq -f "new %g" 20 >>c'
	sed -i s/^5$/mine/ c && git commit -qam mine
	run -1 agenttop apply markers --markers
	git reset -q --hard && sed -i s/^15$/far/ c
	stays_unapplied markers c 'new 20'

	in_clone branch 'sed -i s/^5$/five/ b'
	agenttop apply branch --branch gone
	git branch -qD gone && sed -i s/^6$/six/ b
	run -1 agenttop rm branch
}

# stays_recoverable WORK EDIT FILES: the project edits what two like sessions have applied.
stays_recoverable() {
	in_clone removed "$1"
	in_clone synced "$1"
	agenttop apply removed
	agenttop apply synced
	before=$(clone_state synced)
	eval "$2"
	run -0 agenttop apply removed
	assert_output 'removed: nothing new to apply'
	run -0 agenttop rm removed
	assert_output_has "has since edited or moved goes with it: $3"
	agenttop restore removed
	run -0 agenttop sync synced
	assert_output_has "edited or moved what was applied to $3,"
	assert_equal "$(changed_by synced)" ''
	run -0 agenttop rm synced
	assert_output_has "has since edited or moved goes with it: $3"
	agenttop restore synced
	agenttop undo synced
	assert_equal "$(clone_state synced)" "$before"
}

@test "applied work that the project edits goes to the trash, also after a sync" {
	printf '\0old' >image && git add . && git commit -qm image
	stays_recoverable 'sed -i -e s/^5$/five/ -e s/^20$/twenty/ -e "25a x\ny\nz" a; sed -i "5a call(\na,\nb\n)" b
		printf "\0session" >image' \
		'sed -i -e s/^five$/5/ -e s/^x$/better/ a; sed -i "6,9c call(a, b)" b
		printf "\0rival" >image' 'a, b, image'
}

@test "applied work that the project moves is not reverted, and goes to the trash too" {
	stays_recoverable 'sed -i s/^5$/five/ a; seq 100 150 >new' 'mv a x; mv new y; sed -i s/^6$/six/ x' 'a, new'
}

@test "applied work that the project has whole, or in a commit, needs no trash" {
	in_clone s 'sed -i s/^5$/five/ a b'
	agenttop apply s
	git commit -qm five a
	sed -i s/^five$/better/ a && sed -i s/^20$/mine/ b
	run -0 agenttop rm s
	assert_output 's: removed'
}

@test "reverted work counts in a file whose name ends in a space" {
	in_clone s 'echo s >" odd "'
	agenttop apply s
	rm ' odd '
	run -1 agenttop rm s
}

@test "sync is refused while the project has the markers of an apply, and rm's hint follows a sync's conflict" {
	in_clone s 'sed -i s/^5$/five/ a'
	sed -i s/^5$/mine/ a && git commit -qam mine
	run -1 agenttop apply s --markers
	run -1 agenttop sync s
	assert_output_has "the project's a still has the markers"
	git checkout -q a
	run -1 agenttop sync s
	assert_output_has 'conflict in a'
	run -1 agenttop rm s
	assert_output_has 'rm --save'
}

@test "a sync with nothing else to do still makes dropped work unapplied" {
	in_clone s 'echo s >>a'
	agenttop apply s
	git checkout -q a
	run -0 agenttop sync s
	assert_output_has 'so that is unapplied again'
	assert_equal "$(changed_by s --unapplied)" a
	run -0 agenttop sync s
	assert_output 's: up to date'
}

@test "a conflict that gets markers in a later sync is no longer said to have none" {
	echo notes >notes
	in_clone s 'echo more >>notes'
	git stash -qu
	run -1 agenttop sync s
	assert_output_has 'notes can have no markers'
	git stash pop -q
	run -1 agenttop sync s
	grep -qx '<<<<<<< session' "$(tree_of s)/notes"
	refute_output_has 'can have no markers'
}

@test "sync brings back the user's work that the clone dropped, and leaves hidden files out" {
	echo mine >>a && echo secret >key && mkdir .vscode && echo 1 >.vscode/x
	in_clone s 'git checkout -q a; echo s >>b' --hide key
	git commit -qam mine && echo 2 >.vscode/x
	run -0 agenttop sync s
	assert_output_has 'brought back your uncommitted work in a'
	assert_equal "$(changed_by s)" b
	assert_equal "$(cat "$(tree_of s)/.vscode/x")" 2
	refute grep -qs secret "$(tree_of s)/key"
}

@test "after the agent's own pull, diff, apply and the counts have only its work" {
	git clone -q --bare . "$TEST_DIR/origin"
	git remote add origin "$TEST_DIR/origin" && git fetch -q && git branch -qu origin/main
	git clone -q "$TEST_DIR/origin" "$TEST_DIR/peer"
	(cd "$TEST_DIR/peer" && sed -i 1s/^/peer/ a && echo peer >d && git add . && git commit -qm peer && git push -q)
	echo local >>c && git commit -qam local
	for how in rebase no-rebase; do
		in_clone $how "echo $how >$how; git add .; git commit -qm own; git pull -q --$how --no-edit" \
			--checkpoints --volume "$TEST_DIR/origin:$TEST_DIR/origin"
		assert_equal "$(changed_by $how)" $how
		session_is $how .changes '{"files":1,"added":1,"removed":0}'
	done
	run -0 agenttop apply rebase
	assert_output_has 'is based on 1 commit'
	assert_equal "$(git status --short)" '?? rebase'
	git pull -q --no-rebase --no-edit
	sed -i 1s/^/later/ a
	agenttop apply no-rebase
	assert_equal "$(head -1 a && git status --short)" $'laterpeer1\n M a\n?? no-rebase\n?? rebase'

	in_clone pusher 'echo own >e; git add e; git commit -qm own; git push -q' --volume "$TEST_DIR/origin:$TEST_DIR/origin:rw"
	assert_equal "$(changed_by pusher)" e
}

@test "a checkout of a branch from before a sync does not revert the project's commits" {
	in_clone s 'echo s >>b; git commit -qam work; git branch old'
	echo 31 >>a && git commit -qam second
	agenttop sync s
	inside s 'git checkout -q old'
	assert_equal "$(changed_by s)" b
	agenttop apply s
	assert_equal "$(git status --short)" ' M b'
}

@test "sync keeps the bytes of files that git converts" {
	echo '*.txt text eol=crlf' >.gitattributes && seq 9 | sed 's/$/\r/' | tee x.txt >y.txt
	git add . && git commit -qm crlf
	in_clone s 'sed -i 1s/^/s/ x.txt; git commit -qam work'
	sed -i 9s/^/p/ x.txt y.txt && git commit -qam second
	agenttop sync s
	assert_equal "$(changed_by s)" x.txt
	assert_equal "$(inside s 'git status --short')" ''
	agenttop apply s
	diff -r -x .git . "$(tree_of s)"
}

@test "sync keeps a sparse checkout sparse, and follows a commit that was amended" {
	mkdir x y && touch x/f y/f && git add . && git commit -qm folders
	git sparse-checkout set x
	in_clone s 'echo s >>a; git commit -qam work'
	git sparse-checkout disable
	echo p | tee x/f y/f >y/new && git add . && git commit -q --amend -m amended
	git sparse-checkout set x
	agenttop sync s
	assert_equal "$(inside s 'git log --format=%s; git status --short; cat */f' | xargs)" 'work amended first p'
	assert_equal "$(changed_by s)" a
}

@test "after a sync, no commit has uncommitted lines that the user has discarded" {
	echo PASSWORD | tee -a a >>c && echo kept >>b && echo PASSWORD >new
	in_clone s 'sed -i 1s/^/s/ a b c; git add -A; git commit -qm work'
	rm new && git checkout -q a && sed -i s/PASSWORD/other/ c && echo more >>b
	run -0 agenttop sync s
	assert_output_has 'work of yours in a that you have since dropped'
	assert_equal "$(inside s 'git show --format= --name-only')" b
	agenttop apply s --branch work
	agenttop apply s --commit
	refute_contains "$(git log -p main work)" PASSWORD
	assert_equal "$(git show HEAD:a work:a HEAD:b | grep -c s1)" 3
}

@test "sync copies no dependency folder or newly hidden file, and keeps new files that become ignored" {
	mkdir __pycache__ && echo 1 >__pycache__/x.pyc && touch one.pem
	in_clone s 'echo s >report.out' --hide '*.pem'
	echo secret | tee two.pem tracked.pem >shown && echo 2 >__pycache__/y.pyc
	echo '*.out' >.gitignore && git add .gitignore tracked.pem && git commit -qm second
	agenttop sync s
	assert_equal "$(inside s 'grep -rl --exclude-dir=.git secret .; ls __pycache__; git status --short -uno')" $'./shown\nx.pyc'
	assert_equal "$(changed_by s)" report.out
	run -1 agenttop rm s
	agenttop apply s
	assert_equal "$(cat report.out two.pem tracked.pem | xargs)" 's secret secret'
	session_is s .clone.unapplied false
}

@test "sync never copies a file that the project ignores, even if the session adds one of that name" {
	printf '%s\n' .env '*.log' >.gitignore && git add . && git commit -qm ignore
	echo SECRET | tee .env >x.log
	in_clone s 'echo example >.env; : >x.log; git add -f .env x.log'
	echo 31 >>a && git commit -qam second
	agenttop sync s
	assert_equal "$(inside s 'cat .env x.log; tail -n1 a')" $'example\n31'
	run -1 agenttop apply s -- .env
	assert_equal "$(cat .env)" SECRET
}

@test "a file that the session deleted and the project changed stays a conflict" {
	in_clone s 'git rm -q b; git commit -qm gone'
	echo mine >>b
	run -1 agenttop sync s
	run -1 agenttop sync s
	assert_output_has 'unresolved conflict in b'
	clone-call forecast s
	session_is s .clone.conflicts '["b"]'
	run -1 agenttop apply s --commit
	assert_output_has 'unresolved conflict in b'
	agenttop apply s --force
	agenttop apply s
}

@test "work is unapplied again when undo takes back its commit after a sync" {
	in_clone s 'echo first >>a'
	agenttop apply s --commit -m one && agenttop sync s
	inside s 'echo second >>a; echo new >d'
	agenttop apply s --commit -m two && agenttop sync s
	agenttop undo
	run -0 agenttop diff s
	refute_output_has 'is based on'
	assert_equal "$(grep '^[-+][a-z0-9]' <<<"$output" | xargs)" '+second +new'
	run -1 agenttop rm s
	agenttop redo
	assert_equal "$(changed_by s)" ''
	agenttop undo
	echo p >>c && git commit -qam project
	agenttop sync s
	assert_equal "$(changed_by s)" 'a d'
	agenttop apply s --commit
	assert_equal "$(git log --format=%s | xargs) $(git status -s; tail -qn2 a d | xargs)" 'two project one first first second new'
}

@test "a reset of the project after a sync drops your commits from the clone, and not its work" {
	in_clone s 'echo s >>a; echo new >d'
	agenttop apply s
	git add . && git commit -qm landed
	echo mine >>b && git commit -qam mine
	agenttop sync s
	git branch kept && git reset -q --hard HEAD~2
	agenttop sync s
	assert_equal "$(changed_by s)" ''
	git reset -q --hard kept && git branch -qD kept
	agenttop sync s
	git reset -q --hard HEAD~2
	run -1 agenttop rm s
	assert_output_has 'applied changes that the project has lost, to a, d'
	run -0 agenttop sync s
	assert_output_has 'no longer has what was applied to a, d'
	assert_equal "$(changed_by s)" 'a d'
	agenttop apply s
	assert_equal "$(tail -qn1 a b d | xargs)" 's 30 new'
}

@test "work whose commit is amended after a sync stays applied, and a first commit can be undone" {
	in_clone s 'echo s >>a'
	agenttop apply s --commit -m one && agenttop sync s
	git commit -q --amend -m reworded
	run -0 agenttop apply s
	assert_output 's: nothing new to apply'
	agenttop sync s
	assert_equal "$(inside s 'git log --format=%s; git status -s' | xargs)" 'reworded first'
	agenttop rm s

	mkdir ../empty && cd ../empty && git init -q
	in_clone t 'echo t >d'
	agenttop apply t --commit -m one && agenttop sync t
	agenttop undo
	assert_equal "$(changed_by t)" d
	agenttop apply t
	assert_equal "$(<d)" t
}

@test "an undo across a sync says what becomes of the base and the branch, by the session's present name" {
	in_clone old 'echo s >>a' --checkpoints
	id=$(agenttop checkpoint save old)
	echo p >>b && git commit -qam second
	agenttop sync old
	agenttop rename old s
	run -0 agenttop undo s --dry-run -- b
	assert_output_has "an apply would take the project's changes to these files back too"
	assert_output_has 'the sync of session s'
	run -0 agenttop undo s --to "$id"
	assert_matches "$output" 'the branch main is at [0-9a-f]+, and goes back'
	assert_matches "$output" 'changed +.git/refs/heads/main'
	refute_output_has 'keeps the base'
}

@test "--markers says so when an ignored file stops it" {
	mkdir folder && touch folder/file && echo '*.log' >.gitignore && git add . && git commit -qm second
	in_clone s 'rm -r folder; echo s >folder'
	touch folder/mine.log
	run -1 agenttop apply s --markers
	assert_output_has 'a file that it cannot merge is in the way'
	refute_output_has --markers
}

@test "a session goes to the trash if the project has deleted the only branch with its landed work" {
	git switch -qc feature
	in_clone s 'echo s >d'
	in_clone t 'echo t >e'
	for name in s t; do agenttop apply $name --commit && agenttop sync $name; done
	git switch -q main
	agenttop sync s t
	run -0 agenttop rm t
	refute_output_has trash
	git branch -qD feature
	run -0 agenttop rm s
	assert_output_has 'commits of session s that the project lacks go with it'
	agenttop restore s
	agenttop undo s
	assert_equal "$(<"$(tree_of s)/d")" s
}

@test "sync does not make a commit again that the project has taken and reverted" {
	in_clone s 'echo s >d; git add d; git commit -qm work'
	echo p >>c && git commit -qam second
	agenttop apply s --commit
	git revert --no-edit HEAD
	agenttop sync s
	assert_equal "$(inside s 'git rev-parse HEAD; git status -s')" "$(git rev-parse HEAD)"
}
