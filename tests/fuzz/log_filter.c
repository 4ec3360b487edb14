/* log_filter.c - fuzz the log filter. Only text and colour pass, however the input is split. */
#include <string.h>

#include "core/base/text.h"
#include "core/log/log_filter.h"
#include "tests/support/fuzz.h"

/* A backspace reaches only the text of its own call, so a line that has one is not split. */
static size_t smallest_step(const char *bytes, size_t size)
{
	const char *newline = memchr(bytes, '\n', size);
	size_t len = newline ? (size_t)(newline + 1 - bytes) : size;

	return memchr(bytes, '\b', len) ? len : 1;
}

static char *filtered(const char *bytes, size_t size, bool splits)
{
	struct log_filter filter = { .keeps_colour = true };
	struct buffer out = { 0 };

	for (size_t at = 0, step; at < size; at += step) {
		step = splits ? smallest_step(bytes + at, size - at) : size;
		log_filter_add(&filter, bytes + at, step, &out);
	}
	log_filter_finish(&filter, &out);
	assert(strlen(buffer_text(&out)) == out.len);
	return buffer_take(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *whole = filtered((const char *)data, size, false);
	auto_free char *bytewise = filtered((const char *)data, size, true);

	assert(strcmp(whole, bytewise) == 0);
	for (size_t at = 0, len = strlen(whole); at < len;) {
		uint32_t c;
		size_t used = text_decode(whole + at, len - at, &c);

		if (c == '\033') {
			assert(whole[at + 1] == '[');
			used = strspn(whole + at + 2, "0123456789:;") + 3;
			assert(whole[at + used - 1] == 'm');
		} else {
			assert(c == '\n' || c == '\t' || (c >= ' ' && c < 0x7f) ||
			       (c >= 0xa0 && used > 1));
		}
		at += used;
	}
	return 0;
}
