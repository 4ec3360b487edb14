/* pattern.c - compile a regular expression, and find the literals that a match must contain. */
#include "tui/model/pattern.h"

#include <string.h>
#include <wctype.h>

#include "core/base/text.h"

static bool has_capital(const char *text)
{
	for (size_t at = 0, len = strlen(text); at < len;) {
		uint32_t c;

		at += text_decode(text + at, len - at, &c);
		if (c == '\\')
			at++;
		else if (iswupper(c))
			return true;
	}
	return false;
}

/* What follows the bracket expression at `text`. */
static const char *skip_brackets(const char *text)
{
	text += 1 + (text[1] == '^');
	for (text += *text == ']'; *text && *text != ']'; text++) {
		const char *end = text[0] == '[' && text[1] && strchr(":.=", text[1])
					  ? strstr(text + 2, (char[]){ text[1], ']', '\0' })
					  : NULL;

		text = end ? end + 1 : text;
	}
	return text + !!*text;
}

/* What follows the atom or operator at `text`. `*character` is the one that it matches, or 0. */
static const char *read_atom(const char *text, uint32_t *character)
{
	int depth = 0;

	do {
		bool escaped = text[0] == '\\' && text[1];
		const char *next = text + escaped;

		next += text_decode(next, strnlen(next, 4), character);
		if (escaped ? !strchr(".[]{}()\\*+?^$|/-", text[1]) : !!strchr(".[{()*+?^$", *text))
			*character = 0;
		depth += (*text == '(') - (*text == ')');
		if (*text == '{')
			next = strchr(text, '}') ? strchr(text, '}') + 1 : next;
		text = *text == '[' ? skip_brackets(text) : next;
	} while (depth > 0 && *text);
	return text;
}

/* Returns false if the bytes of a log would not show that character in a way that can be found. */
static bool extend_literal(struct literal *literal, uint32_t character, bool folds)
{
	auto_buffer struct buffer lower = { 0 }, upper = { 0 };

	/* A space may be a carriage return, which is found only after a prefix. */
	if (!character || character == TEXT_REPLACEMENT || (character == ' ' && !literal->len) ||
	    (character > '~' && MB_CUR_MAX == 1))
		return false;
	text_encode(&lower, folds ? towlower(character) : character);
	text_encode(&upper, folds ? towupper(character) : character);
	if (lower.len != upper.len || literal->len + lower.len > LITERAL_LEN_MAX ||
	    (character != towlower(character) && character != towupper(character)))
		return false;
	for (size_t i = 0; i < lower.len; i++, literal->len++) {
		literal->folds[literal->len] = lower.data[i] ^ upper.data[i];
		literal->bytes[literal->len] = lower.data[i] | upper.data[i];
	}
	return true;
}

/* Takes the longest literal of each top-level alternative. Each must have one. */
static void find_literals(const char *text, bool folds, struct literals *literals)
{
	for (; literals->count < LITERALS_MAX; text++) {
		struct literal *longest = &literals->items[literals->count++], run = { 0 };

		while (*text && *text != '|') {
			uint32_t character;

			text = read_atom(text, &character);

			bool optional = strcspn(text, "*?{") < strspn(text, "*?{+");

			if (optional || !extend_literal(&run, character, folds))
				run.len = 0;
			if (run.len > longest->len)
				*longest = run;
		}
		if (!longest->len)
			break;
		if (!*text)
			return;
	}
	literals->count = 0;
}

int pattern_set(struct pattern *pattern, const char *text, enum pattern_case cases,
		struct error *err)
{
	struct pattern fresh = { .inverted = text[0] == '!' && text[1] };
	bool folds = cases == CASE_IGNORED || (cases == CASE_SMART && !has_capital(text));
	int code = *text ? regcomp(&fresh.compiled, text + fresh.inverted,
				   REG_EXTENDED | (folds ? REG_ICASE : 0))
			 : 0;
	char why[128];

	if (code) {
		regerror(code, &fresh.compiled, why, sizeof(why));
		return fail(err, 0, "bad regular expression: %s", why);
	}
	if (!fresh.inverted)
		find_literals(text, folds, &fresh.literals);
	fresh.text = *text ? xstrdup(text) : NULL;
	pattern_done(pattern);
	*pattern = fresh;
	return 0;
}

void pattern_done(struct pattern *pattern)
{
	if (pattern->text)
		regfree(&pattern->compiled);
	free(pattern->text);
	*pattern = (struct pattern){ 0 };
}

bool pattern_matches(const struct pattern *pattern, const char *line)
{
	return !regexec(&pattern->compiled, line, 0, NULL, 0) != pattern->inverted;
}

bool pattern_next(const struct pattern *pattern, const char *line, size_t *start, size_t *end)
{
	size_t len = strlen(line);

	for (size_t at = *end; pattern->text && !pattern->inverted && at < len;) {
		regmatch_t match = { (regoff_t)at, (regoff_t)len };

		if (regexec(&pattern->compiled, line, 1, &match, REG_STARTEND))
			break;
		*start = match.rm_so;
		*end = match.rm_eo;
		if (*end > *start)
			return true;
		at = *end + 1;
	}
	return false;
}
