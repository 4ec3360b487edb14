/* confinement.c - drop the gateway's capabilities, then apply Landlock (if any) and seccomp. */
#include "sessions/gateway/helper/confinement.h"

#include <linux/landlock.h>
#include <resolv.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/strlist.h"
#include "sessions/sandbox/allow_list.h"

/* All rights of Landlock ABI 1, which Linux 5.15 has. */
#define ALL_FILE_RIGHTS ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)

/*
 * libc's resolver configuration and NSS modules. resolv.conf is often a symlink and is replaced
 * when the network changes, so the rule must be on its directory.
 */
#define READABLE                                                                                   \
	"/etc /usr /lib /lib64 /nix/store /gnu/store /run/systemd/resolve /run/NetworkManager "    \
	"/run/resolvconf"

static const struct allowed_calls allowed[] = {
	/* I/O. */
	{ .calls = "read readv write writev splice pipe2 close" },
	{ .calls = "recvfrom recvmsg sendto sendmsg sendmmsg" },
	/* Sockets. libc binds the netlink socket that lists addresses. */
	{ .calls = "accept4 connect bind shutdown getsockopt setsockopt getsockname getpeername" },
	/* Waiting. */
	{ .calls = "epoll_ctl epoll_wait epoll_pwait epoll_create1 eventfd2 poll ppoll futex" },
	{ .calls = "timerfd_create timerfd_settime clock_gettime gettimeofday time" },
	{ .calls = "clock_nanosleep restart_syscall sched_yield" },
	/* Memory and threads. */
	{ .calls = "brk mmap munmap mremap mprotect madvise" },
	{ .calls = "rseq set_robust_list sched_getaffinity exit exit_group" },
	{ .calls = "rt_sigprocmask rt_sigaction rt_sigreturn sigaltstack" },
	/* Reading configuration. */
	{ .calls = "fstat newfstatat stat statx lseek pread64 uname getrandom" },
	{ .calls = "getpid gettid getuid geteuid getgid getegid" },
	/* No Unix sockets: they could reach D-Bus, Docker and the keepers. */
	{ "socket", 0, ~0U, AF_INET },
	{ "socket", 0, ~0U, AF_INET6 },
	{ "socket", 0, ~0U, AF_NETLINK },
	/* Reading only. musl still uses open. */
	{ "openat", 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY },
	{ "open", 1, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY },
	/* Threads, but no processes. */
	{ "clone", 0, CLONE_THREAD, CLONE_THREAD },
	/* libc's resolver uses this to get a reply's length. */
	{ "ioctl", 1, ~0U, FIONREAD },
	/* Not F_SETOWN, which sends signals. */
	{ "fcntl", 1, ~0U, F_GETFD },
	{ "fcntl", 1, ~0U, F_SETFD },
	{ "fcntl", 1, ~0U, F_GETFL },
	{ "fcntl", 1, ~0U, F_SETFL },
	{ "fcntl", 1, ~0U, F_SETPIPE_SZ },
};

static int allow_reading(int ruleset, const char *path)
{
	auto_fd int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct landlock_path_beneath_attr rule = { LANDLOCK_ACCESS_FS_READ_FILE, dir };

	if (dir < 0)
		return 0;
	return (int)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static int restrict_files(void)
{
	struct landlock_ruleset_attr handled = { .handled_access_fs = ALL_FILE_RIGHTS };
	auto_fd int ruleset =
		(int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	auto_free char *resolv_conf = realpath(_PATH_RESCONF, NULL);
	auto_free char *resolv_dir = resolv_conf ? path_parent(resolv_conf) : NULL;

	if (ruleset < 0)
		return errno == ENOSYS || errno == EOPNOTSUPP || errno == EPERM ? 0 : -1;
	split_each (path, READABLE, " ")
		if (allow_reading(ruleset, path) < 0)
			return -1;
	if (resolv_dir && allow_reading(ruleset, resolv_dir) < 0)
		return -1;
	return (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
}

int confinement_enter(struct error *err)
{
	if (allow_list_drop_privileges() < 0)
		return fail(err, errno, "drop the gateway's privileges");
	if (restrict_files() < 0)
		return fail(err, errno, "confine the gateway with Landlock");

	int result = allow_list_load(allowed, ARRAY_LEN(allowed));

	return result < 0 ? fail(err, -result, "confine the gateway with seccomp") : 0;
}
