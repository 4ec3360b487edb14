/* remote_hosts.c - poll each host in ui.hosts for its sessions and their CPU and memory use. */
#include "tui/model/remote_hosts.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "tui/remote/remote_protocol.h"

#define SESSIONS_PAUSE_S 0.2
/* This poll also detects a dead connection. */
#define USAGE_PAUSE_S 2.0

static void on_change(void *owner)
{
	struct remote_hosts *remotes = ((struct remote_host *)owner)->remotes;

	remotes->on_change(remotes->owner);
}

static void on_sessions(void *owner, const cJSON *reply)
{
	struct remote_host *host = owner;
	auto_records struct records before = { 0 };

	host->current = reply;
	if (reply) {
		before = host->records;
		host->records = (struct records){ 0 };
		host->missing = remote_get_sessions(reply, &host->records);
	}
	on_change(host);
	host->listed |= host->current;
}

static void on_usage(void *owner, const cJSON *reply)
{
	struct remote_host *host = owner;

	cJSON_Delete(host->usage);
	host->usage = remote_copy_member(reply, "usage");
	host->has_reports = json_bool(reply, "reports");

	double today_usd = cJSON_GetNumberValue(json_get(reply, "today_usd"));

	host->today_usd = today_usd >= 0 ? MIN(today_usd, 1e12) : -1;
}

int remote_hosts_add(struct remote_hosts *remotes, const char *destination, struct error *err)
{
	if (ssh_check_destination(destination, err) < 0)
		return fail_while(err, "ui.hosts");
	for (int i = 0; i < remotes->count; i++)
		if (text_equal(ssh_conn_destination(remotes->hosts[i].conn), destination))
			return 0;
	if (remotes->count == REMOTE_HOSTS_MAX)
		return fail(err, 0, "ui.hosts: only the first %d are shown", REMOTE_HOSTS_MAX);

	struct remote_host *host = &remotes->hosts[remotes->count++];

	host->remotes = remotes;
	host->today_usd = -1;
	host->conn = ssh_conn_new(remotes->loop, destination, on_change, host);
	host->sessions_watch =
		ssh_watch_new(host->conn, &(struct ssh_query){ "sessions", SESSIONS_PAUSE_S, NULL,
							       on_sessions, host });
	host->usage_watch = ssh_watch_new(
		host->conn, &(struct ssh_query){ "usage", USAGE_PAUSE_S, NULL, on_usage, host });
	return 0;
}

void remote_hosts_restart(struct remote_hosts *remotes)
{
	for (int i = 0; i < remotes->count; i++)
		ssh_conn_restart(remotes->hosts[i].conn);
}

void remote_hosts_done(struct remote_hosts *remotes)
{
	while (remotes->count) {
		struct remote_host *host = &remotes->hosts[--remotes->count];

		ssh_watch_free(host->sessions_watch);
		ssh_watch_free(host->usage_watch);
		ssh_conn_free(host->conn);
		records_done(&host->records);
		cJSON_Delete(host->usage);
	}
}

struct location remote_hosts_locate(const struct remote_hosts *remotes, const char *name)
{
	struct location where = { 0 };
	const char *at = strchr(name, '@');

	for (int i = 0; at && remotes && i < remotes->count; i++)
		if (text_equal(ssh_conn_destination(remotes->hosts[i].conn), at + 1))
			where.conn = remotes->hosts[i].conn;
	/* An unknown host keeps the '@', so the name matches no local session. */
	snprintf(where.name, sizeof(where.name), "%.*s",
		 where.conn ? (int)(at - name) : SESSION_NAME_MAX, at && !where.conn ? at : name);
	return where;
}
