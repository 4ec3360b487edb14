/*
 * setting_rules.c - the git settings that cannot go into a sandbox as they are.
 *
 * A setting that protects something, such as a filter or a directory of hooks, is never dropped
 * because its program is missing: git must then fail, and not commit something else.
 */
#include "sessions/git/setting_rules.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/token_scan.h"
#include "sessions/git/git_credential.h"
#include "sessions/git/named_files.h"
#include "sessions/git/script_scan.h"
#include "sessions/git/ssh_config.h"
#include "sessions/policy/left_out.h"

#define ATTRIBUTES_MAX ((size_t)1 << 20)
#define SIGN_PROGRAM GIT_OWN_DIR "/ssh-sign"

static const char sign_script[] =
	"#!/bin/sh\nssh-keygen \"$@\" && exit\nstatus=$?\n"
	"[ \"$2\" != sign ] || echo \"agenttop: a session signs through your ssh-agent; \""
	"\"add the key on the host with ssh-add\" >&2\nexit $status\n";

/* These open a window, or talk to a program on the host's desktop. */
static const char *const desktop_programs[] = {
	"code",    "code-insiders", "codium", "cursor",      "windsurf",
	"zed",     "subl",          "atom",   "gedit",       "kate",
	"kwrite",  "mousepad",      "gvim",   "emacsclient", "idea",
	"pycharm", "webstorm",      "goland", "clion",       "gnome-text-editor",
};

/* One setting while a rule works on it. */
struct item {
	const struct setting_context *context;
	struct policy *policy;
	struct gitconfig_origin origin;
	const char *setting, *value; /* without credentials */
	struct named_file named;
	struct strlist *inside;
	bool quiet; /* the project is unlikely to use it */
};

static bool is_local(const struct item *item)
{
	return item->context->source == &item->context->config->local;
}

static void report(const struct item *item, const char *what, const char *why, const char *remedy)
{
	auto_free char *key = git_credential_name(item->setting);
	auto_free char *text =
		what ? xasprintf("%s, for git's %s", what, key) : xasprintf("git's %s", key);

	if (!item->quiet)
		left_out_add(item->policy, text, why, remedy);
}

static void put(const struct item *item, const char *name, const char *value)
{
	const char *own = gitconfig_name(item->setting);

	strlist_adopt(item->inside,
		      xasprintf("%.*s%.*s\n%s", (int)(own - item->setting), item->setting,
				(int)strcspn(name ?: own, "\n"), name ?: own, value));
}

static void keep(struct item *item)
{
	strlist_add(item->inside, item->setting);
}

/* NULL for a relative path, which works inside as it is. */
static char *absolute_path(const struct item *item, const char *value)
{
	value = skip_prefix(value, ":(optional)") ?: value;
	return *value == '/' || *value == '~' ? gitconfig_path(item->context->source, "/", value)
					      : NULL;
}

static void bring(struct item *item, char *(*how)(struct named_file *named, const char *path))
{
	auto_free char *path = absolute_path(item, item->value);
	auto_free char *guest = path ? how(&item->named, path) : NULL;

	if (guest && !text_equal(guest, path))
		put(item, NULL, guest);
	else if (guest || !item->named.refused)
		keep(item);
}

static void copy_list(struct item *item)
{
	bring(item, named_file_copy_list);
}

static void copy_file(struct item *item)
{
	bring(item, named_file_copy);
}

static void copy_signers(struct item *item)
{
	bring(item, named_file_copy_signers);
}

static void mount_dir(struct item *item)
{
	bring(item, named_file_mount_dir);
	if (!item->inside->count)
		keep(item);
}

/* The authorities for all servers join the session's bundle, which git is pointed at. */
static void copy_authorities(struct item *item)
{
	bool for_all = skip_prefix(item->setting, "http.sslcainfo\n");
	auto_free char *path = absolute_path(item, item->value);

	if (for_all && path && item->named.trusted) {
		strlist_add_once(&item->policy->credentials.ca_files, path);
		return;
	}
	bring(item, named_file_copy_list);
	if (!for_all && item->inside->count)
		item->policy->git_has_authorities = true;
}

static void keep_program(struct item *item)
{
	named_file_mount_programs(&item->named, item->value);
	keep(item);
}

static void keep_alias(struct item *item)
{
	if (*item->value == '!' && strchr(item->value, '/'))
		named_file_mount_programs(&item->named, item->value);
	keep(item);
}

/* Git works without it. */
static void try_program(struct item *item)
{
	if (named_file_mount_programs(&item->named, item->value))
		keep(item);
}

static void try_editor(struct item *item)
{
	auto_free char *program = xstrndup(item->value, strcspn(item->value, " \t"));

	for (size_t i = 0; i < ARRAY_LEN(desktop_programs); i++) {
		if (!text_equal(path_base(program), desktop_programs[i]))
			continue;
		report(item, NULL, "a session cannot open windows",
		       "choose another editor with -e GIT_EDITOR=...");
		return;
	}
	try_program(item);
}

static bool project_uses_filter(const struct item *item)
{
	const char *top = item->context->config->all.top, *name = strchr(item->setting, '.') + 1;
	auto_free char *path = top ? path_join(top, ".gitattributes") : NULL;
	auto_free char *word = xasprintf(
		"filter=%.*s", (int)MAX(gitconfig_name(item->setting) - name - 1, 0), name);
	auto_buffer struct buffer text = { 0 };

	if (path)
		safe_fs_read(AT_FDCWD, path, ATTRIBUTES_MAX, &text, &(struct error){ 0 });
	return is_local(item) || strstr(buffer_text(&text), word);
}

static void keep_filter(struct item *item)
{
	const struct policy *policy = item->policy;
	/* A clone may lack a program that git ignores. */
	bool is_in_clone = policy->request->clone && strstr(item->value, policy->project_guest);

	keep(item);
	if (named_file_mount_programs(&item->named, item->value) && !is_in_clone)
		return;
	put(item, "required", "true");
	item->quiet |= item->policy->image && !project_uses_filter(item);
}

/* The path in an argument of ssh, which may be in quotes. */
static char *ssh_path(const struct item *item, const char *typed)
{
	const char *start = typed + strspn(typed, "'\"");
	auto_free char *bare = xstrndup(start, strcspn(start, "'\""));

	return script_scan_expand(item->context->source->home, bare);
}

/* `ssh -i KEY` chooses a key of the agent when KEY is its public half. */
static char *copy_ssh_key(struct item *item, const char *typed)
{
	auto_free char *path = ssh_path(item, typed);
	char *guest = path ? named_file_copy_public_key(&item->named, path) : NULL;

	if (guest && !item->policy->credentials.ssh_agent)
		report(item, "the key", SSH_AGENT_WHY, SSH_AGENT_REMEDY);
	return guest;
}

static char *copy_ssh_config(struct item *item, const char *typed)
{
	auto_free char *path = ssh_path(item, text_equal(typed, "none") ? "/dev/null" : typed);

	return path ? ssh_config_copy(item->policy, &item->context->config->remote_urls, path,
				      item->named.trusted)
		    : NULL;
}

/* The value of `option` if it is in the word `at`, with the option or after it. */
static const char *option_value(char *const *at, const char *option)
{
	const char *value = text_equal(at[-1], option) ? *at : skip_prefix(*at, option);

	return value && *value ? value : NULL;
}

static void keep_ssh_command(struct item *item)
{
	auto_strlist struct strlist words = { 0 };
	bool changed = false;

	strlist_split(&words, item->value, " ");
	for (size_t i = 1; i < words.count; i++) {
		char **at = &words.items[i];
		const char *key = skip_prefix(*at, "IdentityFile=")   ?:
				  skip_prefix(*at, "-oIdentityFile=") ?:
									option_value(at, "-i");
		const char *typed = key ?: option_value(at, "-F");
		auto_free char *guest = key     ? copy_ssh_key(item, key)
					: typed ? copy_ssh_config(item, typed)
						: NULL;
		auto_free char *next =
			guest ? xasprintf("%.*s%s", (int)(typed - *at), *at, guest) : NULL;

		if (next)
			string_set(at, next);
		changed |= next != NULL;
	}

	auto_free char *command = changed ? strlist_join(&words, " ") : xstrdup(item->value);

	named_file_mount_programs(&item->named, command);
	put(item, NULL, command);
}

static void keep_on_host_network(struct item *item)
{
	if (item->policy->host_network || !*item->value)
		keep(item);
	else
		report(item, NULL, "a session's connections go through the gateway",
		       "set $HTTPS_PROXY, which the gateway uses");
}

static void drop_trace(struct item *item)
{
	if (strchr(item->value, '/'))
		report(item, NULL, "it writes to a file or socket of the host",
		       "set it inside with 'git config --global'");
	else
		keep(item);
}

/* The value that applies with this setting, which may be under a condition that does not hold. */
static const char *value_beside(const struct item *item, const char *key)
{
	const struct gitconfig *source = item->context->source;

	for (size_t i = source->settings.count; item->origin.inactive && i--;) {
		const char *rest = skip_prefix(source->settings.items[i], key);

		if (rest && *rest == '\n' && source->origins[i].condition == item->origin.condition)
			return rest + 1;
	}
	return user_config_get(item->context->config, key);
}

static bool signs_with_ssh(const struct item *item)
{
	return text_equal(value_beside(item, "gpg.format"), "ssh");
}

static void copy_signing_key(struct item *item)
{
	auto_free char *path = absolute_path(item, item->value);
	auto_free char *guest = path ? named_file_copy_public_key(&item->named, path) : NULL;

	put(item, NULL, guest ?: item->value);
}

static void keep_signing(struct item *item)
{
	const char *why = NULL, *remedy = NULL;

	if (!signs_with_ssh(item)) {
		why = "OpenPGP and X.509 keys are not forwarded, so nothing is signed";
		remedy = "sign on the host afterwards, or set gpg.format to ssh";
	} else if (!item->policy->credentials.ssh_agent) {
		why = "the session has no ssh-agent, so nothing is signed";
		remedy = SSH_AGENT_REMEDY;
	}
	if (!why || (!gitconfig_is_true(item->value) && !text_equal(item->value, "if-asked"))) {
		keep(item);
		return;
	}

	auto_free char *key = git_credential_name(item->setting);

	item->quiet |= !item->origin.inactive &&
		       user_config_get(item->context->config, key) !=
			       gitconfig_value(
				       item->context->source->settings.items[item->context->index]);
	report(item, NULL, why, remedy);
	put(item, NULL, "false");
}

static void choose_sign_program(struct item *item)
{
	struct policy *policy = item->policy;

	keep(item);
	if (!text_equal(item->value, "ssh") || is_local(item) || !policy->credentials.ssh_agent ||
	    gitconfig_get(&item->context->config->all, "gpg.ssh.program"))
		return;
	strlist_add(item->inside, "gpg.ssh.program\n" SIGN_PROGRAM);
	if (!policy_generated_at(policy, SIGN_PROGRAM))
		policy_generate(policy, SIGN_PROGRAM, sign_script)->is_program = true;
}

/* 1Password's signer needs its desktop program, whose ssh-agent has the same keys. */
static void keep_sign_program(struct item *item)
{
	if (skip_prefix(path_base(item->value), "op-ssh-sign"))
		put(item, NULL, "ssh-keygen");
	else
		keep_program(item);
}

/* The first row that matches applies. Any other setting is kept as it is. */
static const struct rule {
	const char *keys; /* see `gitconfig_key_matches` */
	void (*apply)(struct item *item);
} rules[] = {
	{ "alias.*", keep_alias },
	{ "core.excludesfile core.attributesfile diff.orderfile blame.ignorerevsfile mailmap.file "
	  "fsck.skiplist fetch.skiplist receive.skiplist sendemail.aliasesfile http.pinnedpubkey",
	  copy_list },
	{ "commit.template format.signaturefile", copy_file },
	{ "gpg.allowedsignersfile gpg.revocationfile", copy_signers },
	{ "core.hookspath init.templatedir http.sslcapath", mount_dir },
	{ "http.sslcainfo", copy_authorities },
	{ "core.editor sequence.editor", try_editor },
	{ "core.pager pager.* core.fsmonitor interactive.difffilter diff.external diff.command "
	  "diff.textconv",
	  try_program },
	{ "filter.clean filter.smudge filter.process", keep_filter },
	{ "merge.driver mergetool.cmd mergetool.path difftool.cmd difftool.path trailer.cmd "
	  "trailer.command hook.command gpg.defaultkeycommand core.alternaterefscommand "
	  "gc.recentobjectshook uploadpack.packobjectshook tar.command lfs.path lfs.clean "
	  "lfs.smudge sendemail.tocmd sendemail.cccmd sendemail.sendmailcmd",
	  keep_program },
	{ "core.sshcommand", keep_ssh_command },
	{ "http.proxy https.proxy remote.proxy core.gitproxy", keep_on_host_network },
	{ "trace2.eventtarget trace2.normaltarget trace2.perftarget", drop_trace },
	{ "user.signingkey", copy_signing_key },
	{ "commit.gpgsign tag.gpgsign tag.forcesignannotated push.gpgsign", keep_signing },
	{ "gpg.format", choose_sign_program },
	{ "gpg.program", keep_sign_program },
};

static const struct rule *find_rule(const char *setting)
{
	for (size_t i = 0; i < ARRAY_LEN(rules); i++)
		if (gitconfig_key_matches(setting, rules[i].keys))
			return &rules[i];
	return NULL;
}

bool setting_rules_has(const char *setting)
{
	return find_rule(setting);
}

/* Whether the subsection of a key such as credential.URL.helper is a server of the project's. */
static bool is_for_a_remote(const struct item *item)
{
	const char *scheme = strstr(item->setting, "://");
	const char *end = gitconfig_name(item->setting) - 1;

	if (!scheme || scheme > end)
		return true;

	auto_free char *server =
		xstrndup(scheme, MIN((size_t)(end - scheme), strcspn(scheme + 3, "/") + 3));

	strlist_each (url, &item->context->config->remote_urls)
		if (strstr(url, server))
			return true;
	return false;
}

/* A helper such as "!echo password=$TOKEN" works with the placeholder. */
static bool helper_uses_secret(const struct item *item)
{
	const struct secrets *secrets = &item->policy->credentials.secrets;

	for (size_t i = 0; *item->value == '!' && i < secrets->count; i++) {
		auto_free char *plain = xasprintf("$%s", secrets->items[i].name);
		auto_free char *braced = xasprintf("${%s}", secrets->items[i].name);

		if (strstr(item->value, plain) || strstr(item->value, braced))
			return !token_scan_has(item->setting, TOKEN_SCAN_SCRIPT);
	}
	return false;
}

/* An empty helper is dropped too, since it would discard the one for GitHub. */
static void handle_helper(struct item *item)
{
	bool is_system = item->context->index < item->context->config->user_start;

	if (helper_uses_secret(item)) {
		keep(item);
		return;
	}
	item->quiet |=
		!*item->value || (is_system && !is_for_a_remote(item)) ||
		(item->policy->credentials.github && strstr(item->value, "gh auth git-credential"));
	report(item, NULL, "it gives out credentials",
	       "use ssh or a gh login, or a helper that prints a --secret");
}

/* A remote's settings are for other projects until the project has that remote. */
static bool is_for_other_projects(const struct item *item)
{
	const struct strlist *settings = &item->context->source->settings;

	return item->origin.inactive &&
	       !skip_prefix(settings->items[item->origin.condition - 1], "includeif.onbranch:");
}

void setting_rules_apply(const struct setting_context *context, struct strlist *inside)
{
	const char *setting = context->source->settings.items[context->index];
	struct gitconfig_origin origin = context->source->origins[context->index];
	struct item item = { context,
			     context->policy,
			     origin,
			     setting,
			     gitconfig_value(setting),
			     .named = { context->policy, .trusted = !origin.untrusted },
			     .inside = inside };
	auto_free char *clean = git_credential_strip(setting);
	const struct rule *rule = find_rule(setting);

	item.quiet = is_for_other_projects(&item);
	if (is_local(&item) && !text_equal(clean, setting))
		return;
	if (gitconfig_key_matches(setting, "credential.helper")) {
		handle_helper(&item);
		return;
	}
	if (!text_equal(clean, setting))
		report(&item, clean ? "the password or token in a URL" : NULL, "it is a credential",
		       "use ssh or a gh login, or pass it with --secret");
	if (!clean) {
		auto_free char *key = git_credential_name(setting);

		item.setting = key;
		if (rule && rule->apply == keep_filter)
			put(&item, "required", "true");
		return;
	}
	item.setting = clean;
	item.value = gitconfig_value(clean);
	(rule ? rule->apply : keep)(&item);
	if (item.named.refused && !item.quiet) {
		auto_free char *key = git_credential_name(clean),
			       *purpose = xasprintf("git's %s", key);

		named_file_report(&item.named, purpose);
	}
	named_file_done(&item.named);
}
