/*
 * user_files.c - run a reader of the user's files in a child process, and cache what it returns.
 *
 * The child sends {value, secrets, left_out, variables, digest}. No member holds a token: a secret
 * has only its name, its hosts and a placeholder that is computed from those.
 */
#include "sessions/policy/user_files.h"

#include <ctype.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>

#include "core/base/child.h"
#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/path.h"
#include "core/base/sha256.h"
#include "core/base/text.h"
#include "core/storage/derived.h"
#include "sessions/network/address.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/left_out.h"

#define RESULT_MAX ((size_t)64 << 20)
#define PATHS_COMPARED_MAX 512
#define BOM "\xef\xbb\xbf"

struct user_files {
	const struct policy *policy;
	struct strlist paths, variables; /* what the result depends on; the latter are patterns */
	struct strlist tokens;           /* PLACEHOLDER=VALUE */
	cJSON *secrets, *left_out;
};

static void user_files_done(struct user_files *files)
{
	strlist_done(&files->paths);
	strlist_done(&files->variables);
	strlist_done(&files->tokens);
	cJSON_Delete(files->secrets);
	cJSON_Delete(files->left_out);
}

#define auto_user_files __attribute__((cleanup(user_files_done)))

static struct user_files user_files_for(const struct policy *policy)
{
	return (struct user_files){ policy, .secrets = cJSON_CreateArray(),
				    .left_out = cJSON_CreateArray() };
}

const struct policy *user_files_policy(const struct user_files *files)
{
	return files->policy;
}

void user_files_leave_out(struct user_files *files, const char *what, const char *why,
			  const char *remedy)
{
	left_out_push(files->left_out, what, why, remedy);
}

cJSON *user_files_take_left_out(struct user_files *files)
{
	cJSON *items = files->left_out;

	files->left_out = cJSON_CreateArray();
	return items;
}

void user_files_depend(struct user_files *files, const char *path)
{
	/* A reader that walks a tree names each file once. */
	if (files->paths.count > PATHS_COMPARED_MAX || !strlist_has(&files->paths, path))
		strlist_add(&files->paths, path);
}

static char *leave_file_out(struct user_files *files, const char *path, const char *why,
			    const char *remedy)
{
	auto_free char *what = path_shorten(path, files->policy->request->user_home);

	user_files_leave_out(files, what, why, remedy);
	return NULL;
}

char *user_files_read(struct user_files *files, const char *path, size_t limit)
{
	auto_buffer struct buffer text = { 0 };
	struct error err;
	struct stat st;

	user_files_depend(files, path);
	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode))
		return NULL;

	auto_free char *real = mount_list_resolve(&files->policy->mounts, path);

	if (!real || mount_list_can_write(&files->policy->mounts, real))
		return leave_file_out(files, path, "the session could change it",
				      "keep it outside the project and the volumes");
	if (file_read(AT_FDCWD, real, limit, &text, &err) < 0) {
		auto_free char *why = err.code == EFBIG
					      ? xasprintf("it is over %zu KiB", limit >> 10)
					      : xasprintf("%s", strerror(err.code));

		return leave_file_out(files, path, why, "correct that on the host");
	}
	if (strlen(buffer_text(&text)) != text.len)
		return leave_file_out(files, path, "it is not UTF-8 text", "save it as UTF-8");
	return xstrdup(skip_prefix(buffer_text(&text), BOM) ?: buffer_text(&text));
}

const char *user_files_getenv(struct user_files *files, const char *name)
{
	strlist_add_once(&files->variables, name);
	return getenv(name);
}

/* The name of `pair` if it matches, else NULL. */
static char *match_variable(const char *pattern, const char *pair)
{
	if (tolower((unsigned char)*pattern) != tolower((unsigned char)*pair) &&
	    isalpha((unsigned char)*pattern))
		return NULL;
	if (strncasecmp(pattern, pair, strcspn(pattern, "*?[")) != 0 || !strchr(pair, '='))
		return NULL;

	auto_free char *name = environment_name(pair);

	return fnmatch(pattern, name, FNM_CASEFOLD) == 0 ? take_ptr(&name) : NULL;
}

void user_files_variables(struct user_files *files, const char *pattern, struct strlist *names)
{
	strlist_add_once(&files->variables, pattern);
	for (char **pair = environ; pair && *pair; pair++) {
		auto_free char *name = match_variable(pattern, *pair);

		if (name)
			strlist_add_once(names, name);
	}
}

/* Of a variable that is named like a secret, only the name counts. */
static uint32_t digest_variable(const char *pair, const char *name)
{
	const char *value = pair + strlen(name) + 1;
	bool is_token = environment_is_secret(name) && !strstr(pair, "://") && *value != '/';

	return (uint32_t)hash_bytes(0, pair, strlen(is_token ? name : pair)) + !*value;
}

/* `patterns` is an array. Most differ from every variable in their first two letters. */
static uint32_t digest_variables(const cJSON *patterns)
{
	bool starts[32][32] = { 0 };
	const cJSON *item;
	uint32_t sum = 0;

	for (char **pair = environ; pair && *pair; pair++)
		if (**pair)
			starts[(*pair)[0] & 31][(*pair)[1] & 31] = true;
	cJSON_ArrayForEach (item, patterns) {
		const char *pattern = item->valuestring ?: "";

		if (isalpha((unsigned char)pattern[0]) && isalpha((unsigned char)pattern[1]) &&
		    !starts[pattern[0] & 31][pattern[1] & 31])
			continue;
		for (char **pair = environ; pair && *pair; pair++) {
			auto_free char *name = match_variable(pattern, *pair);

			sum += name ? digest_variable(*pair, name) : 0;
		}
	}
	return sum;
}

/* Returns why a token cannot be sent there, or NULL. */
static const char *add_host(const char *url, struct strlist *hosts)
{
	const char *start = strstr(url, "://");
	const char *rest = start ? start + strlen("://") : url;
	auto_free char *authority = xstrndup(rest, strcspn(rest, "/?#"));
	const char *host = strrchr(authority, '@') ? strrchr(authority, '@') + 1 : authority;
	struct address address;
	struct net_rule rule;
	struct error ignored;

	if (strchr(host, '*') || net_rule_parse(host, &rule, &ignored) < 0)
		return "its server has no valid name";
	if (text_equal(rule.pattern, "localhost") ||
	    (address_parse(rule.pattern, &address) && address_is_loopback(&address)))
		return "its server is on this machine";
	if (rule.port == 80 ||
	    (start && (start == url || tolower((unsigned char)start[-1]) != 's')))
		return "its server is reached without TLS";
	net_rule_add(hosts, host, &ignored);
	return NULL;
}

static const char *check_token(const struct user_files *files, const struct user_token *token,
			       struct strlist *hosts)
{
	const char *why = "nothing says which server it is for";

	if (!net_policy_has_gateway(&files->policy->net))
		return "this network mode has no gateway to add it to requests";
	if (files->tokens.count >= USER_FILES_TOKENS_MAX)
		return "there are too many tokens";
	for (size_t i = 0; token->value[i]; i++)
		if (i == SECRET_VALUE_MAX || (unsigned char)token->value[i] < ' ' ||
		    token->value[i] == 0x7f)
			return "it does not fit in an HTTP header";
	split_each (url, token->urls ?: "", " ")
		why = add_host(url, hosts) ?: why;
	return hosts->count ? NULL : why;
}

static size_t scheme_len(const char *value)
{
	split_each (scheme, "Bearer ,Basic ,Token ", ",")
		if (strncasecmp(value, scheme, strlen(scheme)) == 0)
			return strlen(scheme);
	return 0;
}

/* Tokens with one name and the same hosts are numbered. */
static char *choose_placeholder(const struct user_files *files, const struct user_token *token,
				const struct strlist *hosts, const char *value)
{
	auto_free char *joined = strlist_join(hosts, " ");
	char digest[SHA256_HEX_SIZE];

	for (int number = 0;; number++) {
		auto_free char *identity =
			xasprintf("%s\n%s\n%d %d", token->name, joined, token->read_only, number);

		sha256_hex(identity, strlen(identity), digest);

		auto_free char *placeholder = xasprintf(PLACEHOLDER_FORMAT, digest);

		if (text_equal(strlist_get(&files->tokens, placeholder) ?: value, value))
			return take_ptr(&placeholder);
	}
}

char *user_files_placeholder(struct user_files *files, const struct user_token *token)
{
	auto_strlist struct strlist hosts = { 0 };
	const char *value = token->value + scheme_len(token->value);

	if (!*value)
		return xstrdup(token->value);

	const char *why = check_token(files, token, &hosts);

	if (why) {
		if (files->policy->net.mode != NET_MODE_NONE)
			user_files_leave_out(files, token->name, why,
					     "give the session a token with --secret or --env");
		return NULL;
	}

	auto_free char *placeholder = choose_placeholder(files, token, &hosts, value);

	if (!strlist_get(&files->tokens, placeholder)) {
		cJSON *secret = json_push_object(files->secrets);

		json_put_text(secret, "name", token->name);
		json_put_text(secret, "placeholder", placeholder);
		json_put_strings(secret, "hosts", &hosts);
		json_put_bool(secret, "read_only", token->read_only);
		strlist_set(&files->tokens, placeholder, value);
	}
	return xasprintf("%.*s%s", (int)(value - token->value), token->value, placeholder);
}

char *user_files_token(const struct policy *policy, const struct secret *secret)
{
	auto_user_files struct user_files files = user_files_for(policy);

	cJSON_Delete(secret->reader(&files, secret->argument));

	const char *value = strlist_get(&files.tokens, secret->placeholder);

	return value ? xstrdup(value) : NULL;
}

static int derive_in_child(const struct policy *policy, const char *key, user_files_reader *reader,
			   const char *argument, int out)
{
	auto_user_files struct user_files files = user_files_for(policy);
	auto_json cJSON *result = cJSON_CreateObject();
	int64_t began = derived_begin();

	json_put(result, "value", reader(&files, argument) ?: cJSON_CreateNull());
	json_put(result, "secrets", take_ptr(&files.secrets));
	json_put(result, "left_out", take_ptr(&files.left_out));
	json_put_strings(result, "variables", &files.variables);
	json_put_int(result, "digest", digest_variables(json_get(result, "variables")));
	derived_save(key, began, &files.paths, result);

	auto_free char *text = json_to_string(result);

	return fd_write_all(out, text, strlen(text));
}

static cJSON *derive(const struct policy *policy, const char *key, user_files_reader *reader,
		     const char *argument)
{
	auto_pipe int ends[2] = { -1, -1 };
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return NULL;

	pid_t pid = child_fork(
		&(struct child_options){ .keep = (int[]){ ends[1], -1 }, .death_signal = SIGKILL });

	if (pid == 0)
		_exit(derive_in_child(policy, key, reader, argument, ends[1]) < 0);
	drop_fd(&ends[1]);
	file_read_fd(ends[0], "a pipe", RESULT_MAX, &text, &ignored);
	drop_fd(&ends[0]);
	child_wait(pid);
	return cJSON_Parse(buffer_text(&text));
}

static cJSON *load(const char *key)
{
	auto_json cJSON *result = derived_load(key);
	uint32_t digest = digest_variables(json_get(result, "variables"));

	return json_int(result, "digest", -1) == digest ? take_ptr(&result) : NULL;
}

static char *cache_key(const struct policy *policy, const char *what, const char *argument)
{
	struct buffer key = { 0 };

	buffer_printf(&key, "%s\n%s\n%s\n%s\n%d", what, argument ?: "", policy->real_home,
		      policy->home, policy->net.mode);
	mount_list_each (mount, &policy->mounts)
		if (mount->origin == MOUNT_USER)
			buffer_printf(&key, "\n%s", mount->host);
	return buffer_take(&key);
}

static void add_secret(struct secrets *secrets, const cJSON *json, user_files_reader *reader,
		       const char *argument)
{
	const char *name = json_text(json, "name"), *placeholder = json_text(json, "placeholder");

	for (size_t i = 0; i < secrets->count; i++)
		if (text_equal(secrets->items[i].placeholder, placeholder))
			return;
	if (!name || !placeholder)
		return;

	struct secret *secret = array_push(secrets->items, secrets->count);

	*secret = (struct secret){ xstrdup(name), xstrdup(placeholder), .reader = reader,
				   .read_only = json_bool(json, "read_only") };
	string_set(&secret->argument, argument);
	json_strings(json, "hosts", &secret->hosts);
}

cJSON *user_files_derive(struct policy *policy, const char *what, user_files_reader *reader,
			 const char *argument)
{
	auto_free char *key = cache_key(policy, what, argument);
	auto_json cJSON *result = load(key) ?: derive(policy, key, reader, argument);
	const cJSON *secret;

	if (!result)
		left_out_add(policy, what, "the process that reads the files failed",
			     "start the session again");
	left_out_extend(policy, json_get(result, "left_out"));
	cJSON_ArrayForEach (secret, json_get(result, "secrets"))
		add_secret(&policy->credentials.file_secrets, secret, reader, argument);
	return cJSON_DetachItemFromObjectCaseSensitive(result, "value");
}
