/* header.h - the top line: how many sessions there are, and what they use. */
#pragma once

#include "tui/dashboard/pen.h"
#include "tui/dashboard/roster.h"

#define HEADER_SAMPLES 8

struct header {
	double cpu[HEADER_SAMPLES]; /* of all sessions, oldest first */
	uint64_t bytes;
};

void header_sample(struct header *header, const struct roster *roster);
/* `stored` is what `cache list` said, or NULL. */
void header_draw(const struct header *header, const struct roster *roster, const cJSON *stored,
		 struct area area);
