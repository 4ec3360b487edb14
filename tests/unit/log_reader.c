/* log_reader.c - test reading a log in order from either end, and the log filter. */
#include "tests/support/unit.h"

#include <string.h>
#include <sys/wait.h>

#include "core/base/fd.h"
#include "core/base/units.h"
#include "core/log/log_filter.h"
#include "core/log/log_reader.h"
#include "core/log/log_writer.h"
#include "tests/support/scratch.h"

static struct error err;

static void write_text(struct log_writer *writer, enum stream stream, const char *text)
{
	log_writer_write(writer, stream, text, strlen(text));
}

static struct log_reader *open_both(void)
{
	struct log_reader *reader = log_reader_open(AT_FDCWD, STREAM_BITS_PIPES, &err);

	assert_non_null(reader);
	return reader;
}

static void read_on(struct log_reader *reader, struct log_cursor *cursor, struct buffer *out)
{
	struct log_piece piece;
	int found;

	while ((found = log_reader_next(reader, cursor, &piece, &err)) > 0)
		buffer_add(out, piece.bytes, piece.len);
	assert_int_equal(found, 0);
}

/* With 0, everything. */
static char *last_lines(int64_t lines)
{
	auto_log_reader struct log_reader *reader = open_both();
	struct log_cursor cursor = lines ? log_reader_end(reader) : (struct log_cursor){ 0 };
	struct buffer out = { 0 };

	assert_true(log_reader_back(reader, &cursor, lines, UINT64_MAX, &err) >= 0);
	read_on(reader, &cursor, &out);
	return buffer_take(&out);
}

/* Numbered lines, each to one of the streams at random. `writer` may be NULL. */
static char *write_mixed(struct log_writer *writer, int count)
{
	struct buffer all = { 0 };
	unsigned seed = 7;

	for (int i = 0; i < count; i++) {
		auto_free char *line = xasprintf("%d %*s\n", i, rand_r(&seed) % 80, "");
		enum stream stream = rand_r(&seed) % 3 ? STREAM_STDOUT : STREAM_STDERR;

		if (writer)
			write_text(writer, stream, line);
		buffer_add_text(&all, line);
	}
	log_writer_free(writer);
	return buffer_take(&all);
}

static void streams_merge_in_the_order_written(void **state)
{
	auto_free char *all = write_mixed(log_writer_new(AT_FDCWD, 16 << 20), 5000);

	assert_made(last_lines(0), all);
	assert_made(last_lines(9999), all);
	for (int lines = 1; lines < 5000; lines = lines * 3 + 1) {
		auto_free char *first = xasprintf("\n%d ", 5000 - lines);

		assert_made(last_lines(lines), strstr(all, first) + 1);
	}
}

static void a_reader_that_races_the_writer_keeps_the_order(void **state)
{
	auto_free char *all = write_mixed(NULL, 20000);
	auto_log_reader struct log_reader *reader = open_both();
	auto_buffer struct buffer seen = { 0 };
	struct log_cursor cursor = { 0 };
	pid_t writer = fork();

	if (!writer) {
		free(write_mixed(log_writer_new(AT_FDCWD, 16 << 20), 20000));
		_exit(0);
	}
	for (bool ended = false; !ended;) {
		ended = waitpid(writer, NULL, WNOHANG) != 0;
		assert_int_equal(log_reader_refresh(reader, &err), 0);
		read_on(reader, &cursor, &seen);
	}
	assert_true(strcmp(buffer_text(&seen), all) == 0);
}

static void lines_are_counted_from_the_end(void **state)
{
	struct log_writer *writer = log_writer_new(AT_FDCWD, 4096);

	assert_made(last_lines(5), "");
	assert_int_equal(access(LOG_INDEX_FILE, F_OK), -1);
	write_text(writer, STREAM_STDOUT, "a\n\n\nb\n");
	assert_made(last_lines(1), "b\n");
	assert_made(last_lines(3), "\n\nb\n");
	write_text(writer, STREAM_STDERR, "unfinished");
	assert_made(last_lines(1), "unfinished");
	assert_made(last_lines(2), "b\nunfinished");
	log_writer_free(writer);

	auto_log_reader struct log_reader *reader = open_both();
	struct log_cursor cursor = log_reader_end(reader);

	assert_int_equal(log_reader_back(reader, &cursor, 3, 4, &err), 1);
	assert_int_equal(cursor.at[STREAM_STDERR], 6);
}

/* Were the sparse terabyte before them read, this would never end. */
static void the_last_lines_cost_the_same_in_any_log(void **state)
{
	auto_ring struct ring ring = { .fd = -1 };

	assert_int_equal(ring_continue(&ring, AT_FDCWD, "stdout.ring", RING_CAPACITY_MAX, &err), 0);
	ring.header.end = RING_CAPACITY_MAX - 4;
	assert_int_equal(ring_write(&ring, "\none\ntwo\n", 9), 0);
	assert_made(last_lines(2), "one\ntwo\n");
}

static void pieces_carry_their_time_size_and_gap(void **state)
{
	struct log_writer *writer = log_writer_new(AT_FDCWD, 4);
	int64_t before_ms = units_now_ms();
	struct log_cursor cursor = { 0 };
	struct log_piece piece;

	log_writer_resize(writer, 80, 24);
	write_text(writer, STREAM_STDOUT, "01234567");
	log_writer_resize(writer, 100, 30);
	write_text(writer, STREAM_STDOUT, "89");
	log_writer_free(writer);

	auto_log_reader struct log_reader *reader = open_both();

	assert_int_equal(log_reader_next(reader, &cursor, &piece, &err), 1);
	assert_true(piece.dropped == 6 && piece.len == 2 && piece.cols == 80 && piece.rows == 24);
	assert_memory_equal(piece.bytes, "67", 2);
	assert_int_equal(log_reader_next(reader, &cursor, &piece, &err), 1);
	assert_true(!piece.dropped && piece.offset == 8 && piece.cols == 100 && piece.rows == 30);
	assert_in_range(piece.time_ms, before_ms, units_now_ms());
	assert_int_equal(log_reader_time(reader, STREAM_STDOUT, 9), piece.time_ms);
}

static void run_once(const char *errors, const char *output)
{
	struct log_writer *writer = log_writer_new(AT_FDCWD, 4096);

	write_text(writer, STREAM_STDERR, errors);
	write_text(writer, STREAM_STDOUT, output);
	log_writer_free(writer);
}

static void a_new_writer_continues_the_old_and_outlives_damage(void **state)
{
	run_once("1", "2");
	run_once("3", "4");
	assert_made(last_lines(0), "1234");

	scratch_write(LOG_INDEX_FILE, "rubbish");
	assert_made(last_lines(0), "2413");
	run_once("5", "6");
	assert_made(last_lines(0), "241356");

	scratch_write("stdout.ring", "rubbish");
	assert_null(log_reader_open(AT_FDCWD, STREAM_BITS_PIPES, &err));
	assert_string_equal(err.text, "read stdout.ring: not a log");
	run_once("7", "8");
	assert_made(last_lines(0), "13578");
}

static void bytes_that_outlast_their_entries_are_still_given(void **state)
{
	struct log_writer *writer = log_writer_new(AT_FDCWD, 8192);

	for (int i = 0; i < 4000; i++) {
		write_text(writer, STREAM_STDERR, "e");
		write_text(writer, STREAM_STDOUT, "o");
	}
	log_writer_free(writer);

	auto_free char *all = last_lines(0);

	assert_int_equal(strlen(all), 8000);
	assert_string_equal(all + 7990, "eoeoeoeoeo");
}

static void a_held_log_outlives_its_files(void **state)
{
	auto_log_reader struct log_reader *reader = open_both();
	auto_buffer struct buffer seen = { 0 };
	struct log_cursor cursor = { 0 };

	log_reader_open_all(reader);
	run_once("1", "2");
	assert_int_equal(unlink("stdout.ring") | unlink("stderr.ring") | unlink(LOG_INDEX_FILE), 0);
	assert_int_equal(log_reader_refresh(reader, &err), 0);
	read_on(reader, &cursor, &seen);
	assert_string_equal(buffer_text(&seen), "12");
}

static char *filtered(const char *text, size_t step, bool keeps_colour)
{
	struct log_filter filter = { .keeps_colour = keeps_colour };
	struct buffer out = { 0 };

	for (size_t at = 0, len = strlen(text); at < len; at += step)
		log_filter_add(&filter, text + at, MIN(step, len - at), &out);
	log_filter_finish(&filter, &out);
	return buffer_take(&out);
}

static void only_text_and_colour_pass_the_filter(void **state)
{
	static const char *const cases[][2] = {
		{ "a\tb 日本\r\n", "a\tb 日本\n" },
		{ "\033[1;38:2::1:2:3mred", "\033[1;38:2::1:2:3mred\033[m" },
		{ "\033[2J\033[>4;2m\033[?25l\033[6n\033(0\033cx", "x" },
		{ "\033]52;c;c2VjcmV0\aa\033]0;títle\033\\b\033Pq\033\\c", "abc" },
		{ "\033]never ended\nnext", "\nnext" },
		{ "\r10%\r\r20%\r\n\a\b\016\177", "10%\n20%\n" },
		{ "\302\2332J\233x\346\227", "2J\uFFFDx\uFFFD" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		for (size_t step = 1; step < 100; step *= 3)
			assert_made(filtered(cases[i][0], step, true), cases[i][1]);
	assert_made(filtered("\033[31mred\033[0m", 1, false), "red");
}

static void backspaces_overstrike_and_overwrite(void **state)
{
	static const char *const cases[][3] = {
		{ "B\bBo\bo!", "Bo!", "\033[1mBo\033[22m!" },
		{ "_\bab\b_\nc", "ab\nc", "\033[4mab\033[24m\nc" },
		{ "_\ba\ba", "a", "\033[1m\033[4ma\033[22m\033[24m" },
		{ "ab\b\b__", "ab", "\033[4mab\033[24m" },
		{ "本日\b日語\b\b語", "本日語", "本\033[1m日語\033[22m" },
		{ "__\b\b日x", "日x", "\033[4m日\033[24mx" },
		{ "e\u0301\be\u0301", "e\u0301", "\033[1me\u0301\033[22m" },
		{ "+\bo 10%\b\b\b11%", "o 11%", "o 11%" },
		{ "\b\bab\b \bc\b", "ac", "ac" },
		{ "a\b\b\rb\n\bc", "a\nb\nc", "a\nb\nc" },
		{ "\033[31m|\b\033[32m/\033[m", "/", "\033[31m\033[32m/\033[m\033[m" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_made(filtered(cases[i][0], SIZE_MAX / 2, false), cases[i][1]);
		assert_made(filtered(cases[i][0], SIZE_MAX / 2, true), cases[i][2]);
	}
	assert_made(filtered("B\bBo\bo", 1, false), "Bo");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(streams_merge_in_the_order_written, scratch_enter),
		cmocka_unit_test_setup(a_reader_that_races_the_writer_keeps_the_order,
				       scratch_enter),
		cmocka_unit_test_setup(lines_are_counted_from_the_end, scratch_enter),
		cmocka_unit_test_setup(the_last_lines_cost_the_same_in_any_log, scratch_enter),
		cmocka_unit_test_setup(pieces_carry_their_time_size_and_gap, scratch_enter),
		cmocka_unit_test_setup(a_new_writer_continues_the_old_and_outlives_damage,
				       scratch_enter),
		cmocka_unit_test_setup(bytes_that_outlast_their_entries_are_still_given,
				       scratch_enter),
		cmocka_unit_test_setup(a_held_log_outlives_its_files, scratch_enter),
		cmocka_unit_test(only_text_and_colour_pass_the_filter),
		cmocka_unit_test(backspaces_overstrike_and_overwrite),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
