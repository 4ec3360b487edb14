/* secret.h - a value that stays outside, and the placeholder that a session gets for it. */
#pragma once

#include "core/base/strlist.h"

#define SECRETS_MAX 32
#define SECRET_VALUE_MAX 16384

/* Never holds the value. */
struct secret {
	char *name;
	char *placeholder;
	struct strlist hosts; /* rules */
	char *gh_host;        /* if set, `gh` knows the value; else the caller's variable `name` */
};

struct secrets {
	struct secret *items;
	size_t count;
};

/* Adds NAME@HOST[,HOST]. A name that is already there gains the hosts. Bad text is bad usage. */
int secrets_parse(struct secrets *secrets, const char *text, struct error *err);
/* The secret of that name, which is added with a new placeholder and no host if need be. */
struct secret *secrets_add(struct secrets *secrets, const char *name);
struct secret *secrets_find(const struct secrets *secrets, const char *name);
void secrets_done(struct secrets *secrets);

/* Whether `value`, which may be NULL, can stand in a header. Makes no copy of it. */
int secret_check_value(const char *name, const char *value, struct error *err);
