/*
 * typing.c - the mode in which every key but the detach key goes to the session in the Screen pane.
 *
 * When the session ends, a person may still be typing. Those keys must not run as the dashboard's,
 * so the mode ends only once the typing has paused.
 *
 * While a picture is copied into an agent's session, the input after it waits, and so does the
 * detach key.
 */
#include "core/base/ctrl_key.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/settings/settings.h"
#include "sessions/terminal/input/paste_paths.h"
#include "tui/dashboard/dashboard.h"
#include "tui/model/pane_link.h"
#include "tui/paste/clipboard.h"
#include "tui/paste/paste_job.h"
#include "tui/remote/remote_client.h"

#define ECHO_PAUSE_S 0.015
#define QUIET_S 0.8
#define HELD_MAX 65536

struct typing_mode {
	struct dialog dialog;
	char *name;
	int detach_key;
	struct pane_link *link;
	char *failure;  /* why `link` is NULL */
	bool pasting;   /* a paste has started, and needs its end */
	bool dropping;  /* the last input found the queue full */
	ev_timer quiet; /* runs after each key */

	char id[SESSION_ID_LEN + 1];
	bool takes_pictures, announced;
	struct input *held; /* from the Ctrl-V or the paste that may be a picture's */
	size_t held_count;
	size_t piece_count; /* how many of them the job replaces */
	struct buffer pasted;
	struct paste_job job;
	ev_io job_done;
	char *paste_error; /* shown until the next key */
	bool leaving;      /* once the job has finished */
};

static void leave(struct typing_mode *mode)
{
	if (mode->failure)
		dashboard_notice(mode->dialog.dash, ROLE_BLOCKED, "Stopped typing into %s: %s",
				 mode->name, mode->failure);
	else if (mode->leaving && mode->paste_error)
		dashboard_notice(mode->dialog.dash, ROLE_BLOCKED, "%s", mode->paste_error);
	dashboard_set_dialog(mode->dialog.dash, NULL);
}

static void release_held(struct typing_mode *mode, size_t forwarded, size_t dropped);

static void on_quiet(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct typing_mode *mode = timer->data;

	if (mode->failure)
		leave(mode);
	else if (!mode->job.pid)
		release_held(mode, mode->held_count, 0);
}

static void on_link_failure(void *owner, const char *why, bool lasting)
{
	struct typing_mode *mode = owner;

	mode->failure = xstrdup(why);
	pane_link_close(take_ptr(&mode->link));
	dashboard_redraw(mode->dialog.dash);
	if (!ev_is_active(&mode->quiet))
		leave(mode);
}

static void mark_paste(struct typing_mode *mode, bool start)
{
	if (mode->link && start != mode->pasting)
		pane_link_mark_paste(mode->link, start);
	mode->pasting = start;
}

static void forward(struct typing_mode *mode, const struct input *input)
{
	auto_buffer struct buffer text = { 0 };

	if (!mode->link)
		return;
	/* A paste whose end never came is over with the first key after it. */
	if (!input->pasted || input->key == INPUT_PASTE_END)
		mark_paste(mode, input->key == INPUT_PASTE_START);
	buffer_add_text(&text, input->bytes);
	if (!text.len && input->key < INPUT_SPECIAL && (input->pasted || input_is_text(input->key)))
		text_encode(&text, input->key);
	/* What is left of a paste stays dropped, so that it has no gap in the middle. */
	if (input->key != INPUT_PASTE_END)
		mode->dropping = pane_link_is_full(mode->link) || (mode->dropping && input->pasted);
	if (mode->dropping)
		return;
	if (text.len)
		pane_link_add_text(mode->link, text.data);
	else if (input->key == INPUT_OTHER && !input->pasted)
		pane_link_add_key(mode->link, "ctrl-space");
	else if (input->key < INPUT_CLICK)
		pane_link_add_key(mode->link, input_name(input->key).text);
}

static int open_session(const void *owner, const char *what, paste_copy_fn *fn,
			const void *argument, struct error *err)
{
	const struct typing_mode *mode = owner;
	struct location where = remote_hosts_locate(&mode->dialog.dash->remotes, mode->name);
	struct ssh_route route = { 0 };

	if (where.conn && ssh_conn_route(where.conn, &route, err) < 0)
		return -1;
	return remote_client_copy(&route, mode->id, what, fn, argument, err);
}

static void start_job(struct typing_mode *mode, const char *text)
{
	struct error err;

	if (paste_job_start(&mode->job, text, &(struct paste_route){ open_session, mode, -1 },
			    &err) < 0) {
		string_set(&mode->paste_error, err.text);
		release_held(mode, mode->held_count, 0);
		return;
	}
	mode->piece_count = mode->held_count;
	ev_io_set(&mode->job_done, mode->job.fd, EV_READ);
	ev_io_start(mode->dialog.dash->loop, &mode->job_done);
}

/* Takes the newest input of a paste that has been held from its start. */
static void collect_paste(struct typing_mode *mode, const struct input *input)
{
	auto_paste_paths struct paste_paths paths = { 0 };
	struct buffer *text = &mode->pasted;
	bool ended = input->key == INPUT_PASTE_END;

	if (!ended)
		text_encode(text, input->pasted && input->key < INPUT_SPECIAL ? input->key : 0);
	if (ended && paste_paths_parse(buffer_text(text), text->len, &paths))
		start_job(mode, text->data);
	else if (ended || !paste_paths_may_follow(text->data, text->len))
		release_held(mode, mode->held_count, 0);
}

static void take_input(struct typing_mode *mode, const struct input *input)
{
	bool is_key = input->key == INPUT_CTRL('v') && !input->pasted && clipboard_exists();

	if (!mode->held_count &&
	    !(mode->takes_pictures && (is_key || input->key == INPUT_PASTE_START))) {
		forward(mode, input);
		return;
	}
	if (mode->held_count == HELD_MAX) {
		mode->dropping = true;
		return;
	}
	*array_push(mode->held, mode->held_count) = *input;
	if (mode->job.pid)
		return;
	if (mode->held_count > 1)
		collect_paste(mode, input);
	else if (is_key)
		start_job(mode, NULL);
}

/* Forwards the first inputs unchanged or drops them, and takes the rest as if it were new. */
static void release_held(struct typing_mode *mode, size_t forwarded, size_t dropped)
{
	auto_free struct input *held = take_ptr(&mode->held);
	size_t count = mode->held_count;

	mode->held_count = 0;
	buffer_truncate(&mode->pasted, 0);
	for (size_t i = dropped; i < count; i++)
		(i < forwarded ? forward : take_input)(mode, &held[i]);
}

static void on_job_done(struct ev_loop *loop, ev_io *io, int revents)
{
	struct typing_mode *mode = io->data;
	auto_strlist struct strlist paths = { 0 };
	struct error err;

	ev_io_stop(loop, io);
	if (paste_job_finish(&mode->job, &paths, &err) < 0)
		string_set(&mode->paste_error, err.text);
	for (size_t i = 0; mode->link && i < paths.count; i++) {
		if (i)
			pane_link_add_text(mode->link, " ");
		mark_paste(mode, true);
		pane_link_add_text(mode->link, paths.items[i]);
		mark_paste(mode, false);
	}
	release_held(mode, mode->piece_count, paths.count ? mode->piece_count : 0);
	dashboard_redraw(mode->dialog.dash);
	if (mode->leaving && !mode->job.pid)
		leave(mode);
}

static bool is_detach_key(const struct typing_mode *mode, const struct input *input)
{
	if (input->pasted)
		return false;
	/* Ctrl-Space has no `key`, and Ctrl-H and Ctrl-J have another's. */
	if (input->key == INPUT_OTHER || *input->bytes)
		return strlen(input->bytes) <= 1 && *input->bytes == mode->detach_key;
	return input->key == mode->detach_key;
}

/* Esc and then at once the detach key are read as one key with Alt. */
static bool is_escape_and_detach_key(const struct typing_mode *mode, const struct input *input)
{
	return !input->pasted && mode->detach_key &&
	       text_equal(input->bytes, (char[]){ INPUT_ESCAPE, (char)mode->detach_key, 0 });
}

static void typing_input(struct dialog *dialog, const struct input *input)
{
	struct typing_mode *mode = (struct typing_mode *)dialog;
	bool is_both = is_escape_and_detach_key(mode, input);

	timer_restart(dialog->dash->loop, &mode->quiet, QUIET_S);
	string_set(&mode->paste_error, NULL);
	if (is_both && mode->link)
		take_input(mode, &(struct input){ .key = INPUT_ESCAPE });
	if (!is_both && !is_detach_key(mode, input)) {
		if (mode->link && !mode->leaving)
			take_input(mode, input);
	} else if (mode->job.pid && mode->link && !mode->leaving) {
		mode->leaving = true;
	} else {
		leave(mode);
	}
}

static void typing_draw(struct dialog *dialog, struct area screen)
{
	const struct typing_mode *mode = (struct typing_mode *)dialog;
	struct pen pen = draw_on(area_row(screen, screen.rows - 1), ROLE_PROMPT);

	draw_printf(&pen, ROLE_STRONG, " %s", input_name(mode->detach_key).text);
	draw_text(&pen, ROLE_TEXT, " stop typing · ");
	if (mode->failure)
		draw_printf(&pen, ROLE_STRONG, "keys are ignored: %s", mode->failure);
	else if (mode->paste_error)
		draw_text(&pen, ROLE_STRONG, mode->paste_error);
	else if (mode->leaving)
		draw_text(&pen, ROLE_STRONG,
			  "leaving after the picture; the key again drops your input");
	else if (mode->job.pid)
		draw_text(&pen, ROLE_STRONG, "waiting for the picture…");
	else if (mode->dropping)
		draw_printf(&pen, ROLE_STRONG, "input was dropped: %s has not read the last %s",
			    mode->name, units_size(PANE_LINK_QUEUE_MAX).text);
	else
		draw_printf(&pen, ROLE_TEXT, "every other key goes to %s", mode->name);
}

static void typing_destroy(struct dialog *dialog)
{
	struct typing_mode *mode = (struct typing_mode *)dialog;
	struct layout *layout = &dialog->dash->layout;

	layout->typing = false;
	if (layout->pane.sub)
		subscription_set_pause(layout->pane.sub, layout->pane.view->pause_s);
	ev_timer_stop(dialog->dash->loop, &mode->quiet);
	ev_io_stop(dialog->dash->loop, &mode->job_done);
	/* A prompt must not be submitted without its picture. */
	if (mode->job.pid)
		dashboard_notice(dialog->dash, ROLE_BLOCKED,
				 "The picture and the input after it were not sent");
	release_held(mode, mode->held_count, mode->job.pid ? mode->held_count : 0);
	paste_job_cancel(&mode->job);
	if (mode->announced)
		paste_announce("");
	mark_paste(mode, false);
	pane_link_close(mode->link);
	buffer_done(&mode->pasted);
	free(mode->paste_error);
	free(mode->name);
	free(mode->failure);
	free(mode);
}

/* There must be a way out, so "none" gives the default. */
static int find_detach_key(void)
{
	auto_settings struct settings *settings = settings_load_or_defaults();
	int key = ctrl_key_parse(settings_text(settings, "session.detach_key"));

	return key < 0 ? INPUT_CTRL('\\') : key;
}

void typing_open(struct dashboard *dash, const struct session_row *row)
{
	struct layout *layout = &dash->layout;
	struct area area = layout_show_screen(dash);
	struct error err;

	if (layout->pane.view != &view_screen) {
		dashboard_notice(dash, ROLE_ERROR, "%s has no terminal to type into", row->name);
		return;
	}

	struct typing_mode *mode = xmalloc(sizeof(*mode));

	*mode = (struct typing_mode){
		{ dash, typing_draw, typing_input, typing_destroy },
		xstrdup(row->name),
		find_detach_key(),
		.quiet.data = mode,
		.job_done.data = mode,
	};
	memcpy(mode->id, row->record->id, sizeof(mode->id));
	mode->announced = row->record->agent && paste_announce(row->host ? "" : mode->id);
	mode->takes_pictures = row->record->agent && !mode->announced && paste_is_enabled();
	ev_init(&mode->job_done, on_job_done);
	ev_init(&mode->quiet, on_quiet);
	timer_restart(dash->loop, &mode->quiet, QUIET_S);
	dashboard_set_dialog(dash, &mode->dialog);
	layout->typing = true;
	subscription_set_pause(layout->pane.sub, ECHO_PAUSE_S);
	mode->link = pane_link_new(dash->loop, remote_hosts_locate(&dash->remotes, row->name),
				   row->record->id, on_link_failure, mode, &err);
	if (mode->link)
		pane_link_set_size(mode->link, area.cols, area.rows);
	else
		on_link_failure(mode, err.text, false);
}
