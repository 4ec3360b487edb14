/*
 * http.c - check and forward the HTTP/1 requests and responses of one connection.
 *
 * The client is hostile, and the server may parse loosely. Heads are serialised again from the
 * parsed fields, so the server reads only what was checked. No byte is forwarded unparsed unless
 * the server has accepted an Upgrade. Secrets are inserted only into request headers. No byte of a
 * request is forwarded before decision.c has let it pass.
 */
#include "sessions/gateway/helper/http/http.h"

#include <string.h>

#include "core/base/text.h"

/* How to read the response to a request. */
enum {
	AWAIT_BODY,
	AWAIT_HEAD_ONLY,
	AWAIT_UPGRADE
};

void http_refuse(struct http *http, int status, const char *text)
{
	if (http->refusal)
		return;
	http->refusal = xstrdup(text);
	http->refusal_status = status;
	http->wanted = NULL;
}

static bool refuse(struct http *http, int status, const struct error *why)
{
	const char *what = status == 502 ? "a response from" : "a request to";
	auto_free char *text = xasprintf("refused %s %s: %s", what, http->basis.host, why->text);

	http_refuse(http, status, text);
	return true;
}

/* These protocols would carry requests whose hosts cannot be checked. Upgrade is optional. */
static void drop_upgrade_to_http(struct http_head *head)
{
	static const char *const tunnels[] = { "h2", "HTTP/", "TLS" };
	const char *protocols = NULL;
	bool drop = http_head_find(head, "Upgrade", &protocols) > 1;

	for (size_t i = 0; protocols && i < ARRAY_LEN(tunnels); i++)
		drop |= strcasestr(protocols, tunnels[i]) != NULL;
	if (drop)
		http_head_remove(head, "Upgrade");
}

/* Stops early if a secret's value is needed, or if the head exceeds its limit. */
static void write_request(struct http *http, const struct http_head *head, const char *target,
			  struct buffer *out)
{
	/* The response to TRACE echoes the request in its body, which is not redacted. */
	bool echoed = !strcasecmp(head->method, "TRACE") || !strcasecmp(head->method, "TRACK");
	const struct http_secrets none = { 0 };

	buffer_printf(out, "%s %s HTTP/1.%d\r\n", head->method, target, head->minor);
	for (size_t i = 0; i < head->count && !http->wanted && out->len <= HTTP_EXPANDED_HEAD_MAX;
	     i++) {
		buffer_printf(out, "%s: ", head->fields[i].name);
		http->wanted = http_secret_insert(echoed ? &none : &http->basis.secrets,
						  &head->fields[i], out);
		buffer_add_text(out, "\r\n");
	}
	buffer_add_text(out, "\r\n");
}

static void write_fields(const struct http_secrets *secrets, const struct http_head *head,
			 struct buffer *out)
{
	for (size_t i = 0; i < head->count; i++) {
		const struct http_field *field = &head->fields[i];

		buffer_printf(out, "%s: ", field->name);
		if (strcasecmp(field->name, "Content-Length") == 0)
			buffer_add_text(out, field->value); /* even if a secret is a few digits */
		else
			http_secret_redact(secrets, field->value, out);
		buffer_add_text(out, "\r\n");
	}
	buffer_add_text(out, "\r\n");
}

/* Returns the head's size, 0 if it is incomplete, or -1. Consumes nothing. */
static ssize_t read_head(struct http_flow *flow, enum http_part part, struct http_head *head,
			 struct error *err)
{
	ssize_t size = http_head_measure(flow->in.data, flow->in.len, &flow->scanned, err);

	if (size > 0 && http_head_parse(head, part, flow->in.data, size, err) < 0)
		return -1;
	return size;
}

/* Returns 1 when the message is complete, 0 if more input is needed, or -1. */
static int pass_body(struct http_flow *flow, const struct http_secrets *secrets, struct error *err)
{
	if (http_body_pass(&flow->body, &flow->in, &flow->out, err) < 0)
		return -1;
	if (flow->body.step != HTTP_BODY_TRAILER)
		return flow->body.step == HTTP_BODY_DONE;

	auto_head struct http_head trailer = { 0 };
	ssize_t size = read_head(flow, HTTP_TRAILER, &trailer, err);

	if (size <= 0)
		return (int)size;
	http_head_remove(&trailer, "Host");
	write_fields(secrets, &trailer, &flow->out);
	buffer_consume(&flow->in, size);
	flow->body.step = HTTP_BODY_DONE;
	return 1;
}

/* The steps below return whether they made progress. */

static bool finish_if_ended(struct http_flow *flow)
{
	flow->finished = flow->ended;
	return flow->finished;
}

static bool forward_head(struct http *http, const struct http_head *head,
			 const struct http_body *body, const struct decision *decision)
{
	auto_buffer struct buffer text = { 0 };
	uint8_t awaited = text_equal(head->method, "HEAD") ? AWAIT_HEAD_ONLY : AWAIT_BODY;
	struct error err;

	write_request(http, head, decision->target ?: head->target, &text);
	if (http->wanted)
		return false;
	if (text.len > HTTP_EXPANDED_HEAD_MAX) {
		fail(&err, 0, "with its secrets, its head is over %zu bytes",
		     HTTP_EXPANDED_HEAD_MAX);
		return refuse(http, 400, &err);
	}
	if (awaited == AWAIT_BODY && http_head_find(head, "Upgrade", NULL))
		awaited = AWAIT_UPGRADE;
	http->awaited[http->awaited_count++] = awaited;
	http->request.body = *body;
	buffer_add(&http->request.out, text.data, text.len);
	return true;
}

static void count_kept(struct http *http, size_t kept)
{
	*http->kept_total += kept - http->pending->kept;
	http->pending->kept = kept;
}

static void pending_free(struct http *http)
{
	struct http_pending *pending = http->pending;

	if (!pending)
		return;
	count_kept(http, 0);
	http_head_done(&pending->head);
	buffer_done(&pending->framed);
	buffer_done(&pending->content);
	decision_done(&pending->decision);
	free(take_ptr(&http->pending));
}

/* Acts on the pending request's decision. */
static void enter_stage(struct http *http)
{
	static const enum http_stage stages[REQUEST_ACTIONS] = { HTTP_RELEASED, HTTP_HELD,
								 HTTP_DRAINING };
	struct http_pending *pending = http->pending;
	const struct decision *decision = &pending->decision;

	pending->stage = decision->needs_content ? HTTP_READING : stages[decision->action];
	pending->body.content = decision->needs_content ? &pending->content : NULL;
	if (!decision->needs_content)
		buffer_done(&pending->content);
	if (pending->stage == HTTP_DRAINING && !decision_is_reported_by_git(decision)) {
		pending->stage = HTTP_REFUSED;
		http_refuse(http, 403, decision->reason);
	}
}

void http_answer(struct http *http, const char *reason)
{
	struct decision *decision = &http->pending->decision;

	decision->action = reason ? REQUEST_DENY : REQUEST_ALLOW;
	string_set(&decision->reason, reason);
	enter_stage(http);
}

/* Takes over `head` and `decision`, once every earlier request has its response. */
static bool start_pending(struct http *http, struct http_head *head, const struct http_body *body,
			  struct decision *decision)
{
	if (http->awaited_count || http->response.body.step != HTTP_BODY_DONE ||
	    http->request.out.len)
		return false;

	struct http_pending *pending = http->pending = xmalloc(sizeof(*pending));

	*pending = (struct http_pending){ .head = *head, .body = *body, .decision = *decision };
	head->text = NULL;
	*decision = (struct decision){ 0 };
	enter_stage(http);
	if (!http->refusal && head->minor && http_head_find(&pending->head, "Expect", NULL)) {
		http_head_remove(&pending->head, "Expect");
		buffer_add_text(&http->response.out, "HTTP/1.1 100 Continue\r\n\r\n");
	}
	return true;
}

static bool has_whole_content(const struct http_body *body)
{
	return body->step == HTTP_BODY_DONE || body->step == HTTP_BODY_TRAILER;
}

/*
 * A client's close comes behind its body, so the body of a held request is read too. Half of the
 * total is left for those that are not decided yet.
 */
static bool has_room(const struct http *http)
{
	const struct http_pending *pending = http->pending;

	if (pending->stage == HTTP_HELD)
		return pending->kept < HTTP_KEPT_MAX && *http->kept_total < HTTP_KEPT_TOTAL_MAX / 2;
	return pending->stage == HTTP_DRAINING || (pending->content.len <= HTTP_CONTENT_MAX &&
						   *http->kept_total < HTTP_KEPT_TOTAL_MAX);
}

static bool decide_pending(struct http *http)
{
	struct http_pending *pending = http->pending;
	struct http_request request = { &pending->head, &pending->content, HTTP_CONTENT_WHOLE };

	if (!has_whole_content(&pending->body))
		request.extent = has_room(http) ? HTTP_CONTENT_PARTIAL : HTTP_CONTENT_CUT;
	decision_done(&pending->decision);
	decision_make(&pending->decision, &http->basis, &request);
	enter_stage(http);
	return pending->stage != HTTP_READING;
}

static bool forward_pending(struct http *http)
{
	struct http_pending *pending = http->pending;

	if (!forward_head(http, &pending->head, &pending->body, &pending->decision))
		return false;
	if (!http->refusal) {
		buffer_add(&http->request.out, buffer_text(&pending->framed), pending->framed.len);
		pending_free(http);
	}
	return true;
}

static bool step_pending(struct http *http)
{
	struct http_pending *pending = http->pending;
	struct error err;

	if (http->refusal)
		return false;
	if (pending->stage == HTTP_RELEASED)
		return forward_pending(http);
	if (has_room(http) &&
	    http_body_pass(&pending->body, &http->request.in, &pending->framed, &err) < 0)
		return refuse(http, 400, &err);
	if (pending->stage == HTTP_DRAINING)
		buffer_done(&pending->framed);
	count_kept(http, pending->framed.len + pending->content.len);
	if (pending->stage == HTTP_READING && decide_pending(http))
		return true;
	if (pending->stage == HTTP_DRAINING && has_whole_content(&pending->body)) {
		pending->stage = HTTP_REFUSED;
		http_refuse(http, 200, pending->decision.reason);
		return true;
	}
	if (!http->request.ended)
		return false;
	fail(&err, 0, "the client closed the connection before it was sent");
	return refuse(http, 400, &err);
}

static bool step_request_head(struct http *http)
{
	auto_head struct http_head head = { 0 };
	struct http_body body;
	struct error err;

	/* Some clients send an empty line after a body. */
	if (skip_prefix(buffer_text(&http->request.in), "\r\n")) {
		buffer_consume(&http->request.in, 2);
		http->request.scanned = 0;
		return true;
	}

	ssize_t size = read_head(&http->request, HTTP_REQUEST, &head, &err);

	if (size == 0)
		return finish_if_ended(&http->request);
	if (size < 0 || http_body_init(&body, &head, &err) < 0)
		return refuse(http, 400, &err);
	drop_upgrade_to_http(&head);

	auto_decision struct decision decision = { 0 };
	struct http_request request = { &head, &(struct buffer){ 0 },
					has_whole_content(&body) ? HTTP_CONTENT_WHOLE
								 : HTTP_CONTENT_PARTIAL };

	decision_make(&decision, &http->basis, &request);
	if (decision.failed_check) {
		fail(&err, 0, "%s", decision.reason);
		return refuse(http, 403, &err);
	}

	bool is_taken = decision.action == REQUEST_ALLOW && !decision.needs_content
				? forward_head(http, &head, &body, &decision)
				: start_pending(http, &head, &body, &decision);

	if (is_taken)
		buffer_consume(&http->request.in, size);
	return is_taken;
}

static bool step_request_body(struct http *http)
{
	struct error err;
	int result = pass_body(&http->request, &(struct http_secrets){ 0 }, &err);

	if (result >= 0)
		return result || finish_if_ended(&http->request);
	/* The server has only part of this request, so do not wait for its response. */
	if (http->awaited_count == 1 && http->response.body.step == HTTP_BODY_DONE)
		http->awaited_count = 0;
	else
		http->response.finished = true;
	http->request.finished = true;
	return refuse(http, 400, &err);
}

static bool step_request(struct http *http)
{
	size_t count = http->awaited_count;

	if (http->request.finished)
		return false;
	if (http->pending)
		return step_pending(http);
	if (http->request.body.step != HTTP_BODY_DONE)
		return step_request_body(http);
	/* The response to an Upgrade decides whether the next bytes are a request. */
	if (http->refusal || count == HTTP_PIPELINE_MAX ||
	    (count && http->awaited[count - 1] == AWAIT_UPGRADE))
		return false;
	return step_request_head(http);
}

static int frame_response(struct http *http, const struct http_head *head, struct error *err)
{
	/* A server may send a response with no request, such as 408 on an idle connection. */
	int awaited = http->awaited_count ? http->awaited[0] : AWAIT_BODY;

	if (head->status == 101) {
		if (awaited != AWAIT_UPGRADE || http->request.body.step != HTTP_BODY_DONE)
			return fail(err, 0, "it is a 101 with no Upgrade request");
		http->request.body.step = http->response.body.step = HTTP_BODY_UNTIL_CLOSE;
	} else if (head->status < 200) {
		return 0;
	} else if (awaited != AWAIT_HEAD_ONLY && head->status != 204 && head->status != 304) {
		struct http_body body;

		if (http_body_init(&body, head, err) < 0)
			return -1;
		http->response.body = body;
	}
	if (http->awaited_count)
		memmove(http->awaited, http->awaited + 1, --http->awaited_count);
	return 0;
}

static bool step_response_head(struct http *http)
{
	struct http_flow *flow = &http->response;
	auto_head struct http_head head = { 0 };
	struct error err;
	ssize_t size = read_head(flow, HTTP_RESPONSE, &head, &err);

	if (size == 0)
		return finish_if_ended(flow);
	if (size < 0 || frame_response(http, &head, &err) < 0) {
		free(take_ptr(&http->refusal));
		http->awaited_count = 0;
		return refuse(http, 502, &err);
	}
	buffer_printf(&flow->out, "HTTP/1.%d %d ", head.minor, head.status);
	http_secret_redact(&http->basis.secrets, head.reason, &flow->out);
	buffer_add_text(&flow->out, "\r\n");
	write_fields(&http->basis.secrets, &head, &flow->out);
	buffer_consume(&flow->in, size);
	return true;
}

static bool step_response_body(struct http *http)
{
	struct error err;
	int result = pass_body(&http->response, &http->basis.secrets, &err);

	if (result >= 0)
		return result || finish_if_ended(&http->response);
	http->response.finished = true;
	return refuse(http, 502, &err);
}

static const char *status_text(int status)
{
	if (status == 200)
		return "OK";
	return status == 400 ? "Bad Request" : status == 403 ? "Forbidden" : "Bad Gateway";
}

static bool write_refusal(struct http *http)
{
	const char *prefix = skip_prefix(http->refusal, "agenttop: ") ? "" : "agenttop: ";
	const char *type = "text/plain; charset=utf-8";
	auto_buffer struct buffer body = { 0 };

	if (http->pending && http->pending->stage == HTTP_REFUSED)
		type = decision_write_refusal(&http->pending->decision, &body);
	else
		buffer_printf(&body, "%s%s%s", prefix, http->refusal,
			      text_ends_with(http->refusal, "\n") ? "" : "\n");
	buffer_printf(&http->response.out,
		      "HTTP/1.1 %d %s\r\nContent-Type: %s\r\n"
		      "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
		      http->refusal_status, status_text(http->refusal_status), type, body.len,
		      buffer_text(&body));
	http->response.finished = true;
	return true;
}

static bool step_response(struct http *http)
{
	if (http->response.finished || (http->pending && !http->refusal))
		return false;
	if (http->response.body.step != HTTP_BODY_DONE)
		return step_response_body(http);
	if (http->refusal && !http->awaited_count)
		return write_refusal(http);
	return step_response_head(http);
}

void http_advance(struct http *http)
{
	do {
		http->wanted = NULL;
		/* No later request can get a response, but a body may still be in transit. */
		if (http->response.finished &&
		    (http->refusal || http->request.body.step == HTTP_BODY_DONE))
			http->request.finished = true;
	} while (step_request(http) || step_response(http));
	if (http->request.finished)
		buffer_done(&http->request.in);
	if (http->response.finished)
		buffer_done(&http->response.in);
}

void http_done(struct http *http)
{
	buffer_done(&http->request.in);
	buffer_done(&http->request.out);
	buffer_done(&http->response.in);
	buffer_done(&http->response.out);
	pending_free(http);
	free(http->refusal);
}
