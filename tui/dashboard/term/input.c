/* input.c - read keys, pastes and mouse events through ncurses, and name keys. */
#include "tui/dashboard/term/input.h"

#include <stdio.h>
#include <string.h>

#include "core/base/ctrl_key.h"
#include "core/base/text.h"
#include "sessions/terminal/input/keys.h"
#include "tui/dashboard/term/ncurses_load.h"

/* How long to wait for the rest of an escape sequence. */
#define ESCAPE_DELAY_MS 10
/* Ends a paste whose end marker never arrives. */
#define PASTE_GAP_MS 1000

enum {
	CODE_PASTE_START = KEY_MAX + 1000,
	CODE_PASTE_END,
};

static const struct {
	int key, code;
	const char *name;
} named_keys[] = {
	{ INPUT_ENTER, KEY_ENTER, "Enter" },
	{ INPUT_TAB, 0, "Tab" },
	{ INPUT_ESCAPE, 0, "Esc" },
	{ ' ', 0, "Space" },
	{ INPUT_BACKSPACE, KEY_BACKSPACE, "Backspace" },
	{ INPUT_UP, KEY_UP, "Up" },
	{ INPUT_DOWN, KEY_DOWN, "Down" },
	{ INPUT_LEFT, KEY_LEFT, "Left" },
	{ INPUT_RIGHT, KEY_RIGHT, "Right" },
	{ INPUT_HOME, KEY_HOME, "Home" },
	{ INPUT_END, KEY_END, "End" },
	{ INPUT_PAGE_UP, KEY_PPAGE, "PageUp" },
	{ INPUT_PAGE_DOWN, KEY_NPAGE, "PageDown" },
	{ INPUT_DELETE, KEY_DC, "Delete" },
	{ INPUT_BACK_TAB, KEY_BTAB, "Shift-Tab" },
};

static int64_t pasting_until_ms;

void input_open(void)
{
	nc.keypad(*nc.stdscr, TRUE);
	nc.nodelay(*nc.stdscr, TRUE);
	if (!getenv("ESCDELAY"))
		nc.set_escdelay(ESCAPE_DELAY_MS);
	nc.define_key(KEYS_PASTE_START, CODE_PASTE_START);
	nc.define_key(KEYS_PASTE_END, CODE_PASTE_END);
	nc.mouseinterval(0);
	/* After an event that is masked out, ncurses waits for the next key, nodelay or not. */
	nc.mousemask(ALL_MOUSE_EVENTS | REPORT_MOUSE_POSITION, NULL);
}

/* ncurses joins a press and a release that it reads together, whatever the mouseinterval. */
static int mouse_key(mmask_t state)
{
	if (state &
	    (BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED | BUTTON1_TRIPLE_CLICKED))
		return INPUT_CLICK;
	if (state & BUTTON4_PRESSED)
		return INPUT_WHEEL_UP;
	return state & BUTTON5_PRESSED ? INPUT_WHEEL_DOWN : 0;
}

/* One KEY_MOUSE stands for all the events that arrived together, which come newest first. */
static void read_mouse(struct input *input)
{
	MEVENT event;

	while (nc.getmouse(&event) == OK) {
		if (input->key)
			continue;
		input->key = mouse_key(event.bstate);
		input->x = event.x;
		input->y = event.y;
	}
}

static void add_bytes(struct input *input, const char *bytes)
{
	size_t len = strlen(input->bytes);

	snprintf(input->bytes + len, sizeof(input->bytes) - len, "%s", bytes);
}

/* Adds what ncurses has read as `value`. */
static void add_read(struct input *input, int kind, wint_t value)
{
	auto_free char *sequence = kind == KEY_CODE_YES ? nc.keybound((int)value, 0) : NULL;
	auto_buffer struct buffer text = { 0 };

	if (kind == OK && value < INPUT_SPECIAL)
		text_encode(&text, value);
	add_bytes(input, sequence ?: buffer_text(&text));
}

static void read_code(int code, struct input *input)
{
	for (size_t i = 0; i < ARRAY_LEN(named_keys); i++)
		if (named_keys[i].code == code)
			input->key = named_keys[i].key;
	if (code >= KEY_F(1) && code <= KEY_F(12)) {
		input->key = INPUT_F1 + code - KEY_F(1);
	} else if (code == KEY_MOUSE) {
		read_mouse(input);
	} else if (code == CODE_PASTE_START || code == CODE_PASTE_END) {
		input->key = code == CODE_PASTE_END ? INPUT_PASTE_END : INPUT_PASTE_START;
		pasting_until_ms = code == CODE_PASTE_END ? 0 : units_monotonic_ms() + PASTE_GAP_MS;
	} else if (!input->key || input->pasted) {
		add_read(input, KEY_CODE_YES, code);
		if (!input->key && *input->bytes)
			input->key = INPUT_OTHER;
	}
}

/*
 * Reads what follows ESC: nothing, an Alt key, or a sequence that terminfo lacks. Read as separate
 * keys, those would close a dialog and then run as commands.
 */
static int read_escaped(struct input *input)
{
	wint_t next;
	int kind = nc.get_wch(&next), byte = ' ';

	if (kind == ERR)
		return INPUT_ESCAPE;
	add_bytes(input, "\033");
	if (kind == KEY_CODE_YES &&
	    (next == KEY_MOUSE || next == CODE_PASTE_START || next == CODE_PASTE_END)) {
		nc.ungetch((int)next);
		return INPUT_OTHER;
	}
	add_read(input, kind, next);
	if (kind == OK && next == INPUT_ESCAPE)
		return INPUT_ESCAPE;
	if (kind == KEY_CODE_YES ? next == KEY_BACKSPACE : next == INPUT_BACKSPACE)
		return INPUT_CTRL('w');
	while (kind == OK && (next == '[' || next == 'O') && byte >= ' ' && byte < '@' &&
	       (byte = nc.getch()) != ERR)
		add_read(input, byte < KEY_MIN ? OK : KEY_CODE_YES, byte);
	return INPUT_OTHER;
}

static void read_character(wint_t character, struct input *input)
{
	if (character == '\n' || character == '\b') {
		input->key = character == '\n' ? INPUT_ENTER : INPUT_BACKSPACE;
		add_read(input, OK, character);
	} else if (character == INPUT_ESCAPE) {
		input->key = read_escaped(input);
	} else if (character < INPUT_SPECIAL) { /* libc also decodes values above U+10FFFF */
		input->key = (int)character ?: INPUT_OTHER;
	}
}

bool input_read(struct input *input)
{
	wint_t read;
	int kind = nc.get_wch(&read);

	*input = (struct input){ .pasted = units_monotonic_ms() < pasting_until_ms };
	if (kind == ERR)
		return false;
	if (input->pasted)
		pasting_until_ms = units_monotonic_ms() + PASTE_GAP_MS;
	if (kind == KEY_CODE_YES)
		read_code((int)read, input);
	else
		read_character(read, input);
	return true;
}

bool input_is_newline(const struct input *input)
{
	static const char *const forms[] = { "\n", "\033\r", "\033\n", "\033[13;2u",
					     "\033[27;2;13~" };

	for (size_t i = 0; i < ARRAY_LEN(forms); i++)
		if (text_equal(input->bytes, forms[i]))
			return true;
	return false;
}

bool input_is_text(int key)
{
	return key >= ' ' && key < INPUT_SPECIAL && (key < 0x7f || key >= 0xa0);
}

struct label input_name(int key)
{
	auto_buffer struct buffer name = { 0 };
	struct label label;

	for (size_t i = 0; i < ARRAY_LEN(named_keys); i++)
		if (named_keys[i].key == key)
			buffer_add_text(&name, named_keys[i].name);
	if (key >= INPUT_F1)
		buffer_printf(&name, "F%d", key - INPUT_F1 + 1);
	else if (!name.len && key < ' ')
		buffer_printf(&name, "Ctrl-%c", key + '@');
	else if (!name.len)
		text_encode(&name, key);
	snprintf(label.text, sizeof(label.text), "%s", buffer_text(&name));
	return label;
}

int input_parse(const char *name)
{
	uint32_t character;
	int control = ctrl_key_parse(name);

	if (*name && text_decode(name, strlen(name), &character) == strlen(name))
		return (int)character;
	for (size_t i = 0; i < ARRAY_LEN(named_keys); i++)
		if (strcasecmp(name, named_keys[i].name) == 0)
			return named_keys[i].key;
	for (int key = INPUT_F1; key <= INPUT_F12; key++)
		if (strcasecmp(name, input_name(key).text) == 0)
			return key;
	return MAX(control, 0);
}
