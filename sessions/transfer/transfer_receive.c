/*
 * transfer_receive.c - write the files that an untrusted sender describes. See transfer.h.
 *
 * Every name is a single component, made in an open folder. Nothing is deleted, and an entry
 * replaces only one of its own kind.
 */
#include <signal.h>
#include <stdio.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "sessions/transfer/transfer.h"
#include "sessions/transfer/transfer_links.h"

#define DRAFT_PREFIX ".agenttop-cp-"
#define LEADS_OUT "a link that leads out of the copy"

struct receiver {
	struct transfer *transfer;
	const struct transfer_target *target;
	struct error *err;
	struct strlist links; /* those made on the host */
};

struct entry {
	int dir; /* -1 within a folder that is skipped */
	const char *name, *shown, *link;
	const char *host_path; /* NULL in a session */
	mode_t mode;           /* with its type */
	int depth;
	struct stat old; /* of what it replaces; a mode of 0 if that is nothing */
};

/* The file or link that is not in its place yet. Static, for the signal handler. */
static struct {
	volatile int dir;
	char name[sizeof(DRAFT_PREFIX) + 12];
} draft = { -1, DRAFT_PREFIX };

static void remove_draft(void)
{
	if (draft.dir >= 0)
		unlinkat(draft.dir, draft.name, 0);
	draft.dir = -1;
}

static void on_signal(int number)
{
	remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		if (signal(numbers[i], on_signal) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static const char *name_draft(int dir)
{
	random_hex(draft.name + strlen(DRAFT_PREFIX), sizeof(draft.name) - strlen(DRAFT_PREFIX));
	draft.dir = dir;
	return draft.name;
}

static void skip(struct receiver *receiver, const struct entry *entry, const char *why)
{
	auto_free char *text = xasprintf("%s: %s", entry->shown, why);

	remove_draft();
	transfer_add_skipped(receiver->transfer, text, strlen(text));
}

static void note_made(struct receiver *receiver, const struct entry *entry)
{
	struct transfer *transfer = receiver->transfer;
	struct stat st;

	if (transfer->guard)
		transfer->guard->note(transfer->guard->owner, entry->host_path,
				      S_ISDIR(entry->mode));
	if (entry->link && entry->host_path)
		strlist_add(&receiver->links, entry->host_path);
	if (receiver->target->several && !S_ISDIR(entry->mode) &&
	    fstatat(entry->dir, entry->name, &st, AT_SYMLINK_NOFOLLOW) == 0)
		transfer_add_written(transfer, &st);
}

static void place_draft(struct receiver *receiver, const struct entry *entry)
{
	if (renameat(entry->dir, draft.name, entry->dir, entry->name) < 0)
		skip(receiver, entry, strerror(errno));
	else
		note_made(receiver, entry);
	draft.dir = -1;
}

/* Returns why the entry cannot be made, or NULL. */
static const char *find_obstacle(const struct receiver *receiver, struct entry *entry)
{
	const struct transfer_guard *guard = receiver->transfer->guard;
	const char *refusal =
		guard ? guard->check(guard->owner, entry->host_path, !entry->depth) : NULL;

	if (refusal)
		return refusal;
	if (entry->link && entry->host_path &&
	    !transfer_link_stays_inside(receiver->target->host_path, entry->host_path, entry->link))
		return LEADS_OUT;
	if (fstatat(entry->dir, entry->name, &entry->old, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? NULL : strerror(errno);

	mode_t old = entry->old.st_mode;

	if ((old ^ entry->mode) & S_IFMT)
		return S_ISDIR(old)   ? "a folder is in its place"
		       : S_ISLNK(old) ? "a link is in its place"
		       : S_ISREG(old) ? "a file is in its place"
				      : "a device, a socket or a FIFO is in its place";
	if (transfer_has_written(receiver->transfer, &entry->old))
		return "another source was just copied there";
	if (S_ISREG(old) && faccessat(entry->dir, entry->name, W_OK, 0) < 0)
		return strerror(errno);
	return NULL;
}

/* Creates a folder, or the draft of a file or link. A link leaves `fd` at -1. */
static const char *create(const struct receiver *receiver, struct entry *entry, int *fd)
{
	const char *obstacle = find_obstacle(receiver, entry);
	mode_t mode = entry->mode & ACCESSPERMS, old = entry->old.st_mode;

	if (obstacle)
		return obstacle;
	if (entry->link)
		return symlinkat(entry->link, entry->dir, name_draft(entry->dir)) < 0
			       ? strerror(errno)
			       : NULL;
	if (S_ISREG(entry->mode))
		*fd = safe_fs_open(entry->dir, name_draft(entry->dir), O_WRONLY | O_CREAT | O_EXCL,
				   old ? S_IRUSR : mode);
	else if (old || mkdirat(entry->dir, entry->name, mode | S_IRWXU) == 0)
		*fd = safe_fs_open(entry->dir, entry->name, O_PATH | O_DIRECTORY, 0);
	return *fd < 0 ? strerror(errno) : NULL;
}

static int fail_write(struct receiver *receiver, const struct entry *entry)
{
	fail(receiver->err, errno, "write %s", entry->shown);
	return entry->depth ? fail_hint(receiver->err, "the rest of the folder was not copied")
			    : -1;
}

/* With an `fd` of -1, this and the next only read their frames. */
static int receive_file(struct receiver *receiver, const struct entry *entry, int fd)
{
	struct frame frame;

	for (;;) {
		if (transfer_read(receiver->transfer, &frame, receiver->err) < 0)
			return -1;
		if (frame.type != FRAME_DATA)
			break;
		if (fd >= 0 && fd_write_all(fd, frame.payload, frame.len) < 0)
			return fail_write(receiver, entry);
	}
	if (frame.type == FRAME_SKIP) {
		remove_draft();
		transfer_add_skipped(receiver->transfer, frame.payload, frame.len);
		return 0;
	}
	if (frame.type != FRAME_END)
		return transfer_fail_protocol(receiver->err);
	if (fd < 0)
		return 0;
	/* A crash must leave the old content or the new. Some file systems have no modes. */
	if (entry->old.st_mode) {
		fchmod(fd, entry->old.st_mode & ACCESSPERMS);
		if (fsync(fd) < 0)
			return fail_write(receiver, entry);
	}
	place_draft(receiver, entry);
	return 0;
}

static struct entry parse_entry(const cJSON *json)
{
	const char *link = json_text(json, "link");
	mode_t type = link ? S_IFLNK : json_bool(json, "folder") ? S_IFDIR : S_IFREG;

	return (struct entry){ .name = json_text(json, "name"),
			       .link = link,
			       .mode = type | (json_int(json, "mode", 0) & ACCESSPERMS) };
}

static bool is_one_name(const char *name)
{
	return name && *name && strlen(name) <= NAME_MAX && !strchr(name, '/') &&
	       !text_equal(name, ".") && !text_equal(name, "..");
}

static int receive_folder(struct receiver *receiver, const struct entry *folder, int fd);

static int receive_member(struct receiver *receiver, const struct entry *folder, int dir,
			  const cJSON *json)
{
	struct entry entry = parse_entry(json);

	if (!is_one_name(entry.name) || folder->depth >= TRANSFER_DEPTH_MAX)
		return transfer_fail_protocol(receiver->err);

	auto_free char *shown = path_join(folder->shown, entry.name);
	auto_free char *host_path =
		folder->host_path ? path_join(folder->host_path, entry.name) : NULL;
	auto_fd int fd = -1;

	entry.dir = dir;
	entry.shown = shown;
	entry.host_path = host_path;
	entry.depth = folder->depth + 1;

	const char *obstacle = dir < 0 ? NULL : create(receiver, &entry, &fd);

	if (obstacle)
		skip(receiver, &entry, obstacle);
	if (S_ISDIR(entry.mode))
		return receive_folder(receiver, &entry, fd);
	if (entry.link && dir >= 0 && !obstacle)
		place_draft(receiver, &entry);

	int result = entry.link ? 0 : receive_file(receiver, &entry, fd);

	remove_draft();
	return result;
}

static int receive_members(struct receiver *receiver, const struct entry *folder, int fd)
{
	for (struct frame frame;;) {
		if (transfer_read(receiver->transfer, &frame, receiver->err) < 0)
			return -1;
		if (frame.type == FRAME_END)
			return 0;

		auto_json cJSON *json = frame.type == FRAME_ENTRY ? frame_json(&frame) : NULL;

		if (frame.type == FRAME_SKIP)
			transfer_add_skipped(receiver->transfer, frame.payload, frame.len);
		else if (receive_member(receiver, folder, fd, json) < 0)
			return -1;
	}
}

static int receive_folder(struct receiver *receiver, const struct entry *folder, int fd)
{
	int result = receive_members(receiver, folder, fd);

	if (fd >= 0)
		note_made(receiver, folder);
	return result;
}

static int accept_entry(struct receiver *receiver, const struct entry *entry, int fd)
{
	auto_json cJSON *reply = cJSON_CreateObject();
	struct stat st = entry->old;

	if (S_ISDIR(entry->mode) && fstat(fd, &st) < 0)
		return fail(receiver->err, errno, "write %s", entry->shown);

	auto_free char *identity = st.st_mode ? transfer_identity(&st) : NULL;

	json_put_text(reply, "identity", identity);
	return transfer_write_json(receiver->transfer, FRAME_REPLY, reply, receiver->err);
}

static int receive_first(struct receiver *receiver, const struct transfer_target *target)
{
	auto_json cJSON *json = transfer_read_json(receiver->transfer, FRAME_ENTRY, receiver->err);
	struct entry entry = parse_entry(json);
	auto_fd int fd = -1;

	if (!json || entry.link)
		return json ? transfer_fail_protocol(receiver->err) : -1;
	if (target->needs_folder && !S_ISDIR(entry.mode))
		return fail(receiver->err, 0, "write %s: no such folder", target->shown);
	entry.dir = target->dir;
	entry.name = target->name;
	entry.shown = target->shown;
	entry.host_path = target->host_path;

	const char *obstacle = create(receiver, &entry, &fd);

	if (obstacle)
		return fail(receiver->err, 0, "write %s: %s", entry.shown, obstacle);
	if (accept_entry(receiver, &entry, fd) < 0)
		return -1;
	return (S_ISDIR(entry.mode) ? receive_folder : receive_file)(receiver, &entry, fd);
}

static void check_links_again(struct receiver *receiver)
{
	const struct transfer_target *target = receiver->target;

	strlist_each (link, &receiver->links) {
		auto_free char *shown =
			path_join(target->shown, path_within(link, target->host_path));

		if (transfer_link_remove_if_outside(target->host_path, link))
			skip(receiver, &(struct entry){ .shown = shown }, LEADS_OUT);
	}
	strlist_done(&receiver->links);
}

int transfer_receive(struct transfer *transfer, const struct transfer_target *target,
		     struct error *err)
{
	auto_json cJSON *reply = cJSON_CreateObject();
	struct receiver receiver = { transfer, target, .err = err };

	catch_signals();

	int result = receive_first(&receiver, target);

	remove_draft();
	check_links_again(&receiver);
	if (result < 0)
		return -1;
	json_put_strings(reply, "skipped", &transfer->skipped);
	json_put_int(reply, "skipped_count", transfer->skipped_count);
	return transfer_write_json(transfer, FRAME_REPLY, reply, err);
}
