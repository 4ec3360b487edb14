/* github_remote.h - push a commit to the project's remote, and open a pull request with gh. */
#pragma once

#include "sessions/git/host_git.h"

struct github_remote {
	struct host_git git;
	char *name;
	struct strlist urls; /* to which it pushes */
	char *dir;           /* a repository of our own, with the project's objects */
	struct strlist env;
};

/* Once only `git` is set. Chooses the remote as `git push` would, and fails without one or gh. */
int github_remote_open(struct github_remote *remote, const char *top, struct error *err);
void github_remote_done(struct github_remote *remote);
/* Its URLs, without credentials. */
char *github_remote_describe(const struct github_remote *remote);

/* Adds NAME=COMMIT to `heads` for each of its branches, and HEAD=NAME for the default one. */
int github_remote_list(struct github_remote *remote, struct strlist *heads, struct error *err);
/* Never forces. */
int github_remote_push(struct github_remote *remote, const char *commit, const char *branch,
		       struct error *err);

/* Each returns the pull request's URL: the first, "" if none is open for the branch. */
char *github_remote_find_request(struct github_remote *remote, const char *branch,
				 struct error *err);
char *github_remote_open_request(struct github_remote *remote, const char *branch, const char *base,
				 const char *message, struct error *err);
