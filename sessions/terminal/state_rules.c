/* state_rules.c - derive an agent's state from OSC 7501, its title and screen, or its output. */
#include "sessions/terminal/state_rules.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/row_text.h"
#include "sessions/terminal/screen_lines.h"

/* A line with fewer letters is taken for a border or an empty prompt. */
#define SUMMARY_LETTERS 2

static bool has(const char *text, const char *wanted)
{
	return *text && strstr(text, wanted);
}

static uint32_t next_character(const char **text)
{
	uint32_t character;

	*text += text_decode(*text, strlen(*text), &character);
	return character;
}

static bool starts(const char *text, const char *set)
{
	uint32_t character = *text ? next_character(&text) : 0;

	while (*set) {
		uint32_t first = next_character(&set), last = first;

		if (set[0] == '-' && set[1]) {
			set++;
			last = next_character(&set);
		}
		if (character >= first && character <= last)
			return true;
	}
	return false;
}

/* What the conditions of one `state_rules_apply` look at. The screen is read on first use. */
struct view {
	const struct terminal *term;
	const struct status_report *report;
	struct buffer text;
	struct screen_lines screen;
	bool has_lines;
	struct strlist taken; /* by the patterns of the present rule */
};

static void view_done(struct view *view)
{
	buffer_done(&view->text);
	strlist_done(&view->screen.lines);
	strlist_done(&view->taken);
}

#define auto_view __attribute__((cleanup(view_done)))

static const struct strlist *lines_of(struct view *view)
{
	if (!view->has_lines)
		screen_lines_read(view->term, &view->screen);
	view->has_lines = true;
	return &view->screen.lines;
}

static bool is_reported(struct view *view, const cJSON *value)
{
	return text_matches_any(view->report ? state_names[view->report->state] : "none",
				value->valuestring, 0);
}

static bool message_is(struct view *view, const cJSON *value)
{
	return view->report &&
	       screen_lines_match_one(view->report->message, value->valuestring, &view->taken);
}

static bool title_starts(struct view *view, const cJSON *value)
{
	return starts(terminal_title(view->term), value->valuestring);
}

static bool title_has(struct view *view, const cJSON *value)
{
	return has(terminal_title(view->term), value->valuestring);
}

static bool screen_has(struct view *view, const cJSON *value)
{
	if (!view->text.len)
		row_text_screen(view->term, &view->text);
	return has(buffer_text(&view->text), value->valuestring);
}

static bool lines_end(struct view *view, const cJSON *value, bool at_cursor)
{
	const struct strlist *lines = lines_of(view);
	auto_strlist struct strlist patterns = { 0 };

	for (const cJSON *item = value->child; item; item = item->next)
		strlist_add(&patterns, item->valuestring);
	return screen_lines_match(lines, at_cursor ? view->screen.to_cursor : lines->count,
				  &patterns, &view->taken);
}

static bool screen_ends(struct view *view, const cJSON *value)
{
	return lines_end(view, value, false);
}

static bool cursor_after(struct view *view, const cJSON *value)
{
	return lines_end(view, value, true);
}

/* The cheapest first. */
static const struct condition {
	const char *key, *phrase;
	bool (*matches)(struct view *view, const cJSON *value);
} conditions[] = {
	{ "reported", NULL, is_reported },
	{ "message_is", NULL, message_is },
	{ "title_starts", "title starts", title_starts },
	{ "title_has", "title has", title_has },
	{ "screen_has", "screen has", screen_has },
	{ "screen_ends", "screen ends", screen_ends },
	{ "cursor_after", "cursor after", cursor_after },
};

const char *const state_answer_names[] = {
	"approve", "always", "deny", "option", "interrupt", NULL
};

static enum state state_of(const cJSON *rule)
{
	return state_named(json_text(rule, "state"));
}

bool state_rules_has(const cJSON *member, enum state state)
{
	const cJSON *rule;

	cJSON_ArrayForEach (rule, json_get(member, "rules"))
		if (state_of(rule) == state)
			return true;
	return false;
}

static bool rule_holds(struct view *view, const cJSON *rule)
{
	strlist_done(&view->taken);
	if (view->report && !json_get(rule, "reported"))
		return false;
	for (const struct condition *c = conditions; c < conditions + ARRAY_LEN(conditions); c++)
		if (json_get(rule, c->key) && !c->matches(view, json_get(rule, c->key)))
			return false;
	return true;
}

static char *describe(const struct view *view, const cJSON *rule)
{
	auto_strlist struct strlist phrases = { 0 };

	if (view->report && (!rule || view->report->state == state_of(rule)))
		return xstrdup(STATE_SOURCE_REPORT);
	for (const struct condition *c = conditions; c < conditions + ARRAY_LEN(conditions); c++) {
		const cJSON *value = json_get(rule, c->key);
		const char *text =
			cJSON_GetStringValue(cJSON_IsArray(value) ? value->child : value);

		if (text && c->phrase)
			strlist_adopt(&phrases, xasprintf("%s '%s'", c->phrase, text));
	}
	return phrases.count ? strlist_join(&phrases, " and ") : xstrdup("no other rule holds");
}

/* With `titled`, a first line that ends like a title is not set apart. */
static char *join_taken(const struct strlist *taken, bool titled)
{
	struct buffer text = { 0 };

	titled &= text_ends_with(taken->items[0], ":") || text_ends_with(taken->items[0], "?");
	for (size_t i = 0; i < taken->count; i++)
		buffer_printf(&text, "%s%s",
			      !i                 ? ""
			      : i == 1 && titled ? " "
						 : STATE_LINE_BREAK,
			      taken->items[i]);
	return buffer_take(&text);
}

static char *message_of(struct view *view, const cJSON *rule, enum state state)
{
	const struct status_report *report =
		view->report && view->report->state == state ? view->report : NULL;
	const char *says = json_text(rule, "says") ?: "{}", *hole = strstr(says, "{}");
	const char *text = report && *report->message ? report->message : NULL;

	if (!hole)
		return xstrdup(says);
	if (view->taken.count) {
		auto_free char *taken = join_taken(&view->taken, !json_get(rule, "says"));

		return xasprintf("%.*s%s%s", (int)(hole - says), says, taken, hole + 2);
	}
	if (!text && state == STATE_BLOCKED)
		text = screen_lines_question(lines_of(view));
	if (!text && report && *report->kind)
		text = report->kind;
	return text ? xstrdup(text) : NULL;
}

struct state_result state_rules_apply(const struct terminal *term, const cJSON *member, bool active)
{
	auto_view struct view view = { term, .report = program_status_most_urgent(&term->status) };
	struct state_result result = { .reports = term->status.serial,
				       .work_reports = term->status.work_serial };

	cJSON_ArrayForEach (result.rule, json_get(member, "rules"))
		if (rule_holds(&view, result.rule))
			break;
	if (!result.rule && !view.report) {
		result.state = active ? STATE_WORKING : STATE_IDLE;
		result.source = xstrdup(STATE_SOURCE_ACTIVITY);
		return result;
	}
	if (!result.rule)
		strlist_done(&view.taken);
	result.state = result.rule ? state_of(result.rule) : view.report->state;
	result.source = describe(&view, result.rule);
	result.message = message_of(&view, result.rule, result.state);
	return result;
}

/* The number of the first entry whose label matches, or of `option` for no pattern; or 0. */
static int find_entry(const struct terminal *term, const char *pattern, int option)
{
	auto_view struct view view = { .term = term };
	auto_strlist struct strlist labels = { 0 };

	screen_lines_menu(lines_of(&view), &labels);
	for (int i = 0; i < (int)labels.count; i++)
		if (text_equal(pattern, STATE_KEY_NUMBER)
			    ? i + 1 == option
			    : screen_lines_match_one(labels.items[i], pattern, NULL))
			return i + 1;
	return 0;
}

bool state_rules_keys(const struct terminal *term, const cJSON *member,
		      const struct state_result *result, const char *answer, int option,
		      struct strlist *keys)
{
	const cJSON *table = json_get(result->rule, "keys");
	bool interrupts = text_equal(answer, "interrupt");
	auto_strlist struct strlist listed = { 0 };

	if (result->state != STATE_BLOCKED && !interrupts)
		return false;
	if (!table || (interrupts && !json_get(table, answer)))
		table = json_get(member, "keys");
	json_strings(table, answer, &listed);
	strlist_each (key, &listed) {
		const char *pattern = skip_prefix(key, STATE_KEY_MENU);
		int number = pattern ? find_entry(term, pattern, option) : option;

		if (!pattern && !text_equal(key, STATE_KEY_NUMBER))
			strlist_add(keys, key);
		else if (number)
			strlist_adopt(keys, xasprintf("%d", number));
		else
			return false;
	}
	return listed.count;
}

void state_result_done(struct state_result *result)
{
	free(result->source);
	free(result->message);
	*result = (struct state_result){ 0 };
}

static bool has_text(const struct row *row)
{
	int letters = 0, first = 0;

	while (first < row->used && row_glyph(row, first) <= ' ')
		first++;
	if (row_glyph(row, first) == U'\u203a' || row_glyph(row, first) == U'\u276f')
		return false; /* an agent's prompt, or its menu */
	for (int x = 0; x < row->used; x++)
		letters +=
			row_text_is_letter(row_glyph(row, x)) && row_glyph(row, x) < GLYPH_DRAWING;
	return letters >= SUMMARY_LETTERS;
}

static char *last_line(const struct terminal *term, int from)
{
	for (int y = from; y >= 0; y--) {
		const struct row *row = &term->grid->rows[y];
		auto_buffer struct buffer text = { 0 };
		auto_strlist struct strlist words = { 0 };

		if (!has_text(row))
			continue;
		row_text_format(term, row, 0, row_trimmed_len(row), false, &text);
		strlist_split(&words, text.data, " ");

		auto_free char *line = strlist_join(&words, " ");

		return text_sanitise(line);
	}
	return NULL;
}

char *state_rules_summary(const struct terminal *term)
{
	const struct status_report *report = program_status_most_urgent(&term->status);

	if (report && *report->message)
		return xstrdup(report->message);
	/* Below the cursor, agents keep a footer that hardly changes. */
	return last_line(term, term->cursor.y) ?: last_line(term, term->rows - 1);
}
