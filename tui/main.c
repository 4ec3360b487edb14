/*
 * main.c - parse the command line, run the command, and report its error.
 *
 * setlocale is not called here, as it would slow every start. Code that needs widths calls it.
 */
#include <stdio.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/process.h"
#include "core/base/version.h"
#include "sessions/checkpoint/transaction.h"
#include "sessions/checkup/selftest.h"
#include "sessions/launch/request_settings.h"
#include "tui/cli/command_table.h"
#include "tui/cli/help.h"
#include "tui/cli/parser.h"
#include "tui/commands/open.h"
#include "tui/dashboard/dashboard.h"
#include "tui/remote/remote_client.h"
#include "tui/serve/serve.h"

/* If one were closed, the first file that we open would get its number. */
static int open_standard_descriptors(struct error *err)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		/* NOLINTNEXTLINE(android-cloexec-open): children inherit these */
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return fail(err, errno, "open /dev/null");
	return 0;
}

static void apply_global_flags(const struct args *args)
{
	message_set_verbosity(args_count(args, "verbose"));
	settings_set_options(&(struct settings_options){
		.config = args_text(args, "config"),
		.no_local = args_has(args, "no-local"),
		.trust_local = args_has(args, "trust-local"),
		.validate = request_settings_validate,
	});
}

/* The remote agenttop parses the words, since it may be another release. */
static int run_remote(char *const *words, const struct args *args, struct error *err)
{
	auto_strlist struct strlist line = { 0 };
	enum remote_stdio stdio = args->command == command_find("attach") ? REMOTE_ATTACH
				  : args_has(args, "no-tty")              ? REMOTE_PIPES
									  : REMOTE_TERMINAL;

	while (*words)
		strlist_add(&line, *words++);
	*err = (struct error){ 0 };
	return remote_client_run(&(struct ssh_route){ .destination = args_text(args, "host") },
				 &line, stdio, err);
}

static int dispatch(char *const *words, struct error *err)
{
	auto_args struct args args = { 0 };
	bool is_served = serve_run_is_parent();
	int parsed = parser_read(words, &args, err);

	if (args_has(&args, "host") && !is_served && parsed >= 0 && open_wants_browser(&args)) {
		apply_global_flags(&args);
		return open_in_browser(&args, args_text(&args, "host"), err);
	}
	/* `cp` has a path on this machine too, so it reaches the host by itself. */
	if (args_has(&args, "host") && !is_served && args.command != command_find("cp"))
		return run_remote(words, &args, err);
	if (parsed < 0)
		return -1;
	apply_global_flags(&args);
	if (args_has(&args, "help") && args.command)
		return help_print(args.command->name, err);
	if (args_has(&args, "help"))
		return help_print(args.operands.count ? args.operands.items[0] : NULL, err);
	if (args_has(&args, "version")) {
		puts("agenttop " AGENTTOP_VERSION);
		return 0;
	}
	transaction_recover();
	if (!args.command && dashboard_is_possible())
		return dashboard_run(err);
	args.command = args.command ?: command_find("list");
	return args.command->run(&args, err);
}

static int flush_stdout(struct error *err)
{
	if (fflush(stdout) != 0)
		return fail(err, errno, "write to stdout");
	return ferror(stdout) ? fail(err, 0, "write to stdout: some output was lost") : 0;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };

	process_save_arguments(argc, argv);
	if (open_standard_descriptors(&err) < 0)
		return message_error(&err);

	int status = dispatch(argv + (argc > 0), &err);

	if (status < 0) {
		selftest_save_error(&err);
		return message_error(&err);
	}
	if (flush_stdout(&err) == 0)
		return status;
	message_error(&err);
	return status ?: 1;
}
