/*
 * request_rules.c - fuzz HTTP rules and paths. The input is a rule, and on the next line a path.
 *
 * The normal form of either is its own normal form, and a path's has no dot or empty segment.
 */
#include "sessions/network/request_rules.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/network/url_path.h"
#include "tests/support/fuzz.h"

static void check_path(const struct request_rules *rules, const char *path)
{
	auto_buffer struct buffer normal = { 0 }, again = { 0 }, decoded = { 0 };
	const char *rule;

	if (url_path_normalize(url_path_start(path), &normal))
		return;
	assert(!url_path_normalize(normal.data, &again) && text_equal(normal.data, again.data));
	url_path_decode(normal.data, normal.len, &decoded);
	assert(*decoded.data == '/' && !text_ends_with(decoded.data, "/.."));
	split_each (part, "// /./ /../ \\ \n", " ")
		assert(!strstr(decoded.data, part));
	request_rules_match(rules, "a.test", 443, "GET", decoded.data, &rule);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = xstrndup((const char *)data, size);
	struct request_rules rules = { 0 };
	char *path = text;
	struct error err;

	if (request_rules_add(&rules, strsep(&path, "\n"), &err) == 0) {
		int result = request_rules_add(&rules, rules.http.items[0], &err);

		assert(result == 0 && text_equal(rules.http.items[0], rules.http.items[1]));
	}
	check_path(&rules, path ?: "");
	request_rules_done(&rules);
	return 0;
}
