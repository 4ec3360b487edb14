/*
 * github_remote.c - run `git push` and gh on the host, outside the project.
 *
 * They see an empty repository that borrows the project's objects, so neither its configuration nor
 * its hooks. The settings of host_git.h reach them through the environment.
 */
#include "sessions/clone/github_remote.h"

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/exec/host_command.h"
#include "sessions/git/git_credential.h"
#include "sessions/git/repository.h"

#define SHALLOW_MAX ((size_t)16 << 20)
#define GH_EXIT_NO_LOGIN 4
#define TRANSPORT_KEYS "core.sshcommand core.askpass credential.* http.*"
#define ARGV(...) ((const char *[]){ __VA_ARGS__, NULL })

void github_remote_done(struct github_remote *remote)
{
	struct error ignored;

	if (remote->dir)
		safe_fs_remove(AT_FDCWD, remote->dir, &ignored);
	host_git_done(&remote->git);
	free(remote->name);
	free(remote->dir);
	strlist_done(&remote->urls);
	strlist_done(&remote->env);
}

static int run(struct github_remote *remote, const char *const *argv, struct buffer *out,
	       struct error *err)
{
	struct host_git_call call = { argv, &remote->env, .directory = remote->dir };

	if (host_git_run(&remote->git, &call, out, err) == 0)
		return 0;
	if (text_equal(argv[0], "git")) {
		host_git_explain(&remote->git, TRANSPORT_KEYS, err);
	} else if (err->status == GH_EXIT_NO_LOGIN || strstr(err->text, "HTTP 401")) {
		fail(err, 0, "gh is not logged in");
		fail_hint(err, "run 'gh auth login'");
	}
	return fail_status(err, EXIT_FAILURE);
}

/* The NAME of a setting remote.NAME.KEY, or NULL. */
static char *remote_of(const char *setting)
{
	const char *name = skip_prefix(setting, "remote."), *key = gitconfig_name(setting);

	return name && key > name ? xstrndup(name, key - 1 - name) : NULL;
}

static char *choose_name(const struct host_git *git)
{
	auto_free char *push_key = xasprintf("branch.%s.pushremote", git->branch ?: "");
	auto_free char *pull_key = xasprintf("branch.%s.remote", git->branch ?: "");
	const char *choices[] = { gitconfig_get(&git->config, push_key),
				  gitconfig_get(&git->config, "remote.pushdefault"),
				  gitconfig_get(&git->config, pull_key), "origin" };
	auto_strlist struct strlist names = { 0 };

	strlist_each (setting, &git->config.settings) {
		auto_free char *name = remote_of(setting);

		if (name && gitconfig_key_matches(setting, "remote.url"))
			strlist_add_once(&names, name);
	}
	for (size_t i = 0; i < ARRAY_LEN(choices); i++)
		if (choices[i] && strlist_has(&names, choices[i]))
			return xstrdup(choices[i]);
	return names.count == 1 ? xstrdup(names.items[0]) : NULL;
}

/* gh chooses among the remotes that it sees, so it sees only ours. */
static void export_settings(struct github_remote *remote)
{
	struct gitconfig *config = &remote->git.config;
	size_t count = 0;

	gitconfig_add(config, "core.hookspath", "/dev/null");
	gitconfig_add(config, "credential.helper", "!gh auth git-credential");
	strlist_each (setting, &config->settings) {
		auto_free char *name = remote_of(setting);

		if (name && !text_equal(name, remote->name))
			continue;
		strlist_adopt(&remote->env, xasprintf("GIT_CONFIG_KEY_%zu=%.*s", count,
						      (int)strcspn(setting, "\n"), setting));
		strlist_adopt(&remote->env, xasprintf("GIT_CONFIG_VALUE_%zu=%s", count++,
						      gitconfig_value(setting)));
	}
	strlist_adopt(&remote->env, xasprintf("GIT_CONFIG_COUNT=%zu", count));
	strlist_split(&remote->env,
		      "GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null GH_PROMPT_DISABLED=1 "
		      "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file GH_NO_UPDATE_NOTIFIER=1",
		      " ");
}

static int make_repository(struct github_remote *remote, const char *top, struct error *err)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (!repository_find_dirs(top, &dirs))
		return fail(err, 0, "%s is no longer a git repository", top);
	if (!(remote->dir = host_git_make_dir(&remote->git, err)) ||
	    run(remote,
		ARGV("git", "init", "-q", "--bare", "--template=",
		     remote->git.is_sha256 ? "--object-format=sha256" : "--object-format=sha1"),
		&text, err) < 0)
		return -1;
	strlist_adopt(&remote->env, xasprintf("GIT_DIR=%s", remote->dir));
	strlist_adopt(&remote->env, xasprintf("GIT_OBJECT_DIRECTORY=%s/objects", dirs.common));

	auto_free char *from = path_join(dirs.common, "shallow");
	auto_free char *to = path_join(remote->dir, "shallow");

	if (safe_fs_read(AT_FDCWD, from, SHALLOW_MAX, &text, &ignored) < 0)
		return 0;
	return file_replace(AT_FDCWD, to, buffer_text(&text), text.len, 0600, err);
}

/* A push to a folder runs the hooks there. */
static int check_url(const struct github_remote *remote, const char *url, struct error *err)
{
	const char *path = skip_prefix(url, "file://") ?: url;

	if (path == url && url[strcspn(url, ":/")] == ':')
		return 0;
	if (!strchr(path, '%') && host_git_trusts(&remote->git, path))
		return 0;
	fail(err, 0, "the remote %s is the folder %s, which a session may be able to write",
	     remote->name, path);
	return fail_hint(err, "use --branch, and push it yourself");
}

/* git applies `pushurl`, `insteadOf` and `pushInsteadOf`. */
static int read_urls(struct github_remote *remote, struct error *err)
{
	auto_buffer struct buffer out = { 0 };

	if (run(remote, ARGV("git", "remote", "-v"), &out, err) < 0)
		return -1;
	split_each (line, buffer_text(&out), "\n") {
		if (!strchr(line, '\t') || !text_ends_with(line, " (push)"))
			continue;
		*strrchr(line, ' ') = '\0';
		strlist_add(&remote->urls, strchr(line, '\t') + 1);
		if (check_url(remote, strchr(line, '\t') + 1, err) < 0)
			return -1;
	}
	return remote->urls.count ? 0 : fail(err, 0, "the remote %s has no URL", remote->name);
}

int github_remote_open(struct github_remote *remote, const char *top, struct error *err)
{
	auto_free char *gh = host_command_find("gh", &remote->git.writable);

	if (!gh) {
		fail(err, 0, "gh is not installed");
		return fail_hint(err, "install GitHub's gh, or use --branch and push it yourself");
	}
	if (!(remote->name = choose_name(&remote->git))) {
		fail(err, 0, "the project has no remote to push to");
		return fail_hint(err, "'git remote add origin URL' adds one");
	}
	export_settings(remote);
	return make_repository(remote, top, err) < 0 ? -1 : read_urls(remote, err);
}

char *github_remote_describe(const struct github_remote *remote)
{
	auto_strlist struct strlist urls = { 0 };

	strlist_each (url, &remote->urls) {
		auto_free char *setting = xasprintf("remote.shown.url\n%s", url);
		auto_free char *clean = git_credential_strip(setting);

		strlist_add(&urls, clean ? gitconfig_value(clean) : "a URL with a credential");
	}
	return strlist_join(&urls, ", ");
}

int github_remote_list(struct github_remote *remote, struct strlist *heads, struct error *err)
{
	auto_buffer struct buffer out = { 0 };

	if (run(remote,
		ARGV("git", "ls-remote", "--symref", "--", remote->urls.items[0], "HEAD",
		     "refs/heads/*"),
		&out, err) < 0)
		return fail_while(err, "read the branches of %s", remote->name);
	split_each (line, buffer_text(&out), "\n") {
		char *ref = line;
		const char *value = strsep(&ref, "\t");

		if (text_equal(ref, "HEAD") && skip_prefix(value, "ref: refs/heads/"))
			strlist_adopt(heads,
				      xasprintf("HEAD=%s", skip_prefix(value, "ref: refs/heads/")));
		else if (ref && skip_prefix(ref, "refs/heads/") && !skip_prefix(value, "ref:"))
			strlist_adopt(heads,
				      xasprintf("%s=%s", skip_prefix(ref, "refs/heads/"), value));
	}
	return 0;
}

int github_remote_push(struct github_remote *remote, const char *commit, const char *branch,
		       struct error *err)
{
	auto_free char *refspec = xasprintf("%s:refs/heads/%s", commit, branch);
	auto_buffer struct buffer out = { 0 };

	if (commit[strspn(commit, "0123456789abcdef")] || !*commit)
		return fail(err, 0, "git reported an invalid commit");
	if (run(remote,
		ARGV("git", "push", "-q", "--no-verify", "--recurse-submodules=no", "--",
		     remote->name, refspec),
		&out, err) < 0)
		return fail_while(err, "push %s to %s", branch, remote->name);
	return 0;
}

static char *run_for_url(struct github_remote *remote, const char *const *argv, struct error *err)
{
	auto_buffer struct buffer out = { 0 };

	if (run(remote, argv, &out, err) < 0)
		return NULL;

	const char *url = strstr(buffer_text(&out), "http") ?: "";

	return xstrndup(url, strcspn(url, " \r\n"));
}

char *github_remote_find_request(struct github_remote *remote, const char *branch,
				 struct error *err)
{
	return run_for_url(remote,
			   ARGV("gh", "pr", "list", "--head", branch, "--state", "open", "--json",
				"url,isCrossRepository", "--jq",
				".[] | select(.isCrossRepository | not) | .url"),
			   err);
}

char *github_remote_open_request(struct github_remote *remote, const char *branch, const char *base,
				 const char *message, struct error *err)
{
	auto_free char *title = xstrndup(message, strcspn(message, "\n"));
	const char *body = message + strlen(title);

	return run_for_url(remote,
			   ARGV("gh", "pr", "create", "--head", branch, "--base", base, "--title",
				title, "--body", body + strspn(body, "\n")),
			   err);
}
