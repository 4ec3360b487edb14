/*
 * local.h - what a project brings: .agenttop.json and the folder .agenttop/.
 *
 * Both are read once, into memory. The hash is of those bytes and nothing else is ever used, so
 * nothing can be swapped between the question and the use.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/base/digest.h"
#include "core/base/strlist.h"

#define LOCAL_FILE ".agenttop.json"
#define LOCAL_FOLDER ".agenttop"

struct local_entry {
	char *path; /* beneath the folder: "layers/go/install.sh" */
	struct buffer bytes;
	bool executable;
};

/* All zeroes is a project that brings nothing. */
struct local {
	char *dir;  /* where they were found, or NULL */
	char *file; /* the path of the file, or NULL */
	struct buffer bytes;
	struct local_entry *entries; /* the folder's files, in order of name */
	size_t entry_count;
	char hash[DIGEST_HEX_SIZE];
};

/* The real path of the directory that a person `typed`, or of the current one if that is NULL. */
char *local_project(const char *typed, struct error *err);

/*
 * The directory of the nearest file at or above `project`, which has no links in it; or NULL.
 * `warnings`, unless NULL, receives what was passed over.
 */
char *local_find(const char *project, struct strlist *warnings);
/* The same for the next file above `dir`, in which one was found for `project`. */
char *local_find_next(const char *project, const char *dir, struct strlist *warnings);

/*
 * Reads the nearest file and the folder beside it; with no file, the nearest folder. A file that
 * cannot be read is an error, for it may hide things. Such a folder is left out with a warning.
 */
int local_read(struct local *local, const char *project, struct strlist *warnings,
	       struct error *err);
void local_done(struct local *local);

/* Appends the file in the directory `dir` (at `path`), refusing a link or anything but a file. */
int local_read_file(int dir, const char *path, struct buffer *out, struct error *err);
