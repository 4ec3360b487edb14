/*
 * tool_mounts.c - mount programs and their installations read-only.
 *
 * A tool's top directory is mounted only if it has nothing but an installation's parts. Others hold
 * tokens and sockets, and a read-only mount does not prevent connect(). No symlink or directory
 * that the session can write is trusted.
 */
#include "sessions/mounts/tool_mounts.h"

#include <ctype.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/left_out.h"
#include "sessions/tools/tool_table.h"

/* These would go unnoticed by tool_cache.c. */
#pragma GCC poison access faccessat open opendir readlink glob getenv

#define PREFIX_PARTS "bin sbin lib lib64 libexec include share"
/* What else an unpacked release has at its top. */
#define NOTICES "LICENSE* NOTICE* README* PATENTS *.md doc man legal codereview.cfg"
#define XML_MAX (256 << 10)

bool tool_is_secret_name(const char *name)
{
	char lower[NAME_MAX + 1];
	size_t len = strnlen(name, NAME_MAX);

	/* This runs for each program on PATH, where fnmatch would take a tenth of the policy's
	 * time. */
	for (size_t i = 0; i < len; i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	lower[len] = '\0';

	const char *suffix = strrchr(lower, '.');

	return *lower == '.' || skip_prefix(lower, "id_") || text_equal(suffix, ".pem") ||
	       text_equal(suffix, ".key") || text_equal(suffix, ".env") ||
	       strstr(lower, "credential") || strstr(lower, "secret") || strstr(lower, "token");
}

bool tool_may_mount(const struct policy *policy, const char *host)
{
	const char *project = policy->request->project;

	return !mount_list_can_write(&policy->mounts, host) &&
	       !(project && path_within(project, host)) && !text_equal(host, "/tmp") &&
	       !sensitive_overlaps(&policy->sensitive, host);
}

bool tool_read(const struct policy *policy, const char *path, size_t limit, struct buffer *text)
{
	auto_free char *host = mount_list_resolve(&policy->mounts, path);

	if (host && !tool_may_mount(policy, host)) {
		errno = EPERM;
		return false;
	}

	auto_fd int fd = host ? tool_open(host) : -1;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return false;
	errno = S_ISREG(st.st_mode) ? EFBIG : EINVAL;
	if (!S_ISREG(st.st_mode) || (size_t)st.st_size > limit)
		return false;

	/* One allocation, so that `buffer_erase` reaches every copy. */
	ssize_t len = fd_read_full(fd, buffer_reserve(text, st.st_size), st.st_size);

	buffer_commit(text, MAX(len, 0));
	return len >= 0;
}

static bool is_mounted(const struct policy *policy, const char *host, const char *guest)
{
	const struct mount *mount = mount_list_at(&policy->mounts, guest);

	return mount && mount->host &&
	       text_equal(path_within(host, mount->host), path_within(guest, mount->guest));
}

static void mount_at(struct policy *policy, const char *host, const char *guest)
{
	if (mount_is_ours(mount_list_at(&policy->mounts, guest)) && !policy_copy_at(policy, guest))
		policy_mount(policy, MOUNT_TOOL, host, guest, false);
}

/* Mounts at the unresolved path, which scripts and shims have hard-coded. */
bool tool_mount(struct policy *policy, const char *path)
{
	auto_free char *host = mount_list_resolve(&policy->mounts, path);

	if (!host || is_mounted(policy, host, path))
		return host;
	if (!tool_may_mount(policy, host))
		return false;
	mount_at(policy, host, path);

	const char *in_home = path_within(host, policy->real_home);
	auto_free char *guest = in_home ? path_join(policy->home, in_home) : NULL;

	if (guest)
		mount_at(policy, host, guest);
	return true;
}

/* Comments are dropped, since they too can hold a password. */
static void copy_xml(struct policy *policy, const char *path)
{
	auto_erased struct buffer text = { 0 };

	if (!tool_read(policy, path, XML_MAX, &text) || !text.len)
		return;

	bool is_text = strlen(text.data) == text.len;

	for (char *start, *rest = text.data; (start = strstr(rest, "<!--")); rest = start) {
		const char *end = strstr(start, "-->"), *after = end ? end + 3 : "";

		memmove(start, after, strlen(after) + 1);
	}
	if (!is_text || environment_is_secret(text.data) || strstr(text.data, "<server>") ||
	    strchr(text.data, '@'))
		left_out_add(policy, path, "it may hold a password",
			     "move its servers and mirrors to your own settings, such as ~/.m2");
	else
		policy_copy(policy, path, text.data);
}

/* Adds the parts of the installation, and returns the tool that it is of, if that is known. */
static const struct tool *find_parts(const char *top, const struct strlist *names,
				     struct strlist *parts)
{
	const struct tool *found = NULL;

	strlist_split(parts, PREFIX_PARTS, " ");
	tool_each (tool) {
		auto_free char *first =
			tool->marker ? xstrndup(tool->marker, strcspn(tool->marker, "/")) : NULL;
		auto_free char *marker =
			first && strlist_has(names, first) ? path_join(top, tool->marker) : NULL;

		if (marker && tool_access(marker, F_OK)) {
			strlist_split(parts, tool->beside_bin, " ");
			found = tool;
		}
	}
	return found;
}

static bool has_only(const struct strlist *names, const struct strlist *parts)
{
	strlist_each (name, names)
		if (!strlist_has(parts, name) && !text_matches_any(name, NOTICES, 0))
			return false;
	return true;
}

bool tool_mount_prefix(struct policy *policy, const char *bin)
{
	auto_free char *top = path_parent(bin);
	auto_strlist struct strlist names = { 0 }, parts = { 0 };
	size_t before = policy->mounts.count;

	if (!text_equal(path_base(bin), "bin") || path_within(policy->real_home, top) ||
	    text_equal(path_within(top, policy->real_home), ".local"))
		return false;

	auto_dir DIR *list = is_mounted(policy, bin, bin) ? NULL : tool_opendir(top);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		strlist_add(&names, entry->d_name);

	const struct tool *tool = find_parts(top, &names, &parts);

	if (tool && has_only(&names, &parts))
		tool_mount(policy, top);
	strlist_each (part, &parts) {
		auto_free char *path = path_join(top, part);

		if ((strchr(part, '/') || strlist_has(&names, part)) &&
		    !is_mounted(policy, path, path))
			tool_mount(policy, path);
	}
	if (policy->mounts.count == before)
		return true;
	split_each (name, tool && tool->xml_files ? tool->xml_files : "", " ") {
		auto_free char *path = path_join(top, name);

		copy_xml(policy, path);
	}
	if (strlist_has(&names, "pyvenv.cfg")) {
		auto_free char *python = path_join(bin, "python");

		tool_mount_program(policy, python);
	}
	return true;
}

void tool_mount_program(struct policy *policy, const char *path)
{
	auto_free char *program = mount_list_resolve(&policy->mounts, path);
	char target[PATH_MAX];
	struct stat st;

	if (!program)
		return;
	if (!is_mounted(policy, program, program)) {
		if (stat(program, &st) < 0 || !S_ISREG(st.st_mode) || !(st.st_mode & 0111))
			return;

		auto_free char *dir = path_parent(program);
		char *modules = strstr(dir, "/node_modules/");

		if (modules) {
			modules[strlen("/node_modules")] = '\0';
			tool_mount(policy, dir);
		} else if (!tool_mount_prefix(policy, dir)) {
			tool_mount(policy, program);
		}
	}
	/* The symlink may go through others, such as one named "current". */
	if (tool_readlink(path, target)) {
		auto_free char *link_dir = path_parent(path);
		auto_free char *named = path_resolve(link_dir, target);
		const struct mount *mount = mount_list_at(&policy->mounts, program);

		if (!text_equal(named, program) && is_mounted(policy, program, program) &&
		    mount->origin == MOUNT_TOOL)
			mount_at(policy, program, named);
	}
}
