/* allow_list.c - drop a helper's capabilities, and load a seccomp filter of the calls it may make.
 */
#include "sessions/sandbox/allow_list.h"

#include <errno.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/strlist.h"

int allow_list_drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		return -1;
	return (int)syscall(SYS_capset, &header, none);
}

static int allow_calls(scmp_filter_ctx filter, const struct allowed_calls *rule)
{
	struct scmp_arg_cmp test = { rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value };
	auto_strlist struct strlist calls = { 0 };
	int result = 0;

	strlist_split(&calls, rule->calls, " ");
	for (size_t i = 0; !result && i < calls.count; i++)
		result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW,
						seccomp_syscall_resolve_name(calls.items[i]),
						rule->mask ? 1 : 0, &test);
	return result;
}

/* ENOSYS makes libc fall back, as from clone3 (whose flags a filter cannot see) to clone. */
int allow_list_load(const struct allowed_calls *allowed, size_t count)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	int result = filter ? 0 : -ENOMEM;

	for (size_t i = 0; !result && i < count; i++)
		result = allow_calls(filter, &allowed[i]);
	if (!result)
		result = seccomp_load(filter);
	seccomp_release(filter);
	return result;
}
