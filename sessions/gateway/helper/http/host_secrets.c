/* host_secrets.c - read the gateway's secrets from its setup, and find those of a host. */
#include "sessions/gateway/helper/http/host_secrets.h"

#include "sessions/network/net_rule.h"

int host_secrets_load(struct host_secrets *secrets, const cJSON *array, struct error *err)
{
	const cJSON *json;

	secrets->json = cJSON_Duplicate(array, true);
	cJSON_ArrayForEach (json, secrets->json) {
		struct host_secret *secret = array_push(secrets->items, secrets->count);

		secret->name = json_text(json, "name");
		secret->remedy = json_text(json, "remedy");
		secret->swap.placeholder = json_text(json, "placeholder");
		secret->swap.read_only = json_bool(json, "read_only");
		json_strings(json, "hosts", &secret->hosts);
		if (!secret->name || !secret->remedy || !secret->swap.placeholder)
			return fail(err, 0, "a secret in the setup message is incomplete");
		strlist_add(&secrets->placeholders, secret->swap.placeholder);
	}
	return 0;
}

static bool applies(const struct host_secret *secret, const char *host, int port)
{
	return port != HTTP_PORT && net_rule_find(&secret->hosts, host, port);
}

bool host_secrets_exist(const struct host_secrets *secrets, const char *host, int port)
{
	for (size_t i = 0; i < secrets->count; i++)
		if (applies(&secrets->items[i], host, port))
			return true;
	return false;
}

void host_secrets_offer(struct host_secrets *secrets, const char *host, int port,
			struct http_secrets *offered)
{
	for (size_t i = 0; i < secrets->count; i++)
		if (applies(&secrets->items[i], host, port))
			*array_push(offered->items, offered->count) = &secrets->items[i].swap;
}
