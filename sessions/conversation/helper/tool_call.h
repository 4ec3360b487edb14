/* tool_call.h - describe an agent's call of a tool, such as "Run: make test". */
#pragma once

#include "core/base/json.h"

/* `input` is an object, or the text of a free-form tool. `workdir` may be NULL. */
char *tool_call_describe(const char *name, const cJSON *input, const char *workdir);
