/* file.h - read and replace files in trusted directories. For others, see safe_fs.h. */
#pragma once

#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/base/strlist.h"

/* Append a file of at most `limit` bytes to `out`. A longer one fails with EFBIG. */
int file_read(int dir, const char *path, size_t limit, struct buffer *out, struct error *err);
int file_read_fd(int fd, const char *name, size_t limit, struct buffer *out, struct error *err);
/* For a file that fstat has shown to have `size` bytes: one read, and `out` grows only once. */
int file_read_sized(int fd, size_t size, const char *name, size_t limit, struct buffer *out,
		    struct error *err);
/* Splits such a file at any of `separators`. An unreadable file adds nothing. */
void file_read_words(int dir, const char *path, size_t limit, const char *separators,
		     struct strlist *words);

/* Replaces a file atomically, without fsync. */
int file_replace(int dir, const char *path, const void *bytes, size_t len, mode_t mode,
		 struct error *err);
/* The same, and returns once the new content and its name are on disk. */
int file_replace_durably(int dir, const char *path, const void *bytes, size_t len, mode_t mode,
			 struct error *err);
/*
 * A rename over a file makes ext4 start writeback, and a later unlink then waits for the disk. This
 * uses RENAME_EXCHANGE, which does not: for a file too young to be on disk anyway.
 */
int file_replace_lazily(int dir, const char *path, const void *bytes, size_t len, mode_t mode,
			struct error *err);
/* Removes what killed replacements of files with this prefix left. None may be in progress. */
void file_remove_drafts(int dir, const char *prefix);
/*
 * For when no file can be created: overwrites in place with one write(), padding with spaces to the
 * old length. A concurrent reader may see a mixture.
 */
int file_overwrite(int dir, const char *path, const char *text, struct error *err);

/* Opens the directory `path`, first creating it and its parents with `mode` if need be. */
int file_make_dirs(int dir, const char *path, mode_t mode, struct error *err);
