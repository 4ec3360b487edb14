# pull_request.bats - test `apply --pr` with the real gh and git, against the suite's own GitHub.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers
load internet
load landing
load github

setup_file() { github_start; }

setup() {
	common_setup
	github_project
	agenttop run -d --clone -n s -- sleep 99
}

pr() { lab_user agenttop apply s --pr "$@"; }
pulls_are() { assert_json "$(<"$PULLS")" '[.headRefName, .baseRefName, .title, .body]' "$1"; }

@test "--pr shows what it pushes, opens a pull request, and later updates it with signed commits" {
	agenttop rm --purge --force s
	echo unpushed >>c && git commit -qam 'not pushed yet'
	git update-ref refs/remotes/origin/since-deleted HEAD
	agenttop run -d --clone -n s -- sleep 99
	sign_with_ssh
	more 'echo 1 >secret; by Ann one; rm secret; echo 2 >>a'
	shown='remote  origin (https://github.com/git/app.git)
branch  s
into    main
title   Fix it
3 commits
  not pushed yet (Tester)
  one (Ann)
  Fix it (Tester)
3 files
  a
  c
  secret'
	run -0 pr --dry-run -m $'Fix it\n\nBecause.'
	assert_output "$shown"
	run -1 pr
	assert_output_has 'there is no terminal to ask on; -y pushes without asking'
	assert_equal "$(branches && git branch --list s)" main

	run -0 pr --yes -m $'Fix it\n\nBecause.'
	assert_output "$shown"$'\ns: opened https://github.com/git/app/pull/1'
	assert_equal "$(git -C "$REMOTE" rev-parse s)" "$(git rev-parse s)"
	history_is '%G? %an' main..s 'G Tester' 'G Ann'
	run -0 pr -y
	assert_output_has $'0 commits\n0 files\ns: nothing new for https://github.com/git/app/pull/1'

	more 'echo 3 >>b'
	agenttop stop s
	run -0 pr -y -m More
	assert_output_has $'1 commit\n  More (Tester)\n1 file\n  b\ns: updated https://github.com/git/app/pull/1'
	assert_equal "$(git -C "$REMOTE" rev-parse s)" "$(git rev-parse s)"
	pulls_are '["s","main","Fix it","Because."]'
	assert_equal "$(git status -s && compgen -G "$AGENTTOP_HOME/state/sessions/s/clone/git-*")" ''
	agenttop rm s
}

@test "on a terminal it asks, and pushes nothing that has changed since the question" {
	more 'echo 1 >>a'
	export -f lab_user lab_admin pr
	terminal_start
	terminal_enter 'pr --branch fix'
	wait_for_screen 'Push this? [y/N]'
	terminal_enter n
	wait_for_screen 'nothing was pushed'

	terminal_enter 'clear; pr --branch fix'
	wait_until screen_lacks 'nothing was pushed'
	wait_for_screen 'Push this? [y/N]'
	more 'echo 2 >>a'
	terminal_enter y
	wait_for_screen 'has changed since it was shown'
	assert_equal "$(branches)" main

	terminal_enter 'clear; pr --branch fix'
	wait_until screen_lacks 'has changed'
	wait_for_screen 'Push this? [y/N]'
	terminal_enter y
	wait_for_screen 's: opened https://github.com/git/app/pull/1'
	pulls_are '["fix","main","The work of session s",""]'
}

@test "it never pushes onto commits of others, and runs nothing that the repository configures" {
	more 'echo 1 >>a'
	git -C "$REMOTE" branch s main
	run -1 pr -y
	assert_output_has 'the branch s on origin has commits that did not come from this session'
	git -C "$REMOTE" branch -D s

	printf '#!/bin/sh\ntouch %s/ran\n' ~ >.git/hooks/pre-push && chmod +x .git/hooks/pre-push
	git config credential.helper "!touch $HOME/ran"
	git config remote.origin.mirror true
	pr -y
	[[ ! -e ~/ran ]]
	assert_equal "$(branches)" 'main s'
	run ! lab_user env GIT_TERMINAL_PROMPT=0 git ls-remote origin
	[[ -e ~/ran ]]

	git clone -q --bare . inner.git
	git config remote.origin.pushurl "$PWD/inner.git"
	run -1 pr -y
	assert_output_has 'which a session may be able to write'
	git config remote.origin.pushurl "$REMOTE"
	pr -y
}

@test "it says what is missing: work, a login, a remote or gh" {
	run -1 pr -y
	assert_output_has 's has no work to push'
	more 'echo 1 >>a'
	run -2 pr -y -- a
	log_in gho_revoked
	run -1 pr -y
	assert_output_has "gh is not logged in"$'\n'"hint: run 'gh auth login'"
	rm -r ~/.config/gh
	run -1 pr -y
	assert_output_has 'gh is not logged in'
	git remote remove origin
	run -1 pr -y
	assert_output_has 'the project has no remote to push to'
	run -1 lab_admin unshare --mount sh -c 'mount --bind /dev/null "$0" && exec "$@"' "$(command -v gh)" \
		unshare --map-user "$EUID" --map-group "${GROUPS[0]}" agenttop apply s --pr -y
	assert_output_has 'gh is not installed'
	assert_equal "$(branches && git branch --list s)" main
}

@test "the dashboard's key shows what it will push, and only y pushes it" {
	more 'echo 1 >>a; by Ann one'
	export -f lab_user lab_admin
	terminal_start
	terminal_enter 'lab_user agenttop'
	wait_for_screen '5 Changes'
	terminal_keys 5 P
	wait_for_screen 'Push this, and open a pull request?'
	screen_has 'one (Ann)'
	terminal_keys n
	wait_until screen_lacks 'Push this'
	assert_equal "$(branches)" main
	terminal_keys P
	wait_for_screen 'Push this, and open a pull request?'
	terminal_keys y
	wait_for_screen 'opened https://github.com/git/app/pull/1'
	assert_equal "$(branches)" 'main s'
	terminal_keys q
	wait_until screen_lacks '5 Changes'
}
