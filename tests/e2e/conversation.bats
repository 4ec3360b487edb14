# conversation.bats - test the conversation reader, its log and the log viewer, with a stand-in agent.
# shellcheck disable=SC2016

load helpers
load dashboard
load conversation

reader_pid() { pgrep -x agenttop-reader; }

@test "prompts, replies and tool calls are logged once, and give the task and the last line" {
	mock_profile
	agent_start
	session_is s '[.agent, .task, .usage]' '["mock",null,null]'
	agenttop logs s --conversation -f >followed 3>&- &
	{ prompt $'fix the bug\nin a.c' && tool 'make test'; } | record
	wait_until session_is s .last 'Run: make test'
	session_is s .task 'fix the bug'
	reply $'Fixed.\n\nIt was a typo. Shall I push?' | record
	wait_until session_is s .last 'Shall I push?'
	agenttop stop s
	wait $!
	run -0 agenttop logs s --conversation
	assert_output "$(printf '%s\n' '[prompt]' 'fix the bug' 'in a.c' '[tool] Run: make test' \
		'[reply]' Fixed. '' 'It was a typo. Shall I push?')"
	assert_equal "$(<followed)" "$output"
	assert_matches "$(agenttop logs s --conversation -t -l 1)" '^20..-..-..T..:..:..\....Z It was a typo'
	assert_equal "$(agenttop logs s)" ON-SCREEN

	agenttop start -d s
	reply Pushed. | record
	wait_until session_is s .last Pushed.
	assert_equal "$(agenttop logs s --conversation | grep -c Fixed)" 1
	session_is s '[.task, .usage.input_tokens, .usage.cache_read_tokens]' '["fix the bug",20,200]'
}

@test "JSON has a line for each entry, and continues from an offset" {
	local end

	mock_profile
	agent_start
	{ prompt one && reply $'two\n[prompt]\n\e[m\n\e]0;title\a' && tool three; } | record
	wait_until session_is s .last 'Run: three'
	run -0 agenttop logs s --conversation --format json
	assert_json "$(jq -s . <<<"$output")" 'map([.kind, .text])' \
		'[["prompt","one"],["reply","two\n[prompt]\n?[m\n?]0;title?"],["tool","Run: three"]]'
	end=$(jq -s '.[0].end' <<<"$output")
	assert_equal "$(agenttop logs s --conversation --format json --since "$end" | jq -r .kind)" $'reply\ntool'
	assert_equal "$(agenttop logs s --conversation --format json -l 1 | jq -r .kind)" tool
	assert_json "$(agenttop logs s --format json)" .stream stdout
	assert_json "$(agenttop logs s s --conversation --format json --since 1h -n 2 | jq -s .)" \
		'map([.name, .kind])' '[["s","reply"],["s","tool"]]'
	assert_equal "$(agenttop logs s s --conversation -n 1)" 's | [tool] Run: three'
}

@test "the conversation is the default log of an agent on the alternate screen" {
	mock_profile true
	agent_start 'printf "\033[?1049hON-SCREEN"'
	wait_for_log s ON-SCREEN
	{ prompt hello && reply "$(seq 200)"; } | record
	wait_until session_is s .last 200
	assert_equal "$(agenttop logs s -l 0 | tail -n +4)" "$(seq 200)"
	assert_equal "$(agenttop logs s --screen)" ON-SCREEN
	agenttop stop s
	assert_equal "$(agenttop logs s -l 1)" 200

	run -3 agenttop agent mock -n failed --tty -- 'echo no such model; exit 3'
	assert_equal "$(agenttop logs failed -f)" 'no such model'
}

@test "the log viewer shows the conversation, and a key switches to the terminal's log" {
	mock_profile true
	agent_start 'printf "\033[?1049hON-SCREEN"'
	dashboard_start
	terminal_type l
	wait_until pane_is ON-SCREEN
	{ prompt hello && reply Hi.; } | record
	wait_until pane_is $'[prompt]\nhello\n[reply]\nHi.'
	tool ls | record
	wait_until pane_ends '[tool] Run: ls'
	terminal_type C
	wait_until pane_is ON-SCREEN
	terminal_type C
	wait_for_screen 'conversation · following'
}

@test "the log viewer wraps a conversation between words, and finds a word far down a long line" {
	local words

	words=$(seq -f 'w%g' 600 | xargs)
	mock_profile true
	agent_start 'printf "\033[?1049hON-SCREEN"'
	{ prompt hello && reply "$words"; } | record
	dashboard_start 60x10
	terminal_type l
	wait_for_screen w600
	assert_contains "$words" " $(pane_text | xargs)"
	refute grep '^ ' <<<"$(pane_text)"
	terminal_type g
	wait_until pane_starts '[prompt]'
	answer / Search: w321
	wait_for_screen ' w322'
	assert_contains "$words" " $(pane_text | xargs) "
}

@test "logs refuses --conversation where there is none, and with flags for the terminal's bytes" {
	local flags

	agenttop run -n plain -- true
	run -1 agenttop logs plain --conversation
	assert_output_has 'it has no agent whose conversation is read'
	for flags in --raw --screen '--stream stderr' '--format cast'; do
		# shellcheck disable=SC2086
		run -2 agenttop logs plain --conversation $flags
		assert_output_has 'cannot go with'
	done
}

@test "a profile's conversation format and paths are checked" {
	mock_profile
	sed -i 's/"pi"/"pie"/' ~/.config/agenttop/profiles/mock.json
	run ! agenttop agent mock -- true
	assert_output_has "'pie' is none of the formats"
	mock_profile
	sed -i 's|{conversation}/\*|/etc/*|' ~/.config/agenttop/profiles/mock.json
	run ! agenttop agent mock -- true
	assert_output_has 'must begin with {home}/ or {conversation}/'
}

@test "what an agent writes as it exits is read, also without a terminal or a home" {
	mkdir -p ~/.config/agenttop/profiles
	echo '{"command": ["sh", "-c"], "headless": {"mode": []},
		"conversation": {"format": "pi", "files": ["{conversation}/*.jsonl", "{home}/log/*.jsonl"]}}' \
		>~/.config/agenttop/profiles/mock.json
	{ prompt hello && reply Bye.; } >lines
	agenttop agent mock -n s --headless --no-home -- 'mkdir ~/log && cp lines ~/log/a.jsonl'
	session_is s '[.task, .last, .usage.input_tokens]' '["hello","Bye.",10]'
}

@test "a killed reader or keeper neither loses nor doubles anything" {
	mock_profile
	agent_start
	reply one | record
	wait_until session_is s .last one
	kill -STOP "$(reader_pid)"
	reply two | record
	kill -KILL "$(reader_pid)"
	wait_until session_is s .last two
	kill -STOP "$(reader_pid)"
	reply three | record
	kill -KILL "$(agenttop inspect s | jq .keeper_pid)" "$(reader_pid)"
	wait_until session_is s .status lost
	agenttop start -d s
	wait_until session_is s .last three
	assert_equal "$(agenttop logs s --conversation | grep -v reply | xargs)" 'one two three'
	session_is s .usage.input_tokens 30
}

@test "what is added to its files while a session is stopped is not its own" {
	mock_profile
	agent_start
	reply one | record
	wait_until session_is s .last one
	agenttop stop s
	reply other | jq -c '.timestamp = (now - 1 | todate)' >>"$(find "$AGENTTOP_HOME" -name a.jsonl)"
	agenttop start -d s
	reply two | jq -c '.timestamp = (now + 1 | todate)' | record
	wait_until session_is s .last two
	session_is s .usage.input_tokens 20
}

@test "the reader sees only the session's files, and has no privilege" {
	mock_profile
	agent_start
	reply FROM-THE-HOST >"$TEST_DIR/outside"
	reply FROM-THE-PROJECT >inside
	agenttop exec s -- sh -c 'cd "${FILE%/*}" && mkfifo fifo.jsonl && ln -s /dev/zero zero.jsonl &&
		ln -s "$1" outside.jsonl && ln -s "$2" inside.jsonl' sh "$TEST_DIR/outside" "$PWD/inside"
	wait_until session_is s .last FROM-THE-PROJECT
	assert_equal "$(grep -E '^(CapEff|NoNewPrivs|Seccomp):' "/proc/$(reader_pid)/status" | xargs)" \
		'CapEff: 0000000000000000 NoNewPrivs: 1 Seccomp: 2'
	agenttop stop s
	refute reader_pid
	session_is s .usage.input_tokens 10
}

@test "a file in an unknown format gives no figure, and a notice" {
	mock_profile
	agent_start
	seq -f '{"type": "novel", "tokens": %g}' 100 | record
	wait_until session_is s .usage.skipped_records 100
	session_is s '.usage | [.input_tokens, .cost_usd, .context_percent]' '[null,null,null]'
	assert_contains "$(agenttop inspect s | jq -c '.attention[] | select(.kind == "notice")')" 'not understood'
}

@test "a 1G conversation is counted exactly, in bounded memory" {
	local calls=8192 keeper

	mock_profile
	agent_start
	keeper=$(agenttop inspect s | jq .keeper_pid)
	head -c 64K /dev/zero | tr '\0' x | jq -Rc '{type: "message", message: {role: "toolResult", content: .}}' >pair
	reply more >>pair
	agenttop exec s -- sh -c 'yes "$(cat pair)" | head -n $1 >>"$FILE"; truncate -s +512M "$FILE"' sh $((calls * 2))
	{ echo && reply end; } | record
	wait_until session_is s .last end
	session_is s '.usage | [.input_tokens, .skipped_records]' "[$((calls * 10 + 10)),1]"
	[[ -n $SANITIZE ]] || for pid in "$(reader_pid)" "$keeper"; do
		(($(awk '/^VmHWM/ { print $2 }' "/proc/$pid/status") < 64 * 1024))
	done
	agenttop exec s -- sh -c 'rm "$FILE"'
}
