/*
 * host_git.c - choose the git settings that the host may act on, and run programs for them.
 *
 * Signing and pushing need the user's keys and network, so they cannot run in a sandbox. A session
 * may have written the repository's configuration, or a file of the user's that lies in its
 * project. Of such a file, only settings that name no program count.
 */
#include "sessions/git/host_git.h"

#include <signal.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/exec/host_command.h"
#include "core/storage/storage.h"
#include "sessions/git/user_config.h"
#include "sessions/policy/environment.h"

#define OUTPUT_MAX ((size_t)64 << 20)
#define ERROR_LINES 3

static const char inert_keys[] =
	"user.name user.email user.signingkey commit.gpgsign gpg.format remote.url remote.pushurl "
	"remote.pushdefault branch.remote branch.pushremote url.insteadof url.pushinsteadof";
/* These would point git or gh at another repository, or add settings. */
static const char cleared_variables[] =
	"GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_NAMESPACE GIT_OBJECT_DIRECTORY "
	"GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_CONFIG_PARAMETERS GH_REPO GH_FORCE_TTY";

bool host_git_trusts(const struct host_git *git, const char *path)
{
	auto_free char *found = *path == '/' ? host_command_find(path, &git->writable) : NULL;

	return found;
}

static enum gitconfig_trust check_file(void *git, const char *path, bool by_trusted)
{
	return by_trusted && host_git_trusts(git, path) ? GITCONFIG_TRUSTED : GITCONFIG_UNTRUSTED;
}

static void take_settings(struct host_git *git, const struct gitconfig *from, size_t start,
			  size_t end)
{
	for (size_t i = start; i < end; i++) {
		const char *setting = from->settings.items[i];
		auto_free char *key = xstrndup(setting, strcspn(setting, "\n"));

		if (gitconfig_is_include(setting))
			continue;
		if (text_equal(key, "extensions.objectformat"))
			git->is_sha256 = text_equal(gitconfig_value(setting), "sha256");
		else if ((from->untrusted || from->origins[i].untrusted) &&
			 !gitconfig_key_matches(setting, inert_keys))
			strlist_add_once(&git->ignored, key);
		else
			gitconfig_add(&git->config, key, gitconfig_value(setting));
	}
}

void host_git_init(struct host_git *git, const char *top, const char *temporary)
{
	auto_user_config struct user_config all = { .all = { .check_file = check_file,
							     .owner = git } };
	struct request request;

	*git = (struct host_git){ .temporary = xstrdup(temporary) };
	strlist_add(&git->writable, top);
	request_init(&request);
	request.project = xstrdup(top);
	request.user_home = storage_user_home();
	environment_collect(&request.caller_env);
	user_config_read(&all, &request, top);
	take_settings(git, &all.all, 0, all.variables_start);
	take_settings(git, &all.local, 0, all.local.settings.count);
	take_settings(git, &all.all, all.variables_start, all.all.settings.count);
	git->branch = take_ptr(&all.branch);
	request_done(&request);
}

void host_git_done(struct host_git *git)
{
	gitconfig_done(&git->config);
	strlist_done(&git->ignored);
	strlist_done(&git->writable);
	free(git->temporary);
	free(git->branch);
}

void host_git_explain(const struct host_git *git, const char *keys, struct error *err)
{
	strlist_each (key, &git->ignored) {
		auto_free char *setting = xasprintf("%s\n", key);

		if (gitconfig_key_matches(setting, keys))
			fail_hint(err,
				  "%s is not used, since it is in a file that a session could "
				  "write; set it with 'git config --global'",
				  key);
	}
}

char *host_git_make_dir(const struct host_git *git, struct error *err)
{
	auto_free char *path = path_join(git->temporary, "git-XXXXXX");
	char *real = mkdtemp(path) ? realpath(path, NULL) : NULL;

	if (!real)
		fail(err, errno, "create %s", path);
	return real;
}

static _Noreturn void exec_call(const struct host_git *git, const struct host_git_call *call)
{
	auto_fd int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

	split_each (name, cleared_variables, " ")
		unsetenv(name);
	/* Under a dashboard, pinentry must not draw on the terminal. */
	if (terminal < 0)
		unsetenv("GPG_TTY");
	host_command_exec(&(struct host_command){ call->argv, &git->writable, call->env,
						  .directory = call->directory });
}

static int read_back(int fd, struct buffer *out, struct error *err)
{
	lseek(fd, 0, SEEK_SET);
	return file_read_fd(fd, "its output", OUTPUT_MAX, out, err);
}

static int fail_call(const char *program, int status, const char *errors, struct error *err)
{
	auto_strlist struct strlist lines = { 0 };

	split_each (line, errors, "\r\n")
		if (!skip_prefix(line, "hint:") && !skip_prefix(line, "[GNUPG:]"))
			strlist_add(&lines, text_trim(line));
	while (lines.count > ERROR_LINES)
		strlist_remove(&lines, 0);

	auto_free char *last = strlist_join(&lines, "; ");

	if (lines.count)
		fail(err, 0, "%s", last);
	else
		fail(err, 0, "%s failed with status %d", program, status);
	return fail_status(err, status);
}

int host_git_run(const struct host_git *git, const struct host_git_call *call, struct buffer *out,
		 struct error *err)
{
	const struct buffer *bytes = call->input ?: &(struct buffer){ 0 };
	auto_fd int input = fd_from_bytes("input", buffer_text(bytes), bytes->len);
	auto_fd int output = fd_from_bytes("output", "", 0);
	auto_fd int errors = fd_from_bytes("errors", "", 0);
	struct child_options options = { (int[]){ input, output, errors },
					 .death_signal = SIGTERM };
	auto_buffer struct buffer text = { 0 };
	pid_t pid = input < 0 || output < 0 || errors < 0 ? -1 : child_fork(&options);

	if (pid == 0)
		exec_call(git, call);

	int status = child_wait(pid);

	if (status < 0)
		return fail(err, errno, "run %s", call->argv[0]);
	if (read_back(output, out, err) < 0 || read_back(errors, &text, err) < 0)
		return -1;
	return status ? fail_call(call->argv[0], status, buffer_text(&text), err) : 0;
}
