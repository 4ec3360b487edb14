/*
 * pager.c - scroll, filter and search a log, keeping only the lines near the view in memory.
 *
 * The next matching line may be a gigabyte away, so the work is incremental: `top` may point
 * outside `lines`, and each step reads one more line towards it.
 */
#include "tui/dashboard/widgets/pager.h"

#include <limits.h>
#include <string.h>

#include "core/base/units.h"

#define SLICE_MS 4
/* Rows kept above and below the view. */
#define MARGIN_ROWS 100
#define SCROLL_ROWS_MAX 1000000000

static const struct literals *choose_literals(const struct pager *pager,
					      const struct pattern *pattern)
{
	for (size_t i = pager->filter_count; i && !(pattern && pattern->literals.count);)
		pattern = &pager->filters[--i];
	return pattern && pattern->literals.count ? &pattern->literals : NULL;
}

enum pager_read pager_read(const struct pager *pager, const struct pattern *pattern,
			   struct log_position *pos, bool forwards, struct log_line *line)
{
	const struct literals *literals = choose_literals(pager, pattern);

	if (literals && log_lines_skip(pager->logs, pos, forwards, literals))
		return READ_SKIPPED;
	if (!log_lines_step(pager->logs, pos, forwards, line))
		return READ_END;
	for (size_t i = 0; i < pager->filter_count; i++)
		if (!pattern_matches(&pager->filters[i], buffer_text(&line->plain)))
			return READ_SKIPPED;
	return !pattern || pattern_matches(pattern, buffer_text(&line->plain)) ? READ_LINE
									       : READ_SKIPPED;
}

bool pager_is_found(const struct pager *pager, const struct log_line *line)
{
	return pager->found.end && line->session == pager->found.session &&
	       line->stream == pager->found.stream && line->start == pager->found.start;
}

bool pager_is_overwritten(const struct pager *pager, const struct log_line *line)
{
	return line->start < log_lines_window(pager->logs, log_line_part(line)).start;
}

struct pen pager_place_after(const struct pager *pager, const char *text)
{
	struct pen pen = { .area.cols = pager->cols ?: INT_MAX,
			   .wraps = pager->cols,
			   .keeps_words = pager->keeps_words };

	draw_styled(&pen, ROLE_TEXT, text, NULL, 0);
	return pen;
}

static int measure(const struct pager *pager, const struct log_line *line)
{
	int wrapped = pager->cols ? pager_place_after(pager, buffer_text(&line->plain)).y : 0;

	return wrapped + 1 + line->after_gap;
}

static void drop_from(struct pager *pager, size_t index)
{
	while (pager->count > index) {
		struct pager_line *last = &pager->lines[--pager->count];

		pager->tail = last->before;
		pager->at_tail = false;
		pager->total -= last->rows;
		log_line_done(&last->line);
	}
}

static void drop_first(struct pager *pager)
{
	struct pager_line *first = &pager->lines[0];

	pager->head = first->before;
	pager->head.of[first->line.session].at[first->line.stream] = first->line.end;
	pager->at_head = false;
	pager->total -= first->rows;
	pager->top -= first->rows;
	log_line_done(&first->line);
	memmove(first, first + 1, --pager->count * sizeof(*first));
}

static void jump(struct pager *pager, struct log_position pos)
{
	drop_from(pager, 0);
	pager->origin = pager->head = pager->tail = pos;
	pager->at_head = pager->at_tail = false;
	pager->top = 0;
}

void pager_done(struct pager *pager)
{
	drop_from(pager, 0);
	free(pager->lines);
	log_numbers_done(&pager->numbers);
	while (pager->filter_count)
		pattern_done(&pager->filters[--pager->filter_count]);
}

/* The index of the line that contains `row`, or `count`. */
static size_t line_at(const struct pager *pager, int row)
{
	size_t index = 0;

	while (index < pager->count && (row -= pager->lines[index].rows) >= 0)
		index++;
	return index;
}

static struct log_position position_before(const struct pager *pager, size_t index)
{
	return index < pager->count ? pager->lines[index].before : pager->tail;
}

struct log_position pager_after(const struct pager_line *line)
{
	struct log_position after = line->before;

	LOG_AT(&after, log_line_part(&line->line)) = line->line.end;
	return after;
}

void pager_resize(struct pager *pager, int rows, int cols)
{
	size_t first = line_at(pager, pager->top);

	pager->rows = rows;
	if (cols == pager->cols)
		return;
	pager->cols = cols;
	pager->total = 0;
	for (size_t i = 0; i < pager->count; i++) {
		if (i == first)
			pager->top = pager->total;
		pager->total += pager->lines[i].rows = measure(pager, &pager->lines[i].line);
	}
}

void pager_scroll(struct pager *pager, int64_t rows)
{
	pager->state = PAGER_IDLE;
	pager->following &= rows > 0;
	pager->top = (int)MAX(MIN(pager->top + rows, SCROLL_ROWS_MAX), -SCROLL_ROWS_MAX);
}

void pager_to_start(struct pager *pager)
{
	pager->state = PAGER_IDLE;
	pager->following = false;
	jump(pager, (struct log_position){ 0 });
}

void pager_to_end(struct pager *pager)
{
	pager->state = PAGER_IDLE;
	pager->following = true;
	jump(pager, log_lines_end(pager->logs));
}

void pager_to_line(struct pager *pager, const struct log_line *line)
{
	pager->state = PAGER_IDLE;
	pager->following = false;
	jump(pager, log_bisect_before(pager->logs, line));
}

void pager_to_goal(struct pager *pager, enum pager_goal goal, int64_t value)
{
	pager_stop(pager);
	pager->state = PAGER_GOING;
	pager->goal = goal;
	pager->goal_value = value;
	pager->probed = false;
	log_bisect_init(&pager->goal_range);
}

void pager_stop(struct pager *pager)
{
	pager->state = PAGER_IDLE;
	pager->following = false;
	pager->top = MAX(MIN(pager->top, pager->total - 1), 0);
}

void pager_reload(struct pager *pager)
{
	const struct pager_line *first = pager_edge(pager, false);

	if (pager->following)
		pager_to_end(pager);
	else if (first)
		pager_to_line(pager, &first->line);
	else
		jump(pager, pager->origin);
}

void pager_refresh(struct pager *pager, int session, const cJSON *screen)
{
	struct log_cursor stable = log_lines_stable_end(pager->logs, session);
	uint64_t *head = pager->head.of[session].at, *tail = pager->tail.of[session].at;

	/* Drop the lines from the first that may have changed, to read them again. */
	for (size_t i = 0; i < pager->count; i++) {
		const struct log_line *line = &pager->lines[i].line;

		if (line->session == session && line->end > stable.at[line->stream])
			drop_from(pager, i);
	}
	log_lines_refresh(pager->logs, session, screen, &pager->head);
	for (int stream = 0; stream < STREAMS; stream++)
		tail[stream] = MAX(head[stream], MIN(tail[stream], stable.at[stream]));
	pager->at_tail = false;
	if (pager->following && !pager->filter_count)
		jump(pager, log_lines_end(pager->logs));
}

static void note_match(struct pager *pager, const struct log_line *line)
{
	pager->state = pager->repeats-- ? PAGER_SEEKING : PAGER_FOUND;
	pager->found =
		(struct log_line){ line->session, line->stream, line->start, .end = line->end };
}

/* Searches `lines` from before the one at `from`, and leaves the rest to `seek_step`. */
static void seek_in_memory(struct pager *pager, size_t from)
{
	while (pager->state == PAGER_SEEKING && (pager->forwards ? from < pager->count : from)) {
		size_t index = pager->forwards ? from++ : --from;
		const struct log_line *line = &pager->lines[index].line;

		if (!pattern_matches(pager->sought, buffer_text(&line->plain)))
			continue;
		note_match(pager, line);
		pager->following = false;
		for (pager->top = 0; index--;)
			pager->top += pager->lines[index].rows;
	}
	pager->search_pos = position_before(pager, from);
}

void pager_seek(struct pager *pager, const struct pattern *pattern, bool forwards, bool again,
		int64_t count)
{
	size_t first = line_at(pager, pager->top);
	size_t end = MIN(line_at(pager, pager->top + pager->rows - 1) + 1, pager->count);
	size_t from = forwards ? first : end;
	bool repeated = again && pager->state == PAGER_SEEKING && pager->forwards == forwards &&
			pager->sought == pattern;

	pager->repeats = (repeated ? pager->repeats : -1) + count;
	if (repeated)
		return;
	for (size_t i = first; again && i < end; i++)
		if (pager_is_found(pager, &pager->lines[i].line))
			from = i + forwards;
	pager->search_pos = position_before(pager, from);
	pager->sought = pattern;
	pager->forwards = forwards;
	pager->state = PAGER_SEEKING;
	for (size_t i = 0; i < pager->count; i++) {
		if (pager_is_overwritten(pager, &pager->lines[i].line)) {
			seek_in_memory(pager, from);
			break;
		}
	}
}

static void seek_step(struct pager *pager, struct log_line *line)
{
	enum pager_read read =
		pager_read(pager, pager->sought, &pager->search_pos, pager->forwards, line);

	if (read == READ_END)
		pager->state = PAGER_MISSED;
	if (read != READ_LINE)
		return;
	pager_to_line(pager, line);
	note_match(pager, line);
}

/* Returns false if more lines must be counted first. */
static bool judge_probe(struct pager *pager, bool *reached)
{
	const struct log_bisect *range = &pager->goal_range;
	int64_t value;
	bool exact = true;

	if (pager->goal == GOAL_TIME) {
		value = log_lines_time(pager->logs, &range->line);
	} else if (pager->goal == GOAL_PERCENT) {
		struct log_position last_byte = range->before, end = log_lines_end(pager->logs);

		LOG_AT(&last_byte, log_line_part(&range->line)) = range->line.end - 1;
		value = (int64_t)(100 * PAGER_PERCENT * log_lines_bytes(pager->logs, &last_byte) /
				  MAX(log_lines_bytes(pager->logs, &end), 1));
	} else {
		exact = log_numbers_before(&pager->numbers, pager->logs, &range->before, &value);
		value++;
	}
	*reached = value >= pager->goal_value;
	return exact || *reached;
}

static void goal_step(struct pager *pager, struct log_line *line)
{
	struct log_bisect *range = &pager->goal_range;
	bool reached;

	if (!pager->probed && !log_bisect_probe(range, pager->logs)) {
		bool exists = log_lines_step(pager->logs, &range->low, true, line);

		if (exists)
			pager_to_line(pager, line);
		else
			jump(pager, log_lines_end(pager->logs));
		pager->state = exists ? PAGER_IDLE : PAGER_BEYOND;
		return;
	}
	pager->probed = !judge_probe(pager, &reached);
	if (pager->probed)
		log_numbers_advance(&pager->numbers, pager->logs, &range->before);
	else
		log_bisect_narrow(range, reached);
}

/* Reads on and, at a line that passes the filters, moves that into `lines`. */
static void extend(struct pager *pager, bool forwards, struct log_line *line)
{
	struct log_position *edge = forwards ? &pager->tail : &pager->head;
	enum pager_read read = pager_read(pager, NULL, edge, forwards, line);

	if (read == READ_END)
		*(forwards ? &pager->at_tail : &pager->at_head) = true;
	if (read != READ_LINE)
		return;

	struct log_position before =
		choose_literals(pager, NULL) ? log_bisect_before(pager->logs, line) : *edge;
	struct pager_line *slot = array_push(pager->lines, pager->count);

	if (!forwards) {
		slot = pager->lines;
		memmove(slot + 1, slot, (pager->count - 1) * sizeof(*slot));
	}
	*slot = (struct pager_line){ *line, before, measure(pager, line) };
	slot->before.of[line->session].at[line->stream] = line->start;
	*line = (struct log_line){ 0 };
	pager->total += slot->rows;
	pager->top += forwards ? 0 : slot->rows;
}

static void trim(struct pager *pager)
{
	while (pager->count &&
	       MIN(pager->top, pager->total) - pager->lines[0].rows > MARGIN_ROWS + pager->rows)
		drop_first(pager);
	while (pager->count && pager->total - pager->lines[pager->count - 1].rows >
				       MAX(pager->top, 0) + pager->rows + MARGIN_ROWS)
		drop_from(pager, pager->count - 1);
}

/* Returns false once there is nothing to do. */
static bool work_step(void *owner, struct log_line *line)
{
	struct pager *pager = owner;
	bool seeks = pager->state == PAGER_SEEKING && !pager->waits;

	if (pager->following || (pager->at_tail && pager->top > pager->total - pager->rows))
		pager->top = pager->total - pager->rows;
	if (pager->at_head)
		pager->top = MAX(pager->top, 0);
	trim(pager);
	if (pager->state == PAGER_GOING && !pager->waits)
		goal_step(pager, line);
	else if (!pager->at_tail &&
		 (pager->following ? !seeks : pager->top + pager->rows > pager->total))
		extend(pager, true, line);
	else if (pager->top < 0)
		extend(pager, false, line);
	else if (seeks)
		seek_step(pager, line);
	else
		return false;
	return true;
}

bool pager_slice(bool (*step)(void *owner, struct log_line *scratch), void *owner)
{
	auto_log_line struct log_line line = { 0 };
	int64_t deadline_ms = units_monotonic_ms() + SLICE_MS;

	while (step(owner, &line))
		if (units_monotonic_ms() >= deadline_ms)
			return true;
	return false;
}

bool pager_work(struct pager *pager)
{
	return pager_slice(work_step, pager);
}

const struct pager_line *pager_edge(const struct pager *pager, bool last)
{
	size_t index = line_at(pager, last ? pager->top + pager->rows - 1 : pager->top);

	return pager->count ? &pager->lines[MIN(index, pager->count - 1)] : NULL;
}

int pager_percent(const struct pager *pager)
{
	struct log_position shown =
		position_before(pager, line_at(pager, pager->top + pager->rows));

	return log_lines_percent(pager->logs, pager->state == PAGER_SEEKING ? &pager->search_pos
					      : pager->top < 0              ? &pager->head
									    : &shown);
}
