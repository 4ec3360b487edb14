/* trust.h - the certificate authorities that a session and its gateway trust. */
#pragma once

#include "sessions/policy/policy.h"

/*
 * Mounts GUEST_CA_BUNDLE and points the usual variables at it, if the session has a secret or a
 * rule for requests, or if the caller's variables or the credentials' `ca_files` name certificates.
 */
policy_part trust_plan;
/* Creates that bundle. */
int trust_prepare(const struct policy *policy, struct error *err);
