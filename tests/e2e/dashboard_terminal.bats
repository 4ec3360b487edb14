# dashboard_terminal.bats - test the dashboard with odd terminals, signals and hostile sessions.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load dashboard

has_colours() { assert_matches "$(terminal_screen -e)" "$1"; }
box_is() { assert_equal "$(terminal_screen | grep '^[│╭╰]' | while read -r row; do wc -L <<<"$row"; done | uniq -c | xargs)" "$1"; }

is_sane() {
	assert_equal "$(terminal display -p '#{alternate_on}#{mouse_any_flag}#{keypad_flag}#{cursor_flag}')" 0001 &&
		assert_equal "$(stty -g -F "$(terminal_flag pane_tty)")" "$1"
}

@test "an emoji sequence takes two columns in a pane, as on the session's screen" {
	session emoji 'printf "👍🏽\033[4Gtone\n⚠️\033[4Gsign\n👩‍💻\033[4Gjoined\n"'
	wait_for_log emoji joined
	dashboard_start
	wait_for_screen '👍 tone'
	screen_has '⚠  sign'
	screen_has '👩 joined'
}

@test "it fits 80x24, 200x60 and 40x10 with wide characters, and a dialog survives resizing" {
	mkdir ~/日本語
	session wide 'printf "漢字とカナ｜e\314\201\n"' -p ~/日本語
	dashboard_start
	wait_for_whole_screen <<-'END'
		 agenttop  1 running
		   NAME   STATE       PROJECT   COMMAND    CPU    MEM  AGE▲  LAST
		▶  wide   ○ idle      日本語    sh -c '… ~ 漢字とカナ｜é



		╭─ 1 Screen  2 Logs 3 Network 4 Processes 5 Changes 6 Policy 7 Events 8 Turns ─╮
		│ 漢字とカナ｜é                                                                │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		│                                                                              │
		╰─ wide ───────────────────────────────────────────────────────────────────────╯
		 Enter attach  l logs  e shell  i send  x stop  t type  n new  Tab next  ? help
	END
	terminal_resize 200x60
	wait_until box_is '53 200'
	wait_until screen_matches 'wide +○ idle +日本語 +sh -c'

	terminal_keys n Tab Tab
	terminal_type 名前
	terminal_resize 40x10
	wait_for_whole_screen <<-'END'
		╭─ New session ────────────────────────╮
		│   Command     your shell             │
		│   Run         command                │
		│ ▶ Name        名前                   │
		│   Project     ~/project              │
		│                                      │
		│ Letters, digits, _ and -             │
		│ $ agenttop run -d --name '名前'      │
		╰──────────────────────────────────────╯
		 Enter start  Esc cancel  Tab next field
	END
	terminal_resize 3x2
	terminal_type x
	terminal_resize 80x24
	wait_for_screen "--name '名前x'"
	terminal_resize 40x10
	escape_from 'New session'
	wait_until selected wide
	terminal_keys x
	wait_for_whole_screen <<-'END'
		 agenttop  1 running
		   NAME   STATE       LAST
		▶  wide   ○ idle      漢字とカナ｜é





		 Stop wide?  y yes  F force at once
		 Esc cancel
	END
	escape_from 'Stop wide?'
	terminal_keys l
	wait_for_whole_screen <<-'END'
		 agenttop  1 running
		╭─ 1  2 Logs  3  4  5  6  7  8 ────────╮
		│ 漢字とカナ｜é                        │
		│                                      │
		│                                      │
		│                                      │
		│                                      │
		│                                      │
		╰─ wide ─────────────────── following ─╯
		 q back  F follow  / search      h help
	END
}

@test "Ctrl-Z, SIGTERM and a hang-up leave the terminal sane and every session running" {
	local modes pid

	session api 'echo hello'
	terminal_start 80x24 dash -i
	modes=$(stty -g -F "$(terminal_flag pane_tty)")
	terminal_enter agenttop
	wait_until selected api
	refute is_sane "$modes"
	terminal_keys x C-z
	wait_for_screen Stopped
	is_sane "$modes"
	terminal_enter fg
	wait_for_screen 'Stop api?'
	escape_from 'Stop api?'

	kill -TERM "$(dashboard_pid)"
	wait_until refute dashboard_pid
	wait_until is_sane "$modes"

	terminal_enter agenttop
	wait_until selected api
	terminal_keys Enter
	wait_until screen_lacks COMMAND
	wait_for_screen hello
	kill -TERM "$(dashboard_pid)"
	wait_until refute dashboard_pid
	wait_until is_sane "$modes"

	terminal_enter agenttop
	wait_until selected api
	pid=$(dashboard_pid)
	terminal kill-server
	wait_until refute kill -0 "$pid"
	session_is api .status running
}

@test "an arrow works as the first key after an attach" {
	session older 'echo ready'
	session newer 'echo ready'
	dashboard_start
	wait_until selected newer
	terminal_keys Enter
	wait_until screen_lacks COMMAND
	wait_for_screen ready
	terminal_keys "C-\\"
	wait_until selected newer
	terminal_keys Down
	wait_until selected older
}

@test "a session's title, message and output cannot move the cursor, set the clipboard or fake a prompt" {
	local attack='\033]52;c;aGk=\007\033]2;owned\007\033[24;1H\033[7m Stop all? y yes\033[m\302\233H\033[?1049l' step

	printf '%b\n' "$attack" >attack
	terminal_start
	terminal set -s set-clipboard on
	terminal_enter 'cat attack'
	wait_until prints hi terminal show-buffer
	assert_equal "$(terminal_flag pane_title)" owned
	terminal delete-buffer
	terminal select-pane -T ours

	finished piped 'cat attack'
	session painted "cat attack; $(blocks "$(<attack)")"
	wait_until session_is painted .state blocked
	terminal_enter 'clear; agenttop'
	wait_until listed painted piped
	for step in 'g:│[^│]*Stop all.*─ painted' '2:following' '7:EVENT' 'j 1:│[^│]*Stop all.*─ piped'; do
		# shellcheck disable=SC2086 # several keys
		terminal_keys ${step%%:*}
		wait_until screen_matches "${step#*:}"
		assert_matches "$(terminal_screen | head -1)" '^ agenttop  1 running'
		assert_matches "$(terminal_screen | tail -1)" '\? help$'
		assert_equal "$(terminal_screen | tail -n +8 | grep -c '^│.*│$')" 15
	done
	refute terminal show-buffer
	assert_equal "$(terminal display -p '#{pane_title} #{alternate_on}')" 'ours 1'
}

@test "keys are answered during a grace, a slow provider, a stopped keeper and a flood" {
	mkdir "$TEST_DIR/bin"
	printf '#!/bin/sh\ntouch "%s"; exec sleep 100\n' "$TEST_DIR/asked" >"$TEST_DIR/bin/gcloud"
	chmod +x "$TEST_DIR/bin/gcloud"
	agenttop config set session.grace 100s
	session frozen 'echo frozen'
	session stubborn 'trap "" TERM HUP; echo ready; sleep 100'
	wait_for_log stubborn ready
	kill -STOP "$(session_field frozen .keeper_pid)"
	agenttop config set credentials.gcp.enabled true
	dashboard_start "PATH=$TEST_DIR/bin:\$PATH"
	terminal_keys x y n Enter
	wait_until test -e "$TEST_DIR/asked"
	escape_from 'New session'

	agenttop config unset credentials.gcp.enabled
	session flood 'yes flooding' --log-size 1M
	wait_for_screen '│ ready'
	wait_until listed flood stubborn frozen
	terminal_keys G
	wait_until selected frozen
	terminal_keys i Enter g
	wait_for_screen '│ flooding'
	terminal_keys l k
	wait_for_screen paused
	terminal_keys q
	agenttop stop -f flood
	session_is stubborn .status running
	terminal_keys 1 G
	wait_for_screen 'its keeper does not answer'
	kill -CONT "$(agenttop list -f json | jq '.[] | select(.name == "frozen").keeper_pid')"
	wait_for_screen '│ frozen'
}

@test "themes switch live, the user's own too, and a broken one is named" {
	mkdir -p ~/.config/agenttop/themes
	printf '\xef\xbb\xbf// Mine\r\n{"base": "mono", "roles": {"badge": "201 on 22",},}\r\n' \
		>~/.config/agenttop/themes/own.json
	echo '{"version": 1, "roles": {"badge": "purpel"}}' >~/.config/agenttop/themes/typo.json
	agenttop config set ui.theme dark
	dashboard_start
	wait_until has_colours '48;5;234m'
	terminal_keys T
	wait_until has_colours '48;5;231m'
	terminal_keys T T
	wait_for_screen 'Theme mono'
	refute has_colours '[[;][349][0-8][;m]'
	terminal_keys T
	wait_until has_colours '38;5;201m.\[48;5;22m'
	terminal_keys T
	wait_for_screen "'purpel' is not a colour"
}

@test "8, 256 and direct colour, NO_COLOR, and ASCII outside UTF-8" {
	local TERMINAL

	printf 'direct|direct colour,\n\tRGB, colors#0x1000000, pairs#0x10000, %s, %s, use=tmux-256color,\n' \
		'setaf=\E[38;2;%p1%{65536}%/%d;%p1%{256}%/%{255}%&%d;%p1%{255}%&%dm' \
		'setab=\E[48;2;%p1%{65536}%/%d;%p1%{256}%/%{255}%&%d;%p1%{255}%&%dm' >direct
	tic -x -o ~/.terminfo direct
	agenttop config set ui.theme dark
	session api "printf '\\033[38;2;250;10;10mred é\\033[m\\n'; $(blocks Why)"
	for TERMINAL in TERM=direct TERM=tmux-256color TERM=screen NO_COLOR=1 LANG=C; do
		dashboard_start $TERMINAL
		wait_until screen_matches '(│|\|) red'
		wait_until screen_matches '(◆|!) blocked'
		case $TERMINAL in
		*direct) has_colours '38;2;250;10;10mred' ;;
		*256color) has_colours '38;5;196mred' ;;
		*screen) has_colours '\[31mred' && refute has_colours '8;5;' ;;
		NO_COLOR*) refute has_colours '[[;][349][0-8][;m]' ;;
		LANG*) screen_has '| red ?' && refute env LC_ALL=C grep '[^ -~]' <<<"$(terminal_screen)" ;;
		esac
	done
}

@test "it runs on plain terminals, and names one that it does not know" {
	local TERMINAL

	session api 'echo hello'
	for TERMINAL in vt100 linux xterm-mono; do
		dashboard_start TERM=$TERMINAL NCURSES_GPM_TERMS=none # libgpm leaks
		wait_until screen_matches 'api +. (idle|working).*hello.*hello'
	done
	TERMINAL=unknown
	terminal_start
	terminal_enter 'TERM=nonesuch agenttop; echo "status $?"'
	wait_for_screen "the terminal 'nonesuch' is unknown"
	wait_for_screen 'status 1'
}

# A pane in full screen outlasts its session, and Ctrl-C does not quit from the log viewer.
escapes_to_list() { terminal_keys Escape && screen_has 'Tab next'; }

@test "seeded random keys, at any size and while sessions come and go, do not end it" {
	local keys=(j k g G J K l z v h 1 2 3 4 6 7 / '?' '&' n N w t o F S s T a c x d . '*' + é 字
		m y N X B '$' C-j Up "C-\\" "C-\\"
		Enter Escape Escape Space Tab Left Right PageUp PageDown BSpace C-w) size i typed

	agenttop config set ui.keys '{"attach": "", "new": "", "quit": "", "save": "", "type": ""}'
	finished piped 'seq 500; echo 漢字 >&2' --log-size 1K
	session busy 'while seq 50; do sleep 0.05; done' --log-size 4K
	dashboard_start
	RANDOM=7
	for size in 80x24 1x1 5x3 200x4 12x40 40x10 120x40; do
		terminal_resize $size
		session "at-$size" 'seq 30'
		typed=()
		for ((i = 0; i < 150; i++)); do typed+=("${keys[RANDOM % ${#keys[@]}]}"); done
		for ((i = 0; i < 150; i += 10)); do terminal_keys "${typed[@]:i:10}"; done
		agenttop rm -f "at-$size"
	done
	terminal_keys "C-\\"
	wait_until escapes_to_list
	# The last Esc may be unread, and then combines with the next key.
	terminal_keys C-l F1
	wait_for_screen ' Keys '
	terminal_keys C-c
	wait_until refute dashboard_pid
	terminal_enter 'echo "status $?"'
	wait_for_screen 'status 0'
}

@test "a Ctrl-C or Ctrl-\\ that comes as the editor ends does not end the dashboard" {
	local dashboard signal

	session api true
	printf '#!/bin/sh\necho editing; read -r _\n' | install /dev/stdin "$TEST_DIR/editor"
	lab_start
	export -f lab_admin lab_user
	terminal_start env EDITOR="$TEST_DIR/editor" bash -c 'lab_user agenttop; exit'
	wait_until selected api
	dashboard=$(pgrep -oxf agenttop)
	for signal in INT QUIT; do
		terminal_keys o
		wait_for_screen editing
		wait_until prints 1 pgrep -cP "$dashboard"
		# The terminal is not yet in raw mode again when the child is reaped.
		lab_admin strace -p "$dashboard" -o "$TEST_DIR/$signal" -e trace=wait4 \
			-e "inject=wait4:signal=$signal:when=1" 3>&- &
		wait_until grep -q '^TracerPid:.[1-9]' "/proc/$dashboard/status"
		terminal_keys Enter
		wait_until grep -q "SIG$signal" "$TEST_DIR/$signal"
		pkill -x strace
		wait_until grep -q '^TracerPid:.0' "/proc/$dashboard/status"
		wait_until selected api
		terminal_keys /
		wait_for_screen Filter:
		escape_from Filter:
	done
	kill -INT "$dashboard"
	wait_until test ! -e "/proc/$dashboard"
}
