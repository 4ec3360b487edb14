/* changes.c - diff a session's changes, and find those that the host may execute. */
#include "sessions/clone/changes.h"

#include <ctype.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/clone_config.h"
#include "sessions/git/repository.h"
#include "sessions/mounts/autorun_paths.h"
#include "sessions/mounts/watched_files.h"

/* Omits its variables, some of which the caller would have to supply again. */
static int load_request(const struct session *session, struct request *request, struct error *err)
{
	auto_json cJSON *stored = json_load(session->dir, LAUNCH_FILE, LAUNCH_VERSION, err);
	cJSON *json = json_get(stored, "request");

	request_init(request);
	cJSON_DeleteItemFromObject(json, "env");
	cJSON_DeleteItemFromObject(json, "settings_env");
	if (!stored || request_from_json(request, json, err) < 0)
		return fail_while(err, "read session %s", session->record.name);
	clone_locate(request, session->record.name);
	return 0;
}

int changes_load(struct changes *changes, struct error *err)
{
	if (load_request(&changes->session, &changes->request, err) < 0)
		return -1;

	const char *owner = json_text(changes->session.record.extra, CLONE_OWNER);

	if (record_ticket(&changes->session.record) &&
	    !json_bool(changes->session.record.extra, CLONE_MARK))
		return fail(err, 0, "session %s has not run yet", changes->session.record.name);
	if (owner) {
		fail(err, 0, "session %s has no clone of its own", changes->session.record.name);
		return fail_hint(err, "its work is in the clone of session %s", owner);
	}

	auto_free char *home = symlinks_resolve_new(changes->request.user_home);

	if (changes->request.clone)
		changes->top = xstrdup(changes->request.project);
	else if (changes->request.project)
		changes->top = repository_find_top(changes->request.project, home);
	return 0;
}

void changes_done(struct changes *changes)
{
	session_done(&changes->session);
	request_done(&changes->request);
	script_result_done(&changes->result);
	strlist_done(&changes->executed);
	string_set(&changes->top, NULL);
}

static void add_inside(struct strlist *paths, const char *top, const char *path)
{
	const char *inside = path_within(path, top);

	if (inside && *inside && !path_within(inside, ".git"))
		strlist_add_once(paths, inside);
}

/* A hook is often a symlink to a tracked script. */
static void add_hook_targets(struct strlist *paths, const char *top, const char *dir)
{
	auto_dir DIR *list = opendir(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *hook = path_join(dir, entry->d_name);
		auto_free char *real = symlinks_resolve_new(hook);

		if (!path_within(real, dir))
			add_inside(paths, top, real);
	}
}

int changes_list_executed(const struct changes *changes, struct strlist *git_paths,
			  struct strlist *others, struct error *err)
{
	auto_strlist struct strlist paths = { 0 }, filters = { 0 };
	int result = autorun_paths_of_checkout(&changes->request, changes->top, &paths, err);

	clone_config_list_programs(&changes->request, changes->top, &filters);
	strlist_each (path, &filters)
		add_inside(others, changes->top, path);
	strlist_each (path, &paths) {
		bool is_git = !autorun_paths_has_name(path_base(path));
		struct strlist *list = is_git ? git_paths : others;
		auto_free char *real = symlinks_resolve_new(path);

		add_inside(list, changes->top, path);
		add_inside(list, changes->top, real);
		if (is_git)
			add_hook_targets(list, changes->top, real);
	}
	return result;
}

static bool is_executed(const char *path, const struct strlist *known)
{
	auto_strlist struct strlist names = { 0 };

	strlist_each (other, known)
		if (path_within(path, other) || path_within(other, path))
			return true;
	strlist_split(&names, path, "/");
	strlist_each (name, &names)
		if (autorun_paths_has_name(name))
			return true;
	return false;
}

static bool is_host_config(const struct host_config *config, const char *top, const char *name)
{
	auto_free char *path = path_join(top, name);

	strlist_each (other, &config->paths)
		if (path_within(path, other) || path_within(other, path))
			return true;
	strlist_each (folder, &config->folders) {
		const char *rest = path_within(path, folder);
		auto_free char *first = rest ? xstrndup(rest, strcspn(rest, "/")) : NULL;

		if (first ? !host_config_is_data(first) : path_within(folder, path) != NULL)
			return true;
	}
	return false;
}

void changes_find_executed(struct changes *changes)
{
	auto_host_config struct host_config config = { 0 };
	auto_strlist struct strlist known = { 0 };
	struct error err;

	/* A clone can be read after its project has moved. */
	if (changes_list_executed(changes, &known, &known, &err) < 0 &&
	    access(changes->top, F_OK) == 0)
		message_warning("%s", err.text);
	host_config_list(&config, &changes->request, changes->top,
			 &(struct strlist){ (char *[]){ changes->top, NULL }, 1 });
	strlist_each (path, &changes->result.changed)
		if (is_executed(path, &known) || watched_files_match(path) ||
		    is_host_config(&config, changes->top, path))
			strlist_add(&changes->executed, path);
}

int changes_diff(struct changes *changes, bool unapplied, const struct strlist *options,
		 const struct strlist *paths, struct error *err)
{
	const struct record *record = &changes->session.record;
	const struct request *request = &changes->request;
	const char *since = !request->clone ? json_text(record->extra, CLONE_COMMIT)
			    : unapplied     ? "applied"
					    : "clone";
	auto_strlist struct strlist arguments = { 0 };

	if (!request->project)
		return fail(err, 0, "diff %s: it has no project", record->name);
	if (!changes->top || !since)
		return fail(err, 0, "diff %s: %s was at no git commit when it began", record->name,
			    request->project);
	strlist_add(&arguments, since);
	strlist_add(&arguments, path_within(request->project, changes->top));
	strlist_extend(&arguments, options);
	strlist_add(&arguments, "--");
	strlist_extend(&arguments, paths);
	if (git_script_run(request->clone ? SCRIPT_DIFF : SCRIPT_PROJECT_DIFF, request,
			   changes->top, &arguments, &changes->result, err) < 0)
		return fail_while(err, "diff %s", record->name);
	changes_find_executed(changes);
	return 0;
}

/* The number before `word` in a line of git's --shortstat. */
static int64_t number_before(const char *line, const char *word)
{
	const char *start = strstr(line, word);

	if (!start)
		return 0;
	while (start > line && isdigit((unsigned char)start[-1]))
		start--;
	return strtoll(start, NULL, 10);
}

/* A clone begins with no reflog, and its apply state with version 1. */
static bool may_have_moved(const struct request *request)
{
	auto_free char *log = clone_path(request, CLONE_TREE "/.git/logs/HEAD");
	auto_free char *state = clone_path(request, CLONE_APPLY_STATE "/state");
	auto_fd int fd = open(state, O_RDONLY | O_CLOEXEC);
	char version;

	return access(log, F_OK) == 0 || (read(fd, &version, 1) == 1 && version != '1');
}

cJSON *changes_count_moved(const struct record *record)
{
	auto_changes struct changes changes = CHANGES_INIT;
	struct strlist options = { (char *[]){ "--shortstat", NULL }, 1 };
	struct error ignored;

	if (!json_bool(record->extra, CLONE_MARK) ||
	    registry_find_same(record->name, record->id, &changes.session, &ignored) < 0 ||
	    changes_load(&changes, &ignored) < 0 || !may_have_moved(&changes.request) ||
	    changes_diff(&changes, false, &options, &(struct strlist){ 0 }, &ignored) < 0 ||
	    !changes.result.moved.count)
		return NULL;

	const char *text = text_trim(changes.result.patch.data ?: (char[]){ "" });
	const char *line = strrchr(text, '\n') ?: text;
	cJSON *counts = cJSON_CreateObject();

	json_put_int(counts, "files", (int64_t)changes.result.changed.count);
	json_put_int(counts, "added", number_before(line, " insertion"));
	json_put_int(counts, "removed", number_before(line, " deletion"));
	return counts;
}

bool changes_withholds_any(const struct changes *changes, const struct strlist *paths)
{
	auto_strlist struct strlist withheld = { 0 }, others = { 0 };
	struct error ignored;

	if (changes_list_executed(changes, &withheld, &others, &ignored) < 0)
		return true;
	strlist_each (path, paths)
		strlist_each (other, &withheld)
			if (path_within(path, other) || path_within(other, path))
				return true;
	return false;
}
