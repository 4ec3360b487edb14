/*
 * paste_job.c - the child process that finds the pictures of one paste and copies them.
 *
 * A copy goes to the session's /tmp, under a new name that needs no quoting.
 */
#include "tui/paste/paste_job.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "core/base/child.h"
#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/settings/settings.h"
#include "core/storage/storage.h"
#include "sessions/terminal/input/paste_paths.h"
#include "sessions/transfer/session_copy.h"
#include "sessions/transfer/transfer_path.h"
#include "tui/paste/clipboard.h"

#define NAME_KEPT 64
#define STALL_S 20
#define REPORT_MAX ((size_t)8 * PASTE_PATHS_TEXT_MAX)

struct picture {
	int fd;
	char *path;   /* on this machine, or only a name */
	size_t index; /* in `words` */
};

struct paste {
	struct picture items[PASTE_FILES_MAX];
	size_t count;
	struct strlist *words; /* what will be pasted */
	bool *copied;
};

static char announcements[64];

bool paste_is_enabled(void)
{
	auto_settings struct settings *settings = settings_load_or_defaults();

	return settings_bool(settings, "ui.paste_images");
}

void paste_set_announcements(const char *pipe_path)
{
	snprintf(announcements, sizeof(announcements), "%s", pipe_path);
}

bool paste_announce(const char *id)
{
	auto_fd int fd = *announcements ? open(announcements, O_WRONLY | O_CLOEXEC) : -1;
	char record[SESSION_ID_LEN + 1] = "";

	snprintf(record, sizeof(record), "%s", id);
	if (fd >= 0)
		fd_write_all(fd, record, sizeof(record));
	return *announcements;
}

/* Agents split a path at any white space. */
static bool is_plain(uint32_t c)
{
	if (c < 0x80)
		return isalnum((int)c) || strchr("._-", (int)c);
	return c > 0xa0 && (c < 0x2000 || c > 0x206f) && c != 0x1680 && c != 0x3000 &&
	       c != 0xfeff && c != TEXT_REPLACEMENT;
}

static char *name_inside(const char *path)
{
	const char *name = path_base(path);
	auto_buffer struct buffer plain = { 0 };
	char unique[7];
	uint32_t character;

	for (size_t left = strlen(name), len; left; name += len, left -= len) {
		len = text_decode(name, left, &character);
		if (left <= NAME_KEPT)
			text_encode(&plain, is_plain(character) ? character : '_');
	}
	random_hex(unique, sizeof(unique));
	return xasprintf("/tmp/pasted-%s-%s", unique, buffer_text(&plain));
}

static int copy_picture(struct transfer *transfer, const struct paste *paste,
			const struct picture *picture, struct error *err)
{
	auto_free char *inside = name_inside(picture->path);
	/* The agent may be asked to change a picture of its project, so that path stays. */
	int shared = *picture->path == '/'
			     ? session_copy_is_shared(transfer, picture->fd, picture->path, err)
			     : 0;

	if (shared)
		return MIN(shared, 0);
	if (session_copy_put(transfer, picture->fd, picture->path, inside, false, err) < 0)
		return -1;
	if (transfer->skipped.count)
		return fail(err, 0, "%s", transfer->skipped.items[0]);
	string_set(&paste->words->items[picture->index], inside);
	*paste->copied = true;
	return 0;
}

static int copy_all(int sock, const void *argument, struct error *err)
{
	const struct paste *paste = argument;
	auto_transfer struct transfer transfer = { .sock = sock };
	const struct timeval stall = { .tv_sec = STALL_S };

	setsockopt(sock, SOL_SOCKET, SO_RCVTIMEO, &stall, sizeof(stall));
	setsockopt(sock, SOL_SOCKET, SO_SNDTIMEO, &stall, sizeof(stall));
	for (size_t i = 0; i < paste->count; i++)
		if (copy_picture(&transfer, paste, &paste->items[i], err) < 0)
			return -1;
	return 0;
}

/* A path that is no file here is left as it is: it may be one inside. */
static int add_file(struct paste *paste, const char *typed, struct error *err)
{
	auto_free char *home = storage_user_home();
	auto_free char *path = *typed == '~' ? path_join(home, typed + 2) : xstrdup(typed);
	auto_fd int fd = transfer_open_source(SIDE_HOST, path, err);
	struct stat st;

	if (fd < 0)
		return err->code == ENOENT || err->code == ENOTDIR || err->code == ENAMETOOLONG
			       ? 0
			       : -1;
	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return 0;
	if ((size_t)st.st_size > PASTE_FILE_MAX)
		return fail(err, 0, "%s has more than %s; 'agenttop cp' has no limit",
			    path_base(path), units_size(PASTE_FILE_MAX).text);
	if (paste->count == PASTE_FILES_MAX)
		return fail(err, 0, "there are more than %d; 'agenttop cp' has no limit",
			    PASTE_FILES_MAX);
	paste->items[paste->count++] =
		(struct picture){ take_fd(&fd), take_ptr(&path), paste->words->count - 1 };
	return 0;
}

static int add_files(struct paste *paste, const char *text, size_t len, struct error *err)
{
	auto_paste_paths struct paste_paths paths = { 0 };

	if (!paste_paths_parse(text, len, &paths))
		return 0;
	for (size_t i = 0; i < paths.count; i++) {
		strlist_add(paste->words, paths.items[i].typed);
		if (paths.items[i].is_picture && add_file(paste, paths.items[i].path, err) < 0)
			return -1;
	}
	return 0;
}

static int add_clipboard(struct paste *paste, struct error *err)
{
	auto_buffer struct buffer content = { 0 };
	const char *extension;

	if (clipboard_read(PASTE_FILE_MAX, &content, &extension, err) < 0)
		return -1;
	if (!extension)
		return add_files(paste, buffer_text(&content), content.len, err);

	int fd = fd_from_bytes("clipboard", content.data, content.len);

	if (fd < 0)
		return fail(err, errno, "store the picture");
	strlist_add(paste->words, "");
	paste->items[paste->count++] =
		(struct picture){ fd, xasprintf("clipboard%s", extension), 0 };
	return 0;
}

static _Noreturn void run_child(const char *text, const struct paste_route *route, int report)
{
	struct strlist words = { 0 };
	bool copied = false;
	struct paste paste = { .words = &words, .copied = &copied };
	struct error err = { 0 };
	cJSON *result = cJSON_CreateObject();

	fd_silence_stdio();
	if ((text ? add_files(&paste, text, strlen(text), &err) : add_clipboard(&paste, &err)) <
		    0 ||
	    (paste.count &&
	     route->open(route->owner, text ?: "the clipboard", copy_all, &paste, &err) < 0))
		json_put(result, "error", frame_put_error(&err));
	else if (copied)
		json_put_strings(result, "paths", &words);

	char *json = json_to_string(result);

	_exit(fd_send(report, json, strlen(json), NULL, 0) < 0);
}

int paste_job_start(struct paste_job *job, const char *text, const struct paste_route *route,
		    struct error *err)
{
	auto_pipe int ends[2] = { -1, -1 };
	pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0
			    ? -1
			    : child_fork(&(struct child_options){
				      .keep = (int[]){ ends[1], route->keep, -1 },
				      .new_session = true,
				      .death_signal = SIGKILL });

	if (pid < 0)
		return fail(err, errno, "the picture was not pasted: start a process");
	if (pid == 0)
		run_child(text, route, ends[1]);
	*job = (struct paste_job){ pid, take_fd(&ends[0]) };
	return 0;
}

int paste_job_finish(struct paste_job *job, struct strlist *paths, struct error *err)
{
	auto_free char *text = xmalloc(REPORT_MAX);
	ssize_t len = TEMP_FAILURE_RETRY(read(job->fd, text, REPORT_MAX));
	auto_json cJSON *result = cJSON_ParseWithLength(text, MAX(len, 0));

	paste_job_cancel(job);
	json_strings(result, "paths", paths);
	if (result && !json_get(result, "error"))
		return 0;
	frame_get_error(json_get(result, "error"), err);
	return fail_while(err, "the picture was not pasted");
}

void paste_job_cancel(struct paste_job *job)
{
	if (!job->pid)
		return;
	kill(job->pid, SIGKILL);
	child_wait(job->pid);
	drop_fd(&job->fd);
	job->pid = 0;
}
