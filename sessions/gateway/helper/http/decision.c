/*
 * decision.c - the one place where each parsed request is decided. No I/O.
 *
 * First come the checks that no answer can lift. Then the HTTP rules and the rules for pushes each
 * give an action, and the tighter one holds. What cannot be understood does not pass.
 */
#include "sessions/gateway/helper/http/decision.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/text.h"
#include "sessions/gateway/gateway_protocol.h"
#include "sessions/gateway/helper/http/github_api.h"
#include "sessions/gateway/helper/http/own_keys.h"
#include "sessions/network/net_rule.h"
#include "sessions/network/url_path.h"

#define PUSH_SERVICE "/git-receive-pack"
/* With one of these, some servers use another method or path than the request line's. */
#define OVERRIDES                                                                                  \
	"*method?override x?http?method x?method x?original?method x?forwarded?method "            \
	"x?original?ur[il] x?rewrite?url"
#define SHOWN_PATH_MAX 200
#define SHOWN_REPOSITORY_MAX 140
#define SHOWN_NAME_MAX 40

/* A request, with what every step needs to know of it. */
struct subject {
	const struct decision_basis *basis;
	const struct http_request *request;
	const char *method, *query; /* the query is empty, or starts with '?' */
	struct buffer path;         /* decoded; normalised if `is_normal` */
	bool is_normal;             /* the server gets it in its normal form */
	bool overrides;
};

void decision_done(struct decision *decision)
{
	free(decision->reason);
	free(decision->target);
	free(decision->path);
	free(decision->summary);
	free(decision->repository);
	git_push_done(&decision->push);
	*decision = (struct decision){ 0 };
}

/* Whether `authority`, up to any of `ends`, is our host with or without a port. */
static bool is_our_host(const char *ours, const char *authority, const char *ends)
{
	auto_free char *host = xasprintf(strchr(ours, ':') ? "[%s]" : "%s", ours);

	if (strncasecmp(authority, host, strlen(host)) != 0)
		return false;
	authority += strlen(host);
	authority += *authority == '.';
	if (*authority == ':')
		authority += 1 + strspn(authority + 1, "0123456789");
	return !*authority || strchr(ends, *authority);
}

/* A server takes the host from an absolute target rather than from the Host field. */
static bool target_is_ours(const char *ours, const char *target)
{
	const char *authority = skip_prefix(target, "http://") ?: skip_prefix(target, "https://");

	if (authority)
		return is_our_host(ours, authority, "/?");
	return *target == '/' || text_equal(target, "*");
}

/* A fetch by git and an audit by npm are POSTs that change nothing. */
static bool only_downloads(const struct http_head *head)
{
	static const char *const endings[] = { "/git-upload-pack",
					       "/-/npm/v1/security/advisories/bulk",
					       "/-/npm/v1/security/audits",
					       "/-/npm/v1/security/audits/quick" };
	bool reads = text_equal(head->method, "GET") || text_equal(head->method, "HEAD");

	for (size_t i = 0; i < head->count; i++)
		if (strcasestr(head->fields[i].name, "method")) /* as X-HTTP-Method-Override */
			return false;
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		reads |= text_equal(head->method, "POST") && !strpbrk(head->target, "?#;") &&
			 text_ends_with(head->target, endings[i]);
	return reads;
}

static bool writes_with_read_only_secret(const struct http_secrets *secrets,
					 const struct http_head *head)
{
	if (!secrets->count || only_downloads(head))
		return false;
	for (size_t i = 0; i < head->count; i++)
		if (http_secret_is_read_only(secrets, &head->fields[i]))
			return true;
	return false;
}

static int check_keys(const struct decision_basis *basis, const struct http_head *head,
		      struct error *err)
{
	if (!basis->rules || !net_rule_names(&basis->rules->key_hosts, basis->host))
		return 0;

	auto_free char *name = own_keys_find_other(basis->placeholders, head);
	auto_free char *shown = name ? text_excerpt(name, SHOWN_NAME_MAX) : NULL;

	if (!name)
		return 0;
	return fail(err, 0,
		    "its %s is not one of your secrets, and this session runs with --own-keys-only",
		    shown);
}

static int check(const struct decision_basis *basis, const struct http_head *head,
		 struct error *err)
{
	const char *host = NULL;

	if (http_head_find(head, "Host", &host) != 1)
		return fail(err, 0, "it needs exactly one Host header");
	if (!is_our_host(basis->host, host, "") || !target_is_ours(basis->host, head->target))
		return fail(err, 0, "it names another host");
	if (strcasecmp(head->method, "CONNECT") == 0)
		return fail(err, 0, "CONNECT is not allowed");
	if (!basis->websockets && http_head_find(head, "Upgrade", NULL))
		return fail(err, 0, "this session runs with --no-websockets");
	if (writes_with_read_only_secret(&basis->secrets, head))
		return fail(err, 0,
			    "your login there is only for downloads; to publish, set "
			    "credentials.registries.publish");
	return check_keys(basis, head, err);
}

/* Takes ownership of `reason`. */
static void tighten(struct decision *decision, enum request_action action, char *reason)
{
	if (action == REQUEST_DENY && !decision->reason)
		decision->reason = text_sanitise(reason);
	decision->action = MAX(decision->action, action);
	free(reason);
}

static bool has_override(const struct http_head *head, const char *query)
{
	auto_buffer struct buffer decoded = { 0 };

	for (size_t i = 0; i < head->count; i++)
		if (text_matches_any(head->fields[i].name, OVERRIDES, FNM_CASEFOLD))
			return true;
	url_path_decode(query, strlen(query), &decoded);
	return text_matches_any(buffer_text(&decoded), "*[?&;][_.]method=* *[?&;]$httpMethod=*",
				FNM_CASEFOLD);
}

static enum request_action match_path(const struct subject *subject, const char *path,
				      const char **rule)
{
	const struct decision_basis *basis = subject->basis;

	return request_rules_match(basis->rules, basis->host, basis->port, subject->method, path,
				   rule);
}

/* Appends the path without its query, with `slash` for each escaped slash. */
static void replace_slashes(const char *path, const char *slash, struct buffer *out)
{
	for (const char *at = path; *at && *at != '?'; at++) {
		if (strncasecmp(at, "%2f", 3) != 0) {
			buffer_add_byte(out, *at);
			continue;
		}
		buffer_add_text(out, slash);
		at += 2;
	}
}

/*
 * The action for an ambiguous path, or REQUEST_DENY if it depends on how a server reads it. One
 * that only has escaped slashes, as npm's /@scope%2fname, has two readings. Any other may be any.
 */
static enum request_action match_ambiguous(const struct subject *subject, const char *path)
{
	auto_buffer struct buffer split = { 0 }, normal = { 0 }, whole = { 0 }, decoded = { 0 };
	const char *rule;

	replace_slashes(path, "/", &split);
	if (url_path_normalize(buffer_text(&split), &normal) ||
	    !text_equal(normal.data, split.data))
		return match_path(subject, NULL, &rule);
	replace_slashes(path, "%252f", &whole);
	url_path_decode(whole.data, whole.len, &decoded);

	enum request_action action = match_path(subject, subject->path.data, &rule);

	return action == match_path(subject, decoded.data, &rule) ? action : REQUEST_DENY;
}

/* The server gets a path that rules were compared with, or that of a push, in its normal form. */
static void apply_http_rules(struct decision *decision, struct subject *subject)
{
	const struct decision_basis *basis = subject->basis;
	const char *target = subject->request->head->target, *path = url_path_start(target);
	const char *rule;
	auto_buffer struct buffer normal = { 0 };
	const char *ambiguity = url_path_normalize(path, &normal);
	size_t len = subject->query - path;
	bool has_rules = request_rules_name(basis->rules, basis->host, basis->port);

	if (!ambiguity && (has_rules || text_ends_with(normal.data, PUSH_SERVICE)))
		decision->target = xasprintf("%s%s", normal.data, subject->query);
	subject->is_normal = decision->target ||
			     (!ambiguity && normal.len == len && skip_prefix(path, normal.data));
	url_path_decode(subject->is_normal ? normal.data : path,
			subject->is_normal ? normal.len : len, &subject->path);
	if (!has_rules)
		return;
	if (subject->overrides)
		tighten(decision, REQUEST_DENY, xstrdup("it overrides its own method or path"));
	if (ambiguity) {
		tighten(decision, match_ambiguous(subject, path),
			xasprintf("its path is ambiguous: it has %s", ambiguity));
		return;
	}

	enum request_action action = match_path(subject, subject->path.data, &rule);

	tighten(decision, action,
		rule ? xasprintf("the rule '%.*s' denies it", SHOWN_PATH_MAX, rule)
		     : xstrdup("no --http-rule for this host allows it"));
}

static char *push_reason(const struct request_rules *rules, const char *ref)
{
	auto_free char *shown = ref ? text_excerpt(ref, SHOWN_NAME_MAX) : NULL;

	if (ref && rules->push_branches.count)
		return xasprintf("%s is no --push-branch, and this session runs with --push deny",
				 shown);
	return xstrdup("this session runs with --push deny");
}

static int read_push(struct decision *decision, const struct http_request *request,
		     struct error *err)
{
	const struct buffer *content = request->content;

	if (http_head_find(request->head, "Content-Encoding", NULL))
		return fail(err, 0, "it is compressed");

	ssize_t len = git_push_parse(&decision->push, buffer_text(content), content->len, err);

	if (len < 0 || decision->push.count)
		return len < 0 ? -1 : 0;
	decision->needs_content = request->extent == HTTP_CONTENT_PARTIAL;
	if (decision->needs_content ||
	    (len && content->len == (size_t)len && request->extent == HTTP_CONTENT_WHOLE))
		return 0;
	return fail(err, 0, "it has no ref updates, or too many");
}

static void decide_push(struct decision *decision, const struct subject *subject)
{
	const struct request_rules *rules = subject->basis->rules;
	const struct git_push *push = &decision->push;
	struct error err;

	decision->push.is_unread = read_push(decision, subject->request, &err) < 0;
	if (push->is_unread)
		tighten(decision, REQUEST_DENY, xasprintf("cannot read this push: %s", err.text));
	for (size_t i = 0; i < push->count; i++)
		if (!request_rules_pass_ref(rules, push->updates[i].ref))
			tighten(decision, rules->push, push_reason(rules, push->updates[i].ref));
	/* The probe changes nothing, and the push itself follows. */
	if (!push->count && decision->action == REQUEST_ASK)
		decision->action = REQUEST_ALLOW;

	auto_free char *place =
		xasprintf("%s%.*s", subject->basis->host,
			  (int)(subject->path.len - strlen(PUSH_SERVICE)), subject->path.data);
	auto_free char *refs = git_push_describe(push);

	decision->repository = text_excerpt(place, SHOWN_REPOSITORY_MAX);
	decision->summary =
		xasprintf("push to %s%s%s", decision->repository, push->count ? ": " : "", refs);
}

static bool resembles_push(const struct subject *subject)
{
	const struct http_head *head = subject->request->head;
	auto_buffer struct buffer target = { 0 };

	for (size_t i = 0; i < head->count; i++)
		if (strcasecmp(head->fields[i].name, "Content-Type") == 0 &&
		    strcasestr(head->fields[i].value, "receive-pack"))
			return true;
	url_path_decode(head->target, strlen(head->target), &target);
	return strcasestr(target.data, &PUSH_SERVICE[1]);
}

/* A GraphQL document may also come in a query. */
static bool is_plain_read(const struct subject *subject)
{
	return text_matches_any(subject->method, "GET HEAD OPTIONS", 0) && !subject->overrides &&
	       !(*subject->query && text_matches_any(buffer_text(&subject->path),
						     "/graphql* /api/graphql*", FNM_CASEFOLD));
}

/* Returns allocated text that says more about a write, or NULL. */
static char *apply_push_rules(struct decision *decision, const struct subject *subject)
{
	const struct request_rules *rules = subject->basis->rules;
	const char *host = subject->basis->host, *path = buffer_text(&subject->path);
	bool is_github = net_rule_names(&rules->github_hosts, host);
	bool is_plain_post = text_equal(subject->method, "POST") && subject->is_normal &&
			     !*subject->query && !subject->overrides;
	char *detail = NULL;

	decision->wants_json = is_github && github_api_is_at(host, path);
	if (is_plain_read(subject) ||
	    (rules->push == REQUEST_ALLOW && decision->action == REQUEST_ALLOW))
		return NULL;
	if (!decision->wants_json && is_plain_post && text_ends_with(path, PUSH_SERVICE)) {
		decide_push(decision, subject);
	} else if (!decision->wants_json && resembles_push(subject)) {
		tighten(decision, REQUEST_DENY,
			xstrdup("cannot read this push: git does not send it in this form"));
	} else if (is_github && decision->action != REQUEST_DENY) {
		enum github_effect effect =
			is_plain_post
				? github_api_classify(rules, host, path, subject->request, &detail)
				: GITHUB_WRITES;

		decision->needs_content = effect == GITHUB_NEEDS_CONTENT;
		decision->wants_json |= detail != NULL;
		if (effect == GITHUB_WRITES)
			tighten(decision, rules->push, push_reason(rules, NULL));
	}
	return detail;
}

static bool is_type(const struct http_head *head, const char *wanted)
{
	const char *type = NULL;

	return http_head_find(head, "Content-Type", &type) && text_equal(type, wanted);
}

void decision_make(struct decision *decision, const struct decision_basis *basis,
		   const struct http_request *request)
{
	const struct http_head *head = request->head;
	struct error err;

	decision->failed_check = check(basis, head, &err) < 0;
	if (decision->failed_check)
		tighten(decision, REQUEST_DENY, xstrdup(err.text));
	if (decision->failed_check || !basis->rules)
		return;

	struct subject subject = { basis, request, head->method,
				   .query = strchrnul(head->target, '?') };

	subject.overrides = has_override(head, subject.query);
	apply_http_rules(decision, &subject);

	auto_free char *detail = apply_push_rules(decision, &subject);

	decision->is_fetch = text_equal(head->method, "POST") &&
			     is_type(head, "application/x-git-upload-pack-request");
	decision->path = text_excerpt(buffer_text(&subject.path), SHOWN_PATH_MAX);
	if (!decision->summary)
		decision->summary =
			xasprintf("%.*s %s%s%s%s", SHOWN_NAME_MAX, head->method, basis->host,
				  decision->path, detail ? ": " : "", detail ?: "");
	buffer_done(&subject.path);
}

bool decision_is_probe(const struct decision *decision)
{
	return decision->repository && !decision->push.count && !decision->push.is_unread;
}

bool decision_is_reported_by_git(const struct decision *decision)
{
	return decision->is_fetch || decision->push.wants_report || decision_is_probe(decision);
}

const char *decision_write_refusal(const struct decision *decision, struct buffer *out)
{
	if (decision->repository && decision_is_reported_by_git(decision)) {
		auto_free char *reason = xasprintf("agenttop: %s", decision->reason);

		git_push_write_refusal(&decision->push, reason, out);
		return "application/x-git-receive-pack-result";
	}

	auto_free char *text =
		xasprintf("agenttop: refused %s: %s", decision->summary, decision->reason);

	if (decision->is_fetch) {
		git_push_write_fetch_refusal(text, out);
		return "application/x-git-upload-pack-result";
	}
	if (!decision->wants_json) {
		buffer_printf(out, "%s\n", text);
		return "text/plain; charset=utf-8";
	}

	auto_json cJSON *json = cJSON_CreateObject();

	json_put_text(json, "message", text);

	auto_free char *printed = json_to_display(json, false);

	buffer_add_text(out, printed);
	return "application/json; charset=utf-8";
}

void decision_describe(const struct decision *decision, cJSON *json)
{
	static const char *const changes[REF_CHANGES] = { "delete", "update", "create" };
	const struct git_push *push = &decision->push;
	cJSON *refs = json_put(json, "refs", cJSON_CreateArray());

	json_put_text(json, "path", decision->path);
	json_put_text(json, "summary", decision->summary);
	json_put_text(json, "reason", decision->reason);
	json_put_text(json, "repository", decision->repository);
	for (size_t i = 0; i < MIN(push->count, GATEWAY_REFS_MAX); i++) {
		cJSON *item = json_push_object(refs);

		json_put_text(item, "ref", push->updates[i].ref);
		json_put_text(item, "change", changes[push->updates[i].change]);
		json_put_text(item, "old", push->updates[i].old_id);
		json_put_text(item, "new", push->updates[i].new_id);
	}
}
