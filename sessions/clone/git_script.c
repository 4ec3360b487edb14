/*
 * git_script.c - run each git script with the mounts that it needs, and parse its output.
 *
 * A repository's configuration can run commands, and sessions write both the clone and the project,
 * so git never runs on the host. A script gets the hidden paths on stdin, NUL-terminated.
 */
#include "sessions/clone/git_script.h"

#include <string.h>

#include "core/base/embed.h"
#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/exec/libexec.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/clone_config.h"
#include "sessions/git/repository.h"
#include "sessions/plan/oneshot.h"
#include "sessions/private/private_copies.h"

#define GUEST_COMMON PLAN_OWN_DIR "/common"
#define GUEST_PROJECT PLAN_OWN_DIR "/project"
#define GUEST_SCRIPT PLAN_OWN_DIR "/script.sh"

EMBED(script_common, "sessions/clone/scripts/common.sh");
EMBED(script_filters, "sessions/clone/scripts/filters.sh");
EMBED(script_base, "sessions/clone/scripts/base.sh");
EMBED(script_reverts, "sessions/clone/scripts/reverts.sh");
EMBED(script_clone_merge, "sessions/clone/scripts/merge.sh");
EMBED(script_sync, "sessions/clone/scripts/sync.sh");
EMBED(script_forecast, "sessions/clone/scripts/forecast.sh");
EMBED(script_head, "sessions/clone/scripts/head.sh");
EMBED(script_create, "sessions/clone/scripts/create.sh");
EMBED(script_check, "sessions/clone/scripts/check.sh");
EMBED(script_diff, "sessions/clone/scripts/diff.sh");
EMBED(script_apply, "sessions/clone/scripts/apply.sh");
EMBED(script_landing, "sessions/clone/scripts/landing.sh");
EMBED(script_commit, "sessions/clone/scripts/commit.sh");
EMBED(script_branch, "sessions/clone/scripts/branch.sh");

enum access_mode {
	ABSENT,
	OPTIONAL, /* read, unless the project has gone */
	READ,
	WRITE
};

/* git blocks for ever on a FIFO, so every script has a time limit. */
static const struct script_spec {
	const char *text;
	enum access_mode project, repository, clone, state;
	const char *seconds;
} specs[SCRIPTS] = {
	[SCRIPT_CREATE] = { script_create, READ, READ, WRITE, WRITE, "3600" },
	[SCRIPT_CHECK] = { script_check, READ, READ, READ, READ, "10" },
	[SCRIPT_SAVE] = { script_check, READ, WRITE, READ, READ, "3600" },
	[SCRIPT_DIFF] = { script_diff, OPTIONAL, OPTIONAL, READ, READ, "600" },
	[SCRIPT_SYNC] = { script_sync, READ, READ, READ, WRITE, "3600" },
	[SCRIPT_FORECAST] = { script_forecast, READ, READ, READ, READ, "60" },
	[SCRIPT_APPLY] = { script_apply, READ, READ, READ, WRITE, "3600" },
	[SCRIPT_BRANCH] = { script_branch, READ, WRITE, READ, WRITE, "3600" },
	[SCRIPT_COMMIT] = { script_commit, READ, WRITE, READ, WRITE, "3600" },
	[SCRIPT_PROJECT_DIFF] = { script_diff, READ, READ, ABSENT, ABSENT, "600" },
	[SCRIPT_HEAD] = { script_head, READ, READ, ABSENT, ABSENT, "10" },
};

static const struct {
	const char *name;
	size_t offset;
} kinds[] = {
	{ "changed", offsetof(struct script_result, changed) },
	{ "added", offsetof(struct script_result, added) },
	{ "deleted", offsetof(struct script_result, deleted) },
	{ "placed", offsetof(struct script_result, placed) },
	{ "marked", offsetof(struct script_result, marked) },
	{ "unresolved", offsetof(struct script_result, unresolved) },
	{ "applying", offsetof(struct script_result, applying) },
	{ "behind", offsetof(struct script_result, behind) },
	{ "moved", offsetof(struct script_result, moved) },
	{ "kept", offsetof(struct script_result, kept) },
	{ "dropped", offsetof(struct script_result, dropped) },
	{ "replaced", offsetof(struct script_result, replaced) },
	{ "reverted", offsetof(struct script_result, reverted) },
	{ "large", offsetof(struct script_result, large) },
	{ "unreadable", offsetof(struct script_result, unreadable) },
	{ "state", offsetof(struct script_result, state) },
	{ "conflict", offsetof(struct script_result, conflicts) },
	{ "withheld", offsetof(struct script_result, withheld) },
	{ "other_ref", offsetof(struct script_result, other_refs) },
	{ "unmatched", offsetof(struct script_result, unmatched) },
	{ "branch", offsetof(struct script_result, branch) },
	{ "tip", offsetof(struct script_result, tip) },
	{ "to_sign", offsetof(struct script_result, to_sign) },
	{ "landed", offsetof(struct script_result, landed) },
	{ "reflog", offsetof(struct script_result, reflog) },
	{ "outgoing", offsetof(struct script_result, outgoing) },
	{ "pushed", offsetof(struct script_result, pushed) },
	{ "plan", offsetof(struct script_result, plan) },
	{ "unapplied", offsetof(struct script_result, unapplied) },
	{ "finding", offsetof(struct script_result, findings) },
	{ "warning", offsetof(struct script_result, warnings) },
	{ "error", offsetof(struct script_result, error) },
	{ "hint", offsetof(struct script_result, hint) },
};

static struct strlist *list_of(struct script_result *result, size_t kind)
{
	return (struct strlist *)((char *)result + kinds[kind].offset);
}

void script_result_done(struct script_result *result)
{
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		strlist_done(list_of(result, i));
	buffer_done(&result->patch);
}

bool script_result_has_work(const struct script_result *result)
{
	return result->unapplied.count || result->other_refs.count;
}

void script_result_parse(const struct buffer *out, struct script_result *result)
{
	const char *kind = buffer_text(out), *end = kind + out->len;

	for (const char *text; kind < end && (text = strchr(kind, '\0') + 1) <= end;
	     kind = strchr(text, '\0') + 1) {
		if (text_equal(kind, "patch")) {
			buffer_add(&result->patch, text, end - text);
			return;
		}
		for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
			if (text_equal(kind, kinds[i].name))
				strlist_add(list_of(result, i), text);
	}
}

/* The scripts see the work tree as its session does, with the private copies of its folders. */
static void mount_copies(struct oneshot *oneshot, const struct request *request, const char *tree)
{
	auto_buffer struct buffer names = { 0 };
	auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;
	auto_free char *owner = path_parent(request->clone_dir);
	auto_session struct session session = SESSION_INIT;
	struct error err;

	if (registry_find_named(path_base(owner), &session, &err) < 0)
		return;
	if (private_copies_open(&copies, &session.record, -1, &err) < 0)
		message_warning("%s", err.text);
	private_copies_each (copy, &copies) {
		auto_free char *own = private_copy_path(&copies, copy);
		auto_free char *original = path_join(tree, copy->name);
		auto_free char *guest = path_join(PLAN_OWN_DIR "/clone", copy->name);
		auto_fd int source = safe_fs_open(AT_FDCWD, own, O_PATH | O_DIRECTORY, 0);
		auto_fd int target = safe_fs_open(AT_FDCWD, original, O_PATH | O_DIRECTORY, 0);

		if (private_copy_is_git(copy) || source < 0 || target < 0)
			continue;
		policy_mount(&oneshot->policy, MOUNT_STORAGE, own, guest, false);
		buffer_printf(&names, "%s\n", copy->name);
	}
	strlist_set(&oneshot->request.env, "CLONE_COPIES", buffer_text(&names));
}

static void mount_clone(struct oneshot *oneshot, const struct script_spec *spec,
			const struct request *request)
{
	auto_free char *tree = clone_path(request, CLONE_TREE);
	auto_free char *store = clone_path(request, CLONE_OBJECTS);
	auto_free char *state = clone_path(request, CLONE_APPLY_STATE);
	auto_free char *lfs = clone_path(request, CLONE_LFS);
	auto_free char *home = clone_path(request, CLONE_HOME "/files");
	struct policy *policy = &oneshot->policy;

	policy_mount(policy, MOUNT_STORAGE, tree, PLAN_OWN_DIR "/clone", spec->clone == WRITE);
	if (spec->clone != WRITE)
		mount_copies(oneshot, request, tree);
	policy_mount(policy, MOUNT_STORAGE, state, PLAN_OWN_DIR "/book", spec->state == WRITE);
	policy_mount(policy, MOUNT_STORAGE, store, SCRIPT_OBJECTS, false);
	if (access(lfs, F_OK) == 0)
		policy_mount(policy, MOUNT_STORAGE, lfs, SCRIPT_LFS, false);
	if (spec->text == script_check && access(home, F_OK) == 0)
		policy_mount(policy, MOUNT_STORAGE, home, PLAN_OWN_DIR "/home", false);
	strlist_set(&oneshot->request.env, "CLONE_PATH", tree);

	auto_free char *helpers = spec->text == script_create ? libexec_directory() : NULL;

	if (helpers)
		policy_mount(policy, MOUNT_STORAGE, helpers, PLAN_OWN_DIR "/libexec", false);
}

static int mount_project(struct oneshot *oneshot, const struct script_spec *spec, const char *top,
			 struct error *err)
{
	auto_git_dirs struct git_dirs dirs;
	struct policy *policy = &oneshot->policy;
	auto_free char *real = symlinks_resolve_new(top);
	bool found = repository_find_dirs(top, &dirs);

	if (spec->project == OPTIONAL && (!found || !text_equal(real, top)))
		return 0;
	if (!found)
		return fail(err, 0, "%s is no longer a git repository", top);

	auto_free char *own = path_join(GUEST_COMMON, path_within(dirs.own, dirs.common));

	policy_mount(policy, MOUNT_USER, top, GUEST_PROJECT, false);
	policy_mount(policy, MOUNT_USER, dirs.common, GUEST_COMMON, spec->repository == WRITE);
	strlist_set(&oneshot->request.env, "PROJECT_GIT", own);
	strlist_set(&oneshot->request.env, "PROJECT_PATH", top);
	policy->repository = xstrdup(top);
	/* Filters run while the repository is writable. */
	split_each (name, spec->repository == WRITE ? "config hooks" : "", " ") {
		auto_free char *path = path_join(dirs.common, name);

		if (access(path, F_OK) == 0)
			policy_guard(policy, GUARD_PROTECT, path);
	}
	/* Root has another uid inside, so comparing owners would show every file as changed. */
	if (geteuid() == 0)
		strlist_set(&oneshot->request.env, "CHECK_STAT", "minimal");
	return 0;
}

/* The user's global ignore file lists secrets as often as a project's does. */
static void add_global_ignores(struct oneshot *oneshot, const struct request *request)
{
	auto_buffer struct buffer text = { 0 };

	repository_read_global_ignore(request, &text);
	policy_generate(&oneshot->policy, PLAN_OWN_DIR "/ignore", buffer_text(&text));
}

/* A filter's program may be in the project, such as a virtual environment's Python. */
static void mount_for_filters(struct oneshot *oneshot, const struct request *request,
			      const char *top)
{
	const char *path = strlist_get(&oneshot->request.caller_env, "PATH") ?: "";
	auto_strlist struct strlist dirs = { 0 };
	bool is_on_path = false;

	split_each (dir, path, ":") {
		is_on_path |= *dir == '/' && path_within(dir, top);
		if (*dir == '/')
			strlist_add(&dirs, dir);
	}
	if (!is_on_path && !clone_config_filters_name(request, top))
		return;

	auto_free char *absolute = strlist_join(&dirs, ":");

	policy_mount(&oneshot->policy, MOUNT_USER, top, top, false);
	strlist_set(&oneshot->request.env, "FILTER_FOLDER", top);
	if (is_on_path)
		strlist_set(&oneshot->request.env, "FILTER_PATH", absolute);
}

/* A linked worktree's git directory is outside it, and is named .git all the same. */
static void add_hidden(struct oneshot *oneshot, const char *top, const char *path)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	auto_free char *real = symlinks_resolve_new(path);
	const char *inside = path_within(real, top);

	if (!inside && repository_find_dirs(top, &dirs) &&
	    (inside = path_within(real, dirs.own) ?: path_within(real, dirs.common)) && *inside)
		buffer_add_text(&oneshot->input, ".git/");
	if (inside && *inside)
		buffer_add(&oneshot->input, inside, strlen(inside) + 1);
}

static void list_hidden(struct oneshot *oneshot, const struct request *request, const char *top)
{
	strlist_each (path, &request->hide)
		add_hidden(oneshot, top, path);
	for (int area = 0; area < STORAGE_AREAS; area++) {
		auto_free char *path = storage_path(area, "");

		add_hidden(oneshot, top, path);
	}
}

/* Removes the project from PATH: a session could have put a `git` there. */
static void filter_path(struct oneshot *oneshot, const char *top)
{
	const char *path = strlist_get(&oneshot->request.caller_env, "PATH");
	auto_strlist struct strlist all = { 0 }, kept = { 0 };

	strlist_split(&all, path ? path : "", ":");
	strlist_split(&all, "/usr/bin:/bin", ":");
	strlist_each (dir, &all) {
		auto_free char *real = dir[0] == '/' ? symlinks_resolve_new(dir) : NULL;

		if (real && !path_within(real, top) && !path_within(dir, top))
			strlist_add_once(&kept, dir);
	}

	auto_free char *joined = strlist_join(&kept, ":");

	strlist_set(&oneshot->request.caller_env, "PATH", joined);
}

static int fail_script(struct oneshot *oneshot, const struct script_spec *spec,
		       const struct script_result *result, struct error *err)
{
	auto_strlist struct strlist lines = { 0 };

	if (result->error.count && result->hint.count) {
		fail(err, 0, "%s", result->error.items[0]);
		return fail_hint(err, "%s", result->hint.items[0]);
	}
	if (oneshot->status == EXIT_TIMEOUT)
		return fail(err, 0, "git did not finish in %s seconds", spec->seconds);
	strlist_split(&lines, buffer_text(&oneshot->err), "\n");
	while (lines.count > 2)
		strlist_remove(&lines, 0);

	auto_free char *last_lines = strlist_join(&lines, "; ");

	fail(err, 0, "git failed with status %d: %s", oneshot->status, last_lines);
	return oneshot->status == EXIT_NOT_FOUND
		       ? fail_hint(err, "it needs git and bash, which 'agenttop setup' installs")
		       : -1;
}

static int run_script(const struct script_folders *folders, enum git_script script,
		      const struct request *request, const char *top,
		      const struct strlist *arguments, struct script_result *result,
		      struct error *err)
{
	const struct script_spec *spec = &specs[script];
	auto_oneshot struct oneshot oneshot;
	struct strlist *command = &oneshot.request.command;

	oneshot_init(&oneshot);
	if (spec->project && mount_project(&oneshot, spec, top, err) < 0)
		return -1;
	if (oneshot.policy.repository) {
		add_global_ignores(&oneshot, request);
		mount_for_filters(&oneshot, request, top);
	}
	if (spec->clone)
		mount_clone(&oneshot, spec, request);
	if (folders) {
		policy_mount(&oneshot.policy, MOUNT_STORAGE, folders->stage, PLAN_OWN_DIR "/stage",
			     true);
		policy_mount(&oneshot.policy, MOUNT_STORAGE, folders->scratch,
			     PLAN_OWN_DIR "/scratch", true);
	}
	if (folders || script == SCRIPT_BRANCH)
		oneshot.doing = "merging";
	list_hidden(&oneshot, request, top);
	filter_path(&oneshot, top);
	policy_generate(&oneshot.policy, PLAN_OWN_DIR "/common.sh", script_common);
	policy_generate(&oneshot.policy, PLAN_OWN_DIR "/filters.sh", script_filters);
	policy_generate(&oneshot.policy, PLAN_OWN_DIR "/base.sh", script_base);
	policy_generate(&oneshot.policy, PLAN_OWN_DIR "/reverts.sh", script_reverts);
	policy_generate(&oneshot.policy, PLAN_OWN_DIR "/merge.sh", script_clone_merge);
	policy_generate(&oneshot.policy, PLAN_OWN_DIR "/landing.sh", script_landing);
	policy_generate(&oneshot.policy, GUEST_SCRIPT, spec->text);
	strlist_add(command, "timeout");
	strlist_add(command, spec->seconds);
	strlist_add(command, "bash");
	strlist_add(command, GUEST_SCRIPT);
	strlist_extend(command, arguments);
	if (oneshot_run(&oneshot, err) < 0)
		return -1;
	if (oneshot.out.len == ONESHOT_OUTPUT_MAX)
		return fail(err, 0, "the changes take more than %zuM to show",
			    ONESHOT_OUTPUT_MAX >> 20);
	script_result_parse(&oneshot.out, result);
	return oneshot.status ? fail_script(&oneshot, spec, result, err) : 0;
}

int git_script_run(enum git_script script, const struct request *request, const char *top,
		   const struct strlist *arguments, struct script_result *result, struct error *err)
{
	return run_script(NULL, script, request, top, arguments, result, err);
}

int git_script_stage(enum git_script script, const struct script_folders *folders,
		     const struct request *request, const struct strlist *arguments,
		     struct script_result *result, struct error *err)
{
	return run_script(folders, script, request, request->project, arguments, result, err);
}
