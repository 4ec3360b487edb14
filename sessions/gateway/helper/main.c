/* main.c - agenttop-gateway, which a keeper starts to proxy its session's network. */
#include <malloc.h>
#include <signal.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "sessions/gateway/helper/confinement.h"
#include "sessions/gateway/helper/gateway.h"
#include "sessions/gateway/helper/tls/tls_ca.h"
#include "sessions/gateway/helper/tls/tls_store.h"

/* Does not return. A session may have written the files, so they are parsed under confinement. */
static void print_certificates(char **paths, int count, bool for_java)
{
	struct buffer *files = xcalloc(count + 1, sizeof(*files)), der = { 0 }, out = { 0 };
	struct error err;

	for (int i = 0; i < count; i++)
		if (file_read(AT_FDCWD, paths[i], CA_BUNDLE_MAX, &files[i], &err) < 0)
			_exit(message_error(&err));
	OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL);
	if (confinement_enter(&err) < 0)
		_exit(message_error(&err));
	for (int i = 0; i < count; i++) {
		size_t before = der.len;

		tls_store_read(&files[i], &der);
		if (der.len == before && !for_java)
			message_warning(
				"found no certificate in %s: save them as PEM, and name that "
				"file in $SSL_CERT_FILE",
				paths[i]);
	}
	(for_java ? tls_store_write_java : tls_store_write_pem)(&der, &out);
	_exit(fd_write_all(STDOUT_FILENO, buffer_text(&out), out.len) < 0);
}

int main(int argc, char **argv)
{
	struct error err;
	struct stat keeper;

	if (argc == 2 && text_equal(argv[1], GATEWAY_CREATE_CA))
		return tls_ca_create(&err) < 0 ? message_error(&err) : 0;
	if (argc > 1 &&
	    (text_equal(argv[1], GATEWAY_PRINT_PEM) || text_equal(argv[1], GATEWAY_PRINT_JKS)))
		print_certificates(argv + 2, argc - 2, text_equal(argv[1], GATEWAY_PRINT_JKS));
	if (fstat(GATEWAY_FD_KEEPER, &keeper) < 0 || !S_ISSOCK(keeper.st_mode)) {
		fail_usage(&err, GATEWAY_HELPER " is started by agenttop, not by hand");
		return message_error(&err);
	}
	signal(SIGPIPE, SIG_IGN);
	process_raise_file_limit();
	/* A busy connection frees its buffers whenever it waits, and would fault them in again. */
	mallopt(M_TRIM_THRESHOLD, 1 << 20);
	gateway_run(&err);

	auto_json cJSON *cause = frame_put_error(&err);

	frame_send_json(GATEWAY_FD_KEEPER, GATEWAY_FATAL, cause, &err);
	return 1;
}
