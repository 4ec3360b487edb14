/* serve_report.c - choose and build a report on one session. */
#include "tui/serve/serve_report.h"

#include "core/base/text.h"

#define LINES_MAX 1000

static cJSON *report_events(struct event_report *events, const char *name)
{
	if (!text_equal(events->name, name)) {
		event_report_done(events);
		event_report_init(events, name);
	}
	while (!event_report_step(events))
		;
	return cJSON_Duplicate(events->events, true);
}

static cJSON *report_jobs(const struct record *record, const cJSON *asked)
{
	const char *id = json_text(asked, "job");
	const cJSON *jobs = json_get(record->extra, JOBS_KEY), *job;
	int lines = (int)MAX(MIN(json_int(asked, "lines", 0), LINES_MAX), 0);
	cJSON *answer = cJSON_CreateObject();

	json_put(answer, "jobs", cJSON_Duplicate(jobs, true) ?: cJSON_CreateArray());
	cJSON_ArrayForEach (job, jobs) {
		if (!id || !text_equal(json_text(job, "id"), id))
			continue;

		auto_free char *tail = session_report_job_tail(record->name, id, lines);

		json_put_text(answer, "job", id);
		json_put_text(answer, "tail", tail);
	}
	return answer;
}

cJSON *serve_report(const cJSON *asked, const struct process_sample *sample,
		    struct event_report *events, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	const struct record *record = &session.record;
	const char *kind = json_text(asked, "kind");

	if (registry_find_named(json_text(asked, "name") ?: "", &session, err) < 0)
		return NULL;
	if (text_equal(kind, "policy"))
		return session_report_policy(record->name, err);
	if (text_equal(kind, "processes"))
		return session_report_processes(sample, record->init_pid);
	if (text_equal(kind, "events"))
		return report_events(events, record->name);
	if (text_equal(kind, "jobs"))
		return report_jobs(record, asked);
	fail(err, 0, "This pane needs a newer agenttop on its host.");
	return NULL;
}
