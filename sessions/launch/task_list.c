/* task_list.c - read a file of tasks as editors save it: plain or Markdown, in UTF-8 or UTF-16. */
#include "sessions/launch/task_list.h"

#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/registry/record.h"

#define FILE_MAX ((size_t)1 << 20)
/* A task becomes one argument, and Linux allows 128 KiB for that. */
#define TASK_MAX ((size_t)64 << 10)
#define NAME_WANTED 24
#define DIGITS "0123456789"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS
#define BLANKS " \t"
#define FILLER_WORDS "a an the please"

static void decode_utf16(const struct buffer *in, struct buffer *out)
{
	const unsigned char *bytes = (const unsigned char *)in->data;
	int high = bytes[0] == 0xff;
	uint32_t lead = 0;

	for (size_t at = 2; at + 1 < in->len; at += 2) {
		uint32_t unit = (uint32_t)bytes[at + high] << 8 | bytes[at + !high];

		if ((unit & 0xfc00) == 0xdc00)
			text_encode(out, lead ? 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff))
					      : TEXT_REPLACEMENT);
		else if ((unit & 0xfc00) != 0xd800)
			text_encode(out, unit);
		lead = (unit & 0xfc00) == 0xd800 ? unit : 0;
	}
}

static int read_text(const char *path, struct buffer *text, struct error *err)
{
	auto_buffer struct buffer bytes = { 0 };
	/* Unlike `file_read`, this waits for the writer of a FIFO. */
	auto_fd int fd = text_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					       : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail(err, errno, "open %s", path);
	if (file_read_fd(fd, path, FILE_MAX, &bytes, err) < 0)
		return err->code == EFBIG ? fail_hint(err, "a file of tasks has at most 1 MiB")
					  : -1;

	const char *start = buffer_text(&bytes);
	const char *plain = skip_prefix(start, "\xef\xbb\xbf") ?: start;

	if (skip_prefix(start, "\xff\xfe") || skip_prefix(start, "\xfe\xff"))
		decode_utf16(&bytes, text);
	else
		buffer_add(text, plain, bytes.len - (size_t)(plain - start));
	if (strlen(buffer_text(text)) == text->len)
		return 0;
	fail(err, 0, "read %s: it is not text", path);
	return fail_hint(err, "save it as plain text, with one task on each line");
}

/* A mark counts only before a blank, so that "-v is broken" and "1.5 is out" stay whole. */
static const char *skip_mark(const char *line, size_t len)
{
	return len && (!line[len] || strchr(BLANKS, line[len]))
		       ? line + len + strspn(line + len, BLANKS)
		       : line;
}

static size_t bullet_len(const char *line)
{
	size_t open = *line == '(', digits = strspn(line + open, DIGITS);

	split_each (bullet, "- * + • ◦ ▪ – —", " ")
		if (skip_prefix(line, bullet))
			return strlen(bullet);
	return digits && line[open + digits] && strchr(".)", line[open + digits])
		       ? open + digits + 1
		       : 0;
}

static bool has_word(const char *text)
{
	while (*text && !(*text & 0x80) && !strchr(ALPHANUMERIC, *text))
		text++;
	return *text;
}

struct parser {
	struct strlist *tasks;
	size_t headings, ticked;
	bool in_item, is_kept; /* the last line began or continued a list item, which is a task */
	size_t item_indent;
};

static void take_line(struct parser *parser, char *line)
{
	size_t indent = strspn(line, BLANKS);
	const char *whole = text_trim(line), *item = skip_mark(whole, bullet_len(whole));
	const char *task = skip_mark(item, skip_prefix(item, "[ ]")  ? 3
					   : skip_prefix(item, "[]") ? 2
								     : 0);
	bool is_ticked = strncasecmp(item, "[x]", 3) == 0 && skip_mark(item, 3) != item;
	bool is_marked = task != whole || is_ticked;

	if (!*whole)
		return;
	if (parser->in_item && !is_marked && indent > parser->item_indent) {
		if (parser->is_kept) {
			char **last = &parser->tasks->items[parser->tasks->count - 1];
			auto_free char *begun = *last;

			*last = xasprintf("%s %s", begun, whole);
		}
		return;
	}

	bool is_heading = skip_mark(whole, strspn(whole, "#")) != whole;

	parser->headings += is_heading;
	parser->ticked += is_ticked;
	parser->in_item = is_marked && *task;
	parser->item_indent = indent;
	parser->is_kept = !is_heading && !is_ticked && has_word(task);
	if (parser->is_kept)
		strlist_add(parser->tasks, task);
}

static void note_left_out(size_t count, const char *what)
{
	if (count)
		message_notice("left out %zu %s%s", count, what, count == 1 ? "" : "s");
}

int task_list_read(const char *path, struct strlist *tasks, struct error *err)
{
	auto_buffer struct buffer text = { 0 };
	struct parser parser = { .tasks = tasks };

	if (read_text(path, &text, err) < 0)
		return fail_status(err, EXIT_USAGE);
	split_each (line, buffer_text(&text), "\r\n") {
		take_line(&parser, line);
		if (tasks->count && strlen(tasks->items[tasks->count - 1]) > TASK_MAX)
			return fail_usage(err, "task %zu of %s is longer than 64 KiB", tasks->count,
					  path);
	}
	note_left_out(parser.headings, "heading");
	note_left_out(parser.ticked, "ticked task");
	if (tasks->count)
		return 0;
	fail_usage(err, "%s has no task", path);
	return fail_hint(err, "write one on each line");
}

char *task_list_name(const char *task, const char *prefix, size_t number)
{
	auto_buffer struct buffer name = { 0 };

	while (!prefix && *task) {
		size_t len = 0;

		/* A word with other letters is left out whole. */
		while (task[len] && (task[len] & 0x80 || strchr(ALPHANUMERIC "'", task[len])))
			len++;

		auto_free char *word = xstrndup(task, len);
		size_t kept = 0;

		task += MAX(len, 1);
		for (const char *at = word; *at; at++)
			if (*at != '\'')
				word[kept++] =
					(char)(*at >= 'A' && *at <= 'Z' ? *at + 'a' - 'A' : *at);
		word[kept] = '\0';
		if (!kept || word[strspn(word, ALPHANUMERIC)] ||
		    text_matches_any(word, FILLER_WORDS, 0))
			continue;
		if (name.len && name.len + 1 + kept > NAME_WANTED)
			break;
		if (name.len)
			buffer_add_byte(&name, '-');
		buffer_add(&name, word, MIN(kept, NAME_WANTED));
	}
	if (name.len)
		return buffer_take(&name);
	return xasprintf("%.*s-%zu", SESSION_NAME_MAX - 4, prefix ?: "task", number);
}
