/*
 * agent_argv.c - build an agent's command line from its profile's templates.
 *
 * Each template word gives one argument. No shell is involved and substituted text is not expanded
 * again, so any prompt stays one argument.
 */
#include "sessions/profiles/agent_argv.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/exec/browser.h"
#include "sessions/profiles/agent_files.h"
#include "sessions/profiles/login_volume.h"

struct builder {
	const struct agent_options *agent;
	const cJSON *profile;
	bool headless;
	struct strlist values; /* NAME=VALUE for each {NAME} */
	struct strlist *words; /* the policy's command */
};

/* The mode's own template takes precedence. NULL if the profile has none. */
static const cJSON *find_template(const cJSON *profile, bool headless, const char *name)
{
	const cJSON *words =
		json_get(json_get(profile, headless ? "headless" : "interactive"), name);

	if (!words)
		words = json_get(json_get(profile, "arguments"), name);
	return cJSON_IsArray(words) ? words : NULL;
}

static int fail_unsupported(const struct agent_options *agent, const cJSON *profile,
			    const char *option, struct error *err)
{
	fail_usage(err, "the profile %s cannot express --%s", agent->profile, option);
	if (text_equal(option, "provider") &&
	    find_template(profile, agent->headless, "provider_model"))
		return fail_hint(err, "it can together with --model");
	if (find_template(profile, !agent->headless, option))
		return fail_hint(err, "it can %s --headless", agent->headless ? "without" : "with");
	return fail_hint(err, "give the agent's own arguments after --, or extend the profile");
}

static bool joins_provider(const struct agent_options *agent, const cJSON *profile, bool headless)
{
	return agent->provider && agent->model &&
	       find_template(profile, headless, "provider_model");
}

int agent_argv_check(const struct agent_options *agent, const cJSON *profile, struct error *err)
{
	bool joined = joins_provider(agent, profile, agent->headless);
	const struct {
		const char *name, *value;
		bool joined;
	} options[] = {
		{ "prompt", agent->prompt, false },
		{ "provider", agent->provider, joined },
		{ "model", agent->model, joined },
		{ "thinking", agent->thinking, false },
		{ "extension", agent->extensions.count ? "yes" : NULL, false },
		{ "yolo", agent->yolo ? "yes" : NULL, false },
	};

	if (agent->headless && !cJSON_IsObject(json_get(profile, "headless")))
		return fail_unsupported(agent, profile, "headless", err);
	if (agent->auth_source && !json_text(json_get(profile, "login"), "file"))
		return fail_usage(err, "the profile %s names no login file for --auth-json-source",
				  agent->profile);
	for (size_t i = 0; i < ARRAY_LEN(options); i++) {
		if (text_equal(options[i].value, ""))
			return fail_usage(err, "--%s is empty", options[i].name);
		if (options[i].value && !options[i].joined &&
		    !find_template(profile, agent->headless, options[i].name))
			return fail_unsupported(agent, profile, options[i].name, err);
	}
	return 0;
}

const char *agent_argv_program(const struct request *request, const cJSON *profile)
{
	const char *first =
		cJSON_GetStringValue(cJSON_GetArrayItem(json_get(profile, "command"), 0));

	if (!request->agent.composed)
		return request->command.items[0];
	return first ? first : request->agent.profile;
}

/* Other braces are kept, as JSON needs. */
static char *expand(const char *template, const struct strlist *values)
{
	auto_buffer struct buffer out = { 0 };

	for (const char *at = template; *at; at++) {
		size_t len = *at == '{' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
		auto_free char *name = len && at[len + 1] == '}' ? xstrndup(at + 1, len) : NULL;
		const char *value = name ? strlist_get(values, name) : NULL;

		if (value) {
			buffer_add_text(&out, value);
			at += len + 1;
		} else {
			buffer_add_byte(&out, *at);
		}
	}
	return buffer_take(&out);
}

static void add_words(struct builder *builder, const cJSON *templates)
{
	const cJSON *word;

	cJSON_ArrayForEach (word, templates)
		strlist_adopt(builder->words, expand(word->valuestring, &builder->values));
}

static void add_template(struct builder *builder, const char *name)
{
	add_words(builder, find_template(builder->profile, builder->headless, name));
}

static void add_option(struct builder *builder, const char *name, const char *value)
{
	strlist_set(&builder->values, name, value);
	if (value)
		add_template(builder, name);
}

/* Some agents refuse to resume a conversation that has no message. */
static bool has_conversation(const struct builder *builder, const struct policy *policy)
{
	const char *saved = json_text(json_get(builder->profile, "conversation"), "saved");

	if (!saved)
		return true;

	auto_free char *guest = expand(saved, &builder->values);
	const struct mount *mount = mount_list_at(&policy->mounts, guest);
	glob_t found;

	if (!mount || !mount->host)
		return false;

	auto_free char *pattern = path_join(mount->host, path_within(guest, mount->guest));

	if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
		return false;
	globfree(&found);
	return true;
}

/* The agent may have begun another conversation than its first, and may have deleted that. */
static bool find_conversation(struct builder *builder, const struct policy *policy)
{
	const struct agent_options *agent = builder->agent;

	if (*agent->resumed_id &&
	    json_get(json_get(builder->profile, "conversation"), "id_files")) {
		strlist_set(&builder->values, "id", agent->resumed_id);
		if (has_conversation(builder, policy))
			return true;
		strlist_set(&builder->values, "id", agent->conversation);
	}
	return has_conversation(builder, policy);
}

/* An agent that locks a conversation by its id has to give a fork another one itself. */
static const char *choose_opening(struct builder *builder, const struct policy *policy)
{
	const struct agent_options *agent = builder->agent;

	if (agent->forked && *agent->resumed_id &&
	    find_template(builder->profile, builder->headless, "fork")) {
		strlist_set(&builder->values, "id", agent->resumed_id);
		return "fork";
	}
	return agent->resumed && find_conversation(builder, policy) ? "resume" : "begin";
}

static int add_options(struct builder *builder, struct policy *policy, struct error *err)
{
	const struct agent_options *agent = builder->agent;

	if (joins_provider(agent, builder->profile, builder->headless)) {
		strlist_set(&builder->values, "provider", agent->provider);
		strlist_set(&builder->values, "model", agent->model);
		add_template(builder, "provider_model");
	} else {
		add_option(builder, "provider", agent->provider);
		add_option(builder, "model", agent->model);
	}
	add_option(builder, "thinking", agent->thinking);
	strlist_each (path, &agent->extensions) {
		auto_free char *guest = agent_files_extension(policy, path, err);

		if (!guest)
			return -1;
		add_option(builder, "extension", guest);
	}
	if (agent->yolo)
		add_template(builder, "yolo");
	return 0;
}

/* A leading space stops an agent reading the prompt as a subcommand or file, even after "--". */
static void add_prompt(struct builder *builder, const char *prompt)
{
	auto_strlist struct strlist reserved = { 0 };
	auto_free char *spaced = NULL;

	json_strings(builder->profile, "reserved_prompts", &reserved);
	strlist_each (pattern, &reserved)
		if (!spaced && fnmatch(pattern, prompt, 0) == 0)
			spaced = xasprintf(" %s", prompt);
	add_option(builder, "prompt", spaced ? spaced : prompt);
}

static int build_command(struct builder *builder, struct policy *policy, struct error *err)
{
	const struct agent_options *agent = builder->agent;

	strlist_done(builder->words);
	add_words(builder, json_get(builder->profile, "command"));
	if (!builder->words->count)
		strlist_add(builder->words, agent->profile);
	if (agent->conversation)
		add_template(builder, choose_opening(builder, policy));
	add_template(builder, "mode");
	if (add_options(builder, policy, err) < 0)
		return -1;
	strlist_extend(builder->words, &policy->request->command);
	if (agent->prompt && !agent->resumed)
		add_prompt(builder, agent->prompt);
	return 0;
}

int agent_argv_build(struct policy *policy, struct error *err)
{
	const struct agent_options *agent = &policy->request->agent;

	if (!policy->profile)
		return 0;

	/* A resumed session has no prompt, so a headless one resumes interactively. */
	struct builder builder = { agent, policy->profile,
				   .headless = agent->headless && !agent->resumed,
				   .words = &policy->command };
	auto_free char *folder = login_conversation_folder(policy);
	const cJSON *variable;

	strlist_set(&builder.values, "home", policy->home);
	strlist_set(&builder.values, "id", agent->conversation);
	strlist_set(&builder.values, "conversation", folder);
	cJSON_ArrayForEach (variable, json_get(policy->profile, "env")) {
		const char *template = cJSON_GetStringValue(variable);
		auto_free char *value = template ? expand(template, &builder.values) : NULL;

		if (value && (folder || !strstr(template, "{conversation}")))
			strlist_set(&policy->env, variable->string, value);
	}

	/* Without a browser, the agent's own way to sign in with none is the better one. */
	const char *display = json_text(policy->profile, "display_variable");
	auto_free char *browser = display ? browser_command() : NULL;

	if (browser)
		strlist_set(&policy->env, display, "agenttop");

	int result = agent->composed ? build_command(&builder, policy, err) : 0;

	strlist_done(&builder.values);
	return result;
}

bool agent_argv_has_program(const struct policy *policy, const char *program)
{
	auto_strlist struct strlist env = { 0 };

	/* An image or a clone's setup may be what installs it. */
	if (policy->image || (policy->request->clone && policy->request->setup))
		return true;
	policy_environment(policy, &env);
	split_each (dir, strlist_get(&env, "PATH") ?: "", ":") {
		auto_free char *found = path_resolve(policy->workdir, dir);
		auto_free char *path = path_join(found, program);

		if (policy_finds(policy, path))
			return true;
	}
	return false;
}

int agent_argv_check_installed(const struct policy *policy, struct error *err)
{
	const char *install = json_text(policy->profile, "install");
	const char *program = policy->command.items[0];

	if (!install || strchr(program, '/') || agent_argv_has_program(policy, program))
		return 0;
	fail(err, 0, "%s is not installed", program);
	fail_hint(err, "install it with: %s", install);
	return fail_status(err, EXIT_NOT_FOUND);
}
