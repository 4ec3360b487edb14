/* console.c - pass a pty's bytes to its clients, and theirs to it. */
#include "sessions/keeper/console.h"

#include "core/control.h"
#include "sessions/keeper/peer.h"

struct console {
	struct job *job;
};

struct console *console_new(struct job *job)
{
	struct console *console = xmalloc(sizeof(*console));

	*console = (struct console){ .job = job };
	return console;
}

void console_free(struct console *console)
{
	free(console);
}

void console_output(struct console *console, const char *bytes, size_t len)
{
	for (struct peer *peer = console->job->keeper->peers; peer; peer = peer->next)
		if (peer->job == console->job && !peer_is_behind(peer))
			channel_send(peer->channel, FRAME_STDOUT, bytes, len);
}

void console_end(struct console *console)
{
}

void console_join(struct console *console, struct peer *peer)
{
	console_resize(console, peer);
}

void console_leave(struct console *console, struct peer *peer)
{
}

void console_input(struct console *console, struct peer *peer, const char *bytes, size_t len)
{
	console_resize(console, peer);
	job_input(console->job, bytes, len);
}

void console_resize(struct console *console, struct peer *peer)
{
	if (!peer->view)
		job_resize(console->job, peer->cols, peer->rows);
}

void console_drained(struct console *console, struct peer *peer)
{
}
