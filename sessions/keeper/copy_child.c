/*
 * copy_child.c - hand a client over to a process that reads and writes the session's files.
 *
 * That process has the session's mounts and no capability, so a link leads it only where the
 * session could go itself. It stays out of the pid namespace, where it could be seen and traced.
 */
#include <sched.h>
#include <signal.h>

#include "core/exec/subprocess.h"
#include "sessions/keeper/peer.h"
#include "sessions/sandbox/privilege.h"
#include "sessions/transfer/session_copy.h"

struct copy_child {
	const struct peer *peer;
	bool ended; /* this session only stands in for one that has ended */
};

static int confine(const struct sandbox *sandbox, struct error *err)
{
	if (setns(sandbox->handles[HANDLE_USERNS], CLONE_NEWUSER) < 0 ||
	    setns(sandbox->handles[HANDLE_MOUNTNS], CLONE_NEWNS) < 0)
		return fail(err, errno, "enter the sandbox");
	return privilege_drop(err);
}

static int run_child(const void *argument, cJSON *value, struct error *err)
{
	const struct copy_child *child = argument;
	const struct policy *policy = child->peer->keeper->policy;
	struct copy_server server = { .home = policy->home, .workdir = policy->workdir };
	int sock = child->peer->sock;

	fcntl(sock, F_SETFL, 0);
	if (confine(&child->peer->keeper->sandbox, err) < 0) {
		auto_json cJSON *json = frame_put_error(err);

		return frame_send_json(sock, FRAME_ERROR, json, err);
	}
	if (child->ended)
		strlist_add(&server.temporary, "/");
	mount_list_each (mount, &policy->mounts)
		if (child->ended && mount->origin == MOUNT_PRIVATE)
			strlist_add(&server.temporary, mount->guest);
	return session_copy_serve(sock, &server);
}

int peer_serve_copy(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;
	const int *handles = keeper->sandbox.handles;

	if (keeper->stage != STAGE_RUNNING)
		return fail(err, 0, "session %s is %s", keeper->record->name,
			    keeper->stage == STAGE_STARTING ? "still starting" : "stopping");

	struct subprocess_options options = {
		run_child,
		&(struct copy_child){ peer, json_bool(request, "ended") },
		.keep = (int[]){ peer->sock, handles[HANDLE_USERNS], handles[HANDLE_MOUNTNS], -1 },
		.death_signal = SIGTERM,
	};
	struct subprocess *child = subprocess_start(keeper->loop, &options, err);

	subprocess_abandon(child);
	peer->handed_over = child;
	return child ? 0 : -1;
}
