/* request.c - the table of a request's fields: their settings, and their JSON form. */
#include "sessions/policy/request.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/policy/environment.h"

enum field_type {
	FIELD_SWITCH,
	FIELD_NUMBER,
	FIELD_TEXT,
	FIELD_LIST
};

struct field {
	const char *name; /* its key in launch.json and in a flag's `field`; it never changes */
	size_t offset;
	enum field_type type;
	const char *setting; /* the key of its default, or ""; a no_* switch negates the setting */
};

#define TYPE_OF(member)                                                                            \
	_Generic(((struct request *)0)->member, bool: FIELD_SWITCH, int64_t: FIELD_NUMBER, \
		 char *: FIELD_TEXT, struct strlist: FIELD_LIST)
#define FIELD(key, member, ...)                                                                    \
	{                                                                                          \
		key, offsetof(struct request, member), TYPE_OF(member), .setting = "" __VA_ARGS__  \
	}

static const struct field fields[] = {
	FIELD("name", name),
	FIELD("command", command),
	FIELD("tty", tty),
	FIELD("remove", remove),

	FIELD("project", project),
	FIELD("first_project", first_project),
	FIELD("no_project", no_project),
	FIELD("project_ro", project_ro),
	FIELD("project_at", project_at),
	FIELD("workdir", workdir, "sandbox.workdir"),
	FIELD("volumes", volumes, "sandbox.volumes"),
	FIELD("protect", protect, "sandbox.protect"),
	FIELD("hide", hide, "sandbox.hide"),
	FIELD("protect_patterns", protect_patterns),
	FIELD("hide_patterns", hide_patterns),
	FIELD("devices", devices, "sandbox.devices"),
	FIELD("allow_sensitive", allow_sensitive),

	FIELD("clone", clone),
	FIELD("no_clone", no_clone),
	FIELD("no_warm", no_warm, "sandbox.warm"),
	FIELD("clone_for_agent", clone_for_agent, "agents.clone"),
	FIELD("clone_include", clone_include),
	FIELD("settings_clone_include", settings_clone_include, "sandbox.clone_include"),
	FIELD("setup", setup, "sandbox.setup"),
	FIELD("check", check, "sandbox.check"),
	FIELD("check_timeout", check_timeout_ms, "sandbox.check_timeout"),
	FIELD("copies_of", copies_of),
	FIELD("clone_dir", clone_dir),

	FIELD("checkpoints", checkpoints),
	FIELD("no_checkpoints", no_checkpoints, "checkpoints.enabled"),

	FIELD("no_home", no_home, "home.enabled"),
	FIELD("user", user),
	FIELD("seed", seed, "home.seed"),
	FIELD("no_cache", no_cache, "cache.enabled"),
	FIELD("cache_fresh", cache_fresh),

	FIELD("base.image", root.image, "sandbox.image"),
	FIELD("base.layers", root.layers, "sandbox.layers"),
	FIELD("base.read_only", root.read_only, "sandbox.read_only"),
	FIELD("base.as_root", root.as_root),
	FIELD("base.pull", root.pull),
	FIELD("base.image_limit", root.image_limit, "limits.image_size"),
	FIELD("base.digest", root.digest),
	FIELD("base.image_env", root.image_env),
	FIELD("base.formulas", root.layer_specs),
	FIELD("base.draft", root.staging_dir),

	FIELD("user_home", user_home),
	FIELD("caller_env", caller_env),
	FIELD("env", env),
	FIELD("pass_env", pass_env, "sandbox.pass_env"),
	FIELD("settings_env", settings_env, "sandbox.env"),
	FIELD("shell", shell, "session.shell"),

	FIELD("network", network, "network.mode"),
	FIELD("network_preset", network_preset, "network.preset"),
	FIELD("network_allow", network_allow, "network.allow"),
	FIELD("network_deny", network_deny, "network.deny"),
	FIELD("allow_internal", allow_internal, "network.allow_internal"),
	FIELD("tcp_maps", tcp_maps, "network.tcp_map"),
	FIELD("publish", publish, "network.publish"),
	FIELD("dns_range", dns_range, "network.dns_range"),
	FIELD("ask", ask),
	FIELD("host_ports", host_ports, "network.host_ports"),
	FIELD("push", push, "network.push"),
	FIELD("push_branches", push_branches, "network.push_branches"),
	FIELD("http_rules", http_rules, "network.http_rules"),
	FIELD("hold_timeout", hold_timeout_ms, "network.hold_timeout"),
	FIELD("own_keys_only", own_keys_only, "network.own_keys_only"),

	FIELD("secrets", credentials.secrets, "network.secrets"),
	FIELD("no_websockets", credentials.no_websockets, "network.websockets"),
	FIELD("strict_credentials", credentials.strict, "credentials.strict"),
	FIELD("no_github", credentials.no_github, "credentials.github.enabled"),
	FIELD("github", credentials.github),
	FIELD("github_host", credentials.github_host, "credentials.github.host"),
	FIELD("no_ssh_agent", credentials.no_ssh_agent, "credentials.ssh_agent.enabled"),
	FIELD("ssh_agent", credentials.ssh_agent),
	FIELD("no_registries", credentials.no_registries, "credentials.registries.enabled"),
	FIELD("publish_packages", credentials.publish, "credentials.registries.publish"),
	FIELD("all_clouds", credentials.all_clouds),
	FIELD("aws", credentials.clouds.enabled[CLOUD_AWS], "credentials.aws.enabled"),
	FIELD("aws_duration_s", credentials.clouds.aws_duration_s,
	      "credentials.aws.session_duration_secs"),
	FIELD("aws_role_arn", credentials.clouds.aws_role_arn, "credentials.aws.role_arn"),
	FIELD("aws_external_id", credentials.clouds.aws_external_id, "credentials.aws.external_id"),
	FIELD("aws_profile", credentials.clouds.aws_profile, "credentials.aws.profile"),
	FIELD("aws_region", credentials.clouds.aws_region, "credentials.aws.region"),
	FIELD("gcp", credentials.clouds.enabled[CLOUD_GCP], "credentials.gcp.enabled"),
	FIELD("gcp_project", credentials.clouds.gcp_project, "credentials.gcp.project"),
	FIELD("gcp_service_account", credentials.clouds.gcp_service_account,
	      "credentials.gcp.service_account"),
	FIELD("azure", credentials.clouds.enabled[CLOUD_AZURE], "credentials.azure.enabled"),
	FIELD("azure_subscription", credentials.clouds.azure_subscription,
	      "credentials.azure.subscription"),
	FIELD("azure_tenant", credentials.clouds.azure_tenant, "credentials.azure.tenant"),

	FIELD("agent.profile", agent.profile),
	FIELD("agent.composed", agent.composed),
	FIELD("agent.prompt", agent.prompt),
	FIELD("agent.headless", agent.headless),
	FIELD("agent.yolo", agent.yolo),
	FIELD("agent.provider", agent.provider),
	FIELD("agent.model", agent.model),
	FIELD("agent.thinking", agent.thinking),
	FIELD("agent.extensions", agent.extensions),
	FIELD("agent.auth_source", agent.auth_source),
	FIELD("agent.login_scope", agent.login_scope, "home.login"),
	FIELD("agent.budget", agent.budget),
	FIELD("agent.host_dirs", agent.host_dirs),
	FIELD("agent.conversation", agent.conversation),
	FIELD("agent.hosts", agent.hosts),
	FIELD("agent.quiet_hosts", agent.quiet_hosts),
	FIELD("agent.servers", agent.servers),
	FIELD("agent.base_urls", agent.base_urls),
	FIELD("agent.cloud_env", agent.cloud_env),
	FIELD("agent.left_out", agent.left_out),
	FIELD("agent.unseen_provider", agent.unseen_provider),
	FIELD("agent.subscription", agent.subscription),

	FIELD("timeout_ms", timeout_ms, "limits.timeout"),
	FIELD("memory", memory, "limits.memory"),
	FIELD("cpus", cpus, "limits.cpus"),
	FIELD("pids", pids, "limits.pids"),
	FIELD("no_cgroup", no_cgroup, "limits.cgroup"),
	FIELD("grace_ms", grace_ms, "session.grace"),
	FIELD("log_size", log_size, "session.log_size"),
	FIELD("notify_command", notify_command, "ui.notify_command"),
	FIELD("allow_userns", allow_userns, "sandbox.allow_userns"),
	FIELD("no_audit", no_audit, "general.audit_log"),
};

#define FIELDS_END (fields + ARRAY_LEN(fields))

static void *member_of(const struct request *request, const struct field *field)
{
	return (char *)request + field->offset;
}

void request_init(struct request *request)
{
	*request = (struct request){
		.network = xstrdup("filtered"),
		.grace_ms = 5000,
		.log_size = 16 << 20,
	};
}

void request_done(struct request *request)
{
	for (const struct field *field = fields; field < FIELDS_END; field++) {
		if (field->type == FIELD_TEXT)
			string_set(member_of(request, field), NULL);
		else if (field->type == FIELD_LIST)
			strlist_done(member_of(request, field));
	}
}

bool request_has_checkpoints(const struct request *request)
{
	return request->project && !request->project_ro &&
	       (request->checkpoints || (request->agent.profile && !request->no_checkpoints));
}

bool request_set(struct request *request, const char *name, const char *text, int64_t number)
{
	const struct field *field = fields;

	while (strcmp(field->name, name) != 0)
		if (++field == FIELDS_END)
			return false;

	void *member = member_of(request, field);

	if (field->type == FIELD_SWITCH)
		*(bool *)member = true;
	else if (field->type == FIELD_NUMBER)
		*(int64_t *)member = number;
	else if (field->type == FIELD_TEXT)
		string_set(member, text);
	else
		strlist_add(member, text);
	return true;
}

void request_take_settings(struct request *request, const struct settings *settings,
			   const struct strlist *flagged)
{
	for (const struct field *field = fields; field < FIELDS_END; field++) {
		const char *key = field->setting;
		void *member = member_of(request, field);

		if (!*key)
			continue;
		if (field->type == FIELD_SWITCH)
			*(bool *)member =
				settings_bool(settings, key) == !skip_prefix(field->name, "no_");
		else if (field->type == FIELD_NUMBER)
			*(int64_t *)member = settings_int(settings, key);
		else if (field->type == FIELD_TEXT)
			string_set(member, settings_text(settings, key));
		else if (setting_find(key)->shape != SHAPE_LIST ||
			 !strlist_has(flagged, field->name))
			settings_list(settings, key, member);
	}
}

static void put_without_secrets(cJSON *json, const char *key, const struct strlist *pairs)
{
	auto_strlist struct strlist env = { 0 };

	strlist_each (pair, pairs) {
		auto_free char *name = environment_name(pair);

		strlist_add(&env, environment_is_secret(name) ? name : pair);
	}
	json_put_strings(json, key, &env);
}

cJSON *request_to_json(const struct request *request)
{
	cJSON *json = cJSON_CreateObject();

	for (const struct field *field = fields; field < FIELDS_END; field++) {
		void *member = member_of(request, field);

		if (field->type == FIELD_SWITCH)
			json_put_bool(json, field->name, *(bool *)member);
		else if (field->type == FIELD_NUMBER)
			json_put_int(json, field->name, *(int64_t *)member);
		else if (field->type == FIELD_TEXT)
			json_put_text(json, field->name, *(char **)member);
		else
			json_put_strings(json, field->name, member);
	}
	put_without_secrets(json, "env", &request->env);
	put_without_secrets(json, "settings_env", &request->settings_env);
	return json;
}

static int restore_secrets(struct strlist *env, struct error *err)
{
	for (size_t i = 0; i < env->count; i++) {
		const char *name = env->items[i];

		if (strchr(name, '='))
			continue;
		if (!getenv(name)) {
			fail(err, 0, "%s is not set, and its value was not stored", name);
			return fail_hint(err, "export %s, then try again", name);
		}

		auto_free char *pair = xasprintf("%s=%s", name, getenv(name));

		string_set(&env->items[i], pair);
	}
	return 0;
}

int request_from_json(struct request *request, const cJSON *json, struct error *err)
{
	for (const struct field *field = fields; field < FIELDS_END; field++) {
		void *member = member_of(request, field);

		if (!json_get(json, field->name))
			continue;
		if (field->type == FIELD_SWITCH)
			*(bool *)member = json_bool(json, field->name);
		else if (field->type == FIELD_NUMBER)
			*(int64_t *)member = json_int(json, field->name, 0);
		else if (field->type == FIELD_TEXT)
			string_set(member, json_text(json, field->name));
		else
			json_strings(json, field->name, member);
	}
	if (!request->user_home || !request->network)
		return fail(err, 0, "its stored request is damaged");
	if (restore_secrets(&request->settings_env, err) < 0)
		return -1;
	return restore_secrets(&request->env, err);
}

/* The JSON form omits the values of secret variables, so those lists are copied directly. */
void request_copy(struct request *copy, const struct request *request)
{
	auto_json cJSON *json = request_to_json(request);
	struct error ignored;

	cJSON_DeleteItemFromObjectCaseSensitive(json, "env");
	cJSON_DeleteItemFromObjectCaseSensitive(json, "settings_env");
	request_init(copy);
	request_from_json(copy, json, &ignored);
	strlist_extend(&copy->env, &request->env);
	strlist_extend(&copy->settings_env, &request->settings_env);
}
