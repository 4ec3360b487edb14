/* fleet.c - keep each host's list of sessions, say what is wrong with it, and send it orders. */
#include "tui/dashboard/fleet.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "core/base/text.h"
#include "core/version.h"
#include "tui/remote/caller.h"
#include "tui/remote/favour.h"
#include "tui/remote/parley.h"

#define LISTING_PAUSE_S 0.2
/* This is also how a link knows that its host lives. */
#define METERING_PAUSE_S 2.0

static void on_change(void *owner)
{
	struct fleet *fleet = ((struct host *)owner)->fleet;

	fleet->on_change(fleet->owner);
}

static void on_listing(void *owner, const cJSON *reply)
{
	struct host *host = owner;
	auto_records struct records before = { 0 };

	host->current = reply;
	if (reply) {
		before = host->records;
		host->records = (struct records){ 0 };
		host->missing = parley_get_sessions(reply, &host->records);
	}
	on_change(host);
	host->listed |= host->current;
}

static void on_metering(void *owner, const cJSON *reply)
{
	struct host *host = owner;

	cJSON_Delete(host->usage);
	host->usage = parley_keep(reply, "usage");
}

int fleet_add(struct fleet *fleet, const char *destination, struct error *err)
{
	if (ssh_check_destination(destination, err) < 0)
		return fail_while(err, "ui.hosts");
	for (int i = 0; i < fleet->count; i++)
		if (text_equal(link_destination(fleet->hosts[i].link), destination))
			return 0;
	if (fleet->count == FLEET_HOSTS_MAX)
		return fail(err, 0, "ui.hosts: only the first %d are shown", FLEET_HOSTS_MAX);

	struct host *host = &fleet->hosts[fleet->count++];

	host->fleet = fleet;
	host->link = link_new(fleet->loop, destination, on_change, host);
	host->listing =
		link_watch_new(host->link, &(struct link_question){ "sessions", LISTING_PAUSE_S,
								    NULL, on_listing, host });
	host->metering =
		link_watch_new(host->link, &(struct link_question){ "usage", METERING_PAUSE_S, NULL,
								    on_metering, host });
	return 0;
}

void fleet_restart(struct fleet *fleet)
{
	for (int i = 0; i < fleet->count; i++)
		link_restart(fleet->hosts[i].link);
}

void fleet_done(struct fleet *fleet)
{
	while (fleet->count) {
		struct host *host = &fleet->hosts[--fleet->count];

		link_watch_free(host->listing);
		link_watch_free(host->metering);
		link_free(host->link);
		records_done(&host->records);
		cJSON_Delete(host->usage);
	}
}

/* NULL if all is well. */
static char *describe(const struct host *host, enum role *role)
{
	struct link_status status = link_status(host->link);

	*role = status.trouble ? ROLE_ERROR : ROLE_BLOCKED;
	if (status.trouble && status.state == LINK_DOWN)
		return xasprintf("down, retry in %ds: %s", status.retry_s, status.trouble);
	if (status.trouble)
		return xasprintf("down, retrying: %s", status.trouble);
	if (status.state == LINK_SLOW)
		return xstrdup("slow: no answer for several seconds");
	*role = ROLE_FAINT;
	if (!host->current || !status.release)
		return xstrdup("connecting…");
	if (host->missing)
		return xasprintf("%" PRId64 " more sessions are not shown", host->missing);
	if (!text_equal(status.release, AGENTTOP_VERSION))
		return xasprintf("runs agenttop %s, and this is " AGENTTOP_VERSION, status.release);
	return NULL;
}

int fleet_draw(const struct fleet *fleet, struct area area)
{
	int count = 0;

	for (int i = 0; i < fleet->count && area.rows; i++) {
		enum role role;
		auto_free char *words = describe(&fleet->hosts[i], &role);
		struct pen pen = pen_in(area_row(area, count));

		if (!words)
			continue;
		count++;
		pen_text(&pen, role, role == ROLE_ERROR ? " ✗ " : " ○ ");
		pen_printf(&pen, ROLE_STRONG, "%s  ", link_destination(fleet->hosts[i].link));
		pen_fit(&pen, role, words, area.cols - pen.x, ALIGN_LEFT);
	}
	if (count > area.rows) {
		struct pen pen = pen_on(area_row(area, area.rows - 1), ROLE_TEXT);

		pen_printf(&pen, ROLE_BLOCKED, " ○ %d more hosts are not as they should be",
			   count - area.rows + 1);
	}
	return MIN(count, area.rows);
}

struct whereabouts fleet_locate(const struct fleet *fleet, const char *name)
{
	struct whereabouts where = { 0 };
	const char *at = strchr(name, '@');

	for (int i = 0; at && fleet && i < fleet->count; i++)
		if (text_equal(link_destination(fleet->hosts[i].link), at + 1))
			where.link = fleet->hosts[i].link;
	/* With no such host it keeps its '@', and so names nothing here. */
	snprintf(where.name, sizeof(where.name), "%.*s",
		 where.link ? (int)(at - name) : SESSION_NAME_MAX, at && !where.link ? at : name);
	return where;
}

/* A task's output goes to memory, and a host could send it without end. */
static void limit_output(void)
{
	struct rlimit limit = { TASK_OUTPUT_MAX + 1, TASK_OUTPUT_MAX + 1 };

	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &limit);
}

int fleet_obey(const void *argument, struct error *err)
{
	const struct fleet_order *order = argument;
	struct ssh_route route;

	if (!order->link)
		return order->words ? task_agenttop(order->words, err)
				    : favour_do(order->favour, err);
	if (link_route(order->link, &route, err) < 0)
		return -1;
	limit_output();
	if (!order->words)
		return caller_ask(&route, order->favour, err);
	return caller_run(&route, order->words,
			  text_equal(order->words->items[0], "attach") ? CALLER_ATTACH
								       : CALLER_TERMINAL,
			  err);
}
