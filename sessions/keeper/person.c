/* person.c - tell those who are attached what waits for them, since they may have no dashboard. */
#include "sessions/keeper/person.h"

#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "core/exec/browser.h"
#include "sessions/keeper/console.h"

#define MODE_ALTERNATE_SCREEN 1049
#define MODE_BRACKETED_PASTE 2004

/* The clients of `mcp` and `eval` are programs. */
bool person_is_at(const struct peer *peer)
{
	return peer->job && !peer->view && (peer->job->tty || !peer->keeper->launch->hooks);
}

char *person_remote_name(const struct peer *peer)
{
	return browser_remote_name(keeper_client_pid(peer->sock));
}

static bool is_first_at_job(const struct peer *person)
{
	const struct peer *peer = person->keeper->peers;

	while (!person_is_at(peer) || peer->job != person->job)
		peer = peer->next;
	return peer == person;
}

/* A line of ours would be drawn over, or would shift what the program draws. */
static bool owns_screen(const struct job *job)
{
	const struct terminal *term = job->console->term;

	return terminal_mode(term, MODE_ALTERNATE_SCREEN) ||
	       (job == job->keeper->main && job->keeper->policy->profile &&
		terminal_mode(term, MODE_BRACKETED_PASTE));
}

/* As a notification, and over the program's first row until it draws there again. */
static void tell_briefly(const struct peer *peer, const char *text)
{
	auto_free char *line = xasprintf("agenttop: %s", text), *safe = text_sanitise(line);
	int len = (int)text_whole_len(safe, strnlen(safe, MAX(peer->cols - 1, 0)));
	auto_free char *bytes =
		xasprintf("\033]9;%s\033\\\a\0337\033[H\033[0;7m%.*s\033[K\0338", safe, len, safe);

	channel_send(peer->channel, FRAME_STDOUT, bytes, strlen(bytes));
}

bool person_tell(const struct peer *peer, const char *text, const char *hint, const char *brief)
{
	struct console *console = peer->job->console;
	const char *end = console ? "\r\n" : "\n";
	auto_free char *safe_text = text_sanitise(text), *safe_hint = text_sanitise(hint);
	auto_free char *lines =
		xasprintf("agenttop: %s%shint: %s%s", safe_text, end, safe_hint, end);

	if (!console) {
		channel_send(peer->channel, FRAME_STDERR, lines, strlen(lines));
	} else if (owns_screen(peer->job)) {
		tell_briefly(peer, brief);
		return false;
	} else if (is_first_at_job(peer)) {
		if (terminal_geometry(console->term).x)
			console_feed(console, end, strlen(end));
		console_feed(console, lines, strlen(lines));
		console_flush(console);
	}
	return true;
}
