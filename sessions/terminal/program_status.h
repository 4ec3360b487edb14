/* program_status.h - the reports a program sends in the Program Status Protocol (OSC 7501). */
#pragma once

#include "core/registry/record.h"

/* The limit on distinct ids. Beyond it, the oldest report is dropped. */
#define PROGRAM_STATUS_REPORTS_MAX 32

/* Each string is one sanitised line, and never NULL. */
struct status_report {
	char *id;
	enum state state;
	char *kind; /* why it is blocked: "permission", "question" or "auth" */
	char *message;
};

/* All zeroes is empty. */
struct program_status {
	struct status_report *items;
	size_t count;
	unsigned serial;      /* the number of reports received */
	unsigned work_serial; /* and how many of them said `working` */
	char *notice;         /* the latest desktop notification, until it is taken */
	bool rang;            /* the bell */
};

void program_status_done(struct program_status *reports);
/* `text` is what follows "7501;". A malformed report is ignored. */
void program_status_update(struct program_status *reports, const char *text);
/* Changes `done` to `idle`, once the user has seen the result. */
void program_status_acknowledge(struct program_status *reports);
/* The program has exited: only its `done` and `error` stay. */
void program_status_abandon(struct program_status *reports);
void program_status_notify(struct program_status *reports, const char *text);
/* NULL if there is none. */
const struct status_report *program_status_most_urgent(const struct program_status *reports);
