/* github.h - the user's GitHub token, as a secret that `gh` and git find by themselves. */
#pragma once

#include "core/base/buffer.h"
#include "sessions/credentials/secret.h"

#define GITHUB_HOST "github.com"
#define GITHUB_TIMEOUT_MS 30000

/*
 * If the user seems to be logged in, adds the secret, its variables, and a section of git's
 * configuration. Runs nothing and opens nothing. Returns the secret's name, or NULL.
 */
const char *github_grant(const char *host, struct secrets *secrets, struct strlist *env,
			 struct buffer *git_config);

/* Has `gh` say now whether it has a token, without our seeing it. `writable` is as in host.h. */
int github_check(const char *host, const struct strlist *writable, struct error *err);
