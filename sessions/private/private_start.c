/* private_start.c - give a starting session its private copies, and point its guards at them. */
#include "sessions/private/private_start.h"

#include <limits.h>

#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "sessions/git/local_config.h"
#include "sessions/mounts/parts.h"
#include "sessions/policy/left_out.h"
#include "sessions/private/unaccepted.h"

#define COPIES_MAX 256

/* NULL if `accept` could not write there, or if the name is no single file name. */
static char *name_of(const struct private_copies *copies, const char *host)
{
	const char *git_dir = copies->clone ? NULL : copies->project.git_dir;
	const char *in_git = git_dir ? path_within(host, git_dir) : NULL;
	const char *in_tree = path_within(host, copies->clone ?: copies->project.top);
	auto_free char *name = in_git ? path_join(".git", in_git) : xstrdup(in_tree ?: "");

	return !*name || strchr(name, '%') || strlen(name) > NAME_MAX - 32 ? NULL : take_ptr(&name);
}

/* Also the empty ones, which a sync leaves out. Fails if the original is past a limit. */
static int create_folders(const struct private_copies *copies, const struct private_copy *copy,
			  const char *host, struct error *err)
{
	auto_free char *own = private_copy_path(copies, copy);
	auto_file_set struct file_set files = { 0 };
	auto_strlist struct strlist dirs = { 0 };

	if (private_copy_read_original(copy, host, &files, &dirs, err) < 0)
		return -1;
	strlist_each (dir, &dirs) {
		auto_free char *path = path_join(own, path_within(dir, host));
		auto_free char *parent = path_parent(path);
		auto_fd int fd = safe_fs_open(AT_FDCWD, parent, O_PATH | O_DIRECTORY, 0);

		if (fd < 0 || (mkdirat(fd, path_base(path), 0755) < 0 && errno != EEXIST))
			return fail(err, errno, "create %s", path);
	}
	return 0;
}

static struct private_copy *find_or_add(struct private_copies *copies, const char *host,
					struct error *err)
{
	auto_free char *name = name_of(copies, host);
	struct private_copy added = { .name = name };
	struct stat st;

	*err->text = '\0';
	if (!name || lstat(host, &st) < 0)
		return NULL;
	added.is_config = !S_ISDIR(st.st_mode);
	if (added.is_config && (!S_ISREG(st.st_mode) || !private_copy_is_git(&added)))
		return NULL;
	private_copies_each (copy, copies)
		if (text_equal(copy->name, name))
			return copy->is_config == added.is_config ? copy : NULL;
	if (copies->count == COPIES_MAX) {
		fail(err, 0, "a session has at most %d", COPIES_MAX);
		return NULL;
	}

	if (create_folders(copies, &added, host, err) < 0)
		return NULL;
	take_ptr(&name);
	*array_push(copies->items, copies->count) = added;
	return &copies->items[copies->count - 1];
}

static void protect_instead(const struct policy *policy, struct guard *guard)
{
	guard->kind = GUARD_PROTECT;
	local_config_warn_uncopied(policy, guard->host);
}

/* Returns whether it added to `left_out`. */
static bool add_copy(struct private_copies *copies, struct policy *policy, struct guard *guard)
{
	struct error why;
	struct private_copy *copy = find_or_add(copies, guard->host, &why);

	if (copy) {
		auto_free char *own = private_copy_path(copies, copy);

		guard->copy = path_join(PLAN_COPIES_DIR, path_base(own));
		guard->by_link = copy->is_config;
		copy->is_unused = false;
		return false;
	}
	protect_instead(policy, guard);
	if (*why.text) {
		auto_free char *what = xasprintf("a private copy of %s", guard->host);

		left_out_add(policy, copies->count == COPIES_MAX ? "more private copies" : what,
			     why.text, "it is read-only in the session");
	}
	return *why.text;
}

/* They share git's index with this session, and not the files that it describes. */
static void warn_of_others(const struct private_copies *copies, const struct launch *launch)
{
	auto_strlist struct strlist warnings = { 0 };
	bool in_tree = false;

	private_copies_each (copy, copies)
		in_tree |= !private_copy_is_git(copy);
	if (in_tree && !copies->clone && !launch->hooks)
		unaccepted_list_others(&launch->session.record, &warnings);
	strlist_each (warning, &warnings)
		message_warning("%s", warning);
}

int private_start(struct launch *launch, struct error *err)
{
	auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;
	auto_session struct session other = SESSION_INIT;
	const char *owner = launch->request.copies_of;
	struct policy *policy = &launch->policy;
	bool wanted = false, left_out = false;

	if (guards_add_clone(policy, err) < 0)
		return -1;
	for (size_t i = 0; i < policy->guard_count; i++) {
		/* Nobody could accept the changes of an `eval`, whose session goes when it ends. */
		if (policy->guards[i].kind == GUARD_COPY && launch->hooks && launch->hooks->collect)
			protect_instead(policy, &policy->guards[i]);
		wanted |= policy->guards[i].kind == GUARD_COPY;
	}
	if (!wanted)
		return 0;
	if (owner && registry_find_named(owner, &other, err) < 0)
		return -1;
	/* Without its bases, all that differs from an original counts as the session's change. */
	if (private_copies_load(&copies, owner ? &other.record : &launch->session.record, -1, err) <
		    0 &&
	    err->code != EBADMSG)
		return fail_while(err, "make the private copies");
	if (mkdir(copies.path, 0700) < 0 && errno != EEXIST)
		return fail(err, errno, "create %s", copies.path);
	if (!copies.count) {
		auto_free char *path = path_join(copies.clone ?: copies.project.top, ".gitmodules");

		if (file_set_read(&copies.gitmodules, path, NULL, NULL, &(struct error){ 0 }) < 0)
			file_set_done(&copies.gitmodules);
	}
	private_copies_each (copy, &copies)
		copy->is_unused = !copy->is_config;
	copies.unsaved = true;
	for (size_t i = 0; i < policy->guard_count; i++)
		if (policy->guards[i].kind == GUARD_COPY)
			left_out |= add_copy(&copies, policy, &policy->guards[i]);
	if (left_out && !launch->hooks)
		left_out_print_new(policy);
	policy->copies_dir = xstrdup(copies.path);
	if (private_copies_sync(&copies, err) < 0)
		return fail_while(err, "make the private copies");
	warn_of_others(&copies, launch);
	return 0;
}
