/*
 * lookup.c - getaddrinfo, in a thread for each name.
 *
 * Only libc knows all that the host's configuration means. A thread touches nothing but its own
 * job, which it hands back by setting `finished`.
 */
#include "sessions/gateway/helper/lookup.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "core/base/units.h"

#define THREADS_MAX 64
#define THREAD_STACK_SIZE (512 << 10)
#define RECENT_SLOTS 64
/* libc does not tell a record's lifetime, so an answer serves only a burst of connections. */
#define ANSWER_LIFE_MS 2000
#define FAILURE_LIFE_MS 60000

struct job {
	struct job *next;
	struct lookups *lookups;
	struct answer answer;
	bool started;
	atomic_bool finished;
};

struct recent {
	struct answer answer;
	int64_t expiry_ms;
};

struct lookups {
	struct ev_loop *loop;
	ev_async wake;
	struct job *jobs; /* oldest first */
	struct recent recent[RECENT_SLOTS];
	void (*on_answer)(void *owner, const struct answer *answer);
	void *owner;
};

static int resolve(struct answer *answer)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *list;
	int failure = getaddrinfo(answer->host, NULL, &hints, &list);

	if (failure)
		return failure;
	for (struct addrinfo *at = list; at && answer->count < ANSWER_MAX; at = at->ai_next)
		if (address_from_socket(at->ai_addr, &answer->addresses[answer->count]) >= 0)
			answer->count++;
	freeaddrinfo(list);
	return answer->count ? 0 : EAI_NONAME;
}

static int mark_own(struct answer *answer)
{
	struct ifaddrs *list;
	struct address own;

	if (getifaddrs(&list) < 0)
		return EAI_SYSTEM;
	for (struct ifaddrs *at = list; at; at = at->ifa_next) {
		if (!at->ifa_addr || address_from_socket(at->ifa_addr, &own) < 0)
			continue;
		for (size_t i = 0; i < answer->count; i++) {
			struct address inner = address_unwrap(&answer->addresses[i]);

			answer->is_own[i] |= !memcmp(&own, &inner, sizeof(own)) ||
					     !memcmp(&own, &answer->addresses[i], sizeof(own));
		}
	}
	freeifaddrs(list);
	return 0;
}

static void finish(struct job *job, int failure)
{
	struct lookups *lookups = job->lookups;

	job->answer.failure = failure;
	if (failure)
		job->answer.count = 0;
	job->finished = true;
	ev_async_send(lookups->loop, &lookups->wake);
}

static void *work(void *argument)
{
	struct job *job = argument;
	int failure = resolve(&job->answer);

	finish(job, failure ? failure : mark_own(&job->answer));
	return NULL;
}

static void start_job(struct job *job)
{
	pthread_attr_t attributes;
	pthread_t thread;

	job->started = true;
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	if (pthread_create(&thread, &attributes, work, job) != 0)
		finish(job, EAI_MEMORY);
	pthread_attr_destroy(&attributes);
}

static void start_jobs(struct lookups *lookups)
{
	struct job *job = lookups->jobs;

	for (int i = 0; job && i < THREADS_MAX; i++, job = job->next)
		if (!job->started)
			start_job(job);
}

static struct recent *recent_slot(struct lookups *lookups, const char *host)
{
	return &lookups->recent[rule_hash_host(host) % RECENT_SLOTS];
}

static void on_wake(struct ev_loop *loop, ev_async *wake, int revents)
{
	struct lookups *lookups = wake->data;

	for (struct job **link = &lookups->jobs; *link;) {
		if (!(*link)->finished) {
			link = &(*link)->next;
			continue;
		}

		auto_free struct job *job = *link;
		int64_t life_ms = job->answer.failure ? FAILURE_LIFE_MS : ANSWER_LIFE_MS;

		*link = job->next;
		*recent_slot(lookups, job->answer.host) =
			(struct recent){ job->answer, units_steady_ms() + life_ms };
		lookups->on_answer(lookups->owner, &job->answer);
	}
	start_jobs(lookups);
}

struct lookups *lookups_new(struct ev_loop *loop,
			    void (*on_answer)(void *owner, const struct answer *answer),
			    void *owner)
{
	struct lookups *lookups = xcalloc(1, sizeof(*lookups));

	lookups->loop = loop;
	lookups->on_answer = on_answer;
	lookups->owner = owner;
	ev_async_init(&lookups->wake, on_wake);
	lookups->wake.data = lookups;
	ev_async_start(loop, &lookups->wake);
	return lookups;
}

const struct answer *lookups_find(struct lookups *lookups, const char *host, bool may_fail)
{
	const struct recent *recent = recent_slot(lookups, host);
	struct job **link = &lookups->jobs;

	if (strcmp(recent->answer.host, host) == 0 && units_steady_ms() < recent->expiry_ms &&
	    (may_fail || !recent->answer.failure))
		return &recent->answer;
	for (; *link; link = &(*link)->next)
		if (strcmp((*link)->answer.host, host) == 0)
			return NULL;
	*link = xcalloc(1, sizeof(**link));
	(*link)->lookups = lookups;
	snprintf((*link)->answer.host, HOST_SIZE, "%s", host);
	start_jobs(lookups);
	return NULL;
}
