/* remote_report.h - keep a copy of one of session_report.h's reports, from a session's host. */
#pragma once

#include "tui/model/session_list.h"

struct remote_report {
	cJSON *answer; /* untrusted; NULL until it arrives */
	char *error;   /* why it is missing or stale, or NULL */
	/* The rest is private. */
	const struct remote_host *host;
	cJSON *asked;
	struct ssh_watch *watch;
	void (*on_update)(void *owner);
	void *owner;
};

/* `kind` is one of remote_protocol.h. The loop calls `on_update`, which must not free it. */
struct remote_report *remote_report_new(const struct session_row *row, const char *kind,
					void (*on_update)(void *owner), void *owner) never_null;
void remote_report_free(struct remote_report *report);

/* For the kind "jobs": whose log to include. */
void remote_report_choose_job(struct remote_report *report, const char *id, int lines);
/* What to show while there is no answer. */
const char *remote_report_status(const struct remote_report *report);
