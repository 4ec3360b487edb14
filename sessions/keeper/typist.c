/*
 * typist.c - submit text so that agents and plain programs both take it.
 *
 * An agent reads a fast burst of keys as a paste, and an Enter inside it as a line break. So its
 * prompt goes as a real paste, and Enter follows after a pause. Other programs get keys, since an
 * editor would insert a pasted command.
 */
#include "sessions/keeper/typist.h"

#include <poll.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/client.h"
#include "sessions/terminal/keys.h"

#define PIECE (32 << 10)
#define AGENT_PAUSE_MS 500
#define EDITOR_PAUSE_MS 50

/* A JSON string cannot hold NUL, so text travels as the list of pieces between NULs. */
static int send_piece(int sock, const char *bytes, size_t len, struct error *err)
{
	auto_strlist struct strlist parts = { 0 };
	cJSON *request = client_request("send");

	for (size_t at = 0; at <= len; at += strlen(parts.items[parts.count - 1]) + 1)
		strlist_adopt(&parts, xstrndup(bytes + at, len - at));
	json_put_strings(request, "text", &parts);

	auto_json cJSON *reply = client_call(sock, request, -1, err);

	return reply ? 0 : -1;
}

static int send_text(int sock, const struct typing *typing, bool paste, struct error *err)
{
	auto_buffer struct buffer text = { 0 };

	buffer_add_text(&text, paste ? KEYS_PASTE_START : "");
	buffer_add(&text, typing->text, typing->len);
	buffer_add_text(&text, paste ? KEYS_PASTE_END : "");
	for (size_t at = 0; at < text.len; at += PIECE)
		if (send_piece(sock, text.data + at, MIN(text.len - at, PIECE), err) < 0)
			return -1;
	return 0;
}

static int send_keys(int sock, const struct typing *typing, struct error *err)
{
	cJSON *request = client_request("send");

	if (typing->keys)
		json_put_strings(request, "keys", typing->keys);
	json_put_bool(request, "enter", typing->enter);

	auto_json cJSON *reply = client_call(sock, request, -1, err);

	return reply ? 0 : -1;
}

/* `manner` is the keeper's reply. A dialog wants keys, and an ESC could end the paste early. */
static bool should_paste(const struct session *session, const struct typing *typing,
			 const cJSON *manner)
{
	if (!typing->enter || !typing->len || !json_bool(manner, "pastes") ||
	    memchr(typing->text, ESC, typing->len))
		return false;
	return memchr(typing->text, '\n', typing->len) ||
	       (json_bool(manner, "agent") && session->record.state != STATE_BLOCKED);
}

static int encode_keys(const struct strlist *keys, const struct terminal *term, struct buffer *out,
		       struct error *err)
{
	strlist_each (name, keys)
		if (keys_encode(term, name, out, err) < 0)
			return -1;
	return 0;
}

int typist_send(const struct session *session, const struct typing *typing, struct error *err)
{
	auto_buffer struct buffer ignored = { 0 };

	if (typing->keys && encode_keys(typing->keys, NULL, &ignored, err) < 0)
		return -1;

	auto_fd int sock = client_connect(session, err);
	auto_json cJSON *manner =
		sock < 0 ? NULL
			 : client_call(sock, client_request("send"), CLIENT_PATIENCE_MS, err);

	if (!manner || send_text(sock, typing, should_paste(session, typing, manner), err) < 0)
		return -1;
	if (!typing->enter && !(typing->keys && typing->keys->count))
		return 0;
	if (typing->len && json_bool(manner, "pastes"))
		poll(NULL, 0, json_bool(manner, "agent") ? AGENT_PAUSE_MS : EDITOR_PAUSE_MS);
	return send_keys(sock, typing, err);
}

int typist_decode(const cJSON *request, const struct terminal *term, struct buffer *out,
		  struct error *err)
{
	auto_strlist struct strlist parts = { 0 }, keys = { 0 };

	json_strings(request, "text", &parts);
	json_strings(request, "keys", &keys);
	for (size_t i = 0; i < parts.count; i++)
		buffer_add(out, parts.items[i], strlen(parts.items[i]) + (i + 1 < parts.count));
	if (encode_keys(&keys, term, out, err) < 0)
		return -1;
	if (json_bool(request, "enter"))
		buffer_add_byte(out, '\r');
	return 0;
}
