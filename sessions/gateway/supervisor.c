/*
 * supervisor.c - start and restart the gateway process, a child of the keeper.
 *
 * The keeper owns the sockets and the shared memory. So while no gateway runs, a session's traffic
 * queues in the kernel, and the next gateway keeps the DNS name table. The keeper never parses a
 * session's bytes.
 */
#include "sessions/gateway/supervisor.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "core/base/units.h"
#include "core/exec/libexec.h"
#include "sessions/network/tcp_relay.h"

/* This many exits in a row, each within EARLY_MS of its start, count as a failure to start. */
#define EARLY_EXITS_MAX 5
#define EARLY_MS 500
#define DISCARD_MAX 4096
#define COUNTERS_SIZE (GATEWAY_ROWS * sizeof(struct traffic_counters))

/* The gateway's whole environment: the caller's secrets stay with the keeper. */
static const char *const passed_variables[] = {
	"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy",      "SSL_CERT_FILE", "SSL_CERT_DIR",
	"RES_OPTIONS", "LOCALDOMAIN", "HOME",     "XDG_DATA_HOME", "AGENTTOP_HOME",
};

struct supervisor {
	struct ev_loop *loop;
	int program, memory;
	int sockets[REDIRECT_FDS];
	ev_io use_watchers[2], raw_watcher;
	const struct traffic_counters *counters;
	struct channel *channel; /* while a gateway runs */
	int pidfd;
	int64_t started_ms;
	int early_exits;
	const struct supervisor_events *events;
	void *owner;
};

static void watch_for_use(struct supervisor *supervisor, bool wanted)
{
	for (size_t i = 0; i < ARRAY_LEN(supervisor->use_watchers); i++)
		(wanted ? ev_io_start : ev_io_stop)(supervisor->loop, &supervisor->use_watchers[i]);
}

/* Replies SERVFAIL, so that the client need not time out. False if no query was queued. */
static bool fail_dns_query(int sock)
{
	uint8_t message[DNS_MESSAGE_MAX];
	union socket_address peer;
	socklen_t peer_len = sizeof(peer);
	ssize_t n = recvfrom(sock, message, sizeof(message), 0, &peer.any, &peer_len);

	if (n > 0 && dns_fail(message, n))
		sendto(sock, message, n, 0, &peer.any, peer_len);
	return n >= 0;
}

/* Fails the queued queries and connections, which would otherwise cause a restart loop. */
static void fail_waiting(struct supervisor *supervisor, const struct error *cause)
{
	int listener = supervisor->sockets[REDIRECT_FD_LISTENER], sock;

	for (int i = 0; i < DISCARD_MAX && fail_dns_query(supervisor->sockets[REDIRECT_FD_DNS]);
	     i++)
		;
	for (int i = 0;
	     i < DISCARD_MAX && (sock = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; i++)
		tcp_reset(&sock);
	supervisor->events->on_end(supervisor->owner, cause);
}

/* Returns true if the gateway had exited, false if a signal killed it. */
static bool kill_gateway(struct supervisor *supervisor)
{
	siginfo_t info = { 0 };

	if (supervisor->pidfd >= 0) {
		xpidfd_send_signal(supervisor->pidfd, SIGKILL);
		waitid(P_PIDFD, supervisor->pidfd, &info, WEXITED);
	}
	drop_fd(&supervisor->pidfd);
	channel_free(take_ptr(&supervisor->channel));
	return info.si_code == CLD_EXITED;
}

static void on_close(void *owner)
{
	struct supervisor *supervisor = owner;
	bool exited = kill_gateway(supervisor);
	bool early = units_monotonic_ms() - supervisor->started_ms < EARLY_MS;
	struct error cause;

	supervisor->early_exits = early ? supervisor->early_exits + 1 : 0;
	watch_for_use(supervisor, true);
	if (exited || supervisor->early_exits >= EARLY_EXITS_MAX) {
		fail(&cause, 0, "%s ended unexpectedly", GATEWAY_HELPER);
		fail_waiting(supervisor, &cause);
	} else {
		supervisor->events->on_end(supervisor->owner, NULL);
	}
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct supervisor *supervisor = owner;
	auto_json cJSON *json = frame_json(frame);
	struct error cause;

	if (frame->type != GATEWAY_FATAL) {
		supervisor->events->on_frame(supervisor->owner, frame->type, json);
		return;
	}
	frame_get_error(json, &cause);
	kill_gateway(supervisor);
	watch_for_use(supervisor, true);
	fail_waiting(supervisor, &cause);
}

/* Sealed, so that the gateway cannot shrink it under our mapping. */
static int create_shared_memory(struct supervisor *supervisor, struct error *err)
{
	auto_fd int fd = memfd_create("gateway", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *counters = MAP_FAILED;

	if (fd >= 0 && ftruncate(fd, sizeof(struct gateway_memory)) == 0 &&
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		counters = mmap(NULL, COUNTERS_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	if (counters == MAP_FAILED)
		return fail(err, errno, "create the gateway's shared memory");
	supervisor->counters = counters;
	supervisor->memory = take_fd(&fd);
	return 0;
}

static pid_t spawn_gateway(const struct supervisor *supervisor, int sock)
{
	/* In the order of gateway_protocol.h. */
	int fds[] = { sock, supervisor->sockets[REDIRECT_FD_DNS],
		      supervisor->sockets[REDIRECT_FD_LISTENER], supervisor->memory };
	auto_strlist struct strlist env = { 0 };

	strlist_add(&env, "LC_ALL=C");
	for (size_t i = 0; i < ARRAY_LEN(passed_variables); i++)
		strlist_set(&env, passed_variables[i], getenv(passed_variables[i]));
	return libexec_start(supervisor->program, GATEWAY_HELPER, fds, ARRAY_LEN(fds), env.items);
}

static int start_gateway(struct supervisor *supervisor, struct error *err)
{
	static const struct channel_events events = { on_frame, on_close, NULL };
	auto_pipe int ends[2] = { -1, -1 };

	if (supervisor_enable_redirect(supervisor, err) < 0 ||
	    (supervisor->memory < 0 && create_shared_memory(supervisor, err) < 0))
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail(err, errno, "start the gateway");

	pid_t pid = spawn_gateway(supervisor, ends[1]);

	if (pid < 0)
		return fail(err, errno, "start the gateway");
	supervisor->pidfd = xpidfd_open(pid);
	supervisor->started_ms = units_monotonic_ms();
	supervisor->channel = channel_new(supervisor->loop, take_fd(&ends[0]), &events, supervisor);
	return 0;
}

static void on_use(struct ev_loop *loop, ev_io *io, int revents)
{
	struct supervisor *supervisor = io->data;
	struct error err;

	if (start_gateway(supervisor, &err) < 0) {
		fail_waiting(supervisor, &err);
		return;
	}
	watch_for_use(supervisor, false);
	supervisor->events->on_start(supervisor->owner);
}

/* Starts no gateway: the packet may be loopback traffic within the session. */
static void on_packet(struct ev_loop *loop, ev_io *io, int revents)
{
	struct error err;

	if (supervisor_enable_redirect(io->data, &err) < 0)
		fail_waiting(io->data, &err);
}

struct supervisor *supervisor_new(struct ev_loop *loop, const struct supervisor_events *events,
				  void *owner, struct error *err)
{
	int program = libexec_open(GATEWAY_HELPER, err);

	if (program < 0)
		return NULL;

	struct supervisor *supervisor = xmalloc(sizeof(*supervisor));

	*supervisor = (struct supervisor){
		loop, program, .memory = -1, .pidfd = -1, .events = events, .owner = owner,
	};
	for (int i = 0; i < REDIRECT_FDS; i++)
		supervisor->sockets[i] = -1;
	return supervisor;
}

void supervisor_finish(struct supervisor *supervisor)
{
	if (supervisor->channel)
		channel_read_now(supervisor->channel);
	kill_gateway(supervisor);
	watch_for_use(supervisor, false);
	ev_io_stop(supervisor->loop, &supervisor->raw_watcher);
}

void supervisor_free(struct supervisor *supervisor)
{
	if (!supervisor)
		return;
	supervisor_finish(supervisor);
	for (int i = 0; i < REDIRECT_FDS; i++)
		drop_fd(&supervisor->sockets[i]);
	if (supervisor->counters)
		munmap((void *)supervisor->counters, COUNTERS_SIZE);
	drop_fd(&supervisor->memory);
	drop_fd(&supervisor->program);
	free(supervisor);
}

void supervisor_watch(struct supervisor *supervisor, int *fds, size_t count)
{
	int *sockets = supervisor->sockets;
	ev_io *use = supervisor->use_watchers, *raw = &supervisor->raw_watcher;

	for (size_t i = 0; i < MIN(count, REDIRECT_FDS); i++)
		sockets[i] = take_fd(&fds[i]);
	ev_io_init(&use[0], on_use, sockets[REDIRECT_FD_DNS], EV_READ);
	ev_io_init(&use[1], on_use, sockets[REDIRECT_FD_LISTENER], EV_READ);
	ev_io_init(raw, on_packet, sockets[REDIRECT_FD_RAW_TCP], EV_READ);
	use[0].data = use[1].data = raw->data = supervisor;
	if (raw->fd >= 0)
		ev_io_start(supervisor->loop, raw);
	watch_for_use(supervisor, true);
}

int supervisor_enable_redirect(struct supervisor *supervisor, struct error *err)
{
	ev_io_stop(supervisor->loop, &supervisor->raw_watcher);
	return supervisor->sockets[REDIRECT_FD_NETFILTER] < 0
		       ? 0
		       : nft_redirect_enable(supervisor->sockets, err);
}

void supervisor_send(struct supervisor *supervisor, enum gateway_message type, const cJSON *json)
{
	if (supervisor->channel)
		channel_send_json(supervisor->channel, type, json);
}

const struct traffic_counters *supervisor_counters(const struct supervisor *supervisor)
{
	return supervisor->counters;
}
