/* decision.h - decide whether one request passes, is held for a person, or is refused. */
#pragma once

#include "sessions/gateway/helper/http/git_push.h"
#include "sessions/gateway/helper/http/http_request.h"
#include "sessions/gateway/helper/http/http_secret.h"
#include "sessions/network/request_rules.h"

/* What the requests of one connection are decided by. */
struct decision_basis {
	const char *host; /* that every request must name */
	int port;
	bool websockets; /* whether Upgrade requests are allowed */
	struct http_secrets secrets;
	const struct request_rules *rules;  /* or NULL */
	const struct strlist *placeholders; /* of every secret; needed with `rules` */
};

/* Starts zeroed. Its texts are safe on a terminal, except `target`. */
struct decision {
	bool needs_content; /* decide again with more of the body; ignore the rest */
	enum request_action action;
	bool failed_check; /* it is denied whatever the rules for methods and paths say */
	char *reason;      /* why it is denied */
	char *target;      /* to send instead of the request's own, or NULL */
	char *path;
	char *summary;    /* what it would do, if it does not pass */
	char *repository; /* HOST/PATH, if it is a push */
	struct git_push push;
	bool is_fetch; /* by git */
	bool wants_json;
};

void decision_make(struct decision *decision, const struct decision_basis *basis,
		   const struct http_request *request);
void decision_done(struct decision *decision);

#define auto_decision __attribute__((cleanup(decision_done)))

/* Whether its refusal is a report of git's, which git reads only after sending all of the body. */
bool decision_is_reported_by_git(const struct decision *decision);
/* Whether it is the empty push that git sends before a large one. */
bool decision_is_probe(const struct decision *decision);
/* Appends the body of its refusal, in the form that the client shows. Returns the media type. */
const char *decision_write_refusal(const struct decision *decision, struct buffer *out);
/* Adds what the keeper is told; see GATEWAY_REQUEST. */
void decision_describe(const struct decision *decision, cJSON *json);
