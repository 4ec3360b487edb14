/* table.c - the settings. A key is listed only once its feature works. */
#include "core/settings/table.h"

#include <string.h>

#include "core/base/text.h"

const struct setting setting_table[] = {
	{ .key = "general.audit_log",
	  .type = SETTING_BOOL,
	  .preset = "true",
	  .reach = REACH_TIGHTENS,
	  .tightest = "true",
	  .help = "Keep the audit trail that 'agenttop events' prints" },

	{ .key = "sandbox.image",
	  .example = "\"debian:12\"",
	  .help = "The image to use as the root, in place of the host's system" },
	{ .key = "sandbox.layers",
	  .shape = SHAPE_LIST,
	  .splits = true,
	  .example = "[\"rust\", \"python\"]",
	  .help = "Toolchains to add; later ones win" },
	{ .key = "sandbox.read_only",
	  .type = SETTING_BOOL,
	  .preset = "false",
	  .reach = REACH_TIGHTENS,
	  .tightest = "true",
	  .help = "Make an image's root read-only" },
	{ .key = "sandbox.workdir",
	  .reach = REACH_HARMLESS,
	  .type = SETTING_PROJECT_PATH,
	  .example = "\"src\"",
	  .help = "Where the command starts, if not in the project" },
	{ .key = "sandbox.env",
	  .shape = SHAPE_MAP,
	  .example = "{ \"CI\": \"1\" }",
	  .help = "Variables to set inside" },
	{ .key = "sandbox.pass_env",
	  .shape = SHAPE_LIST,
	  .splits = true,
	  .example = "[\"RUST_LOG\"]",
	  .help = "Variables to copy from the caller" },
	{ .key = "sandbox.volumes",
	  .type = SETTING_VOLUME,
	  .shape = SHAPE_LIST,
	  .example = "[\"~/data:/data:ro\"]",
	  .help = "More of the host to mount, each as HOST:GUEST[:ro|rw]" },
	{ .key = "sandbox.protect",
	  .type = SETTING_PROJECT_PATH,
	  .shape = SHAPE_ADDING,
	  .reach = REACH_TIGHTENS,
	  .example = "[\"Makefile\"]",
	  .help = "Paths that a session can read but not change" },
	{ .key = "sandbox.hide",
	  .type = SETTING_PROJECT_PATH,
	  .shape = SHAPE_ADDING,
	  .reach = REACH_TIGHTENS,
	  .example = "[\".env\"]",
	  .help = "Paths whose content a session cannot see" },
	{ .key = "sandbox.setup",
	  .example = "\"npm ci\"",
	  .help = "A shell command that prepares a new clone, inside, before its own command" },
	{ .key = "sandbox.allow_userns",
	  .type = SETTING_BOOL,
	  .preset = "false",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Let a session make user namespaces, for sandboxes of its own" },

	{ .key = "network.mode",
	  .type = SETTING_CHOICE,
	  .choices = "filtered|bridge|host|none",
	  .preset = "filtered",
	  .reach = REACH_TIGHTENS,
	  .tightest = "none",
	  .help = "What a session can connect to" },
	{ .key = "network.preset",
	  .type = SETTING_CHOICE,
	  .choices = "dev|registries|none",
	  .preset = "dev",
	  .reach = REACH_TIGHTENS,
	  .tightest = "none",
	  .help = "Allow package registries, GitHub and model APIs; the registries alone; or "
		  "neither" },
	{ .key = "network.allow",
	  .shape = SHAPE_LIST,
	  .splits = true,
	  .example = "[\"docs.example.com\", \"*.example.org:8443\"]",
	  .help = "Hosts to allow besides the preset's, each as PATTERN[:PORT]" },
	{ .key = "network.deny",
	  .shape = SHAPE_ADDING,
	  .splits = true,
	  .reach = REACH_TIGHTENS,
	  .example = "[\"telemetry.example.com\"]",
	  .help = "Hosts to refuse whatever allows them, without asking" },
	{ .key = "network.allow_internal",
	  .shape = SHAPE_LIST,
	  .splits = true,
	  .example = "[\"wiki.corp\"]",
	  .help = "Hosts to allow even if their addresses are private" },
	{ .key = "network.tcp_map",
	  .shape = SHAPE_LIST,
	  .example = "[\"db:5432=127.0.0.1:5432\"]",
	  .help = "Names to relay to places that the host can reach, as NAME[:PORT]=HOST:PORT" },
	{ .key = "network.publish",
	  .shape = SHAPE_LIST,
	  .example = "[\"3000\", \"8080:8000\"]",
	  .help = "Ports to bring to the host's loopback, each as [HOSTPORT:]PORT" },
	{ .key = "network.dns_range",
	  .preset = "198.18.0.0/15",
	  .help = "The addresses that names get inside a session" },
	{ .key = "network.secrets",
	  .shape = SHAPE_LIST,
	  .example = "[\"API_KEY@api.example.com\"]",
	  .help = "Variables of yours that only the named hosts get, each as NAME@HOST[,HOST]" },
	{ .key = "network.websockets",
	  .type = SETTING_BOOL,
	  .preset = "true",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Allow WebSockets; if not, every allowed web host is inspected" },

	{ .key = "credentials.strict",
	  .type = SETTING_BOOL,
	  .preset = "false",
	  .reach = REACH_TIGHTENS,
	  .tightest = "true",
	  .help = "Fail to start if a credential cannot be had" },
	{ .key = "credentials.ssh_agent.enabled",
	  .type = SETTING_BOOL,
	  .preset = "true",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Let sessions sign with your ssh-agent" },
	{ .key = "credentials.github.enabled",
	  .type = SETTING_BOOL,
	  .preset = "true",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Lend your GitHub login, as a secret" },
	{ .key = "credentials.github.host",
	  .preset = "github.com",
	  .help = "The GitHub server that the login is for" },
	{ .key = "credentials.aws.enabled",
	  .type = SETTING_BOOL,
	  .preset = "false",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Pass a short-lived AWS token" },
	{ .key = "credentials.aws.session_duration_secs",
	  .type = SETTING_COUNT,
	  .preset = "3600",
	  .least = "900",
	  .most = "129600",
	  .help = "How long that token lives" },
	{ .key = "credentials.aws.role_arn",
	  .example = "\"arn:aws:iam::123456789012:role/agent\"",
	  .help = "A role to assume" },
	{ .key = "credentials.aws.external_id",
	  .example = "\"agenttop\"",
	  .help = "The external id that the role asks for" },
	{ .key = "credentials.aws.profile",
	  .example = "\"work\"",
	  .help = "The profile of the aws command to use" },
	{ .key = "credentials.aws.region",
	  .example = "\"eu-west-1\"",
	  .help = "The region, if not the profile's" },
	{ .key = "credentials.gcp.enabled",
	  .type = SETTING_BOOL,
	  .preset = "false",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Pass a short-lived Google Cloud token" },
	{ .key = "credentials.gcp.project",
	  .example = "\"my-project\"",
	  .help = "The project, if not gcloud's current one" },
	{ .key = "credentials.gcp.service_account",
	  .example = "\"agent@my-project.iam.gserviceaccount.com\"",
	  .help = "A service account to impersonate" },
	{ .key = "credentials.azure.enabled",
	  .type = SETTING_BOOL,
	  .preset = "false",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Pass a short-lived Azure token" },
	{ .key = "credentials.azure.subscription",
	  .example = "\"Development\"",
	  .help = "The subscription, if not az's current one" },
	{ .key = "credentials.azure.tenant",
	  .example = "\"example.onmicrosoft.com\"",
	  .help = "The tenant, if not az's current one" },

	{ .key = "limits.timeout",
	  .type = SETTING_TIME,
	  .preset = "0",
	  .reach = REACH_TIGHTENS,
	  .help = "Stop a session after this long; 0 is never" },
	{ .key = "limits.image_size",
	  .type = SETTING_SIZE,
	  .preset = "32G",
	  .least = "1K",
	  .help = "Refuse an image that downloads or unpacks to more than this" },

	{ .key = "session.shell",
	  .type = SETTING_PROGRAM,
	  .example = "\"zsh\"",
	  .help = "The shell to run when no command is given, in place of $SHELL" },
	{ .key = "session.log_size",
	  .type = SETTING_SIZE,
	  .preset = "16M",
	  .least = "4",
	  .most = "1024G",
	  .help = "How much of each output stream is kept" },
	{ .key = "session.grace",
	  .type = SETTING_TIME,
	  .preset = "5",
	  .most = "10m",
	  .reach = REACH_HARMLESS,
	  /* A session that ignores SIGTERM outlives a stop or its timeout by this much. */
	  .harmless_most = "10s",
	  .help = "How long a stop waits between SIGTERM and SIGKILL" },
	{ .key = "session.detach_key",
	  .type = SETTING_HOTKEY,
	  .preset = "ctrl-\\",
	  .reach = REACH_NONE,
	  .help = "The control key that detaches, such as ctrl-], or none" },
	{ .key = "session.auto_cleanup_hours",
	  .type = SETTING_NUMBER,
	  .preset = "720",
	  .reach = REACH_NONE,
	  .help = "Forget a session this many hours after it ended; 0 is never" },

	{ .key = "home.enabled",
	  .type = SETTING_BOOL,
	  .preset = "true",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Keep a home directory for each project between sessions" },
	{ .key = "home.seed",
	  .shape = SHAPE_LIST,
	  .example = "[\".vimrc\", \".config/nvim\"]",
	  .help = "Files and folders of your home to copy into a new home volume" },
	{ .key = "home.login",
	  .type = SETTING_CHOICE,
	  .choices = "user|project",
	  .preset = "user",
	  .reach = REACH_TIGHTENS,
	  .tightest = "project",
	  .help = "Share an agent's login among all your projects, or keep one for each" },

	{ .key = "cache.enabled",
	  .type = SETTING_BOOL,
	  .preset = "true",
	  .reach = REACH_TIGHTENS,
	  .tightest = "false",
	  .help = "Keep a dependency cache for each kind of lockfile in the project" },
	{ .key = "cache.gc_days",
	  .type = SETTING_COUNT,
	  .preset = "30",
	  .most = "100000",
	  .reach = REACH_NONE,
	  .help = "'cache gc' removes what was unused for this many days; 0 is never" },
	{ .key = "cache.max_total_gb",
	  .type = SETTING_NUMBER,
	  .preset = "50",
	  .most = "1000000",
	  .reach = REACH_NONE,
	  .help = "'cache gc' removes the longest unused until this much is left; 0 is no limit" },

	{ .key = "eval.mode",
	  .preset = "project",
	  .help = "Where eval runs code: project, or strict for apart from it" },
	{ .key = "eval.timeout",
	  .type = SETTING_TIME,
	  .preset = "300",
	  .reach = REACH_TIGHTENS,
	  .help = "How long code, or a foreground command of mcp, may run; 0 is no limit" },
	{ .key = "eval.max_output",
	  .type = SETTING_SIZE,
	  .preset = "50000",
	  .least = "1",
	  .most = "64M",
	  .reach = REACH_TIGHTENS,
	  .help = "How much of each stream a result holds" },
	{ .key = "eval.max_tool_calls",
	  .type = SETTING_COUNT,
	  .preset = "50",
	  .help = "How many tool calls one run may make" },
	{ .key = "eval.validate",
	  .type = SETTING_BOOL,
	  .preset = "false",
	  .reach = REACH_TIGHTENS,
	  .tightest = "true",
	  .help = "Refuse code that imports or calls what reaches the system" },
	{ .key = "eval.formats",
	  .shape = SHAPE_LIST,
	  .splits = true,
	  .example = "[\"png\", \"csv\"]",
	  .help = "Keep only output files with these endings" },
	{ .key = "eval.tools",
	  .shape = SHAPE_MAP,
	  .example = "{ \"web_search\": \"my-search --json\" }",
	  .help = "Shell commands of the host that code may call as tools, by name" },

	{ .key = "ui.theme",
	  .preset = "default",
	  .reach = REACH_NONE,
	  .help = "The dashboard's colours: default, dark, light, high-contrast, mono, or one of "
		  "your own in themes/NAME.json" },
	{ .key = "ui.keys",
	  .shape = SHAPE_MAP,
	  .reach = REACH_NONE,
	  .example = "{\"stop\": \"X\", \"down\": \"j Down Ctrl-N\"}",
	  .help = "Keys for the dashboard's actions, with spaces between" },
	{ .key = "ui.notify",
	  .type = SETTING_CHOICE,
	  .choices = "terminal|bell|off",
	  .preset = "terminal",
	  .reach = REACH_NONE,
	  .help = "How the dashboard tells you that a session has come to need you" },
	{ .key = "ui.notify_command",
	  .reach = REACH_NONE,
	  .example = "\"notify-send -- \\\"$1\\\" \\\"$3\\\"\"",
	  .help = "A shell command to run on the host for each new attention item, with the "
		  "session, the kind and the text as $1, $2 and $3" },

	{ 0 },
};

const struct setting *setting_find(const char *key)
{
	for (const struct setting *row = setting_table; row->key; row++)
		if (strcmp(row->key, key) == 0)
			return row;
	return NULL;
}

const struct setting *setting_find_entry(const char *key, const char **entry)
{
	*entry = NULL;
	for (const struct setting *row = setting_table; row->key; row++) {
		const char *rest = text_after(key, row->key);

		if (rest && row->shape == SHAPE_MAP && rest[0] == '.' && rest[1]) {
			*entry = rest + 1;
			return row;
		}
	}
	return setting_find(key);
}

bool setting_is_section(const char *prefix)
{
	for (const struct setting *row = setting_table; row->key; row++) {
		const char *rest = text_after(row->key, prefix);

		if (rest && *rest == '.')
			return true;
	}
	return false;
}

char *setting_nearest(const char *typed)
{
	auto_strlist struct strlist names = { 0 };
	struct nearest nearest = { .typed = typed };
	const char *last = strrchr(typed, '.');

	strlist_add(&names, "projects");
	for (const struct setting *row = setting_table; row->key; row++) {
		strlist_add(&names, row->key);
		for (const char *dot = strchr(row->key, '.'); dot; dot = strchr(dot + 1, '.'))
			strlist_adopt(&names, xstrndup(row->key, dot - row->key));
	}
	strlist_each (name, &names)
		text_offer(&nearest, name);
	/* The right word in the wrong section is a better guess than a distant spelling. */
	if (!nearest.best || nearest.distance > 2)
		for (const struct setting *row = setting_table; row->key; row++)
			if (strcasecmp(strrchr(row->key, '.') + 1, last ? last + 1 : typed) == 0)
				return xstrdup(row->key);
	return nearest.best ? xstrdup(nearest.best) : NULL;
}
