/* keys.c - encode key names in xterm, kitty or modifyOtherKeys form, and classify input. */
#include "sessions/terminal/input/keys.h"

#include <ctype.h>
#include <string.h>

#include "core/base/ctrl_key.h"
#include "sessions/terminal/terminal_private.h"

enum {
	SHIFT = 1,
	ALT = 2,
	CTRL = 4,
};

#define MOUSE_MOTION 32
#define KEY_RELEASE 3
#define LOCKS (64 | 128) /* Caps Lock and Num Lock */

static const struct {
	const char *prefix;
	int bit;
} modifiers[] = {
	{ "ctrl-", CTRL },   { "ctrl+", CTRL }, { "c-", CTRL }, { "^", CTRL },
	{ "alt-", ALT },     { "alt+", ALT },   { "m-", ALT },  { "shift-", SHIFT },
	{ "shift+", SHIFT }, { "s-", SHIFT },
};

/* If `final` is 0, `code` is a character; otherwise they are a CSI's parameter and final byte. */
static const struct key {
	const char *name;
	int code;
	char final;
} named_keys[] = {
	{ "enter", '\r', 0 }, { "return", '\r', 0 },  { "tab", '\t', 0 },      { "esc", ESC, 0 },
	{ "escape", ESC, 0 }, { "space", ' ', 0 },    { "backspace", 127, 0 }, { "bspace", 127, 0 },
	{ "up", 1, 'A' },     { "down", 1, 'B' },     { "right", 1, 'C' },     { "left", 1, 'D' },
	{ "home", 1, 'H' },   { "end", 1, 'F' },      { "insert", 2, '~' },    { "delete", 3, '~' },
	{ "pageup", 5, '~' }, { "pagedown", 6, '~' }, { "pgup", 5, '~' },      { "pgdn", 6, '~' },
	{ "f1", 1, 'P' },     { "f2", 1, 'Q' },       { "f3", 1, 'R' },        { "f4", 1, 'S' },
	{ "f5", 15, '~' },    { "f6", 17, '~' },      { "f7", 18, '~' },       { "f8", 19, '~' },
	{ "f9", 20, '~' },    { "f10", 21, '~' },     { "f11", 23, '~' },      { "f12", 24, '~' },
};

void keys_names(struct strlist *names)
{
	for (size_t i = 0; i < ARRAY_LEN(named_keys); i++)
		strlist_add(names, named_keys[i].name);
}

static int parse_modifier(const char **name)
{
	for (size_t i = 0; i < ARRAY_LEN(modifiers); i++) {
		size_t len = strlen(modifiers[i].prefix);

		if (strncasecmp(*name, modifiers[i].prefix, len) == 0 && (*name)[len]) {
			*name += len;
			return modifiers[i].bit;
		}
	}
	return 0;
}

static bool parse_key(const char *name, struct key *key, int *mods)
{
	*mods = 0;
	for (int bit; (bit = parse_modifier(&name));)
		*mods |= bit;
	for (size_t i = 0; i < ARRAY_LEN(named_keys); i++) {
		*key = named_keys[i];
		if (strcasecmp(name, key->name) == 0)
			return true;
	}
	*key = (struct key){ .code = *mods & CTRL ? tolower((unsigned char)*name) : *name };
	return *name > ' ' && *name < 127 && !name[1];
}

static void encode_function(const struct key *key, int mods, bool application, struct buffer *out)
{
	if (mods)
		buffer_printf(out, "\033[%d;%d%c", key->code, mods + 1, key->final);
	else if (key->final == '~')
		buffer_printf(out, "\033[%d~", key->code);
	else
		buffer_printf(out, "\033%c%c", application || key->final >= 'P' ? 'O' : '[',
			      key->final);
}

static void encode_legacy(int code, int mods, struct buffer *out)
{
	if (mods & ALT)
		buffer_add_byte(out, ESC);
	if (code == '\t' && mods & SHIFT)
		buffer_add_text(out, "\033[Z");
	else if (mods & CTRL && ctrl_key_of(code) >= 0)
		buffer_add_byte(out, (char)ctrl_key_of(code));
	else
		buffer_add_byte(out, (char)(mods & SHIFT ? toupper(code) : code));
}

static void encode_character(const struct modes *modes, int code, int mods, struct buffer *out)
{
	bool chord = mods & ~SHIFT || (mods && !isprint(code));

	if (modes_key_flags(modes) & 1 && chord)
		buffer_printf(out, "\033[%d;%du", code, mods + 1);
	else if (modes_key_flags(modes) & 1 && code == ESC)
		buffer_printf(out, "\033[%du", code);
	else if (modes->modify_other_keys >= 2 && mods && code == '\r')
		buffer_printf(out, "\033[27;%d;%d~", mods + 1, code);
	else
		encode_legacy(code, mods, out);
}

int keys_encode(const struct terminal *term, const char *name, struct buffer *out,
		struct error *err)
{
	struct modes modes = term ? term->modes : (struct modes){ 0 };
	struct key key;
	int mods;

	if (!parse_key(name, &key, &mods)) {
		fail_usage(err, "unknown key: %s", name);
		return fail_hint(err,
				 "keys are a character, enter, tab, esc, space, backspace, up, "
				 "down, left, right, home, end, insert, delete, pageup, "
				 "pagedown or f1 to f12, after any of ctrl-, alt- and shift-");
	}
	if (key.final)
		encode_function(&key, mods, modes_get(&modes, '?', 1), out);
	else
		encode_character(&modes, key.code, mods, out);
	return 0;
}

static bool is_report(const struct csi *csi)
{
	if (csi->prefix == '<')
		return csi->params[0] & MOUSE_MOTION;
	if (csi->prefix || (csi->final && strchr("IORnty", csi->final)))
		return true;
	for (int i = 2; i < csi->count; i++)
		if (!(csi->colons >> (i - 1) & 1) && csi->colons >> i & 1 &&
		    csi->params[i] == KEY_RELEASE)
			return true;
	return false;
}

/* Returns the end of the terminal report at `at`, or NULL if there is none. */
static const char *skip_report(const char *at, const char *end)
{
	struct csi csi;

	if (end - at < 3 || at[0] != ESC)
		return NULL;
	if (at[1] == '[') {
		at = csi_parse(at + 2, end, &csi);
		return at && is_report(&csi) ? at : NULL;
	}
	if (at[1] != ']' && at[1] != 'P' && at[1] != '_')
		return NULL;
	for (at += 2; at < end; at++)
		if (*at == BEL || (*at == '\\' && at[-1] == ESC))
			return at + 1;
	return end;
}

bool keys_is_user_input(const char *bytes, size_t len)
{
	const char *at = bytes;

	while (at && at < bytes + len)
		at = skip_report(at, bytes + len);
	return !at;
}

static bool is_character(int key, int code)
{
	int symbol = key | '@';

	return code == symbol || code == tolower(symbol) || (key == 0 && code == ' ');
}

static bool is_ctrl_alone(int encoded)
{
	return ((encoded - 1) & ~LOCKS) == CTRL;
}

/* CSI code[:shifted[:base]] ; modifiers[:event] u, where `base` is the key in a US layout. */
static bool is_kitty_key(int key, const struct csi *csi)
{
	int codes = 1 + __builtin_ctzll(~(csi->colons >> 1));
	bool released = csi->colons >> (codes + 1) & 1 && csi->params[codes + 1] == KEY_RELEASE;
	int code = codes == 3 && csi->params[0] > 127 ? csi->params[2] : csi->params[0];

	return is_character(key, code) && is_ctrl_alone(csi_param(csi, codes, 1)) && !released;
}

bool keys_is_ctrl(const struct csi *csi, int key)
{
	if (csi->prefix || csi->intermediate)
		return false;
	if (csi->final == 'u')
		return is_kitty_key(key, csi);
	return csi->final == '~' && csi->count == 3 && csi->params[0] == 27 &&
	       is_ctrl_alone(csi->params[1]) && is_character(key, csi->params[2]);
}
