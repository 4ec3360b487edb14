# dashboard.bats - test starting, answering and typing into the published agents from the dashboard.

load ../e2e/helpers
load ../e2e/internet
load ../e2e/dashboard
load ../e2e/dashboard_screen
load model

size_is() { assert_equal "$(agenttop exec project -- stty -F /dev/pts/0 size)" "$1"; }
script_has_one_step() { [[ $(wc -l <"$MODEL/script") == 1 ]]; }
finishes() { wait_for_screen "$1" && wait_until session_is project .state "done"; }

# is_driven PROFILE MODEL: one session, from the form to an interrupt, in an 80x24 terminal.
is_driven() {
	local since

	agenttop config set agents.default "$1"
	script '{"shell": "touch approved"}' '{"say": ["FIRST-END"]}'
	terminal_start 80x24 nsenter --target "$LAB_PID" --user --mount --net --preserve-credentials \
		env -C "$PWD" unshare --map-user "$EUID" --map-group "${GROUPS[0]}" agenttop
	wait_for_screen ' n new'
	terminal_keys n O N E C-j T W O Tab Tab
	terminal_type "$2"
	terminal_keys Enter
	wait_until size_is '15 76'
	wait_until model_received 'ONE\nTWO'
	wait_until screen_matches 'asks: .*touch approved'
	[[ ! -e approved ]]
	answer_with y
	finishes FIRST-END
	[[ -e approved ]]

	since=$(session_field project .state_since)
	terminal_keys z
	wait_until size_is '20 76'
	script '{"shell": "touch denied"}' '{"say": ["SECOND-END"]}'
	start_typing project
	wait_for_screen ONE
	session_is project .state_since "$since"
	terminal_type 'TYPED-x'
	wait_for_screen TYPED-x
	assert_matches "$(session_field project .state)" 'idle|done'
	terminal_keys BSpace Left
	paste_text IN
	wait_for_screen TYPEDIN-
	terminal_keys Enter "C-\\"
	wait_until model_received TYPEDIN-
	wait_until screen_matches 'asks: .*touch denied'
	terminal_resize 50x12
	wait_until size_is '14 60'
	wait_until screen_matches 'asks: .*touch den'
	answer_with N
	terminal_enter THE-REASON
	wait_until model_received THE-REASON
	wait_until session_is project .state "done"
	[[ ! -e denied ]]
	terminal_resize 80x24

	touch "$MODEL/hold"
	: >"$MODEL/script"
	script '{"hold": "hold", "say": ["TOO-LATE"]}' '{"say": ["THIRD-END"]}'
	terminal_keys m G O Enter
	wait_until script_has_one_step
	wait_for_screen 'X interrupt'
	terminal_keys m L I N E 1 C-j L I N E 2
	wait_for_screen 'sent when its turn ends'
	terminal_keys Enter
	wait_for_screen 'gets the text once'
	refute model_received LINE1
	terminal_keys X
	wait_until model_received 'LINE1\nLINE2'
	finishes THIRD-END
	screen_lacks TOO-LATE
}

use_claude() {
	export ANTHROPIC_API_KEY=$KEY
	user_file .claude.json <<<"{\"projects\": {\"$PROJECT\": {\"hasTrustDialogAccepted\": true}}}"
	user_file .claude/settings.json <<<'{"permissions": {"defaultMode": "default"}}'
}

@test "claude is started, answered, typed into and interrupted" {
	use_claude
	is_driven claude sonnet
}

@test "claude in full screen is started, answered, typed into and interrupted" {
	use_claude
	agenttop config set sandbox.env.CLAUDE_CODE_NO_FLICKER 1
	is_driven claude sonnet
}

@test "codex is started, answered, typed into and interrupted" {
	export OPENAI_API_KEY=$KEY
	touch "$MODEL/escalate"
	user_file .codex/config.toml <<-END
		approval_policy = "on-request"
		sandbox_mode = "workspace-write"
		[projects."$PROJECT"]
		trust_level = "trusted"
	END
	is_driven codex scripted
}
