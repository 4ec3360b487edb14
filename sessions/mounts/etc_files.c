/*
 * etc_files.c - choose the session's uid, and generate passwd, hosts, ssh_config and the like.
 *
 * Only one uid is mapped, so the host's passwd would list users that do not exist. known_hosts is
 * copied so that a first push needs no prompt, without the servers that the session may not reach.
 */
#include "sessions/mounts/parts.h"

#include <pwd.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "sessions/git/ssh_config.h"
#include "sessions/sandbox/privilege.h"

/* Root's uid in the sandbox, so that programs do not expect root's capabilities. */
#define ROOT_GUEST_ID 1000
#define HOST_FILE_MAX ((size_t)16 << 20)
#define KNOWN_HOSTS_MAX ((size_t)1 << 20)
#define SSH_PORT 22

static bool fits_passwd(const char *field)
{
	return field && *field && !strpbrk(field, ":\n");
}

/* $USER comes first because an NSS lookup can take longer than the sandbox's setup. */
static const char *name_of_user(const struct policy *policy)
{
	const char *name = strlist_get(&policy->request->caller_env, "USER");

	if (policy->by_root)
		return "agent";
	if (fits_passwd(name) && !text_equal(name, "root"))
		return name;

	const struct passwd *user = getpwuid(policy->uid);

	return user && fits_passwd(user->pw_name) ? user->pw_name : "agent";
}

int etc_files_choose_user(struct policy *policy, struct error *err)
{
	const char *home = policy->request->user_home;

	policy->by_root = geteuid() == 0;
	policy->uid = policy->by_root ? ROOT_GUEST_ID : geteuid();
	policy->gid = policy->by_root ? ROOT_GUEST_ID : getegid();
	policy->user_name = xstrdup(name_of_user(policy));
	policy->real_home = symlinks_resolve_new(home);
	policy->home = home[1] ? xstrdup(home) : xasprintf("/home/%s", policy->user_name);
	policy->host_network = text_equal(policy->request->network, "host");
	if (policy->host_network && !privilege_can_scope_sockets())
		message_warning(
			"with --network host on this kernel (before Linux 6.12), the session "
			"can reach the host's abstract sockets, such as X11 and D-Bus");
	return 0;
}

static void generate_users(struct policy *policy)
{
	auto_free char *passwd =
		xasprintf("%s%s:x:%u:%u:%s:%s:%s\n"
			  "nobody:x:65534:65534:nobody:/nonexistent:/bin/false\n",
			  policy->uid ? "root:x:0:0:root:/root:/bin/sh\n" : "", policy->user_name,
			  policy->uid, policy->gid, policy->user_name,
			  fits_passwd(policy->home) ? policy->home : "/tmp",
			  fits_passwd(policy->shell) ? policy->shell : "/bin/sh");
	auto_free char *group =
		xasprintf("%s%s:x:%u:\nnogroup:x:65534:\n", policy->uid ? "root:x:0:\n" : "",
			  policy->user_name, policy->gid);

	policy_generate(policy, "/etc/passwd", passwd);
	policy_generate(policy, "/etc/group", group);
}

void etc_files_generate_hosts(struct policy *policy)
{
	auto_buffer struct buffer hosts = { 0 };
	auto_free char *hostname = xasprintf("%s\n", policy_hostname(policy));

	buffer_printf(&hosts, "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n");
	buffer_printf(&hosts, "127.0.1.1 %s\n", policy_hostname(policy));
	if (policy->host_network)
		file_read(AT_FDCWD, "/etc/hosts", HOST_FILE_MAX, &hosts, &(struct error){ 0 });
	policy_generate(policy, "/etc/hosts", buffer_text(&hosts));
	policy_generate(policy, "/etc/hostname", hostname);
}

static void generate_resolver(struct policy *policy)
{
	auto_buffer struct buffer resolver = { 0 };
	struct error ignored;

	if (policy->host_network)
		file_read(AT_FDCWD, "/etc/resolv.conf", HOST_FILE_MAX, &resolver, &ignored);
	else
		buffer_add_text(&resolver, "nameserver 127.0.0.1\n");
	policy_generate(policy, "/etc/resolv.conf", buffer_text(&resolver));
	policy_generate(policy, "/etc/nsswitch.conf",
			"passwd: files\ngroup: files\nhosts: files dns\n"
			"protocols: files\nservices: files\n");
}

/* A rule with no port covers only HTTP and HTTPS. */
static void list_rules(const struct net_policy *net, struct strlist *rules)
{
	if (net->mode == NET_MODE_BRIDGE || net->mode == NET_MODE_HOST)
		strlist_add(rules, "*:*");
	strlist_each (rule, &net->allow)
		if (strchr(rule, ':'))
			strlist_add(rules, rule);
	strlist_extend(rules, &net->internal);
	strlist_each (map, &net->maps) {
		auto_free char *from = xstrndup(map, strcspn(map, "="));

		strlist_adopt(rules, xasprintf(strchr(from, ':') ? "%s" : "%s:*", from));
	}
}

/* `name` is HOST or [HOST]:PORT. */
static bool is_reachable(const struct strlist *rules, const char *name)
{
	const char *end = *name == '[' ? strstr(name, "]:") : NULL;
	auto_free char *host = end ? xstrndup(name + 1, end - name - 1) : xstrdup(name);

	return net_rule_find(rules, host, end ? (int)strtol(end + 2, NULL, 10) : SSH_PORT);
}

static bool should_copy(const struct strlist *rules, const char *line)
{
	auto_free char *field = xstrndup(line, strcspn(line, " \t"));

	/* A hashed line reveals no name. @cert-authority and @revoked may apply to any server. */
	if (*line == '|' || *line == '@')
		return true;
	split_each (name, *line == '#' ? "" : field, ",")
		if (is_reachable(rules, name))
			return true;
	return false;
}

static void copy_known_hosts(struct policy *policy, const struct strlist *rules)
{
	auto_free char *path = path_join(policy->real_home, ".ssh/known_hosts");
	auto_free char *real = mount_list_resolve(&policy->mounts, path);
	auto_buffer struct buffer all = { 0 }, kept = { 0 };
	struct error ignored;

	if (!real || mount_list_can_write(&policy->mounts, real) ||
	    file_read(AT_FDCWD, real, KNOWN_HOSTS_MAX, &all, &ignored) < 0)
		return;
	for (char *rest = all.data, *line; (line = strsep(&rest, "\n"));)
		if (should_copy(rules, line))
			buffer_printf(&kept, "%s\n", line);
	if (kept.len)
		policy_generate(policy, SSH_KNOWN_HOSTS_GUEST, kept.data);
}

void etc_files_generate(struct policy *policy)
{
	auto_strlist struct strlist rules = { 0 };

	generate_users(policy);
	generate_resolver(policy);
	/* The host's file has includes, which ssh refuses when their owner is not mapped. */
	policy_generate(policy, "/etc/ssh/ssh_config",
			"Include " SSH_CONFIG_GUEST "\nHost *\n\tSendEnv LANG LC_*\n"
			"\t" SSH_KNOWN_HOSTS_LINE);
	if (policy->credentials.ssh_agent)
		list_rules(&policy->net, &rules);
	if (rules.count)
		copy_known_hosts(policy, &rules);
}
