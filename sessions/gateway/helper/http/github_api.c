/*
 * github_api.c - the POST requests to GitHub that change nothing. No I/O.
 *
 * Any request that is not recognised is a write. That includes a body that GitHub's parser could
 * read differently: one that is encoded, has a member twice, or could be taken for a form.
 */
#include "sessions/gateway/helper/http/github_api.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/json_validate.h"
#include "core/base/text.h"
#include "sessions/gateway/helper/http/graphql.h"

#define API_READS "/markdown /markdown/raw /api/v3/markdown /api/v3/markdown/raw"
#define GRAPHQL "/graphql /api/graphql"
/* A fetch, the checks of Git LFS around an upload, and a sign-in with a device code. */
#define SITE_READS                                                                                 \
	"/*/git-upload-pack /*/*/git-upload-pack /*/*/info/lfs/locks/verify "                      \
	"/*/*/objects/*/verify /login/device/code /login/oauth/access_token"
#define LFS_BATCH "/*/*/info/lfs/objects/batch"

bool github_api_is_at(const char *host, const char *path)
{
	return skip_prefix(host, "api.") || skip_prefix(host, "uploads.") ||
	       strncasecmp(path, "/api/", strlen("/api/")) == 0;
}

static cJSON *parse_content(const struct http_request *request)
{
	const struct buffer *content = request->content;
	const char *type = "";
	bool has_nul = false;

	if (request->extent != HTTP_CONTENT_WHOLE ||
	    http_head_find(request->head, "Content-Encoding", NULL) ||
	    http_head_find(request->head, "Content-Type", &type) > 1)
		return NULL;

	auto_free char *media = xstrndup(type, strcspn(type, "; ,"));
	auto_free char *valid = json_validate(buffer_text(content), content->len, &has_nul);
	bool is_json = text_equal(media, "application/json") || text_ends_with(media, "+json");
	/* curl -d labels JSON as a form. */
	bool is_plain = !strcasestr(type, "multipart") && !strpbrk(buffer_text(content), "&;");

	if (!valid || has_nul || (strcasestr(type, "charset") && !strcasestr(type, "=utf-8")))
		return NULL;
	return is_json || is_plain ? cJSON_Parse(valid) : NULL;
}

/* NULL unless exactly one member has that name, in any case. */
static const cJSON *only_member(const cJSON *object, const char *name)
{
	const cJSON *member, *found = NULL;
	int count = 0;

	cJSON_ArrayForEach (member, object) {
		if (member->string && strcasecmp(member->string, name) == 0) {
			found = member;
			count++;
		}
	}
	return count == 1 ? found : NULL;
}

static bool graphql_reads(const cJSON *json, char **detail)
{
	const char *document = cJSON_GetStringValue(only_member(json, "query"));
	auto_strlist struct strlist fields = { 0 };

	if (document && graphql_only_reads(document, &fields))
		return true;

	auto_free char *names = strlist_join(&fields, ", ");

	*detail = fields.count ? xasprintf("mutation %s", names) : xstrdup("possibly a mutation");
	return false;
}

static bool lfs_batch_passes(const struct request_rules *rules, const cJSON *json, char **detail)
{
	const char *ref = json_text(json_get(json, "ref"), "name");

	*detail = xstrdup("upload files to Git LFS");
	return text_equal(cJSON_GetStringValue(only_member(json, "operation")), "download") ||
	       (ref && request_rules_pass_ref(rules, ref));
}

enum github_effect github_api_classify(const struct request_rules *rules, const char *host,
				       const char *path, const struct http_request *request,
				       char **detail)
{
	bool is_api = github_api_is_at(host, path);

	if (text_matches_any(path, is_api ? API_READS : SITE_READS, FNM_PATHNAME))
		return GITHUB_READS;
	if (!text_matches_any(path, is_api ? GRAPHQL : LFS_BATCH, FNM_PATHNAME))
		return GITHUB_WRITES;
	if (request->extent == HTTP_CONTENT_PARTIAL)
		return GITHUB_NEEDS_CONTENT;

	auto_json cJSON *json = parse_content(request);
	bool passes = is_api ? graphql_reads(json, detail) : lfs_batch_passes(rules, json, detail);

	return passes ? GITHUB_READS : GITHUB_WRITES;
}
