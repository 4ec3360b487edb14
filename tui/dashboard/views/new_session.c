/* new_session.c - the form for a new session. It stays open until the start succeeds. */
#include <string.h>

#include "core/base/text.h"
#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/session_table.h"
#include "tui/dashboard/views/form_answers.h"
#include "tui/dashboard/widgets/path_complete.h"

#define FORM_COLS 78
#define LABEL_COLS 13
#define TASK_ROWS_MAX 6

/* A start in progress. It outlives a form that is closed meanwhile. */
struct start {
	struct dashboard *dash;
	struct form *form;
	const struct remote_host *host; /* NULL: this machine */
	struct subprocess *process;
};

struct form {
	struct dialog dialog;
	struct form_answers answers;
	struct scroller scroller;
	struct area task, fields; /* as last drawn */
	int focus;
	bool completing; /* the project is being typed, so Tab completes it */
	struct start *start;
	char *error;
};

static void write_choices(struct pen *pen, const struct form_item *item, bool focused)
{
	auto_free char *all = strlist_join(&item->choices, "  ");

	if (!focused)
		draw_text(pen, item->chosen ? ROLE_TEXT : ROLE_FAINT,
			  item->choices.items[item->chosen]);
	else if (pen->x + draw_width(all) + 1 > pen->area.cols)
		draw_printf(pen, ROLE_STRONG, "‹ %s ›", item->choices.items[item->chosen]);
	else
		for (size_t i = 0; i < item->choices.count; i++) {
			pen->x -= !i;
			draw_printf(pen, i == item->chosen ? ROLE_BADGE : ROLE_FAINT, " %s ",
				    item->choices.items[i]);
		}
}

static void draw_item(struct form_item *item, struct area area, bool focused)
{
	struct pen pen = draw_in(area);

	draw_text(&pen, ROLE_KEY, focused ? "▶ " : "  ");
	draw_fit(&pen, focused ? ROLE_KEY : ROLE_TEXT, item->label, LABEL_COLS - 2, ALIGN_LEFT);
	pen.x++;
	if (item->choices.count) {
		write_choices(&pen, item, focused);
		return;
	}
	if (item->field.multiline)
		line_edit_draw_rows(
			&item->field,
			(struct area){ area.x + pen.x, area.y, area.cols - pen.x, area.rows },
			focused);
	else
		line_edit_draw(&item->field, &pen, focused);
	if (!item->field.text.len)
		draw_text(&pen, ROLE_FAINT, item->blank);
}

/* How many of the items before `end` are shown. */
static int count_items(const struct form *form, int end)
{
	int count = 0;

	for (int i = 0; i < end; i++)
		count += form_answers_show(&form->answers, i);
	return count;
}

/* The task stays in view, and the other items scroll below it. */
static void draw_items(struct form *form, struct area area, int task_rows)
{
	task_rows = MIN(task_rows, MAX(area.rows - 1, MIN(area.rows, 1)));
	draw_item(&form->answers.items[FORM_TASK],
		  (struct area){ area.x, area.y, area.cols, task_rows }, form->focus == FORM_TASK);
	form->task = area;
	form->task.rows = task_rows;
	area.y += task_rows;
	area.rows -= task_rows;
	form->fields = area;
	form->scroller.cursor = count_items(form, form->focus) - 1;
	scroller_fit(&form->scroller, count_items(form, FORM_FIELDS) - 1, area.rows);
	for (int i = FORM_TASK + 1, y = -form->scroller.top; i < FORM_FIELDS; i++)
		if (form_answers_show(&form->answers, i))
			draw_item(&form->answers.items[i], area_row(area, y++), i == form->focus);
}

static char *describe_focus(const struct form *form)
{
	const struct form_item *item = &form->answers.items[form->focus];
	auto_strlist struct strlist names = { 0 };

	if (line_edit_is_full(&item->field))
		return xstrdup("It is full: more text is ignored");
	if (form->completing)
		path_complete_candidates(buffer_text(&item->field.text), &names);
	return names.count ? strlist_join(&names, "  ") : xstrdup(item->help);
}

/* The error, or else the help; then the command line. */
static void write_notes(const struct form *form, struct pen *pen)
{
	auto_output struct form_output out;
	auto_free char *help = describe_focus(form);

	form_output_init(&out, &form->answers);

	auto_free char *line = text_quote_all(&out.words);

	pen->indent = 2;
	if (form->error) {
		draw_text(pen, ROLE_ERROR, "✗ ");
		draw_words(pen, ROLE_ERROR, form->error);
	} else {
		draw_fit(pen, ROLE_FAINT, help, pen->area.cols, ALIGN_LEFT);
	}
	draw_newline(pen);
	draw_text(pen, ROLE_ACCENT, "$ agenttop ");
	draw_words(pen, ROLE_ACCENT, line);
	draw_newline(pen);
}

static void draw_keys(const struct form *form, struct area row)
{
	bool in_task = form->focus == FORM_TASK;
	const char *const keys[][2] = { { "Enter", "start" },
					{ "Esc", "cancel" },
					{ "Tab", "next field" },
					{ in_task ? "Ctrl-J" : "Left Right",
					  in_task ? "new line" : "choose" } };
	struct pen pen = draw_on(row, ROLE_BAR);

	if (form->start)
		draw_text(&pen, ROLE_TEXT, " Starting… Esc continues in the background");
	for (size_t i = 0; !form->start && i < ARRAY_LEN(keys); i++) {
		draw_printf(&pen, ROLE_KEY, " %s", keys[i][0]);
		draw_printf(&pen, ROLE_TEXT, " %s ", keys[i][1]);
	}
}

static void form_draw(struct dialog *dialog, struct area screen)
{
	struct form *form = (struct form *)dialog;
	struct area body = { 0, screen.rows > 12, screen.cols,
			     screen.rows - 1 - (screen.rows > 12) };
	int cols = MIN(FORM_COLS, body.cols);
	struct pen notes = draw_in((struct area){ .cols = cols - 4 });

	write_notes(form, &notes);

	int task_rows = MIN(line_edit_count_rows(&form->answers.items[FORM_TASK].field,
						 cols - 4 - LABEL_COLS - 1),
			    TASK_ROWS_MAX);
	int items = count_items(form, FORM_FIELDS) - 1 + task_rows;
	int rows = MIN(items + notes.y + 3, body.rows);
	struct area box = { (body.cols - cols) / 2,
			    body.y + MAX(0, (body.rows - FORM_FIELDS - 6) / 3), cols, rows };

	box.y = MIN(box.y, body.y + body.rows - rows);

	struct area inner = area_inset(box, 2, 1);
	struct pen title = draw_in(area_inset(area_row(box, 0), 2, 0));
	int item_rows = MIN(items, MAX(inner.rows - notes.y - 1, MIN(inner.rows, 2)));
	int notes_y = item_rows + (inner.rows > item_rows + notes.y);

	draw_on(body, ROLE_TEXT);
	draw_box(box, ROLE_ACCENT);
	draw_text(&title, ROLE_BADGE, " New session ");
	draw_items(form, (struct area){ inner.x, inner.y, inner.cols, item_rows }, task_rows);
	notes = draw_in(
		(struct area){ inner.x, inner.y + notes_y, inner.cols, inner.rows - notes_y });
	write_notes(form, &notes);
	draw_keys(form, area_row(screen, screen.rows - 1));
}

static void on_started(void *owner, struct subprocess_result *child)
{
	auto_free struct start *start = owner;
	auto_operation_result struct operation_result result = { 0 };
	auto_strlist struct strlist lines = { 0 };

	operation_take_result(child, &result);
	subprocess_free(start->process);
	dashboard_redraw(start->dash);
	if (start->form)
		start->form->start = NULL;
	if (start->form && result.status) {
		session_actions_messages(&result, &lines);
		start->form->error = strlist_join(&lines, " · ");
		return;
	}

	auto_free char *name = xasprintf(
		"%s%s%s", result.item_count ? result.items[0].name : "", start->host ? "@" : "",
		start->host ? ssh_conn_destination(start->host->conn) : "");
	auto_free char *done = xasprintf("Started %s", name);

	if (start->form) {
		struct error err;

		if (form_answers_remember(&start->form->answers, &err) < 0)
			strlist_add(&result.warnings, err.text);
		dashboard_set_dialog(start->dash, NULL);
		session_table_select(start->dash, name);
	}
	session_actions_show(start->dash, &result, done);
}

static const struct remote_host *chosen_host(const struct form *form)
{
	size_t chosen = form->answers.items[FORM_MACHINE].chosen;

	return chosen ? &form->dialog.dash->remotes.hosts[chosen - 1] : NULL;
}

/* On a host: the selected session's project, or else that of its newest session. */
static const char *suggest_project(const struct form *form)
{
	const struct session_row *selected = form->dialog.dash->sessions.selected;
	const struct remote_host *host = chosen_host(form);
	const struct record *newest = NULL;

	if (!host)
		return form->answers.here;
	if (selected && selected->host == host && selected->record->project)
		return selected->record->project;
	for (size_t i = 0; i < host->records.count; i++) {
		const struct record *record = &host->records.items[i];

		if (record->project && (!newest || record->created_ms > newest->created_ms))
			newest = record;
	}
	return newest ? newest->project : "";
}

static void submit(struct form *form)
{
	auto_output struct form_output out;
	struct start *start = xmalloc(sizeof(*start));

	form_output_init(&out, &form->answers);
	string_set(&form->error, NULL);
	*start = (struct start){ form->dialog.dash, form, .host = chosen_host(form) };
	start->process = session_actions_spawn(
		start->dash, &(struct session_row){ .host = start->host },
		&(struct action_call){ { "create", .options = out.options },
				       .whole_machine = true },
		(struct subprocess_options){ .on_done = on_started, .owner = start });
	if (start->process) {
		form->start = start;
		return;
	}
	string_set(&form->error, start->dash->notice);
	free(start);
}

static void move_focus(struct form *form, int step)
{
	form->completing = false;
	do
		form->focus = (form->focus + step + FORM_FIELDS) % FORM_FIELDS;
	while (!form_answers_show(&form->answers, form->focus));
}

/* Returns false if there was nothing to add. */
static bool complete(struct form *form)
{
	struct line_edit *field = &form->answers.items[form->focus].field;
	auto_free char *longer = form->completing ? path_complete(buffer_text(&field->text)) : NULL;

	if (!longer || text_equal(longer, buffer_text(&field->text)))
		return false;
	line_edit_set(field, longer);
	form->completing = !text_ends_with(longer, "/");
	return true;
}

static void click(struct form *form, const struct input *input)
{
	int row = input->y - form->fields.y + form->scroller.top + 1;

	while (area_contains(form->task, input->x, input->y) && form->focus != FORM_TASK)
		move_focus(form, 1);
	while (area_contains(form->fields, input->x, input->y) &&
	       row < count_items(form, FORM_FIELDS) && count_items(form, form->focus) != row)
		move_focus(form, 1);
}

static void choose(struct form *form, int key)
{
	struct form_item *item = &form->answers.items[form->focus];
	struct form_item *project = &form->answers.items[FORM_PROJECT];
	size_t count = item->choices.count;

	if (key != INPUT_RIGHT && key != ' ' && key != INPUT_LEFT)
		return;
	item->chosen = (item->chosen + (key == INPUT_LEFT ? count - 1 : 1)) % count;
	item->edited = true;
	if (form->focus == FORM_AGENT)
		form_answers_choose(&form->answers, item->chosen);
	if (form->focus == FORM_MACHINE && !project->edited)
		line_edit_set(&project->field, suggest_project(form));
}

/* Returns false if the field has no use for the key. */
static bool edit(struct form *form, const struct input *input)
{
	struct form_item *item = &form->answers.items[form->focus];

	if (form->focus == FORM_TASK && input->key == '!' && !input->pasted &&
	    !item->field.text.len && form->answers.items[FORM_AGENT].chosen) {
		form_answers_choose(&form->answers, 0);
		return true;
	}
	if (item->choices.count || !line_edit_key(&item->field, input))
		return false;
	item->edited = true;
	form->completing = form->focus == FORM_PROJECT && !chosen_host(form);
	return true;
}

static void form_take(struct dialog *dialog, const struct input *input)
{
	struct form *form = (struct form *)dialog;
	int key = input->pasted ? 0 : input->key;

	if (key == INPUT_ESCAPE || key == INPUT_CTRL('c'))
		dashboard_set_dialog(dialog->dash, NULL);
	else if (form->start || edit(form, input) || (key == INPUT_TAB && complete(form)))
		return;
	else if (key == INPUT_ENTER)
		submit(form);
	else if (key == INPUT_TAB || key == INPUT_DOWN || key == INPUT_WHEEL_DOWN)
		move_focus(form, 1);
	else if (key == INPUT_BACK_TAB || key == INPUT_UP || key == INPUT_WHEEL_UP)
		move_focus(form, -1);
	else if (key == INPUT_CLICK)
		click(form, input);
	else if (form->answers.items[form->focus].choices.count)
		choose(form, key);
}

static void form_destroy(struct dialog *dialog)
{
	struct form *form = (struct form *)dialog;

	if (form->start)
		form->start->form = NULL;
	form_answers_done(&form->answers);
	free(form->error);
	free(form);
}

void new_session_open(struct dashboard *dash)
{
	struct form *form = xmalloc(sizeof(*form));

	*form = (struct form){ .dialog = { dash, form_draw, form_take, form_destroy },
			       .scroller.selects = true };
	form_answers_init(&form->answers);
	for (int i = 0; i < dash->remotes.count; i++)
		strlist_add(&form->answers.items[FORM_MACHINE].choices,
			    ssh_conn_destination(dash->remotes.hosts[i].conn));
	dashboard_set_dialog(dash, &form->dialog);
}
