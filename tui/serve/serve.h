/* serve.h - serve one request of remote_protocol.h on stdin and stdout, until it is finished. */
#pragma once

#include "core/base/json.h"

int serve_run_command(const cJSON *request, struct error *err);
int serve_dashboard(struct error *err);
int serve_pane(const cJSON *request, struct error *err);
int serve_copy(const cJSON *request, struct error *err);
/* Also replies to a request that is unknown. */
int serve_operation(const cJSON *request, struct error *err);

/*
 * Whether a `run` request started this process. Its --host then names this machine, and so will its
 * hints. True only on the first call.
 */
bool serve_run_is_parent(void);
