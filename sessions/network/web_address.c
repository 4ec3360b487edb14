/*
 * web_address.c - parse an http or https address. The text is untrusted.
 *
 * A browser must reach the host that we read and that a person sees. So what parsers disagree on is
 * refused: a user name, an escape in the host, and numbers other than a dotted quad.
 */
#include "sessions/network/web_address.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "core/base/text.h"
#include "sessions/network/address.h"

#define DIGITS "0123456789"
#define SIGN_IN_PATHS "*/auth */authorize */login"

static bool needs_escape(unsigned char byte)
{
	return byte <= ' ' || byte >= 0x7f || strchr("\"<>\\`", byte);
}

static bool is_encoded(const char *text)
{
	while (!needs_escape((unsigned char)*text))
		text++;
	return !*text;
}

char *web_address_encode(const char *bytes, size_t len)
{
	auto_buffer struct buffer text = { 0 };

	for (size_t i = 0; i < len; i++) {
		unsigned char byte = (unsigned char)bytes[i];

		if (byte < ' ' || byte == 0x7f)
			return NULL;
		if (needs_escape(byte))
			buffer_printf(&text, "%%%02X", byte);
		else
			buffer_add_byte(&text, bytes[i]);
	}
	return xstrdup(buffer_text(&text));
}

static bool parse_host(const char *bytes, size_t len, struct web_address *address)
{
	bool bracketed = len > 2 && bytes[0] == '[' && bytes[len - 1] == ']';
	auto_free char *host = bracketed ? xstrndup(bytes + 1, len - 2) : xstrndup(bytes, len);
	struct address number;

	if (bracketed != !!strchr(host, ':'))
		return false;
	if (address_parse(host, &number)) {
		struct address_text text = address_format(&number);

		memcpy(address->host, text.text, sizeof(text.text));
		address->is_loopback = address_is_loopback(&number) ||
				       text_matches_any(text.text, "0.0.0.0 ::", 0);
		return true;
	}
	if (bracketed || !net_rule_normalize_host(bytes, len, address->host))
		return false;
	address->is_loopback = text_matches_any(address->host, "localhost *.localhost", 0);

	const char *dot = strrchr(address->host, '.'), *last = dot ? dot + 1 : address->host;

	return last[strspn(last, DIGITS)] && !skip_prefix(last, "0x");
}

static bool parse_server(const char *text, struct web_address *address)
{
	*address = (struct web_address){ .tls = strncasecmp(text, "https://", 8) == 0 };
	if (!address->tls && strncasecmp(text, "http://", 7) != 0)
		return false;

	const char *host = strchr(text, '/') + 2, *end = host + strcspn(host, "/?#");
	const char *colon = end[-1] == ']' ? NULL : memrchr(host, ':', end - host);
	long port = colon ? strtol(colon + 1, NULL, 10) : address->tls ? 443 : 80;

	if (port < 1 || port > UINT16_MAX ||
	    (colon && colon + 1 + strspn(colon + 1, DIGITS) != end))
		return false;
	address->port = (int)port;
	address->path_at = end - text;
	return parse_host(host, (colon ?: end) - host, address);
}

static char *decode(const char *value)
{
	auto_buffer struct buffer text = { 0 };

	for (const char *at = value; *at; at++) {
		char byte = *at;

		if (byte == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			byte = (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16);
			at += 2;
		}
		/* It must not end the text early. */
		buffer_add_byte(&text, (char)(byte ?: ' '));
	}
	return xstrdup(buffer_text(&text));
}

static int callback_port_of(const char *value)
{
	auto_free char *text = decode(value);
	struct web_address callback;

	return is_encoded(text) && parse_server(text, &callback) && callback.is_loopback
		       ? callback.port
		       : 0;
}

/* With a second redirect_uri, the server might choose the other. */
static int find_callback_port(const char *query)
{
	int port = 0, count = 0;

	split_each (parameter, query, "&") {
		const char *value = skip_prefix(parameter, "redirect_uri=");

		if (value && !count++)
			port = callback_port_of(value);
	}
	return count == 1 ? port : 0;
}

/*
 * Whether the server reads the redirect_uri that we read, and shows the person a page. A request
 * object overrides the query, and with prompt=none an earlier consent would be used unseen.
 */
static bool is_plain_request(const char *query)
{
	split_each (parameter, query, "&") {
		auto_free char *plain = decode(parameter);

		if (parameter[strcspn(parameter, "%=")] == '%' || strchr(parameter, ';') ||
		    text_matches_any(plain, "request=* request_uri=* prompt=*none*", FNM_CASEFOLD))
			return false;
	}
	return true;
}

bool web_address_parse(const char *text, struct web_address *address)
{
	if (strlen(text) > WEB_ADDRESS_MAX || !is_encoded(text) || !parse_server(text, address))
		return false;

	const char *rest = text + address->path_at;
	auto_free char *path = xstrndup(rest, strcspn(rest, "#"));
	char *query = strchr(path, '?');

	if (!query)
		return true;
	*query++ = '\0';
	address->callback_port = find_callback_port(query);
	address->is_oauth = address->tls && address->callback_port && is_plain_request(query);
	/* A login host has other pages too, such as a chat that takes a prompt from its query. */
	address->is_sign_in = address->is_oauth && !strchr(path, '%') && !strstr(path, "/.") &&
			      text_matches_any(path, SIGN_IN_PATHS, 0);
	return true;
}

bool web_address_is_page(const char *text, const char *page)
{
	const char *rest = skip_prefix(text, page);

	return rest && *rest == '?';
}

char *web_address_at_port(const char *text, const struct web_address *address, int port)
{
	bool keeps_host = text_matches_any(address->host, "127.0.0.1 *.localhost", 0);

	return xasprintf("%s://%s:%d%s", address->tls ? "https" : "http",
			 keeps_host ? address->host : "localhost", port, text + address->path_at);
}
