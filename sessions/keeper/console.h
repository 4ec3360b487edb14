/* console.h - a job's pty: its screen model, text log and attached clients. */
#pragma once

#include "sessions/keeper/job.h"
#include "sessions/keeper/pty/agent_state.h"
#include "sessions/keeper/pty/attached_clients.h"

struct console {
	struct job *job;
	struct terminal *term;
	struct attached_clients *attached;
	struct agent_state *agent;        /* only for the session's command, while it runs */
	struct answer_keys *answer;       /* while one is being typed */
	struct prompt_queue *prompts;     /* from the first prompt on */
	int64_t typed_ms;                 /* a person's last key */
	char *notice;                     /* the attention item of its last notification */
	int64_t sync_began_ms, synced_ms; /* the conversation is read up to the second */
	int64_t interrupted_ms;
	struct buffer log, answers;
	struct buffer fallback; /* our replies to queries that went to the controller */
	int64_t queried_ms;
	ev_timer log_timer;
	bool busy; /* output arrived since `log_timer` fired */
	int update_ticks;
	bool ended;
};

struct console *console_new(struct job *job);
void console_free(struct console *console);

/* Feed output in any number of pieces, and flush it before any other call. */
void console_feed(struct console *console, const char *bytes, size_t len);
void console_flush(struct console *console);
/* After the last output. */
void console_end(struct console *console);

/* `peer->job` must be set during both. The peer may be sent frames by either. */
void console_join(struct console *console, struct peer *peer);
void console_leave(struct console *console, struct peer *peer);

cJSON *console_snapshot(struct console *console, const cJSON *request);
void console_input(struct console *console, struct peer *peer, const char *bytes, size_t len);

/* Input from `send` or `answer`. With `console_submit` it ends in Enter: see agent_state.h. */
void console_type(struct console *console, const char *bytes, size_t len);
void console_submit(struct console *console, const char *bytes, size_t len, bool command);
/* Fail for a NULL `console`; the second also unless the session's command is running. */
int console_check(const struct console *console, struct error *err);
int console_check_running(const struct console *console, struct error *err);

/* While `text` is not NULL, the session is `blocked` and asks that. It may be on pipes. */
void console_set_held(struct keeper *keeper, const char *text);

/* Once the command runs: starts the text log and the tracking of its state. */
void console_start(struct keeper *keeper);
