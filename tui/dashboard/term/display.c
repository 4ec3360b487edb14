/* display.c - terminal output through ncurses. All text comes sanitised from draw.c. */
#include "tui/dashboard/term/display.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "sessions/terminal/style.h"
#include "tui/dashboard/term/ncurses_load.h"

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"

static struct {
	SCREEN *screen;
	struct theme theme;
	bool unicode;
	int colours;
	int cursor_x, cursor_y;
	/* A cache of the last converted style. */
	uint64_t style;
	attr_t attributes;
	int pair;
} display;

/* A UTF-8 locale that is named but not installed, as is common over ssh, still means UTF-8. */
static void choose_locale(void)
{
	const char *named = process_getenv("LC_ALL") ?: process_getenv("LC_CTYPE") ?: process_getenv("LANG") ?: "";

	if (!setlocale(LC_CTYPE, "") && (strcasestr(named, "utf-8") || strcasestr(named, "utf8")))
		setlocale(LC_CTYPE, "C.UTF-8");
	display.unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
}

static int check_terminal(struct error *err)
{
	const char *term = getenv("TERM");
	int ignored;

	if (nc.setupterm(NULL, STDOUT_FILENO, &ignored) != OK)
		return fail(err, 0, "the terminal '%s' is unknown", term);

	bool addressable = nc.tigetstr("cup") != NULL;

	nc.del_curterm(*nc.cur_term);
	return addressable ? 0 : fail(err, 0, "the terminal '%s' cannot move its cursor", term);
}

int display_open(struct error *err)
{
	choose_locale();
	if (ncurses_load(err) < 0)
		return fail_while(err, "open the dashboard");
	if (check_terminal(err) < 0) {
		fail_while(err, "open the dashboard");
		return fail_hint(err, "try TERM=xterm-256color, or 'agenttop list'");
	}
	display.screen = nc.newterm(NULL, stdout, stdin);
	if (!display.screen)
		return fail(err, 0, "open the dashboard: ncurses cannot use this terminal");
	if (message_uses_colour(STDOUT_FILENO) && nc.has_colors() && nc.start_color() == OK) {
		nc.use_default_colors();
		display.colours = *nc.COLORS;
	}
	nc.raw();
	nc.noecho();
	nc.nonl();
	nc.typeahead(-1);
	display_enter();
	return 0;
}

void display_close(void)
{
	display_leave();
	nc.delscreen(display.screen);
}

void display_leave(void)
{
	if (nc.isendwin())
		return;
	fd_write_all(STDOUT_FILENO, PASTE_OFF, strlen(PASTE_OFF));
	nc.endwin();
}

void display_enter(void)
{
	if (nc.isendwin())
		nc.doupdate();
	/* ncurses would do this only at its next read, after an arrow key has sent other bytes. */
	nc.keypad(*nc.stdscr, TRUE);
	fd_write_all(STDOUT_FILENO, PASTE_ON, strlen(PASTE_ON));
	display_reset();
}

void display_reset(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		nc.resize_term(size.ws_row, size.ws_col);
	nc.clearok(*nc.curscr, TRUE);
}

bool display_is_unicode(void)
{
	return display.unicode;
}

void display_set_theme(const struct theme *theme)
{
	display.theme = *theme;
}

const struct theme *display_theme(void)
{
	return &display.theme;
}

static void convert_style(uint64_t style)
{
	static const struct {
		uint64_t bits;
		attr_t attribute;
	} attributes[] = {
		{ STYLE_BOLD, A_BOLD },           { STYLE_DIM, A_DIM },
		{ STYLE_ITALIC, A_ITALIC },       { STYLE_REVERSE, A_REVERSE },
		{ STYLE_UNDERLINE, A_UNDERLINE },
	};
	int fg = palette_number(style_fg(style), display.colours);
	int bg = palette_number(style_bg(style), display.colours);
	int pair = fg < 0 && bg < 0 ? 0 : nc.alloc_pair(fg, bg);

	display.style = style;
	display.pair = MAX(pair, 0);
	display.attributes = A_NORMAL;
	for (size_t i = 0; i < ARRAY_LEN(attributes); i++)
		if (style & attributes[i].bits)
			display.attributes |= attributes[i].attribute;
}

struct area display_begin(void)
{
	nc.erase();
	display.cursor_x = -1;
	return (struct area){ 0, 0, *nc.COLS, *nc.LINES };
}

void display_put(int x, int y, const wchar_t *cluster, uint64_t style)
{
	cchar_t cell;

	if (style != display.style)
		convert_style(style);
	if (nc.setcchar(&cell, cluster, display.attributes, 0, &display.pair) == OK)
		nc.mvadd_wch(y, x, &cell);
}

void display_blank(struct area area, uint64_t style)
{
	cchar_t cell;

	convert_style(style);
	if (area.cols <= 0 || nc.setcchar(&cell, L" ", display.attributes, 0, &display.pair) != OK)
		return;
	for (int y = area.y; y < area.y + area.rows; y++)
		nc.mvhline_set(y, area.x, &cell, area.cols);
}

void display_cursor(int x, int y)
{
	display.cursor_x = x;
	display.cursor_y = y;
}

void display_show(void)
{
	bool visible = display.cursor_x >= 0 && nc.move(display.cursor_y, display.cursor_x) == OK;

	if (!visible) {
		nc.curs_set(0);
		nc.move(*nc.LINES - 1, 0);
	}
	nc.refresh();
	if (visible)
		nc.curs_set(1);
}
