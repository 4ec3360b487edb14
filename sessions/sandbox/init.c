/*
 * init.c - confine ourselves, then start and reap jobs for the keeper.
 *
 * This is pid 1: when it ends, the kernel kills all else in the sandbox, and it ends when its
 * keeper does. It starts no job before every stage has succeeded. It is a copy of the keeper, so it
 * erases the caller's environment and arguments, and no session can look into it.
 *
 * It starts from the plan's outline, and takes the first stages while the rest is worked out.
 */
#include "sessions/sandbox/init.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/base/file.h"
#include "core/base/process.h"
#include "sessions/gateway/portal.h"
#include "sessions/sandbox/filter.h"
#include "sessions/sandbox/mounts.h"
#include "sessions/sandbox/netns.h"
#include "sessions/sandbox/privilege.h"
#include "sessions/sandbox/quota.h"
#include "sessions/sandbox/spawn.h"
#include "sessions/sandbox/terminate.h"

#define ORDER_FILE_MAX ((size_t)64 << 20)

struct child {
	int job;
	pid_t pid;
};

struct init {
	const struct plan *plan; /* at first, only its outline */
	uid_t uid;
	gid_t gid;
	int sock;
	int root;    /* of the tree that is being built */
	mode_t mask; /* the umask for jobs */
	int trap[TRAP_FDS];
	struct order ready; /* what the keeper gets once all is set up */
	struct order lent;  /* descriptors for the next job */
	struct child *children;
	size_t child_count;
	bool terminating;
};

static int hand_out(struct init *init, enum sandbox_handle handle, const char *path, int flags,
		    struct error *err)
{
	init->ready.fds[handle] = open(path, flags | O_CLOEXEC);
	return init->ready.fds[handle] < 0 ? fail(err, errno, "open %s", path) : 0;
}

/* The files under /proc/self are ours only for as long as we are dumpable. */
static int take_identity(struct init *init, struct error *err)
{
	/* A keeper that starts a second sandbox has long ceased to be. */
	prctl(PR_SET_DUMPABLE, 1);
	if (privilege_map(init->plan, init->uid, init->gid, err) < 0 ||
	    hand_out(init, HANDLE_USERNS, "/proc/self/ns/user", O_RDONLY, err) < 0 ||
	    hand_out(init, HANDLE_MOUNTNS, "/proc/self/ns/mnt", O_RDONLY, err) < 0)
		return -1;
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0)
		return fail(err, errno, "set up the sandbox's first process");
	return 0;
}

static int enter_network(struct init *init, struct error *err)
{
	memset(init->trap, -1, sizeof(init->trap));
	return init->plan->host_network ? 0 : netns_enter(init->plan, init->trap, err);
}

static int open_files(struct init *init, struct error *err)
{
	init->mask = umask(0);
	return init->plan->opening && (init->root = mounts_open(init->plan, err)) < 0 ? -1 : 0;
}

static int await_plan(struct init *init, struct error *err)
{
	struct buffer bytes = { 0 };
	struct order order;

	if (order_receive(init->sock, &order) < 0 || order.type != ORDER_PLAN)
		_exit(1);
	if (file_read_fd(order.fds[0], "the plan", ORDER_FILE_MAX, &bytes, err) < 0)
		return -1;
	order_done(&order);

	const struct plan *outline = init->plan, *plan = init->plan = plan_unpack(bytes.data);

	if (plan->uid != outline->uid || plan->gid != outline->gid ||
	    plan->host_network != outline->host_network || plan->gateway != outline->gateway ||
	    plan->opening != outline->opening)
		return fail(err, 0, "follow the plan: it departs from its outline");
	if (sethostname(plan->hostname, strlen(plan->hostname)) < 0)
		return fail(err, errno, "set the hostname");
	return 0;
}

/* Arming closes the sockets that it needed, so only then is it known which the keeper gets. */
static int hand_out_trap(struct init *init, struct error *err)
{
	if (init->plan->gateway && init->plan->trap_at_once && trap_arm(init->trap, err) < 0)
		return -1;
	for (int i = 0; i < TRAP_FDS && init->trap[i] >= 0; i++)
		init->ready.fds[init->ready.fd_count++] = init->trap[i];
	return 0;
}

static int enter_files(struct init *init, struct error *err)
{
	if (mounts_enter(init->plan, take_fd(&init->root), err) < 0)
		return -1;
	umask(init->mask);
	if (fd_silence_stdio() < 0)
		return fail(err, errno, "open /dev/null");
	return hand_out(init, HANDLE_ROOT, "/", O_PATH, err);
}

static int give_up_powers(struct init *init, struct error *err)
{
	if (quota_apply(init->plan, err) < 0 || privilege_drop(err) < 0 || privilege_scope(err) < 0)
		return -1;
	return filter_load(init->plan, err);
}

static int (*const stages[])(struct init *init, struct error *err) = {
	take_identity, enter_network, open_files,     await_plan,
	hand_out_trap, enter_files,   give_up_powers,
};

static void tell(struct init *init, struct order *order)
{
	if (order_send(init->sock, order) < 0)
		_exit(1);
	order_done(order);
}

/* Moved clear of the numbers that the job will have them under. */
static void obey_lend(struct init *init, struct order *order)
{
	for (size_t i = 0; i < order->fd_count; i++)
		init->lent.fds[i] = fcntl(order->fds[i], F_DUPFD_CLOEXEC, 3 + FD_PASS_MAX);
	init->lent.fd_count = order->fd_count;
}

static void obey_spawn(struct init *init, struct order *order)
{
	auto_buffer struct buffer text = { 0 };
	struct order reply = { .type = ORDER_STARTED, .job = order->job };
	pid_t pid = -1;

	if (file_read_fd(order->fds[0], "the job", ORDER_FILE_MAX, &text, &reply.error) == 0) {
		auto_json cJSON *spec = cJSON_ParseWithLength(text.data, text.len);

		pid = spawn_job(spec, &init->lent, &reply, &reply.error);
	}
	order_done(&init->lent);
	reply.value = pid;
	if (pid < 0) {
		reply.type = ORDER_REFUSED;
		order_done(&reply);
	} else {
		*array_push(init->children, init->child_count) = (struct child){ order->job, pid };
	}
	tell(init, &reply);
}

static void obey_signal(struct init *init, struct order *order)
{
	for (size_t i = 0; i < init->child_count; i++)
		if (init->children[i].job == order->job &&
		    kill(-init->children[i].pid, order->value) < 0)
			kill(init->children[i].pid, order->value);
}

static void obey_terminate(struct init *init, struct order *order)
{
	init->terminating = true;
	terminate_all();
}

static void obey_sockets(struct init *init, struct order *order)
{
	struct order reply = { .type = ORDER_SOCKETS_MADE };

	reply.fd_count = portal_make_sockets(reply.fds);
	tell(init, &reply);
}

static void (*const obedience[ORDER_TYPES])(struct init *init, struct order *order) = {
	[ORDER_LEND] = obey_lend,       [ORDER_SPAWN] = obey_spawn,
	[ORDER_SIGNAL] = obey_signal,   [ORDER_TERMINATE] = obey_terminate,
	[ORDER_SOCKETS] = obey_sockets,
};

static void obey(struct init *init)
{
	struct order order;

	if (order_receive(init->sock, &order) < 0 || !obedience[order.type])
		_exit(1);
	obedience[order.type](init, &order);
	order_done(&order);
}

static void report(struct init *init, struct child *child, int status)
{
	struct order order = { .type = ORDER_EXITED, .job = child->job, .value = status };

	if (WIFSTOPPED(status)) {
		/* After a Ctrl-Z there is no shell here to say `fg`. */
		if (WSTOPSIG(status) == SIGTSTP)
			kill(-child->pid, SIGCONT);
		return;
	}
	/* Tells the keeper that the command failed with no room for another process. */
	if (order.job == MAIN_JOB && quota_was_full(init->plan, status))
		order.error.code = EAGAIN;
	*child = init->children[--init->child_count];
	tell(init, &order);
	if (order.job == MAIN_JOB && !init->terminating)
		_exit(0);
}

static void reap(struct init *init, int signals)
{
	struct signalfd_siginfo info;
	int status;

	if (read(signals, &info, sizeof(info)) < 0)
		return;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL));) {
		if (pid < 0)
			_exit(0);
		for (size_t i = 0; i < init->child_count; i++)
			if (init->children[i].pid == pid)
				report(init, &init->children[i], status);
	}
}

_Noreturn static void serve(struct init *init)
{
	sigset_t deaths;

	sigemptyset(&deaths);
	sigaddset(&deaths, SIGCHLD);
	sigprocmask(SIG_BLOCK, &deaths, NULL);

	struct pollfd sources[] = {
		{ .fd = init->sock, .events = POLLIN },
		{ .fd = signalfd(-1, &deaths, SFD_NONBLOCK | SFD_CLOEXEC), .events = POLLIN },
	};

	for (int ready = 1; sources[1].fd >= 0;) {
		ready = poll(sources, ARRAY_LEN(sources), ready ? PROCESS_SHED_MS : -1);
		if (ready < 0)
			continue;
		if (!ready)
			process_shed_memory();
		if (sources[0].revents)
			obey(init);
		if (sources[1].revents)
			reap(init, sources[1].fd);
	}
	_exit(1);
}

_Noreturn void init_main(const struct plan *outline, uid_t uid, gid_t gid, int sock)
{
	struct init init = { .plan = outline, .uid = uid, .gid = gid, .sock = sock, .root = -1 };
	struct order broken = { .type = ORDER_BROKEN };

	init.ready = (struct order){ .type = ORDER_READY, .fd_count = HANDLES };
	fd_close_others(&sock, 1);
	/* With no handlers, pid 1 is out of reach of signals from inside. */
	process_reset_signals();
	process_wipe_environment();
	process_set_title("init");
	for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
		if (stages[i](&init, &broken.error) < 0) {
			tell(&init, &broken);
			_exit(1);
		}
	}
	tell(&init, &init.ready);
	serve(&init);
}
