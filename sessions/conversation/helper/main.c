/*
 * main.c - agenttop-reader, which follows an agent's conversation files for a keeper.
 *
 * The files are hostile. Before it opens one, it enters the session's mount namespace and drops
 * every right but to read: it sees only what the session sees, and can talk only to the keeper,
 * which checks what it gets. It sleeps until a folder changes or the keeper asks.
 */
#include <poll.h>
#include <sched.h>
#include <signal.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "core/ipc/frame.h"
#include "sessions/conversation/helper/reader.h"
#include "sessions/conversation/reader_protocol.h"
#include "sessions/sandbox/allow_list.h"

/* Between two reads while the files keep changing. */
#define GAP_MS 20
/* A last read after this long, since SQLite publishes a commit in memory, after the write. */
#define SETTLE_MS 250

static const struct allowed_calls allowed[] = {
	{ .calls = "read pread64 recvfrom recvmsg write writev sendto sendmsg close" },
	{ .calls = "fstat newfstatat stat lstat statx access faccessat faccessat2 lseek "
		   "getdents64" },
	{ .calls = "readlink readlinkat getcwd" },
	{ .calls = "poll ppoll nanosleep clock_nanosleep restart_syscall futex" },
	{ .calls = "clock_gettime gettimeofday time getpid gettid geteuid getrandom" },
	{ .calls = "brk mmap munmap mremap mprotect madvise exit exit_group" },
	{ .calls = "rt_sigprocmask rt_sigaction rt_sigreturn sigaltstack" },
	{ "openat", 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY },
	{ "open", 1, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY },
	/* Not F_SETOWN, which sends signals. */
	{ "fcntl", 1, ~0U, F_GETFD },
	{ "fcntl", 1, ~0U, F_SETFD },
	{ "fcntl", 1, ~0U, F_GETFL },
	{ "fcntl", 1, ~0U, F_NOTIFY },
	{ "fcntl", 1, ~0U, F_GETLK },
	{ "fcntl", 1, ~0U, F_SETLK },
	{ "fcntl", 1, ~0U, F_OFD_GETLK },
	{ "fcntl", 1, ~0U, F_OFD_SETLK },
};

static int confine(struct error *err)
{
	if (setns(READER_FD_USERNS, CLONE_NEWUSER) < 0 || setns(READER_FD_MOUNTNS, CLONE_NEWNS) < 0)
		return fail(err, errno, "enter the sandbox");
	close(READER_FD_USERNS);
	close(READER_FD_MOUNTNS);
	if (allow_list_drop_privileges() < 0)
		return fail(err, errno, "drop the reader's privileges");

	int result = allow_list_load(allowed, ARRAY_LEN(allowed));

	return result < 0 ? fail(err, -result, "confine the reader with seccomp") : 0;
}

static void send_json(uint8_t type, const cJSON *json)
{
	struct error ignored;

	if (frame_send_json(READER_FD_KEEPER, type, json, &ignored) < 0)
		_exit(0);
}

static void send_batch(void *owner, const cJSON *batch)
{
	send_json(READER_BATCH, batch);
}

static cJSON *receive_json(void)
{
	auto_buffer struct buffer store = { 0 };
	struct frame frame;
	struct error ignored;

	if (frame_receive(READER_FD_KEEPER, &store, &frame, &ignored) < 0)
		_exit(0);
	return frame_json(&frame);
}

static void on_change(int signal)
{
}

_Noreturn static void follow(struct reader *reader)
{
	struct pollfd keeper = { .fd = READER_FD_KEEPER, .events = POLLIN };
	const struct timespec settle = { .tv_nsec = SETTLE_MS * 1000000L };
	bool changed = false;
	sigset_t none;

	sigemptyset(&none);
	for (;;) {
		auto_json cJSON *sync = keeper.revents ? receive_json() : NULL;

		reader_read(reader);
		if (sync)
			send_json(READER_SYNCED, sync);
		if (!changed)
			process_trim_memory();
		if (poll(&keeper, 1, GAP_MS) == 0)
			changed = ppoll(&keeper, 1, changed ? &settle : NULL, &none) != 0;
	}
}

int main(void)
{
	struct reader reader;
	struct error err;
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGIO);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGIO, on_change);
	if (confine(&err) == 0 && reader_init(&reader, receive_json(), send_batch, NULL, &err) == 0)
		follow(&reader);
	send_json(READER_FATAL, frame_put_error(&err));
	_exit(1);
}
