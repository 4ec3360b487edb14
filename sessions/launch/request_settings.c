/* request_settings.c - validate settings, and apply those that need more than a table row. */
#include "sessions/launch/request_settings.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/launch/image_prepare.h"
#include "sessions/mounts/parts.h"
#include "sessions/network/host_ports.h"
#include "sessions/network/net_policy.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/request_validate.h"

int request_settings_validate(const char *key, const char *text, struct error *err)
{
	auto_volume_spec struct volume_spec spec = { 0 };

	if (text_equal(key, "sandbox.env"))
		return environment_check_pair(text, err);
	if (text_equal(key, "sandbox.pass_env"))
		return environment_check_name(text, err);
	if (text_equal(key, "sandbox.volumes"))
		return volume_spec_parse(text, &spec, err);
	if (text_equal(key, "network.host_ports"))
		return host_ports_parse(text, &(struct published_port){ 0 }, err);
	if (text_equal(key, "home.seed"))
		return home_check_seed(text, err);
	return net_policy_validate_setting(key, text, err);
}

/*
 * The setting is a host path, and the project may be mounted elsewhere. It is ignored if a settings
 * file above the project points it at a sibling directory.
 */
static void resolve_workdir(struct request *request, const struct settings *settings)
{
	auto_free char *host = take_ptr(&request->workdir);
	auto_free char *user_dir = settings_user_dir("");
	const char *source = request->project ? settings->local.dir : user_dir;
	const char *inside = request->project ? path_within(host, request->project) : NULL;

	if (inside)
		request->workdir = xstrdup(*inside ? inside : ".");
	else if (!source || !path_within(host, source))
		request->workdir = take_ptr(&host);
}

void request_settings_apply(struct request *request, const struct settings *settings,
			    const struct strlist *flagged)
{
	request_take_settings(request, settings, flagged);
	settings_patterns(settings, "sandbox.protect", &request->protect_patterns);
	settings_patterns(settings, "sandbox.hide", &request->hide_patterns);
	request->agent.default_budget = settings_number(settings, "agents.budget");
	if (request->workdir)
		resolve_workdir(request, settings);
	/* Unlike --pass-env, the setting may name a variable that is not set. */
	strlist_each (name, &request->pass_env)
		if (getenv(name))
			strlist_set(&request->settings_env, name, getenv(name));
	strlist_done(&request->pass_env);
	image_prepare_configure(request, settings, flagged);
}
