/*
 * failure_hint.c - name the option that helps when a command has failed because of the sandbox.
 *
 * The output is the session's, so it may be made up. A hint is therefore checked against the policy
 * and the host, and never suggests a path that holds credentials.
 */
#include "sessions/keeper/failure_hint.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/git/local_remote.h"

#define TAIL_BYTES ((size_t)4096)
#define SOCKET_TABLE_MAX ((size_t)4 << 20)
#define PATH_DELIMITERS " \t'\"`:,;=()[]<>"

static char *hint_namespaces(const struct policy *policy, const char *line)
{
	return policy->request->allow_userns
		       ? NULL
		       : xstrdup("it starts a sandbox of its own, which needs --allow-userns");
}

static char *hint_root(const struct policy *policy, const char *line)
{
	if (policy->uid == 0)
		return strstr(line, "sudo")
			       ? xstrdup("this session is root already: leave out sudo")
			       : NULL;
	return xstrdup("a session has no sudo and cannot change the host's system; with "
		       "'--image debian --root' it can install packages in a root of its own");
}

static char *hint_docker(const struct policy *policy, const char *line)
{
	return xstrdup("a session cannot use the host's Docker, which would give it the whole "
		       "machine; start the container on the host, and reach its port with "
		       "--host-port PORT");
}

static char *hint_work_tree(const struct policy *policy, const char *line)
{
	if (!strstr(line, "Read-only file system"))
		return NULL;
	return xstrdup("a session cannot write beside its project; put the work tree under ~, or "
		       "start another session with --clone");
}

static char *hint_remote(const struct policy *policy, const char *line)
{
	const char *start = strchr(line, '\''), *end = strrchr(line, '\'');
	auto_free char *url = start != end ? xstrndup(start + 1, end - start - 1) : NULL;
	auto_free char *advice = url ? local_remote_advice(policy, url) : NULL;

	return advice ? xasprintf("that repository is not in the session; %s", advice) : NULL;
}

static bool host_listens(long port)
{
	static const char *const tables[] = { "/proc/net/tcp", "/proc/net/tcp6" };
	auto_free char *local = xasprintf(":%04lX", port);
	auto_strlist struct strlist rows = { 0 };
	char address[64], state[3];

	for (size_t i = 0; i < ARRAY_LEN(tables); i++)
		file_read_words(AT_FDCWD, tables[i], SOCKET_TABLE_MAX, "\n", &rows);
	strlist_each (row, &rows)
		if (sscanf(row, "%*s %63s %*s %2s", address, state) == 2 &&
		    text_ends_with(address, local) && text_equal(state, "0A"))
			return true;
	return false;
}

/* Programs write "localhost:5432", "localhost port 5432" or "(127.0.0.1), port 5432". */
static char *hint_loopback(const struct policy *policy, const char *line)
{
	static const char *const names[] = { "localhost", "127.0.0.1", "::1" };

	for (size_t i = 0; policy->net.mode != NET_MODE_HOST && i < ARRAY_LEN(names); i++) {
		const char *at = strstr(line, names[i]);

		if (!at)
			continue;
		at += strlen(names[i]);

		long port = strtol(at + strspn(at, "'\"]):, port="), NULL, 10);

		if (port > 0 && host_listens(port))
			return net_rule_loopback_hint((int)port);
	}
	return NULL;
}

static char *hint_for_path(const struct policy *policy, const char *word)
{
	const struct request *request = policy->request;
	auto_free char *guest = path_resolve(policy->workdir, word);
	auto_free char *host = word[0] == '/' || !request->project
				       ? xstrdup(guest)
				       : path_resolve(request->project, word);
	auto_free char *real = mount_list_resolve(&policy->mounts, host);
	struct stat st;

	/* Its settings are inside already, without their credentials. */
	if (text_equal(path_base(host), ".gitconfig"))
		return NULL;
	/* A socket or a device would give more than its contents. */
	if (!real || path_within(real, "/proc") || stat(real, &st) < 0 ||
	    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)) || policy_finds(policy, guest) ||
	    sensitive_overlaps(&policy->sensitive, real) ||
	    sensitive_check(&policy->sensitive, request, real, &(struct error){ 0 }) < 0)
		return NULL;

	auto_free char *volume = xasprintf("%s:%s:ro", host, guest), *quoted = text_quote(volume);

	return xasprintf("%s exists on the host but not in the session; --volume %s adds it", host,
			 quoted);
}

static char *hint_path(const struct policy *policy, const char *line)
{
	char *hint = NULL;

	split_each (word, line, PATH_DELIMITERS)
		if (!hint && (word[0] == '/' || skip_prefix(word, "../")))
			hint = hint_for_path(policy, word);
	return hint;
}

/* The first row with a phrase that is in the line, and that gives a hint, is used. */
static const struct {
	char *(*hint)(const struct policy *policy, const char *line);
	const char *phrases;
} causes[] = {
	{ hint_namespaces,
	  "No usable sandbox|SUID sandbox helper|Failed to move to new namespace|"
	  "CanCreateUserNamespace|bwrap: No permissions|bwrap: Creating new namespace failed|"
	  "unshare failed: Operation not permitted|cannot clone: Operation not permitted" },
	{ hint_root, "sudo: |doas: |su: Authentication failure|are you root?|superuser privilege|"
		     "unless you are root" },
	{ hint_docker, "connect to the Docker daemon|connect to the docker API|/docker.sock" },
	{ hint_work_tree, "could not create leading directories of" },
	{ hint_remote, "does not appear to be a git repository" },
	{ hint_loopback, "Connection refused|ECONNREFUSED|Failed to connect to" },
	{ hint_path, "No such file|ENOENT|not found|not exist|Cannot find|can't cd to" },
};

static char *hint_for_line(const struct policy *policy, const char *line)
{
	char *hint = NULL;

	for (size_t i = 0; i < ARRAY_LEN(causes); i++)
		split_each (phrase, causes[i].phrases, "|")
			if (!hint && strcasestr(line, phrase))
				hint = causes[i].hint(policy, line);
	return hint;
}

void failure_hint_note(struct buffer *tail, const char *bytes, size_t len)
{
	size_t kept = MIN(len, TAIL_BYTES);

	if (tail->len + kept > 2 * TAIL_BYTES)
		buffer_consume(tail, tail->len + kept - TAIL_BYTES);
	buffer_add(tail, bytes + len - kept, kept);
}

/* Without colours and other control sequences, which may stand inside a message. */
static void strip_controls(const struct buffer *tail, struct buffer *text)
{
	for (size_t at = 0; at < tail->len; at++) {
		unsigned char byte = tail->data[at];

		if (byte == '\033' && at + 1 < tail->len && tail->data[++at] == '[')
			while (at + 1 < tail->len && !isalpha((unsigned char)tail->data[at]))
				at++;
		else
			buffer_add_byte(text, byte < ' ' && byte != '\t' ? '\n' : (char)byte);
	}
}

char *failure_hint_find(const struct policy *policy, const struct buffer *tail)
{
	auto_buffer struct buffer text = { 0 };
	auto_strlist struct strlist lines = { 0 };
	char *hint = NULL;

	strip_controls(tail, &text);
	strlist_split(&lines, buffer_text(&text), "\n");
	for (size_t i = lines.count; !hint && i > 0; i--)
		hint = hint_for_line(policy, lines.items[i - 1]);
	return hint;
}
