/* host_git.h - run git, gh or a signing program on the host, with settings that no session wrote.
 */
#pragma once

#include "sessions/git/gitconfig_parser.h"

struct host_git {
	/* The user's settings, and those of the repository's own that can run nothing. */
	struct gitconfig config;
	struct strlist ignored;  /* keys of the repository's that signing or a push would use */
	struct strlist writable; /* the work tree */
	char *temporary;         /* gets the folders of `host_git_make_dir` */
	char *branch;            /* that is checked out, or NULL */
	bool is_sha256;
};

#define auto_host_git __attribute__((cleanup(host_git_done)))

/* No session may see the folder `temporary`. */
void host_git_init(struct host_git *git, const char *top, const char *temporary);
void host_git_done(struct host_git *git);
/* Whether `path` exists outside every project of a session. */
bool host_git_trusts(const struct host_git *git, const char *path);
/* Gives `err` a hint that names the `ignored` keys among `keys`, as gitconfig_key_matches has them.
 */
void host_git_explain(const struct host_git *git, const char *keys, struct error *err);

/* Makes a folder, and returns its real path. The caller removes it. */
char *host_git_make_dir(const struct host_git *git, struct error *err);

struct host_git_call {
	const char *const *argv;
	const struct strlist *env; /* these are optional */
	const char *directory;
	const struct buffer *input;
};

/*
 * Appends the program's stdout to `out`. It may ask for a passphrase on our terminal, if we have
 * one. If it fails, `err` has the end of its stderr, and its exit status as `status`.
 */
int host_git_run(const struct host_git *git, const struct host_git_call *call, struct buffer *out,
		 struct error *err);
