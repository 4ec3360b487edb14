/* web_address.h - parse an http or https address that a session asks to open. */
#pragma once

#include "sessions/network/net_rule.h"

#define WEB_ADDRESS_MAX 2048

struct web_address {
	bool tls, is_loopback;
	char host[HOST_SIZE];
	int port;
	size_t path_at;    /* where its path, query and fragment begin */
	int callback_port; /* the loopback port in its redirect_uri, or 0 */
	bool is_oauth;     /* an OAuth request over TLS, with such a callback */
	bool is_sign_in;   /* one whose path also ends as those of sign-ins do */
};

/* `len` bytes as printable ASCII, by percent-encoding; NULL if they hold a control character. */
char *web_address_encode(const char *bytes, size_t len);
/* Takes only what `web_address_encode` leaves as it is. */
bool web_address_parse(const char *text, struct web_address *address);
/* Whether it is the address `page` with a query. */
bool web_address_is_page(const char *text, const char *page);
/* A loopback address, moved to another port of this machine. */
char *web_address_at_port(const char *text, const struct web_address *address, int port);
