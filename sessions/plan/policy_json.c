/* policy_json.c - print a policy as JSON, without the value of any secret. */
#include <string.h>
#include <unistd.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "sessions/credentials/credentials.h"
#include "sessions/images/image_root.h"
#include "sessions/network/host_ports.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/policy.h"
#include "sessions/policy/request_validate.h"

static void add_mount(cJSON *mounts, const char *host, const char *guest, bool writable)
{
	cJSON *item = json_push_object(mounts);

	json_put_text(item, "host", host);
	json_put_text(item, "guest", guest);
	json_put_text(item, "mode", writable ? "rw" : "ro");
}

static void put_files(cJSON *json, const struct policy *policy)
{
	cJSON *mounts = json_put(json, "mounts", cJSON_CreateArray());
	auto_strlist struct strlist private = { 0 }, hidden = { 0 };
	cJSON *copies = json_put(json, "private_copies", cJSON_CreateArray());

	mount_list_each (mount, &policy->mounts) {
		if (mount->replaced)
			continue;
		if (mount->host)
			add_mount(mounts, mount->host, mount->guest, mount->writable);
		else
			strlist_add(&private, mount->guest);
	}
	for (size_t i = 0; i < policy->guard_count; i++) {
		const struct guard *guard = &policy->guards[i];
		auto_free char *guest = mount_list_to_guest(&policy->mounts, guard->host);

		if (guest && guard->kind >= GUARD_HIDE)
			strlist_add(&hidden, guest);
		else if (guest && guard->kind == GUARD_PROTECT && access(guard->host, F_OK) == 0)
			add_mount(mounts, guard->host, guest, false);
		else if (guest && guard->kind == GUARD_COPY)
			add_mount(copies, guard->host, guest, true);
	}
	json_put_strings(json, "private", &private);
	json_put_strings(json, "hidden", &hidden);
	json_put_strings(json, "devices", &policy->devices);
}

static void put_variables(cJSON *json, const char *key, const struct strlist *env)
{
	cJSON *object = json_put(json, key, cJSON_CreateObject());

	strlist_each (pair, env) {
		auto_free char *name = environment_name(pair);

		json_put_text(object, name,
			      environment_is_secret(name) ? "[redacted]" : strchr(pair, '=') + 1);
	}
}

/* Variables from a setting or a flag are listed apart from those that every session gets. */
static void put_environment(cJSON *json, const struct policy *policy)
{
	cJSON *env = json_put(json, "env", cJSON_CreateObject());
	auto_strlist struct strlist fixed = { 0 }, added = { 0 };

	strlist_each (pair, &policy->env)
		strlist_add(strlist_has(&policy->request->settings_env, pair) ? &added : &fixed,
			    pair);
	strlist_extend(&added, &policy->request->env);
	put_variables(env, "fixed", &fixed);
	put_variables(env, "additional", &added);
}

static cJSON *put_limit(cJSON *limits, const char *key, int64_t max, const char *mechanism)
{
	cJSON *limit = json_put(limits, key, cJSON_CreateObject());

	json_put(limit, "max", max ? cJSON_CreateNumber((double)max) : cJSON_CreateNull());
	json_put_text(limit, "mechanism", max ? mechanism : NULL);
	return limit;
}

static void put_limits(cJSON *json, const struct policy *policy)
{
	const struct request *request = policy->request;
	const int64_t *by_cgroup = policy->cgroup_limits;
	cJSON *limits = json_put(json, "limits", cJSON_CreateObject());

	json_put(limits, "timeout_ms",
		 request->timeout_ms ? cJSON_CreateNumber((double)request->timeout_ms)
				     : cJSON_CreateNull());
	put_limit(limits, "memory", request->memory,
		  by_cgroup[CONTROLLER_MEMORY] ? "cgroup" : "watchdog");
	put_limit(limits, "cpus", request->cpus, by_cgroup[CONTROLLER_CPU] ? "cgroup" : "affinity");
	json_put_text(put_limit(limits, "pids", policy->pids,
				by_cgroup[CONTROLLER_PIDS] ? "cgroup" : "rlimit"),
		      "unenforced", policy->pids_unavailable);
	json_put_int(limits, "log_size", request->log_size);
	json_put_bool(limits, "allow_userns", request->allow_userns);
}

static void put_network(cJSON *json, const struct policy *policy)
{
	cJSON *network = net_policy_json(&policy->net, policy->credentials.websockets);
	auto_strlist struct strlist host_ports = { 0 };
	struct error ignored;

	host_ports_collect(&policy->request->host_ports, policy->host_network, &host_ports,
			   &ignored);
	json_put_strings(json_put(json, "network", network), "host_ports", &host_ports);
}

cJSON *policy_json(const struct policy *policy)
{
	cJSON *top = cJSON_CreateObject();

	json_put_int(top, "version", 1);

	cJSON *json = json_put(top, "agent_sandbox_policy", cJSON_CreateObject());

	json_put_text(json, "runner", "agenttop");
	json_put_text(json, "repo_root", policy->request->project);
	json_put_text(json, "repo_guest_root", policy->project_guest);
	json_put_text(json, "guest_cwd", policy->workdir);
	json_put_strings(json, "command", &policy->command);
	json_put(json, "root", image_root_json(policy));
	put_files(json, policy);
	put_network(json, policy);
	json_put(json, "credentials", credentials_json(&policy->credentials));
	put_environment(json, policy);
	put_limits(json, policy);
	json_put(json, "left_out", cJSON_Duplicate(policy->left_out, true) ?: cJSON_CreateArray());
	return top;
}

/* The file may be in the project, where a session could have replaced it with a symlink. */
int policy_write(const struct policy *policy, const char *typed, struct error *err)
{
	auto_json cJSON *json = policy_json(policy);
	auto_free char *text = json_to_display(json, true);
	auto_free char *path = request_absolute_path(typed);
	auto_free char *parent = path_parent(path);
	bool untrusted = mount_list_can_write(&policy->mounts, parent);
	auto_fd int dir = untrusted ? safe_fs_make_dirs(AT_FDCWD, parent, 0777, err)
				    : file_make_dirs(AT_FDCWD, parent, 0777, err);

	if (dir < 0)
		return fail_while(err, "write the policy");
	if (untrusted)
		return file_replace(dir, path_base(path), text, strlen(text), 0666, err);

	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return fail(err, errno, "write the policy to %s", path);
	return 0;
}
