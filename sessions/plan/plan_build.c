/*
 * plan_build.c - turn a policy into the ordered steps that set up a sandbox.
 *
 * Mounts come first, parents before children; then generated files; then guards.
 */
#include "sessions/plan/plan_build.h"

#include <ctype.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/credentials/credentials.h"
#include "sessions/git/worktrees.h"
#include "sessions/images/image_root.h"
#include "sessions/mounts/parts.h"

#define EMPTY PLAN_OWN_DIR "/empty"
#define DENIED PLAN_OWN_DIR "/closed"

static const struct step base_steps[] = {
	{ STEP_PROC, .guest = "/proc", .creates = true },
	{ STEP_DEVICE, "/dev/null", "/dev/null", .creates = true },
	{ STEP_DEVICE, "/dev/zero", "/dev/zero", .creates = true },
	{ STEP_DEVICE, "/dev/full", "/dev/full", .creates = true },
	{ STEP_DEVICE, "/dev/random", "/dev/random", .creates = true },
	{ STEP_DEVICE, "/dev/urandom", "/dev/urandom", .creates = true },
	{ STEP_DEVICE, "/dev/tty", "/dev/tty", .creates = true },
	{ STEP_DEVPTS, .guest = "/dev/pts", .creates = true },
	{ STEP_LINK, "pts/ptmx", .guest = "/dev/ptmx" },
	{ STEP_LINK, "/proc/self/fd", .guest = "/dev/fd" },
	{ STEP_LINK, "/proc/self/fd/0", .guest = "/dev/stdin" },
	{ STEP_LINK, "/proc/self/fd/1", .guest = "/dev/stdout" },
	{ STEP_LINK, "/proc/self/fd/2", .guest = "/dev/stderr" },
	{ STEP_FILE, "", EMPTY, .mode = 0444 },
	{ STEP_DIR, .guest = EMPTY ".d", .mode = 0555 },
	{ STEP_FILE, "", DENIED, .mode = 0 },
	{ STEP_DIR, .guest = DENIED ".d", .mode = 0 },
};

/* A stable sort by path length, so that the later of two mounts at one path is on top. */
static void sort_from(struct plan *plan, size_t first)
{
	for (size_t i = first + 1; i < plan->step_count; i++) {
		struct step step = plan->steps[i];
		size_t len = strlen(step.guest), at = i;

		for (; at > first && strlen(plan->steps[at - 1].guest) > len; at--)
			plan->steps[at] = plan->steps[at - 1];
		plan->steps[at] = step;
	}
}

static struct step step_of(const struct policy *policy, const struct mount *mount)
{
	return (struct step){
		.kind = mount->host ? STEP_BIND : STEP_TMPFS,
		.source = mount->host,
		.guest = mount->guest,
		.mode = path_within(mount->guest, policy->home) ? 0700 : 01777,
		.writable = mount->writable,
	};
}

static const struct mount *mount_above(const struct policy *policy, const struct mount *mount)
{
	auto_free char *parent = path_parent(mount->guest);

	return mount_list_at(&policy->mounts, parent);
}

static void add_mounts(const struct policy *policy, struct plan *plan)
{
	size_t first = plan->step_count;

	while (plan->mounts < policy->mounts.count) {
		const struct mount *mount = &policy->mounts.items[plan->mounts++];
		struct step step = step_of(policy, mount);

		step.creates = mount_is_ours(mount_above(policy, mount));
		if (!mount->replaced)
			plan_add(plan, step);
	}
	sort_from(plan, first);
}

static void add_device(struct plan *plan, const char *node)
{
	plan_add(plan, (struct step){ STEP_DEVICE, (char *)node, (char *)node, .creates = true });
}

static void add_generated(const struct policy *policy, struct plan *plan,
			  const struct generated *file)
{
	const struct mount *mount = mount_list_at(&policy->mounts, file->guest);
	auto_free char *own = xasprintf(PLAN_OWN_DIR "%s", file->guest);
	enum step_kind kind = file->is_link ? STEP_LINK : STEP_FILE;

	if (image_root_keeps_file(policy, file->guest))
		return;
	/* home_copies.c has written it. */
	if (file->is_copy && mount && mount->origin == MOUNT_STORAGE &&
	    text_equal(mount->guest, policy->home))
		return;
	if (mount ? mount->origin == MOUNT_STORAGE && !file->is_link
		  : policy->image && !path_within(file->guest, PLAN_OWN_DIR)) {
		plan_add(plan, (struct step){ kind, file->text, own, .mode = 0644 });
		plan_add(plan, (struct step){ STEP_COVER, own, file->guest, .creates = true });
	} else if (!mount || mount->origin == MOUNT_PRIVATE) {
		plan_add(plan, (struct step){ kind, file->text, file->guest,
					      .mode = (file->is_secret ? 0600 : 0644) |
						      (file->is_program ? 0111 : 0) });
	} else if (mount->origin <= MOUNT_TOOL && !file->is_link) {
		plan_add(plan, (struct step){ kind, file->text, own,
					      .mode = file->is_program ? 0755 : 0644 });
		plan_add(plan, (struct step){ STEP_COVER, own, file->guest, .optional = true,
					      .kept = true });
	}
	if (text_equal(file->guest, PLAN_URL_OPENER))
		plan_add(plan, (struct step){ STEP_FIFO, .guest = PLAN_URL_FIFO, .mode = 0600 });
}

static void add_files(const struct policy *policy, struct plan *plan)
{
	while (plan->files < policy->generated_count)
		add_generated(policy, plan, &policy->generated[plan->files++]);
}

static void add_once(struct plan *plan, enum step_kind kind, char *source, char *guest)
{
	for (size_t i = plan->step_count; kind == STEP_PIN && i--;)
		if (plan->steps[i].kind == kind && text_equal(plan->steps[i].guest, guest))
			return;
	plan_add(plan, (struct step){ kind, source, guest, .optional = true, .kept = true });
}

/* Renaming a parent would move the guard, and let the session create a new file at its path. */
static void pin_parents(struct plan *plan, const struct mount *mount, const char *guest)
{
	auto_free char *parent = xstrdup(guest);

	for (char *slash; (slash = strrchr(parent, '/')) > parent + strlen(mount->guest);) {
		*slash = '\0';
		add_once(plan, STEP_PIN, NULL, parent);
	}
}

static char *source_of(const struct guard *guard)
{
	return guard->by_link ? xasprintf(PLAN_OWN_DIR "/link%s", path_base(guard->copy))
			      : xstrdup(guard->copy);
}

static void add_copies(const struct policy *policy, struct plan *plan)
{
	if (policy->copies_dir)
		plan_add(plan, (struct step){ STEP_BIND, policy->copies_dir, PLAN_COPIES_DIR,
					      .writable = true, .creates = true });
	for (size_t i = 0; i < policy->guard_count; i++) {
		const struct guard *guard = &policy->guards[i];
		auto_free char *link = guard->by_link ? source_of(guard) : NULL;

		if (link)
			plan_add(plan, (struct step){ STEP_LINK, guard->copy, .guest = link });
	}
}

static void add_guard(const struct policy *policy, struct plan *plan, const struct guard *guard,
		      const struct mount *mount)
{
	const char *rest = mount->host ? path_within(guard->host, mount->host) : NULL;
	auto_free char *guest = rest ? path_join(mount->guest, rest) : NULL;
	auto_free char *copy = guest && guard->copy ? source_of(guard) : NULL;

	if (!guest || mount_list_at(&policy->mounts, guest) != mount)
		return;
	if (mount->writable)
		pin_parents(plan, mount, guest);
	if (guard->kind >= GUARD_HIDE)
		add_once(plan, STEP_COVER, guard->kind == GUARD_HIDE ? EMPTY : DENIED, guest);
	else if (mount->writable && copy)
		add_once(plan, STEP_REPLACE, copy, guest);
	else if (mount->writable)
		add_once(plan, guard->kind == GUARD_PIN ? STEP_PIN : STEP_BIND_READ_ONLY, NULL,
			 guest);
}

static void add_guards(const struct policy *policy, struct plan *plan)
{
	size_t first = plan->step_count;

	for (size_t i = 0; i < policy->guard_count; i++)
		mount_list_each (mount, &policy->mounts)
			add_guard(policy, plan, &policy->guards[i], mount);
	sort_from(plan, first);
}

/* These are not kept: the session may later add a work tree of the same name. */
static void add_worktrees(const struct policy *policy, struct plan *plan)
{
	auto_strlist struct strlist dirs = { 0 };

	free(worktree_list(policy, &dirs));
	worktree_protect(policy, &dirs, false, plan);
}

static bool is_pid_or_sysctl(const char *path)
{
	return isdigit((unsigned char)*path_base(path)) || text_equal(path, "/proc/sys");
}

/*
 * uid 0 can write these even without capabilities. Other users get no masks, because masks keep a
 * nested sandbox from mounting its own /proc.
 */
static void mask_proc(struct plan *plan)
{
	auto_strlist struct strlist private = { 0 };
	auto_dir DIR *list = opendir("/proc");

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *path = path_join("/proc", entry->d_name);

		if (entry->d_type != DT_LNK && !isdigit((unsigned char)entry->d_name[0]))
			plan_add(plan, (struct step){ STEP_BIND_READ_ONLY, .guest = path,
						      .optional = true });
	}
	if (!list)
		plan_add(plan, (struct step){ STEP_BIND_READ_ONLY, .guest = "/proc" });
	system_dirs_find_private("/proc", is_pid_or_sysctl, &private);
	for (size_t i = 0; i < private.count; i++)
		plan_add(plan,
			 (struct step){ STEP_COVER, DENIED, private.items[i], .optional = true });
}

static void add_base_steps(struct plan *plan)
{
	for (size_t i = 0; i < ARRAY_LEN(base_steps); i++)
		plan_add(plan, base_steps[i]);
}

/* An image's overlay is in the session's directory, so its steps wait for the session's name. */
void plan_build_outline(const struct policy *policy, struct plan *plan)
{
	*plan = (struct plan){
		.uid = policy->uid,
		.gid = policy->gid,
		.host_network = policy->host_network,
		.gateway = net_policy_has_gateway(&policy->net),
		.by_root = policy->by_root,
	};
	if (!policy->image)
		add_base_steps(plan);
	plan->opening = plan->step_count;
}

static void begin_plan(struct policy *policy, struct plan *plan)
{
	etc_files_generate(policy);
	plan_build_outline(policy, plan);
	image_root_begin_plan(policy, plan);
	if (!plan->opening)
		add_base_steps(plan);
}

static bool mounts_need_name(const struct policy *policy)
{
	return policy->image || policy->request->clone;
}

/* A login or a cache is prepared later. */
static bool is_in_other_volume(const struct policy *policy, const char *guest)
{
	mount_list_each (mount, &policy->mounts)
		if (mount->origin == MOUNT_STORAGE && !text_equal(mount->guest, policy->home) &&
		    path_within(guest, mount->guest))
			return true;
	return false;
}

/* It creates nothing in the home volume, which is not locked yet. */
bool plan_build_preview(const struct policy *policy, struct plan *plan)
{
	*plan = (struct plan){ .is_preview = true };
	if (mounts_need_name(policy))
		return false;
	mount_list_each (mount, &policy->mounts) {
		const struct mount *above = mount_above(policy, mount);
		struct step step = step_of(policy, mount);

		step.creates = !above || above->origin == MOUNT_PRIVATE;
		if (!is_in_other_volume(policy, mount->guest))
			plan_add(plan, step);
	}
	sort_from(plan, 0);
	return true;
}

bool plan_build_opening(struct policy *policy, struct plan *plan)
{
	if (mounts_need_name(policy))
		return false;
	begin_plan(policy, plan);
	add_mounts(policy, plan);
	add_files(policy, plan);
	plan->opening = plan->step_count;
	return true;
}

void plan_build(struct policy *policy, const char *name, struct plan *plan)
{
	string_set(&policy->name, name);
	strlist_set(&policy->env, "AGENTTOP_SESSION", name);
	credentials_set_name(policy);
	if (!plan->opening)
		begin_plan(policy, plan);
	etc_files_generate_hosts(policy);
	plan->hostname = xstrdup(policy_hostname(policy));
	plan->redirect_at_start = net_policy_expects_addresses(&policy->net);
	plan->allow_userns = policy->request->allow_userns;
	plan->pids = policy->cgroup_limits[CONTROLLER_PIDS] ? 0 : policy->pids;
	plan->cpus = policy->cgroup_limits[CONTROLLER_CPU] ? 0 : policy->request->cpus;
	add_mounts(policy, plan);
	strlist_each (node, &policy->devices)
		add_device(plan, node);
	add_files(policy, plan);
	add_copies(policy, plan);
	image_root_end_plan(policy, plan);
	add_guards(policy, plan);
	add_worktrees(policy, plan);
	if (policy->by_root)
		mask_proc(plan);
}
