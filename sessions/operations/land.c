/* land.c - the operations that commit a clone's work, and open a pull request. */
#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/sha256.h"
#include "core/base/text.h"
#include "sessions/clone/github_remote.h"
#include "sessions/clone/landing.h"
#include "sessions/git/repository.h"
#include "sessions/operations/operation.h"

int operation_commit(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	struct operation_args commit = *args;

	if (args->branch || args->markers)
		return fail_usage(err, "a commit cannot go with a branch or with markers");
	commit.kind = "commit";
	return operation_apply(&commit, result, err);
}

/* They are one argument of a script. With fewer than all, more is shown than is pushed. */
#define KNOWN_BYTES_MAX (100 << 10)

struct pull_request {
	struct changes changes;
	struct github_remote remote;
	struct strlist heads;
	const char *base;
	struct buffer known;
	char *url; /* "" until it is open */
	struct landing_push push;
	struct apply_options options;
};

static void pull_request_done(struct pull_request *request)
{
	changes_done(&request->changes);
	github_remote_done(&request->remote);
	strlist_done(&request->heads);
	buffer_done(&request->known);
	free(request->url);
}

/* The base is the project's branch if the remote has it, and else the remote's default one. */
static int read_remote(struct pull_request *request, struct error *err)
{
	struct github_remote *remote = &request->remote;
	const char *branch = request->options.branch;

	landing_init_git(&request->changes, &remote->git);
	if (github_remote_open(remote, request->changes.top, err) < 0 ||
	    !(request->url = github_remote_find_request(remote, branch, err)) ||
	    github_remote_list(remote, &request->heads, err) < 0)
		return -1;
	request->base = remote->git.branch && strlist_get(&request->heads, remote->git.branch)
				? remote->git.branch
				: strlist_get(&request->heads, "HEAD");
	if (!request->base || !strlist_get(&request->heads, request->base)) {
		fail(err, 0, "%s has no branch to merge it into", remote->name);
		return fail_hint(err, "push the project's own branch first");
	}
	/* Not the project's remote-tracking branches, which may be stale or of another address. */
	buffer_add_text(&request->known, strlist_get(&request->heads, request->base));
	strlist_each (head, &request->heads)
		if (!skip_prefix(head, "HEAD=") && request->known.len < KNOWN_BYTES_MAX)
			buffer_printf(&request->known, " %s", strrchr(head, '=') + 1);
	request->push = (struct landing_push){ remote->name, request->known.data,
					       strlist_get(&request->heads, branch) ?: "", "" };
	return 0;
}

static int make_branch(struct pull_request *request, bool dry_run, struct error *err)
{
	auto_json cJSON *files = NULL;

	request->options.dry_run = dry_run;
	strlist_done(&request->changes.executed);
	/* The dry run has locked an ended session, and each run locks it again. */
	drop_fd(&request->changes.session.lock);
	if (apply_changes(&request->changes, &request->options, &files, err) < 0)
		return -1;
	if (request->changes.result.tip.count && request->changes.result.plan.count)
		return 0;
	return fail(err, 0, "%s has no work to push", request->changes.session.record.name);
}

static void add_list(struct buffer *text, const char *noun, const struct strlist *lines)
{
	buffer_printf(text, "%zu %s%s\n", lines->count, noun, lines->count == 1 ? "" : "s");
	strlist_each (line, lines) {
		auto_free char *safe = text_sanitise(line);

		buffer_printf(text, "  %s\n", safe);
	}
}

static void add_field(struct buffer *text, const char *name, const char *value)
{
	auto_free char *line = xstrndup(value, strcspn(value, "\n"));
	auto_free char *safe = text_sanitise(line);

	buffer_printf(text, "%-8s%s\n", name, safe);
}

static char *make_message(const struct pull_request *request)
{
	return landing_message(&request->changes, request->options.message)
		       ?: xasprintf("The work of session %s", request->changes.session.record.name);
}

static void describe(const struct pull_request *request, struct buffer *text)
{
	auto_free char *urls = github_remote_describe(&request->remote);
	auto_free char *remote = xasprintf("%s (%s)", request->remote.name, urls);
	auto_free char *message = make_message(request);

	add_field(text, "remote", remote);
	add_field(text, "branch", request->options.branch);
	if (*request->url) {
		add_field(text, "updates", request->url);
	} else {
		add_field(text, "into", request->base);
		add_field(text, "title", message);
	}
	add_list(text, "commit", &request->changes.result.outgoing);
	add_list(text, "file", &request->changes.result.pushed);
}

/* Its pre-push hook would upload them, and no hook runs. */
static void warn_of_lfs(const struct pull_request *request, struct operation_result *result)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	auto_free char *store = repository_find_dirs(request->changes.top, &dirs)
					? path_join(dirs.common, "lfs/objects")
					: NULL;

	if (store && access(store, F_OK) == 0)
		strlist_adopt(&result->warnings,
			      xasprintf("Git LFS content is not uploaded: run 'git lfs push %s %s'",
					request->remote.name, request->options.branch));
}

static int publish(struct pull_request *request, struct operation_result *result, struct error *err)
{
	const struct script_result *made = &request->changes.result;
	auto_free char *plan = xstrdup(made->plan.items[0]), *message = make_message(request);
	const char *branch = request->options.branch;
	bool is_new = !*request->url;

	request->push.plan = plan;
	if (make_branch(request, false, err) < 0)
		return -1;

	bool is_current = text_equal(made->tip.items[0], request->push.tip);

	if (!is_current &&
	    github_remote_push(&request->remote, made->tip.items[0], branch, err) < 0)
		return *err->hint ? -1
				  : fail_hint(err, "its work is on the local branch %s", branch);
	if (is_new) {
		free(request->url);
		request->url = github_remote_open_request(&request->remote, branch, request->base,
							  message, err);
	}
	if (!request->url) {
		fail_while(err, "open a pull request");
		return fail_hint(err, "the branch is pushed; the same command tries again");
	}
	result->summary = xasprintf("%s: %s %s", request->changes.session.record.name,
				    is_new       ? "opened"
				    : is_current ? "nothing new for"
						 : "updated",
				    request->url);
	return 0;
}

/* The value for `expected` covers all that was shown, and the content of the commits. */
static int preview(struct pull_request *request, struct buffer *text, char hash[SHA256_HEX_SIZE],
		   struct error *err)
{
	if (read_remote(request, err) < 0)
		return fail_while(err, "open a pull request for %s",
				  request->changes.session.record.name);
	if (make_branch(request, true, err) < 0)
		return -1;
	describe(request, text);

	auto_free char *all = xasprintf("%s%s", text->data, request->changes.result.plan.items[0]);

	sha256_hex(all, strlen(all), hash);
	return 0;
}

int operation_pull_request(const struct operation_args *args, struct operation_result *result,
			   struct error *err)
{
	__attribute__((cleanup(
		pull_request_done))) struct pull_request request = { .changes = CHANGES_INIT };
	struct changes *changes = &request.changes;
	const char *name = changes->session.record.name;
	auto_buffer struct buffer text = { 0 };
	char hash[SHA256_HEX_SIZE];

	if (args->paths.count || args->hunks.count)
		return fail_usage(err, "a pull request takes all of a session's work, not a part");
	if (operation_find_session(args, &changes->session, err) < 0 ||
	    changes_load(changes, err) < 0)
		return -1;
	if (!changes->request.clone) {
		fail(err, 0, "%s has no clone, so its changes are in the project already", name);
		return fail_hint(err, "commit and push them there");
	}
	request.options = (struct apply_options){ .branch = args->branch ?: name,
						  .force = args->force,
						  .message = args->text,
						  .push = &request.push };
	if (preview(&request, &text, hash, err) < 0)
		return -1;
	if (args->dry_run) {
		buffer_printf(&result->output, "%s\n%s", hash, text.data);
		operation_add_warnings(changes, result);
		return 0;
	}
	if (args->expected && !text_equal(args->expected, hash)) {
		fail(err, 0,
		     "%s or the remote has changed since it was shown, so nothing was pushed",
		     name);
		return fail_hint(err, "try again");
	}
	warn_of_lfs(&request, result);
	return publish(&request, result, err);
}
