/* sandbox.c - clone init into new namespaces, and control the sandbox from outside. */
#include "sessions/sandbox/sandbox.h"

#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "core/base/child.h"
#include "core/base/process.h"
#include "sessions/sandbox/error_hints.h"
#include "sessions/sandbox/init.h"
#include "sessions/sandbox/mounts.h"

/* init creates the others itself. */
#define NAMESPACES (CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWCGROUP)

int sandbox_start(struct sandbox *sandbox, const struct plan *outline, struct error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();
	int pair[2];

	*sandbox = (struct sandbox){ .pidfd = -1, .sock = -1 };
	memset(sandbox->handles, -1, sizeof(sandbox->handles));
	/* Root in a user namespace may get EPERM, but its groups then grant little. */
	if (outline->by_root && setgroups(0, NULL) < 0 && errno != EPERM)
		return fail(err, errno, "drop root's groups");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return fail(err, errno, "create a socket");

	auto_fd int outer = pair[0], inner = pair[1];
	pid_t pid = (pid_t)syscall(SYS_clone, NAMESPACES | CLONE_PIDFD | SIGCHLD, NULL,
				   &sandbox->pidfd, NULL, NULL);

	if (pid == 0)
		init_main(outline, uid, gid, inner);
	if (pid < 0) {
		fail(err, errno, "create the user namespace");
		return error_hints_for_clone(err);
	}
	sandbox->pid = pid;
	sandbox->sock = take_fd(&outer);
	fd_set_nonblocking(sandbox->sock);
	return 0;
}

/* Sends `bytes` in a memfd. A closed socket is no error: init has failed, and will say why. */
static int send_file(int sock, enum init_message_type type, int job, const char *bytes, size_t len)
{
	auto_fd int file = fd_from_bytes("message", bytes, len);
	struct init_message message = { type, job, .fd_count = 1, .fds = { file } };

	if (file >= 0 && init_message_send(sock, &message) == 0)
		return 0;
	return errno == EPIPE || errno == ECONNRESET ? 0 : -1;
}

static int send_plan(int sock, enum init_message_type type, const struct plan *plan,
		     struct error *err)
{
	auto_buffer struct buffer bytes = { 0 };

	plan_pack(plan, &bytes);
	if (send_file(sock, type, 0, bytes.data, bytes.len) < 0)
		return fail(err, errno, "send the plan to init");
	return 0;
}

int sandbox_send_opening(struct sandbox *sandbox, const struct plan *plan, struct error *err)
{
	return send_plan(sandbox->sock, INIT_OPENING, plan, err);
}

int sandbox_send_plan(struct sandbox *sandbox, const struct plan *plan, struct error *err)
{
	return send_plan(sandbox->sock, INIT_PLAN, plan, err);
}

void sandbox_discard(struct sandbox *sandbox)
{
	if (!sandbox->pid)
		return;
	sandbox_kill(sandbox);
	child_wait(sandbox->pid);
	sandbox->pid = 0;
	drop_fd(&sandbox->pidfd);
	drop_fd(&sandbox->sock);
}

void sandbox_pass_fds(struct sandbox *sandbox, const int *fds, size_t count)
{
	struct init_message message = { .type = INIT_PASS_FDS, .fd_count = count };

	memcpy(message.fds, fds, count * sizeof(*fds));
	init_message_send(sandbox->sock, &message);
}

int sandbox_spawn(struct sandbox *sandbox, int job, const cJSON *spec, struct error *err)
{
	auto_free char *text = json_to_string(spec);

	if (send_file(sandbox->sock, INIT_SPAWN, job, text, strlen(text)) < 0)
		return fail(err, errno, "ask the sandbox to start a job");
	return 0;
}

void sandbox_signal(struct sandbox *sandbox, int job, int signal, int held)
{
	struct init_message message = { .type = INIT_SIGNAL, .job = job, .value = signal };

	if (held >= 0)
		message.fds[message.fd_count++] = held;
	init_message_send(sandbox->sock, &message);
}

void sandbox_terminate(struct sandbox *sandbox)
{
	init_message_send(sandbox->sock, &(struct init_message){ .type = INIT_TERMINATE });
}

void sandbox_kill(struct sandbox *sandbox)
{
	xpidfd_send_signal(sandbox->pidfd, SIGKILL);
}

/* Stays out of the sandbox's pid namespace, so that nothing inside can see or signal it. */
_Noreturn static void restore_inside(struct sandbox *sandbox, const struct plan *plan, int report)
{
	struct error err;

	if (setns(sandbox->handles[HANDLE_USERNS], CLONE_NEWUSER) < 0 ||
	    setns(sandbox->handles[HANDLE_MOUNTNS], CLONE_NEWNS) < 0)
		fail(&err, errno, "enter the sandbox");
	else if (mounts_restore(plan, &err) == 0)
		_exit(0);
	fd_write_all(report, &err, sizeof(err));
	_exit(1);
}

int sandbox_restore(struct sandbox *sandbox, const struct plan *plan, struct error *err)
{
	auto_pipe int report[2] = { -1, -1 };
	pid_t pid = pipe2(report, O_CLOEXEC | O_NONBLOCK) < 0
			    ? -1
			    : child_fork(&(struct child_options){ .keep_all = true });

	if (pid < 0)
		return fail(err, errno, "start a process to restore the mounts");
	if (pid == 0)
		restore_inside(sandbox, plan, report[1]);
	/* This blocks for about a millisecond, and restoring a guard is the most urgent work. */
	if (child_wait(pid) == 0)
		return 0;
	if (read(report[0], err, sizeof(*err)) != sizeof(*err))
		fail(err, 0, "restore the mounts: the child process died");
	return -1;
}
