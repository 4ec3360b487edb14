/*
 * checks.c - run a session's check as a job, and publish its result.
 *
 * The job has pipes and no input, so its output never counts as the program's activity. A turn may
 * be changing the files, so "passed" is published only between turns.
 */
#include "sessions/keeper/checks.h"

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "sessions/client/check_client.h"
#include "sessions/keeper/peer.h"
#include "sessions/terminal/state_rules.h"

/* From SIGTERM, which lets make delete a half-written target, to SIGKILL. */
#define GRACE_S 2.0
/* In a row. A file watcher may answer each check with output, which looks like a turn. */
#define UNASKED_RUNS_MAX 3

struct checks {
	struct keeper *keeper;
	struct job *job; /* the run whose result counts */
	bool timed_out;
	bool in_turn;
	bool worked; /* without checkpoints: the state was `working` */
	bool due;    /* the files have changed since the last run that finished */
	int unasked_runs;
	enum check_status result;
	int64_t result_ms; /* or when `job` began */
	ev_timer limit;
	int dir;
	struct log_writer *log;
	bool mid_line;
};

static void update_record(struct checks *checks)
{
	struct record *record = checks->keeper->record;

	record->check = checks->job                                         ? CHECK_RUNNING
			: checks->result == CHECK_PASSED && checks->in_turn ? CHECK_NONE
									    : checks->result;
	record->check_ms = checks->result_ms;
	check_client_mark_failure(record, false);
	if (record->check == CHECK_FAILED && !checks->in_turn)
		check_client_mark_failure(record, true);
}

static void publish(struct checks *checks)
{
	update_record(checks);
	keeper_save(checks->keeper);
}

static void log_line(struct checks *checks, const char *prefix, const char *text)
{
	auto_free char *line = xasprintf("%s%s %s\n", checks->mid_line ? "\n" : "", prefix, text);

	log_writer_write(checks->log, STREAM_STDOUT, line, strlen(line));
	checks->mid_line = false;
}

/* Ends the run without a result. */
static void cancel(struct checks *checks, const char *why)
{
	struct job *job = take_ptr(&checks->job);
	struct error err;

	if (!job)
		return;
	fail(&err, 0, "stopped: %s", why);
	log_line(checks, "#", err.text);
	ev_timer_stop(checks->keeper->loop, &checks->limit);
	checks->due = true;
	for (struct peer *peer = checks->keeper->peers; peer; peer = peer->next)
		if (peer->job == job && !peer->starting)
			peer_reply_error(peer, &err);
	if (!job->exited)
		job_terminate(job, GRACE_S);
}

/* The check runs even if its directory cannot be made, as on a full disk. */
static void begin_log(struct checks *checks)
{
	struct keeper *keeper = checks->keeper;
	cJSON *run = json_put(record_extra(keeper->record), CHECK_KEY, cJSON_CreateObject());
	uint64_t start, end;
	struct error ignored;

	if (!checks->log) {
		checks->dir = file_make_dirs(keeper->session->dir, CHECK_DIR, 0700, &ignored);
		checks->log = log_writer_new(checks->dir, keeper->request->log_size);
	}
	log_writer_window(checks->dir, STREAM_STDOUT, &start, &end);
	json_put_text(run, "command", keeper->request->check);
	json_put_int(run, "from", (int64_t)end);
	log_line(checks, "$", keeper->request->check);
}

/* `peer` is optional, and gets the output and the status. */
static void start(struct checks *checks, struct peer *peer, bool owner)
{
	struct keeper *keeper = checks->keeper;
	int64_t limit_ms = keeper->request->check_timeout_ms;
	auto_json cJSON *request = cJSON_CreateObject();
	auto_strlist struct strlist command = { 0 };
	struct error err;

	cancel(checks, "a newer check began");
	begin_log(checks);
	strlist_split(&command, "/bin/sh -c", " ");
	/* One pipe keeps the order of the two streams. */
	strlist_adopt(&command,
		      xasprintf("%s%s", owner ? "" : "exec 2>&1; ", keeper->request->check));
	json_put_strings(request, "command", &command);
	json_put_text(request, "workdir", keeper->policy->project_guest);
	checks->job = job_new(keeper, false, 0, 0);
	checks->job->input_ended = true;
	checks->due = checks->timed_out = false;
	checks->result = CHECK_NONE;
	checks->result_ms = units_now_ms();
	if (limit_ms)
		timer_restart(keeper->loop, &checks->limit, (double)limit_ms / 1000);
	if (peer) {
		peer->starting = checks->job;
		peer_join(peer, checks->job, owner);
	}
	if (job_spawn(checks->job, request, &err) < 0)
		job_spawn_failed(checks->job, &err);
}

static bool can_start(const struct checks *checks)
{
	return checks->due && !checks->in_turn && checks->keeper->stage == STAGE_RUNNING;
}

static void on_limit(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct checks *checks = timer->data;

	checks->timed_out = true;
	job_terminate(checks->job, GRACE_S);
}

int checks_prepare(struct keeper *keeper, struct error *err)
{
	keeper->record->check = CHECK_NONE;
	check_client_mark_failure(keeper->record, false);
	if (!keeper->request->check || !*keeper->request->check)
		return 0;

	struct checks *checks = keeper->checks = xmalloc(sizeof(*checks));

	*checks = (struct checks){ .keeper = keeper, .dir = -1, .limit.data = checks };
	ev_init(&checks->limit, on_limit);
	return 0;
}

void checks_end(struct keeper *keeper)
{
	struct checks *checks = take_ptr(&keeper->checks);

	if (!checks)
		return;
	log_writer_free(checks->log);
	drop_fd(&checks->dir);
	free(checks);
}

void checks_note_turn_begin(struct checks *checks)
{
	if (!checks || checks->in_turn)
		return;
	checks->in_turn = true;
	cancel(checks, "a turn began");
	/* Before the first turn, the record is not yet that of a running session. */
	if (checks->keeper->record->check)
		publish(checks);
}

void checks_note_change(struct checks *checks)
{
	if (!checks)
		return;
	cancel(checks, "the files changed");
	checks->due = true;
	checks->result = CHECK_NONE;
	update_record(checks);
}

static void end_turn(struct checks *checks, bool unasked)
{
	checks->in_turn = false;
	if (!unasked)
		checks->unasked_runs = 0;
	if (can_start(checks) && checks->unasked_runs < UNASKED_RUNS_MAX) {
		checks->unasked_runs += unasked;
		start(checks, NULL, false);
	}
	update_record(checks);
}

void checks_note_turn_end(struct checks *checks, bool unasked)
{
	if (!checks)
		return;
	end_turn(checks, unasked);
	keeper_save(checks->keeper);
}

void checks_note_record(struct checks *checks)
{
	if (!checks || checks->keeper->turns)
		return;

	const struct record *record = checks->keeper->record;
	bool is_agent = checks->keeper->request->agent.profile, worked = checks->worked;
	bool works = record->state == STATE_WORKING || (worked && record->state == STATE_BLOCKED);

	checks->worked = works;
	if (works && !text_equal(record->state_source, STATE_SOURCE_ACTIVITY))
		checks->unasked_runs = 0;
	if (works == worked || !(works || is_agent))
		return;
	checks_note_change(checks);
	checks->in_turn = works && is_agent;
	if (!works)
		end_turn(checks, true);
}

static struct checks *checks_of(const struct job *job)
{
	struct checks *checks = job->keeper->checks;

	return checks && checks->job == job ? checks : NULL;
}

void checks_note_output(struct job *job, const char *bytes, size_t len)
{
	struct checks *checks = checks_of(job);

	if (!checks)
		return;
	log_writer_write(checks->log, STREAM_STDOUT, bytes, len);
	checks->mid_line = bytes[len - 1] != '\n';
	peers_notify(job->keeper);
}

static void record_result(struct checks *checks, int status)
{
	cJSON *run = json_get(checks->keeper->record->extra, CHECK_KEY);
	auto_free char *outcome = checks->timed_out
					  ? xstrdup("stopped: it passed sandbox.check_timeout")
					  : xasprintf("exit %d", status);

	ev_timer_stop(checks->keeper->loop, &checks->limit);
	log_line(checks, "#", outcome);
	json_put_int(run, "status", status);
	json_put_bool(run, "timed_out", checks->timed_out);
	checks->job = NULL;
	checks->result = status ? CHECK_FAILED : CHECK_PASSED;
	checks->result_ms = units_now_ms();
}

int checks_note_exit(struct job *job, int status)
{
	struct checks *checks = checks_of(job);

	if (!checks)
		return status;
	if (checks->timed_out)
		status = EXIT_TIMEOUT;
	if (job->keeper->stage >= STAGE_STOPPING) {
		cancel(checks, "the session ended");
		update_record(checks);
	} else {
		record_result(checks, status);
		publish(checks);
	}
	return status;
}

void checks_note_orphan(struct job *job)
{
	struct checks *checks = checks_of(job);

	if (!checks)
		return;
	cancel(checks, "interrupted");
	publish(checks);
}

int checks_serve_check(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;

	if (keeper->stage >= STAGE_STOPPING)
		return fail(err, 0, "it is stopping");
	if (!keeper->checks) {
		fail(err, 0, "it was started without sandbox.check");
		return fail_hint(err, "'agenttop config set sandbox.check COMMAND' gives new "
				      "sessions one");
	}
	start(keeper->checks, peer, json_bool(request, "foreground"));
	publish(keeper->checks);
	return 0;
}

int checks_serve_recheck(struct peer *peer, const cJSON *request, struct error *err)
{
	struct checks *checks = peer->keeper->checks;

	if (checks) {
		checks_note_change(checks);
		if (can_start(checks))
			start(checks, NULL, false);
		publish(checks);
	}
	peer_reply(peer, NULL);
	return 0;
}
