/*
 * own_keys.c - recognise credentials in a request's headers and query by their names. No I/O.
 *
 * Such a value must be a placeholder and nothing else, since a server that gets two credentials may
 * use either.
 */
#include "sessions/gateway/helper/http/own_keys.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/base64.h"
#include "core/base/text.h"
#include "core/base/token_scan.h"
#include "sessions/network/url_path.h"

#define HEADERS                                                                                    \
	"*authorization* *authentication* auth *[-_]auth auth[-_]* *[-_]auth[-_]* *key *token "    \
	"*secret* *passw* *credential* *jwt* *signature cookie* *[-_]otp"
#define OTHER_HEADERS "sec-websocket-key *idempotency[-_]key npm-auth-type"
#define PARAMETERS                                                                                 \
	"auth authorization key *api*key *access*key* *subscription*key token *access*token "      \
	"*auth*token *api*token private[-_]token *secret *password *credential jwt sig *signature"
#define SCHEMES "bearer token basic key api-key apikey"
/* What stands beside a token in Basic authorization. */
#define FIXED_PASSWORDS "x-oauth-basic api_token X"
#define USER_MAX 64

/* Some servers take a token as the user's name. */
static bool is_user_name(const char *name)
{
	return strlen(name) <= USER_MAX && !token_scan_has(name, TOKEN_SCAN_TEXT) &&
	       !token_scan_is_random_word(name);
}

static bool is_own_login(const struct strlist *placeholders, const char *encoded)
{
	auto_buffer struct buffer login = { 0 };
	const char *rest = encoded + base64_decode(encoded, &login);
	char *colon = login.len ? strchr(login.data, ':') : NULL;

	if (rest[strspn(rest, "=")] || !colon || strlen(login.data) != login.len)
		return false;
	*colon = 0;

	const char *user = login.data, *password = colon + 1;

	if (strlist_has(placeholders, password))
		return strlist_has(placeholders, user) || is_user_name(user);
	return strlist_has(placeholders, user) &&
	       (!*password || text_matches_any(password, FIXED_PASSWORDS, 0));
}

static bool is_own(const struct strlist *placeholders, const char *value)
{
	auto_free char *scheme = xstrndup(value, strcspn(value, " "));
	const char *rest = value + strlen(scheme) + strspn(value + strlen(scheme), " ");

	if (!*value || strlist_has(placeholders, value))
		return true;
	return text_matches_any(scheme, SCHEMES, FNM_CASEFOLD) &&
	       (strlist_has(placeholders, rest) ||
		(strcasecmp(scheme, "Basic") == 0 && is_own_login(placeholders, rest)));
}

/* Browsers cannot set a header on a WebSocket, so some services take a key as a subprotocol. */
static bool is_credential(const struct http_field *field)
{
	if (strcasecmp(field->name, "Sec-WebSocket-Protocol") == 0)
		return text_matches_any(field->value, "*key* *token* *bearer*", FNM_CASEFOLD);
	return text_matches_any(field->name, HEADERS, FNM_CASEFOLD) &&
	       !text_matches_any(field->name, OTHER_HEADERS, FNM_CASEFOLD);
}

char *own_keys_find_other(const struct strlist *placeholders, const struct http_head *head)
{
	for (size_t i = 0; i < head->count; i++)
		if (is_credential(&head->fields[i]) && !is_own(placeholders, head->fields[i].value))
			return xstrdup(head->fields[i].name);
	split_each (pair, strchrnul(head->target, '?'), "?&;") {
		auto_buffer struct buffer name = { 0 };
		const char *value = strchrnul(pair, '=');

		url_path_decode(pair, value - pair, &name);
		buffer_truncate(&name, strcspn(buffer_text(&name), "["));
		if (*value && text_matches_any(buffer_text(&name), PARAMETERS, FNM_CASEFOLD) &&
		    !is_own(placeholders, value + 1))
			return buffer_take(&name);
	}
	return NULL;
}
