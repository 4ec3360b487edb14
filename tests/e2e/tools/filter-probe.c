/*
 * filter-probe.c - print which system calls a seccomp filter refuses, without making any.
 *
 * A second filter hands each marked call to this process, which answers in the kernel's place.
 * A refusal outranks that, so a call that arrives here is one that the first filter lets pass.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK 0x70726f62
#define ANSWER EXDEV
#define X32 0x40000000
#define I386 0x20000000
#define CALL(call) #call, .number = SYS_##call

static const struct probe {
	const char *group, *name;
	long number, args[3];
} probes[] = {
	{ "mount", CALL(mount) },
	{ "mount", CALL(umount2) },
	{ "mount", CALL(pivot_root) },
	{ "mount", CALL(open_tree) },
	{ "mount", CALL(move_mount) },
	{ "mount", CALL(fsopen) },
	{ "mount", CALL(fsconfig) },
	{ "mount", CALL(fsmount) },
	{ "mount", CALL(fspick) },
	{ "mount", CALL(mount_setattr) },
	{ "userns", CALL(unshare), { CLONE_NEWUSER } },
	{ "userns", CALL(clone), { CLONE_NEWUSER } },
	{ "userns", CALL(clone3) },
	{ "never", CALL(init_module) },
	{ "never", CALL(finit_module) },
	{ "never", CALL(delete_module) },
	{ "never", CALL(kexec_load) },
	{ "never", CALL(kexec_file_load) },
	{ "never", CALL(bpf) },
	{ "never", CALL(perf_event_open) },
	{ "never", CALL(add_key) },
	{ "never", CALL(request_key) },
	{ "never", CALL(keyctl) },
	{ "never", CALL(userfaultfd) },
	{ "never", CALL(io_uring_setup) },
	{ "never", CALL(io_uring_enter) },
	{ "never", CALL(io_uring_register) },
	{ "never", CALL(open_by_handle_at) },
	{ "never", "vsock", SYS_socket, { AF_VSOCK, SOCK_STREAM } },
	{ "never", "vsock-high-bits", SYS_socket, { 1L << 32 | AF_VSOCK, SOCK_STREAM } },
	{ "never", "TIOCSTI", SYS_ioctl, { -1, TIOCSTI } },
	{ "never", "TIOCSTI-high-bits", SYS_ioctl, { -1, 1L << 32 | TIOCSTI } },
	{ "never", "TIOCLINUX", SYS_ioctl, { -1, TIOCLINUX } },
	{ "never", "limit-init", SYS_prlimit64, { 1, 0, 1 } },
	{ "never", "limit-init-high-bits", SYS_prlimit64, { 1L << 32 | 1, 0, 1 } },
	{ "ordinary", CALL(socket), { AF_INET, SOCK_STREAM } },
	{ "ordinary", CALL(ioctl), { -1, TIOCGWINSZ } },
	{ "ordinary", CALL(clone), { CLONE_VM | CLONE_THREAD } },
	{ "ordinary", CALL(ptrace) },
	{ "ordinary", CALL(prlimit64), { 0, 0, 1 } },
#ifdef __x86_64__
	{ "other-abi", "x32-keyctl", .number = X32 | SYS_keyctl },
	{ "other-abi", "i386-mount", .number = I386 | 21 },
	{ "other-abi", "i386-keyctl", .number = I386 | 288 },
	{ "other-abi", "i386-unshare", I386 | 310, { CLONE_NEWUSER } },
	{ "other-abi", "i386-TIOCSTI", I386 | 54, { -1, TIOCSTI } },
#endif
};

/* Returns the errno. */
static long call_marked(const struct probe *probe)
{
	const long *arg = probe->args;

#ifdef __x86_64__
	if (probe->number & I386) {
		int result = (int)(probe->number & ~I386);

		__asm__ volatile("int $0x80"
				 : "+a"(result)
				 : "b"(arg[0]), "c"(arg[1]), "d"(arg[2]), "S"(0), "D"(MARK)
				 : "r8", "r9", "r10", "r11", "memory");
		return -result;
	}
#endif
	return syscall(probe->number, arg[0], arg[1], arg[2], 0, MARK) < 0 ? errno : 0;
}

static void *answer(void *listener)
{
	for (;;) {
		struct seccomp_notif call = { 0 };

		if (ioctl(*(int *)listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0)
			ioctl(*(int *)listener, SECCOMP_IOCTL_NOTIF_SEND,
			      &(struct seccomp_notif_resp){ .id = call.id, .error = -ANSWER });
	}
	return NULL;
}

static int catch_marked_calls(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[4])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MARK, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(code[0]), code };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			    &program);
}

int main(void)
{
	static int listener;
	pthread_t thread;

	listener = catch_marked_calls();
	if (listener < 0 || pthread_create(&thread, NULL, answer, &listener) != 0) {
		perror("filter-probe");
		return 1;
	}
	for (size_t i = 0; i < sizeof(probes) / sizeof(probes[0]); i++) {
		pid_t child = fork();
		int status;

		if (child == 0)
			_exit(call_marked(&probes[i]) != ANSWER);
		if (child < 0 || waitpid(child, &status, 0) < 0)
			return 1;
		printf("%s %s %s\n", probes[i].group, status ? "refused" : "passes",
		       probes[i].name);
	}
	return 0;
}
