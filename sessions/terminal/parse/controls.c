/* controls.c - dispatch C0 controls, ESC sequences and CSI sequences to the terminal model. */
#include "sessions/terminal/parse/controls.h"

#include "sessions/terminal/glyph.h"
#include "sessions/terminal/parse/query.h"
#include "sessions/terminal/redraw_dedup.h"
#include "sessions/terminal/screen.h"

#define ENQ 0x05
#define SHIFT_OUT 0x0e
#define SHIFT_IN 0x0f

enum route control_byte(struct terminal *term, char byte)
{
	switch (byte) {
	case '\r':
		term->cursor.x = 0;
		term->after_cup = false;
		break;
	case '\n':
	case '\v':
	case '\f':
		screen_index(term);
		if (term->modes.flags & MODE_NEWLINE)
			term->cursor.x = 0;
		break;
	case '\b':
		screen_move_left(term, 1);
		break;
	case '\t':
		screen_tab(term, 1);
		break;
	case SHIFT_OUT:
	case SHIFT_IN:
		term->cursor.shifted = byte == SHIFT_OUT;
		break;
	case BEL:
		term->status.rang = true;
		break;
	case ENQ:
		return ROUTE_CONTROLLER;
	}
	term->last_char = 0;
	return ROUTE_ALL;
}

/* DECBI and DECFI: at the screen's edge, the text moves instead of the cursor. */
static void index_sideways(struct terminal *term, int step)
{
	int x = cursor_col(term) + step;

	if (x < 0 || x == term->cols)
		screen_insert_cols(term, 0, -step);
	else
		screen_move(term, x, term->cursor.y);
}

static void plain_escape(struct terminal *term, char final)
{
	switch (final) {
	case '6':
	case '9':
		index_sideways(term, final == '6' ? -1 : 1);
		break;
	case '7':
		screen_save_cursor(term);
		break;
	case '8':
		screen_restore_cursor(term);
		break;
	case '=':
	case '>':
		term->modes.keypad = final == '=';
		break;
	case 'E':
		term->cursor.x = 0;
		/* fall through */
	case 'D':
		screen_index(term);
		break;
	case 'H':
		screen_set_tab(term, cursor_col(term), true);
		break;
	case 'M':
		screen_reverse_index(term);
		break;
	case 'c':
		screen_reset(term);
		break;
	}
}

enum route control_escape(struct terminal *term, char intermediate, char final)
{
	term->last_char = 0;
	if (!intermediate && final == 'Z')
		return query_csi(term, &(struct csi){ .final = 'c', .count = 1 });
	if (!intermediate)
		plain_escape(term, final);
	else if (intermediate == '(' || intermediate == ')')
		term->cursor.drawing[intermediate == ')'] = final == '0';
	else if (intermediate == '#' && final == '8')
		screen_show_alignment(term);
	return ROUTE_ALL;
}

static void set_private_mode(struct terminal *term, int number, bool on)
{
	modes_set(&term->modes, '?', number, on);
	if (number == 3 && terminal_mode(term, 40)) /* DECCOLM; only the user changes the width */
		screen_clear_page(term);
	else if (number == 6)
		screen_move_origin(term, 0, 0);
	else if (number == 47 || number == 1047 || number == 1049)
		screen_use_alternate(term, number, on);
	else if (number == 66)
		term->modes.keypad = on;
	else if (number == 1048)
		(on ? screen_save_cursor : screen_restore_cursor)(term);
	else if (number == 2026 && !on)
		redraw_dedup_end_update(term);
}

static void set_modes(struct terminal *term, const struct csi *csi)
{
	for (int i = 0; i < csi->count; i++) {
		if (csi->prefix == '?')
			set_private_mode(term, csi->params[i], csi->final == 'h');
		else if (!csi->prefix)
			modes_set(&term->modes, 0, csi->params[i], csi->final == 'h');
	}
}

static bool move_cursor(struct terminal *term, const struct csi *csi)
{
	int n = csi_param(csi, 0, 1), x = cursor_col(term), y = term->cursor.y;
	int top = term->modes.flags & MODE_ORIGIN ? term->top : 0;

	switch (csi->final) {
	case 'A':
	case 'B':
		screen_move_rows(term, csi->final == 'A' ? -n : n);
		return true;
	case 'C':
	case 'a':
		screen_move(term, x + n, y);
		return true;
	case 'D':
		screen_move_left(term, n);
		return true;
	case 'E':
	case 'F':
		term->cursor.x = 0;
		screen_move_rows(term, csi->final == 'F' ? -n : n);
		return true;
	case 'G':
	case '`':
		screen_move(term, n - 1, y);
		return true;
	case 'H':
	case 'f':
		screen_move_origin(term, csi_param(csi, 1, 1) - 1, n - 1);
		if (!term->cursor.x && !term->cursor.y)
			redraw_dedup_begin_in_place(term, false);
		return true;
	case 'd':
	case 'e':
		screen_move_origin(term, x, csi->final == 'd' ? n - 1 : y - top + n);
		return true;
	case 'I':
	case 'Z':
		screen_tab(term, csi->final == 'Z' ? -n : n);
		return true;
	case 's':
	case 'u':
		(csi->final == 's' ? screen_save_cursor : screen_restore_cursor)(term);
		return true;
	default:
		return false;
	}
}

static bool edit_row(struct terminal *term, const struct csi *csi)
{
	int n = csi_param(csi, 0, 1), x = cursor_col(term);

	if (csi->final == '@')
		row_insert(cursor_row(term), x, n, term->cols, blank_style(term));
	else if (csi->final == 'P')
		row_delete(cursor_row(term), x, n, term->cols, blank_style(term));
	else if (csi->final == 'X')
		row_erase(cursor_row(term), x, MIN(x + n, term->cols), blank_style(term));
	else
		return false;
	term->cursor.x = x;
	return true;
}

static bool edit_columns(struct terminal *term, const struct csi *csi)
{
	int n = csi_param(csi, 0, 1);
	char final = csi->final;

	if (csi->intermediate == ' ' && (final == '@' || final == 'A')) /* SL and SR */
		screen_insert_cols(term, 0, final == 'A' ? n : -n);
	else if (csi->intermediate == '\'' && (final == '}' || final == '~')) /* DECIC and DECDC */
		screen_insert_cols(term, cursor_col(term), final == '}' ? n : -n);
	else
		return false;
	return true;
}

static bool edit_screen(struct terminal *term, const struct csi *csi)
{
	int n = csi_param(csi, 0, 1);

	switch (csi->final) {
	case 'J':
		screen_erase(term, csi->params[0], csi->prefix == '?');
		return true;
	case 'K':
		screen_erase_line(term, csi->params[0], csi->prefix == '?');
		return true;
	case 'L':
	case 'M':
		screen_insert_rows(term, csi->final == 'L' ? n : -n);
		return true;
	case 'S':
		screen_scroll(term, n);
		return true;
	case 'T':
	case '^':
		if (csi->count == 1) /* with more parameters, it starts mouse tracking */
			screen_scroll(term, -n);
		return true;
	case 'b':
		glyph_repeat(term, n);
		return true;
	case 'g':
		if (csi->params[0] == 0 || csi->params[0] == 3)
			screen_set_tab(term, csi->params[0] ? -1 : cursor_col(term), false);
		return true;
	case 'r':
		screen_set_region(term, n - 1, csi_param(csi, 1, term->rows) - 1);
		return true;
	default:
		return edit_row(term, csi);
	}
}

static void set_protection(struct terminal *term, int how)
{
	if (how <= 2)
		term->cursor.protected = how == 1;
	glyph_update_extra(term);
}

static bool change_settings(struct terminal *term, const struct csi *csi)
{
	char prefix = csi->prefix, intermediate = csi->intermediate, final = csi->final;

	if (!intermediate && (final == 'h' || final == 'l'))
		set_modes(term, csi);
	else if (!intermediate && final == 'u' && prefix && prefix != '?')
		modes_apply_kitty_keys(&term->modes, csi);
	else if (prefix == '>' && (final == 'm' || final == 'n') && csi_param(csi, 0, 4) == 4)
		term->modes.modify_other_keys = final == 'm' ? MIN(csi_param(csi, 1, 0), 3) : 0;
	else if (!prefix && intermediate == ' ' && final == 'q')
		term->modes.cursor_shape = csi->params[0];
	else if (!prefix && intermediate == '"' && final == 'q')
		set_protection(term, csi->params[0]);
	else if (!prefix && intermediate == '!' && final == 'p')
		screen_soft_reset(term);
	else if (prefix == '?' && (final == 'J' || final == 'K'))
		edit_screen(term, csi);
	else
		return false;
	return true;
}

static void set_style(struct terminal *term, const struct csi *csi)
{
	uint32_t underline = term->cursor.underline;

	term->cursor.style = style_apply(term->cursor.style, &term->cursor.underline, csi);
	if (underline != term->cursor.underline)
		glyph_update_extra(term);
}

enum route control_csi(struct terminal *term, const struct csi *csi)
{
	bool plain = !csi->prefix && !csi->intermediate;
	enum route route = ROUTE_ALL;

	if (plain && csi->final == 'm')
		set_style(term, csi);
	else if (csi->final == 'i') /* media copy sends text to a printer, or to a file */
		route = ROUTE_NONE;
	else if (!(plain && (move_cursor(term, csi) || edit_screen(term, csi))) &&
		 !(!csi->prefix && edit_columns(term, csi)) && !change_settings(term, csi))
		route = query_csi(term, csi);
	if (csi->final != 'm')
		term->after_cup = csi->final == 'H' || csi->final == 'f';
	term->last_char = 0;
	return route;
}
