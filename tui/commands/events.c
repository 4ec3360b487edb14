/* events.c - the `events` command: print the audit log. */
#include <poll.h>
#include <stdio.h>
#include <sys/inotify.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/registry/audit_log.h"
#include "core/registry/registry.h"
#include "tui/cli/command.h"

/* Used only if no inotify instance is available. */
#define POLL_MS 250

/* A NULL `name` is every session. */
struct wanted {
	const char *name, *id;
	char name_then[SESSION_NAME_MAX + 1]; /* as of the event that was last read */
};

static bool is_wanted(struct wanted *wanted, const cJSON *event)
{
	const char *name = json_text(event, "session");

	if (name && text_equal(json_text(json_get(event, "data"), "id"), wanted->id))
		snprintf(wanted->name_then, sizeof(wanted->name_then), "%s", name);
	return !wanted->name || text_equal(name, wanted->name) ||
	       text_equal(name, wanted->name_then);
}

/* Prints the new events, and returns their number. */
static size_t print_events(struct audit_log_reader *reader, struct wanted *wanted)
{
	for (size_t count = 0;;) {
		auto_json cJSON *event = audit_log_next(reader);

		if (!event)
			return count;
		if (is_wanted(wanted, event)) {
			json_print(event, false);
			count++;
		}
	}
}

/* Returns when stdout has no reader. */
static int follow(struct audit_log_reader *reader, struct wanted *wanted, struct error *err)
{
	auto_free char *dir = audit_log_directory(err);
	auto_fd int watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	char changes[4096];

	if (!dir)
		return -1;
	if (inotify_add_watch(watch, dir, IN_MODIFY) < 0)
		drop_fd(&watch);
	for (;;) {
		struct pollfd fds[] = { { .fd = STDOUT_FILENO },
					{ .fd = watch, .events = POLLIN } };

		print_events(reader, wanted);
		if (fflush(stdout) != 0)
			return fail(err, errno, "write to stdout");
		poll(fds, ARRAY_LEN(fds), watch < 0 ? POLL_MS : -1);
		if (fds[0].revents)
			return 0;
		while (read(watch, changes, sizeof(changes)) > 0)
			;
	}
}

static int events_run(const struct args *args, struct error *err)
{
	const char *name = args->operands.count ? args->operands.items[0] : NULL;
	auto_session struct session session = SESSION_INIT;
	bool known = !name || registry_find(name, &session, err) == 0;

	/* A removed session is still in the audit log, under its name. */
	if (!known && (err->code != ENOENT || !record_name_is_valid(name)))
		return -1;
	if (name && known)
		name = session.record.name;

	struct wanted wanted = { .name = name, .id = session.record.id };
	struct audit_log_reader *reader = audit_log_reader_new();
	int result = args_has(args, "follow")                 ? follow(reader, &wanted, err)
		     : print_events(reader, &wanted) || known ? 0
							      : -1;

	audit_log_reader_free(reader);
	return result;
}

static const struct flag events_flags[] = {
	{ .name = "follow", .letter = 'f', .help = "Keep printing events as they happen" },
	{ 0 },
};

const struct command cmd_events = {
	.name = "events",
	.help = "Print the audit log as JSON lines",
	.usage = "[SESSION]",
	.operand = ARG_SESSION,
	.max_operands = 1,
	.flags = events_flags,
	.run = events_run,
};
