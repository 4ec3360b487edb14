/* remote_report.c - repeat a "report" query. The host sends its answer only when that has changed.
 */
#include "tui/model/remote_report.h"

#include "core/base/text.h"
#include "tui/remote/remote_protocol.h"

#define PAUSE_S 0.5

static void fill_query(void *owner, cJSON *query)
{
	json_put(query, "report", cJSON_Duplicate(((struct remote_report *)owner)->asked, true));
}

static void on_reply(void *owner, const cJSON *reply)
{
	struct remote_report *report = owner;
	const char *trouble = reply ? json_text(reply, "trouble") : "Its host is unreachable.";

	if (json_bool(reply, "unchanged"))
		return;
	free(report->error);
	report->error = trouble ? xstrndup(trouble, REMOTE_TEXT_MAX) : NULL;
	cJSON_Delete(report->answer);
	report->answer = remote_copy_member(reply, "answer");
	report->on_update(report->owner);
}

struct remote_report *remote_report_new(const struct session_row *row, const char *kind,
					void (*on_update)(void *owner), void *owner)
{
	struct remote_report *report = xmalloc(sizeof(*report));

	*report = (struct remote_report){ .host = row->host,
					  .asked = cJSON_CreateObject(),
					  .on_update = on_update,
					  .owner = owner };
	json_put_text(report->asked, "kind", kind);
	json_put_text(report->asked, "name", row->record->name);
	report->watch =
		ssh_watch_new(row->host->conn, &(struct ssh_query){ "report", PAUSE_S, fill_query,
								    on_reply, report });
	return report;
}

void remote_report_free(struct remote_report *report)
{
	if (!report)
		return;
	ssh_watch_free(report->watch);
	cJSON_Delete(report->asked);
	cJSON_Delete(report->answer);
	free(report->error);
	free(report);
}

void remote_report_choose_job(struct remote_report *report, const char *id, int lines)
{
	if (text_equal(id, json_text(report->asked, "job")) &&
	    lines == json_int(report->asked, "lines", 0))
		return;
	json_put_text(report->asked, "job", id);
	json_put_int(report->asked, "lines", lines);
	ssh_watch_renew(report->watch);
}

const char *remote_report_status(const struct remote_report *report)
{
	if (!report->host->current)
		return "Its host is unreachable.";
	if (report->host->usage && !report->host->has_reports)
		return "This pane needs a newer agenttop on its host.";
	return report->error ?: "Loading…";
}
