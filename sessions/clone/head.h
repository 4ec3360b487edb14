/* head.h - the commit that a work tree is at, read without running git. */
#pragma once

/* What `head_read` gives for a branch that has no commit yet. */
#define HEAD_UNBORN "unborn"

/* NULL if the files do not say. */
char *head_read(const char *top);
