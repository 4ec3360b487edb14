/* web_address.c - test parsing the addresses that a session asks to open. */
#include "sessions/network/web_address.h"
#include "tests/support/unit.h"

#define BACK "redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fcb"

static void test_accepted(void **state)
{
	static const struct {
		const char *text, *host;
		int port, callback_port;
		bool is_loopback, is_sign_in;
	} cases[] = {
		{ "HTTP://Example.Test", "example.test", .port = 80 },
		{ "https://a.test:8443?x=@b.test", "a.test", .port = 8443 },
		{ "http://[::1]:3000/", "::1", 3000, .is_loopback = true },
		{ "http://app.localhost./", "app.localhost", 80, .is_loopback = true },
		{ "http://0.0.0.0:8000", "0.0.0.0", 8000, .is_loopback = true },
		{ "http://[::ffff:127.0.0.2]/", "127.0.0.2", 80, .is_loopback = true },
		{ "https://a.test/oauth/authorize?a=1&" BACK, "a.test", 443, 1455, false, true },
		{ "https://a.test/auth?redirect_uri=http://127.0.0.1:9/", "a.test", 443, 9, false,
		  true },
		{ "https://a.test/?q=secret&" BACK, "a.test", 443, .callback_port = 1455 },
		{ "https://a.test/x/../auth?" BACK, "a.test", 443, .callback_port = 1455 },
		{ "https://a.test/auth?prompt=login%20consent&" BACK, "a.test", 443, 1455, false,
		  true },
		{ "https://a.test/auth?prompt=%6Eone&" BACK, "a.test", 443, .callback_port = 1455 },
		{ "https://a.test/auth?request_uri=x&" BACK, "a.test", 443, .callback_port = 1455 },
		{ "https://a.test/auth?redirect%5Furi=x&" BACK, "a.test", 443,
		  .callback_port = 1455 },
		{ "https://a.test/auth?a=1;redirect_uri=x&" BACK, "a.test", 443,
		  .callback_port = 1455 },
		{ "https://a.test/auth?" BACK "&" BACK, "a.test", .port = 443 },
		{ "https://a.test/auth#?" BACK, "a.test", .port = 443 },
		{ "https://a.test/auth?redirect_uri=http://localhost%00.b.test", "a.test",
		  .port = 443 },
		{ "https://a.test/auth?redirect_uri=http://localhost:1@b.test", "a.test",
		  .port = 443 },
	};
	struct web_address address;

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		if (!web_address_parse(cases[i].text, &address))
			fail_msg("refused %s", cases[i].text);
		assert_string_equal(address.host, cases[i].host);
		assert_int_equal(address.port, cases[i].port);
		assert_int_equal(address.callback_port, cases[i].callback_port);
		assert_int_equal(address.is_loopback, cases[i].is_loopback);
		assert_int_equal(address.is_sign_in, cases[i].is_sign_in);
	}
}

static void test_refused(void **state)
{
	struct web_address address;

	split_each (
		text,
		"file:///etc/passwd http:// http:///a.test http://a.test: http://a.test:0 "
		"http://a.test:65536 http://a.test:+80 http://me@a.test http://a.test\\@b.test "
		"http://%6cocalhost http://127.1 http://2130706433 http://0x7f.0.0.0x1 "
		"http://0177.0.0.1 http://127.0.0.1. http://::1:80 http://[a.test] http://*.test",
		" ")
		if (web_address_parse(text, &address))
			fail_msg("accepted %s", text);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_accepted),
					    cmocka_unit_test(test_refused) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
