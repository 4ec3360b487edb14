/*
 * warden.c - the gateway as a child of the keeper.
 *
 * The keeper keeps the sockets and the shared memory, so what a session sends while no gateway runs
 * waits in the kernel, and the next gateway knows every name. It never parses a session's bytes.
 */
#include "sessions/gateway/warden.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "core/base/units.h"
#include "core/helper.h"
#include "sessions/gateway/conduit.h"
#include "sessions/gateway/dns.h"

/* So many deaths in a row, each this soon after its start, mean that it cannot start. */
#define EARLY_DEATHS_MAX 5
#define EARLY_MS 500
#define DISCARD_MAX 4096
#define TALLIES_SIZE (WIRE_ROWS * sizeof(struct tally))

/* The gateway's whole environment: the caller's secrets stay with the keeper. */
static const char *const passed_variables[] = {
	"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy",      "SSL_CERT_FILE", "SSL_CERT_DIR",
	"RES_OPTIONS", "LOCALDOMAIN", "HOME",     "XDG_DATA_HOME", "AGENTTOP_HOME",
};

struct warden {
	struct ev_loop *loop;
	int program, memory;
	int trap[TRAP_FDS];
	ev_io uses[2], strays;
	const struct tally *tallies;
	struct channel *channel; /* while a gateway runs */
	int pidfd;
	int64_t started_ms;
	int early_deaths;
	const struct warden_events *events;
	void *owner;
};

static void await_use(struct warden *warden, bool wanted)
{
	for (size_t i = 0; i < ARRAY_LEN(warden->uses); i++)
		(wanted ? ev_io_start : ev_io_stop)(warden->loop, &warden->uses[i]);
}

/* Unanswered, a resolver would wait out its timeouts. Returns false if no question was waiting. */
static bool fail_question(int sock)
{
	uint8_t message[DNS_MESSAGE_MAX];
	union socket_address peer;
	socklen_t peer_len = sizeof(peer);
	ssize_t n = recvfrom(sock, message, sizeof(message), 0, &peer.any, &peer_len);

	if (n > 0 && dns_fail(message, n))
		sendto(sock, message, n, 0, &peer.any, peer_len);
	return n >= 0;
}

/* What is waiting fails now, and cannot start one doomed gateway after another. */
static void give_up(struct warden *warden, const struct error *cause)
{
	int sock;

	for (int i = 0; i < DISCARD_MAX && fail_question(warden->trap[TRAP_DNS]); i++)
		;
	for (int i = 0; i < DISCARD_MAX && (sock = accept4(warden->trap[TRAP_LISTENER], NULL, NULL,
							   SOCK_CLOEXEC)) >= 0;
	     i++)
		conduit_reset(&sock);
	warden->events->on_end(warden->owner, cause);
}

/* Returns whether it ended of its own accord. */
static bool end_gateway(struct warden *warden)
{
	siginfo_t info = { 0 };

	if (warden->pidfd >= 0) {
		process_signal(warden->pidfd, SIGKILL);
		waitid(P_PIDFD, warden->pidfd, &info, WEXITED);
	}
	drop_fd(&warden->pidfd);
	channel_free(take_ptr(&warden->channel));
	return info.si_code == CLD_EXITED;
}

static void on_close(void *owner)
{
	struct warden *warden = owner;
	bool exited = end_gateway(warden);
	struct error cause;

	warden->early_deaths =
		units_steady_ms() - warden->started_ms < EARLY_MS ? warden->early_deaths + 1 : 0;
	await_use(warden, true);
	if (exited || warden->early_deaths >= EARLY_DEATHS_MAX) {
		fail(&cause, 0, "%s ended unexpectedly", GATEWAY_HELPER);
		give_up(warden, &cause);
	} else {
		warden->events->on_end(warden->owner, NULL);
	}
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct warden *warden = owner;
	auto_json cJSON *json = protocol_json(frame);
	struct error cause;

	if (frame->type != WIRE_FATAL) {
		warden->events->on_frame(warden->owner, frame->type, json);
		return;
	}
	protocol_get_error(json, &cause);
	end_gateway(warden);
	await_use(warden, true);
	give_up(warden, &cause);
}

/* Sealed, so that the gateway cannot shrink it under our mapping. */
static int make_memory(struct warden *warden, struct error *err)
{
	auto_fd int fd = memfd_create("gateway", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *tallies = MAP_FAILED;

	if (fd >= 0 && ftruncate(fd, sizeof(struct wire_memory)) == 0 &&
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		tallies = mmap(NULL, TALLIES_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	if (tallies == MAP_FAILED)
		return fail(err, errno, "make the table of names");
	warden->tallies = tallies;
	warden->memory = take_fd(&fd);
	return 0;
}

_Noreturn static void become_gateway(const struct warden *warden, int sock)
{
	/* In the order of wire.h, and then the program. */
	int fds[] = { sock, warden->trap[TRAP_DNS], warden->trap[TRAP_LISTENER], warden->memory,
		      warden->program };
	struct strlist env = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(fds); i++)
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, WIRE_FD_END + 1);
	for (int i = 0; i < (int)ARRAY_LEN(fds); i++) {
		int fd = WIRE_FD_KEEPER + i;

		fds[i] = dup3(fds[i], fd, fd == WIRE_FD_END ? O_CLOEXEC : 0);
	}
	fd_close_others(fds, ARRAY_LEN(fds));
	process_reset_signals();
	strlist_add(&env, "LC_ALL=C");
	for (size_t i = 0; i < ARRAY_LEN(passed_variables); i++)
		strlist_set(&env, passed_variables[i], getenv(passed_variables[i]));
	if (chdir("/") == 0)
		fexecve(WIRE_FD_END, (char *[]){ GATEWAY_HELPER, NULL }, env.items);
	_exit(EXIT_CANNOT_RUN);
}

static int start_gateway(struct warden *warden, struct error *err)
{
	static const struct channel_events events = { on_frame, on_close, NULL };
	int ends[2];

	if (warden_arm(warden, err) < 0 || (warden->memory < 0 && make_memory(warden, err) < 0))
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail(err, errno, "start the gateway");

	auto_fd int ours = ends[0];
	auto_fd int theirs = ends[1];
	pid_t pid = fork();

	if (pid == 0)
		become_gateway(warden, theirs);
	if (pid < 0)
		return fail(err, errno, "start the gateway");
	warden->pidfd = process_open(pid);
	warden->started_ms = units_steady_ms();
	warden->channel = channel_new(warden->loop, take_fd(&ours), &events, warden);
	return 0;
}

static void on_use(struct ev_loop *loop, ev_io *io, int revents)
{
	struct warden *warden = io->data;
	struct error err;

	if (start_gateway(warden, &err) < 0) {
		give_up(warden, &err);
		return;
	}
	await_use(warden, false);
	warden->events->on_start(warden->owner);
}

/* If it was only the session talking to itself, no gateway follows. */
static void on_packet(struct ev_loop *loop, ev_io *io, int revents)
{
	struct error err;

	if (warden_arm(io->data, &err) < 0)
		give_up(io->data, &err);
}

struct warden *warden_new(struct ev_loop *loop, const struct warden_events *events, void *owner,
			  struct error *err)
{
	int program = helper_open(GATEWAY_HELPER, err);

	if (program < 0)
		return NULL;

	struct warden *warden = xmalloc(sizeof(*warden));

	*warden = (struct warden){
		loop, program, .memory = -1, .pidfd = -1, .events = events, .owner = owner,
	};
	for (int i = 0; i < TRAP_FDS; i++)
		warden->trap[i] = -1;
	return warden;
}

void warden_finish(struct warden *warden)
{
	if (warden->channel)
		channel_read_now(warden->channel);
	end_gateway(warden);
	await_use(warden, false);
	ev_io_stop(warden->loop, &warden->strays);
}

void warden_free(struct warden *warden)
{
	if (!warden)
		return;
	warden_finish(warden);
	for (int i = 0; i < TRAP_FDS; i++)
		drop_fd(&warden->trap[i]);
	if (warden->tallies)
		munmap((void *)warden->tallies, TALLIES_SIZE);
	drop_fd(&warden->memory);
	drop_fd(&warden->program);
	free(warden);
}

void warden_watch(struct warden *warden, int *fds, size_t count)
{
	for (size_t i = 0; i < MIN(count, TRAP_FDS); i++)
		warden->trap[i] = take_fd(&fds[i]);
	ev_io_init(&warden->uses[0], on_use, warden->trap[TRAP_DNS], EV_READ);
	ev_io_init(&warden->uses[1], on_use, warden->trap[TRAP_LISTENER], EV_READ);
	ev_io_init(&warden->strays, on_packet, warden->trap[TRAP_STRAYS], EV_READ);
	warden->uses[0].data = warden->uses[1].data = warden->strays.data = warden;
	if (warden->trap[TRAP_STRAYS] >= 0)
		ev_io_start(warden->loop, &warden->strays);
	await_use(warden, true);
}

int warden_arm(struct warden *warden, struct error *err)
{
	ev_io_stop(warden->loop, &warden->strays);
	return warden->trap[TRAP_NETFILTER] < 0 ? 0 : trap_arm(warden->trap, err);
}

void warden_send(struct warden *warden, enum wire_type type, const cJSON *json)
{
	if (warden->channel)
		channel_send_json(warden->channel, type, json);
}

const struct tally *warden_tallies(const struct warden *warden)
{
	return warden->tallies;
}
