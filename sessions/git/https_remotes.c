/*
 * https_remotes.c - rewrite git's ssh addresses with url.<base>.insteadOf.
 *
 * This only keeps git working: the gateway refuses ssh whatever a session sets. Git rewrites an
 * address once, by the longest prefix and then by the first setting. So each rewrite of the user's
 * that leads to ssh gets a twin here that leads to HTTPS.
 */
#include "sessions/git/https_remotes.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "sessions/git/ssh_config.h"
#include "sessions/network/push_check.h"
#include "sessions/policy/left_out.h"

#define REWRITES "url.insteadof url.pushinsteadof"
#define GITMODULES_MAX ((size_t)1 << 20)
#define URLS_MAX 256

struct planner {
	struct policy *policy;
	const struct user_config *config;
	struct strlist settings;
};

struct server {
	char host[HOST_SIZE];
	size_t len; /* of the address, up to its path */
	bool is_ssh;
};

/* Returns false for a path, or for another protocol. */
static bool find_server(struct policy *policy, const char *url, struct server *server)
{
	const char *web = skip_prefix(url, "https://") ?: skip_prefix(url, "http://");
	const char *ssh = skip_prefix(url, "ssh://") ?: skip_prefix(url, "git+ssh://");
	const char *start = web ?: ssh ?: url;
	const char *end = start + strcspn(start, start == url ? ":/" : "/");
	const char *sign = memrchr(start, '@', end - start), *host = sign ? sign + 1 : start;

	if (start == url && (*end != ':' || end[1] == ':' || strstr(url, "://")))
		return false;

	auto_free char *typed = xstrndup(host, strcspn(host, ":/"));
	auto_free char *real = web ? NULL : ssh_config_hostname(policy, typed);
	const char *name = real ?: typed, *site = skip_prefix(name, "ssh.");

	if (site && strlist_has(&policy->net.requests.github_hosts, site))
		name = site;
	server->len = end - url + (*end != '\0');
	server->is_ssh = !web;
	return net_rule_normalize_host(name, strlen(name), server->host);
}

static void add_rewrite(struct planner *planner, const char *host, const char *path,
			const char *key, const char *prefix)
{
	auto_free char *setting =
		xasprintf("url.https://%s/%s.%s\n%s", host, path + strspn(path, "/"), key, prefix);

	strlist_add_once(&planner->settings, setting);
}

/* BASE of url.BASE.insteadOf, or NULL for another setting. */
static char *rewrite_base(const char *setting, const char *keys)
{
	const char *base = setting + strlen("url.");

	if (!gitconfig_key_matches(setting, keys) || gitconfig_name(setting) <= base)
		return NULL;
	return xstrndup(base, gitconfig_name(setting) - 1 - base);
}

static void add_twins(struct planner *planner, const struct strlist *settings)
{
	strlist_each (setting, settings) {
		auto_free char *base = rewrite_base(setting, REWRITES);
		bool for_push = base && gitconfig_key_matches(setting, "url.pushinsteadof");
		struct server server;

		if (base && find_server(planner->policy, base, &server) && server.is_ssh &&
		    !strchr(gitconfig_value(setting), '@') &&
		    net_rule_names(&planner->policy->net.requests.push_hosts, server.host))
			add_rewrite(planner, server.host, base + server.len,
				    for_push ? "pushinsteadof" : "insteadof",
				    gitconfig_value(setting));
	}
}

/* As git on the host would. */
static char *apply_rewrites(const struct user_config *config, const char *url)
{
	const struct strlist *lists[] = { &config->all.settings, &config->local.settings };
	char *result = xstrdup(url);
	size_t longest = 0;

	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		strlist_each (setting, lists[i]) {
			auto_free char *base = rewrite_base(setting, "url.insteadof");
			const char *rest = base ? skip_prefix(url, gitconfig_value(setting)) : NULL;

			if (!rest || (size_t)(rest - url) <= longest)
				continue;
			longest = rest - url;
			free(result);
			result = xasprintf("%s%s", base, rest);
		}
	}
	return result;
}

static bool has_secret(const struct secrets *secrets, const char *host)
{
	for (size_t i = 0; i < secrets->count; i++)
		if (net_rule_names(&secrets->items[i].hosts, host))
			return true;
	return false;
}

static void add_remote(struct planner *planner, const char *typed)
{
	struct policy *policy = planner->policy;
	auto_free char *url = apply_rewrites(planner->config, typed);
	struct server server;

	if (!find_server(policy, url, &server))
		return;
	if (push_check_is_loopback(server.host)) {
		auto_free char *check = xasprintf("the check of pushes to %s", server.host);

		left_out_add(policy, check, "a host port does not go through the gateway",
			     "reach that server by a name, with --tcp-map, and not by --host-port");
		return;
	}
	strlist_add_once(&policy->net.requests.push_hosts, server.host);
	if (!server.is_ssh)
		return;

	auto_free char *prefix = xstrndup(url, server.len + strspn(url + server.len, "/"));
	auto_free char *what = xasprintf("ssh to %s", server.host);

	if (text_equal(url, typed))
		add_rewrite(planner, server.host, "", "insteadof", prefix);
	if (!has_secret(&policy->credentials.secrets, server.host))
		left_out_add(policy, what,
			     "pushes are checked, so git goes there by HTTPS, and has no token",
			     net_rule_names(&policy->net.requests.github_hosts, server.host)
				     ? "log in with 'gh auth login', or use --push allow"
				     : "give it one with --secret, or use --push allow");
}

static void add_urls(struct planner *planner, const struct strlist *settings, const char *keys)
{
	size_t count = 0;

	strlist_each (setting, settings)
		if (gitconfig_key_matches(setting, keys) && count++ < URLS_MAX)
			add_remote(planner, gitconfig_value(setting));
}

/* A session may have written the file, but it can only add to the hosts that are checked. */
static void add_submodules(struct planner *planner, const char *top)
{
	auto_free char *path = path_join(top, ".gitmodules");
	auto_buffer struct buffer text = { 0 };
	auto_strlist struct strlist settings = { 0 };

	if (safe_fs_read(AT_FDCWD, path, GITMODULES_MAX, &text, &(struct error){ 0 }) < 0)
		return;
	gitconfig_parse(buffer_text(&text), text.len, &settings);
	add_urls(planner, &settings, "submodule.url");
}

static void add_github(struct planner *planner, const char *host)
{
	static const char *const forms[][2] = {
		{ "git@", ":" },          { "git@", ":/" },          { "ssh://git@", "/" },
		{ "ssh://git@", ":22/" }, { "git+ssh://git@", "/" }, { "ssh://git@ssh.", ":443/" },
	};

	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		auto_free char *prefix = xasprintf("%s%s%s", forms[i][0], host, forms[i][1]);

		add_rewrite(planner, host, "", "insteadof", prefix);
	}
}

void https_remotes_plan(struct policy *policy, const struct user_config *config,
			struct buffer *text)
{
	struct planner planner = { policy, config, { 0 } };

	if (policy->net.requests.push == REQUEST_ALLOW || !net_policy_has_gateway(&policy->net))
		return;
	strlist_each (url, &config->remote_urls)
		add_remote(&planner, url);
	add_urls(&planner, &config->local.settings, "remote.pushurl submodule.url");
	if (config->all.top)
		add_submodules(&planner, config->all.top);
	add_twins(&planner, &config->all.settings);
	add_twins(&planner, &config->local.settings);
	strlist_each (host, &policy->net.requests.github_hosts)
		if (*host != '*')
			add_github(&planner, host);
	strlist_each (setting, &planner.settings)
		gitconfig_write(text, setting);
	strlist_done(&planner.settings);
}
