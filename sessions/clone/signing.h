/* signing.h - sign commits as the user's git would. */
#pragma once

#include "sessions/git/host_git.h"

/* In a clone's apply state: a file UNSIGNED.SIGNED, named by both ids, for each signed commit. */
#define SIGNING_DIR "signed"

bool signing_is_on(const struct host_git *git);
/* Each of `commits` is an id, a newline and the text to sign. Parents come first. */
int signing_sign_all(const struct host_git *git, const struct strlist *commits, int state_dir,
		     struct error *err);
