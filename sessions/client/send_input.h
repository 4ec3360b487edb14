/* send_input.h - type text and keys into a session, as `send` does. */
#pragma once

#include "core/registry/registry.h"

struct typing {
	const char *text;
	size_t len;
	const struct strlist *keys; /* optional: names, typed after the text */
	bool enter;                 /* then Enter, which marks the session as working */
	bool force;                 /* even if a built-in agent is asking a question */
	bool when_idle;             /* the text and Enter, once the turn has ended */
};

/* Of a prompt that the keeper types. */
#define SEND_PROMPT_MAX (1 << 20)

/*
 * Returns once nearly all of it is written to the pty. With an unknown key, nothing is typed.
 * Without `force`, it fails rather than give a built-in agent's question more than one character of
 * text, or keys that follow text which was typed before the question.
 * Returns 1 if the keeper will type the text and Enter later, when the turn has ended.
 */
int send_input_write(const struct session *session, const struct typing *typing, struct error *err);

/* Whether the keeper can type this as one prompt: it is not too long, and has no keys in it. */
int send_input_check_prompt(const char *text, size_t len, struct error *err);

/* For the keeper: appends the bytes of a "send" request. */
struct terminal;
int send_input_decode(const cJSON *request, const struct terminal *term, struct buffer *out,
		      struct error *err);
