/* tls.c - test how a TLS stream moves several records at once, and how it reports their end. */
#include "sessions/gateway/helper/tls/tls.h"

#include <sys/socket.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/storage/storage.h"
#include "sessions/credentials/ca_bundle.h"
#include "tests/support/unit.h"

static struct tls tls;
static struct tls_stream server, client;
static struct buffer received;

static int make_contexts(void **state)
{
	auto_free char *ca = storage_path(STORAGE_DATA, CA_DIR);
	auto_free char *root = path_join(ca, CA_CERTIFICATE);
	struct error err;

	if (tls_ca_create(&err) < 0)
		return -1;
	return tls_init(&tls, ca, &(struct strlist){ (char *[]){ root, NULL }, 1 }, &err);
}

static int connect_pair(void **state)
{
	struct error err;
	int fds[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds),
			 0);
	server = (struct tls_stream){ fds[0], .ssl = tls_accept(&tls, fds[0], "host.test") };
	client = (struct tls_stream){ fds[1], .ssl = tls_connect(&tls, fds[1], "host.test") };
	do
		assert_int_not_equal(tls_stream_handshake(&client, &err), TLS_STREAM_FAILED);
	while (tls_stream_handshake(&server, &err) == TLS_STREAM_AGAIN);
	return tls_stream_handshake(&client, &err);
}

static int close_pair(void **state)
{
	tls_stream_done(&server);
	tls_stream_done(&client);
	buffer_done(&received);
	return 0;
}

static void send_two_records(void)
{
	assert_int_equal(SSL_write(server.ssl, "one ", 4), 4);
	assert_int_equal(SSL_write(server.ssl, "two", 3), 3);
}

static void expect_two_records_then(ssize_t end)
{
	assert_int_equal(tls_stream_read(&client, &received), 7);
	assert_string_equal(received.data, "one two");
	assert_int_equal(tls_stream_read(&client, &received), end);
}

static void a_close_notify_behind_records_is_a_clean_end(void **state)
{
	send_two_records();
	tls_stream_shutdown(&server, true);
	expect_two_records_then(0);
}

static void an_end_without_it_is_a_failure(void **state)
{
	send_two_records();
	tls_stream_shutdown(&server, false);
	expect_two_records_then(TLS_STREAM_FAILED);
}

static void a_fatal_alert_behind_records_is_a_failure(void **state)
{
	static const char forged[37] = "\x17\x03\x03\x00\x20";
	auto_buffer struct buffer ignored = { 0 };

	send_two_records();
	assert_int_equal(write(client.fd, forged, sizeof(forged)), sizeof(forged));
	assert_int_equal(tls_stream_read(&server, &ignored), TLS_STREAM_FAILED);
	expect_two_records_then(TLS_STREAM_FAILED);
}

static void a_write_that_fills_the_socket_goes_on_where_it_stopped(void **state)
{
	auto_buffer struct buffer whole = { 0 };
	auto_buffer struct buffer left = { 0 };

	for (int number = 0; number < 400000; number++)
		buffer_printf(&whole, "%d\n", number);
	buffer_add(&left, whole.data, whole.len);
	assert_in_range(tls_stream_write(&server, &left), SSL3_RT_MAX_PLAIN_LENGTH + 1,
			whole.len - 1);
	while (received.len < whole.len) {
		assert_true(tls_stream_read(&client, &received) > 0);
		if (left.len)
			assert_int_not_equal(tls_stream_write(&server, &left), TLS_STREAM_FAILED);
	}
	assert_int_equal(received.len, whole.len);
	assert_memory_equal(received.data, whole.data, whole.len);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, connect_pair, close_pair)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_close_notify_behind_records_is_a_clean_end),
		TEST(an_end_without_it_is_a_failure),
		TEST(a_fatal_alert_behind_records_is_a_failure),
		TEST(a_write_that_fills_the_socket_goes_on_where_it_stopped),
	};

	return cmocka_run_group_tests(tests, make_contexts, NULL);
}
