/* model.c - a terminal model for tests, and a generator of output for it. */
#include "tests/support/model.h"

#include <string.h>

#include "sessions/terminal/text_log.h"

static void read_log(void *owner, size_t len, struct buffer *out)
{
	const struct buffer *ring = &((struct model *)owner)->ring;

	len = MIN(len, ring->len);
	buffer_add(out, buffer_text(ring) + ring->len - len, len);
}

void model_init(struct model *model, int cols, int rows, bool attached)
{
	*model = (struct model){ .term = terminal_new(cols, rows) };
	*terminal_sinks(model->term) = (struct terminal_sinks){
		.controller = attached ? &model->controller : NULL,
		.others = attached ? &model->others : NULL,
		.answers = &model->answers,
		.log = &model->log,
		.read_log = read_log,
		.owner = model,
	};
}

void model_done(struct model *model)
{
	terminal_free(model->term);
	buffer_done(&model->log);
	buffer_done(&model->ring);
	buffer_done(&model->answers);
	buffer_done(&model->controller);
	buffer_done(&model->others);
}

static void store(struct model *model)
{
	buffer_add(&model->ring, model->log.data, model->log.len);
	buffer_truncate(&model->log, 0);
}

void model_feed_pieces(struct model *model, const char *bytes, size_t len, size_t piece)
{
	for (size_t at = 0; at < len; at += MIN(piece, len - at)) {
		terminal_feed(model->term, bytes + at, MIN(piece, len - at), 0);
		store(model);
	}
}

void model_feed(struct model *model, const char *text)
{
	model_feed_pieces(model, text, strlen(text), SIZE_MAX);
}

char *model_screen(const struct model *model, bool colour)
{
	struct buffer out = { 0 };

	terminal_text(model->term, colour, &out);
	return buffer_take(&out);
}

char *model_log(struct model *model)
{
	auto_buffer struct buffer all = { 0 };
	struct buffer out = { 0 };

	terminal_flush_log(model->term);
	store(model);
	buffer_add(&all, model->ring.data, model->ring.len);
	terminal_unlogged(model->term, &all);
	text_log_render(all.data, all.len, false, NULL, &out);
	return buffer_take(&out);
}

char *model_paint(struct model *model, enum paint_mode how)
{
	struct terminal_shape shape = terminal_geometry(model->term);
	struct paint_target canvas = { .cols = shape.cols, .rows = shape.rows };
	struct buffer out = { 0 };

	paint_screen(model->term, &canvas, how, &out);
	return buffer_take(&out);
}

/*
 * In a piece, X is a column, Y a row, N a small count, B a byte and W a word, each after '%'.
 * Where xterm.js departs from xterm, a piece keeps clear: it restores a cursor before anything
 * scrolls, moves only by CUP in origin mode, and cancels a pending wrap by CUF before some
 * controls. Its alternate screen has a region and tab stops of its own.
 */
static const char *const pieces[] = {
	"%W",
	"%W ",
	"%W %W %W ",
	"%W%W%W%W%W%W",
	"caf\u00e9 ",
	"e\u0301",
	"\u2500\u2502",
	"\r\n",
	"\r\n",
	"\n",
	"\r",
	"\b",
	"\t",
	"\033D",
	"\033E",
	"\033M",
	"\033[C\0337\033[%Y;%XH\033[3%Nm\0338",
	"\033[%Y;%XH",
	"\033[%Y;%XH",
	"\033[%NA",
	"\033[%NB",
	"\033[%NC",
	"\033[%ND",
	"\033[%NE",
	"\033[%NF",
	"\033[%XG",
	"\033[%Yd",
	"\033[%Na",
	"\033[%Ne",
	"\033[%X`",
	"\033[%NI",
	"\033[C\033[%NZ",
	"\033[C\033H",
	"\033[C\033[g",
	"\033[K",
	"\033[C\033[1K",
	"\033[C\033[2K",
	"\033[J",
	"\033[D\033[1J",
	"\033[%NX",
	"\033[%NP",
	"\033[%N@",
	"x\033[%Xb",
	"\033[C\033[%NL",
	"\033[C\033[%NM",
	"\033[%NS",
	"\033[49m\033[%NT",
	"\033[%N @",
	"\033[%N A",
	"\033[C\033[%N'}",
	"\033[C\033[%N'~",
	"\033[1\"q%W\033[0\"q",
	"\033[?K",
	"\033[C\033[?1K",
	"\033[C\033[?2K",
	"\033[?J",
	"\033[C\033[?2J",
	"\033[?45h\r%W%W%W%W%W%W%W%W\b\033[?45l",
	"\033[%Y;%Yr",
	"\033[r",
	"\033[?6h\033[%Y;%XH%W\033[?6l",
	"\033[4h%W\033[4l",
	"\033[?7l%W%W%W%W%W%W%W%W\033[?7h",
	"\033(0lqk\033(B",
	"\033[m",
	"\033[0m",
	"\033[1m",
	"\033[2;3m",
	"\033[4m",
	"\033[4:3m",
	"\033[5;7m",
	"\033[9;53m",
	"\033[22;24;27m",
	"\033[3%Nm",
	"\033[4%Nm",
	"\033[9%Nm",
	"\033[10%Nm",
	"\033[39;49m",
	"\033[38;5;%Bm",
	"\033[48:5:%Bm",
	"\033[38;2;%B;%B;%Bm",
	"\033[48:2::%B:%B:%Bm",
	"\033[58;5;%Bm",
	"\033]0;%W\a",
};

/* These hide what came before. */
static const char *const rare_pieces[] = { "\033[r\033[?1049h\033[2J\033[3g", "\033[C\033[2J",
					   "\033[m\033[r\033#8" };

static void expand(const char *piece, unsigned *seed, int cols, int rows, struct buffer *out)
{
	for (; *piece; piece++) {
		if (*piece != '%') {
			buffer_add_byte(out, *piece);
			continue;
		}

		char kind = *++piece;
		int most = kind == 'X' ? cols : kind == 'Y' ? rows : kind == 'B' ? 255 : 7;
		int number = 1 + rand_r(seed) % most;

		if (kind != 'W')
			buffer_printf(out, "%d", number);
		while (kind == 'W' && number--)
			buffer_add_byte(out, (char)('a' + rand_r(seed) % 26));
	}
}

void model_generate(unsigned seed, int count, int cols, int rows, struct buffer *out)
{
	for (int i = 0; i < count; i++) {
		if (rand_r(&seed) % 100 == 0)
			buffer_add_text(out, rare_pieces[rand_r(&seed) % ARRAY_LEN(rare_pieces)]);
		expand(pieces[rand_r(&seed) % ARRAY_LEN(pieces)], &seed, cols, rows, out);
	}
}

void model_generate_prose(unsigned seed, struct buffer *out)
{
	/* One for each seed, because xterm.js mixes up different clusters when it rewraps. */
	static const char *const clusters[] = { "e\u0301", "\U0001f44d\U0001f3fd", "\u26a0\ufe0f",
						"\U0001f469\u200d\U0001f4bb",
						"\U0001f1ef\U0001f1f5" };
	const char *const words[] = {
		"word",
		" and",
		"\u65e5\u672c\u8a9e",
		"\U0001f600",
		clusters[seed % ARRAY_LEN(clusters)],
		"\033[31mred\033[m",
		"0123456789012345",
		"\033[7m   \033[m",
		"\033[1;4;34m!\033[m",
		".\r\n",
		".\r\n\r\n",
	};

	for (int count = 10 + rand_r(&seed) % 90; count; count--)
		buffer_add_text(out, words[rand_r(&seed) % ARRAY_LEN(words)]);
}
