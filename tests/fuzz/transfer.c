/*
 * transfer.c - fuzz what a session, or another machine, sends to `cp`.
 *
 * Each line of the input is a frame: a digit for its type, and its payload. Nothing is made beside
 * the copy, and no link in it leads out.
 */
#include <ftw.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "sessions/transfer/transfer.h"
#include "tests/support/fuzz.h"
#include "tests/support/fuzz_home.h"

/* No more than a socket is sure to hold. */
#define INPUT_MAX 8192

static char *copy;

static int check_entry(const char *path, const struct stat *st, int kind, struct FTW *place)
{
	auto_free char *real = realpath(path, NULL);

	assert(!place->level || (path_within(path, copy) && (!real || path_within(real, copy))));
	assert(!(st->st_mode & (S_ISUID | S_ISGID)));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = xstrndup((const char *)data, MIN(size, INPUT_MAX));
	auto_free char *home = realpath(fuzz_home_path(), NULL), *out = path_join(home, "out");
	auto_buffer struct buffer frames = { 0 };
	auto_pipe int ends[2] = { -1, -1 };
	struct error err;
	auto_target struct transfer_target target = { safe_fs_make_dirs(AT_FDCWD, out, 0700, &err),
						      xstrdup("copy"), path_join(out, "copy"),
						      .host_path = path_join(out, "copy") };

	split_each (line, text, "\n")
		frame_add(&frames, FRAME_ENTRY + (*line & 3), line + 1, strlen(line + 1));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		abort();
	fd_write_all(ends[0], frames.data, frames.len);
	shutdown(ends[0], SHUT_WR);

	auto_transfer struct transfer transfer = { .sock = ends[1] };

	transfer_receive(&transfer, &target, &err);
	copy = target.shown;
	nftw(out, check_entry, 16, FTW_PHYS);
	safe_fs_remove(target.dir, target.name, &err);
	return 0;
}
