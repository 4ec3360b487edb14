/* host_audit.h - find what a session has configured in its clone for the host's git or an editor.
 */
#pragma once

#include "sessions/policy/request.h"

/* Adds each such path, relative to the clone's work tree. What cannot be read counts too. */
void host_audit_list(const struct request *request, struct strlist *paths);
