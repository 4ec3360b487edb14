# dashboard_answers.bats - test answering, messaging and starting agents from the dashboard.

load helpers
load dashboard
load dashboard_screen

footer_starts() { assert_matches "$(terminal_screen | tail -1)" "^ $1"; }

# A stand-in that records its arguments and one call to a model, and then waits.
install_spender() {
	mkdir -p ~/.config/agenttop/profiles
	cat >~/.config/agenttop/profiles/spender.json <<-'END'
		{"command": ["./spender"], "providers": {"test": {"hosts": ["model.test"]}},
		 "arguments": {"model": ["--model", "{model}"], "yolo": ["--yolo"], "prompt": ["{prompt}"]},
		 "env": {"DIR": "{conversation}"},
		 "conversation": {"format": "pi", "files": ["{conversation}/*.jsonl"]}}
	END
	install /dev/stdin spender <<-'END'
		#!/bin/sh
		printf '[%s]' "$@" >arguments
		mkdir -p "$DIR"
		echo '{"type": "message", "message": {"role": "assistant", "model": "claude-sonnet-4-5", "content": [],' \
			'"usage": {"input": 100000, "output": 20000, "cacheRead": 30, "cacheWrite": 0}}}' >>"$DIR/a.jsonl"
		exec cat
	END
}

@test "the footer has the answers exactly when they apply, and each gives its key" {
	local key typed=''

	asker api
	dashboard_start 100x24
	wait_until screen_has ' t type '
	screen_lacks interrupt
	terminal_keys y
	wait_for_screen 'api is not asking anything'
	for key in y:y Y:a; do
		reports api blocked "Run: make $key"
		wait_for_screen "api ─ asks: Run: make $key"
		terminal_keys C-l
		wait_until footer_starts 'y approve  Y always  N deny  # option  X interrupt'
		answer_with "${key%:*}"
		typed+=${key#*:}
		wait_until received api.in "$typed"
		reports api working
	done
	reports api blocked 'Which one?'
	wait_for_screen 'asks: Which one?'
	answer_with '#'
	wait_for_screen 'Answer api (Which one?) with option 1 to 9'
	terminal_keys 3
	wait_until received api.in ya3
	reports api working
	wait_until footer_starts 'X interrupt  m message'
	terminal_keys X
	wait_until received api.in 'ya3^C'
}

@test "a question that came just before the key is not answered, and later it is" {
	asker api
	reports api blocked 'Run: ls'
	# Without job control, which would take the terminal from a stopped dashboard.
	terminal_start sh -c 'agenttop; cat'
	wait_for_screen 'asks: Run: ls'
	answer_with '#'
	escape_from 'with option'
	kill -STOP "$(dashboard_pid)"
	reports api blocked 'Run: rm -rf .'
	terminal_keys y
	kill -CONT "$(dashboard_pid)"
	wait_until screen_matches 'only just appeared|nothing was typed'
	received api.in ''
	terminal_keys C-l
	wait_for_screen 'asks: Run: rm -rf .'
	answer_with y
	wait_until received api.in y
}

@test "a question without a text is answered only where its screen is shown" {
	asker api
	reports api blocked
	dashboard_start
	wait_for_screen 'y approve'
	terminal_keys 6
	wait_until screen_matches '│.*~/project'
	terminal_keys y
	wait_for_screen 'the question of api is not in view · 1 shows it'
	received api.in ''
	terminal_keys 1
	answer_with y
	wait_until received api.in y
}

@test "a key meant for a session that has just been removed interrupts no other" {
	asker api
	reports api working
	session gone true
	dashboard_start
	wait_until selected gone
	agenttop rm -f gone
	wait_until selected api
	terminal_keys X
	wait_for_screen 'the selection has only just moved to api'
	received api.in ''
	answer_with X
	wait_until received api.in '^C'
}

@test "a question that is cut short is shown whole before it is approved" {
	asker api
	reports api blocked "Run: $(echo {1..30}); rm -rf ."
	dashboard_start
	wait_for_screen 'asks: Run: 1 2 3'
	screen_lacks 'rm -rf'
	answer_with Y
	wait_for_screen 'rm -rf .), from now on?  y yes'
	received api.in ''
	terminal_keys y
	wait_until received api.in a
}

@test "a word typed by mistake approves nothing" {
	asker api
	reports api blocked 'Run: ls'
	dashboard_start
	wait_for_screen 'asks: Run: ls'
	answer_with N
	escape_from Reason
	terminal_type wy
	wait_for_screen 'Not answered'
	received api.in ''
}

@test "a reason follows a denial, and is kept if the question has changed" {
	asker api
	reports api blocked 'Run: git push'
	dashboard_start 120x24
	wait_for_screen 'asks: Run: git push'
	answer_with N
	wait_for_screen 'Deny api (Run: git push). Reason, if any:'
	reports api blocked 'Run: ls'
	terminal_enter 'not to main'
	wait_for_screen 'nothing was typed'
	received api.in ''
	terminal_keys m
	wait_for_screen '│ not to main '
	escape_from 'Message to'

	answer_with N
	terminal_enter 'use find'
	wait_until received api.in n
	announces api idle
	wait_until received api.in 'n^[[200~use find^[[201~^M'
}

@test "a message of several lines is edited, and sent as one prompt" {
	asker api
	dashboard_start
	terminal_keys m o n e C-j t o M-Enter
	paste_text $'3\r\n\t4\n5' -r
	terminal_keys Up Up Up End Left w Up Home 0
	wait_until screen_matches $'│ 0one +│\n│ two +│\n│ 3 +│\n│  4 +│\n│ 5 +│'
	received api.in ''
	terminal_keys Enter
	wait_until received api.in $'^[[200~0one$\ntwo$\n3$\n^I4$\n5^[[201~^M'
	terminal_keys m
	wait_for_screen 'Message to api'
	screen_lacks '│ 0one'
}

@test "a message waits for the end of a turn, unless Tab says otherwise" {
	asker api
	reports api working
	dashboard_start
	wait_for_screen 'X interrupt'
	terminal_keys m
	wait_for_screen 'Message to api · sent when its turn ends'
	terminal_enter later
	wait_for_screen 'api gets the text once it can take a prompt'
	terminal_keys m Tab
	wait_for_screen 'Message to api · sent at once'
	terminal_enter now
	wait_until received api.in '^[[200~now^[[201~^M'
	announces api "done"
	wait_until received api.in '^[[200~now^[[201~^M^[[200~later^[[201~^M'
}

@test "a draft survives Esc and a send that fails" {
	session api true
	dashboard_start 120x24
	terminal_keys m a C-j b
	wait_for_screen 'Message to api'
	escape_from 'Message to api'
	wait_for_screen ' m message '
	terminal_keys m c
	wait_until screen_matches $'│ a +│\n│ bc +│'
	agenttop stop api
	terminal_keys Enter
	wait_for_screen 'your text is kept: m opens it'
	agenttop start -d api
	wait_for_screen ' 1 running'
	terminal_keys m Enter
	wait_for_log api bc
}

@test "a task is n, the prompt and Enter, and the next dashboard has the same choices" {
	install_spender
	agenttop config set agents.default spender
	dashboard_start 100x30
	terminal_keys n
	wait_until screen_matches '▶ Prompt +none.*Run +spender'
	terminal_keys f i x C-j i t Tab Tab
	terminal_type big
	terminal_keys Tab Right Tab 5
	wait_for_screen "agent spender -d --model big --yolo --budget 5 --prompt 'fix…'"
	terminal_keys Enter
	wait_for_screen 'Started project'
	wait_until received arguments $'[--model][big][--yolo][fix$\nit]'
	session_is project .usage.budget_usd 5

	agenttop config set agents.default claude
	TERMINAL=other dashboard_start 100x30
	TERMINAL=other terminal_keys n m o r e Enter
	wait_until received arguments '[--model][big][--yolo][more]'
}

@test "after an agent, ! starts a plain command, with none of the agent's choices" {
	install_spender
	agenttop config set agents.default spender
	dashboard_start 100x30
	terminal_keys n Tab Tab Tab Tab Tab Tab Tab Left
	wait_for_screen '--network none'
	terminal_keys Enter
	wait_for_screen Started
	terminal_keys n
	wait_for_screen 'agent spender -d --network none'
	terminal_type '!touch made'
	wait_for_screen '$ agenttop run -d -- touch made'
	terminal_keys Enter
	wait_until test -e made
	wait_until screen_lacks 'New session'
	terminal_keys n
	wait_for_screen 'agent spender -d --network none'
}

@test "without a default, the form offers an installed agent, and ignores a damaged file" {
	mkdir -p "$AGENTTOP_HOME/state" bin
	echo '{"version": 1, "agent": "gone", "choices": {"gemini": {"network": "odd", "model": 7}}}' \
		>"$AGENTTOP_HOME/state/new-session.json"
	install /dev/null bin/gemini
	install /dev/null bin/pi
	dashboard_start 100x30 "PATH=$PWD/bin:$(dirname "$(command -v agenttop)")"
	terminal_keys n
	wait_until screen_matches 'agenttop agent gemini -d +│'
}

@test "a long prompt wraps between words, scrolls, and is edited by rows" {
	install_spender
	agenttop config set agents.default spender
	dashboard_start 40x16
	terminal_keys n
	terminal_type "$(echo word{10..39}) 漢字"
	wait_until screen_matches $'│ +word37 word38 word39 +│\n│ +漢字 +│'
	screen_lacks 'Prompt      word10'
	terminal_keys Up Up Up Up Up Up Up Up Up Up C-d C-d X
	wait_for_screen 'Prompt      wordX word11'
	terminal_keys Enter
	wait_until received arguments "[wordX $(echo word{11..39}) $(printf 漢字 | cat -A)]"
}

@test "the budget is changed when it asks, and usage is shown" {
	install_spender
	agenttop agent spender -d -n api --budget 0.5
	dashboard_start 100x30
	wait_until footer_starts 'B budget'
	terminal_keys B
	wait_for_screen 'api has used $0.60 of $0.50. New budget'
	terminal_enter lots
	wait_until screen_matches 'lots.*New budget'
	terminal_keys C-u 9 Enter
	wait_until session_is api .usage.budget_usd 9
	terminal_keys C-l
	wait_until footer_starts 'm message'
	terminal_keys '$'
	wait_for_screen '100000 input · 20000 output · 30 cache read · 0 cache write'
	wait_for_screen '$0.60 · budget $9.00'
	wait_until screen_matches 'context +[0-9]+% full'
	wait_until screen_matches 'api +100000 +20000 +30 +0 +\$0.60'
	terminal_keys Right Right
	wait_until screen_matches 'claude-sonnet-4-5 +100000'
}
