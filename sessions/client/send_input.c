/*
 * send_input.c - the client side of `send`: type text and keys into a session's pty.
 *
 * An agent reads a fast burst of keys as a paste, and an Enter inside it as a line break. So its
 * prompt goes as a real paste, and Enter follows after a pause. Other programs get keys, since an
 * editor would insert a pasted command.
 *
 * An agent's menu takes a letter or Enter as its answer: the "p" of "stop" approves a command in
 * Codex. So each request names the question that it may answer, if any, and the keeper compares
 * that with the terminal before it writes. A question can still appear after that check, so an
 * agent's prompt is left to the keeper: see prompt_queue.c.
 */
#include "sessions/client/send_input.h"

#include <ctype.h>
#include <poll.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "sessions/profiles/profile.h"
#include "sessions/terminal/input/keys.h"

#define CHUNK (32 << 10)
#define AGENT_PAUSE_MS 500
#define EDITOR_PAUSE_MS 50

/* In place of a number from `agent_state_question`: type even if there is a question. */
#define ANY_QUESTION (-1)

struct sender {
	const struct session *session;
	int sock;
	bool keeper_checks; /* it knows the "question" member */
};

/* `agent_state_question`, read from the record. An unreadable record counts as blocked. */
static int64_t recorded_question(const struct session *session)
{
	struct record record = { 0 };
	struct error ignored;
	bool blocked =
		record_load(session->dir, &record, &ignored) < 0 || record.state == STATE_BLOCKED;

	record_done(&record);
	return blocked;
}

static int fail_asking(const struct session *session, const char *outcome, struct error *err)
{
	const char *name = session->record.name;

	fail(err, 0, "it is asking a question; %s", outcome);
	return fail_hint(
		err,
		"use 'agenttop answer %s approve' or deny, or one key: 'agenttop send %s "
		"--key esc'. --when-idle keeps the text for later; --force types it, but a "
		"menu may take any of its letters as an answer",
		name, name);
}

/* Frees `request`. Fails with `outcome` if the program asks anything but `question`. */
static int send_request(const struct sender *sender, cJSON *request, int64_t question,
			const char *outcome, struct error *err)
{
	auto_json cJSON *owned = request;

	if (question != ANY_QUESTION)
		json_put_int(request, "question", question);
	if (sender->keeper_checks || question != 0 || !recorded_question(sender->session)) {
		auto_json cJSON *reply =
			keeper_client_call(sender->sock, take_ptr(&owned), -1, err);

		if (!reply || !json_bool(reply, "refused"))
			return reply ? 0 : -1;
	}
	return fail_asking(sender->session, outcome, err);
}

/* A JSON string cannot hold NUL, so text travels as the list of pieces between NULs. */
static cJSON *text_request(const char *bytes, size_t len)
{
	auto_strlist struct strlist parts = { 0 };
	cJSON *request = keeper_client_request("send");

	for (size_t at = 0; at <= len; at += strlen(parts.items[parts.count - 1]) + 1)
		strlist_adopt(&parts, xstrndup(bytes + at, len - at));
	json_put_strings(request, "text", &parts);
	return request;
}

static int send_text(const struct sender *sender, const struct typing *typing, bool paste,
		     int64_t question, struct error *err)
{
	auto_buffer struct buffer text = { 0 };

	buffer_add_text(&text, paste ? KEYS_PASTE_START : "");
	buffer_add(&text, typing->text, typing->len);
	buffer_add_text(&text, paste ? KEYS_PASTE_END : "");
	/* Always finish a paste, or the program would read all later keys as part of it. */
	for (size_t at = 0; at < text.len; at += CHUNK)
		if (send_request(sender, text_request(text.data + at, MIN(text.len - at, CHUNK)),
				 paste && at ? ANY_QUESTION : question,
				 at ? "only part of the text was typed" : "nothing was typed",
				 err) < 0)
			return -1;
	return 0;
}

static int send_keys(const struct sender *sender, const struct typing *typing, int64_t question,
		     struct error *err)
{
	cJSON *request = keeper_client_request("send");

	if (typing->keys)
		json_put_strings(request, "keys", typing->keys);
	json_put_bool(request, "enter", typing->enter);
	return send_request(sender, request, question,
			    typing->enter ? "the text was typed, but not Enter"
					  : "the text was typed, but not the keys",
			    err);
}

static bool runs_builtin_agent(const struct session *session)
{
	struct error ignored;
	auto_json cJSON *stored = json_load(session->dir, LAUNCH_FILE, LAUNCH_VERSION, &ignored);
	const char *profile = json_text(json_get(stored, "request"), "agent.profile");
	const struct strlist *command = &session->record.command;

	return (profile && profile_is_builtin(profile)) ||
	       (command->count && profile_is_builtin(command->items[0]));
}

/* `program` is the keeper's reply. A dialog needs keys, and an ESC could end the paste early. */
static bool should_paste(const struct session *session, const struct typing *typing,
			 const cJSON *program)
{
	if (!typing->enter || !typing->len || !json_bool(program, "pastes") ||
	    memchr(typing->text, ESC, typing->len))
		return false;
	return memchr(typing->text, '\n', typing->len) ||
	       (json_bool(program, "agent") && session->record.state != STATE_BLOCKED);
}

static bool has_keys(const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (iscntrl((unsigned char)text[i]) && text[i] != '\n' && text[i] != '\t' &&
		    !(text[i] == '\r' && i + 1 < len && text[i + 1] == '\n'))
			return true;
	return false;
}

int send_input_check_prompt(const char *text, size_t len, struct error *err)
{
	if (!len)
		return fail_usage(err, "the prompt is empty");
	if (len > SEND_PROMPT_MAX)
		return fail(err, 0, "the prompt is longer than %s; nothing was typed",
			    units_size(SEND_PROMPT_MAX).text);
	if (!has_keys(text, len))
		return 0;
	fail(err, 0,
	     "the text has control characters, which a menu would take as keys; nothing was typed");
	return fail_hint(err, "remove them, or press keys with --key");
}

static int send_prompt(const struct sender *sender, const struct typing *typing, struct error *err)
{
	if (send_input_check_prompt(typing->text, typing->len, err) < 0)
		return -1;

	auto_free char *text = xstrndup(typing->text, typing->len);
	cJSON *request = keeper_client_request("prompt");

	json_put_text(request, "text", text);
	json_put_bool(request, "when_idle", typing->when_idle);

	auto_json cJSON *reply = keeper_client_call(sender->sock, request, -1, err);

	if (json_bool(reply, "refused"))
		return fail_asking(sender->session, "nothing was typed", err);
	return reply ? json_bool(reply, "queued") : -1;
}

static size_t count_enters(const struct typing *typing)
{
	size_t count = typing->enter;

	for (size_t i = 0; typing->keys && i < typing->keys->count; i++) {
		auto_buffer struct buffer bytes = { 0 };
		struct error ignored;

		keys_encode(NULL, typing->keys->items[i], &bytes, &ignored);
		count += text_equal(bytes.data, "\r");
	}
	return count;
}

/* Text for a built-in agent that asks nothing now. In a turn, it may do so at any moment. */
static int send_to_agent(const struct sender *sender, const struct typing *typing,
			 struct error *err)
{
	size_t enters = count_enters(typing);
	size_t presses = typing->enter + (typing->keys ? typing->keys->count : 0);

	if (enters == 1 && presses == 1)
		return send_prompt(sender, typing, err);
	if (enters) {
		fail(err, 0,
		     "it is in a turn, so Enter could answer a question; nothing was typed");
		return fail_hint(err, "send the text with --enter alone, or add --force");
	}
	if (send_input_check_prompt(typing->text, typing->len, err) < 0 ||
	    send_text(sender, typing, true, 0, err) < 0)
		return -1;
	return presses ? send_keys(sender, typing, 0, err) : 0;
}

/* Between turns, only a plain prompt needs the keeper. One control key answers nothing. */
static bool needs_care(const struct typing *typing, const cJSON *program)
{
	bool plain = !has_keys(typing->text, typing->len);

	if (!json_bool(program, "prompts") || json_int(program, "question", 0))
		return false;
	if (json_bool(program, "in_turn"))
		return plain || typing->len > 1 || *typing->text == '\r' || count_enters(typing);
	return plain && typing->len <= SEND_PROMPT_MAX && typing->enter &&
	       !(typing->keys && typing->keys->count);
}

static int encode_keys(const struct strlist *keys, const struct terminal *term, struct buffer *out,
		       struct error *err)
{
	strlist_each (name, keys)
		if (keys_encode(term, name, out, err) < 0)
			return -1;
	return 0;
}

int send_input_write(const struct session *session, const struct typing *typing, struct error *err)
{
	auto_buffer struct buffer ignored = { 0 };

	if (typing->keys && encode_keys(typing->keys, NULL, &ignored, err) < 0)
		return -1;

	auto_fd int sock = keeper_client_connect(session, err);
	auto_json cJSON *program = sock < 0
					   ? NULL
					   : keeper_client_call(sock, keeper_client_request("send"),
								KEEPER_TIMEOUT_MS, err);

	if (!program)
		return -1;

	struct sender sender = { session, sock, json_get(program, "question") != NULL };
	int64_t for_text = ANY_QUESTION, for_keys = ANY_QUESTION;
	/* Such as an agent that was started in a shell. */
	bool has_menu = json_bool(program, "pastes") && json_int(program, "question", 0);
	uint32_t character;

	if (typing->when_idle)
		return send_prompt(&sender, typing, err);
	if (typing->len && !typing->force && (has_menu || runs_builtin_agent(session))) {
		if (text_equal(session->record.state_source, "budget"))
			return fail(err, 0, "%s; nothing was typed",
				    session->record.asking ?: "it is held");
		if (needs_care(typing, program))
			return send_to_agent(&sender, typing, err);
		/* One character is an answer, but not to a question that nobody can have seen. */
		if (text_decode(typing->text, typing->len, &character) < typing->len ||
		    (json_bool(program, "unseen") && json_int(program, "question", 0)))
			for_text = for_keys = 0;
		else
			for_keys = json_int(program, "question", recorded_question(session));
	}
	if (send_text(&sender, typing, should_paste(session, typing, program), for_text, err) < 0)
		return -1;
	if (!typing->enter && !(typing->keys && typing->keys->count))
		return 0;
	if (typing->len && json_bool(program, "pastes"))
		poll(NULL, 0, json_bool(program, "agent") ? AGENT_PAUSE_MS : EDITOR_PAUSE_MS);
	return send_keys(&sender, typing, for_keys, err);
}

int send_input_decode(const cJSON *request, const struct terminal *term, struct buffer *out,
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
