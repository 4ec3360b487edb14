/*
 * dashboard.c - the dashboard's event loop: input, signals, timers and ownership of the terminal.
 *
 * Nothing here blocks: keepers are read through subscriptions, and slow work runs in a subprocess.
 * A key redraws at once; other events set `dirty` and share the next frame.
 */
#include "tui/dashboard/dashboard.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <termios.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/control/net_client.h"
#include "core/settings/settings.h"
#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/session_table.h"

#define FRAME_S 0.033
#define TICK_S 2.0
/* CPU use needs two samples, so the second comes early. */
#define FIRST_TICK_S 0.4
#define SCAN_NICENESS 10
#define NOTICE_S 4.0
#define NOTICE_BYTES_MAX 8192
/* The loop runs after this many keys of a paste. */
#define KEYS_PER_TURN 1024

static const int handled_signals[DASHBOARD_SIGNALS] = { SIGTERM, SIGHUP,  SIGINT,
							SIGQUIT, SIGTSTP, SIGWINCH };

bool dashboard_is_possible(void)
{
	const char *term = getenv("TERM");

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && term && *term &&
	       !text_equal(term, "dumb");
}

void dashboard_redraw(struct dashboard *dash)
{
	dash->dirty = true;
}

static void clear_notice(struct dashboard *dash)
{
	string_set(&dash->notice, NULL);
	ev_timer_stop(dash->loop, &dash->notice_timer);
	dashboard_redraw(dash);
}

void dashboard_notice(struct dashboard *dash, enum role role, const char *fmt, ...)
{
	va_list ap;

	clear_notice(dash);
	va_start(ap, fmt);

	auto_free char *text = xvasprintf(fmt, ap);

	va_end(ap);
	dash->notice = xstrndup(text, NOTICE_BYTES_MAX);
	dash->notice_role = role;
	if (role == ROLE_TEXT)
		ev_timer_again(dash->loop, &dash->notice_timer);
}

char *dashboard_error_text(const struct error *err)
{
	return xasprintf("%s%s%s", err->text, *err->hint ? " · hint: " : "", err->hint);
}

void dashboard_error(struct dashboard *dash, const struct error *err)
{
	auto_free char *text = dashboard_error_text(err);

	dashboard_notice(dash, ROLE_ERROR, "%s", text);
}

void dashboard_set_dialog(struct dashboard *dash, struct dialog *dialog)
{
	if (dash->dialog)
		dash->dialog->destroy(dash->dialog);
	dash->dialog = dialog;
	session_table_hold(dash);
	dashboard_redraw(dash);
}

void dashboard_quit(struct dashboard *dash, int status)
{
	dash->quitting = true;
	dash->status = status;
	if (dash->foreground)
		subprocess_signal(dash->foreground, SIGHUP);
	else
		ev_break(dash->loop, EVBREAK_ALL);
}

static void on_foreground_done(void *owner, struct subprocess_result *child)
{
	struct dashboard *dash = owner;
	const char *host = strchr(dash->foreground_session, '@');
	auto_operation_result struct operation_result result = { 0 };
	auto_strlist struct strlist lines = { 0 };

	operation_take_result(child, &result);
	subprocess_free(take_ptr(&dash->foreground));
	if (dash->quitting) {
		ev_break(dash->loop, EVBREAK_ALL);
		return;
	}
	/* The terminal's replies to a host's queries must not be read as keys. */
	if (host)
		tcflush(STDIN_FILENO, TCIFLUSH);
	display_enter();
	sigaction(SIGINT, &dash->interrupt_action, NULL);
	sigaction(SIGQUIT, &dash->interrupt_action, NULL);
	ev_io_start(dash->loop, &dash->keys);
	ev_timer_again(dash->loop, &dash->tick);
	session_actions_messages(&result, &lines);

	auto_free char *text = strlist_join(&lines, " · ");

	if (*text)
		dashboard_notice(dash, result.status ? ROLE_ERROR : ROLE_TEXT, "%s%s%s",
				 host ? host + 1 : "", host ? ": " : "", text);
	dashboard_redraw(dash);
}

void dashboard_run_foreground(struct dashboard *dash, const struct session_row *row,
			      const struct action_call *call)
{
	struct subprocess_options options = { .foreground = true,
					      .on_done = on_foreground_done,
					      .owner = dash };

	ev_io_stop(dash->loop, &dash->keys);
	ev_timer_stop(dash->loop, &dash->tick);
	layout_disconnect(dash);
	/* These keys are the child's until raw mode is back. libev would report them too late. */
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = SIG_IGN }, &dash->interrupt_action);
	signal(SIGQUIT, SIG_IGN);
	display_leave();
	snprintf(dash->foreground_session, sizeof(dash->foreground_session), "%s", row->name);
	dash->foreground = session_actions_spawn(dash, row, call, options);
	if (!dash->foreground)
		on_foreground_done(dash, &(struct subprocess_result){ 0 });
}

static int measure_volumes(const void *args, cJSON *value, struct error *err)
{
	setpriority(PRIO_PROCESS, 0, SCAN_NICENESS);
	return operation_run(args, value, err);
}

static void on_measured(void *owner, struct subprocess_result *child)
{
	struct dashboard *dash = owner;
	auto_operation_result struct operation_result result = { 0 };

	operation_take_result(child, &result);
	subprocess_free(take_ptr(&dash->volume_scan));
	cJSON_Delete(dash->volumes);
	dash->volumes = cJSON_Parse(buffer_text(&result.output));
	if (!dash->volumes_host)
		dash->volume_bytes = json_int(dash->volumes, "bytes", -1);
	if (result.error_count)
		dashboard_error(dash, result.errors);
	dashboard_redraw(dash);
}

void dashboard_measure_volumes(struct dashboard *dash)
{
	struct action_call call = { .args = { .operation = "volumes" },
				    .fn = measure_volumes,
				    .argument = &call.args,
				    .whole_machine = true };

	subprocess_cancel(dash->volume_scan);
	dash->volume_scan = session_actions_spawn(
		dash, &(struct session_row){ .host = dash->volumes_host }, &call,
		(struct subprocess_options){ .on_done = on_measured, .owner = dash });
}

static void register_approver(struct dashboard *dash)
{
	struct error err;

	dash->approver = net_approver_register(&err);
	if (dash->approver < 0)
		dashboard_error(dash, &err);
}

void dashboard_suspend(struct dashboard *dash)
{
	struct sigaction handler;

	if (!dash->foreground)
		display_leave();
	drop_fd(&dash->approver);
	remote_hosts_restart(&dash->remotes);
	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &handler);
	/* The process group, as the terminal would: under `make run` the shell waits for make. */
	kill(dash->foreground ? getpid() : 0, SIGTSTP);
	sigaction(SIGTSTP, &handler, NULL);
	register_approver(dash);
	if (!dash->foreground)
		display_enter();
	dashboard_redraw(dash);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int revents)
{
	struct dashboard *dash = watcher->data;
	int signal = watcher->signum;

	if (signal == SIGTSTP)
		dashboard_suspend(dash);
	else if (signal == SIGWINCH && !dash->foreground)
		display_reset();
	else if (signal != SIGWINCH)
		dashboard_quit(dash, 128 + signal);
	dashboard_redraw(dash);
}

static void on_keys(struct ev_loop *loop, ev_io *io, int revents)
{
	struct dashboard *dash = io->data;
	struct pollfd terminal = { .fd = STDIN_FILENO };
	struct input input;

	if (poll(&terminal, 1, 0) > 0)
		dashboard_quit(dash, 128 + SIGHUP);
	/* Input after an attach belongs to the session, and stays unread. */
	for (int i = 0;
	     i < KEYS_PER_TURN && !dash->foreground && !dash->quitting && input_read(&input); i++) {
		if (!input.key)
			continue;
		/* Keep a notice that a dialog hides. */
		if (!dash->dialog)
			clear_notice(dash);
		session_table_hold(dash);
		key_dispatch(dash, &input);
		dashboard_redraw(dash);
	}
	ev_timer_stop(loop, &dash->frame);
}

static void on_before_wait(struct ev_loop *loop, ev_prepare *prepare, int revents)
{
	struct dashboard *dash = prepare->data;

	if (!dash->dirty || dash->foreground || dash->quitting || ev_is_active(&dash->frame))
		return;
	dash->dirty = false;
	layout_draw(dash);
	timer_restart(loop, &dash->frame, FRAME_S);
}

/* It only has to wake the loop. */
static void on_frame(struct ev_loop *loop, ev_timer *timer, int revents)
{
}

static void on_notice_timer(struct ev_loop *loop, ev_timer *timer, int revents)
{
	clear_notice(timer->data);
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct dashboard *dash = timer->data;

	if (!dash->usage.latest.count) {
		dashboard_measure_volumes(dash);
		ev_timer_stop(loop, timer);
		ev_timer_set(timer, FIRST_TICK_S, TICK_S);
		ev_timer_start(loop, timer);
	}
	ev_idle_start(loop, &dash->sampling);
}

static void on_sampling(struct ev_loop *loop, ev_idle *idle, int revents)
{
	struct dashboard *dash = idle->data;

	if (!process_usage_step(&dash->usage, registry_watch_records(dash->watcher)))
		return;
	ev_idle_stop(loop, idle);
	session_list_measure(&dash->sessions, &dash->usage);
	forecasts_update(&dash->forecasts, loop, registry_watch_records(dash->watcher));
	header_sample(&dash->layout.header, &dash->sessions);
	layout_refresh(dash);
}

static void on_records(void *owner)
{
	struct dashboard *dash = owner;

	session_list_update(&dash->sessions, registry_watch_records(dash->watcher));
	layout_refresh(dash);
}

static void on_update(void *owner)
{
	dashboard_redraw(owner);
}

static void on_attention(void *owner, const struct session_row *row, const struct attention *item)
{
	struct dashboard *dash = owner;
	bool visible = dash->foreground && text_equal(dash->foreground_session, row->name) &&
		       item->kind == ATTENTION_AGENT;

	if (!visible)
		notify_send(&dash->notify, row->name, item);
}

static void start_watchers(struct dashboard *dash)
{
	ev_io_init(&dash->keys, on_keys, STDIN_FILENO, EV_READ);
	ev_prepare_init(&dash->before_wait, on_before_wait);
	ev_init(&dash->frame, on_frame);
	ev_timer_init(&dash->tick, on_tick, 0, TICK_S);
	ev_timer_init(&dash->notice_timer, on_notice_timer, 0, NOTICE_S);
	ev_idle_init(&dash->sampling, on_sampling);
	dash->keys.data = dash->before_wait.data = dash->tick.data = dash;
	dash->notice_timer.data = dash->sampling.data = dash;
	ev_io_start(dash->loop, &dash->keys);
	ev_prepare_start(dash->loop, &dash->before_wait);
	ev_timer_start(dash->loop, &dash->tick);
	for (int i = 0; i < DASHBOARD_SIGNALS; i++) {
		ev_signal_init(&dash->signals[i], on_signal, handled_signals[i]);
		dash->signals[i].data = dash;
		ev_signal_start(dash->loop, &dash->signals[i]);
	}
}

/* An invalid setting is reported, and the others still apply. */
static void apply_settings(struct dashboard *dash)
{
	auto_settings struct settings *settings = settings_load_or_defaults();
	auto_strlist struct strlist keys = { 0 };
	auto_strlist struct strlist hosts = { 0 };
	auto_strlist struct strlist columns = { 0 };
	struct theme theme = { 0 };
	struct error err;

	if (settings->warnings.count)
		dashboard_notice(dash, ROLE_ERROR, "%s", settings->warnings.items[0]);
	if (theme_load(settings_text(settings, "ui.theme"), &theme, &err) < 0) {
		dashboard_error(dash, &err);
		theme_load("default", &theme, &err);
	}
	display_set_theme(&theme);
	keymap_init(&dash->keymap);
	settings_list(settings, "ui.keys", &keys);
	strlist_each (setting, &keys)
		if (keymap_rebind(&dash->keymap, setting, &err) < 0)
			dashboard_error(dash, &err);
	settings_list(settings, "ui.columns", &columns);
	if (session_columns_parse(&columns, &dash->columns.chosen, &err) < 0)
		dashboard_error(dash, &err);
	notify_init(&dash->notify, settings_text(settings, "ui.notify"));
	settings_list(settings, "ui.hosts", &hosts);
	strlist_each (host, &hosts)
		if (remote_hosts_add(&dash->remotes, host, &err) < 0)
			dashboard_error(dash, &err);
}

static int show(struct dashboard *dash, struct error *err)
{
	start_watchers(dash);
	if (display_open(err) < 0)
		return -1;
	register_approver(dash);
	input_open();
	apply_settings(dash);
	layout_init(dash);
	on_records(dash);
	ev_run(dash->loop, 0);
	dashboard_set_dialog(dash, NULL);
	layout_done(dash);
	display_close();
	drop_fd(&dash->approver);
	return dash->status;
}

int dashboard_run(struct error *err)
{
	/* Static, since the loop's signal handlers outlive this call. */
	static struct dashboard dash;

	/* Not epoll: a forked child would share its set. */
	dash.loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
	dash.remotes = (struct remote_hosts){ dash.loop, on_records, .owner = &dash };
	dash.sessions = (struct session_list){ dash.loop,    &dash,         on_update,
					       on_attention, &dash.remotes, .sort = COLUMN_AGE };
	dash.volume_bytes = -1;
	dash.watcher = registry_watch_new(dash.loop, on_records, &dash, err);

	int status = dash.watcher ? show(&dash, err) : -1;

	subprocess_cancel(dash.volume_scan);
	forecasts_done(&dash.forecasts);
	cJSON_Delete(dash.volumes);
	process_usage_done(&dash.usage);
	session_list_done(&dash.sessions);
	remote_hosts_done(&dash.remotes);
	registry_watch_free(dash.watcher);
	free(dash.notice);
	return status;
}
