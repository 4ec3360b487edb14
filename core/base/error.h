/* error.h - what went wrong, while doing what, and the remedy. */
#pragma once

#define printf_like(fmt, first) __attribute__((format(printf, fmt, first)))

/* Exit statuses that agenttop itself gives. */
enum {
	EXIT_USAGE = 2,
	EXIT_TIMEOUT = 124,
	EXIT_SANDBOX = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

/* Flat, so that a child can send it up a pipe. */
struct error {
	int code;   /* an errno, or 0 */
	int status; /* the exit status to end with; 0 means 1 */
	char text[512];
	char hint[384];
};

/* Each returns -1. `fail` starts a new error and appends the text of `code` unless that is 0. */
int fail(struct error *err, int code, const char *fmt, ...) printf_like(3, 4);
int fail_usage(struct error *err, const char *fmt, ...) printf_like(2, 3);

/* These add to an error that is already set. */
int fail_while(struct error *err, const char *fmt, ...) printf_like(2, 3);
int fail_hint(struct error *err, const char *fmt, ...) printf_like(2, 3);
int fail_status(struct error *err, int status);
