/*
 * devices.c - pass in the nodes of each --device, and the parts of /sys that describe them.
 *
 * A folder stands for the nodes that it has at the start. Each is mounted by itself, so a node that
 * appears later is not inside.
 */
#include "sessions/mounts/parts.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/policy/left_out.h"

#define DEVICES_MAX 256

/* Every sandbox has these already. */
#define COMMON_NODES "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty"
/* The host's terminals, and folders in which users and sessions can create files. */
#define REFUSED_PATHS "/dev/pts /dev/ptmx /dev/fd /dev/shm /dev/mqueue"

static bool is_within_any(const char *path, const char *list)
{
	split_each (other, list, " ")
		if (path_within(path, other))
			return true;
	return false;
}

static void add_link(struct policy *policy, const char *guest, const char *target)
{
	if (!policy_generated_at(policy, guest))
		policy_generate(policy, guest, target)->is_link = true;
}

static void mount_description(struct policy *policy, const char *real)
{
	if (real && !mount_list_at(&policy->mounts, real))
		policy_mount(policy, MOUNT_SYSTEM, real, real, false);
}

static char *resolve_in(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);

	return realpath(path, NULL);
}

/* Mesa and ROCm find a card by its number and its class, and CUDA looks for its kernel modules. */
static void describe(struct policy *policy, const char *node, dev_t number)
{
	auto_free char *by_number = xasprintf("/sys/dev/char/%u:%u", major(number), minor(number));
	auto_free char *own = realpath(by_number, NULL);

	if (skip_prefix(node, "/dev/nvidia")) {
		split_each (name, "nvidia nvidia_uvm", " ") {
			auto_free char *module = resolve_in("/sys/module", name);

			mount_description(policy, module);
		}
	}
	if (!own)
		return;

	auto_free char *hardware = resolve_in(own, "device");
	auto_free char *class = resolve_in(own, "subsystem");
	auto_free char *by_class = class ? path_join(class, path_base(own)) : NULL;

	mount_description(policy, hardware && path_within(own, hardware) ? hardware : own);
	add_link(policy, by_number, own);
	if (by_class && path_within(by_class, "/sys/class"))
		add_link(policy, by_class, own);
}

static int add_node(struct policy *policy, const char *node, const struct stat *st,
		    struct error *err)
{
	if (is_within_any(node, COMMON_NODES) || strlist_has(&policy->devices, node))
		return 0;
	if (S_ISBLK(st->st_mode) && !policy->request->allow_sensitive) {
		fail_usage(err, "%s is a disk, which gives access to every file on it", node);
		return fail_hint(err, "if you mean that, add --allow-sensitive");
	}
	if (policy->devices.count == DEVICES_MAX) {
		fail_usage(err, "a session can have at most %d devices", DEVICES_MAX);
		return fail_hint(err, "name the nodes that it needs instead of their folder");
	}
	if (access(node, R_OK) < 0 && access(node, W_OK) < 0)
		left_out_add(policy, node, "you cannot open it on the host either",
			     "join the group that owns it, and log in again");
	strlist_add(&policy->devices, node);
	if (S_ISCHR(st->st_mode))
		describe(policy, node, st->st_rdev);
	return 0;
}

static bool is_node(const struct stat *st)
{
	return S_ISCHR(st->st_mode) || S_ISBLK(st->st_mode);
}

/* Returns the number of nodes. A symlink in the folder adds no node: it may lead anywhere. */
static int add_folder(struct policy *policy, const char *dir, struct strlist *links,
		      struct error *err)
{
	auto_dir DIR *list = opendir(dir);
	int count = 0;
	struct stat st;

	if (!list)
		return fail(err, errno, "list the devices in %s", dir);
	for (struct dirent *entry; (entry = fd_next_entry(list));) {
		auto_free char *path = path_join(dir, entry->d_name);
		int added = 0;

		if (lstat(path, &st) < 0)
			continue;
		if (S_ISLNK(st.st_mode))
			strlist_add(links, path);
		else if (S_ISDIR(st.st_mode))
			added = add_folder(policy, path, links, err);
		else if (is_node(&st))
			added = add_node(policy, path, &st, err) ?: 1;
		if (added < 0)
			return -1;
		count += added;
	}
	return count;
}

static int check_place(const char *path, struct error *err)
{
	if (text_equal(path, "/dev")) {
		fail_usage(err, "/dev has every device of this machine");
		return fail_hint(err,
				 "name the nodes or the folder that it needs, such as /dev/dri");
	}
	if (strstr(path, ":/")) {
		fail_usage(err, "the device %s has two paths", path);
		return fail_hint(err, "give only the first: a device keeps its path inside");
	}
	if (!skip_prefix(path, "/dev/")) {
		fail_usage(err, "the device %s is not beneath /dev", path);
		return fail_hint(err, "name a node or a folder there, such as /dev/dri; "
				      "--volume mounts other files");
	}
	if (is_within_any(path, REFUSED_PATHS))
		return fail_usage(err, "the device %s cannot be passed in: a session has its own",
				  path);
	return 0;
}

static int add_device(struct policy *policy, const char *path, struct strlist *links,
		      struct error *err)
{
	auto_free char *real = NULL;
	struct stat st;

	if (check_place(path, err) < 0)
		return -1;
	if (!(real = realpath(path, NULL)) || stat(real, &st) < 0) {
		fail(err, errno, "use the device %s", path);
		fail_hint(err, "check that its driver is loaded, or leave it out of --device and "
			       "sandbox.devices");
		return fail_status(err, EXIT_USAGE);
	}
	if (check_place(real, err) < 0)
		return -1;
	if (!text_equal(real, path))
		strlist_add(links, path);
	if (is_node(&st))
		return add_node(policy, real, &st, err);

	int count = S_ISDIR(st.st_mode) ? add_folder(policy, real, links, err) : 0;

	return count ?: fail_usage(err, "%s is not a device node, nor a folder that has one", path);
}

static bool has_device_at(const struct policy *policy, const char *real)
{
	strlist_each (node, &policy->devices)
		if (path_within(node, real))
			return true;
	return false;
}

int devices_mount(struct policy *policy, struct error *err)
{
	auto_strlist struct strlist links = { 0 };

	strlist_each (path, &policy->request->devices)
		if (add_device(policy, path, &links, err) < 0)
			return -1;
	strlist_each (link, &links) {
		auto_free char *real = realpath(link, NULL);

		if (real && has_device_at(policy, real))
			add_link(policy, link, real);
	}
	return 0;
}
