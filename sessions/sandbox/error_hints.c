/* error_hints.c - add the cause and the remedy to errors from creating namespaces. */
#include "sessions/sandbox/error_hints.h"

#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/text.h"

#define RAISE_LIMITS "raise user.max_user_namespaces and the other user.max_*_namespaces sysctls"

const struct namespace_sysctl namespace_sysctls[] = {
	{ "user.max_user_namespaces", "user", "15000" },
	{ "kernel.unprivileged_userns_clone", "user", "1" },
	{ "user.max_mnt_namespaces", "mount", "15000" },
	{ "user.max_pid_namespaces", "pid", "15000" },
	{ "user.max_net_namespaces", "network", "15000" },
	{ "user.max_ipc_namespaces", "ipc", "15000" },
	{ "user.max_uts_namespaces", "uts", "15000" },
	{ "user.max_cgroup_namespaces", "cgroup", "15000" },
	{ 0 },
};

bool sysctl_equals(const char *name, const char *value)
{
	auto_free char *path = xasprintf("/proc/sys/%s", name);
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	*strchr(path, '.') = '/';
	return file_read(AT_FDCWD, path, 64, &text, &ignored) == 0 &&
	       text_equal(text_trim(text.data), value);
}

static bool explain_sysctl(struct error *err)
{
	for (const struct namespace_sysctl *sysctl = namespace_sysctls; sysctl->name; sysctl++) {
		if (!sysctl_equals(sysctl->name, "0"))
			continue;
		fail(err, 0, "%s namespaces are turned off (%s is 0)", sysctl->kind, sysctl->name);
		fail_hint(err, "'agenttop setup' turns them on; or run 'sudo sysctl %s=%s'",
			  sysctl->name, sysctl->value);
		return true;
	}
	return false;
}

static bool explain_apparmor(struct error *err)
{
	if ((err->code != EPERM && err->code != EACCES) || !sysctl_equals(APPARMOR_SYSCTL, "1"))
		return false;
	fail_while(err, "AppArmor restricts user namespaces");
	fail_hint(err, "'agenttop setup' installs a profile that allows them for agenttop only");
	return true;
}

int error_hints_for_clone(struct error *err)
{
	if (explain_sysctl(err))
		return fail_status(err, EXIT_SANDBOX);
	if (err->code == ENOSPC) {
		fail(err, 0, "user namespaces are turned off or used up");
		fail_hint(err, RAISE_LIMITS);
	} else if (err->code == EINVAL) {
		fail_hint(err, "this kernel was built without user namespaces (CONFIG_USER_NS)");
	} else if (err->code == EPERM && getenv("AGENTTOP_SESSION")) {
		fail_hint(err,
			  "this is already a session: start the outer one with --allow-userns");
	} else if (!explain_apparmor(err) && err->code == EPERM) {
		fail_hint(err,
			  "user namespaces are forbidden here, by a chroot or a container's "
			  "seccomp profile; with Docker, use --security-opt seccomp=unconfined");
	}
	return fail_status(err, EXIT_SANDBOX);
}

int error_hints_for_setup(struct error *err)
{
	if (strstr(err->hint, "/proc are masked"))
		fail_while(err, "/proc is masked");
	else if (err->code == ENOSPC && strstr(err->text, "namespace") && !explain_sysctl(err))
		fail_hint(err, RAISE_LIMITS);
	else if (!err->hint[0] && !explain_apparmor(err) && err->code == ENOSYS)
		fail_hint(err, "agenttop needs Linux 5.15 or newer");
	return fail_status(err, EXIT_SANDBOX);
}
