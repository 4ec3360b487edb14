/* modes.c - set, query, restore and reset terminal modes from one table. */
#include "sessions/terminal/modes.h"

#include <string.h>

/* Mouse tracking modes are exclusive: the last one set wins, and resetting any turns it off. */
enum {
	MOUSE_FIRST = 1 << 7,
	MOUSE_ANY = 15 << 7,
};

/* A mode's flag is the bit at its index. */
static const struct {
	char prefix;
	bool default_on;
	uint16_t number;
} mode_table[] = {
	{ '?', false, 6 },    { '?', true, 7 },     { 0, false, 4 },
	{ 0, false, 20 },     { '?', true, 25 },    { '?', false, 2026 },
	{ '?', false, 2027 }, { '?', false, 9 }, /* the mouse: presses */
	{ '?', false, 1000 },                    /* and releases */
	{ '?', false, 1002 },                    /* and drags */
	{ '?', false, 1003 },                    /* and all motion */
	{ '?', false, 1 },                       /* application cursor keys */
	{ '?', false, 5 },                       /* reverse video */
	{ '?', false, 12 },                      /* a blinking cursor */
	{ '?', false, 40 },                      /* DECCOLM is allowed */
	{ '?', false, 45 },                      /* reverse wrap within a line */
	{ '?', false, 1045 },                    /* and across lines */
	{ '?', false, 1004 },                    /* focus reports */
	{ '?', false, 1005 },                    /* four encodings of the mouse */
	{ '?', false, 1015 }, { '?', false, 1006 }, { '?', false, 1016 },
	{ '?', false, 1007 }, /* the wheel as cursor keys */
	{ '?', false, 2004 }, /* bracketed paste */
	{ '?', false, 2031 }, /* reports of the colour scheme */
	{ '?', false, 2048 }, /* reports of the size */
};

static const struct {
	uint16_t bit;
	const char *undo;
} resets[] = {
	{ DIRTY_SGR, "\033[0m" },
	{ DIRTY_LINK, "\033]8;;\033\\" },
	{ DIRTY_CHARSET, "\033(B\033)B\017" },
	{ DIRTY_PROTECTION, "\033[0\"q" },
	{ DIRTY_PALETTE, "\033]104\033\\" },
	{ DIRTY_PROGRESS, "\033]9;4;0\033\\" },
	{ DIRTY_STATUS, "\033]7501;state=clear\033\\" },
};

static int find(char prefix, int number)
{
	for (size_t i = 0; i < ARRAY_LEN(mode_table); i++)
		if (mode_table[i].number == number && mode_table[i].prefix == prefix)
			return (int)i;
	return -1;
}

void modes_set(struct modes *modes, char prefix, int number, bool on)
{
	int index = find(prefix, number);

	if (index < 0)
		return;

	uint32_t flag = 1U << index;

	if (flag & MOUSE_ANY)
		modes->flags &= ~(MOUSE_ANY & -(on ? flag : MOUSE_FIRST));
	modes->flags =
		on != mode_table[index].default_on ? modes->flags | flag : modes->flags & ~flag;
}

int modes_get(const struct modes *modes, char prefix, int number)
{
	int index = find(prefix, number);

	if (prefix && (number == 47 || number == 1047 || number == 1049))
		return modes->alternate != 0;
	return index < 0 ? -1 : (int)(modes->flags >> index & 1) != mode_table[index].default_on;
}

static void push_keys(struct key_stack *stack, uint8_t flags)
{
	if (stack->depth == MODES_KEY_STACK_MAX - 1)
		memmove(stack->flags + 1, stack->flags + 2, --stack->depth);
	stack->flags[++stack->depth] = flags;
}

static void pop_keys(struct key_stack *stack, int count)
{
	for (; count && stack->depth; count--)
		stack->flags[stack->depth--] = 0;
	if (count)
		stack->flags[0] = 0;
}

void modes_apply_kitty_keys(struct modes *modes, const struct csi *csi)
{
	struct key_stack *stack = &modes->keys[modes->alternate != 0];
	uint8_t flags = csi->params[0] & 31, *top = &stack->flags[stack->depth];
	int how = csi_param(csi, 1, 1);

	if (csi->prefix == '>')
		push_keys(stack, flags);
	else if (csi->prefix == '<')
		pop_keys(stack, csi_param(csi, 0, 1));
	else
		*top = how == 2 ? *top | flags : how == 3 ? *top & ~flags : flags;
}

int modes_key_flags(const struct modes *modes)
{
	const struct key_stack *stack = &modes->keys[modes->alternate != 0];

	return stack->flags[stack->depth];
}

static void switch_keys(struct key_stack *from, const struct key_stack *to, struct buffer *out)
{
	if (memcmp(from, to, sizeof(*to)) == 0)
		return;
	if (from->depth)
		buffer_printf(out, "\033[<%du", from->depth);
	if (from->flags[0] != to->flags[0])
		buffer_printf(out, "\033[=%d;1u", to->flags[0]);
	for (int i = 1; i <= to->depth; i++)
		buffer_printf(out, "\033[>%du", to->flags[i]);
	*from = *to;
}

/* Each screen has its own kitty key stack, which can be changed only while it is active. */
static void switch_screen(struct modes *from, const struct modes *to, struct buffer *out)
{
	if (from->alternate && from->alternate != to->alternate) {
		switch_keys(&from->keys[1], &(struct key_stack){ 0 }, out);
		buffer_printf(out, "\033[?%dl", from->alternate);
		from->alternate = 0;
	}
	if (!from->alternate)
		switch_keys(&from->keys[0], &to->keys[0], out);
	if (to->alternate && !from->alternate)
		buffer_printf(out, "\033[?%dh", to->alternate);
	if (to->alternate)
		switch_keys(&from->keys[1], &to->keys[1], out);
	from->alternate = to->alternate;
}

static void write_flags(uint32_t flags, bool on, struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_LEN(mode_table); i++)
		if (flags >> i & 1)
			buffer_printf(out, "\033[%s%d%c", mode_table[i].prefix ? "?" : "",
				      mode_table[i].number,
				      on != mode_table[i].default_on ? 'h' : 'l');
}

static void switch_flags(struct modes *from, const struct modes *to, struct buffer *out)
{
	uint32_t changed = from->flags ^ to->flags;

	if (changed & MOUSE_ANY)
		changed |= MOUSE_ANY;
	write_flags(changed & from->flags, false, out);
	write_flags(changed & to->flags, true, out);
	from->flags = to->flags;
}

static void switch_settings(struct modes *from, const struct modes *to, struct buffer *out)
{
	if (from->keypad != to->keypad)
		buffer_add_text(out, to->keypad ? "\033=" : "\033>");
	if (from->modify_other_keys != to->modify_other_keys)
		buffer_printf(out, "\033[>4;%dm", to->modify_other_keys);
	if (from->cursor_shape != to->cursor_shape)
		buffer_printf(out, "\033[%d q", to->cursor_shape);
	for (int i = 0; i < (int)ARRAY_LEN(to->colours); i++) {
		if (strcmp(from->colours[i], to->colours[i]) == 0)
			continue;
		if (*to->colours[i])
			buffer_printf(out, "\033]%d;%s\033\\", 10 + i, to->colours[i]);
		else
			buffer_printf(out, "\033]%d\033\\", 110 + i);
	}
	from->keypad = to->keypad;
	from->modify_other_keys = to->modify_other_keys;
	from->cursor_shape = to->cursor_shape;
	memcpy(from->colours, to->colours, sizeof(to->colours));
}

/* Both resets move the cursor, so save and restore it around them. */
static void reset_layout(unsigned dirty, int cols, struct buffer *out)
{
	if (dirty & DIRTY_REGION)
		buffer_add_text(out, "\0337\033[r\0338");
	if (dirty & DIRTY_TABS) {
		buffer_add_text(out, "\0337\033[3g");
		for (int x = TAB_WIDTH; x < cols; x += TAB_WIDTH)
			buffer_printf(out, "\033[%dG\033H", x + 1);
		buffer_add_text(out, "\0338");
	}
}

void modes_switch(struct modes *from, const struct modes *to, int cols, struct buffer *out)
{
	unsigned stale = from->dirty & ~to->dirty;

	reset_layout(stale, cols, out);
	switch_screen(from, to, out);
	switch_flags(from, to, out);
	switch_settings(from, to, out);
	for (size_t i = 0; i < ARRAY_LEN(resets); i++)
		if (stale & resets[i].bit)
			buffer_add_text(out, resets[i].undo);
	from->dirty = to->dirty;
}
