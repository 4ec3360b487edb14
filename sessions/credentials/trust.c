/*
 * trust.c - choose the certificate authorities that a session and its gateway trust.
 *
 * Every tool gets one bundle, so an authority that the user gave to one tool is trusted by all.
 * A session must not choose whom its gateway trusts, so each source is read-only inside.
 */
#include "sessions/credentials/trust.h"

#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "sessions/credentials/ca_bundle.h"
#include "sessions/credentials/request_plan.h"
#include "sessions/policy/left_out.h"

/* These are read, and are set inside. */
#define COMMON_VARIABLES                                                                           \
	"SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO"
/* These are set inside only if the caller has them. */
#define OTHER_VARIABLES                                                                            \
	"AWS_CA_BUNDLE NIX_SSL_CERT_FILE CODEX_CA_CERTIFICATE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH "   \
	"CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE HTTPLIB2_CA_CERTS DENO_CERT"

static void add_root(struct credentials *credentials, const char *real)
{
	if (!text_equal(real, credentials->system_bundle))
		strlist_add_once(&credentials->own_roots, real);
}

/* OpenSSL uses only the files that are named by a hash, as in 5ed36f99.0. */
static void add_folder(struct policy *policy, const char *path)
{
	auto_dir DIR *list = opendir(path);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *file = path_join(path, entry->d_name);
		auto_free char *real = strspn(entry->d_name, "0123456789abcdef") == 8
					       ? mount_list_resolve(&policy->mounts, file)
					       : NULL;

		if (real)
			add_root(&policy->credentials, real);
	}
}

static void add_path(struct policy *policy, const char *path)
{
	struct credentials *credentials = &policy->credentials;
	auto_free char *absolute = path_resolve(policy->request->project ?: "/", path);
	auto_free char *real = mount_list_resolve(&policy->mounts, absolute);
	struct stat st;

	if (stat(absolute, &st) < 0)
		return;
	if (!real || access(real, R_OK) < 0)
		left_out_add(policy, absolute,
			     "it is unreadable, or behind a link that the session could change",
			     "name the certificates by their real path");
	else if (S_ISREG(st.st_mode))
		add_root(credentials, real);
	else if (!credentials->system_bundle || !path_within(credentials->system_bundle, real))
		add_folder(policy, real);
}

/* Adds to `names` each of `variables` that is set. */
static void read_variables(struct policy *policy, const char *variables, struct strlist *names)
{
	split_each (name, variables, " ") {
		split_each (path, getenv(name) ?: "", ":") {
			strlist_add_once(&policy->credentials.ca_files, path);
			strlist_add_once(names, name);
		}
	}
}

static void mount_bundle(struct policy *policy, const char *suffix, const char *guest)
{
	auto_free char *path = xasprintf("%s%s", policy->credentials.bundle, suffix);
	auto_free char *real = symlinks_resolve_new(path);

	policy_mount(policy, MOUNT_TOOL, real, guest, false);
}

static void protect(struct policy *policy, const char *path)
{
	if (path && mount_list_can_write(&policy->mounts, path))
		policy_guard(policy, GUARD_PROTECT, path);
}

static int choose_gateway_roots(struct credentials *credentials, struct error *err)
{
	const char *chosen = getenv("SSL_CERT_FILE");

	if (chosen && *chosen)
		credentials->roots = realpath(chosen, NULL) ?: xstrdup(chosen);
	else
		string_set(&credentials->roots, credentials->system_bundle);
	if (credentials->roots || credentials->own_roots.count)
		return 0;
	fail(err, 0, "the gateway cannot check the servers that get secrets: " CA_NO_BUNDLE);
	fail_status(err, EXIT_SANDBOX);
	return fail_hint(err, CA_NO_BUNDLE_HINT);
}

static void set_variables(struct policy *policy, const struct strlist *names, const char *bundle)
{
	strlist_each (name, names)
		if (policy->credentials.intercepts ||
		    !strlist_get(&policy->request->settings_env, name))
			strlist_set(&policy->env, name, bundle);
}

int trust_plan(struct policy *policy, struct error *err)
{
	struct credentials *credentials = &policy->credentials;
	auto_strlist struct strlist names = { 0 }, folders = { 0 };

	request_plan_finish(policy);

	bool has_rules = request_rules_exist(&policy->net.requests);

	credentials->intercepts = net_policy_has_gateway(&policy->net) &&
				  (credentials->secrets.count || credentials->file_secrets.count ||
				   !credentials->websockets || has_rules);

	/* Settings inside already name the bundle. */
	bool is_needed = credentials->intercepts || credentials->ca_files.count ||
			 policy->git_has_authorities;

	read_variables(policy, COMMON_VARIABLES " " OTHER_VARIABLES, &names);
	read_variables(policy, "SSL_CERT_DIR", &folders);
	if (!is_needed && !credentials->ca_files.count)
		return 0;
	credentials->system_bundle = ca_bundle_system_path();
	strlist_each (path, &credentials->ca_files)
		add_path(policy, path);
	if (!is_needed && !credentials->own_roots.count) {
		if (credentials->system_bundle && policy_has(policy, credentials->system_bundle))
			set_variables(policy, &names, credentials->system_bundle);
		return 0;
	}
	if (credentials->intercepts && choose_gateway_roots(credentials, err) < 0)
		return -1;
	if (!credentials->file_secrets.count && !credentials->own_roots.count &&
	    !policy->net.requests.http.count)
		strlist_done(&credentials->java_stores);
	credentials->bundle = ca_bundle_path(credentials);
	mount_bundle(policy, "", GUEST_CA_BUNDLE);
	if (credentials->system_bundle && policy_has(policy, credentials->system_bundle))
		mount_bundle(policy, "", credentials->system_bundle);
	strlist_each (store, &credentials->java_stores)
		mount_bundle(policy, CA_JAVA_SUFFIX, store);
	strlist_split(&names, COMMON_VARIABLES, " ");
	set_variables(policy, &names, GUEST_CA_BUNDLE);
	if (policy->git_has_authorities)
		strlist_set(&policy->env, "GIT_SSL_CAINFO", NULL);
	protect(policy, credentials->roots);
	strlist_each (path, &credentials->own_roots)
		protect(policy, path);
	return 0;
}

int trust_prepare(const struct policy *policy, struct error *err)
{
	return policy->credentials.bundle ? ca_bundle_prepare(&policy->credentials, err) : 0;
}
