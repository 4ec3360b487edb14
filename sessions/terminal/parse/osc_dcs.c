/*
 * osc_dcs.c - handle and filter OSC, DCS and APC control strings.
 *
 * These can make the user's terminal act outside the sandbox. Strings that read the clipboard,
 * transfer files or remote-control the terminal emulator are not forwarded to any client.
 */
#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/glyph.h"
#include "sessions/terminal/parse/clipboard_write.h"
#include "sessions/terminal/parse/controls.h"
#include "sessions/terminal/parse/query.h"

#define TITLE_MAX 512
#define LINK_LEN_MAX 2048

static void set_title(struct terminal *term, const char *text)
{
	auto_free char *cut = xstrndup(text, text_whole_len(text, strnlen(text, TITLE_MAX)));

	free(term->title);
	term->title = *cut ? text_sanitise(cut) : NULL;
}

/* `text` is "PARAMETERS;ADDRESS". */
static void set_link(struct terminal *term, const char *text)
{
	const char *address = strchr(text, ';');

	string_set(&term->link,
		   address && address[1] && strlen(text) <= LINK_LEN_MAX ? text : NULL);
	glyph_update_extra(term);
}

static bool is_colour(const char *text)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) || (text[len] && strchr("#:/. ", text[len])))
		len++;
	return !text[len] && len < MODES_COLOUR_MAX;
}

/* A NULL `colour` restores the entry. */
static void set_palette(struct terminal *term, int index, const char *colour)
{
	if (!term->palette && colour)
		term->palette = xcalloc(PALETTE_SIZE, sizeof(*term->palette));
	if (term->palette)
		string_set(&term->palette[index], colour);
}

static int palette_index(const char *text)
{
	char *end;
	long index = strtol(text, &end, 10);

	return end > text && index >= 0 && index < PALETTE_SIZE ? (int)index : -1;
}

static void change_palette(struct terminal *term, const char *text, const char *end)
{
	auto_strlist struct strlist words = { 0 };

	strlist_split(&words, text, ";");
	for (size_t i = 0; i + 1 < words.count; i += 2) {
		int index = palette_index(words.items[i]);

		if (index >= 0 && strcmp(words.items[i + 1], "?") == 0)
			query_colour(term, 4, index, end);
		else if (index >= 0 && is_colour(words.items[i + 1]))
			set_palette(term, index, words.items[i + 1]);
	}
}

static void reset_palette(struct terminal *term, const char *text)
{
	auto_strlist struct strlist words = { 0 };

	strlist_split(&words, text, ";");
	strlist_each (word, &words)
		if (palette_index(word) >= 0)
			set_palette(term, palette_index(word), NULL);
	if (words.count)
		return;
	for (int index = 0; index < PALETTE_SIZE; index++)
		set_palette(term, index, NULL);
	free(take_ptr(&term->palette));
}

static void set_colour(struct terminal *term, int number, const char *colour)
{
	char *slot = memset(term->modes.colours[number - 10], 0, MODES_COLOUR_MAX);

	memcpy(slot, colour, strlen(colour) + 1);
}

/* OSC 10 to 12. Each further argument applies to the next OSC number. */
static void change_colours(struct terminal *term, int number, const char *text, const char *end)
{
	auto_strlist struct strlist words = { 0 };

	strlist_split(&words, text, ";");
	for (size_t i = 0; i < words.count && number <= 12; i++, number++) {
		if (strcmp(words.items[i], "?") == 0)
			query_colour(term, number, 0, end);
		else if (is_colour(words.items[i]))
			set_colour(term, number, words.items[i]);
	}
}

/* ConEmu's commands share OSC 9 with notifications. They start with a number. */
static bool is_conemu_command(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits && (text[digits] == ';' || !text[digits]);
}

/* `text` is "TITLE;BODY". */
static void notify_with_title(struct terminal *term, const char *text)
{
	int title = (int)strcspn(text, ";");
	const char *body = text + title + (text[title] == ';');
	auto_free char *line = xasprintf("%.*s%s%s", title, text, title && *body ? ": " : "", body);

	if (*line)
		program_status_notify(&term->status, line);
}

static void apply_osc(struct terminal *term, int number, const char *text, const char *end)
{
	if (number == 0 || number == 2)
		set_title(term, text);
	else if (number == 8)
		set_link(term, text);
	else if (number == 4)
		change_palette(term, text, end);
	else if (number == 104)
		reset_palette(term, text);
	else if (number >= 10 && number <= 12)
		change_colours(term, number, text, end);
	else if (number >= 110 && number <= 112)
		set_colour(term, number - 100, "");
	else if (number == 9 && skip_prefix(text, "4;") && text[2] == '0')
		term->modes.dirty &= ~DIRTY_PROGRESS;
	else if (number == 9 && skip_prefix(text, "4;"))
		term->modes.dirty |= DIRTY_PROGRESS;
	else if (number == 9 && *text && !is_conemu_command(text))
		program_status_notify(&term->status, text);
	else if (number == 777 && skip_prefix(text, "notify;"))
		notify_with_title(term, skip_prefix(text, "notify;"));
	else if (number == 7501)
		program_status_update(&term->status, text);
}

/* iTerm2's OSC 1337. An inline image is allowed; a file transfer is not. */
static enum route route_iterm(const char *text)
{
	const char *arguments = skip_prefix(text, "File=");

	if (arguments) {
		auto_free char *list = xasprintf(";%.*s;", (int)strcspn(arguments, ":"), arguments);
		const char *first = strstr(list, ";inline=");

		return first && skip_prefix(first, ";inline=1;") && !strstr(first + 1, ";inline=")
			       ? ROUTE_ALL
			       : ROUTE_NONE;
	}
	if (skip_prefix(text, "File") || skip_prefix(text, "MultipartFile") ||
	    skip_prefix(text, "RequestUpload") || skip_prefix(text, "Copy"))
		return ROUTE_NONE;
	return skip_prefix(text, "Report") || skip_prefix(text, "Capabilities") ? ROUTE_CONTROLLER
										: ROUTE_ALL;
}

static enum route route_osc(int number, const char *text)
{
	switch (number) {
	case 52: /* the clipboard */
		return strchr(text, '?') || !clipboard_write_is_safe(text) ? ROUTE_NONE : ROUTE_ALL;
	case 5522: /* kitty's clipboard, whose writes come in pieces that cannot be judged */
	case 5113: /* kitty's file transfer */
		return ROUTE_NONE;
	case 1337:
		return route_iterm(text);
	case 0:
	case 1:
	case 2:
	case 7:
	case 8:
	case 9:
	case 133:
	case 777:
	case 7501: /* these carry free text, so a '?' is not a query */
		return ROUTE_ALL;
	default:
		return strchr(text, '?') ? ROUTE_CONTROLLER : ROUTE_ALL;
	}
}

static enum route handle_osc(struct terminal *term, const char *text, const char *end)
{
	char *rest;
	long number = strtol(text, &rest, 10);

	/* Terminals parse a malformed number differently, so it could disguise any OSC. */
	if (!isdigit((unsigned char)*text) || number > CSI_VALUE_MAX || (*rest && *rest != ';'))
		return ROUTE_NONE;
	rest += *rest == ';';
	if (number == 7501 && strcmp(rest, "?") == 0) {
		if (term->sinks.answers)
			buffer_printf(term->sinks.answers, "\033]7501;?%s", end);
		return ROUTE_NONE;
	}
	if (strlen(text) <= CONTROL_STRING_MAX)
		apply_osc(term, (int)number, rest, end);
	return route_osc((int)number, rest);
}

/* kitty graphics. Any medium but "d" makes the terminal read, and maybe delete, a host file. */
static enum route route_graphics(const char *text)
{
	for (const char *at = text; *at && *at != ';'; at++)
		if (at[0] == 't' && at[1] == '=' && at[2] != 'd')
			return ROUTE_NONE;
	return ROUTE_CONTROLLER;
}

enum route control_string(struct terminal *term, char kind, const char *text, const char *end)
{
	term->last_char = 0;
	if (kind == ']')
		return handle_osc(term, text, end);
	if (kind == '_' && *text == 'G')
		return route_graphics(text);
	if (kind == 'P' && (skip_prefix(text, "$q") || skip_prefix(text, "+q")))
		return query_dcs(term, text);
	if (kind == 'P' && (skip_prefix(text, "@kitty") || skip_prefix(text, "tmux;")))
		return ROUTE_NONE;
	/* DECUDK would let the program choose what a key types. */
	if (kind == 'P' && text[strspn(text, "0123456789;")] == '|')
		return ROUTE_NONE;
	return ROUTE_ALL;
}
