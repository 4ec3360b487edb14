/* plan.c - build, describe and serialise a sandbox plan. */
#include "sessions/sandbox/plan.h"

#include <string.h>

#include "core/base/path.h"

static const struct {
	const char *verb, *preposition; /* "verb guest preposition source" */
} phrases[STEP_KINDS] = {
	[STEP_BIND] = { "mount", "from" },
	[STEP_DEVICE] = { "mount the device", "from" },
	[STEP_TMPFS] = { "mount a private", NULL },
	[STEP_PROC] = { "mount a private", NULL },
	[STEP_DEVPTS] = { "mount a private", NULL },
	[STEP_DIR] = { "create", NULL },
	[STEP_FILE] = { "write", NULL },
	[STEP_LINK] = { "link", "to" },
	[STEP_FIFO] = { "create", NULL },
	[STEP_COVER] = { "cover", "with" },
	[STEP_REPLACE] = { "replace", "with" },
	[STEP_REMOUNT_READ_ONLY] = { "remount read-only", NULL },
	[STEP_PIN] = { "pin", NULL },
	[STEP_BIND_READ_ONLY] = { "protect", NULL },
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
	const char *verb = phrases[step->kind].verb, *preposition = phrases[step->kind].preposition;
	const char *mode = step->kind != STEP_BIND ? "" : step->writable ? " (rw)" : " (ro)";

	if (!preposition)
		return xasprintf("%s %s", verb, step->guest);
	return xasprintf("%s %s %s %s%s", verb, step->guest, preposition, step->source, mode);
}

bool plan_reserves(const char *guest)
{
	static const char *const reserved[] = { "/proc", "/dev", PLAN_OWN_DIR };

	for (size_t i = 0; i < ARRAY_LEN(reserved); i++)
		if (path_within(guest, reserved[i]))
			return true;
	return false;
}

static void pack_text(struct buffer *bytes, const char *text)
{
	if (text)
		buffer_add(bytes, text, strlen(text) + 1);
}

/* Writes the raw structs, followed by each non-NULL string. */
void plan_pack(const struct plan *plan, struct buffer *bytes)
{
	buffer_add(bytes, plan, sizeof(*plan));
	buffer_add(bytes, plan->steps, plan->step_count * sizeof(*plan->steps));
	pack_text(bytes, plan->hostname);
	pack_text(bytes, plan->image);
	pack_text(bytes, plan->changes);
	for (size_t i = 0; i < plan->step_count; i++) {
		pack_text(bytes, plan->steps[i].source);
		pack_text(bytes, plan->steps[i].guest);
	}
}

static void unpack_text(char **next, char **text)
{
	if (!*text)
		return;
	*text = *next;
	*next += strlen(*next) + 1;
}

const struct plan *plan_unpack(char *bytes)
{
	struct plan *plan = (struct plan *)bytes;

	plan->steps = (struct step *)(plan + 1);

	char *next = (char *)(plan->steps + plan->step_count);

	unpack_text(&next, &plan->hostname);
	unpack_text(&next, &plan->image);
	unpack_text(&next, &plan->changes);
	for (size_t i = 0; i < plan->step_count; i++) {
		unpack_text(&next, &plan->steps[i].source);
		unpack_text(&next, &plan->steps[i].guest);
	}
	return plan;
}
