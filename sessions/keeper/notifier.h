/* notifier.h - run the user's ui.notify_command for each new attention item. */
#pragma once

#include <ev.h>

#include "sessions/launch/launch.h"

struct notifier;

/*
 * `launch` stays the caller's. Items that its record has now are not new. With no command there is
 * no notifier, and the functions below accept NULL.
 */
struct notifier *notifier_new(struct ev_loop *loop, const struct launch *launch);
/* Called whenever the record's items may have changed. */
void notifier_look(struct notifier *notifier);
/* Tells of what is left, waiting for the command each time, and frees the notifier. */
void notifier_finish(struct notifier *notifier);
