/* status.c - the `status` command: start a sandbox and ask it what holds. */
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "core/base/embed.h"
#include "core/base/fd.h"
#include "core/base/trail.h"
#include "core/base/units.h"
#include "core/host.h"
#include "core/registry.h"
#include "core/version.h"
#include "sessions/launch/errand.h"
#include "sessions/sandbox/privilege.h"
#include "sessions/sandbox/quota.h"
#include "tui/commands/command.h"

EMBED(status_script, "tui/commands/status.sh");

struct check {
	const char *name, *meaning;
};

/* By the names that the script prints. */
static const struct check protections[] = {
	{ "namespaces", "its own user, mount, pid, network, ipc, uts and cgroup namespaces" },
	{ "capabilities", "none, and none to be had" },
	{ "privileges", "no new privileges: setuid programs gain nothing" },
	{ "seccomp", "dangerous system calls are refused" },
	{ "system", "/usr and /etc are read-only" },
	{ "storage", "agenttop's own storage is out of sight" },
	{ "network", "no device but loopback" },
	{ "init", "the first process cannot be looked into" },
};

static const struct check tools[] = {
	{ "git", "clones, diff and apply" },
	{ "gh", "GitHub credentials" },
	{ "aws", "--aws" },
	{ "gcloud", "--gcp" },
	{ "az", "--azure" },
};

static void print_row(const char *verdict, const struct check *check)
{
	printf("  %-8s%-14s%s\n", verdict, check->name, check->meaning);
}

static char *own_namespaces(void)
{
	auto_dir DIR *list = opendir("/proc/self/ns");
	struct buffer names = { 0 };

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		ssize_t len =
			readlinkat(dirfd(list), entry->d_name, buffer_reserve(&names, 64), 64);

		buffer_commit(&names, MAX(len, 0));
	}
	return buffer_take(&names);
}

static int probe(struct errand *errand, struct error *err)
{
	auto_free char *state = storage_path(STORAGE_STATE, "");
	auto_fd int sessions = registry_open(err);
	struct strlist *command = &errand->request.command;
	int64_t began_ms = units_steady_ms();

	strlist_split(command, "/bin/sh -c", " ");
	strlist_add(command, status_script);
	strlist_add(command, "status");
	strlist_adopt(command, own_namespaces());
	strlist_adopt(command, trail_foresee(state));
	if (sessions < 0)
		return -1;
	printf("Sessions are kept in %s\n", state);
	if (errand_run(errand, err) < 0)
		return fail_while(err, "start a sandbox");
	printf("A sandbox started and ran its checks in %d ms\n",
	       (int)(units_steady_ms() - began_ms));
	return 0;
}

/* Returns how many do not hold. */
static int print_protections(const char *answers)
{
	static const struct check landlock = { "landlock",
					       "the host's abstract sockets are out of "
					       "reach with --network host (Linux 6.12)" };
	int missing = 0;

	puts("\nProtections");
	for (size_t i = 0; i < ARRAY_LEN(protections); i++) {
		auto_free char *yes = xasprintf("%s yes\n", protections[i].name);
		bool holds = strstr(answers, yes);

		print_row(holds ? "ok" : "FAILED", &protections[i]);
		missing += !holds;
	}
	print_row(privilege_can_scope() ? "ok" : "absent", &landlock);
	return missing;
}

static void print_limits(void)
{
	const char *obstacle = quota_pids_obstacle();

	puts("\nLimits");
	print_row("ready", &(struct check){ "memory", "a watchdog, with --memory" });
	print_row("ready", &(struct check){ "cpus", "CPU affinity, with --cpus" });
	print_row(
		obstacle ? "absent" : "ready",
		&(struct check){ "pids", obstacle ? obstacle : "RLIMIT_NPROC, for each session" });
}

static void print_tools(void)
{
	puts("\nOptional tools");
	for (size_t i = 0; i < ARRAY_LEN(tools); i++) {
		auto_free char *path = host_find(tools[i].name, NULL);

		print_row(path ? "found" : "absent", &tools[i]);
	}
}

static int status_run(const struct args *args, struct error *err)
{
	auto_errand struct errand errand;
	struct utsname system = { 0 };

	errand_init(&errand);
	uname(&system);
	printf("agenttop %s on Linux %s (%s)\n", AGENTTOP_VERSION, system.release, system.machine);
	if (probe(&errand, err) < 0)
		return -1;

	int missing = print_protections(buffer_text(&errand.out));

	print_limits();
	print_tools();
	return missing ? fail(err, 0, "%d of the protections did not hold", missing) : 0;
}

const struct command cmd_status = {
	.name = "status",
	.help = "Start a sandbox and report each protection and optional tool",
	.run = status_run,
};
