/* providers.h - which model providers an agent may reach, and with which of the caller's keys. */
#pragma once

#include "sessions/launch/request.h"

/* Fills the briefing's hosts, and makes a secret of each key that is set for a provider in use. */
void providers_choose(struct request *request, const cJSON *profile);
/* Whether the request gives the session this variable, as a secret or as it is. */
bool providers_has_key(const struct request *request, const char *key);
