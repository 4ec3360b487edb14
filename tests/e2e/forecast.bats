# forecast.bats - test the `clone` member of a session, and that it is computed only after a change.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers
load fake_agent

setup() {
	common_setup
	git_init
	seq 30 | tee a b >c
	git add . && git commit -qm first
}

is_current() { assert_equal "$(clone-call forecast s)" current; }

# becomes JSON: the forecast of s is stale, and then has that `unapplied`, `behind` and `conflicts`.
becomes() {
	assert_equal "$(clone-call forecast s)" stale
	wait_until is_current
	session_is s '.clone | [.unapplied, .behind, .conflicts]' "$1"
}

@test "a forecast follows the project's commits and edits, other applies, a sync and an apply" {
	agenttop run -n plain -- true
	session_is plain .clone null
	agenttop run --clone -n s -- sh -c 'echo s | tee -a a >>b'
	agenttop run --clone -n other -- sh -c 'echo other >>b'
	becomes '[true,0,[]]'
	session_is s '.clone | [.path, .bytes > 0]' "[\"$AGENTTOP_HOME/state/sessions/s/clone/tree\",true]"
	echo 31 >>c && git status --short
	is_current
	git commit -qam second
	becomes '[true,1,[]]'
	echo mine >>a
	becomes '[true,1,["a"]]'
	git checkout -q a && agenttop apply other
	becomes '[true,1,["b"]]'
	run -1 agenttop sync s
	becomes '[true,0,["b"]]'
	sed -i '/^[<=>]/d' "$(session_field s .clone.path)/b"
	becomes '[true,0,[]]'
	agenttop apply s
	session_is s .clone.unapplied false
	becomes '[false,0,[]]'
	mv .git ../away
	becomes '[false,null,null]'
}

@test "a running clone's forecast changes at the end of a turn, and not during it" {
	emit() { agenttop exec s -- sh -c 'printf "$1" >/tmp/out' - "$1"; }
	agenttop run -d --clone -n s -- sh -c 'mkfifo /tmp/out; echo ready; cat 0<>/tmp/out'
	wait_for_log s ready
	echo mine >>a
	report working
	wait_until session_is s .state working
	wait_until is_current
	agenttop exec s -- sh -c 'echo s >>a; touch new'
	is_current
	report idle
	wait_until grep -q '"state":"idle"' "$AGENTTOP_HOME/state/sessions/s/record.json"
	becomes '[true,0,["a"]]'
}

@test "list does not wait for a forecast that git blocks, and the forecast finishes after it" {
	agenttop run --clone -n s -- sh -c 'echo s >>a'
	becomes '[true,0,[]]'
	tree=$(session_field s .clone.path)
	git commit -q --allow-empty -m second
	mkfifo "$tree/.gitignore"
	run -0 --separate-stderr agenttop list --all --format json
	assert_json "$output" '.[0].clone | [.unapplied, .behind, .conflicts]' '[true,null,null]'
	# shellcheck disable=SC2154 # set by `run`
	assert_contains "$stderr" 's is still being compared with its project'
	has_process '^timeout 60 bash'
	# Git is waiting to open it.
	mv "$tree/.gitignore" ../fifo && : >../fifo
	wait_until prints 1 jq .behind "$AGENTTOP_HOME/state/sessions/s/forecast.json"
}
