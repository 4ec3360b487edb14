/* pager.h - scroll, follow, filter and search a log. */
#pragma once

#include "tui/dashboard/term/draw.h"
#include "tui/model/log_bisect.h"
#include "tui/model/log_numbers.h"
#include "tui/model/pattern.h"

#define PAGER_FILTERS_MAX 16
#define PAGER_PERCENT INT64_C(1000)

struct pager_line {
	struct log_line line;
	struct log_position before;
	int rows; /* including one for a gap marker */
};

enum pager_state {
	PAGER_IDLE,
	PAGER_SEEKING,
	PAGER_FOUND,
	PAGER_MISSED,
	PAGER_GOING,
	PAGER_BEYOND, /* the goal is after the last line, which is shown instead */
};

enum pager_goal {
	GOAL_LINE,
	GOAL_PERCENT, /* of the bytes, times PAGER_PERCENT */
	GOAL_TIME,    /* milliseconds since 1970 */
};

/* Set `logs`, zero the rest, and call `pager_to_end`. */
struct pager {
	struct log_lines *logs;
	struct log_numbers numbers;
	struct pattern filters[PAGER_FILTERS_MAX]; /* a line must match them all */
	size_t filter_count;
	bool keeps_words; /* as in `struct pen`; set it before any line is read */
	bool following;
	bool waits; /* older lines are yet to come, so a search or a goal does not start */

	struct pager_line *lines;
	size_t count;
	int top;                        /* the first visible row, relative to `lines[0]` */
	int rows, cols;                 /* of the view; `cols` is 0 unless lines wrap */
	int total;                      /* rows in `lines` */
	struct log_position head, tail; /* all between them is in `lines`, or filtered out */
	bool at_head, at_tail;
	struct log_position origin; /* of the last jump */

	enum pager_state state;
	const struct pattern *sought; /* borrowed */
	bool forwards;
	int64_t repeats; /* matches to pass over */
	struct log_position search_pos;
	struct log_line found; /* its position only, without text */

	enum pager_goal goal;
	int64_t goal_value;
	struct log_bisect goal_range;
	bool probed; /* `goal_range` has a line that is not judged yet */
};

void pager_done(struct pager *pager);

/* These only set the goal; `pager_work` reads the lines. */
void pager_resize(struct pager *pager, int rows, int cols);
void pager_scroll(struct pager *pager, int64_t rows);
void pager_to_start(struct pager *pager);
void pager_to_end(struct pager *pager);
void pager_to_line(struct pager *pager, const struct log_line *line);
/* To the first line that has reached `value`. */
void pager_to_goal(struct pager *pager, enum pager_goal goal, int64_t value);
/* Stays where it is: stops following, scrolling and seeking. */
void pager_stop(struct pager *pager);
/* Call after changing the filters or the streams. */
void pager_reload(struct pager *pager);
/* See log_lines_refresh. */
void pager_refresh(struct pager *pager, int session, const cJSON *screen);
/* To the `count`th match. With `again`, continues from the last match if it is visible. */
void pager_seek(struct pager *pager, const struct pattern *pattern, bool forwards, bool again,
		int64_t count);

/* Calls `step` for a few milliseconds at most, until that returns false. True if work remains. */
bool pager_slice(bool (*step)(void *owner, struct log_line *scratch), void *owner);
/* One such slice of its own work. */
bool pager_work(struct pager *pager);

enum pager_read {
	READ_END,
	READ_SKIPPED,
	READ_LINE,
};

/* Does a short step towards the next line that matches the filters, and `pattern` if given. */
enum pager_read pager_read(const struct pager *pager, const struct pattern *pattern,
			   struct log_position *pos, bool forwards, struct log_line *line);

/* The first or the last line in view, or NULL. */
const struct pager_line *pager_edge(const struct pager *pager, bool last);
bool pager_is_found(const struct pager *pager, const struct log_line *line);
/* Whether the ring has lost it, so that it is only in `lines`. */
bool pager_is_overwritten(const struct pager *pager, const struct log_line *line);
/* Where drawing stands after `text`, if a line starts with it. */
struct pen pager_place_after(const struct pager *pager, const char *text);
/* The position after one of `lines`. */
struct log_position pager_after(const struct pager_line *line);
/* The position of the running search, or else of the view. */
int pager_percent(const struct pager *pager);
