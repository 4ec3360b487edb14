/* status_bars.h - the header: counts, totals and host errors. */
#pragma once

#include "sessions/usage/usage_today.h"
#include "tui/dashboard/term/draw.h"
#include "tui/model/session_list.h"

#define HEADER_SAMPLES 8

struct dashboard;

struct header {
	double cpu[HEADER_SAMPLES]; /* of all sessions, oldest first */
	uint64_t bytes;
	struct usage_today today; /* of this machine */
	char cost[48];            /* today's on all machines, with its marks; "" if there is none */
};

void header_sample(struct header *header, const struct session_list *list);
void header_draw(const struct dashboard *dash, struct area area);
/* Draws a row for each host that has a problem, and returns the rows used. */
int header_draw_hosts(const struct remote_hosts *remotes, struct area area);
