# dashboard_logs.bats - test the dashboard's log viewer. At 60x10 it shows six lines.
# shellcheck disable=SC2016,SC2034 # variables expand inside the session; helpers read TERMINAL

load helpers
load dashboard

view_log() {
	dashboard_start 60x10
	terminal_keys "$@" l
	wait_for_screen 'q back'
}

@test "following pauses on scrolling and resumes, on pipes and on a terminal" {
	local option

	for option in --no-tty --tty; do
		export TERMINAL=$option

		session "log$option" "seq 100; until [ -e go$option ]; do sleep 0.05; done; seq 101 103; sleep 100" $option
		view_log
		wait_until pane_is "$(seq 95 100)"
		terminal_keys k
		wait_for_screen paused
		touch "go$option"
		wait_for_log "log$option" 103
		wait_until pane_is "$(seq 94 99)"
		terminal_keys F
		wait_until pane_is "$(seq 98 103)"
		terminal_keys g Space j d
		wait_until pane_is "$(seq 11 16)"
		terminal_keys u b
		wait_until pane_is "$(seq 2 7)"
		terminal_keys G
		wait_for_screen following
		pane_ends 103
	done
}

@test "it searches both ways with smart case, highlights, and filters" {
	finished log 'seq 20; echo an Error; seq 20; echo "an err\033[31mor\033[m"; seq 20; echo last error; seq 20'
	view_log
	wait_until session_is log .attention '[]'
	terminal_keys g
	answer / Search: 'e.ror$'
	wait_until pane_starts 'an Error'
	assert_matches "$(terminal_screen -e)" $'an \e\\[7m\e\\[33m(\e\\[49m)?Error'
	terminal_keys n
	wait_until pane_starts 'an error'
	terminal_keys n n
	wait_for_screen 'No later match'
	terminal_keys N
	wait_until pane_starts 'an error'
	terminal_keys G
	answer '?' 'Search backwards:' Error
	wait_until pane_starts 'an Error'
	answer / Search: '(a'
	wait_for_screen 'bad regular expression'
	escape_from Search:

	answer '&' 'Only lines' error
	wait_until pane_is $'an Error\nan error\nlast error'
	answer '&' 'Only lines' ''
	answer '&' 'Only lines' '!^[0-9]|last'
	wait_until pane_is $'an Error\nan error'
	answer s 'Save to:' saved
	wait_for_screen 'Saved to saved'
	assert_equal "$(<saved)" $'an Error\nan error'
	answer s 'Save to:' saved
	wait_for_screen 'File exists'
}

@test "it keeps colour, scrolls sideways, wraps, shows times and picks a stream" {
	mkfifo go
	session log 'printf "\033[32mgreen\033[m\n%055d漢字end\n" 0; cat go >&2; exit' --no-tty
	wait_for_log log end
	echo oops >go
	wait_until session_is log .status exited
	view_log
	wait_until pane_is "$(printf 'green\n%055d\noops' 0)"
	assert_contains "$(terminal_screen -e)" $'\e[32mgreen'
	terminal_keys Right
	wait_until pane_is "$(printf '\n%027d漢字end' 0)"
	terminal_keys Left w
	wait_until pane_is "$(printf 'green\n%055d\n漢字end\noops' 0)"
	terminal_keys o
	wait_until pane_ends 漢字end
	terminal_keys o t
	wait_until screen_matches '▎[0-9:]{8}\.[0-9]{3} oops'
	screen_lacks green
}

@test "marked sessions merge by time" {
	mkfifo left right
	session left 'exec 3<>left; cat <&3' --no-tty
	session right 'exec 3<>right; cat <&3'
	for turn in left:1 right:2 left:3 right:4; do
		echo "line${turn#*:}" >"${turn%:*}"
		wait_for_log "${turn%:*}" "line${turn#*:}"
		next_log_time
	done
	view_log '*'
	wait_until pane_is $'left  line1\nright line2\nleft  line3\nright line4'
	echo line5 >left
	wait_until pane_ends 'left  line5'
}

@test "a marker shows where the ring dropped lines" {
	finished log 'seq 1000 1999' --log-size 100
	view_log
	terminal_keys g
	wait_until pane_is "── earlier output of log is no longer in the log ──"$'\n'"$(seq 1980 1984)"
}

@test "it loads only a window of a long log, and a search can be interrupted" {
	local before

	finished log 'yes a | head -c 100M; echo end' --log-size 1G
	dashboard_start 60x10
	before=$(awk '/VmHWM/ { print $2 }' "/proc/$(dashboard_pid)/status")
	terminal_keys l
	wait_until pane_ends end
	[[ $SANITIZE ]] || (($(awk '/VmHWM/ { print $2 }' "/proc/$(dashboard_pid)/status") < before + 5000))
	# With no literal in it, every line is read.
	answer '?' 'Search backwards:' '[x-z]'
	wait_for_screen searching
	terminal_keys Escape
	wait_for_screen Interrupted
	screen_lacks searching
	pane_ends end
}

@test "a search that is repeated while it runs goes on to the match after" {
	finished log 'for n in 1 2 3 4; do echo mark $n; yes a | head -c 1M; done'
	view_log
	terminal_keys g
	answer / Search: mark
	wait_until pane_starts 'mark 1'
	terminal_keys n n n
	wait_until pane_starts 'mark 4'
	terminal_keys N N
	wait_until pane_starts 'mark 2'
}

@test "a save keeps a long line whole under a filter, and says what it wrote" {
	finished one 'seq 9; printf "%020000d needle %020000d needle %020000d\n" 0 0 0; seq 9'
	finished two 'seq 1000' --log-size 100
	view_log '*'
	screen_lacks conversation
	answer '&' 'Only lines' needle
	terminal_keys s
	wait_for_screen 'one+two.log'
	terminal_keys Enter
	wait_for_screen 'Saved to one+two.log: 1 filtered line · the log has lost'
	cmp one+two.log <(printf 'one %020000d needle %020000d needle %020000d\n' 0 0 0)
}
