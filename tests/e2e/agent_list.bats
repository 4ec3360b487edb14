# agent_list.bats - test the list of agents, in the dashboard and from `list`.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load dashboard

setup() {
	common_setup
	scripted-agent --profile helper
	git init -q
	echo one >file
	git add file
	git -c user.name=T -c user.email=t@test commit -qm first
}

# agent NAME TASK SCRIPT [OPTION...]: see scripted-agent for the script's commands.
agent() { agenttop agent helper -d -n "$1" --prompt "$2" -e "DO=$3" "${@:4}" >/dev/null; }

three_agents() {
	agent wrap 'fix the wrap bug' 'runs "git push" 20000 40000; state blocked "Run: git push origin wrap"'
	wait_until session_is wrap '[.state, .usage.output_tokens]' '["blocked",20000]'
	agent docs 'document the API' \
		'seq 12 >file; says "Shall I also add examples?" 50000 120000; state done' --clone
	wait_until session_is docs '[.state, .changes.files, .usage.output_tokens]' '["done",1,50000]'
	agent schema 'migrate to uuid keys' 'runs "make migrate" 2000 10000'
	wait_until session_is schema .usage.output_tokens 2000
}

titles_are() { assert_equal "$(terminal_screen | sed -n 2p | tr -d '▲▼' | xargs)" "$1"; }
row_matches() { assert_matches "$(terminal_screen | grep -E "^(▶|>| )(•| ) $1  ")" "$2"; }
header_matches() { assert_matches "$(terminal_screen | head -1)" "$1"; }

@test "agents are listed with their task, changes, cost, context and last line, blocked first" {
	three_agents
	session web 'echo Serving'
	dashboard_start 120x24
	wait_until listed wrap docs web schema
	wait_until header_matches '^ agenttop  1 working · 2 need you · 1 to review · 4 running +today \$1\.59  cpu .* mem '
	titles_are 'NAME AGENT STATE TASK CHANGES COST CTX LAST'
	row_matches wrap 'helper  ◆ blocked [0-9]+s +fix the wrap bug +- +\$0\.42 +20%  Run: git push origin wrap$'
	row_matches docs 'helper  ✓ done [0-9]+s +document the API +◇ \+12 -1  \$1\.11 +60%  Shall I also add examples\?$'
	row_matches schema 'helper  ● working [0-9]+s +migrate to uuid keys +- +\$0\.06 +5%  Run: make migrate$'
	row_matches web "web +○ idle [0-9]+s +sh -c 'echo Serv[^\$%]*  Serving\$"

	agenttop rm -f --purge wrap docs schema
	wait_until titles_are 'NAME STATE PROJECT COMMAND CPU MEM NET AGE LAST'
	header_matches '^ agenttop  1 running +today \$1\.59  cpu '
}

@test "CPU and memory go first when it is narrow, and outside UTF-8 all is ASCII" {
	three_agents
	dashboard_start 160x12 LC_ALL=C
	wait_until screen_matches 'CTX +CPU +MEM +AGE.  LAST'
	row_matches docs '\+ done [0-9]+s +document the API +\^ \+12 -1 '
	refute grep -P '[^\x00-\x7f]' <<<"$(terminal_screen)"
	terminal_resize 100x12
	wait_until titles_are 'NAME AGENT STATE TASK CHANGES COST CTX LAST'
	terminal_resize 80x12
	wait_until titles_are 'NAME STATE TASK CHANGES COST LAST'
	header_matches '1 to review .*today \$1\.59$'
	terminal_resize 40x12
	wait_until titles_are 'NAME STATE LAST'
	row_matches wrap 'blocked [0-9]+s +Run: git push'
}

@test "the list sorts by an agent's figures, and the filter matches the agent and the task" {
	three_agents
	session web true
	# A session that needs a person would come first in any order.
	agenttop send wrap --force --enter 'state working'
	agenttop send docs --enter 'state working'
	dashboard_start 120x24
	wait_until listed web schema docs wrap
	terminal_keys '>' '>' '>' '>' '>' '>' '>'
	wait_for_screen 'COST▼'
	listed docs wrap schema web
	terminal_keys S
	wait_until listed web schema wrap docs
	terminal_type /UUID
	wait_until listed schema
	terminal_keys C-u
	terminal_type helper
	wait_until listed schema wrap docs
}

@test "ui.columns chooses and orders the columns, and an unknown name is an error" {
	three_agents
	agenttop config set ui.columns cost,NAME,last,ctx
	dashboard_start
	wait_until titles_are 'COST NAME LAST CTX'
	screen_matches '\$0\.42  wrap +Run: git push origin wrap +20%'
	run -0 --separate-stderr agenttop list
	assert_equal "$(xargs <<<"${lines[0]}")" 'COST NAME LAST CTX'

	run -0 agenttop config set ui.columns name,price
	assert_output_has "warning: ui.columns: there is no column 'price'; the columns are"
	run -1 agenttop list
	assert_output_has "ui.columns: there is no column 'price'"
	assert_output_has 'the columns are name, id, host, agent,'
	TERMINAL=second dashboard_start
	TERMINAL=second wait_for_screen "ui.columns: there is no column 'price'"
	TERMINAL=second titles_are 'NAME STATE TASK CHANGES COST LAST'
}

@test "an estimate, a budget, a full context and a notice show" {
	agent guess 'try a model' 'says Hello 1 1 no-such-model'
	wait_until session_is guess .usage.estimated true
	agent spender 'spend' 'says Spent 20000 180000' --budget 1
	agent builder 'build' 'printf "\033]9;Build finished\007"'
	dashboard_start 100x24
	wait_until row_matches spender '\$0\.84/\$1 +90%  80% of the budget'
	wait_until row_matches builder ' - +-  Build finished$'
	row_matches guess ' ~\$0\.001 '
	screen_matches 'LAST +~ estimate'
	wait_until header_matches 'today ~\$0\.84'
	terminal_resize 64x24
	wait_until titles_are 'NAME STATE COST CTX LAST ~ estimate'
}

@test "a clone's work is to review until it is applied, while the agent runs" {
	agent docs 'write' 'echo two >file; state done' --clone
	dashboard_start 120x24
	wait_until row_matches docs '◇ \+1 -1'
	header_matches '1 to review'
	agenttop apply docs --dry-run
	agenttop list 2>&1 | grep 'to review, with unapplied work: docs'
	agenttop apply docs
	wait_until screen_lacks 'to review'
	row_matches docs 'write +\+1 -1'
	agenttop undo
	wait_for_screen '1 to review'
	agenttop apply docs
	wait_until screen_lacks 'to review'
	agenttop send docs --enter 'state working; echo three >file; state done'
	wait_for_screen '1 to review'
}

@test "an ended session stays listed while it has unapplied work, also after its log is read" {
	agent docs 'write' 'echo two >file; exit' --clone
	agent reader 'read' 'exit' --clone
	agenttop wait docs reader
	agenttop logs docs >/dev/null
	agenttop logs reader >/dev/null
	session web true
	dashboard_start 120x24
	wait_until listed web docs
	row_matches docs '✓ exit 0 .*◇ \+1 -1'
	run -0 --separate-stderr agenttop list
	assert_matches "$output" $'\ndocs .* exit 0 '
	refute_output_has reader
	agenttop apply docs
	wait_until listed web
	screen_lacks 'to review'
}

@test "rows hold still while a prompt is open, and move once it has closed" {
	agent old 'one' true
	agent new 'two' true
	dashboard_start 120x24
	wait_until listed new old
	terminal_keys i
	wait_for_screen 'to new'
	agenttop send old --enter 'state blocked Proceed?'
	agent newest 'three' true
	# By then a key's own hold has run out.
	wait_until row_matches old 'blocked [3-9]s'
	listed new old newest
	selected new
	terminal_keys Escape
	wait_until listed old newest new
	selected new
}

@test "list has the agents' columns only where there are agents, and inspect has their keys" {
	session web 'echo Serving'
	wait_until session_is web '[.agent, .task, .last, .usage]' '[null,null,"Serving",null]'
	run -0 agenttop list
	assert_matches "${lines[0]}" '^NAME +ID +STATUS +STATE +PROJECT +COMMAND +NETWORK +AGE$'
	three_agents
	run -0 --separate-stderr agenttop list
	assert_equal "$(xargs <<<"${lines[0]}")" 'NAME ID AGENT STATE TASK CHANGES COST CTX AGE LAST'
	assert_matches "${lines[2]}" '^docs +[0-9a-f]{12}  helper  done [0-9]+s +document the API +\+12 -1  \$1\.11  60% +[0-9]+s  Shall I also add examples\?$'
	session_is docs '[.agent, .task, .last, .usage.context_percent, (.state_since | type)]' \
		'["helper","document the API","Shall I also add examples?",60,"string"]'
	agenttop stop wrap
	session_is wrap '[.last, .question, .state_since]' '["Run: git push",null,null]'
	finished batch 'echo first; echo last'
	session_is batch .last last
}

@test "an agent that has had no prompt does not show its banner as its last line" {
	agenttop agent helper -d -n new -e 'DO=echo BANNER; state idle'
	session shell 'echo PLAIN'
	agenttop wait new --for idle
	wait_for_log new BANNER
	dashboard_start 120x24
	wait_until row_matches shell 'PLAIN$'
	refute row_matches new BANNER
	agenttop send new 'echo SECOND; state blocked' --enter
	wait_until row_matches new 'SECOND'
}
