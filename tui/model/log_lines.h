/*
 * log_lines.h - iterate over the lines of one or more session logs, merged by time.
 *
 * A pty session's lines are its text log followed by its screen. Memory use and the cost of a call
 * do not depend on the log's length.
 */
#pragma once

#include "core/log/log_reader.h"
#include "sessions/client/log_source.h"
#include "tui/model/literal_scan.h"

#define LOG_MERGE_MAX 16
/* A part is one stream of one session, numbered `session * STREAMS + stream`. */
#define LOG_PARTS (LOG_MERGE_MAX * STREAMS)
#define LOG_AT(pos, part) ((pos)->of[(part) / STREAMS].at[(part) % STREAMS])

/* A position between two lines. All zeroes is the start. */
struct log_position {
	struct log_cursor of[LOG_MERGE_MAX];
};

struct log_line {
	int session;
	enum stream stream;
	uint64_t start, end; /* in that stream */
	bool after_gap;      /* the ring has overwritten the bytes before it */
	bool unfinished;     /* it has no newline: it was split, or is the last */
	struct buffer text;  /* with colours; see log_filter.h */
	struct buffer plain; /* the same without */
};

static inline int log_line_part(const struct log_line *line)
{
	return line->session * STREAMS + (int)line->stream;
}

struct log_lines;
struct log_replica;

struct log_lines *log_lines_new(void) never_null;
void log_lines_free(struct log_lines *logs);
void log_line_done(struct log_line *line);

#define auto_log_line __attribute__((cleanup(log_line_done)))

/* For a remote session, pass its record and a replica, which the caller keeps. Else pass NULLs. */
int log_lines_add(struct log_lines *logs, const char *name, const struct record *record,
		  const struct log_replica *replica, enum log_source source, struct error *err);
/* For a local session: opens all its files, so that its removal loses no line. */
void log_lines_hold(struct log_lines *logs, int session);
int log_lines_count(const struct log_lines *logs);
const struct record *log_lines_record(const struct log_lines *logs, int session);
/* Which of stdout and stderr to read, as STREAM_BITs. A pty's lines count as stdout. */
void log_lines_choose(struct log_lines *logs, unsigned streams);
/*
 * Picks up new output. `screen` is a SNAPSHOT_LINES snapshot, or NULL. Invalidates positions within
 * the screen, except `kept`, which stays before the same row.
 */
void log_lines_refresh(struct log_lines *logs, int session, const cJSON *screen,
		       struct log_position *kept);

struct log_position log_lines_end(const struct log_lines *logs);
/* Lines before this never change. An unfinished line or a screen line may. */
struct log_cursor log_lines_stable_end(struct log_lines *logs, int session);
/* The number of bytes before `pos`, in the chosen streams. */
uint64_t log_lines_bytes(const struct log_lines *logs, const struct log_position *pos);
int log_lines_percent(const struct log_lines *logs, const struct log_position *pos);

/* Reads one line, or returns false at the end. Zero `line` before the first call, then reuse it. */
bool log_lines_step(struct log_lines *logs, struct log_position *pos, bool forwards,
		    struct log_line *line);
/*
 * Moves over some lines that have none of `literals`, or returns false if the next may have one.
 * It moves in one stream only, ahead of the others. `log_bisect_before` gives an even position.
 */
bool log_lines_skip(struct log_lines *logs, struct log_position *pos, bool forwards,
		    const struct literals *literals);
int64_t log_lines_time(struct log_lines *logs, const struct log_line *line);
bool log_lines_precedes(struct log_lines *logs, const struct log_line *a, const struct log_line *b);

int log_lines_parts(const struct log_lines *logs);
bool log_lines_is_chosen(const struct log_lines *logs, int part);
struct ring_window log_lines_window(const struct log_lines *logs, int part);
/* Where its screen begins. No byte before that changes. */
uint64_t log_lines_ring_end(const struct log_lines *logs, int part);
/* The line that has this byte, without its text. Returns false if the byte is not in the window. */
bool log_lines_find(struct log_lines *logs, int part, uint64_t offset, struct log_line *line);
/* In a short range of the window. */
int64_t log_lines_newlines(struct log_lines *logs, int part, uint64_t start, uint64_t end);

/* The last line of a session's log that is not blank, or NULL. */
char *log_lines_last(const char *name);
