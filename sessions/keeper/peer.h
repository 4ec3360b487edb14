/* peer.h - the keeper's side of one client connection. */
#pragma once

#include "core/ipc/channel.h"
#include "sessions/keeper/keeper.h"

struct peer {
	struct keeper *keeper;
	struct peer *next;
	struct channel *channel;
	int sock;             /* the channel's */
	struct job *starting; /* it gets a reply when this job has started */
	struct job *job;      /* it gets this job's output */
	bool owner;           /* it started that job, in the foreground */
	bool view;
	bool shows_pane; /* it has sent a "pane" request */
	int cols, rows;
	size_t uncredited; /* bytes of input */
	bool awaits_exit;
	bool follows;            /* it gets a reply at the next change */
	bool outdated;           /* there was a change since its last reply */
	bool sending;            /* it gets a reply when the command has read its input */
	unsigned awaited_states; /* see requests.c */
	bool finished;           /* its last frame is sent */
	bool handed_over;        /* another process has its socket now */
};

/* Owns `sock`. */
struct peer *peer_new(struct keeper *keeper, int sock);
void peer_join(struct peer *peer, struct job *job, bool owner);
void peer_set_size(struct peer *peer, const cJSON *json);
int peer_serve_pane(struct peer *peer, const cJSON *request, struct error *err);
/* In copy_child.c. */
int peer_serve_copy(struct peer *peer, const cJSON *request, struct error *err);
/* Whether its queue is too long for more output. */
bool peer_is_behind(const struct peer *peer);

/* A request gets exactly one of these, at once or later. A NULL `json` is {}. */
void peer_reply(struct peer *peer, const cJSON *json);
void peer_reply_error(struct peer *peer, const struct error *why);

/* These notify every peer concerned. `why` is NULL if the job started. */
void peers_report_start(struct job *job, const struct error *why);
void peers_report_exit(struct job *job, int status);
void peers_give_credit(struct job *job);
void peers_notify(struct keeper *keeper);
/* Once the record is final: sends the exit status, and disconnects. */
void peers_end(struct keeper *keeper);
