/*
 * init.c - pid 1 of the sandbox: set up confinement, then start and reap jobs for the keeper.
 *
 * When init exits, the kernel kills everything else in the sandbox; init exits when the keeper
 * does. It starts no job until every stage has succeeded. It is a fork of the keeper, so it erases
 * the inherited environment and arguments, and is not dumpable.
 *
 * The first stages need only the plan's outline, and run while the full plan is being built.
 */
#include "sessions/sandbox/init.h"

#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/process.h"
#include "core/base/procfs.h"
#include "core/base/safe_fs.h"
#include "sessions/network/nft_redirect.h"
#include "sessions/network/port_forward.h"
#include "sessions/sandbox/mounts.h"
#include "sessions/sandbox/privilege.h"
#include "sessions/sandbox/rlimits.h"
#include "sessions/sandbox/spawn.h"

#define MESSAGE_FILE_MAX ((size_t)64 << 20)

struct child {
	int job;
	pid_t pid;
};

struct init {
	const struct plan *plan; /* at first, only its outline; NULL after the last stage */
	struct buffer packed;    /* holds the plan */
	int64_t pids;            /* the plan's limit */
	uid_t uid;
	gid_t gid;
	int sock;
	int root; /* the new root, until pivot_root */
	struct preview preview;
	mode_t job_umask; /* restored after the mounts */
	int redirect_fds[REDIRECT_FDS];
	struct init_message ready;  /* sent to the keeper after the last stage */
	struct init_message passed; /* descriptors for the next job */
	struct child *children;
	size_t child_count;
	bool terminating;
};

static int open_handle(struct init *init, enum sandbox_handle handle, const char *path, int flags,
		       struct error *err)
{
	init->ready.fds[handle] = open(path, flags | O_CLOEXEC);
	return init->ready.fds[handle] < 0 ? fail(err, errno, "open %s", path) : 0;
}

/* The files under /proc/self belong to this user only while the process is dumpable. */
static int setup_identity(struct init *init, struct error *err)
{
	/* A keeper that starts a second sandbox is already non-dumpable, and we inherit that. */
	prctl(PR_SET_DUMPABLE, 1);
	if (privilege_map_ids(init->plan, init->uid, init->gid, err) < 0)
		return -1;
	if ((init->preview.host_mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC)) < 0)
		return fail(err, errno, "open /proc/self/mounts");
	/* The keeper would have to wait for these, if its clone created them. */
	if (unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS) < 0)
		return fail(err, errno, "create the mount, ipc and uts namespaces");
	if (open_handle(init, HANDLE_USERNS, "/proc/self/ns/user", O_RDONLY, err) < 0 ||
	    open_handle(init, HANDLE_MOUNTNS, "/proc/self/ns/mnt", O_RDONLY, err) < 0)
		return -1;
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0)
		return fail(err, errno, "set up the sandbox's first process");
	return 0;
}

/* init creates this namespace, so that the keeper does not wait for it. It has only loopback. */
static int enter_network(struct init *init, struct error *err)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	memset(init->redirect_fds, -1, sizeof(init->redirect_fds));
	if (init->plan->host_network)
		return 0;
	if (unshare(CLONE_NEWNET) < 0)
		return fail(err, errno, "create the network namespace");

	auto_fd int sock = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (sock < 0 || ioctl(sock, SIOCSIFFLAGS, &loopback) < 0)
		return fail(err, errno, "bring up the loopback device");
	return init->plan->gateway ? nft_redirect_open(init->redirect_fds, err) : 0;
}

static int create_root(struct init *init, struct error *err)
{
	init->job_umask = umask(0);
	return init->plan->opening && (init->root = mounts_open(init->plan, err)) < 0 ? -1 : 0;
}

static int receive_plan(struct init *init, struct error *err)
{
	auto_buffer struct buffer bytes = { 0 };
	struct init_message message;

	if (init_message_receive(init->sock, &message) < 0 ||
	    (message.type != INIT_OPENING && message.type != INIT_PLAN))
		_exit(1);
	if (file_read_fd(message.fds[0], "the plan", MESSAGE_FILE_MAX, &bytes, err) < 0)
		return -1;

	const struct plan *outline = init->plan, *plan = plan_unpack(bytes.data);
	bool is_whole = message.type == INIT_PLAN;
	struct buffer earlier = init->packed;

	init_message_done(&message);
	if (plan->is_preview) {
		mounts_preview(plan, init->root, &init->preview);
		return receive_plan(init, err);
	}
	/* The outline is freed on return. */
	init->plan = plan;
	init->packed = bytes;
	bytes = earlier;
	if (plan->uid != outline->uid || plan->gid != outline->gid ||
	    plan->host_network != outline->host_network || plan->gateway != outline->gateway ||
	    (is_whole && (plan->opening != outline->opening || init->preview.applied.step_count)))
		return fail(err, 0, "apply the plan: it does not match its outline");
	if (!is_whole) {
		init->root = mounts_extend(plan, outline->opening, init->root, &init->preview, err);
		plan_done(&init->preview.applied);
		return init->root < 0 ? -1 : receive_plan(init, err);
	}
	drop_fd(&init->preview.host_mounts);
	if (sethostname(plan->hostname, strlen(plan->hostname)) < 0)
		return fail(err, errno, "set the hostname");
	return 0;
}

/* nft_redirect_enable closes the sockets that it uses, so it runs before the rest are listed. */
static int add_redirect_fds(struct init *init, struct error *err)
{
	if (init->plan->gateway && init->plan->redirect_at_start &&
	    nft_redirect_enable(init->redirect_fds, err) < 0)
		return -1;
	for (int i = 0; i < REDIRECT_FDS && init->redirect_fds[i] >= 0; i++)
		init->ready.fds[init->ready.fd_count++] = init->redirect_fds[i];
	return 0;
}

static int enter_root(struct init *init, struct error *err)
{
	if (mounts_enter(init->plan, take_fd(&init->root), err) < 0)
		return -1;
	umask(init->job_umask);
	if (fd_silence_stdio() < 0)
		return fail(err, errno, "open /dev/null");
	return open_handle(init, HANDLE_ROOT, "/", O_PATH, err);
}

static int drop_privileges(struct init *init, struct error *err)
{
	if (rlimits_apply(init->plan, err) < 0 || privilege_drop(err) < 0 ||
	    privilege_scope_sockets(err) < 0)
		return -1;
	return privilege_load_seccomp(init->plan, err);
}

static int (*const stages[])(struct init *init, struct error *err) = {
	setup_identity,   enter_network, create_root,     receive_plan,
	add_redirect_fds, enter_root,    drop_privileges,
};

static void send_message(struct init *init, struct init_message *message)
{
	if (init_message_send(init->sock, message) < 0)
		_exit(1);
	init_message_done(message);
}

/* Duplicates them above the numbers that the job will get, so that dup2 cannot clobber one. */
static void handle_pass_fds(struct init *init, struct init_message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		init->passed.fds[i] = fcntl(message->fds[i], F_DUPFD_CLOEXEC, 3 + FD_PASS_MAX);
	init->passed.fd_count = message->fd_count;
}

static void handle_spawn(struct init *init, struct init_message *message)
{
	auto_buffer struct buffer text = { 0 };
	struct init_message reply = { .type = INIT_STARTED, .job = message->job };
	pid_t pid = -1;

	if (file_read_fd(message->fds[0], "the job", MESSAGE_FILE_MAX, &text, &reply.error) == 0) {
		auto_json cJSON *spec = cJSON_ParseWithLength(text.data, text.len);

		pid = spawn_job(spec, &init->passed, &reply, &reply.error);
	}
	init_message_done(&init->passed);
	reply.value = pid;
	if (pid < 0) {
		reply.type = INIT_SPAWN_FAILED;
		init_message_done(&reply);
	} else {
		*array_push(init->children, init->child_count) =
			(struct child){ message->job, pid };
	}
	send_message(init, &reply);
}

static void handle_signal(struct init *init, struct init_message *message)
{
	for (size_t i = 0; i < init->child_count; i++)
		if (init->children[i].job == message->job &&
		    kill(-init->children[i].pid, message->value) < 0)
			kill(init->children[i].pid, message->value);
}

#define SHELLS "sh ash bash csh dash elvish fish ksh mksh nu tcsh zsh"

static bool is_shell(const char *program)
{
	const char *name = path_base(program + (program[0] == '-'));

	split_each (shell, SHELLS, " ")
		if (strcmp(name, shell) == 0)
			return true;
	return false;
}

/* Whether a NUL-separated command line is a shell with neither a script nor -c. */
static bool is_interactive(const struct buffer *line)
{
	const char *word = buffer_text(line), *end = word + line->len;

	if (!is_shell(word))
		return false;
	while ((word += strlen(word) + 1) < end) {
		if (strcmp(word, "--rcfile") == 0 || strcmp(word, "--init-file") == 0)
			word += strlen(word) + 1;
		else if (word[0] != '-' || (word[1] != '-' && strchr(word, 'c')))
			return false;
		if (word >= end)
			break;
	}
	return true;
}

/*
 * Sends SIGTERM to every process, and SIGHUP to interactive shells, which ignore SIGTERM. Only they
 * get SIGHUP, since it would kill a script that is handling SIGTERM. Only stopped processes
 * get SIGCONT, on which Claude Code prints its whole conversation again.
 */
static void terminate_all(void)
{
	kill(-1, SIGTERM);

	auto_dir DIR *processes = procfs_open(AT_FDCWD, "/proc");

	for (pid_t pid; (pid = procfs_next(processes, NULL));) {
		auto_free char *path = xasprintf("%d/cmdline", pid);
		auto_buffer struct buffer line = { 0 };
		struct procfs_stat status;
		struct error ignored;

		if (procfs_stat(dirfd(processes), pid, &status) && status.state == 'T')
			kill(pid, SIGCONT);
		if (safe_fs_read(dirfd(processes), path, 4096, &line, &ignored) == 0 &&
		    is_interactive(&line))
			kill(pid, SIGHUP);
	}
}

static void handle_terminate(struct init *init, struct init_message *message)
{
	init->terminating = true;
	terminate_all();
}

static void handle_make_sockets(struct init *init, struct init_message *message)
{
	struct init_message reply = { .type = INIT_SOCKETS_MADE, .value = message->value };
	eventfd_t bound;

	reply.fd_count = port_forward_make_sockets(reply.fds);
	send_message(init, &reply);
	/* No job may start before a host port is there. */
	if (message->fd_count)
		eventfd_read(message->fds[0], &bound);
}

static void (*const handlers[INIT_MESSAGE_TYPES])(struct init *init,
						  struct init_message *message) = {
	[INIT_PASS_FDS] = handle_pass_fds,
	[INIT_SPAWN] = handle_spawn,
	[INIT_SIGNAL] = handle_signal,
	[INIT_TERMINATE] = handle_terminate,
	[INIT_MAKE_SOCKETS] = handle_make_sockets,
};

static void handle_message(struct init *init)
{
	struct init_message message;

	if (init_message_receive(init->sock, &message) < 0 || !handlers[message.type])
		_exit(1);
	handlers[message.type](init, &message);
	init_message_done(&message);
}

static void report_exit(struct init *init, struct child *child, int status)
{
	struct init_message message = { .type = INIT_EXITED, .job = child->job, .value = status };

	if (WIFSTOPPED(status)) {
		/* There is no shell to run `fg` after a Ctrl-Z. */
		if (WSTOPSIG(status) == SIGTSTP)
			kill(-child->pid, SIGCONT);
		return;
	}
	/* Tell the keeper that the command ended at the process limit. */
	if (message.job == MAIN_JOB && rlimits_hit_pids(init->pids, status))
		message.error.code = EAGAIN;
	*child = init->children[--init->child_count];
	send_message(init, &message);
	if (message.job == MAIN_JOB && !init->terminating)
		_exit(0);
}

static void reap(struct init *init, int signals)
{
	struct signalfd_siginfo info;
	int status;

	if (read(signals, &info, sizeof(info)) < 0)
		return;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL));) {
		if (pid < 0 && init->terminating)
			_exit(0);
		/* An `exec` has ended before the command has started. */
		if (pid < 0)
			return;
		for (size_t i = 0; i < init->child_count; i++)
			if (init->children[i].pid == pid)
				report_exit(init, &init->children[i], status);
	}
}

_Noreturn static void serve(struct init *init)
{
	sigset_t sigchld;

	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	sigprocmask(SIG_BLOCK, &sigchld, NULL);

	struct pollfd sources[] = {
		{ .fd = init->sock, .events = POLLIN },
		{ .fd = signalfd(-1, &sigchld, SFD_NONBLOCK | SFD_CLOEXEC), .events = POLLIN },
	};

	for (int ready = 1; sources[1].fd >= 0;) {
		ready = poll(sources, ARRAY_LEN(sources), ready ? PROCESS_TRIM_MS : -1);
		if (ready < 0)
			continue;
		if (!ready)
			process_trim_memory();
		if (sources[0].revents)
			handle_message(init);
		if (sources[1].revents)
			reap(init, sources[1].fd);
	}
	_exit(1);
}

_Noreturn void init_main(const struct plan *outline, uid_t uid, gid_t gid, int sock)
{
	struct init init = { .plan = outline, .uid = uid, .gid = gid, .sock = sock, .root = -1 };
	struct init_message failure = { .type = INIT_SETUP_FAILED };

	init.ready = (struct init_message){ .type = INIT_READY, .fd_count = HANDLES };
	fd_close_others(&sock, 1);
	/* The kernel drops signals to pid 1 from inside unless it has a handler. */
	process_reset_signals();
	process_wipe_environment();
	process_set_title("init");
	for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
		if (stages[i](&init, &failure.error) < 0) {
			send_message(&init, &failure);
			_exit(1);
		}
	}
	send_message(&init, &init.ready);
	init.pids = init.plan->pids;
	init.plan = NULL;
	buffer_done(&init.packed);
	serve(&init);
}
