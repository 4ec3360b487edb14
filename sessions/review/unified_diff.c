/*
 * unified_diff.c - parse git's patch, in linear time.
 *
 * The patch may come from a session or another machine, and may be cut anywhere. Each line of a
 * hunk starts with a sign, so a file's content cannot pass for a heading.
 */
#include "sessions/review/unified_diff.h"

#include <string.h>

#include "core/base/sha256.h"
#include "core/base/text.h"

#define NUMBER_MAX 999999999
/* How many lines of the other side are tried as a line's partner, and how much of each. */
#define CANDIDATES_MAX 8
#define COMPARED_MAX 256

struct parser {
	struct unified_diff *diff;
	struct diff_file *file;
	int old, new; /* the next numbers in the hunk */
};

/* Undoes git's C-style quoting. */
static char *unquote(const char *text)
{
	static const char letters[] = "abtnvfr";
	struct buffer out = { 0 };

	if (*text != '"')
		return xstrdup(text);
	for (text++; *text && *text != '"'; text++) {
		if (*text != '\\' || !text[1]) {
			buffer_add_byte(&out, *text);
		} else if (strspn(++text, "01234567") >= 3) {
			int byte = (text[0] - '0') << 6 | (text[1] - '0') << 3 | (text[2] - '0');

			buffer_add_byte(&out, (char)(byte & 0xff ?: '?'));
			text += 2;
		} else {
			const char *letter = strchr(letters, *text);

			buffer_add_byte(&out, (char)(letter ? '\a' + (letter - letters) : *text));
		}
	}
	return buffer_take(&out);
}

/* PATH of "diff --git a/PATH b/PATH". Any other heading stays whole. */
static char *path_of(const char *line)
{
	const char *names = skip_prefix(line, "diff --git ") ?: "";
	size_t half = strlen(names) / 2;

	if (names[half] != ' ')
		return xstrdup(line);

	auto_free char *first = xstrndup(names, half);
	auto_free char *old = unquote(first), *new = unquote(names + half + 1);
	const char *path = skip_prefix(new, "b/");

	return xstrdup(path && text_equal(path, skip_prefix(old, "a/")) ? path : line);
}

static struct diff_line *add_line(struct parser *parser, const char *text, enum diff_line_kind kind)
{
	struct unified_diff *diff = parser->diff;
	struct diff_line *line = array_push(diff->lines, diff->line_count);
	bool in_hunk = parser->file && parser->file->hunks;

	*line = (struct diff_line){ text, kind, diff->file_count - 1,
				    in_hunk ? diff->hunk_count - 1 : -1, .partner = -1 };
	if (parser->file)
		parser->file->lines++;
	return line;
}

static void begin_file(struct parser *parser, const char *text)
{
	struct unified_diff *diff = parser->diff;

	parser->file = array_push(diff->files, diff->file_count);
	*parser->file = (struct diff_file){ path_of(text), .line = diff->line_count,
					    .hunk = diff->hunk_count };
	add_line(parser, text, DIFF_FILE);
}

static int number_after(const char *text, char sign)
{
	const char *at = strchr(text, sign);
	unsigned long number = at ? strtoul(at + 1, NULL, 10) : 0;

	return (int)MIN(number, NUMBER_MAX);
}

static void begin_hunk(struct parser *parser, const char *text)
{
	struct unified_diff *diff = parser->diff;

	*array_push(diff->hunks, diff->hunk_count) = diff->line_count;
	parser->file->hunks++;
	parser->old = number_after(text, '-');
	parser->new = number_after(text, '+');
	add_line(parser, text, DIFF_HUNK);
}

static void add_hunk_line(struct parser *parser, const char *text)
{
	struct diff_line *line = add_line(parser, text,
					  *text == '+'   ? DIFF_ADDED
					  : *text == '-' ? DIFF_REMOVED
					  : *text == ' ' ? DIFF_CONTEXT
							 : DIFF_DETAIL);

	if (line->kind == DIFF_CONTEXT || line->kind == DIFF_REMOVED)
		line->old = parser->old++;
	if (line->kind == DIFF_CONTEXT || line->kind == DIFF_ADDED)
		line->new = parser->new ++;
	parser->file->added += line->kind == DIFF_ADDED;
	parser->file->removed += line->kind == DIFF_REMOVED;
	parser->diff->last_number = MAX(parser->diff->last_number, MAX(line->old, line->new));
}

static void set_path(char **path, const char *quoted)
{
	free(*path);
	*path = unquote(quoted);
}

/* Returns whether the line says more than the members of `file` do. */
static bool read_detail(struct diff_file *file, const char *text)
{
	const char *rest;

	if ((rest = skip_prefix(text, "index "))) {
		const char *end = strchrnul(rest, ' ');

		free(file->ids);
		file->ids = xstrndup(rest, end - rest);
		file->mode = *end ? end + 1 : file->mode;
	} else if ((rest = skip_prefix(text, "new file mode "))) {
		file->created = true;
		file->mode = rest;
		return !text_equal(rest, "100644");
	} else if ((rest = skip_prefix(text, "new mode "))) {
		file->mode = rest;
		return true;
	} else if (skip_prefix(text, "deleted file mode ")) {
		file->deleted = true;
	} else if ((rest = skip_prefix(text, "rename from "))) {
		set_path(&file->old_path, rest);
	} else if ((rest = skip_prefix(text, "rename to "))) {
		set_path(&file->path, rest);
	} else if (skip_prefix(text, "Binary files ")) {
		file->binary = true;
	} else {
		return !skip_prefix(text, "--- ") && !skip_prefix(text, "+++ ") &&
		       !skip_prefix(text, "similarity index ");
	}
	return false;
}

/* The bytes that two lines share at their start and end, after the indentation. */
static size_t likeness(const char *a, const char *b)
{
	a += 1 + strspn(a + 1, " \t");
	b += 1 + strspn(b + 1, " \t");

	size_t a_len = strnlen(a, COMPARED_MAX), b_len = strnlen(b, COMPARED_MAX);
	size_t most = MIN(a_len, b_len), start = 0, end = 0;

	while (start < most && a[start] == b[start])
		start++;
	while (start + end < most && a[a_len - 1 - end] == b[b_len - 1 - end])
		end++;
	return start + end;
}

/* Gives each line of the shorter run the most alike of the longer one, keeping their order. */
static void pair_runs(struct diff_line *lines, int few, int few_end, int many, int many_end)
{
	for (; few < few_end; few++) {
		int last = MIN(many_end - (few_end - few), many + CANDIDATES_MAX - 1), best = many;
		size_t most = 0;

		for (int i = many; last > many && i <= last; i++) {
			size_t shared = likeness(lines[few].text, lines[i].text);

			best = shared > most ? i : best;
			most = MAX(most, shared);
		}
		lines[few].partner = best;
		lines[best].partner = few;
		many = best + 1;
	}
}

static int skip_run(const struct unified_diff *diff, int at, enum diff_line_kind kind)
{
	while (at < diff->line_count && diff->lines[at].kind == kind)
		at++;
	return at;
}

static void pair_lines(struct unified_diff *diff)
{
	for (int old = 0; old < diff->line_count;) {
		int old_end = skip_run(diff, old, DIFF_REMOVED);
		int new = skip_run(diff, old_end, DIFF_DETAIL);
		int new_end = skip_run(diff, new, DIFF_ADDED);

		if (old_end - old <= new_end - new)
			pair_runs(diff->lines, old, old_end, new, new_end);
		else
			pair_runs(diff->lines, new, new_end, old, old_end);
		old = MAX(new_end, old + 1);
	}
}

void unified_diff_parse(struct unified_diff *diff, struct buffer *patch)
{
	struct parser parser = { .diff = diff };

	unified_diff_done(diff);
	diff->text = *patch;
	*patch = (struct buffer){ 0 };
	/* A file's own colours could hide a line, and a NUL all that follows it. */
	for (size_t i = 0; i < diff->text.len; i++)
		if (!diff->text.data[i] || diff->text.data[i] == '\033')
			diff->text.data[i] = '?';
	for (char *rest = diff->text.data; rest && *rest;) {
		const char *text = strsep(&rest, "\n");

		if (skip_prefix(text, "diff "))
			begin_file(&parser, text);
		else if (!parser.file)
			add_line(&parser, text, DIFF_TEXT);
		else if (skip_prefix(text, "@@"))
			begin_hunk(&parser, text);
		else if (parser.file->hunks)
			add_hunk_line(&parser, text);
		else if (read_detail(parser.file, text))
			add_line(&parser, text, DIFF_DETAIL);
	}
	pair_lines(diff);
}

void unified_diff_done(struct unified_diff *diff)
{
	for (int i = 0; i < diff->file_count; i++) {
		free(diff->files[i].path);
		free(diff->files[i].old_path);
		free(diff->files[i].ids);
	}
	buffer_done(&diff->text);
	free(diff->lines);
	free(diff->files);
	free(diff->hunks);
	*diff = (struct unified_diff){ 0 };
}

const struct diff_file *unified_diff_find(const struct unified_diff *diff, const char *path)
{
	for (int i = 0; i < diff->file_count; i++)
		if (text_equal(diff->files[i].path, path))
			return &diff->files[i];
	return NULL;
}

char *unified_diff_file_version(const struct unified_diff *diff, const struct diff_file *file)
{
	if (file + 1 < diff->files + diff->file_count && text_equal(file[1].path, file->path))
		file++;

	const char *dot = strrchr(file->ids ?: "", '.');

	return xasprintf("%s %s", dot ? dot + 1 : file->old_path ?: "", file->mode ?: "");
}

char *unified_diff_version(const struct unified_diff *diff)
{
	auto_buffer struct buffer all = { 0 };
	char hash[SHA256_HEX_SIZE];

	for (int i = 0; i < diff->file_count; i++) {
		auto_free char *version = unified_diff_file_version(diff, &diff->files[i]);

		buffer_add(&all, diff->files[i].path, strlen(diff->files[i].path) + 1);
		buffer_add(&all, version, strlen(version) + 1);
	}
	sha256_hex(buffer_text(&all), all.len, hash);
	return xstrdup(hash);
}

char *unified_diff_name_hunk(const struct unified_diff *diff, const struct diff_file *file,
			     int hunk)
{
	const char *ranges =
		hunk < 0 ? "all" : skip_prefix(diff->lines[diff->hunks[hunk]].text, "@@ ") ?: "";
	const char *end = strstr(ranges, " @@") ?: strchr(ranges, '\0');

	return xasprintf("%s %.*s %s", file->ids ?: "..", (int)(end - ranges), ranges, file->path);
}
