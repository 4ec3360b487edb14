/* ground.h - an image's part in a policy and its plan. Each function suits the host's root too. */
#pragma once

#include "sessions/launch/policy.h"
#include "sessions/sandbox/plan.h"

/* Parts of a policy: before any mount; once it has an environment; after the last mount. */
int ground_choose(struct policy *policy, struct error *err);
int ground_environment(struct policy *policy, struct error *err);
int ground_place(struct policy *policy, struct error *err);

/* Mounts a stored image or layer, or with no `guest` only holds it. Returns its files' real path.
 */
char *ground_hold(struct policy *policy, const char *folder, const char *name, const char *guest);

/* Whether the image has `guest`, with its links read as they would be inside. */
bool ground_has(const struct policy *policy, const char *guest);
const char *ground_shell(const struct policy *policy);
/* Whether the image's own file serves better than one that agenttop would generate. */
bool ground_keeps(const struct policy *policy, const char *guest);

/* The steps that come before all others, and those that follow the mounts and our own files. */
void ground_open_plan(const struct policy *policy, struct plan *plan);
void ground_close_plan(const struct policy *policy, struct plan *plan);

/* The policy's "root" object. */
cJSON *ground_json(const struct policy *policy);
