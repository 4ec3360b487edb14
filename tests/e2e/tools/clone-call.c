/*
 * clone-call.c - call what only the dashboard calls on a clone.
 *
 *   clone-call hunks SESSION HUNK...   applies those hunks
 *   clone-call commit SESSION HUNK...  commits them too
 *   clone-call forecast SESSION        prints "stale" and refreshes it, or prints "current"
 */
#include <stdio.h>

#include "core/base/message.h"
#include "core/base/text.h"
#include "sessions/clone/forecast.h"
#include "sessions/operations/operation.h"

int main(int argc, char **argv)
{
	auto_operation_result struct operation_result result = { 0 };
	auto_session struct session session = SESSION_INIT;
	struct error err = { 0 };

	if (argc < 3)
		return 2;
	if (registry_find(argv[2], &session, &err) < 0)
		return message_error(&err);

	struct operation_args args = { .sessions = { &session.record, 1 },
				       .hunks = { argv + 3, (size_t)argc - 3 } };

	operation_fn *take = text_equal(argv[1], "commit") ? operation_commit : operation_apply;

	if (text_equal(argv[1], "forecast")) {
		puts(forecast_is_stale(&session.record) ? "stale" : "current");
		forecast_refresh(&session.record);
	} else if (take(&args, &result, &err) < 0) {
		return message_error(&err);
	}
	return result.status;
}
