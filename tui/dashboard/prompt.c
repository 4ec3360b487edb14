/* prompt.c - a prompt at the bottom of the screen for a line, a choice or a key. */
#include "core/base/text.h"
#include "tui/dashboard/dashboard.h"
#include "tui/dashboard/picture_hint.h"
#include "tui/dashboard/widgets/line_edit.h"

/* With less room beside the prompt, the input moves to the next row. */
#define FIELD_COLS_MIN 16
#define HISTORY_MAX 100

struct prompt {
	struct dialog dialog;
	struct prompt_options options;
	char *text, *initial, *error;
	struct strlist subjects;
	struct line_edit field;
	struct buffer pasted;
	char *typed;     /* the field before a line of the history replaced it, or NULL */
	size_t recalled; /* the index of that line */
};

const struct choice prompt_yes[] = { { 'y', "yes" }, { 0 } };

static void write_choice(struct pen *pen, const char *key, const char *label)
{
	pen->x += 2;
	if (pen->x + draw_width(key) + 1 + draw_width(label) > pen->area.cols) {
		draw_newline(pen);
		pen->x = 1;
	}
	draw_text(pen, ROLE_STRONG, key);
	draw_printf(pen, ROLE_TEXT, " %s", label);
}

static void write_prompt(const struct prompt *prompt, struct pen *pen)
{
	const struct prompt_options *options = &prompt->options;

	pen->x = pen->indent = 1;
	if (prompt->error) {
		draw_words(pen, ROLE_TEXT, prompt->error);
		draw_newline(pen);
		pen->x = 1;
	}
	draw_words(pen, ROLE_STRONG, prompt->text);
	for (const struct choice *choice = options->choices; choice && choice->key; choice++)
		write_choice(pen, input_name(choice->key).text, choice->label);
	if (options->choices || options->any_key) {
		write_choice(pen, "Esc", "cancel");
		return;
	}
	if (pen->x + FIELD_COLS_MIN > pen->area.cols)
		draw_newline(pen);
	pen->x++;
	line_edit_draw(&prompt->field, pen, true);
}

static void prompt_draw(struct dialog *dialog, struct area screen)
{
	const struct prompt *prompt = (struct prompt *)dialog;
	struct pen pen = draw_in((struct area){ .cols = screen.cols });

	write_prompt(prompt, &pen);

	int needed = pen.y + 1, rows = MIN(needed, screen.rows);

	pen = draw_on((struct area){ 0, screen.rows - rows, screen.cols, rows }, ROLE_PROMPT);
	pen.y = rows - needed;
	write_prompt(prompt, &pen);
}

static bool submit(struct prompt *prompt, const char *text, int key)
{
	struct reply reply = { text, key, &prompt->subjects, prompt->options.owner };
	struct error err = { 0 };

	string_set(&prompt->error, NULL);
	if (prompt->options.on_reply(prompt->dialog.dash, &reply, &err) < 0)
		prompt->error = dashboard_error_text(&err);
	return !prompt->error;
}

/* Returns true if the prompt should close. */
static bool handle_choice(struct prompt *prompt, int key)
{
	for (const struct choice *choice = prompt->options.choices; choice && choice->key; choice++)
		if (choice->key == key)
			return submit(prompt, NULL, key);
	/* Any other letter cancels; otherwise stray typing would eventually confirm. */
	return prompt->options.any_key ? submit(prompt, NULL, key) : input_is_text(key);
}

/* Steps through the lines that begin with what was typed. After the newest comes that again. */
static void recall(struct prompt *prompt, bool older)
{
	const struct strlist *history = prompt->options.history;

	if (!prompt->typed) {
		prompt->typed = xstrdup(buffer_text(&prompt->field.text));
		prompt->recalled = history->count;
	}
	for (size_t at = prompt->recalled; older ? at-- > 0 : ++at <= history->count;) {
		const char *line = at < history->count ? history->items[at] : prompt->typed;

		if (skip_prefix(line, prompt->typed)) {
			line_edit_set(&prompt->field, line);
			prompt->recalled = at;
			return;
		}
	}
}

static void remember(struct strlist *history, const char *line)
{
	for (size_t i = history->count; i--;)
		if (text_equal(history->items[i], line))
			strlist_remove(history, i);
	if (history->count == HISTORY_MAX)
		strlist_remove(history, 0);
	strlist_add(history, line);
}

static bool submit_line(struct prompt *prompt)
{
	const char *line = buffer_text(&prompt->field.text);

	if (!submit(prompt, line, 0))
		return false;
	if (prompt->options.history && *line)
		remember(prompt->options.history, line);
	return true;
}

/* As in less, so does a backspace in an empty search. */
static bool cancels(const struct prompt *prompt, int key)
{
	return key == INPUT_ESCAPE || key == INPUT_CTRL('c') ||
	       (key == INPUT_BACKSPACE && prompt->options.history && !prompt->field.text.len);
}

static void prompt_input(struct dialog *dialog, const struct input *input)
{
	struct prompt *prompt = (struct prompt *)dialog;
	auto_free char *hint = prompt->options.is_for_session
				       ? picture_hint_take(dialog->dash, &prompt->pasted, input)
				       : NULL;
	bool done = false;

	if (hint)
		string_set(&prompt->error, hint);
	if (input->key >= INPUT_CLICK)
		return;
	if (cancels(prompt, input->key) && !input->pasted) {
		if (prompt->options.live)
			submit(prompt, prompt->initial, 0);
		done = true;
	} else if (prompt->options.choices || prompt->options.any_key) {
		done = !input->pasted && handle_choice(prompt, input->key);
	} else if (prompt->options.history &&
		   (input->key == INPUT_UP || input->key == INPUT_DOWN)) {
		recall(prompt, input->key == INPUT_UP);
	} else if (!line_edit_key(&prompt->field, input)) {
		done = input->key == INPUT_ENTER && submit_line(prompt);
	} else {
		string_set(&prompt->typed, NULL);
		if (prompt->options.live)
			submit(prompt, buffer_text(&prompt->field.text), 0);
	}
	if (done)
		dashboard_set_dialog(dialog->dash, NULL);
}

static void prompt_destroy(struct dialog *dialog)
{
	struct prompt *prompt = (struct prompt *)dialog;

	line_edit_done(&prompt->field);
	strlist_done(&prompt->subjects);
	buffer_done(&prompt->pasted);
	free(prompt->typed);
	free(prompt->text);
	free(prompt->initial);
	free(prompt->error);
	free(prompt);
}

void prompt_open(struct dashboard *dash, const struct prompt_options *options)
{
	struct prompt *prompt = xmalloc(sizeof(*prompt));

	*prompt = (struct prompt){
		.dialog = { dash, prompt_draw, prompt_input, prompt_destroy },
		.options = *options,
		.text = xstrdup(options->text),
		.initial = xstrdup(options->initial ?: ""),
	};
	if (options->subjects)
		strlist_extend(&prompt->subjects, options->subjects);
	line_edit_set(&prompt->field, prompt->initial);
	dashboard_set_dialog(dash, &prompt->dialog);
}

void prompt_draw_key(struct pen *pen, const char *key, const char *label)
{
	draw_printf(pen, ROLE_STRONG, "  %s", key);
	draw_printf(pen, ROLE_TEXT, " %s", label);
}

void prompt_scroll_or_close(struct dialog *dialog, struct scroller *scroller, int key)
{
	enum action move = key == INPUT_WHEEL_UP     ? ACTION_UP
			   : key == INPUT_WHEEL_DOWN ? ACTION_DOWN
						     : keymap_find(&dialog->dash->keymap,
								   SCOPE_BIT(SCOPE_MOVING), key);

	if ((key == 'y' || !scroller_act(scroller, move)) &&
	    (input_is_text(key) || key == INPUT_ESCAPE || key == INPUT_CTRL('c')))
		dashboard_set_dialog(dialog->dash, NULL);
}
