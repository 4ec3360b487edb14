/* supply.h - see to it that a request's image and layers are on disk. */
#pragma once

#include "sessions/launch/request.h"

/* Between the settings and the flags: anchors the setting's path, and reads AGENTTOP_LAYERS. */
void supply_configure(struct request *request, const struct settings *settings,
		      const struct strlist *flagged);

/*
 * Fills in what the request's base turns out to be. With `may_fetch` it pulls and builds what is
 * missing; without, it stores nothing. A NULL `settings` is loaded if it is needed.
 */
int supply_resolve(struct request *request, const struct settings *settings, bool may_fetch,
		   struct error *err);
