/* session_copy.c - both ends of the requests that follow a keeper's "copy". */
#include "sessions/transfer/session_copy.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "sessions/transfer/transfer_path.h"

int session_copy_start(int sock, const char *what, bool ended, struct error *err)
{
	cJSON *request = keeper_client_request("copy");

	json_put_text(request, "what", what);
	json_put_bool(request, "ended", ended);

	auto_json cJSON *reply = keeper_client_call(sock, request, KEEPER_TIMEOUT_MS, err);

	return reply ? 0 : -1;
}

int session_copy_connect(const struct session *session, const char *what, bool ended,
			 struct error *err)
{
	auto_fd int sock = keeper_client_connect(session, err);

	return sock < 0 || session_copy_start(sock, what, ended, err) < 0 ? -1 : take_fd(&sock);
}

int session_copy_put(struct transfer *transfer, int fd, const char *from, const char *to,
		     bool several, struct error *err)
{
	auto_json cJSON *request = cJSON_CreateObject();
	auto_free char *name = transfer_source_name(from);

	json_put_text(request, "put", to);
	json_put_text(request, "name", name);
	json_put_bool(request, "several", several);
	if (transfer_write_json(transfer, FRAME_REQUEST, request, err) < 0)
		return -1;
	return transfer_send(transfer, fd, from, err);
}

int session_copy_get(struct transfer *transfer, const char *from, const char *to, bool several,
		     struct error *err)
{
	auto_target struct transfer_target target = { .dir = -1 };
	auto_json cJSON *request = cJSON_CreateObject();
	auto_free char *name = transfer_source_name(text_equal(from, "~") ? "" : from);

	json_put_text(request, "get", from);
	if (transfer_open_target(SIDE_HOST, to, name, several, &target, err) < 0 ||
	    transfer_write_json(transfer, FRAME_REQUEST, request, err) < 0)
		return -1;
	return transfer_receive(transfer, &target, err);
}

int session_copy_is_shared(struct transfer *transfer, int fd, const char *path, struct error *err)
{
	auto_json cJSON *request = cJSON_CreateObject();
	struct stat st;

	json_put_text(request, "identify", path);
	if (fstat(fd, &st) < 0)
		return fail(err, errno, "read %s", path);
	if (transfer_write_json(transfer, FRAME_REQUEST, request, err) < 0)
		return -1;

	auto_json cJSON *reply = transfer_read_json(transfer, FRAME_REPLY, err);
	auto_free char *identity = transfer_identity(&st);

	return reply ? text_equal(identity, json_text(reply, "identity")) : -1;
}

static char *locate(const struct copy_server *server, const char *path)
{
	if (text_equal(path, "~") || skip_prefix(path, "~/"))
		return xasprintf("%s%s", server->home, path + 1);
	return *path == '/' ? xstrdup(path) : path_join(server->workdir, path);
}

/* Judges a path by the nearest folder that exists, since the rest may be what is gone. */
static int check_lasting(const struct copy_server *server, const char *path, struct error *err)
{
	auto_free char *folder = path_resolve("/", path);
	struct stat st, temporary;

	while (strlen(folder) > 1 && (stat(folder, &st) < 0 || !S_ISDIR(st.st_mode))) {
		auto_free char *below = folder;

		folder = path_parent(below);
	}
	strlist_each (dir, &server->temporary) {
		if (stat(folder, &st) < 0 || stat(dir, &temporary) < 0 ||
		    st.st_dev != temporary.st_dev)
			continue;
		fail(err, 0, "%s is there only while the session runs", path);
		return fail_hint(err, "an ended session still has its project, home and volumes");
	}
	return 0;
}

static int serve_put(struct transfer *transfer, const char *path, const cJSON *request,
		     struct error *err)
{
	auto_target struct transfer_target target = { .dir = -1 };

	if (transfer_open_target(SIDE_SESSION, path, json_text(request, "name") ?: ".",
				 json_bool(request, "several"), &target, err) < 0)
		return -1;
	return transfer_receive(transfer, &target, err);
}

static int serve_get(struct transfer *transfer, const char *path, struct error *err)
{
	auto_fd int fd = transfer_open_source(SIDE_SESSION, path, err);

	return fd < 0 ? -1 : transfer_send(transfer, fd, path, err);
}

static int serve_identify(struct transfer *transfer, const char *path, struct error *err)
{
	auto_json cJSON *reply = cJSON_CreateObject();
	struct stat st;
	auto_free char *identity = stat(path, &st) == 0 ? transfer_identity(&st) : NULL;

	json_put_text(reply, "identity", identity);
	return transfer_write_json(transfer, FRAME_REPLY, reply, err);
}

static int serve_request(struct transfer *transfer, const struct copy_server *server,
			 struct error *err)
{
	auto_json cJSON *request = transfer_read_json(transfer, FRAME_REQUEST, err);
	const char *put = json_text(request, "put"), *get = json_text(request, "get");
	const char *typed = put ?: get ?: json_text(request, "identify");

	if (!typed)
		return request ? transfer_fail_protocol(err) : -1;

	auto_free char *path = locate(server, typed);

	if (check_lasting(server, path, err) < 0)
		return -1;
	strlist_done(&transfer->skipped);
	transfer->skipped = (struct strlist){ 0 };
	transfer->skipped_count = 0;
	return put   ? serve_put(transfer, path, request, err)
	       : get ? serve_get(transfer, path, err)
		     : serve_identify(transfer, path, err);
}

int session_copy_serve(int sock, const struct copy_server *server)
{
	auto_transfer struct transfer transfer = { .sock = sock };
	struct error err = { 0 };

	if (frame_send_json(sock, FRAME_REPLY, NULL, &err) == 0)
		while (serve_request(&transfer, server, &err) == 0)
			;

	/* To a client that has left, this goes nowhere. */
	auto_json cJSON *json = frame_put_error(&err);

	return frame_send_json(sock, FRAME_ERROR, json, &err);
}
