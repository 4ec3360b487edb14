/* own_keys.h - find a credential in a request that is not one of the session's placeholders. */
#pragma once

#include "core/base/strlist.h"
#include "sessions/gateway/helper/http/http_parse.h"

/* The allocated name of the header or query parameter that has one, or NULL. */
char *own_keys_find_other(const struct strlist *placeholders, const struct http_head *head);
