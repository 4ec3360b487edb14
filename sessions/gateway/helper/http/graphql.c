/*
 * graphql.c - find the mutations in an untrusted GraphQL document. No I/O.
 *
 * A mutation needs its keyword outside every bracket, string and comment. Where servers could
 * disagree about the end of one of those, the document counts as a write.
 */
#include "sessions/gateway/helper/http/graphql.h"

#include <string.h>

#include "core/base/text.h"

#define KEYWORD "mutation"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define IGNORED " \t\r\n,"
#define PUNCTUATION "!$&.:=@|+-"
#define FIELDS_MAX 6
#define SHOWN_NAME_MAX 40
/* Stands for fields that are not listed. */
#define MORE "…"

struct scan {
	int braces, others; /* how many are open: {, and ( or [ */
	bool in_mutation, writes;
	struct strlist *fields;
};

/* Each returns what follows the token at `at`, or NULL if it is doubtful. */

static const char *skip_string(const char *at)
{
	if (skip_prefix(at, "\"\"\""))
		return NULL;
	for (at++; *at != '"'; at++) {
		at += *at == '\\';
		if ((unsigned char)*at < ' ')
			return NULL;
	}
	return at + 1;
}

static const char *skip_comment(const char *at)
{
	for (; *at && *at != '\n' && !skip_prefix(at, "\r\n"); at++)
		if ((*at < ' ' || *at > '~') && *at != '\t')
			return NULL;
	return at;
}

static void add_field(struct scan *scan, const char *name)
{
	if (scan->in_mutation && scan->braces == 1 && !scan->others)
		strlist_add_once(scan->fields, scan->fields->count < FIELDS_MAX ? name : MORE);
}

static const char *read_name(struct scan *scan, const char *at)
{
	size_t len = strspn(at, NAME_CHARACTERS);
	auto_free char *name = xstrndup(at, MIN(len, SHOWN_NAME_MAX));
	bool is_alias = at[len + strspn(at + len, IGNORED)] == ':';

	/* A number may run into the keyword. */
	if (!scan->braces && !scan->others &&
	    text_equal(name + strspn(name, "0123456789"), KEYWORD))
		scan->in_mutation = scan->writes = true;
	else if (!is_alias)
		add_field(scan, name);
	return at + len;
}

static const char *read_bracket(struct scan *scan, const char *at)
{
	int *open = *at == '{' || *at == '}' ? &scan->braces : &scan->others;

	*open += strchr("{([", *at) ? 1 : -1;
	if (*at == '}' && !scan->braces && !scan->others)
		scan->in_mutation = false;
	return *open < 0 ? NULL : at + 1;
}

static const char *read_token(struct scan *scan, const char *at)
{
	if (*at == '"')
		return skip_string(at);
	if (*at == '#')
		return skip_comment(at);
	if (strchr(NAME_CHARACTERS, *at))
		return read_name(scan, at);
	if (strchr("{}()[]", *at))
		return read_bracket(scan, at);
	if (*at == '.')
		add_field(scan, MORE);
	return strchr(IGNORED PUNCTUATION, *at) ? at + 1 : NULL;
}

bool graphql_only_reads(const char *document, struct strlist *fields)
{
	struct scan scan = { .fields = fields };
	const char *at = document;

	if (!strstr(document, KEYWORD))
		return true;
	while (at && *at)
		at = read_token(&scan, at);
	if (!at && fields->count)
		strlist_add_once(fields, MORE);
	return at && !scan.writes && !scan.braces && !scan.others;
}
