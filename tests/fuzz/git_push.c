/*
 * git_push.c - fuzz the start of a push.
 *
 * What follows the ref updates changes nothing, no shorter prefix is complete, and the report that
 * refuses them is made of whole packets.
 */
#include "sessions/gateway/helper/http/git_push.h"

#include <string.h>

#include "core/base/text.h"
#include "tests/support/fuzz.h"

static void check_report(const struct git_push *push)
{
	auto_buffer struct buffer report = { 0 };
	size_t at = 0;

	git_push_write_refusal(push, "no", &report);
	while (at < report.len) {
		auto_free char *digits = xstrndup(report.data + at, 4);

		at += (size_t)strtol(digits, NULL, 16) ?: 4;
	}
	assert(at == report.len && (!push->count || text_ends_with(report.data, "0000")));
}

static void check_prefix(const char *bytes, size_t len, ssize_t expected, size_t count)
{
	struct git_push push = { 0 };
	ssize_t parsed = git_push_parse(&push, bytes, len, &(struct error){ 0 });

	assert(parsed == expected && push.count == count);
	git_push_done(&push);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct git_push push = { 0 };
	ssize_t len = git_push_parse(&push, (const char *)data, size, &(struct error){ 0 });

	if (len > 0) {
		auto_free char *text = git_push_describe(&push);

		assert((size_t)len <= size && !strpbrk(text, "\033\r\n"));
		for (size_t i = 0; i < push.count; i++)
			assert(skip_prefix(push.updates[i].ref, "refs/") &&
			       !strpbrk(push.updates[i].ref, " \n"));
		check_prefix((const char *)data, len, len, push.count);
		check_prefix((const char *)data, len - 1, 0, 0);
		check_report(&push);
	}
	git_push_done(&push);
	return 0;
}
