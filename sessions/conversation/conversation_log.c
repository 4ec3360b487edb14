/* conversation_log.c - format and parse the entries of a conversation's log. */
#include "sessions/conversation/conversation_log.h"

#include <ctype.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/log/log_writer.h"
#include "sessions/conversation/reader_protocol.h"
#include "sessions/policy/request.h"

#define ENTRY_END "\033[m\n"
#define SUMMARY_MAX 200
/* A question is often followed by its options. */
#define QUESTION_LINES_MAX 8

const char *const entry_kind_names[ENTRY_KINDS] = {
	[ENTRY_PROMPT] = "prompt", [ENTRY_REPLY] = "reply", [ENTRY_TOOL] = "tool",
	[ENTRY_ERROR] = "error",   [ENTRY_NOTE] = "note",
};

/* Part of the stored format. */
static const char *const labels[ENTRY_KINDS] = {
	[ENTRY_PROMPT] = "\033[1;36m[prompt]\033[0m\n",
	[ENTRY_REPLY] = "\033[1;32m[reply]\033[0m\n",
	[ENTRY_TOOL] = "\033[33m[tool]\033[0m ",
	[ENTRY_ERROR] = "\033[1;31m[error]\033[0m ",
	[ENTRY_NOTE] = "\033[2m[note]\033[0m ",
};

void conversation_log_format(enum entry_kind kind, const char *text, struct buffer *out)
{
	size_t len = strnlen(text, READER_TEXT_MAX);

	while (len && isspace((unsigned char)text[len - 1]))
		len--;
	buffer_add_text(out, labels[kind]);
	for (size_t at = strspn(text, "\r\n"); at < len;) {
		uint32_t c;

		at += text_decode(text + at, len - at, &c);
		if (c == '\r' && text[at] == '\n')
			continue;
		text_encode(out, text_is_control(c) && c != '\n' && c != '\t' ? '?' : c);
	}
	buffer_add_text(out, ENTRY_END);
}

size_t conversation_log_parse(const char *bytes, size_t len, struct conversation_entry *entry)
{
	const char *end = len ? memmem(bytes, len, ENTRY_END, strlen(ENTRY_END)) : NULL;

	if (!end)
		return 0;
	*entry = (struct conversation_entry){ ENTRY_KINDS, bytes, end - bytes };
	for (int kind = 0; kind < ENTRY_KINDS; kind++) {
		size_t label = strlen(labels[kind]);

		if (label <= (size_t)(end - bytes) && memcmp(bytes, labels[kind], label) == 0)
			*entry = (struct conversation_entry){ kind, bytes + label,
							      end - bytes - label };
	}
	return end - bytes + strlen(ENTRY_END);
}

/* Not blank, a rule or a code fence. */
static bool has_words(const char *line)
{
	for (; *line; line++)
		if (isalnum((unsigned char)*line) || (unsigned char)*line >= 0x80)
			return true;
	return false;
}

static bool is_question(const char *line)
{
	size_t len = strlen(line);

	while (len && strchr("*_ ", line[len - 1]))
		len--;
	return len && (line[len - 1] == '?' || text_ends_with(line, "？"));
}

/* A long paragraph that asks something does so in its last sentence. */
static const char *last_sentence(const char *line)
{
	const char *start = line;

	for (const char *at = line; *at; at++)
		if ((*at == '.' || *at == '!') && at[1] == ' ' && at[2] && at > line &&
		    !isdigit((unsigned char)at[-1]))
			start = at + 2;
	return start;
}

char *conversation_log_summary(enum entry_kind kind, const char *text)
{
	auto_free char *copy = xstrndup(text, READER_TEXT_MAX);
	char *rest = copy, *chosen = NULL, *question = NULL;
	size_t after_question = 0;

	for (char *line; (line = strtok_r(rest, "\r\n", &rest));) {
		if (!has_words(line))
			continue;
		chosen = text_trim(line);
		if (kind != ENTRY_REPLY)
			break;
		after_question = is_question(chosen) ? 0 : after_question + 1;
		question = after_question ? question : chosen;
	}
	if (!chosen)
		return NULL;

	const char *best =
		question && after_question <= QUESTION_LINES_MAX ? last_sentence(question) : chosen;
	auto_free char *cut = xstrndup(best, text_whole_len(best, strnlen(best, SUMMARY_MAX)));

	for (char *tab = cut; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text_sanitise(cut);
}

bool conversation_log_exists(const struct record *record)
{
	return json_get(record->extra, CONVERSATION_KEY);
}

bool conversation_log_is_preferred(const struct record *record)
{
	return json_bool(json_get(record->extra, CONVERSATION_KEY), "full_screen");
}

bool conversation_log_is_empty(int session_dir)
{
	auto_fd int dir = openat(session_dir, CONVERSATION_DIR, O_PATH | O_CLOEXEC);
	uint64_t start = 0, end = 0;

	if (dir >= 0)
		log_writer_window(dir, STREAM_STDOUT, &start, &end);
	return !end;
}

int conversation_log_open(int session_dir, struct error *err)
{
	return file_make_dirs(session_dir, CONVERSATION_DIR, 0700, err);
}

bool conversation_id_is_valid(const char *id)
{
	size_t len = 0;

	while (id && (isalnum((unsigned char)id[len]) || (len && strchr("-_", id[len]) && id[len])))
		len++;
	return len && len <= CONVERSATION_ID_MAX && !id[len];
}
