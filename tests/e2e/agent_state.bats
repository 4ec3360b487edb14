#!/usr/bin/env bats
# agent_state.bats - test agent states, attention, notifications, `send` and `wait --for`.
# shellcheck disable=SC2016

load helpers
load fake_agent

@test "a report beats the title, which beats activity" {
	# Output counts as work for only 2 s.
	works() { emit text && session_is s '[.state, .state_source]' '["working","activity"]'; }

	fake_agent codex
	state_is 'idle: activity'
	wait_until works
	emit '\033]0;[ ! ] Action Required\a'
	state_is "blocked: title has 'Action Required'"
	report error
	state_is 'error: OSC 7501'
	report clear
	state_is "blocked: title has 'Action Required'"
}

@test "users add rules of their own, and are warned of a broken file" {
	mkdir -p ~/.config/agenttop/profiles
	echo '{"state": {"commands": ["fake_agent"], // mine
		"rules": [{"state": "blocked", "screen_has": "Allow?"},]}}' >~/.config/agenttop/profiles/mine.json
	echo '{"state": {"rules": [{"state": "busy"}]}}' >~/.config/agenttop/profiles/bad.json
	user_profile typo <<<'{"state": {"keys": {"approve": ["entre"]}}}'
	fake_agent 2>warnings
	assert_matches "$(cat warnings)" 'typo.json:1: .*entre'
	assert_contains "$(cat warnings)" 'bad.json:1: a rule needs a "state"'
	emit 'Allow?'
	state_is "blocked: screen has 'Allow?'"
}

@test "a profile's null takes the built-in rules away" {
	mkdir -p ~/.config/agenttop/profiles
	echo '{"state": null}' >~/.config/agenttop/profiles/codex.json
	fake_agent codex
	emit '\033]0;[ ! ] Action Required\aasked\r\n'
	wait_for_log s asked
	state_is 'idle: activity'
}

@test "blocked and done raise attention, and the next state or an attach clears it" {
	fake_agent
	report "blocked:msg=$(printf 'Run it?' | base64)"
	wait_until session_is s .attention '[{"kind":"agent","text":"blocked: Run it?"}]'
	report working
	wait_until session_is s .attention '[]'
	report 'done'
	wait_until session_is s .attention '[{"kind":"agent","text":"done"}]'
	terminal_start 80x24 agenttop attach s
	wait_until session_is s '[.state, .attention]' '["done",[]]'
	terminal_type x
	state_is 'idle: OSC 7501'
}

@test "a change of state reaches wait and list --watch as an event" {
	fake_agent
	report working
	state_is 'working: OSC 7501'
	agenttop wait s --for blocked 3>&- &
	waiter=$!
	agenttop list --watch >watched 3>&- &
	watcher=$!
	wait_until prints working cat watched
	wait_until stays_asleep 0.3 $waiter $watcher
	report blocked
	wait $waiter
	wait_until prints '"state":"blocked"' cat watched
	agenttop wait s --for attention
}

@test "wait --for gives 124 when time runs out, and 1 when the session ends first" {
	fake_agent
	report 'done'
	agenttop wait s --for idle
	run -124 agenttop wait s --for blocked --timeout 100ms
	agenttop stop -f s 3>&- &
	run -1 agenttop wait s --for blocked
	assert_output_has 'ended'
}

@test "send --enter pastes a prompt to an agent, and hides the old state" {
	fake_agent
	emit '\033[?2004h'
	report idle
	state_is 'idle: OSC 7501'
	agenttop send s 'fix it' --enter
	session_is s .state working
	wait_until input_is '^[[200~fix it^[[201~^M'
	report 'done'
	agenttop wait s --for idle
	session_is s .state 'done'
}

@test "send types text, stdin and keys, and refuses an unknown key before typing" {
	fake_agent
	emit '\033[?1h\033[?2004hset'
	wait_for_log s set
	run -2 agenttop send s never --key entre
	agenttop send s ':wq' --enter
	printf 'a\0b' | agenttop send s - --key up --key ctrl-c
	wait_until input_is ':wq^Ma^@b^[OA^C'
	head -c 1000000 /dev/urandom | tee sent | agenttop send s -
	wait_until cmp -i 0:11 sent input
}

@test "send refuses text, but not one key, while a stand-in agent asks a question" {
	fake_agent codex
	emit '\033]0;[ ! ] Action Required\a'
	agenttop wait s --for blocked
	run -1 agenttop send s stop --enter
	assert_output_has 'it is asking a question; nothing was typed'
	assert_output_has "'agenttop send s --key esc'"
	run -1 agenttop send s - <<<n
	session_is s .state blocked
	agenttop send s é
	agenttop send s --key down --key esc
	agenttop send s 2 --enter
	session_is s .state blocked
	run -1 agenttop send s no
	agenttop send s stop --enter --force
	wait_until input_is 'M-CM-)^[[B^[2^Mstop^M'
}

@test "send types text into any other program that is blocked" {
	fake_agent
	report blocked
	agenttop wait s --for blocked
	agenttop send s stop --enter
	wait_until input_is 'stop^M'
}

@test "send knows a built-in agent by its profile, or by a command that the profile lists" {
	mkdir -p ~/.config/agenttop/profiles
	echo '{"state": {"commands": ["fake_agent"]}}' >~/.config/agenttop/profiles/gemini.json
	echo '{"command": ["sh", "-c", "cat asks; exec cat"]}' >~/.config/agenttop/profiles/pi.json
	printf '\033]7501;state=blocked\a' >asks
	agenttop agent pi -d -n wrapped
	fake_agent
	report blocked
	for name in s wrapped; do
		agenttop wait $name --for blocked
		run -1 agenttop send $name stop
		assert_output_has 'nothing was typed'
	done
}

# send_interrupted INPUT REPORT ARGUMENT...: sends, and reports once INPUT has arrived. strace
# stops the client as its third request, the one with the keys, is about to leave.
send_interrupted() {
	local tracer

	rm -f trace
	ASAN_OPTIONS=detect_leaks=0 strace -o trace -e trace=sendmsg \
		-e inject=sendmsg:error=EINTR:signal=STOP:when=3 agenttop send s "${@:3}" 3>&- &
	tracer=$!
	wait_until grep -q 'stopped by SIGSTOP' trace
	wait_until input_is "$1"
	report "blocked:msg=$(printf %s "$2" | base64)"
	wait_until session_is s '.attention[0].text' "blocked: $2"
	kill -CONT "$(pgrep -P $tracer)"
	wait $tracer
}

@test "send holds Enter back when a stand-in agent asks a question after the text" {
	fake_agent codex
	run -1 send_interrupted stop first stop --enter
	assert_output_has 'it is asking a question; the text was typed, but not Enter'
	run -1 send_interrupted stopy second y --key enter
	assert_output_has 'the text was typed, but not the keys'
	run -0 send_interrupted stopygo third go --enter --force
	wait_until input_is 'stopygo^M'
}

@test "the notify command gets each new item as data, from /, and is rate-limited" {
	agenttop config set ui.notify_command \
		"echo \"\$PWD \$AGENTTOP_SESSION \$2 \$AGENTTOP_ATTENTION_TEXT\" >>$HOME/told"
	fake_agent
	report "blocked:msg=$(printf '$(touch ~/ran)"' | base64)"
	wait_until prints '/ s agent blocked: $(touch ~/ran)"' cat ~/told
	started=$SECONDS
	for i in {1..12}; do
		report "error:msg=$(printf '%s' "$i" | base64)"
		wait_until session_is s '.attention[0].text' "error: $i"
	done
	(($(wc -l <~/told) <= 6 + (SECONDS - started) / 5))
	refute test -e ~/ran
	agenttop run -d -n short -- false
	wait_until prints '/ short exit' cat ~/told
}

@test "the notify command is the user's own, even in a trusted project" {
	agenttop config set ui.notify_command "touch $HOME/users"
	echo "{\"ui\": {\"notify_command\": \"touch $HOME/projects\"}}" >.agenttop.json
	run -0 agenttop run -d --trust-local -- false
	assert_output_has 'counts only at the top of your own settings'
	wait_until test -e ~/users
	refute test -e ~/projects
}

# scripted_agent PROFILE OPTION...: a stand-in that starts on a blank screen, and prints what `emit` gives it.
scripted_agent() {
	mkfifo output
	user_profile "$1" <<<'{"command": ["sh", "-c", "stty raw -echo; cat 0<>output & exec cat >input", "sh"]}'
	agenttop agent "$@" -d -n s
}

still_works() { run -124 agenttop wait s --for idle --timeout "$1"; }

@test "an agent is not idle on a blank screen, and a prompt sent then is kept for it" {
	scripted_agent opencode
	still_works 3s
	agenttop send s early --enter
	input_is ''
	emit '\033[?2004h┃\r\n╹▀▀▀\r\n'
	wait_until input_is '^[[200~early^[[201~^M'
}

@test "an agent is not idle before it has begun its first prompt" {
	scripted_agent codex --prompt hello
	emit '\033[?2004h'
	report idle
	still_works 5s
	emit '\033]7501;state=working\a\033]7501;state=idle\a'
	agenttop wait s --for idle
	session_is s .state 'done'
}

@test "an agent that restarts in its first turn is not done before it has begun that prompt again" {
	scripted_agent gemini --prompt hello
	emit '\033[?2004h\033]0;✦ Working\a'
	wait_until refute session_is s .state_source activity
	emit '\r\n Gemini CLI is restarting to apply the trust changes...\r\n'
	still_works 1s
	emit '\033]0;◇ Ready\a────\r\n > \r\n'
	still_works 3s
	emit '\033]0;✦ Working\a'
	still_works 1s
	emit '\033]0;◇ Ready\a'
	agenttop wait s --for idle
	session_is s .state 'done'
}

@test "a blank screen between two of an agent's views ends neither its start nor its turn" {
	scripted_agent opencode --prompt hello
	emit '\033[?2004h╹▀▀▀\r\n'
	still_works 1s
	emit '\033[2J'
	still_works 3s
	emit '╹▀▀▀\r\n■⬝ esc interrupt'
	wait_until refute session_is s .state_source activity
	emit '\033[2J'
	still_works 3s
	emit '\r\n╹▀▀▀\r\n'
	agenttop wait s --for idle
	session_is s .state 'done'
}

@test "a turn that only rules show ends in done or error, whatever its words" {
	box='\r\n┃\r\n╹▀▀▀\r\n'
	fake_agent opencode
	emit "\033[2J$box"
	agenttop wait s --for idle
	session_is s .state idle
	since=$(session_field s .state_since)
	emit "\033[2J$box■■⬝ esc interrupt"
	wait_until session_is s .state working
	emit "\033[2J   ┃ △ Permission required\r\n   esc interrupt\r\n▣ Build · model · 2s$box"
	agenttop wait s --for idle
	session_is s '[.state, .attention[].text]' '["done","done"]'
	refute session_is s .state_since "$since"
	agenttop send s again --enter
	emit "\033[2J$box■■⬝ esc interrupt"
	wait_until refute session_is s .state_source 'send --enter'
	emit "\033[2J┃ Overloaded\r\n▣ Build · model$box"
	run -1 agenttop wait s --for idle
	session_is s '[.state, .attention[].text]' '["error","error: Overloaded"]'
}

@test "the idle that an agent reports for typed text does not end a wait" {
	fake_agent codex
	report 'done'
	state_is 'done: OSC 7501'
	agenttop send s next --enter
	report idle
	still_works 1s
	report 'done'
	agenttop wait s --for idle
}

@test "wait returns only once the answer that follows a report is drawn" {
	agenttop run -d -n s -- bash -c 'printf "\033]7501;state=working\a"; read -r
		printf "\033]7501;state=done\a"; for word in the whole answer; do read -rt 0.05; echo $word; done; read -r'
	state_is 'working: OSC 7501'
	agenttop send s --key enter
	agenttop wait s --for idle
	prints answer agenttop screen s
}

@test "the report of a program that is killed inside a shell goes with it" {
	agenttop run -d -n s -- bash --norc
	agenttop send s 'sh -c "printf \"\\033]7501;state=working\\a\"; exec sleep 987"' --enter
	state_is 'working: OSC 7501'
	still_works 2500ms
	agenttop exec s -- pkill -KILL -x sleep
	state_is 'idle: activity'
}

@test "a notification or a bell is a notice, but not while someone is attached" {
	notices_are() { wait_until session_is s '[.attention[] | select(.kind == "notice").text]' "$1"; }

	fake_agent
	emit '\a'
	notices_are '["rang the bell"]'
	emit '\033]9;Built\a\033]9;4;1;50\a'
	notices_are '["Built"]'
	emit '\033]777;notify;Tests;all pass\a'
	notices_are '["Tests: all pass"]'
	emit '\a'
	ask marker
	notices_are '["Tests: all pass"]'
	terminal_start 80x24 agenttop attach s
	notices_are '[]'
	emit '\033]9;Seen\a'
	ask another
	notices_are '[]'
}

@test "the redraw after a resize is not work" {
	agenttop run -d -n s -- bash -c 'trap "echo redrawn" WINCH; while :; do read -rt 0.1; done'
	state_is 'idle: activity'
	since=$(session_field s .state_since)
	terminal_start 70x20 agenttop attach s
	wait_for_screen redrawn
	session_is s '[.state, .state_since]' "[\"idle\",\"$since\"]"
}

@test "an error that a resumed agent draws from its conversation does not end the next prompt" {
	cat >agent <<-'END'
		stty -echo
		exec 3<>go
		while printf '\033[2J\033[HREADY' && read -r prompt; do
			printf '\033[2J\033[HOLD ERROR'
			read -r _ <&3
			printf '\033[2J\033[HBUSY'
			read -r _ <&3
		done
	END
	mkfifo go
	user_profile mine <<<'{"command": ["sh", "agent"], "state": {"shows_ready": true, "rules": [
		{"state": "error", "screen_has": "OLD ERROR"}, {"state": "working", "screen_has": "BUSY"},
		{"state": "idle", "screen_has": "READY"}]}}'
	agenttop agent mine -d -n s --no-checkpoints
	agenttop wait s --for idle
	agenttop send s first --enter
	run -1 agenttop wait s --for idle
	agenttop restart s
	agenttop wait s --for idle
	agenttop send s second --enter
	wait_until prints 'OLD ERROR' agenttop screen s
	run agenttop wait s --for idle --timeout 2
	assert_output_has 'the time ran out'
	echo >go
	wait_until prints BUSY agenttop screen s
	wait_until session_is s '.state_source != "send --enter"' true
	echo >go
	agenttop wait s --for idle
}
