/*
 * ssh_config.c - copy the lines of ssh's configuration that say which server a name stands for.
 *
 * Only listed keywords are copied: others name the host's sockets and programs, or hold secrets.
 * An included file stays a file of its own, since its Host lines end with it.
 */
#include "sessions/git/ssh_config.h"

#include <fnmatch.h>
#include <glob.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/token_scan.h"
#include "sessions/git/named_files.h"
#include "sessions/git/script_scan.h"
#include "sessions/policy/left_out.h"

#define BYTES_MAX ((size_t)1 << 20)
#define FILES_MAX 256
/* The same as ssh's limit. */
#define DEPTH_MAX 16

static const char copied[] =
	"hostname port user hostkeyalias proxyjump addressfamily connecttimeout connectionattempts "
	"serveraliveinterval serveralivecountmax compression stricthostkeychecking "
	"canonicalizehostname canonicaldomains canonicalizemaxdots canonicalizefallbacklocal";
/* An image's ssh may be older than the host's, and would stop at a word that it does not know. */
static const char copied_without_image[] =
	"ciphers macs kexalgorithms hostkeyalgorithms pubkeyacceptedalgorithms "
	"pubkeyacceptedkeytypes tag";
/* Without one of these, the server cannot be reached or refuses the login. */
static const char reported[] = "proxycommand certificatefile pkcs11provider userknownhostsfile";
static const char default_keys[] = "id_ed25519 id_ecdsa id_rsa id_ed25519_sk id_ecdsa_sk";

struct reader {
	struct policy *policy;
	struct strlist servers; /* of the project's remotes */
	const char *dir;        /* for a relative Include */
	size_t files, bytes;
	char **hostname; /* if set, nothing is copied: it gets the first HostName of the server */
};

/* The lines from one Host or Match to the next. */
struct block {
	const char *server; /* one of the project's that it is for, or NULL */
	char *header;       /* until a line of it is written */
	bool skipped, has_key, only_keys;
};

static bool has_word(const char *words, const char *word)
{
	size_t len = strlen(word);

	for (const char *at = words; len && (at = strcasestr(at, word)); at += len)
		if ((at == words || at[-1] == ' ') && (!at[len] || at[len] == ' '))
			return true;
	return false;
}

/* HOST of ssh://USER@HOST:PORT/PATH or USER@HOST:PATH. */
static void add_server(struct strlist *servers, const char *url)
{
	const char *rest = skip_prefix(url, "ssh://") ?: skip_prefix(url, "git+ssh://");

	if (!rest && (strstr(url, "://") || url[strcspn(url, ":/")] != ':'))
		return;
	rest = rest ?: url;

	const char *sign = memrchr(rest, '@', strcspn(rest, ":/")), *host = sign ? sign + 1 : rest;

	strlist_adopt(servers, xstrndup(host, strcspn(host, ":/")));
}

static const char *find_server(const struct reader *reader, const char *patterns)
{
	strlist_each (server, &reader->servers) {
		bool matches = false, excluded = false;

		split_each (pattern, patterns, " \t,\"") {
			matches |= fnmatch(pattern, server, FNM_CASEFOLD) == 0;
			excluded |=
				*pattern == '!' && fnmatch(pattern + 1, server, FNM_CASEFOLD) == 0;
		}
		if (matches && !excluded)
			return server;
	}
	return NULL;
}

static void report(const struct reader *reader, const struct block *block, const char *keyword,
		   const char *why, const char *remedy)
{
	auto_free char *what =
		block->server ? xasprintf("ssh's %s for %s", keyword, block->server) : NULL;

	if (what)
		left_out_add(reader->policy, what, why, remedy);
}

static void write_line(struct block *block, struct buffer *out, const char *keyword,
		       const char *value)
{
	auto_free char *header = take_ptr(&block->header);

	buffer_printf(out, "%s\t%s %s\n", header ?: "", keyword, value);
}

/* With no key of its own, IdentitiesOnly would leave ssh none to offer. */
static void end_block(struct block *block, struct buffer *out)
{
	if (block->has_key && block->only_keys)
		write_line(block, out, "IdentitiesOnly", "yes");
	free(block->header);
	*block = (struct block){ 0 };
}

static void begin_block(struct reader *reader, struct block *block, const char *keyword,
			const char *value)
{
	bool is_match = strcasecmp(keyword, "match") == 0;

	block->server = find_server(reader, value);
	split_each (word, is_match ? value : "", " \t=!")
		block->skipped |= has_word("exec localnetwork", word);
	if (block->skipped)
		report(reader, block, "Match", "its condition is about the host",
		       "put HostName, Port and User under a Host line");
	else
		block->header = xasprintf("%s %s\n", keyword, value);
}

/* ssh offers the agent's key first whose public half IdentityFile names. */
static void add_key(struct reader *reader, struct block *block, char *value,
		    struct named_file *named, struct buffer *out)
{
	if (!reader->policy->credentials.ssh_agent) {
		report(reader, block, "key", SSH_AGENT_WHY, SSH_AGENT_REMEDY);
		return;
	}
	value += *value == '"';
	value[strcspn(value, "\"")] = '\0';

	const char *home = reader->policy->request->user_home, *in_home = skip_prefix(value, "%d/");
	auto_free char *path =
		in_home ? path_resolve(home, in_home) : script_scan_expand(home, value);
	auto_free char *guest = path ? named_file_copy_public_key(named, path) : NULL;

	if (guest)
		write_line(block, out, "IdentityFile", guest);
	block->has_key |= guest != NULL;
}

static void read_file(struct reader *reader, const char *path, const struct block *outer,
		      bool by_trusted, int depth, struct buffer *out);

/* Splits off the next argument, which may be in double quotes. */
static char *next_argument(char **rest)
{
	char *at = *rest + strspn(*rest, " \t");
	bool quoted = *at == '"';
	char *end = at + quoted + strcspn(at + quoted, quoted ? "\"" : " \t");

	if (!*at)
		return NULL;
	*rest = end + (*end != '\0');
	*end = '\0';
	return at + quoted;
}

static void include(struct reader *reader, struct block *block, char *value, bool trusted,
		    int depth, struct buffer *out)
{
	for (const char *typed; (typed = next_argument(&value));) {
		auto_free char *pattern =
			script_scan_expand(reader->policy->request->user_home, typed)
				?: path_resolve(reader->dir, typed);
		glob_t found = { 0 };

		glob(pattern, 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++) {
			auto_buffer struct buffer text = { 0 };

			read_file(reader, found.gl_pathv[i], block, trusted, depth + 1, &text);

			auto_free char *guest =
				text.len ? named_file_generate(reader->policy, "ssh", text.data)
					 : NULL;

			if (guest)
				write_line(block, out, "Include", guest);
		}
		globfree(&found);
	}
}

/* Ends the keyword, and returns its arguments without a comment. */
static char *split_line(char *line)
{
	char *end = line + strcspn(line, " \t="), *value = end + strspn(end, " \t=");
	bool quoted = false;

	for (char *at = value; *at; at++) {
		quoted ^= *at == '"';
		if (!quoted && *at == '#' && strchr(" \t", at[-1])) {
			*at = '\0';
			break;
		}
	}
	*end = '\0';
	return text_trim(value);
}

static bool is_copied(const struct reader *reader, const char *keyword, const char *value)
{
	bool is_jump = strcasecmp(keyword, "proxycommand") == 0 &&
		       (skip_prefix(value, "ssh ") || text_equal(value, "none"));

	bool is_listed = has_word(copied, keyword) ||
			 (!reader->policy->image && has_word(copied_without_image, keyword));

	return (is_jump || is_listed ||
		(has_word("userknownhostsfile", keyword) && text_equal(value, "/dev/null"))) &&
	       !token_scan_has(value, TOKEN_SCAN_SCRIPT);
}

/* As the value of IdentityAgent. */
static bool names_the_agent(const struct reader *reader, char *value)
{
	const char *typed = next_argument(&value);
	auto_free char *path = script_scan_expand(reader->policy->request->user_home, typed);

	return strstr(typed, "SSH_AUTH_SOCK") ||
	       (path && text_equal(path, getenv("SSH_AUTH_SOCK")));
}

static void read_lines(struct reader *reader, char *text, struct block *block, bool trusted,
		       int depth, struct buffer *out)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		char *keyword = text_trim(line), *value = split_line(keyword);
		auto_named_file struct named_file named = { reader->policy, .trusted = trusted };

		if (*keyword == '#' || !*value)
			continue;
		if (has_word("host match", keyword)) {
			end_block(block, out);
			begin_block(reader, block, keyword, value);
		} else if (block->skipped) {
			continue;
		} else if (reader->hostname && !has_word("include", keyword)) {
			if (has_word("hostname", keyword) && block->server && !*reader->hostname)
				*reader->hostname = xstrdup(next_argument(&value));
		} else if (is_copied(reader, keyword, value)) {
			write_line(block, out, keyword, value);
		} else if (has_word("include", keyword)) {
			include(reader, block, value, trusted, depth, out);
		} else if (has_word("identityfile", keyword)) {
			add_key(reader, block, value, &named, out);
		} else if (has_word("identitiesonly", keyword)) {
			block->only_keys = gitconfig_is_true(value);
		} else if (has_word("identityagent", keyword)) {
			if (!names_the_agent(reader, value))
				report(reader, block, keyword, "a session has only one ssh-agent",
				       "name that one in $SSH_AUTH_SOCK");
		} else if (has_word(reported, keyword)) {
			report(reader, block, keyword, "it names a program or a file of the host",
			       "set it in the session's own ~/.ssh/config");
		}
	}
}

static void read_file(struct reader *reader, const char *path, const struct block *outer,
		      bool by_trusted, int depth, struct buffer *out)
{
	auto_named_file struct named_file named = { reader->policy, .trusted = by_trusted };
	auto_erased struct buffer text = { 0 };
	struct block block = { .server = outer->server };
	struct error err = { 0 };
	bool trusted = false;
	auto_free char *real = named_file_resolve_ssh(&named, path, &trusted);

	named_file_report(&named, "ssh's configuration");
	if (!real)
		return;
	if (++reader->files <= FILES_MAX && depth <= DEPTH_MAX &&
	    gitconfig_read_text(real, BYTES_MAX - reader->bytes, &text, &err) == 0) {
		reader->bytes += text.len;
		read_lines(reader, text.data + (skip_prefix(text.data, "\xef\xbb\xbf") ? 3 : 0),
			   &block, trusted, depth, out);
		end_block(&block, out);
	} else if (err.code == EFBIG || !err.text[0]) {
		left_out_add(reader->policy, "the rest of ssh's configuration",
			     "it has more than 1M or 256 files, or includes more than 16 deep",
			     "shorten it");
	}
}

/* The block before the first Host line. */
static struct block block_for_all(const struct reader *reader)
{
	return (struct block){ .server = reader->servers.count ? reader->servers.items[0] : NULL };
}

static void read_top(struct reader *reader, const char *path, bool trusted, struct buffer *out)
{
	struct block all = block_for_all(reader);
	auto_buffer struct buffer text = { 0 };

	read_file(reader, path, &all, trusted, 0, &text);
	if (text.len)
		buffer_printf(out, "Host *\n%s", text.data);
}

static void report_default_keys(const struct reader *reader)
{
	struct block all = block_for_all(reader);

	split_each (name, all.server ? default_keys : "", " ") {
		auto_free char *path = path_join(reader->dir, name);

		if (access(path, F_OK) == 0)
			report(reader, &all, "key", SSH_AGENT_WHY, SSH_AGENT_REMEDY);
	}
}

void ssh_config_generate(struct policy *policy, const struct strlist *remote_urls)
{
	auto_free char *dir = path_join(policy->request->user_home, ".ssh");
	auto_free char *path = path_join(dir, "config");
	struct reader reader = { policy, .dir = dir };
	auto_buffer struct buffer text = { 0 };

	strlist_each (url, remote_urls)
		add_server(&reader.servers, url);
	if (!policy->credentials.ssh_agent)
		report_default_keys(&reader);
	read_top(&reader, path, true, &text);
	reader.dir = "/etc/ssh";
	if (reader.servers.count || policy->credentials.ssh_agent)
		read_top(&reader, "/etc/ssh/ssh_config", true, &text);
	if (text.len)
		policy_generate(policy, SSH_CONFIG_GUEST, text.data);
	strlist_done(&reader.servers);
}

char *ssh_config_hostname(struct policy *policy, const char *server)
{
	auto_free char *dir = path_join(policy->request->user_home, ".ssh");
	auto_free char *path = path_join(dir, "config");
	auto_buffer struct buffer ignored = { 0 };
	char *hostname = NULL;
	struct reader reader = { policy, .dir = dir, .hostname = &hostname };

	strlist_add(&reader.servers, server);
	read_top(&reader, path, true, &ignored);
	strlist_done(&reader.servers);
	if (hostname && strstr(hostname, "%h")) {
		auto_free char *pattern = hostname;
		const char *token = strstr(pattern, "%h");

		hostname =
			xasprintf("%.*s%s%s", (int)(token - pattern), pattern, server, token + 2);
	}
	return hostname;
}

/* With -F, ssh reads no other file, so this one must name the known hosts. */
char *ssh_config_copy(struct policy *policy, const struct strlist *remote_urls, const char *path,
		      bool trusted)
{
	auto_free char *dir = path_join(policy->request->user_home, ".ssh");
	struct reader reader = { policy, .dir = dir };
	auto_buffer struct buffer text = { 0 };

	strlist_each (url, remote_urls)
		add_server(&reader.servers, url);
	buffer_add_text(&text, SSH_KNOWN_HOSTS_LINE);
	if (!text_equal(path, "/dev/null"))
		read_top(&reader, path, trusted, &text);
	strlist_done(&reader.servers);
	return named_file_generate(policy, "ssh", text.data);
}
