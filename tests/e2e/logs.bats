#!/usr/bin/env bats
# logs.bats - test `logs` for sessions without a terminal.

load helpers

# script NAME SCRIPT [OPTION...]: in which `await FILE` waits for the test to create that file.
script() {
	# shellcheck disable=SC2016
	agenttop run -d --no-tty -n "$1" "${@:3}" -- \
		sh -c 'await() { until [ -e "$1" ]; do sleep 0.01; done; }; '"$2" >/dev/null
}

finished() { script "$@" && agenttop wait "$1"; }

@test "the last 100 lines, or as many as asked for" {
	finished job 'seq 30000'
	assert_equal "$(agenttop logs job)" "$(seq 29901 30000)"
	assert_equal "$(agenttop logs job -l 2)" $'29999\n30000'
	agenttop logs job -l 0 | cmp - <(seq 30000)
	run -0 agenttop logs job -tl1
	assert_matches "$output" '^[0-9-]{10}T[0-9:.]{12}Z 30000$'
	run -1 sh -c 'agenttop logs job >/dev/full'
	assert_output_has "No space left on device"
}

@test "stdout and stderr stay apart, in the order read" {
	script job 'echo one; await a; echo two >&2; await b; echo three'
	wait_for_log job one && touch a
	wait_for_log job two && touch b
	agenttop wait job
	run -0 agenttop logs job
	assert_output $'one\ntwo\nthree'
	assert_equal "$(agenttop logs job 2>/dev/null)" $'one\nthree'
	assert_equal "$(agenttop logs job --stream stderr)" two
}

@test "only --raw lets control sequences through, and colour where it is wanted" {
	printf '\e]52;c;eA==\a\e[2J\e[31mred\e[m\n' >sample
	finished job 'cat sample'
	agenttop logs job --raw | cmp - sample
	assert_equal "$(agenttop logs job)" red
	assert_equal "$(agenttop logs job --color)" $'\e[31mred\e[m\n\e[m'
	terminal_start
	terminal_enter 'agenttop logs job'
	wait_until prints $'\e[31mred' terminal_screen -e
	screen_has 'host$ agenttop logs job'
}

@test "offsets count every byte, and a start continues them" {
	finished job 'printf 0123456789' --log-size 4
	assert_equal "$(agenttop logs job --since 0)" 6789
	assert_equal "$(agenttop logs job --since 8)" 89
	run -0 agenttop logs job --since 3 --format json
	assert_json "$output" '[.name, .status, .exit_code, .stream, .start, .end, .text]' \
		'["job","exited",0,"stdout",6,10,"6789"]'
	assert_json "$(agenttop logs job --since 99 --format json)" '[.start, .end, .text]' '[10,10,""]'
	agenttop start job -d
	agenttop wait job
	assert_json "$(agenttop logs job --format json)" '[.start, .end]' '[16,20]'
}

@test "JSON never ends inside a character" {
	script job 'printf "a\346\227"; await rest; printf "\245"; yes 日本語 | head -n 30000'
	wait_until session_is job .logs.stdout.end 3
	assert_json "$(agenttop logs job --format json)" '[.end, .text]' '[1,"a"]'
	touch rest
	agenttop wait job
	agenttop logs job --since 1 --format json | jq -j .text | cmp - <(agenttop logs job --since 1)
}

@test "a follower shows the final output, then ends" {
	script job 'trap "echo goodbye; exit 3" TERM; echo hello; await never'
	agenttop logs -f job >text 2>/dev/null 3>&- &
	text=$!
	agenttop logs -f job --format json >objects 3>&- &
	wait_until grep hello text
	wait_until grep hello objects
	agenttop stop job
	wait $text $!
	assert_equal "$(<text)" $'hello\ngoodbye'
	assert_json "$(jq -s . objects)" '[(map(.text) | add), last.exit_code]' '["hello\ngoodbye\n",3]'
}

@test "a follower ends when the keeper is killed, or its own reader leaves" {
	script job 'echo hello; await never'
	run -0 timeout 30 sh -c 'agenttop logs -f job | head -n 1'
	agenttop logs -f job >text 3>&- &
	wait_until grep hello text
	kill -KILL "$(session_field job .keeper_pid)"
	wait $!
	session_is job '[.status, .attention]' '["lost",[]]'
	assert_equal "$(agenttop logs job)" hello
}

@test "a follower sees all of a session that removes itself" {
	script job 'echo hello; await gate; echo goodbye >&2' --rm
	agenttop logs -f job &>text 3>&- &
	wait_until grep hello text
	kill -STOP $!
	touch gate
	wait_until refute agenttop inspect job
	kill -CONT $!
	wait $!
	assert_equal "$(<text)" $'hello\ngoodbye'
}

@test "a JSON follower ends with the status of a session that removes itself" {
	script job 'echo hello; await gate; exit 3' --rm
	agenttop logs -f --format json job >lines 3>&- &
	wait_until grep hello lines
	touch gate
	wait $!
	assert_json "$(tail -1 lines)" '[.status, .exit_code]' '["exited",3]'
}

@test "a stuck follower blocks nothing, and is told what it missed" {
	script job 'echo first; await gate; seq 2000000' --log-size 64K
	agenttop logs -f job >text 2>messages 3>&- &
	wait_until grep first text
	kill -STOP $!
	touch gate
	agenttop wait job --timeout 60
	kill -CONT $!
	wait $!
	assert_equal "$(tail -n 1 text)" 2000000
	assert_equal "$(<messages)" "agenttop: $(($(seq 2000000 | wc -c) - 65536)) bytes of stdout are no longer in the log"
}

@test "a full disk costs log lines, not the session" {
	lab_start
	mkdir -p "$AGENTTOP_HOME"
	lab_admin mount -t tmpfs -o size=1m none "$AGENTTOP_HOME"
	assert_equal "$(lab_user agenttop run -n job -- seq 1000000 | tail -n 1)" 1000000
	lab_user agenttop logs job -l 0 >kept
	(($(wc -c <kept) > 500000 && $(wc -c <kept) < 1048576))
	assert_equal "$(head -n 50000 kept)" "$(seq 50000)"
}

# shellcheck disable=SC2016
@test "overstruck text is bold or underlined, also across reads" {
	script job 'printf "B\bBo\bo _\bu\n|\b/\bdone\nx"; await go; printf "\bx\n"; yes "$(printf "_\bab\bb")" | head -n 30000'
	agenttop logs -f -l 0 job >followed 3>&- &
	wait_until grep x followed
	touch go
	wait $!
	assert_equal "$(head -n 3 followed)" $'Bo u\ndone\nx'
	assert_equal "$(agenttop logs job -l 0 | uniq)" $'Bo u\ndone\nx\nab'
	assert_equal "$(agenttop logs job -l 0 --color | head -n 1)" $'\e[1mBo\e[22m \e[4mu\e[24m'
}

@test "--tail and --since choose the start, on pipes and on a terminal" {
	local option time

	for option in --no-tty --tty; do
		mkfifo "go$option"
		agenttop run -d $option -n "job$option" -- sh -c "seq 200; cat go$option; sleep 100" >/dev/null
		wait_for_log "job$option" 200
		next_log_time
		time=$(date +%FT%T.%3N)
		run -0 agenttop logs "job$option" --since "$time"
		assert_output ''
		seq 201 350 >"go$option"
		wait_for_log "job$option" 350
		assert_equal "$(agenttop logs "job$option" --since "$time")" "$(seq 201 350)"
		assert_equal "$(agenttop logs "job$option" --since "${time#*T}" -n 300)" "$(seq 201 350)"
		assert_equal "$(agenttop logs "job$option" --since 5m)" "$(seq 350)"
		assert_equal "$(agenttop logs "job$option" --since 5m --tail 2)" $'349\n350'
		assert_equal "$(agenttop logs "job$option" -n 0)" ''
		assert_json "$(agenttop logs "job$option" --since "$time" --format json)" '.text[:3]' 201
	done
	run -2 agenttop logs job--tty --since soon
	assert_output_has "--since: 'soon' is not an age or a date"
	run -2 agenttop logs job--tty -n 1 -l 1
}

@test "several sessions are merged by time, with their names" {
	local turn merged=$'api    | one\nworker | two\napi    | three\nworker | four'

	mkfifo api worker
	script api 'exec cat <>api'
	agenttop run -d -n worker -- sh -c 'exec cat <>worker' >/dev/null
	for turn in api:one worker:two api:three worker:four; do
		echo "${turn#*:}" >"${turn%:*}"
		wait_for_log "${turn%:*}" "${turn#*:}"
		next_log_time
	done
	assert_equal "$(agenttop logs worker api api)" "$merged"
	assert_equal "$(agenttop logs api worker -n 1)" "$(tail -n 2 <<<"$merged")"
	assert_matches "$(agenttop logs api worker -t)" '^[0-9-]{10}T[0-9:.]{12}Z api    \| one'
	assert_json "$(agenttop logs api worker --format json | jq -s .)" \
		'[(.[1] | keys_unsorted, [.name, .stream, .text]), length]' \
		'[["name","time","stream","text"],["worker","stdout","two"],4]'
	run -2 agenttop logs api worker --raw
	assert_output_has '--raw takes one session'
	run -1 agenttop logs api nosuch
	refute_output_has one
	run -1 agenttop logs api worker --conversation
	assert_output_has 'show the log of worker: it has no agent'
	run -0 timeout 30 sh -c 'agenttop logs -f api worker | head -n 1'

	agenttop logs -f api worker >followed 3>&- &
	wait_until grep four followed
	printf 'un' >api
	wait_for_log api un
	echo five >worker
	wait_until grep five followed
	agenttop stop worker
	printf 'finished' >api
	wait_for_log api finished
	agenttop stop api
	wait $!
	assert_equal "$(<followed)" "$merged"$'\nworker | five\napi    | unfinished'
}

@test "merged logs keep every line, their streams and their colours apart" {
	finished one 'printf "\033[31m"; seq 50000'
	finished two 'seq 50000 >&2'
	agenttop logs one two -l 0 --color >out 2>err
	assert_equal "$(head -n 1 out)" $'one | \e[31m1\e[m'
	cmp <(tail -n +2 out) <(seq -f $'one | \e[31m%.0f\e[m' 2 50000)
	cmp err <(seq -f 'two | %.0f' 50000)
}

@test "a count of lines includes those of a carriage return and unfinished ones" {
	finished bar 'printf "first\np1\rp2\rp3\r\033[K\n"'
	assert_equal "$(agenttop logs bar -n 1)" p3
	assert_equal "$(agenttop logs bar -l 2)" $'p2\np3'
	assert_equal "$(agenttop logs bar -n 4 --since 1h30m)" $'first\np1\np2\np3'
	assert_equal "$(agenttop logs bar -n 1 --raw)" $'p1\rp2\rp3\r\e[K'
	script two 'printf out; await a; echo err >&2; await b; echo put'
	wait_for_log two out && touch a
	wait_for_log two err
	run -0 agenttop logs two -n 1
	assert_output err
	assert_equal "$(agenttop logs two -t 2>&1 | cut -d' ' -f2-)" $'out\nerr'
	assert_equal "$(agenttop logs two -t 2>/dev/null | wc -l)" 0
	assert_equal "$(agenttop logs bar two -n 1 2>&1 | wc -l)" 2
	agenttop logs two -n 1 -f &>followed 3>&- &
	wait_until grep err followed
	touch b
	wait $!
	assert_equal "$(<followed)" $'err\nput'
}

@test "stderr says that a full log has dropped its start" {
	local options

	finished job 'seq 10000 20000' --log-size 100
	for options in '-l 0' '-n 50' '--since 1w'; do
		# shellcheck disable=SC2086
		agenttop logs job $options >out 2>err
		cmp out <(seq 10000 20000 | tail -c 100)
		assert_equal "$(<err)" 'agenttop: 59906 bytes of stdout are no longer in the log, so its first line may be cut'
	done
	run -0 agenttop logs job -n 1
	assert_output 20000
	run -0 agenttop logs job --since 0
	refute_output_has 'no longer'
}

@test "a merged follower goes on with a session that starts again, and says if one is removed" {
	local option

	for option in --no-tty --tty; do
		script steady 'echo here; await never'
		agenttop run -d $option -n again -- sh -c 'echo >>runs; wc -l <runs; exec sleep 100' >/dev/null
		agenttop logs -f steady again >followed 2>messages 3>&- &
		wait_until grep '| 1' followed
		agenttop stop again
		agenttop start again -d
		wait_until grep '| 2' followed
		agenttop restart again
		wait_until grep '| 3' followed
		agenttop rm -f again
		wait_until grep 'again has been removed' messages
		agenttop stop steady
		wait $!
		assert_equal "$(grep again followed)" "$(seq -f 'again  | %g' 3)"
		agenttop rm steady
		rm runs
	done
}
