/*
 * agent_options.c - apply an agent's profile to a request, using the caller's environment.
 *
 * The result is stored, so `start` forwards the same keys to the same hosts.
 */
#include "sessions/profiles/agent_options.h"

#include <glob.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/process.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/registry/registry.h"
#include "core/settings/value.h"
#include "sessions/policy/request_validate.h"
#include "sessions/profiles/agent_argv.h"
#include "sessions/profiles/model_providers.h"
#include "sessions/profiles/profile.h"
#include "sessions/usage/budget.h"

/* Install directories in the home that a service's or a script's PATH lacks. */
#define INSTALL_DIRS ".local/bin .npm-global/bin .bun/bin .volta/bin .nvm/versions/node/*/bin"

static int fail_unknown(const char *name, struct error *err)
{
	auto_strlist struct strlist names = { 0 };

	profile_names(&names);

	auto_free char *all = strlist_join(&names, ", ");

	fail_usage(err, "there is no profile '%s'", name);
	return fail_hint(err, "the profiles are %s; 'agenttop run -- CMD' starts anything else",
			 all);
}

static bool has_program(const char *dir, const char *program)
{
	auto_free char *path = path_join(dir, program);

	return access(path, X_OK) == 0;
}

/* Of several versions, the newest. */
static char *search_dirs(const char *pattern, const char *program)
{
	const char *best = NULL;
	glob_t found;

	if (glob(pattern, 0, NULL, &found) != 0)
		return NULL;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (has_program(found.gl_pathv[i], program) &&
		    (!best || strverscmp(found.gl_pathv[i], best) > 0))
			best = found.gl_pathv[i];

	char *dir = best ? xstrdup(best) : NULL;

	globfree(&found);
	return dir;
}

/* The caller's PATH is mounted in the sandbox, so an agent found elsewhere is added to it. */
static void find_program(struct request *request, const cJSON *profile)
{
	const char *program = agent_argv_program(request, profile);
	const char *search = strlist_get(&request->caller_env, "PATH");
	auto_strlist struct strlist dirs = { 0 };
	auto_strlist struct strlist places = { 0 };

	strlist_split(&dirs, search ? search : "/usr/local/bin:/usr/bin:/bin", ":");
	strlist_each (dir, &dirs)
		if (strchr(program, '/') || has_program(dir, program))
			return;
	json_strings(profile, "places", &places);
	strlist_split(&places, INSTALL_DIRS, " ");
	strlist_each (place, &places) {
		auto_free char *pattern = path_join(request->user_home, place);
		auto_free char *dir = search_dirs(pattern, program);

		if (!dir)
			continue;
		strlist_add(&dirs, dir);

		auto_free char *longer = strlist_join(&dirs, ":");

		strlist_set(&request->caller_env, "PATH", longer);
		return;
	}
}

static int resolve_file(char **slot, const char *option, struct error *err)
{
	auto_free char *path = request_absolute_path(*slot);

	if (!**slot || access(path, R_OK) < 0) {
		fail(err, **slot ? errno : ENOENT, "--%s %s", option, *slot);
		return fail_status(err, EXIT_USAGE);
	}
	string_set(slot, path);
	return 0;
}

void agent_options_new_conversation(struct agent_options *agent)
{
	char hex[31];

	random_hex(hex, sizeof(hex));
	free(agent->conversation);
	agent->conversation = xasprintf("%.8s-%.4s-4%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12,
					hex + 15, hex + 18);
}

static void name_conversation(struct request *request, const cJSON *profile)
{
	auto_strlist struct strlist options = { 0 };

	json_strings(json_get(profile, "conversation"), "chosen_by", &options);
	strlist_each (word, &request->command) {
		auto_free char *option = xstrndup(word, strcspn(word, "="));

		if (strlist_has(&options, option))
			return;
	}
	agent_options_new_conversation(&request->agent);
}

/* Root's seccomp filter refuses openat2; Codex's commands then fail with no visible error. */
static void allow_userns(struct request *request)
{
	request->allow_userns = true;
	if (geteuid() == 0 && !request->agent.yolo)
		message_warning(
			"started by root, %s may be unable to sandbox its own commands; start "
			"it as an ordinary user, or with 'agenttop agent %s --yolo'",
			request->agent.profile, request->agent.profile);
}

/* They choose the login and the settings, so `start` must not take them from another shell. */
static void keep_host_dirs(struct request *request, const cJSON *profile)
{
	const cJSON *dir;

	cJSON_ArrayForEach (dir, json_get(profile, "host_dirs")) {
		const char *value = process_getenv(dir->string);
		auto_free char *cwd = value ? getcwd(NULL, 0) : NULL;
		auto_free char *path = value ? value_path(cwd ?: "/", value) : NULL;

		strlist_set(&request->agent.host_dirs, dir->string, path ?: "");
	}
}

static int apply_profile(struct request *request, const cJSON *profile, struct error *err)
{
	struct agent_options *agent = &request->agent;
	const char *dns_range = json_text(json_get(profile, "sandbox"), "dns_range");

	if (agent->composed) {
		if (agent_argv_check(agent, profile, err) < 0)
			return -1;
		for (size_t i = 0; i < agent->extensions.count; i++)
			if (resolve_file(&agent->extensions.items[i], "extension", err) < 0)
				return -1;
		if (agent->auth_source &&
		    resolve_file(&agent->auth_source, "auth-json-source", err) < 0)
			return -1;
		name_conversation(request, profile);
	}
	keep_host_dirs(request, profile);
	if (json_bool(json_get(profile, "sandbox"), "allow_userns"))
		allow_userns(request);
	if (dns_range && text_equal(request->dns_range ?: NET_DNS_RANGE, NET_DNS_RANGE))
		string_set(&request->dns_range, dns_range);
	find_program(request, profile);
	return providers_choose(request, profile, err);
}

int agent_options_resolve(struct request *request, struct error *err)
{
	struct agent_options *agent = &request->agent;

	if (!agent->composed && !request->command.count)
		return budget_resolve(request, NULL, err);

	const char *name = agent->composed ? agent->profile : path_base(request->command.items[0]);
	auto_json cJSON *profile = profile_load(name, err);

	if (!profile && (err->code == ENOENT || err->code == ENAMETOOLONG))
		return agent->composed ? fail_unknown(name, err)
				       : budget_resolve(request, NULL, err);
	if (!profile)
		return -1;
	if (!agent->composed)
		string_set(&agent->profile, name);
	return apply_profile(request, profile, err) < 0 ? -1
							: budget_resolve(request, profile, err);
}

static bool is_agent_in_checkout(const char *name)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (registry_find_named(name, &session, &ignored) < 0)
		return false;

	auto_json cJSON *stored = json_load(session.dir, LAUNCH_FILE, LAUNCH_VERSION, &ignored);
	const cJSON *request = json_get(stored, "request");

	return json_text(request, "agent.profile") && !json_bool(request, "clone") &&
	       !json_bool(request, "project_ro");
}

void agent_options_warn_shared(const struct request *request)
{
	auto_records struct records records = { 0 };
	struct error ignored;

	if (!request->agent.profile || !request->project || request->project_ro || request->clone ||
	    registry_list(&records, &ignored) < 0)
		return;
	for (size_t i = 0; i < records.count; i++) {
		const struct record *other = &records.items[i];

		if (record_has_ended(other) || !text_equal(other->project, request->project) ||
		    !is_agent_in_checkout(other->name))
			continue;
		message_hint(
			"the agent in session %s edits this checkout too; --clone gives each a "
			"copy of its own",
			other->name);
		return;
	}
}
