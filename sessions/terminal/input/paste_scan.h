/* paste_scan.h - find a person's Ctrl-V, and pasted paths of pictures, in terminal input. */
#pragma once

#include "core/base/memory.h"

/* For this long after a reply that may hold a program's text, input is not taken for a person's. */
#define PASTE_SCAN_QUIET_MS 250

enum paste_piece {
	PIECE_PLAIN,
	PIECE_KEY,     /* Ctrl-V */
	PIECE_PATHS,   /* a bracketed paste, with its markers, that `paste_paths_parse` accepts */
	PIECE_PARTIAL, /* the start of what may be one: call again with more, or with `flush` */
};

/* Starts zeroed. */
struct paste_scan {
	bool pasting, in_reply;
	char recent[6]; /* the last bytes of plain input */
	int64_t quiet_until_ms;
};

/*
 * Classifies the first `*piece_len` of `len` bytes, which is at least 1. The caller consumes them,
 * unless they are PIECE_PARTIAL.
 */
enum paste_piece paste_scan_next(struct paste_scan *scan, const char *bytes, size_t len,
				 int64_t now_ms, bool flush, size_t *piece_len);
