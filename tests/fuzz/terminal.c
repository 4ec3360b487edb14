/*
 * terminal.c - fuzz the terminal model with output and resizes.
 *
 * How the input is split makes no difference, a paint rebuilds the screen and contains no query,
 * and what clients get passes the filter unchanged. 0xff, a width and a height mean a resize.
 */
#include <stdio.h>
#include <string.h>

#include "sessions/terminal/input/detach_key.h"
#include "sessions/terminal/input/keys.h"
#include "sessions/terminal/state_rules.h"
#include "tests/support/fuzz.h"
#include "tests/support/model.h"

static void assert_same(char *left, char *right)
{
	if (strcmp(left, right) != 0) {
		fprintf(stderr, "%s\ndiffers from\n%s\n", left, right);
		abort();
	}
	free(left);
	free(right);
}

static bool are_equal(const struct buffer *left, const struct buffer *right)
{
	return left->len == right->len &&
	       memcmp(buffer_text(left), buffer_text(right), left->len) == 0;
}

static void feed_input(struct model *model, const uint8_t *data, size_t size, size_t piece)
{
	model_init(model, 20, 6, true);
	while (size) {
		const uint8_t *mark = memchr(data, 0xff, size);
		size_t len = mark && data + size - mark >= 3 ? (size_t)(mark - data) : size;

		model_feed_pieces(model, (const char *)data, len, piece);
		if (len == size)
			break;
		terminal_resize(model->term, data[len + 1] % 50, data[len + 2] % 20);
		data += len + 3;
		size -= len + 3;
	}
}

static void check_paint(struct model *model)
{
	struct terminal_shape shape = terminal_geometry(model->term);
	auto_free char *paint = model_paint(model, PAINT_ATTACH);
	auto_free char *screen = model_screen(model, true);
	auto_model struct model copy;

	model_init(&copy, shape.cols, shape.rows, true);
	model_feed(&copy, paint);
	assert(!copy.answers.len && are_equal(&copy.controller, &copy.others));
	/* Emoji sequences depend on the order of writing, which a paint cannot repeat. */
	if (!strstr(screen, "\u200d") && !strstr(screen, "\ufe0f") &&
	    !strstr(screen, "\xf0\x9f\x8f") && !strstr(screen, "\xf0\x9f\x87"))
		assert_same(take_ptr(&screen), model_screen(&copy, true));
}

static void check_filter(const struct buffer *passed)
{
	auto_model struct model next;

	model_init(&next, 20, 6, true);
	model_feed_pieces(&next, passed->data, passed->len, SIZE_MAX);
	assert(are_equal(&next.others, passed) && !next.answers.len);
}

static void check_input(const char *bytes, size_t size)
{
	auto_buffer struct buffer out = { 0 };
	struct detach_key detach;

	keys_is_user_input(bytes, size);
	detach_key_init(&detach, "ctrl-\\");
	detach_key_set_modes(&detach, size % 2 ? "\033[<1u" : "");

	bool found = detach_key_scan(&detach, bytes, size / 2, &out) ||
		     detach_key_scan(&detach, bytes + size / 2, size - size / 2, &out);

	detach_key_flush(&detach, &out);
	assert((found || out.len == size) && memcmp(out.data, bytes, out.len) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_model struct model whole, cut;

	feed_input(&whole, data, size, SIZE_MAX);
	feed_input(&cut, data, size, 1 + size % 3);
	assert(are_equal(&whole.controller, &cut.controller) &&
	       are_equal(&whole.others, &cut.others));
	assert_same(model_paint(&whole, PAINT_BOTH_SCREENS), model_paint(&cut, PAINT_BOTH_SCREENS));
	assert_same(model_log(&whole), model_log(&cut));
	check_paint(&whole);
	check_filter(&whole.others);
	free(state_rules_summary(whole.term));
	if (size)
		check_input((const char *)data, size);
	return 0;
}
