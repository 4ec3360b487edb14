/*
 * state_rules.c - test the state that each built-in agent's output gives, and the rules'
 * precedence.
 */
#include <string.h>

#include "core/base/text.h"
#include "sessions/profiles/profile.h"
#include "sessions/terminal/state_rules.h"
#include "tests/support/unit.h"

#define TITLE(text) "\033]0;" text "\a"
#define REPORT(text) "\033]7501;state=" text "\033\\"

static struct terminal *showing(const char *output)
{
	struct terminal *term = terminal_new(20, 5);

	terminal_feed(term, output, strlen(output), 0);
	return term;
}

static void the_right_rule_decides(void **state)
{
	static const char *const examples[][4] = {
		{ "sh", "Working...", "idle", "activity" },
		{ "/bin/pi", "Working...", "working", "screen has 'Working...'" },
		{ "pi", "Working...\r\033[K", "idle", "activity" },
		{ "codex", TITLE("\u2826 proj"), "working", "title starts '\u2800-\u28ff'" },
		{ "codex", TITLE("[ ! ] Action Required"), "blocked",
		  "title has 'Action Required'" },
		{ "codex", TITLE("proj"), "idle", "title has ''" },
		{ "codex", "", "idle", "activity" },
		{ "gemini", TITLE("\u270b Action"), "blocked", "title starts '\u270b'" },
		{ "gemini", TITLE("\u2726 Busy"), "working", "title starts '\u2726'" },
		{ "claude", TITLE("\u2733 Claude") "Do you want to proceed?", "blocked",
		  "screen ends 'Do you want to *'" },
		{ "codex", TITLE("\u2826") REPORT("done"), "done", "OSC 7501" },
		{ "sh", REPORT("blocked:id=a/b") REPORT("idle"), "blocked", "OSC 7501" },
		{ "sh", REPORT("error") REPORT("blocked:id=a/b") REPORT("clear:id=a"), "error",
		  "OSC 7501" },
		{ "sh", REPORT("blocked:id=ab") REPORT("clear:id=a"), "blocked", "OSC 7501" },
		{ "sh", REPORT("blocked:id=a") REPORT("clear") REPORT("nonsense"), "idle",
		  "activity" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		struct terminal *term = showing(examples[i][1]);
		auto_json cJSON *rules = profile_state_rules(examples[i][0]);
		auto_state_result struct state_result verdict =
			state_rules_apply(term, rules, false);

		assert_string_equal(state_names[verdict.state], examples[i][2]);
		assert_string_equal(verdict.source, examples[i][3]);
		terminal_free(term);
	}
}

#define RULE "──────────\r\n"
#define CLAUDE_INPUT RULE "❯ \r\n" RULE "  ? for shortcuts"
#define CLAUDE_MENU                                                                                \
	" Do you want to proceed?\r\n ❯ 1. Yes\r\n   2. Yes, and don't ask again\r\n   3. No\r\n"
#define GEMINI_INPUT RULE " > Type your message\r\n workspace"
#define OPENCODE_INPUT "  ┃\r\n  ┃  Build · model\r\n  ╹▀▀▀▀▀▀\r\n"
#define OPENCODE_DIALOG                                                                                \
	"  ┃  △ Permission required\r\n  ┃    # Shell command\r\n  ┃\r\n  ┃  $ git push\r\n" \
	"  ┃  origin wrap\r\n  ┃\r\n  ┃   Allow once   Allow always   Reject\r\n"
#define PI_DIALOG                                                                                  \
	RULE " Run?\r\n rm -r lib\r\n → Yes\r\n   No\r\n ↑↓ navigate  enter select\r\n" RULE
#define ASKS_BASH REPORT("blocked:msg=YXBwcm92ZSBCYXNoOiBscw==")

/* "STATE: MESSAGE [ANSWER=KEY,KEY ...]", with 2 as the option. */
static char *read_screen(const char *program, const char *output)
{
	struct terminal *term = terminal_new(60, 20);
	auto_json cJSON *rules = profile_state_rules(program);
	struct buffer out = { 0 };

	terminal_feed(term, output, strlen(output), 0);

	auto_state_result struct state_result result = state_rules_apply(term, rules, false);

	buffer_printf(&out, "%s: %s", state_names[result.state], result.message ?: "-");
	for (const char *const *name = state_answer_names; *name; name++) {
		auto_strlist struct strlist keys = { 0 };

		if (text_equal(*name, "interrupt") ||
		    !state_rules_keys(term, rules, &result, *name, 2, &keys))
			continue;

		auto_free char *list = strlist_join(&keys, ",");

		buffer_printf(&out, " %s=%s", *name, list);
	}
	terminal_free(term);
	return buffer_take(&out);
}

static void a_dialog_gives_its_question_and_keys(void **state)
{
	static const char *const examples[][3] = {
		{ "claude", ASKS_BASH RULE CLAUDE_MENU,
		  "blocked: Run: ls approve=1 always=2 deny=esc option=2" },
		{ "claude", ASKS_BASH " ❯ 1. Yes\r\n   2. No",
		  "blocked: Run: ls approve=1 deny=esc option=2" },
		/* The command has a menu of its own, and the dialog's is the last. */
		{ "claude", ASKS_BASH " ❯ 1. No\r\n 2. No\r\n 3. Yes\r\n" CLAUDE_MENU,
		  "blocked: Run: ls approve=1 always=2 deny=esc option=2" },
		{ "claude", ASKS_BASH CLAUDE_INPUT, "blocked: approve Bash: ls" },
		{ "claude",
		  REPORT("blocked") "1. Yes\r\n2. No\r\n" RULE " Pick a theme\r\n esc to cancel",
		  "blocked: Pick a theme deny=esc" },
		{ "codex",
		  REPORT("blocked") "Would you like to run it?\r\n  $ make\r\n  test\r\n› 1. Yes, "
				    "proceed (y)\r\n  2. No\r\n"
				    "  Press enter to confirm or esc to cancel",
		  "blocked: Run: make \\n test approve=1 deny=esc option=2" },
		{ "codex", REPORT("blocked:kind=permission") "› Ask Codex", "blocked: permission" },
		{ "codex",
		  "> 1. Sign in with ChatGPT\r\n  2. Use a key\r\n  Press enter to continue",
		  "blocked: Sign in deny=esc option=2" },
		{ "gemini",
		  TITLE("✋") "│ ╭────╮ │\r\n│ │ ls │ │\r\n│ ╰────╯ │\r\n│ Allow execution of "
			     "[Shell]? │\r\n"
			     "│ ● 1. Allow once │\r\n│   2. Allow for this session │\r\n╰────╯",
		  "blocked: Run: ls approve=1 always=2 deny=esc option=2" },
		{ "gemini", TITLE("◇") "╭────╮\r\n│ Do you trust it? │\r\n╰────╯",
		  "blocked: Do you trust it? deny=esc" },
		{ "gemini", TITLE("◇") " > go\r\n✕ [API Error: 400]\r\n" GEMINI_INPUT,
		  "error: API error" },
		{ "opencode", OPENCODE_DIALOG,
		  "blocked: Run: git push \\n origin wrap approve=enter "
		  "always=right,enter,wait:Always allow,enter deny=esc" },
		{ "opencode",
		  "  ┃  Which?\r\n  ┃  1. Red\r\n  ┃  2. Blue\r\n  ┃  enter submit  esc dismiss",
		  "blocked: Which? deny=esc option=2" },
		{ "opencode", "  ┃  Overloaded\r\n  ▣  Build · model\r\n" OPENCODE_INPUT,
		  "error: Overloaded" },
		/* The command has lines like the start of its dialog. */
		{ "codex",
		  REPORT("blocked") "$ old\r\nWould you like to run it?\r\n$ rm x\r\nWould you "
				    "like to run\r\n$ ls\r\n"
				    "› 1. Yes, proceed\r\n  2. No\r\n  Press enter to confirm",
		  "blocked: Run: rm x \\n Would you like to run \\n $ ls approve=1 deny=esc "
		  "option=2" },
		{ "opencode",
		  "┃ △ Permission required\r\n┃ # Shell\r\n┃ $ rm x\r\n┃ # Test\r\n┃ $ ls\r\n┃ "
		  "Allow once  Reject",
		  "blocked: Run: rm x \\n # Test \\n $ ls approve=enter "
		  "always=right,enter,wait:Always "
		  "allow,enter deny=esc" },
		{ "gemini", TITLE("✋") "╭──╮\r\n│ ? Shell  ls │\r\n│ ... 2 hidden │\r\n╰──╯",
		  "blocked: Run: ls … deny=esc" },
		{ "claude", ASKS_BASH "╌╌╌\r\n │ ls\r\n │ rm x\r\n╌╌╌\r\n" CLAUDE_MENU,
		  "blocked: Run: ls \\n rm x approve=1 always=2 deny=esc option=2" },
		{ "claude",
		  REPORT("blocked:msg=YW5zd2VyOiBGaXJzdD8=") " Second?\r\n ❯ 1. Red\r\n   2. Blue",
		  "blocked: Second? deny=esc option=2" },
		{ "sh", REPORT("blocked:msg=bHMKcm0="), "blocked: ls \\n rm" },
		{ "pi", REPORT("working") "── Retrying (escape to cancel) ──\r\n" RULE "~/project",
		  "working: -" },
		{ "pi", REPORT("error") " Escape/Ctrl+C to cancel\r\n" RULE "~/project",
		  "blocked: A dialog is open deny=esc" },
		{ "pi", REPORT("blocked") PI_DIALOG "~/project",
		  "blocked: Run? rm -r lib approve=enter deny=esc" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++)
		assert_made(read_screen(examples[i][0], examples[i][1]), examples[i][2]);
}

static void a_dialog_in_an_answer_sets_no_state(void **state)
{
	static const char *const examples[][2] = {
		{ "claude", TITLE("✳") CLAUDE_MENU " enter to confirm\r\n" CLAUDE_INPUT },
		{ "codex",
		  REPORT("idle") "  $ ls\r\n› 1. Yes, proceed\r\n  Press enter to confirm\r\n"
				 "› Ask Codex\r\n  ? for shortcuts" },
		{ "gemini",
		  TITLE("◇") "✦ See:\r\n  ✕ [API Error: 400]\r\n  ╰────╯\r\n" GEMINI_INPUT },
		{ "gemini",
		  TITLE("◇") "✕ [API Error: 400]\r\n > again\r\n✦ Fine\r\n" GEMINI_INPUT },
		{ "opencode",
		  OPENCODE_DIALOG "  esc interrupt\r\n  ▣  Build · model · 2s\r\n" OPENCODE_INPUT },
		{ "pi", REPORT("idle") PI_DIALOG " Working...\r\n" RULE RULE "~/project" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++)
		assert_made(read_screen(examples[i][0], examples[i][1]), "idle: -");
}

static void notifications_are_sanitised_and_taken_once(void **state)
{
	static const char *const examples[][2] = {
		{ "\a", TERMINAL_BELL },
		{ "\033]9;built\u202e\a\a", "built?" },
		{ "\033]777;notify;Tests;a;b\033\\", "Tests: a;b" },
		{ "\033]9;4;1;50\a\033]9;9;/home\a\033]777;precmd\a" TITLE("title"), "none" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		struct terminal *term = showing(examples[i][0]);

		assert_made(terminal_take_notice(term) ?: xstrdup("none"), examples[i][1]);
		assert_null(terminal_take_notice(term));
		terminal_free(term);
	}
}

static void typing_turns_done_into_idle(void **state)
{
	struct terminal *term = showing(REPORT("done"));

	terminal_typed(term);

	auto_state_result struct state_result verdict = state_rules_apply(term, NULL, true);

	assert_int_equal(verdict.state, STATE_IDLE);
	terminal_free(term);
}

static void a_summary_is_the_message_or_a_line_with_words(void **state)
{
	static const char *const examples[][2] = {
		{ "one\r\n  two \r\n\u2500\u2500\u2500\r\n> \r\nfooter\033[A", "two" },
		{ "text" REPORT("blocked:msg=UnVuG1sybT8="), "Run?[2m?" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		struct terminal *term = showing(examples[i][0]);

		assert_made(state_rules_summary(term), examples[i][1]);
		terminal_free(term);
	}
}

static void faulty_rules_are_refused(void **state)
{
	static const char *const members[] = {
		"[]",
		"{\"rule\": []}",
		"{\"rules\": [{\"state\": \"busy\"}]}",
		"{\"rules\": [{\"state\": \"idle\", \"title\": \"x\"}]}",
		"{\"rules\": [{\"state\": \"idle\", \"title_has\": 1}]}",
		"{\"commands\": [1]}",
		"{\"keys\": {\"agree\": [\"y\"]}}",
		"{\"keys\": {\"approve\": \"y\"}}",
		"{\"shows_ready\": 1}",
		"{\"rules\": [{\"state\": \"idle\", \"screen_ends\": \"x\"}]}",
		"{\"rules\": [{\"state\": \"idle\", \"after_ms\": -1}]}",
		"{\"rules\": [{\"state\": \"idle\", \"keys\": []}]}",
	};
	auto_strlist struct strlist names = { 0 };
	const cJSON *culprit;
	struct error err;

	profile_names(&names);
	strlist_each (name, &names) {
		auto_json cJSON *valid = profile_state_rules(name);

		assert_int_equal(state_rules_check(valid, &culprit, &err), 0);
	}
	for (size_t i = 0; i < ARRAY_LEN(members); i++) {
		auto_json cJSON *member = cJSON_Parse(members[i]);

		assert_int_equal(state_rules_check(member, &culprit, &err), -1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_right_rule_decides),
		cmocka_unit_test(a_dialog_gives_its_question_and_keys),
		cmocka_unit_test(a_dialog_in_an_answer_sets_no_state),
		cmocka_unit_test(notifications_are_sanitised_and_taken_once),
		cmocka_unit_test(typing_turns_done_into_idle),
		cmocka_unit_test(a_summary_is_the_message_or_a_line_with_words),
		cmocka_unit_test(faulty_rules_are_refused),
	};

	setenv("AGENTTOP_CONFIG", "/nonexistent/config.json", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
