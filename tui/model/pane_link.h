/* pane_link.h - send a pane's size, and a person's keys, to a local or remote session's keeper. */
#pragma once

#include "tui/model/remote_hosts.h"

/* Of input that the session has not read yet. */
#define PANE_LINK_QUEUE_MAX ((size_t)1 << 20)

struct pane_link;

/*
 * Called once, from the loop, and may close the link. `why` is untrusted. With `lasting`, a new
 * link would fail too.
 */
typedef void pane_link_failure(void *owner, const char *why, bool lasting);

/* Connects to the session that has this `id`. */
struct pane_link *pane_link_new(struct ev_loop *loop, struct location where, const char *id,
				pane_link_failure *on_failure, void *owner, struct error *err);
/* Accepts NULL. Queued input is still delivered, but nobody is called any more. */
void pane_link_close(struct pane_link *link);

/* It applies until the link closes; see attached_clients.c. An older keeper ignores it. */
void pane_link_set_size(struct pane_link *link, int cols, int rows);

/* These are delivered in order. A key is named as for `send`, and encoded by the keeper. */
void pane_link_add_text(struct pane_link *link, const char *text);
void pane_link_add_key(struct pane_link *link, const char *name);
/* Text between a start and an end is bracketed, if the program has asked for that. */
void pane_link_mark_paste(struct pane_link *link, bool start);
/* Whether the caller should add no more text or keys for now. */
bool pane_link_is_full(const struct pane_link *link);
