/*
 * command.h - the description of a command and its flags, and its parsed arguments.
 *
 * The parser, --help, the manual and shell completion all read these tables.
 */
#pragma once

#include "core/base/strlist.h"

/* The type validates, completes and names an argument. */
enum arg_type {
	ARG_NONE,
	ARG_TEXT,
	ARG_SESSION,
	ARG_RUNNING, /* a running session */
	ARG_ENDED,
	ARG_TRASHED,    /* a session in the trash */
	ARG_REFUSED,    /* a network rule, most likely for a host that the session was refused */
	ARG_CHECKPOINT, /* an id, in the work tree of the session or project */
	ARG_TURN,       /* of the session */
	ARG_PROFILE,
	ARG_LAYER,
	ARG_SETTING,
	ARG_SETTING_VALUE, /* for the setting before it */
	ARG_TOPIC,         /* a word of a command's name */
	ARG_KEY,           /* a key name, for `send` */
	ARG_ANSWER,        /* to a question; any text may follow it */
	ARG_VARIABLE,      /* of the caller's environment */
	ARG_MACHINE,       /* an ssh destination */
	ARG_SHELL,
	ARG_FILE,
	ARG_DIR,
	ARG_COUNT,
	ARG_SIZE,   /* bytes */
	ARG_TIME,   /* milliseconds */
	ARG_CHOICE, /* one of `choices`, trimmed and case-insensitive */
};

struct flag {
	const char *name;
	const char *alias; /* another long name */
	char letter;
	enum arg_type value;
	const char *label;   /* the value's name in help, instead of the type's */
	const char *choices; /* "table|json|plain" */
	const char *preset;  /* the value when the flag is absent */
	bool repeats;
	bool splits;          /* repeats, and splits at commas */
	const char *excludes; /* space-separated long names of conflicting flags */
	const char *field;    /* for a sandbox option: the field of the request that it sets */
	const char *help;
};

/* The row of --format for a command that lists things. The first of `formats` is "table". */
#define LIST_FORMAT_FLAG(formats, text)                                                            \
	{                                                                                          \
		.name = "format", .letter = 'f', .value = ARG_CHOICE, .choices = (formats),        \
		.preset = "table", .help = (text)                                                  \
	}

/* Options that several commands share, documented once. */
struct flag_group {
	const char *title;
	const struct flag *flags;
};

struct args;

struct command {
	const char *name; /* two words for a subcommand: "cache list" */
	const char *help;
	const char *usage;              /* the operands, as help shows them: "SESSION..." */
	enum arg_type operand, more;    /* the first, and all that follows it */
	int min_operands, max_operands; /* a maximum of -1 is no limit */
	bool takes_command;             /* what follows the operands, or "--", is a command line */
	bool takes_paths;              /* what follows "--" is a list of paths, in `command_line` */
	bool is_default;               /* the subcommand to run if only the first word is given */
	const struct flag *flags;      /* ends with an empty row */
	const struct command *extends; /* it takes the flags of that one too */
	const struct flag_group *groups; /* ends with an empty row */
	char key;                        /* in the dashboard, acts on the selected session */
	/* Returns the exit status, or -1 with `err` set. */
	int (*run)(const struct args *args, struct error *err);
};

struct given_flag {
	const struct flag *flag;
	char *text;     /* NULL for a switch */
	int64_t number; /* for a count, size or time */
};

struct args {
	const struct command *command;
	struct given_flag *given; /* in the order typed, global options too */
	size_t given_count;
	struct strlist operands;
	struct strlist command_line;
};

/* By long name; the last occurrence wins. If absent: the preset, else NULL or `absent`. */
bool args_has(const struct args *args, const char *name);
const char *args_text(const struct args *args, const char *name);
int64_t args_number(const struct args *args, const char *name, int64_t absent);
void args_list(const struct args *args, const char *name, struct strlist *out);
