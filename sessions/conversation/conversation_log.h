/*
 * conversation_log.h - an agent's prompts, replies and tool calls, as the text of a log.
 *
 * The log is the stdout of a folder of its own, so whatever reads a job's log can read it. An entry
 * is a coloured label, its text and a colour reset. Text has no control characters but tabs and
 * newlines, so it cannot imitate the other two.
 */
#pragma once

#include "core/registry/record.h"

/* In a session's directory. */
#define CONVERSATION_DIR "conversation"
/*
 * A member of a record's `extra`: {id, full_screen}, for a session whose conversation is read. `id`
 * is the conversation of its latest prompt or command.
 */
#define CONVERSATION_KEY "conversation"

enum entry_kind {
	ENTRY_PROMPT,
	ENTRY_REPLY,
	ENTRY_TOOL,
	ENTRY_ERROR,
	ENTRY_NOTE, /* an interruption, or a command to the agent itself */
	ENTRY_KINDS,
};

extern const char *const entry_kind_names[ENTRY_KINDS];

/* The text of the note about an interruption. */
#define ENTRY_INTERRUPTED "Interrupted"

struct conversation_entry {
	enum entry_kind kind; /* ENTRY_KINDS if its start is missing */
	const char *text;
	size_t len;
};

/* Appends an entry. `text` may be any bytes. */
void conversation_log_format(enum entry_kind kind, const char *text, struct buffer *out);
/* Returns the size of the first entry in `bytes`, or 0 if its end is missing. */
size_t conversation_log_parse(const char *bytes, size_t len, struct conversation_entry *entry);

/* One line for a list: of a reply, its closing question or last line; else its first. Or NULL. */
char *conversation_log_summary(enum entry_kind kind, const char *text);

/* Whether the session has such a log. */
bool conversation_log_exists(const struct record *record);
/* Whether its terminal's log lacks the conversation, because it uses the alternate screen. */
bool conversation_log_is_preferred(const struct record *record);
bool conversation_log_is_empty(int session_dir);
/* Opens the log's folder, which it creates if need be. */
int conversation_log_open(int session_dir, struct error *err);
/* Whether `id` is fit for a file name and a command line. */
bool conversation_id_is_valid(const char *id);
