/* ssh_config.h - give ssh in a session the user's host aliases. */
#pragma once

#include "sessions/policy/policy.h"

/* The session's /etc/ssh/ssh_config includes it, if it exists. */
#define SSH_CONFIG_GUEST PLAN_OWN_DIR "/ssh_config"
#define SSH_KNOWN_HOSTS_GUEST PLAN_OWN_DIR "/known_hosts"
#define SSH_KNOWN_HOSTS_LINE                                                                       \
	"GlobalKnownHostsFile /etc/ssh/ssh_known_hosts " SSH_KNOWN_HOSTS_GUEST "\n"

/* For left_out. */
#define SSH_AGENT_WHY "a session uses keys only through an ssh-agent"
#define SSH_AGENT_REMEDY "add the key to one with ssh-add, and pass --ssh-agent"

/* What stays out is reported for the servers of `remote_urls` only. */
void ssh_config_generate(struct policy *policy, const struct strlist *remote_urls);
/* The HostName that the user's file gives `server`, or NULL. */
char *ssh_config_hostname(struct policy *policy, const char *server);
/* The guest path of a file for `ssh -F path`. No session can write a `trusted` command. */
char *ssh_config_copy(struct policy *policy, const struct strlist *remote_urls, const char *path,
		      bool trusted);
