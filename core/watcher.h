/* watcher.h - a copy of the registry that keeps itself current inside a libev loop. */
#pragma once

#include <ev.h>

#include "core/registry.h"

struct watcher;

/* `on_change` is called from the loop, once for each batch of changes; not for the first reading.
 */
struct watcher *watcher_new(struct ev_loop *loop, void (*on_change)(void *owner), void *owner,
			    struct error *err);
void watcher_free(struct watcher *watcher);

/* Newest first. Pointers into the list last until the loop runs again. */
const struct records *watcher_records(const struct watcher *watcher);
