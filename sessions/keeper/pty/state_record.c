/* state_record.c - write a program's state to its record. Its messages are untrusted. */
#include "sessions/keeper/pty/state_record.h"

#include "core/base/text.h"
#include "core/base/units.h"

#define MESSAGE_MAX 1024
/* A record would cut a longer item, which could then not be found to be cleared. */
#define ITEM_MESSAGE_MAX 220
/* These say less than the conversation's last line. */
#define REPORT_KINDS "permission question auth"

static char *attention_text(enum state state, const char *message)
{
	if (state != STATE_BLOCKED && state != STATE_DONE && state != STATE_ERROR)
		return NULL;
	if (!message)
		return xstrdup(state_names[state]);

	auto_free char *start = text_excerpt(message, ITEM_MESSAGE_MAX);

	return xasprintf("%s: %s", state_names[state], start);
}

/* An item is raised only when it changes, so that a dismissed one does not return. */
static bool set_item(struct state_record *shown, const char *item)
{
	if (text_equal(item, shown->item))
		return false;
	if (shown->item)
		record_clear(shown->record, ATTENTION_AGENT, shown->item);
	if (item)
		record_raise(shown->record, ATTENTION_AGENT, item);
	string_set(&shown->item, item);
	return true;
}

/* A number is the time, so that it does not come again after a restart. */
static bool set_question(struct state_record *shown, int64_t question)
{
	if (question == shown->question && !question == !shown->record->question)
		return false;
	shown->question = question;
	if (question)
		shown->last_number = MAX(shown->last_number + 1, units_now_ms());
	shown->record->question = question ? shown->last_number : 0;
	return true;
}

bool state_record_set(struct state_record *shown, enum state state, const char *source,
		      const char *message, int64_t question)
{
	struct record *record = shown->record;
	auto_free char *text = message ? text_excerpt(message, MESSAGE_MAX) : NULL;
	auto_free char *item =
		text_equal(source, STATE_SOURCE_BUDGET) ? NULL : attention_text(state, text);
	bool is_kind = text && text_matches_any(text, REPORT_KINDS, 0);
	const char *asking = state == STATE_BLOCKED && !is_kind ? text : NULL;
	bool changed = state != record->state || !text_equal(source, record->state_source) ||
		       !text_equal(asking, record->asking);

	if (state != record->state)
		record->state_since_ms = state == STATE_NONE ? 0 : units_now_ms();
	record->state = state;
	string_set(&record->state_source, source);
	string_set(&record->asking, asking);
	changed |= set_item(shown, item);
	return set_question(shown, question) || changed;
}

bool state_record_set_answers(struct state_record *shown, const struct strlist *answers)
{
	auto_free char *before = strlist_join(&shown->record->answers, " ");
	auto_free char *after = strlist_join(answers, " ");

	strlist_done(&shown->record->answers);
	strlist_extend(&shown->record->answers, answers);
	return !text_equal(before, after);
}
