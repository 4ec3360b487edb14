/* cloud.h - how each cloud's own command is asked for a short-lived token. */
#pragma once

#include "core/base/json.h"

enum cloud_id {
	CLOUD_AWS,
	CLOUD_GCP,
	CLOUD_AZURE,
	CLOUDS
};

/* Strings may be NULL. */
struct cloud_settings {
	bool enabled[CLOUDS];
	int64_t aws_duration_s;
	char *aws_role_arn, *aws_external_id, *aws_profile, *aws_region;
	char *gcp_project, *gcp_service_account;
	char *azure_subscription, *azure_tenant;
};

struct cloud_token {
	struct strlist env; /* NAME=VALUE */
	int64_t expires_ms;
};

struct cloud {
	const char *key;   /* as its flag and its settings spell it */
	const char *title; /* as people do */
	const char *login;
	const char *hosts;  /* rules for its APIs, between spaces */
	const char *prefix; /* of the caller's variables that steer its command */

	void (*command)(const struct cloud_settings *settings, struct strlist *argv);
	/* Adds the paths of the files in which that command keeps who is logged in. */
	void (*login_files)(struct strlist *paths);
	/* Reads what the command printed. */
	bool (*parse)(const char *output, struct cloud_token *token);
	/* Optional: adds the variables that are no secret, such as the region. */
	void (*context)(const struct cloud_settings *settings, struct strlist *env);
};

extern const struct cloud clouds[CLOUDS];
