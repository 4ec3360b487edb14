/* person.h - the clients of a keeper at which a person is attached. */
#pragma once

#include "sessions/keeper/peer.h"

bool person_is_at(const struct peer *peer);
/* The allocated name by which that person reaches this machine with --host, or NULL. */
char *person_remote_name(const struct peer *peer);
/*
 * Prints `text` and `hint`, which may be untrusted. Where a program owns the screen, it shows only
 * `brief`, and returns false.
 */
bool person_tell(const struct peer *peer, const char *text, const char *hint, const char *brief);
