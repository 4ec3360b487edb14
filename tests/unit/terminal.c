/*
 * terminal.c - test the terminal model: screen, text log, query replies, forwarding and mode
 * resets.
 */
#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/text_log.h"
#include "tests/support/model.h"
#include "tests/support/unit.h"

struct example {
	const char *input, *expected;
};

static void draws(void **state)
{
	static const struct example examples[] = {
		{ "0123456789ab", "0123456789\nab\n" },
		{ "012345678\u65e5", "012345678\n\u65e5\n" },
		{ "\u65e5\u672c\033[2Gx", " x\u672c\n" },
		{ "\u65e5\u672c\033[3G\033[P", "\u65e5\n" },
		{ "e\u0301\033[2Gx", "e\u0301x\n" },
		{ "\U0001f469\u200d\U0001f4bb\033[3Gx", "\U0001f469\u200d\U0001f4bbx\n" },
		{ "\033[?2027h\u2764\ufe0f\033[3Gx", "\u2764\ufe0fx\n" },
		/* An emoji sequence is two columns wide, without mode 2027 too. */
		{ "\U0001f44d\U0001f3fd\033[4Gok", "\U0001f44d\U0001f3fd ok\n" },
		{ "\u26a0\ufe0f\033[4Gok", "\u26a0\ufe0f ok\n" },
		{ "\u261d\U0001f3fd\033[4Gok", "\u261d\U0001f3fd ok\n" },
		{ "1\ufe0f\u20e3\033[4Gok", "1\ufe0f\u20e3 ok\n" },
		{ "\u2764\ufe0f\u200d\U0001f525\033[4Gok", "\u2764\ufe0f\u200d\U0001f525 ok\n" },
		{ "012345678\u26a0\ufe0fx", "012345678\n\u26a0\ufe0fx\n" },
		{ "012345678\U0001f1ef\U0001f1f5x", "012345678\n\U0001f1ef\U0001f1f5x\n" },
		{ "\u0644\u200d\u0627\033[4Gok", "\u0644\u200d\u0627 ok\n" },
		{ "\u65e5\U0001f3fd\033[6Gok", "\u65e5\U0001f3fd ok\n" },
		/* The cursor stays in the last column. */
		{ "0123456789\bX", "01234567X9\n" },
		{ "0123456789\nX", "0123456789\n         X\n" },
		{ "0123456789\033[KX", "0123456789\nX\n" },
		{ "0123456789\033[1KX", "         X\n" },
		{ "0123456789\0337\033[H\0338X", "0123456789\nX\n" },
		{ "\033[?7l0123456789ab", "012345678b\n" },
		{ "abc\033[LX", "X\nabc\n" },
		{ "abc\r\ndef\033[A\033[MX", "Xef\n" },
		/* Reverse wrap. */
		{ "0123456789a\b\bX", "0123456789\nX\n" },
		{ "\033[?45h0123456789a\b\bX", "012345678X\na\n" },
		{ "\033[?45h0123456789a\033[3DX", "01234567X9\na\n" },
		{ "\033[?45ha\r\n\bX", "a\nX\n" },
		{ "\033[?1045ha\r\n\bX", "a        X\n" },
		/* What vttest draws with. */
		{ "\033[2;3r\033#8x", "xEEEEEEEEE\nEEEEEEEEEE\nEEEEEEEEEE\n" },
		{ "abc\r\ndef\033[2 @", "c\nf\n" },
		{ "abc\r\ndef\033[2 A", "  abc\n  def\n" },
		{ "abc\r\ndef\033[2G\033['}", "a bc\nd ef\n" },
		{ "abc\r\ndef\033[2G\033['~", "ac\ndf\n" },
		{ "abc\r\0336x", "xabc\n" },
		{ "a\033[1\"qb\033[mc\033[\"qd\033[?2J", " bc\n" },
		{ "a\033[1\"qb\033[\"qc\033[2K", "" },
		{ "a\033[?3lb", "ab\n" },
		{ "a\033[?40h\033[?3lb", "b\n" },
		{ "a\xe6\x97z\x80", "a\ufffdz\ufffd\n" },
		{ "\033(0lqk\033(Bq", "\u250c\u2500\u2510q\n" },
		{ "\033[38;2;1;2;3ma\033[38:2::1:2:3mb\033[38:2:1:2:3mc",
		  "\033[38;2;1;2;3mabc\033[0m\n" },
		{ "\033[1;4:3;91;48;5;200ma\033[22mb",
		  "\033[1;4:3;91;48;5;200ma\033[0;4:3;91;48;5;200mb\033[0m\n" },
		{ "a\033[?1049hb\033[?1049lc", "ac\n" },
		{ "a\r\nb\r\nc\033[1;2r\033Mx", "x\na\nc\n" },
		{ "a\r\nb\r\nc\033[1;2r\033[3H\033[L", "a\nb\nc\n" },
		{ "x\033[2000000000b", "xxxxxxxxxx\nxxxxxxxxxx\nxxxxxx\n" },
		{ "\033[0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;0;"
		  "0;0;"
		  "1mx",
		  "\033[1mx\033[0m\n" },
		{ "a\033[3\030b\033]0;cut\033[1mc", "ab\033[1mc\033[0m\n" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_model struct model model;

		model_init(&model, 10, 3, false);
		model_feed(&model, examples[i].input);
		assert_made(model_screen(&model, true), examples[i].expected);
	}
}

static void any_split_gives_the_same(void **state)
{
	for (unsigned seed = 1; seed <= 100; seed++) {
		auto_buffer struct buffer stream = { 0 };
		auto_model struct model whole, cut;

		model_generate(seed, 300, 30, 10, &stream);
		model_init(&whole, 30, 10, true);
		model_init(&cut, 30, 10, true);
		model_feed(&whole, stream.data);
		model_feed_pieces(&cut, stream.data, stream.len, 1 + seed % 9);

		auto_free char *paint = model_paint(&whole, PAINT_ATTACH);

		assert_made(model_paint(&cut, PAINT_ATTACH), paint);
		assert_string_equal(cut.controller.data, stream.data);
		assert_string_equal(whole.controller.data, stream.data);
	}
}

/* Only a long read takes the SGR fast path. */
static void colours_read_the_same_whole_and_byte_by_byte(void **state)
{
	static const char *const settings[] = { "",
						"\033[4h",
						"\033[?7l",
						"\033(0",
						"\033[58;5;1m",
						"\033]8;;x\a",
						"wide \u65e5\033[D",
						"\033[5C" };
	static const char *const colours[] = { "38;5;7",   "48;5;255", "38;5;256",  "48;2;1;20;255",
					       "38;2;1;2", "38;5;",    "38;5;0001", "38;5;9;1",
					       "48;3;1",   "",         "0",         "00" };

	for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
		auto_buffer struct buffer stream = { 0 };
		auto_model struct model whole, cut;

		for (size_t n = 0; n < 5 * ARRAY_LEN(colours); n++)
			buffer_printf(&stream, "%s\033[%sm%.*s%s", n % 7 ? "" : settings[i],
				      colours[n % ARRAY_LEN(colours)], (int)(n % 5), "lqk~",
				      n % 11 ? "" : "\033[2b\r\n");
		model_init(&whole, 18, 3, true);
		model_init(&cut, 18, 3, true);
		model_feed(&whole, stream.data);
		model_feed_pieces(&cut, stream.data, stream.len, 1);

		auto_free char *paint = model_paint(&whole, PAINT_ATTACH);

		assert_made(model_paint(&cut, PAINT_ATTACH), paint);
	}
}

static void an_endless_string_is_dropped(void **state)
{
	auto_model struct model model;
	char block[65536];

	memset(block, 'x', sizeof(block));
	model_init(&model, 10, 3, true);
	model_feed(&model, "\033]0;");
	for (int i = 0; i < 100; i++)
		model_feed_pieces(&model, block, sizeof(block), SIZE_MAX);
	model_feed(&model, "\aok");
	assert_string_equal(model.controller.data, "ok");
	assert_string_equal(terminal_title(model.term), "");
}

static void links_and_clusters_outlive_their_pools(void **state)
{
	auto_model struct model model;

	model_init(&model, 10, 3, false);
	model_feed(&model, "\033]8;;http://kept\ao\u0308\033]8;;\a\r\n");
	for (int i = 0; i < 5000; i++) {
		auto_free char *text = xasprintf("\r\033]8;;http://%d\a%c\xcc%c\033]8;;\a", i,
						 '!' + i % 90, 0x80 + i / 90);

		model_feed(&model, text);
	}

	auto_free char *paint = model_paint(&model, PAINT_BOTH_SCREENS);

	assert_non_null(strstr(paint, "\033]8;;http://kept\033\\o\u0308\033]8;;\033\\"));
	assert_non_null(strstr(paint, "\033]8;;http://4999\033\\R\u0337"));
}

static void a_query_gets_one_answer(void **state)
{
	static const struct example examples[] = {
		{ "\033[c", "\033[?62;22c" },
		{ "\033[5n", "\033[0n" },
		{ "\033[6n", "\033[1;3R" },
		{ "\033[?u", "\033[?7u" },
		{ "\033[?2004$p", "\033[?2004;2$y" },
		{ "\033[?25$p", "\033[?25;1$y" },
		{ "\033[8$p", "\033[8;0$y" },
		{ "\033[18t", "\033[8;3;10t" },
		{ "\033[21t", "\033]l\033\\" },
		{ "\033]11;?\a", "\033]11;rgb:0000/0000/0000\a" },
		{ "\033]4;9;?\033\\", "\033]4;9;rgb:ffff/0000/0000\033\\" },
		{ "\033P$qr\033\\", "\033P1$r1;3r\033\\" },
	};

	for (size_t i = 0; i < 2 * ARRAY_LEN(examples); i++) {
		const struct example *example = &examples[i / 2];
		auto_model struct model model;
		bool attached = i % 2;

		model_init(&model, 10, 3, attached);
		model_feed(&model, "ab\033[>7u");
		buffer_truncate(&model.controller, 0);
		buffer_truncate(&model.others, 0);
		model_feed(&model, example->input);
		assert_string_equal(buffer_text(&model.answers), attached ? "" : example->expected);
		assert_string_equal(buffer_text(&model.controller), attached ? example->input : "");
		assert_int_equal(model.others.len, 0);
	}
}

static void the_status_query_is_always_ours(void **state)
{
	auto_model struct model model;

	model_init(&model, 10, 3, true);
	model_feed(&model, "\033]7501;?\033\\\033[c");
	assert_string_equal(model.answers.data, "\033]7501;?\033\\");
	assert_string_equal(model.controller.data, "\033[c");
}

static void only_reads_and_transfers_are_dropped(void **state)
{
	static const struct example examples[] = {
		{ "\033]52;c;aGk=\a", NULL },
		{ "\033]52;c;?\a", "" },
		{ "\033]0\n52;c;?\a", "" },
		{ "\033] 52;c;?\a", "" },
		{ "\xc2\x9d"
		  "52;c;?",
		  "52;c;?" },
		{ "\033]0;\xc2\x9c\xc2\x9d"
		  "52;c;?\a",
		  "" },
		{ "\033Ptmux;\033\033]52;c;?\a", "" },
		{ "\033]5522;type=read;dGV4dA==\033\\", "" },
		{ "\033]5522;type=wdata;L2EucG5n\033\\", "" },
		{ "\033]52;c;L2EucG5n\a", "" },
		{ "\033]1337;Copy=:L2EucG5n\a", "" },
		{ "\033P1;1|17/16\033\\", "" },
		{ "\033]5113;ac=send;id=1\033\\", "" },
		{ "\033]1337;File=inline=1:aGk=\a", NULL },
		{ "\033]1337;File=name=eA==:aGk=\a", "" },
		{ "\033]1337;RequestUpload=format=tgz\a", "" },
		{ "\033_Ga=T,t=d;aGk=\033\\", NULL },
		{ "\033_Ga=T,t=f;L2V0Yw==\033\\", "" },
		{ "\033P@kitty-cmd{}\033\\", "" },
		{ "\033[5i", "" },
		{ "\033Pq#0~\033\\\033]9;done?\a\033]133;A\a\a", NULL },
	};

	for (size_t i = 0; i < 2 * ARRAY_LEN(examples); i++) {
		const struct example *example = &examples[i / 2];
		auto_model struct model model;

		model_init(&model, 10, 3, true);
		model_feed_pieces(&model, example->input, strlen(example->input), i % 2 ? 1 : 99);
		assert_string_equal(buffer_text(&model.controller),
				    example->expected ? example->expected : example->input);
		assert_int_equal(model.answers.len, 0);
	}
}

static char *undoing(struct model *model)
{
	struct paint_target canvas = { .cols = 10, .rows = 3 };
	struct buffer out = { 0 };

	paint_track_modes(model->term, &canvas);
	paint_undo(&canvas, &out);
	return buffer_take(&out);
}

static void exactly_what_was_set_is_restored_and_undone(void **state)
{
	static const struct example examples[] = {
		{ "text\033[1m\033[m\033[?2004h\033[?2004l\033[>1u\033[<u", "" },
		{ "\033[?25l\033[?7l", "\033[?7h\033[?25h" },
		{ "\033[?1000;1002;1006h", "\033[?1000l\033[?1002l\033[?1006l" },
		{ "\033[?1004;2004;2031;2027h", "\033[?2027l\033[?1004l\033[?2004l\033[?2031l" },
		{ "\033[>1u\033[?1049h\033[>7u\033[>3u", "\033[<2u\033[?1049l\033[<1u" },
		{ "\033[1\"q\033[?45h", "\033[?45l\033[0\"q" },
		{ "\033[=5u", "\033[=0;1u" },
		{ "\033=\033[>4;2m\033[5 q\033]12;red\a", "\033>\033[>4;0m\033[0 q\033]112\033\\" },
		{ "\033[1;2r\033[31m", "\0337\033[r\0338\033[0m" },
		{ "\033]4;1;#fff\a\033]8;;http://x\a", "\033]8;;\033\\\033]104\033\\" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_model struct model model, copy;

		model_init(&model, 10, 3, false);
		model_init(&copy, 10, 3, false);
		model_feed(&model, examples[i].input);
		assert_made(undoing(&model), examples[i].expected);

		auto_free char *paint = model_paint(&model, PAINT_ATTACH);

		model_feed(&copy, paint);
		assert_made(undoing(&copy), examples[i].expected);
		model_feed(&copy, examples[i].expected);
		assert_made(undoing(&copy), "");
	}
}

static void logs_lines_as_they_were_seen(void **state)
{
	static const struct example examples[] = {
		{ "a line that is wrapped twice\r\n1\r\n2\r\n3",
		  "a line that is wrapped twice\n1\n2\n3\n" },
		{ "wait\r\n>\r\033[A\033[Jdone", "done\n" },
		{ "a wrapped line\033[H\033[3C\033[K\r\nnext", "a w\nnext\n" },
		{ "one\033[10G\u65e5\r\n\n\n", "one      \u65e5\n" },
		{ "012345678\u65e5\r\n\n\n", "012345678\u65e5\n" },
		{ "0123456789ab\033[1;9H\033[2X", "01234567  ab\n" },
		{ "old\033#8\033[2K\n\033[J", "old\n" },
		{ "10%\r50%\r100%\r\n", "100%\n" },
		{ "ls\r\nfile\r\n\033[H\033[2J\033[3Jls\r\nfile", "ls\nfile\nls\nfile\n" },
		{ "$\r\n\033[?1049h1\r\n2\r\n3\r\n4\033[?1049lend", "$\nend\n" },
		{ "\033[3Hbox\033[1;2r1\r\n2\r\n3\r\n4", "1\n2\n3\n4\nbox\n" },
		{ "old\033[?2026h\033[2J\033[Hnew\033[?2026l", "old\nnew\n" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_model struct model model;

		model_init(&model, 10, 3, false);
		model_feed(&model, examples[i].input);
		assert_made(model_log(&model), examples[i].expected);
	}
}

static void resizes_and_reprints_log_nothing_twice(void **state)
{
	auto_buffer struct buffer drawn = { 0 }, expected = { 0 };
	auto_model struct model model;
	unsigned seed = 1;

	for (int i = 1; i <= 60; i++) {
		buffer_printf(&drawn, "line %d of a long \u65e5\u672c answer\r\n", i);
		buffer_printf(&expected, "line %d of a long \u65e5\u672c answer\n", i);
	}
	model_init(&model, 40, 10, false);
	model_feed(&model, drawn.data);
	for (int i = 0; i < 200; i++) {
		terminal_resize(model.term, 10 + rand_r(&seed) % 40, 2 + rand_r(&seed) % 30);
		if (i % 5 == 4) {
			model_feed(&model, "\033[?2026h\033[2J\033[H\033[3J");
			model_feed(&model, drawn.data);
			model_feed(&model, "\033[?2026l");
		}
		assert_made(model_log(&model), expected.data);
	}
}

static void a_gap_made_by_a_cursor_move_survives_any_width(void **state)
{
	for (int cols = 2; cols < 20; cols++) {
		for (int rows = 1; rows < 12; rows += 5) {
			auto_model struct model model;

			model_init(&model, 20, 3, false);
			model_feed(&model, "one\033[Ctwo\033[3C\u65e5\033[Cfour\r\n");
			terminal_resize(model.term, cols, rows);
			assert_made(model_log(&model), "one two   \u65e5 four\n");
			terminal_resize(model.term, 20, 3);
			assert_made(model_log(&model), "one two   \u65e5 four\n");
		}
	}
}

#define WORDS 300
#define SYNC(text) "\033[?2026h" text "\033[?2026l"

/* Numbered words, as many to a line as fit; only the last `rows` lines if that is not 0. */
static char *wrapped_answer(int cols, int rows, const char *line_end)
{
	int in_line = cols / 5, lines = (WORDS + in_line - 1) / in_line;
	struct buffer out = { 0 };

	for (int i = rows ? MAX(lines - rows, 0) * in_line : 0; i < WORDS; i++)
		buffer_printf(&out, "w%03d%s", i,
			      (i + 1) % in_line && i + 1 < WORDS ? " " : line_end);
	return buffer_take(&out);
}

static void assert_words_once(struct model *model)
{
	auto_free char *log = model_log(model);
	int count = 0;

	split_each (word, log, " \n")
		if (*word && (*word != 'w' || strtol(word + 1, NULL, 10) != count++))
			fail_msg("%s is out of place in:\n%s", word, log);
	assert_int_equal(count, WORDS);
}

static void every_way_to_redraw_logs_each_word_once(void **state)
{
	static const struct {
		const char *first, *each_row, *last, *line_end;
		bool only_visible;
	} ways[] = {
		/* Gemini CLI, and the same without synchronised updates. */
		{ SYNC("\033[1;1H\033[J"), "", SYNC("\033[2K\033[G"), "\r\n", false },
		{ "\033[2J\033[3J\033[H", "", "", "\r\n", false },
		/* Claude Code, and others that draw only what fits. */
		{ "\033[?2026h\033[H", "\033[2K\033[1B", "\033[H", "\r\n", true },
		{ "\033[H\033[2J", "", "", "\r\n", true },
		{ "\033[H", "", "", "\033[K\r\n", true },
	};

	for (unsigned seed = 0; seed < 20 * ARRAY_LEN(ways); seed++) {
		auto_free char *answer = wrapped_answer(40, 0, "\r\n");
		auto_model struct model model;
		unsigned way = seed % ARRAY_LEN(ways), size = seed;

		model_init(&model, 40, 10, false);
		model_feed(&model, answer);
		for (int i = 0; i < 10; i++) {
			int cols = 21 + 2 * (rand_r(&size) % 20) + (i + 1) % 2;
			int rows = 4 + rand_r(&size) % 20;
			auto_free char *again = wrapped_answer(
				cols, ways[way].only_visible ? rows - 1 : 0, ways[way].line_end);

			terminal_resize(model.term, cols, rows);
			model_feed(&model, ways[way].first);
			for (int y = 0; y < rows; y++)
				model_feed(&model, ways[way].each_row);
			model_feed(&model, ways[way].last);
			if (!terminal_is_redrawing(model.term))
				assert_false(terminal_is_blank(model.term));
			model_feed(&model, again);
			model_feed(&model, "\033[J\033[?2026l");
			assert_words_once(&model);
		}
	}
}

static void a_redraw_may_take_several_updates_and_resizes(void **state)
{
	auto_free char *answer = wrapped_answer(40, 0, "\r\n");
	size_t half = strlen(answer) / 2;
	auto_model struct model model;

	model_init(&model, 40, 10, false);
	model_feed(&model, answer);
	terminal_resize(model.term, 50, 10);
	model_feed(&model, SYNC("\033[H\033[J"));
	terminal_resize(model.term, 60, 12);
	model_feed_pieces(&model, answer, half, SIZE_MAX);
	model_feed(&model, SYNC(""));
	assert_true(terminal_is_redrawing(model.term));
	terminal_resize(model.term, 45, 14);
	model_feed(&model, answer + half);
	model_feed(&model, SYNC(""));
	assert_false(terminal_is_redrawing(model.term));
	assert_words_once(&model);
}

static void a_footer_that_a_resize_pushed_into_the_log_doubles_no_text(void **state)
{
	auto_free char *answer = wrapped_answer(40, 0, "\r\n");
	auto_model struct model model;

	model_init(&model, 40, 10, false);
	model_feed(&model, answer);
	model_feed(&model, "old footer\r\n\r\n>");
	terminal_resize(model.term, 40, 2);
	model_feed(&model, "\033[H\033[2J");
	model_feed(&model, answer);
	model_feed(&model, "new footer\r\n\r\n>");

	auto_free char *log = model_log(&model);

	assert_string_equal(strstr(log, "w299"), "w299\nold footer\nnew footer\n\n>\n");
}

static void a_clear_after_a_resize_loses_nothing(void **state)
{
	static const struct example examples[] = {
		{ "\033[H\033[2J", "one\ntwo\nthree\nfour\n" },
		{ "\033[H\033[2Jtwo", "one\ntwo\nthree\nfour\ntwo\n" },
		{ "\033[H\033[2Jother", "one\ntwo\nthree\nfour\nother\n" },
		{ "\033[H\033[2K\n\033[J", "one\ntwo\nthree\nfour\n" },
		{ "\033[H\033[4B\r\nfive", "one\ntwo\nthree\nfour\n\nfive\n" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_model struct model model;

		model_init(&model, 10, 5, false);
		model_feed(&model, "one\r\ntwo\r\nthree\r\nfour");
		terminal_resize(model.term, 12, 5);
		model_feed(&model, examples[i].input);
		assert_made(model_log(&model), examples[i].expected);
	}
}

static void rows_below_the_cursor_stay_in_the_log_unless_redrawn(void **state)
{
	static const struct example examples[] = {
		{ "", "a\nb\nc\nd\ne\nf\n" },
		{ "\033[KB", "a\nB\nc\nd\ne\nf\n" },
		{ "\033[B\nend\r\n\n\n", "a\nb\nc\nd\ne\nf\nend\n" },
		{ "\033[?1049h\033[J1\n\n\n\n\033[?1049l", "a\nb\nc\nd\ne\nf\n" },
		{ "\033[H\033[2Jother", "a\nb\nc\nd\ne\nf\nother\n" },
		{ "\033cother", "a\nb\nc\nd\ne\nf\nother\n" },
		/* Ways to draw a footer again. */
		{ "\033[Jb\r\nfooter", "a\nb\nfooter\n" },
		{ "b\033[K\r\nfooter", "a\nb\nfooter\n" },
		{ "\033[B\033[2Kfooter", "a\nb\nfooter\n" },
		{ SYNC("b\r\nfooter"), "a\nb\nfooter\n" },
		{ "\033[H\033[2Ja\r\nb\r\nc\r\nd\r\ne\r\nf", "a\nb\nc\nd\ne\nf\n" },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_model struct model model;

		model_init(&model, 10, 8, false);
		model_feed(&model, "a\r\nb\r\nc\r\nd\r\ne\r\nf\r\033[4A");
		terminal_resize(model.term, 8, 5);
		terminal_resize(model.term, 12, 9);
		terminal_resize(model.term, 9, 3);
		assert_made(model_screen(&model, false), "a\nb\nc\n");
		model_feed(&model, examples[i].input);
		assert_made(model_log(&model), examples[i].expected);
	}
}

static void a_resize_keeps_the_runs_of_a_program_that_reprints_regularly(void **state)
{
	static const char run[] = "\033[H\033[2Jrun\r\nok\r\n";
	static const struct {
		int ms;
		bool resized, logged;
	} runs[] = {
		{ 0, false, true },    { 400, false, true },  { 810, true, true },
		{ 1200, true, true },  { 1350, true, false }, { 1500, true, false },
		{ 1650, true, false }, { 2050, false, true }, { 2450, true, true },
	};
	auto_buffer struct buffer expected = { 0 };
	auto_model struct model model;

	model_init(&model, 10, 5, false);
	for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
		if (runs[i].resized)
			terminal_resize(model.term, 11 + (int)i, 5);
		terminal_feed(model.term, run, strlen(run), 1000000 + runs[i].ms);
		buffer_add_text(&expected, runs[i].logged ? "run\nok\n" : "");
		assert_made(model_log(&model), expected.data);
	}
}

static void a_wider_alternate_screen_shows_what_a_narrower_one_hid(void **state)
{
	auto_model struct model model;

	model_init(&model, 8, 2, false);
	model_feed(&model, "\033[?1049habc\u65e5def");
	terminal_resize(model.term, 4, 2);
	assert_made(model_screen(&model, false), "abc\n");
	terminal_resize(model.term, 4, 3);
	terminal_resize(model.term, 9, 3);
	assert_made(model_screen(&model, false), "abc\u65e5def\n");
	terminal_resize(model.term, 4, 3);
	model_feed(&model, "\r\033[Kx");
	terminal_resize(model.term, 9, 3);
	assert_made(model_screen(&model, false), "x\n");
}

static void a_line_keeps_the_time_it_was_written(void **state)
{
	auto_buffer struct buffer shown = { 0 };
	auto_model struct model model;

	model_init(&model, 10, 2, false);
	terminal_feed(model.term, "early\r\n", 7, 1000);
	terminal_feed(model.term, "late\r\n", 6, 9000);
	assert_int_equal(text_log_render(model.log.data, model.log.len, true, NULL, &shown), 1000);
	assert_string_equal(shown.data, "early\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(draws),
		cmocka_unit_test(any_split_gives_the_same),
		cmocka_unit_test(colours_read_the_same_whole_and_byte_by_byte),
		cmocka_unit_test(an_endless_string_is_dropped),
		cmocka_unit_test(links_and_clusters_outlive_their_pools),
		cmocka_unit_test(a_query_gets_one_answer),
		cmocka_unit_test(the_status_query_is_always_ours),
		cmocka_unit_test(only_reads_and_transfers_are_dropped),
		cmocka_unit_test(exactly_what_was_set_is_restored_and_undone),
		cmocka_unit_test(logs_lines_as_they_were_seen),
		cmocka_unit_test(resizes_and_reprints_log_nothing_twice),
		cmocka_unit_test(a_gap_made_by_a_cursor_move_survives_any_width),
		cmocka_unit_test(every_way_to_redraw_logs_each_word_once),
		cmocka_unit_test(a_redraw_may_take_several_updates_and_resizes),
		cmocka_unit_test(a_footer_that_a_resize_pushed_into_the_log_doubles_no_text),
		cmocka_unit_test(a_clear_after_a_resize_loses_nothing),
		cmocka_unit_test(rows_below_the_cursor_stay_in_the_log_unless_redrawn),
		cmocka_unit_test(a_resize_keeps_the_runs_of_a_program_that_reprints_regularly),
		cmocka_unit_test(a_wider_alternate_screen_shows_what_a_narrower_one_hid),
		cmocka_unit_test(a_line_keeps_the_time_it_was_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
