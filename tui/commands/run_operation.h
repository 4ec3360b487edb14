/* run_operation.h - what the commands that call an operation share. */
#pragma once

#include "sessions/operations/operation.h"
#include "tui/cli/command.h"

/* Prints the result on stdout. */
typedef void result_printer(const struct operation_args *args, struct operation_result *result);

/* Each item with its detail, such as "changed", and then the summary. */
result_printer run_operation_print_files;
/* The `output`. On a terminal, it is coloured and sanitised. */
result_printer run_operation_print_patch;

/* Runs `operation`, prints with `print` (or NULL) and then its messages, and returns the status. */
int run_operation(operation_fn *operation, const struct operation_args *args, result_printer *print,
		  struct error *err);
/* The last of these steps alone. */
int run_operation_report(const struct operation_result *result);

/* Takes `record` over, unless its session is selected already. */
void run_operation_select_once(struct records *selected, struct record *record);

/*
 * `run_operation` on the sessions that the operands name. With the switch `all` in place of
 * operands, on all that have ended, or all that have not. Reports an unknown operand, and goes on.
 */
int run_operation_on_each(const struct args *line, const char *all, bool ended,
			  operation_fn *operation, struct operation_args args,
			  result_printer *print, struct error *err);
