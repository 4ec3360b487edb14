/* paint_in_tmux.c - test that a paint gives tmux the screen and the cursor of the model. */
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#include "core/base/file.h"
#include "core/exec/host_command.h"
#include "tests/support/model.h"
#include "tests/support/unit.h"

#define COLS 30
#define ROWS 10
#define PIECES 120
/* SEEDS=N in the environment tries more. */
#define SEEDS 40

static char folder[] = "/tmp/tmux-test-XXXXXX";

static char *shell(const char *fmt, ...) printf_like(1, 2);

static char *shell(const char *fmt, ...)
{
	struct subprocess_result result;
	struct error err;
	va_list ap;

	va_start(ap, fmt);
	auto_free char *command = xvasprintf(fmt, ap);
	va_end(ap);

	auto_free char *script = xasprintf(
		"cd %s; t() { LC_ALL=C.UTF-8 tmux -u -f /dev/null -S socket \"$@\"; }; %s", folder,
		command);
	struct host_command call = { .argv = (const char *[]){ "sh", "-c", script, NULL },
				     .timeout_ms = 60000 };

	assert_int_equal(host_command_run(&call, &result, &err), 0);
	assert_int_equal(result.status, 0);
	buffer_done(&result.err);
	return buffer_take(&result.out);
}

static int start_tmux(void **state)
{
	assert_non_null(mkdtemp(folder));
	free(shell("t new-session -d 'sleep 900' \\; set -g status off"));
	return 0;
}

static int stop_tmux(void **state)
{
	free(shell("t kill-server; rm -r %s", folder));
	return 0;
}

/*
 * The cursor, then the screen in colour. tmux answers the query once it has read the rest. Its
 * capture misspells SGR 53.
 */
static char *show_in_tmux(const char *stream)
{
	static int count;
	auto_free char *path = xasprintf("%s/stream", folder);
	struct error err;

	assert_int_equal(file_replace(AT_FDCWD, path, stream, strlen(stream), 0600, &err), 0);
	return shell("t new-session -d -s s%d -x %d -y %d \"stty raw -echo; cat stream; "
		     "printf '\\033[5n'; head -c4 >/dev/null; tmux wait -S over; exec sleep 900\" "
		     "\\; wait over \\; display -p "
		     "'#{?#{==:#{cursor_x},#{pane_width}},%d,#{cursor_x}},#{cursor_y}' \\; "
		     "capture-pane -epN \\; kill-session | sed s/5:3/53/g",
		     ++count, COLS, ROWS, COLS - 1);
}

/* Each cell's character and style, which tmux can spell in several ways. */
static char *cells_of(const char *capture)
{
	auto_model struct model model;

	model_init(&model, 2 * COLS, ROWS + 2, false);
	model_feed(&model, "\033[20h\033)0");
	model_feed(&model, capture);
	return model_screen(&model, true);
}

static char *model_cells(const struct model *model)
{
	struct terminal_shape shape = terminal_geometry(model->term);
	auto_free char *screen = model_screen(model, true);
	auto_free char *capture = xasprintf("%d,%d\n%s", shape.x, shape.y, screen);

	return cells_of(capture);
}

static char *tmux_cells(struct model *model)
{
	auto_free char *paint = model_paint(model, PAINT_ATTACH);
	auto_free char *capture = show_in_tmux(paint);

	return cells_of(capture);
}

static unsigned seeds(void)
{
	const char *count = getenv("SEEDS");

	return count ? strtoul(count, NULL, 10) : SEEDS;
}

static void generated_screens_are_painted(void **state)
{
	for (unsigned seed = 1; seed <= seeds(); seed++) {
		auto_buffer struct buffer stream = { 0 };
		auto_model struct model model;

		model_generate(seed, PIECES, COLS, ROWS, &stream);
		model_init(&model, COLS, ROWS, false);
		model_feed(&model, stream.data);

		auto_free char *expected = model_cells(&model);

		assert_made(tmux_cells(&model), expected);
	}
}

/* tmux 3.3 gives the first four columns, and the second one. */
static void an_emoji_moves_nothing_else(void **state)
{
	static const char *const emoji[] = { "\U0001f44d\U0001f3fd", "\u26a0\ufe0f",
					     "\U0001f469\u200d\U0001f4bb", "\U0001f1ef\U0001f1f5" };

	for (size_t i = 0; i < ARRAY_LEN(emoji); i++) {
		auto_buffer struct buffer stream = { 0 };
		auto_model struct model model;

		/* Two wrapped lines, with an emoji at or near the end of the first row. */
		for (int before = COLS - 4; before <= COLS - 2; before += 2)
			buffer_printf(&stream, "%0*d%s.......\r\n", before, 0, emoji[i]);
		buffer_printf(&stream, "%sabcdef\033[%d;%dH%s\033[H", emoji[i], ROWS, COLS - 1,
			      emoji[i]);
		model_init(&model, COLS, ROWS, false);
		model_feed(&model, stream.data);

		auto_free char *paint = model_paint(&model, PAINT_ATTACH);
		auto_free char *marked = xasprintf("%s\033[5;4HB", paint);
		auto_free char *screen = show_in_tmux(marked);

		assert_int_equal(
			fnmatch("4,4\n0*[!.]..\n.....\n0*[!.]\n.......\n*aBcdef\n*", screen, 0), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generated_screens_are_painted),
		cmocka_unit_test(an_emoji_moves_nothing_else),
	};

	return cmocka_run_group_tests(tests, start_tmux, stop_tmux);
}
