/* message.h - the editor for a message of several lines, and each session's unsent draft. */
#pragma once

#include "tui/dashboard/session_actions.h"

void message_open(struct dashboard *dash, const struct session_row *row);
/* Runs a call that sends its `args.text`. If it fails, that text becomes the session's draft. */
void message_send(struct dashboard *dash, const struct session_row *row, struct action_call call);
/* Adds `text` to the draft of the session that has this id. */
void message_keep(struct dashboard *dash, const char *id, const char *text);
