/*
 * caches.c - find a project's lockfiles, and keep a volume for each ecosystem.
 *
 * No two projects share a cache, so one cannot poison another's. A lockfile only says which caches
 * exist: its hash names no volume, so an edited one starts warm. Package managers lock and verify
 * their own caches, which lets sessions share one and survive each other's death.
 */
#include "sessions/launch/caches.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/tree.h"
#include "core/volume.h"

#define GUEST_ROOT "/cache"
#define FOLDER "dependencies"
/* A longer lockfile gets a cache too, but no hash. */
#define LOCKFILE_MAX ((size_t)64 << 20)

/* Of two that set one variable, the later wins. */
static const struct ecosystem ecosystems[] = {
	{ "npm", "npm-shrinkwrap.json package-lock.json", "npm_config_cache=" },
	{ "yarn", "yarn.lock", "YARN_CACHE_FOLDER=" },
	{ "pnpm", "pnpm-lock.yaml",
	  "PNPM_HOME=home npm_config_store_dir=store pnpm_config_store_dir=store" },
	{ "cargo", "Cargo.lock", "CARGO_HOME=home SCCACHE_DIR=sccache" },
	{ "poetry", "poetry.lock", "POETRY_CACHE_DIR=poetry PIP_CACHE_DIR=pip" },
	{ "pip", "Pipfile.lock requirements.txt", "PIP_CACHE_DIR=" },
	{ "uv", "uv.lock", "UV_CACHE_DIR=" },
	{ "go", "go.sum", "GOMODCACHE=mod GOCACHE=build" },
};

static char *find_lockfile(int project, const struct ecosystem *ecosystem, struct stat *st)
{
	auto_strlist struct strlist names = { 0 };

	strlist_split(&names, ecosystem->lockfiles, " ");
	strlist_each (name, &names)
		if (fstatat(project, name, st, AT_SYMLINK_NOFOLLOW) == 0 &&
		    (S_ISREG(st->st_mode) || S_ISLNK(st->st_mode)))
			return xstrdup(name);
	return NULL;
}

void caches_detect(const char *project, struct strlist *names)
{
	auto_fd int dir = tree_open(AT_FDCWD, project, O_PATH | O_DIRECTORY, 0);
	struct stat st;

	for (size_t i = 0; dir >= 0 && i < ARRAY_LEN(ecosystems); i++) {
		auto_free char *lockfile = find_lockfile(dir, &ecosystems[i], &st);

		if (lockfile)
			strlist_add(names, ecosystems[i].name);
	}
}

const struct ecosystem *caches_ecosystem(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(ecosystems); i++)
		if (text_equal(ecosystems[i].name, name))
			return &ecosystems[i];
	return NULL;
}

static char *volume_of(const char *project, const struct ecosystem *ecosystem)
{
	auto_free char *key = volume_key(project, NULL);

	return xasprintf(FOLDER "/%s-%s", ecosystem->name, key);
}

char *caches_host_path(const char *project, const struct ecosystem *ecosystem)
{
	auto_free char *sub = volume_of(project, ecosystem);

	return volume_path(STORAGE_CACHE, sub);
}

char *caches_guest_path(const struct ecosystem *ecosystem)
{
	return path_join(GUEST_ROOT, ecosystem->name);
}

void caches_environment(const struct ecosystem *ecosystem, struct strlist *env)
{
	auto_strlist struct strlist variables = { 0 };
	auto_free char *top = caches_guest_path(ecosystem);

	strlist_split(&variables, ecosystem->variables, " ");
	strlist_each (variable, &variables) {
		size_t len = strcspn(variable, "=");
		auto_free char *name = xstrndup(variable, len);
		auto_free char *path = path_join(top, variable + len + 1);

		strlist_set(env, name, path);
	}
}

static void hash_lockfile(int project, const char *lockfile, cJSON *about)
{
	auto_buffer struct buffer bytes = { 0 };
	char hash[DIGEST_HEX_SIZE] = "";
	struct error ignored;

	if (lockfile && tree_read(project, lockfile, LOCKFILE_MAX, &bytes, &ignored) == 0)
		digest_hex(bytes.data, bytes.len, hash);
	if (!text_equal(json_text(about, "hash"), hash))
		json_put_text(about, "state", "building");
	json_put_text(about, "hash", hash);
}

/* Brings `about` up to date and says whether that changed it. Reads only a lockfile that changed.
 */
static bool refresh(cJSON *about, const char *project, const struct ecosystem *ecosystem)
{
	auto_fd int dir = tree_open(AT_FDCWD, project, O_PATH | O_DIRECTORY, 0);
	struct stat st = { 0 };
	auto_free char *lockfile = find_lockfile(dir, ecosystem, &st);
	auto_free char *stamp =
		xasprintf("%ju %jd %jd.%ld", (uintmax_t)st.st_ino, (intmax_t)st.st_size,
			  (intmax_t)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);

	if (text_equal(json_text(about, "stamp"), stamp))
		return false;
	json_put_text(about, "project", project);
	json_put_text(about, "ecosystem", ecosystem->name);
	json_put_text(about, "lockfile", lockfile ? lockfile : "");
	json_put_text(about, "stamp", stamp);
	hash_lockfile(dir, lockfile, about);
	return true;
}

static cJSON *about_or_empty(int volume)
{
	cJSON *about = volume < 0 ? NULL : volume_about(volume);

	return about ? about : cJSON_CreateObject();
}

cJSON *caches_foresee(const char *project, const struct ecosystem *ecosystem)
{
	auto_free char *sub = volume_of(project, ecosystem),
		       *path = storage_path(STORAGE_CACHE, sub);
	auto_fd int volume = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	cJSON *about = about_or_empty(volume);

	refresh(about, project, ecosystem);
	if (volume < 0)
		json_put_text(about, "state", "missing");
	return about;
}

static int open_one(struct caches *caches, const char *project, const struct ecosystem *ecosystem,
		    bool fresh, struct error *err)
{
	auto_free char *sub = volume_of(project, ecosystem);
	auto_json cJSON *blank = cJSON_CreateObject();

	if (fresh && volume_retire(STORAGE_CACHE, sub, err) < 0)
		return -1;

	auto_fd int volume = volume_open(STORAGE_CACHE, sub, blank, NULL, NULL, err);
	auto_json cJSON *about = about_or_empty(volume);

	if (volume < 0 ||
	    (refresh(about, project, ecosystem) && volume_describe(volume, about, err) < 0))
		return -1;

	struct cache *cache = array_push(caches->items, caches->count);
	const char *hash = json_text(about, "hash");

	snprintf(cache->hash, sizeof(cache->hash), "%s", hash ? hash : "");
	cache->volume = take_fd(&volume);
	return 0;
}

int caches_open(struct caches *caches, const char *project, const struct strlist *names, bool fresh,
		struct error *err)
{
	strlist_each (name, names) {
		if (open_one(caches, project, caches_ecosystem(name), fresh, err) < 0) {
			fail_while(err, "open the %s cache", name);
			return fail_hint(err, "--no-cache starts without it");
		}
	}
	return 0;
}

void caches_settle(const struct caches *caches, bool succeeded)
{
	struct error ignored;

	for (size_t i = 0; i < caches->count; i++) {
		const struct cache *cache = &caches->items[i];
		auto_json cJSON *about = succeeded ? volume_about(cache->volume) : NULL;

		if (text_equal(json_text(about, "hash"), cache->hash) &&
		    !text_equal(json_text(about, "state"), "complete")) {
			json_put_text(about, "state", "complete");
			volume_describe(cache->volume, about, &ignored);
		}
		volume_touch(cache->volume);
	}
}

void caches_done(struct caches *caches)
{
	for (size_t i = 0; i < caches->count; i++)
		close(caches->items[i].volume);
	free(caches->items);
	*caches = (struct caches){ 0 };
}
