/* log_source.c - the names and folders of a session's logs. */
#include "sessions/client/log_source.h"

#include "core/base/fd.h"
#include "core/base/text.h"
#include "sessions/client/check_client.h"
#include "sessions/conversation/conversation_log.h"

const char *const log_source_names[LOG_SOURCES] = {
	[LOG_OUTPUT] = "output",
	[LOG_CONVERSATION] = "conversation",
	[LOG_CHECK] = "check",
};

enum log_source log_source_named(const char *name)
{
	enum log_source source = LOG_SOURCES - 1;

	while (source && !text_equal(log_source_names[source], name))
		source--;
	return source;
}

void log_source_enter(struct session *session, enum log_source source)
{
	if (source == LOG_OUTPUT)
		return;

	auto_fd int outer = session->dir;

	session->record.tty = false;
	session->dir = openat(outer, source == LOG_CHECK ? CHECK_DIR : CONVERSATION_DIR,
			      O_PATH | O_DIRECTORY | O_CLOEXEC);
}
