#!/usr/bin/env bats
# lifecycle.bats - test `attach`, `exec`, `stop` and `start`, and a keeper that is killed.

load helpers

# box SCRIPT [OPTION...]: a detached session, once its script has printed "ready".
box() {
	agenttop run -d -n box "${@:2}" -- sh -c "$1"
	wait_for_log box ready
}

@test "work in a shell, detach, come back and end it" {
	terminal_start
	terminal_enter 'stty -g >before; agenttop run -n wo""rk; echo "first $?"'
	wait_for_screen work
	terminal_enter 'kept=$((6 * 7)); echo "set $kept"'
	wait_for_screen 'set 42'
	terminal_keys "C-\\"
	wait_for_screen 'first 0'
	terminal_enter 'agenttop attach; echo "second $?"; stty -g >after'
	wait_until shows_session work
	terminal_enter 'exit $kept'
	wait_for_screen 'second 42'
	wait_until cmp before after
}

@test "the size follows the terminal" {
	box 'trap "stty size" WINCH; echo ready; while :; do sleep 1000 & wait; done'
	terminal_start 90x20 agenttop attach box
	wait_for_screen '20 90'
	terminal_resize 70x15
	wait_for_screen '15 70'
}

@test "attach --view sends no keys" {
	box 'echo ready; sed s/^/got:/'
	terminal_start
	terminal_enter 'agenttop attach --view box; echo "left $?"'
	wait_until shows_session box
	terminal_enter viewer
	terminal_keys "C-\\"
	wait_for_screen 'left 0'
	TERMINAL=second terminal_start agenttop attach box
	TERMINAL=second wait_until shows_session box
	TERMINAL=second terminal_enter typist
	wait_for_log box got:typist
	refute prints viewer agenttop logs box
}

@test "attaching to oneself is refused" {
	box 'echo ready; cat'
	terminal_start
	terminal_enter 'AGENTTOP_SESSION=box agenttop attach box; echo "status $?"'
	wait_for_screen 'status 1'

	terminal_enter "clear; agenttop run -n self --volume $SOURCE_DIR/build/bin:/at:ro -- /at/agenttop attach self"
	wait_until session_is self .exit_code 1
}

@test "attach and exec say when there is nothing to join" {
	run -1 agenttop exec -- true
	assert_output_has running
	agenttop run -n over -- true
	run -1 agenttop exec over -- true
	assert_output_has over
	terminal_start
	terminal_enter 'agenttop attach absent; echo "status $?"'
	wait_for_screen 'status 1'
}

@test "exec runs inside the session, with its own status, streams, variables and directory" {
	box 'echo shared >/tmp/file; echo ready; sleep 1000' -e FROM_RUN=1
	run -5 --separate-stderr agenttop exec box -e OWN=2 -w /tmp -- \
		sh -c 'cat file -; echo $FROM_RUN$OWN >&2; exit 5' <<<input
	assert_output $'shared\ninput'
	assert_equal "$stderr" 12
	run -127 agenttop exec box -- no-such-command
	run -126 agenttop exec box -- /tmp/file
	run -143 agenttop exec box -- sh -c 'kill $$'
	run -2 agenttop exec box -e AGENTTOP_SESSION=x -- true
	run -0 agenttop exec box -- sh -c 'echo "$PWD${OWN-}"'
	assert_output "$PROJECT"
	refute prints shared agenttop logs box
	session_is box .status running
}

@test "exec loses nothing, and ends when its reader leaves" {
	head -c 8000000 /dev/urandom >big
	box 'echo ready; sleep 1000' --log-size 64
	# shellcheck disable=SC2094 # both only read it
	agenttop exec box -- cat <big | cmp - big
	assert_equal "$(agenttop exec box -- yes | head -1)" y
	wait_until refute pgrep -x yes
}

@test "exec takes the newest session, an id or the start of one" {
	local id

	agenttop run -d -n older -- sleep 1000
	agenttop run -d -n newer -- sleep 1000
	id=$(session_field older .id)
	assert_equal "$(agenttop exec -- uname -n)" newer
	assert_equal "$(agenttop exec "$id" -- uname -n) $(agenttop exec "${id:0:8}" -- uname -n)" 'older older'
}

@test "exec on a terminal is a shell on a pty of its own" {
	box 'echo ready; sleep 1000'
	terminal_start 90x20
	terminal_enter 'agenttop exec bo""x; echo "status $?"'
	wait_for_screen box
	terminal_enter 'tty; stty size; exit 4'
	wait_for_screen 'status 4'
	screen_has /dev/pts/1
	screen_has '20 90'
	session_is box .status running
}

@test "an exec gets its caller's signals, and ends with its caller or its session" {
	box 'echo ready; sleep 1000'
	agenttop exec box -- sh -c 'trap "exit 9" TERM; touch trapped; sleep 1000 & wait' 3>&- &
	wait_until test -e trapped
	kill $!
	assert_exits 9 $!

	agenttop exec box -- sleep 1004 3>&- &
	wait_until has_process '^sleep 1004'
	kill -KILL $!
	wait_until refute has_process '^sleep 1004'

	agenttop exec box -- sleep 1005 3>&- &
	wait_until has_process '^sleep 1005'
	agenttop stop -f box
	refute wait $!
}

@test "stop leaves no process, not even one that left its session and ignores SIGTERM" {
	box 'trap "" TERM HUP; setsid sh -c "echo ready; exec sleep 1006" & exec sleep 1006'
	run -0 agenttop stop --grace 200ms box
	assert_output_has box
	refute has_process 'sleep 1006'
	session_is box '[.status, .reason]' '["killed","stopped"]'
}

@test "a process that handles SIGTERM gets its grace, and logs -f shows its final output" {
	mkfifo go
	box 'trap "echo cleaning; read line <go; echo last words; exit 0" TERM; echo ready; sleep 1000 & wait'
	agenttop logs -f box >followed 3>&- &
	local follower=$!

	agenttop stop --grace 100 box 3>&- &
	wait_until grep -q cleaning followed
	echo >go
	wait $!
	wait $follower
	grep -q 'last words' followed
	session_is box '[.exit_code, .reason]' '[0,"stopped"]'
}

@test "a child gets its grace though the command dies at once" {
	mkfifo go
	box 'setsid sh -c "trap \"touch asked; read line <go; touch saved; exit\" TERM
		echo ready; sleep 1000 & wait" & exec sleep 1007'
	agenttop stop --grace 100 box 3>&- &
	wait_until test -e asked
	wait_until refute has_process '^sleep 1007'
	timeout 20 sh -c 'echo >go'
	wait $!
	[[ -e saved ]]
}

@test "stop hangs up on a shell, and -f does not wait" {
	agenttop run -d -n shell
	wait_for_log shell shell
	timeout 30 agenttop stop --grace 100 shell
	box 'trap "" TERM HUP; echo ready; sleep 1000'
	timeout 30 agenttop stop -f --grace 100 box
	session_is box .status killed
}

@test "stop takes several sessions or --all, and an ended one is only a notice" {
	local name

	for name in a b c d; do agenttop run -d -n $name -- sleep 1000; done
	agenttop stop a b
	assert_equal "$(agenttop list -f plain | xargs)" 'd c'
	run -0 --separate-stderr agenttop stop a
	assert_contains "$stderr" already
	run -1 agenttop stop absent c
	assert_equal "$(agenttop list -f plain)" d
	run -2 agenttop stop
	run -2 agenttop stop --all d
	agenttop stop --all
	assert_equal "$(agenttop list -f plain)" ''
}

@test "stop does not depend on init's answer" {
	box 'echo ready; exec sleep 1008'
	wait_until has_process '^sleep 1008'
	kill -STOP "$(ps -o ppid= -p "$(pgrep -f '^sleep 1008')")"
	timeout 30 agenttop stop --grace 100ms box
	refute has_process '^sleep 1008'
}

@test "a session cannot end its init" {
	run -0 agenttop run -- sh -c 'for signal in TERM INT HUP SEGV STOP KILL; do kill -s $signal 1; done; echo alive'
	assert_output_has alive
}

@test "a killed keeper reads as lost, with its processes gone and its log whole" {
	box 'setsid sleep 1009 & seq 5000; echo ready; exec sleep 1009' --no-tty
	kill -KILL "$(session_field box .keeper_pid)"
	wait_until session_is box .status lost
	wait_until refute has_process 'sleep 1009'
	assert_equal "$(agenttop logs box -l 0)" "$(seq 5000 && echo ready)"
	agenttop start -d box
	session_is box .status running
}

@test "a foreground run fails when its keeper is killed" {
	agenttop run -n box -- sh -c 'echo ready; sleep 1000' 2>errors 3>&- &
	wait_for_log box ready
	kill -KILL "$(session_field box .keeper_pid)"
	refute wait $!
	grep -q '^agenttop: ' errors
}

@test "a stuck follower or viewer blocks nothing" {
	mkfifo go
	box 'echo ready; read line <go; seq 500000; touch finished; sleep 1000' --log-size 64K
	agenttop logs -f box >followed 3>&- &
	terminal_start sh -c 'agenttop attach --view box; true'
	wait_until shows_session box
	wait_until grep -q ready followed
	kill -STOP $! "$(pgrep -f '^agenttop attach --view')"
	echo >go
	wait_until test -e finished
	agenttop exec box -- true
	timeout 30 agenttop stop box
}

@test "a session shares no descriptor or process session with its caller" {
	assert_equal "$(timeout 30 sh -c 'agenttop run -d -n box -- sleep 1000 2>&1 7>&1 | cat')" box
	assert_equal "$(ps -o sid= -p "$(session_field box .keeper_pid),$$" | sort -u | wc -l)" 2
}

@test "start runs a session again, with its policy, home and log" {
	local id

	mkdir ~/data
	run -3 agenttop run -n again -e WORD=run --volume ~/data:/data -- \
		sh -c 'echo >>~/count; echo $WORD $(wc -l <~/count) | tee /data/file; exit 3'
	id=$(session_field again .id)
	cd /
	run -3 agenttop start again
	assert_output 'run 2'
	assert_equal "$(<~/data/file)" 'run 2'
	assert_equal "$(agenttop logs again)" $'run 1\nrun 2'
	session_is again .id "$id"
}

@test "start refuses a running session" {
	box 'echo ready; sleep 1000'
	run -1 agenttop start -d box
	assert_output_has running
	session_is box .status running
}

@test "start reads secret-named variables from its caller again, and names a missing one" {
	MY_TOKEN=one agenttop run -n again --pass-env MY_TOKEN -- printenv MY_TOKEN
	run agenttop start again
	assert_output_has MY_TOKEN
	run -0 env MY_TOKEN=two agenttop start again
	assert_output two
}

@test "stop continues a stopped process, and no other" {
	cat >program <<-'EOF'
		trap 'echo "$1 continued"' CONT
		trap 'ending=1' TERM
		echo "$1 ready"
		[ "$1" = running ] || kill -STOP $$
		until [ "$ending" ]; do sleep 0.05; done
		sleep 0.1
		echo "$1 ended"
	EOF
	agenttop run -d -n both -- sh -c 'trap wait TERM; sh program running & sh program stopped &
		until grep -q "^State:.T" /proc/$!/status; do sleep 0.01; done; echo set; wait'
	wait_until prints set agenttop logs both
	wait_until prints "running ready" agenttop logs both
	agenttop stop both
	assert_equal "$(agenttop logs both | grep -E 'continued|ended' | sort | xargs)" \
		"running ended stopped continued stopped ended"
}
