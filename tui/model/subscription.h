/*
 * subscription.h - keep a session's screen, summary or connection list up to date, without
 * blocking.
 */
#pragma once

#include "tui/model/remote_hosts.h"

/* These numbers are part of the remote protocol: add only at the end. */
enum topic {
	TOPIC_CHANGES, /* no reply: only signals that the log or record changed */
	TOPIC_SUMMARY, /* these three are snapshots; see sessions/client/screen_snapshot.h */
	TOPIC_SCREEN,
	TOPIC_LINES,
	TOPIC_NETWORK, /* see net_client_list */
	TOPICS,
};

struct subscription;
struct log_replica;

/*
 * The loop calls `on_update` at most every `pause_s`; it must not free the subscription. The last
 * call follows the session's end. On a host, TOPIC_CHANGES replies {summary}, the log's last line.
 */
struct subscription *subscription_new(struct ev_loop *loop, struct location where, enum topic topic,
				      double pause_s, void (*on_update)(void *owner),
				      void *owner) never_null;
/* Copies a remote log into `replica`, which must outlive `sub`. Repeat if its range changes. */
void subscription_fill(struct subscription *sub, struct log_replica *replica);
/* For a session on this machine; a remote one keeps its first pause. */
void subscription_set_pause(struct subscription *sub, double pause_s);
void subscription_free(struct subscription *sub);

/* The latest reply, or NULL. Valid until the loop runs again. */
const cJSON *subscription_reply(const struct subscription *sub);
/* Why that is missing or stale, or NULL. */
const char *subscription_error(const struct subscription *sub);
