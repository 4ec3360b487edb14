/* parser.h - turn the words of a command line into a `struct args`. */
#pragma once

#include "tui/commands/args.h"

/*
 * `words` follow the program's name and end with NULL. `args` starts zeroed, and needs `args_done`
 * whatever the result. With no command typed, `args->command` is NULL. With --help or --version,
 * nothing is required; `args->operands` then holds a first word that lacks its subcommand.
 */
int parser_read(char *const *words, struct args *args, struct error *err);

/* The same for the words that follow the name of `command`. */
int parser_read_for(const struct command *command, char *const *words, struct args *args,
		    struct error *err);
