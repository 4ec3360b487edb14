/* footer.h - the footer: keys, notices and pending connections. */
#pragma once

#include "tui/dashboard/term/draw.h"

struct dashboard;

/* The rows reserved for the footer. A long notice may cover more. */
int footer_height(const struct dashboard *dash);
void footer_draw(struct dashboard *dash, struct area screen);
