#!/usr/bin/env bats
# answer.bats - test `answer`, `send --when-idle` and prompts for a working agent, with stand-ins.

load helpers
load fake_agent

PASTE='^[[200~' END='^[[201~'

answering_agent() {
	user_profile fake_agent <<-'END'
		{"state": {"keys": {"approve": ["y"], "always": ["down", "wait:Sure?", "enter"], "deny": ["n"],
			"option": ["{n}"], "interrupt": ["ctrl-c"]}}}
	END
	fake_agent
	emit '\033[?2004h'
}

question() { session_field s .question; }

# answers INPUT REPORT ARGUMENT...: the stand-in reports once it has INPUT.
answers() {
	local client

	agenttop answer s "${@:3}" 3>&- &
	client=$!
	wait_until input_is "$1"
	report "$2"
	wait $client
}

@test "answer types the profile's keys, and says what it answered" {
	answering_agent
	ask 'Run: git push'
	run -124 agenttop wait s --for idle --timeout 1ms
	assert_output_has 'hint: it is waiting for an answer'
	run -0 answers y working approve
	assert_output 's: approved: Run: git push'
	session_is s '[.state, .question]' '["working",null]'
	ask 'Which one?'
	run -0 answers y3 working 3
	run -0 answers 'y3^C' idle interrupt
	ask 'Run: ls'
	run -0 agenttop answer s deny
	assert_output_has 'shows the same question'
	input_is 'y3^Cn'
}

@test "answer types nothing unless the session is blocked and its profile has that answer" {
	user_profile fake_agent <<<'{"state": {"keys": {"deny": ["n"], "interrupt": ["esc"]}}}'
	fake_agent
	report idle
	state_is 'idle: OSC 7501'
	run -1 agenttop answer s deny
	assert_output_has 'it is idle, not blocked on a question; nothing was typed'
	run -1 agenttop answer s interrupt
	ask 'Run: ls'
	run -1 agenttop answer s approve
	assert_output_has "its profile has no answer 'approve' here"
	assert_output_has 'it has deny, interrupt'
	run -1 agenttop answer s 1
	run -2 agenttop answer s yes
	run -2 agenttop answer s 10
	run -2 agenttop answer s approve 'and more'
	run -1 agenttop answer s deny $'no\033[201~y'
	answers n working deny
	agenttop run -d -n pipes --no-tty -- sleep 100
	run -1 agenttop answer pipes approve
	assert_output_has 'it has no terminal'
}

@test "an answer goes only to the question that was seen, also across a restart" {
	answering_agent
	ask 'Run: ls'
	seen=$(question)
	ask 'Run: rm -rf .'
	run -1 agenttop answer s approve --question "$seen"
	assert_output_has 'its question has changed; nothing was typed'
	# The same words again, and after a key, are other questions.
	ask 'Run: ls'
	run -1 agenttop answer s approve --question "$seen"
	seen=$(question)
	agenttop send s x
	run -1 agenttop answer s approve --question "$seen"
	wait_until refute session_is s .question "$seen"
	input_is x
	seen=$(question)
	agenttop stop -f s
	agenttop start -d s
	ask 'Run: ls'
	(($(question) > seen))
	run -1 agenttop answer s approve --question "$seen"
	answers y working approve --question "$(question)"
}

@test "a long question is shown whole, and its attention item goes with it" {
	user_profile fake_agent <<<'{"state": {"rules": [{"state": "blocked", "screen_ends": ["$ {}"]}]}}'
	fake_agent
	emit "\r\n\$ $(seq -s ' ' 250)"
	wait_until session_is s .last "$(seq -s ' ' 250)"
	session_is s '.attention | length' 1
	emit '\r\nran'
	wait_until session_is s .attention '[]'
}

@test "an answer of several keys waits for its next page, and stops at another question" {
	answering_agent
	ask 'Run: ls'
	agenttop answer s always 2>errors 3>&- &
	wait_until input_is '^[[B'
	ask 'Run: rm -rf .'
	refute wait $!
	assert_contains "$(<errors)" 'only part of the answer was typed'
	agenttop answer s always 3>&- &
	wait_until input_is '^[[B^[[B'
	emit 'Sure?'
	wait $!
	input_is '^[[B^[[B^M'
}

@test "the text after deny is the next prompt once the turn has ended, and wait waits for that too" {
	answering_agent
	ask 'Run: git push'
	agenttop send s afterwards --when-idle
	answers n working deny 'use a branch'
	agenttop wait s --for idle 3>&- &
	input_is n
	report idle
	wait_until input_is "n${PASTE}use a branch$END"
	emit 'use a branch'
	wait_until input_is "n${PASTE}use a branch$END^M"
	kill -0 $!
	report 'done'
	wait_until input_is "n${PASTE}use a branch$END^M${PASTE}afterwards$END^M"
	kill -0 $!
	report 'done'
	wait $!
}

@test "send --when-idle keeps prompts in order, through a question, one for each turn" {
	answering_agent
	report working
	state_is 'working: OSC 7501'
	printf 'one\ntwo\n' | agenttop send s - --when-idle
	ask 'Run: ls'
	agenttop send s three --when-idle
	input_is ''
	report 'done'
	wait_until input_is "${PASTE}one"$'\n'"two$END^M"
	report working
	state_is 'working: OSC 7501'
	input_is "${PASTE}one"$'\n'"two$END^M"
	report error
	wait_until input_is "${PASTE}one"$'\n'"two$END^M${PASTE}three$END^M"
	session_is s '.attention[].text' 'the turn before a queued prompt ended in an error'
	run -2 agenttop send s four --when-idle --key up
	run -2 agenttop send s '' --when-idle
}

@test "send --when-idle types a line into a shell that has gone quiet" {
	agenttop run -d -n s -- sh
	agenttop send s 'echo $((6 * 7))' --when-idle
	wait_for_log s 42
}

@test "prompts are limited, and those that are left when the session ends are reported" {
	answering_agent
	ask 'Run: ls'
	for i in {1..16}; do agenttop send s "prompt $i" --when-idle; done
	run -1 agenttop send s more --when-idle
	assert_output_has '16 prompts are waiting already'
	run -0 agenttop stop -f s
	assert_output_has 'it ended before it could be sent: prompt 1'
	session_is s '[.attention[] | select(.kind == "notice").text][15]' \
		'it ended before it could be sent: prompt 16'
	input_is ''
}

@test "a lost session has no question, and says that it had a prompt" {
	answering_agent
	ask 'Run: ls'
	agenttop send s later --when-idle
	kill -KILL "$(session_field s .keeper_pid)"
	wait_until session_is s .status lost
	session_is s '[.question, .state_since, .attention[0].text]' \
		'[null,null,"it was lost before a queued prompt was sent"]'
}

working_agent() {
	fake_agent "$1"
	emit '\033[?2004h'
	report working
	state_is 'working: OSC 7501'
}

@test "a prompt for a working stand-in agent waits for the turn" {
	working_agent opencode
	run -0 agenttop send s yes --enter
	assert_output_has 'once it can take a prompt'
	run -0 agenttop send s also --key enter
	run -1 agenttop send s $'y\ry'
	run -1 agenttop send s yes --key tab --enter
	agenttop send s y
	agenttop send s now --enter --force
	wait_until input_is "${PASTE}y$END${PASTE}now$END^M"
	report 'done'
	wait_until input_is "${PASTE}y$END${PASTE}now$END^M${PASTE}yes$END^M"
}

@test "one character does not answer a question that the record does not have yet" {
	user_profile codex <<<'{"state": {"rules": [{"state": "blocked", "screen_has": "Run", "after_ms": 4000}]}}'
	fake_agent codex
	emit 'Run it?'
	wait_until prints 'Run it?' agenttop screen s
	run -1 agenttop send s y
	agenttop wait s --for blocked
	agenttop send s n
	wait_until input_is n
}

@test "a prompt that a dialog came upon gets its Enter later, and is pasted again if it has gone" {
	fake_agent claude
	emit '\033[?2004h> '
	report idle
	state_is 'idle: OSC 7501'
	agenttop send s ready --enter 3>&- &
	wait_until input_is "${PASTE}ready$END"
	ask 'Run: ls'
	wait $!
	input_is "${PASTE}ready$END"
	report 'done'
	wait_until input_is "${PASTE}ready$END${PASTE}ready$END^M"
}

@test "a prompt that the agent has put back in its input box is cleared before the next" {
	working_agent claude
	agenttop send s wrong --when-idle
	report 'done'
	wait_until input_is "${PASTE}wrong$END^M"
	report working
	state_is 'working: OSC 7501'
	agenttop send s right --enter
	emit '> wrong'
	report idle
	wait_until input_is "${PASTE}wrong$END^M^C"
	emit '\r\033[K> '
	wait_until input_is "${PASTE}wrong$END^M^C${PASTE}right$END^M"
}

@test "a first prompt that was stopped before it began is a notice, until a turn begins" {
	mkfifo output
	user_profile codex <<<'{"command": ["sh", "-c", "cat 0<>output", "sh"]}'
	agenttop agent codex -d -n s --prompt hello
	agenttop stop -f s
	agenttop start -d s
	session_is s '.attention[].text' 'it ended before it could be sent: hello'
	report working
	wait_until session_is s .attention '[]'
}

@test "a second interrupt that would end the agent is refused" {
	answering_agent
	report working
	state_is 'working: OSC 7501'
	agenttop answer s interrupt
	run -1 agenttop answer s interrupt
	assert_output_has 'nothing was typed'
	input_is '^C'
	wait_until agenttop answer s interrupt
}

@test "keys that depend on the selection are not offered once another key has reached the dialog" {
	answering_agent
	ask 'Run: ls'
	agenttop send s --key right
	run -1 agenttop answer s always
	assert_output_has "no answer 'always' here"
	answers '^[[Cy' working approve
	ask 'Run: ls'
	emit 'Sure?'
	agenttop answer s always
}

@test "a prompt that begins no turn is an error, and the next is not pasted on top of it" {
	fake_agent codex
	emit '\033[?2004h'
	report idle
	state_is 'idle: OSC 7501'
	agenttop send s 'read @README.md' --when-idle 3>&- &
	wait_until input_is "${PASTE}read @README.md $END"
	emit 'read @README.md'
	wait $!
	agenttop send s next --when-idle
	run -1 agenttop wait s --for idle
	session_is s .state_source 'ignored prompt'
	input_is "${PASTE}read @README.md $END^M"
}

@test "an agent inside a shell is not sent text at its question, nor is the shell sent its prompts" {
	printf '%s\n' 'printf "\033[?2004h\033]7501;state=blocked\a"; exec sleep 987' >inner
	agenttop run -d -n s -- bash --norc
	agenttop send s 'sh inner' --enter
	agenttop wait s --for blocked
	run -1 agenttop send s 'stop that' --enter
	agenttop send s 'touch ran' --when-idle
	agenttop exec s -- pkill -KILL -x sleep
	agenttop wait s --for idle
	session_is s '.attention[].text' 'it ended before it could be sent: touch ran'
	[[ ! -e ran ]]
}
