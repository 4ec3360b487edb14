/* request_validate.c - validate a request's options, and make its paths absolute. */
#include "sessions/policy/request_validate.h"

#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/registry/record.h"
#include "core/storage/storage.h"
#include "sessions/policy/environment.h"

#define LOG_SIZE_MIN 4
#define LOG_SIZE_MAX (INT64_C(1) << 40)

char *request_absolute_path(const char *typed)
{
	if (text_equal(typed, "~") || skip_prefix(typed, "~/")) {
		auto_free char *home = storage_user_home();

		return path_resolve(home, typed + MIN(strlen(typed), 2));
	}

	auto_free char *cwd = typed[0] == '/' ? NULL : getcwd(NULL, 0);

	return path_resolve(cwd ?: "/nonexistent", typed);
}

static int use_current_directory(struct request *request, struct error *err)
{
	auto_free char *cwd = getcwd(NULL, 0);
	auto_free char *home = storage_user_home();
	auto_free char *real_home = symlinks_resolve_new(home);

	if (!cwd) {
		fail(err, errno, "find the current directory");
		return fail_hint(err, "name the project with --project, or use --no-project");
	}
	if (text_equal(cwd, real_home) || text_equal(cwd, "/"))
		message_notice("starting with no project, because this is %s",
			       cwd[1] ? "your home directory" : "the root directory");
	else
		request->project = take_ptr(&cwd);
	return 0;
}

int request_resolve_project(struct request *request, struct error *err)
{
	struct stat st;

	if (request->no_project)
		string_set(&request->project, NULL);
	if (!request->project)
		return request->no_project ? 0 : use_current_directory(request, err);

	auto_free char *path = request->project[0] == '~' ? request_absolute_path(request->project)
							  : xstrdup(request->project);
	auto_free char *real = realpath(path, NULL);

	if (!real || stat(real, &st) < 0 || !S_ISDIR(st.st_mode)) {
		fail(err, real ? ENOTDIR : errno, "use the project %s", request->project);
		return fail_status(err, EXIT_USAGE);
	}
	string_set(&request->project, real);
	return 0;
}

static void rebase_each(struct strlist *paths, const char *from, const char *to)
{
	for (size_t i = 0; i < paths->count; i++)
		path_rebase(&paths->items[i], from, to);
}

/* A list of patterns is a JSON array that starts with its directory. */
static void rebase_patterns(struct strlist *lists, const char *from, const char *to)
{
	for (size_t i = 0; i < lists->count; i++) {
		auto_json cJSON *list = cJSON_Parse(lists->items[i]);

		if (!cJSON_IsArray(list) || !cJSON_IsString(list->child))
			continue;
		path_rebase(&list->child->valuestring, from, to);
		free(lists->items[i]);
		lists->items[i] = json_to_string(list);
	}
}

int request_move_project(struct request *request, const char *dir, struct error *err)
{
	if (!request->project)
		return fail_usage(err, "it has no project that could have moved");

	auto_free char *from = take_ptr(&request->project);

	request->project = xstrdup(dir);
	if (request_resolve_project(request, err) < 0)
		return -1;
	request->first_project = request->first_project ?: xstrdup(from);
	/* An agent finds its conversations by the path that it sees. */
	request->project_at = request->project_at ?: xstrdup(from);
	rebase_each(&request->hide, from, request->project);
	rebase_each(&request->protect, from, request->project);
	rebase_each(&request->volumes, from, request->project);
	rebase_patterns(&request->hide_patterns, from, request->project);
	rebase_patterns(&request->protect_patterns, from, request->project);
	return 0;
}

void request_widen_project(struct request *request, const char *top)
{
	struct strlist *lists[] = { &request->hide_patterns, &request->protect_patterns };
	auto_free char *folder = take_ptr(&request->project);
	const char *below = path_within(folder, top);

	request->project = xstrdup(top);
	if (!request->workdir || request->workdir[0] != '/') {
		auto_free char *workdir = path_join(below, request->workdir ?: "");

		string_set(&request->workdir, workdir);
	}
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		auto_strlist struct strlist wider = { 0 };

		strlist_extend(&wider, lists[i]);
		rebase_patterns(&wider, folder, top);
		strlist_each (list, &wider)
			strlist_add_once(lists[i], list);
	}
}

static int check_guest(const char *guest, struct error *err)
{
	auto_free char *clean = path_resolve("/", guest);

	if (guest[0] != '/') {
		fail_usage(err, "the guest path '%s' is relative", guest);
		return fail_hint(err, "a path inside the sandbox starts with /");
	}
	return clean[1] ? 0 : fail_usage(err, "nothing can be mounted over the sandbox's root");
}

int volume_spec_parse(const char *text, struct volume_spec *spec, struct error *err)
{
	auto_free char *host = xstrdup(text);
	bool read_only = text_ends_with(host, ":ro");

	if (read_only || text_ends_with(host, ":rw"))
		*strrchr(host, ':') = '\0';

	char *colon = strrchr(host, ':');

	if (!colon || colon == host || (colon[1] != '/' && strchr(host, ':') != colon)) {
		fail_usage(err, "'%s' is not a volume", text);
		return fail_hint(err, "write HOST:GUEST, HOST:GUEST:ro or HOST:GUEST:rw");
	}
	*colon = '\0';
	if (check_guest(colon + 1, err) < 0)
		return -1;
	*spec = (struct volume_spec){ request_absolute_path(host), path_resolve("/", colon + 1),
				      !read_only };
	return 0;
}

void volume_spec_done(struct volume_spec *spec)
{
	string_set(&spec->host, NULL);
	string_set(&spec->guest, NULL);
}

/* A negated pattern is a path only where a file has that name. */
static void resolve_paths(struct strlist *paths)
{
	for (size_t i = paths->count; i--;) {
		auto_free char *path = request_absolute_path(paths->items[i]);

		if (paths->items[i][0] == '!' && access(path, F_OK) < 0)
			strlist_remove(paths, i);
		else
			string_set(&paths->items[i], path);
	}
}

static int resolve_environment(struct request *request, struct error *err)
{
	strlist_each (pair, &request->env)
		if (environment_check_pair(pair, err) < 0)
			return -1;
	strlist_each (name, &request->pass_env) {
		if (environment_check_name(name, err) < 0)
			return -1;
		if (!getenv(name))
			message_warning("%s is not set, so it is not passed", name);
		else if (!strlist_get(&request->env, name))
			strlist_set(&request->env, name, getenv(name));
	}
	strlist_done(&request->pass_env);
	environment_collect(&request->caller_env);
	return 0;
}

static int check_name(const char *what, const char *name, struct error *err)
{
	if (!name || record_name_is_valid(name))
		return 0;
	fail_usage(err, "'%s' is not a valid %s name", name, what);
	return fail_hint(err, "use 1 to 63 letters, digits, _ and -, not starting with -");
}

int request_check_name(const char *name, struct error *err)
{
	return check_name("session", name, err);
}

int request_validate(struct request *request, struct error *err)
{
	if (request_check_name(request->name, err) < 0 ||
	    check_name("user", request->user, err) < 0 ||
	    (request->project_at && check_guest(request->project_at, err) < 0) ||
	    resolve_environment(request, err) < 0)
		return -1;
	for (size_t i = 0; i < request->volumes.count; i++) {
		auto_volume_spec struct volume_spec spec = { 0 };

		if (volume_spec_parse(request->volumes.items[i], &spec, err) < 0)
			return -1;
		free(request->volumes.items[i]);
		request->volumes.items[i] =
			xasprintf("%s:%s:%s", spec.host, spec.guest, spec.writable ? "rw" : "ro");
	}
	if (request->log_size < LOG_SIZE_MIN || request->log_size > LOG_SIZE_MAX)
		return fail_usage(err, "the log size must be from 4 bytes to 1024G");
	resolve_paths(&request->protect);
	resolve_paths(&request->hide);
	resolve_paths(&request->devices);
	free(request->user_home);
	request->user_home = storage_user_home();
	return 0;
}
