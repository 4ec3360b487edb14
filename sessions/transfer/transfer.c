/* transfer.c - the frames and the list of skipped files, for both ends of a transfer. */
#include "sessions/transfer/transfer.h"

#include <search.h>

#include "core/base/fd.h"

#define SKIPPED_TEXT_MAX 1024
#define JSON_MAX ((size_t)2 << 20)

void transfer_done(struct transfer *transfer)
{
	strlist_done(&transfer->skipped);
	buffer_done(&transfer->store);
	tdestroy(transfer->written, free);
}

void transfer_target_done(struct transfer_target *target)
{
	drop_fd(&target->dir);
	free(target->name);
	free(target->shown);
	free(target->host_path);
}

char *transfer_identity(const struct stat *st)
{
	static char boot[37];

	if (!*boot) {
		auto_fd int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

		fd_read_full(fd, boot, sizeof(boot) - 1);
	}
	return xasprintf("%s:%ju:%ju", boot, (uintmax_t)st->st_dev, (uintmax_t)st->st_ino);
}

static int compare_identities(const void *a, const void *b)
{
	return strcmp(a, b);
}

bool transfer_has_written(const struct transfer *transfer, const struct stat *st)
{
	auto_free char *identity = transfer_identity(st);

	return tfind(identity, &transfer->written, compare_identities);
}

void transfer_add_written(struct transfer *transfer, const struct stat *st)
{
	if (!transfer_has_written(transfer, st))
		tsearch(transfer_identity(st), &transfer->written, compare_identities);
}

int transfer_fail_protocol(struct error *err)
{
	return fail(err, 0, "the other side sent an invalid message");
}

static int fail_lost(struct error *err)
{
	return fail(err, 0, "the session has ended, or the connection to it is lost");
}

static int fail_connection(struct error *err)
{
	if (err->code == EAGAIN)
		return fail(err, 0, "the session does not respond");
	return err->code == ECONNRESET || err->code == EPIPE ? fail_lost(err) : -1;
}

int transfer_read(struct transfer *transfer, struct frame *frame, struct error *err)
{
	if (frame_receive(transfer->sock, &transfer->store, frame, err) < 0)
		return fail_connection(err);
	if (frame->type != FRAME_DATA && frame->len > JSON_MAX)
		return transfer_fail_protocol(err);
	/* `serve` says this when the other end has gone. */
	if (frame->type == FRAME_EXIT)
		return fail_lost(err);
	if (frame->type != FRAME_ERROR)
		return 0;

	auto_json cJSON *json = frame_json(frame);

	frame_get_error(json, err);
	/* Its status might be 256, which reads as success. */
	return fail_status(err, EXIT_FAILURE);
}

cJSON *transfer_read_json(struct transfer *transfer, int type, struct error *err)
{
	struct frame frame;

	if (transfer_read(transfer, &frame, err) < 0)
		return NULL;

	cJSON *json = frame.type == type ? frame_json(&frame) : NULL;

	if (!json)
		transfer_fail_protocol(err);
	return json;
}

int transfer_write(struct transfer *transfer, int type, const void *payload, size_t len,
		   struct error *err)
{
	struct frame frame;

	if (frame_send(transfer->sock, type, payload, len, err) == 0)
		return 0;
	if (err->code != EPIPE && err->code != ECONNRESET)
		return fail_connection(err);
	return transfer_read(transfer, &frame, err) < 0 ? -1 : transfer_fail_protocol(err);
}

int transfer_write_json(struct transfer *transfer, int type, const cJSON *json, struct error *err)
{
	auto_free char *text = json ? json_to_string(json) : xstrdup("{}");

	return transfer_write(transfer, type, text, strlen(text), err);
}

void transfer_add_skipped(struct transfer *transfer, const char *text, size_t len)
{
	transfer->skipped_count++;
	if (transfer->skipped.count < TRANSFER_SKIPPED_MAX)
		strlist_adopt(&transfer->skipped, xstrndup(text, MIN(len, SKIPPED_TEXT_MAX)));
}
