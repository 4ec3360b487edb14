/* libexec.c - find the helper executables relative to the program, installed or in its tree. */
#include "core/exec/libexec.h"

#include <string.h>

#include "core/base/child.h"
#include "core/base/fd.h"
#include "core/base/path.h"

static const char *const places[] = { "../libexec/agenttop", "build/release/libexec/agenttop" };

char *libexec_program_path(void)
{
	char path[PATH_MAX];
	ssize_t len = readlink("/proc/self/exe", path, sizeof(path));

	return len > 0 && (size_t)len < sizeof(path) ? xstrndup(path, len) : NULL;
}

char *libexec_directory(void)
{
	auto_free char *program = libexec_program_path();

	if (!program)
		return NULL;

	/* Only one location is tried: with a fallback, a session could create the other. */
	auto_free char *dir = path_parent(program);
	auto_free char *path = path_resolve(dir, places[strcmp(path_base(dir), "bin") != 0]);

	return realpath(path, NULL);
}

int libexec_open(const char *name, struct error *err)
{
	auto_free char *dir = libexec_directory();
	auto_free char *path = dir ? path_join(dir, name) : NULL;
	int fd = path ? open(path, O_PATH | O_CLOEXEC) : -1;

	if (fd >= 0)
		return fd;
	fail(err, path ? errno : ENOENT, "open the helper %s", name);
	return fail_hint(err, "install agenttop again, with 'make install'");
}

pid_t libexec_start(int program, const char *name, const int *fds, size_t count, char *const *env)
{
	pid_t pid = child_fork(&(struct child_options){ .keep_all = true });

	if (pid != 0)
		return pid;

	/* The program follows the others, and is closed by its own exec. */
	int *moved = xcalloc(count + 1, sizeof(int)), last = STDERR_FILENO + 1 + (int)count;

	for (size_t i = 0; i <= count; i++)
		moved[i] = fcntl(i < count ? fds[i] : program, F_DUPFD_CLOEXEC, last + 1);
	for (size_t i = 0; i <= count; i++)
		moved[i] = dup3(moved[i], STDERR_FILENO + 1 + (int)i, i < count ? 0 : O_CLOEXEC);
	fd_close_others(moved, count + 1);
	if (chdir("/") == 0)
		fexecve(last, (char *[]){ xstrdup(name), NULL }, env);
	_exit(EXIT_CANNOT_RUN);
}
