/* tls.h - OpenSSL connections for TLS interception: server to the session, client upstream. */
#pragma once

#include <ev.h>
#include <openssl/ssl.h>

#include "core/base/buffer.h"
#include "core/base/strlist.h"
#include "sessions/gateway/helper/tls/tls_ca.h"

/* Starts zeroed, and lasts as long as the process. */
struct tls {
	struct tls_ca ca;
	EVP_PKEY *key; /* shared by all issued certificates */
	SSL_CTX *server, *client;
	struct buffer roots; /* slow to parse, so kept as PEM until a host is intercepted */
};

/* `ca` is the certificate authority's directory; `roots` are files of trusted certificates. */
int tls_init(struct tls *tls, const char *ca, const struct strlist *roots, struct error *err);

/* Neither reads a file or begins the handshake. Both return NULL if OpenSSL fails. */
SSL *tls_accept(struct tls *tls, int client, const char *host);
SSL *tls_connect(struct tls *tls, int upstream, const char *host);

/* A non-blocking socket, with or without TLS. */
struct tls_stream {
	int fd;
	SSL *ssl;        /* or NULL */
	int wait_events; /* the calls below add EV_READ or EV_WRITE when they would block */
	bool is_shut_down;
	bool read_failed; /* OpenSSL reports a fatal alert once, and then a clean end */
};

/* These return TLS_STREAM_AGAIN if they would block, and TLS_STREAM_FAILED on a fatal error. */
enum {
	TLS_STREAM_AGAIN = -1,
	TLS_STREAM_FAILED = -2
};

/* 0 once the stream is ready for use. */
int tls_stream_handshake(struct tls_stream *stream, struct error *err);
/* Returns the bytes added to `in`; 0 at EOF. */
ssize_t tls_stream_read(struct tls_stream *stream, struct buffer *in);
/* Returns the bytes consumed from `out`. */
ssize_t tls_stream_write(struct tls_stream *stream, struct buffer *out);

/* Half-closes and sets `is_shut_down`, unless it would block. `clean` sends a close_notify. */
void tls_stream_shutdown(struct tls_stream *stream, bool clean);
void tls_stream_done(struct tls_stream *stream);
