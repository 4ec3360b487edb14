/* program_status.c - store the latest OSC 7501 report for each id. Reports are untrusted. */
#include "sessions/terminal/program_status.h"

#include <string.h>

#include "core/base/base64.h"
#include "core/base/text.h"
#include "sessions/terminal/state_rules.h"

/* Less than programs cut their messages to, so that a cut one ends in an ellipsis. */
#define FIELD_MAX 180

static const int urgency[STATES] = {
	[STATE_IDLE] = 1,  [STATE_DONE] = 2,    [STATE_WORKING] = 3,
	[STATE_ERROR] = 4, [STATE_BLOCKED] = 5,
};

static void remove_report(struct program_status *reports, size_t index)
{
	struct status_report *report = &reports->items[index];

	free(report->id);
	free(report->kind);
	free(report->message);
	memmove(report, report + 1, (--reports->count - index) * sizeof(*report));
}

void program_status_done(struct program_status *reports)
{
	while (reports->count)
		remove_report(reports, reports->count - 1);
	free(take_ptr(&reports->items));
	free(take_ptr(&reports->notice));
}

static char *one_line(const char *text)
{
	return text_excerpt(text, FIELD_MAX);
}

static char *decode_message(const char *base64)
{
	auto_buffer struct buffer text = { 0 };
	auto_strlist struct strlist lines = { 0 };

	base64_decode(base64, &text);
	strlist_split(&lines, buffer_text(&text), "\r\n");

	auto_free char *joined = strlist_join(&lines, STATE_LINE_BREAK);

	return one_line(joined);
}

static void remove_by_id(struct program_status *reports, const char *id, bool subtree)
{
	for (size_t i = reports->count; i--;) {
		const char *rest = skip_prefix(reports->items[i].id, id);

		if (rest && (!*rest || (subtree && (!*id || *rest == '/'))))
			remove_report(reports, i);
	}
}

void program_status_update(struct program_status *reports, const char *text)
{
	auto_strlist struct strlist fields = { 0 };

	strlist_split(&fields, text, ":");

	auto_free char *id = one_line(strlist_get(&fields, "id") ?: "");
	const char *name = strlist_get(&fields, "state") ?: "";
	enum state state = state_named(name);

	if (state == STATE_NONE && strcmp(name, "clear") != 0)
		return;
	reports->serial++;
	reports->work_serial += state == STATE_WORKING;
	remove_by_id(reports, id, state == STATE_NONE);
	if (state == STATE_NONE)
		return;
	if (reports->count == PROGRAM_STATUS_REPORTS_MAX)
		remove_report(reports, 0);
	reports->items = xrealloc(reports->items, (reports->count + 1) * sizeof(*reports->items));
	reports->items[reports->count++] = (struct status_report){
		.id = take_ptr(&id),
		.state = state,
		.kind = one_line(strlist_get(&fields, "kind") ?: ""),
		.message = decode_message(strlist_get(&fields, "msg") ?: ""),
	};
}

void program_status_acknowledge(struct program_status *reports)
{
	for (size_t i = 0; i < reports->count; i++)
		if (reports->items[i].state == STATE_DONE)
			reports->items[i].state = STATE_IDLE;
}

void program_status_abandon(struct program_status *reports)
{
	for (size_t i = reports->count; i--;)
		if (reports->items[i].state != STATE_DONE && reports->items[i].state != STATE_ERROR)
			remove_report(reports, i);
}

void program_status_notify(struct program_status *reports, const char *text)
{
	free(reports->notice);
	reports->notice = one_line(text);
}

const struct status_report *program_status_most_urgent(const struct program_status *reports)
{
	const struct status_report *most = NULL;

	for (size_t i = 0; i < reports->count; i++)
		if (!most || urgency[reports->items[i].state] >= urgency[most->state])
			most = &reports->items[i];
	return most;
}
