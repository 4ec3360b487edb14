/* session_columns.h - the columns of a list of sessions, for the dashboard and for `list`. */
#pragma once

#include "core/base/strlist.h"
#include "core/base/units.h"
#include "tui/cli/text_table.h"

/* Marks work that is not applied. */
#define UNAPPLIED_SIGN "◇"

/* In their default order. */
enum column {
	COLUMN_NAME,
	COLUMN_ID,
	COLUMN_HOST,
	COLUMN_AGENT,
	COLUMN_STATE,
	COLUMN_PROJECT,
	COLUMN_COMMAND,
	COLUMN_TASK,
	COLUMN_CHANGES,
	COLUMN_SYNC,
	COLUMN_CHECK,
	COLUMN_COST,
	COLUMN_CONTEXT,
	COLUMN_QUOTA,
	COLUMN_CPU,
	COLUMN_MEMORY,
	COLUMN_NETWORK,
	COLUMN_PORTS,
	COLUMN_AGE,
	COLUMN_LAST,
	SESSION_COLUMNS,
};

struct session_row;

/* What the listed sessions have, which decides the columns. All zeroes for no sessions. */
struct list_traits {
	bool hosts, ids; /* set by the front end */
	bool agents, unapplied, behind, checks, ports;
	bool list_price, estimated; /* of some cost */
	bool full_context, full_quota;
	bool several_projects;
	const char *project; /* of the first row */
};

struct column_order {
	enum column items[SESSION_COLUMNS];
	int count;
};

/* `text` may be NULL or point into `buffer`. `tail` follows it, in a tone of its own. */
struct session_cell {
	const char *sign; /* NULL, or a symbol that a front end may put before the text */
	const char *text;
	enum table_tone tone, tail_tone;
	struct label tail;
	char buffer[256];
};

void list_traits_add(struct list_traits *traits, const struct session_row *row);

/* From the names in `ui.columns`. A failure leaves `order` empty. */
int session_columns_parse(const struct strlist *names, struct column_order *order,
			  struct error *err);
/* Those that suit the listed sessions. */
struct column_order session_columns_choose(const struct list_traits *traits);

struct table_column session_column_spec(enum column column, const struct list_traits *traits);
/* Whether its first order is from the largest figure down. */
bool session_column_descends(enum column column);
int session_column_compare(enum column column, const struct session_row *a,
			   const struct session_row *b);
void session_column_fill(enum column column, const struct session_row *row,
			 struct session_cell *cell);
