/* review_requests.h - run a session's review operations in the order of their keys. */
#pragma once

#include "core/base/json.h"

struct dashboard;
struct operation_args;
struct review_request;

/* Gets the review as it is stored, once no other request for `target` is left. */
typedef void review_callback(struct dashboard *dash, const char *target, const cJSON *review);

/*
 * Copies `choice`, `text`, `kind` and `expected`. `target` is as for `session_actions_find`. The
 * request goes on if its pane closes. If it fails, `draft` (optional) is kept as a message.
 */
void review_requests_add(struct dashboard *dash, const char *target,
			 const struct operation_args *args, const char *draft,
			 review_callback *on_review);
void review_requests_done(struct dashboard *dash);
