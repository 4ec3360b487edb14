/*
 * conversation.c - run a session's conversation reader, and store what it finds.
 *
 * The reader parses hostile files, so its batches are untrusted too. A batch's cursor and calls
 * reach the disk before the calls are counted, and the next start counts them again under the same
 * numbers: a killed keeper neither loses a call nor doubles one.
 */
#include "sessions/keeper/conversation.h"

#include <signal.h>
#include <sys/socket.h>

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "core/exec/libexec.h"
#include "core/ipc/channel.h"
#include "sessions/conversation/reader_protocol.h"
#include "sessions/conversation/reader_setup.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/job.h"
#include "sessions/keeper/usage_meter.h"

/*
 * {cursor, calls, next_call, since_ms, complete}. `calls` are the last batch's, and have the
 * numbers before `next_call`. `complete` says that the last run's files were read to their end.
 */
#define STATE_FILE "conversation.json"
#define STATE_VERSION 1
#define SYNC_TIMEOUT_S 2.0
#define STARTS_MAX 4

struct sync {
	int64_t number;
	void (*on_synced)(void *owner);
	void *owner;
};

struct conversation {
	struct keeper *keeper;
	cJSON *setup, *state;
	int program, pidfd, log_dir;
	struct channel *channel; /* while a reader runs */
	int starts;
	struct log_writer *log;
	enum entry_kind latest;
	bool has_batch, warned, miscounts, unknown_format;
	struct sync *syncs; /* oldest first */
	size_t sync_count;
	int64_t last_sync;
	ev_timer sync_timeout;
	bool timed_out;
	void (*after_finish)(struct keeper *keeper);
};

static cJSON *record_member(struct keeper *keeper)
{
	cJSON *extra = record_extra(keeper->record);

	return json_get(extra, CONVERSATION_KEY)
		       ?: json_put(extra, CONVERSATION_KEY, cJSON_CreateObject());
}

static void report(struct keeper *keeper, const char *problem)
{
	auto_free char *clean = text_sanitise(problem);
	auto_free char *text = xasprintf("conversation: %s", clean);

	keeper_raise(keeper, ATTENTION_NOTICE, text);
	if (keeper->notes.count < ATTENTION_MAX)
		strlist_add_once(&keeper->notes, text);
}

static void count_calls(struct conversation *conversation)
{
	const cJSON *list = json_get(conversation->state, "calls"), *item;
	size_t count = 0;
	auto_free struct model_call *calls = NULL;
	int64_t now_ms = units_now_ms();
	int64_t first = json_int(conversation->state, "next_call", 1) - cJSON_GetArraySize(list);

	cJSON_ArrayForEach (item, list) {
		const char *model = json_text(item, "model");
		int64_t time_ms = json_int(item, "time_ms", 0);
		struct model_call call = {
			first + (int64_t)count,
			time_ms > 0 ? MIN(time_ms, now_ms) : now_ms,
			model && strlen(model) <= READER_NAME_MAX ? model : NULL,
			tokens_get(item),
			.prompt_tokens = MAX(json_int(item, "prompt_tokens", 0), 0),
			.context_window = MAX(json_int(item, "context_window", 0), 0),
			.is_main = json_bool(item, "main"),
		};

		call.long_cache_write =
			MIN(MAX(json_int(item, "long_cache_write", 0), 0), call.tokens.cache_write);
		*array_push(calls, count) = call;
	}
	usage_meter_add(conversation->keeper, calls, count);
}

static void save_state(struct conversation *conversation, bool complete)
{
	struct error ignored;

	json_put_bool(conversation->state, "complete", complete);
	json_save(conversation->keeper->session->dir, STATE_FILE, STATE_VERSION,
		  conversation->state, &ignored);
}

static void save_batch(struct conversation *conversation, cJSON *batch)
{
	cJSON *state = conversation->state;
	cJSON *calls = cJSON_DetachItemFromObjectCaseSensitive(batch, "calls");
	cJSON *cursor = cJSON_DetachItemFromObjectCaseSensitive(batch, "cursor");

	json_put_int(state, "next_call",
		     json_int(state, "next_call", 1) + cJSON_GetArraySize(calls));
	json_put(state, "calls", calls ?: cJSON_CreateArray());
	json_put(state, "cursor", cursor ?: cJSON_CreateNull());
	save_state(conversation, false);
}

static void set_line(char **slot, const char *prefix, enum entry_kind kind, const char *text)
{
	auto_free char *summary = conversation_log_summary(kind, text);

	if (!summary)
		return;
	free(*slot);
	*slot = xasprintf("%s%s", prefix, summary);
}

static const char *prefix_for(enum entry_kind kind, const char *text)
{
	if (kind == ENTRY_ERROR && !strcasestr(text, "error"))
		return "Error: ";
	return kind == ENTRY_PROMPT ? "> " : "";
}

static void take_prompt(struct keeper *keeper, const char *text, bool first)
{
	const struct console *console = keeper->main->console;

	if (first || !keeper->record->task)
		set_line(&keeper->record->task, "", ENTRY_PROMPT, text);
	/* Not at the end, since an agent leaves the alternate screen as it exits. */
	if (console && keeper->stage == STAGE_RUNNING)
		json_put_bool(record_member(keeper), "full_screen",
			      terminal_geometry(console->term).alternate);
}

static void take_entry(struct conversation *conversation, const cJSON *entry)
{
	struct record *record = conversation->keeper->record;
	const char *text = json_text(entry, "text");
	auto_buffer struct buffer bytes = { 0 };
	enum entry_kind kind = 0;

	while (kind < ENTRY_KINDS && !text_equal(entry_kind_names[kind], json_text(entry, "kind")))
		kind++;
	if (kind == ENTRY_KINDS || !text)
		return;
	conversation_log_format(kind, text, &bytes);
	log_writer_write(conversation->log, STREAM_STDOUT, bytes.data, bytes.len);
	conversation->latest = kind;
	set_line(&record->last, prefix_for(kind, text), kind, text);
	if (kind == ENTRY_PROMPT)
		take_prompt(conversation->keeper, text, json_bool(entry, "first"));
}

static void take_skipped(struct conversation *conversation, const cJSON *batch)
{
	struct usage *usage = &conversation->keeper->record->usage;

	usage->skipped_records += MIN(MAX(json_int(batch, "skipped", 0), 0), INT32_MAX);
	if (json_get(batch, "unknown_format"))
		conversation->unknown_format = json_bool(batch, "unknown_format");
	if (conversation->warned ||
	    !(json_int(batch, "damaged", 0) || conversation->unknown_format))
		return;
	conversation->warned = true;
	report(conversation->keeper, "some of the agent's records are not understood, so its log "
				     "and usage may lack them");
}

static void take_batch(struct conversation *conversation, cJSON *batch)
{
	struct keeper *keeper = conversation->keeper;
	const cJSON *entry;

	conversation->has_batch = true;
	save_batch(conversation, batch);
	cJSON_ArrayForEach (entry, json_get(batch, "entries"))
		take_entry(conversation, entry);
	if (conversation_id_is_valid(json_text(batch, "id")))
		json_put_text(record_member(keeper), "id", json_text(batch, "id"));
	if (json_get(batch, "quota"))
		usage_set_quota(&keeper->record->usage, json_get(batch, "quota"));
	count_calls(conversation);
	take_skipped(conversation, batch);
	conversation->miscounts |= json_text(batch, "problem") != NULL;
	if (json_text(batch, "problem"))
		report(keeper, json_text(batch, "problem"));
	keeper_save(keeper);
}

/* A callback may ask for another, or cancel some. */
static void end_syncs(struct conversation *conversation, int64_t number)
{
	ev_timer_stop(conversation->keeper->loop, &conversation->sync_timeout);
	while (conversation->sync_count && conversation->syncs[0].number <= number) {
		struct sync sync = conversation->syncs[0];

		memmove(conversation->syncs, conversation->syncs + 1,
			--conversation->sync_count * sizeof(sync));
		sync.on_synced(sync.owner);
	}
	if (conversation->sync_count)
		timer_ensure(conversation->keeper->loop, &conversation->sync_timeout,
			     SYNC_TIMEOUT_S);
}

static void on_sync_timeout(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct conversation *conversation = timer->data;

	conversation->timed_out = true;
	end_syncs(conversation, conversation->last_sync);
}

static void send_sync(struct conversation *conversation)
{
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_int(json, "number", conversation->last_sync);
	channel_send_json(conversation->channel, READER_SYNC, json);
}

static void kill_reader(struct conversation *conversation)
{
	siginfo_t info;

	if (conversation->pidfd >= 0) {
		xpidfd_send_signal(conversation->pidfd, SIGKILL);
		waitid(P_PIDFD, conversation->pidfd, &info, WEXITED);
	}
	drop_fd(&conversation->pidfd);
	channel_free(take_ptr(&conversation->channel));
}

static void give_up(struct conversation *conversation, const char *why)
{
	auto_free char *problem = xasprintf("it is not read, and usage is not counted: %s", why);

	kill_reader(conversation);
	conversation->miscounts = true;
	report(conversation->keeper, problem);
	end_syncs(conversation, conversation->last_sync);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct conversation *conversation = owner;
	auto_json cJSON *json = frame_json(frame);
	struct error cause;

	if (frame->type == READER_BATCH && json) {
		take_batch(conversation, json);
	} else if (frame->type == READER_SYNCED) {
		conversation->timed_out = false;
		end_syncs(conversation, json_int(json, "number", 0));
	} else {
		frame_get_error(json, &cause);
		give_up(conversation, cause.text);
	}
}

static void start_reader(struct conversation *conversation);

static void on_close(void *owner)
{
	struct conversation *conversation = owner;

	kill_reader(conversation);
	if (conversation->starts < STARTS_MAX)
		start_reader(conversation);
	else
		give_up(conversation, READER_HELPER " ended unexpectedly");
}

static void start_reader(struct conversation *conversation)
{
	static const struct channel_events events = { on_frame, on_close, NULL };
	const int *handles = conversation->keeper->sandbox.handles;
	auto_pipe int ends[2] = { -1, -1 };
	pid_t pid = -1;

	conversation->starts++;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
		pid = libexec_start(
			conversation->program, READER_HELPER,
			(int[]){ ends[1], handles[HANDLE_USERNS], handles[HANDLE_MOUNTNS] },
			READER_FD_END - READER_FD_KEEPER, (char *[]){ "TZ=UTC0", NULL });
	if (pid < 0) {
		give_up(conversation, strerror(errno));
		return;
	}
	conversation->pidfd = xpidfd_open(pid);
	conversation->channel =
		channel_new(conversation->keeper->loop, take_fd(&ends[0]), &events, conversation);
	json_put(conversation->setup, "cursor",
		 cJSON_Duplicate(json_get(conversation->state, "cursor"), true)
			 ?: cJSON_CreateNull());
	channel_send_json(conversation->channel, READER_SETUP, conversation->setup);
	if (conversation->sync_count)
		send_sync(conversation);
}

/* Without its state, a session counts from now on, under numbers that it cannot have used. */
static void load_state(struct conversation *conversation)
{
	struct keeper *keeper = conversation->keeper;
	struct error err;

	conversation->state = json_load(keeper->session->dir, STATE_FILE, STATE_VERSION, &err);
	if (conversation->state) {
		/* Another session may have continued its files since. */
		if (json_bool(conversation->state, "complete"))
			json_put_int(conversation->state, "since_ms", keeper->record->started_ms);
		if (json_text(conversation->setup, "shared_dir"))
			cJSON_DeleteItemFromObject(conversation->state, "cursor");
	} else {
		conversation->state = cJSON_CreateObject();
		if (err.code != ENOENT || keeper->record->usage.has_tokens) {
			json_put_int(conversation->state, "next_call", keeper->record->started_ms);
			json_put_int(conversation->state, "since_ms", keeper->record->started_ms);
		}
	}
	if (json_bool(conversation->state, "complete"))
		save_state(conversation, false);
	json_put_int(conversation->setup, "since_ms",
		     MAX(json_int(conversation->state, "since_ms", 0),
			 json_int(conversation->setup, "since_ms", 0)));
}

int conversation_prepare(struct keeper *keeper, struct error *err)
{
	const char *prompt = keeper->request->agent.prompt;
	auto_json cJSON *setup = reader_setup_build(keeper->policy, keeper->record);

	if (prompt && !keeper->record->task)
		set_line(&keeper->record->task, "", ENTRY_PROMPT, prompt);
	if (!setup)
		return 0;

	struct conversation *conversation = keeper->conversation = xmalloc(sizeof(*conversation));

	*conversation = (struct conversation){ keeper,
					       take_ptr(&setup),
					       .program = -1,
					       .pidfd = -1,
					       .log_dir = -1,
					       .latest = ENTRY_KINDS,
					       .sync_timeout.data = conversation };
	ev_init(&conversation->sync_timeout, on_sync_timeout);
	if ((conversation->program = libexec_open(READER_HELPER, err)) < 0 ||
	    (conversation->log_dir = conversation_log_open(keeper->session->dir, err)) < 0)
		return -1;
	conversation->log = log_writer_new(conversation->log_dir, keeper->request->log_size);
	load_state(conversation);
	json_put_bool(record_member(keeper), "full_screen",
		      keeper->request->tty && reader_setup_is_full_screen(keeper->policy));
	return 0;
}

void conversation_start(struct keeper *keeper)
{
	if (!keeper->conversation)
		return;
	if (json_get(keeper->conversation->state, "calls"))
		count_calls(keeper->conversation);
	start_reader(keeper->conversation);
}

void conversation_end(struct keeper *keeper)
{
	if (!keeper->conversation)
		return;
	kill_reader(keeper->conversation);
	end_syncs(keeper->conversation, INT64_MAX);
}

static void on_finished(void *owner)
{
	struct conversation *conversation = owner;

	if (conversation->timed_out)
		report(conversation->keeper, "the rest of it is read when the session next starts");
	else if (conversation->channel)
		save_state(conversation, true);
	kill_reader(conversation);
	conversation->after_finish(conversation->keeper);
}

void conversation_finish(struct keeper *keeper, void (*next)(struct keeper *keeper))
{
	if (!keeper->conversation) {
		next(keeper);
		return;
	}
	keeper->conversation->after_finish = next;
	conversation_sync(keeper, on_finished, keeper->conversation);
}

void conversation_sync(struct keeper *keeper, void (*on_synced)(void *owner), void *owner)
{
	struct conversation *conversation = keeper->conversation;

	if (!conversation || !conversation->channel) {
		on_synced(owner);
		return;
	}
	conversation->syncs =
		xrealloc(conversation->syncs, (conversation->sync_count + 1) * sizeof(struct sync));
	conversation->syncs[conversation->sync_count++] =
		(struct sync){ ++conversation->last_sync, on_synced, owner };
	timer_ensure(keeper->loop, &conversation->sync_timeout, SYNC_TIMEOUT_S);
	/* A reader that takes no requests gets no more. */
	if (!channel_backlog(conversation->channel))
		send_sync(conversation);
}

enum entry_kind conversation_latest(const struct keeper *keeper)
{
	return keeper->conversation ? keeper->conversation->latest : ENTRY_KINDS;
}

bool conversation_is_counting(const struct keeper *keeper)
{
	const struct conversation *conversation = keeper->conversation;

	return !conversation || !(conversation->miscounts || conversation->unknown_format);
}

bool conversation_is_behind(const struct keeper *keeper)
{
	return keeper->conversation && keeper->conversation->channel &&
	       keeper->conversation->timed_out;
}

bool conversation_is_recorded(const struct keeper *keeper)
{
	return keeper->conversation && keeper->conversation->has_batch;
}
