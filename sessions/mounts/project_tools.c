/*
 * project_tools.c - give a project what its tools find around it on the host, or report it.
 *
 * That is the user's trust in its files, the versions that folders above it choose, the interpreter
 * of its virtual environment, and the workspace that it belongs to. The project's own files are
 * hostile: they only choose among what the user's files list.
 */
#include "sessions/mounts/parts.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/storage/derived.h"
#include "sessions/mounts/lockfiles.h"
#include "sessions/mounts/tool_mounts.h"
#include "sessions/mounts/tool_settings.h"
#include "sessions/policy/left_out.h"

#define SMALL_FILE_MAX (64 << 10)
#define MANIFEST_MAX (1 << 20)
#define VIRTUAL_ENVS ".venv venv"
#define CONDA_ENVIRONMENTS "~/.conda/environments.txt"

static bool read_untrusted(const char *dir, const char *name, size_t limit, struct buffer *text)
{
	auto_free char *path = path_join(dir, name);

	return safe_fs_read(AT_FDCWD, path, limit, text, &(struct error){ 0 }) == 0;
}

static bool has_file(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);

	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The flags that mount `top` and still start in the project. */
static char *flags_for(const char *top, const char *project)
{
	auto_free char *quoted = text_quote(top), *inner = text_quote(path_within(project, top));

	return xasprintf("start with -p %s --workdir %s", quoted, inner);
}

/* A record is a symlink to the trusted path or a file that has it, and NAME.* beside it. */
static void find_trust(const struct policy *policy, const char *folder, cJSON *records)
{
	const char *project = policy->request->project;
	auto_strlist struct strlist paths = { 0 };
	const char *last = NULL;

	tool_match(folder, "*", &paths);
	strlist_each (path, &paths) {
		auto_buffer struct buffer text = { 0 };
		ssize_t len = readlink(path, buffer_reserve(&text, PATH_MAX), PATH_MAX);

		if (len > 0)
			buffer_commit(&text, len);
		else if (!tool_read(policy, path, PATH_MAX, &text))
			continue;

		auto_free char *named =
			xstrndup(buffer_text(&text), strcspn(buffer_text(&text), "\n"));
		const char *suffix = last ? skip_prefix(path, last) : NULL;

		if (*named == '/' && (path_within(named, project) || path_within(project, named)))
			last = path;
		else if (!suffix || *suffix != '.')
			continue;

		cJSON *record = json_put(records, path_base(path), cJSON_CreateObject());

		json_put_text(record, "text", buffer_text(&text));
		json_put_bool(record, "is_link", len > 0);
	}
}

static void copy_trust(struct policy *policy, const char *place)
{
	const struct request *request = policy->request;
	auto_free char *folder = tool_path(place, request->user_home, &request->caller_env);

	if (!folder || access(folder, F_OK) < 0)
		return;

	auto_free char *guest = tool_path(place, policy->home, &policy->env);
	auto_free char *key = xasprintf("trust\n%s\n%s", folder, request->project);
	auto_json cJSON *records = derived_load(key);
	const cJSON *record;

	if (!records) {
		int64_t began = derived_begin();

		records = cJSON_CreateObject();
		find_trust(policy, folder, records);
		derived_save(key, began, &(struct strlist){ (char *[]){ folder, NULL }, 1 },
			     records);
	}
	cJSON_ArrayForEach (record, records) {
		auto_free char *path = path_join(guest, record->string ?: "");
		struct generated *copy = policy_copy(policy, path, json_text(record, "text") ?: "");

		if (copy)
			copy->is_link = json_bool(record, "is_link");
	}
}

/* In a repository, git would take a copy for a file of the work tree. */
static void add_pin(struct policy *policy, const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);
	auto_fd int direct = safe_fs_open(AT_FDCWD, path, O_PATH, 0);

	if ((direct < 0 && errno != ELOOP) || policy_has(policy, path))
		return;
	if (policy->repository && path_within(dir, policy->repository)) {
		auto_free char *flags = flags_for(dir, policy->request->project);

		left_out_add(policy, path, "it is above the project", flags);
	} else if (text_equal(name, ".envrc")) {
		left_out_add(policy, path, "it is above the project, and may hold secrets",
			     "set its variables with sandbox.env or --secret");
	} else if (direct < 0 && !text_equal(dir, policy->real_home)) {
		left_out_add(policy, path, "it is a link that a session could have planted",
			     "replace it with a file");
	} else {
		tool_settings_copy(policy, path, path);
	}
}

static void add_pins(struct policy *policy)
{
	auto_strlist struct strlist names = { 0 };
	auto_free char *dir = xstrdup(policy->request->project);

	strlist_each (used, &policy->tools)
		split_each (name, tool_find(used)->pins ?: "", " ")
			strlist_add_once(&names, name);
	for (char *slash;
	     !text_equal(dir, policy->real_home) && (slash = strrchr(dir, '/')) > dir;) {
		*slash = '\0';
		strlist_each (name, &names)
			add_pin(policy, dir, name);
	}
}

/* These can hold tokens, and a session in that folder may have written them. */
static void report_above(struct policy *policy, const struct tool *tool)
{
	auto_free char *dir = xstrdup(policy->request->project);

	if (!has_file(dir, tool->manifest))
		return;
	for (char *slash; (slash = strrchr(dir, '/')) > dir;) {
		*slash = '\0';
		if (text_equal(dir, policy->real_home))
			return;
		split_each (name, tool->above, " ") {
			auto_free char *path = path_join(dir, name);

			if (access(path, F_OK) < 0 || policy_has(policy, path))
				continue;

			auto_free char *remedy = xasprintf("add --volume %s:%s:ro", path, path);

			left_out_add(policy, path, "it is above the project, and may hold secrets",
				     remedy);
		}
	}
}

/* Whether the user's own files say that `prefix` is an installation of Python. */
static bool is_known_prefix(const struct policy *policy, const char *prefix)
{
	const struct request *request = policy->request;
	auto_free char *file = tool_path(CONDA_ENVIRONMENTS, request->user_home, NULL);
	auto_free char *pyenv =
		tool_folder(tool_find("pyenv"), request->user_home, &request->caller_env);
	auto_free char *versions = path_join(pyenv, "versions"), *parent = path_parent(prefix);
	auto_buffer struct buffer text = { 0 };

	tool_read(policy, file, SMALL_FILE_MAX, &text);
	split_each (line, buffer_text(&text), "\r\n")
		if (text_equal(text_trim(line), prefix))
			return true;
	return text_equal(parent, versions);
}

static void mount_interpreter(struct policy *policy, const char *name)
{
	auto_free char *venv = path_join(policy->request->project, name);
	auto_buffer struct buffer text = { 0 };

	read_untrusted(venv, "pyvenv.cfg", SMALL_FILE_MAX, &text);
	split_each (line, buffer_text(&text), "\r\n") {
		const char *key = text_trim(strsep(&line, "="));

		if (!line || !text_equal(key, "home"))
			continue;

		auto_free char *bin = path_resolve("/", text_trim(line)),
			       *prefix = path_parent(bin);
		auto_free char *what = xasprintf("the Python of %s", name);
		auto_free char *why = xasprintf("%.300s is in no toolchain that is known", bin);

		if (!policy_has(policy, bin) && is_known_prefix(policy, prefix))
			tool_mount_prefix(policy, bin);
		if (!policy_has(policy, bin) && access(bin, F_OK) == 0)
			left_out_add(policy, what, why, "if that is your Python, put it on PATH");
		return;
	}
}

static bool is_workspace(const char *dir, const struct tool *tool)
{
	auto_free char *name = xstrndup(tool->workspace, strcspn(tool->workspace, ":"));
	const char *needed = strchr(tool->workspace, ':');
	auto_buffer struct buffer text = { 0 };

	return read_untrusted(dir, name, MANIFEST_MAX, &text) &&
	       (!needed || strstr(buffer_text(&text), needed + 1));
}

static void report_workspace(struct policy *policy, const struct tool *tool)
{
	const char *project = policy->request->project;
	auto_free char *dir = xstrdup(project);

	if (text_equal(project, policy->repository) || !has_file(project, tool->manifest))
		return;
	for (char *slash;
	     !text_equal(dir, policy->repository) && (slash = strrchr(dir, '/')) > dir;) {
		*slash = '\0';
		if (text_equal(dir, policy->real_home))
			return;
		if (!is_workspace(dir, tool))
			continue;

		auto_free char *guest = mount_list_to_guest(&policy->mounts, dir);
		auto_free char *what = xasprintf("the %s workspace %s", tool->name, dir);
		auto_free char *flags = flags_for(dir, project);

		if (!guest)
			left_out_add(policy, what,
				     "its lockfile and dependencies are above the project", flags);
		return;
	}
}

int project_tools_add(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;

	if (!request->project)
		return 0;
	lockfiles_find(request->project, &policy->lockfiles);
	tool_each (tool) {
		if (tool->workspace)
			report_workspace(policy, tool);
		if (tool->above)
			report_above(policy, tool);
	}
	if (request->root.image || request->root.staging_dir)
		return 0;
	strlist_each (used, &policy->tools)
		split_each (place, tool_find(used)->trust ?: "", " ")
			copy_trust(policy, place);
	add_pins(policy);
	split_each (name, VIRTUAL_ENVS, " ")
		mount_interpreter(policy, name);
	return 0;
}
