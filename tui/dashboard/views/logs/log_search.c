/* log_search.c - the log viewer's searches and filters. */
#include "tui/dashboard/views/logs/logs_pane.h"

/* The start of a word that is no part of an option, such as -Werror or --no-fail. */
#define START "(^|[^-[:alnum:]_])([[:alnum:]_]+-)*"
#define INSIDE START "[[:alnum:]_]*"
/* Each alternative has plain text, and there are at most LITERALS_MAX, so the search is fast. */
#define ERRORS                                                                                     \
	INSIDE "error\\>|" INSIDE "exception\\>|" INSIDE "fatal|" INSIDE "panic|" START            \
	       "fail(ed|ure)?\\>|traceback|\\<err!|^\\s*not ok\\>|segmentation "                   \
	       "fault|segfault|core dumped"

static void seek(struct pane *pane, const struct pattern *pattern, bool forwards, bool again,
		 int64_t count)
{
	struct logs_pane *state = pane->state;

	if (!pattern->text) {
		dashboard_notice(pane->dash, ROLE_TEXT, "No previous search");
		return;
	}
	log_places_remember(state);
	state->highlighted = pattern;
	pager_seek(&state->pager, pattern, forwards, again, MAX(count, 1));
}

void log_search_report(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	const struct pager *pager = &state->pager;
	const char *side = pager->forwards ? "later" : "earlier";

	if (pager->state == PAGER_FOUND) {
		state->reveals = true;
		return;
	}

	bool errors = pager->sought == &state->errors;
	enum action error_back = pager->forwards ? ACTION_ERROR_PREVIOUS : ACTION_ERROR_NEXT;
	enum action match_back =
		pager->forwards == state->forwards ? ACTION_MATCH_PREVIOUS : ACTION_MATCH_NEXT;
	struct label key = keymap_label(&pane->dash->keymap, SCOPE_BIT(SCOPE_LOG),
					errors ? error_back : match_back);
	auto_free char *hint = xasprintf(" · %s searches %s", key.text,
					 pager->forwards ? "backwards" : "forwards");

	dashboard_notice(pane->dash, ROLE_TEXT, "No %s %s%s%s", side,
			 errors ? "error" : "match for ", errors ? "" : state->search.text,
			 *key.text ? hint : "");
	state->ignored_key = INPUT_ENTER;
}

/* As in less, an empty pattern repeats the one before. */
static int on_search(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	struct pane *pane = reply->owner;
	struct logs_pane *state = pane->state;

	if (*reply->text && pattern_set(&state->search, reply->text, state->options.cases, err) < 0)
		return -1;
	seek(pane, &state->search, state->forwards, !*reply->text, state->search_count);
	return 0;
}

static int on_filter(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	struct logs_pane *state = ((struct pane *)reply->owner)->state;
	struct pager *pager = &state->pager;

	if (!*reply->text) {
		while (pager->filter_count)
			pattern_done(&pager->filters[--pager->filter_count]);
	} else if (pager->filter_count == PAGER_FILTERS_MAX) {
		fail(err, 0, "at most %d filters stack", PAGER_FILTERS_MAX);
		return fail_hint(err, "an empty one clears them");
	} else if (pattern_set(&pager->filters[pager->filter_count], reply->text,
			       state->options.cases, err) < 0) {
		return -1;
	} else {
		pager->filter_count++;
	}
	log_places_unshift(state);
	pager_reload(pager);
	return 0;
}

void log_search_set_case(struct pane *pane, enum pattern_case cases)
{
	static const char *const notices[] = {
		[CASE_SMART] = "Searches ignore case unless they have a capital",
		[CASE_EXACT] = "Case is significant in searches",
		[CASE_IGNORED] = "Searches ignore case",
	};
	struct logs_pane *state = pane->state;
	struct error ignored; /* the old pattern stays */

	state->options.cases = cases;
	if (state->search.text)
		pattern_set(&state->search, state->search.text, cases, &ignored);
	dashboard_notice(pane->dash, ROLE_TEXT, "%s", notices[cases]);
}

/* A pane that has not searched yet repeats the dashboard's last search. */
static const struct pattern *last_search(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	const struct strlist *history = &pane->dash->layout.searches;
	struct error ignored;

	if (!state->search.text && history->count)
		pattern_set(&state->search, history->items[history->count - 1],
			    state->options.cases, &ignored);
	return &state->search;
}

bool log_search_act(struct pane *pane, enum action action, int64_t count)
{
	struct logs_pane *state = pane->state;
	struct prompt_options prompt = { "Only lines that match:",
					 .history = &pane->dash->layout.searches, .owner = pane,
					 .on_reply = on_filter };
	struct error ignored;

	switch (action) {
	case ACTION_MATCH_NEXT:
	case ACTION_MATCH_PREVIOUS:
		seek(pane, last_search(pane), state->forwards == (action == ACTION_MATCH_NEXT),
		     true, count);
		return true;
	case ACTION_ERROR_NEXT:
	case ACTION_ERROR_PREVIOUS:
		if (!state->errors.text)
			pattern_set(&state->errors, ERRORS, CASE_IGNORED, &ignored);
		seek(pane, &state->errors, action == ACTION_ERROR_NEXT, true, count);
		return true;
	case ACTION_SEARCH:
	case ACTION_SEARCH_BACK:
		state->forwards = action == ACTION_SEARCH;
		state->search_count = count;
		prompt.text = state->forwards ? "Search:" : "Search backwards:";
		prompt.on_reply = on_search;
		break;
	case ACTION_LOG_FILTER:
		break;
	default:
		return false;
	}
	prompt_open(pane->dash, &prompt);
	return true;
}
