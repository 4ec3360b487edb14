/*
 * netns.c - a network with only a loopback device.
 *
 * It takes as long to make as all the mounts, so a thread makes it meanwhile. The thread has ended
 * before init gives up its powers.
 */
#include "sessions/sandbox/netns.h"

#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "core/base/fd.h"

static int make(struct netns *netns, struct error *err)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	const struct plan *plan = netns->plan;

	if (unshare(CLONE_NEWNET) < 0)
		return fail(err, errno, "create the network namespace");

	auto_fd int sock = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (sock < 0 || ioctl(sock, SIOCSIFFLAGS, &loopback) < 0)
		return fail(err, errno, "bring up the loopback device");
	if (plan->gateway && (trap_open(netns->trap, err) < 0 ||
			      (plan->trap_at_once && trap_arm(netns->trap, err) < 0)))
		return -1;

	/* Not by its path: init is changing what /proc means. */
	int fd = ioctl(sock, SIOCGSKNS);

	return fd < 0 ? fail(err, errno, "open the network namespace") : fd;
}

static void *run_maker(void *state)
{
	struct netns *netns = state;

	netns->fd = make(netns, &netns->failure);
	return NULL;
}

/* A new thread is queued behind its creator, and would wait there while another core idled. */
static int start_maker(struct netns *netns)
{
	pthread_attr_t attributes;
	cpu_set_t others;
	int here = sched_getcpu();

	pthread_attr_init(&attributes);
	if (here >= 0 && sched_getaffinity(0, sizeof(others), &others) == 0) {
		CPU_CLR(here, &others);
		if (CPU_COUNT(&others))
			pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	}

	int code = pthread_create(&netns->maker, &attributes, run_maker, netns);

	pthread_attr_destroy(&attributes);
	return code;
}

int netns_begin(struct netns *netns, const struct plan *plan, struct error *err)
{
	*netns = (struct netns){ .plan = plan, .fd = -1 };
	memset(netns->trap, -1, sizeof(netns->trap));

	int code = plan->host_network ? 0 : start_maker(netns);

	return code ? fail(err, code, "start a thread for the network namespace") : 0;
}

int netns_enter(struct netns *netns, struct error *err)
{
	if (netns->plan->host_network)
		return 0;
	pthread_join(netns->maker, NULL);

	auto_fd int fd = take_fd(&netns->fd);

	if (fd < 0) {
		*err = netns->failure;
		return -1;
	}
	return setns(fd, CLONE_NEWNET) < 0 ? fail(err, errno, "enter the network namespace") : 0;
}
