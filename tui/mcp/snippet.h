/* snippet.h - the tool `execute_code`. */
#pragma once

#include "tui/mcp/tools.h"

tool_handler snippet_run;
/* Tries the interpreter, and says what the code will truly have. */
char *snippet_describe(const struct server *server);
/* Interrupts those that still run. */
void snippets_free(struct server *server);
