/* input.h - keys, pasted text and mouse events from the terminal. */
#pragma once

#include "core/base/units.h"

#define INPUT_CTRL(letter) ((letter)&0x1f)

/* A key is a Unicode character or one of these. */
enum {
	INPUT_TAB = '\t',
	INPUT_ENTER = '\r',
	INPUT_ESCAPE = 0x1b,
	INPUT_BACKSPACE = 0x7f,

	INPUT_SPECIAL = 0x110000,
	INPUT_UP = INPUT_SPECIAL,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_HOME,
	INPUT_END,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_DELETE,
	INPUT_BACK_TAB,
	INPUT_F1,
	INPUT_F12 = INPUT_F1 + 11,
	INPUT_CLICK,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
	/* These run no action. */
	INPUT_PASTE_START,
	INPUT_PASTE_END,
	INPUT_OTHER, /* a key with no name here: its `bytes`, or NUL if there are none */
};

struct input {
	int key;     /* 0 if unrecognised */
	int x, y;    /* of the mouse */
	bool pasted; /* text for a field, never a command */
	/* What the terminal sent, where `key` does not tell: an Alt key, Ctrl-J, Ctrl-Left. */
	char bytes[32];
};

/* Call after `display_open`. */
void input_open(void);
/* Returns false if no input is waiting. */
bool input_read(struct input *input);

/* "x", "Enter", "Ctrl-L", "F1". Parsing ignores the case of a name, and gives 0 for no key. */
struct label input_name(int key);
int input_parse(const char *name);
bool input_is_text(int key);
/* Ctrl-J, Alt-Enter or Shift-Enter. */
bool input_is_newline(const struct input *input);
