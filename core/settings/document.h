/*
 * document.h - a JSON file that a person wrote: settings, a profile, a theme, a layer.
 *
 * Reads any Unicode encoding and line ending, comments and trailing commas. A file with nothing
 * in it is an empty object. Every error starts with "FILE:LINE: ".
 */
#pragma once

#include "core/base/json.h"
#include "core/settings/encoding.h"

#define DOCUMENT_SIZE_MAX ((size_t)1 << 20)
#define DOCUMENT_DEPTH_MAX 64

/* Where a value stands, as offsets into the document's text. */
struct span {
	const cJSON *item;
	size_t key; /* of its name; `start` when it has none */
	size_t start, end;
	size_t comma; /* of the comma that follows it, or 0 */
};

/* All zeroes is ready for use. Needs `document_done` after a failure too. */
struct document {
	cJSON *root; /* always an object, its strings valid UTF-8, its keys distinct */
	char *name;
	struct buffer text; /* the file as UTF-8 */
	struct encoding encoding;
	struct span *spans;
	size_t span_count;
};

int document_parse(struct document *doc, const char *name, const char *bytes, size_t len,
		   struct error *err);
/* For the user's own files: follows links. A missing one fails with ENOENT in `err->code`. */
int document_load(struct document *doc, const char *path, struct error *err);
void document_done(struct document *doc);

#define auto_document __attribute__((cleanup(document_done)))

/* NULL for the root of a file with nothing in it. */
const struct span *document_span(const struct document *doc, const cJSON *item);
size_t document_line(const struct document *doc, const cJSON *item);
/* Prefixes an error that is already set with the place of `item`, and returns -1. */
int document_blame(const struct document *doc, const cJSON *item, struct error *err);
