/*
 * watched_files.c - list the files of a project that an agent, git or a shell on the host would
 * run.
 *
 * Agents write these in normal use, so no mount guards them. Every session has the whole
 * table, since it can write the files of any agent. A user's profile may name more.
 */
#include "sessions/mounts/watched_files.h"

#include <fts.h>
#include <sys/stat.h>
#include <time.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/git/repository.h"
#include "sessions/mounts/watched_config.h"

#define ENTRIES_MAX 4096
#define PACKAGE_ENTRIES_MAX 200000

static const char agent_folders[] = ".claude .codex .gemini .opencode .pi";
static const char agent_files[] = "opencode.json opencode.jsonc";
/* At the top of an agent's folder. Agents write these in normal use, and run none. */
static const char data_names[] = "worktrees plans logs tmp todos sessions memory agent-memory* "
				 "*.md *.log *.jsonl scheduled_tasks.lock .gitignore";
/* These have too many files to list at each start, so each counts as one. */
static const char package_folders[] = "node_modules .venv .git marketplaces cache";

/* A session may change these in its clone, for `apply` to bring over with a warning. */
static const char in_clone[] = ".agenttop.json .agenttop .envrc .mcp.json";

struct search {
	const struct policy *policy;
	const struct watched_files *watched;
	const char *top;
	struct strlist *stamps, *dirs;
	size_t entries, package_entries;
};

static bool is_data(const char *name)
{
	return text_matches_any(name, data_names, 0);
}

static void add_dir(struct search *search, const char *real)
{
	if (search->dirs && mount_list_can_write(&search->policy->mounts, real))
		strlist_add_once(search->dirs, real);
}

/* The folders on the way to `path` may not exist yet. */
static void add_parents(struct search *search, const char *path)
{
	for (const char *slash = path; search->dirs && (slash = strchr(slash + 1, '/'));) {
		auto_free char *parent = xstrndup(path, slash - path);
		auto_free char *real = mount_list_can_write(&search->policy->mounts, parent)
					       ? realpath(parent, NULL)
					       : NULL;

		if (real)
			add_dir(search, real);
	}
}

/* It has a stamp only once something in it is newer than the session, so a start skips it. */
static void add_packages(struct search *search, const char *path, char *real)
{
	FTS *tree = search->dirs
			    ? fts_open((char *[]){ real, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL)
			    : NULL;
	int64_t newest = 0;

	if (!tree)
		return;
	for (const FTSENT *entry;
	     search->package_entries++ < PACKAGE_ENTRIES_MAX && (entry = fts_read(tree));)
		if (entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR)
			newest = MAX(newest, units_ns(entry->fts_statp->st_ctim));
	fts_close(tree);
	if (newest >= search->watched->began)
		strlist_adopt(search->stamps, xasprintf("%jd %s", (intmax_t)newest,
							path_within(path, search->top) ?: path));
}

/*
 * An agent follows links, so this does, as far as a session can write. No file is read. `direct`
 * (optional) is `path` with its folder resolved. `skips` (optional) is for a folder's own entries.
 */
static void add_entry(struct search *search, const char *path, const char *direct,
		      bool (*skips)(const char *name))
{
	struct stat own, st;

	if (++search->entries > ENTRIES_MAX || lstat(path, &own) < 0)
		return;

	bool is_link = S_ISLNK(own.st_mode);
	auto_free char *real = direct && !is_link ? xstrdup(direct) : symlinks_resolve_new(path);
	auto_free char *parent = path_parent(real);
	bool reachable = mount_list_can_write(&search->policy->mounts, real);

	if (!reachable || !is_link || stat(real, &st) < 0)
		st = own;
	add_dir(search, S_ISDIR(st.st_mode) ? real : parent);

	/* What is in a folder that cannot be entered is unknown, so the folder stands for it. */
	bool is_open = reachable && S_ISDIR(st.st_mode) && access(real, R_OK | X_OK) == 0;
	bool is_package =
		is_open && direct && text_matches_any(path_base(path), package_folders, 0);
	auto_dir DIR *list = is_open && !is_package ? opendir(real) : NULL;

	if (is_package)
		add_packages(search, path, real);
	/* No process can set a file's ctime. */
	if (!list && (!is_package || is_link))
		strlist_adopt(search->stamps, xasprintf("%ju,%ju,%jd,%jd %s", (uintmax_t)own.st_ino,
							(uintmax_t)st.st_ino, (intmax_t)st.st_size,
							(intmax_t)units_ns(st.st_ctim),
							path_within(path, search->top) ?: path));
	for (struct dirent *entry;
	     list && search->entries <= ENTRIES_MAX && (entry = fd_next_entry(list));) {
		auto_free char *inner = path_join(path, entry->d_name);
		auto_free char *inner_direct = path_join(real, entry->d_name);

		/* The project's own repository has its guards. */
		if (!(skips && skips(entry->d_name)) &&
		    !text_equal(path_within(inner_direct, search->top), ".git"))
			add_entry(search, inner, inner_direct, NULL);
	}
}

static void add_names(struct search *search, const char *dir, const char *names,
		      bool (*skips)(const char *name))
{
	split_each (name, names, " ") {
		auto_free char *path = path_join(dir, name);

		add_entry(search, path, NULL, skips);
	}
}

static void add_paths(struct search *search, const char *dir, const struct strlist *names,
		      bool (*skips)(const char *name))
{
	strlist_each (name, names) {
		auto_free char *path = path_resolve(dir, name);

		add_parents(search, path);
		add_entry(search, path, NULL, skips);
	}
}

static void add_folder(struct search *search, const char *dir)
{
	auto_strlist struct strlist own = { 0 };

	add_dir(search, dir);
	json_strings(search->policy->profile, "project_files", &own);
	add_paths(search, dir, &own, NULL);
	add_names(search, dir, agent_folders, is_data);
	add_names(search, dir, agent_files, NULL);
}

static void add_config(struct search *search, const char *path)
{
	auto_free char *parent = path_parent(path);

	add_dir(search, parent);
	watched_config_list(path, path_within(path, search->top) ?: path, search->stamps);
}

/* The file that `git sparse-checkout` makes in a clone; NULL without one. */
static char *clone_worktree_config(const struct policy *policy)
{
	return policy->request->clone
		       ? path_join(mount_list_at(&policy->mounts, policy->project_guest)->host,
				   ".git/config.worktree")
		       : NULL;
}

static bool has_linked_copy(const struct policy *policy, const char *path)
{
	for (size_t i = 0; i < policy->guard_count; i++)
		if (policy->guards[i].by_link && text_equal(policy->guards[i].host, path))
			return true;
	return false;
}

bool watched_files_has_config(const struct policy *policy, const char *path)
{
	auto_free char *own = clone_worktree_config(policy);

	return !policy->request->project_ro &&
	       (text_equal(path, own) || has_linked_copy(policy, path));
}

/* NULL if the session cannot write its project. */
static const char *project_on_host(const struct policy *policy)
{
	const struct mount *mount = policy->project_guest
					    ? mount_list_at(&policy->mounts, policy->project_guest)
					    : NULL;

	return mount && !policy->request->project_ro ? mount->host : NULL;
}

static void search_host(struct host_config *found, const struct request *request, const char *tree,
			const struct strlist *tops)
{
	symlinks_remember(true);
	host_config_list(found, request, tree, tops);
	symlinks_remember(false);
}

cJSON *watched_files_search_ahead(const struct request *request)
{
	/* A clone takes long, and volumes would add to the tops. */
	if (!request->project || request->project_ro || request->clone || request->volumes.count)
		return NULL;

	auto_free char *repository = repository_find_top(request->project, request->user_home);
	auto_host_config struct host_config found = { 0 };
	auto_strlist struct strlist tops = { 0 };
	const char *tree = repository ?: request->project;
	cJSON *ahead = cJSON_CreateObject();

	strlist_add(&tops, request->project);
	search_host(&found, request, tree, &tops);
	json_put_text(ahead, "tree", tree);
	json_put_strings(ahead, "paths", &found.paths);
	json_put_strings(ahead, "folders", &found.folders);
	return ahead;
}

void watched_files_begin(struct watched_files *watched, const struct policy *policy,
			 const cJSON *ahead)
{
	const struct request *request = policy->request;
	struct strlist *lists[] = { &watched->config.paths, &watched->config.folders };
	const char *top = project_on_host(policy), *tree = policy->repository ?: request->project;
	auto_strlist struct strlist tops = { 0 };
	struct timespec now;

	/* The clock that files get their times from. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	watched->began = units_ns(now);
	if (!top)
		return;
	strlist_add(&tops, request->project);
	mount_list_each (mount, &policy->mounts)
		if (mount->origin == MOUNT_USER && mount->writable && !mount->replaced)
			strlist_add_once(&tops, mount->host);
	if (tops.count == 1 && text_equal(json_text(ahead, "tree"), tree)) {
		json_strings(ahead, "paths", &watched->config.paths);
		json_strings(ahead, "folders", &watched->config.folders);
	} else {
		search_host(&watched->config, request, tree, &tops);
	}
	for (size_t i = 0; request->clone && i < ARRAY_LEN(lists); i++)
		for (size_t at = 0; at < lists[i]->count; at++)
			path_rebase(&lists[i]->items[at], request->project, top);
}

bool watched_files_list(const struct watched_files *watched, const struct policy *policy,
			struct strlist *stamps, struct strlist *dirs)
{
	const char *top = project_on_host(policy);

	if (!top)
		return true;

	struct search search = { policy, watched, top, stamps, .dirs = dirs };
	const char *below = path_within(policy->workdir, policy->project_guest);
	auto_free char *in_worktree = clone_worktree_config(policy);
	auto_free char *workdir = path_join(top, below ?: "");

	add_folder(&search, top);
	if (below && *below)
		add_folder(&search, workdir);
	if (policy->request->clone)
		add_names(&search, top, in_clone, NULL);
	for (size_t i = 0; i < policy->guard_count; i++)
		if (policy->guards[i].by_link)
			add_config(&search, policy->guards[i].host);
	if (in_worktree)
		add_config(&search, in_worktree);
	add_paths(&search, top, &watched->config.paths, NULL);
	add_paths(&search, top, &watched->config.folders, host_config_is_data);
	strlist_sort(stamps);
	return search.entries <= ENTRIES_MAX && search.package_entries <= PACKAGE_ENTRIES_MAX;
}

const char *watched_files_path(const char *entry)
{
	return strchr(entry, ' ') + 1;
}

bool watched_files_match(const char *path)
{
	auto_strlist struct strlist names = { 0 };

	strlist_split(&names, path, "/");
	/* A folder itself is listed as a change only if it is a link. */
	for (size_t i = 0; i < names.count; i++)
		if (text_matches_any(names.items[i], agent_files, 0) ||
		    (text_matches_any(names.items[i], agent_folders, 0) &&
		     (i + 1 == names.count || !is_data(names.items[i + 1]))))
			return true;
	return false;
}
