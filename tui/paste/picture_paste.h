/* picture_paste.h - an attached client's input, with pictures replaced by their paths inside. */
#pragma once

#include <poll.h>

#include "core/ipc/frame.h"
#include "core/registry/record.h"
#include "sessions/terminal/input/paste_scan.h"
#include "tui/paste/paste_job.h"

#define PICTURE_PASTE_FDS 3

struct picture_paste {
	struct buffer held; /* the caller adds input here; it waits while a picture is copied */
	bool bracketed;     /* the caller sets this if the program has asked for bracketed pastes */
	bool is_slow;       /* for the caller: the input has been waiting for a noticeable time */
	/* The rest is private. */
	char id[SESSION_ID_LEN + 1]; /* of the agent, or empty */
	struct paste_scan scan;
	struct paste_job job;
	size_t piece_len;    /* of the input that started the job */
	int64_t flush_at_ms; /* for an unfinished paste, or 0 */
	int64_t slow_at_ms;  /* of the job */
	int server, tunnel;  /* the socket to `serve`, and the job's, which it carries; or -1 */
	struct buffer unsent;
};

/* For the agent with this `id`, or else for the one that `serve` names on the socket `server`. */
struct picture_paste *picture_paste_new(const char *id, int server);
void picture_paste_free(struct picture_paste *paste);

/* Takes FRAME_PASTE_TARGET and FRAME_PASTE_DATA, which are untrusted, and ignores others. */
void picture_paste_take_frame(struct picture_paste *paste, const struct frame *frame);

/* Fills `fds`, and returns when to call `picture_paste_step` even if none is ready, or 0. */
int64_t picture_paste_watch(const struct picture_paste *paste,
			    struct pollfd fds[PICTURE_PASTE_FDS]);
/* Moves what is ready from `held` to `out`. After an error, which is for the person, all goes on.
 */
int picture_paste_step(struct picture_paste *paste, const struct pollfd fds[PICTURE_PASTE_FDS],
		       struct buffer *out, struct error *err);
/* Moves all input to `out` unchanged. If it waits for a picture, drops it and returns true. */
bool picture_paste_abandon(struct picture_paste *paste, struct buffer *out);
