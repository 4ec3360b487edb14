/* logs.h - the printers of the `logs` command, and what they share. */
#pragma once

#include <unistd.h>

#include "core/log/log_filter.h"
#include "core/log/log_reader.h"
#include "core/registry/registry.h"
#include "tui/cli/command.h"

#define LOGS_CHUNK (64 << 10)
/* The polling interval while no keeper answers, or while the screen is changing. */
#define LOGS_POLL_MS 20

/* The command line, parsed. */
struct logs_options {
	const struct args *args;
	bool follows, timestamps, json;
	bool colour[STDERR_FILENO + 1]; /* by descriptor */
	int64_t lines;                  /* from the end, or -1 for all */
	int64_t offset, since_ms;       /* by --since, or -1 */
	bool merged;                    /* it has several sessions; see merge.c */
	int name_len;                   /* of the longest of their names */
};

struct printed_line {
	const char *name; /* of its session */
	enum stream stream;
	int fd;
	int64_t time_ms;
	const char *text;
	size_t len;
};

/* The bytes after a stream's last newline, which a backspace may still change. */
struct held_line {
	struct buffer bytes;
	int64_t time_ms;
};

struct asciicast {
	struct terminal *filter; /* NULL until the header is printed */
	int cols, rows;
	int64_t start_ms, elapsed_ms;
};

struct log_printer {
	const struct logs_options *options;
	const struct session *session;
	struct log_reader *reader;
	struct log_cursor cursor;
	enum stream stream; /* the only one, unless `both` */
	bool both;          /* stdout goes to stdout, and stderr to stderr */
	bool raw;
	bool yields_if_empty; /* the caller then prints another log */
	bool complete;        /* the session has ended, so the log will not grow */
	bool started;         /* something has been printed */
	struct log_filter filters[STREAMS];
	struct held_line held[STREAMS];
	bool mid_line[STREAMS];
	bool cuts;                /* more lines follow the cursor than were asked for */
	int64_t excess;           /* how many are still to be left out */
	bool leaves_out[STREAMS]; /* the current line is one of those */
	uint64_t styles[STREAMS]; /* at the start of the next line, if `merged` */
	struct asciicast cast;
};

/* Each prints all from the cursor to the reader's end, and may be called again after a refresh. */
int print_stream_text(struct log_printer *print, struct error *err);
int print_stream_json(struct log_printer *print, struct error *err);
int print_stream_cast(struct log_printer *print, struct error *err);
int print_conversation_json(struct log_printer *print, struct error *err);

/* Puts the cursor before the last `count` entries of a conversation. */
int print_conversation_back(struct log_printer *print, int64_t count, struct error *err);

/* Prints what is held back, and flushes the filters. */
int print_stream_finish(struct log_printer *print, struct error *err);
void print_stream_done(struct log_printer *print);

#define auto_log_printer __attribute__((cleanup(print_stream_done)))

/* Appends a line of text in the form that the options ask for. */
void print_line(const struct logs_options *options, const struct printed_line *line,
		struct buffer *out);

/* Writes all of `pending` to stdout or stderr, and empties it. */
int print_stream_flush(int fd, struct buffer *pending, struct error *err);

/* Prints the text log of a pty session, its ring and then its screen, and follows it with -f. */
int print_pty(const struct logs_options *options, struct session *session, struct error *err);

/* Returns the exit status, or -1. */
int merge_print(const struct logs_options *options, struct session *sessions, size_t count,
		struct error *err);
/* For its children: append a line that is meant for `fd`, and say that the old lines are over. */
void merge_add_line(int fd, int64_t time_ms, const struct buffer *line, struct buffer *out);
void merge_mark_live(const struct logs_options *options);
/* For a child whose session has ended: returns true if that starts again while another runs. */
bool merge_await_restart(struct session *session);

int logs_print_session(const struct logs_options *options, struct session *session,
		       struct error *err);
/* After a session's last line. Only one of several that are followed is awaited. */
bool logs_await_restart(const struct logs_options *options, struct session *session);
/* Returns false if stdout has no reader. `*sock` is -1 while there is no connection. */
bool logs_wait_for_change(const struct session *session, int *sock);
