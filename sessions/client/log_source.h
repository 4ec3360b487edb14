/* log_source.h - choose among a session's logs: its output, its conversation and its check's. */
#pragma once

#include "core/registry/registry.h"

enum log_source {
	LOG_OUTPUT,
	LOG_CONVERSATION,
	LOG_CHECK,
	LOG_SOURCES,
};

/* Part of the remote protocol. */
extern const char *const log_source_names[LOG_SOURCES];

/* LOG_OUTPUT for any other name. */
enum log_source log_source_named(const char *name);
/*
 * Makes `session` stand for that log, which then reads like the output of a session on pipes. It is
 * good for nothing else afterwards.
 */
void log_source_enter(struct session *session, enum log_source source);
