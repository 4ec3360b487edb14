/*
 * clone.c - create a private git clone, and mount it in place of the project.
 *
 * A session has no name until it is registered, so the clone is created in a temporary directory of
 * the registry and then renamed into the session's.
 */
#include "sessions/clone/clone.h"

#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "core/base/embed.h"
#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/gc/session_gc.h"
#include "core/storage/derived.h"
#include "sessions/clone/cargo_home.h"
#include "sessions/clone/clone_config.h"
#include "sessions/clone/git_script.h"
#include "sessions/clone/host_objects.h"
#include "sessions/clone/warm.h"
#include "sessions/git/repository.h"
#include "sessions/policy/request_validate.h"

/* `registry_sweep` removes one that an interrupted start left. */
#define TEMP_PREFIX "sessions/" STORAGE_CREATING
#define PACK_PASSES_MAX 5
/* Created by setup.sh. */
#define PREPARED ".git/agenttop-prepared"

EMBED(script_setup, "sessions/clone/scripts/setup.sh");

void clone_resolve(struct request *request)
{
	bool by_default = request->clone_for_agent && request->agent.profile && !request->clone &&
			  !request->no_clone && !request->project_ro;

	request->clone_for_agent = false;
	if (!request->project || (!request->clone && !by_default))
		return;

	auto_free char *home = symlinks_resolve_new(request->user_home);
	auto_free char *top = repository_find_top(request->project, home);

	if (!top && by_default) {
		message_notice("starting without a clone, because %s is not in a git repository",
			       request->project);
		return;
	}
	request->clone = request->credentials.no_github = request->credentials.no_ssh_agent = true;
	if (top && !text_equal(top, request->project))
		request_widen_project(request, top);
}

void clone_locate(struct request *request, const char *name)
{
	char id[SESSION_ID_LEN + 1];

	if (!name || !request->clone_dir)
		clone_resolve(request);
	if (!request->clone || (!name && request->clone_dir))
		return;
	random_hex(id, sizeof(id));
	free(request->clone_dir);
	request->clone_dir =
		name ? xasprintf("sessions/%s/clone", name) : xasprintf(TEMP_PREFIX "%s", id);
}

static bool is_temporary(const struct request *request)
{
	return request->clone_dir && skip_prefix(request->clone_dir, TEMP_PREFIX);
}

char *clone_path(const struct request *request, const char *part)
{
	auto_free char *state = storage_path(STORAGE_STATE, "");
	auto_free char *real = symlinks_resolve_new(state);
	auto_free char *dir = path_join(real, request->clone_dir);

	return path_join(dir, part);
}

static int check_source(const struct policy *policy, struct error *err)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	const char *project = policy->request->project, *top = policy->repository;

	if (!project) {
		fail_usage(err, "--clone needs a project");
		return fail_hint(err, "name one with --project");
	}
	if (!text_equal(top, project) || !repository_find_dirs(top, &dirs)) {
		fail_usage(err, "clone %s: it is not a git repository", project);
		return fail_hint(err, "run 'git init' there, or leave out --clone");
	}
	return 0;
}

/* Runs `sandbox.setup` before the command, unless it has succeeded in this clone. */
static void add_setup(const struct request *request, struct strlist *command)
{
	if (!request->setup || !*request->setup)
		return;

	auto_free char *mark = clone_path(request, CLONE_TREE "/" PREPARED);
	auto_fd int prepared = safe_fs_open(AT_FDCWD, mark, O_PATH, 0);

	if (prepared >= 0)
		return;
	strlist_split(command, "/bin/sh -c", " ");
	strlist_add(command, script_setup);
	strlist_add(command, "agenttop");
	strlist_add(command, request->project_at ? request->project_at : request->project);
	strlist_add(command, request->setup);
}

static bool uses_lfs(const char *top)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	auto_free char *path =
		repository_find_dirs(top, &dirs) ? path_join(dirs.common, "lfs/objects") : NULL;

	return path && access(path, F_OK) == 0;
}

int clone_mount(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;

	if (!request->clone && request->clone_include.count) {
		fail_usage(err, "--clone-include names files for a clone");
		return fail_hint(err, "add --clone");
	}
	if (!request->clone)
		return 0;
	if (check_source(policy, err) < 0)
		return -1;

	auto_free char *tree = clone_path(request, CLONE_TREE);
	auto_free char *store = clone_path(request, CLONE_OBJECTS);
	auto_free char *lfs = clone_path(request, CLONE_LFS);

	for (size_t i = 0; i < policy->mounts.count; i++)
		if (text_equal(policy->mounts.items[i].guest, policy->project_guest))
			policy->mounts.items[i].replaced = true;
	policy_mount(policy, MOUNT_STORAGE, tree, policy->project_guest, !request->project_ro);
	policy_mount(policy, MOUNT_STORAGE, store, SCRIPT_OBJECTS, false);
	if (access(tree, F_OK) == 0 ? access(lfs, F_OK) == 0 : uses_lfs(policy->repository))
		policy_mount(policy, MOUNT_STORAGE, lfs, SCRIPT_LFS, false);
	host_objects_cover(policy, tree);
	add_setup(request, &policy->command_prefix);
	return 0;
}

int clone_guard(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;
	auto_free char *tree = request->clone ? clone_path(request, CLONE_TREE) : NULL;

	for (size_t i = 0, count = policy->guard_count; tree && i < count; i++) {
		const char *rest = path_within(policy->guards[i].host, request->project);
		enum guard_kind kind = policy->guards[i].kind;

		if (rest)
			*array_push(policy->guards, policy->guard_count) =
				(struct guard){ kind, .host = path_join(tree, rest) };
	}
	if (tree)
		clone_config_report(policy);
	return 0;
}

static int copy_object(int from, int to, const char *name)
{
	auto_fd int in = safe_fs_open(from, name, O_RDONLY, 0);
	struct stat st;
	ssize_t sent;

	if (in < 0 || fstat(in, &st) < 0)
		return -1;
	if (!S_ISREG(st.st_mode))
		return 0;

	auto_fd int out = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	if (out < 0)
		return -1;
	while ((sent = sendfile(out, in, NULL, 1 << 30)) > 0)
		;
	return (int)sent;
}

static bool is_object(const struct dirent *entry)
{
	const char *name = entry->d_name;

	return (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN) && name[0] != '.' &&
	       (!name[strspn(name, "0123456789abcdef")] || text_ends_with(name, ".pack") ||
		text_ends_with(name, ".idx") || text_ends_with(name, ".promisor"));
}

/* Returns how many objects were new to the store, or vanished before they were linked. */
static int link_folder(int objects, int store, const char *folder, struct error *err)
{
	auto_fd int from = safe_fs_open(objects, folder, O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = from < 0 ? NULL : fd_list(from);
	int count = 0;

	if (!list)
		return errno == ENOENT ? 0 : fail(err, errno, "read objects/%s", folder);

	auto_fd int to = file_make_dirs(store, folder, 0700, err);

	for (struct dirent *entry; to >= 0 && (entry = fd_next_entry(list));) {
		const char *name = entry->d_name;

		if (!is_object(entry))
			continue;
		if (linkat(from, name, to, name, 0) == 0 ||
		    (errno != EEXIST && copy_object(from, to, name) == 0) || errno == ENOENT)
			count++;
		else if (errno != EEXIST)
			return fail(err, errno, "copy objects/%s/%s", folder, name);
	}
	return to < 0 ? -1 : count;
}

/*
 * Hard-links the objects, so that they survive a `git gc`. The repository is untrusted, so no
 * symlink is followed. Loose objects go first: a concurrent repack only moves objects into packs.
 */
static int link_objects(int store, const char *git_dir, struct error *err)
{
	auto_free char *path = path_join(git_dir, "objects");
	auto_fd int objects = safe_fs_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
	struct stat st;
	int added = 1;

	if (objects < 0)
		return fail(err, errno, "open %s", path);
	/* A session could have written this file, so its paths are never used. */
	if (fstatat(objects, "info/alternates", &st, 0) == 0 && st.st_size) {
		fail(err, 0,
		     "it borrows objects from another repository (objects/info/alternates)");
		return fail_hint(err, "run 'git repack -a -d' there, then remove that file");
	}
	for (int i = 0; i < 256; i++) {
		auto_free char *folder = xasprintf("%02x", i);

		if (link_folder(objects, store, folder, err) < 0)
			return -1;
	}
	for (int pass = 0; added > 0 && pass < PACK_PASSES_MAX; pass++)
		added = link_folder(objects, store, "pack", err);
	return added < 0 ? -1 : 0;
}

/* Git LFS keeps its objects two folders down, each named by two digits. */
static int link_lfs_folders(int objects, int store, const char *folder, struct error *err)
{
	auto_fd int dir = safe_fs_open(objects, *folder ? folder : ".", O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = dir < 0 ? NULL : fd_list(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		const char *name = entry->d_name;
		auto_free char *path = *folder ? path_join(folder, name) : xstrdup(name);

		if (strlen(name) == 2 && strspn(name, "0123456789abcdef") == 2 &&
		    (*folder ? link_folder : link_lfs_folders)(objects, store, path, err) < 0)
			return -1;
	}
	return 0;
}

static int link_lfs_objects(int clone, const char *git_dir, struct error *err)
{
	auto_free char *path = path_join(git_dir, "lfs/objects");

	if (access(path, F_OK) < 0)
		return 0;

	auto_fd int objects = safe_fs_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
	auto_fd int store = file_make_dirs(clone, CLONE_LFS "/objects", 0700, err);

	return store < 0 ? -1 : objects < 0 ? 0 : link_lfs_folders(objects, store, "", err);
}

static int create_clone(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;
	auto_git_dirs struct git_dirs dirs;
	auto_script_result struct script_result result = { 0 };
	auto_strlist struct strlist arguments = { 0 };

	if (!repository_find_dirs(request->project, &dirs))
		return fail(err, 0, "it is not a git repository");
	warm_arguments(request, &arguments);

	auto_fd int dir = storage_open(STORAGE_STATE, request->clone_dir, err);
	auto_fd int tree = dir < 0 ? -1 : file_make_dirs(dir, CLONE_TREE, 0755, err);
	auto_fd int state = tree < 0 ? -1 : file_make_dirs(dir, CLONE_APPLY_STATE, 0700, err);
	auto_fd int store = state < 0 ? -1 : file_make_dirs(dir, CLONE_OBJECTS, 0700, err);

	if (store < 0 || link_objects(store, dirs.common, err) < 0 ||
	    link_lfs_objects(dir, dirs.common, err) < 0 ||
	    git_script_run(SCRIPT_CREATE, request, request->project, &arguments, &result, err) <
		    0 ||
	    clone_config_write(policy, tree, err) < 0)
		return -1;
	strlist_each (glob, &result.unmatched)
		message_warning("--clone-include %s matches no ignored file", glob);
	return 0;
}

/* References in the reftable format are read by git, once for each change of them. */
static char *read_head(const struct request *request, const char *top)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	auto_script_result struct script_result result = { 0 };
	auto_strlist struct strlist files = { 0 };
	char *commit = git_head_read(top);

	if (commit || !repository_find_dirs(top, &dirs))
		return commit;
	strlist_adopt(&files, path_join(dirs.own, "reftable/tables.list"));
	strlist_adopt(&files, path_join(dirs.common, "reftable/tables.list"));

	auto_free char *key = xasprintf("git head %s", dirs.own);
	auto_json cJSON *json = derived_load(key);
	int64_t began = derived_begin();

	if (!json && access(files.items[0], F_OK) == 0 &&
	    git_script_run(SCRIPT_HEAD, request, top, &(struct strlist){ 0 }, &result,
			   &(struct error){ 0 }) == 0 &&
	    result.branch.count) {
		json = cJSON_CreateObject();
		json_put_text(json, "commit", result.branch.items[0]);
		derived_save(key, began, &files, json);
	}
	string_set(&commit, json_text(json, "commit"));
	return commit;
}

int clone_prepare(struct launch *launch, struct error *err)
{
	const struct request *request = &launch->request;
	auto_free char *tree = request->clone ? clone_path(request, CLONE_TREE) : NULL;

	auto_free char *state = tree ? clone_path(request, CLONE_APPLY_STATE) : NULL;

	if (!tree) {
		if (!launch->restarted && launch->policy.repository)
			launch->commit = read_head(request, launch->policy.repository);
		return 0;
	}
	if (is_temporary(request) && create_clone(&launch->policy, err) < 0)
		return fail_while(err, "clone %s", request->project);
	clone_config_report_programs(&launch->policy, tree);
	warm_report(&launch->policy, state);
	cargo_home_use(&launch->policy);
	return host_objects_link(tree, err);
}

/* A clone counts as unapplied until a check shows otherwise, so a crash loses nothing. */
void clone_describe(struct launch *launch)
{
	struct record *record = &launch->session.record;

	if (launch->request.clone && !launch->restarted && !is_temporary(&launch->request)) {
		auto_free char *owner = path_parent(launch->request.clone_dir);

		json_put_text(record_extra(record), CLONE_OWNER, path_base(owner));
	} else if (launch->request.clone) {
		json_put_bool(record_extra(record), CLONE_MARK, true);
		json_put_bool(record_extra(record), RECORD_UNAPPLIED, true);
	} else if (!launch->restarted && launch->policy.repository) {
		json_put_text(record_extra(record), CLONE_COMMIT, launch->commit);
	}
}

int clone_finalise(struct launch *launch, struct error *err)
{
	struct request *request = &launch->request;
	struct policy *policy = &launch->policy;

	if (!is_temporary(request))
		return 0;

	auto_free char *temp = clone_path(request, "");

	if (renameat(AT_FDCWD, temp, launch->session.dir, "clone") < 0)
		return fail(err, errno, "move the clone into its session");
	clone_locate(request, launch->session.record.name);

	auto_free char *moved = clone_path(request, "");

	for (size_t i = 0; i < policy->mounts.count; i++)
		path_rebase(&policy->mounts.items[i].host, temp, moved);
	for (size_t i = 0; i < policy->guard_count; i++)
		path_rebase(&policy->guards[i].host, temp, moved);
	cargo_home_fill(policy);
	cargo_home_use(policy);
	return 0;
}

void clone_discard(const struct request *request)
{
	auto_free char *temp = is_temporary(request) ? clone_path(request, "") : NULL;
	struct error ignored;

	if (temp)
		safe_fs_remove(AT_FDCWD, temp, &ignored);
}
