/* attached_clients.h - the clients attached to one terminal, and which is the controller. */
#pragma once

#include "core/ipc/channel.h"
#include "sessions/terminal/terminal.h"

struct attached_clients;

struct attached_events {
	/* The controller or a pane has this size. The owner resizes the model and the pty. */
	void (*on_size)(void *owner, int cols, int rows);
	/* Whether to stop reading the pty until the controller has caught up. */
	void (*on_pause)(void *owner, bool pause);
};

struct attached_clients *attached_new(struct ev_loop *loop, struct terminal *term,
				      const struct attached_events *events, void *owner);
void attached_free(struct attached_clients *attached);

/* Feeds the terminal. After one feed or several, `attached_flush` gives each client its part. */
void attached_feed(struct attached_clients *attached, const char *bytes, size_t len);
void attached_flush(struct attached_clients *attached);

struct attach_options {
	int cols, rows; /* 0 if the client has no terminal */
	bool view;
	bool fresh; /* it started the job, so it needs no repaint */
};

/* A channel identifies a client. The later functions ignore an unknown one. */
void attached_join(struct attached_clients *attached, struct channel *channel,
		   struct attach_options options);
/* Before FRAME_EXIT: repaints the client if needed, or sends what resets its terminal. */
void attached_finish(struct attached_clients *attached, struct channel *channel, bool detaching);
/* Removes the client. Returns whether it was the last that could type. */
bool attached_leave(struct attached_clients *attached, struct channel *channel);

bool attached_is_controller(const struct attached_clients *attached, const struct channel *channel);
/* Typing makes a client the controller. */
void attached_note_typing(struct attached_clients *attached, struct channel *channel);
void attached_note_size(struct attached_clients *attached, struct channel *channel, int cols,
			int rows);
/* A dashboard, which is not attached, shows the terminal in a pane of this size; 0: no longer. */
void attached_note_pane(struct attached_clients *attached, const struct channel *channel, int cols,
			int rows);
void attached_note_drain(struct attached_clients *attached, struct channel *channel);
