# open.bats - test `path`, `open` and `exec --ended`.
# shellcheck disable=SC2016,SC2154 # the session's shell expands these; bats sets stderr
load helpers

setup() {
	common_setup
	git_init
	echo old >note
	git add . && git commit -qm first
	SPRUNG=$TEST_DIR/sprung
}

# has_history DIR SUBJECT...: git works there, with no complaint.
has_history() {
	assert_equal "$(git -C "$1" log --format=%s 2>&1 && git -C "$1" fsck --no-dangling 2>&1)" "$(printf '%s\n' "${@:2}")"
}

@test "git works in a clone on the host, running or ended, and inside meanwhile" {
	agenttop run -d --clone -n a -- sh -c 'echo new >note; git commit -qam second; echo ready; cat'
	wait_for_log a ready
	run -0 --separate-stderr agenttop path a
	assert_contains "$stderr" 'session a is running, and can still add'
	tree=$output
	has_history "$tree" second first
	git -C "$tree" commit -q --allow-empty -m third
	run -0 agenttop exec a -- git log --format=%s
	assert_output $'third\nsecond\nfirst'
	agenttop stop --force a
	run -0 agenttop path a
	assert_output "$tree"
	has_history "$tree" third second first

	agenttop run -n plain -- true
	run -0 agenttop path plain
	assert_output "$PROJECT"
	agenttop run -n none --no-project -- true
	run -1 agenttop path none
	assert_output_has 'has no project'
}

@test "real Git LFS on the host finds the content of an older version" {
	git lfs install >/dev/null && git lfs track '*.bin' >/dev/null
	for version in one two; do echo $version >a.bin && git add . && git commit -qm $version; done
	in_clone a true
	cd "$(agenttop path a)"
	assert_equal "$(git status -s)" ''
	git checkout -q HEAD~
	assert_equal "$(<a.bin)" one
}

@test "the host runs neither the configuration nor the hooks and editor settings that the session changed" {
	mkdir .vscode && echo '{}' >.vscode/tasks.json
	git config alias.mine '!true'
	printf '#!/bin/sh\n' >.git/hooks/post-commit && chmod +x .git/hooks/post-commit
	in_clone a "git config core.fsmonitor 'touch $SPRUNG'; echo 'touch $SPRUNG' | tee -a .git/hooks/post-commit .vscode/tasks.json
		git -c core.fsmonitor=false worktree add -q other; git init -q nested"
	echo '[]' >.vscode/tasks.json
	tree=$(agenttop path a)
	git -C "$tree" status && git -C "$tree" commit -q --allow-empty -m second
	[[ ! -e $SPRUNG && $(<"$tree/.vscode/tasks.json") == '{}' ]]
}

# refuses PATH SCRIPT [GIT-ARGUMENT...]: after the script, `path` names PATH, and that git does run the trap.
refuses() {
	local name=s$((++count))

	in_clone $name "printf '#!/bin/sh\ntouch $SPRUNG\n' >trap; chmod +x trap; $2"
	run -1 --separate-stderr agenttop path $name
	assert_output ''
	assert_contains "$stderr" "in the clone of $name: $1"
	run -0 --separate-stderr agenttop path $name --force
	assert_contains "$stderr" "$1"
	(($# > 2)) || return 0
	git -C "$output" "${@:3}" </dev/null || true
	rm "$SPRUNG"
}

@test "path refuses a clone in which the host's git would run the session's code" {
	local nested='git init -q sub; git -C sub commit -q --allow-empty -m sub; git add sub 2>/dev/null'

	refuses sub/.git/config "$nested; git -C sub config core.fsmonitor ../trap" status
	refuses sub/.git "$nested; git -C sub config core.fsmonitor ../trap; mv sub/.git ~/away
		echo 'gitdir: ../../home/files/away' >sub/.git" status
	refuses .git/modules/sub/hooks/pre-commit "$nested; mkdir -p .git/modules sub/.git/hooks; cp trap sub/.git/hooks/pre-commit
		mv sub/.git .git/modules/sub; echo 'gitdir: ../.git/modules/sub' >sub/.git" -C sub commit --allow-empty -m x
	refuses .git/commondir 'mkdir ~/c; cp -rL .git/objects .git/refs .git/packed-refs .git/config ~/c; rm ~/c/objects/info/alternates
		git config -f ~/c/config core.fsmonitor ./trap; echo ../../home/files/c >.git/commondir' status
	refuses bare/config 'git init -q --bare bare; git -C bare config alias.st "!../trap"' -C bare st
}

@test "path refuses a changed script that your own settings run, and new editor settings" {
	printf '#!/bin/sh\ncat\n' | tee clean hook >/dev/null && chmod +x clean hook
	git config filter.x.clean ./clean && echo 'note filter=x' >.gitattributes
	ln -s ../../hook .git/hooks/pre-commit
	in_clone untouched true
	agenttop path untouched
	refuses clean 'cp trap clean' hash-object note
	refuses hook 'cp trap hook' commit --allow-empty -m x
	git config core.hooksPath .githooks
	refuses .githooks/pre-commit 'mkdir .githooks; cp trap .githooks/pre-commit' commit --allow-empty -m x
	refuses '.exrc, .vscode/tasks.json' 'mkdir .vscode; touch .exrc .vscode/tasks.json'
	EDITOR="touch $SPRUNG" run -1 agenttop open "s$count"
	[[ ! -e $SPRUNG ]]
	EDITOR="touch $SPRUNG" agenttop open "s$count" --force
	rm "$SPRUNG"
	EDITOR="touch $SPRUNG" agenttop open "s$count" -f
	[[ -e $SPRUNG ]]
}

@test "a clone of an earlier release gets its objects on the host, and its configuration is checked" {
	in_clone a 'git commit -q --allow-empty -m second'
	clone=$AGENTTOP_HOME/state/sessions/a/clone
	echo /.agenttop/objects >"$clone/tree/.git/objects/info/alternates"
	rm "$clone/book/warm"
	run ! git -C "$clone/tree" log
	has_history "$(agenttop path a)" second first
	run -0 agenttop exec a --ended -- git log --format=%s
	assert_output $'second\nfirst'
	git -C "$clone/tree" config core.fsmonitor ./trap
	run -1 agenttop path a
	assert_output_has '.git/config'
}

@test "open gives the folder to ui.editor, else VISUAL, else EDITOR" {
	in_clone a true
	tree=$(agenttop path a)
	unset VISUAL EDITOR
	run -1 agenttop open a
	assert_output_has 'no editor is set'
	export EDITOR='echo editor'
	run -0 agenttop open a
	assert_output "editor $tree"
	export VISUAL='echo "visual  one"'
	run -0 agenttop open a
	assert_output "visual  one $tree"
	agenttop config set ui.editor 'pwd; exit 3;:'
	run -3 agenttop open a
	assert_output "$tree"
	agenttop config set ui.editor no-such-editor
	run -127 agenttop open a
	assert_output_has "run the editor 'no-such-editor'"
}

@test "exec --ended runs under the session's policy, and leaves its record, log and command alone" {
	echo secret >key
	run -3 in_clone a 'echo ran | tee -a ~/runs; git config my.key kept; exit 3' --hide key --protect note -e WORD=hello
	before=$(agenttop list -a -f json | jq -c 'map({name, status, exit_code, started_at})')
	run -1 agenttop exec a -- true
	assert_output_has 'add --ended'
	run -7 agenttop exec a --ended -e MORE=x -- sh -c 'cat ~/runs; git config my.key; echo $WORD $MORE; cat key 2>/dev/null
		{ echo new >note; } 2>/dev/null; cat note; echo made >made; exit 7'
	assert_output $'ran\nkept\nhello x\nold'
	assert_equal "$(agenttop list -a -f json | jq -c 'map({name, status, exit_code, started_at})')" "$before"
	assert_equal "$(agenttop logs a)" ran
	[[ ! -e made ]]
	run -0 agenttop diff a
	assert_output_has +made

	agenttop run -n plain -- true
	agenttop exec plain --ended -- touch here
	[[ -e here ]]
}

@test "exec --ended gives a shell on a terminal, and its sandbox goes with the terminal" {
	in_clone a 'touch made'
	terminal_start 80x24
	terminal_enter 'agenttop exec a --ended'
	wait_for_screen a-exec-
	terminal_enter 'echo "has $(ls m*)"'
	wait_for_screen 'has made'
	terminal kill-server
	wait_until sh -c '[ "$(ls "$AGENTTOP_HOME/state/sessions")" = a ]'
	agenttop rm --force a
}
