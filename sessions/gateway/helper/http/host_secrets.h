/* host_secrets.h - the gateway's secrets: the hosts of each, and its value once that is known. */
#pragma once

#include "core/base/error.h"
#include "core/base/json.h"
#include "sessions/gateway/helper/http/http_secret.h"

struct host_secret {
	struct http_secret swap; /* first, so that its pointer can be cast to the struct's */
	const char *name, *remedy;
	struct strlist hosts;
	bool asked; /* the keeper has not yet answered a request for its value */
};

/* It lasts as long as the process. */
struct host_secrets {
	cJSON *json; /* owns the constant strings */
	struct host_secret *items;
	size_t count;
	struct strlist placeholders;
};

/* Reads the array "secrets" of the keeper's setup message. */
int host_secrets_load(struct host_secrets *secrets, const cJSON *array, struct error *err);
/* Whether any secret may be sent on a TLS connection to there. */
bool host_secrets_exist(const struct host_secrets *secrets, const char *host, int port);
/* Adds those secrets to `offered`. */
void host_secrets_offer(struct host_secrets *secrets, const char *host, int port,
			struct http_secrets *offered);
