/*
 * signing.c - sign the text of commits with gpg, gpgsm or ssh-keygen, on the host.
 *
 * git does not run here: a script in a sandbox makes the texts, and stores the signed ones.
 */
#include "sessions/clone/signing.h"

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/storage/storage.h"

#define SIGNATURE_MAX ((size_t)1 << 20)
#define HEX_DIGITS "0123456789abcdef"

struct signer {
	const struct host_git *git;
	struct strlist argv;
	char *dir; /* temporary, for ssh: its signers read and write files */
};

static void signer_done(struct signer *signer)
{
	struct error ignored;

	strlist_done(&signer->argv);
	if (signer->dir)
		safe_fs_remove(AT_FDCWD, signer->dir, &ignored);
	free(signer->dir);
}

bool signing_is_on(const struct host_git *git)
{
	return gitconfig_is_true(gitconfig_get(&git->config, "commit.gpgsign"));
}

static const char *setting(const struct signer *signer, const char *key)
{
	return gitconfig_get(&signer->git->config, key);
}

static void add_program(struct signer *signer, const char *program)
{
	auto_free char *home = storage_user_home();
	const char *in_home = skip_prefix(program, "~/");

	strlist_adopt(&signer->argv, in_home ? path_join(home, in_home) : xstrdup(program));
}

static int find_default_key(const struct signer *signer, struct buffer *key, struct error *err)
{
	const char *command = setting(signer, "gpg.ssh.defaultkeycommand");
	struct host_git_call call = { .argv = (const char *[]){ "sh", "-c", command, NULL } };

	if (!command)
		return fail(err, 0, "neither user.signingKey nor gpg.ssh.defaultKeyCommand is set");
	if (host_git_run(signer->git, &call, key, err) < 0)
		return -1;
	buffer_truncate(key, strcspn(buffer_text(key), "\n"));
	return 0;
}

static int prepare_ssh(struct signer *signer, struct error *err)
{
	auto_buffer struct buffer found = { 0 };
	auto_free char *home = storage_user_home();
	const char *key = setting(signer, "user.signingkey");

	if (!key && find_default_key(signer, &found, err) < 0)
		return -1;
	key = key ?: buffer_text(&found);

	const char *literal = skip_prefix(key, "key::") ?: skip_prefix(key, "ssh-") ? key : NULL;

	if (!(signer->dir = host_git_make_dir(signer->git, err)))
		return -1;

	char *file = literal ? path_join(signer->dir, "key")
			     : gitconfig_path(&(struct gitconfig){ .home = home },
					      signer->git->writable.items[0], key);

	add_program(signer, setting(signer, "gpg.ssh.program") ?: "ssh-keygen");
	strlist_split(&signer->argv, "-Y sign -n git -f", " ");
	strlist_adopt(&signer->argv, file ?: xstrdup(key));
	strlist_adopt(&signer->argv, path_join(signer->dir, "commit"));
	return literal ? file_replace(AT_FDCWD, file, literal, strlen(literal), 0600, err) : 0;
}

static int prepare(struct signer *signer, struct error *err)
{
	const char *format = setting(signer, "gpg.format") ?: "openpgp";
	const char *key = setting(signer, "user.signingkey");

	if (text_equal(format, "ssh"))
		return prepare_ssh(signer, err);
	if (text_equal(format, "x509"))
		add_program(signer, setting(signer, "gpg.x509.program") ?: "gpgsm");
	else if (text_equal(format, "openpgp"))
		add_program(signer, setting(signer, "gpg.openpgp.program")
					    ?: setting(signer, "gpg.program")
					    ?: "gpg");
	else
		return fail(err, 0, "gpg.format is '%s', not openpgp, x509 or ssh", format);
	strlist_split(&signer->argv, "--status-fd=2 -bsau", " ");
	strlist_adopt(&signer->argv, key ? xstrdup(key)
					 : xasprintf("%s <%s>", setting(signer, "user.name") ?: "",
						     setting(signer, "user.email") ?: ""));
	return 0;
}

static int make_signature(const struct signer *signer, const struct buffer *text,
			  struct buffer *signature, struct error *err)
{
	struct host_git_call call = { (const char *const *)signer->argv.items, .input = text };
	auto_free char *file = signer->dir ? path_join(signer->dir, "commit") : NULL;
	auto_free char *result = file ? xasprintf("%s.sig", file) : NULL;
	auto_buffer struct buffer unused = { 0 };

	if (file)
		unlink(result);
	if ((file && file_replace(AT_FDCWD, file, text->data, text->len, 0600, err) < 0) ||
	    host_git_run(signer->git, &call, file ? &unused : signature, err) < 0 ||
	    (file && file_read(AT_FDCWD, result, SIGNATURE_MAX, signature, err) < 0))
		return -1;
	return skip_prefix(buffer_text(signature), "-----BEGIN ")
		       ? 0
		       : fail(err, 0, "%s made no signature", call.argv[0]);
}

/* Appends the header lines of `text`, with each parent in `ids` (OLD=NEW) replaced. */
static const char *copy_header(const char *text, const struct strlist *ids, struct buffer *out)
{
	for (const char *end; *text != '\n' && (end = strchr(text, '\n')); text = end + 1) {
		auto_free char *line = xstrndup(text, end - text);
		const char *parent = skip_prefix(line, "parent ");
		const char *replaced = parent ? strlist_get(ids, parent) : NULL;

		buffer_printf(out, "%s%s\n", replaced ? "parent " : "", replaced ?: line);
	}
	return text;
}

static char *hash_commit(const struct host_git *git, const struct buffer *commit, struct error *err)
{
	auto_buffer struct buffer object = { 0 }, sum = { 0 };
	struct host_git_call call = {
		(const char *[]){ git->is_sha256 ? "sha256sum" : "sha1sum", NULL }, .input = &object
	};

	buffer_printf(&object, "commit %zu", commit->len);
	buffer_add_byte(&object, '\0');
	buffer_add(&object, commit->data, commit->len);
	return host_git_run(git, &call, &sum, err) < 0
		       ? NULL
		       : xstrndup(buffer_text(&sum), strspn(buffer_text(&sum), HEX_DIGITS));
}

static int sign_one(const struct signer *signer, const char *item, struct strlist *ids, int dir,
		    struct error *err)
{
	auto_free char *old = xstrndup(item, strspn(item, HEX_DIGITS));
	const char *text = skip_prefix(item + strlen(old), "\n");
	auto_buffer struct buffer commit = { 0 }, signature = { 0 };

	if (!text || !skip_prefix(text, "tree "))
		return fail(err, 0, "git reported an invalid commit");

	const char *message = copy_header(text, ids, &commit);
	size_t header_len = commit.len;

	buffer_add_text(&commit, message);
	if (make_signature(signer, &commit, &signature, err) < 0)
		return -1;
	buffer_truncate(&commit, header_len);
	buffer_add_text(&commit, signer->git->is_sha256 ? "gpgsig-sha256" : "gpgsig");
	for (char *rest = text_trim(signature.data), *line; (line = strsep(&rest, "\n"));)
		buffer_printf(&commit, " %.*s\n", (int)strcspn(line, "\r"), line);
	buffer_add_text(&commit, message);

	auto_free char *new = hash_commit(signer->git, &commit, err);
	auto_free char *name = new ? xasprintf("%s.%s", old, new) : NULL;

	strlist_set(ids, old, new);
	return new ? file_replace_durably(dir, name, commit.data, commit.len, 0600, err) : -1;
}

static int sign_each(struct signer *signer, const struct strlist *commits, int state_dir,
		     struct error *err)
{
	auto_strlist struct strlist ids = { 0 };
	auto_fd int made = safe_fs_make_dirs(state_dir, SIGNING_DIR, 0700, err);
	auto_fd int dir = made < 0 ? -1 : safe_fs_open(made, ".", O_RDONLY | O_DIRECTORY, 0);

	if (made < 0 || prepare(signer, err) < 0)
		return -1;
	strlist_each (item, commits)
		if (sign_one(signer, item, &ids, dir, err) < 0)
			return -1;
	return 0;
}

int signing_sign_all(const struct host_git *git, const struct strlist *commits, int state_dir,
		     struct error *err)
{
	__attribute__((cleanup(signer_done))) struct signer signer = { .git = git };

	if (sign_each(&signer, commits, state_dir, err) == 0)
		return 0;
	fail_status(err, EXIT_FAILURE);
	fail_hint(err, "nothing was committed; check that 'git commit -S' works");
	host_git_explain(git, "gpg.*", err);
	return fail_while(err, "sign a commit");
}
