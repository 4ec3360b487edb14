/* ssh_relay.c - what reaches the agent, byte for byte. credentials.bats tries the real one. */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/base/fd.h"
#include "core/base/memory.h"
#include "sessions/credentials/ssh_relay.h"
#include "tests/support/unit.h"

#define FAILURE "\0\0\0\1\5"
#define LIST "\0\0\0\1\13"
#define ANSWER "\0\0\0\2\14x"

static struct {
	char dir[32];
	struct ev_loop *loop;
	struct ssh_relay *relay;
	int agent, client;
} rig;

static int unix_socket(const char *name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int sock = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	memcpy(address.sun_path, name, strlen(name));
	if (listens)
		assert_true(!bind(sock, (void *)&address, sizeof(address)) && !listen(sock, 8));
	else
		assert_int_equal(connect(sock, (void *)&address, sizeof(address)), 0);
	return sock;
}

static int set_up(void **state)
{
	memcpy(rig.dir, "/tmp/relay.XXXXXX", sizeof("/tmp/relay.XXXXXX"));
	assert_true(mkdtemp(rig.dir) && chdir(rig.dir) == 0);
	rig.loop = ev_loop_new(0);
	rig.agent = unix_socket("agent", true);
	rig.relay = ssh_relay_new(rig.loop, unix_socket("relay", true), "agent");
	rig.client = unix_socket("relay", false);
	return 0;
}

static int tear_down(void **state)
{
	ssh_relay_free(rig.relay);
	ev_loop_destroy(rig.loop);
	return close(rig.agent) || close(rig.client) || unlink("agent") || unlink("relay") ||
	       rmdir(rig.dir);
}

/* Local sockets deliver at once, so a few turns do all that can be done. */
static void say(int sock, const char *bytes, size_t len)
{
	assert_int_equal(write(sock, bytes, len), len);
	for (int turn = 0; turn < 8; turn++)
		ev_run(rig.loop, EVRUN_NOWAIT);
}

static void hear(int sock, const char *bytes, size_t len)
{
	char got[64];

	assert_int_equal(read(sock, got, sizeof(got)), len);
	assert_memory_equal(got, bytes, len);
}

static int accept_at_agent(void)
{
	return accept4(rig.agent, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static void passes_only_list_and_sign(void **state)
{
	for (int type = 0; type < 256; type++) {
		const char request[] = { 0, 0, 0, 1, (char)type };

		say(rig.client, request, 2);
		say(rig.client, request + 2, 3);

		auto_fd int sock = accept_at_agent();

		assert_int_equal(sock >= 0, type == 11 || type == 13);
		if (sock < 0) {
			hear(rig.client, FAILURE, 5);
			continue;
		}
		hear(sock, request, 5);
		say(sock, ANSWER, 6);
		hear(rig.client, ANSWER, 6);
	}
}

static void nothing_rides_behind_a_request(void **state)
{
	say(rig.client, LIST "\0\0\0\1\23", 10);

	auto_fd int sock = accept_at_agent();

	hear(sock, LIST, 5);
	say(sock, ANSWER, 6);
	hear(rig.client, ANSWER FAILURE, 11);
	hear(sock, "", 0);
}

static void a_missing_agent_is_a_failure(void **state)
{
	ssh_relay_switch(rig.relay, "gone");
	say(rig.client, LIST, 5);
	hear(rig.client, FAILURE, 5);
}

static void hangs_up_on_a_message_that_is_too_long(void **state)
{
	say(rig.client, "\0\4\0\1", 4);
	hear(rig.client, "", 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(passes_only_list_and_sign, set_up, tear_down),
		cmocka_unit_test_setup_teardown(nothing_rides_behind_a_request, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_missing_agent_is_a_failure, set_up, tear_down),
		cmocka_unit_test_setup_teardown(hangs_up_on_a_message_that_is_too_long, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
