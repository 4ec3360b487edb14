/*
 * keeper_rename.c - give a running session a new name.
 *
 * Its clone and private copies lie in its directory, which is renamed. Mounts follow that by
 * themselves, and the host paths that the keeper remembers are changed here.
 */
#include "core/base/path.h"
#include "sessions/clone/clone.h"
#include "sessions/keeper/budget_hold.h"
#include "sessions/keeper/keeper_network.h"
#include "sessions/keeper/peer.h"
#include "sessions/keeper/turns.h"
#include "sessions/usage/usage_store.h"

static void move_paths(struct launch *launch, const char *from, const char *to)
{
	struct policy *policy = &launch->policy;

	for (size_t i = 0; i < policy->mounts.count; i++)
		path_rebase(&policy->mounts.items[i].host, from, to);
	for (size_t i = 0; i < policy->guard_count; i++)
		path_rebase(&policy->guards[i].host, from, to);
	for (size_t i = 0; i < policy->autorun_paths.count; i++)
		path_rebase(&policy->autorun_paths.items[i], from, to);
	for (size_t i = 0; i < launch->plan.step_count; i++)
		path_rebase(&launch->plan.steps[i].source, from, to);
	path_rebase(&policy->copies_dir, from, to);
	path_rebase(&policy->git_home, from, to);
	path_rebase(&policy->git_local, from, to);
}

int keeper_serve_rename(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;
	auto_free char *from = registry_real_path(keeper->record->name);

	/* A checkpoint under way has the old path. */
	if (keeper->stage != STAGE_RUNNING || turns_is_busy(keeper->turns))
		return fail(err, EAGAIN, "it is starting, stopping or taking a checkpoint");
	if (registry_rename(keeper->session, json_text(request, "name"), err) < 0)
		return -1;

	const char *name = keeper->record->name;
	auto_free char *to = registry_real_path(name);

	string_set(&keeper->policy->name, name);
	clone_locate(&keeper->launch->request, name);
	move_paths(keeper->launch, from, to);
	guard_watch_move(keeper, from, to);
	file_watch_move(keeper, from, to);
	keeper_network_follow_rename(keeper);
	budget_hold_follow_rename(keeper);
	usage_store_rename(keeper->record);
	keeper_save(keeper);
	peer_reply(peer, NULL);
	return 0;
}
