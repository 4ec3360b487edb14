# cp.bats - test copying files into and out of a session.
# shellcheck disable=SC2011,SC2038 # xargs only joins plain names

load helpers

setup() {
	common_setup
	OUT=$TEST_DIR/out
	mkdir "$OUT"
	agenttop run -d -n api -- sleep 1000 >/dev/null
}

inside() { agenttop exec api -- sh -c "$1"; }
listing() { (cd "$1" && find . -mindepth 1 -printf '%P %y %m %l\n' | sort); }

@test "a tree goes in and comes out with its bytes, modes, names and inner links" {
	mkdir -p "$OUT/tree/a b/empty"
	head -c 700000 /dev/urandom >"$OUT/tree/a b/"$'new\nline\xff'
	install -m 755 /dev/null "$OUT/tree/run"
	ln -s ../run "$OUT/tree/a b/link"
	run -0 agenttop cp "$OUT/tree" api:/tmp
	assert_output ''
	inside 'test -x /tmp/tree/run'
	agenttop cp -r api:/tmp/tree "$OUT/back"
	assert_equal "$(listing "$OUT/back")" "$(listing "$OUT/tree")"
	diff -r "$OUT/tree" "$OUT/back"
	run -0 agenttop events api
	assert_output_has '"what":"api:/tmp/tree '
}

@test "a destination that exists or is missing means what it does to cp" {
	inside 'mkdir /tmp/d; echo new >/tmp/d/f; echo 2 >/tmp/g; echo home >~/h'
	mkdir "$OUT/into"
	install -m 640 /dev/stdin "$OUT/old" <<<old
	cd "$OUT"
	agenttop cp api:/tmp/d/f old
	agenttop cp api:/tmp/d made
	agenttop cp --recursive api:/tmp/d/ into
	agenttop cp api:/tmp/d/. api:/tmp/g api:~/h into/
	assert_equal "$(<old) $(stat -c %a old)" 'new 640'
	assert_equal "$(find made into -type f | sort | xargs)" 'into/d/f into/f into/g into/h made/f'
	agenttop cp old api:
	assert_equal "$(<"$PROJECT/old")" new

	run -1 agenttop cp api:/tmp/g missing/
	assert_output_has 'missing/: no such folder'
	run -1 agenttop cp api:/tmp/g missing/name
	assert_output_has 'No such file or directory'
	run -1 agenttop cp api:/tmp/d old
	assert_output_has 'a file is in its place'
	run -1 agenttop cp old old api:/tmp/g
	assert_output_has 'is not a folder'
	run -1 agenttop cp api:/tmp/nothing old
	assert_output 'agenttop: copy api:/tmp/nothing: open /tmp/nothing: No such file or directory'
	chmod 444 old
	run -1 agenttop cp api:/tmp/g old
	assert_equal "$(<old) $(ls -A | xargs)" 'new into made old'
}

@test "operands name this machine on one side and one session on the other" {
	touch a:b
	for operands in 'a b' 'api:a api:b' 'api:a other:b .' 'a api:b .'; do
		# shellcheck disable=SC2086
		run -2 agenttop cp $operands
		assert_output_has SESSION:PATH
	done
	run -1 agenttop cp nobody:a .
	assert_output_has nobody
	agenttop cp ./a:b api:/tmp
	inside 'test -e /tmp/a:b'
}

@test "a link of the session's leads nowhere on the host, and the user's own is followed" {
	echo secret >"$OUT/secret"
	inside "echo evil >/tmp/f; ln -s $OUT/secret file; ln -s $OUT folder; ln -s $OUT/new dangling"
	for operands in 'file api:/tmp/got' 'folder/secret api:/tmp/got' 'api:/tmp/f file' \
		'api:/tmp/f folder' 'api:/tmp/f folder/new' 'api:/tmp/f dangling'; do
		# shellcheck disable=SC2086
		run -1 agenttop cp $operands
		assert_output_has 'is a link that a session may have made'
	done
	run -1 agenttop cp api:file "$OUT/got"
	assert_output_has 'No such file'
	run -1 agenttop cp "$OUT/secret" api:folder/new
	inside 'mkdir -p /tmp/tree/folder; echo evil | tee /tmp/tree/file >/tmp/tree/folder/new'
	run -1 agenttop cp api:/tmp/tree/. .
	assert_output_has 'skipped ./file: a link is in its place'
	assert_output_has 'skipped ./folder: a link is in its place'
	agenttop cp . api:/tmp/project
	inside 'test -L /tmp/project/file && ! test -e /tmp/got && ! grep -r secret /tmp'
	assert_equal "$(ls -A "$OUT") $(<"$OUT/secret")" 'secret secret'

	ln -s "$OUT/secret" ~/own
	agenttop cp ~/own api:/tmp/got
	assert_equal "$(inside 'cat /tmp/got')" secret
	run -1 agenttop cp api:/tmp/f ~/own
	assert_output_has "name $OUT/secret"
	assert_equal "$(<"$OUT/secret")" secret
	ln -s "$OUT" ~/own-folder
	agenttop cp api:/tmp/f ~/own-folder/secret
	assert_equal "$(<"$OUT/secret")" evil
}

@test "a link that a removed session left is not followed" {
	echo secret >"$OUT/secret"
	inside 'echo evil >/tmp/f'
	mkdir ~/other
	(cd ~/other && agenttop run --rm -- sh -c "ln -s $OUT/secret file; ln -s $OUT folder")
	for operands in "api:/tmp/f $HOME/other/"{file,folder/,folder/secret} "$HOME/other/file api:/tmp"; do
		# shellcheck disable=SC2086
		run -1 agenttop cp $operands
		assert_output_has 'a session may have made'
	done
	assert_equal "$(ls -A "$OUT") $(<"$OUT/secret")" 'secret secret'
}

@test "a copied link does not lead out through another that is there already" {
	mkdir "$OUT/real"
	ln -s ~ "$OUT/l"
	ln -s ~ "$OUT/real/l"
	inside 'mkdir /tmp/q; cd /tmp/q; ln -s l/p via; ln -s later/l/p early; ln -s real later; ln -s real/p good'
	run -1 agenttop cp api:/tmp/q/. "$OUT"
	assert_output_has "skipped $OUT/via: a link that leads out"
	assert_output_has "skipped $OUT/early: a link that leads out"
	assert_equal "$(ls "$OUT" | xargs)" 'good l later real'
}

@test "git's files on the host are never written, and what else may run there is named" {
	local name before

	git init -q
	git config core.hooksPath hooks
	git init -q --bare bare
	before=$(listing .git; listing bare; cat .git/HEAD)
	inside 'mkdir /tmp/t; cd /tmp/t; mkdir -p .git/hooks bare hooks new/.git sub .vscode .claude odd/refs odd/objects
		echo x | tee .git/HEAD .git/hooks/pre-commit bare/evil hooks/pre-commit sub/.git plain odd/HEAD \
			.envrc .vscode/tasks.json .claude/settings.json'
	run -1 agenttop cp api:/tmp/t/. .
	for name in .git bare hooks new/.git sub/.git; do
		assert_output_has "skipped ./$name: "
	done
	assert_output_has 'agenttop apply api'
	for name in .envrc .vscode/tasks.json .claude/settings.json odd; do
		assert_output_has "may run what is in $PROJECT/$name:"
	done
	refute grep -q plain <<<"$output"
	for name in .git/hooks/pre-commit .git bare/hooks hooks; do
		run -1 agenttop cp api:/tmp/t/plain "$name"
	done
	assert_equal "$(listing .git; listing bare; cat .git/HEAD)" "$before"
	assert_equal "$(find new sub plain | xargs)" 'new sub plain'
	refute test -e hooks
	run -0 agenttop cp api:/tmp/t/hooks "$OUT"
	assert_output ''
	touch ~/.bashrc
	run -0 agenttop cp api:/tmp/t/plain ~/.bashrc
	assert_output_has "may run what is in $HOME/.bashrc"
}

@test "no source replaces another, and streams and devices are refused" {
	inside 'cd /tmp; mkdir a b; echo 1 >a/x; echo 2 >b/x; touch c'
	run -1 agenttop cp api:/tmp/a/x api:/tmp/b/x api:/tmp/c "$OUT"
	assert_output_has 'another source was just copied there'
	assert_output_has 'api:/tmp/c was not copied'
	run -1 agenttop cp api:/tmp/a/. api:/tmp/b/. "$OUT"
	assert_equal "$(<"$OUT/x")" 1
	echo 3 >x
	run -1 agenttop cp "$OUT/x" x api:/tmp
	assert_equal "$(inside 'cat /tmp/x')" 1
	for operands in 'api:x -' 'api:x /dev/stdout' '/dev/stdin api:y'; do
		# shellcheck disable=SC2086
		run -2 agenttop cp $operands
		assert_output_has 'agenttop exec api -- '
	done
	run -1 agenttop cp api:x /dev/null
	assert_output_has 'a device'
}

@test "a link in a writable volume counts as the session's" {
	mkdir ~/shared
	touch "$OUT/secret"
	ln -s "$OUT/secret" ~/shared/link
	agenttop cp ~/shared/link api:/tmp
	agenttop run -n other --volume ~/shared:/data:rw -- true
	run -1 agenttop cp ~/shared/link api:/tmp
	assert_output_has 'a session may have made'
}

@test "what cannot be copied is named, and the rest arrives" {
	inside 'mkdir -p /tmp/t/sub; cd /tmp/t; echo 1 >good; mkfifo pipe; touch closed; chmod 0 closed
		chmod 4755 good; ln -s /etc/passwd absolute; ln -s ../../x sub/up; ln -s . self; ln -s self/.. round'
	run -1 agenttop cp api:/tmp/t "$OUT"
	assert_output_has 'skipped /tmp/t/pipe: not a file, a folder or a link'
	assert_output_has 'skipped /tmp/t/closed: Permission denied'
	for name in absolute sub/up round; do
		assert_output_has "skipped $OUT/t/$name: a link that leads out of the copy"
	done
	assert_equal "$(listing "$OUT/t" | xargs)" 'good f 755 self l 777 . sub d 755'

	inside 'mkdir /tmp/many; cd /tmp/many; mkfifo $(seq 203); mkdir -p $(yes d | head -130 | tr "\n" /)'
	run -1 agenttop cp api:/tmp/many "$OUT"
	assert_output_has 'skipped 4 more'
}

@test "a folder is not copied into itself without end" {
	mkdir sub
	touch sub/file
	run -1 agenttop cp sub api:sub/copy
	assert_output_has 'skipped sub/copy: it is the copy itself'
	assert_equal "$(find sub | sort | xargs)" 'sub sub/copy sub/copy/file sub/file'
	run -1 agenttop cp api:sub/file sub
	assert_output_has 'are the same file'
}

@test "a copy has the session's rights: guards and read-only mounts hold" {
	echo kept | tee guarded >hidden
	echo new >"$OUT/new"
	agenttop run -d -n strict --protect guarded --hide hidden -- sleep 1000
	run -1 agenttop cp "$OUT/new" strict:guarded
	run -1 agenttop cp "$OUT/new" strict:/usr
	assert_output_has 'Read-only file system'
	run agenttop cp strict:hidden "$OUT/hidden"
	refute grep -sq kept "$OUT/hidden"
	assert_equal "$(<guarded) $(ls -A | xargs)" 'kept guarded hidden'
	agenttop cp "$OUT/new" api:guarded
	assert_equal "$(<guarded)" new
}

has_draft() { [[ $(find . -name '.agenttop-cp-*') ]]; }

# signalled_cp CALL SIGNAL OPERAND...: gets the signal in the middle of a file.
signalled_cp() {
	ASAN_OPTIONS=detect_leaks=0 strace -o "$OUT/trace" -e "trace=$1" -e "inject=$1:signal=$2:when=10" \
		agenttop cp "${@:3}"
}

@test "a source that is truncated meanwhile is skipped, and a failed write says that it is the last" {
	truncate -s 8M ~/large
	signalled_cp sendmsg STOP ~/large api:file 2>"$OUT/errors" 3>&- &
	wait_until grep -q 'stopped by SIGSTOP' "$OUT/trace"
	truncate -s 0 ~/large
	kill -CONT "$(pgrep -f "^agenttop cp $HOME/large")"
	refute wait $!
	assert_contains "$(<"$OUT/errors")" 'truncated during the copy'
	assert_equal "$(ls -A)" ''
	inside 'mkdir /tmp/d; truncate -s 8M /tmp/d/large'
	run -1 bash -c 'ulimit -f 100; agenttop cp api:/tmp/d .'
	assert_output_has 'the rest of the folder was not copied'
}

@test "an interrupted or failed copy leaves the old file, and nothing else" {
	echo old >file
	inside 'truncate -s 8M /tmp/large'
	truncate -s 8M ~/large
	run -1 bash -c 'ulimit -f 100; agenttop cp api:/tmp/large file'
	assert_output_has 'File too large'
	run -143 signalled_cp write TERM api:/tmp/large file
	assert_equal "$(ls -A) $(<file)" 'file old'

	run -137 signalled_cp sendmsg KILL ~/large api:file
	wait_until refute has_draft

	signalled_cp sendmsg STOP ~/large api:file 2>"$OUT/errors" 3>&- &
	wait_until grep -q 'stopped by SIGSTOP' "$OUT/trace"
	wait_until has_draft
	agenttop stop api --force
	wait_until refute has_draft
	kill -CONT "$(pgrep -f "^agenttop cp $HOME/large")"
	refute wait $!
	assert_contains "$(<"$OUT/errors")" 'the session has ended'
	assert_equal "$(ls -A) $(<file)" 'file old'
}

@test "an ended session still has its clone and home, and says that /tmp is gone" {
	git init -q
	agenttop run -n 'done' --clone -- sh -c 'echo work >made; echo home >~/note; touch /tmp/gone'
	agenttop cp done:made done:~/note "$OUT"
	assert_equal "$(cat "$OUT/made" "$OUT/note" | xargs)" 'work home'
	agenttop cp "$OUT/note" done:added
	assert_equal "$(agenttop exec --ended 'done' -- cat added)" home
	assert_equal "$(ls)" ''
	for operands in "done:/tmp/gone $OUT" "$OUT/note done:/tmp"; do
		# shellcheck disable=SC2086
		run -1 agenttop cp $operands
		assert_output_has 'only while the session runs'
	done
	assert_equal "$(agenttop list -a -f plain | sort | xargs)" 'api done'
}

@test "completion offers sessions and files" {
	run -0 agenttop completions --offer -- cp a
	assert_output $'files-and-prefixes\n\napi:\trunning'
	run -0 agenttop completions --offer -- -H far cp file a
	assert_output files-and-prefixes
	run -0 agenttop completions --offer -- cp api:/t
	assert_output words
}
