/*
 * keeper.c - the main function and event loop of the process that runs one session.
 *
 * It owns the session's lock, sandbox and control socket. It is not confined, and all output of a
 * job is untrusted. The loop never blocks on a client, and only limits are polled.
 */
#include "sessions/keeper/keeper.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/base/process.h"
#include "core/control/keeper_client.h"
#include "core/registry/audit_log.h"
#include "core/settings/settings.h"
#include "sessions/keeper/checks.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/conversation.h"
#include "sessions/keeper/job.h"
#include "sessions/keeper/keeper_network.h"
#include "sessions/keeper/keeper_ports.h"
#include "sessions/keeper/lifecycle.h"
#include "sessions/keeper/notify_command.h"
#include "sessions/keeper/peer.h"
#include "sessions/keeper/requests.h"
#include "sessions/keeper/session_cgroup.h"
#include "sessions/keeper/systemd_scope.h"
#include "sessions/keeper/turns.h"
#include "sessions/keeper/url_requests.h"
#include "sessions/keeper/usage_meter.h"
#include "sessions/mounts/dependency_caches.h"
#include "sessions/sandbox/error_hints.h"

static void finish_caches(struct keeper *keeper)
{
	caches_finish(keeper->policy, keeper->record->exit_code == 0 && !keeper->record->reason);
}

static void call_collect_hook(struct keeper *keeper)
{
	const struct launch_hooks *hooks = keeper->launch->hooks;

	if (hooks && hooks->collect && keeper->main->started)
		hooks->collect(hooks->owner, keeper->sandbox.handles[HANDLE_ROOT]);
}

/* Features that last as long as the session. Each hook is optional. */
static const struct {
	/* Before init gets its plan. A failure fails the start. */
	int (*prepare)(struct keeper *keeper, struct error *err);
	/* Once the command runs. */
	void (*start)(struct keeper *keeper);
	/* After init has exited, before the record is final; also after a failed start. */
	void (*end)(struct keeper *keeper);
} parts[] = {
	{ .start = limit_watch_start, .end = limit_watch_end }, /* ends before the cgroup */
	{ .prepare = session_cgroup_prepare, .end = session_cgroup_end },
	{ .start = systemd_scope_start, .end = systemd_scope_end },
	{ .start = dir_restore_start, .end = dir_restore_end },
	{ .start = console_start },
	{ conversation_prepare, conversation_start, conversation_end },
	{ .start = url_requests_start, .end = url_requests_end },
	{ .prepare = keeper_ports_prepare, .end = keeper_ports_end },
	{ .prepare = keeper_network_prepare, .end = keeper_network_end },
	{ .prepare = usage_meter_prepare, .end = usage_meter_end },
	{ .prepare = checks_prepare, .end = checks_end },
	{ .end = call_collect_hook },
	{ .start = guard_watch_start, .end = guard_watch_end },
	{ .start = file_watch_start, .end = file_watch_finish },
	{ .start = idle_trim_start },
	{ .end = finish_caches },
};

void keeper_audit(const struct keeper *keeper, const char *event, const cJSON *from,
		  const char *members)
{
	auto_json cJSON *data = cJSON_CreateObject();
	auto_strlist struct strlist names = { 0 };

	json_put_text(data, "id", keeper->record->id);
	strlist_split(&names, members, " ");
	strlist_each (name, &names)
		if (json_get(from, name))
			cJSON_AddItemReferenceToObject(data, name, json_get(from, name));
	audit_log_add(keeper->record->name, event, data);
}

void keeper_start_parts(struct keeper *keeper)
{
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (parts[i].start)
			parts[i].start(keeper);
}

void keeper_end_parts(struct keeper *keeper)
{
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (parts[i].end)
			parts[i].end(keeper);
}

void keeper_save(struct keeper *keeper)
{
	struct error ignored;

	checks_note_record(keeper->checks);
	if (keeper->session->lock >= 0)
		record_save(keeper->session->dir, keeper->record, &ignored);
	peers_notify(keeper);
	requests_record_changed(keeper);
	notify_command_check(keeper->notifier);
}

void keeper_raise(struct keeper *keeper, enum attention_kind kind, const char *text)
{
	if (record_raise(keeper->record, kind, text))
		keeper_save(keeper);
}

void keeper_clear(struct keeper *keeper, enum attention_kind kind, const char *text)
{
	if (record_clear(keeper->record, kind, text))
		keeper_save(keeper);
}

static void handle_message(struct keeper *keeper, struct init_message *message)
{
	struct job *job = job_find(keeper, message->job);

	switch (message->type) {
	case INIT_READY:
		for (size_t i = 0; i < HANDLES; i++)
			keeper->sandbox.handles[i] = take_fd(&message->fds[i]);
		keeper_network_take_redirect(keeper, message->fds + HANDLES,
					     message->fd_count - HANDLES);
		break;
	case INIT_SETUP_FAILED:
		error_hints_for_setup(&message->error);
		fail_while(&message->error, "start the sandbox");
		lifecycle_fail(keeper, &message->error);
		break;
	case INIT_STARTED:
		if (job && !job->started)
			job_started(job, message);
		url_requests_note_job(keeper);
		break;
	case INIT_SPAWN_FAILED:
		if (job == keeper->main)
			lifecycle_fail(keeper, &message->error);
		else if (job)
			job_spawn_failed(job, &message->error);
		break;
	case INIT_EXITED:
		if (message->error.code == EAGAIN && !keeper->record->reason)
			string_set(&keeper->record->reason, "pids");
		if (job == keeper->main)
			keeper->wait_status = message->value;
		else if (job)
			job_exited(job, message->value);
		break;
	case INIT_SOCKETS_MADE:
		keeper_ports_take_sockets(keeper, message);
		break;
	default:
		break;
	}
}

static void on_init_message(struct ev_loop *loop, ev_io *io, int revents)
{
	struct keeper *keeper = io->data;
	struct init_message message;

	while (init_message_receive(io->fd, &message) == 0) {
		handle_message(keeper, &message);
		init_message_done(&message);
	}
	if (errno != EAGAIN)
		ev_io_stop(loop, io);
}

/* init exits only after every other process of its pid namespace. */
static void on_init_exit(struct ev_loop *loop, ev_io *io, int revents)
{
	struct keeper *keeper = io->data;

	ev_io_stop(loop, io);
	on_init_message(loop, &keeper->init_messages, EV_READ);
	ev_io_stop(loop, &keeper->init_messages);
	waitpid(keeper->sandbox.pid, NULL, 0);
	lifecycle_exited(keeper);
}

static void on_client(struct ev_loop *loop, ev_io *io, int revents)
{
	int sock = control_accept(io->fd);

	if (sock >= 0)
		peer_new(io->data, sock);
	else if (errno == EMFILE || errno == ENFILE)
		ev_io_stop(loop, io); /* until a client disconnects */
}

static void on_signal(struct ev_loop *loop, ev_signal *signal, int revents)
{
	struct keeper *keeper = signal->data;

	lifecycle_stop(keeper, "stopped", keeper->request->grace_ms);
}

static void watch_fd(struct keeper *keeper, ev_io *io,
		     void (*on_ready)(struct ev_loop *, ev_io *, int), int fd)
{
	ev_io_init(io, on_ready, fd, EV_READ);
	io->data = keeper;
	ev_io_start(keeper->loop, io);
}

/* The caller's terminal, pipes and directory must not stay open in the keeper. */
static void detach_from_caller(struct launch *launch, int caller)
{
	auto_free int *keep =
		xcalloc(launch->policy.volume_count + 5 + LAUNCH_HOOKS_PIPES, sizeof(int));
	size_t count = 0;

	keep[count++] = caller;
	keep[count++] = launch->session.dir;
	keep[count++] = launch->session.lock;
	keep[count++] = launch->sandbox.sock;
	keep[count++] = launch->sandbox.pidfd;
	for (size_t i = 0; i < launch->policy.volume_count; i++)
		keep[count++] = launch->policy.volumes[i].fd;
	for (size_t i = 0; launch->hooks && i < LAUNCH_HOOKS_PIPES; i++)
		keep[count++] = launch->hooks->pipes[i];
	setsid();
	fd_close_others(keep, count);
	fd_silence_stdio();
	process_reset_signals();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void keeper_resolve_settings_path(void)
{
	struct settings_options options = *settings_options();

	if (options.config || getenv("AGENTTOP_CONFIG"))
		options.config = settings_user_path();
	settings_set_options(&options);
}

int keeper_leave_directory(struct error *err)
{
	const char *own = getenv("AGENTTOP_HOME");
	auto_free char *real = own && *own && own[0] != '/' ? realpath(own, NULL) : NULL;

	if (real)
		setenv("AGENTTOP_HOME", real, 1);
	return chdir("/") < 0 ? fail(err, errno, "enter /") : 0;
}

static int save_launch(const struct keeper *keeper, struct error *err)
{
	const struct launch *launch = keeper->launch;
	auto_json cJSON *json = cJSON_CreateObject(), *policy = policy_json(&launch->policy);
	/* It is long, so it is printed once for both files. */
	auto_free char *printed = json_to_string(policy);

	json_put(json, "request", request_to_json(&launch->request));
	json_put(json, "policy", cJSON_CreateRaw(printed));
	keeper_audit(keeper, launch->restarted ? "restarted" : "created", json, "policy");
	return json_save(launch->session.dir, LAUNCH_FILE, LAUNCH_VERSION, json, err);
}

int keeper_open_socket(struct keeper *keeper, struct error *err)
{
	int listener = control_listen(keeper->session->dir, err);

	if (listener < 0)
		return -1;
	if (keeper->listener.data) {
		ev_io_stop(keeper->loop, &keeper->listener);
		close(keeper->listener.fd);
	}
	watch_fd(keeper, &keeper->listener, on_client, listener);
	return save_launch(keeper, err);
}

static void catch_signals(struct keeper *keeper)
{
	static const int numbers[ARRAY_LEN(keeper->signals)] = { SIGTERM, SIGINT };

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		ev_signal_init(&keeper->signals[i], on_signal, numbers[i]);
		keeper->signals[i].data = keeper;
		ev_signal_start(keeper->loop, &keeper->signals[i]);
	}
}

static void pass_hook_pipes(struct keeper *keeper)
{
	const struct launch_hooks *hooks = keeper->launch->hooks;

	if (!hooks || hooks->pipes[0] < 0)
		return;
	sandbox_pass_fds(&keeper->sandbox, hooks->pipes, LAUNCH_HOOKS_PIPES);
	for (size_t i = 0; i < LAUNCH_HOOKS_PIPES; i++)
		close(hooks->pipes[i]);
}

static void watch_sandbox(struct keeper *keeper)
{
	watch_fd(keeper, &keeper->init_messages, on_init_message, keeper->sandbox.sock);
	watch_fd(keeper, &keeper->init_exit, on_init_exit, keeper->sandbox.pidfd);
}

/* init sets up the sandbox in parallel, and gets the command only if all this succeeds. */
static int start_session(struct keeper *keeper, struct error *err)
{
	struct launch *launch = keeper->launch;

	keeper->sandbox = launch->sandbox;
	if (keeper->sandbox.pid)
		watch_sandbox(keeper);
	if (keeper_leave_directory(err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (parts[i].prepare && parts[i].prepare(keeper, err) < 0)
			return -1;
	if (!keeper->sandbox.pid) {
		if (sandbox_start(&keeper->sandbox, &launch->plan, err) < 0)
			return -1;
		watch_sandbox(keeper);
	}
	prctl(PR_SET_DUMPABLE, 0);
	if (sandbox_send_plan(&keeper->sandbox, &launch->plan, err) < 0 ||
	    session_cgroup_add_init(keeper, err) < 0 || keeper_ports_open(keeper, err) < 0)
		return -1;
	pass_hook_pipes(keeper);
	file_watch_prepare(keeper);
	return keeper_open_socket(keeper, err) < 0 ? -1 : turns_start(keeper, err);
}

_Noreturn void keeper_main(struct launch *launch, int caller)
{
	struct keeper keeper = { launch, &launch->request, &launch->policy, &launch->session,
				 .record = &launch->session.record };
	struct error err;

	detach_from_caller(launch, caller);
	keeper_resolve_settings_path();
	process_set_title("agenttop-keeper");
	/* With poll, each keystroke would scan ten descriptors four times. */
	keeper.loop = ev_loop_new(EVBACKEND_EPOLL | EVBACKEND_POLL | EVFLAG_NOENV);
	keeper.notifier = notify_command_new(keeper.loop, launch);
	lifecycle_init(&keeper);
	catch_signals(&keeper);
	keeper.main = job_new(&keeper, launch->request.tty, launch->cols, launch->rows);
	keeper.main->log = log_writer_new(launch->session.dir, launch->request.log_size);

	struct peer *first = peer_new(&keeper, caller);

	first->starting = keeper.main;
	first->cols = launch->cols;
	first->rows = launch->rows;
	if (launch->foreground)
		peer_join(first, keeper.main, true);
	if (start_session(&keeper, &err) < 0) {
		if (!err.status)
			fail_status(&err, EXIT_SANDBOX);
		lifecycle_fail(&keeper, &err);
	}
	ev_run(keeper.loop, 0);
	_exit(0);
}
