/* port_tunnel.c - run ssh to forward one local port. */
#include "tui/remote/port_tunnel.h"

#include <signal.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/exec/host_command.h"
#include "core/storage/storage.h"
#include "sessions/network/address.h"

#define CONTROL_TIMEOUT_MS 10000

/* With "localhost" on the left, ssh would be content with one of its two addresses. */
static char *forward_option(const struct port_tunnel *tunnel)
{
	return xasprintf("-L127.0.0.1:%d:localhost:%d", tunnel->local_port, tunnel->remote_port);
}

static bool tell_master(const struct port_tunnel *tunnel, const char *command)
{
	auto_free char *directory = storage_path(STORAGE_STATE, SSH_CONTROL_DIR);
	auto_free char *forward = forward_option(tunnel);
	auto_subprocess_result struct subprocess_result result = { 0 };
	struct host_command ssh = {
		(const char *[]){ "ssh", "-Fnone", "-S", tunnel->route->control, "-O", command,
				  forward, "--", tunnel->route->destination, NULL },
		.directory = directory,
		.timeout_ms = CONTROL_TIMEOUT_MS,
	};
	struct error ignored;

	return host_command_run(&ssh, &result, &ignored) == 0 && !result.status;
}

/* ssh listens before it runs the command, so the first byte of output means that it is ready. */
static bool connect_directly(struct port_tunnel *tunnel)
{
	auto_free char *forward = forward_option(tunnel);
	auto_pipe int ends[2] = { -1, -1 };
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return false;

	pid_t pid = child_fork(&(struct child_options){ (int[]){ ends[1], ends[1], -1 },
							.death_signal = SIGTERM });

	/* The host's own messages are not sanitised here. ssh asks for a password on /dev/tty. */
	if (pid == 0 && dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO) < 0)
		_exit(EXIT_CANNOT_RUN);
	if (pid == 0)
		host_command_exec(&(struct host_command){
			.argv = (const char *[]){
				"ssh", "-T", "-enone", "-oRemoteCommand=none", "-oControlPath=none",
				"-oClearAllForwardings=no", "-oExitOnForwardFailure=yes",
				"-oServerAliveInterval=10", forward, "--",
				tunnel->route->destination, "echo; exec cat", NULL } });
	drop_fd(&ends[1]);
	if (pid < 0 || read(ends[0], &byte, 1) != 1) {
		child_wait(pid);
		return false;
	}
	tunnel->ssh = pid;
	tunnel->sock = take_fd(&ends[0]);
	return true;
}

static bool is_taken(const char *loopback, int port)
{
	auto_fd int sock = address_bind(loopback, port, SOCK_STREAM, true);

	return sock < 0 && (errno == EADDRINUSE || errno == EACCES);
}

int port_tunnel_open(struct port_tunnel *tunnel, struct error *err)
{
	int port = tunnel->local_port;
	bool is_direct = !tunnel->route->control;
	/* A master may hold the port already, for the same purpose. */
	bool taken = is_taken("::1", port) || (is_direct && is_taken("127.0.0.1", port));

	if (!taken && (is_direct ? connect_directly(tunnel) : tell_master(tunnel, "forward")))
		return 0;
	tunnel->local_port = 0;
	fail(err, 0, "forward port %d of this machine to %s: %s", port, tunnel->route->destination,
	     taken || is_taken("127.0.0.1", port) ? "it is in use" : "ssh failed");
	return fail_hint(err, "see whether 'ssh -L %d:localhost:%d %s' works", port,
			 tunnel->remote_port, tunnel->route->destination);
}

void port_tunnel_wait(struct port_tunnel *tunnel)
{
	char bytes[256];

	while (tunnel->ssh && read(tunnel->sock, bytes, sizeof(bytes)) > 0)
		;
}

void port_tunnel_close(struct port_tunnel *tunnel)
{
	if (tunnel->ssh) {
		drop_fd(&tunnel->sock);
		ssh_abort(tunnel->ssh);
		child_wait(tunnel->ssh);
	} else if (tunnel->local_port) {
		tell_master(tunnel, "cancel");
	}
	tunnel->ssh = tunnel->local_port = 0;
}
