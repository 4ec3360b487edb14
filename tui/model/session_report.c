/* session_report.c - read a session's policy, processes, jobs' logs and events, for display. */
#include "tui/model/session_report.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/log/log_filter.h"
#include "core/log/log_reader.h"
#include "core/storage/storage.h"

#define COMMAND_MAX 400
#define TAIL_BYTES_MAX (64 << 10)
#define EVENTS_PER_SLICE 500
#define DETAILS_MAX 600

static bool is_stored(const char *host)
{
	for (int area = 0; area < STORAGE_CONFIG; area++) {
		auto_free char *path = storage_path(area, "");

		if (path_within(host, path))
			return true;
	}
	return false;
}

static void describe_mounts(cJSON *mounts)
{
	auto_free char *home = storage_user_home();
	cJSON *mount;

	cJSON_ArrayForEach (mount, mounts) {
		const char *host = json_text(mount, "host"), *guest = json_text(mount, "guest");

		if (!guest)
			continue;

		auto_free char *inside = path_shorten(guest, home), *shown = NULL;
		auto_free char *outside = host ? path_shorten(host, home) : NULL;

		if (host && is_stored(host))
			shown = xasprintf("%s (agenttop's, not your files)", inside);
		else if (host && !text_equal(host, guest))
			shown = xasprintf("%s (from %s)", inside, outside);
		json_put_text(mount, "shown", shown ?: inside);
	}
}

cJSON *session_report_policy(const char *name, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_json cJSON *launch =
		registry_find_named(name, &session, err) < 0
			? NULL
			: json_load(session.dir, LAUNCH_FILE, LAUNCH_VERSION, err);
	cJSON *policy =
		cJSON_DetachItemFromObject(json_get(launch, "policy"), "agent_sandbox_policy");

	if (launch && !policy)
		fail(err, 0, "No policy was saved.");
	describe_mounts(json_get(policy, "mounts"));
	describe_mounts(json_get(policy, "private_copies"));
	return policy;
}

cJSON *session_report_processes(const struct process_sample *sample, pid_t init)
{
	cJSON *list = cJSON_CreateArray();

	for (size_t i = 0, count = 0; init && i < sample->count; i++) {
		const struct process_info *process = &sample->items[i];

		if (process->pid != init &&
		    (process->init != init || ++count >= REPORT_PROCESSES_MAX))
			continue;

		cJSON *item = json_push_object(list);
		auto_free char *whole = process_usage_command(process->pid);
		auto_free char *command = text_excerpt(whole, COMMAND_MAX);

		json_put_int(item, "pid", process->pid);
		json_put_int(item, "parent", process->pid == init ? 0 : process->parent);
		json_put_text(item, "state", (char[]){ process->state, '\0' });
		json_put_int(item, "cpu", (int64_t)(process->cpu + 0.5));
		json_put_int(item, "bytes", (int64_t)process->bytes);
		json_put_text(item, "command", command);
	}
	return list;
}

char *session_report_job_tail(const char *name, const char *id, int lines)
{
	auto_free char *sub = xasprintf("sessions/%s/" JOBS_DIR "/%s", name, id);
	auto_free char *path = storage_path(STORAGE_STATE, sub);
	auto_fd int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct error ignored;
	auto_log_reader struct log_reader *reader =
		log_reader_open(dir, STREAM_BITS_PIPES, &ignored);
	struct log_filter filters[STREAMS] = { { .keeps_colour = true }, { .keeps_colour = true } };
	struct log_piece piece;
	struct buffer text = { 0 };

	if (!reader)
		return xstrdup("");

	struct log_cursor cursor = log_reader_end(reader);

	log_reader_back(reader, &cursor, lines, TAIL_BYTES_MAX, &ignored);
	while (log_reader_next(reader, &cursor, &piece, &ignored) > 0)
		log_filter_add(&filters[piece.stream], piece.bytes, piece.len, &text);
	return buffer_take(&text);
}

void event_report_init(struct event_report *report, const char *name)
{
	*report = (struct event_report){ xstrdup(name), audit_log_reader_new(), cJSON_CreateArray(),
					 0 };
}

void event_report_done(struct event_report *report)
{
	free(report->name);
	audit_log_reader_free(report->reader);
	cJSON_Delete(report->events);
	*report = (struct event_report){ 0 };
}

static char *describe_data(const cJSON *data)
{
	auto_buffer struct buffer text = { 0 };
	const cJSON *member;

	cJSON_ArrayForEach (member, data) {
		auto_free char *packed = json_to_string(member);

		if (member->string && !cJSON_IsNull(member) && !cJSON_IsFalse(member))
			buffer_printf(&text, "%s=%.200s  ", member->string,
				      cJSON_IsString(member) ? member->valuestring : packed);
	}
	return text_excerpt(buffer_text(&text), DETAILS_MAX);
}

static void add_event(struct event_report *report, const cJSON *event)
{
	cJSON *item = json_push_object(report->events);
	auto_free char *details = describe_data(json_get(event, "data"));

	json_put_text(item, "timestamp", json_text(event, "timestamp"));
	json_put_text(item, "event", json_text(event, "event"));
	json_put_text(item, "details", details);
	if (report->count == REPORT_EVENTS_MAX)
		cJSON_DeleteItemFromArray(report->events, 0);
	else
		report->count++;
}

bool event_report_step(struct event_report *report)
{
	for (int i = 0; i < EVENTS_PER_SLICE; i++) {
		auto_json cJSON *event = audit_log_next(report->reader);

		if (!event)
			return true;
		if (text_equal(json_text(event, "session"), report->name))
			add_event(report, event);
	}
	return false;
}
