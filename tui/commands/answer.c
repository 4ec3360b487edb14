/* answer.c - the `answer` command: answer an agent's question, or interrupt its turn. */
#include "tui/commands/run_operation.h"

static int answer_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	char *const *operands = args->operands.items;

	if (registry_find_running(operands[0], &session, err) < 0)
		return -1;

	struct operation_args answer = { .sessions = { &session.record, 1 },
					 .choice = operands[1],
					 .text = operands[2],
					 .expected = args_text(args, "question") };

	return run_operation(operation_answer, &answer, run_operation_print_files, err);
}

static const struct flag answer_flags[] = {
	{ .name = "question",
	  .value = ARG_COUNT,
	  .label = "N",
	  .help = "Only if this is still the session's \"question\", as its JSON gave it" },
	{ 0 },
};

const struct command cmd_answer = {
	.name = "answer",
	.help = "Answer an agent's question, or interrupt its turn",
	.usage = "SESSION approve|always|deny|interrupt|N [TEXT]",
	.operand = ARG_RUNNING,
	.more = ARG_ANSWER,
	.min_operands = 2,
	.max_operands = 3,
	.flags = answer_flags,
	.run = answer_run,
};
