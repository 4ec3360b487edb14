/*
 * named_files.c - copy or mount what a setting names, unless it may hold a credential.
 *
 * A session must not choose what the next one can read. So a setting or a symlink that a session
 * could have written leads only to what is mounted anyway, and to public keys. Small files are
 * copied, because that is faster than a mount.
 */
#include "sessions/git/named_files.h"

#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/base/token_scan.h"
#include "sessions/git/gitignore.h"
#include "sessions/git/script_scan.h"
#include "sessions/policy/left_out.h"

#define COPY_MAX ((size_t)1 << 20)
#define PUBLIC_KEY_MAX ((size_t)16 << 10)
/* A hook, the script that it calls, and that script's library. */
#define SCRIPT_DEPTH_MAX 3

static const char mount_it[] = "mount it with --volume";

void named_file_done(struct named_file *named)
{
	cJSON_Delete(take_ptr(&named->refused));
}

void named_file_report(const struct named_file *named, const char *purpose)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, named->refused) {
		auto_free char *what = xasprintf("%s, for %s", json_text(item, "what"), purpose);

		left_out_add(named->policy, what, json_text(item, "why"),
			     json_text(item, "remedy"));
	}
}

static void *refuse(struct named_file *named, const char *path, const char *why, const char *remedy)
{
	auto_free char *what = path_shorten(path, named->policy->request->user_home);

	if (!named->refused)
		named->refused = cJSON_CreateArray();
	left_out_push(named->refused, what, why, remedy);
	return NULL;
}

static void *refuse_credential(struct named_file *named, const char *path)
{
	return refuse(named, path, "it appears to hold a credential",
		      "move that to a variable, and pass it with --secret");
}

/* An empty hook would let through what it refuses on the host. */
static void cover_script(struct named_file *named, const char *path, const char *real,
			 const char *clean)
{
	auto_free char *shown = path_shorten(path, named->policy->request->user_home);
	auto_free char *what = xasprintf("the tokens in %s", shown);

	policy_cover(named->policy, real, clean, access(real, X_OK) == 0);
	refuse(named, what, "the session has a copy with '" TOKEN_LEFT_OUT "' in their place",
	       "read each from a variable, and pass that with --secret");
}

/* A one-shot sandbox may work on a repository that it does not mount. */
static bool can_write(const struct policy *policy, const char *real)
{
	return mount_list_can_write(&policy->mounts, real) ||
	       (!policy->request->project && policy->repository &&
		path_within(real, policy->repository));
}

static bool is_hidden(const struct policy *policy, const char *real)
{
	strlist_each (path, &policy->request->hide) {
		auto_free char *hidden = symlinks_resolve_new(path);

		if (path_within(real, hidden))
			return true;
	}
	return false;
}

static bool overlaps_storage(const char *real)
{
	for (int area = 0; area < STORAGE_AREAS; area++) {
		auto_free char *path = storage_path(area, "");
		auto_free char *own = symlinks_resolve_new(path);

		if (path_within(real, own) || path_within(own, real))
			return true;
	}
	return false;
}

enum allowance {
	ALLOW_PLAIN,
	ALLOW_SENSITIVE, /* also in ~/.ssh: only known kinds of line are taken from it */
	ALLOW_ANY,       /* whoever names it: only a public key is taken from it */
};

/* The real path, if a session may have what is there. */
static char *resolve(struct named_file *named, const char *path, enum allowance allow,
		     bool *planted)
{
	const struct policy *policy = named->policy;
	auto_strlist struct strlist links = { 0 };
	auto_free char *real = symlinks_resolve(path, &links);
	bool trusted = named->trusted;

	if (!real)
		return NULL;
	strlist_each (link, &links)
		trusted &= !can_write(policy, link);
	if (planted)
		*planted = !trusted || can_write(policy, real);
	if (is_hidden(policy, real))
		return refuse(named, path, "it is hidden",
			      "leave it out of --hide and sandbox.hide");
	if (allow == ALLOW_PLAIN && sensitive_overlaps(&policy->sensitive, real))
		return refuse(named, path, "it is among your credentials", "move it elsewhere");
	if ((!trusted || links.count) && overlaps_storage(real))
		return refuse(named, path, "it is agenttop's own", "move it elsewhere");

	auto_free char *guest = trusted ? NULL : mount_list_to_guest(&policy->mounts, real);

	if (!trusted && allow != ALLOW_ANY && !guest && !can_write(policy, real))
		return refuse(named, path, "a file that sessions can write names it", mount_it);
	return take_ptr(&real);
}

enum gitconfig_trust named_file_check(struct named_file *named, const char *path)
{
	bool planted = false;
	auto_free char *real = resolve(named, path, ALLOW_PLAIN, &planted);

	return !real ? GITCONFIG_REFUSED : planted ? GITCONFIG_UNTRUSTED : GITCONFIG_TRUSTED;
}

char *named_file_resolve_ssh(struct named_file *named, const char *path, bool *trusted)
{
	bool planted = false;
	char *real = resolve(named, path, ALLOW_SENSITIVE, &planted);

	*trusted = !planted;
	return real;
}

char *named_file_generate(struct policy *policy, const char *name, const char *text)
{
	char *guest = xasprintf(GIT_OWN_DIR "/%zu-%s", policy->generated_count, name);

	policy_generate(policy, guest, text);
	return guest;
}

/* Whether the guest path `guest` shows the host's `real`. */
static bool is_mounted_at(const struct policy *policy, const char *real, const char *guest)
{
	const struct mount *mount = mount_list_at(&policy->mounts, guest);
	const char *rest = mount && mount->host ? path_within(real, mount->host) : NULL;

	return rest && text_equal(rest, path_within(guest, mount->guest));
}

static bool read_text(struct named_file *named, const char *real, struct buffer *text)
{
	struct error err = { 0 };

	if (gitconfig_read_text(real, COPY_MAX, text, &err) == 0 && strlen(text->data) == text->len)
		return true;
	/* /dev/null is the usual way to name no file. */
	if (!text_equal(real, "/dev/null"))
		refuse(named, real, "it is not a readable text file of at most 1M", mount_it);
	return false;
}

static char *copy(struct named_file *named, const char *path, bool without_comments)
{
	auto_free char *real = resolve(named, path, ALLOW_PLAIN, NULL);
	auto_erased struct buffer text = { 0 };

	if (!real)
		return NULL;
	if (is_mounted_at(named->policy, real, path) ||
	    (!named->trusted && path_within(path, named->policy->project_guest ?: path)))
		return xstrdup(path);
	if (!read_text(named, real, &text))
		return NULL;
	if (without_comments)
		gitignore_erase_comments(text.data);
	if (token_scan_has(text.data, TOKEN_SCAN_SCRIPT))
		return refuse_credential(named, path);
	return named_file_generate(named->policy, "file", text.data);
}

char *named_file_copy(struct named_file *named, const char *path)
{
	return copy(named, path, false);
}

char *named_file_copy_list(struct named_file *named, const char *path)
{
	return copy(named, path, true);
}

/* The length of `line` up to the end of its public key, without its comment; or 0. */
static size_t public_key_len(const char *line, bool only_key)
{
	for (const char *word = line; *word && *word != '\n' && *line != '#';) {
		const char *end = word + strcspn(word, " \t\n"), *next = end + strspn(end, " \t");

		if ((skip_prefix(word, "ssh-") || skip_prefix(word, "ecdsa-") ||
		     skip_prefix(word, "sk-")) &&
		    skip_prefix(next, "AAAA"))
			return next + strcspn(next, " \t\r\n") - line;
		if (only_key)
			break;
		word = next;
	}
	return 0;
}

char *named_file_copy_signers(struct named_file *named, const char *path)
{
	auto_free char *real = resolve(named, path, ALLOW_SENSITIVE, NULL);
	auto_erased struct buffer text = { 0 };
	auto_buffer struct buffer kept = { 0 };

	if (real && is_mounted_at(named->policy, real, path))
		return xstrdup(path);
	if (!real || !read_text(named, real, &text))
		return NULL;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		if (public_key_len(line, false))
			buffer_printf(&kept, "%.*s\n", (int)public_key_len(line, false), line);
	return named_file_generate(named->policy, "signers", buffer_text(&kept));
}

/* A private key is never opened: only a file whose name ends in ".pub" is. */
char *named_file_copy_public_key(struct named_file *named, const char *path)
{
	auto_free char *name = xasprintf("%s%s", path, text_ends_with(path, ".pub") ? "" : ".pub");
	auto_free char *real = resolve(named, name, ALLOW_ANY, NULL);
	auto_erased struct buffer text = { 0 };

	if (real)
		gitconfig_read_text(real, PUBLIC_KEY_MAX, &text, &(struct error){ 0 });

	size_t len = public_key_len(buffer_text(&text), true);
	auto_free char *key = xasprintf("%.*s\n", (int)len, buffer_text(&text));

	if (len)
		return named_file_generate(named->policy, "key.pub", key);
	if (access(path, F_OK) == 0)
		refuse(named, path, "it has no public key in a .pub file",
		       "write one with 'ssh-keygen -y'");
	return NULL;
}

static bool mount_at(struct policy *policy, const char *real, const char *guest)
{
	if (is_mounted_at(policy, real, guest))
		return true;
	if (!mount_is_ours(mount_list_at(&policy->mounts, guest)) || plan_reserves(guest))
		return policy_has(policy, guest);
	policy_mount(policy, MOUNT_TOOL, real, guest, false);
	return true;
}

/* Mounts at `path` itself, since commands and scripts are not rewritten. */
static bool mount_program(struct named_file *named, const char *path, bool any_file, int depth)
{
	struct policy *policy = named->policy;
	const struct mount *mount = mount_list_at(&policy->mounts, path);
	auto_strlist struct strlist paths = { 0 };
	struct stat st;

	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || plan_reserves(path) ||
	    (!mount_is_ours(mount) && policy_has(policy, path)) || policy_image_has(policy, path))
		return true;
	/* The clone may not exist yet. clone_config.c reports a program that it lacks. */
	if (policy->request->clone && path_within(path, policy->project_guest))
		return true;
	if (!any_file && !(st.st_mode & 0111) && !script_scan_is_script(path)) {
		if (!depth)
			refuse(named, path, "it is no program, and may be private", mount_it);
		return false;
	}

	auto_free char *real = resolve(named, path, ALLOW_PLAIN, NULL);

	if (!real)
		return false;
	if (can_write(policy, real))
		return refuse(named, path, "sessions can write what it links to", mount_it);
	if (policy->image && (path_within(real, "/usr") || path_within(path, "/usr")))
		return refuse(named, path, "the image does not have it", "install it in the image");

	auto_free char *clean = NULL;

	if (!script_scan_file(real, policy->request->user_home, &paths, &clean) &&
	    !(clean && named->for_hooks))
		return refuse_credential(named, path);
	if (!mount_at(policy, real, path))
		return refuse(named, path, "another mount is at its path", mount_it);
	if (clean)
		cover_script(named, path, real, clean);
	for (size_t i = 0; depth < SCRIPT_DEPTH_MAX && i < paths.count; i++)
		mount_program(named, paths.items[i], false, depth + 1);
	return true;
}

static bool is_on_path(const struct policy *policy, const char *search, const char *name)
{
	split_each (dir, search ?: "", ":") {
		auto_free char *path = path_join(dir, name);

		if (*dir == '/' && (policy ? policy_finds(policy, path) : access(path, X_OK) == 0))
			return true;
	}
	return false;
}

/* Without an image, a session has what is on the caller's PATH. */
static bool finds_program(struct named_file *named, const char *name)
{
	const struct policy *policy = named->policy;

	if (!policy->image || strchr(name, '/') ||
	    is_on_path(policy, strlist_get(&policy->env, "PATH"), name) ||
	    !is_on_path(NULL, strlist_get(&policy->request->caller_env, "PATH"), name))
		return true;
	return refuse(named, name, "the image does not have it", "install it in the image");
}

bool named_file_mount_programs(struct named_file *named, const char *command)
{
	auto_strlist struct strlist words = { 0 };
	bool found = true;

	if (!named->policy->image && !strchr(command, '/'))
		return true;
	script_scan_words(command, &words);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		auto_free char *path = script_scan_expand(named->policy->request->user_home, word);
		bool is_inside = path ? mount_program(named, path, false, 0)
				      : i > 0 || finds_program(named, word);

		found &= is_inside || i > 0;
	}
	return found;
}

/* Puts the final target where the symlink points first. */
static void mount_link_target(struct named_file *named, const char *link)
{
	char text[PATH_MAX] = "";
	auto_free char *dir = path_parent(link);
	struct stat st;

	if (readlink(link, text, sizeof(text) - 1) <= 0 || stat(link, &st) < 0)
		return;

	auto_free char *target = path_resolve(dir, text);

	if (S_ISDIR(st.st_mode))
		free(named_file_mount_dir(named, target));
	else
		mount_program(named, target, !script_scan_is_private(link), 1);
}

static void apply_survey(struct named_file *named, const cJSON *survey)
{
	auto_strlist struct strlist private = { 0 }, credentials = { 0 }, links = { 0 },
				    paths = { 0 };

	json_strings(survey, "private", &private);
	json_strings(survey, "credentials", &credentials);
	json_strings(survey, "links", &links);
	json_strings(survey, "named", &paths);
	strlist_each (path, &credentials) {
		auto_free char *clean = NULL;

		script_scan_file(path, named->policy->request->user_home, &paths, &clean);
		if (clean) {
			cover_script(named, path, path, clean);
			continue;
		}
		policy_guard(named->policy, GUARD_HIDE, path);
		refuse_credential(named, path);
	}
	strlist_each (path, &private) {
		policy_guard(named->policy, GUARD_HIDE, path);
		if (!text_equal(path_base(path), ".git"))
			refuse(named, path, "it is named like a credential, or is no plain file",
			       "rename it if it holds no secret");
	}
	strlist_each (link, &links)
		mount_link_target(named, link);
	strlist_each (path, &paths)
		mount_program(named, path, false, 1);
}

char *named_file_mount_dir(struct named_file *named, const char *path)
{
	struct policy *policy = named->policy;
	auto_free char *real = resolve(named, path, ALLOW_PLAIN, NULL);
	struct stat st;

	if (!real || stat(real, &st) < 0 || !S_ISDIR(st.st_mode))
		return NULL;

	char *guest = mount_list_to_guest(&policy->mounts, real);

	if (guest || can_write(policy, real))
		return guest;
	if (policy->request->project && path_within(policy->request->project, real))
		return refuse(named, path, "it contains the project", "name a narrower directory");

	auto_json cJSON *survey = script_scan_dir(real, policy->request->user_home);

	if (!json_bool(survey, "complete"))
		return refuse(named, path, "it is unreadable, or has more than 2,000 files",
			      mount_it);
	/* Relative symlinks in it work only at its real path. */
	if (!mount_at(policy, real, real))
		return refuse(named, path, "another mount is at its path", mount_it);
	mount_at(policy, real, path);
	named->for_hooks = true;
	apply_survey(named, survey);
	return take_ptr(&real);
}
