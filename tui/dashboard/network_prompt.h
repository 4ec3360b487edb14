/* network_prompt.h - ask whether to allow or deny a session's connection. */
#pragma once

#include "tui/dashboard/dashboard.h"

struct pending_connection {
	const struct session_row *row;
	const cJSON *connection; /* see net_client_list */
};

/* Finds a pending connection, the selected session's if it has one. */
bool network_prompt_find_pending(const struct session_list *sessions,
				 struct pending_connection *pending);
/* One line that says what its session is waiting for. */
char *network_prompt_describe(const struct pending_connection *pending);

enum default_choice {
	DEFAULT_NONE,
	DEFAULT_ALLOW,
	DEFAULT_DENY,
};

/* Opens the prompt for one connection of `net_client_list`. */
void network_prompt_open(struct dashboard *dash, const char *session, const cJSON *connection,
			 enum default_choice preferred);
/* The same for a pending connection, or else for the selected session's latest refusal. */
void network_prompt_next(struct dashboard *dash);
/* Asks for a rule to allow until the session ends. */
void network_prompt_rule(struct dashboard *dash, const char *session);
