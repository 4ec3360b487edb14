/* hello.h - the server name that a TLS client asks for. */
#pragma once

#include "sessions/gateway/rule.h"

/* The most bytes that may come before a ClientHello is whole. */
#define HELLO_MAX 32768

enum hello_result {
	HELLO_INCOMPLETE,
	HELLO_MALFORMED, /* not TLS, too long, or open to two readings */
	HELLO_WHOLE,
};

/* Reads the start of a connection. With HELLO_WHOLE, `host` is the name, or empty if none is given.
 */
enum hello_result hello_parse(const uint8_t *bytes, size_t len, char host[HOST_SIZE]);
