/* screen.h - move the cursor, scroll and erase. Arguments are clamped to the screen. */
#pragma once

#include "sessions/terminal/terminal_private.h"

void screen_grid_init(struct screen_grid *grid, int rows);
void screen_grid_done(struct screen_grid *grid, int rows);
/* The number of rows, without trailing blank ones. */
int screen_grid_text_rows(const struct screen_grid *grid, int rows);

void screen_move(struct terminal *term, int x, int y);
/* The same, but in origin mode `y` counts from the top of the region. */
void screen_move_origin(struct terminal *term, int x, int y);
/* Down, or up if negative, stopping at the region's edge. */
void screen_move_rows(struct terminal *term, int count);
/* With reverse wrap on, this continues at the end of the row above. */
void screen_move_left(struct terminal *term, int count);
/* Forward by tab stops, or back if negative. */
void screen_tab(struct terminal *term, int count);
/* An `x` of -1 is every column. */
void screen_set_tab(struct terminal *term, int x, bool on);

void screen_index(struct terminal *term);
void screen_reverse_index(struct terminal *term);
/* IL, or DL if `count` is negative. */
void screen_insert_rows(struct terminal *term, int count);
/* Inserts columns at `x` in each row of the region, or deletes them if `count` is negative. */
void screen_insert_cols(struct terminal *term, int x, int count);
/* Scrolls the region up, logging what leaves the main screen's top; or down if negative. */
void screen_scroll(struct terminal *term, int count);
void screen_set_region(struct terminal *term, int top, int bottom);

/* `how` as in ED and EL. A `selective` erase spares protected cells. */
void screen_erase(struct terminal *term, int how, bool selective);
void screen_erase_line(struct terminal *term, int how, bool selective);
/* Resets the region, moves the cursor home and clears the screen. */
void screen_clear_page(struct terminal *term);
/* DECALN: the same, then fills the screen with E. */
void screen_show_alignment(struct terminal *term);

void screen_save_cursor(struct terminal *term);
void screen_restore_cursor(struct terminal *term);
/* `mode` is 47, 1047 or 1049. */
void screen_use_alternate(struct terminal *term, int mode, bool on);
void screen_soft_reset(struct terminal *term);
void screen_reset(struct terminal *term);
