/*
 * git_push.c - the request and the report of git's receive-pack (gitprotocol-pack(5)). No I/O.
 *
 * The bytes are untrusted. Only what git itself sends is accepted, so that a server cannot find an
 * update that was not seen here.
 */
#include "sessions/gateway/helper/http/git_push.h"

#include <string.h>

#include "core/base/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define LENGTH_DIGITS 4
#define PACKET_MAX 65520
#define REF_MAX 1024
#define SHA1_DIGITS 40
#define SHA256_DIGITS 64
/* A description must fit a small terminal. */
#define DESCRIPTION_MAX 800
#define SHOWN_REF_MAX 100

void git_push_done(struct git_push *push)
{
	for (size_t i = 0; i < push->count; i++)
		free(push->updates[i].ref);
	free(push->updates);
	*push = (struct git_push){ 0 };
}

/* Of the packet at `bytes`, with these digits; 0 for a flush, or -1. */
static long packet_length(const char *bytes)
{
	char digits[LENGTH_DIGITS + 1] = "";

	memcpy(digits, bytes, LENGTH_DIGITS);

	long len = strspn(digits, HEX_DIGITS) == LENGTH_DIGITS ? strtol(digits, NULL, 16) : -1;

	return len == 0 || (len > LENGTH_DIGITS && len <= PACKET_MAX) ? len : -1;
}

/* The length of the object id that starts `text`, or 0. */
static size_t id_length(const char *text)
{
	size_t len = strspn(text, HEX_DIGITS);

	return len == SHA1_DIGITS || len == SHA256_DIGITS ? len : 0;
}

/* See git-check-ref-format(1). */
static bool is_ref(const char *ref)
{
	for (const char *at = ref; *at; at++)
		if ((unsigned char)*at <= ' ' || strchr("\x7f~^:?*[\\", *at))
			return false;
	return skip_prefix(ref, "refs/") && strlen(ref) <= REF_MAX && !strstr(ref, "..") &&
	       !strstr(ref, "/.") && !strstr(ref, "//") && !text_ends_with(ref, "/");
}

/* They follow a NUL in the packet. */
static void read_capabilities(struct git_push *push, const char *bytes, size_t len)
{
	const char *end = memchr(bytes, 0, len);

	if (!end)
		return;

	auto_free char *text = xstrndup(end + 1, bytes + len - end - 1);

	split_each (word, text, " \n") {
		push->wants_report |= skip_prefix(word, "report-status") != NULL;
		push->wants_sideband |= text_equal(word, "side-band-64k");
	}
}

static int read_command(struct git_push *push, const char *bytes, size_t len, struct error *err)
{
	auto_free char *line = xstrndup(bytes, len - (bytes[len - 1] == '\n'));
	const char *shallow = skip_prefix(line, "shallow ");
	size_t digits = id_length(line);

	if (shallow && id_length(shallow) && !shallow[id_length(shallow)])
		return 0;
	if (text_equal(line, "push-cert"))
		return fail(err, 0, "it is signed; push with --no-signed");
	if (!digits || line[digits] != ' ' || id_length(line + digits + 1) != digits ||
	    line[2 * digits + 1] != ' ' || !is_ref(line + 2 * digits + 2))
		return fail(err, 0, "a ref update is malformed");

	struct ref_update *update = array_push(push->updates, push->count);

	update->ref = xstrdup(line + 2 * digits + 2);
	memcpy(update->old_id, line, digits);
	memcpy(update->new_id, line + digits + 1, digits);
	update->change = strspn(line + digits + 1, "0") == digits ? REF_DELETE
			 : strspn(line, "0") == digits            ? REF_CREATE
								  : REF_UPDATE;
	return 0;
}

ssize_t git_push_parse(struct git_push *push, const char *bytes, size_t len, struct error *err)
{
	size_t flush = 0;

	for (long size = 1; size; flush += size) {
		if (flush + LENGTH_DIGITS > len)
			return 0;
		size = packet_length(bytes + flush);
		if (size < 0)
			return fail(err, 0, "it does not start with git's packets");
		if (size && flush + size <= len)
			read_capabilities(push, bytes + flush, size);
	}
	for (size_t at = 0, size; at < flush; at += size) {
		size = packet_length(bytes + at);
		if (read_command(push, bytes + at + LENGTH_DIGITS, size - LENGTH_DIGITS, err) < 0)
			return -1;
	}
	return (ssize_t)flush + LENGTH_DIGITS;
}

static void describe_update(const struct ref_update *update, struct buffer *out)
{
	static const char *const changes[REF_CHANGES] = { "delete ", "", "new " };
	const char *branch = skip_prefix(update->ref, "refs/heads/");
	const char *tag = skip_prefix(update->ref, "refs/tags/");
	auto_free char *name = text_excerpt(branch ?: tag ?: update->ref, SHOWN_REF_MAX);

	buffer_printf(out, "%s%s%s %s", out->len ? ", " : "", changes[update->change],
		      branch ? "branch"
		      : tag  ? "tag"
			     : "ref",
		      name);
}

char *git_push_describe(const struct git_push *push)
{
	size_t left_out[REF_CHANGES] = { 0 }, total = 0;
	struct buffer text = { 0 };

	for (enum ref_change change = 0; change < REF_CHANGES; change++) {
		for (size_t i = 0; i < push->count; i++) {
			if (push->updates[i].change != change)
				continue;
			if (text.len < DESCRIPTION_MAX)
				describe_update(&push->updates[i], &text);
			else
				left_out[change]++;
		}
		total += left_out[change];
	}
	if (total)
		buffer_printf(&text, ", and %zu more", total);
	if (left_out[REF_DELETE])
		buffer_printf(&text, " (%zu deleted)", left_out[REF_DELETE]);
	return buffer_take(&text);
}

static void write_packet(const char *line, struct buffer *out)
{
	buffer_printf(out, "%04zx%s", strlen(line) + LENGTH_DIGITS, line);
}

void git_push_write_fetch_refusal(const char *reason, struct buffer *out)
{
	auto_free char *line = xasprintf("ERR %s", reason);

	write_packet(line, out);
}

void git_push_write_refusal(const struct git_push *push, const char *reason, struct buffer *out)
{
	auto_buffer struct buffer report = { 0 };
	auto_free char *status = xasprintf("unpack %s\n", push->is_unread ? reason : "ok");

	if (!push->count && !push->is_unread)
		return;
	write_packet(status, &report);
	for (size_t i = 0; i < push->count; i++) {
		auto_free char *line = xasprintf("ng %s %s\n", push->updates[i].ref, reason);

		write_packet(line, &report);
	}
	buffer_add_text(&report, "0000");
	if (!push->wants_sideband) {
		buffer_add(out, report.data, report.len);
		return;
	}
	for (size_t at = 0, len; at < report.len; at += len) {
		len = MIN(report.len - at, PACKET_MAX - LENGTH_DIGITS - 1);
		buffer_printf(out, "%04zx\1", len + LENGTH_DIGITS + 1);
		buffer_add(out, report.data + at, len);
	}
	buffer_add_text(out, "0000");
}
