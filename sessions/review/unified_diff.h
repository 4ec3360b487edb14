/* unified_diff.h - git's patch as files, hunks and numbered lines. */
#pragma once

#include "core/base/buffer.h"

enum diff_line_kind {
	DIFF_TEXT,    /* before the first file */
	DIFF_FILE,    /* the "diff" line */
	DIFF_DETAIL,  /* of a file, such as its mode; or git's remark on a missing newline */
	DIFF_HUNK,    /* the "@@" line */
	DIFF_CONTEXT, /* these three start with their sign */
	DIFF_ADDED,
	DIFF_REMOVED,
};

struct diff_line {
	const char *text;
	enum diff_line_kind kind;
	int file, hunk; /* indices, or -1 */
	int old, new;   /* its number on each side, or 0 */
	int partner;    /* the line that it replaces or that replaces it, or -1 */
};

struct diff_file {
	char *path;
	char *old_path;   /* NULL unless it was renamed */
	char *ids;        /* OLD..NEW of its "index" line, or NULL */
	const char *mode; /* the new one, or NULL if the patch does not give it */
	bool created, deleted, binary;
	int added, removed;
	int line, lines; /* the first, and how many */
	int hunk, hunks;
};

/* All zeroes is empty. */
struct unified_diff {
	struct buffer text;
	struct diff_line *lines;
	struct diff_file *files;
	int *hunks; /* the line of each */
	int line_count, file_count, hunk_count;
	int last_number; /* the highest of any line */
};

/* Takes over `patch`, which is untrusted. In the lines, NUL and ESC become '?'. */
void unified_diff_parse(struct unified_diff *diff, struct buffer *patch);
void unified_diff_done(struct unified_diff *diff);

#define auto_unified_diff __attribute__((cleanup(unified_diff_done)))

/* The first with this path, or NULL. A file that changed its type is deleted, and then created. */
const struct diff_file *unified_diff_find(const struct unified_diff *diff, const char *path);
/* Names the file's new content and mode, whatever it was compared with. */
char *unified_diff_file_version(const struct unified_diff *diff, const struct diff_file *file);
/* The same for all files, as a hash. */
char *unified_diff_version(const struct unified_diff *diff);
/* As `apply` takes it in `hunks`. A `hunk` of -1 is the whole file. */
char *unified_diff_name_hunk(const struct unified_diff *diff, const struct diff_file *file,
			     int hunk);
