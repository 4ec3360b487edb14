/* prompt_queue.h - prompts that the keeper types once the program can take them. */
#pragma once

#include "sessions/keeper/peer.h"

struct console;
struct prompt_queue;

/* The "prompt" request. */
int prompt_queue_serve(struct peer *peer, const cJSON *request, struct error *err);

/* Whether `text` can be added. */
int prompt_queue_check(const struct console *console, const char *text, struct error *err);
/* It is typed when the turn has ended; with `next`, before all that are not yet pasted. */
void prompt_queue_add(struct console *console, const char *text, bool next);

/* The `notice` item for a prompt that was not sent. The second clears all of them. */
void prompt_queue_report_unsent(struct keeper *keeper, const char *text);
void prompt_queue_clear_unsent(struct keeper *keeper);

/* Call after each evaluation of the state. These two accept NULL. */
void prompt_queue_advance(struct prompt_queue *queue);
/* Reports each prompt that is left, as attention and to the clients. */
void prompt_queue_free(struct prompt_queue *queue);
