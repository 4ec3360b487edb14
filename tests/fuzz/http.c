/*
 * http.c - fuzz the gateway's HTTP state machine.
 *
 * The input is split at 0xff bytes, and comes from the client and the server in turn. What one
 * machine forwards must pass through a second unchanged, which shows that it is unambiguous.
 */
#include <assert.h>
#include <string.h>

#include "sessions/gateway/helper/http/http.h"
#include "tests/support/fuzz.h"

static void feed_both_sides(struct http *http, const uint8_t *data, size_t size)
{
	struct http_flow *flows[] = { &http->request, &http->response };

	for (size_t turn = 0; size; turn++) {
		const uint8_t *end = memchr(data, 0xff, size);
		size_t len = end ? (size_t)(end - data) : size;

		buffer_add(&flows[turn % 2]->in, data, len);
		http_advance(http);
		data += len + !!end;
		size -= len + !!end;
	}
	http->request.ended = http->response.ended = true;
	http_advance(http);
	assert(http->request.finished && http->response.finished);
}

static void check_reparse(const struct buffer *requests)
{
	struct http http = { .basis = { "a", .websockets = true } };

	buffer_add(&http.request.in, requests->data, requests->len);
	http_advance(&http);
	assert(!http.refusal);
	assert(!memcmp(buffer_text(&http.request.out), buffer_text(requests),
		       http.request.out.len));
	http_done(&http);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct http_secret secret = { "PH", "sec", .read_only = false }, *secrets[] = { &secret };
	struct http http = { .basis = { "a", .websockets = true, .secrets = { secrets, 1 } } };

	feed_both_sides(&http, data, size);
	/* Rewriting a head may add a space to each line, and so exceed the limit. */
	if (size < HTTP_HEAD_MAX / 2)
		check_reparse(&http.request.out);
	http_done(&http);
	return 0;
}
