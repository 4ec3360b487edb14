/*
 * session_report.h - what the Policy, Events, Processes and Jobs panes show of a session here.
 *
 * As JSON, so that `serve` can send it to a dashboard on another machine.
 */
#pragma once

#include "core/exec/process_usage.h"
#include "core/registry/audit_log.h"

#define REPORT_EVENTS_MAX 2000
#define REPORT_PROCESSES_MAX 2000

/* Its saved policy. Each mount gains `shown`, its paths as the user knows them. */
cJSON *session_report_policy(const char *name, struct error *err);

/* An array of {pid, parent, state, cpu, bytes, command}, by pid. The first process has parent 0. */
cJSON *session_report_processes(const struct process_sample *sample, pid_t init);

/* The last `lines` of a background job's log, with colours. */
char *session_report_job_tail(const char *name, const char *id, int lines);

struct event_report {
	char *name;
	struct audit_log_reader *reader;
	cJSON *events; /* an array of the newest: {timestamp, event, details} */
	int count;
};

void event_report_init(struct event_report *report, const char *name);
/* Accepts one that is all zeroes, and leaves it so. */
void event_report_done(struct event_report *report);
/* Reads a slice of the audit log. Returns whether it has reached the end. */
bool event_report_step(struct event_report *report);
