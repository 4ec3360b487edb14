/* plan.c - keep and describe steps. */
#include "sessions/sandbox/plan.h"

static const struct {
	const char *verb, *joint; /* "verb guest joint source" */
} phrases[STEP_KINDS] = {
	[STEP_BIND] = { "mount", "from" },
	[STEP_DEVICE] = { "mount the device", "from" },
	[STEP_TMPFS] = { "mount a private", NULL },
	[STEP_PROC] = { "mount a private", NULL },
	[STEP_DEVPTS] = { "mount a private", NULL },
	[STEP_DIR] = { "create", NULL },
	[STEP_FILE] = { "write", NULL },
	[STEP_LINK] = { "link", "to" },
	[STEP_COVER] = { "cover", "with" },
	[STEP_SEAL] = { "seal", NULL },
	[STEP_PIN] = { "pin", NULL },
	[STEP_FREEZE] = { "protect", NULL },
};

void plan_add(struct plan *plan, struct step step)
{
	step.source = step.source ? xstrdup(step.source) : NULL;
	step.guest = xstrdup(step.guest);
	*array_push(plan->steps, plan->step_count) = step;
}

void plan_done(struct plan *plan)
{
	for (size_t i = 0; i < plan->step_count; i++) {
		free(plan->steps[i].source);
		free(plan->steps[i].guest);
	}
	free(plan->steps);
	free(plan->hostname);
	free(plan->image);
	free(plan->changes);
	*plan = (struct plan){ 0 };
}

char *plan_describe(const struct step *step)
{
	const char *verb = phrases[step->kind].verb, *joint = phrases[step->kind].joint;
	const char *mode = step->kind != STEP_BIND ? "" : step->writable ? " (rw)" : " (ro)";

	if (!joint)
		return xasprintf("%s %s", verb, step->guest);
	return xasprintf("%s %s %s %s%s", verb, step->guest, joint, step->source, mode);
}
