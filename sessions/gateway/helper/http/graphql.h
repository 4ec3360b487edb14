/* graphql.h - tell a GraphQL document that only reads from one that may write. */
#pragma once

#include "core/base/strlist.h"

/*
 * Whether no operation in it can be a mutation. Otherwise `fields` gets the names of the first few
 * fields that its mutations call, as far as they can be told.
 */
bool graphql_only_reads(const char *document, struct strlist *fields);
