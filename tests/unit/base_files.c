/*
 * base_files.c - test core/base's functions for files, symlinks, untrusted trees and stored JSON.
 */
#include <string.h>
#include <sys/stat.h>

#include "core/base/procfs.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/json_escape.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"

static bool exists(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0;
}

static void assert_removed(const char *name)
{
	struct error err;

	if (safe_fs_remove(AT_FDCWD, name, &err) < 0)
		fail_msg("%s", err.text);
	assert_false(exists(name));
}

static void removal_reaches_deeper_than_any_path(void **state)
{
	auto_buffer struct buffer path = { 0 };
	struct error err;

	while (path.len < 2 * (size_t)PATH_MAX)
		buffer_add_text(&path, "deep/");

	auto_fd int bottom = safe_fs_make_dirs(AT_FDCWD, path.data, 0700, &err);

	assert_int_equal(file_replace(bottom, "file", "x", 1, 0600, &err), 0);
	assert_removed("deep");
	assert_removed("deep");
}

static void removal_copes_with_any_mode(void **state)
{
	scratch_write("tree/closed/fixed/file", "x");
	assert_int_equal(mkfifo("tree/closed/fifo", 0), 0);
	assert_int_equal(
		chmod("tree/closed/fixed", 0500) | chmod("tree/closed", 0) | chmod("tree", 0), 0);
	assert_false(exists("tree/closed"));
	assert_removed("tree");
}

static void removal_follows_no_link(void **state)
{
	struct stat st;

	scratch_write("outside/file", "x");
	scratch_write("tree/file", "x");
	assert_int_equal(chmod("outside", 0500), 0);
	assert_int_equal(symlink("../outside", "tree/link") | symlink("outside", "top"), 0);
	assert_removed("tree");
	assert_removed("top");
	assert_true(exists("outside/file"));
	assert_int_equal(stat("outside", &st), 0);
	assert_int_equal(st.st_mode & 0777, 0500);
}

static void a_tree_is_never_escaped(void **state)
{
	static const char *const refused[] = { "link/file", "../outside/file", "fifo", "sub" };
	auto_buffer struct buffer text = { 0 };
	struct error err;

	scratch_write("outside/file", "outside");
	scratch_write("tree/sub/file", "inside");
	assert_int_equal(symlink("../outside", "tree/link") | mkfifo("tree/fifo", 0600), 0);
	assert_true(exists("tree/link/file"));

	auto_fd int tree = safe_fs_open(AT_FDCWD, "tree", O_PATH, 0);

	for (size_t i = 0; i < ARRAY_LEN(refused); i++)
		assert_int_equal(safe_fs_read(tree, refused[i], 100, &text, &err), -1);
	assert_int_equal(safe_fs_make_dirs(tree, "link/new", 0700, &err), -1);
	assert_false(exists("outside/new"));
	assert_int_equal(safe_fs_read(tree, "sub/file", 100, &text, &err), 0);
	assert_string_equal(text.data, "inside");

	auto_free char *here = getcwd(NULL, 0);
	auto_free char *linked = path_join(here, "tree/link/new"), *plain = path_join(here, "made");
	auto_fd int made = safe_fs_make_dirs(AT_FDCWD, plain, 0700, &err);
	auto_fd int rooted = safe_fs_make_dirs(tree, "/rooted", 0700, &err);

	assert_true(fd_is_at(made, AT_FDCWD, "made"));
	assert_true(fd_is_at(rooted, AT_FDCWD, "tree/rooted"));
	assert_int_equal(safe_fs_make_dirs(AT_FDCWD, linked, 0700, &err), -1);
	assert_false(exists("outside/new"));
}

static void a_size_leaves_out_what_links_name(void **state)
{
	auto_free char *big = xasprintf("%1000000s", "");

	scratch_write("outside/sub/big", big);
	scratch_write("tree/small", "x");
	assert_int_equal(symlink("../outside", "tree/link"), 0);
	assert_true(safe_fs_size(AT_FDCWD, "outside") >= 1000000);
	assert_true(safe_fs_size(AT_FDCWD, "tree") < 500000);
}

static void a_read_has_a_limit(void **state)
{
	auto_buffer struct buffer text = { 0 };
	struct error err;

	scratch_write("file", "12345");
	assert_int_equal(file_read(AT_FDCWD, "file", 5, &text, &err), 0);
	assert_int_equal(file_read(AT_FDCWD, "file", 4, &text, &err), -1);
	assert_int_equal(err.code, EFBIG);
	assert_int_equal(file_read(AT_FDCWD, "/dev/zero", 1 << 20, &text, &err), -1);
}

static void a_failed_replacement_leaves_nothing(void **state)
{
	struct error err;

	scratch_write("dir/taken/file", "x");
	assert_int_equal(file_replace(AT_FDCWD, "dir/taken", "y", 1, 0600, &err), -1);
	assert_removed("dir/taken");
	assert_int_equal(rmdir("dir"), 0);
}

static void resolving_lists_each_symlink(void **state)
{
	auto_free char *here = getcwd(NULL, 0);
	auto_free char *asked = xasprintf("%s/first/file", here);
	auto_free char *real = xasprintf("%s/real/file", here);
	auto_free char *loop = xasprintf("%s/loop", here);
	auto_strlist struct strlist links = { 0 };

	assert_int_equal(symlink("second", "first") | symlink("real", "second") |
				 symlink("loop", "loop") | mkdir("real", 0700),
			 0);
	assert_made(symlinks_resolve_new(asked), real);
	scratch_write("real/file", "x");
	assert_made(symlinks_resolve(asked, &links), real);
	assert_int_equal(links.count, 2);
	assert_true(text_ends_with(links.items[1], "/second"));
	assert_null(symlinks_resolve(loop, &links));
	assert_int_equal(errno, ELOOP);
}

static void symlinks_are_remembered_until_told_to_stop(void **state)
{
	auto_free char *top = getcwd(NULL, 0), *asked = path_join(top, "link/../link/file");
	auto_free char *old = path_join(top, "old/file"), *new = path_join(top, "new/file");
	auto_strlist struct strlist links = { 0 };

	assert_int_equal(mkdir("old", 0700) | mkdir("new", 0700) | symlink("old", "link"), 0);
	scratch_write("new/file", "x");
	symlinks_remember(true);
	assert_null(symlinks_resolve(old, &links));
	assert_int_equal(errno, ENOENT);
	scratch_write("old/file", "x");
	assert_made(symlinks_resolve(asked, &links), old);
	assert_int_equal(unlink("link"), 0);
	assert_int_equal(symlink("new", "link"), 0);
	assert_made(symlinks_resolve(asked, &links), old);
	assert_int_equal(links.count, 4);
	symlinks_remember(false);
	assert_made(symlinks_resolve(asked, &links), new);
}

static void json_members_of_another_type_are_absent(void **state)
{
	auto_json cJSON *json =
		cJSON_Parse("{\"n\": 7, \"s\": \"x\", \"huge\": 1e300, \"l\": [\"a\", 1]}");
	auto_strlist struct strlist list = { 0 };

	assert_int_equal(json_int(json, "n", -1), 7);
	assert_int_equal(json_int(json, "N", -1), -1);
	assert_int_equal(json_int(json, "s", -1), -1);
	assert_int_equal(json_int(json, "huge", -1), -1);
	assert_null(json_text(json, "n"));
	assert_null(json_text(NULL, "s"));
	assert_false(json_bool(json, "n"));
	json_strings(json, "l", &list);
	assert_made(strlist_join(&list, ","), "a");
}

static void shown_json_is_valid_and_harmless(void **state)
{
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_text(json, "t", "replaced");
	json_put_text(json, "t", "\033\t\xc2\x9b\xff");
	json_put_bytes(json, "b", "\0\"\\\n\xff", 5);
	assert_made(json_to_display(json, false),
		    "{\"t\":\"\\u001b\\t\\u009b\ufffd\",\"b\":\"\\u0000\\\"\\\\\\n\ufffd\"}\n");
}

static void bytes_are_escaped_wherever_they_fall(void **state)
{
	static const char *const cases[][2] = {
		{ "\"", "\\\"" },      { "\\", "\\\\" },           { "\n", "\\n" },
		{ "\037", "\\u001f" }, { "\177", "\\u007f" },      { "\302\233", "\\u009b" },
		{ "\377", "\ufffd" },  { "!# ~[]日", "!# ~[]日" },
	};

	for (size_t i = 0; i < 20 * ARRAY_LEN(cases); i++) {
		int before = 4085 + (int)(i % 20);
		auto_free char *bytes = xasprintf("%*s%s12345678", before, "", cases[i / 20][0]);
		auto_buffer struct buffer out = { 0 };

		json_escape(&out, bytes, strlen(bytes));
		assert_made(xasprintf("%*s%s12345678", before, "", cases[i / 20][1]), out.data);
	}
}

static void stored_json_comes_back_exactly(void **state)
{
	static const int64_t numbers[] = { INT64_C(5) << 30, 1798179000123, -1, 9000000000000000 };
	struct error err;

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		auto_json cJSON *json = cJSON_CreateObject();

		json_put_text(json, "text", "\xff\n\"");
		json_put_int(json, "number", numbers[i]);
		assert_int_equal(json_save(AT_FDCWD, "file", 2, json, &err), 0);

		auto_json cJSON *back = json_load(AT_FDCWD, "file", 2, &err);

		assert_string_equal(json_text(back, "text"), "\xff\n\"");
		assert_int_equal(json_int(back, "number", 0), numbers[i]);
	}
}

static void newer_or_damaged_json_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "{\"version\": 2}", "newer" },
		{ "{\"version\": 1", "damaged" },
		{ "[]", "damaged" },
		{ "", "damaged" },
	};
	struct error err;

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		scratch_write("file", cases[i][0]);
		assert_null(json_load(AT_FDCWD, "file", 1, &err));
		assert_non_null(strstr(err.text, cases[i][1]));
	}
}

static void a_process_cannot_forge_its_stat_with_its_name(void **state)
{
	auto_fd int proc = open(".", O_PATH | O_CLOEXEC);
	struct procfs_stat process;

	scratch_write("7/stat",
		      "7 (a) R 1 (b) S 42 0 0 0 -1 0 0 0 0 0 1 2 30 40 0 0 1 0 9 9 5 9\n");
	scratch_write("8/stat", "8 (cut)");
	assert_true(procfs_stat(proc, 7, &process));
	assert_int_equal(process.state, 'S');
	assert_int_equal(process.parent, 42);
	assert_int_equal(process.ticks, 3);
	assert_int_equal(process.reaped_ticks, 70);
	assert_int_equal(process.resident_bytes, 5 * getpagesize());
	assert_false(procfs_stat(proc, 8, &process));
	assert_false(procfs_stat(proc, 9, &process));
	assert_true(procfs_stat(PROCFS_OWN, getpid(), &process));
	assert_int_equal(process.parent, getppid());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(removal_reaches_deeper_than_any_path, scratch_enter),
		cmocka_unit_test_setup(removal_copes_with_any_mode, scratch_enter),
		cmocka_unit_test_setup(removal_follows_no_link, scratch_enter),
		cmocka_unit_test_setup(a_tree_is_never_escaped, scratch_enter),
		cmocka_unit_test_setup(a_size_leaves_out_what_links_name, scratch_enter),
		cmocka_unit_test_setup(a_read_has_a_limit, scratch_enter),
		cmocka_unit_test_setup(a_failed_replacement_leaves_nothing, scratch_enter),
		cmocka_unit_test_setup(resolving_lists_each_symlink, scratch_enter),
		cmocka_unit_test_setup(symlinks_are_remembered_until_told_to_stop, scratch_enter),
		cmocka_unit_test_setup(json_members_of_another_type_are_absent, scratch_enter),
		cmocka_unit_test_setup(shown_json_is_valid_and_harmless, scratch_enter),
		cmocka_unit_test(bytes_are_escaped_wherever_they_fall),
		cmocka_unit_test_setup(stored_json_comes_back_exactly, scratch_enter),
		cmocka_unit_test_setup(newer_or_damaged_json_is_refused, scratch_enter),
		cmocka_unit_test_setup(a_process_cannot_forge_its_stat_with_its_name,
				       scratch_enter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
