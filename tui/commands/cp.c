/*
 * cp.c - the `cp` command: copy files and folders between this machine and a session.
 *
 * It always goes through `agenttop serve`, which runs here unless --host names another machine.
 */
#include <inttypes.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "sessions/transfer/host_guard.h"
#include "sessions/transfer/session_copy.h"
#include "sessions/transfer/transfer_path.h"
#include "tui/cli/command.h"
#include "tui/remote/remote_client.h"

#define STREAMS "- /dev/std* /dev/fd/* /proc/self/fd/*"
#define WARNINGS_MAX 20

/* The PATH of SESSION:PATH, or NULL for a path of the host. */
static const char *path_inside(const char *operand)
{
	size_t len = strcspn(operand, ":/");

	return len && operand[len] == ':' ? operand + len + 1 : NULL;
}

static char *session_of(const char *operand)
{
	return path_inside(operand) ? xstrndup(operand, strcspn(operand, ":")) : NULL;
}

static const char *destination_of(const struct strlist *operands)
{
	return operands->items[operands->count - 1];
}

static char *find_session(const struct strlist *operands, struct error *err)
{
	auto_free char *to = session_of(destination_of(operands));
	auto_free char *from = session_of(operands->items[0]);
	bool agree = !to != !from && !strlist_has(operands, "");

	for (size_t i = 1; i + 1 < operands->count; i++) {
		auto_free char *other = session_of(operands->items[i]);

		agree &= text_equal(other, from);
	}
	if (agree)
		return to ? take_ptr(&to) : take_ptr(&from);
	fail_usage(err, "cp copies between this machine and one session");
	fail_hint(err, "write either the sources or the destination as SESSION:PATH, and a file "
		       "here that has a colon in its name as ./NAME");
	return NULL;
}

static int check_streams(const struct strlist *operands, const char *session, struct error *err)
{
	strlist_each (operand, operands) {
		if (!text_matches_any(operand, STREAMS, 0))
			continue;
		fail_usage(err, "%s is a stream, and cp copies only files and folders", operand);
		return fail_hint(err, "use 'agenttop exec %s -- %s PATH'", session,
				 path_inside(operands->items[0]) ? "cat" : "tee");
	}
	return 0;
}

static int copy_one(struct transfer *transfer, const char *from, const char *to, bool several,
		    struct error *err)
{
	if (path_inside(from))
		return session_copy_get(transfer, path_inside(from), to, several, err);

	auto_fd int fd = transfer_open_source(SIDE_HOST, from, err);

	return fd < 0 ? -1 : session_copy_put(transfer, fd, from, path_inside(to), several, err);
}

static void report_skipped(const struct transfer *transfer)
{
	int64_t unnamed = transfer->skipped_count - (int64_t)transfer->skipped.count;

	strlist_each (text, &transfer->skipped)
		message_warning("skipped %s", text);
	if (unnamed)
		message_warning("skipped %" PRId64 " more", unnamed);
}

static void report_guarded(const struct host_guard *guard, const char *source)
{
	auto_free char *session = session_of(source);
	const struct strlist *executed = &guard->executed;

	if (guard->skipped_git)
		message_hint("to bring over a clone's commits, use 'agenttop apply %s'", session);
	for (size_t i = 0; i < MIN(executed->count, WARNINGS_MAX); i++)
		message_warning("the host may run what is in %s: review it first",
				executed->items[i]);
	if (executed->count > WARNINGS_MAX)
		message_warning("the host may run %zu more", executed->count - WARNINGS_MAX);
}

static int copy_all(int sock, const void *argument, struct error *err)
{
	const struct strlist *operands = argument;
	const char *to = destination_of(operands);
	auto_host_guard struct host_guard host = { 0 };
	const struct transfer_guard guard = { host_guard_check, host_guard_note, &host };
	auto_transfer struct transfer transfer = { .sock = sock,
						   .guard = path_inside(to) ? NULL : &guard };
	int result = 0;
	size_t i = 0;

	for (; result == 0 && i + 1 < operands->count; i++)
		if (copy_one(&transfer, operands->items[i], to, operands->count > 2, err) < 0)
			result = fail_while(err, "copy %s", operands->items[i]);
	report_skipped(&transfer);
	report_guarded(&host, operands->items[0]);
	for (; i + 1 < operands->count; i++)
		message_warning("%s was not copied: an earlier source failed", operands->items[i]);
	return result ?: transfer.skipped_count > 0;
}

static int cp_run(const struct args *args, struct error *err)
{
	const struct ssh_route route = { .destination = args_text(args, "host") };
	auto_free char *session = find_session(&args->operands, err);
	auto_free char *what = text_quote_all(&args->operands);

	if (!session)
		return -1;
	if (route.destination)
		message_set_host(route.destination);
	if (check_streams(&args->operands, session, err) < 0)
		return -1;
	return remote_client_copy(&route, session, what, copy_all, &args->operands, err);
}

static const struct flag cp_flags[] = {
	{ .name = "recursive", .letter = 'r', .help = "Ignored: a folder is always copied whole" },
	{ 0 },
};

const struct command cmd_cp = {
	.name = "cp",
	.help = "Copy files and folders; write a path inside as SESSION:PATH",
	.usage = "SOURCE... DESTINATION",
	.operand = ARG_TEXT,
	.more = ARG_TEXT,
	.min_operands = 2,
	.max_operands = -1,
	.flags = cp_flags,
	.run = cp_run,
};
