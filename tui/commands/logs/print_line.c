/* print_line.c - print one line of a log with its time and its session's name, or as JSON. */
#include <string.h>

#include "core/base/json_escape.h"
#include "core/base/units.h"
#include "tui/commands/logs/logs.h"

static void add_time(const struct logs_options *options, int64_t time_ms, struct buffer *out)
{
	if (!options->timestamps)
		return;
	buffer_add_text(out, units_timestamp(time_ms).text);
	buffer_add_byte(out, ' ');
}

static void add_named(const struct logs_options *options, const struct printed_line *line,
		      size_t len, struct buffer *out)
{
	add_time(options, line->time_ms, out);
	buffer_printf(out, "%-*s | ", options->name_len, line->name);
	buffer_add(out, line->text, len);
	/* Its colour must not reach another session's line. */
	if (memchr(line->text, '\033', len))
		buffer_add_text(out, "\033[m");
	buffer_add_byte(out, '\n');
}

static void add_json(const struct printed_line *line, size_t len, struct buffer *out)
{
	buffer_add_text(out, "{\"name\":\"");
	json_escape(out, line->name, strlen(line->name));
	buffer_printf(out, "\",\"time\":\"%s\",\"stream\":\"%s\",\"text\":\"",
		      units_timestamp(line->time_ms).text, stream_names[line->stream]);
	json_escape(out, line->text, len);
	buffer_add_text(out, "\"}\n");
}

void print_line(const struct logs_options *options, const struct printed_line *line,
		struct buffer *out)
{
	auto_buffer struct buffer whole = { 0 };
	size_t len = line->len - (line->len && line->text[line->len - 1] == '\n');

	if (!options->merged) {
		add_time(options, line->time_ms, out);
		buffer_add(out, line->text, line->len);
	} else if (options->json) {
		add_json(line, len, &whole);
		merge_add_line(STDOUT_FILENO, line->time_ms, &whole, out);
	} else {
		add_named(options, line, len, &whole);
		merge_add_line(line->fd, line->time_ms, &whole, out);
	}
}
