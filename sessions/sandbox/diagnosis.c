/* diagnosis.c - turn "Operation not permitted" into something that a person can act on. */
#include "sessions/sandbox/diagnosis.h"

#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/text.h"

static bool sysctl_is(const char *name, const char *value)
{
	auto_free char *path = xasprintf("/proc/sys/%s", name);
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	return file_read(AT_FDCWD, path, 64, &text, &ignored) == 0 &&
	       text_equal(text_trim(text.data), value);
}

static bool blame_apparmor(struct error *err)
{
	if ((err->code != EPERM && err->code != EACCES) ||
	    !sysctl_is("kernel/apparmor_restrict_unprivileged_userns", "1"))
		return false;
	fail_while(err, "AppArmor restricts user namespaces");
	fail_hint(err,
		  "give agenttop an AppArmor profile that allows 'userns' (see 'man agenttop'), "
		  "or run 'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0'");
	return true;
}

int diagnosis_of_clone(struct error *err)
{
	if (sysctl_is("user/max_user_namespaces", "0")) {
		fail(err, 0, "user namespaces are turned off (user.max_user_namespaces is 0)");
		fail_hint(err, "run 'sudo sysctl user.max_user_namespaces=15000'");
	} else if (sysctl_is("kernel/unprivileged_userns_clone", "0")) {
		fail(err, 0,
		     "user namespaces are turned off (kernel.unprivileged_userns_clone is 0)");
		fail_hint(err, "run 'sudo sysctl kernel.unprivileged_userns_clone=1'");
	} else if (err->code == ENOSPC) {
		fail(err, 0, "user namespaces are turned off or used up");
		fail_hint(err, "raise user.max_user_namespaces and its neighbours with sysctl");
	} else if (err->code == EINVAL) {
		fail_hint(err, "this kernel was built without user namespaces (CONFIG_USER_NS)");
	} else if (err->code == EPERM && getenv("AGENTTOP_SESSION")) {
		fail_hint(err,
			  "this is already a session: start the outer one with --allow-userns");
	} else if (!blame_apparmor(err) && err->code == EPERM) {
		fail_hint(
			err,
			"user namespaces are forbidden here, by a chroot or a container's seccomp "
			"profile; with Docker, use --security-opt seccomp=unconfined");
	}
	return fail_status(err, EXIT_SANDBOX);
}

int diagnosis_of_setup(struct error *err)
{
	if (strstr(err->hint, "/proc are masked"))
		fail_while(err, "/proc is masked");
	else if (!err->hint[0] && !blame_apparmor(err) && err->code == ENOSYS)
		fail_hint(err, "agenttop needs Linux 5.15 or newer");
	return fail_status(err, EXIT_SANDBOX);
}
