#!/usr/bin/env bats
# text_log.bats - test the text log and the screen of a session with a pty.
# shellcheck disable=SC2016

load helpers

ended() {
	agenttop run -d -n s "${@:2}" -- bash -c "$1"
	agenttop wait s
}

@test "a progress bar redrawn 10,000 times is one line" {
	ended 'for i in {1..10000}; do printf "\r\033[Kstep $i"; done; echo; echo over'
	run agenttop logs s
	assert_output $'step 10000\nover'
}

@test "an inline agent's 60-line answer is 60 lines, through a resize and a reprint" {
	cat >agent <<-'SH'
		box() { printf '%s\r\n> \r\nfooter\033[2A\r\033[?2026l' "$1"; }
		reprint() { printf '\033[?2026h\033[2J\033[H\033[3J'; seq -f 'answer %g' 60; box again; }
		for i in {1..60}; do
			for frame in - + x; do printf '\033[?2026h\033[J'; box "$frame Working"; done
			printf '\033[Janswer %d\r\n' "$i"
		done
		trap reprint WINCH
		box over
		while :; do read -r; done
	SH
	agenttop run -d -n s -- bash agent
	wait_for_log s over
	terminal_start 60x35 agenttop attach s
	terminal_keys Enter
	wait_for_log s again
	assert_equal "$(agenttop logs s -l 0 | grep -E 'answer|Working')" "$(seq -f 'answer %g' 60)"
}

@test "wraps are joined, -l counts whole lines, and only colour gets through" {
	ended 'seq 50; printf "%0200d\n\033]0;title\a\033[?1003h\033[31mred\033[m\n" 7; seq 22'
	assert_equal "$(agenttop logs s -l 25)" "$(printf '50\n%0200d\nred\n' 7 && seq 22)"
	assert_equal "$(agenttop logs s -l 23 --color | head -n 1)" $'\e[31mred\e[0m'
	assert_contains "$(agenttop logs s --raw)" $'\e]0;title\a'
}

@test "a running, an ended and a lost session show the same lines and screen" {
	for ending in none stop kill; do
		agenttop run -d -n $ending -- sh -c 'seq 40; printf "\033[1mlast"; exec sleep 600'
		wait_for_log $ending last
	done
	agenttop stop stop
	kill -KILL "$(session_field kill .keeper_pid)"
	wait_until session_is kill .status lost
	for ending in none stop kill; do
		assert_equal "$(agenttop logs $ending)" "$(seq 40 && echo last)"
		assert_equal "$(agenttop logs $ending -l 2)" $'40\nlast'
		assert_equal "$(agenttop screen $ending --color)" "$(seq 18 40 && printf '\e[1mlast\e[0m')"
	done
}

@test "-f shows a line before it scrolls away, and every line once" {
	agenttop run -d -n s -- sh -c 'stty -echo; echo first; read -r _; echo second; read -r _; seq 100; printf end'
	agenttop logs s -f >followed 3>&- &
	wait_until prints first cat followed
	agenttop send s --enter
	wait_until prints second cat followed
	agenttop send s --enter
	wait $!
	assert_equal "$(cat followed)" "$(echo first && echo second && seq 100 && echo end)"
}

@test "-f does not print the first part of a slow redraw again" {
	cat >agent <<-'SH'
		update() { printf '\033[?2026h%s\033[?2026l' "$1"; }
		answer() { seq -f 'answer %g' "$@"; }
		reprint() {
			update $'\e[H\e[J'
			update "$(answer 30)"$'\n'
			sleep 0.6
			update "$(answer 31 61)"$'\n'
		}
		trap reprint WINCH
		answer 60
		sleep 600 &
		while :; do wait; done
	SH
	agenttop run -d -n s -- bash agent
	wait_for_log s 'answer 60'
	agenttop logs s -f -l 0 >followed 3>&- &
	wait_until prints 'answer 60' cat followed
	terminal_start 60x35 agenttop attach s
	wait_until prints 'answer 61' cat followed
	agenttop stop s
	wait $!
	assert_equal "$(<followed)" "$(seq -f 'answer %g' 61)"
}

@test "-f does not print a paragraph again that the program has wrapped anew" {
	cat >agent <<-'SH'
		answer() { seq -f 'word%03g' "$1" | xargs -n $(($(tput cols) / 8)); }
		reprint() { printf '\033[?2026h\033[H\033[J%s\n\033[?2026l' "$(answer 300 && printf '%s\n' "${ends[@]}")"; }
		trap 'ends+=("end$(tput cols)") && reprint' WINCH
		answer 300
		sleep 600 &
		while :; do wait; done
	SH
	agenttop run -d -n s -- bash agent
	wait_for_log s word300
	agenttop logs s -f -l 0 >followed 3>&- &
	follower=$!
	wait_until prints word300 cat followed
	terminal_start 60x24 agenttop attach s
	wait_until prints end60 cat followed
	terminal_resize 120x24
	wait_until prints end120 cat followed
	agenttop stop s
	wait $follower
	assert_equal "$(xargs <followed)" "$(seq -f 'word%03g' 300 | xargs) end60 end120"
}

@test "-f prints an input box once, although the answer pushes it down" {
	cat >agent <<-'SH'
		grow() { printf '\033[2A\r\033[J%s\nrule\nstatus\n> ' "$1"; }
		stty -echo
		printf 'title\n\n\n'
		for text in one $'two\n\nthree' "$(seq 40)"; do grow "$text" && read -r _; done
	SH
	agenttop run -d -n s -- bash agent
	wait_for_log s '>'
	agenttop logs s -f >followed 3>&- &
	for text in one three 40; do
		wait_until prints $text cat followed
		agenttop send s --enter
	done
	wait $!
	assert_equal "$(cat followed)" "$(printf '%s\n' title one rule status '>' two '' three {1..40})"
}

@test "-t gives the time at which a line was written, not that at which it scrolled away" {
	later_than() { [[ $(date -u +%FT%T) > $1 ]]; }

	agenttop run -d -n s -- sh -c 'echo early; read -r _; seq 50'
	wait_for_log s early
	before=$(agenttop logs s -t)
	assert_matches "$before" '^[0-9-]{10}T[0-9:.]+Z early$'
	wait_until later_than "${before:0:19}"
	agenttop send s --enter
	agenttop wait s
	run agenttop logs s -t
	assert_equal "${lines[0]}" "$before"
	[[ ${lines[-1]:0:19} > ${before:0:19} ]]
}

@test "a small log keeps whole lines" {
	ended 'seq -f "line %g" 1000' --log-size 200
	assert_equal "$(agenttop logs s --since 1h 2>&1 >/dev/null)" 'agenttop: earlier lines are no longer in the log'
	run --separate-stderr agenttop logs s -l 0
	assert_output "$(seq -f 'line %g' $((1001 - ${#lines[@]})) 1000)"
	((${#lines[@]} > 10 && ${#lines[@]} < 30))
}

@test "a cast plays in asciinema, without the queries" {
	ended 'stty -echo; printf "\033[32mgrün\033[m\033[c\n"'
	agenttop logs s --format cast >s.cast
	assert_json "$(head -n 1 s.cast)" '[.version, .width, .height]' '[2,80,24]'
	refute grep -F '[c' s.cast
	terminal_start 80x24 LANG=C.UTF-8 sh -c 'asciinema play s.cast; exec sleep 600'
	wait_until prints $'\e[32mgrün' terminal_screen -e
}

@test "a session on pipes has no screen" {
	agenttop run -n s --no-tty -- true
	run -1 agenttop screen s
	assert_output_has 'has no screen'
}

@test "the last column and emoji are as in xterm, running or ended" {
	cat >draw <<-'SH'
		stty -opost
		printf '%079d9\bX\r\n%080d\nX\r\nabc\033[LX\r\n\n' 0 0
		printf '👍🏽\033[4Gok\r\n⚠️\033[4Gok\r\n%077d👍🏽wrapped' 0
		exec sleep 600
	SH
	expected=$(printf '%078dX9\n%080d\n%80s\nX\nabc\n👍🏽 ok\n⚠️ ok\n%077d👍🏽w\nrapped' 0 0 X 0)
	agenttop run -d -n s -- bash draw
	wait_for_log s wrapped
	assert_equal "$(agenttop screen s)" "$expected"
	agenttop stop s
	assert_equal "$(agenttop screen s)" "$expected"
}

@test "a redraw that comes well after its clear is logged once, and a clear without one is logged" {
	cat >agent <<-'SH'
		wipe() { printf '\033[?2026h\033[H\033[J\033[?2026l'; }
		stty -echo
		seq -f 'answer %g' 60
		read -r _ && wipe
		read -r _ && seq -f 'answer %g' 61
		read -r _ && wipe
		exec sleep 600
	SH
	is_blank() { [[ -z $(agenttop screen s) ]]; }
	has_logged() { assert_equal "$(agenttop logs s -l 0)" "$(seq -f 'answer %g' "$1")"; }

	agenttop run -d -n s -- bash agent
	wait_for_log s 'answer 60'
	agenttop send s --enter
	wait_until is_blank
	agenttop send s --enter
	wait_until has_logged 61
	agenttop send s --enter
	wait_until is_blank
	wait_until has_logged 61
}
