# dashboard_less.bats - test the keys that the log viewer shares with less. It shows six lines.
# shellcheck disable=SC2016,SC2034 # variables expand inside the session; helpers read TERMINAL

load helpers
load dashboard

view_log() {
	dashboard_start 60x10
	terminal_keys l
	wait_for_screen 'q back'
}

# goes KEYS LINE: those keys bring that line to the top.
goes() {
	terminal_type "$1"
	wait_until pane_starts "$2"
}

clipboard_is() { assert_equal "$(terminal show-buffer)" "$1"; }

@test "counts, percentages and marks, on pipes and on a terminal" {
	local option step

	for option in --no-tty --tty; do
		export TERMINAL=$option

		session "log$option" 'seq 1000 1999' $option
		view_log
		wait_until pane_ends 1999
		for step in 501g:1500 10j:1510 3k:1507 e:1508 2y:1506 ma20f:1526 7b:1519 4d:1523 \
			d:1527 u:1523 "'a:1506" "'':1523" 991G:1990 '<:1000' '78>:1077' "'^:1000"; do
			goes "${step%:*}" "${step#*:}"
		done
		terminal_keys 2 0 9 BSpace Enter
		wait_until pane_starts 1020
		terminal_type "="
		wait_for_screen 'lines 21-26/1000 byte'
		terminal_type 5000g
		wait_for_screen 'The log ends before that line'
		pane_ends 1999
		terminal_type "'b"
		wait_for_screen 'That mark is not set'
	done
	export TERMINAL=--no-tty
	terminal_keys q '/'
	terminal_enter no-tty
	terminal_keys l
	goes 50% 1500
	terminal_type "="
	wait_for_screen 'lines 501-506/1000 byte 2530/5000 50%'
	terminal_keys 6 Tab
	wait_for_screen 'Can change'
}

@test "filters stack, and lines keep their numbers across both streams" {
	mkfifo go
	session log 'seq 30; cat go >&2; cat go; sleep 100' --no-tty
	wait_for_log log 30
	echo 'err 12' >go
	wait_for_log log err
	echo 121 >go
	wait_for_log log 121
	view_log
	terminal_type '-N'
	terminal_keys Enter
	wait_until pane_ends '     32 121'
	answer '&' 'Only lines' 1
	answer '&' 'Only lines' 2
	wait_until pane_is $'     12 12\n     21 21\n     31 err 12\n     32 121'
	answer '&' 'Only lines' '!^1'
	wait_until pane_is $'     21 21\n     31 err 12'
	screen_has '&1 &2 &!^1'
	goes '#22g' 21
	answer '&' 'Only lines' ''
	wait_until pane_is "$(seq 21 26)"
}

@test "a line that has been overwritten has no number" {
	mkfifo go
	session log 'seq 101 120; cat go; sleep 100' --no-tty --log-size 1K
	view_log
	wait_until pane_ends 120
	goes 'g#' '      1 101'
	seq 1000 >go
	wait_until pane_starts '      - 101'
}

@test "a search has a history and a count, and scrolls to its match" {
	finished log 'seq 20; printf "%0300d far\n" 0; seq 20; printf "%0900d deep\n" 0; echo near; seq 20'
	view_log
	terminal_keys g
	answer / Search: far
	wait_for_screen '00 far'
	answer / Search: near
	wait_until pane_starts near
	terminal_type 'wg'
	answer / Search: deep
	wait_for_screen '00 deep'
	assert_contains "$(terminal_screen -e)" $'\e[7m\e[33m'
	terminal_keys M-u
	wait_until refute prints $'\e[33m' terminal_screen -e
	terminal_keys g / Up Up
	wait_for_screen 'Search: near'
	terminal_keys Down Down f Up
	wait_for_screen 'Search: far'
	terminal_keys C-u BSpace
	wait_until screen_lacks Search:
	answer 2/ Search: '^1.$'
	wait_until pane_starts 11
	goes 3n 14
	terminal_type -i
	answer / Search: 'near|DEEP'
	wait_until pane_starts near
	terminal_type -Ig
	terminal_keys n
	wait_for_screen '00 deep'
}

@test "it goes to errors and to a time" {
	local time

	mkfifo go
	session log 'seq 9; echo TypeError: x; seq 9; echo no errors; echo 1 FAILED; seq 9; cat go; sleep 100' --no-tty
	wait_for_log log FAILED
	time=$(date -d '30 seconds ago' +%T)
	view_log
	goes 'g]' 'TypeError: x'
	goes ']' '1 FAILED'
	terminal_type ']'
	wait_for_screen 'No later error'
	goes '[' 'TypeError: x'
	answer @ 'Go to the time' "$time"
	wait_until pane_starts 1
	sleep 0.02 # a log's times are exact to 10 ms
	time=$(date +%T.%3N)
	seq 100 120 >go
	wait_for_log log 120
	answer @ 'Go to the time' "$time"
	wait_until pane_starts 100
	answer @ 'Go to the time' 5m
	wait_until pane_starts 1
	answer @ 'Go to the time' soon
	wait_for_screen "'soon' is not an age or a date"
}

@test "it copies the screen, some lines or a range, and refuses too much" {
	finished log 'printf "\033[31mred\033[m\n"; seq 2 20; printf "%020000d\n" 0; seq 200000'
	view_log
	terminal set -s set-clipboard on
	terminal_type gc
	wait_until clipboard_is "$(echo red && seq 2 6)"
	wait_for_screen 'Copied 6 lines'
	terminal_type "3gmx9gYx"
	wait_until clipboard_is "$(seq 3 14)"
	terminal_type 20g2c
	wait_until clipboard_is "$(printf '20\n%020000d' 0)"
	terminal_type 'Y$'
	wait_for_screen 'Nothing was copied: that is over 512K'
	clipboard_is "$(printf '20\n%020000d' 0)"
}

@test "Ctrl-C stops following and does not quit" {
	mkfifo go
	session log 'seq 10; cat go; sleep 100' --no-tty
	view_log
	wait_until pane_ends 10
	terminal_keys C-c
	wait_for_screen paused
	echo more >go
	wait_for_log log more
	terminal_keys C-c
	wait_for_screen 'Not following'
	pane_ends 10
	terminal_keys h
	wait_for_screen 'Log viewer'
	terminal_keys C-c F
	wait_until pane_ends more
	terminal_keys q C-c
	wait_for_screen 'host$'
}

@test "overstruck text is bold or underlined, and is found" {
	finished log 'seq 9; printf "B\bBo\bo _\bu_\bn\n"; seq 9'
	view_log
	goes 10g 'Bo un'
	assert_matches "$(terminal_screen -e)" $'\e\\[1m(\e\\[39m)?Bo.* \e\\[4mun'
	terminal_keys G
	answer '?' 'Search backwards:' 'bo un'
	wait_until pane_starts 'Bo un'
}

@test "the viewer stays on a session that removes itself, with its last lines" {
	local option

	mkfifo go
	session other true
	dashboard_start 60x10
	for option in --no-tty --tty; do
		session job 'seq 20; cat go; echo last >&2; exit' --rm $option
		wait_for_screen job
		answer / Filter job
		terminal_keys l
		wait_until pane_ends 20
		: >go
		wait_for_screen 'job (removed)'
		wait_until pane_is "$(seq 16 20 && echo last)"
		screen_lacks following
		goes gdy 3
		terminal_keys x z 5 Tab C
		wait_for_screen 'Only this log is still open'
		pane_starts 3
		terminal_keys q
		wait_until screen_lacks removed
		terminal_keys Escape
		wait_until selected other
	done
}

@test "no key of a zoomed pane reaches another session, also one of the same name" {
	local pane

	session other true
	dashboard_start 60x10
	for pane in 1 3 5 8; do
		session job 'echo first'
		wait_until listed job other
		terminal_keys g "$pane"
		wait_for_screen 'q back'
		agenttop rm -f job
		wait_for_screen 'job (removed)'
		terminal_keys d y x y
		session job 'echo second'
		wait_for_screen '2 running'
		terminal_keys d y x y F1
		wait_for_screen ' Keys '
		terminal_keys q
		wait_for_screen 'job (removed)'
		screen_lacks second
		terminal_keys q
		wait_until screen_lacks removed
		session_is other .status running
		session_is job .status running
		agenttop rm -f job
		wait_until listed other
	done
}

@test "a jump takes back a search's scrolling to the side, but not a person's" {
	local step

	finished log 'seq 20; printf "%0500d error\n" 0; seq 20'
	view_log
	for step in F:15 g:1 G:15 0%:1 "'^:1" '{:0' $'\e{:0' $'\e[1;5D:0' $'@5m\r:1' $'&.\r:0'; do
		terminal_type 'G['
		wait_for_screen '00 error'
		terminal_type "${step%:*}"
		wait_until screen_lacks column
		assert_matches "$(pane_text)" "^${step#*:}"
	done
	terminal_keys Right g
	wait_for_screen 'column 29'
}

@test "lines that the ring has overwritten are still copied and found on the screen" {
	mkfifo go
	session log 'seq -f "row %g" 20; cat go; sleep 100' --no-tty --log-size 1K
	view_log
	terminal set -s set-clipboard on
	wait_until pane_ends 'row 20'
	goes g 'row 1'
	seq 1000 >go
	wait_for_screen 'no longer in the log'
	terminal_type c
	wait_until clipboard_is "$(seq -f 'row %g' 6)"
	terminal_type 3c
	wait_until clipboard_is "$(seq -f 'row %g' 3)"
	terminal_type 50c
	wait_for_screen 'Copied 6 lines (the next are no longer in the log)'
	clipboard_is "$(seq -f 'row %g' 6)"
	answer '?' 'Search backwards:' r
	wait_for_screen '▶row 6'
	goes n 'row 5'
}

@test "an empty line is not copied" {
	finished log echo
	view_log
	terminal set -s set-clipboard on
	terminal set-buffer kept
	terminal_type c
	wait_for_screen 'Nothing was copied'
	clipboard_is kept
}

@test "an option is no error, a crash is one, and a miss names the key for the other way" {
	finished log 'echo cc -Werror -Wno-error -Wfatal-errors x; echo curl --fail; echo Segmentation fault
		echo not ok 3; echo parse-error; seq 20'
	view_log
	terminal_type ']'
	wait_for_screen 'No later error · [ searches backwards'
	answer / Search: curl
	wait_for_screen 'No later match for curl · N searches backwards'
	goes N 'curl --fail'
	goes 'g]' 'Segmentation fault'
	goes ']' 'not ok 3'
	goes ']' parse-error
}

@test "a percentage has decimals, a narrow margin leaves room for text, and Q and ZZ go back" {
	local keys

	finished log 'seq 1000 1999'
	view_log
	goes 12.5% 1125
	goes 10.9j 1135
	for keys in Q ZZ; do
		terminal_type $keys
		wait_until selected log
		terminal_keys l
		wait_until pane_ends 1999
	done
	terminal_resize 24x10
	terminal_type '#tg'
	wait_until screen_matches '│ 1 [0-9:]{8} 1000'
}

@test "a long scroll shows the lines that it passes" {
	finished log 'yes a | head -c 100M' --log-size 1G
	view_log
	terminal_type g40000000j
	WAIT_SECONDS=100 wait_until screen_matches 'searching at [1-9]'
	pane_is "$(printf 'a\n%.0s' {1..6})"
}

@test "beside the list, Ctrl-C stops the Logs pane from following before it quits" {
	session log 'seq 10; sleep 100' --no-tty
	dashboard_start
	terminal_keys 2
	wait_for_screen following
	terminal_keys C-c
	wait_for_screen paused
	screen_has 'Ctrl-C again quits'
	terminal_keys C-c
	wait_until refute dashboard_pid
}
