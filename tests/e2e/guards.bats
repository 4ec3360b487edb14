# --hide, --protect and host-executed paths while a session runs, and the attention they raise.

load helpers

inside() { agenttop exec s -- sh -c "$1" </dev/null; }

# As editors and git save: a new file, renamed over the old.
save() {
	printf '%s\n' "$2" >"$1.new"
	mv "$1.new" "$1"
}

attention() { session_field s '[.attention[] | "\(.kind) \(.text)"] | join("; ")'; }

@test "--hide shows a file and a directory as empty, and changes neither" {
	mkdir -p deep/keys
	echo file-secret >.env
	echo dir-secret >deep/keys/a
	run -0 agenttop run --rm -- cat .env deep/keys/a
	assert_output $'file-secret\ndir-secret'

	agenttop run -d -n s --hide .env --hide deep/keys -- sleep 1000
	run -0 inside 'cat .env; ls -A deep/keys'
	assert_output ''
	refute inside 'echo x >.env'
	refute inside 'mv .env moved'
	refute inside 'mv deep moved'
	refute inside 'ln .env linked'
	inside 'echo x >deep/other'
	assert_equal "$(cat .env deep/keys/a)" $'file-secret\ndir-secret'
}

@test "--protect makes a path read-only and pins its parents" {
	mkdir -p a/b
	echo one >a/b/file
	agenttop run --rm -- sh -c 'echo two >a/b/file && mv a z && mv z a'

	agenttop run -d -n s --protect a/b/file -- sleep 1000
	run -0 inside 'cat a/b/file'
	assert_output two
	refute inside 'echo three >a/b/file'
	refute inside 'rm a/b/file'
	refute inside 'mv a/b a/c'
	refute inside 'mv a z'
	inside 'touch a/b/neighbour'
}

@test "a guard holds under another name: a second mount, or a link" {
	echo secret >real
	ln -s real .env
	agenttop run -d -n s --volume "$PROJECT:/again" --hide .env -- sleep 1000
	run -0 inside 'cat .env real /again/real'
	assert_output ''
	refute inside 'ln -sfn elsewhere .env'
}

@test "a guard on a path that does not exist is bad usage" {
	run -2 agenttop run --hide .evn -- true
	assert_output_has '.evn: No such file'
	run -2 agenttop run --protect nothing -- true
}

@test "hidden and protected files stay so after the host saves them anew" {
	echo old >.env
	echo old >rules
	echo old >plain
	agenttop run -d -n s --hide .env --protect rules -- sleep 1000
	for round in 1 2 3; do
		save .env "secret $round"
		save rules "rule $round"
		save plain "plain $round"
		wait_until inside 'test ! -s .env && test ! -w rules'
		run -0 inside 'cat .env rules plain'
		assert_output "rule $round"$'\n'"plain $round"
		refute inside 'echo x >>rules'
		inside 'echo x >>plain'
	done
}

@test "a hidden directory that the host removes and makes again is hidden again" {
	mkdir -p a/keys
	agenttop run -d -n s --hide a/keys -- sleep 1000
	rm -r a
	mkdir -p a/keys
	echo secret >a/keys/id
	wait_until inside 'test -d a/keys && test ! -e a/keys/id'
	refute inside 'mv a b'
}

@test "git's config is read-only again after the host changes it, and that is pointed out" {
	git init -q
	agenttop run -d -n s -- sleep 1000
	assert_equal "$(attention)" ''
	git config alias.st status
	wait_until inside 'test ! -w .git/config'
	refute inside 'git config core.fsmonitor ./planted'
	run -0 inside 'git config alias.st'
	assert_output status
	wait_until prints 'files .git/config was replaced' attention
}

@test "a host-executed path that appears raises attention, which outlasts the session" {
	git init -q
	agenttop run -d -n s -- sleep 1000
	inside 'touch ordinary; mkdir .vscode; echo .. >.git/commondir; touch .git/config.worktree'
	wait_until prints 'files .vscode appeared' attention
	wait_until prints 'files .git/commondir appeared' attention
	wait_until prints 'files .git/config.worktree appeared' attention
	refute_contains "$(attention)" ordinary
	agenttop stop s
	agenttop logs s
	assert_contains "$(attention)" '.vscode appeared'
}

@test "a repository that a session creates is pointed out" {
	agenttop run -d -n s -- sleep 1000
	inside 'git init -q'
	wait_until prints 'files .git/hooks appeared' attention
	wait_until prints 'files .git/config appeared' attention
}

@test "a foreground run ends by warning of a new host-executed path" {
	run -0 agenttop run --rm -- touch ordinary
	assert_output ''
	run -0 agenttop run --rm -- touch .envrc
	assert_output_has 'warning: .envrc appeared'
	run -1 agenttop run --rm -- touch .envrc
	refute_output_has appeared
}

@test "a directory whose modes a session took away does not unguard the hooks in it" {
	local dir

	git init -q
	git init -q --bare .git/modules/lib
	for dir in .git/modules:300 .git:000; do
		agenttop run -- chmod "${dir#*:}" "${dir%:*}"
		run -1 agenttop run -- sh -c "chmod 755 ${dir%:*}; touch .git/modules/lib/hooks/pre-commit"
		chmod 755 "${dir%:*}"
		[[ ! -e .git/modules/lib/hooks/pre-commit ]]
	done
}

@test "stop and wait warn of a new host-executed path too" {
	agenttop run -d --rm -n s -- sleep 1000
	inside 'touch .envrc'
	agenttop wait s 2>waited 3>&- &
	wait_until prints socket: ls -l "/proc/$!/fd"
	wait_until grep -q "^State:.S" "/proc/$!/status"
	run -0 agenttop stop s
	assert_output_has 'warning: .envrc appeared'
	wait $! || true
	assert_contains "$(<waited)" 'warning: .envrc appeared'
}

@test "an ending that nobody saw raises attention until its log is read" {
	agenttop run -d -n s -- sh -c 'exit 3'
	wait_until session_is s .status exited
	assert_equal "$(attention)" 'exit exit 3'
	agenttop logs s
	assert_equal "$(attention)" ''
}

@test "starting again clears exit attention, and stop or a foreground run raises none" {
	agenttop run -d -n s -- sh -c 'test -e ran && exec sleep 1000; touch ran'
	wait_until prints exit attention
	agenttop start -d s
	assert_equal "$(attention)" ''
	agenttop stop s
	assert_equal "$(attention)" ''
	agenttop rm s
	run -4 agenttop run -n s -- sh -c 'exit 4'
	assert_equal "$(attention)" ''
}
