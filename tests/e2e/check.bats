# check.bats - test sandbox.check: when it runs, its result, its log, and the report to the agent.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers

setup() {
	common_setup
	scripted-agent --profile helper
	git init -q
	echo good >file
	git add file
	git -c user.name=T -c user.email=t@test commit -qm first
}

# agent CHECK [OPTION...]: an idle stand-in, s, which runs each line that it is sent.
agent() {
	agenttop config set sandbox.check "$1" >/dev/null
	agenttop agent helper -d -n s -e 'DO=state idle' "${@:2}" >/dev/null
	wait_until session_is s .state idle
}

turn() { agenttop send s --enter "state working; $1; state done" && agenttop wait s --for idle; }
check_is() { wait_until session_is s '[.check.status, (.attention[] | select(.kind == "notice").text)]' "$1"; }
runs() { agenttop logs s --check --since 0 | grep -c '^\$'; }

@test "a check runs after each turn that changed something, and a failure needs a person" {
	agent 'echo out; echo err >&2; date +%N >report; grep -q good file' --clone
	check_is '[null]'
	run -1 agenttop logs s --check
	assert_output_has 'no check has run in it'
	turn 'echo bad >file'
	check_is '["failed","its check failed with status 1"]'
	run -0 agenttop logs s --check
	assert_output $'$ echo out; echo err >&2; date +%N >report; grep -q good file\nout\nerr\n# exit 1'
	refute_contains "$(agenttop logs s --screen)" $'\nerr'
	prints 'its check has failed' agenttop apply s --dry-run

	turn 'echo good again >file'
	check_is '["passed"]'
	turn true
	check_is '["passed"]'
	refute prints 'its check has failed' agenttop apply s --dry-run
	assert_equal "$(runs)" 2
	assert_json "$(agenttop checkpoint list s -f json)" '[.[].turn | values]' '[1,2]'
	refute_contains "$(agenttop diff s --turn 2)" report
	agenttop stop s
	check_is '["passed"]'
}

@test "a result is not shown as passed during a turn, or after an undo or a last change" {
	agent 'grep -q good file'
	turn 'echo bad >file'
	turn 'echo good >file'
	check_is '["passed"]'
	agenttop undo s
	check_is '["failed","its check failed with status 1"]'
	agenttop redo s
	check_is '["passed"]'
	agenttop send s --enter 'state working; echo bad >file'
	wait_until grep -q bad file
	check_is '[null]'
	agenttop stop s
	check_is '[null]'
}

@test "the next turn stops a check, which runs again even if that turn changed nothing" {
	agent 'test -e /tmp/go || exec sleep 9871'
	turn 'echo more >>file'
	session_is s .check.status running
	wait_until has_process '^sleep 9871'
	agenttop send s --enter 'state working'
	wait_until refute has_process '^sleep 9871'
	check_is '[null]'
	prints '# stopped: a turn began' agenttop logs s --check
	agenttop send s --enter 'touch /tmp/go; state done'
	check_is '["passed"]'
}

@test "check prints both streams and has the command's status, also without checkpoints" {
	agent 'echo out; echo err >&2; exit $(cat status)' --no-checkpoints
	echo 7 >status
	run -7 --separate-stderr agenttop check s
	# shellcheck disable=SC2154 # set by run
	assert_equal "$output/$stderr" out/err
	check_is '["failed","its check failed with status 7"]'
	echo 0 >status
	agenttop check s
	check_is '["passed"]'
	turn 'echo 6 >status'
	check_is '["failed","its check failed with status 6"]'
	agenttop stop s
	echo 5 >status
	run -5 agenttop check s
	assert_output_has out

	agenttop config unset sandbox.check
	agenttop run -d -n plain -- sleep 99
	run -1 agenttop check plain
	assert_output_has 'it was started without sandbox.check'
}

@test "a check that passes sandbox.check_timeout fails, and an interrupted one has no result" {
	agenttop config set sandbox.check_timeout 1s
	agent 'sleep 9872; true'
	run -124 agenttop check s
	assert_output_has 'it ran out of time'
	check_is '["failed","its check ran out of time"]'
	wait_until refute has_process '^sleep 9872'
	agenttop stop s
	agenttop start -d s
	check_is '[null]'

	agenttop rm --force s
	agenttop config unset sandbox.check_timeout
	agent 'sleep 9872; true'
	agenttop check s 3>&- &
	wait_until has_process '^sleep 9872'
	kill $!
	wait_until refute has_process '^sleep 9872'
	check_is '[null]'
}

@test "check --report gives the agent the command, its status and the end of its output, as one message" {
	agent 'seq 500; printf "\033[31mbroken\033[m\003\n"; exit 3'
	run -1 agenttop check s --report
	assert_output_has 'no failed check to report'
	turn 'echo bad >file'
	check_is '["failed","its check failed with status 3"]'
	agenttop send s --enter 'state working; printf "\033[?2004h"; stty raw; cat >got'
	wait_until test -e got
	run -0 agenttop check s --report
	assert_output_has 's gets the text once it can take a prompt'
	assert_equal "$(<got)" ''
	agenttop exec s -- sh -c 'printf "\033]7501;state=done\007" >/dev/pts/0'
	wait_until grep -q $'\033\\[201~\r' got
	assert_contains "$(<got)" $'\033[200~The check `seq 500; '
	assert_contains "$(<got)" 'exit 3` failed with status 3.'
	assert_contains "$(<got)" $'\n499\n500\nbroken\n# exit 3\033[201~'
	refute_contains "$(<got)" $'\n400\n'
}

@test "a program that answers each check with output and a change does not start checks for ever" {
	agenttop config set sandbox.check 'echo >/tmp/knock'
	agenttop run -d -n s --checkpoints -- sh -c \
		'mkfifo /tmp/knock; while :; do
			until rm seen 2>&-; do echo built; sleep 0.1; done; read -r _ </tmp/knock
		done'
	for checked in 0 1 2 3; do
		wait_until prints $checked runs
		wait_until session_is s .state working
		# The turn's changes are those after its first checkpoint, when only init is left.
		wait_until prints 1 pgrep -cP "$(session_field s .keeper_pid)"
		echo x >>log
		touch seen
	done
	wait_until session_is s '[.state, .check]' '["idle",null]'
	assert_equal "$(runs)" 3
}
