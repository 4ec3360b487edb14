/* terminal_vs_xterm.c - compare the terminal model with xterm.js: streams, resizes and paints. */
#include <stdio.h>
#include <string.h>

#include "core/base/json.h"
#include "core/exec/host_command.h"
#include "tests/support/model.h"
#include "tests/support/unit.h"

#define COLS 30
#define ROWS 10
#define PIECES 120
#define SEEDS 150

/* Runs for tests/xterm/screens.cjs, and the screen that the model has after each. */
struct batch {
	cJSON *runs, *run;
	struct strlist screens;
};

static char *describe(const struct terminal *term)
{
	struct terminal_shape shape = terminal_geometry(term);
	struct buffer out = { 0 };

	buffer_printf(&out, "%d,%d %s\n", shape.x, shape.y,
		      shape.alternate ? "alternate" : "normal");
	for (int y = 0; y < shape.rows; y++) {
		uint64_t last = 0;

		for (int x = 0; x < shape.cols; x++) {
			struct terminal_cell cell = terminal_cell(term, x, y);

			if (cell.width && cell.style != last) {
				last = cell.style;
				buffer_printf(&out, "{%x,%x,%x}", (unsigned)last & STYLE_ATTRIBUTES,
					      style_fg(last), style_bg(last));
			}
			buffer_add_text(&out, cell.width ? cell.text : "<");
		}
		buffer_add_text(&out, "|\n");
	}
	return buffer_take(&out);
}

static void add_size(struct batch *batch, int cols, int rows)
{
	cJSON_AddItemToArray(batch->run, cJSON_CreateIntArray((int[]){ cols, rows }, 2));
}

static void add_output(struct batch *batch, const char *output)
{
	cJSON_AddItemToArray(batch->run, cJSON_CreateString(output));
}

static void begin_run(struct batch *batch, const struct model *model)
{
	struct terminal_shape shape = terminal_geometry(model->term);

	batch->runs = batch->runs ?: cJSON_CreateArray();
	batch->run = cJSON_CreateArray();
	cJSON_AddItemToArray(batch->runs, batch->run);
	add_size(batch, shape.cols, shape.rows);
}

static void end_run(struct batch *batch, const struct model *model)
{
	strlist_adopt(&batch->screens, describe(model->term));
}

static void feed_both(struct batch *batch, struct model *model, const char *output)
{
	model_feed(model, output);
	add_output(batch, output);
}

static void resize_both(struct batch *batch, struct model *model, int cols, int rows)
{
	terminal_resize(model->term, cols, rows);
	add_size(batch, cols, rows);
}

/* A new terminal gets a paint, and then the program's next output. */
static void reattach(struct batch *batch, struct model *model, const char *next)
{
	auto_free char *paint = model_paint(model, PAINT_ATTACH);

	begin_run(batch, model);
	add_output(batch, paint);
	feed_both(batch, model, next);
	end_run(batch, model);
}

static void compare(struct batch *batch)
{
	auto_json cJSON *runs = batch->runs;
	auto_strlist struct strlist expected = batch->screens;
	auto_free char *input = cJSON_PrintUnformatted(runs);
	struct host_command call = {
		.argv = (const char *[]){ "env", "NODE_PATH=build/xterm/node_modules", "node",
					  "tests/xterm/screens.cjs", NULL },
		.input = input,
		.directory = getenv("SOURCE_DIR"),
	};
	struct subprocess_result result;
	struct error err;

	assert_int_equal(host_command_run(&call, &result, &err), 0);
	assert_string_equal(buffer_text(&result.err), "");
	buffer_done(&result.err);

	auto_free char *output = buffer_take(&result.out);
	auto_json cJSON *screens = cJSON_Parse(output);

	assert_int_equal(cJSON_GetArraySize(screens), expected.count);
	for (int i = 0; i < (int)expected.count; i++) {
		const char *screen = cJSON_GetArrayItem(screens, i)->valuestring;

		if (strcmp(screen, expected.items[i]) == 0)
			continue;

		auto_free char *run = cJSON_PrintUnformatted(cJSON_GetArrayItem(runs, i));

		printf("%s\nxterm.js: %s\nmodel: %s\n", run, screen, expected.items[i]);
		fail_msg("run %d differs", i);
	}
}

static void generated_streams_agree(void **state)
{
	struct batch batch = { 0 };

	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		auto_buffer struct buffer stream = { 0 }, next = { 0 };
		auto_model struct model model;

		model_generate(seed, 1 + (int)seed % PIECES, COLS, ROWS, &stream);
		model_generate(~seed, 1 + (int)seed % 8, COLS, ROWS, &next);
		model_init(&model, COLS, ROWS, false);
		begin_run(&batch, &model);
		feed_both(&batch, &model, stream.data);
		end_run(&batch, &model);
		reattach(&batch, &model, next.data);
	}
	compare(&batch);
}

static void resized_prose_agrees(void **state)
{
	struct batch batch = { 0 };

	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		auto_buffer struct buffer prose = { 0 };
		auto_model struct model model;
		unsigned size = seed;

		model_generate_prose(seed, &prose);
		model_init(&model, COLS, ROWS, false);
		begin_run(&batch, &model);
		/* xterm.js drops text below the cursor when it rewraps, unless it has history. */
		feed_both(&batch, &model,
			  seed % 3 ? "" : "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n");
		feed_both(&batch, &model, prose.data);
		feed_both(&batch, &model, seed % 3 ? "\r\n$ " : "\r\n$ \r\nfooter\033[A\033[4G");
		for (unsigned count = seed % 4; count; count--) {
			int cols = 15 + rand_r(&size) % 40, rows = 4 + rand_r(&size) % 15;

			/* xterm.js loses text in some changes of both at once. */
			resize_both(&batch, &model, terminal_geometry(model.term).cols, rows);
			resize_both(&batch, &model, cols, rows);
		}
		end_run(&batch, &model);
		reattach(&batch, &model, "x\r\n");
	}
	compare(&batch);
}

/* Each control, after a write to the last column and before another, with a paint at each point. */
static void a_pending_wrap_agrees(void **state)
{
	static const char *const controls[] = {
		"",        "\b",      "\n",     "\t",       "\033D",       "\033M",  "\033[A",
		"\033[B",  "\033[C",  "\033[D", "\033[2d",  "\033[e",      "\033[a", "\033[@",
		"\033[P",  "\033[X",  "\033[K", "\033[J",   "\033[L",      "\033[M", "\033[S",
		"\033[1m", "\033[3b", "\u0301", "\033[?7l", "\033[?45h\b",
	};
	struct batch batch = { 0 };

	for (size_t i = 0; i < 2 * ARRAY_LEN(controls); i++) {
		auto_free char *first = xasprintf("\n0123456789%s", controls[i / 2]);
		auto_model struct model model;

		model_init(&model, 10, 4, false);
		if (i % 2) {
			model_feed(&model, first);
			reattach(&batch, &model, "XY");
			continue;
		}
		begin_run(&batch, &model);
		feed_both(&batch, &model, first);
		feed_both(&batch, &model, "XY");
		end_run(&batch, &model);
	}
	compare(&batch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generated_streams_agree),
		cmocka_unit_test(resized_prose_agrees),
		cmocka_unit_test(a_pending_wrap_agrees),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
