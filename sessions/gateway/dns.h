/* dns.h - the little of DNS that a resolver which forwards nothing needs. */
#pragma once

#include "sessions/gateway/rule.h"

/* No reply is longer, and no more of a query is looked at. */
#define DNS_MESSAGE_MAX 512

enum dns_code {
	DNS_OK = 0,
	DNS_MALFORMED = 1,
	DNS_FAILED = 2,
	DNS_NO_SUCH_NAME = 3,
	DNS_NOT_IMPLEMENTED = 4,
};

struct dns_query {
	enum dns_code code; /* what to answer; the rest counts only with DNS_OK */
	char host[HOST_SIZE];
	bool wants_address; /* it asks for an A record */
	size_t len;         /* of the header and the question, which a reply repeats */
};

/* Returns false for bytes that deserve no reply. */
bool dns_parse(const uint8_t *bytes, size_t len, struct dns_query *query);

/* Turns any query into a "server failure" of the same length. False if it deserves no reply. */
bool dns_fail(uint8_t *message, size_t len);

/* Turns the parsed query in `message` into its reply. `address` is in host order; 0 is none. */
size_t dns_reply(uint8_t message[DNS_MESSAGE_MAX], const struct dns_query *query, uint32_t address);
