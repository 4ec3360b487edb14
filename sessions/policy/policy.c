/* policy.c - add mounts, guards and files to a policy, and query it. */
#include "sessions/policy/policy.h"

#include <linux/openat2.h>
#include <sys/syscall.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/storage/volume.h"
#include "sessions/policy/environment.h"

void secrets_done(struct secrets *secrets)
{
	for (size_t i = 0; i < secrets->count; i++) {
		free(secrets->items[i].name);
		free(secrets->items[i].placeholder);
		free(secrets->items[i].gh_host);
		free(secrets->items[i].argument);
		strlist_done(&secrets->items[i].hosts);
	}
	free(secrets->items);
	*secrets = (struct secrets){ 0 };
}

void policy_done(struct policy *policy)
{
	struct credentials *credentials = &policy->credentials;
	char **texts[] = { &policy->name,  &policy->user_name,     &policy->real_home,
			   &policy->home,  &policy->project_guest, &policy->workdir,
			   &policy->shell, &policy->repository,    &policy->image };

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		free(*texts[i]);
	for (size_t i = 0; i < policy->guard_count; i++) {
		free(policy->guards[i].host);
		free(policy->guards[i].copy);
	}
	free(policy->copies_dir);
	for (size_t i = 0; i < policy->generated_count; i++) {
		free(policy->generated[i].guest);
		free(policy->generated[i].text);
	}
	for (size_t i = 0; i < policy->volume_count; i++) {
		free(policy->volumes[i].sub);
		cJSON_Delete(policy->volumes[i].about);
		drop_fd(&policy->volumes[i].fd);
	}
	mount_list_done(&policy->mounts);
	free(policy->guards);
	free(policy->generated);
	free(policy->volumes);
	strlist_done(&policy->devices);
	strlist_done(&policy->command);
	strlist_done(&policy->command_prefix);
	strlist_done(&policy->sensitive);
	strlist_done(&policy->autorun_paths);
	strlist_done(&policy->tools);
	strlist_done(&policy->lockfiles);
	strlist_done(&policy->path);
	strlist_done(&policy->env);
	net_policy_done(&policy->net);
	secrets_done(&credentials->secrets);
	secrets_done(&credentials->file_secrets);
	strlist_done(&credentials->ca_files);
	strlist_done(&credentials->own_roots);
	strlist_done(&credentials->java_stores);
	strlist_done(&credentials->env);
	buffer_done(&credentials->git_config);
	free(credentials->ssh_agent);
	free(credentials->roots);
	free(credentials->bundle);
	free(credentials->system_bundle);
	cJSON_Delete(policy->left_out);
	free(policy->git_global);
	free(policy->git_home);
	free(policy->git_ignore);
	free(policy->git_attributes);
	free(policy->git_local);
	strlist_done(&policy->git_withheld);
	strlist_done(&policy->git_exposed);
	cJSON_Delete(policy->profile);
	strlist_done(&policy->key_urls);
	cJSON_Delete(policy->agent_files);
	cJSON_Delete(policy->agent_settings);
	strlist_done(&policy->agent_dirs);
	*policy = (struct policy){ 0 };
}

void policy_environment(const struct policy *policy, struct strlist *env)
{
	strlist_extend(env, &policy->env);
	environment_merge(env, &policy->request->env);
}

cJSON *policy_job(const struct policy *policy, const cJSON *job_request)
{
	const char *dir = json_text(job_request, "workdir");
	auto_free char *workdir = path_resolve(policy->workdir, dir ?: ".");
	auto_strlist struct strlist command = { 0 }, env = { 0 }, more = { 0 };
	cJSON *job = cJSON_CreateObject();

	json_strings(job_request, "command", &command);
	if (!job_request) {
		strlist_extend(&command, &policy->command_prefix);
		strlist_extend(&command, &policy->command);
	} else if (!command.count) {
		strlist_add(&command, policy->shell);
	}
	policy_environment(policy, &env);
	json_strings(job_request, "env", &more);
	environment_merge(&env, &more);
	json_put_strings(job, "command", &command);
	json_put_strings(job, "env", &env);
	json_put_text(job, "workdir", workdir);
	return job;
}

void policy_mount(struct policy *policy, enum mount_origin origin, const char *host,
		  const char *guest, bool writable)
{
	*array_push(policy->mounts.items, policy->mounts.count) =
		(struct mount){ origin, host ? xstrdup(host) : NULL, xstrdup(guest),
				.writable = writable };
}

void policy_mount_volume(struct policy *policy, enum storage_area area, const char *sub,
			 const char *guest, cJSON *about,
			 int (*fill)(int files, void *policy, struct error *err))
{
	auto_free char *host = volume_path(area, sub);

	policy_mount(policy, MOUNT_STORAGE, host, guest, true);
	*array_push(policy->volumes, policy->volume_count) =
		(struct policy_volume){ area, xstrdup(sub), about, fill, .fd = -1 };
}

void policy_guard_real(struct policy *policy, enum guard_kind kind, const char *host)
{
	for (size_t i = 0; i < policy->guard_count; i++) {
		if (text_equal(policy->guards[i].host, host)) {
			policy->guards[i].kind = MAX(policy->guards[i].kind, kind);
			return;
		}
	}
	*array_push(policy->guards, policy->guard_count) =
		(struct guard){ kind, .host = xstrdup(host) };
}

void policy_guard(struct policy *policy, enum guard_kind kind, const char *path)
{
	auto_strlist struct strlist links = { 0 };
	auto_free char *real = symlinks_resolve(path, &links);

	if (!real)
		real = symlinks_resolve_new(path);
	strlist_each (link, &links)
		policy_guard_real(policy, GUARD_PIN, link);
	policy_guard_real(policy, kind, real);
}

struct generated *policy_generate(struct policy *policy, const char *guest, const char *text)
{
	struct generated *file = array_push(policy->generated, policy->generated_count);

	*file = (struct generated){ xstrdup(guest), .text = xstrdup(text) };
	return file;
}

/* A script in a directory on PATH is in a toolchain's mount too. */
void policy_cover(struct policy *policy, const char *real, const char *text, bool is_program)
{
	mount_list_each (mount, &policy->mounts) {
		bool shows_host = mount->host &&
				  (mount->origin == MOUNT_TOOL || mount->origin == MOUNT_SYSTEM);
		const char *rest = shows_host ? path_within(real, mount->host) : NULL;
		auto_free char *guest = rest ? path_join(mount->guest, rest) : NULL;

		if (guest && !policy_generated_at(policy, guest) &&
		    mount_list_at(&policy->mounts, guest) == mount)
			policy_generate(policy, guest, text)->is_program = is_program;
	}
}

struct generated *policy_generated_at(const struct policy *policy, const char *guest)
{
	for (size_t i = 0; i < policy->generated_count; i++)
		if (text_equal(policy->generated[i].guest, guest))
			return &policy->generated[i];
	return NULL;
}

const struct generated *policy_copy_at(const struct policy *policy, const char *guest)
{
	for (size_t i = 0; i < policy->generated_count; i++)
		if (policy->generated[i].is_copy && path_within(guest, policy->generated[i].guest))
			return &policy->generated[i];
	return NULL;
}

struct generated *policy_copy(struct policy *policy, const char *guest, const char *text)
{
	if (!mount_is_ours(mount_list_at(&policy->mounts, guest)) || policy_copy_at(policy, guest))
		return NULL;
	mount_list_each (mount, &policy->mounts)
		if (path_within(mount->guest, guest))
			return NULL;

	struct generated *file = policy_generate(policy, guest, text);

	file->is_copy = true;
	return file;
}

bool policy_image_has(const struct policy *policy, const char *guest)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	auto_fd int root = policy->image ? open(policy->image, O_PATH | O_CLOEXEC) : -1;
	auto_fd int fd = root < 0 ? -1 : (int)syscall(SYS_openat2, root, guest, &how, sizeof(how));

	return fd >= 0;
}

bool policy_finds(const struct policy *policy, const char *guest)
{
	const struct mount *mount = mount_list_at(&policy->mounts, guest);
	const struct generated *copy = mount_is_ours(mount) ? policy_copy_at(policy, guest) : NULL;

	if (copy)
		return text_equal(copy->guest, guest) || access(guest, F_OK) == 0;
	if (mount && mount->host) {
		auto_free char *host = path_join(mount->host, path_within(guest, mount->guest));

		return access(host, F_OK) == 0;
	}
	for (size_t i = 0; !mount && i < policy->generated_count; i++)
		if (policy->generated[i].is_link && path_within(guest, policy->generated[i].guest))
			return access(guest, F_OK) == 0;
	return !mount && policy_image_has(policy, guest);
}

bool policy_has(const struct policy *policy, const char *guest)
{
	const struct mount *mount = mount_list_at(&policy->mounts, guest);
	/* A clone is in the storage too. */
	bool in_volume = mount && mount->origin == MOUNT_STORAGE &&
			 !text_equal(mount->guest, policy->project_guest) &&
			 !text_equal(mount->guest, guest);

	return (!in_volume || policy_copy_at(policy, guest)) && policy_finds(policy, guest);
}

const char *policy_hostname(const struct policy *policy)
{
	return json_bool(json_get(policy->profile, "sandbox"), "fixed_hostname") ? "agenttop"
										 : policy->name;
}

bool policy_needs_cgroup(const struct policy *policy)
{
	for (int i = 0; i < CONTROLLERS; i++)
		if (policy->cgroup_limits[i])
			return true;
	return false;
}
