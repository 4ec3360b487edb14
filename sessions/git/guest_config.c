/*
 * guest_config.c - generate git's configuration files for a sandbox, one for each of git's levels.
 *
 * They are written anew from the parsed settings, so a comment or a dropped line cannot get in.
 * The user's settings go in ~/.config/git/config, where programs find them even with an empty
 * environment.
 */
#include "sessions/git/guest_config.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/token_scan.h"
#include "sessions/git/git_credential.h"
#include "sessions/git/global_file.h"
#include "sessions/git/https_remotes.h"
#include "sessions/git/local_config.h"
#include "sessions/git/named_files.h"
#include "sessions/git/repository.h"
#include "sessions/git/setting_rules.h"
#include "sessions/git/ssh_config.h"
#include "sessions/policy/left_out.h"

#define LIST_FILE_MAX ((size_t)1 << 20)
#define SYSTEM_FILE_MAX ((size_t)4 << 20)
#define HOST_SYSTEM "/etc/gitconfig"

/* The caller's variables that stand for a setting. Those with no key are copied as they are. */
static const struct {
	const char *name, *key;
} variables[] = {
	{ "GIT_AUTHOR_NAME", NULL },
	{ "GIT_AUTHOR_EMAIL", NULL },
	{ "GIT_COMMITTER_NAME", NULL },
	{ "GIT_COMMITTER_EMAIL", NULL },
	{ "EMAIL", NULL },
	{ "GIT_LFS_SKIP_SMUDGE", NULL },
	{ "GIT_ALLOW_PROTOCOL", NULL },
	{ "GIT_ATTR_NOSYSTEM", NULL },
	{ "GIT_DEFAULT_HASH", NULL },
	{ "GIT_DEFAULT_REF_FORMAT", NULL },
	{ "GIT_DIFF_OPTS", NULL },
	{ "GIT_MERGE_AUTOEDIT", NULL },
	{ "GIT_NOTES_REF", NULL },
	{ "GIT_NO_REPLACE_OBJECTS", NULL },
	{ "GIT_SSL_NO_VERIFY", NULL },
	{ "GIT_SSL_VERSION", NULL },
	{ "GIT_HTTP_LOW_SPEED_LIMIT", NULL },
	{ "GIT_HTTP_LOW_SPEED_TIME", NULL },
	{ "GIT_SSH_VARIANT", "ssh.variant" },
	{ "GIT_EDITOR", "core.editor" },
	{ "GIT_SEQUENCE_EDITOR", "sequence.editor" },
	{ "GIT_PAGER", "core.pager" },
	{ "GIT_SSH_COMMAND", "core.sshCommand" },
	{ "GIT_TEMPLATE_DIR", "init.templateDir" },
	{ "GIT_EXTERNAL_DIFF", "diff.external" },
};

static enum gitconfig_trust check_file(void *policy, const char *path, bool by_trusted)
{
	auto_named_file struct named_file named = { policy, .trusted = by_trusted };
	enum gitconfig_trust trust = named_file_check(&named, path);

	named_file_report(&named, "git's configuration");
	return trust;
}

static void write_value(struct buffer *text, const char *key, const char *value)
{
	auto_free char *setting = xasprintf("%.*s\n%s", (int)strcspn(key, "\n"), key, value);

	gitconfig_write(text, setting);
}

/* Remembers the last copy of each file that agenttop may add to. */
static void note_file(struct policy *policy, const char *setting)
{
	char **slot = skip_prefix(setting, "core.excludesfile\n")     ? &policy->git_ignore
		      : skip_prefix(setting, "core.attributesfile\n") ? &policy->git_attributes
								      : NULL;

	if (!slot)
		return;
	free(*slot);
	*slot = gitconfig_path(&(struct gitconfig){ .home = policy->home },
			       policy->project_guest ?: "/", gitconfig_value(setting));
}

/* Writes the settings of one file, up to `end`. Each file that it includes is generated too. */
static void write_settings(struct setting_context *context, size_t end, size_t include,
			   struct buffer *text)
{
	const struct gitconfig *source = context->source;

	while (context->index < end && source->origins[context->index].include == include) {
		const char *setting = source->settings.items[context->index];
		struct gitconfig_origin origin = source->origins[context->index];
		auto_strlist struct strlist inside = { 0 };
		auto_buffer struct buffer included = { 0 };

		if (!gitconfig_is_include(setting))
			setting_rules_apply(context, &inside);
		strlist_each (kept, &inside) {
			gitconfig_write(text, kept);
			if (!origin.inactive)
				note_file(context->policy, kept);
		}
		context->index++;
		write_settings(context, end, context->index, &included);
		if (!included.len)
			continue;

		auto_free char *key = origin.opens ? git_credential_name(setting) : NULL;
		auto_free char *guest =
			named_file_generate(context->policy, "config", included.data);

		write_value(text, key ?: "include.path", guest);
	}
}

/* Git reads these two files unless a setting names others. */
static void write_default_file(struct setting_context *context, const char *key, const char *name,
			       struct buffer *text)
{
	const struct gitconfig *all = &context->config->all;
	auto_named_file struct named_file named = { context->policy, .trusted = true };
	auto_free char *path = user_config_default_path(context->policy->request, name);

	for (size_t i = 0; i < all->settings.count; i++)
		if (!all->origins[i].condition && skip_prefix(all->settings.items[i], key))
			return;

	auto_free char *guest = named_file_copy_list(&named, path);
	auto_free char *setting = guest ? xasprintf("%s%s", key, guest) : NULL;

	named_file_report(&named, "git");
	if (!setting)
		return;
	gitconfig_write(text, setting);
	note_file(context->policy, setting);
}

/* Works like `git -c`. */
static void include_last(struct policy *policy, const char *key, const char *text)
{
	const char *before = strlist_get(&policy->env, "GIT_CONFIG_PARAMETERS");
	auto_free char *guest = named_file_generate(policy, "config", text);
	auto_free char *value =
		xasprintf("%s%s'%s'='%s'", before ?: "", before ? " " : "", key, guest);

	strlist_set(&policy->env, "GIT_CONFIG_PARAMETERS", value);
}

void guest_config_override(struct policy *policy, const char *text)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	auto_buffer struct buffer key = { 0 };

	if (!policy->project_guest || !policy->repository ||
	    !repository_find_dirs(policy->repository, &dirs))
		return;

	auto_free char *git_dir = policy->request->clone
					  ? path_join(policy->project_guest, ".git")
					  : mount_list_to_guest(&policy->mounts, dirs.own);

	if (!git_dir)
		return;
	buffer_add_text(&key, "includeIf.gitdir:");
	for (const char *at = git_dir; *at; at++) {
		if (strchr("\\*?[", *at))
			buffer_add_byte(&key, '\\');
		if (*at == '\'')
			buffer_add_text(&key, "'\\'");
		/* No key may hold a newline. */
		buffer_add_byte(&key, (char)(*at == '\n' ? '?' : *at));
	}
	buffer_add_text(&key, ".path");
	include_last(policy, key.data, text);
}

void guest_config_add_to_system(struct policy *policy, const char *text)
{
	struct generated *system = policy_generated_at(policy, GUEST_CONFIG_SYSTEM);
	auto_free char *before = system->text;

	system->text = xasprintf("%s%s", before, text);
}

void guest_config_read_file(const struct policy *policy, const char *guest, struct buffer *text)
{
	const struct mount *mount = guest ? mount_list_at(&policy->mounts, guest) : NULL;
	const struct generated *generated = policy_generated_at(policy, guest);

	if (generated)
		buffer_add_text(text, generated->text);
	if (generated || !mount || mount_is_ours(mount))
		return;

	auto_free char *host = path_join(mount->host, path_within(guest, mount->guest));

	for (size_t i = 0; i < policy->guard_count; i++)
		if (policy->guards[i].kind >= GUARD_HIDE &&
		    path_within(host, policy->guards[i].host))
			return;
	safe_fs_read(AT_FDCWD, host, LIST_FILE_MAX, text, &(struct error){ 0 });
}

/* Git reads the repository's file itself. Only the values that must differ inside are given. */
static void override_local(struct policy *policy, const struct user_config *config)
{
	struct setting_context context = { policy, config, .source = &config->local };
	auto_buffer struct buffer text = { 0 };

	for (; context.index < config->local.settings.count; context.index++) {
		const char *setting = config->local.settings.items[context.index];
		auto_strlist struct strlist inside = { 0 };

		if (!setting_rules_has(setting))
			continue;

		auto_free char *key = git_credential_name(setting);

		if (gitconfig_get(&config->local, key) == gitconfig_value(setting))
			setting_rules_apply(&context, &inside);
		strlist_each (kept, &inside) {
			note_file(policy, kept);
			if (!text_equal(kept, setting))
				gitconfig_write(&text, kept);
		}
	}
	if (text.len)
		guest_config_override(policy, text.data);
}

static void read_variables(struct policy *policy, struct user_config *config)
{
	struct gitconfig *all = &config->all;

	for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
		const char *name = variables[i].name, *value = getenv(name);

		if (value && variables[i].key)
			gitconfig_add(all, variables[i].key, value);
		else if (value && !strlist_get(&policy->env, name))
			strlist_set(&policy->env, name, value);
	}

	/* Unlike the others, it yields to the setting, and is a path and not a command. */
	const char *ssh = getenv("GIT_SSH");
	auto_free char *command = ssh && *ssh ? text_quote(ssh) : NULL;

	if (command && !user_config_get(config, "core.sshcommand"))
		gitconfig_add(all, "core.sshCommand", command);
}

/* agenttop's own defaults, which every file overrides. */
static void write_defaults(const struct policy *policy, struct buffer *text)
{
	if (policy->image)
		write_value(text, "include.path", HOST_SYSTEM);
	write_value(text, "push.default", "current");
	/* The host's other work trees are not mounted, so `git gc` would take them for deleted. */
	write_value(text, "gc.worktreepruneexpire", "never");
	/* Their reflogs are read-only, and it would fail on them. */
	write_value(text, "gc.reflogexpire", "never");
	write_value(text, "gc.reflogexpireunreachable", "never");
}

/* A helper's name is no secret. A comment may hold one. */
static bool file_has_credential(const char *real)
{
	auto_erased struct buffer text = { 0 };
	auto_gitconfig struct gitconfig own = { 0 };

	if (gitconfig_read_text(real, SYSTEM_FILE_MAX, &text, &(struct error){ 0 }) < 0)
		return false;
	gitconfig_parse(text.data, text.len, &own.settings);
	strlist_each (setting, &own.settings)
		if (!gitconfig_key_matches(setting, "credential.helper") &&
		    git_credential_in(setting))
			return true;
	return token_scan_has(text.data, TOKEN_SCAN_SCRIPT);
}

/*
 * The host's /etc is mounted. If the system file or one that it may include has a credential, the
 * first is covered with `text`, which has the other settings of them all.
 */
static void cover_system_files(struct policy *policy, const struct user_config *config,
			       const char *text)
{
	auto_gitconfig struct gitconfig system = { config->all.home, .all_includes = true };
	auto_free char *first = NULL;

	if (policy->image || !config->user_start)
		return;
	gitconfig_read(&system, config->all.files.items[0]);
	strlist_each (path, &system.files) {
		auto_free char *real = realpath(path, NULL);

		if (!first)
			first = xstrdup(real ?: path);
		if (!real || !file_has_credential(real))
			continue;
		policy_cover(policy, first, text, false);
		policy_cover(policy, real, "", false);
	}
}

/* Clean filters write what they store, so git-lfs needs a place outside a read-only project. */
static void move_lfs_storage(struct policy *policy, const struct user_config *config)
{
	if (policy->request->project_ro && user_config_get(config, "filter.lfs.clean"))
		guest_config_override(policy, "[lfs]\n\tstorage = /tmp/git-lfs\n");
}

/* $GIT_SSL_CAINFO would override the authorities that settings name for single servers. */
static void name_bundle(const struct policy *policy, struct buffer *system)
{
	if (policy->git_has_authorities)
		write_value(system, "http.sslcainfo", GUEST_CA_BUNDLE);
}

static void generate(struct policy *policy, bool is_session)
{
	const struct request *request = policy->request;
	auto_user_config struct user_config config = {
		.all = { .keep_conditions = is_session, .check_file = check_file, .owner = policy }
	};
	struct setting_context context = { policy, &config, .source = &config.all };
	auto_buffer struct buffer system = { 0 }, global = { 0 }, last = { 0 };

	user_config_read(&config, request, policy->repository ?: request->project);
	if (is_session)
		read_variables(policy, &config);
	if (config.all.error.text[0])
		left_out_add(policy, "the rest of git's configuration", config.all.error.text,
			     "shorten it");
	if (is_session)
		https_remotes_plan(policy, &config, &system);
	write_defaults(policy, &system);
	write_settings(&context, config.user_start, 0, &system);
	cover_system_files(policy, &config, system.data);
	buffer_add_text(&system, buffer_text(&policy->credentials.git_config));
	write_default_file(&context, "core.excludesfile\n", "ignore", &global);
	write_default_file(&context, "core.attributesfile\n", "attributes", &global);
	write_settings(&context, config.variables_start, 0, &global);
	write_settings(&context, config.all.settings.count, 0, is_session ? &last : &global);
	if (is_session) {
		override_local(policy, &config);
		local_config_inspect(policy, &config.local);
		move_lfs_storage(policy, &config);
	}
	if (is_session && (request->project || policy->credentials.ssh_agent))
		ssh_config_generate(policy, &config.remote_urls);
	if (is_session)
		name_bundle(policy, &system);
	if (!is_session || !global_file_plan(policy, buffer_text(&global)))
		buffer_add_text(&system, buffer_text(&global));
	if (last.len)
		include_last(policy, "include.path", last.data);
	policy_generate(policy, GUEST_CONFIG_SYSTEM, system.data);
	strlist_set(&policy->env, "GIT_CONFIG_SYSTEM", GUEST_CONFIG_SYSTEM);
}

int guest_config_generate(struct policy *policy, struct error *err)
{
	/* A layer must not depend on who builds it. */
	if (!policy->request->root.staging_dir)
		generate(policy, true);
	return 0;
}

int guest_config_generate_system(struct policy *policy, struct error *err)
{
	generate(policy, false);
	return 0;
}
