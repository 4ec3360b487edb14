/*
 * paste_scan.c - fuzz the search for Ctrl-V and dropped files in terminal input.
 *
 * The pieces cover the input, however it is split. No text that would copy a file can come from a
 * session through the clipboard.
 */
#include <string.h>

#include "core/base/base64.h"
#include "sessions/terminal/input/keys.h"
#include "sessions/terminal/input/paste_paths.h"
#include "sessions/terminal/input/paste_scan.h"
#include "sessions/terminal/parse/clipboard_write.h"
#include "tests/support/fuzz.h"

/* Returns whether any piece would start a copy. */
static bool scan_all(const struct buffer *input, size_t step)
{
	struct paste_scan scan = { 0 };
	bool found = false;

	for (size_t at = 0, end = 0, len; at < input->len;) {
		bool flush = end == input->len;

		end = MIN(end + step, input->len);

		enum paste_piece piece =
			paste_scan_next(&scan, input->data + at, end - at, 1, flush, &len);

		assert(len > 0 && len <= end - at && !(flush && piece == PIECE_PARTIAL));
		found |= piece == PIECE_KEY || piece == PIECE_PATHS;
		at += piece == PIECE_PARTIAL ? 0 : len;
	}
	return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_buffer struct buffer text = { 0 }, pasted = { 0 }, write = { 0 };
	auto_paste_paths struct paste_paths paths = { 0 };

	buffer_add(&text, data, size);
	buffer_add_text(&pasted, KEYS_PASTE_START);
	buffer_add(&pasted, data, size);
	buffer_add_text(&pasted, KEYS_PASTE_END);
	buffer_add_text(&write, "c;");
	base64_encode(&text, &write);
	scan_all(&pasted, 7);
	clipboard_write_is_safe(buffer_text(&text));
	if (scan_all(&text, size) || scan_all(&pasted, pasted.len))
		assert(!clipboard_write_is_safe(write.data));
	if (paste_paths_parse(buffer_text(&text), size, &paths))
		for (size_t i = 0; i < paths.count; i++)
			assert(paths.items[i].path[0] == '/' || paths.items[i].path[1] == '/');
	return 0;
}
