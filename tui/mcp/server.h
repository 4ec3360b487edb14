/* server.h - a Model Context Protocol server on stdio, and what its parts share. */
#pragma once

#include "sessions/eval/eval.h"
#include "tui/mcp/lines.h"
#include "tui/mcp/workshop.h"

struct server {
	struct ev_loop *loop;
	struct lines lines;
	struct workshop workshop;
	const struct eval_spec *spec;
	char *code_help; /* describes `execute_code` as it is here */
	struct call *calls;
	struct shell *shells; /* oldest first */
	struct snippet *snippets;
};

/* Serves until the client goes. `asked` is the shells' sandbox, and `spec` is for each eval. */
int server_run(const struct launch *asked, const struct eval_spec *spec, struct error *err);
