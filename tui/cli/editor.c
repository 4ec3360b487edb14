/* editor.c - open a session's work tree in ui.editor, $VISUAL or $EDITOR. */
#include "tui/cli/editor.h"

#include <errno.h>
#include <signal.h>

#include "core/base/child.h"
#include "core/base/message.h"
#include "core/exec/host_command.h"
#include "sessions/operations/operation.h"

/* As in git, it is a shell command, and Ctrl-C is the editor's to handle. */
static int run_editor(const char *editor, const char *tree, struct error *err)
{
	auto_free char *script = xasprintf("%s \"$@\"", editor);
	pid_t pid = child_fork(&(struct child_options){ 0 });

	if (pid < 0)
		return fail(err, errno, "run %s", editor);
	if (pid == 0)
		host_command_exec(&(struct host_command){
			(const char *[]){ "sh", "-c", script, "agenttop", tree, NULL },
			.directory = tree });

	void (*before)(int) = signal(SIGINT, SIG_IGN);
	int status = child_wait(pid);

	signal(SIGINT, before);
	if (status != EXIT_NOT_FOUND)
		return status;
	fail(err, 0, "run the editor '%s': it was not found", editor);
	fail_status(err, status);
	return fail_hint(err, "name another with 'agenttop config set ui.editor COMMAND'");
}

int editor_open(struct record *record, bool force, struct error *err)
{
	auto_settings struct settings *settings = settings_load(NULL, err);
	auto_operation_result struct operation_result result = { 0 };
	struct operation_args path = { .sessions = { record, 1 }, .force = force };

	if (!settings || operation_path(&path, &result, err) < 0)
		return -1;
	strlist_each (notice, &result.notices)
		message_notice("%s", notice);
	strlist_each (warning, &result.warnings)
		message_warning("%s", warning);

	const char *editors[] = { settings_text(settings, "ui.editor"), getenv("VISUAL"),
				  getenv("EDITOR") };

	for (size_t i = 0; i < ARRAY_LEN(editors); i++)
		if (editors[i] && *editors[i])
			return run_editor(editors[i], result.items->name, err);
	fail(err, 0, "open session %s: no editor is set", record->name);
	return fail_hint(err,
			 "name one with 'agenttop config set ui.editor COMMAND', or in $EDITOR");
}
