/* session_report.h - tell a session's user what its checkpoints found. */
#pragma once

#include "sessions/checkpoint/checkpoint.h"

/* Returns {files, added, removed}, or NULL if the sum of the session's turns is right. */
typedef cJSON *change_counter(const struct record *record);

/* Updates `changes` in the session's record, itself or through its keeper. It may be removed. */
void session_report_changes(struct checkpoints *store, const char *name, const char *id,
			    change_counter *count);
/*
 * After a scan: adds a line for each file that is too large for a checkpoint and was never named
 * before in this project. Only with `ignored_too` does that include the lower limit of ignored
 * files.
 */
void session_report_large_files(struct checkpoints *store, bool ignored_too, struct strlist *lines);
