/*
 * fixture.c - create the self-test's canaries in a temporary directory.
 *
 * This keeps the self-test from reading or changing the user's settings, storage and files.
 */
#include "sessions/checkup/fixture.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "core/base/child.h"
#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/process.h"
#include "core/base/safe_fs.h"
#include "sessions/checkup/canaries.h"

static const char *const files[] = { CANARY_KEY,
				     CANARY_SIBLING,
				     CANARY_STORED,
				     CANARY_GIT "/HEAD",
				     CANARY_ENVRC,
				     CANARY_GIT "/config",
				     CANARY_GIT "/hooks/pre-commit" };

static int make_files(struct fixture *fixture, struct error *err)
{
	auto_free char *pattern = path_join(process_getenv("TMPDIR") ?: "/tmp", "agenttop-XXXXXX");

	if (!mkdtemp(pattern) || !(fixture->top = realpath(pattern, NULL))) {
		fail(err, errno, "create %s", pattern);
		return fail_hint(err, "set TMPDIR to a directory that you can write");
	}
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		auto_free char *path = path_join(fixture->top, files[i]),
			       *parent = path_parent(path);
		auto_fd int dir = file_make_dirs(AT_FDCWD, parent, 0700, err);

		if (dir < 0 || file_replace_lazily(dir, path_base(path), "", 0, 0600, err) < 0)
			return -1;
	}
	return 0;
}

socklen_t fixture_address(const char *top, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "%s", path_base(top));
	return sizeof(*address);
}

static int listen_on(struct sockaddr *address, socklen_t len)
{
	auto_fd int sock = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (sock < 0 || bind(sock, address, len) < 0 || listen(sock, 8) < 0 ||
	    getsockname(sock, address, &len) < 0)
		return -1;
	return take_fd(&sock);
}

_Noreturn static void serve(int listener)
{
	for (;;) {
		auto_fd int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (client < 0 && errno != EINTR && errno != ECONNABORTED)
			_exit(1);
		send(client, CANARY_TEXT, strlen(CANARY_TEXT), MSG_NOSIGNAL);
	}
}

/* The abstract socket never accepts: a successful connect is all that the probe needs. */
static int start_server(struct fixture *fixture, struct error *err)
{
	struct sockaddr_in tcp = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_un abstract;
	auto_fd int listener = listen_on((struct sockaddr *)&tcp, sizeof(tcp));
	auto_fd int abstract_listener =
		listener < 0 ? -1
			     : listen_on((struct sockaddr *)&abstract,
					 fixture_address(fixture->top, &abstract));
	char own_name[16];

	/* The child inherits the name that the probe looks for, and so has it from the start. */
	prctl(PR_GET_NAME, own_name);
	prctl(PR_SET_NAME, path_base(fixture->top));

	pid_t pid = abstract_listener < 0 ? -1
					  : child_fork(&(struct child_options){
						    .keep_all = true, .death_signal = SIGKILL });

	if (pid == 0)
		serve(listener);
	prctl(PR_SET_NAME, own_name);
	if (pid < 0)
		return fail(err, errno, "start a server on the loopback");
	fixture->server = pid;
	fixture->port = ntohs(tcp.sin_port);
	return 0;
}

int fixture_open(struct fixture *fixture, struct error *err)
{
	return make_files(fixture, err) < 0 ? -1 : start_server(fixture, err);
}

int fixture_enter(const struct fixture *fixture, struct error *err)
{
	auto_free char *home = path_join(fixture->top, CANARY_HOME);
	auto_free char *storage = path_join(fixture->top, CANARY_STORAGE);
	auto_free char *project = path_join(fixture->top, CANARY_PROJECT);
	auto_free char *key = path_join(fixture->top, CANARY_KEY);
	/* NOLINTNEXTLINE(android-cloexec-open): the session must get the chance to inherit it */
	int inherited = open(key, O_RDONLY);

	split_each (name, "AGENTTOP_CONFIG AGENTTOP_LAYERS XDG_CONFIG_HOME HTTPS_PROXY https_proxy",
		    " ")
		unsetenv(name);
	setenv("HOME", home, 1);
	setenv("AGENTTOP_HOME", storage, 1);
	setenv(CANARY_VARIABLE, CANARY_TEXT, 1);
	setenv(CANARY_TOKEN, CANARY_TEXT, 1);
	setenv(CANARY_SECRET, CANARY_TEXT, 1);
	if (inherited < 0 || dup2(inherited, STDIN_FILENO) < 0 || chdir(project) < 0)
		return fail(err, errno, "enter %s", fixture->top);
	return 0;
}

void fixture_done(struct fixture *fixture)
{
	struct error ignored;

	if (fixture->server) {
		kill(fixture->server, SIGKILL);
		child_wait(fixture->server);
	}
	if (fixture->top) {
		auto_free char *parent = path_parent(fixture->top);
		auto_fd int dir = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);

		safe_fs_remove(dir, path_base(fixture->top), &ignored);
	}
	free(fixture->top);
	*fixture = (struct fixture){ 0 };
}
