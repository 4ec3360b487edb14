/* policy_build.c - build a session's policy: its limits, its network rules, then each part. */
#include "sessions/launch/launch.h"

#include "core/base/text.h"
#include "sessions/clone/clone.h"
#include "sessions/credentials/credentials.h"
#include "sessions/credentials/trust.h"
#include "sessions/git/guarded_files.h"
#include "sessions/git/guest_config.h"
#include "sessions/git/local_config.h"
#include "sessions/git/repository.h"
#include "sessions/images/image_root.h"
#include "sessions/images/layers.h"
#include "sessions/mounts/dependency_caches.h"
#include "sessions/mounts/parts.h"
#include "sessions/mounts/url_opener.h"
#include "sessions/network/host_ports.h"
#include "sessions/packages/package_config.h"
#include "sessions/policy/environment.h"
#include "sessions/profiles/agent_argv.h"
#include "sessions/profiles/agent_dialogs.h"
#include "sessions/profiles/agent_files.h"
#include "sessions/profiles/login_volume.h"
#include "sessions/sandbox/rlimits.h"

/* Each row says what it needs from the rows above it. */
static policy_part *const first_parts[] = {
	/* 1. The user's writable mounts. Until they are known, no project file may be trusted. */
	system_dirs_mount, devices_mount, project_mount,
	repository_mount, /* the project's guest path, and the sensitive paths */
	clone_mount,      /* the repository */

	/* 2. Mounts that give way to the user's. */
	home_mount, login_mount, /* the home */
	toolchains_mount,        /* the home and the login, to mount within them */
	agent_files_add,         /* the toolchains, which may have its scripts */
	project_tools_add,       /* the toolchains */
};

static policy_part *const last_parts[] = {
	/* 3. Variables, with their mounts. A later row overrides an earlier one. */
	url_opener_add,    /* the toolchains' PATH */
	environment_build, /* the toolchains' PATH */
	image_root_environment, environment_add_settings, layers_mount, caches_mount,
	layers_mount_caches,                     /* the lockfiles' caches, which take precedence */
	credentials_plan, guest_config_generate, /* the credentials' git configuration */
	package_config_generate,                 /* the caches' variables, and the secrets' names */
	toolchains_adapt_nvm,                    /* npm's variables and configuration */
	subdir_hooks_configure,                  /* every mount of the user's */

	/* 4. The command. */
	project_choose_command, /* the mounts, to find a shell */
	agent_argv_build,       /* the command and the variables */
	agent_dialogs_answer,   /* the variables */
	login_finish,           /* the agent's mounts */
	trust_plan,             /* every secret */

	/* 5. Guards. No mount may be added from here on. */
	image_root_resolve_mounts, guards_add, guarded_files_configure, /* the guards */
	local_config_report,                                            /* the guards */
	clone_guard, /* every other guard, to repeat it in the clone */
};

/* A cgroup takes milliseconds to set up, so the default pids limit alone does not use one. */
static void choose_cgroup(struct policy *policy)
{
	const struct request *request = policy->request;
	const int64_t requested[CONTROLLERS] = {
		[CONTROLLER_MEMORY] = request->memory,
		[CONTROLLER_CPU] = request->cpus,
		[CONTROLLER_PIDS] = request->pids,
	};
	bool wanted = false;

	if (request->no_cgroup || (!request->memory && !request->cpus && !request->pids))
		return;

	struct cgroup_delegation delegation = cgroup_delegation_detect();

	for (int i = 0; i < CONTROLLERS; i++) {
		policy->cgroup_limits[i] = delegation.has[i] ? requested[i] : 0;
		wanted = wanted || policy->cgroup_limits[i];
	}
	if (wanted && delegation.has[CONTROLLER_PIDS] && !request->pids)
		policy->cgroup_limits[CONTROLLER_PIDS] = RLIMITS_DEFAULT_PIDS;
}

static int choose_limits(struct policy *policy, struct error *err)
{
	int64_t requested = policy->request->pids;

	choose_cgroup(policy);
	if (!policy->cgroup_limits[CONTROLLER_PIDS])
		policy->pids_unavailable = rlimits_pids_unavailable();
	if (!policy->pids_unavailable) {
		policy->pids = requested ?: RLIMITS_DEFAULT_PIDS;
	} else if (requested) {
		fail(err, 0, "limit the processes: no cgroup is delegated, and %s",
		     policy->pids_unavailable);
		fail_status(err, EXIT_SANDBOX);
		return fail_hint(err,
				 "leave out --pids and limits.pids, or run as an ordinary user on "
				 "Linux 5.14 or later");
	}
	return 0;
}

static int add_rules(struct strlist *rules, const struct strlist *texts, struct error *err)
{
	strlist_each (text, texts)
		if (net_rule_add(rules, text, err) < 0)
			return -1;
	return 0;
}

static int choose_network(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;
	struct net_policy *net = &policy->net;

	while (!text_equal(net_mode_names[net->mode], request->network))
		if (++net->mode == NET_MODES)
			return fail_usage(err, "there is no network mode '%s'", request->network);

	auto_strlist struct strlist host_ports = { 0 };

	if (host_ports_collect(&request->host_ports, policy->host_network, &host_ports, err) < 0)
		return -1;
	if (net->mode == NET_MODE_HOST)
		return 0;
	strlist_each (ports, &request->publish)
		if (net_policy_add_published_port(net, ports, err) < 0)
			return -1;
	if (!net_policy_has_gateway(net))
		return 0;
	net->ask = request->ask;
	string_set(&net->dns_range, request->dns_range ?: NET_DNS_RANGE);
	if (net->mode == NET_MODE_FILTERED)
		net_policy_add_preset(net, request->network_preset ?: "dev");
	strlist_each (map, &request->tcp_maps)
		if (net_policy_add_map(net, map, err) < 0)
			return -1;
	if (add_rules(&net->allow, &request->network_allow, err) < 0 ||
	    add_rules(&net->allow, &request->agent.hosts, err) < 0 ||
	    add_rules(&net->quiet, &request->agent.quiet_hosts, err) < 0 ||
	    add_rules(&net->deny, &request->network_deny, err) < 0)
		return -1;
	return add_rules(&net->internal, &request->allow_internal, err);
}

int policy_outline(struct policy *policy, const struct request *request, struct error *err)
{
	*policy = (struct policy){ .request = request };
	if (etc_files_choose_user(policy, err) < 0 || choose_limits(policy, err) < 0 ||
	    image_root_choose(policy, err) < 0)
		return -1;
	return choose_network(policy, err);
}

static int add_parts(struct policy *policy, policy_part *const *parts, size_t count,
		     struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (parts[i](policy, err) < 0)
			return -1;
	return 0;
}

int policy_add_mounts(struct policy *policy, struct error *err)
{
	return add_parts(policy, first_parts, ARRAY_LEN(first_parts), err);
}

int policy_complete(struct policy *policy, struct error *err)
{
	return add_parts(policy, last_parts, ARRAY_LEN(last_parts), err);
}
