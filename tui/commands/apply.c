/* apply.c - the `apply` command: merge a clone's changes into the project. */
#include <stdio.h>

#include "tui/cli/confirm.h"
#include "tui/commands/run_operation.h"

static int confirm_push(struct error *err)
{
	enum confirm_answer answer = confirm_ask("Push this?");

	if (answer == ANSWER_YES)
		return 0;
	fail(err, 0, "nothing was pushed");
	return answer == ANSWER_NO ? -1
				   : fail_hint(err, "there is no terminal to ask on; -y pushes "
						    "without asking");
}

static int open_pull_request(struct operation_args request, bool asks, struct error *err)
{
	auto_operation_result struct operation_result shown = { 0 };
	bool only_shows = request.dry_run;

	request.dry_run = true;
	if (operation_pull_request(&request, &shown, err) < 0)
		return -1;

	char *text = shown.output.data;

	request.expected = strsep(&text, "\n");
	request.dry_run = false;
	fputs(text, stdout);
	fflush(stdout);
	run_operation_report(&shown);
	if (only_shows)
		return 0;
	if (asks && confirm_push(err) < 0)
		return -1;
	return run_operation(operation_pull_request, &request, run_operation_print_files, err);
}

static int check_flags(const struct args *args, struct error *err)
{
	bool commits = args_has(args, "commit") || args_has(args, "branch") || args_has(args, "pr");

	if (args_has(args, "message") && !commits) {
		fail_usage(err, "--message needs --commit, --branch or --pr");
		return fail_hint(err, "'agenttop apply %s --commit -m TEXT' commits the work",
				 args->operands.items[0]);
	}
	return 0;
}

static int apply_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args apply = { .sessions = { &session.record, 1 },
					.branch = args_text(args, "branch"),
					.project = args_text(args, "project"),
					.dry_run = args_has(args, "dry-run"),
					.again = args_has(args, "again"),
					.force = args_has(args, "force"),
					.markers = args_has(args, "markers"),
					.text = args_text(args, "message"),
					.paths = args->command_line };

	if (check_flags(args, err) < 0 ||
	    registry_find_strict(args->operands.items[0], NULL, &session, err) < 0)
		return -1;
	if (args_has(args, "pr"))
		return open_pull_request(apply, !args_has(args, "yes"), err);
	return run_operation(args_has(args, "commit") ? operation_commit : operation_apply, &apply,
			     run_operation_print_files, err);
}

static const struct flag apply_flags[] = {
	{ .name = "commit",
	  .excludes = "branch pr",
	  .help = "Also commit the changes, and no others, on the current branch" },
	{ .name = "branch",
	  .value = ARG_TEXT,
	  .label = "NAME",
	  .help = "Commit the changes to a new branch instead of your files" },
	{ .name = "pr",
	  .excludes = "again project",
	  .help = "Make a branch, push it and open a pull request with gh" },
	{ .name = "message",
	  .letter = 'm',
	  .value = ARG_TEXT,
	  .help = "The commit's message and the pull request's title, instead of the task" },
	{ .name = "yes", .letter = 'y', .help = "Push without asking" },
	{ .name = "markers",
	  .excludes = "commit branch pr",
	  .help = "On a conflict, write the files with conflict markers, and exit with 1" },
	{ .name = "dry-run", .help = "List the files, and change nothing" },
	{ .name = "again",
	  .excludes = "branch",
	  .help = "Apply all of the work, also what was applied before" },
	{ .name = "force",
	  .letter = 'f',
	  .help = "Also drop your uncommitted work where the clone dropped it" },
	{ .name = "project",
	  .letter = 'p',
	  .value = ARG_DIR,
	  .help = "Where the project is now, if it has moved" },
	{ 0 },
};

const struct command cmd_apply = {
	.name = "apply",
	.help = "Merge the changes of a --clone session into the project",
	.usage = "SESSION [-- PATH...]",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.takes_paths = true,
	.flags = apply_flags,
	.run = apply_run,
};
