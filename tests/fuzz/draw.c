/*
 * draw.c - fuzz the dashboard's text drawing, with display.c replaced.
 *
 * Untrusted text puts no control character on the display, and nothing outside its area.
 */
#include "tui/dashboard/term/draw.h"

#include <locale.h>
#include <string.h>

#include "core/base/memory.h"
#include "tests/support/fuzz.h"

static const struct area box = { 3, 2, 20, 4 };
static bool unicode;

bool display_is_unicode(void)
{
	return unicode;
}

const struct theme *display_theme(void)
{
	static const struct theme plain;

	return &plain;
}

void display_blank(struct area area, uint64_t style)
{
}

void display_put(int x, int y, const wchar_t *cluster, uint64_t style)
{
	int cols = wcswidth(cluster, DISPLAY_CLUSTER_MAX);

	assert(wcslen(cluster) <= DISPLAY_CLUSTER_MAX && cols > 0);
	assert(area_contains(box, x, y) && area_contains(box, x + cols - 1, y));
	for (; *cluster; cluster++)
		assert(*cluster >= L' ' && (*cluster < 0x7f || *cluster >= 0xa0));
}

static void write_every_way(const char *text, bool wraps, int left)
{
	struct highlight match = { 1, strlen(text) / 2 + 1, ROLE_MATCH };
	struct pen start = draw_in(box), pen;

	start.wraps = wraps;
	start.x = -left;
	pen = start;
	draw_styled(&pen, ROLE_TEXT, text, &match, 1);
	pen = start;
	draw_text(&pen, ROLE_TEXT, text);
	pen = start;
	draw_words(&pen, ROLE_TEXT, text);
	for (enum align align = ALIGN_LEFT; align <= ALIGN_TAIL; align++) {
		pen = start;
		draw_fit(&pen, ROLE_TEXT, text, box.cols / 2, align);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = xstrndup((const char *)data, size);

	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		abort();
	for (int way = 0; way < 4; way++) {
		unicode = way != 0;
		write_every_way(text, way == 2, way == 3 ? 5 : 0);
	}
	return 0;
}
