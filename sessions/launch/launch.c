/*
 * launch.c - start a session: build its policy, create its storage, register it, fork its keeper.
 *
 * Every check precedes registration. After that, the keeper reports failures.
 */
#include "sessions/launch/launch.h"
#include "sessions/usage/prices.h"

#include <ctype.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "core/base/child.h"
#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/process.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/registry/audit_log.h"
#include "core/storage/derived.h"
#include "core/storage/volume.h"
#include "sessions/checkpoint/checkpoint.h"
#include "sessions/clone/clone.h"
#include "sessions/conversation/conversation_log.h"
#include "sessions/credentials/credentials.h"
#include "sessions/git/global_file.h"
#include "sessions/keeper/keeper.h"
#include "sessions/launch/image_prepare.h"
#include "sessions/mounts/dependency_caches.h"
#include "sessions/mounts/hard_links.h"
#include "sessions/mounts/home_copies.h"
#include "sessions/mounts/watched_files.h"
#include "sessions/plan/plan_build.h"
#include "sessions/policy/left_out.h"
#include "sessions/policy/path_patterns.h"
#include "sessions/private/private_start.h"
#include "sessions/profiles/agent_argv.h"
#include "sessions/profiles/login_volume.h"

#define PROGRESS_MS 100
/* About what a start allocates. */
#define START_HEAP_BYTES (200 << 10)

void launch_done(struct launch *launch)
{
	sandbox_discard(&launch->sandbox);
	clone_discard(&launch->request);
	session_done(&launch->session);
	plan_done(&launch->plan);
	policy_done(&launch->policy);
	request_done(&launch->request);
	settings_free(launch->settings);
	free(launch->commit);
	cJSON_Delete(launch->searched);
}

int launch_load(struct launch *launch, struct error *err)
{
	const struct record *record = &launch->session.record;

	if (registry_lock(&launch->session, err) == 0)
		return launch_read(launch, err);
	if (err->code == EBUSY && record->status == STATUS_QUEUED)
		return registry_fail_queued(record->name, err);
	return err->code == EBUSY ? fail_hint(err, "'agenttop attach %s' opens it", record->name)
				  : -1;
}

int launch_read(struct launch *launch, struct error *err)
{
	struct session *session = &launch->session;
	const char *name = session->record.name;
	const char *hooks = json_text(session->record.extra, LAUNCH_HOOKS_KEY);

	if (hooks) {
		fail(err, 0, "start session %s: it belongs to a run of 'agenttop %s'", name, hooks);
		return fail_hint(err, "run that again");
	}

	auto_json cJSON *stored = json_load(session->dir, LAUNCH_FILE, LAUNCH_VERSION, err);

	request_init(&launch->request);
	if (!stored || request_from_json(&launch->request, json_get(stored, "request"), err) < 0)
		return fail_while(err, "start session %s", name);
	if (!session->record.id[0])
		return fail(err, 0, "start session %s: %s", name, session->record.reason);
	if (!json_get(json_get(stored, "request"), "no_checkpoints"))
		launch->request.no_checkpoints = !checkpoints_are_enabled(launch->request.project);
	if (launch->request.agent.profile && prices_check(err) < 0)
		return fail_while(err, "start session %s", name);
	/* It has its prompt still to send, and has a clone only if a start failed late. */
	if (record_ticket(&session->record)) {
		launch->restarted = faccessat(session->dir, "clone", F_OK, 0) == 0;
		launch->request.agent.default_budget = session->record.usage.budget_usd;
		string_set(&launch->request.clone_dir, NULL);
		return 0;
	}
	launch->restarted = true;
	launch->request.agent.resumed = true;

	const char *latest = json_text(json_get(session->record.extra, CONVERSATION_KEY), "id");

	if (conversation_id_is_valid(latest))
		memcpy(launch->request.agent.resumed_id, latest, strlen(latest) + 1);
	return 0;
}

static int prepare_storage(struct launch *launch, struct error *err)
{
	struct policy *policy = &launch->policy;

	/* An area must exist to be hidden, or a session could create it and add settings. */
	for (int area = 0; area < STORAGE_AREAS; area++) {
		auto_free char *path = storage_path(area, ""), *real = symlinks_resolve_new(path);
		auto_fd int dir = -1;

		if (mount_list_can_write(&policy->mounts, real) &&
		    (dir = storage_open(area, "", err)) < 0)
			return fail_status(err, EXIT_SANDBOX);
	}
	if (clone_prepare(launch, err) < 0 ||
	    (launch->request.cache_fresh && caches_renew(policy, err) < 0))
		return fail_status(err, EXIT_SANDBOX);
	launch->request.cache_fresh = false;
	for (size_t i = 0; i < policy->volume_count; i++) {
		struct policy_volume *volume = &policy->volumes[i];

		volume->fd = volume_open(volume->area, volume->sub, volume->about, volume->fill,
					 policy, err);
		if (volume->fd < 0)
			return fail_status(err, EXIT_SANDBOX);
	}
	if (login_prepare(policy, err) < 0)
		return -1;
	global_file_prepare(policy);
	home_copies_update(policy);
	hard_links_separate(policy);
	caches_begin(policy);
	return 0;
}

/* The requested name, or else the project's: my.app gives my-app. */
static void choose_name(struct launch *launch)
{
	const struct request *request = &launch->request;
	char *name = launch->session.record.name;
	const char *from = request->project ? path_base(request->project) : "";
	size_t len = 0;

	for (; *from && len < SESSION_NAME_MAX; from++) {
		if (*from == '_' || (!(*from & 0x80) && isalnum((unsigned char)*from)))
			name[len++] = *from;
		else if (len && name[len - 1] != '-')
			name[len++] = '-';
	}
	while (len && name[len - 1] == '-')
		len--;
	name[len] = '\0';
	if (request->name || !len)
		snprintf(name, SESSION_NAME_MAX + 1, "%s", request->name ?: "session");
}

int launch_register(struct launch *launch, enum status status, bool numbered, struct error *err)
{
	struct session *session = &launch->session;
	struct record *record = &session->record;
	/* For a filtered session, the preset is more informative than the mode. */
	const char *preset = launch->policy.net.preset ?: "none";

	string_set(&record->project, launch->request.project);
	string_set(&record->network, text_equal(preset, "none") ? launch->request.network : preset);
	string_set(&record->reason, NULL);
	string_set(&record->agent, launch->request.agent.profile);
	strlist_done(&record->command);
	strlist_extend(&record->command, &launch->policy.command);
	record->status = status;
	record->exit_code = -1;
	record->signal = 0;
	record->tty = launch->request.tty;
	record->grace_ms = launch->request.grace_ms;
	record->started_ms = units_now_ms();
	record->ended_ms = 0;
	record_clear(record, ATTENTION_EXIT, NULL);
	if (launch->hooks)
		json_put_text(record_extra(record), LAUNCH_HOOKS_KEY, launch->hooks->name);
	if (launch->request.first_project)
		json_put_text(record_extra(record), RECORD_FIRST_PROJECT,
			      launch->request.first_project);
	if (session->dir >= 0)
		return registry_revive(session, err) < 0 ? -1
							 : record_save(session->dir, record, err);
	choose_name(launch);
	record->created_ms = record->started_ms;
	return registry_create(session, numbered || !launch->request.name, err);
}

/* A restarted or queued session stays registered. */
static void unregister(struct launch *launch)
{
	struct error ignored;

	if (!launch->restarted && !record_ticket(&launch->session.record))
		registry_remove(&launch->session, &ignored);
}

/* init mounts what is known, while the rest of the policy is built. */
static int send_preview(struct launch *launch, struct error *err)
{
	auto_plan struct plan preview = { 0 };

	if (!launch->sandbox.pid || !plan_build_preview(&launch->policy, &preview))
		return 0;
	return sandbox_send_opening(&launch->sandbox, &preview, err);
}

static int complete_policy(struct launch *launch, struct error *err)
{
	const struct launch_hooks *hooks = launch->hooks;

	if (path_patterns_expand(&launch->request, launch->restarted, err) < 0)
		return -1;
	symlinks_remember(true);

	bool failed = policy_add_mounts(&launch->policy, err) < 0 ||
		      send_preview(launch, err) < 0 || policy_complete(&launch->policy, err) < 0;

	symlinks_remember(false);
	if (failed)
		return -1;
	return hooks && hooks->amend ? hooks->amend(hooks->owner, &launch->policy, err) : 0;
}

static int finish_plan(struct launch *launch, struct error *err)
{
	plan_build(&launch->policy, launch->session.record.name, &launch->plan);
	message_detail(1, "session %s: %zu steps, network %s", launch->policy.name,
		       launch->plan.step_count, launch->request.network);
	for (size_t i = 0; message_verbosity() > 1 && i < launch->plan.step_count; i++) {
		auto_free char *text = plan_describe(&launch->plan.steps[i]);

		message_detail(2, "%s", text);
	}
	return launch->policy_out ? policy_write(&launch->policy, launch->policy_out, err) : 0;
}

int launch_dry_run(struct launch *launch, struct error *err)
{
	derived_stop_saving();
	choose_name(launch);
	clone_locate(&launch->request, launch->session.record.name);
	if (image_prepare(&launch->request, launch->settings, false, err) < 0 ||
	    policy_outline(&launch->policy, &launch->request, err) < 0 ||
	    complete_policy(launch, err) < 0 || finish_plan(launch, err) < 0)
		return -1;

	auto_json cJSON *json = policy_json(&launch->policy);

	json_print(json, true);
	return 0;
}

static int cannot_start(struct error *err)
{
	return err->status ? -1 : fail_status(err, EXIT_SANDBOX);
}

static int outline(struct launch *launch, struct error *err)
{
	if (launch->session.dir >= 0 && launch->request.project &&
	    access(launch->request.project, F_OK) < 0) {
		fail(err, errno, "use the project %s", launch->request.project);
		fail_hint(err, "if it has moved, 'agenttop start %s -p DIR' runs the session there",
			  launch->session.record.name);
		return cannot_start(err);
	}
	clone_locate(&launch->request, launch->restarted ? launch->session.record.name : NULL);
	return policy_outline(&launch->policy, &launch->request, err) < 0 ? cannot_start(err) : 0;
}

int launch_check(struct launch *launch, struct error *err)
{
	struct policy *policy = &launch->policy;

	if (image_prepare(&launch->request, launch->settings, true, err) < 0 ||
	    outline(launch, err) < 0 || complete_policy(launch, err) < 0 ||
	    (policy->profile && agent_argv_check_installed(policy, err) < 0))
		return cannot_start(err);
	left_out_print_new(policy);
	return launch->policy_out ? policy_write(policy, launch->policy_out, err) : 0;
}

static int prepare(struct launch *launch, bool start_early, struct error *err)
{
	struct policy *policy = &launch->policy;

	if (outline(launch, err) < 0)
		return -1;
	/* With a cgroup, the keeper must move into it before it has children. */
	if (start_early && !policy_needs_cgroup(policy)) {
		auto_plan struct plan outline;
		struct error ignored;

		/* After a failure the keeper tries again, and records the error. */
		plan_build_outline(policy, &outline);
		if (sandbox_start(&launch->sandbox, &outline, &ignored) == 0)
			process_run_beside(launch->sandbox.pid);
		/* Only now, so that init does not share those pages. */
		process_prefault_heap(START_HEAP_BYTES);
	}
	if (complete_policy(launch, err) < 0 || credentials_fetch(policy, err) < 0)
		return cannot_start(err);
	audit_log_enable(!launch->request.no_audit);
	if (prepare_storage(launch, err) < 0)
		return cannot_start(err);
	/* init mounts while the session is registered and gets its private copies. */
	if (launch->sandbox.pid && plan_build_opening(policy, &launch->plan) &&
	    sandbox_send_opening(&launch->sandbox, &launch->plan, err) < 0)
		return cannot_start(err);
	/* Nobody reads the stderr of a session that a program drives. */
	if (!launch->hooks)
		left_out_print_new(policy);
	return 0;
}

int launch_prepare(struct launch *launch, struct error *err)
{
	if (image_prepare(&launch->request, launch->settings, true, err) < 0)
		return -1;
	return prepare(launch, false, err);
}

static int register_and_plan(struct launch *launch, struct error *err)
{
	clone_describe(launch);
	if (launch_register(launch, STATUS_STARTING, false, err) < 0)
		return err->code == EEXIST ? -1 : fail_status(err, EXIT_SANDBOX);
	if (clone_finalise(launch, err) == 0 && private_start(launch, err) == 0 &&
	    finish_plan(launch, err) == 0)
		return 0;
	unregister(launch);
	return cannot_start(err);
}

/* `run` is called in the child, and never returns. */
static int fork_keeper(struct launch *launch, void (*run)(struct launch *launch, int caller),
		       struct error *err)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return fail(err, errno, "create a socket");

	auto_fd int ours = pair[0], theirs = pair[1];

	fflush(NULL);

	pid_t pid = fork();

	if (pid == 0) {
		drop_fd(&ours);
		run(launch, theirs);
	}
	if (pid < 0)
		return fail(err, errno, "start the keeper");
	/* Only the keeper keeps the locks on the session and its volumes. */
	drop_fd(&launch->session.lock);
	for (size_t i = 0; i < launch->policy.volume_count; i++)
		drop_fd(&launch->policy.volumes[i].fd);
	return take_fd(&ours);
}

int launch_start(struct launch *launch, struct error *err)
{
	if (register_and_plan(launch, err) < 0)
		return -1;

	auto_fd int sock = fork_keeper(launch, keeper_main, err);

	if (sock < 0) {
		unregister(launch);
		return cannot_start(err);
	}
	return launch_wait(launch, sock, err) < 0 ? -1 : take_fd(&sock);
}

/* The caller would only wait, so it does this part of the keeper's work on another core. */
static void send_search(const struct launch *launch, int keeper)
{
	auto_json cJSON *searched = watched_files_search_ahead(&launch->request);
	struct error err;

	if (frame_send_json(keeper, FRAME_REQUEST, searched, &err) < 0 && err.code == EMSGSIZE)
		frame_send_json(keeper, FRAME_REQUEST, NULL, &err);
}

static int receive_search(struct launch *launch, int caller, struct error *err)
{
	auto_buffer struct buffer store = { 0 };
	struct frame frame;

	if (frame_receive(caller, &store, &frame, err) < 0)
		return -1;
	launch->searched = frame_json(&frame);
	return 0;
}

/* Until the launch is prepared, this process shares the caller's terminal and dies with it. */
_Noreturn static void prepare_in_keeper(struct launch *launch, int caller)
{
	struct pollfd gone = { .fd = caller };
	struct error err = { 0 }, ignored;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (poll(&gone, 1, 0) > 0)
		_exit(1);
	if (prepare(launch, true, &err) == 0 && receive_search(launch, caller, &err) == 0) {
		setsid();
		prctl(PR_SET_PDEATHSIG, 0);
		/* It writes to the caller's stderr once more, after the session is registered. */
		signal(SIGPIPE, SIG_IGN);
		if (frame_send(caller, FRAME_REPLY, "{}", 2, &err) == 0 &&
		    register_and_plan(launch, &err) == 0)
			keeper_main(launch, caller);
	}
	/* The caller would turn a status of 0 into EXIT_SANDBOX. */
	err.status = err.status ?: EXIT_FAILURE;
	launch_done(launch);
	frame_send_json(caller, FRAME_ERROR, frame_put_error(&err), &ignored);
	_exit(1);
}

int launch_begin(struct launch *launch, struct error *err)
{
	if (image_prepare(&launch->request, launch->settings, true, err) < 0)
		return -1;

	auto_fd int sock = fork_keeper(launch, prepare_in_keeper, err);

	if (sock < 0)
		return cannot_start(err);
	send_search(launch, sock);

	auto_json cJSON *reply = keeper_client_reply(sock, -1, err);

	return reply ? take_fd(&sock) : cannot_start(err);
}

_Noreturn static void start_unattended(struct launch *launch, const struct strlist *shown,
				       int caller)
{
	static struct strlist warnings, notices;
	struct error err = { 0 }, ignored;

	/* The id maps of init are written through /proc. */
	prctl(PR_SET_DUMPABLE, 1);
	message_collect(&warnings, &notices);
	if (launch_prepare(launch, &err) == 0 && register_and_plan(launch, &err) == 0) {
		prctl(PR_SET_PDEATHSIG, 0);
		strlist_each (warning, &warnings)
			if (!strlist_has(shown, warning))
				record_raise(&launch->session.record, ATTENTION_NOTICE, warning);
		keeper_main(launch, caller);
	}
	frame_send_json(caller, FRAME_ERROR, frame_put_error(&err), &ignored);
	_exit(1);
}

int launch_fork(struct launch *launch, const struct strlist *shown, pid_t *keeper,
		struct error *err)
{
	auto_pipe int ends[2] = { -1, -1 };

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail(err, errno, "create a socket");

	int keep[] = { ends[1], launch->session.dir, launch->session.lock, -1 };

	*keeper = child_fork(&(struct child_options){ .keep = keep, .death_signal = SIGKILL });
	if (*keeper == 0)
		start_unattended(launch, shown, ends[1]);
	return *keeper < 0 ? fail(err, errno, "start the keeper") : take_fd(&ends[0]);
}

/*
 * A foreground client saves its signals for the command, which may be a long time in coming. The
 * keeper takes a signal before then as a stop.
 */
static void wait_for_checkpoint(const struct launch *launch, int sock)
{
	struct pollfd reply = { .fd = sock, .events = POLLIN };
	sigset_t ending, before, pending;
	struct error ignored;

	sigemptyset(&ending);
	if (launch->foreground) {
		sigaddset(&ending, SIGINT);
		sigaddset(&ending, SIGTERM);
		sigaddset(&ending, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &ending, &before);
	while (poll(&reply, 1, PROGRESS_MS) <= 0) {
		message_progress("taking the first checkpoint", 0, 0);
		sigpending(&pending);
		sigandset(&pending, &pending, &ending);
		if (!sigisemptyset(&pending))
			frame_send(sock, FRAME_SIGNAL, "{}", 2, &ignored);
	}
	message_progress(NULL, 0, 0);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

int launch_wait(struct launch *launch, int sock, struct error *err)
{
	if (request_has_checkpoints(&launch->request))
		wait_for_checkpoint(launch, sock);

	auto_json cJSON *reply = keeper_client_reply(sock, -1, err);
	auto_strlist struct strlist warnings = { 0 };
	struct record *record = &launch->session.record;

	if (!reply)
		return cannot_start(err);
	snprintf(record->name, sizeof(record->name), "%s", json_text(reply, "name") ?: "");
	json_strings(reply, "warnings", &warnings);
	strlist_each (warning, &warnings)
		message_warning("%s", warning);
	return 0;
}
