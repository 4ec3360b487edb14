/* keeper_client.c - make requests on a keeper's control socket. Each end checks the other's uid. */
#include "core/control/keeper_client.h"

#include <poll.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/socket.h"
#include "core/base/units.h"

/* The time that a keeper has to reply to a request that it took at the last moment. */
#define REPLY_MS 1000

static struct ucred peer_of(int sock)
{
	struct ucred peer = { .uid = (uid_t)-1 };
	socklen_t size = sizeof(peer);

	getsockopt(sock, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	return peer;
}

int control_listen(int dir, struct error *err)
{
	int sock = socket_listen(dir, CONTROL_SOCKET, SOCK_NONBLOCK);

	return sock < 0 ? fail(err, errno, "create the control socket") : sock;
}

int control_accept(int listener)
{
	auto_fd int sock = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (sock >= 0 && peer_of(sock).uid != geteuid()) {
		errno = EACCES;
		return -1;
	}
	return take_fd(&sock);
}

int keeper_client_try_connect(int dir, struct error *err)
{
	auto_fd int sock = socket_connect(dir, CONTROL_SOCKET, SOCK_NONBLOCK);

	if (sock < 0 || fcntl(sock, F_SETFL, 0) < 0)
		return fail(err, errno, "connect to the keeper");
	if (peer_of(sock).uid != geteuid())
		return fail(err, 0, "connect to the keeper: it belongs to another user");
	return take_fd(&sock);
}

int keeper_client_connect(const struct session *session, struct error *err)
{
	int64_t deadline_ms = units_monotonic_ms() + KEEPER_TIMEOUT_MS;

	for (;;) {
		int sock = keeper_client_try_connect(session->dir, err);

		if (sock >= 0)
			return sock;
		if (!registry_is_alive(session->dir)) {
			fail(err, 0, "session %s has ended", session->record.name);
			err->code = ESRCH;
			return -1;
		}
		if ((err->code != ENOENT && err->code != ECONNREFUSED && err->code != EAGAIN) ||
		    units_monotonic_ms() > deadline_ms)
			return fail_while(err, "reach session %s", session->record.name);
		poll(NULL, 0, 2);
	}
}

pid_t keeper_client_pid(int sock)
{
	return peer_of(sock).pid;
}

cJSON *keeper_client_request(const char *name)
{
	cJSON *request = cJSON_CreateObject();

	json_put_text(request, "request", name);
	return request;
}

static int receive(int sock, int timeout_ms, struct buffer *store, struct frame *frame,
		   struct error *err)
{
	struct pollfd readable = { .fd = sock, .events = POLLIN };

	if (timeout_ms >= 0 && TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms)) == 0)
		return fail(err, ETIMEDOUT, "wait for the keeper");
	return frame_receive(sock, store, frame, err) < 0
		       ? fail_while(err, "read the keeper's reply")
		       : 0;
}

cJSON *keeper_client_reply(int sock, int timeout_ms, struct error *err)
{
	auto_buffer struct buffer store = { 0 };
	struct frame frame;

	if (receive(sock, timeout_ms, &store, &frame, err) < 0)
		return NULL;

	auto_json cJSON *json = frame_json(&frame);

	if (frame.type == FRAME_REPLY && json)
		return take_ptr(&json);
	if (frame.type == FRAME_ERROR)
		frame_get_error(json, err);
	else
		fail(err, EPROTO, "read the keeper's reply");
	return NULL;
}

cJSON *keeper_client_call(int sock, cJSON *request, int timeout_ms, struct error *err)
{
	auto_json cJSON *owned = request;

	if (frame_send_json(sock, FRAME_REQUEST, owned, err) < 0) {
		fail_while(err, "send a request to the keeper");
		return NULL;
	}
	return keeper_client_reply(sock, timeout_ms, err);
}

cJSON *keeper_client_ask(const struct session *session, cJSON *request, struct error *err)
{
	auto_json cJSON *owned = request;
	auto_fd int sock = keeper_client_connect(session, err);

	if (sock < 0)
		return NULL;
	json_put_int(owned, "expires_ms", units_monotonic_ms() + KEEPER_TIMEOUT_MS - REPLY_MS);

	cJSON *reply = keeper_client_call(sock, take_ptr(&owned), KEEPER_TIMEOUT_MS, err);

	if (!reply && err->code == ETIMEDOUT)
		fail_hint(err, "if it is suspended, 'kill -CONT %d' resumes it",
			  keeper_client_pid(sock));
	return reply;
}

int keeper_client_watch_exit(int dir)
{
	struct error ignored;
	auto_fd int sock = keeper_client_try_connect(dir, &ignored);
	auto_json cJSON *request = keeper_client_request("wait");

	if (sock < 0 || frame_send_json(sock, FRAME_REQUEST, request, &ignored) < 0)
		return -1;
	return take_fd(&sock);
}

cJSON *keeper_client_read_exit(int sock, int timeout_ms)
{
	auto_buffer struct buffer store = { 0 };
	struct frame frame = { .type = FRAME_REPLY };
	struct error ignored;

	while (frame.type == FRAME_REPLY)
		if (sock < 0 || receive(sock, timeout_ms, &store, &frame, &ignored) < 0)
			return NULL;
	return frame.type == FRAME_EXIT ? frame_json(&frame) : NULL;
}

void keeper_client_print_notes(const cJSON *exit_report)
{
	auto_strlist struct strlist notes = { 0 };

	json_strings(exit_report, "notes", &notes);
	strlist_each (note, &notes)
		message_warning("%s", note);
	if (json_text(exit_report, "hint"))
		message_hint("%s", json_text(exit_report, "hint"));
}

int keeper_client_dismiss(struct session *session, enum attention_kind kind, const char *text,
			  struct error *err)
{
	if (registry_lock(session, err) == 0) {
		bool changed = record_clear(&session->record, kind, text);
		int result = changed ? record_save(session->dir, &session->record, err) : 0;

		drop_fd(&session->lock);
		return result;
	}
	if (err->code != EBUSY)
		return -1;

	cJSON *request = keeper_client_request("dismiss");

	json_put_text(request, "kind", attention_names[kind]);
	json_put_text(request, "text", text);

	auto_json cJSON *reply = keeper_client_ask(session, request, err);

	return reply ? 0 : -1;
}

int keeper_client_set_changes(struct session *session, const cJSON *counts, struct error *err)
{
	if (registry_lock(session, err) == 0) {
		record_set_changes(&session->record, counts);

		int result = record_save(session->dir, &session->record, err);

		drop_fd(&session->lock);
		return result;
	}
	if (err->code != EBUSY)
		return -1;

	cJSON *request = keeper_client_request("counts");

	json_put(request, "changes", cJSON_Duplicate(counts, true) ?: cJSON_CreateNull());

	auto_json cJSON *reply = keeper_client_ask(session, request, err);

	return reply ? 0 : -1;
}

void keeper_client_set_applied(const struct session *session, bool applied)
{
	cJSON *request = keeper_client_request("applied");
	struct error ignored;

	json_put_bool(request, "applied", applied);
	cJSON_Delete(keeper_client_ask(session, request, &ignored));
}
