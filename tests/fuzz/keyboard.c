/*
 * keyboard.c - fuzz the dashboard's terminal input.
 *
 * All of it is consumed, and every key has a name.
 */
#include <string.h>
#include <sys/ioctl.h>

#include "core/base/fd.h"
#include "tests/support/fuzz.h"
#include "tests/support/fuzz_home.h"
#include "tui/dashboard/term/display.h"
#include "tui/dashboard/term/input.h"
#include "tui/dashboard/widgets/line_edit.h"

/* No more than a pipe is sure to hold. */
#define INPUT_MAX 4096

static int open_keyboard(void)
{
	struct error err;
	int ends[2];

	setenv("TERM", "xterm-256color", 1);
	setenv("LC_ALL", "C.UTF-8", 1);
	setenv("ESCDELAY", "0", 1);
	if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0 || dup2(ends[0], STDIN_FILENO) < 0 ||
	    display_open(&err) < 0)
		abort();
	input_open();
	return ends[1];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int keyboard = -1;
	int out = fuzz_home_redirect(STDOUT_FILENO, "", 0), unread = 1;
	struct line_edit field = { 0 };

	if (keyboard < 0)
		keyboard = open_keyboard();
	size = MIN(size, INPUT_MAX);
	fd_write_all(keyboard, data, size);
	for (size_t turns = 0; unread; turns++) {
		assert(turns <= size);
		for (struct input input; input_read(&input);) {
			assert(input.key >= 0 && input.key <= INPUT_OTHER);
			input_name(input.key);
			line_edit_key(&field, &input);
			assert(field.cursor <= field.text.len);
		}
		ioctl(STDIN_FILENO, FIONREAD, &unread);
	}
	line_edit_done(&field);
	fuzz_home_restore(STDOUT_FILENO, out, NULL);
	return 0;
}
