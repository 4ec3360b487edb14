/*
 * paste_scan.c - tell a person's keys and pastes from the rest of a terminal's input.
 *
 * A program can make some terminals send its own text back, as a title or an unknown setting. That
 * comes as a control string, which the text could end early. So nothing counts until the input has
 * paused after one. A colour's reply has no such text, and agents ask for it when a drop focuses
 * the window.
 */
#include "sessions/terminal/input/paste_scan.h"

#include <string.h>

#include "sessions/terminal/input/keys.h"
#include "sessions/terminal/input/paste_paths.h"

#define CTRL_V 0x16
#define MARKER_LEN (sizeof(KEYS_PASTE_START) - 1)

static bool starts_with(const char *bytes, size_t len, const char *prefix)
{
	return len >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static size_t key_len(const char *bytes, size_t len)
{
	struct csi csi;
	const char *end =
		starts_with(bytes, len, "\033[") ? csi_parse(bytes + 2, bytes + len, &csi) : NULL;

	return end && keys_is_ctrl(&csi, CTRL_V) ? (size_t)(end - bytes) : *bytes == CTRL_V;
}

/* `bytes` follow the paste's first marker. */
static enum paste_piece classify_paste(const char *bytes, size_t len, bool flush, size_t *piece_len)
{
	auto_paste_paths struct paste_paths paths = { 0 };
	const char *escape = memchr(bytes, ESC, len);
	size_t text = escape ? (size_t)(escape - bytes) : len, rest = MIN(len - text, MARKER_LEN);

	if (!paste_paths_may_follow(bytes, text) || memcmp(bytes + text, KEYS_PASTE_END, rest) != 0)
		return PIECE_PLAIN;
	if (rest < MARKER_LEN)
		return flush ? PIECE_PLAIN : PIECE_PARTIAL;
	*piece_len = text + 2 * MARKER_LEN;
	return paste_paths_parse(bytes, text, &paths) ? PIECE_PATHS : PIECE_PLAIN;
}

static enum paste_piece classify(const char *bytes, size_t len, bool flush, size_t *piece_len)
{
	if (starts_with(bytes, len, KEYS_PASTE_START))
		return classify_paste(bytes + MARKER_LEN, len - MARKER_LEN, flush, piece_len);
	*piece_len = key_len(bytes, len);
	return *piece_len ? PIECE_KEY : PIECE_PLAIN;
}

static bool is_colour_reply(const char *bytes, size_t len)
{
	return starts_with(bytes, len, "]4;") || starts_with(bytes, len, "]10;") ||
	       starts_with(bytes, len, "]11;") || starts_with(bytes, len, "]12;");
}

static void pass_byte(struct paste_scan *scan, const char *bytes, size_t len, int64_t now_ms)
{
	char *last = scan->recent + sizeof(scan->recent) - 1;

	if (*last == ESC && *bytes && strchr("]P_^X", *bytes) && !is_colour_reply(bytes, len))
		scan->in_reply = true;
	if (scan->in_reply)
		scan->quiet_until_ms = now_ms + PASTE_SCAN_QUIET_MS;
	memmove(scan->recent, scan->recent + 1, sizeof(scan->recent) - 1);
	*last = *bytes;
	if (memcmp(scan->recent, KEYS_PASTE_START, MARKER_LEN) == 0)
		scan->pasting = true;
	if (memcmp(scan->recent, KEYS_PASTE_END, MARKER_LEN) == 0)
		scan->pasting = false;
}

enum paste_piece paste_scan_next(struct paste_scan *scan, const char *bytes, size_t len,
				 int64_t now_ms, bool flush, size_t *piece_len)
{
	size_t at = 0;

	scan->in_reply &= now_ms < scan->quiet_until_ms;
	for (; at < len; at++) {
		/* After an ESC, Ctrl-V is with Alt. */
		bool counts = !scan->pasting && !scan->in_reply &&
			      (bytes[at] == ESC ||
			       (bytes[at] == CTRL_V && !(at && bytes[at - 1] == ESC)));
		enum paste_piece piece =
			counts ? classify(bytes + at, len - at, flush, piece_len) : PIECE_PLAIN;

		if (piece != PIECE_PLAIN && at)
			break;
		if (piece == PIECE_PARTIAL)
			*piece_len = len;
		else if (piece != PIECE_PLAIN)
			memset(scan->recent, 0, sizeof(scan->recent));
		if (piece != PIECE_PLAIN)
			return piece;
		pass_byte(scan, bytes + at, len - at, now_ms);
	}
	*piece_len = at;
	return PIECE_PLAIN;
}
