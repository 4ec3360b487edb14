# accept.bats - test `accept`, what becomes of unaccepted changes, and the watch on agents' files.

load helpers
load dashboard
load private_copies

@test "accept shows the changes and copies those that are chosen, and undo reverses it" {
	echo '# my comment' >>.git/config
	echo old >.vscode/old
	cp .git/config ~/config
	run -0 agenttop run -n s -- sh -c 'git config core.pager "less -R"; git remote remove origin; git remote add b /b
		printf "#!/bin/sh\n\0\nevil\n" >.git/hooks/pre-push; chmod +x .git/hooks/pre-push
		rm .vscode/old; mkdir -p .vscode/a/.git; ln -s /etc/passwd .vscode/a/link; touch .vscode/a/.git/config'
	assert_output_has "'agenttop accept s --dry-run' shows it"
	agenttop accept s --dry-run | tr -d '\0' >~/shown
	for text in '+++ b/.git/config' $'+\tpager = "less -R"' '-[remote "origin"]' '+evil' 'new file mode 100755' \
		'deleted  .vscode/old' 'would accept 4 files'; do
		assert_contains "$(<~/shown)" "$text"
	done
	refute git config core.pager
	[[ -e .vscode/old ]]

	run -0 agenttop accept s -- .git/config
	assert_equal "$(git config core.pager) $(git remote)" 'less -R b'
	grep -q '# my comment' .git/config
	[[ -e .vscode/old && ! -e .git/hooks/pre-push ]]
	refute_contains "$(attention)" 'files .git/config'
	assert_contains "$(attention)" pre-push
	agenttop accept s >/dev/null 2>~/errors
	assert_contains "$(<~/errors)" '.vscode/a/.git/config is left out'
	[[ ! -e .vscode/old && -L .vscode/a/link && -x .git/hooks/pre-push && ! -e .vscode/a/.git ]]
	run -0 agenttop accept s -- .git .vscode/old
	assert_output 's: nothing to accept'
	assert_contains "$(agenttop events)" accepted

	run -0 agenttop undo
	assert_output_has 'the accept of session s'
	[[ -e .vscode/old && ! -e .git/hooks/pre-push ]]
	agenttop undo
	refute git config core.pager
}

@test "accept merges with the host's edits, and on a conflict changes nothing unless forced" {
	echo old >.vscode/both
	agenttop run -n s -- sh -c 'sed -i 1s/1/session/ .vscode/settings.json; echo session >.vscode/both; git config a.b session'
	sed -i 9s/9/host/ .vscode/settings.json
	echo host >.vscode/both
	git config a.b host
	git config a.c host
	run -1 agenttop accept s
	assert_output_has 'conflict in .vscode/both'
	assert_output_has 'conflict in .git/config (a.b)'
	refute grep session .vscode/* .git/config
	agenttop accept s -- .vscode/settings.json
	assert_equal "$(xargs <.vscode/settings.json)" 'session 2 3 4 5 6 7 8 host'
	agenttop accept s -f
	assert_equal "$(<.vscode/both) $(git config a.b) $(git config a.c)" 'session session host'
	run -0 agenttop accept s --force
	assert_output 's: nothing to accept'
	assert_equal "$(attention)" ''
}

@test "--force decides only the lines and keys that conflict" {
	agenttop run -n s -- sh -c 'sed -i "1s/1/session/; 9s/9/session/" .vscode/settings.json; git config a.b session'
	sed -i '1s/1/host/; 5s/5/host/' .vscode/settings.json
	git config a.b host
	run -1 agenttop accept s
	agenttop accept s --force
	assert_equal "$(xargs <.vscode/settings.json) $(git config a.b)" 'session 2 3 4 host 6 7 8 session session'
}

@test "undo makes accepted changes unaccepted again, and a running session keeps them" {
	session_start
	inside 'echo 10 >>.vscode/settings.json; echo new >.vscode/new; git config a.b c'
	agenttop accept s
	wait_until session_is s '.attention | length' 0
	agenttop undo
	[[ ! -e .vscode/new ]]
	wait_until prints '.vscode/new changed in its private copy' attention
	assert_equal "$(inside 'cat .vscode/new; git config a.b' | xargs)" 'new c'
	agenttop redo
	run -0 agenttop accept s
	assert_output 's: nothing to accept'
	agenttop stop s
	agenttop undo
	run -1 agenttop rm s
	assert_contains "$(agenttop accept s)" 'accepted 3 files'
	assert_equal "$(tail -n 1 .vscode/settings.json) $(git config a.b)" '10 c'
	agenttop rm s
}

@test "a session's end and another's start say that a commit could revert an unaccepted change" {
	run -0 agenttop run -n s -- sh -c 'echo 10 >>.vscode/settings.json; git commit -qam ten; cd .vscode; touch 1 2 3 4 5 6 7 8'
	assert_output_has "'git commit -a' on the host or in another session reverts them"
	assert_output_has 'more than 8 files changed in its private copies'
	run -0 agenttop run --rm -- true
	assert_output_has 'only session s has its changes to .vscode/'
	agenttop accept s
	run -0 agenttop run --rm -- true
	assert_output ''
}

@test "the host's ordinary changes to git's configuration raise nothing, and one that could run does" {
	session_start
	inside 'git config core.pager less'
	agenttop accept s
	git switch -qc topic
	git push -qu origin topic
	git config user.email other@example.org
	wait_until prints other@example.org inside 'git config user.email'
	agenttop stop s
	assert_equal "$(attention)" ''

	# As through a descriptor that a session opened while the host replaced the file.
	agenttop start -d s
	echo '[core] fsmonitor = evil' >>.git/config
	wait_until prints 'files .git/config was replaced' attention

	run -0 agenttop run --clone -n sparse -- git sparse-checkout set .vscode
	refute_output_has 'the host may execute'
	run -0 agenttop run --clone -- git config -f .git/config.worktree core.fsmonitor evil
	assert_output_has '.git/config.worktree was replaced: the host may execute it'
}

@test "a file that the host replaces again while it is being guarded is guarded, with no alarm" {
	local keeper tracer

	lab_start
	lab_user agenttop run -d -n s -- sleep 1000
	keeper=$(session_field s .keeper_pid)
	nsenter --target "$LAB_PID" --user --preserve-credentials strace -f -p "$keeper" -o "$TEST_DIR/trace" \
		-e trace=open_tree -e inject=open_tree:signal=STOP:when=1 3>&- &
	tracer=$!
	wait_until grep -q '^TracerPid:.[1-9]' "/proc/$keeper/status"
	git config user.name First
	wait_until grep -q 'stopped by SIGSTOP' "$TEST_DIR/trace"
	git config user.name Second
	kill $tracer
	wait $tracer || true
	kill -CONT "$(sed -n 's/ .*stopped by SIGSTOP.*//p' "$TEST_DIR/trace" | head -1)"
	wait_until prints Second inside 'git config user.name'
	assert_equal "$(attention)" ''
	inside 'git config core.pager less'
	refute git config core.pager
}

@test "accept writes the common git directory of a linked worktree" {
	git worktree add -q ~/linked
	agenttop run -n s -p ~/linked -- sh -c 'git config a.b c; git branch -qu origin/main'
	refute git config a.b
	assert_equal "$(git config branch.linked.remote)" origin
	run -0 agenttop accept s
	assert_output_has 'changed  .git/config'
	assert_equal "$(git config a.b)" c
}

@test "an unaccepted edit of the work tree keeps a session, and diff and checkpoints name it" {
	run -0 agenttop run --rm --checkpoints -n s -- sh -c 'echo work >>.vscode/settings.json; echo more >>file'
	assert_output_has 'session s is kept: it holds changes that are not accepted, to .vscode/settings.json'
	run -1 agenttop rm s
	assert_output_has "'agenttop accept s'"
	for command in diff 'checkpoint save' undo; do
		# shellcheck disable=SC2086
		run -0 agenttop $command s
		assert_output_has 'the changes to private copies: .vscode/settings.json'
	done
	agenttop rm --force s
	agenttop restore s
	agenttop accept s
	grep -q work .vscode/settings.json
	run -0 agenttop rm s
	refute_output_has trash
}

@test "a session whose only changes are to git's configuration or hooks goes to the trash" {
	run -0 agenttop run --rm -n s -- git config a.b c
	assert_output_has 's goes to the trash with its changes to .git/config (a.b)'
	assert_equal "$(agenttop list -f plain)" ''
	agenttop restore s
	agenttop accept s
	assert_equal "$(git config a.b)" c
	run -0 agenttop run --rm -- git branch -q topic origin/main
	assert_output ''
}

@test "a clone is kept for an edit in its editor folder, until that is accepted" {
	run -0 agenttop run --clone --rm -n s -- sh -c 'echo 10 >>.vscode/settings.json; git config a.b c'
	assert_output_has 'session s is kept: it holds unapplied work: changes to .vscode/settings.json'
	agenttop accept s
	assert_equal "$(<.vscode/settings.json) $(git config a.b)" "$(seq 10) c"
	agenttop undo
	run -1 agenttop rm s
	assert_contains "$(agenttop accept s)" 'accepted 2 files'
	run -0 agenttop rm s
	refute_output_has trash
}

@test "a copy that has grown past a limit is reported, and counts as work" {
	agenttop run -n s -- sh -c 'truncate -s 17M .vscode/large; git config a.b c'
	assert_contains "$(attention)" '.vscode changed in its private copy (it has more than 16M)'
	run -1 agenttop rm s
	run -1 agenttop accept s
	assert_output_has 'its copy of .vscode cannot be compared'
	agenttop accept s -- .git
	assert_equal "$(git config a.b)" c
}

@test "a session whose bases are lost is not removed, and a start finds its changes again" {
	session_start
	inside 'echo work >>.vscode/settings.json; git config a.b c'
	agenttop stop s
	: >"$AGENTTOP_HOME/state/sessions/s/private.base"
	run -1 agenttop rm s
	agenttop start -d s
	agenttop accept s --force
	assert_equal "$(tail -n 1 .vscode/settings.json) $(git config a.b)" 'work c'
}

@test "accept is refused while a session could reach the files that it stages" {
	local other

	other=$(mktemp -d /tmp/project.XXXXXX)
	[[ $(findmnt -no ID -T "$other") != "$(findmnt -no ID -T "$AGENTTOP_HOME")" ]] || skip '/tmp is no other mount'
	cp -a . "$other"
	cd "$other"
	session_start
	inside 'echo hook >.git/hooks/pre-push'
	run -1 agenttop accept s
	assert_output_has 'is guarded from session s'
	agenttop stop s
	agenttop accept s
	[[ -e .git/hooks/pre-push ]]
}

@test "husky and pre-commit install their hooks inside, and accept installs them on the host" {
	cp -a "$(dirname "$(command -v agenttop)")/../husky/node_modules" .
	mkdir .husky
	echo 'touch husky-ran' >.husky/pre-commit
	echo 'repos: [{repo: local, hooks: [{id: a, name: a, language: system, entry: touch pre-commit-ran, always_run: true}]}]' \
		>.pre-commit-config.yaml
	git add .pre-commit-config.yaml
	session_start
	inside 'pre-commit install && git commit -qm one && rm pre-commit-ran'
	inside 'node_modules/.bin/husky && git commit -q --allow-empty -m two && rm husky-ran'
	git commit -q --allow-empty -m three
	[[ ! -e husky-ran && ! -e pre-commit-ran ]]
	agenttop stop s
	agenttop accept s
	git commit -q --allow-empty -m four
	[[ -e husky-ran && -x .git/hooks/pre-commit ]]
	run -0 agenttop run --rm --volume ~/remotes:"$HOME/remotes" -- node_modules/.bin/husky
	assert_output ''
	agenttop run -- sh -c 'echo "touch sprung" >.husky/pre-commit'
	git commit -q --allow-empty -m five
	[[ ! -e sprung ]]
}

@test "the dashboard's key shows the changes, and accepts only what it has shown" {
	session_start
	inside 'echo shown >.git/hooks/pre-push'
	dashboard_start
	wait_for_screen '◆ files'
	terminal_keys p
	wait_for_screen +shown
	wait_for_screen 'Accept these?'
	inside 'echo swapped >.git/hooks/pre-push'
	terminal_keys y
	wait_for_screen 'changed since the preview'
	[[ ! -e .git/hooks/pre-push ]]
	terminal_keys p
	wait_for_screen +swapped
	terminal_keys n
	wait_until screen_lacks +swapped
	[[ ! -e .git/hooks/pre-push ]]
	terminal_keys p
	wait_for_screen +swapped
	terminal_keys y
	wait_for_screen 'accepted 1 file'
	assert_equal "$(<.git/hooks/pre-push)" swapped
	terminal_keys p
	wait_for_screen 'have no changes'
}

@test "a write to any agent's project files raises an item, and diff warns, also if git ignores the file" {
	local path paths=(.claude/settings.local.json .claude/hooks/deep/a.sh .codex/config.toml .gemini/settings.json
		.opencode/plugin/a.js .pi/extensions/a.ts)

	echo settings.local.json >.gitignore
	mkdir -p .claude common
	echo '{}' | tee opencode.json common/mcp.json .claude/settings.json >/dev/null
	mkdir .pi && ln -s ../common/mcp.json .pi/mcp.json
	session_start
	inside 'touch .claude/notes.md'
	for path in "${paths[@]}"; do inside "mkdir -p ${path%/*} && echo x >$path"; done
	wait_until prints 'files .pi/extensions/a.ts changed' attention
	inside 'cp -p opencode.json /tmp/old && echo [] >opencode.json && touch -r /tmp/old opencode.json'
	wait_until prints 'files opencode.json changed' attention
	inside 'echo [] >common/mcp.json'
	wait_until prints 'files .pi/mcp.json changed' attention
	run -0 agenttop diff s
	for path in "${paths[@]}" opencode.json; do
		assert_contains "$(attention)" "files $path changed"
		assert_output_has "$path changed: the host may execute it"
	done
	refute_contains "$(attention)" notes.md
	refute_contains "$(attention)" .claude/settings.json

	run -0 agenttop run --rm --volume ~/remotes:"$HOME/remotes" -- sh -c 'echo x >.claude/settings.json'
	assert_output 'agenttop: warning: .claude/settings.json changed: the host may execute it, so read it first'
}

@test "a user's profile names more files to watch" {
	mkdir -p ~/.config/agenttop/profiles
	echo '{"command": ["sh", "-c", "mkdir .own && touch .own/run.js .own/notes"], "project_files": [".own/run.js"]}' \
		>~/.config/agenttop/profiles/own.json
	agenttop agent own -d -n s
	agenttop wait s
	assert_equal "$(attention | grep -o 'files [^;]*')" 'files .own/run.js changed'
	run -0 agenttop diff s
	assert_output_has '.own/run.js changed: the host may execute it'
}

@test "in a clone, such a write raises an item too, and diff and apply warn of it in any folder" {
	agenttop run --clone -n s -- sh -c 'mkdir -p sub/.claude && touch opencode.json sub/.claude/settings.json sub/.claude/notes.md'
	assert_contains "$(attention)" 'files opencode.json changed'
	for command in diff apply; do
		run -0 agenttop "$command" s
		assert_output_has 'opencode.json changed: the host may execute it'
		assert_output_has 'sub/.claude/settings.json changed: the host may execute it'
		refute_output_has 'notes.md changed'
	done
}
