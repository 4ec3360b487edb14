/*
 * clone_config.c - copy a repository's own git settings to its clone, and report what stays out.
 *
 * Includes are resolved, so the clone's file names none that its session can write. A session may
 * have written the project's, so they lead only to what a session without a clone could read.
 */
#include "sessions/clone/clone_config.h"

#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "sessions/git/git_credential.h"
#include "sessions/git/named_files.h"
#include "sessions/git/repository.h"
#include "sessions/git/user_config.h"
#include "sessions/policy/left_out.h"

#define FILTER_KEYS "filter.clean filter.smudge filter.process"
#define WORD_SEPARATORS " \t\n;|&()<>=`'\""

/* These describe the project's git directory, or submodules, which a clone has as plain files. */
static const char layout_keys[] =
	"core.bare core.worktree extensions.worktreeconfig extensions.refstorage "
	"extensions.relativeworktrees extensions.compatobjectformat lfs.storage submodule.url "
	"submodule.active include.path includeif.path";

/* The repository is not mounted in a clone's session, but it is the clone's source. */
static enum gitconfig_trust check_include(void *owner, const char *path, bool by_trusted)
{
	struct policy *policy = owner;
	auto_named_file struct named_file named = { policy, .trusted = by_trusted };
	auto_git_dirs struct git_dirs dirs = { 0 };
	auto_free char *real = symlinks_resolve_new(path);

	if (repository_find_dirs(policy->repository, &dirs) && path_within(real, dirs.common))
		return GITCONFIG_UNTRUSTED;
	return named_file_check(&named, path);
}

static void read_config(struct policy *policy, struct user_config *config)
{
	*config = (struct user_config){ .all = { .check_file = check_include, .owner = policy } };
	user_config_read(config, policy->request, policy->repository);
}

int clone_config_write(struct policy *policy, int tree, struct error *err)
{
	auto_user_config struct user_config config;
	auto_buffer struct buffer text = { 0 };

	read_config(policy, &config);
	if (config.local.error.text[0])
		return fail(err, 0, "git's configuration has %s", config.local.error.text);
	strlist_each (setting, &config.local.settings) {
		auto_free char *kept = gitconfig_key_matches(setting, layout_keys)
					       ? NULL
					       : git_credential_strip(setting);

		if (kept)
			gitconfig_write(&text, kept);
		/* Without its command or its password, git would store the file unencrypted. */
		if (!kept && gitconfig_key_matches(setting, FILTER_KEYS)) {
			auto_free char *key = git_credential_name(setting);
			auto_free char *failing = xasprintf("%s\nfalse", key);
			auto_free char *required = xasprintf(
				"%.*srequired\ntrue", (int)(strrchr(key, '.') + 1 - key), key);

			gitconfig_write(&text, failing);
			gitconfig_write(&text, required);
		}
		if (!kept && skip_prefix(setting, "transcrypt.password\n"))
			gitconfig_write(&text, "filter.crypt.process\nfalse");
	}
	gitconfig_write(&text, "core.bare\nfalse");
	return file_replace(tree, ".git/config", text.data, text.len, 0644, err);
}

/* Why git in the clone cannot fetch from `url`, and the remedy; or NULL. */
static const char *explain_unreachable(const struct policy *policy, const char *url,
				       const char **remedy)
{
	const char *path = skip_prefix(url, "file://") ?: url;

	if (*path == '/') {
		*remedy = "mount it with --volume";
		return policy_has(policy, path) ? NULL : "its remote's folder is not mounted";
	}
	*remedy = "choose another --network, or fetch them first";
	if (policy->net.mode == NET_MODE_NONE)
		return "the session has no network";
	*remedy = "add --ssh-agent";
	if (!policy->credentials.ssh_agent && (skip_prefix(url, "ssh://") || !strstr(url, "://")))
		return "its remote needs ssh, and a clone has no ssh-agent";
	return NULL;
}

static void report_promisor(struct policy *policy, const struct user_config *config,
			    const char *setting)
{
	auto_free char *key =
		xasprintf("%.*surl", (int)(gitconfig_name(setting) - setting), setting);
	const char *url = user_config_get(config, key), *remedy = NULL;
	const char *why = url ? explain_unreachable(policy, url, &remedy) : NULL;

	if (why)
		left_out_add(policy, "the objects that this partial clone has not fetched", why,
			     remedy);
}

void clone_config_report(struct policy *policy)
{
	auto_user_config struct user_config config;

	read_config(policy, &config);
	strlist_each (setting, &config.local.settings) {
		if (git_credential_in(setting)) {
			auto_free char *key = git_credential_name(setting);
			auto_free char *what = xasprintf("the credential in git's %s", key);

			left_out_add(policy, what, "a clone gets none from the repository",
				     "give it one with --github, --ssh-agent or --secret");
		} else if (gitconfig_key_matches(setting, "remote.promisor")) {
			report_promisor(policy, &config, setting);
		} else if (gitconfig_key_matches(setting, "submodule.url")) {
			left_out_add(policy, "the repositories of submodules",
				     "a clone has their files as plain files",
				     "commit in them on the host, after 'agenttop apply'");
		}
	}
	if (user_config_get(&config, "lfs.storage"))
		left_out_add(policy, "git's lfs.storage",
			     "a clone has only the Git LFS content that is checked out",
			     "fetch more with 'git lfs fetch' inside");
}

static void list_commands(const struct request *request, const char *top, const char *keys,
			  struct strlist *commands)
{
	auto_user_config struct user_config config = { 0 };
	const struct gitconfig *sources[] = { &config.all, &config.local };

	user_config_read(&config, request, top);
	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		strlist_each (setting, &sources[i]->settings)
			if (gitconfig_key_matches(setting, keys) && !git_credential_in(setting))
				strlist_add(commands, gitconfig_value(setting));
}

bool clone_config_filters_name(const struct request *request, const char *top)
{
	auto_strlist struct strlist commands = { 0 };

	list_commands(request, top, FILTER_KEYS, &commands);
	strlist_each (command, &commands)
		if (strstr(command, top))
			return true;
	return false;
}

void clone_config_list_named(const struct request *request, const char *top, const char *keys,
			     struct strlist *paths)
{
	auto_strlist struct strlist commands = { 0 }, words = { 0 };
	struct stat st;

	list_commands(request, top, keys, &commands);
	strlist_each (command, &commands) {
		/* The path of the work tree may hold separators. */
		const char *own = strstr(command, top);
		auto_free char *relative =
			own ? xasprintf("%.*s.%s", (int)(own - command), command, own + strlen(top))
			    : xstrdup(command);

		strlist_split(&words, relative, WORD_SEPARATORS);
	}
	strlist_each (word, &words) {
		auto_free char *path = path_resolve(top, word);

		if (path_within(path, top) && stat(path, &st) == 0 && S_ISREG(st.st_mode))
			strlist_add_once(paths, path);
	}
}

void clone_config_list_programs(const struct request *request, const char *top,
				struct strlist *paths)
{
	clone_config_list_named(request, top, FILTER_KEYS, paths);
}

void clone_config_report_programs(struct policy *policy, const char *tree)
{
	auto_strlist struct strlist paths = { 0 };
	struct stat st;

	clone_config_list_programs(policy->request, policy->repository, &paths);
	strlist_each (path, &paths) {
		const char *inside = path_within(path, policy->repository);
		auto_free char *copy = path_join(tree, inside);
		auto_free char *what = xasprintf("%s, which a git filter runs", inside);
		auto_free char *remedy = xasprintf("start with --clone-include %.*s",
						   (int)strcspn(inside, "/"), inside);

		if (lstat(copy, &st) < 0)
			left_out_add(policy, what, "git ignores it, so the clone lacks it", remedy);
	}
}
