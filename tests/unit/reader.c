/* reader.c - test the conversation reader on small conversations in each agent's format. */
#include "sessions/conversation/helper/reader.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "sessions/conversation/reader_protocol.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

/* The time of the conversations' second 0. */
#define EPOCH_MS 1767323040000
#define FIRST_TURN "prompt fix the bug\nreply I will look.\ntool Run: make test\n"
#define PI_CALL(id, input)                                                                         \
	"{\"type\":\"message\",\"id\":\"" id "\",\"message\":{\"role\":\"assistant\",\"usage\":"   \
	"{\"input\":" input ",\"output\":0}}}\n"

/* A reader, and all that it has sent. */
struct run {
	struct reader reader;
	cJSON *setup, *cursor, *quota;
	struct buffer entries;
	struct tokens tokens;
	int64_t long_cache_write, context, skipped, damaged, problems;
	char *id;
};

static char *fixtures;

static void on_batch(void *owner, const cJSON *batch)
{
	struct run *run = owner;
	const cJSON *item;

	cJSON_ArrayForEach (item, json_get(batch, "entries"))
		buffer_printf(&run->entries, "%s %s\n", json_text(item, "kind"),
			      json_text(item, "text"));
	cJSON_ArrayForEach (item, json_get(batch, "calls")) {
		struct tokens tokens = tokens_get(item);

		run->tokens.input += tokens.input;
		run->tokens.output += tokens.output;
		run->tokens.cache_read += tokens.cache_read;
		run->tokens.cache_write += tokens.cache_write;
		run->long_cache_write += json_int(item, "long_cache_write", 0);
		if (json_bool(item, "main"))
			run->context = json_int(item, "prompt_tokens", 0);
	}
	run->skipped += json_int(batch, "skipped", 0);
	run->damaged += json_int(batch, "damaged", 0);
	run->problems += json_text(batch, "problem") != NULL;
	if (json_text(batch, "id"))
		string_set(&run->id, json_text(batch, "id"));
	if (json_get(batch, "quota")) {
		cJSON_Delete(run->quota);
		run->quota = cJSON_Duplicate(json_get(batch, "quota"), true);
	}
	cJSON_Delete(run->cursor);
	run->cursor = cJSON_Duplicate(json_get(batch, "cursor"), true);
}

static void run_done(struct run *run)
{
	reader_done(&run->reader);
	cJSON_Delete(run->setup);
	cJSON_Delete(run->cursor);
	cJSON_Delete(run->quota);
	buffer_done(&run->entries);
	free(run->id);
}

#define auto_run __attribute__((cleanup(run_done)))

/* `more` are further members of the setup, which take precedence. */
static void start(struct run *run, const char *format, const char *more)
{
	auto_free char *text = xasprintf(
		"{%s \"format\": \"%s\", \"workdir\": \"/work\", \"files\": [{\"dir\": \".\", "
		"\"pattern\": \"main/*\"}], \"subagent_files\": [{\"dir\": \".\", "
		"\"pattern\": \"sub/*\"}]}",
		more, format);
	struct error err;

	*run = (struct run){ .setup = cJSON_Parse(text) };
	assert_int_equal(reader_init(&run->reader, run->setup, on_batch, run, &err), 0);
}

/* A new reader takes over from the last batch. */
static void restart(struct run *run)
{
	struct error err;

	reader_done(&run->reader);
	json_put(run->setup, "cursor", cJSON_Duplicate(run->cursor, true) ?: cJSON_CreateNull());
	assert_int_equal(reader_init(&run->reader, run->setup, on_batch, run, &err), 0);
}

static char *fixture(const char *name)
{
	auto_free char *path = xasprintf("%s/%s", fixtures, name);
	auto_buffer struct buffer text = { 0 };
	struct error err;

	assert_int_equal(file_read(AT_FDCWD, path, 1 << 20, &text, &err), 0);
	return buffer_take(&text);
}

static void place(const char *path, const char *name)
{
	auto_free char *text = fixture(name);

	scratch_write(path, text);
}

static void append(const char *path, const char *bytes, size_t len)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	assert_int_equal(fd_write_all(fd, bytes, len), 0);
}

static void assert_tokens(const struct run *run, struct tokens expected)
{
	assert_int_equal(run->tokens.input, expected.input);
	assert_int_equal(run->tokens.output, expected.output);
	assert_int_equal(run->tokens.cache_read, expected.cache_read);
	assert_int_equal(run->tokens.cache_write, expected.cache_write);
}

static const struct sample {
	const char *format, *subagent, *entries;
	struct tokens tokens;
	int64_t context;
} samples[] = {
	{ "claude",
	  "claude-subagent.jsonl",
	  "note /clear \n" FIRST_TURN
	  "prompt and the docs\ntool Edit: src/a.c\nnote Interrupted\nerror API Error: 500\n",
	  { 61, 13, 601, 6001 },
	  3330 },
	{ "codex",
	  "codex-subagent.jsonl",
	  FIRST_TURN "tool Edit: src/a.c\nnote Interrupted\nerror status 500\n",
	  { 60, 12, 600, 0 },
	  330 },
	{ "gemini",
	  "gemini-subagent.jsonl",
	  FIRST_TURN "tool Replace: src/a.c\nnote Interrupted\nerror [API Error: 500]\n",
	  { 60, 12, 600, 0 },
	  330 },
	{ "pi",
	  NULL,
	  FIRST_TURN "tool Edit: src/a.c\nnote Interrupted\nerror status 500\n",
	  { 60, 12, 600, 6000 },
	  3330 },
};

static void assert_sample(const struct run *run, const struct sample *sample)
{
	assert_string_equal(buffer_text(&run->entries), sample->entries);
	assert_tokens(run, sample->tokens);
	assert_int_equal(run->context, sample->context);
	assert_int_equal(run->skipped, 0);
}

/* The main file grows by `step` bytes at a time. */
static void read_sample(const struct sample *sample, size_t step, bool restarts)
{
	auto_free char *name = xasprintf("%s.jsonl", sample->format), *text = fixture(name);
	auto_run struct run run;

	scratch_run("rm -rf main sub && mkdir main");
	if (sample->subagent)
		place("sub/a", sample->subagent);
	start(&run, sample->format, "");
	for (size_t at = 0, len = strlen(text); at < len; at += step) {
		append("main/a", text + at, MIN(step, len - at));
		reader_read(&run.reader);
		if (restarts)
			restart(&run);
	}
	reader_read(&run.reader);
	assert_sample(&run, sample);
}

static void each_thing_counts_once_however_a_file_grows(void **state)
{
	for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
		read_sample(&samples[i], 1 << 20, false);
		read_sample(&samples[i], 7, false);
		read_sample(&samples[i], 61, true);
	}
}

static void a_copy_or_a_rewritten_file_adds_nothing(void **state)
{
	const char *changes[] = { "cp main/a main/b", "cp main/a c && mv c main/a",
				  "head -n 5 main/b >main/a", "cat main/b >main/a" };

	for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
		auto_free char *name = xasprintf("%s.jsonl", samples[i].format);
		auto_run struct run run;

		scratch_run("rm -rf main sub");
		place("main/a", name);
		start(&run, samples[i].format, "");
		reader_read(&run.reader);

		struct tokens before = run.tokens;

		for (size_t j = 0; j < ARRAY_LEN(changes); j++) {
			scratch_run(changes[j]);
			reader_read(&run.reader);
			assert_tokens(&run, before);
		}
		assert_true(before.input > 0);
	}
}

static void codex_without_call_records_counts_by_its_totals(void **state)
{
	auto_run struct run run;

	place("main/a", "codex-totals.jsonl");
	start(&run, "codex", "");
	reader_read(&run.reader);
	assert_string_equal(buffer_text(&run.entries), "prompt go on\ntool Run: ls 'a b'\n");
	assert_tokens(&run, (struct tokens){ 10, 7, 100, 0 });
	place("main/b", "codex.jsonl");
	reader_read(&run.reader);
	assert_made(json_to_string(run.quota),
		    "[{\"window_minutes\":300,\"used_percent\":12.5,\"resets_at\":"
		    "\"2026-01-02T05:00:00.000Z\",\"resets_ms\":1767330000000}]");
}

static void a_codex_fork_logs_a_reply_that_follows_its_copy_at_once(void **state)
{
	auto_run struct run run;

	place("main/a", "codex-fork.jsonl");
	start(&run, "codex", "");
	reader_read(&run.reader);
	assert_string_equal(buffer_text(&run.entries), "reply Its own.\n");
}

static void claude_reads_only_the_conversations_that_it_names(void **state)
{
	auto_run struct run run;

	place("main/one", "claude.jsonl");
	start(&run, "claude",
	      "\"files\": [{\"dir\": \".\", \"pattern\": \"main/{id}\"}], \"id\": \"zero\","
	      "\"id_files\": [{\"dir\": \".\", \"pattern\": \"ids/*\"}],");
	reader_read(&run.reader);
	assert_int_equal(run.entries.len, 0);
	restart(&run);
	scratch_write("ids/2.json", "{\"sessionId\": \"one\"}");
	scratch_write("ids/3.json", "{\"sessionId\": \"../main/one\"}");
	reader_read(&run.reader);
	assert_sample(&run, &samples[0]);
	assert_int_equal(run.long_cache_write, 400);
	assert_string_equal(run.id, "one");
}

static void records_from_before_the_session_are_history(void **state)
{
	auto_free char *since = xasprintf("\"since_ms\": %lld,", EPOCH_MS + 6000LL);
	auto_run struct run run;

	place("main/a", "pi.jsonl");
	start(&run, "pi", since);
	reader_read(&run.reader);
	assert_tokens(&run, (struct tokens){ 30, 3, 300, 3000 });
	assert_null(strstr(buffer_text(&run.entries), "fix the bug"));
}

static void a_shared_folder_counts_only_what_is_surely_the_sessions(void **state)
{
	auto_run struct run first, second;

	scratch_write("main/a", PI_CALL("1", "1"));
	start(&first, "pi", "\"shared_dir\": \"main\",");
	reader_read(&first.reader);
	start(&second, "pi", "\"shared_dir\": \"main\",");
	append("main/a", PI_CALL("2", "10"), strlen(PI_CALL("2", "10")));
	scratch_write("main/b", PI_CALL("3", "100"));
	reader_read(&first.reader);
	reader_read(&second.reader);
	assert_int_equal(first.tokens.input, 11);
	assert_int_equal(first.problems, 0);
	assert_int_equal(second.tokens.input, 0);
	assert_int_equal(second.problems, 1);
}

static void what_is_not_understood_is_counted_and_gives_no_figure(void **state)
{
	auto_buffer struct buffer text = { 0 };
	auto_run struct run run;

	buffer_add_text(&text, PI_CALL("1", "1") "{\"type\":\"novel\"}\n"
						 "{\"type\":\"message\",\"id\":\"2\",\"mess\n"
						 "[1]\n" PI_CALL("3", "-5") PI_CALL("4", "\"7\"")
							 PI_CALL("5", "1e30"));
	for (size_t i = 0; i <= RECORD_BYTES_MAX / 4; i++)
		buffer_add_text(&text, "\"\",1");
	buffer_add_text(&text, "\n{\"type\":\"custom\",\"data\":[");
	for (size_t i = 0; i < RECORD_VALUES_MAX; i++)
		buffer_add_text(&text, "0,");
	buffer_add_text(&text, "0]}\n" PI_CALL("6", "10") "{\"type\":\"message\",\"id\":\"7\"");
	scratch_write("main/a", text.data);
	start(&run, "pi", "");
	reader_read(&run.reader);
	assert_int_equal(run.tokens.input, 11);
	assert_int_equal(run.skipped, 8);
	assert_int_equal(run.damaged, 7);
}

static void long_text_is_cut_and_says_so(void **state)
{
	auto_free char *line = xasprintf(
		"{\"type\":\"message\",\"message\":{\"role\":\"user\",\"content\":\"x%*s\"}}\n",
		(int)READER_TEXT_MAX, "y");
	auto_run struct run run;

	scratch_write("main/a", line);
	start(&run, "pi", "");
	reader_read(&run.reader);
	assert_true(run.entries.len < READER_TEXT_MAX);
	assert_true(text_ends_with(run.entries.data, " \n[the rest is left out]\n"));
}

static void execute(sqlite3 *db, const char *sql)
{
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static void opencode_is_read_in_order_as_its_rows_are_finished(void **state)
{
	static const struct {
		const char *sql, *news;
	} steps[] = {
		{ "INSERT INTO message VALUES ('m7', 'one', 1767323050000, "
		  "'{\"role\":\"assistant\"}');"
		  "INSERT INTO part VALUES ('m7-0', 'm7', 0, "
		  "'{\"type\":\"text\",\"text\":\"Ha\"}')",
		  "" },
		{ "INSERT INTO message VALUES ('m8', 'one', 1767323051000, '{\"role\":\"user\"}');"
		  "INSERT INTO part VALUES ('m8-0', 'm8', 0, "
		  "'{\"type\":\"text\",\"text\":\"Queued\"}')",
		  "" },
		{ "UPDATE part SET data = "
		  "'{\"type\":\"text\",\"text\":\"Half\",\"time\":{\"end\":1}}' "
		  "WHERE id = 'm7-0'",
		  "reply Half\n" },
		{ "UPDATE message SET data = '{\"role\":\"assistant\",\"time\":{\"completed\":1}}' "
		  "WHERE id = 'm7'",
		  "prompt Queued\n" },
	};
	auto_free char *sql = fixture("opencode.sql");
	auto_run struct run run;
	sqlite3 *db;

	scratch_run("mkdir 'main 100%?'");
	sqlite3_open("main 100%?/db", &db);
	execute(db, sql);
	start(&run, "opencode", "\"files\": [{\"dir\": \"main 100%?\", \"pattern\": \"db\"}],");
	reader_read(&run.reader);
	assert_sample(&run, &samples[3]);
	for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
		buffer_truncate(&run.entries, 0);
		execute(db, steps[i].sql);
		reader_read(&run.reader);
		restart(&run);
		reader_read(&run.reader);
		assert_string_equal(buffer_text(&run.entries), steps[i].news);
	}
	execute(db, "ALTER TABLE part RENAME COLUMN data TO other");
	sqlite3_close(db);
	assert_int_equal(run.problems, 0);
	reader_read(&run.reader);
	assert_int_equal(run.problems, 1);
	assert_tokens(&run, samples[3].tokens);
}

static void a_summary_is_the_closing_question_or_the_last_line(void **state)
{
	static const struct {
		enum entry_kind kind;
		const char *text, *summary;
	} cases[] = {
		{ ENTRY_PROMPT, "\n  fix\tit \nand more", "fix it" },
		{ ENTRY_REPLY, "Why? Because.\n\nRun this:\n```\nmake\n```\n", "make" },
		{ ENTRY_REPLY, "It is fixed. Shall I add docs?", "Shall I add docs?" },
		{ ENTRY_REPLY, "Done.\n**Which one?**\n1. This\n2. That", "**Which one?**" },
		{ ENTRY_REPLY, "Is it?\n1\n2\n3\n4\n5\n6\n7\n8\nIt is.", "It is." },
		{ ENTRY_TOOL, "Run: \033]0;x\a", "Run: ?]0;x?" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_made(conversation_log_summary(cases[i].kind, cases[i].text),
			    cases[i].summary);
	assert_null(conversation_log_summary(ENTRY_REPLY, "---\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(each_thing_counts_once_however_a_file_grows, scratch_enter),
		cmocka_unit_test_setup(a_copy_or_a_rewritten_file_adds_nothing, scratch_enter),
		cmocka_unit_test_setup(codex_without_call_records_counts_by_its_totals,
				       scratch_enter),
		cmocka_unit_test_setup(a_codex_fork_logs_a_reply_that_follows_its_copy_at_once,
				       scratch_enter),
		cmocka_unit_test_setup(claude_reads_only_the_conversations_that_it_names,
				       scratch_enter),
		cmocka_unit_test_setup(records_from_before_the_session_are_history, scratch_enter),
		cmocka_unit_test_setup(a_shared_folder_counts_only_what_is_surely_the_sessions,
				       scratch_enter),
		cmocka_unit_test_setup(what_is_not_understood_is_counted_and_gives_no_figure,
				       scratch_enter),
		cmocka_unit_test_setup(long_text_is_cut_and_says_so, scratch_enter),
		cmocka_unit_test_setup(opencode_is_read_in_order_as_its_rows_are_finished,
				       scratch_enter),
		cmocka_unit_test(a_summary_is_the_closing_question_or_the_last_line),
	};

	signal(SIGIO, SIG_IGN);
	fixtures = realpath("tests/fixtures/conversations", NULL);

	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	free(fixtures);
	return failures;
}
