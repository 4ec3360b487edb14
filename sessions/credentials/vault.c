/*
 * vault.c - hand secrets to the gateway, and watch the clouds' tokens run out.
 *
 * The gateway reads a session's bytes, so it is told only the secrets that were granted.
 */
#include "sessions/credentials/vault.h"

#include "core/base/text.h"
#include "core/host.h"
#include "core/storage.h"
#include "sessions/credentials/authority.h"
#include "sessions/credentials/github.h"

#define NO_GITHUB_TOKEN "'gh auth token' gave no token: log in with 'gh auth login' on the host"

struct vault {
	struct ev_loop *loop;
	const struct grants *grants;
	const struct strlist *writable;
	struct host_call *gh;
	ev_periodic expiries[CLOUDS]; /* by the wall clock, which goes on through a suspend */
	const struct vault_events *events;
	void *owner;
};

static void on_expiry(struct ev_loop *loop, ev_periodic *expiry, int revents)
{
	struct vault *vault = expiry->data;
	auto_free char *text =
		xasprintf("the %s token has expired", clouds[expiry - vault->expiries].title);

	vault->events->on_expiry(vault->owner, text);
}

struct vault *vault_new(struct ev_loop *loop, const struct grants *grants,
			const struct strlist *writable, const struct vault_events *events,
			void *owner)
{
	struct vault *vault = xmalloc(sizeof(*vault));

	*vault = (struct vault){ loop, grants, writable, .events = events, .owner = owner };
	for (int id = 0; id < CLOUDS; id++) {
		ev_periodic *expiry = &vault->expiries[id];

		ev_periodic_init(expiry, on_expiry, (double)grants->expires_ms[id] / 1000, 0, NULL);
		expiry->data = vault;
		if (grants->clouds[id])
			ev_periodic_start(loop, expiry);
	}
	return vault;
}

void vault_free(struct vault *vault)
{
	if (!vault)
		return;
	for (int id = 0; id < CLOUDS; id++)
		ev_periodic_stop(vault->loop, &vault->expiries[id]);
	host_call_free(vault->gh);
	free(vault);
}

static void describe_secret(const struct secret *secret, cJSON *json)
{
	json_put_text(json, "name", secret->name);
	json_put_text(json, "placeholder", secret->placeholder);
	json_put_strings(json, "hosts", &secret->hosts);
	json_put_text(json, "remedy",
		      secret->gh_host ? NO_GITHUB_TOKEN : "the secret has no value");
}

cJSON *vault_web_setup(const struct vault *vault)
{
	const struct grants *grants = vault->grants;

	if (!grants->bundle)
		return NULL;

	cJSON *json = cJSON_CreateObject(), *list = json_put(json, "secrets", cJSON_CreateArray());
	auto_free char *authority = storage_path(STORAGE_DATA, AUTHORITY_DIR);

	for (size_t i = 0; i < grants->secrets.count; i++)
		describe_secret(&grants->secrets.items[i], json_push_object(list));
	json_put_text(json, "authority", authority);
	json_put_text(json, "roots", grants->roots);
	json_put_bool(json, "websockets", grants->websockets);
	return json;
}

static void answer(struct vault *vault, const char *name, const char *value)
{
	auto_json cJSON *json = cJSON_CreateObject();
	struct error ignored;

	json_put_text(json, "name", name);
	if (secret_check_value(name, value, &ignored) == 0)
		json_put_text(json, "value", value);
	vault->events->on_secret(vault->owner, json);
}

static void on_gh_done(void *owner, struct host_result *result)
{
	struct vault *vault = owner;
	bool printed = result->status == 0 && result->out.len;

	answer(vault, vault->grants->github, printed ? text_trim(result->out.data) : NULL);
	host_call_free(take_ptr(&vault->gh));
}

static void ask_gh(struct vault *vault, const struct secret *secret)
{
	const char *argv[] = { "gh", "auth", "token", "--hostname", secret->gh_host, NULL };
	struct host_command command = { argv, vault->writable, .timeout_ms = GITHUB_TIMEOUT_MS };
	struct error ignored;

	vault->gh = host_call_new(vault->loop, &command, on_gh_done, vault, &ignored);
	if (!vault->gh)
		answer(vault, secret->name, NULL);
}

void vault_ask(struct vault *vault, const char *name)
{
	const struct secret *secret = secrets_find(&vault->grants->secrets, name);

	if (secret && !secret->gh_host)
		answer(vault, secret->name, getenv(secret->name));
	else if (secret && !vault->gh)
		ask_gh(vault, secret);
}
