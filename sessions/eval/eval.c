/*
 * eval.c - start an eval's session, collect its output and wait for it to end.
 *
 * Interpreters are tried in order. No user code runs before the runner sends "ready", so a session
 * that ends before then is removed, and the next interpreter is tried in a new one.
 */
#include "sessions/eval/eval.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/ipc/channel.h"
#include "sessions/eval/eval_policy.h"
#include "sessions/eval/result.h"

#define PROBE_TIMEOUT_MS 20000
#define PROBE_CODE                                                                                 \
	"import os, sys\n_set_result({'interpreter': sys.executable, "                             \
	"'version': sys.version.split()[0], 'directory': os.getcwd()})"

struct attempt {
	const struct eval_spec *spec;
	const char *code;
	struct strlist *warnings;
	struct interpreter interpreter;
	struct launch_hooks hooks;
	struct launch launch;
	char *output_dir; /* the real path of --output-dir */

	struct ev_loop *loop;
	struct channel *channel;
	ev_io signals;
	struct runner_protocol runner;
	struct head_tail streams[2];
	bool interrupted;
	bool unusable; /* this interpreter did not start */
	int64_t started_ms;
};

void eval_spec_done(struct eval_spec *spec)
{
	request_done(&spec->request);
	strlist_done(&spec->inputs);
	strlist_done(&spec->formats);
	strlist_done(&spec->tools);
	strlist_done(&spec->host_tools);
	free(spec->output_dir);
}

static int edit_policy(void *owner, struct policy *policy, struct error *err)
{
	struct attempt *attempt = owner;
	const struct eval_spec *spec = attempt->spec;

	if (spec->output_dir &&
	    !(attempt->output_dir = eval_policy_resolve_path(spec, policy, spec->output_dir, err)))
		return -1;
	return eval_policy_apply(spec, &attempt->interpreter, attempt->code, policy, err);
}

static void collect_outputs(void *owner, int root)
{
	struct attempt *attempt = owner;

	result_collect_files(attempt->spec, &attempt->launch, root, attempt->output_dir);
}

/* `spec`, `code` and `interpreter` are set. */
static void attempt_init(struct attempt *attempt)
{
	attempt->hooks =
		(struct launch_hooks){ "eval", attempt, edit_policy, collect_outputs, { -1, -1 } };
	attempt->launch = (struct launch)LAUNCH_INIT;
	attempt->launch.hooks = &attempt->hooks;
	attempt->launch.foreground = true;
	attempt->launch.policy_out = attempt->spec->policy_out;
	attempt->streams[0].limit = attempt->streams[1].limit = attempt->spec->max_output;
	attempt->signals.fd = -1;
	eval_policy_request(attempt->spec, &attempt->interpreter, &attempt->launch.request);
}

static void attempt_done(struct attempt *attempt)
{
	channel_free(attempt->channel);
	runner_protocol_done(&attempt->runner);
	if (attempt->loop)
		ev_loop_destroy(attempt->loop);
	drop_fd(&attempt->signals.fd);
	launch_hooks_close_pipes(&attempt->hooks);
	head_tail_done(&attempt->streams[0]);
	head_tail_done(&attempt->streams[1]);
	launch_done(&attempt->launch);
	free(attempt->interpreter.program);
	free(attempt->output_dir);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct attempt *attempt = owner;

	if (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR) {
		head_tail_add(&attempt->streams[frame->type - FRAME_STDOUT], frame->payload,
			      frame->len);
	} else if (frame->type == FRAME_EXIT) {
		auto_json cJSON *json = frame_json(frame);

		json_strings(json, "notes", attempt->warnings);
		ev_break(attempt->loop, EVBREAK_ALL);
	}
}

static void on_close(void *owner)
{
	struct attempt *attempt = owner;

	channel_free(take_ptr(&attempt->channel));
	ev_break(attempt->loop, EVBREAK_ALL);
}

/* A second signal skips the grace period. */
static void on_signal(struct ev_loop *loop, ev_io *io, int revents)
{
	struct attempt *attempt = io->data;
	auto_json cJSON *request = keeper_client_request("stop");
	struct signalfd_siginfo info;

	if (read(io->fd, &info, sizeof(info)) < 0 || !attempt->channel)
		return;
	json_put_int(request, "grace_ms", attempt->interrupted ? 0 : -1);
	channel_send_json(attempt->channel, FRAME_REQUEST, request);
	attempt->interrupted = true;
}

int eval_catch_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGPIPE, SIG_IGN);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Creates the directory early, so that a bad path fails before the code runs. */
static int create_output_dir(const struct attempt *attempt, struct error *err)
{
	auto_fd int dir = attempt->output_dir ? result_open_dir(attempt->output_dir, err) : -1;

	return attempt->output_dir && dir < 0 ? fail_while(err, "use the output directory") : 0;
}

static int start(struct attempt *attempt, struct error *err)
{
	static const struct channel_events events = { .on_frame = on_frame, .on_close = on_close };
	struct launch *launch = &attempt->launch;

	attempt->loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
	if (launch_prepare(launch, err) < 0 || create_output_dir(attempt, err) < 0)
		return -1;
	ev_io_init(&attempt->signals, on_signal, eval_catch_signals(), EV_READ);
	attempt->signals.data = attempt;
	if (attempt->signals.fd < 0)
		return fail(err, errno, "catch signals");
	ev_io_start(attempt->loop, &attempt->signals);
	if (runner_protocol_init(&attempt->runner, attempt->loop, attempt->spec, &launch->policy,
				 attempt->hooks.pipes, err) < 0)
		return -1;
	attempt->started_ms = units_monotonic_ms();

	int sock = launch_start(launch, err);

	launch_hooks_close_pipes(&attempt->hooks);
	if (sock < 0) {
		attempt->unusable = err->status == EXIT_NOT_FOUND || err->status == EXIT_CANNOT_RUN;
		return -1;
	}
	attempt->channel = channel_new(attempt->loop, sock, &events, attempt);
	channel_send(attempt->channel, FRAME_INPUT_END, "", 0);
	return 0;
}

/* After a failed start, the keeper may hold the session's lock a little longer. */
static void remove_session(struct session *session)
{
	struct error err;

	for (int tries = 0; registry_lock(session, &err) < 0; tries++) {
		if (err.code != EBUSY || tries == 500)
			return;
		ev_sleep(0.002);
	}
	registry_remove(session, &err);
}

static cJSON *try_interpreter(struct attempt *attempt, struct error *err)
{
	struct session *session = &attempt->launch.session;

	if (start(attempt, err) < 0)
		return NULL;
	ev_run(attempt->loop, 0);
	runner_protocol_finish(&attempt->runner);
	registry_refresh(session);
	if (!attempt->runner.ready && !attempt->interrupted && !session->record.reason) {
		auto_buffer struct buffer stderr_text = { 0 };
		auto_free char *outcome = record_outcome(&session->record);

		head_tail_write(&attempt->streams[1], &stderr_text);
		attempt->unusable = true;
		fail(err, 0, "run %s: %s", attempt->interpreter.program,
		     stderr_text.len ? text_trim(stderr_text.data) : outcome);
		return NULL;
	}
	return result_from_session(&(struct result_input){
		&attempt->launch, &attempt->runner, attempt->streams, attempt->warnings,
		units_monotonic_ms() - attempt->started_ms, attempt->interrupted });
}

static cJSON *try_each(const struct eval_spec *spec, const char *code, bool keep, struct error *err)
{
	auto_strlist struct strlist warnings = { 0 };
	struct interpreter interpreter;

	for (size_t cursor = 0; interpreter_next(spec, &cursor, &interpreter);) {
		__attribute__((cleanup(attempt_done))) struct attempt attempt = {
			spec, code, &warnings, .interpreter = interpreter
		};

		attempt_init(&attempt);

		cJSON *result = try_interpreter(&attempt, err);

		if (attempt.unusable || (result && !keep))
			remove_session(&attempt.launch.session);
		if (!attempt.unusable)
			return result;
		strlist_adopt(&warnings, xasprintf("tried another interpreter: %s", err->text));
	}
	fail_while(err, "find Python 3.8 or newer");
	fail_hint(err, "'agenttop setup' installs python3; or activate an environment that has it");
	fail_status(err, EXIT_SANDBOX);
	return NULL;
}

cJSON *eval_run(const struct eval_spec *spec, const struct buffer *code, struct error *err)
{
	return result_if_invalid(code) ?: try_each(spec, buffer_text(code), true, err);
}

int eval_exit_status(const cJSON *result)
{
	const char *status = json_text(result, "status");

	return text_equal(status, "timeout") ? EXIT_TIMEOUT : !text_equal(status, "success");
}

int eval_dry_run(const struct eval_spec *spec, struct error *err)
{
	__attribute__((cleanup(attempt_done))) struct attempt attempt = { spec, .code = "" };
	size_t cursor = 0;

	interpreter_next(spec, &cursor, &attempt.interpreter);
	attempt_init(&attempt);
	return launch_dry_run(&attempt.launch, err);
}

cJSON *eval_probe(const struct eval_spec *spec, struct error *err)
{
	struct eval_spec plain = *spec;
	sigset_t before;

	plain.validate = false;
	plain.policy_out = NULL;
	plain.request.timeout_ms = PROBE_TIMEOUT_MS;
	sigprocmask(SIG_BLOCK, NULL, &before);

	auto_json cJSON *result = try_each(&plain, PROBE_CODE, false, err);
	const cJSON *value = json_get(result, "return_value");

	sigprocmask(SIG_SETMASK, &before, NULL);
	if (cJSON_IsRaw(value))
		return cJSON_Parse(value->valuestring);
	if (result)
		fail(err, 0, "try Python: %s",
		     json_text(result, "error") ?: "it returned no result");
	return NULL;
}
