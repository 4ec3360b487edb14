/* jobs.c - the Jobs pane: a session's background jobs, and the tail of the selected job's log. */

#include "core/base/text.h"
#include "tui/dashboard/dashboard.h"
#include "tui/model/session_report.h"

enum {
	ID,
	STATUS,
	AGE,
	COMMAND,
};

static const struct table_column columns[] = {
	[ID] = { "JOB", .least = JOBS_ID_LEN, .most = JOBS_ID_LEN, .spare = 1 },
	[STATUS] = { "STATUS", .least = 8, .most = 8 },
	[AGE] = { "AGE", .least = 4, .most = 4, .spare = 2, .right = true },
	[COMMAND] = { "COMMAND", .least = 20 },
	{ 0 },
};

static const cJSON *jobs_of(const struct pane *pane)
{
	const struct session_row *row = pane_row(pane);

	if (row && pane->remote)
		return json_get(pane->remote->answer, "jobs");
	return row ? json_get(row->record->extra, JOBS_KEY) : NULL;
}

/* The newest comes first. */
static const cJSON *job_at(const struct pane *pane, int index)
{
	const cJSON *jobs = jobs_of(pane);

	return cJSON_GetArrayItem(jobs, cJSON_GetArraySize(jobs) - 1 - index);
}

static void fill(void *owner, int index, int column, struct table_cell *cell)
{
	const cJSON *job = job_at(owner, index);
	int status = (int)json_int(job, "status", -1);

	if (column == ID)
		table_set(cell, ROLE_FAINT, json_text(job, "id") ?: "");
	else if (column == COMMAND)
		table_set(cell, ROLE_TEXT, json_text(job, "command") ?: "");
	else if (column == AGE)
		table_printf(
			cell, ROLE_TEXT, "%s",
			units_age(units_now_ms() - MAX(json_int(job, "started_ms", 0), 0)).text);
	else if (status >= 0)
		table_printf(cell, status ? ROLE_ERROR : ROLE_DONE, "exit %d", status);
	else if (record_has_ended(pane_row(owner)->record))
		table_set(cell, ROLE_ERROR, "lost");
	else
		table_set(cell, ROLE_WORKING, "running");
}

static char *read_tail(const struct pane *pane, const char *id, int lines)
{
	if (!pane->remote)
		return session_report_job_tail(pane->names.items[0], id, lines);

	const cJSON *answer = pane->remote->answer;

	remote_report_choose_job(pane->remote, id, lines);
	return text_equal(json_text(answer, "job"), id) ? xstrdup(json_text(answer, "tail") ?: "")
							: NULL;
}

static void draw_tail(const struct pane *pane, const char *id, struct area area)
{
	auto_free char *text = read_tail(pane, id, area.rows);
	/* Carriage returns add lines beyond those requested, so the first may scroll off. */
	struct scroller scroller = { .tails = true };

	if (text && *text)
		scroller_draw_text(&scroller, area, text);
	else
		pane_message(area, ROLE_FAINT, text ? "No output." : "Loading…");
}

static void jobs_draw(struct pane *pane, struct area area)
{
	int count = cJSON_GetArraySize(jobs_of(pane));
	int rows = MIN(count + 1, MAX(area.rows / 2, 2));
	struct pen rule = draw_in(area_row(area, rows));

	if (pane_awaits_report(pane, area))
		return;
	table_draw(&pane->table, count,
		   (struct area){ area.x, area.y, area.cols, MIN(rows, area.rows) });

	const char *id = json_text(job_at(pane, pane->table.scroller.cursor), "id");

	if (!id || area.rows <= rows + 1)
		return;
	draw_repeat(&rule, ROLE_BORDER, "─", area.cols);
	draw_tail(pane, id,
		  (struct area){ area.x, area.y + rows + 1, area.cols, area.rows - rows - 1 });
}

const struct view view_jobs = {
	.title = "Jobs",
	.report = "jobs",
	.table = { columns, fill, .scroller.selects = true },
	.topic = TOPIC_CHANGES,
	.pause_s = 0.1,
	.draw = jobs_draw,
};
