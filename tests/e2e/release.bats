# release.bats - control running sessions that the first release started. build.mk builds it.
# shellcheck disable=SC2016 # the session's shell expands these

load helpers

setup() {
	common_setup
	RELEASED=$SOURCE_DIR/build/tests/e2e/tools/facc3d3/bin/agenttop
	[[ -e $RELEASED ]] || skip "commit facc3d3 is not in this tree's git history"
}

@test "a released session on a terminal is listed, attached to, stopped and started" {
	"$RELEASED" run -d -n shell -e 'PS1=inside$ ' -e KEPT=value -- bash --norc
	"$RELEASED" send shell 'echo early-$KEPT | tee ~/note' --enter
	wait_until prints early-value agenttop screen shell
	run -0 agenttop list -f json
	assert_json "$output" 'map([.name, .status])' '[["shell","running"]]'

	terminal_start
	terminal_enter 'agenttop attach shell'
	wait_for_screen early-value
	terminal_enter 'echo late-$KEPT'
	wait_for_screen late-value
	terminal_resize 100x31
	wait_until prints '31 100' agenttop exec shell -- stty -F /dev/pts/0 size
	terminal_keys "C-\\"
	wait_for_screen detached
	wait_for_prompt
	session_is shell .status running

	agenttop stop shell
	session_is shell .status killed
	agenttop start -d shell
	terminal_enter 'clear; agenttop attach shell'
	wait_until shows_session shell
	terminal_enter 'echo again-$KEPT-$(cat ~/note)'
	wait_for_screen again-value-early-value
	wait_for_log shell late-value
}

@test "screens and logs with emoji open whole, although the release gave those other widths" {
	local ending emoji

	for emoji in 👍🏽 ⚠️; do
		for line in {1..30}; do echo "$line $(yes "$emoji." | head -n $((5 + line)) | tr -d '\n') end"; done >text
		for ending in stopped lost; do
			"$RELEASED" run -d -n $ending -- sh -c 'cat text; exec sleep 1000'
			wait_until prints '30 ' "$RELEASED" logs $ending
		done
		"$RELEASED" stop stopped
		kill -KILL "$(session_field lost .keeper_pid)"
		wait_until session_is lost .status lost
		assert_equal "$(agenttop screen stopped)" "$("$RELEASED" screen stopped)"
		assert_equal "$(agenttop logs stopped -l 0)" "$(<text)"
		assert_equal "$(agenttop logs lost -l 0)" "$(<text)"
		agenttop rm stopped lost
	done
}

@test "exec in a released session passes input, output, status and a terminal" {
	"$RELEASED" run -d -n s -e KEPT=value -- sleep 1000
	run -7 --separate-stderr agenttop exec s -- sh -c 'cat; echo "$KEPT" >&2; exit 7' <<<input
	assert_output input
	# shellcheck disable=SC2154
	assert_equal "$stderr" value

	terminal_start
	terminal_enter 'agenttop exec s -- sh -c "tty; read line; exit \$line"; echo "status $?"'
	wait_for_screen /dev/pts/
	terminal_enter 5
	wait_for_screen 'status 5'
}

@test "a released session on pipes is followed, gets its grace when stopped, and continues its log" {
	"$RELEASED" run -d --no-tty -n s -- sh -c 'trap "echo term; exit 9" TERM; echo ready; sleep 1000 & wait'
	agenttop logs s -f >"$TEST_DIR/followed" 3>&- &
	local follower=$!

	wait_until grep -q ready "$TEST_DIR/followed"
	agenttop stop s
	wait $follower
	assert_equal "$(<"$TEST_DIR/followed")" $'ready\nterm'
	session_is s .exit_code 9
	agenttop start -d s
	wait_for_log s $'ready\nterm\nready'
}

@test "send refuses text, but not one key, while a stand-in agent in a released session asks a question" {
	cat >codex <<-'END'
		#!/bin/sh
		stty raw -echo
		printf '\033]0;[ ! ] Action Required\a'
		exec cat >input
	END
	chmod +x codex
	"$RELEASED" run -d -n s -- ./codex
	agenttop wait s --for blocked
	run -1 agenttop send s stop --enter
	assert_output_has 'it is asking a question; nothing was typed'
	agenttop send s y
	agenttop send s stop --force
	wait_until prints ystop cat input
	assert_equal "$(<input)" ystop
}

@test "a released clone of a project with filters applies, and a branch names what it has unfiltered" {
	git config --global user.name Tester && git config --global user.email tester@example.org
	git config --global core.autocrlf input
	git init -q && git-crypt init && git lfs install && git lfs track '*.bin'
	echo 'secret* filter=git-crypt' >>.gitattributes
	echo old | tee a secret x.bin
	git add . && git commit -qm first
	"$RELEASED" run --clone -n s -- sh -c 'echo new | tee -a a secret2'

	run -0 agenttop diff s --stat
	assert_matches "$output" '^ a .* secret2 .*2 files changed'
	run -0 agenttop apply s --branch taken
	assert_output_has 'the branch has secret2 without its git filter'
	assert_equal "$(git diff --name-only HEAD taken)" $'a\nsecret2'
	agenttop apply s
	assert_equal "$(cat a secret secret2 x.bin | xargs)" 'old new old new old'
	agenttop rm s
}
