/*
 * document.h - another program's settings file, as a tree.
 *
 * Its name gives its format: *.toml, *.env (NAME=VALUE lines), or else JSON, which may have
 * comments. The root is always an object.
 */
#pragma once

#include "core/base/json.h"

/* Claude Code keeps its history in the file that lists its MCP servers. */
#define DOCUMENT_SIZE_MAX ((size_t)32 << 20)

/* Whether the name says that it has one of these formats. */
bool document_has_format(const char *name);

cJSON *document_parse(const char *name, const char *bytes, size_t len, struct error *err);
char *document_format(const char *name, const cJSON *root);
