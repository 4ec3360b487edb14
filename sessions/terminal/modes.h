/* modes.h - a terminal's modes, and the sequences that change one set of modes to another. */
#pragma once

#include "core/base/buffer.h"
#include "sessions/terminal/csi.h"

/* The default distance between tab stops. */
#define TAB_WIDTH 8
#define MODES_KEY_STACK_MAX 15
#define MODES_COLOUR_MAX 24

/* The modes that affect the model itself. A set bit means "differs from the default". */
enum {
	MODE_ORIGIN = 1 << 0,
	MODE_NO_WRAP = 1 << 1,
	MODE_INSERT = 1 << 2,
	MODE_NEWLINE = 1 << 3,
	MODE_HIDDEN_CURSOR = 1 << 4,
	MODE_SYNCHRONISED = 1 << 5,
	MODE_GRAPHEMES = 1 << 6,
};

/* Other state that must be reset on detach. Only `paint_screen` can restore it. */
enum {
	DIRTY_SGR = 1 << 0,
	DIRTY_LINK = 1 << 1,
	DIRTY_CHARSET = 1 << 2,
	DIRTY_REGION = 1 << 3,
	DIRTY_TABS = 1 << 4,
	DIRTY_PALETTE = 1 << 5,
	DIRTY_PROGRESS = 1 << 6,
	DIRTY_STATUS = 1 << 7,
	DIRTY_PROTECTION = 1 << 8,
};

/* The kitty keyboard protocol's stack of flags. The active entry is at `depth`. */
struct key_stack {
	uint8_t depth;
	uint8_t flags[MODES_KEY_STACK_MAX];
};

/* All zeroes is the default state. There is no padding, so memcmp can compare two. */
struct modes {
	uint32_t flags;
	uint16_t dirty;
	uint16_t alternate; /* 0, or the mode that chose the alternate screen */
	uint16_t cursor_shape;
	uint8_t modify_other_keys; /* xterm's modifyOtherKeys */
	bool keypad;
	struct key_stack keys[2];          /* of the main and the alternate screen */
	char colours[3][MODES_COLOUR_MAX]; /* OSC 10, 11 and 12: text, background and cursor */
};

/* `prefix` is '?' or 0. Unknown modes are ignored, and read as -1. */
void modes_set(struct modes *modes, char prefix, int number, bool on);
int modes_get(const struct modes *modes, char prefix, int number);

/* Applies CSI > u, CSI < u or CSI = u. */
void modes_apply_kitty_keys(struct modes *modes, const struct csi *csi);
int modes_key_flags(const struct modes *modes);

/* Appends only the sequences needed to change `*from` to `to`, and updates `*from`. */
void modes_switch(struct modes *from, const struct modes *to, int cols, struct buffer *out);
