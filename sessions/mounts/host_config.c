/*
 * host_config.c - find the parts of the user's own configuration that lie in a project.
 *
 * That is so in a repository of dotfiles, and where git's configuration names a project's script.
 * Every start pays for the search, so it goes deep only once it has found something.
 */
#include "sessions/mounts/host_config.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "sessions/git/git_credential.h"
#include "sessions/git/repository.h"
#include "sessions/git/script_scan.h"
#include "sessions/git/user_config.h"
#include "sessions/tools/tool_table.h"

#define ENTRIES_MAX 20000
#define LINKS_MAX 40
#define SHALLOW 2
#define DEEP 5
#define START_FILE_MAX ((size_t)1 << 20)

static const char folders[] =
	"~/.ssh ~/.claude ~/.codex ~/.gemini ~/.pi/agent ~/.agents $CLAUDE_CONFIG_DIR $CODEX_HOME "
	"$GEMINI_CLI_HOME/.gemini $PI_CODING_AGENT_DIR";
static const char xdg_folders[] = "git opencode fish nvim direnv mise husky tmux";
/* These load other files by name. */
static const char start_files[] =
	".ssh/config .profile .bashrc .bash_profile .zshenv .zshrc .zprofile";
static const char data_names[] =
	"known_hosts* projects todos tasks plans sessions archived_sessions shell?snapshots "
	"session-env file-history history statsig telemetry debug backups ide log logs tmp .tmp "
	"*cache *cache.json *.jsonl *.log *.sqlite* *.lock .credentials.json auth.json "
	"oauth_creds.json";
/* A link of this name leads to more than configuration. */
static const char not_config[] = ".cache .local .config .*history";
/* Git runs these without being told to. */
const char host_config_command_keys[] =
	"filter.clean filter.smudge filter.process diff.external diff.command diff.textconv "
	"merge.driver mergetool.cmd mergetool.path difftool.cmd difftool.path core.fsmonitor "
	"core.editor sequence.editor core.pager pager.* core.sshcommand core.askpass core.gitproxy "
	"core.alternaterefscommand interactive.difffilter credential.helper gpg.program "
	"gpg.defaultkeycommand hook.command trailer.cmd trailer.command gc.recentobjectshook "
	"lfs.path";

struct search {
	struct host_config *found;
	const char *home;
	const struct strlist *tops;
	const char *hooks; /* the links in it have a guard of their own */
	size_t entries;
};

bool host_config_is_data(const char *name)
{
	return text_matches_any(name, data_names, 0);
}

static bool add_real(struct search *search, const char *real, struct strlist *list)
{
	strlist_each (top, search->tops) {
		if (!path_within(real, top))
			continue;
		if (!strlist_has(&search->found->folders, real))
			strlist_add_once(list, real);
		return true;
	}
	return false;
}

/* Where a file will be once it is created, also behind a link that leads nowhere yet. */
static char *resolve_missing(const char *path)
{
	char *real = symlinks_resolve_new(path), target[PATH_MAX];
	ssize_t len;

	for (int i = 0; i < LINKS_MAX && (len = readlink(real, target, PATH_MAX - 1)) > 0; i++) {
		target[len] = '\0';

		auto_free char *dir = path_parent(real), *next = path_resolve(dir, target);

		free(real);
		real = symlinks_resolve_new(next);
	}
	return real;
}

/* Also adds the links on the way that a session can replace. Returns whether it added the end. */
static bool add(struct search *search, const char *path, struct strlist *list)
{
	auto_strlist struct strlist links = { 0 };
	auto_free char *real = symlinks_resolve(path, &links);

	if (!real)
		real = links.count ? resolve_missing(path) : path_resolve("/", path);
	strlist_each (link, &links)
		if (!search->hooks || !path_within(link, search->hooks))
			add_real(search, link, list);
	return add_real(search, real, list);
}

static bool add_path(struct search *search, const char *path)
{
	return add(search, path, &search->found->paths);
}

/* Adds the targets of the links in `dir` that match `pattern`, and of those `depth` - 1 beneath. */
static void add_links(struct search *search, const char *dir, const char *pattern, int depth)
{
	auto_dir DIR *list = opendir(dir);

	for (struct dirent *entry;
	     list && search->entries++ < ENTRIES_MAX && (entry = fd_next_entry(list));) {
		const char *name = entry->d_name;
		bool may_link = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;

		if ((!may_link && (entry->d_type != DT_DIR || depth == 1)) ||
		    fnmatch(pattern, name, 0) != 0 || text_matches_any(name, not_config, 0) ||
		    host_config_is_data(name) || text_matches_any(name, "node_modules .git", 0))
			continue;

		auto_free char *path = path_join(dir, name);

		if (!(may_link && add_path(search, path)) && depth > 1)
			add_links(search, path, "*", depth - 1);
	}
}

static void add_folders(struct search *search, const char *xdg, int depth)
{
	split_each (place, folders, " ") {
		auto_free char *path = tool_path(place, search->home, NULL);

		if (path && !add(search, path, &search->found->folders))
			add_links(search, path, "*", depth);
	}
	split_each (name, access(xdg, F_OK) == 0 ? xdg_folders : "", " ") {
		auto_free char *path = path_join(xdg, name);

		if (!add_path(search, path))
			add_links(search, path, "*", depth);
	}
}

static void add_loaded(struct search *search, const char *name)
{
	auto_free char *path = path_join(search->home, name);
	auto_free char *real = access(path, F_OK) == 0 ? symlinks_resolve_new(path) : NULL;
	auto_erased struct buffer text = { 0 };
	const char *before = "";

	if (!real || gitconfig_read_text(real, START_FILE_MAX, &text, &(struct error){ 0 }) < 0)
		return;
	add_path(search, path);
	for (char *rest = text.data, *word; (word = script_scan_next(&rest)); before = word) {
		if (!script_scan_loads(before))
			continue;

		auto_free char *loaded = script_scan_expand(search->home, word);
		auto_free char *dir = loaded && strchr(loaded, '*') ? path_parent(loaded) : NULL;

		if (loaded)
			add_path(search, dir ?: loaded);
	}
}

/* A relative word starts from the work tree, as does the end of "$(git rev-parse ...)/PATH". */
static void add_command(struct search *search, const char *tree, const char *command)
{
	auto_strlist struct strlist words = { 0 };
	struct stat st;

	script_scan_words(command, &words);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i], *slash = strchr(word, '/');
		auto_free char *path = script_scan_expand(search->home, word);
		auto_free char *in_tree =
			path_resolve(tree, slash && strchr("$/", *word) ? slash + 1 : word);

		if (!path || (access(path, F_OK) < 0 && access(in_tree, F_OK) == 0))
			string_set(&path, in_tree);
		if (stat(path, &st) == 0 ? S_ISREG(st.st_mode) && (slash || i > 0)
					 : script_scan_is_script(word) || (slash && i == 0))
			add_path(search, path);
	}
}

static void add_git(struct search *search, const struct request *request, const char *tree)
{
	auto_user_config struct user_config config = { .all.all_includes = true };
	const struct gitconfig *sources[] = { &config.all, &config.local };
	auto_git_dirs struct git_dirs dirs;

	user_config_read(&config, request, tree);
	strlist_each (file, &config.all.files)
		add_path(search, file);
	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		strlist_each (setting, &sources[i]->settings)
			if (gitconfig_key_matches(setting, host_config_command_keys) &&
			    strpbrk(gitconfig_value(setting), "/ ") && !git_credential_in(setting))
				add_command(search, tree, gitconfig_value(setting));
	if (!repository_find_dirs(tree, &dirs))
		return;

	const char *named = user_config_get(&config, "core.hookspath");
	auto_free char *hooks =
		named ? gitconfig_path(&config.all, tree, named) : path_join(dirs.common, "hooks");

	search->hooks = hooks;
	add_links(search, hooks, "*", 1);
	search->hooks = NULL;
}

void host_config_list(struct host_config *found, const struct request *request, const char *tree,
		      const struct strlist *tops)
{
	struct search search = { found, request->user_home, .tops = tops };
	auto_free char *xdg = tool_path("$XDG_CONFIG_HOME", search.home, &request->caller_env);

	add_folders(&search, xdg, SHALLOW);
	add_links(&search, search.home, ".*", 1);
	add_links(&search, xdg, "*", 1);
	split_each (name, start_files, " ")
		add_loaded(&search, name);

	bool has_dotfiles = found->paths.count || found->folders.count;

	add_git(&search, request, tree);
	if (!has_dotfiles)
		return;
	add_folders(&search, xdg, DEEP);
	add_links(&search, xdg, "*", DEEP);
}

void host_config_done(struct host_config *found)
{
	strlist_done(&found->paths);
	strlist_done(&found->folders);
}
