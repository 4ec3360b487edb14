/* reader.h - follow the files of one session's conversation. */
#pragma once

#include "sessions/conversation/helper/file_search.h"
#include "sessions/conversation/helper/format.h"

#define READER_SOURCES_MAX 4096
#define READER_IDS_MAX 200

/* A file, or one conversation of a database, and how far it has been read. */
struct source {
	char *name;
	/* These are the cursor. */
	bool owned;       /* it is this session's */
	int64_t since_ms; /* older records are not */
	int64_t sent;     /* what is before this has been sent: a file's offset, or a time */
	char *message;    /* in a database: the message at `sent`, and how many of its parts */
	int64_t parts;

	int64_t offset; /* up to `sent`, a file is read again only to know what it has said */
	int64_t extent; /* its size, or the time of its last message, when it was last seen */
	bool skipping;  /* `offset` is inside a line that is too long */
	ino_t inode;
	struct thread thread;
};

struct reader {
	const cJSON *setup; /* see READER_SETUP */
	format_fn *read;    /* NULL for opencode's database */
	void (*send)(void *owner, const cJSON *batch);
	void *owner;
	struct batch batch;
	struct file_search search;
	struct source **sources;
	size_t source_count;
	cJSON *ids;      /* the conversations that are this session's: {ID: {since_ms, subagent}} */
	int shared_lock; /* -1 unless other sessions may write the same folder */
	bool has_read;
};

/* Borrows `setup`. */
int reader_init(struct reader *reader, const cJSON *setup,
		void (*send)(void *owner, const cJSON *batch), void *owner, struct error *err);
void reader_done(struct reader *reader);
/* Sends all that is new. SIGIO follows once there may be more. */
void reader_read(struct reader *reader);

/* The rest is for the two kinds of source. */

/*
 * The source called `name`, whose size is now `extent`; NULL if it is not this session's. A new one
 * has the session's `since_ms`.
 */
struct source *reader_claim(struct reader *reader, const char *name, int64_t extent);
/* Sends the batch if it is full. Every source's cursor must be up to date. */
void reader_send_if_full(struct reader *reader);
/* Tells the keeper, once. */
void reader_report(struct reader *reader, const char *problem);

/* Each reads what is new in one file. */
void json_lines_read(struct reader *reader, struct source *source, const struct stat *st);
void opencode_read(struct reader *reader, const char *path);
