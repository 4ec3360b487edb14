# clone.bats - test --clone, `diff` and `apply`.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers

setup() {
	common_setup
	git_init
	seq 30 >numbers
	echo old >note
	echo '*.log' >.gitignore
	git add . && git commit -qm first
}

@test "a clone is the checkout as it stands, with only the ignored files that were named" {
	git remote add origin https://me:secret@example.org/r.git
	mkdir -p ~/.config/git && echo private >~/.config/git/ignore
	echo staged >staged && git add staged
	echo dirty >>numbers && rm note
	echo untracked | tee new a.log b.log private hidden
	run -0 --separate-stderr in_clone a 'pwd; git status -sb; ls; git remote get-url origin' \
		--clone-include a.log --clone-include nothing --hide hidden
	assert_output "$(pwd && git status -sb | grep -v hidden && printf '%s\n' a.log new numbers staged https://example.org/r.git)"
	# shellcheck disable=SC2154
	assert_contains "$stderr" 'nothing matches no ignored file'
	run -0 agenttop diff a
	assert_output ''
	agenttop rm a
	assert_equal "$(ls -A "$AGENTTOP_HOME/state/sessions")" ''
}

@test "three sessions edit at once: two apply, and the third conflicts and loses nothing" {
	head -c 4096 /dev/urandom >blob && git add blob && git commit -qm blob
	echo mine >>numbers
	before=$(fingerprint)
	agenttop run -d --clone -n a -- sh -c 'sed -i s/^1$/one/ numbers; git mv note moved; git commit -qm a
		printf "\0\377" >>blob; echo ready; cat'
	agenttop run -d --clone -n b -- sh -c 'sed -i s/^20$/twenty/ numbers; chmod +x note; ln -s /etc/passwd link
		echo x >"$(printf "odd\nname *")"; echo ready; cat'
	agenttop run -d --clone -n c -- sh -c 'sed -i s/^1$/uno/ numbers; echo c >only-c; echo ready; cat'
	for name in a b c; do wait_for_log $name ready; done
	run -0 agenttop diff a
	assert_output_has $'rename from note\nrename to moved'
	assert_output_has $'-1\n+one'
	refute_output_has mine
	assert_equal "$(fingerprint)" "$before"

	agenttop apply a
	agenttop apply b
	assert_equal "$(grep -v '^[0-9]' numbers)" $'one\ntwenty\nmine'
	[[ -x moved && ! -e note && $(readlink link) == /etc/passwd && -f $'odd\nname *' ]]
	cmp blob <(git show HEAD:blob && printf '\0\377')

	before=$(fingerprint)
	run -1 agenttop apply c
	assert_output_has 'conflict in numbers'
	assert_equal "$(fingerprint)" "$before"
	agenttop stop --force c
	run -1 agenttop rm c
	assert_output_has 'unapplied work'
	agenttop apply c --branch third
	agenttop rm c
	assert_equal "$(git show third:only-c third:numbers | head -2)" $'c\nuno'

	echo 'changed here' >>moved
	agenttop exec a -- sh -c 'sed -i s/^one$/eins/ numbers'
	run -0 --separate-stderr agenttop apply a
	assert_output $'  changed  numbers\na: applied 1 file to the project'
	run -0 agenttop apply a
	assert_output 'a: nothing new to apply'
}

@test "a malicious clone runs nothing, and neither its hooks nor its configuration are applied" {
	git config core.hooksPath .githooks
	cp .git/config "$TEST_DIR/config"
	cat >arm <<-'EOF'
		printf '#!/bin/sh\ntouch "%s" sprung; cat\n' "$1" >.git/trap
		chmod +x .git/trap
		for key in core.fsmonitor diff.external core.pager filter.x.clean filter.x.smudge diff.x.textconv merge.x.driver; do
			git config $key "$PWD/.git/trap </dev/null"
		done
		mkdir .githooks
		for hook in post-index-change reference-transaction post-checkout pre-commit; do cp .git/trap .git/hooks/$hook; done
		cp .git/trap .githooks/pre-commit
		echo '* filter=x diff=x merge=x' >.gitattributes
		echo new >note
		echo 'echo hello' >.envrc
	EOF
	in_clone a "sh arm $TEST_DIR/sprung"
	# A session of the first release wrote these on disk.
	local dir=$AGENTTOP_HOME/state/sessions/a
	cp "$dir/private/.git%config" "$dir/clone/tree/.git/config"
	cp -a "$dir/private/.git%hooks/." "$dir/clone/tree/.git/hooks"
	cp -a "$dir/clone/tree" "$TEST_DIR/copy"
	run -0 agenttop diff a
	assert_output_has +new
	terminal_start 100x40 agenttop
	wait_for_screen Changes
	terminal_keys 5
	wait_for_screen '+echo hello'
	run -0 agenttop apply a
	assert_output_has '.envrc changed: the host may execute it'
	assert_output_has 'the host may execute 1 of them; 1 left out'
	assert_output_has '.githooks/pre-commit is left out'
	run -1 agenttop rm a
	agenttop apply a --branch taken
	agenttop rm a
	[[ ! -e $TEST_DIR/sprung && ! -e sprung && ! -e .githooks && ! -e .git/hooks/pre-commit && $(<note) == new ]]
	cmp .git/config "$TEST_DIR/config"

	# Plain git does run the planted commands.
	cd "$TEST_DIR/copy"
	sed -i "s|$PROJECT|$PWD|" .git/config
	git status &>/dev/null </dev/null || true
	[[ -e $TEST_DIR/sprung ]]
}

@test "apply overwrites no ignored file, follows no link, and stops at a read-only folder" {
	mkdir dir "$TEST_DIR/outside" && echo x >dir/file
	in_clone a 'echo theirs >kept.log; git add -f kept.log; mkdir out.log; echo x >out.log/file; git add -f out.log
		echo y >dir/file; echo new >.gitattributes'
	echo ours >kept.log
	ln -s "$TEST_DIR/outside" out.log
	run -1 agenttop apply a
	assert_output_has $'conflict in kept.log\n'
	assert_output_has $'conflict in out.log\n'
	[[ $(<kept.log) == ours && ! -e $TEST_DIR/outside/file ]]
	rm kept.log out.log
	chmod a-w dir
	run -1 agenttop apply a
	assert_output_has 'dir/file is not writable'
	[[ ! -e .gitattributes ]]
	chmod u+w dir
	agenttop apply a
	assert_equal "$(cat kept.log out.log/file dir/file)" $'theirs\nx\ny'
}

@test "--branch keeps the session's commits, leaves the user's work out, and moves on" {
	echo mine >untracked
	agenttop run -d --clone -n a -- sh -c 'echo 1 >note; git commit -qam second; echo 2 >loose; echo ready; cat'
	wait_for_log a ready
	git branch other
	run -1 agenttop apply a --branch other
	assert_output_has 'exists'
	run -1 agenttop apply a --branch 'a..b'
	assert_output_has 'not a valid branch name'
	agenttop apply a --branch work
	assert_equal "$(git log --format=%s work)" $'Take the uncommitted work of session a\nsecond\nfirst'
	assert_equal "$(git diff --name-only main work)" $'loose\nnote'
	assert_equal "$(git status -s)" '?? untracked'
	agenttop exec a -- sh -c 'echo 3 >loose'
	agenttop apply a --branch work
	assert_equal "$(git show work:loose work~:loose)" $'3\n2'
	git fsck --strict
}

@test "unapplied work outlives --rm, expiry and a dead keeper, on another branch too" {
	in_clone idle true --rm
	run -0 in_clone busy 'echo new >note' --rm
	assert_output_has 'unapplied work'
	in_clone aside 'git switch -qc side; echo new >note; git commit -qam side; git switch -q main' --rm
	run -0 agenttop diff aside
	assert_output_has 'side has commits'
	agenttop run -d --clone -n lost -- sh -c 'echo new >note; echo ready; cat'
	wait_for_log lost ready
	kill -KILL "$(session_field lost .keeper_pid)"
	wait_until session_is lost .status lost
	run -1 agenttop rm --ended
	agenttop apply busy
	agenttop config set session.auto_cleanup_hours 0.0000001
	agenttop cache gc
	assert_equal "$(agenttop list -a -f plain | sort)" $'aside\nlost'
	agenttop rm -f aside lost
}

@test "a clone has its own home and objects, no credentials, and is set up once" {
	agenttop config set sandbox.setup 'test -e ~/tried || { touch ~/tried; exit 3; }; echo once >>setup.log'
	export GH_TOKEN=real
	run -3 in_clone a 'cat setup.log; git log --format=%s; echo "token:${GH_TOKEN:-}"
		! touch "$(cat .git/objects/info/alternates)/x" 2>/dev/null'
	assert_output_has 'sandbox.setup failed with status 3'
	git commit -q --amend -m rewritten && git reflog expire --expire=now --all && git gc -q --prune=now
	for _ in 1 2; do
		run -0 agenttop start a
		assert_output $'once\nfirst\ntoken:'
	done
	run -3 in_clone b true
	agenttop run -- sh -c 'test -n "$GH_TOKEN" && test ! -e setup.log && test ! -e ~/tried'
}

@test "--protect applies in a clone" {
	run ! in_clone a 'echo new >note' --protect note
	assert_output_has 'Read-only'
}

@test "submodules, nested repositories, a linked worktree and a new repository work" {
	git init -q ../library && echo 1 >../library/file
	(cd ../library && in_clone unborn 'echo 2 >>file' && agenttop apply unborn && git add . && git commit -qm library)
	git -c protocol.file.allow=always submodule -q add ../library && git commit -qm submodule
	in_clone a 'test -z "$(git status -s)"; echo 3 >>library/file; git init -q nested; echo n >nested/file'
	run -1 agenttop apply a --branch work
	assert_output_has 'the submodule library'
	agenttop apply a
	assert_equal "$(cat library/file nested/file)" $'1\n2\n3\nn'
	[[ ! -e nested/.git ]]

	git worktree add -q ../linked && cd ../linked
	in_clone b 'test "$(git branch --show-current)" = linked; echo new >note'
	agenttop apply b
	assert_equal "$(cat note "$PROJECT/note")" $'new\nold'
}

@test "what cannot be cloned is refused by name, and leaves nothing" {
	mkdir ../plain
	run -2 in_clone a true -p ../plain
	assert_output_has 'not a git repository'
	run -2 agenttop run --clone-include x true
	git clone -q --shared . ../borrower
	run -125 in_clone a true -p ../borrower
	assert_output_has alternates
	run -0 in_clone a true --dry-run
	assert_json "$output" '[.agent_sandbox_policy.mounts[] | select(.host == env.PROJECT)]' '[]'
	assert_equal "$(ls -A "$AGENTTOP_HOME/state/sessions")" ''
}

@test "without a clone, diff compares the project with its commit at the start" {
	git pack-refs --all
	agenttop run -n a -- sh -c 'echo new >note; git commit -qam second; printf "\033]0;title\007\n" >loose'
	before=$(fingerprint)
	run -0 agenttop diff a --stat
	assert_matches "$output" 'loose .*note .*2 files changed'
	assert_equal "$(fingerprint)" "$before"
	run -1 agenttop apply a
	assert_output_has 'no clone'
	terminal_start
	terminal_enter 'agenttop diff a'
	wait_for_screen '+?]0;title?'

	mkdir sub
	agenttop run -n b -p sub -- touch inside
	run -0 agenttop diff b --stat
	assert_matches "$output" 'sub/inside .*1 file changed'
}

@test "apply keeps the history of a folder that the session replaced" {
	git init -q nested && mkdir -p plain/deep plain/empty private
	touch nested/file plain/deep/file private/file
	in_clone a 'rm -r nested; ln -s note nested'
	before=$(fingerprint)
	run -1 agenttop apply a
	assert_output_has 'conflict in nested/.git'
	assert_equal "$(fingerprint)" "$before"
	in_clone c 'rm -r plain note; ln -s private plain; mkdir -p note/deep; echo x | tee note/deep/1 note/deep/2 note/3'
	agenttop apply c
	[[ -L plain && -e private/file && $(<note/3) == x ]]
}

@test "on a full disk apply changes nothing" {
	lab_start
	mkdir ../small
	lab_admin mount -t tmpfs -o size=1m none ../small
	cd ../small
	lab_user sh -c 'git init -q && seq 30 >numbers && git add . && git commit -qm first'
	lab_user agenttop run --clone -n a -- sh -c 'seq 99999 >>numbers; echo x >added'
	lab_user sh -c 'sed -i s/^1$/mine/ numbers; head -c 600000 /dev/zero >.git/ballast'
	run -1 lab_user agenttop apply a
	assert_equal "$(lab_user sh -c 'ls -A; cat numbers')" "$(printf '%s\n' .git numbers mine && seq 2 30)"
	assert_output_has 'nothing was changed'
	lab_user rm .git/ballast
	lab_user agenttop apply a
	assert_equal "$(lab_user sh -c 'ls -A; sed -n "1p;\$p" numbers')" $'.git\nadded\nnumbers\nmine\n99999'
}

@test "no hook is applied through a link or through husky" {
	mkdir scripts && echo old | tee scripts/check scripts/other
	ln -s ../../scripts/check .git/hooks/pre-commit
	in_clone a 'echo new | tee scripts/check scripts/other; mkdir .husky; echo new >.husky/pre-push; ln -s scripts tools'
	git config core.hooksPath .husky/_
	run -0 agenttop diff a
	assert_output_has '.husky/pre-push changed: the host may execute it'
	git config core.hooksPath tools/hooks
	run -0 agenttop apply a
	assert_output_has 'scripts/check is left out'
	assert_output_has 'tools is left out'
	[[ $(<scripts/check) == old && $(<scripts/other) == new && ! -L tools ]]
}

@test "the keeper's memory stays unreadable while it checks the clone" {
	agenttop run -d --clone -n a -- sh -c 'rm .gitignore; mkfifo .gitignore; echo ready; read -r _'
	wait_for_log a ready
	# `inspect` would wait for a forecast, which reads the FIFO too.
	keeper=$(jq -e .keeper_pid "$AGENTTOP_HOME/state/sessions/a/record.json")
	agenttop stop --force a &>/dev/null 3>&- &
	wait_until has_process 'bash /.agenttop/script.sh'
	run -1 cat "/proc/$keeper/environ"
	assert_output_has 'Permission denied'
	kill -KILL "$keeper"
}
