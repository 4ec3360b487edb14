/* notify.c - send desktop notifications with OSC 9, 99 or 777, or ring the bell. */
#include "tui/dashboard/notify.h"

#include <stdio.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/units.h"

#define BURST_MS 1000
#define TEXT_MAX 200

static const char *choose_sequence(void)
{
	const char *term = getenv("TERM") ?: "";

	if (getenv("KITTY_WINDOW_ID") || strstr(term, "kitty"))
		return "99;;agenttop: ";
	if (getenv("VTE_VERSION") || strstr(term, "foot") || strstr(term, "rxvt"))
		return "777;notify;agenttop;";
	return "9;agenttop: ";
}

void notify_init(struct notify *notify, const char *setting)
{
	bool terminal = text_equal(setting, "terminal");

	/* tmux and screen may drop the notification, but they flag the window on a bell. */
	*notify = (struct notify){
		.sequence = terminal ? choose_sequence() : NULL,
		.bell = terminal ? getenv("TMUX") || getenv("STY") : text_equal(setting, "bell"),
		.in_tmux = getenv("TMUX") != NULL,
	};
}

void notify_send(struct notify *notify, const char *session, const struct attention *item)
{
	auto_buffer struct buffer out = { 0 };
	auto_free char *words =
		xasprintf("%s%s", item->kind == ATTENTION_NETWORK ? "wants " : "", item->text);
	auto_free char *text = text_sanitise(words);
	int len = (int)text_whole_len(text, strnlen(text, TEXT_MAX));
	int64_t now_ms = units_monotonic_ms();

	if (text_equal(session, notify->latest) && now_ms - notify->latest_ms < BURST_MS)
		return;
	snprintf(notify->latest, sizeof(notify->latest), "%s", session);
	notify->latest_ms = now_ms;
	if (notify->sequence)
		buffer_printf(&out, "%s\033]%s%s needs you: %.*s\a%s",
			      notify->in_tmux ? "\033Ptmux;\033" : "", notify->sequence, session,
			      len, text, notify->in_tmux ? "\033\\" : "");
	if (notify->bell)
		buffer_add_byte(&out, '\a');
	fd_write_all(STDOUT_FILENO, out.data, out.len);
}
