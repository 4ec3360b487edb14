/* transfer_send.c - walk a tree that may change meanwhile, and send it. See transfer.h. */
#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/transfer/transfer.h"

#define CHUNK_SIZE ((size_t)128 << 10)

struct sender {
	struct transfer *transfer;
	const char *destination; /* its identity: a folder may be copied into itself */
	char *chunk;
	struct error *err;
};

static int send_content(struct sender *sender, int fd, const struct stat *st, const char *shown,
			int depth);

static int skip(struct sender *sender, const char *shown, const char *why)
{
	auto_free char *text = xasprintf("%s: %s", shown, why);

	return transfer_write(sender->transfer, FRAME_SKIP, text, strlen(text), sender->err);
}

static int send_entry(struct sender *sender, const char *name, mode_t mode, const char *link)
{
	auto_json cJSON *entry = cJSON_CreateObject();

	json_put_text(entry, "name", name);
	json_put_int(entry, "mode", mode & ACCESSPERMS);
	json_put_bool(entry, "folder", S_ISDIR(mode));
	json_put_text(entry, "link", link);
	return transfer_write_json(sender->transfer, FRAME_ENTRY, entry, sender->err);
}

static bool is_destination(const struct sender *sender, const struct stat *st)
{
	auto_free char *identity = transfer_identity(st);

	return text_equal(identity, sender->destination);
}

static bool has_changed(int fd, const struct stat *before)
{
	struct stat st;

	return fstat(fd, &st) < 0 || st.st_size != before->st_size ||
	       units_ns(st.st_mtim) != units_ns(before->st_mtim);
}

/* A file that grows is cut at its first size. That is 0 in /proc, and too large in /sys. */
static int send_file(struct sender *sender, int fd, const struct stat *st, const char *shown)
{
	for (size_t left = st->st_size ? (size_t)st->st_size : SIZE_MAX; left;) {
		ssize_t n = read(fd, sender->chunk, MIN(left, CHUNK_SIZE));

		if (n < 0)
			return skip(sender, shown, strerror(errno));
		if (n == 0 && st->st_size && has_changed(fd, st))
			return skip(sender, shown, "it was truncated during the copy");
		if (n == 0)
			break;
		if (transfer_write(sender->transfer, FRAME_DATA, sender->chunk, n, sender->err) < 0)
			return -1;
		left -= n;
	}
	return transfer_write(sender->transfer, FRAME_END, "", 0, sender->err);
}

static bool is_file_or_folder(const struct stat *st)
{
	return S_ISREG(st->st_mode) || S_ISDIR(st->st_mode);
}

static int send_member(struct sender *sender, int dir, const char *name, const char *shown,
		       int depth)
{
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return skip(sender, shown, strerror(errno));
	if (S_ISLNK(st.st_mode)) {
		ssize_t len = readlinkat(dir, name, sender->chunk, PATH_MAX);

		if (len < 0)
			return skip(sender, shown, strerror(errno));
		sender->chunk[len] = '\0';
		return send_entry(sender, name, st.st_mode, sender->chunk);
	}

	auto_fd int fd = is_file_or_folder(&st) ? safe_fs_open(dir, name, O_RDONLY, 0) : -1;

	if (is_file_or_folder(&st) && (fd < 0 || fstat(fd, &st) < 0))
		return skip(sender, shown, strerror(errno));
	if (!is_file_or_folder(&st))
		return skip(sender, shown, "not a file, a folder or a link");
	if (S_ISDIR(st.st_mode) && is_destination(sender, &st))
		return skip(sender, shown, "it is the copy itself");
	if (S_ISDIR(st.st_mode) && depth >= TRANSFER_DEPTH_MAX)
		return skip(sender, shown, "too many folders deep");
	if (send_entry(sender, name, st.st_mode, NULL) < 0)
		return -1;
	return send_content(sender, fd, &st, shown, depth);
}

static int send_folder(struct sender *sender, int fd, const char *shown, int depth)
{
	auto_strlist struct strlist names = { 0 };
	DIR *list = fd_list(fd);

	for (struct dirent *entry; list && (errno = 0, entry = fd_next_entry(list));)
		strlist_add(&names, entry->d_name);

	int code = errno;

	drop_dir(&list);
	if (code && skip(sender, shown, strerror(code)) < 0)
		return -1;
	strlist_sort(&names);
	strlist_each (name, &names) {
		auto_free char *path = path_join(shown, name);

		if (send_member(sender, fd, name, path, depth + 1) < 0)
			return -1;
	}
	return transfer_write(sender->transfer, FRAME_END, "", 0, sender->err);
}

static int send_content(struct sender *sender, int fd, const struct stat *st, const char *shown,
			int depth)
{
	return S_ISDIR(st->st_mode) ? send_folder(sender, fd, shown, depth)
				    : send_file(sender, fd, st, shown);
}

static int read_result(struct transfer *transfer, struct error *err)
{
	auto_json cJSON *result = transfer_read_json(transfer, FRAME_REPLY, err);
	auto_strlist struct strlist skipped = { 0 };
	int64_t total = MIN(json_int(result, "skipped_count", 0), INT32_MAX);

	json_strings(result, "skipped", &skipped);
	strlist_each (text, &skipped)
		transfer_add_skipped(transfer, text, strlen(text));
	transfer->skipped_count += MAX(total, (int64_t)skipped.count) - (int64_t)skipped.count;
	return result ? 0 : -1;
}

int transfer_send(struct transfer *transfer, int fd, const char *shown, struct error *err)
{
	auto_free char *chunk = xmalloc(CHUNK_SIZE);
	struct sender sender = { transfer, .chunk = chunk, .err = err };
	struct stat st;

	if (fstat(fd, &st) < 0)
		return fail(err, errno, "read %s", shown);
	if (send_entry(&sender, NULL, st.st_mode, NULL) < 0)
		return -1;

	auto_json cJSON *accepted = transfer_read_json(transfer, FRAME_REPLY, err);

	if (!accepted)
		return -1;
	sender.destination = json_text(accepted, "identity");
	if (is_destination(&sender, &st))
		return fail(err, 0, "the source and the destination are the same %s",
			    S_ISDIR(st.st_mode) ? "folder" : "file");
	return send_content(&sender, fd, &st, shown, 0) < 0 ? -1 : read_result(transfer, err);
}
