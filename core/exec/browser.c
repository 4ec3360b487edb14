/*
 * browser.c - start the user's browser. The address is untrusted, and only ever an argument.
 *
 * A browser that was not running yet does not return, so it gets a session of its own and none of
 * our descriptors.
 */
#include "core/exec/browser.h"

#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/process.h"
#include "core/exec/host_command.h"
#include "core/settings/settings.h"

#define FAILURE_WAIT_MS 1500
#define ENVIRONMENT_MAX ((size_t)4 << 20)
#define DESKTOP_VARIABLES                                                                          \
	"BROWSER DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR "     \
	"XDG_CURRENT_DESKTOP"

char *browser_command(void)
{
	auto_settings struct settings *settings = settings_load_or_defaults();
	const char *chosen = settings_text(settings, "ui.browser");
	const char *list = process_getenv("BROWSER");

	if (chosen && *chosen)
		return xstrdup(chosen);
	if (list && *list != ':')
		return xstrndup(list, strcspn(list, ":"));
	return process_getenv("DISPLAY") || process_getenv("WAYLAND_DISPLAY") ? xstrdup("xdg-open")
									      : NULL;
}

/* As it was at the exec, whatever the process has unset since. */
static bool read_environment(pid_t pid, struct strlist *variables)
{
	auto_free char *path = xasprintf("/proc/%d/environ", pid);
	auto_buffer struct buffer bytes = { 0 };
	struct error ignored;

	if (file_read(AT_FDCWD, path, ENVIRONMENT_MAX, &bytes, &ignored) < 0)
		return false;
	for (size_t at = 0; at < bytes.len; at += strlen(bytes.data + at) + 1)
		strlist_add(variables, bytes.data + at);
	return true;
}

char *browser_remote_name(pid_t pid)
{
	auto_strlist struct strlist theirs = { 0 };
	const char *name =
		read_environment(pid, &theirs) ? strlist_get(&theirs, HOST_VARIABLE) : NULL;

	return name && *name ? xstrdup(name) : NULL;
}

void browser_follow(pid_t pid)
{
	auto_strlist struct strlist theirs = { 0 };

	if (!read_environment(pid, &theirs))
		return;
	split_each (name, DESKTOP_VARIABLES, " ") {
		const char *value = strlist_get(&theirs, name);

		if (value)
			setenv(name, value, 1);
		else
			unsetenv(name);
	}
}

/* By the convention of $BROWSER, %s stands for the address. Quotes around it are not needed. */
static char *script_for(const char *command)
{
	const char *mark = strstr(command, "%s");
	bool quoted = mark && mark > command && strchr("'\"", mark[-1]) && mark[2] == mark[-1];

	if (!mark)
		return xasprintf("%s \"$1\"", command);
	return xasprintf("%.*s\"$1\"%s", (int)(mark - command - quoted), command,
			 mark + 2 + quoted);
}

int browser_open(const char *address, const struct strlist *writable, struct error *err)
{
	auto_free char *command = browser_command();

	if (!command) {
		fail(err, 0, "there is no display for a browser");
		err->code = ENODEV;
		return -1;
	}

	auto_free char *script = script_for(command);
	pid_t pid = child_fork(&(struct child_options){ .new_session = true });

	if (pid < 0)
		return fail(err, errno, "run the browser");
	if (pid == 0) {
		fd_silence_stdio();
		host_command_exec(&(struct host_command){
			(const char *[]){ "sh", "-c", script, "agenttop", address, NULL },
			.writable = writable });
	}

	int status = child_ends_within(pid, FAILURE_WAIT_MS) ? child_wait(pid) : 0;

	if (!status)
		return 0;
	if (status == EXIT_NOT_FOUND)
		fail(err, 0, "the browser '%s' was not found", command);
	else
		fail(err, 0, "the browser '%s' failed with status %d", command, status);
	return fail_hint(err, "name another with 'agenttop config set ui.browser COMMAND'");
}
