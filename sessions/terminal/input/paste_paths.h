/* paste_paths.h - read the paths that a terminal pastes when files are dropped on it. */
#pragma once

#include "core/base/memory.h"

/* A longer paste is ordinary text. */
#define PASTE_PATHS_TEXT_MAX 16384

struct pasted_path {
	char *typed;     /* as it was written */
	char *path;      /* without quotes and escapes; it starts with "/" or "~/" */
	bool is_picture; /* or a PDF, by its name */
};

struct paste_paths {
	struct pasted_path *items;
	size_t count;
};

#define auto_paste_paths __attribute__((cleanup(paste_paths_done)))

void paste_paths_done(struct paste_paths *paths);

/* Fills the empty `paths`. Returns whether the text has only paths, and a picture's among them. */
bool paste_paths_parse(const char *text, size_t len, struct paste_paths *paths);
/* False if no text that starts like this is such a list. */
bool paste_paths_may_follow(const char *text, size_t len);
