/* glyph.c - write characters to screen cells: ASCII in runs, others one at a time. */
#include "sessions/terminal/glyph.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/char_width.h"
#include "sessions/terminal/screen.h"

/* The DEC line-drawing set, from '`' on. */
static const uint16_t line_drawing[] = {
	0x25c6, 0x2592, 0x2409, 0x240c, 0x240d, 0x240a, 0x00b0, 0x00b1, 0x2424, 0x240b, 0x2518,
	0x2510, 0x250c, 0x2514, 0x253c, 0x23ba, 0x23bb, 0x2500, 0x23bc, 0x23bd, 0x251c, 0x2524,
	0x2534, 0x252c, 0x2502, 0x2264, 0x2265, 0x03c0, 0x2260, 0x00a3, 0x00b7,
};

static char *put_character(char *out, uint32_t character)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*out++ = (char)(leads[more] | character >> (6 * more));
	while (more--)
		*out++ = (char)(0x80 | (character >> (6 * more) & 0x3f));
	return out;
}

char *glyph_text(const struct terminal *term, uint32_t glyph, char *out)
{
	if (glyph < GLYPH_CLUSTER)
		return put_character(out, glyph == GLYPH_ERASED ? ' ' : glyph);
	if (glyph == GLYPH_TAIL)
		return out;
	if (glyph >= GLYPH_DRAWING) {
		uint32_t letter = glyph - GLYPH_DRAWING;

		return put_character(out, letter >= '`' ? line_drawing[letter - '`'] : letter);
	}

	const char *text = string_pool_text(&term->clusters, (int)(glyph - GLYPH_CLUSTER));

	return mempcpy(out, text, strlen(text));
}

static void mark_live(const struct screen_grid *grid, int rows, bool extras, bool *live)
{
	for (int y = 0; grid->store && y < rows; y++) {
		for (int x = 0; x < grid->rows[y].used; x++) {
			uint32_t code = grid->rows[y].codes[x];
			uint32_t number = extras ? code >> CODE_EXTRA_SHIFT
						 : (code & GLYPH_MASK) - GLYPH_CLUSTER;

			if (number <= STRING_POOL_MAX)
				live[number] = true;
		}
	}
}

/* Marks only from the two screens, so no other row may refer to the pool at this point. */
static void collect_garbage(struct terminal *term, struct string_pool *pool)
{
	if (!string_pool_should_sweep(pool))
		return;

	bool live[STRING_POOL_MAX + 1] = { 0 };

	mark_live(&term->main, term->rows, pool == &term->extras, live);
	mark_live(&term->alternate, term->rows, pool == &term->extras, live);
	string_pool_sweep(pool, live);
}

struct glyph_extra glyph_extra(const struct terminal *term, uint32_t code)
{
	int number = (int)(code >> CODE_EXTRA_SHIFT);
	char digits[EXTRA_COLOUR_DIGITS + 1] = "";

	if (!number)
		return (struct glyph_extra){ .link = "" };

	const char *text = string_pool_text(&term->extras, number);
	uint32_t bits = strtoul(memcpy(digits, text, EXTRA_COLOUR_DIGITS), NULL, 16);

	return (struct glyph_extra){ bits & ~EXTRA_PROTECTED, bits & EXTRA_PROTECTED,
				     text + EXTRA_COLOUR_DIGITS };
}

void glyph_update_extra(struct terminal *term)
{
	uint32_t bits = term->cursor.underline | (term->cursor.protected ? EXTRA_PROTECTED : 0);

	term->extra = 0;
	if (!term->link && !bits)
		return;

	auto_free char *text =
		xasprintf("%0*x%s", EXTRA_COLOUR_DIGITS, bits, term->link ? term->link : "");

	collect_garbage(term, &term->extras);
	term->extra = (uint32_t)string_pool_add(&term->extras, text) << CODE_EXTRA_SHIFT;
}

/* Writes a glyph's characters, and returns their number. */
static int decode(const struct terminal *term, uint32_t glyph, uint32_t *characters)
{
	char text[TERMINAL_CLUSTER_MAX];
	size_t len = glyph_text(term, glyph, text) - text;
	int count = 0;

	for (size_t at = 0; at < len;)
		at += text_decode(text + at, len - at, &characters[count++]);
	return count;
}

int glyph_summed_width(const struct terminal *term, uint32_t glyph)
{
	uint32_t characters[TERMINAL_CLUSTER_MAX];
	int width = 0;

	for (int i = decode(term, glyph, characters); i--;)
		width += char_width(characters[i]);
	return width;
}

static enum glyph_joined find_join(const struct terminal *term, uint32_t glyph, bool wide,
				   uint32_t character)
{
	uint32_t characters[TERMINAL_CLUSTER_MAX] = { 0 };
	bool mark = char_width(character) == 0;
	int count = decode(term, glyph, characters);
	uint32_t last = characters[MAX(count - 1, 0)];

	if (term->narrow_emoji && !(term->modes.flags & MODE_GRAPHEMES))
		return mark || (count > 1 && last == CHAR_JOINER) ? GLYPH_JOINED : GLYPH_APART;
	if (char_continues_emoji(characters[0], last, count, character))
		return wide ? GLYPH_JOINED : GLYPH_WIDENED;
	return mark ? GLYPH_JOINED : GLYPH_APART;
}

enum glyph_joined glyph_join(struct terminal *term, struct row *row, int x, uint32_t character)
{
	bool mark = char_width(character) == 0, wide = x > 1 && row_glyph(row, x - 1) == GLYPH_TAIL;

	x -= wide ? 2 : 1;
	if (x < 0)
		return mark ? GLYPH_JOINED : GLYPH_APART;

	uint32_t glyph = row_glyph(row, x);

	if (!mark && glyph < GLYPH_CLUSTER && !char_is_emoji_modifier(character))
		return GLYPH_APART;

	enum glyph_joined joined = find_join(term, glyph, wide, character);

	if (joined == GLYPH_APART)
		return joined;

	char text[TERMINAL_CLUSTER_MAX + 5];
	char *end = put_character(glyph_text(term, glyph, text), character);

	*end = '\0';

	int number =
		end - text <= TERMINAL_CLUSTER_MAX ? string_pool_add(&term->clusters, text) : 0;

	if (number) {
		row_extend(row, x + 1);
		row->codes[x] = (row->codes[x] & ~(uint32_t)GLYPH_MASK) | (GLYPH_CLUSTER + number);
	}
	return joined;
}

static void wrap(struct terminal *term)
{
	cursor_row(term)->wrapped = true;
	term->cursor.x = 0;
	screen_index(term);
}

/* Makes `count` cells at the cursor ready to be overwritten. */
static inline struct row *prepare_cells(struct terminal *term, int count)
{
	struct row *row = cursor_row(term);
	int x = term->cursor.x;

	if (x + count > row->size)
		row_reserve(row, x + count);
	if (x > row->used) {
		row_extend(row, x);
	} else if (x < row->used) {
		row_split(row, x);
		row_split(row, x + count);
	}
	row->used = MAX(row->used, x + count);
	row->logged = 0;
	row->written_ms = term->now_ms;
	return row;
}

static void put_glyph(struct terminal *term, uint32_t glyph, int width)
{
	if (term->cursor.x + width > term->cols) {
		if (!(term->modes.flags & MODE_NO_WRAP)) {
			row_wrap_at(cursor_row(term), term->cursor.x);
			wrap(term);
		} else if (width == 1) {
			term->cursor.x--;
		} else {
			term->cursor.x = term->cols - 1;
			return;
		}
	}
	if (term->modes.flags & MODE_INSERT)
		row_insert(cursor_row(term), term->cursor.x, width, term->cols, 0);

	struct row *row = prepare_cells(term, width);

	for (int i = 0; i < width; i++) {
		row->codes[term->cursor.x + i] = (i ? GLYPH_TAIL : glyph) | term->extra;
		row->styles[term->cursor.x + i] = term->cursor.style;
	}
	term->cursor.x += width;
}

/* Gives the cluster before the cursor a second column. From the last column it must wrap. */
static void widen(struct terminal *term)
{
	struct row *row = cursor_row(term);
	int x = term->cursor.x;

	if (row_glyph(row, x) == GLYPH_TAIL)
		return;
	if (x < term->cols) {
		put_glyph(term, GLYPH_TAIL, 1);
		row->styles[x] = row->styles[x - 1];
	} else if (!(term->modes.flags & MODE_NO_WRAP) && !term->narrow_emoji) {
		put_glyph(term, row_glyph(row, --term->cursor.x), 2);
	}
}

void glyph_write(struct terminal *term, uint32_t character)
{
	if (character < 0x7f) {
		bool drawing = term->cursor.drawing[term->cursor.shifted];

		put_glyph(term, drawing ? GLYPH_DRAWING + character : character, 1);
		term->last_char = character;
		return;
	}
	collect_garbage(term, &term->clusters);

	enum glyph_joined joined = glyph_join(term, cursor_row(term), term->cursor.x, character);

	if (joined == GLYPH_APART) {
		put_glyph(term, character, char_width(character));
		term->last_char = character;
	} else if (joined == GLYPH_WIDENED) {
		widen(term);
	}
}

void glyph_repeat(struct terminal *term, int count)
{
	uint32_t character = term->last_char;

	if (!character)
		return;

	int in_row = term->cols / char_width(character), most = in_row * (term->rows + 1);
	char run[256];

	count = count > most ? most + count % in_row : count;
	if (character > '~') {
		while (count--)
			glyph_write(term, character);
		return;
	}
	memset(run, (int)character, sizeof(run));
	while (count)
		count -= (int)(glyph_write_ascii(term, run, run + MIN(count, (int)sizeof(run))) -
			       run);
}

static inline bool is_printable(char byte)
{
	return (unsigned char)(byte - ' ') < 0x7f - ' ';
}

/* The length of the printable ASCII prefix, up to `max`. Tests eight bytes at a time. */
static inline int printable_len(const char *at, const char *end, int max)
{
	const uint64_t ones = 0x0101010101010101;
	int len = 0;

	for (; len < max && at + len + 8 <= end; len += 8) {
		uint64_t word;

		memcpy(&word, at + len, sizeof(word));
		word = le64toh(word);
		word = (word | (word - ones * ' ') | (word + ones)) & ones * 0x80;
		if (word)
			return MIN(max, len + __builtin_ctzll(word) / 8);
	}
	while (len < max && at + len < end && is_printable(at[len]))
		len++;
	return MIN(len, max);
}

/* The count is fixed so that the compiler vectorises the loops. */
static inline void fill_block(uint32_t *restrict codes, uint64_t *restrict styles,
			      const unsigned char *restrict text, uint32_t extra, uint64_t style)
{
	for (int i = 0; i < ROW_BLOCK; i++)
		codes[i] = text[i] | extra;
#pragma GCC unroll 16
	for (int i = 0; i < ROW_BLOCK; i++)
		styles[i] = style;
}

static inline void put_run(struct terminal *term, const char *at, const char *end, int count)
{
	struct row *row = prepare_cells(term, count);
	const unsigned char *text = (const unsigned char *)at;
	uint32_t *codes = row->codes + term->cursor.x, extra = term->extra;
	uint64_t *styles = row->styles + term->cursor.x, style = term->cursor.style;
	int i = 0;

	/* Cells past `used` are never read, so the last block may overrun into them. */
	term->cursor.x += count;
	if (term->cursor.x == row->used && end - at >= count + ROW_BLOCK)
		for (; i < count; i += ROW_BLOCK)
			fill_block(codes + i, styles + i, text + i, extra, style);
	for (; i < count; i++) {
		codes[i] = text[i] | extra;
		styles[i] = style;
	}
	term->last_char = text[count - 1];
}

const char *glyph_write_ascii(struct terminal *term, const char *at, const char *end)
{
	if (term->modes.flags & (MODE_INSERT | MODE_NO_WRAP) ||
	    term->cursor.drawing[term->cursor.shifted]) {
		while (at < end && is_printable(*at))
			glyph_write(term, *at++);
		return at;
	}
	if (term->cursor.x == term->cols)
		wrap(term);

	int count = printable_len(at, end, term->cols - term->cursor.x);

	put_run(term, at, end, count);
	return at + count;
}
