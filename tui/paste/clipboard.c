/* clipboard.c - ask the clipboard for its types, and then for the best one. */
#include "tui/paste/clipboard.h"

#include <poll.h>
#include <signal.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "core/base/units.h"
#include "core/exec/host_command.h"

#define READ_SIZE 65536
/* The program that owns the clipboard has to answer, and may be frozen. */
#define TIMEOUT_MS 5000

/* A type is added to the end of `read`. */
static const struct tool {
	const char *display, *program, *package, *list, *read;
} tools[] = {
	{ "WAYLAND_DISPLAY", "wl-paste", "wl-clipboard", "--list-types", "--no-newline --type" },
	{ "DISPLAY", "xclip", "xclip", "-selection clipboard -out -target TARGETS",
	  "-selection clipboard -out -target" },
};

static const struct {
	const char *name, *extension;
} types[] = {
	{ "image/png", ".png" }, { "image/jpeg", ".jpg" }, { "image/webp", ".webp" },
	{ "image/gif", ".gif" }, { "image/bmp", ".bmp" },  { "text/uri-list", NULL },
};

bool clipboard_exists(void)
{
	return process_getenv(tools[0].display) || process_getenv(tools[1].display);
}

/* A Wayland desktop usually serves X11 too, so either program will do there. */
static const struct tool *find_tool(struct error *err)
{
	const struct tool *missing = NULL;

	for (const struct tool *tool = tools; tool < tools + ARRAY_LEN(tools); tool++) {
		if (!process_getenv(tool->display))
			continue;

		auto_free char *path = host_command_find(tool->program, NULL);

		if (path)
			return tool;
		missing = missing ?: tool;
	}
	fail(err, 0, "read the clipboard: install %s", (missing ?: tools)->package);
	return NULL;
}

static int read_output(int fd, size_t limit, struct buffer *out, struct error *err)
{
	for (ssize_t n = 1; n > 0;) {
		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, TIMEOUT_MS) <= 0)
			return fail(err, 0, "read the clipboard: its owner does not respond");
		n = read(fd, buffer_reserve(out, READ_SIZE), READ_SIZE);
		buffer_commit(out, MAX(n, 0));
		if (out->len > limit)
			return fail(err, 0, "the clipboard has more than %s",
				    units_size(limit).text);
	}
	return 0;
}

/* Both programs fail on an empty clipboard, so a failure gives no output and no error. */
static int run(const struct tool *tool, const char *type, size_t limit, struct buffer *out,
	       struct error *err)
{
	auto_strlist struct strlist argv = { 0 };
	auto_pipe int ends[2] = { -1, -1 };

	strlist_add(&argv, tool->program);
	strlist_split(&argv, type ? tool->read : tool->list, " ");
	if (type)
		strlist_add(&argv, type);

	pid_t pid = pipe2(ends, O_CLOEXEC) < 0
			    ? -1
			    : child_fork(&(struct child_options){ (int[]){ -1, ends[1], -1 },
								  .death_signal = SIGKILL });

	if (pid < 0)
		return fail(err, errno, "run %s", tool->program);
	if (pid == 0)
		host_command_exec(
			&(struct host_command){ .argv = (const char *const *)argv.items });
	drop_fd(&ends[1]);

	int result = read_output(ends[0], limit, out, err);

	if (result < 0)
		kill(pid, SIGKILL);
	if (child_wait(pid) != 0)
		buffer_truncate(out, 0);
	return result;
}

int clipboard_read(size_t limit, struct buffer *out, const char **extension, struct error *err)
{
	auto_buffer struct buffer listing = { 0 };
	auto_strlist struct strlist offered = { 0 };
	const struct tool *tool = find_tool(err);

	*extension = NULL;
	if (!tool || run(tool, NULL, limit, &listing, err) < 0)
		return -1;
	strlist_split(&offered, buffer_text(&listing), "\n");
	for (size_t i = 0; i < ARRAY_LEN(types); i++) {
		if (!strlist_has(&offered, types[i].name))
			continue;
		*extension = types[i].extension;
		if (run(tool, types[i].name, limit, out, err) < 0)
			return -1;
		return out->len ? 0 : fail(err, 0, "read the clipboard: %s failed", tool->program);
	}
	return 0;
}
