/* serve_report.h - the answer to a dashboard's "report" query; see remote_protocol.h. */
#pragma once

#include "tui/model/session_report.h"

/* `events` keeps its place in the audit log between calls. It starts as zeroes. */
cJSON *serve_report(const cJSON *asked, const struct process_sample *sample,
		    struct event_report *events, struct error *err);
