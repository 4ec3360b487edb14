/* wishes.h - the credentials part of a request. */
#pragma once

#include "sessions/credentials/cloud.h"

struct wishes {
	struct strlist secrets; /* NAME@HOST[,HOST] */
	bool no_websockets;
	bool strict;
	/* Each is lent where the user has it, unless this is set: by settings, or a command's
	 * habit. */
	bool no_github, no_ssh_agent;
	/* Asked for by name: that beats the above, and going without is worth a warning. */
	bool github, ssh_agent;
	char *github_host;
	bool all_clouds;
	struct cloud_settings clouds;
};
