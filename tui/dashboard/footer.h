/* footer.h - the foot of the screen: a held connection, then the keys or a notice. */
#pragma once

#include "tui/dashboard/dashboard.h"

/* The rows that are its alone. A long notice covers more. */
int footer_height(const struct dashboard *dash);
void footer_draw(struct dashboard *dash, struct area screen);
