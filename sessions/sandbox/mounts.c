/*
 * mounts.c - create the sandbox's root and apply a plan's steps, with the fd-based mount API.
 *
 * Every source and target is opened by descriptor, without following symlinks: parts of both trees
 * were written by earlier sessions, or are being written by a running one.
 */
#include "sessions/sandbox/mounts.h"

#include <linux/mount.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/safe_fs.h"
#include "core/base/strlist.h"
#include "core/base/text.h"

/* <sys/mount.h> clashes with <linux/mount.h>, and in glibc 2.35 lacks most of these calls. */
#define MNT_DETACH 2
#define ATTR_READ_WRITE (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define ATTR_READ_ONLY (ATTR_READ_WRITE | MOUNT_ATTR_RDONLY)
#define OVERMOUNT_TRIES 10
#define FD_PATH "/proc/self/fd/%d"

/* The root being built. Consecutive steps often share a parent, so the last one stays open. */
struct new_root {
	int root;
	int dir;
	char *dir_path;
};

#define auto_new_root __attribute__((cleanup(drop_cached_dir)))

/* Functions without `err` return -1 and set errno; `fail_step` turns that into an error. */

static int set_attributes(int tree, struct mount_attr attr, unsigned flags)
{
	return (int)syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | flags, &attr,
			    sizeof(attr));
}

static int make_read_only(int mount)
{
	return set_attributes(mount, (struct mount_attr){ .attr_set = ATTR_READ_ONLY }, 0);
}

static int copy_tree(int fd, uint64_t attributes)
{
	unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH;
	auto_fd int tree = fd < 0 ? -1 : (int)syscall(SYS_open_tree, fd, "", flags);
	struct mount_attr attr = { .attr_set = attributes, .propagation = MS_PRIVATE };

	if (tree < 0 || (attributes && set_attributes(tree, attr, AT_RECURSIVE) < 0))
		return -1;
	return take_fd(&tree);
}

/* Returns a detached mount. The options are flags and KEY=VALUE, separated by commas. */
printf_like(3, 4) static int new_filesystem(const char *type, unsigned attrs, const char *fmt, ...)
{
	auto_fd int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
	va_list ap;

	if (context < 0)
		return -1;
	va_start(ap, fmt);
	auto_free char *options = xvasprintf(fmt, ap);
	va_end(ap);
	for (char *rest = options; rest;) {
		char *value = strsep(&rest, ","), *key = strsep(&value, "=");
		unsigned command = value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG;

		if (syscall(SYS_fsconfig, context, command, key, value, 0) < 0)
			return -1;
	}
	if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attrs);
}

static int new_tmpfs(mode_t mode)
{
	return new_filesystem("tmpfs", ATTR_READ_WRITE, "source=tmpfs,mode=%o", mode);
}

static bool has_source(const struct step *step)
{
	return step->kind == STEP_BIND || step->kind == STEP_DEVICE || step->kind == STEP_TMPFS;
}

/* Returns the detached mount that such a step attaches. */
static int create_source(const struct step *step)
{
	if (step->kind == STEP_TMPFS)
		return new_tmpfs(step->mode);

	auto_fd int source = safe_fs_open(AT_FDCWD, step->source, O_PATH, 0);

	/* A device still works on a read-only mount, but its owner cannot chmod it. */
	if (step->kind == STEP_DEVICE)
		return copy_tree(source, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID);
	return copy_tree(source, step->writable ? ATTR_READ_WRITE : ATTR_READ_ONLY);
}

static mode_t type_of(int fd)
{
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 ? st.st_mode & S_IFMT : 0;
}

static int open_guest(int root, const char *guest)
{
	return safe_fs_open(root, guest[1] ? guest + 1 : ".", O_PATH | O_NOFOLLOW, 0);
}

static int create_entry(int dir, const char *name, mode_t type)
{
	return type == S_IFDIR ? mkdirat(dir, name, 0755) : mknodat(dir, name, S_IFREG | 0644, 0);
}

/* An entry of the wrong type, such as a symlink that a session left, is renamed. */
static int make_entry(int dir, const char *name, mode_t type)
{
	char suffix[9];
	struct stat st;

	if (create_entry(dir, name, type) == 0)
		return 0;
	if (errno != EEXIST || fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if ((st.st_mode & S_IFMT) == type)
		return 0;
	random_hex(suffix, sizeof(suffix));

	auto_free char *new_name = xasprintf("%.200s.moved-%s", name, suffix);

	return renameat(dir, name, dir, new_name) < 0 ? -1 : create_entry(dir, name, type);
}

static void drop_cached_dir(struct new_root *new_root)
{
	drop_fd(&new_root->dir);
	string_set(&new_root->dir_path, NULL);
}

/* Returns the parent of `guest`, creating it if needed. `new_root` owns the descriptor. */
static int parent_of(struct new_root *new_root, const char *guest)
{
	auto_free char *path = path_parent(guest);

	if (!path[1])
		return new_root->root;
	if (text_equal(path, new_root->dir_path))
		return new_root->dir;

	int dir = safe_fs_open(new_root->root, path + 1, O_PATH | O_DIRECTORY, 0);
	int parent = dir < 0 ? parent_of(new_root, path) : -1;

	if (parent >= 0 && make_entry(parent, path_base(path), S_IFDIR) == 0)
		dir = safe_fs_open(parent, path_base(path), O_PATH | O_DIRECTORY, 0);
	if (dir < 0)
		return -1;
	drop_cached_dir(new_root);
	new_root->dir_path = take_ptr(&path);
	return new_root->dir = dir;
}

/* Creates `guest`, and returns its parent as `parent_of` does. */
static int make_guest(struct new_root *new_root, const char *guest, mode_t type)
{
	int parent = guest[1] ? parent_of(new_root, guest) : -1;

	return parent < 0 || make_entry(parent, path_base(guest), type) < 0 ? -1 : parent;
}

/* Mounts `tree` on `name` in `dir`, or on `dir` if `name` is empty. Follows no symlink. */
static int move_onto(int tree, int dir, const char *name)
{
	if (tree < 0 || dir < 0)
		return -1;
	return (int)syscall(SYS_move_mount, tree, "", dir, name,
			    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

static bool move_onto_root(int tree)
{
	return tree >= 0 &&
	       syscall(SYS_move_mount, tree, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) == 0;
}

/* Takes ownership of `tree`. */
static int attach(struct new_root *new_root, const struct step *step, int tree)
{
	auto_fd int owned = tree;

	if (owned < 0)
		return -1;
	if (step->creates) {
		mode_t type = type_of(owned) == S_IFDIR ? S_IFDIR : S_IFREG;

		return move_onto(owned, make_guest(new_root, step->guest, type),
				 path_base(step->guest));
	}

	auto_fd int target = open_guest(new_root->root, step->guest);

	if (type_of(target) == S_IFLNK) {
		errno = ELOOP;
		return -1;
	}
	return move_onto(owned, target, "");
}

static int write_entry(struct new_root *new_root, const struct step *step)
{
	int parent = parent_of(new_root, step->guest);
	const char *name = path_base(step->guest);

	if (parent < 0)
		return -1;
	if (step->kind == STEP_DIR)
		return mkdirat(parent, name, step->mode);
	if (step->kind == STEP_FIFO)
		return mknodat(parent, name, S_IFIFO | step->mode, 0);
	if (step->kind == STEP_LINK)
		return symlinkat(step->source, parent, name);

	auto_fd int fd = safe_fs_open(parent, name, O_WRONLY | O_CREAT | O_EXCL, step->mode);

	return fd < 0 ? -1 : fd_write_all(fd, step->source, strlen(step->source));
}

static int copy_cover(int root, const struct step *step, int target)
{
	auto_free char *path =
		xasprintf("%s%s", step->source, type_of(target) == S_IFDIR ? ".d" : "");
	auto_fd int source = open_guest(root, path);

	return copy_tree(source, ATTR_READ_ONLY);
}

/*
 * A nested bubblewrap remounts, by its path, each mount that is not read-only yet. That follows a
 * link, and fails.
 */
static bool replace(int root, const struct step *step, int target)
{
	auto_fd int source = open_guest(root, step->source);
	auto_fd int tree = copy_tree(source, type_of(source) == S_IFLNK ? ATTR_READ_ONLY : 0);

	return move_onto(tree, target, "") == 0;
}

/* Mounts over a symlink instead of following it, so resolv.conf may point anywhere. */
static int try_overmount(struct new_root *new_root, const struct step *step)
{
	int root = new_root->root;
	auto_fd int target = step->creates && make_guest(new_root, step->guest, S_IFREG) < 0
				     ? -1
				     : open_guest(root, step->guest);

	if (target < 0)
		return step->optional && (errno == ENOENT || errno == ENOTDIR) ? 0 : -1;
	if (step->kind == STEP_REMOUNT_READ_ONLY)
		return make_read_only(target);
	/* The session can move its copy away, and the host can change the original's type. */
	if (step->kind == STEP_REPLACE && replace(root, step, target))
		return 0;

	auto_fd int tree = step->kind == STEP_COVER
				   ? copy_cover(root, step, target)
				   : copy_tree(target, step->kind == STEP_PIN ? 0 : ATTR_READ_ONLY);

	return move_onto(tree, target, "");
}

/* If the host renames another file over the target once that is open, mounting gives ENOENT. */
static int overmount(struct new_root *new_root, const struct step *step)
{
	int result = try_overmount(new_root, step);

	for (int tries = 1; result < 0 && errno == ENOENT && tries < OVERMOUNT_TRIES; tries++)
		result = try_overmount(new_root, step);
	return result;
}

/* Takes ownership of `source`, the result of `create_source`. */
static int apply(struct new_root *new_root, const struct step *step, int source)
{
	const unsigned no_exec = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC;

	switch (step->kind) {
	case STEP_BIND:
	case STEP_DEVICE:
	case STEP_TMPFS:
		return source < 0 ? 0 : attach(new_root, step, source);
	case STEP_PROC:
		return attach(new_root, step,
			      new_filesystem("proc", ATTR_READ_WRITE | no_exec, "source=proc"));
	case STEP_DEVPTS:
		return attach(new_root, step,
			      new_filesystem("devpts", no_exec, "source=devpts,ptmxmode=666"));
	case STEP_DIR:
	case STEP_FILE:
	case STEP_LINK:
	case STEP_FIFO:
		return write_entry(new_root, step);
	default:
		return overmount(new_root, step);
	}
}

static int fail_step(const struct step *step, struct error *err)
{
	int code = errno;
	auto_free char *what = plan_describe(step);

	fail(err, code, "%s", what);
	if (code == ELOOP)
		fail_hint(err, "the path contains a symlink, which mounts never follow: remove it");
	else if (code == ENOENT && step->kind == STEP_BIND && !step->creates)
		fail_hint(err, "mount points are not created in system or host directories: "
			       "choose a guest path that exists, or one elsewhere, such as /work");
	else if (code == EPERM && step->kind == STEP_PROC)
		fail_hint(err,
			  "parts of /proc are masked, as in a container; start the container with "
			  "--security-opt systempaths=unconfined (Docker) or unmask=ALL (Podman)");
	return -1;
}

/* The new root is unbindable while sources are copied, so that no recursive copy includes it. */
static int set_bindable(int root, bool bindable)
{
	struct mount_attr attr = { .propagation = bindable ? MS_PRIVATE : MS_UNBINDABLE };

	return set_attributes(root, attr, 0);
}

static int create_sources(int root, const struct step *steps, size_t count, int *sources,
			  struct error *err)
{
	if (set_bindable(root, false) < 0)
		return fail(err, errno, "make the new root unbindable");
	for (size_t i = 0; i < count; i++) {
		sources[i] = has_source(&steps[i]) ? create_source(&steps[i]) : -1;
		if (sources[i] < 0 && has_source(&steps[i]) &&
		    !(steps[i].optional && errno == ENOENT))
			return fail_step(&steps[i], err);
	}
	return set_bindable(root, true) < 0 ? fail(err, errno, "make the new root private") : 0;
}

static void drop_covered_dir(struct new_root *new_root, const struct step *applied)
{
	if (new_root->dir_path && path_within(new_root->dir_path, applied->guest))
		drop_cached_dir(new_root);
}

static int apply_all(int root, const struct step *steps, size_t count, struct error *err)
{
	auto_free int *sources = xcalloc(count, sizeof(int));
	auto_new_root struct new_root new_root = { .root = root, .dir = -1 };

	if (create_sources(root, steps, count, sources, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (apply(&new_root, &steps[i], sources[i]) < 0)
			return fail_step(&steps[i], err);
		drop_covered_dir(&new_root, &steps[i]);
	}
	return 0;
}

/*
 * Returns a detached, writable overlay on the plan's image. A read-only root has an upper layer
 * too, on tmpfs, for its mount points. overlayfs needs its layers attached while it is created.
 */
static int new_overlay(const struct plan *plan, struct error *err)
{
	auto_fd int lower = safe_fs_open(AT_FDCWD, plan->image, O_PATH | O_DIRECTORY, 0);

	if (lower < 0)
		return fail(err, errno, "open the image %s", plan->image);

	auto_fd int top = plan->changes ? safe_fs_open(AT_FDCWD, plan->changes, O_PATH, 0)
					: new_filesystem("tmpfs", 0, "source=tmpfs");

	if (plan->changes ? top < 0 : !move_onto_root(top))
		return fail(err, errno, "open the directory for the image's overlay");

	auto_fd int upper = safe_fs_make_dirs(top, "root/upper", 0755, err);
	auto_fd int work = upper < 0 ? -1 : safe_fs_make_dirs(top, "root/work", 0700, err);

	/* A volatile overlay leaves a marker in its work directory that fails the next mount. */
	if (work < 0 || safe_fs_remove(work, "work", err) < 0)
		return -1;

	auto_free char *top_path = xasprintf(FD_PATH, top);
	/* Such paths need no escaping. Unless volatile, unmounting syncs the whole disk. */
	auto_fd int root = new_filesystem("overlay", ATTR_READ_WRITE,
					  "lowerdir=" FD_PATH ",upperdir=" FD_PATH
					  ",workdir=" FD_PATH ",index=off,userxattr,volatile",
					  lower, upper, work);

	if (root < 0) {
		fail(err, errno, "mount the image");
		return fail_hint(err,
				 "the kernel needs overlayfs, and a writable root needs storage "
				 "that is neither NFS nor an overlay: try --read-only, or move "
				 "AGENTTOP_HOME");
	}
	/* The kernel creates these with mode 0, which would make a user's `rm -r` fail. */
	split_each (dir, "work work/incompat work/incompat/volatile", " ")
		if (fchmodat(work, dir, 0700, 0) < 0)
			break;
	if (!plan->changes && syscall(SYS_umount2, top_path, MNT_DETACH) < 0)
		return fail(err, errno, "detach the image's upper layer");
	return take_fd(&root);
}

int mounts_open(const struct plan *outline, struct error *err)
{
	auto_fd int root = outline->image ? new_overlay(outline, err) : new_tmpfs(0755);

	if (root < 0 && outline->image)
		return -1;
	if (!move_onto_root(root))
		return fail(err, errno, "mount the new root");
	return apply_all(root, outline->steps, outline->opening, err) < 0 ? -1 : take_fd(&root);
}

/* Not before the policy is built: host automounts that this triggers must propagate first. */
static int make_private(struct error *err)
{
	if (syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return fail(err, errno, "make the mounts private");
	return 0;
}

/* Whether the host has mounted or unmounted anything since the last call. */
static bool host_has_changed(const struct preview *preview)
{
	return poll(&(struct pollfd){ .fd = preview->host_mounts, .events = POLLPRI }, 1, 0) != 0;
}

void mounts_preview(const struct plan *plan, int root, struct preview *preview)
{
	auto_new_root struct new_root new_root = { .root = root, .dir = -1 };
	auto_strlist struct strlist skipped = { 0 };

	if (set_bindable(root, false) < 0)
		return;
	host_has_changed(preview);
	for (size_t i = 0; i < plan->step_count; i++) {
		const struct step *step = &plan->steps[i];
		bool has_parent = true;

		strlist_each (guest, &skipped)
			has_parent &= !path_within(step->guest, guest);
		if (has_parent && attach(&new_root, step, create_source(step)) == 0)
			plan_add(&preview->applied, *step);
		else
			strlist_add(&skipped, step->guest);
		drop_covered_dir(&new_root, step);
	}
}

static bool is_same_file(int fd, const struct statx *other)
{
	struct statx st;

	return fd >= 0 && statx(fd, "", AT_EMPTY_PATH, STATX_INO, &st) == 0 &&
	       st.stx_ino == other->stx_ino && st.stx_dev_major == other->stx_dev_major &&
	       st.stx_dev_minor == other->stx_dev_minor;
}

/* Since the preview, the keeper may have replaced a volume, or a mount point in one. */
static bool is_still_mounted(int root, const struct step *step)
{
	bool may_be_volume = step->kind == STEP_BIND && step->writable;

	if (step->creates && !may_be_volume)
		return true;

	auto_fd int target = open_guest(root, step->guest);
	auto_fd int source = may_be_volume ? safe_fs_open(AT_FDCWD, step->source, O_PATH, 0) : -1;
	struct statx st;

	return target >= 0 && statx(target, "", AT_EMPTY_PATH, STATX_INO, &st) == 0 &&
	       st.stx_attributes & STATX_ATTR_MOUNT_ROOT &&
	       (!may_be_volume || is_same_file(source, &st));
}

static bool is_same_mount(const struct step *a, const struct step *b)
{
	return a->kind == b->kind && a->mode == b->mode && a->writable == b->writable &&
	       text_equal(a->guest, b->guest) && text_equal(a->source, b->source);
}

/*
 * Copies to `rest` the steps that `applied` lacks, and returns their number. Returns -1 if applying
 * those would not give the same result as applying all the steps.
 */
static ssize_t list_rest(int root, const struct step *steps, size_t count,
			 const struct plan *applied, struct step *rest)
{
	size_t matched = 0, rest_count = 0;

	for (const struct step *step = steps; step < steps + count; step++) {
		if (matched < applied->step_count &&
		    is_same_mount(step, &applied->steps[matched])) {
			if (!is_still_mounted(root, &applied->steps[matched++]))
				return -1;
			continue;
		}
		/* It would cover a mount that belongs on top of it. */
		for (size_t i = matched; i < applied->step_count; i++)
			if (path_within(applied->steps[i].guest, step->guest))
				return -1;
		rest[rest_count++] = *step;
	}
	return matched == applied->step_count ? (ssize_t)rest_count : -1;
}

int mounts_extend(const struct plan *plan, size_t first, int root, const struct preview *preview,
		  struct error *err)
{
	const struct plan *applied = &preview->applied;
	auto_fd int tree = root;
	auto_free struct step *rest = xcalloc(plan->opening, sizeof(*rest));

	if (make_private(err) < 0)
		return -1;

	ssize_t count = list_rest(tree, plan->steps + first, plan->opening - first, applied, rest);

	/* The preview's copies would lack what the host has mounted since, such as an automount. */
	if (count >= 0 && !(applied->step_count && host_has_changed(preview)))
		return apply_all(tree, rest, count, err) < 0 ? -1 : take_fd(&tree);
	if (fchdir(tree) < 0 || syscall(SYS_umount2, ".", MNT_DETACH) < 0 || chdir("/") < 0)
		return fail(err, errno, "discard the first mounts");
	return mounts_open(plan, err);
}

int mounts_enter(const struct plan *plan, int root, struct error *err)
{
	auto_fd int tree = root;

	if (make_private(err) < 0)
		return -1;
	if (!plan->opening && (tree = mounts_open(plan, err)) < 0)
		return -1;
	if (apply_all(tree, plan->steps + plan->opening, plan->step_count - plan->opening, err) < 0)
		return -1;
	if ((!plan->changes && make_read_only(tree) < 0) || fchdir(tree) < 0 ||
	    syscall(SYS_pivot_root, ".", ".") < 0 || syscall(SYS_umount2, ".", MNT_DETACH) < 0 ||
	    chdir("/") < 0)
		return fail(err, errno, "switch to the new root");
	return 0;
}

static bool is_replaced(int root, const struct step *step, const struct statx *target)
{
	auto_fd int source = open_guest(root, step->source);

	return is_same_file(source, target);
}

bool mounts_is_missing(int root, const struct step *step)
{
	auto_fd int target = step->kept ? open_guest(root, step->guest) : -1;
	struct statx st;
	struct statvfs filesystem;

	if (target < 0 || statx(target, "", AT_EMPTY_PATH, STATX_INO, &st) < 0)
		return false;
	if (!(st.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return true;
	if (step->kind == STEP_REPLACE && is_replaced(root, step, &st))
		return false;
	return step->kind != STEP_PIN && fstatvfs(target, &filesystem) == 0 &&
	       !(filesystem.f_flag & ST_RDONLY);
}

int mounts_restore(const struct plan *plan, struct error *err)
{
	auto_fd int root = open("/", O_PATH | O_CLOEXEC);
	auto_new_root struct new_root new_root = { .root = root, .dir = -1 };
	int result = root < 0 ? fail(err, errno, "open the sandbox's root") : 0;

	for (size_t i = 0; i < plan->step_count; i++)
		if (mounts_is_missing(root, &plan->steps[i]) &&
		    overmount(&new_root, &plan->steps[i]) < 0)
			result = fail_step(&plan->steps[i], err);
	return result;
}
