/*
 * url_requests.c - read the addresses that a session's xdg-open writes. They are untrusted.
 *
 * An address can carry data past the gateway. So only one of the profile's own sign-ins
 * opens by itself, and only for a person who is attached. Any other becomes a `url` item.
 */
#include "sessions/keeper/url_requests.h"

#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/exec/browser.h"
#include "core/exec/subprocess.h"
#include "core/registry/audit_log.h"
#include "sessions/keeper/keeper_ports.h"
#include "sessions/keeper/person.h"
#include "sessions/network/web_address.h"

#define ITEMS_MAX 5
#define READ_SIZE 65536
/* After a dropped address, so that a flood costs the keeper one read in this time. */
#define PAUSE_S 1.0

struct rate {
	int64_t burst, interval_ms;
};

static const struct rate request_rate = { 5, 5000 }, browser_rate = { 3, 30000 };

struct url_requests {
	ev_io fifo;
	ev_timer pause;
	struct buffer line;
	int64_t requests_ms, browsers_ms; /* each use of a `rate` adds its interval */
	struct subprocess *browser;
	char *opening;     /* the address that `browser` has */
	bool awaits_job;   /* see `is_job_starting` */
	bool was_not_told; /* a person was not shown the address */
};

static bool take_turn(int64_t *bucket_ms, struct rate rate)
{
	int64_t now_ms = units_monotonic_ms();

	if (*bucket_ms - now_ms > (rate.burst - 1) * rate.interval_ms)
		return false;
	*bucket_ms = MAX(*bucket_ms, now_ms) + rate.interval_ms;
	return true;
}

/* One who is attached through --host has a browser that we cannot reach. */
static const struct peer *find_local_person(const struct keeper *keeper)
{
	for (const struct peer *peer = keeper->peers; peer; peer = peer->next) {
		auto_free char *host = person_is_at(peer) ? person_remote_name(peer) : NULL;

		if (person_is_at(peer) && !host)
			return peer;
	}
	return NULL;
}

static void tell(const struct peer *peer, const char *text, const char *hint, const char *brief)
{
	peer->keeper->urls->was_not_told |= !person_tell(peer, text, hint, brief);
}

static void refuse(struct keeper *keeper, const char *text, const char *hint)
{
	if (!record_raise(keeper->record, ATTENTION_NOTICE, text))
		return;
	keeper_save(keeper);
	for (const struct peer *peer = keeper->peers; peer; peer = peer->next)
		if (person_is_at(peer))
			tell(peer, text, hint, text);
}

static void tell_address(const struct peer *peer, const char *address, const struct error *why)
{
	const char *name = peer->keeper->record->name, *remedy = why ? why->hint : "";
	auto_free char *host = person_remote_name(peer);
	auto_free char *command = host ? xasprintf("agenttop -H %s open %s --url", host, name)
				       : xasprintf("agenttop open %s --url", name);
	auto_free char *brief = xasprintf("an address waits: %s", command);
	auto_free char *text = why ? xasprintf("%s; the address is %s", why->text, address)
				   : xasprintf("the session asks to open %s", address);
	auto_free char *hint =
		why && why->code == ENODEV && !host
			? xasprintf("copy the address; from another machine, run there: "
				    "agenttop -H HOST open %s --url",
				    name)
			: xasprintf("%s%sto open the address, run %s: %s", remedy,
				    *remedy ? "; " : "",
				    host ? "on your own machine" : "outside the sandbox", command);

	tell(peer, text, hint, brief);
}

/* `why` (optional) says why it did not open by itself. */
static void ask(struct keeper *keeper, const char *address, const struct error *why)
{
	struct record *record = keeper->record;
	size_t count;

	record_clear(record, ATTENTION_URL, address);
	record_newest(record, ATTENTION_URL, &count);
	for (size_t i = 0; count >= ITEMS_MAX; i++) {
		if (record->attention[i].kind == ATTENTION_URL) {
			auto_free char *oldest = xstrdup(record->attention[i].text);

			record_clear(record, ATTENTION_URL, oldest);
			break;
		}
	}
	keeper_raise(keeper, ATTENTION_URL, address);
	for (const struct peer *peer = keeper->peers; peer; peer = peer->next)
		if (person_is_at(peer))
			tell_address(peer, address, why);
}

static void audit(const struct keeper *keeper, const char *event, const struct web_address *address)
{
	auto_json cJSON *data = cJSON_CreateObject();

	json_put_text(data, "host", address->host);
	json_put_int(data, "port", address->port);
	audit_log_add_capped(keeper->record->name, event, data);
}

struct opening {
	const struct keeper *keeper;
	pid_t person;
};

static int open_in_child(const void *argument, cJSON *value, struct error *err)
{
	const struct opening *opening = argument;
	auto_strlist struct strlist writable = { 0 };

	mount_list_writable(&opening->keeper->policy->mounts, &writable);
	browser_follow(opening->person);
	return browser_open(opening->keeper->urls->opening, &writable, err);
}

static void on_browser(void *owner, struct subprocess_result *result)
{
	struct keeper *keeper = owner;
	struct web_address address;

	if (result->status)
		ask(keeper, keeper->urls->opening, &result->error);
	else if (web_address_parse(keeper->urls->opening, &address))
		audit(keeper, "url_opened", &address);
	subprocess_free(take_ptr(&keeper->urls->browser));
}

static void sign_in(struct keeper *keeper, const char *text, int port, const struct peer *person)
{
	struct url_requests *urls = keeper->urls;
	struct opening opening = { keeper, keeper_client_pid(person->sock) };
	struct subprocess_options options = { open_in_child, &opening, .on_done = on_browser,
					      .owner = keeper };
	struct error err;

	string_set(&urls->opening, text);
	if (keeper_ports_publish_callback(keeper, port, &err) < 0 ||
	    !(urls->browser = subprocess_start(keeper->loop, &options, &err)))
		ask(keeper, text, &err);
}

/* A login host may also serve an API or other people's files, so exact pages come first. */
static bool is_sign_in_of(const cJSON *provider, const char *text,
			  const struct web_address *address)
{
	auto_strlist struct strlist pages = { 0 }, hosts = { 0 }, rules = { 0 };
	struct error ignored;

	json_strings(provider, "sign_in_pages", &pages);
	strlist_each (page, &pages)
		if (web_address_is_page(text, page))
			return address->is_oauth;
	if (json_get(provider, "sign_in_pages"))
		return false;
	json_strings(provider, "login_hosts", &hosts);
	strlist_each (host, &hosts)
		net_rule_add(&rules, host, &ignored);
	return address->is_sign_in && net_rule_find(&rules, address->host, address->port);
}

static bool is_own_sign_in(const struct policy *policy, const char *text,
			   const struct web_address *address)
{
	const cJSON *provider;

	if (address->is_loopback || net_rule_find(&policy->net.deny, address->host, address->port))
		return false;
	cJSON_ArrayForEach (provider, json_get(policy->profile, "providers"))
		if (is_sign_in_of(provider, text, address))
			return true;
	return false;
}

static void handle_line(struct keeper *keeper)
{
	struct url_requests *urls = keeper->urls;
	auto_free char *text = web_address_encode(urls->line.data, urls->line.len);
	const struct peer *person = find_local_person(keeper);
	struct web_address address;

	if (!text || !web_address_parse(text, &address)) {
		refuse(keeper, "an address was not opened: it is malformed or too long",
		       "an address needs http or https and a plain host, with no user name");
		return;
	}
	audit(keeper, "url_requested", &address);
	/* Without a network a sign-in cannot finish, and nothing may leave unasked. */
	if (person && keeper->policy->net.mode != NET_MODE_NONE && !urls->browser &&
	    is_own_sign_in(keeper->policy, text, &address) &&
	    take_turn(&urls->browsers_ms, browser_rate))
		sign_in(keeper, text, address.callback_port, person);
	else
		ask(keeper, text, NULL);
}

/* Returns false if it dropped an address. */
static bool read_lines(struct keeper *keeper)
{
	struct url_requests *urls = keeper->urls;
	auto_free char *bytes = xmalloc(READ_SIZE);
	ssize_t len = read(urls->fifo.fd, bytes, READ_SIZE);
	bool dropped = false;

	for (ssize_t i = 0; i < len; i++) {
		if (bytes[i] != '\n' && urls->line.len <= WEB_ADDRESS_MAX) {
			buffer_add_byte(&urls->line, bytes[i]);
			continue;
		}
		if (!dropped && take_turn(&urls->requests_ms, request_rate))
			handle_line(keeper);
		else
			dropped = true;
		buffer_done(&urls->line);
	}
	if (dropped)
		refuse(keeper, "addresses were not opened: it asks too often",
		       "a session may ask for 5 addresses at once, and then one every 5 s");
	return !dropped;
}

/* A job can write before init has reported its start, and its client takes no output until then. */
static bool is_job_starting(const struct keeper *keeper)
{
	for (const struct peer *peer = keeper->peers; peer; peer = peer->next)
		if (peer->starting && peer->job)
			return true;
	return false;
}

static void on_fifo(struct ev_loop *loop, ev_io *io, int revents)
{
	struct keeper *keeper = io->data;
	struct url_requests *urls = keeper->urls;

	urls->awaits_job = is_job_starting(keeper);
	if (!urls->awaits_job && read_lines(keeper))
		return;
	ev_io_stop(loop, io);
	timer_restart(loop, &urls->pause, PAUSE_S);
}

void url_requests_note_job(struct keeper *keeper)
{
	struct url_requests *urls = keeper->urls;

	if (!urls || !urls->awaits_job)
		return;
	ev_timer_stop(keeper->loop, &urls->pause);
	ev_io_start(keeper->loop, &urls->fifo);
	on_fifo(keeper->loop, &urls->fifo, EV_READ);
}

static void on_pause(struct ev_loop *loop, ev_timer *timer, int revents)
{
	ev_io_start(loop, timer->data);
}

void url_requests_start(struct keeper *keeper)
{
	/* As a writer too, we never read an end of file. Its folder is read-only inside. */
	int fifo = safe_fs_open(keeper->sandbox.handles[HANDLE_ROOT], &PLAN_URL_FIFO[1],
				O_RDWR | O_NONBLOCK, 0);

	if (fifo < 0)
		return;

	struct url_requests *urls = keeper->urls = xcalloc(1, sizeof(*urls));

	ev_io_init(&urls->fifo, on_fifo, fifo, EV_READ);
	/* Our line comes before the output that follows xdg-open, and before the exit. */
	ev_set_priority(&urls->fifo, 1);
	ev_init(&urls->pause, on_pause);
	urls->fifo.data = keeper;
	urls->pause.data = &urls->fifo;
	ev_io_start(keeper->loop, &urls->fifo);
}

void url_requests_end(struct keeper *keeper)
{
	struct url_requests *urls = keeper->urls;

	if (!urls)
		return;

	const char *address = record_newest(keeper->record, ATTENTION_URL, NULL);

	if (address && urls->was_not_told)
		strlist_adopt(&keeper->notes, xasprintf("the session asked to open %s", address));
	ev_io_stop(keeper->loop, &urls->fifo);
	ev_timer_stop(keeper->loop, &urls->pause);
	close(urls->fifo.fd);
	subprocess_abandon(urls->browser);
	buffer_done(&urls->line);
	free(urls->opening);
	free(take_ptr(&keeper->urls));
}

static bool is_asking(const struct record *record, const char *address)
{
	for (size_t i = 0; i < record->attention_count; i++)
		if (record->attention[i].kind == ATTENTION_URL &&
		    text_equal(record->attention[i].text, address))
			return true;
	return false;
}

int url_requests_serve(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;
	const char *asked = json_text(request, "address");
	auto_free char *text =
		asked ? xstrdup(asked)
		      : xasprintf("http://localhost:%d/", (int)json_int(request, "port", 0));
	auto_json cJSON *reply = cJSON_CreateObject();
	struct web_address address;

	if (!keeper->ports || (asked && !is_asking(keeper->record, asked)) ||
	    !web_address_parse(text, &address))
		return fail(err, 0, "session %s no longer asks to open that address",
			    keeper->record->name);
	if (address.callback_port &&
	    keeper_ports_publish_callback(keeper, address.callback_port, err) < 0)
		return -1;

	int port = address.is_loopback ? keeper_ports_reach(keeper, address.port, err) : 0;
	auto_free char *moved = port > 0 ? web_address_at_port(text, &address, port) : NULL;

	if (port < 0)
		return -1;
	audit(keeper, "url_opened", &address);
	keeper_clear(keeper, ATTENTION_URL, text);
	json_put_text(reply, "address", moved ?: text);
	if (address.is_loopback && !keeper_ports_is_served(keeper, address.port))
		json_put_int(reply, "idle_port", address.port);
	peer_reply(peer, reply);
	return 0;
}
