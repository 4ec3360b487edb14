/* github_api.h - tell the requests to GitHub that only read from those that may write. */
#pragma once

#include "sessions/gateway/helper/http/http_request.h"
#include "sessions/network/request_rules.h"

enum github_effect {
	GITHUB_READS,
	GITHUB_WRITES,
	GITHUB_NEEDS_CONTENT,
};

/* Whether this is its REST or GraphQL API, and not git's protocol or the web site. */
bool github_api_is_at(const char *host, const char *path);

/*
 * For a POST with no query, to a normalised and decoded `path`. An upload to Git LFS for one of the
 * rules' branches counts as a read. For a write, `*detail` may be set to what it does.
 */
enum github_effect github_api_classify(const struct request_rules *rules, const char *host,
				       const char *path, const struct http_request *request,
				       char **detail);
