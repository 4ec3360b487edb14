/* stage.h - what an eval's session has that another has not: runner, code, inputs, output folder.
 */
#pragma once

#include "sessions/eval/interpreter.h"

/* Fills a request that is not initialised. */
void stage_request(const struct eval_spec *spec, const struct interpreter *interpreter,
		   struct request *request);
int stage_policy(const struct eval_spec *spec, const struct interpreter *interpreter,
		 const char *code, struct policy *policy, struct error *err);

/* The real path that `path` has or will have, unless a session could have led it elsewhere. */
char *stage_resolve(const struct eval_spec *spec, const struct policy *policy, const char *path,
		    struct error *err);
