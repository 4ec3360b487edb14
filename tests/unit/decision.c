/* decision.c - test the gateway's verdict on single requests. */
#include "sessions/gateway/helper/http/decision.h"

#include <string.h>

#include "core/base/text.h"
#include "tests/support/unit.h"

#define JSON "Content-Type: application/json\r\n"
#define LFS "POST /o/r.git/info/lfs/objects/batch"
#define PUSH "POST /o/r.git/git-receive-pack"
#define ID "1111111111111111111111111111111111111111"
#define UPDATE(branch) "0065" ID " " ID " refs/heads/" branch "0000"
#define SITE "github.com"
#define API "api.github.com"

struct verdict_case {
	enum request_action action;
	const char *host, *line, *fields, *body;
};

static void check(const struct request_rules *rules, const struct verdict_case *item)
{
	auto_free char *text = xasprintf("%s HTTP/1.1\r\nHost: %s\r\n%s\r\n", item->line,
					 item->host, item->fields ?: "");
	auto_head struct http_head head = { 0 };
	auto_buffer struct buffer body = { 0 };
	auto_strlist struct strlist placeholders = { 0 };
	auto_decision struct decision decision = { 0 };
	struct decision_basis basis = { item->host, 443, true, .rules = rules,
					.placeholders = &placeholders };

	strlist_add(&placeholders, "OWN");
	buffer_add_text(&body, item->body ?: "");
	assert_int_equal(
		http_head_parse(&head, HTTP_REQUEST, text, strlen(text), &(struct error){ 0 }), 0);
	decision_make(&decision, &basis,
		      &(struct http_request){ &head, &body, HTTP_CONTENT_WHOLE });
	if (decision.action != item->action || decision.needs_content)
		fail_msg("%s%s: %s", text, buffer_text(&body),
			 request_action_names[decision.action]);
}

static void holds_writes_and_passes_reads(void **state)
{
	static const struct verdict_case cases[] = {
		{ REQUEST_ALLOW, SITE, LFS, JSON, "{\"operation\":\"download\"}" },
		{ REQUEST_ASK, SITE, LFS, JSON, "{\"operation\":\"upload\"}" },
		{ REQUEST_ASK, SITE, LFS, JSON,
		  "{\"operation\":\"download\",\"operation\":\"upload\"}" },
		{ REQUEST_ALLOW, SITE, LFS, JSON,
		  "{\"operation\":\"upload\",\"ref\":{\"name\":\"refs/heads/mine\"}}" },
		{ REQUEST_ALLOW, API, "POST /graphql", JSON, "{\"query\":\"{a}\"}" },
		{ REQUEST_ASK, API, "POST /graphql", JSON, "{\"query\":\"mutation{a}\"}" },
		{ REQUEST_ASK, API, "POST /graphql", JSON,
		  "{\"query\":\"{a}\",\"query\":\"mutation{a}\"}" },
		{ REQUEST_ASK, API, "POST /graphql", JSON,
		  "{\"query\":\"{a}\",\"\\u0071uery\":\"mutation{a}\"}" },
		{ REQUEST_ASK, API, "POST /graphql", JSON, "{\"query\":\"\\u006dutation{a}\"}" },
		{ REQUEST_ASK, API, "POST /graphql", JSON,
		  "[{\"query\":\"{a}\"},{\"query\":\"mutation{a}\"}]" },
		{ REQUEST_ALLOW, API, "GET /repos/o/r", .body = NULL },
		{ REQUEST_ASK, API, "GET /repos/o/r",
		  .fields = "X-HTTP-Method-Override: DELETE\r\n" },
		{ REQUEST_ASK, API, "GET /repos/o/r?_method=DELETE", .body = NULL },
		{ REQUEST_ALLOW, API, "POST /markdown", JSON, "{}" },
		{ REQUEST_ASK, API, "POST /markdown/../user/repos", JSON, "{}" },
		{ REQUEST_ALLOW, SITE, "POST /login/device/code", .body = "client_id=a" },
		{ REQUEST_ASK, SITE, "POST /login/device/other", .body = "client_id=a" },
		{ REQUEST_ALLOW, SITE, PUSH, .body = UPDATE("mine") },
		{ REQUEST_ASK, SITE, PUSH, .body = UPDATE("main") },
		{ REQUEST_ASK, SITE, "POST //o/r.git/git-receive-pack", .body = UPDATE("main") },
		{ REQUEST_DENY, SITE, PUSH, "Content-Encoding: gzip\r\n", UPDATE("mine") },
		{ REQUEST_DENY, SITE, PUSH, .body = "000dpush-cert" UPDATE("mine") },
		{ REQUEST_ASK, "git.corp", "DELETE /api/v3/repos/o/r", .body = NULL },
		{ REQUEST_ALLOW, "git.corp", "POST /api/graphql", JSON, "{\"query\":\"{a}\"}" },
		{ REQUEST_ASK, "git.corp", "POST /api/graphql", JSON,
		  "{\"query\":\"mutation{a}\"}" },
		{ REQUEST_ALLOW, "other.corp", "DELETE /api/v3/repos/o/r", .body = NULL },
		{ REQUEST_ALLOW, API, "GET /", .fields = "Sec-WebSocket-Protocol: chat\r\n" },
		{ REQUEST_DENY, API, "GET /",
		  .fields = "Sec-WebSocket-Protocol: chat, api-key.x\r\n" },
		{ REQUEST_ALLOW, API, "GET /", .fields = "Authorization: Bearer OWN\r\n" },
	};
	struct request_rules rules = { .push = REQUEST_ASK, .own_keys_only = true };

	strlist_split(&rules.github_hosts, "github.com *.github.com git.corp", " ");
	strlist_add(&rules.push_branches, "mine");
	strlist_add(&rules.key_hosts, API);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		check(&rules, &cases[i]);
	request_rules_done(&rules);
}

static void applies_http_rules(void **state)
{
	/* "|" separates rules, and "-" ends a list. */
	static const struct {
		enum request_action action;
		const char *rules, *line;
	} cases[] = {
		{ REQUEST_ALLOW, "deny PUT a", "GET /@types%2fnode" },
		{ REQUEST_ALLOW, "deny PUT a/x", "GET /x;y" },
		{ REQUEST_DENY, "deny PUT a/x", "PUT /x;y" },
		{ REQUEST_DENY, "deny PUT a", "PUT /@types%2fnode" },
		{ REQUEST_ALLOW, "deny GET a/x/*", "GET /@types%2fnode" },
		{ REQUEST_DENY, "deny GET a/x/*", "GET /x%2Fy" },
		{ REQUEST_DENY, "deny GET a/x/*", "GET /y%2f..%2fx/z" },
		{ REQUEST_DENY, "deny GET a/x/*", "GET /%2fx/z" },
		{ REQUEST_ALLOW, "allow GET a/x/*", "GET /x/y%2fz" },
		{ REQUEST_DENY, "allow GET a/x/*", "GET /x%2fy" },
		{ REQUEST_DENY, "allow GET a/x/*", "GET /x/..%2fy" },
		{ REQUEST_ALLOW, "allow GET a", "GET /x;y" },
		{ REQUEST_DENY, "ask GET a/x", "GET /x;y" },
		{ REQUEST_ASK, "ask GET a", "GET /x;y" },
		{ REQUEST_DENY, "deny GET a/x", "HEAD /x" },
		{ REQUEST_ALLOW, "deny HEAD a/x", "GET /x" },
		{ REQUEST_ALLOW, "allow GET a|deny GET a/x", "GET /x" },
		{ REQUEST_DENY, "allow GET a|-|deny GET a/x", "GET /x" },
		{ REQUEST_DENY, "ask * a|-|deny GET a/x|-", "GET /x" },
		{ REQUEST_DENY, "allow GET a|-|ask POST a", "POST /x" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct request_rules rules = { 0 };

		split_each (rule, cases[i].rules, "|")
			if (text_equal(rule, "-"))
				strlist_add(&rules.http, "");
			else
				assert_int_equal(
					request_rules_add(&rules, rule, &(struct error){ 0 }), 0);
		check(&rules,
		      &(struct verdict_case){ cases[i].action, "a", .line = cases[i].line });
		request_rules_done(&rules);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(holds_writes_and_passes_reads),
		cmocka_unit_test(applies_http_rules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
