/*
 * transfer_path.c - open the paths that a person gave for a copy.
 *
 * A session can put a symlink in its project, to make a path on the host mean another file. So the
 * links on the way are listed and judged, and the result is then opened without following any.
 */
#include "sessions/transfer/transfer_path.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/registry/audit_log.h"
#include "core/registry/registry.h"
#include "core/storage/storage.h"

static void add_real(struct strlist *dirs, const char *path)
{
	char *real = path ? realpath(path, NULL) : NULL;

	if (real)
		strlist_add_once(dirs, real);
	free(real);
}

/* `owner` has the member "policy". */
static void add_policy(struct strlist *dirs, const cJSON *owner)
{
	const cJSON *policy = json_get(json_get(owner, "policy"), "agent_sandbox_policy"), *mount;

	cJSON_ArrayForEach (mount, json_get(policy, "mounts"))
		if (text_equal(json_text(mount, "mode"), "rw"))
			add_real(dirs, json_text(mount, "host"));
}

/* A link outlasts its session, whose start the audit log remembers. */
static void add_past_mounts(struct strlist *dirs)
{
	struct audit_log_reader *reader = audit_log_reader_new();

	for (cJSON *event; (event = audit_log_next(reader)); cJSON_Delete(event))
		add_policy(dirs, json_get(event, "data"));
	audit_log_reader_free(reader);
}

static void add_mounts(struct strlist *dirs, const char *name)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;
	auto_json cJSON *launch =
		registry_find_named(name, &session, &ignored) < 0
			? NULL
			: json_load(session.dir, LAUNCH_FILE, LAUNCH_VERSION, &ignored);

	add_policy(dirs, launch);
}

/* The folders that sessions can or could write, and agenttop's volumes. */
static int list_writable(struct strlist *dirs, struct error *err)
{
	auto_records struct records records = { 0 };

	if (registry_list(&records, err) < 0)
		return -1;
	for (int area = 0; area < STORAGE_CONFIG; area++) {
		auto_free char *path = storage_path(area, "");

		add_real(dirs, path);
	}
	for (size_t i = 0; i < records.count; i++) {
		add_real(dirs, records.items[i].project);
		add_mounts(dirs, records.items[i].name);
	}
	add_past_mounts(dirs);
	return 0;
}

static int check_links(const struct strlist *links, struct error *err)
{
	auto_strlist struct strlist writable = { 0 };

	if (links->count && list_writable(&writable, err) < 0)
		return -1;
	strlist_each (link, links) {
		strlist_each (dir, &writable) {
			if (!path_within(link, dir))
				continue;
			fail(err, 0, "%s is a link that a session may have made", link);
			return fail_hint(err, "if you mean the file that it leads to, name that");
		}
	}
	return 0;
}

/* Opens `path` with O_PATH, and gives its real path. If it is missing, the code is ENOENT. */
static int resolve(enum transfer_side side, const char *path, char **real, struct error *err)
{
	auto_free char *cwd = *path == '/' ? NULL : getcwd(NULL, 0);
	auto_strlist struct strlist links = { 0 };

	if (*path != '/' && !cwd)
		return fail(err, errno, "find the current directory");

	auto_free char *whole = cwd ? path_join(cwd, path) : xstrdup(path);

	*real = symlinks_resolve(whole, &links);

	int code = errno;

	if (side == SIDE_HOST && check_links(&links, err) < 0)
		return -1;

	int flags = O_PATH | (text_ends_with(path, "/") ? O_DIRECTORY : 0);
	int fd = *real ? safe_fs_open(AT_FDCWD, *real, flags, 0) : -1;

	return fd < 0 ? fail(err, *real ? errno : code, "open %s", path) : fd;
}

static bool is_copyable(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode));
}

int transfer_open_source(enum transfer_side side, const char *path, struct error *err)
{
	auto_free char *real = NULL;
	auto_fd int found = resolve(side, path, &real, err);

	if (found < 0)
		return -1;

	/* Opening a device can have an effect. */
	auto_fd int fd = is_copyable(found) ? safe_fs_open(AT_FDCWD, real, O_RDONLY, 0) : -1;

	if (is_copyable(found) && fd < 0)
		return fail(err, errno, "open %s", path);
	if (!is_copyable(fd))
		return fail(err, 0, "open %s: not a file or a folder", path);
	return take_fd(&fd);
}

static char *without_final_slashes(const char *path)
{
	size_t len = strlen(path);

	while (len > 1 && path[len - 1] == '/')
		len--;
	return xstrndup(path, len);
}

char *transfer_source_name(const char *path)
{
	auto_free char *bare = without_final_slashes(path);
	const char *name = strrchr(bare, '/') ? strrchr(bare, '/') + 1 : bare;

	return xstrdup(!*name || text_equal(name, "..") ? "." : name);
}

int transfer_open_target(enum transfer_side side, const char *path, const char *name, bool several,
			 struct transfer_target *target, struct error *err)
{
	auto_free char *real = NULL, *real_parent = NULL;
	auto_fd int found = resolve(side, path, &real, err);
	struct stat st;

	if (found < 0 && err->code != ENOENT)
		return -1;
	/* Not every link of a session's is known as one. */
	if (side == SIDE_HOST && lstat(path, &st) == 0 && S_ISLNK(st.st_mode)) {
		fail(err, 0, "%s is a link, which is not written through", path);
		return real ? fail_hint(err, "if you mean what it leads to, name %s", real) : -1;
	}
	target->several = several;
	if (found >= 0 && fstat(found, &st) == 0 && S_ISDIR(st.st_mode)) {
		target->host_path = side == SIDE_HOST ? path_resolve(real, name) : NULL;
		target->dir = take_fd(&found);
		target->name = xstrdup(name);
		target->shown = path_join(path, text_equal(name, ".") ? "" : name);
		return 0;
	}
	if (several)
		return fail(err, 0, "%s is not a folder, which several sources need", path);

	auto_free char *file = without_final_slashes(found < 0 ? path : real);
	const char *slash = strrchr(file, '/'), *last = slash ? slash + 1 : file;
	auto_free char *parent = slash ? xstrndup(file, last - file) : xstrdup("./");

	target->name = xstrdup(last);
	target->shown = xstrdup(path);
	target->needs_folder = text_ends_with(path, "/");
	target->dir = resolve(side, parent, &real_parent, err);
	if (target->dir < 0)
		return -1;
	target->host_path = side == SIDE_HOST ? path_resolve(real_parent, last) : NULL;
	return 0;
}
