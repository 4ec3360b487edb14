/*
 * tls.c - the OpenSSL contexts for TLS interception, and non-blocking I/O with or without TLS.
 *
 * Both contexts offer only HTTP/1.1 in ALPN. TLS session resumption is off on both sides, so every
 * upstream connection is fully verified.
 */
#include "sessions/gateway/helper/tls/tls.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "sessions/credentials/ca_bundle.h"

#define READ_SIZE 65536

static const unsigned char protocols[] = "\x08http/1.1";

static int on_alpn_select(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_len,
			  const unsigned char *offered, unsigned len, void *unused)
{
	int result = SSL_select_next_proto((unsigned char **)chosen, chosen_len, protocols,
					   sizeof(protocols) - 1, offered, len);

	return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context)
		return NULL;
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS |
					  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	return context;
}

int tls_init(struct tls *tls, const char *ca, const struct strlist *roots, struct error *err)
{
	if (tls_ca_load(&tls->ca, ca, err) < 0)
		return -1;
	/* Without roots, intercepted servers fail verification; other hosts still work. */
	strlist_each (path, roots) {
		file_read(AT_FDCWD, path, CA_BUNDLE_MAX, &tls->roots, err);
		buffer_add_byte(&tls->roots, '\n');
	}
	tls->key = tls_ca_new_key();
	tls->server = new_context(TLS_server_method());
	tls->client = new_context(TLS_client_method());
	if (!tls->key || !tls->server || !tls->client ||
	    SSL_CTX_set_alpn_protos(tls->client, protocols, sizeof(protocols) - 1) != 0)
		return fail(err, 0, "OpenSSL cannot set up TLS");
	/* A client may half-close its socket and still read. */
	SSL_CTX_set_options(tls->server, SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_alpn_select_cb(tls->server, on_alpn_select, NULL);
	SSL_CTX_set_verify(tls->client, SSL_VERIFY_PEER, NULL);
	/* Otherwise each record takes two reads. A stream waits only once OpenSSL has no more. */
	SSL_CTX_set_read_ahead(tls->client, 1);
	SSL_CTX_set_default_read_buffer_len(tls->client, READ_SIZE);
	return 0;
}

static SSL *keep_if(bool ready, SSL *ssl, void (*set_role)(SSL *ssl))
{
	if (ready)
		set_role(ssl);
	else
		SSL_free(take_ptr(&ssl));
	return ssl;
}

SSL *tls_accept(struct tls *tls, int client, const char *host)
{
	X509 *certificate = tls_ca_issue(&tls->ca, tls->key, host);
	SSL *ssl = SSL_new(tls->server);
	bool ready = ssl && certificate && SSL_set_fd(ssl, client) &&
		     SSL_use_cert_and_key(ssl, certificate, tls->key, NULL, 1);

	X509_free(certificate);
	return keep_if(ready, ssl, SSL_set_accept_state);
}

/* A certificate that cannot be parsed is skipped, which can only reduce trust. */
static void parse_roots(struct tls *tls)
{
	BIO *text = BIO_new_mem_buf(tls->roots.data, (int)tls->roots.len);

	while (text && !BIO_eof(text)) {
		X509 *root = PEM_read_bio_X509_AUX(text, NULL, NULL, "");

		if (root)
			X509_STORE_add_cert(SSL_CTX_get_cert_store(tls->client), root);
		X509_free(root);
	}
	ERR_clear_error();
	BIO_free(text);
	buffer_done(&tls->roots);
}

static bool expect_host(SSL *ssl, const char *host)
{
	if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host))
		return true;
	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host);
}

SSL *tls_connect(struct tls *tls, int upstream, const char *host)
{
	if (tls->roots.len)
		parse_roots(tls);

	SSL *ssl = SSL_new(tls->client);
	bool ready = ssl && SSL_set_fd(ssl, upstream) && expect_host(ssl, host);

	return keep_if(ready, ssl, SSL_set_connect_state);
}

static int would_block(struct tls_stream *stream, int events)
{
	stream->wait_events |= events;
	return TLS_STREAM_AGAIN;
}

static ssize_t socket_result(struct tls_stream *stream, ssize_t result, int events)
{
	if (result >= 0)
		return result;
	return errno == EAGAIN || errno == EINTR ? would_block(stream, events) : TLS_STREAM_FAILED;
}

/* OpenSSL's error queue must have been empty before the call that returned `result`. */
static int ssl_result(struct tls_stream *stream, int result)
{
	switch (SSL_get_error(stream->ssl, result)) {
	case SSL_ERROR_NONE:
		return result;
	case SSL_ERROR_ZERO_RETURN:
		return 0;
	case SSL_ERROR_WANT_READ:
		return would_block(stream, EV_READ);
	case SSL_ERROR_WANT_WRITE:
		return would_block(stream, EV_WRITE);
	default:
		return TLS_STREAM_FAILED;
	}
}

int tls_stream_handshake(struct tls_stream *stream, struct error *err)
{
	if (!stream->ssl)
		return 0;
	ERR_clear_error();

	int result = ssl_result(stream, SSL_do_handshake(stream->ssl));
	long verify_result = SSL_get_verify_result(stream->ssl);

	if (result > 0 || result == TLS_STREAM_AGAIN)
		return MIN(result, 0);
	if (verify_result != X509_V_OK)
		fail(err, 0, "its certificate does not verify: %s",
		     X509_verify_cert_error_string(verify_result));
	else
		fail(err, 0, "%s",
		     ERR_reason_error_string(ERR_peek_error()) ?: "connection closed");
	return TLS_STREAM_FAILED;
}

/* Takes the records that were read ahead too. A failure behind them is the next call's result. */
static ssize_t read_records(struct tls_stream *stream, char *room)
{
	int total = 0, n;

	if (stream->read_failed)
		return TLS_STREAM_FAILED;
	do {
		ERR_clear_error();
		n = ssl_result(stream, SSL_read(stream->ssl, room + total, READ_SIZE - total));
		total += MAX(n, 0);
	} while (n > 0 && total < READ_SIZE && SSL_has_pending(stream->ssl));
	stream->read_failed = n == TLS_STREAM_FAILED;
	return total ?: n;
}

ssize_t tls_stream_read(struct tls_stream *stream, struct buffer *in)
{
	char *room = buffer_reserve(in, READ_SIZE);
	ssize_t n;

	if (stream->ssl)
		n = read_records(stream, room);
	else
		n = socket_result(stream, recv(stream->fd, room, READ_SIZE, 0), EV_READ);
	buffer_commit(in, MAX(n, 0));
	return n;
}

static void set_cork(int fd, int on)
{
	setsockopt(fd, IPPROTO_TCP, TCP_CORK, &on, sizeof(on));
}

/* OpenSSL writes each record by itself. Corked, several leave as one segment. */
static ssize_t write_records(struct tls_stream *stream, const char *data, int len)
{
	bool corks = len > SSL3_RT_MAX_PLAIN_LENGTH;
	int total = 0, n;

	if (corks)
		set_cork(stream->fd, 1);
	do {
		ERR_clear_error();
		n = ssl_result(stream, SSL_write(stream->ssl, data + total, len - total));
		total += MAX(n, 0);
	} while (n > 0 && total < len);
	if (corks)
		set_cork(stream->fd, 0);
	return total ?: n;
}

ssize_t tls_stream_write(struct tls_stream *stream, struct buffer *out)
{
	ssize_t n;

	if (stream->ssl)
		n = write_records(stream, out->data, (int)out->len);
	else
		n = socket_result(stream, send(stream->fd, out->data, out->len, MSG_NOSIGNAL),
				  EV_WRITE);
	buffer_consume(out, MAX(n, 0));
	return n ?: TLS_STREAM_FAILED;
}

void tls_stream_shutdown(struct tls_stream *stream, bool clean)
{
	if (stream->ssl && clean) {
		ERR_clear_error();
		if (SSL_shutdown(stream->ssl) < 0 && ssl_result(stream, -1) == TLS_STREAM_AGAIN)
			return;
	}
	shutdown(stream->fd, SHUT_WR);
	stream->is_shut_down = true;
}

void tls_stream_done(struct tls_stream *stream)
{
	SSL_free(take_ptr(&stream->ssl));
	drop_fd(&stream->fd);
}
