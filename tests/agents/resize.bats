# resize.bats - the text log of the inline agents, which draw their answer again after a resize.

load ../e2e/helpers
load ../e2e/internet
load model

# Short lines, then paragraphs that the agent wraps anew at each width.
answer() {
	seq -f 'word%03g' 120 | xargs -n 3
	seq -f 'word%03g' 121 480 | xargs -n 40 | sed 's/^/\n/'
	printf '\nFINISHED\n'
}

times_drawn() { agenttop logs tui --raw -l 0 | grep -ac FINISHED; }
drawn_more_than() { (($(times_drawn) > $1)); }
# Words that have lost the space between them come out as one.
has_answer_once() { assert_equal "$(grep -oE '(word[0-9]{3}|FINISHED)+' | xargs)" "$(answer | xargs)"; }
logged_once() { has_answer_once < <(agenttop logs tui --screen -l 0); }

survives_resizes() {
	local size before follower

	script "$(answer | jq -Rsc '{say: [.]}')"
	lab_user agenttop agent "$@" -d -n tui --yolo --prompt PROMPT 3>&-
	screen_shows tui FINISHED
	agenttop wait tui --for idle --timeout 90
	agenttop logs tui --screen -f -l 0 >followed 3>&- &
	follower=$!
	wait_until prints FINISHED cat followed
	terminal_start 80x24 agenttop attach tui
	wait_for_screen FINISHED
	for size in 100x30 60x20 130x45 50x15 70x40 80x24; do
		before=$(times_drawn)
		terminal_resize $size
		wait_until drawn_more_than "$before"
		wait_until logged_once
	done
	agenttop stop tui
	logged_once
	wait "$follower"
	has_answer_once <followed
}

@test "gemini: an answer is logged once through resizes" {
	export GEMINI_API_KEY=$KEY
	survives_resizes gemini --model gemini-2.5-flash -e GEMINI_CLI_TRUST_WORKSPACE=true
}

@test "claude: an inline answer is logged once through resizes" {
	export ANTHROPIC_API_KEY=$KEY
	survives_resizes claude --model sonnet -e CLAUDE_CODE_NO_FLICKER=0
	refute_contains "$(agenttop logs tui --raw -l 0)" $'\e[?1049h'
}
