/* eval.h - run Python in a session of its own, and say in one JSON object how that went. */
#pragma once

#include "sessions/launch/launch.h"

#define EVAL_CODE_CHARACTERS_MAX 100000
#define EVAL_DIR PLAN_OWN_DIR "/eval"
#define EVAL_OUTPUT_DIR EVAL_DIR "/output"
/* The working directory in strict mode. */
#define EVAL_STAGING_DIR EVAL_DIR "/work"
/* Set for a host tool, so that it cannot start another eval. */
#define EVAL_TOOL_MARK "AGENTTOP_EVAL_TOOL"

struct eval_spec {
	struct request request; /* settled; its `timeout_ms` is the code's */
	const char *policy_out; /* optional */
	bool strict, validate;
	struct strlist inputs;     /* absolute, on the host */
	char *output_dir;          /* absolute; NULL: with the session */
	struct strlist formats;    /* endings without a dot; empty: any */
	struct strlist tools;      /* the names that the code may call */
	struct strlist host_tools; /* NAME=COMMAND */
	int64_t max_output, max_tool_calls;
};

#define auto_eval_spec __attribute__((cleanup(eval_spec_done)))

void eval_spec_done(struct eval_spec *spec);

/*
 * Returns the result, whatever became of the code, or NULL if there could be no session. From the
 * start on, SIGINT, SIGTERM and SIGHUP interrupt the code, and they stay blocked afterwards.
 */
cJSON *eval_run(const struct eval_spec *spec, const struct buffer *code, struct error *err);
/* Blocks those three and ignores SIGPIPE. Returns a signalfd for them, or -1 with errno set. */
int eval_catch_signals(void);
/* What `eval` exits with. */
int eval_exit_status(const cJSON *result);

/* Prints the policy for the first interpreter that would be tried. */
int eval_rehearse(const struct eval_spec *spec, struct error *err);
/* Runs a line of our own, leaving no session: {interpreter, version, directory}. */
cJSON *eval_probe(const struct eval_spec *spec, struct error *err);
