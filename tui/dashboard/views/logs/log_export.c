/*
 * log_export.c - save the log viewer's lines to a file, or copy them to the clipboard by OSC 52.
 *
 * Both take the view's streams, filters, times and names, and no colour.
 */
#include <inttypes.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/term/osc52.h"
#include "tui/dashboard/views/logs/logs_pane.h"
#include "tui/dashboard/widgets/path_complete.h"

/* In Base64 it is still below the 1 MiB at which tmux drops a sequence. */
#define COPY_BYTES_MAX ((size_t)512 << 10)
#define SAVE_CHUNK ((size_t)64 << 10)

static bool continues(const struct log_line *previous, const struct log_line *line)
{
	return previous->unfinished && log_line_part(previous) == log_line_part(line) &&
	       previous->end == line->start;
}

/* A line's newline is added before the next one, so that the pieces of a long line join again. */
static void add_line(const struct logs_pane *state, struct log_export *export,
		     const struct log_line *line)
{
	struct log_lines *logs = state->pager.logs;
	struct buffer *text = &export->text;

	if (!continues(&export->previous, line)) {
		if (export->lines++)
			buffer_add_byte(text, '\n');
		if (state->options.timestamps)
			buffer_printf(text, "%s ",
				      units_timestamp(log_lines_time(logs, line)).text);
		if (state->name_cols)
			buffer_printf(text, "%s ", log_lines_record(logs, line->session)->name);
	}
	buffer_add(text, line->plain.data, line->plain.len);
	export->previous = (struct log_line){ line->session, line->stream, line->start, line->end,
					      .unfinished = line->unfinished };
}

/* Returns false if it had all its lines before this one. */
static bool take_line(const struct logs_pane *state, struct log_export *export,
		      const struct log_line *line)
{
	if (!continues(&export->previous, line) &&
	    (export->left-- <= 0 ||
	     (export->last.end && log_lines_precedes(state->pager.logs, &export->last, line))))
		return false;
	add_line(state, export, line);
	return true;
}

static bool wants_more(const struct logs_pane *state, const struct log_export *export)
{
	return export->left > 0 &&
	       (!export->last.end ||
		log_lines_precedes(state->pager.logs, &export->previous, &export->last));
}

/* Returns false once it has all its lines, or has met a gap. */
static bool export_step(const struct logs_pane *state, struct log_export *export,
			struct log_line *line)
{
	int part = log_line_part(&export->previous);
	uint64_t next = LOG_AT(&export->pos, part);
	enum pager_read read = pager_read(&state->pager, NULL, &export->pos, true, line);

	if (export->lines && next < log_lines_window(state->pager.logs, part).start) {
		export->met_gap = wants_more(state, export);
		return false;
	}
	return read == READ_LINE ? take_line(state, export, line) : read == READ_SKIPPED;
}

struct save_request {
	struct logs_pane *state;
	int fd;
	const char *path;
};

static int write_text(int fd, struct buffer *text, size_t least, struct error *err)
{
	if (text->len < least)
		return 0;
	if (fd_write_all(fd, text->data, text->len) < 0)
		return fail(err, errno, "save the log");
	buffer_truncate(text, 0);
	return 0;
}

/* A filter passes the pieces of a long line one by one. This saves all the line of `piece`. */
static int save_whole(const struct save_request *request, struct log_export *export,
		      struct log_line *piece, struct error *err)
{
	struct log_lines *logs = request->state->pager.logs;
	struct log_position back = { 0 }, on = log_lines_end(logs);
	int part = log_line_part(piece);

	LOG_AT(&on, part) = LOG_AT(&back, part) = piece->start;
	while (log_lines_step(logs, &back, false, piece) && piece->unfinished)
		LOG_AT(&on, part) = piece->start;
	for (bool more = true; more && log_lines_step(logs, &on, true, piece);
	     more = piece->unfinished) {
		add_line(request->state, export, piece);
		if (write_text(request->fd, &export->text, SAVE_CHUNK, err) < 0)
			return -1;
	}
	LOG_AT(&export->pos, part) = MAX(LOG_AT(&export->pos, part), LOG_AT(&on, part));
	return 0;
}

static const char *describe_loss(const struct logs_pane *state)
{
	const struct log_lines *logs = state->pager.logs;

	if (logs_is_cut(state))
		return " · only the newest 16 MiB of a host's log";
	for (int part = 0; part < log_lines_parts(logs); part++)
		if (log_lines_is_chosen(logs, part) && log_lines_window(logs, part).start)
			return " · the log has lost its start, so the first line may be cut";
	return "";
}

static int save(const void *argument, cJSON *value, struct error *err)
{
	const struct save_request *request = argument;
	const struct pager *pager = &request->state->pager;
	struct log_export export = { 0 };
	struct log_line line = { 0 };

	for (enum pager_read read;
	     (read = pager_read(pager, NULL, &export.pos, true, &line)) != READ_END;) {
		if (read == READ_LINE && !pager->filter_count)
			add_line(request->state, &export, &line);
		else if (read == READ_LINE && save_whole(request, &export, &line, err) < 0)
			return -1;
		if (write_text(request->fd, &export.text, SAVE_CHUNK, err) < 0)
			return -1;
	}
	if (export.lines)
		buffer_add_byte(&export.text, '\n');
	if (write_text(request->fd, &export.text, 0, err) < 0)
		return -1;
	if (close(request->fd) < 0)
		return fail(err, errno, "save the log");
	message_notice("Saved to %s: %" PRId64 " %sline%s%s", request->path, export.lines,
		       pager->filter_count ? "filtered " : "", export.lines == 1 ? "" : "s",
		       describe_loss(request->state));
	return 0;
}

/* O_EXCL: never replace a file, or follow a symlink that a session left in its project. */
static int on_save(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	struct logs_pane *state = ((struct pane *)reply->owner)->state;

	if (logs_is_fetching(state))
		return fail(err, 0, "not all of the log has been fetched yet");

	auto_free char *path = path_complete_expand(reply->text);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct save_request request = { state, fd, reply->text };

	if (fd < 0)
		return fail(err, errno, "create %s", reply->text);
	session_actions_start(
		dash, NULL,
		&(struct action_call){
			.fn = save, .argument = &request, .keep_all = true, .doing = "Saving" });
	return 0;
}

void log_export_ask_file(struct pane *pane)
{
	auto_buffer struct buffer file = { 0 };

	strlist_each (name, &pane->names)
		buffer_printf(&file, "%s%s", file.len ? "+" : "",
			      remote_hosts_locate(&pane->dash->remotes, name).name);
	buffer_add_text(&file, ".log");
	prompt_open(pane->dash, &(struct prompt_options){ "Save to:", .initial = file.data,
							  .owner = pane, .on_reply = on_save });
}

static void send_to_clipboard(struct dashboard *dash, const struct log_export *copy)
{
	if (!copy->text.len) {
		dashboard_notice(dash, ROLE_TEXT, "Nothing was copied: there is no text");
		return;
	}
	osc52_copy(&copy->text);
	dashboard_notice(dash, ROLE_TEXT, "Copied %" PRId64 " line%s%s, if %s", copy->lines,
			 copy->lines == 1 ? "" : "s",
			 copy->met_gap ? " (the next are no longer in the log)" : "",
			 osc52_condition());
}

bool log_export_copy_step(void *owner, struct log_line *scratch)
{
	struct pane *pane = owner;
	struct logs_pane *state = pane->state;
	struct log_export *copy = &state->copy;

	if (copy->text.len > COPY_BYTES_MAX)
		dashboard_notice(pane->dash, ROLE_ERROR,
				 "Nothing was copied: that is over %s · hint: %s saves to a file",
				 units_size(COPY_BYTES_MAX).text,
				 layout_key(pane->dash, ACTION_SAVE).text);
	else if (export_step(state, copy, scratch))
		return true;
	else
		send_to_clipboard(pane->dash, copy);
	state->copying = false;
	return false;
}

/* `last` may be NULL. Lines on the screen are taken from there, as the ring may have lost them. */
static void start_copy(struct logs_pane *state, const struct log_line *first,
		       const struct log_line *last, int64_t count)
{
	buffer_done(&state->copy.text);
	state->copy =
		(struct log_export){ log_bisect_before(state->pager.logs, first), .left = count };
	if (last)
		state->copy.last = (struct log_line){ last->session, last->stream, last->start,
						      .end = last->end };
	state->copying = true;

	const struct pager_line *at = pager_edge(&state->pager, false);
	const struct pager_line *bottom = pager_edge(&state->pager, true);

	while (at <= bottom && first != &at->line)
		at++;
	for (; at <= bottom; at++) {
		state->copy.pos = at->before;
		if (!take_line(state, &state->copy, &at->line))
			break;
		state->copy.pos = pager_after(at);
	}
}

/* A count begins at the match, which near the log's end is not at the top. */
void log_export_copy(struct pane *pane, int64_t count)
{
	struct logs_pane *state = pane->state;
	const struct pager *pager = &state->pager;
	const struct pager_line *first = pager_edge(pager, false), *last = pager_edge(pager, true);

	if (!first) {
		dashboard_notice(pane->dash, ROLE_TEXT, "There is no line to copy");
		return;
	}
	for (const struct pager_line *at = first; count > 0 && at <= last; at++)
		if (pager_is_found(pager, &at->line))
			first = at;
	start_copy(state, &first->line, count > 0 ? NULL : &last->line,
		   count > 0 ? count : INT64_MAX);
}

/* As `|` in less: the screen, and all between it and the mark. */
void log_export_copy_to_mark(struct pane *pane, int key)
{
	struct logs_pane *state = pane->state;
	struct log_lines *logs = state->pager.logs;
	const struct pager_line *first = pager_edge(&state->pager, false);
	const struct pager_line *last = pager_edge(&state->pager, true);
	struct log_line mark;

	if (first && log_places_find_mark(pane, key, &mark))
		start_copy(state,
			   log_lines_precedes(logs, &mark, &first->line) ? &mark : &first->line,
			   log_lines_precedes(logs, &last->line, &mark) ? &mark : &last->line,
			   INT64_MAX);
}
