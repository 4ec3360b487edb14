/* picture_hint.c - name the key that takes pictures, at a Ctrl-V or a dropped picture. */
#include "tui/dashboard/picture_hint.h"

#include "core/base/text.h"
#include "sessions/terminal/input/paste_paths.h"

static bool is_picture(struct buffer *pasted, const struct input *input)
{
	auto_paste_paths struct paste_paths paths = { 0 };

	if (input->key == INPUT_PASTE_END)
		return paste_paths_parse(buffer_text(pasted), pasted->len, &paths);
	if (input->key == INPUT_PASTE_START)
		buffer_done(pasted);
	else if (input->pasted && input->key < INPUT_SPECIAL && pasted->len <= PASTE_PATHS_TEXT_MAX)
		text_encode(pasted, input->key);
	return input->key == INPUT_CTRL('v') && !input->pasted;
}

char *picture_hint_take(const struct dashboard *dash, struct buffer *pasted,
			const struct input *input)
{
	if (!is_picture(pasted, input))
		return NULL;
	return xasprintf("No picture is copied from here: press Esc, then %s, and paste it there",
			 keymap_label(&dash->keymap, SCOPE_BIT(SCOPE_SESSION), ACTION_TYPE).text);
}
