# pictures.bats - test pasting pictures into a stand-in agent, with real xclip.
# shellcheck disable=SC2011,SC2088 # xargs only joins plain names, and agenttop expands a pasted ~

load helpers
load clipboard
load dashboard
load pictures

setup_file() { display_start; }

setup() {
	common_setup
	agent_program "$PROJECT"
	make_picture ~/shot.png
	clipboard_set image/png ~/shot.png
}

attach() {
	agenttop run -d -n s -- ./codex
	terminal_start 100x24 sh -c 'agenttop attach s; cat'
	wait_for_screen ready
}

pasted_is() { agenttop exec s -- cat "$(last_pasted)" | cmp - "$1"; }

@test "Ctrl-V in each encoding pastes the clipboard's picture, and later keys keep their order" {
	make_picture ~/large.png 800
	clipboard_set image/png ~/large.png
	terminal_start 80x24 agenttop run -n s -- ./codex
	wait_for_screen ready
	terminal_send 'a\026b\033[118;5uc\033[27;5;118~d\033\026\033[118;5:3u'
	gets 'a</tmp/X-clipboard.png>b</tmp/X-clipboard.png>c</tmp/X-clipboard.png>d^[^V^[[118;5:3u'
	pasted_is ~/large.png
	assert_equal "$(ls -A | xargs)" 'codex input output'
}

@test "with no picture on the clipboard, or inside a paste, the key passes unchanged" {
	attach
	terminal_drop $'x\026'
	gets '<x^V>'
	clipboard_set UTF8_STRING codex
	terminal_send 'a\026b\033[118;5uc'
	gets '<x^V>a^Vb^[[118;5uc'
}

@test "a plain session, a viewer, and ui.paste_images false get no picture" {
	cp codex plain
	terminal_start 80x24 agenttop run -n plain -- ./plain
	wait_for_screen ready
	terminal_keys C-v
	gets '^V'
	agenttop stop plain --force
	agenttop config set ui.paste_images false
	TERMINAL=second
	attach
	terminal_keys C-v
	terminal_drop ~/shot.png
	gets "^V<$HOME/shot.png>"
	agenttop config unset ui.paste_images
	# shellcheck disable=SC2034
	TERMINAL=third
	terminal_start 80x24 sh -c 'agenttop attach s --view; echo left; cat'
	wait_for_screen ready
	terminal_keys C-v "C-\\"
	wait_for_screen left
	assert_equal "$(agenttop exec s -- find /tmp -name 'pasted*')" ''
}

@test "dropped files are copied, however the terminal writes their paths" {
	local text

	cp ~/shot.png ~/"it's a shot.PNG"
	echo %PDF >~/spec.pdf
	attach
	for text in "'$HOME/it'\\''s a shot.PNG' " "$HOME/it\\'s\\ a\\ shot.PNG" "\"$HOME/it's a shot.PNG\"" \
		"file://$HOME/it%27s%20a%20shot.PNG"$'\n' "~/it's a shot.PNG"; do
		terminal_drop "$text"
	done
	text=$(printf '</tmp/X-it_s_a_shot.PNG>%.0s' 1 2 3 4 5)
	gets "$text"
	pasted_is ~/shot.png
	terminal_drop "$HOME/shot.png /etc/passwd '$HOME/spec.pdf'"
	gets "$text</tmp/X-shot.png> </etc/passwd> </tmp/X-spec.pdf>"
	pasted_is ~/spec.pdf
	cp ~/shot.png ~/снимок$'\u202f'1.png
	terminal_drop "$(echo ~/снимок*)"
	wait_until grep -aq -- -снимок_1.png "$INPUT"
}

@test "a file that a file manager has copied is pasted by Ctrl-V" {
	printf 'file://%s\r\n' ~/shot.png >~/list
	clipboard_set text/uri-list ~/list
	attach
	terminal_keys C-v
	gets '</tmp/X-shot.png>'
}

@test "other pastes, a missing file and a picture of the project pass unchanged" {
	cp ~/shot.png logo.png
	attach
	terminal_drop "see $HOME/shot.png"
	terminal_drop "'$HOME/missing.png' "
	terminal_drop "$PROJECT/logo.png"
	terminal_send "$HOME/shot.png\033[200~/unfinished"
	gets "<see $HOME/shot.png><'$HOME/missing.png' ><$PROJECT/logo.png>$HOME/shot.png</unfinished"
}

@test "a link that the session planted is refused, and the user's own is followed" {
	attach
	agenttop exec s -- ln -s ~/shot.png planted.png
	terminal_drop "$PROJECT/planted.png"
	gets "<$PROJECT/planted.png>"
	wait_for_screen 'the picture was not pasted'
	assert_equal "$(agenttop exec s -- find /tmp -name 'pasted*')" ''
	ln -s shot.png ~/own.png
	terminal_drop ~/own.png
	gets "<$PROJECT/planted.png></tmp/X-own.png>"
}

@test "text that comes back in a terminal's reply is not the person's" {
	attach
	terminal_send "\033]l\033\\\\\026\033[200~$HOME/shot.png\033[201~\033\\\\"
	gets "^[]l^[\\^V<$HOME/shot.png>^[\\"
	assert_equal "$(agenttop exec s -- find /tmp -name 'pasted*')" ''
	# The key counts again once the input has paused.
	wait_until eval 'sleep 0.3; terminal_keys C-v; typed | grep -q X-clipboard'
}

@test "a session cannot put a picture's path on the clipboard, as it can other text" {
	attach
	terminal set-option -s set-clipboard on
	printf '\033]52;c;%s\a' "$(base64 -w0 <<<"see $HOME/shot.png")" "$(base64 -w0 <<<"$HOME/shot.png")" >output
	echo finished >output
	wait_for_screen finished
	assert_equal "$(terminal show-buffer)" "see $HOME/shot.png"
}

@test "the limits are said at once, and the input passes" {
	truncate -s 33M ~/huge.png
	attach
	terminal_drop ~/huge.png
	wait_for_screen 'huge.png has more than 32M'
	gets "<$HOME/huge.png>"
	terminal_drop "$(printf '~/shot.png %.0s' {0..16})"
	wait_for_screen 'there are more than 16'
}

# The picture comes once something is written to ~/gate.
slow_clipboard() {
	mkdir ~/bin
	mkfifo ~/gate
	install /dev/stdin ~/bin/wl-paste <<-'END'
		#!/bin/sh
		case $* in
		--list-types) printf 'text/html\nimage/jpeg\n' ;;
		'--no-newline --type image/jpeg') cat ~/gate ;;
		esac
	END
	export WAYLAND_DISPLAY=wayland-0 PATH=~/bin:$PATH
}

@test "Wayland comes first, by a stand-in wl-paste; the detach key waits for the picture" {
	slow_clipboard
	attach
	terminal_send '\026after\034'
	wait_for_screen 'waiting for the picture'
	echo jpeg >~/gate
	gets '</tmp/X-clipboard.jpg>after'
	wait_for_screen 'detached from s'
}

@test "the typing mode ends after a slow picture, or drops the input; a message names that mode" {
	slow_clipboard
	agenttop run -d -n s -- ./codex
	dashboard_start
	wait_for_screen ready
	terminal_send 't\026dropped\r'
	wait_for_screen 'waiting for the picture'
	terminal_send '\034\034'
	wait_for_screen 'were not sent'
	# The stand-in of that paste may still be waiting.
	: <>~/gate
	terminal_send 't\026after\r\034'
	wait_for_screen 'leaving after the picture'
	echo jpeg >~/gate
	gets '</tmp/X-clipboard.jpg>after^M'
	wait_until screen_lacks 'stop typing'
	terminal_keys m C-v
	wait_for_screen 'press Esc, then t'
	terminal_keys x
	wait_until screen_lacks 'press Esc, then t'
	terminal_drop ~/shot.png
	wait_for_screen 'press Esc, then t'
	terminal_keys Escape
	wait_until screen_lacks 'Message to'
	terminal_keys i C-v
	wait_for_screen 'press Esc, then t'
}

@test "the dashboard's attach and its typing mode paste pictures" {
	agenttop run -d -n s -- ./codex
	dashboard_start
	wait_for_screen ready
	terminal_keys t
	wait_for_screen 'stop typing'
	terminal_send 'a\026b\033[200~text\033[201~'
	terminal_drop "'$HOME/shot.png' "
	terminal_type c
	gets 'a</tmp/X-clipboard.png>b<text></tmp/X-shot.png>c'
	pasted_is ~/shot.png
	truncate -s 33M ~/huge.png
	terminal_drop ~/huge.png
	wait_for_screen 'huge.png has more than 32M'
	terminal_keys "C-\\"
	wait_until screen_lacks 'stop typing'
	terminal_keys Enter
	wait_until screen_lacks NAME
	wait_for_screen ready
	terminal_keys C-v
	gets "a</tmp/X-clipboard.png>b<text></tmp/X-shot.png>c<$HOME/huge.png></tmp/X-clipboard.png>"
}
