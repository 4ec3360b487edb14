/*
 * login_volume.c - give an agent its login, and a conversation folder for each session.
 *
 * An agent renames and locks files beside its login file, so all projects share the whole folder.
 * Folders of the home volume are mounted over the conversations in it, so no other project reads
 * them and the latest is always the session's own. A login file made from a key or from
 * --auth-json-source is only in the sandbox's memory, and needs no clean-up.
 */
#include "sessions/profiles/login_volume.h"

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/storage/volume.h"
#include "sessions/profiles/agent_argv.h"
#include "sessions/profiles/agent_config.h"
#include "sessions/profiles/agent_files.h"
#include "sessions/profiles/model_providers.h"
#include "sessions/profiles/profile.h"
#include "sessions/profiles/settings_merge.h"

#define CONVERSATIONS ".conversations"
#define SOURCE_MAX ((size_t)1 << 20)
/* Sessions that share a home have different placeholders, so the home has a symlink to this. */
#define KEY_FILE "/run/agent-login.json"

bool login_is_ours(const struct policy *policy, const char *guest)
{
	const struct mount *mount = mount_list_at(&policy->mounts, guest);

	return mount && (mount->origin == MOUNT_STORAGE || mount->origin == MOUNT_PRIVATE);
}

/* The host path; NULL if the home is not a volume. */
static const char *home_volume(const struct policy *policy)
{
	const struct mount *mount = mount_list_at(&policy->mounts, policy->home);

	return mount && mount->origin == MOUNT_STORAGE ? mount->host : NULL;
}

static const cJSON *login_of(const struct policy *policy)
{
	return json_get(policy->profile, "login");
}

static char *guest_file(const struct policy *policy)
{
	const char *file = json_text(login_of(policy), "file");

	return path_join(policy->home, file ? file : "");
}

static bool is_private(const struct policy *policy, const char *guest)
{
	const struct mount *mount = mount_list_at(&policy->mounts, guest);

	return mount && mount->origin == MOUNT_PRIVATE;
}

static void generate(struct policy *policy, const char *guest, const char *text)
{
	policy_generate(policy, guest, text);
	policy->generated[policy->generated_count - 1].is_secret = true;
}

/* The variable of the session from which its profile can make a login file, or NULL. */
static const char *find_login_key(const struct policy *policy)
{
	const cJSON *login = login_of(policy), *key;
	auto_free char *guest = guest_file(policy);

	if (!json_text(login, "file") || !json_text(login, "key_member") ||
	    !login_is_ours(policy, guest))
		return NULL;
	cJSON_ArrayForEach (key, json_get(login, "keys"))
		if (providers_has_key(policy->request, key->valuestring))
			return key->valuestring;
	return NULL;
}

static void write_key(struct policy *policy)
{
	auto_free char *guest = guest_file(policy);
	auto_json cJSON *json = cJSON_CreateObject();
	auto_strlist struct strlist env = { 0 };

	policy_environment(policy, &env);
	json_put_text(json, json_text(login_of(policy), "key_member"),
		      strlist_get(&env, policy->login_key));

	auto_free char *text = json_to_string(json);

	generate(policy, is_private(policy, guest) ? guest : KEY_FILE, text);
}

static int read_source(const struct policy *policy, struct buffer *text, struct error *err)
{
	auto_free char *real =
		mount_list_resolve(&policy->mounts, policy->request->agent.auth_source);

	if (!real)
		return fail(err, 0,
			    "it is gone, or behind a link that a session could have planted");
	if (safe_fs_read(AT_FDCWD, real, SOURCE_MAX, text, err) < 0)
		return -1;

	auto_json cJSON *parsed = cJSON_ParseWithOpts(buffer_text(text), NULL, true);

	return cJSON_IsObject(parsed) ? 0 : fail(err, 0, "it does not hold a JSON object");
}

static int write_copy(struct policy *policy, const char *source, struct error *err)
{
	auto_free char *guest = guest_file(policy);
	auto_buffer struct buffer text = { 0 };

	if (read_source(policy, &text, err) < 0) {
		fail_while(err, "--auth-json-source %s", source);
		return fail_status(err, EXIT_USAGE);
	}
	if (!is_private(policy, guest))
		return fail_usage(err, "--auth-json-source: %s would not be private to the session",
				  guest);
	generate(policy, guest, buffer_text(&text));
	policy_guard(policy, GUARD_PROTECT, source);
	return 0;
}

static int link_key_file(const struct policy *policy, struct error *err)
{
	auto_free char *guest = guest_file(policy);
	const struct mount *mount = mount_list_at(&policy->mounts, guest);

	if (!mount || mount->origin != MOUNT_STORAGE)
		return 0;

	auto_free char *path = path_join(mount->host, path_within(guest, mount->guest));
	auto_free char *parent = path_parent(path);
	auto_fd int dir = safe_fs_make_dirs(AT_FDCWD, parent, 0700, err);

	if (dir < 0)
		return -1;
	if (symlinkat(KEY_FILE, dir, path_base(path)) < 0 && errno != EEXIST)
		return fail(err, errno, "create %s", path);
	return 0;
}

static char *conversation_folder_in(const struct policy *policy, const char *home)
{
	const struct agent_options *agent = &policy->request->agent;

	return xasprintf("%s/" CONVERSATIONS "/%s/%s", home, agent->profile,
			 agent->conversation ? agent->conversation : "project");
}

char *login_conversation_folder(const struct policy *policy)
{
	return home_volume(policy) ? conversation_folder_in(policy, policy->home) : NULL;
}

/* Mounts each folder of the list `key` from beneath `top`, or an empty one without `top`. */
static void mount_folders(struct policy *policy, const cJSON *object, const char *key,
			  const char *top)
{
	auto_strlist struct strlist folders = { 0 };

	json_strings(object, key, &folders);
	strlist_each (folder, &folders) {
		auto_free char *guest = path_join(policy->home, folder);
		auto_free char *host = top ? path_join(top, folder) : NULL;

		if (!login_is_ours(policy, guest))
			continue;
		policy_mount(policy, host ? MOUNT_STORAGE : MOUNT_PRIVATE, host, guest, true);
		if (host)
			strlist_add(&policy->agent_dirs, host);
	}
}

static const char *login_project(const struct request *request)
{
	return text_equal(request->agent.login_scope, "project")
		       ? request->first_project ?: request->project
		       : NULL;
}

/* People move an agent's folder with one of `host_dirs` to have another account. */
static char *volume_name(const struct policy *policy, const char *project, const char *scope)
{
	const struct request *request = policy->request;
	auto_strlist struct strlist files = { 0 };

	login_host_files(policy, &files);

	auto_free char *key = volume_key(project, request->user);
	auto_free char *variant =
		xasprintf("%s/%s%s", key, scope, files.count > 1 ? files.items[1] : "");
	auto_free char *named = volume_key(request->agent.profile, variant);

	return path_join("logins", named);
}

/*
 * An interactive login takes precedence over a key. Sessions with a key have another volume, which
 * a project shares with its clones, so that they share the answers to the agent's questions.
 */
static void mount_login(struct policy *policy, const cJSON *login)
{
	const struct request *request = policy->request;
	const char *project = login_project(request);
	auto_free char *sub = volume_name(policy, project, request->agent.login_scope);
	auto_free char *files = volume_path(STORAGE_DATA, sub);
	const char *key = find_login_key(policy);
	auto_free char *file = key ? path_join(files, json_text(login, "file")) : NULL;
	bool kept = home_volume(policy);

	if (key && !(kept && faccessat(AT_FDCWD, file, F_OK, AT_SYMLINK_NOFOLLOW) == 0))
		policy->login_key = key;
	if (!kept)
		return;
	if (policy->login_key) {
		project = request->first_project ?: request->project;
		free(sub);
		free(files);
		sub = volume_name(policy, project, "key");
		files = volume_path(STORAGE_DATA, sub);
	}

	cJSON *meta = cJSON_CreateObject();

	json_put_text(meta, "profile", policy->request->agent.profile);
	json_put_text(meta, "project", project);
	json_put_text(meta, "user", policy->request->user);
	*array_push(policy->volumes, policy->volume_count) =
		(struct policy_volume){ STORAGE_DATA, take_ptr(&sub), meta, .fd = -1 };
	mount_folders(policy, login, "folders", files);
}

static void mount_conversations(struct policy *policy, const char *home)
{
	const cJSON *conversation = json_get(policy->profile, "conversation");
	auto_free char *own = conversation_folder_in(policy, home);

	if (!conversation)
		return;
	strlist_add(&policy->agent_dirs, own);
	mount_folders(policy, conversation, "folders", own);
	mount_folders(policy, conversation, "project_folders", home);
}

/* A key that the user typed into the agent is useless without its provider's hosts. */
static void allow_logins(struct policy *policy)
{
	auto_free char *guest = guest_file(policy);
	const struct mount *mount = mount_list_at(&policy->mounts, guest);
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (policy->request->agent.auth_source) {
		read_source(policy, &text, &ignored);
	} else if (mount && mount->origin == MOUNT_STORAGE) {
		auto_free char *path = path_join(mount->host, path_within(guest, mount->guest));

		safe_fs_read(AT_FDCWD, path, SOURCE_MAX, &text, &ignored);
	}

	auto_json cJSON *logins = cJSON_Parse(buffer_text(&text));

	if (cJSON_IsObject(logins))
		providers_allow_logins(policy, logins);
}

int login_mount(struct policy *policy, struct error *err)
{
	const struct agent_options *agent = &policy->request->agent;

	if (!agent->profile)
		return 0;
	if (!(policy->profile = profile_load(agent->profile, err)))
		return fail_while(err, "load the profile %s", agent->profile);
	if (providers_apply(policy, err) < 0)
		return -1;

	const cJSON *login = login_of(policy);
	const char *home = home_volume(policy);

	if (agent->auth_source)
		mount_folders(policy, login, "folders", NULL);
	else if (cJSON_IsObject(login))
		mount_login(policy, login);
	if (json_bool(login, "lists_providers"))
		allow_logins(policy);
	if (home)
		mount_conversations(policy, home);
	mount_folders(policy, json_get(policy->profile, "conversation"), "private_folders", NULL);
	agent_files_mount_program(policy);
	return 0;
}

void login_host_files(const struct policy *policy, struct strlist *files)
{
	const char *file = json_text(login_of(policy), "file");

	for (int moved = 0; file && moved < 2; moved++) {
		auto_free char *path =
			agent_config_path(policy->request, moved ? policy->profile : NULL, file);
		auto_free char *real = symlinks_resolve_new(path);

		strlist_add_once(files, real);
	}
}

int login_finish(struct policy *policy, struct error *err)
{
	const char *source = policy->request->agent.auth_source;
	auto_strlist struct strlist files = { 0 };

	login_host_files(policy, &files);
	/* A mount that the user asked for is left as it is. */
	strlist_each (file, &files)
		for (size_t i = 0; i < policy->mounts.count; i++)
			if (policy->mounts.items[i].origin == MOUNT_TOOL &&
			    path_within(file, policy->mounts.items[i].host))
				policy_guard(policy, GUARD_HIDE, file);
	agent_files_finish(policy);
	if (policy->login_key)
		write_key(policy);
	return source ? write_copy(policy, source, err) : 0;
}

int login_prepare(const struct policy *policy, struct error *err)
{
	const struct agent_options *agent = &policy->request->agent;

	if (!policy->profile)
		return 0;
	if (agent_argv_check_installed(policy, err) < 0)
		return -1;
	strlist_each (folder, &policy->agent_dirs) {
		auto_fd int dir = safe_fs_make_dirs(AT_FDCWD, folder, 0700, err);

		if (dir < 0)
			return fail_hint(err,
					 "if a session left something in its place, remove that");
	}
	if (agent->auth_source)
		message_warning("the agent gets a copy of %s; if it refreshes an OAuth token, the "
				"original may be logged out",
				agent->auth_source);
	if (policy->login_key && isatty(STDERR_FILENO))
		message_notice(
			"%s is logged in with %s; for a lasting login, start it without that",
			agent->profile, policy->login_key);
	return policy->login_key && link_key_file(policy, err) < 0
		       ? -1
		       : settings_merge_write(policy, err);
}
