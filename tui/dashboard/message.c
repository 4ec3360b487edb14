/*
 * message.c - write a message of several lines, and send it to a session as one prompt.
 *
 * What a person wrote is kept as the session's draft, in memory, until a send of it succeeds.
 */
#include "tui/dashboard/message.h"

#include "core/base/text.h"
#include "tui/dashboard/picture_hint.h"
#include "tui/dashboard/widgets/line_edit.h"

#define EDITOR_ROWS_MIN 3

struct message {
	struct dialog dialog;
	struct strlist target; /* see session_actions_add_target */
	char *name, *id;
	struct line_edit editor;
	bool waits; /* for the end of a turn, if there is one */
	struct buffer pasted;
	char *hint; /* shown until the next key */
};

struct sending {
	struct dashboard *dash;
	struct subprocess *process;
	char *name, *id, *text, *done;
};

void message_keep(struct dashboard *dash, const char *id, const char *text)
{
	const char *draft = strlist_get(&dash->layout.drafts, id);
	auto_free char *both = draft ? xasprintf("%s\n%s", draft, text) : xstrdup(text);

	if (*text)
		strlist_set(&dash->layout.drafts, id, both);
}

static struct label session_key(const struct dashboard *dash, enum action action)
{
	return keymap_label(&dash->keymap, SCOPE_BIT(SCOPE_SESSION), action);
}

/* At a question, the dashboard's keys replace a hint that names commands. `row` may be NULL. */
static void describe_refusal(const struct dashboard *dash, const struct session_row *row,
			     struct operation_result *result)
{
	if (row && row->record->state == STATE_BLOCKED && result->error_count)
		fail_hint(result->errors, "answer with a key of the footer, or with send-key (%s)",
			  session_key(dash, ACTION_SEND_KEY).text);
	strlist_adopt(&result->notices, xasprintf("your text is kept: %s opens it",
						  session_key(dash, ACTION_MESSAGE).text));
}

static void on_sent(void *owner, struct subprocess_result *child)
{
	auto_free struct sending *sending = owner;
	auto_free char *name = sending->name, *id = sending->id;
	auto_free char *text = sending->text, *done = sending->done;
	auto_operation_result struct operation_result result = { 0 };
	const struct session_row *row = session_list_find(&sending->dash->sessions, name);

	operation_take_result(child, &result);
	subprocess_free(sending->process);
	if (result.status && *text) {
		message_keep(sending->dash, id, text);
		describe_refusal(sending->dash, row, &result);
	}
	/* A send that had to wait says so in both. */
	if (result.notices.count && text_equal(result.notices.items[0], result.summary))
		strlist_remove(&result.notices, 0);
	session_actions_show(sending->dash, &result, result.summary ?: done);
}

void message_send(struct dashboard *dash, const struct session_row *row, struct action_call call)
{
	struct sending *sending = xmalloc(sizeof(*sending));
	const char *text = call.args.text ?: "";

	if (call.doing)
		dashboard_notice(dash, ROLE_TEXT, "%s…", call.doing);
	*sending = (struct sending){ .dash = dash };
	sending->process = session_actions_spawn(
		dash, row, &call,
		(struct subprocess_options){ .on_done = on_sent, .owner = sending });
	if (!sending->process) {
		message_keep(dash, row->record->id, text);
		free(sending);
		return;
	}
	sending->name = xstrdup(row->name);
	sending->id = xstrdup(row->record->id);
	sending->text = xstrdup(text);
	sending->done = xstrdup(call.done);
}

static bool is_in_turn(const struct session_row *row)
{
	return row && (row->record->state == STATE_WORKING || row->record->state == STATE_BLOCKED);
}

/* A keeper or a host of an older release, which would not wait, does not report this time. */
static bool can_wait(const struct session_row *row)
{
	return is_in_turn(row) && row->record->state_since_ms;
}

static void submit(struct message *message)
{
	struct dashboard *dash = message->dialog.dash;
	const struct session_row *row = session_actions_find(dash, message->target.items[0]);
	const char *text = buffer_text(&message->editor.text);

	if (!row || !*text)
		return;

	auto_free char *doing = xasprintf("Sending to %s", row->name);
	auto_free char *done = xasprintf("Sent to %s", row->name);
	struct operation_args args = { "send", .enter = true, .text = text,
				       .when_idle = message->waits && can_wait(row) };

	message_send(dash, row,
		     (struct action_call){ args, "send @ --enter -", text, .doing = doing,
					   .done = done });
	line_edit_set(&message->editor, "");
}

static void message_input(struct dialog *dialog, const struct input *input)
{
	struct message *message = (struct message *)dialog;

	free(message->hint);
	message->hint = picture_hint_take(dialog->dash, &message->pasted, input);
	if (line_edit_key(&message->editor, input))
		return;
	if (input->key == INPUT_TAB)
		message->waits = !message->waits;
	if (input->key == INPUT_ENTER)
		submit(message);
	if (input->key == INPUT_ENTER || input->key == INPUT_ESCAPE ||
	    input->key == INPUT_CTRL('c'))
		dashboard_set_dialog(dialog->dash, NULL);
}

static const char *describe_delivery(const struct message *message, const struct session_row *row)
{
	if (line_edit_is_full(&message->editor))
		return " · it is full: more text is ignored";
	if (can_wait(row))
		return message->waits ? " · sent when its turn ends" : " · sent at once";
	return is_in_turn(row) && !row->record->state_since_ms
		       ? " · sent at once: its agenttop is too old to wait"
		       : "";
}

static void message_draw(struct dialog *dialog, struct area screen)
{
	struct message *message = (struct message *)dialog;
	const struct session_row *row = session_list_find(&dialog->dash->sessions, message->name);
	int wanted = MAX(line_edit_count_rows(&message->editor, screen.cols - 4), EDITOR_ROWS_MIN);
	int rows = MIN(wanted, MAX(screen.rows / 2 - 3, 1)) + 2;
	struct area box = { 0, screen.rows - 1 - rows, screen.cols, rows };
	struct pen title = draw_in(area_inset(area_row(box, 0), 2, 0));
	struct pen keys = draw_on(area_row(screen, screen.rows - 1), ROLE_PROMPT);

	draw_box(box, ROLE_ACCENT);
	draw_printf(&title, ROLE_BADGE, " Message to %s%s ", message->name,
		    describe_delivery(message, row));
	line_edit_draw_rows(&message->editor, area_inset(box, 2, 1), true);
	if (message->hint) {
		draw_printf(&keys, ROLE_STRONG, " %s", message->hint);
		return;
	}
	keys.x = -1;
	prompt_draw_key(&keys, "Enter", "send");
	prompt_draw_key(&keys, "Ctrl-J", "new line");
	prompt_draw_key(&keys, "Esc", "keep for later");
	if (can_wait(row))
		prompt_draw_key(&keys, "Tab",
				message->waits ? "send at once" : "wait for the turn");
}

static void message_destroy(struct dialog *dialog)
{
	struct message *message = (struct message *)dialog;

	message_keep(dialog->dash, message->id, buffer_text(&message->editor.text));
	line_edit_done(&message->editor);
	strlist_done(&message->target);
	buffer_done(&message->pasted);
	free(message->hint);
	free(message->name);
	free(message->id);
	free(message);
}

void message_open(struct dashboard *dash, const struct session_row *row)
{
	struct message *message = xmalloc(sizeof(*message));

	*message = (struct message){
		.dialog = { dash, message_draw, message_input, message_destroy },
		.name = xstrdup(row->name),
		.id = xstrdup(row->record->id),
		.editor.multiline = true,
		.waits = session_actions_is_agent(row),
	};
	session_actions_add_target(&message->target, row);
	line_edit_set(&message->editor, strlist_get(&dash->layout.drafts, message->id) ?: "");
	strlist_set(&dash->layout.drafts, message->id, NULL);
	dashboard_set_dialog(dash, &message->dialog);
}
