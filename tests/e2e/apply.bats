# apply.bats - test that `apply` loses nothing, and can be interrupted and undone.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers

setup() {
	common_setup
	git_init
	seq 30 | tee a b >c
	git add . && git commit -qm first
}

clone_of() { echo "$AGENTTOP_HOME/state/sessions/$1/clone"; }

traced() { ASAN_OPTIONS=detect_leaks=0 strace -o "$TEST_DIR/trace" "$@"; }

@test "apply lists each kind of change, --dry-run writes nothing, and undo makes the work unapplied" {
	echo 31 >>c && git commit -qam longer
	in_clone s 'echo new >>a; mkdir dir; mv b dir/moved; echo x >d; git add -A; git commit -qm work; rm c'
	before=$(fingerprint)
	files=$(printf '  %s\n' 'changed  a' 'deleted  c' 'added    d' 'renamed  b -> dir/moved')
	run -0 agenttop apply s --dry-run
	assert_output "$files"$'\ns: would apply 4 files to the project'
	run -0 agenttop apply s --dry-run --branch work
	assert_output_has 'would apply 5 files to the branch work'
	assert_equal "$(fingerprint)" "$before"
	run -0 agenttop apply s
	assert_output_has "$files"$'\ns: applied 4 files to the project'
	assert_output_has "'agenttop undo' in the project reverses this"
	after=$(fingerprint)

	agenttop undo
	assert_equal "$(fingerprint)" "$before"
	assert_json "$(<"$AGENTTOP_HOME/state/sessions/s/record.json")" '[.. | objects | .unapplied | values]' '[true]'
	run -1 agenttop rm s
	agenttop redo
	run -0 agenttop apply s
	assert_output 's: nothing new to apply'
	agenttop apply s --branch work
	agenttop undo
	agenttop apply s
	assert_equal "$(fingerprint | grep -vF ./.git)" "$(grep -vF ./.git <<<"$after")"
}

@test "the user's work that a reset, clean or stash dropped stays, until --force" {
	echo mine >>a && echo notes >notes.txt && rm c
	in_clone reset 'git reset -q --hard; git clean -qfd; echo fix >>b'
	in_clone stash 'git stash -qu; echo fix >>b'
	for name in reset stash; do
		run -0 agenttop apply $name
		assert_output_has "$name: applied 1 file to the project; kept your work in 3"
		assert_output_has 'kept your uncommitted work in notes.txt, which the clone dropped'
		assert_equal "$(tail -qn1 a b notes.txt && echo *)" $'mine\nfix\nnotes\na b notes.txt'
		git checkout -q b
	done
	agenttop apply reset --force
	assert_equal "$(git status -s)" ''
	run -0 agenttop apply reset
	assert_output_has 'nothing new to apply'
	assert_equal "$(git status -s)" ''
}

@test "dropped work stays in a file that the clone then edits, and the same lines conflict" {
	echo mine >>a
	echo staged >>b && git add b && echo unstaged >>b
	in_clone apart 'git checkout -q -- a b; sed -i s/^1$/one/ a'
	in_clone reset 'git reset -q --hard; echo fix >>a; git commit -qam fix'
	in_clone checkout 'git checkout -q -- a; echo fix >>a'
	before=$(fingerprint)
	for name in reset checkout; do
		run -1 agenttop apply $name
		assert_output_has 'conflict in a'
		assert_output_has "--force takes the clone's version"
		assert_equal "$(fingerprint)" "$before"
	done
	agenttop apply apart
	assert_equal "$(grep -hv '^[0-9]' a b)" $'one\nmine\nstaged\nunstaged'
	agenttop apply checkout -f
	assert_equal "$(grep -v '^[0-9]' a)" $'one\nfix'
}

@test "a clone may rewrite, extend and move the user's uncommitted work" {
	echo mien >>a && echo mine >>b && echo notes >notes.txt
	in_clone rewrites 'sed -i s/mien/mine/ a; mv notes.txt moved.txt; git commit -qam fix'
	in_clone extends 'git stash -q; git stash pop -q; git reset -q; echo more >>b'
	agenttop apply rewrites
	run -0 agenttop apply extends
	refute_output_has kept
	assert_equal "$(grep -hv '^[0-9]' a b && echo *)" $'mine\nmine\nmore\na b c moved.txt'
}

@test "an edit over dropped work conflicts, also once committed, if other work is dropped too" {
	sed -i s/^1$/first/ a && echo mine >>a && echo notes | tee notes.txt >todo.txt
	in_clone checkout 'git checkout -- a; echo fix >>a; git commit -qam fix'
	in_clone clean 'git clean -qfd; echo agent >notes.txt'
	before=$(fingerprint)
	for pair in checkout:a clean:notes.txt; do
		run -1 agenttop apply "${pair%:*}"
		assert_output_has "conflict in ${pair#*:}"
		assert_equal "$(fingerprint)" "$before"
	done
}

@test "apply names once each file in which most of the user's lines are replaced, and undo brings them back" {
	echo mine | tee -a a b >notes.txt
	in_clone s 'git checkout -- a; echo fix | tee -a a b; git commit -qam fix; git clean -qfd; echo agent >notes.txt'
	run -0 agenttop apply s
	for name in a notes.txt; do
		assert_output_has "replaced most of your uncommitted lines in $name; 'agenttop undo' brings them back"
	done
	refute_output_has 'lines in b'
	agenttop undo
	assert_equal "$(tail -qn1 a b notes.txt)" $'mine\nmine\nmine'
	agenttop apply s
	echo more >>"$(clone_of s)/tree/notes.txt"
	run -0 agenttop apply s
	refute_output_has replaced
}

@test "a file that is saved during the merge or the write keeps that edit" {
	in_clone s 'sed -i s/^1$/one/ a b c'
	for call in mkdir:2 renameat2:1; do
		# The first stops apply after git has merged, and the second among its renames.
		[[ $call == mkdir:2 ]] && stop=(-P "$PROJECT" -e trace=newfstatat -e inject=newfstatat:signal=STOP:when=1) ||
			stop=(-P "$PROJECT" -e trace=renameat2 -e inject=renameat2:signal=STOP:when=1)
		traced "${stop[@]}" agenttop apply s 3>&- &
		wait_until grep -qs 'stopped by SIGSTOP' "$TEST_DIR/trace"
		echo saved >>c
		kill -CONT "$(pgrep -f '^agenttop apply s')"
		wait $!
		assert_equal "$(grep -hv '^[0-9]' a b c)" $'one\none\none\nsaved'
		agenttop undo
		assert_equal "$(grep -hv '^[0-9]' a b c)" saved
		git checkout -q . && rm "$TEST_DIR/trace"
	done
}

@test "Ctrl-C or SIGKILL among the renames leaves the files as they were, and the work unapplied" {
	in_clone s 'sed -i s/^1$/one/ a b c'
	echo mine | tee -a a b c
	before=$(fingerprint)
	for signal in INT KILL; do
		run ! traced -P "$PROJECT" -e trace=renameat2 -e inject=renameat2:signal=$signal:when=2 agenttop apply s
		[[ $signal == INT ]] || { grep -q one a && agenttop list; }
		assert_equal "$(fingerprint)" "$before"
	done
	agenttop apply s
	assert_equal "$(grep -hv '^[0-9]' a b c | xargs)" 'one mine one mine one mine'
}

@test "work that was applied and then reverted gets a hint, and --again brings it" {
	in_clone s 'echo new >>a; echo x >d'
	agenttop apply s
	git checkout -q .
	run -0 agenttop apply s
	assert_output_has "no longer has what was applied to a; 'agenttop apply s --again' brings it back"
	run -0 agenttop apply s --again
	assert_output_has 'applied 1 file'
	assert_equal "$(tail -qn1 a d)" $'new\nx'
}

@test "work that the clone itself took back gets no hint" {
	in_clone s 'echo new >>a' --checkpoints
	agenttop apply s
	agenttop undo s
	run -0 agenttop apply s
	assert_output_has 'applied 1 file'
	refute_output_has --again
	assert_equal "$(git status -s)" ''
}

@test "a file keeps its permissions, apart from an executable bit that the clone changed" {
	for name in program gains loses; do echo $name >$name; done
	chmod 600 a b && chmod 700 program && chmod 640 gains && chmod 750 loses
	git add . && git commit -qm modes
	in_clone s 'echo new | tee -a a program; chmod +x gains; chmod -x loses; mv b moved'
	agenttop apply s
	assert_equal "$(stat -c %a a moved program gains loses | xargs)" '600 600 700 750 640'
}

@test "the files, or the branch, are on disk before the work counts as applied" {
	in_clone s 'echo new >>a'
	traced -y -e trace=syncfs,rename,renameat2 agenttop apply s
	assert_matches "$(<"$TEST_DIR/trace")" "RENAME_EXCHANGE.*syncfs\([0-9]+<$PROJECT>.*book/state\""
	traced -f -y -e trace=syncfs,rename,renameat,renameat2 agenttop apply s --branch work
	assert_matches "$(<"$TEST_DIR/trace")" 'refs/heads/work.*syncfs\([0-9]+</.agenttop/common>.*book/state"'
}

@test "after the project has moved, diff works, and apply and start take -p" {
	echo secret >hidden
	in_clone s 'echo new >>a'
	in_clone other 'echo run >>~/runs; cat ~/runs'
	agenttop run -n plain --hide hidden -- sh -c 'echo run >>~/runs; cat ~/runs hidden; pwd; touch made' || true
	rm made
	git init -q ../other
	cd .. && mv "$PROJECT" moved
	run -0 agenttop diff s
	assert_output_has +new
	refute_output_has warning
	run -1 agenttop apply s
	assert_output_has "'agenttop apply s -p DIR'"
	run -1 agenttop apply s -p other
	assert_output_has 'the commit at which the clone began'
	agenttop apply s --project moved
	assert_equal "$(session_field s .project)" "$PWD/moved"
	assert_equal "$(tail -1 moved/a)" new

	agenttop rm s

	run -125 agenttop start other
	assert_output_has "'agenttop start other -p DIR'"
	run -0 agenttop start other -p moved
	assert_output $'run\nrun'
	run -0 agenttop start plain --project moved
	refute_output_has secret
	[[ -e moved/made ]]
	agenttop cache gc -y
	run -0 --separate-stderr agenttop start plain
	assert_output $'run\nrun\nrun\n'"$PROJECT"
}

@test "a damaged apply state or lost objects give an error that says where the files are" {
	echo mine >untracked
	in_clone s 'echo new >>a'
	rm -r "$(clone_of s)"/book/objects/*
	run -1 agenttop apply s
	assert_output_has "$(clone_of s)/tree"
	: >"$(clone_of s)/book/state"
	for command in apply diff; do
		run -1 agenttop $command s
		assert_output_has 'is damaged'
		assert_output_has "$(clone_of s)/tree"
	done
}

@test "--branch on a full disk leaves nothing in the repository" {
	lab_start
	mkdir ../small
	lab_admin mount -t tmpfs -o size=1m none ../small
	cd ../small
	lab_user sh -c 'git init -q && seq 30 >numbers && git add . && git commit -qm first'
	lab_user agenttop run --clone -n s -- sh -c 'head -c 2000000 /dev/urandom >large'
	before=$(lab_user find .git)
	run -1 lab_user agenttop apply s --branch work
	assert_output_has 'No space left'
	assert_output_has "nothing was changed; the session's files are in $(clone_of s)/tree"
	assert_equal "$(lab_user find .git)" "$before"
}

@test "the number of programs that apply runs does not grow with the number of files" {
	echo '*.log' >.gitignore
	for count in 2 400; do
		mkdir old$count && (cd old$count && seq $count | tee list | xargs touch)
		in_clone s$count "rm -r old$count; mkdir new$count; cd new$count; seq -f %g.log $count | xargs touch; git add -f ."
		traced -f --seccomp-bpf -e trace=execve agenttop apply s$count >/dev/null 2>&1
		runs[count]=$(grep -c 'execve.*= 0' "$TEST_DIR/trace")
	done
	((runs[400] < runs[2] + 10))
	assert_equal "$(find old400 new400 -type f | wc -l)" 801
}

@test "a slow apply shows progress" {
	in_clone s 'echo new >>a'
	mv "$(clone_of s)/book/known" ../known && mkfifo "$(clone_of s)/book/known"
	terminal_start
	terminal_enter 'agenttop apply s'
	wait_for_screen 'agenttop: merging...'
	cat ../known >"$(clone_of s)/book/known"
	wait_for_screen 'applied 1 file'
}

@test "diff names files that are too large to compare, in bounded memory, and apply takes them" {
	seq 3000000 >old && git add old && git commit -qm large
	in_clone s 'rm old; truncate -s 300M sparse; seq 9000000 >text; echo new >>a'
	ulimit -Sv 250000
	[[ -z ${SANITIZE:-} ]] || ulimit -Sv unlimited
	for option in --stat ''; do
		run -0 --separate-stderr agenttop diff s $option
		assert_output_has "$(printf 'Too large to compare: %s\n' old sparse text)"
		assert_matches "$output" '1 insertion|\+new'
	done
	run -1 agenttop diff s --binary
	assert_output_has 'sparse is too large for a patch'
	ulimit -Sv unlimited
	run -0 agenttop apply s
	assert_output_has 'sparse is too large for a checkpoint'
	cmp text <(seq 9000000)
}

@test "apply takes more files than git stores in one batch" {
	in_clone s 'mkdir many; seq 5200 | split -l 1 -a 3 - many/
		rm a b; mkdir a; echo inner >a/file; ln -s c b; chmod +x c; echo last >"z	z"'
	agenttop apply s >/dev/null
	diff -r --no-dereference -x .git . "$(clone_of s)/tree"
	[[ -x c ]]
	assert_equal "$(cat many/*)" "$(seq 5200)"
}

@test "diff and apply name a folder of the clone that they cannot read" {
	in_clone s 'mkdir locked; echo x >locked/file; chmod 0 locked'
	for command in diff apply; do
		run -0 agenttop $command s
		assert_equal "$(grep -o 'left out.*' <<<"$output")" 'left out, because it cannot be read: locked/'
	done
	chmod 700 "$(clone_of s)/tree/locked"
	agenttop apply s
	[[ -e locked/file ]]
}

@test "the draft of a record that a killed apply left goes with the next one" {
	agenttop run --clone -n s -- touch made
	draft=$AGENTTOP_HOME/state/sessions/s/record.json.0123abcd.new
	touch "$draft"
	agenttop apply s --dry-run
	[[ ! -e $draft ]]
}
