/*
 * agent_settings.c - adapt the user's agent settings to a session.
 *
 * A token becomes a placeholder for the server that the settings give it to, or stays out. Remote
 * MCP servers are allowed, and the files that settings name are mounted. The profile's
 * `setting_keys` say which key is which, as patterns of FILE#DOTTED.KEY.
 */
#include "sessions/profiles/agent_reader.h"

#include <fnmatch.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/token_scan.h"
#include "sessions/network/address.h"
#include "sessions/network/host_ports.h"
#include "sessions/profiles/agent_config.h"
#include "sessions/profiles/token_server.h"

#define URL_KEYS "url httpUrl baseUrl baseURL base_url"
/* Objects whose members a program gets as variables or sends as headers. */
#define VARIABLE_KEYS "env environment set"
#define HEADER_KEYS "headers http_headers"
#define VARIABLE_LETTERS "_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define TOKEN_FILE_MAX ((size_t)64 << 10)

/* What is known of a value from the objects around it. */
struct place {
	struct agent_reader *reader;
	const char *name, *shown; /* of the file */
	const char *key;          /* FILE#DOTTED.KEY; a list's elements have that of the list */
	const char *server;       /* the MCP server's description, or NULL */
	const char *urls;         /* where a token here is sent, or NULL */
	const char *provider;     /* the same within a model provider, and they are then allowed */
	bool in_variables, in_headers;
	bool disabled;
};

static bool is_one_of(const char *word, const char *words)
{
	split_each (other, words, " ")
		if (text_equal(word, other))
			return true;
	return false;
}

/* The pattern of that kind which matches: an element of a list, or a member of an object. */
static const cJSON *find_key(const struct place *place, const char *kind)
{
	const cJSON *pattern;

	cJSON_ArrayForEach (pattern, json_get(place->reader->keys, kind))
		if (cJSON_IsString(pattern) &&
		    fnmatch(pattern->string ?: pattern->valuestring, place->key, 0) == 0)
			return pattern;
	return NULL;
}

bool agent_settings_has_servers(const struct agent_reader *reader, const char *name)
{
	const cJSON *pattern;

	cJSON_ArrayForEach (pattern, json_get(reader->keys, "mcp_servers")) {
		const char *text = pattern->valuestring;
		auto_free char *file = xstrndup(text, strcspn(text, "#"));

		/* One for any folder would take examples for settings. */
		if (*file != '*' && fnmatch(file, name, 0) == 0)
			return true;
	}
	return false;
}

static char *describe(const struct place *place)
{
	return xasprintf("%s in %s", strrchr(place->key, '#') + 1, place->shown);
}

static void report(const struct place *place, const char *what, const char *why, const char *remedy)
{
	auto_free char *own = describe(place);

	if (!place->disabled)
		user_files_leave_out(place->reader->files, what ?: own, why, remedy);
}

static bool session_has(const struct place *place, const char *name)
{
	const struct request *request = place->reader->policy->request;

	strlist_each (secret, &request->credentials.secrets)
		if (skip_prefix(secret, name) && strchr("@=", secret[strlen(name)]))
			return true;
	return agent_config_given(request, name) || is_one_of(name, "HOME PATH PWD USER");
}

/* The host's value, unless the session has one of its own. */
static const char *host_variable(const struct place *place, const char *name)
{
	return session_has(place, name) ? NULL : user_files_getenv(place->reader->files, name);
}

static char *read_token_file(const struct place *place, const char *name)
{
	const struct policy *policy = place->reader->policy;
	auto_free char *file = agent_config_path(policy->request, policy->profile, place->name);
	auto_free char *dir = path_parent(file), *whole = agent_mounts_expand(place->reader, name);
	auto_free char *path = path_resolve(dir, whole ?: name);
	auto_free char *text = user_files_read(place->reader->files, path, TOKEN_FILE_MAX);

	return xstrdup(text ? text_trim(text) : "");
}

/* Replaces each $NAME, ${NAME}, {env:NAME} and {file:PATH} that has a value only on the host. */
static char *expand(const struct place *place, const char *text)
{
	auto_buffer struct buffer out = { 0 };

	for (const char *at = text; *at;) {
		const char *file = skip_prefix(at, "{file:"), *close = strchr(at, '}');
		const char *braced = skip_prefix(at, "${") ?: skip_prefix(at, "{env:");
		const char *start = file ?: braced ?: skip_prefix(at, "$");
		size_t len = !start           ? 0
			     : file || braced ? strcspn(start, file ? "}" : ":}")
					      : strspn(start, VARIABLE_LETTERS);
		auto_free char *name =
			len && (close || (!file && !braced)) ? xstrndup(start, len) : NULL;
		auto_free char *content = name && file ? read_token_file(place, name) : NULL;
		const char *value = content ?: name ? host_variable(place, name) : NULL;

		if (value)
			buffer_add_text(&out, value);
		else
			buffer_add_byte(&out, *at);
		at = !value ? at + 1 : file || braced ? close + 1 : start + len;
	}
	return buffer_take(&out);
}

/* A password can look like $NAME, or like the bare NAME that Pi takes. So NAME must be set, or be
 * named like a secret. */
static bool is_reference(const struct place *place, const char *text)
{
	const char *dollar = strchr(text, '$');
	const char *name = dollar && (dollar == text || dollar[-1] == ' ') ? dollar + 1 : text;

	if (fnmatch("*${*}*", text, 0) == 0 || strstr(text, "{env:") || strstr(text, "{file:") ||
	    strstr(place->key, ".env_http_headers."))
		return true;
	if (name[strspn(name, VARIABLE_LETTERS)] || (name == text && !strchr(name, '_')))
		return false;
	if ((name > text || !place->in_variables) && token_scan_is_name(name, strlen(name)))
		return true;
	/* The cache stores the names of the variables that were read, and this may be a password.
	 */
	if (!session_has(place, name) && !getenv(name))
		return false;
	host_variable(place, name);
	return true;
}

/* The URLs of the provider that has this name, or a key of this name; or NULL. */
static const char *provider_urls(const struct place *place, const char *name)
{
	auto_free char *wanted = xasprintf("%s%s", place->in_variables ? "$" : "", name ?: "");

	return name && !place->server ? strlist_get(&place->reader->policy->key_urls, wanted)
				      : NULL;
}

static char *placeholder(const struct place *place, const char *value, const char *urls)
{
	auto_free char *where = describe(place), *name = xasprintf("the token of %s", where);

	if (place->disabled)
		return NULL;
	return user_files_placeholder(place->reader->files,
				      &(struct user_token){ name, value, .urls = urls });
}

/* For tokens within a command or a URL. The gateway swaps only those that end up in a header. */
static char *replace_tokens(const struct place *place, const char *text, const char *urls)
{
	auto_buffer struct buffer out = { 0 };
	const char *from = text;
	enum token_scan kind =
		!strchr(text, '\n') || place->in_variables ? TOKEN_SCAN_SETTING : TOKEN_SCAN_TEXT;
	size_t len;

	for (const char *at; (at = token_scan_next(text, from, kind, &len)); from = at + len) {
		auto_free char *value = xstrndup(at, len);
		const char *space = memrchr(text, ' ', at - text), *word = space ?: text;
		bool in_url = memmem(word, at - word, "://", strlen("://"));
		auto_free char *own = in_url ? NULL : token_server_in_command(text, at, len);
		auto_free char *other = placeholder(place, value, strstr(text, "://") ? own : urls);

		buffer_printf(&out, "%.*s%s", (int)(at - from), from, other ?: TOKEN_LEFT_OUT);
	}
	buffer_add_text(&out, from);
	return buffer_take(&out);
}

static bool is_token(const struct place *place, const char *name, const char *text)
{
	size_t len;

	if (!*text || is_one_of(text, "0 1 true false"))
		return false;
	/* Pi runs what follows a "!". */
	if (*text == '!' && !place->in_variables && (place->provider || strpbrk(text, " /")))
		return false;
	if (strchr("/~", *text) && strchr(text + 1, '/') &&
	    (strchr(text, '.') || !token_scan_is_random(text, strlen(text))))
		return false;
	if (name && token_scan_is_name(name, strlen(name)))
		return true;
	if (is_one_of(name, "-u --user") && fnmatch("[!0-9]*:[!/]*", text, 0) == 0)
		return true;
	/* A long option says what its value is. */
	if (place->server && text_ends_with(place->key, ".args") && !skip_prefix(name ?: "", "--"))
		return token_scan_is_random_word(text);
	if (!name || (!place->in_variables && !place->in_headers) || strcasestr(name, "model") ||
	    text_ends_with(name, "_ID") || strstr(text, "://"))
		return false;

	const char *inner = token_scan_next(text, text, TOKEN_SCAN_SETTING, &len);

	return inner ? inner == text : token_scan_is_random(text, strlen(text));
}

static void mount_named(const struct place *place, const cJSON *item, const cJSON *before)
{
	const char *text = item->valuestring, *key = strrchr(place->key, '.') ?: "";
	const char *option = before && !item->string ? before->valuestring : NULL;
	auto_free char *own = describe(place);
	bool is_word = place->server && is_one_of(key, ".command .args .cwd");

	for (const char *at = text; (at = strstr(at, "{file:")); at++) {
		auto_free char *file = xstrndup(at, strcspn(at, "}"));

		agent_mounts_add_named(place->reader, place->name, file + strlen("{file:"));
	}
	if (find_key(place, "instruction_names")) {
		agent_mounts_add_named(place->reader, place->name, text);
		agent_mounts_add_above(place->reader, text);
	}
	if (find_key(place, "paths"))
		agent_mounts_add_named(place->reader, place->name, text + (*text == '+'));
	if (find_key(place, "work_folders"))
		agent_mounts_add_word(place->reader, text, false, own);
	if (!is_word && !find_key(place, "scripts"))
		return;
	agent_mounts_add_word(place->reader, text,
			      text_equal(key, ".cwd") ||
				      is_one_of(option, "--directory --project --prefix --from"),
			      place->server ?: own);
	if (strpbrk(text, " \"'=;"))
		agent_mounts_add_command(place->reader, text, place->server ?: own);
}

/* `before` is the previous member or element. Returns false if the value must be removed. */
static bool adapt_text(const struct place *place, const cJSON *parent, cJSON *item,
		       const cJSON *before)
{
	const char *option = before && !item->string ? before->valuestring : NULL;
	const char *name = item->string
				   ?: option && *option == '-' && !strchr(option, '=') ? option
										       : NULL;
	const char *text = item->valuestring;
	bool is_variable = place->in_variables && item->string;
	const char *provider = is_variable ? provider_urls(place, name) : place->provider;
	auto_free char *sibling = is_variable ? token_server_of_variable(parent, name) : NULL;
	const char *urls = provider ?: place->in_variables ? sibling : place->urls;
	bool refers = is_reference(place, text), in_file = strstr(text, "{file:");
	bool is_sent = place->in_variables || place->in_headers;
	/* A provider's own variable becomes a secret of the session. */
	auto_free char *value = refers && (is_sent || (in_file && is_token(place, name, text)))
					? expand(place, text)
					: xstrdup(text);
	bool expanded = !text_equal(value, text), whole = is_token(place, name, value);
	auto_free char *other =
		whole && (expanded || !refers) ? placeholder(place, value, urls) : NULL;

	split_each (url, other && provider ? provider : "", " ") {
		auto_free char *host = token_server_authority(url);

		net_rule_add(&place->reader->hosts, host, &(struct error){ 0 });
	}
	if (whole && !other && (!refers || in_file)) {
		if (is_sent && item->string)
			return false;
		other = xstrdup(TOKEN_LEFT_OUT);
	}
	if (expanded && !whole && !in_file)
		report(place, NULL, "it names a variable of the host", "pass that with --pass-env");
	if (!other)
		other = replace_tokens(place, text, urls);
	if (whole && text_equal(other, text) && fnmatch("*${*:-[!$}]*}", text, 0) == 0) {
		memcpy(strstr(other, ":-"), "}", sizeof("}"));
		report(place, NULL, "its default may be a secret",
		       "set the variable with --secret");
	}
	cJSON_SetValuestring(item, other);
	if (!place->disabled)
		mount_named(place, item, before);
	return true;
}

static const char *own_url(const cJSON *object)
{
	split_each (key, URL_KEYS, " ")
		if (json_text(object, key))
			return json_text(object, key);
	return NULL;
}

static void add_header(const struct place *place, cJSON *server, const char *header,
		       const char *scheme, cJSON *parent, cJSON *variable)
{
	const char *name = cJSON_GetStringValue(variable);
	const char *value = name ? host_variable(place, name) : NULL;
	auto_free char *text = value ? xasprintf("%s%s", scheme, value) : NULL;
	auto_free char *other = text ? placeholder(place, text, own_url(server)) : NULL;

	if (!other)
		return;
	json_put_text(json_get(server, "http_headers")
			      ?: cJSON_AddObjectToObject(server, "http_headers"),
		      header, other);
	cJSON_Delete(cJSON_DetachItemViaPointer(parent, variable));
}

/* Codex names the variables that hold its headers, and the session has none of them. */
static void add_headers(const struct place *place, cJSON *server)
{
	cJSON *headers = json_get(server, "env_http_headers");
	const cJSON *name;

	add_header(place, server, "Authorization", "Bearer ", server,
		   json_get(server, "bearer_token_env_var"));
	for (cJSON *item = cJSON_IsObject(headers) ? headers->child : NULL, *next; item;
	     item = next) {
		next = item->next;
		add_header(place, server, item->string, "", headers, item);
	}
	cJSON_ArrayForEach (name, json_get(server, "env_vars"))
		if (cJSON_IsString(name) && host_variable(place, name->valuestring))
			report(place, NULL, "its env_vars name a variable of the host",
			       "pass that with --secret or --pass-env");
}

static void check_host_port(const struct place *place, int port)
{
	auto_free char *remedy = xasprintf("add --host-port %d", port);

	if (!host_ports_find(&place->reader->policy->request->host_ports, port))
		report(place, place->server, "it listens on the host's loopback", remedy);
}

/* Returns false if the URL cannot be shown to the session. */
static bool allow_url(const struct place *place, const char *url)
{
	auto_free char *host = token_server_authority(url);
	const char *rest = strstr(url, host) + strlen(host);
	enum net_mode mode = place->reader->policy->net.mode;
	struct address address;
	struct net_rule rule;
	struct error ignored;

	if (token_scan_has(url, TOKEN_SCAN_SETTING) || token_scan_is_random(rest, strlen(rest))) {
		report(place, place->server, "its URL seems to hold a token",
		       "send that in a header, or add the server inside");
		return false;
	}
	if (place->disabled || mode == NET_MODE_HOST)
		return true;
	if (strchr(host, '*') || net_rule_parse(host, &rule, &ignored) < 0)
		report(place, place->server, "its URL has no valid host", "correct it");
	else if (text_equal(rule.pattern, "localhost") ||
		 (address_parse(rule.pattern, &address) && address_is_loopback(&address)))
		check_host_port(place, rule.port ?: strncasecmp(url, "https:", 6) ? 80 : 443);
	else if (mode == NET_MODE_NONE)
		report(place, place->server, "the session has no network", "omit --network none");
	else
		net_rule_add(&place->reader->hosts, host, &ignored);
	return true;
}

/* Sets `*url` to its own, or to the one that a local program relays to. */
static bool adapt_server(const struct place *place, cJSON *server, char **url)
{
	const cJSON *command = json_get(server, "command"), *word;
	const cJSON *words = cJSON_IsArray(command) ? command : json_get(server, "args");
	const char *program =
		cJSON_GetStringValue(cJSON_IsArray(command) ? command->child : command);
	bool relays = false;

	split_each (key, URL_KEYS, " ") {
		if (!json_text(server, key))
			continue;
		free(*url);
		*url = expand(place, json_text(server, key));
		json_put_text(server, key, *url);
		if (!allow_url(place, *url))
			return false;
	}
	cJSON_ArrayForEach (word, words) {
		const char *text = cJSON_GetStringValue(word) ?: "";

		relays |= skip_prefix(text, "mcp-remote") || skip_prefix(text, "mcp-proxy");
		if (relays && !*url && (*url = token_server_first_url(text)) &&
		    !allow_url(place, *url))
			return false;
	}
	if (!program || place->disabled)
		return true;
	if (is_one_of(path_base(program), "docker podman"))
		report(place, place->server, "it starts a container, which a session cannot",
		       "use its remote or its packaged form");
	else if (!strpbrk(program, "/$ "))
		json_put_text(place->reader->needs, program, place->server);
	return true;
}

static void adapt_members(const struct place *outer, cJSON *parent);

/* NOLINTBEGIN(misc-no-recursion): no deeper than the parsers allow */
static bool adapt_container(const struct place *outer, cJSON *item, bool is_server)
{
	auto_free char *server = NULL, *url = NULL;
	struct place place = *outer;

	place.in_variables = cJSON_IsObject(item) && is_one_of(item->string, VARIABLE_KEYS);
	place.in_headers = is_one_of(item->string, HEADER_KEYS);
	if (is_server) {
		place.server = server =
			xasprintf("the MCP server %s in %s", item->string, place.shown);
		place.disabled |=
			cJSON_IsFalse(json_get(item, "enabled")) || json_bool(item, "disabled");
		if (!adapt_server(&place, item, &url))
			return false;
	} else if (own_url(item)) {
		url = expand(&place, own_url(item));
	}
	place.provider = place.provider ?: provider_urls(outer, item->string);
	/* These are not sent in headers. */
	if (is_one_of(item->string, "oauth query_params"))
		place.urls = place.provider = NULL;
	else
		place.urls = url ?: place.urls;
	adapt_members(&place, item);
	if (is_server)
		add_headers(&place, item);
	return true;
}

static void adapt_members(const struct place *outer, cJSON *parent)
{
	bool has_servers =
		!outer->server && cJSON_IsObject(parent) && find_key(outer, "mcp_servers");
	const cJSON *before = NULL;

	for (cJSON *item = parent->child, *next; item; item = next) {
		const char *dot = item->string && !text_ends_with(outer->key, "#") ? "." : "";
		auto_free char *key = xasprintf("%s%s%s", outer->key, dot, item->string ?: "");
		struct place place = *outer;
		bool keep = true;

		next = item->next;
		place.key = key;

		const cJSON *why = cJSON_IsFalse(item) ? NULL : find_key(&place, "unusable");

		if (why && *why->valuestring)
			report(&place, NULL, why->valuestring, "set it inside if you need it");
		if (cJSON_IsString(item) && !why)
			keep = adapt_text(&place, parent, item, before);
		else if (item->child && !why)
			keep = adapt_container(
				&place, item,
				has_servers && (own_url(item) || json_get(item, "command")));
		if (why || !keep)
			cJSON_Delete(cJSON_DetachItemViaPointer(parent, item));
		else
			before = item;
	}
}
/* NOLINTEND(misc-no-recursion) */

void agent_settings_adapt(struct agent_reader *reader, const char *name, const char *path,
			  cJSON *root)
{
	auto_free char *shown = path_shorten(path, reader->policy->request->user_home);
	auto_free char *key = xasprintf("%s#", name);

	adapt_members(&(struct place){ reader, name, shown, key,
				       .in_variables = text_ends_with(name, ".env"),
				       .disabled = reader->is_foreign },
		      root);
}
