/* authority.h - the user's certificate authority, as a start needs it: without OpenSSL. */
#pragma once

#include "core/base/error.h"

/* In the data area. The gateway makes it, and is the only one to read the key. */
#define AUTHORITY_DIR "authority"
#define AUTHORITY_KEY "key.pem"
#define AUTHORITY_CERTIFICATE "certificate.pem"
/* Readers of PEM pass over such a line. */
#define AUTHORITY_HEADING "# agenttop certificate authority, version 1\n"
#define AUTHORITY_BUNDLE_MAX ((size_t)16 << 20)

/* The real path of the host's file of trusted certificates, or NULL. */
char *authority_system_bundle(void);

/* Where the file is kept that holds `system`, which may be NULL, and the authority's certificate.
 */
char *authority_bundle_path(const char *system);
/* Makes that file, and first the authority, unless they exist. */
int authority_prepare(const char *system, const char *bundle, struct error *err);
