/* http.c - test what the gateway's HTTP state machine forwards, changes and refuses. */
#include <string.h>

#include "sessions/gateway/helper/http/http.h"
#include "tests/support/unit.h"

#define HOST "Host: api.test\r\n"
#define GET "GET / HTTP/1.1\r\n" HOST
#define POST "POST / HTTP/1.1\r\n" HOST
#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"
#define UPGRADE GET "Upgrade: websocket\r\n\r\n"
#define FOREIGN "GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define EMPTY OK "Content-Length: 0\r\n\r\n"
#define SWITCH "HTTP/1.1 101 Switching\r\n\r\n"
/* "git:HOLDER" and "git:s3cret!" */
#define BASIC_HOLDER "Basic Z2l0OkhPTERFUg=="
#define BASIC_SECRET "Basic Z2l0OnMzY3JldCE="

/* `forwarded` and `answered` are NULL where the bytes pass as they are. */
struct exchange {
	const char *requests, *responses, *forwarded, *answered;
	int refusal; /* the status that follows `answered` */
};

static struct http_secret secret;
static struct http_secret *secrets[] = { &secret };

static struct http fresh(void)
{
	secret = (struct http_secret){ "HOLDER", "s3cret!", .read_only = false };
	return (struct http){ .basis = { "api.test", .websockets = true,
					 .secrets = { secrets, 1 } } };
}

static void feed(struct http *http, struct http_flow *flow, const char *text, size_t piece)
{
	for (size_t at = 0, len = text ? strlen(text) : 0; at < len; at += MIN(piece, len)) {
		buffer_add(&flow->in, text + at, MIN(piece, len - at));
		http_advance(http);
	}
}

static void check_in_pieces(const struct exchange *exchange, size_t piece)
{
	struct http http = fresh();
	const char *answered = exchange->answered ?: exchange->responses ?: "";
	auto_free char *refusal = xasprintf("%sHTTP/1.1 %d ", answered, exchange->refusal);

	feed(&http, &http.request, exchange->requests, piece);
	feed(&http, &http.response, exchange->responses, piece);
	assert_string_equal(buffer_text(&http.request.out),
			    exchange->forwarded ?: exchange->requests);
	if (exchange->refusal)
		buffer_truncate(&http.response.out, MIN(strlen(refusal), http.response.out.len));
	assert_string_equal(buffer_text(&http.response.out),
			    exchange->refusal ? refusal : answered);
	assert_int_equal(http.request.finished, exchange->refusal != 0);
	http_done(&http);
}

static void check_all(const struct exchange *exchanges, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		check_in_pieces(&exchanges[i], SIZE_MAX);
		check_in_pieces(&exchanges[i], 1);
	}
}

static void check_refused(const char *const *requests, size_t count, int status)
{
	for (size_t i = 0; i < count; i++)
		check_all(&(struct exchange){ requests[i], .forwarded = "", .refusal = status }, 1);
}

static void passes_valid_messages(void **state)
{
	static const struct exchange exchanges[] = {
		{ GET "\r\n" GET "\r\n", .responses = EMPTY OK "Content-Length: 2\r\n\r\nhi" },
		{ "GET http://API.test.:80?a HTTP/1.0\r\nHost: API.test.:80\r\n\r\n",
		  .responses = OK "\r\nall" },
		{ POST "Content-Length: 35\r\n\r\n" FOREIGN GET "\r\n", .responses = EMPTY EMPTY },
		{ POST CHUNKED "a\r\n0123456789\r\n0\r\nSum: 1\r\n\r\n" GET "\r\n",
		  .responses = OK CHUNKED "1\r\nx\r\n0\r\n\r\n" EMPTY },
		{ POST "Expect: 100-continue\r\nContent-Length: 1\r\n\r\n",
		  .responses = "HTTP/1.1 100 Continue\r\n\r\n" },
		{ POST CHUNKED "001 ;a=b\r\nx\r\n0\r\nHost: evil.test\r\n\r\n\r\n" GET "\r\n",
		  .forwarded = POST CHUNKED "1\r\nx\r\n0\r\n\r\n" GET "\r\n" },
		{ UPGRADE "\x81\x01x", .responses = SWITCH "\x81\x01y" },
	};

	check_all(exchanges, ARRAY_LEN(exchanges));
}

static void refuses_ambiguous_requests(void **state)
{
	static const char *const requests[] = {
		POST "Content-Length: 1\r\n" CHUNKED,
		POST "Content-Length: 1\r\nContent-Length: 2\r\n\r\n",
		POST "Content-Length: 1, 1\r\n\r\n",
		POST "Content-Length: +1\r\n\r\n",
		POST "Content-Length:\r\n\r\n",
		POST "Content-Length: 18446744073709551617\r\n\r\n",
		POST "Content-Length : 1\r\n\r\n",
		POST "Transfer-Encoding: chunked, identity\r\n\r\n",
		POST "A: b\r\n Transfer-Encoding: chunked\r\n\r\n",
		POST "A: b\nContent-Length: 1\r\n\r\n",
		POST "A: b\rContent-Length: 1\r\n\r\n",
		"POST / HTTP/1.0\r\n" HOST CHUNKED,
		"GET  / HTTP/1.1\r\n" HOST "\r\n",
		"PRI * HTTP/2.0\r\n\r\n",
		"\x16\x03\x01",
	};

	check_refused(requests, ARRAY_LEN(requests), 400);
}

static void refuses_malformed_chunks(void **state)
{
	static const struct exchange exchanges[] = {
		{ POST CHUNKED "1\nx", .forwarded = POST CHUNKED, .refusal = 400 },
		{ POST CHUNKED "0x1\r\nx", .forwarded = POST CHUNKED, .refusal = 400 },
		{ POST CHUNKED "1;a\rb\r\nx", .forwarded = POST CHUNKED, .refusal = 400 },
		{ POST CHUNKED "10000000000000001\r\nx", .forwarded = POST CHUNKED,
		  .refusal = 400 },
		{ POST CHUNKED "1\r\nxyz", .forwarded = POST CHUNKED "1\r\nx", .refusal = 400 },
	};

	check_all(exchanges, ARRAY_LEN(exchanges));
}

static void refuses_other_hosts(void **state)
{
	static const char *const requests[] = {
		FOREIGN,
		"GET / HTTP/1.0\r\n\r\n",
		GET "Host: evil.test\r\n\r\n",
		"GET / HTTP/1.1\r\nHost: api.test.evil.test\r\n\r\n",
		"GET / HTTP/1.1\r\nHost: api.test:80@evil.test\r\n\r\n",
		"GET http://evil.test/ HTTP/1.1\r\n" HOST "\r\n",
		"GET http://api.test@evil.test/ HTTP/1.1\r\n" HOST "\r\n",
		"CONNECT / HTTP/1.1\r\n" HOST "\r\n",
	};
	static const struct exchange later[] = {
		{ GET "\r\n" FOREIGN, EMPTY, GET "\r\n", .refusal = 403 },
		{ UPGRADE FOREIGN, EMPTY, UPGRADE, .refusal = 403 },
		{ GET "Upgrade: h2c\r\n\r\n", SWITCH, GET "\r\n", "", 502 },
	};

	check_refused(requests, ARRAY_LEN(requests), 403);
	check_all(later, ARRAY_LEN(later));
}

static void refuses_ambiguous_responses(void **state)
{
	static const struct exchange exchanges[] = {
		{ GET "\r\n", OK "Content-Length: 1\r\n" CHUNKED, .answered = "", .refusal = 502 },
		{ GET "\r\n", "HTTP/1.1 20 OK\r\n\r\n", .answered = "", .refusal = 502 },
		{ GET "\r\n", SWITCH, .answered = "", .refusal = 502 },
	};

	check_all(exchanges, ARRAY_LEN(exchanges));
}

static void swaps_secrets_only_in_headers(void **state)
{
	static const struct exchange exchanges[] = {
		{ GET "A: x HOLDER,HOLDER\r\n\r\n",
		  .forwarded = GET "A: x s3cret!,s3cret!\r\n\r\n" },
		{ GET "Authorization: " BASIC_HOLDER "\r\n\r\n",
		  .forwarded = GET "Authorization: " BASIC_SECRET "\r\n\r\n" },
		{ .requests = "POST /HOLDER HTTP/1.1\r\n" HOST "Content-Length: 6\r\n\r\nHOLDER" },
		{ .requests = "TRACE / HTTP/1.1\r\n" HOST "A: HOLDER\r\n\r\n" },
		{ GET "\r\n",
		  "HTTP/1.1 401 s3cret!\r\nA: " BASIC_SECRET "\r\n" CHUNKED
		  "0\r\nB: s3cret!\r\n\r\n",
		  .answered = "HTTP/1.1 401 HOLDER\r\nA: " BASIC_HOLDER "\r\n" CHUNKED
			      "0\r\nB: HOLDER\r\n\r\n" },
		/* Were a body expected of the first three, the last head would pass unread. */
		{ "HEAD / HTTP/1.1\r\n" HOST "\r\n" GET "\r\n" GET "\r\n" GET "\r\n",
		  OK CHUNKED "HTTP/1.1 304 Same\r\n\r\nHTTP/1.1 204 None\r\n\r\n" OK
			     "A: s3cret!\r\n\r\n",
		  .answered = OK CHUNKED "HTTP/1.1 304 Same\r\n\r\nHTTP/1.1 204 None\r\n\r\n" OK
					 "A: HOLDER\r\n\r\n" },
	};

	check_all(exchanges, ARRAY_LEN(exchanges));
}

static void waits_for_a_secret_only_when_it_is_used(void **state)
{
	struct http http = fresh();

	secret.value = NULL;
	feed(&http, &http.request, GET "\r\n" GET "A: HOLDER\r\n\r\n", 1);
	assert_ptr_equal(http.wanted, &secret);
	assert_string_equal(http.request.out.data, GET "\r\n");
	secret.value = "late";
	http_advance(&http);
	assert_null(http.wanted);
	assert_string_equal(http.request.out.data, GET "\r\n" GET "A: late\r\n\r\n");
	http_done(&http);
}

static void refuses_upgrades_when_told_to(void **state)
{
	struct http http = fresh();

	http.basis.websockets = false;
	feed(&http, &http.request, UPGRADE, 1);
	assert_int_equal(http.request.out.len, 0);
	assert_non_null(strstr(http.response.out.data, "--no-websockets"));
	http_done(&http);
}

/* Returns the bytes that are passed on of `start`, `count` times `part`, and `end`. */
static size_t forwarded_of(const char *start, const char *part, size_t count, const char *end)
{
	struct http http = fresh();

	buffer_add_text(&http.request.in, start);
	for (size_t i = 0; i < count; i++)
		buffer_add_text(&http.request.in, part);
	feed(&http, &http.request, end, SIZE_MAX);

	size_t len = http.request.out.len;

	http_done(&http);
	return len;
}

static void keeps_its_limits(void **state)
{
	size_t room = HTTP_HEAD_MAX - strlen(GET "A: \r\n\r\n");

	assert_int_equal(forwarded_of(GET "A: ", "a", room, "\r\n\r\n"), HTTP_HEAD_MAX);
	assert_int_equal(forwarded_of(GET "A: ", "a", room + 1, "\r\n\r\n"), 0);
	assert_int_not_equal(forwarded_of(GET, "A: a\r\n", HTTP_FIELDS_MAX - 1, "\r\n"), 0);
	assert_int_equal(forwarded_of(GET, "A: a\r\n", HTTP_FIELDS_MAX, "\r\n"), 0);
	assert_int_equal(forwarded_of("", GET "\r\n", HTTP_PIPELINE_MAX, GET "\r\n"),
			 HTTP_PIPELINE_MAX * strlen(GET "\r\n"));
	assert_int_equal(forwarded_of(POST CHUNKED "1;", "a", HTTP_CHUNK_LINE_MAX, "\r\nx"),
			 strlen(POST CHUNKED));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(passes_valid_messages),
		cmocka_unit_test(refuses_ambiguous_requests),
		cmocka_unit_test(refuses_malformed_chunks),
		cmocka_unit_test(refuses_other_hosts),
		cmocka_unit_test(refuses_ambiguous_responses),
		cmocka_unit_test(swaps_secrets_only_in_headers),
		cmocka_unit_test(waits_for_a_secret_only_when_it_is_used),
		cmocka_unit_test(refuses_upgrades_when_told_to),
		cmocka_unit_test(keeps_its_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
