/*
 * http_parse.c - parse an HTTP/1 message: its start line, headers and body framing (RFC 9112).
 *
 * Both peers are untrusted. Anything that two servers might parse differently is an error: a bare
 * CR or LF, a folded line, space before a colon. If the gateway and the server disagreed on where a
 * body ends, an unchecked request could be smuggled in it.
 */
#include "sessions/gateway/helper/http/http_parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "core/base/text.h"

/* So that neither a decimal nor a hex number overflows. */
#define DIGITS_MAX 15

ssize_t http_head_measure(const char *bytes, size_t len, size_t *scanned, struct error *err)
{
	for (size_t i = *scanned; i < MIN(len, HTTP_HEAD_MAX); i++) {
		unsigned char byte = bytes[i];

		if ((byte == '\n') != (i > 0 && bytes[i - 1] == '\r'))
			return fail(err, 0, "a line does not end in CR LF");
		if (byte == '\n' && (i == 1 || bytes[i - 2] == '\n')) {
			*scanned = 0;
			return (ssize_t)i + 1;
		}
		if ((byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n') || byte == 0x7f)
			return fail(err, 0, "its head contains a control character");
	}
	if (len >= HTTP_HEAD_MAX)
		return fail(err, 0, "its head is longer than %d bytes", HTTP_HEAD_MAX);
	*scanned = len;
	return 0;
}

static bool is_token(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
			return false;
	return *text;
}

static char *next_line(char **rest)
{
	char *line = strsep(rest, "\r");

	++*rest;
	return line;
}

static int parse_version(struct http_head *head, const char *text, struct error *err)
{
	if (!text_equal(text, "HTTP/1.1") && !text_equal(text, "HTTP/1.0"))
		return fail(err, 0, "it is not HTTP/1.1 or HTTP/1.0");
	head->minor = text_equal(text, "HTTP/1.1");
	return 0;
}

static int parse_request_line(struct http_head *head, char *line, struct error *err)
{
	head->method = strsep(&line, " ");
	head->target = strsep(&line, " ");
	if (!line || !is_token(head->method) || !*head->target || strchr(head->target, '\t'))
		return fail(err, 0, "its first line is malformed");
	return parse_version(head, line, err);
}

static int parse_status_line(struct http_head *head, char *line, struct error *err)
{
	const char *version = strsep(&line, " "), *status = strsep(&line, " ");

	if (!status || strlen(status) != 3 || strspn(status, "0123456789") != 3 || *status == '0')
		return fail(err, 0, "its first line is malformed");
	head->status = (int)strtol(status, NULL, 10);
	head->reason = line ? line : "";
	return parse_version(head, version, err);
}

static int parse_field(struct http_head *head, char *line, struct error *err)
{
	const char *name = strsep(&line, ":");

	if (!line || !is_token(name))
		return fail(err, 0, "a header is malformed");
	if (head->count == HTTP_FIELDS_MAX)
		return fail(err, 0, "it has more than %d headers", HTTP_FIELDS_MAX);
	head->fields[head->count++] = (struct http_field){ name, text_trim(line) };
	return 0;
}

int http_head_parse(struct http_head *head, enum http_part part, const char *bytes, size_t len,
		    struct error *err)
{
	char *rest = head->text = xstrndup(bytes, len);

	if (part == HTTP_REQUEST && parse_request_line(head, next_line(&rest), err) < 0)
		return -1;
	if (part == HTTP_RESPONSE && parse_status_line(head, next_line(&rest), err) < 0)
		return -1;
	for (char *line = next_line(&rest); *line; line = next_line(&rest))
		if (parse_field(head, line, err) < 0)
			return -1;
	return 0;
}

void http_head_done(struct http_head *head)
{
	free(take_ptr(&head->text));
}

size_t http_head_find(const struct http_head *head, const char *name, const char **value)
{
	size_t found = 0;

	for (size_t i = 0; i < head->count; i++) {
		if (strcasecmp(head->fields[i].name, name) != 0)
			continue;
		if (value)
			*value = head->fields[i].value;
		found++;
	}
	return found;
}

void http_head_remove(struct http_head *head, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < head->count; i++)
		if (strcasecmp(head->fields[i].name, name) != 0)
			head->fields[kept++] = head->fields[i];
	head->count = kept;
}

int http_body_init(struct http_body *body, const struct http_head *head, struct error *err)
{
	const char *length = NULL, *coding = NULL;
	size_t framings = http_head_find(head, "Content-Length", &length) +
			  http_head_find(head, "Transfer-Encoding", &coding);

	*body = (struct http_body){ .step = head->method ? HTTP_BODY_DONE : HTTP_BODY_UNTIL_CLOSE };
	if (framings > 1)
		return fail(err, 0, "it has more than one length or coding header");
	if (coding) {
		if (strcasecmp(coding, "chunked") != 0 || head->minor == 0)
			return fail(err, 0, "its transfer coding is not HTTP/1.1's chunked");
		body->step = HTTP_BODY_CHUNK_LINE;
	} else if (length) {
		size_t digits = strspn(length, "0123456789");

		if (!digits || digits > DIGITS_MAX || length[digits])
			return fail(err, 0, "its Content-Length is malformed");
		body->left = strtoull(length, NULL, 10);
		body->step = body->left ? HTTP_BODY_COUNTED : HTTP_BODY_DONE;
	}
	return 0;
}

static void move_bytes(struct buffer *in, struct buffer *out, size_t len)
{
	if (len == in->len && !out->len) {
		struct buffer spare = *out;

		*out = *in;
		*in = spare;
		return;
	}
	buffer_add(out, in->data, len);
	buffer_consume(in, len);
}

static void pass_counted(struct http_body *body, struct buffer *in, struct buffer *out)
{
	size_t len = MIN(body->left, in->len);

	if (body->content)
		buffer_add(body->content, in->data, len);
	move_bytes(in, out, len);
	body->left -= len;
	if (!body->left)
		body->step = body->step == HTTP_BODY_CHUNK ? HTTP_BODY_CHUNK_END : HTTP_BODY_DONE;
}

/* These two return 1 on progress, 0 if they need more bytes, or -1. */

static int pass_chunk_line(struct http_body *body, struct buffer *in, struct buffer *out,
			   struct error *err)
{
	const char *line = in->data, *end = memchr(line, '\n', MIN(in->len, HTTP_CHUNK_LINE_MAX));

	if (!end)
		return in->len < HTTP_CHUNK_LINE_MAX
			       ? 0
			       : fail(err, 0, "a chunk-size line is too long");

	size_t digits = strspn(line, "0123456789abcdefABCDEF");
	const char *after = line + digits + strspn(line + digits, " \t");

	if (!digits || digits - strspn(line, "0") > DIGITS_MAX ||
	    (*after != ';' && *after != '\r') || after + strcspn(after, "\r") != end - 1)
		return fail(err, 0, "a chunk's size is malformed");
	body->left = strtoull(line, NULL, 16);
	body->step = body->left ? HTTP_BODY_CHUNK : HTTP_BODY_TRAILER;
	buffer_printf(out, "%" PRIx64 "\r\n", body->left);
	buffer_consume(in, end + 1 - line);
	return 1;
}

static int pass_chunk_end(struct http_body *body, struct buffer *in, struct buffer *out,
			  struct error *err)
{
	if (in->len < 2)
		return 0;
	if (memcmp(in->data, "\r\n", 2) != 0)
		return fail(err, 0, "a chunk is longer than its size");
	move_bytes(in, out, 2);
	body->step = HTTP_BODY_CHUNK_LINE;
	return 1;
}

int http_body_pass(struct http_body *body, struct buffer *in, struct buffer *out, struct error *err)
{
	int result = 1;

	while (result > 0 && in->len) {
		if (body->step == HTTP_BODY_COUNTED || body->step == HTTP_BODY_CHUNK)
			pass_counted(body, in, out);
		else if (body->step == HTTP_BODY_CHUNK_LINE)
			result = pass_chunk_line(body, in, out, err);
		else if (body->step == HTTP_BODY_CHUNK_END)
			result = pass_chunk_end(body, in, out, err);
		else if (body->step == HTTP_BODY_UNTIL_CLOSE)
			move_bytes(in, out, in->len);
		else
			break;
	}
	return MIN(result, 0);
}
