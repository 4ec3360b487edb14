/*
 * watched_config.c - tell the user's ordinary changes to git's configuration from dangerous ones.
 *
 * While the host replaces the file, a session can write it, and can keep it open for later. So who
 * wrote a setting is unknown. Any new one is reported, unless it is known to run nothing.
 */
#include "sessions/mounts/watched_config.h"

#include <sys/stat.h>
#include <time.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/sha256.h"
#include "core/base/text.h"
#include "core/storage/storage.h"
#include "sessions/git/gitconfig_parser.h"

#define TEXT_MAX ((size_t)4 << 20)
#define SETTINGS_MAX 4096
/* In the state directory: the hash of each setting of the last `accept`. */
#define EXPECTED_FILE "accepted-settings"
#define EXPECTED_S 60

static const char inert_keys[] =
	"branch.merge branch.rebase branch.description branch.sort branch.autosetupmerge "
	"branch.autosetuprebase branch.vscode-merge-base branch.gh-merge-base user.name user.email "
	"remote.fetch remote.prune remote.tagopt remote.gh-resolved pull.rebase pull.ff "
	"push.default push.autosetupremote push.followtags fetch.prune rebase.autostash "
	"rebase.autosquash rebase.updaterefs merge.ff merge.conflictstyle rerere.enabled "
	"diff.algorithm diff.renames commit.verbose init.defaultbranch gc.auto color.* advice.* "
	"core.repositoryformatversion core.filemode core.logallrefupdates core.ignorecase "
	"core.autocrlf core.eol core.quotepath core.sparsecheckout core.sparsecheckoutcone "
	"core.untrackedcache index.sparse lfs.repositoryformatversion lfs.access lfs.locksverify "
	/* A session could as well put these in .gitmodules. */
	"submodule.url submodule.active";

bool watched_config_is_inert(const char *setting)
{
	const char *value = gitconfig_value(setting);

	if (gitconfig_key_matches(setting, "branch.remote"))
		return !strpbrk(value, ":/");
	if (gitconfig_key_matches(setting, "submodule.update"))
		return *value != '!';
	return text_equal(setting, "core.bare\nfalse") ||
	       gitconfig_key_matches(setting, inert_keys);
}

void watched_config_list(const char *path, const char *name, struct strlist *stamps)
{
	auto_gitconfig struct gitconfig config = { 0 };
	auto_erased struct buffer text = { 0 };
	char hash[SHA256_HEX_SIZE];
	size_t count = 0;
	struct stat st;

	if (lstat(path, &st) < 0)
		return;

	bool whole = gitconfig_read_text(path, TEXT_MAX, &text, &(struct error){ 0 }) == 0 &&
		     gitconfig_parse(buffer_text(&text), text.len, &config.settings);

	strlist_each (setting, &config.settings) {
		if (watched_config_is_inert(setting) || ++count > SETTINGS_MAX)
			continue;
		sha256_hex(setting, strlen(setting), hash);
		strlist_adopt(stamps, xasprintf("%c%s %s", WATCHED_CONFIG_MARK, hash, name));
	}
	/* Any change to a file that is not understood counts. */
	if (!whole || count > SETTINGS_MAX)
		strlist_adopt(stamps, xasprintf("%c%ju,%jd.%ld %s", WATCHED_CONFIG_MARK,
						(uintmax_t)st.st_ino, (intmax_t)st.st_ctim.tv_sec,
						st.st_ctim.tv_nsec, name));
}

void watched_config_expect(const struct strlist *settings)
{
	auto_free char *file = storage_path(STORAGE_STATE, EXPECTED_FILE);
	auto_buffer struct buffer text = { 0 };
	char hash[SHA256_HEX_SIZE];

	strlist_each (setting, settings) {
		sha256_hex(setting, strlen(setting), hash);
		buffer_printf(&text, "%c%s\n", WATCHED_CONFIG_MARK, hash);
	}
	if (text.len)
		file_replace(AT_FDCWD, file, text.data, text.len, 0600, &(struct error){ 0 });
}

bool watched_config_is_expected(const char *entry)
{
	auto_free char *file = storage_path(STORAGE_STATE, EXPECTED_FILE);
	auto_free char *stamp = xstrndup(entry, strcspn(entry, " "));
	auto_strlist struct strlist stamps = { 0 };
	struct stat st;

	if (stat(file, &st) == 0 && labs(time(NULL) - st.st_mtime) <= EXPECTED_S)
		file_read_words(AT_FDCWD, file, TEXT_MAX, "\n", &stamps);
	return strlist_has(&stamps, stamp);
}
