/* ncurses_load.h - pointers to the ncurses symbols, set when the dashboard opens. */
#pragma once

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>
#include <term.h>

#include "core/base/error.h"

/* clang-format off */
#define NC_SYMBOLS(X)                                                                              \
	X(COLORS) X(COLS) X(LINES) X(cur_term) X(curscr) X(stdscr)                                 \
	X(alloc_pair) X(clearok) X(curs_set) X(define_key) X(del_curterm) X(delscreen) X(doupdate) \
	X(endwin) X(erase) X(get_wch) X(getch) X(getmouse) X(has_colors) X(isendwin) X(keypad)     \
	X(mouseinterval) X(mousemask) X(move) X(mvadd_wch) X(mvhline_set) X(newterm) X(nodelay)    \
	X(noecho) X(nonl) X(raw) X(refresh) X(resize_term) X(set_escdelay) X(setcchar)             \
	X(setupterm) X(start_color) X(tigetstr) X(typeahead) X(ungetch) X(use_default_colors)   \
	X(keybound)
/* clang-format on */

#define NC_POINTER(name) __typeof__(name) *(name);

/* Used as `nc.erase()` or `*nc.COLS`. */
extern struct nc {
	NC_SYMBOLS(NC_POINTER)
} nc;

int ncurses_load(struct error *err);
