/* create.c - the operations that create a session from option values, and start one again. */
#include "sessions/operations/create.h"

#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/exec/logind.h"
#include "sessions/clone/clone.h"
#include "sessions/launch/image_prepare.h"
#include "sessions/launch/queue.h"
#include "sessions/launch/request_settings.h"
#include "sessions/launch/task_list.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/path_patterns.h"
#include "sessions/policy/request_validate.h"
#include "sessions/profiles/agent_options.h"
#include "sessions/profiles/profile.h"

/* The fields that need a gateway, each with its flag. */
static const char *const gateway_options[][2] = {
	{ "network_allow", "network-allow" },
	{ "allow_internal", "allow-internal" },
	{ "tcp_maps", "tcp-map" },
	{ "ask", "ask" },
	{ "secrets", "secret" },
};

void create_add(struct create_options *options, const char *field, const char *text, int64_t number)
{
	*array_push(options->values, options->count) = (struct option_value){ field, text, number };
}

/* The last value of `field`: "" for a switch, and NULL if it has none. */
static const char *value_of(const struct create_options *options, const char *field)
{
	for (size_t i = options->count; i--;)
		if (text_equal(options->values[i].field, field))
			return options->values[i].text ?: "";
	return NULL;
}

static void list_values(const struct create_options *options, const char *field,
			struct strlist *out)
{
	for (size_t i = 0; i < options->count; i++)
		if (text_equal(options->values[i].field, field))
			strlist_add(out, options->values[i].text);
}

int create_check_env(const struct strlist *pairs, const struct strlist *passed, struct error *err)
{
	auto_strlist struct strlist names = { 0 };

	for (size_t i = 0; i < pairs->count + passed->count; i++) {
		bool is_pair = i < pairs->count;
		const char *text = is_pair ? pairs->items[i] : passed->items[i - pairs->count];

		if ((is_pair ? environment_check_pair : environment_check_name)(text, err) < 0)
			return -1;

		auto_free char *name = environment_name(text);

		if (strlist_has(&names, name))
			return fail_usage(err, "the variable %s is given twice", name);
		strlist_add(&names, name);
	}
	return 0;
}

static int apply_settings(const struct create_options *options, struct launch *launch,
			  struct error *err)
{
	auto_strlist struct strlist fields = { 0 };

	launch->settings = settings_load(launch->request.project, err);
	if (!launch->settings ||
	    (options->ask_trust && options->ask_trust(launch->settings, err) < 0))
		return fail_status(err, EXIT_SANDBOX);
	if (!options->ask_trust)
		settings_print_warnings(launch->settings);
	for (size_t i = 0; i < options->count; i++)
		strlist_add_once(&fields, options->values[i].field);
	request_settings_apply(&launch->request, launch->settings, &fields);
	if (value_of(options, "cache_fresh"))
		launch->request.no_cache = false;
	return 0;
}

static int refuse_in_mode(const char *flag, const char *mode, struct error *err)
{
	fail_usage(err, "--%s cannot go with the network mode %s", flag, mode);
	return fail_hint(err, "use --network filtered, or leave --%s out", flag);
}

/* What the network options imply for each other, and for the settings that `request` holds. */
static int resolve_network(const struct create_options *options, struct request *request,
			   struct error *err)
{
	const char *mode = value_of(options, "network"),
		   *preset = value_of(options, "network_preset");
	bool has_gateway = !text_equal(mode, "none") && !text_equal(mode, "host");

	if (value_of(options, "network_allow")) {
		strlist_done(&request->network_allow);
		string_set(&request->network_preset, "none");
	}
	if (preset || value_of(options, "network_allow"))
		string_set(&request->network, "filtered");
	if (preset && !text_equal(preset, "none") && !has_gateway)
		return refuse_in_mode("network-preset", mode, err);
	for (size_t i = 0; i < ARRAY_LEN(gateway_options); i++) {
		if (!value_of(options, gateway_options[i][0]))
			continue;
		if (!has_gateway)
			return refuse_in_mode(gateway_options[i][1], mode, err);
		/* An option overrides the settings' mode. */
		if (!text_equal(request->network, "bridge"))
			string_set(&request->network, "filtered");
	}
	if (value_of(options, "push_branches") && text_equal(request->push, "allow") &&
	    !value_of(options, "push"))
		string_set(&request->push, "ask");
	if (value_of(options, "publish") && text_equal(mode ?: request->network, "host"))
		return refuse_in_mode("publish", "host", err);
	return 0;
}

/*
 * Each value is both a path from the current directory and a pattern in the project. A setting may
 * name a path that does not exist yet; in an option, that is an error.
 */
static int add_patterns(const struct create_options *options, const char *field,
			const struct request *request, struct strlist *lists, struct error *err)
{
	auto_strlist struct strlist patterns = { 0 };
	struct stat st;

	list_values(options, field, &patterns);
	if (!patterns.count)
		return 0;

	auto_free char *dir = request_absolute_path(request->project ?: ".");

	strlist_each (pattern, &patterns) {
		auto_free char *path = request_absolute_path(pattern);
		int code = !*pattern ? ENOENT : lstat(path, &st) < 0 ? errno : 0;

		if (!code || pattern[0] == '!' || path_patterns_match_any(request, dir, pattern))
			continue;
		if (!path_patterns_has_wildcard(pattern)) {
			fail(err, code, "%s %s", field, pattern);
			return fail_status(err, EXIT_USAGE);
		}
		message_warning("--%s %s matches nothing, and does not cover what appears later",
				field, pattern);
	}
	path_patterns_add_list(lists, dir, &patterns);
	return 0;
}

int create_request(const struct create_options *options, struct launch *launch, struct error *err)
{
	auto_strlist struct strlist pairs = { 0 }, passed = { 0 };
	struct request *request = &launch->request;

	list_values(options, "env", &pairs);
	list_values(options, "pass_env", &passed);
	request_init(request);
	string_set(&request->project, value_of(options, "project"));
	request->no_project = value_of(options, "no_project");
	if (create_check_env(&pairs, &passed, err) < 0 ||
	    request_resolve_project(request, err) < 0 || apply_settings(options, launch, err) < 0 ||
	    resolve_network(options, request, err) < 0)
		return -1;
	for (size_t i = 0; i < options->count; i++) {
		const struct option_value *value = &options->values[i];

		if (!text_equal(value->field, "project") &&
		    !request_set(request, value->field, value->text, value->number))
			return fail_usage(err, "a session has no option %s", value->field);
	}
	if (request_validate(request, err) < 0 ||
	    add_patterns(options, "protect", request, &request->protect_patterns, err) < 0)
		return -1;
	return add_patterns(options, "hide", request, &request->hide_patterns, err);
}

/* Faster than preparing first, but the keeper's warnings go to stderr and cannot be collected. */
static int start_keeper_first(struct launch *launch, void (*on_prepared)(void), struct error *err)
{
	auto_fd int sock = launch_begin(launch, err);

	if (sock >= 0 && launch->foreground)
		on_prepared();
	return sock < 0 || launch_wait(launch, sock, err) < 0 ? -1 : take_fd(&sock);
}

static void resolve_and_warn(struct launch *launch)
{
	const struct request *request = &launch->request;
	auto_strlist struct strlist errors = { 0 };

	if (!launch->restarted)
		clone_resolve(&launch->request);
	if (request->tty)
		profile_find_errors(&errors);
	strlist_each (error, &errors)
		message_warning("%s", error);
	agent_options_warn_shared(request);
	strlist_each (rule, &request->network_allow)
		if (!text_equal(request->network, "host"))
			net_rule_warn_loopback(rule);
}

int create_start(struct launch *launch, void (*on_prepared)(void), struct error *err)
{
	const struct request *request = &launch->request;

	resolve_and_warn(launch);

	int sock = on_prepared                       ? start_keeper_first(launch, on_prepared, err)
		   : launch_prepare(launch, err) < 0 ? -1
						     : launch_start(launch, err);

	if (sock >= 0 && (!launch->foreground || (request->tty && !request->remove)))
		logind_warn_once();
	return sock;
}

static int check_launch(const void *launch, cJSON *value, struct error *err)
{
	return launch_check((struct launch *)launch, err);
}

int create_check(struct launch *launch, struct strlist *warnings, struct error *err)
{
	auto_operation_result struct operation_result checked = { 0 };

	operation_in_child(check_launch, launch, &checked);
	strlist_each (notice, &checked.notices)
		message_notice("%s", notice);
	strlist_extend(warnings, &checked.warnings);
	if (checked.error_count)
		*err = checked.errors[0];
	return checked.error_count ? -1 : 0;
}

static int check_for_queue(struct launch *launch, struct strlist *warnings, struct error *err)
{
	resolve_and_warn(launch);
	/* Here, a slow pull or build shows its progress. */
	if (image_prepare(&launch->request, launch->settings, true, err) < 0)
		return -1;
	launch->request.root.pull = launch->request.root.rebuild = false;
	if (create_check(launch, warnings, err) < 0)
		return -1;
	strlist_each (warning, warnings)
		message_warning("%s", warning);
	logind_warn_once();
	return 0;
}

static void take_task(struct request *request, const char *task, const char *prefix, size_t number)
{
	string_set(&request->agent.prompt, task);
	free(request->name);
	request->name = task_list_name(task, prefix, number);
	if (request->agent.conversation)
		agent_options_new_conversation(&request->agent);
}

int create_queue(struct launch *launch, const struct strlist *tasks,
		 void (*on_queued)(const char *name), struct error *err)
{
	auto_free char *prefix = tasks ? take_ptr(&launch->request.name) : NULL;
	auto_strlist struct strlist warnings = { 0 };
	size_t count = tasks ? tasks->count : 1;

	if (queue_check_room(count, err) < 0 || check_for_queue(launch, &warnings, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (tasks)
			take_task(&launch->request, tasks->items[i], prefix, i + 1);
		if (queue_add(launch, tasks, &warnings, err) < 0)
			return tasks ? fail_while(err, "queue task %zu of %zu", i + 1, count) : -1;
		on_queued(launch->session.record.name);
		session_done(&launch->session);
		launch->request.cache_fresh = false;
	}
	return 0;
}

int create_resume(struct launch *launch, struct error *err)
{
	auto_strlist struct strlist warnings = { 0 };

	if (record_ticket(&launch->session.record))
		return check_for_queue(launch, &warnings, err) < 0
			       ? -1
			       : queue_add(launch, false, &warnings, err);
	/* A headless agent is resumed as an interactive one. */
	launch->request.tty |= launch->request.agent.headless;

	auto_fd int sock = create_start(launch, NULL, err);

	return MIN(sock, 0);
}

static int start_detached(struct launch *launch, struct operation_result *result, struct error *err)
{
	auto_fd int sock = create_start(launch, NULL, err);

	if (sock < 0)
		return -1;
	operation_add_item(result, launch->session.record.name);
	return 0;
}

int operation_create(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	auto_launch struct launch launch = LAUNCH_INIT;
	auto_strlist struct strlist pairs = { 0 };
	struct create_options options = { .ask_trust = args->ask_trust };

	strlist_extend(&pairs, &args->options);
	for (size_t i = 0; i < pairs.count; i++) {
		char *value = pairs.items[i], *field = strsep(&value, "=");

		create_add(&options, field, value ?: "", 0);
	}

	int built = create_request(&options, &launch, err);

	free(options.values);
	if (built < 0 || environment_check_command(&launch.request.command, err) < 0 ||
	    agent_options_resolve(&launch.request, err) < 0)
		return -1;
	return start_detached(&launch, result, err);
}

int operation_start(const struct operation_args *args, struct operation_result *result,
		    struct error *err)
{
	auto_launch struct launch launch = LAUNCH_INIT;

	if (operation_find_session(args, &launch.session, err) < 0 ||
	    launch_load(&launch, err) < 0 || create_resume(&launch, err) < 0)
		return -1;
	operation_add_item(result, launch.session.record.name);
	return 0;
}
