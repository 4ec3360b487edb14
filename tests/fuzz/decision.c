/*
 * decision.c - fuzz the requests of a connection that has every kind of rule.
 *
 * The input is split at 0xff bytes, and each part arrives by itself. A held request is refused, so
 * all that is forwarded must pass a second time without being held.
 */
#include <string.h>

#include "sessions/gateway/helper/http/http.h"
#include "tests/support/fuzz.h"

static bool is_held(const struct http *http)
{
	return http->pending && http->pending->stage == HTTP_HELD && !http->refusal;
}

static void refuse_held(struct http *http)
{
	auto_json cJSON *json = cJSON_CreateObject();

	decision_describe(&http->pending->decision, json);
	assert(!strpbrk(json_text(json, "summary"), "\033\r\n"));
	http_answer(http, "no");
	http_advance(http);
}

static void check_forwarded(const struct http *first)
{
	struct http http = { first->basis, .kept_total = first->kept_total };

	buffer_add(&http.request.in, first->request.out.data, first->request.out.len);
	http_advance(&http);
	assert(!is_held(&http));
	http_done(&http);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct request_rules rules = { .push = REQUEST_ASK, .own_keys_only = true };
	auto_strlist struct strlist placeholders = { 0 };
	size_t kept = 0;
	struct http http = { { "a", 443, .rules = &rules, .placeholders = &placeholders },
			     .kept_total = &kept };

	strlist_add(&placeholders, "PH");
	strlist_add(&rules.http, "deny * a/no/*");
	strlist_add(&rules.http, "ask GET a/ask");
	strlist_add(&rules.push_branches, "ok");
	strlist_add(&rules.github_hosts, "a");
	strlist_add(&rules.key_hosts, "a");
	for (size_t at = 0, len; at < size; at += len + 1) {
		const uint8_t *end = memchr(data + at, 0xff, size - at);

		len = end ? (size_t)(end - data) - at : size - at;
		buffer_add(&http.request.in, data + at, len);
		http_advance(&http);
		if (is_held(&http))
			refuse_held(&http);
	}
	check_forwarded(&http);
	http_done(&http);
	assert(!kept);
	request_rules_done(&rules);
	return 0;
}
