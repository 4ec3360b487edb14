/* request_validate.h - make a request independent of the caller's directory and environment. */
#pragma once

#include "sessions/policy/request.h"

/* Call first: makes `project` a real path or NULL, so that its settings can be found. */
int request_resolve_project(struct request *request, struct error *err);
/* Points a stored request, and the paths that it has in its project, at the folder `dir`. */
int request_move_project(struct request *request, const char *dir, struct error *err);
/*
 * Makes `top`, a folder above the project, the project. The working directory stays, and patterns
 * of paths in the project apply to both folders.
 */
void request_widen_project(struct request *request, const char *top);
/* For a session. NULL is valid. */
int request_check_name(const char *name, struct error *err);
/* Call last: validates the rest, makes host paths absolute and collects the caller's variables. */
int request_validate(struct request *request, struct error *err);

/* A parsed HOST:GUEST[:ro|rw]. HOST may contain colons. */
struct volume_spec {
	char *host, *guest;
	bool writable;
};

#define auto_volume_spec __attribute__((cleanup(volume_spec_done)))

int volume_spec_parse(const char *text, struct volume_spec *spec, struct error *err);
void volume_spec_done(struct volume_spec *spec);

/* Resolves `typed` against the current directory, or "~/" against the user's home. */
char *request_absolute_path(const char *typed);
