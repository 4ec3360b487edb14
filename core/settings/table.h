/*
 * table.h - the type, default, trust rule and help text of each setting.
 *
 * Reading, merging, trust, `config`, `init` and agenttop.json(5) all walk these rows.
 */
#pragma once

#include "core/base/memory.h"

/* In what `settings_list` gives for a `separate` row. */
#define SETTING_LIST_END "--"

enum setting_type {
	SETTING_TEXT,
	SETTING_BOOL,
	SETTING_COUNT,
	SETTING_NUMBER, /* may have a fraction */
	SETTING_SIZE,
	SETTING_TIME,
	SETTING_CHOICE,       /* one of `choices`, trimmed, ignoring case */
	SETTING_HOTKEY,       /* a control key, or none */
	SETTING_PROGRAM,      /* a name to look up, or a path relative to the file */
	SETTING_PROJECT_PATH, /* relative to a project's file; in the user's, to the project */
	SETTING_VOLUME,       /* HOST:GUEST[:MODE], with HOST relative to the file */
};

enum setting_shape {
	SHAPE_ONE,
	SHAPE_LIST,   /* replaces the list before it */
	SHAPE_APPEND, /* a list to which each file appends */
	SHAPE_MAP,    /* names to values, merged by name */
};

/* What a project's file may do with a key. */
enum setting_scope {
	SETTING_NEEDS_TRUST, /* set it if the file is trusted */
	SETTING_HARMLESS,    /* set it without a trust prompt */
	/*
	 * Without trust: append to a SHAPE_APPEND list, choose `tightest`, or else lower a number
	 * for which 0 means no limit. Any other value needs trust.
	 */
	SETTING_TIGHTENS,
	SETTING_USER_ONLY, /* nothing: the key is not per project */
};

struct setting {
	const char *key; /* "network.mode" */
	enum setting_type type;
	enum setting_shape shape;
	enum setting_scope scope;
	bool splits;              /* a list whose items also split at commas */
	bool separate;            /* for SHAPE_APPEND: SETTING_LIST_END follows each file's items */
	bool ordered;             /* for SETTING_TIGHTENS: each choice is tighter than the last */
	const char *preset;       /* the default, as on a command line; NULL is unset or empty */
	const char *tightest;     /* for SETTING_TIGHTENS: "none", "false" */
	const char *harmless_max; /* for SETTING_HARMLESS: more than this needs trust */
	const char *choices;      /* "filtered|host|none" */
	const char *min, *max;    /* bounds of a number, written like `preset` */
	const char *example;      /* JSON for `init` to show where there is no default */
	const char *help;
};

/* The keys of a section are adjacent. Ends with an empty row. */
extern const struct setting setting_table[];

const struct setting *setting_find(const char *key);
/* Also finds "sandbox.env.CI", an entry of a map. `*entry` is "CI" then, and otherwise NULL. */
const struct setting *setting_find_entry(const char *key, const char **entry);
/* Whether some key starts with `prefix` and a dot. */
bool setting_is_section(const char *prefix);
/* The key or section closest to `typed`, or NULL. The caller frees it. */
char *setting_nearest(const char *typed);
