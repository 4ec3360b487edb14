/*
 * web.c - decide which connections are inspected, and which secrets each may carry.
 *
 * A secret is offered only to a link that is TLS to one of its hosts. Its value is asked of the
 * keeper when a request first uses the placeholder, and kept from then on.
 */
#include "sessions/gateway/helper/web.h"

#include "core/base/text.h"
#include "sessions/gateway/helper/tls.h"
#include "sessions/gateway/helper/web_link.h"
#include "sessions/gateway/rule.h"

#define HTTP_PORT 80
#define HTTPS_PORT 443

struct secret {
	struct http_secret swap; /* first, so that a pointer to it is one to the whole */
	const char *name, *remedy;
	struct strlist hosts;
	bool asked;
};

struct web {
	struct ev_loop *loop;
	cJSON *setup;    /* owns the secrets' constant strings */
	struct tls *tls; /* NULL if nothing is inspected */
	bool websockets;
	struct secret *secrets;
	size_t secret_count;
	LIST_HEAD(, web_link) links;
	web_ask_secret *ask;
	void *owner;
};

static int add_secret(struct web *web, const cJSON *json, struct error *err)
{
	struct secret *secret = array_push(web->secrets, web->secret_count);

	secret->name = json_text(json, "name");
	secret->remedy = json_text(json, "remedy");
	secret->swap.placeholder = json_text(json, "placeholder");
	json_strings(json, "hosts", &secret->hosts);
	if (!secret->name || !secret->remedy || !secret->swap.placeholder)
		return fail(err, 0, "a secret is described only in part");
	return 0;
}

static int set_up(struct web *web, const cJSON *setup, struct error *err)
{
	const cJSON *secret;

	web->setup = cJSON_Duplicate(setup, true);
	web->websockets = json_bool(setup, "websockets");
	cJSON_ArrayForEach (secret, json_get(web->setup, "secrets"))
		if (add_secret(web, secret, err) < 0)
			return -1;
	web->tls = tls_new(json_text(setup, "authority") ?: "", json_text(setup, "roots"), err);
	return web->tls ? 0 : -1;
}

struct web *web_new(struct ev_loop *loop, const cJSON *setup, web_ask_secret *ask, void *owner,
		    struct error *err)
{
	struct web *web = xmalloc(sizeof(*web));

	*web = (struct web){ .loop = loop, .websockets = true, .ask = ask, .owner = owner };
	if (!cJSON_IsObject(setup) || set_up(web, setup, err) == 0)
		return web;
	web_free(web);
	return NULL;
}

void web_free(struct web *web)
{
	if (!web)
		return;
	for (size_t i = 0; i < web->secret_count; i++) {
		free(web->secrets[i].swap.value);
		strlist_done(&web->secrets[i].hosts);
	}
	free(web->secrets);
	tls_free(web->tls);
	cJSON_Delete(web->setup);
	free(web);
}

void web_need_secret(struct web *web, struct http_secret *wanted)
{
	struct secret *secret = (struct secret *)wanted;

	if (secret->asked)
		return;
	secret->asked = true;
	web->ask(web->owner, secret->name);
}

static void resume_links(struct web *web, const struct secret *secret)
{
	for (struct web_link *link = LIST_FIRST(&web->links); link;
	     link = LIST_NEXT(link, siblings)) {
		if (link->http.wanted != &secret->swap)
			continue;
		if (!secret->swap.value)
			http_refuse(&link->http, 502, secret->remedy);
		web_link_wake(link);
	}
}

void web_learn_secret(struct web *web, const char *name, const char *value)
{
	for (size_t i = 0; i < web->secret_count; i++) {
		struct secret *secret = &web->secrets[i];

		if (!text_equal(secret->name, name))
			continue;
		secret->asked = false;
		string_set(&secret->swap.value, value);
		resume_links(web, secret);
	}
}

static bool is_for(const struct secret *secret, const char *host, int port)
{
	return port != HTTP_PORT && rule_find(&secret->hosts, host, port);
}

bool web_wants(const struct web *web, const char *host, int port)
{
	for (size_t i = 0; i < web->secret_count; i++)
		if (is_for(&web->secrets[i], host, port))
			return true;
	return port == HTTP_PORT || (port == HTTPS_PORT && !web->websockets);
}

static struct web_link *add_link(struct web *web, struct web_link *link,
				 const struct web_events *events, void *owner)
{
	link->web = web;
	link->http.websockets = web->websockets;
	link->events = events;
	link->owner = owner;
	LIST_INSERT_HEAD(&web->links, link, siblings);
	return link;
}

static void inspect(struct web *web, struct web_link *link, int port)
{
	struct http_secrets *offered = &link->http.secrets;

	link->client.stream.ssl = tls_accept(web->tls, link->client.stream.fd, link->host);
	link->upstream.stream.ssl = tls_connect(web->tls, link->upstream.stream.fd, link->host);
	if (!link->client.stream.ssl || !link->upstream.stream.ssl) {
		http_refuse(&link->http, 502, "OpenSSL cannot set up this connection");
		link->client.cut = true;
		return;
	}
	for (size_t i = 0; i < web->secret_count; i++)
		if (is_for(&web->secrets[i], link->host, port))
			*array_push(offered->items, offered->count) = &web->secrets[i].swap;
}

struct web_link *web_open(struct web *web, int client, int upstream, const char *host, int port,
			  const struct web_events *events, void *owner)
{
	struct web_link *link = web_link_new(web->loop, client, upstream, host);

	if (port != HTTP_PORT)
		inspect(web, link, port);
	return add_link(web, link, events, owner);
}

struct web_link *web_refuse(struct web *web, int client, const char *text,
			    const struct web_events *events, void *owner)
{
	struct web_link *link = web_link_new(web->loop, client, -1, "");

	http_refuse(&link->http, 403, text);
	return add_link(web, link, events, owner);
}
