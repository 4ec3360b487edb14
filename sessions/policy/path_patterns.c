/*
 * path_patterns.c - find the paths that .gitignore-style patterns of --hide and --protect match.
 *
 * Sessions write both the trees and the project's patterns. So the walk follows no symlink, fails
 * at its limits, and does not backtrack: each rule is an NFA with one state per path component. A
 * negation acts only within its own list, so that no file can undo another's.
 */
#include "sessions/policy/path_patterns.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/settings/value.h"
#include "sessions/policy/request_validate.h"

#define ENTRIES_MAX 2000000
/* Each match is a mount. */
#define MATCHES_MAX 4096
/* Each level of the walk holds a descriptor. */
#define DEPTH_MAX 256
#define PATH_LEN_MAX 3072
/* The states of a rule, and its accepting state, are the bits of a uint64_t. */
#define COMPONENTS_MAX 63
#define BIT(index) (UINT64_C(1) << (index))
#define WILDCARDS "*?[\\"

struct rule {
	char *root; /* the real path of the directory where matching starts */
	struct strlist components;
	size_t list;
	bool negated, dirs_only;
};

struct walk {
	const char *option;   /* for messages */
	struct strlist trees; /* the real paths of the project and of each volume */
	struct rule *rules;
	size_t rule_count;
	struct strlist matches;
	size_t entry_count;
	bool has_wildcard;
	bool probe; /* print nothing, and fail at the first match */
};

static void walk_done(struct walk *walk)
{
	for (size_t i = 0; i < walk->rule_count; i++) {
		free(walk->rules[i].root);
		strlist_done(&walk->rules[i].components);
	}
	free(walk->rules);
	strlist_done(&walk->trees);
	strlist_done(&walk->matches);
}

bool path_patterns_has_wildcard(const char *pattern)
{
	return strpbrk(pattern, WILDCARDS);
}

void path_patterns_add_list(struct strlist *lists, const char *dir, const struct strlist *patterns)
{
	auto_json cJSON *list = cJSON_CreateArray();

	cJSON_AddItemToArray(list, cJSON_CreateString(dir));
	strlist_each (pattern, patterns)
		cJSON_AddItemToArray(list, cJSON_CreateString(pattern));
	if (patterns->count)
		strlist_adopt(lists, json_to_string(list));
}

/* The directories before the first wildcard are resolved like those of any path. */
static int add_rule(struct walk *walk, struct rule rule, const char *dir, const char *pattern,
		    struct error *err)
{
	const char *slash = memrchr(pattern, '/', strcspn(pattern, WILDCARDS));
	const char *rest = slash ? slash + 1 : pattern;
	auto_free char *prefix = xstrndup(pattern, rest - pattern);
	auto_free char *root = value_path(dir, prefix);

	rule.root = symlinks_resolve_new(root);
	strlist_split(&rule.components, rest, "/");
	*array_push(walk->rules, walk->rule_count) = rule;
	if (rule.components.count > COMPONENTS_MAX)
		return fail_usage(err, "a pattern has more than %d components: %s", COMPONENTS_MAX,
				  pattern);
	return 0;
}

static int add_pattern(struct walk *walk, size_t list, const char *dir, const char *written,
		       struct error *err)
{
	struct rule rule = { .list = list, .negated = written[0] == '!' };
	auto_free char *pattern = xstrdup(written + rule.negated);

	for (size_t len = strlen(pattern); len && pattern[len - 1] == '/'; rule.dirs_only = true)
		pattern[--len] = '\0';

	const char *relative = pattern + strspn(pattern, "/");
	bool rooted = relative != pattern, wildcard = path_patterns_has_wildcard(pattern);

	if (!*pattern || text_equal(pattern, ".") || text_equal(pattern, "..") ||
	    text_equal(pattern, "~"))
		return 0;
	walk->has_wildcard |= wildcard;
	if (!strchr(pattern, '/')) {
		auto_free char *anywhere = xasprintf("**/%s", pattern);

		return add_rule(walk, rule, dir, anywhere, err);
	}
	if (!wildcard && !rule.negated) {
		/* A path needs no walk, and is guarded also if it appears later. */
		auto_free char *path = value_path(dir, relative);
		auto_free char *top = xasprintf("/%.*s", (int)strcspn(relative, "/"), relative);
		struct stat st;

		if (lstat(path, &st) == 0 || (rooted && !walk->probe && lstat(top, &st) < 0))
			strlist_add(&walk->matches, path);
		return 0;
	}
	/* A leading slash means both `dir` and, before a plain name, the file system's root. */
	if (rooted && strcspn(relative, "/") < strcspn(relative, WILDCARDS) &&
	    add_rule(walk, rule, "/", relative, err) < 0)
		return -1;
	return add_rule(walk, rule, dir, relative, err);
}

/* The states at `path`, from those at its parent. As in git, no wildcard matches ".git". */
static uint64_t advance(const struct rule *rule, uint64_t states, const char *path)
{
	const char *name = path_base(path);
	uint64_t next = text_equal(path, rule->root) ? BIT(0) : 0;

	for (size_t i = 0; i < rule->components.count; i++) {
		const char *component = rule->components.items[i];
		bool is_globstar = text_equal(component, "**");

		if (states & BIT(i) && !text_equal(name, ".git") &&
		    (is_globstar || fnmatch(component, name, 0) == 0))
			next |= is_globstar ? BIT(i) | BIT(i + 1) : BIT(i + 1);
		/* "**" also matches no component at all, unless it is the last. */
		if (is_globstar && next & BIT(i) && i + 1 < rule->components.count)
			next |= BIT(i + 1);
	}
	return next;
}

/* In each list, the last rule that matches decides. */
static bool is_match(const struct walk *walk, const uint64_t *states, bool is_dir)
{
	size_t negated_list = SIZE_MAX;

	for (size_t i = walk->rule_count; i--;) {
		const struct rule *rule = &walk->rules[i];

		if (!(states[i] & BIT(rule->components.count)) || (rule->dirs_only && !is_dir))
			continue;
		if (rule->negated)
			negated_list = rule->list;
		else if (rule->list != negated_list)
			return true;
	}
	return false;
}

static bool can_match_beneath(const struct walk *walk, const uint64_t *states, const char *dir)
{
	for (size_t i = 0; i < walk->rule_count; i++) {
		const struct rule *rule = &walk->rules[i];

		if (!rule->negated &&
		    (states[i] & (BIT(rule->components.count) - 1) || path_within(rule->root, dir)))
			return true;
	}
	return false;
}

/* A guard on a symlink covers its target, which must not be a system file such as the CA bundle. */
static int add_match(struct walk *walk, const char *path, bool is_link, struct error *err)
{
	auto_free char *target = is_link ? symlinks_resolve_new(path) : NULL;
	bool inside = !is_link;

	strlist_each (tree, &walk->trees)
		inside = inside || path_within(target, tree);
	if (inside)
		strlist_add(&walk->matches, path);
	else if (!walk->probe)
		message_warning("%s does not apply to %s: it is a link to %s, outside the project "
				"and its volumes",
				walk->option, path, target);
	if (walk->matches.count > (walk->probe ? 0 : MATCHES_MAX))
		return fail(err, 0, "the patterns match more than %d paths", MATCHES_MAX);
	return 0;
}

static int walk_dir(struct walk *walk, const char *dir, const uint64_t *dir_states, int depth,
		    struct error *err)
{
	if (!can_match_beneath(walk, dir_states, dir))
		return 0;

	auto_free uint64_t *states = xcalloc(walk->rule_count, sizeof(*states));
	int fd = safe_fs_open(AT_FDCWD, dir, O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = fd < 0 ? NULL : fd_list(fd);

	drop_fd(&fd);
	if (!list && errno == EACCES) {
		/* A session could restore the mode, and then read what is in there. */
		if (!walk->probe)
			message_warning("%s cannot be searched, so %s applies to all of it", dir,
					walk->option);
		return add_match(walk, dir, false, err);
	}
	for (struct dirent *entry; list && (errno = 0, entry = fd_next_entry(list));) {
		auto_free char *path = path_join(dir, entry->d_name);
		int type = entry->d_type, result = 0;
		struct stat st;

		if (++walk->entry_count > ENTRIES_MAX)
			return fail(err, 0, "the search covers more than %d files", ENTRIES_MAX);
		if (depth > DEPTH_MAX || strlen(path) > PATH_LEN_MAX)
			return fail(err, 0, "a path has more than %d levels or %d bytes: %s",
				    DEPTH_MAX, PATH_LEN_MAX, path);
		if (type == DT_UNKNOWN)
			type = lstat(path, &st) == 0 ? IFTODT(st.st_mode) : DT_DIR;
		for (size_t i = 0; i < walk->rule_count; i++)
			states[i] = advance(&walk->rules[i], dir_states[i], path);
		if (is_match(walk, states, type == DT_DIR))
			result = add_match(walk, path, type == DT_LNK, err);
		else if (type == DT_DIR)
			result = walk_dir(walk, path, states, depth + 1, err);
		if (result < 0)
			return -1;
	}
	return !errno || errno == ENOENT || errno == ENOTDIR ? 0 : fail(err, errno, "list %s", dir);
}

static uint64_t states_at(const struct rule *rule, const char *path)
{
	auto_free char *parent = path_parent(path);

	return advance(rule, path[1] ? states_at(rule, parent) : 0, path);
}

static int walk_trees(struct walk *walk, const struct request *request, bool skip_project,
		      struct error *err)
{
	auto_free uint64_t *states = xcalloc(walk->rule_count + 1, sizeof(*states));

	if (request->project)
		strlist_add(&walk->trees, request->project);
	strlist_each (volume, &request->volumes) {
		auto_volume_spec struct volume_spec spec = { 0 };

		if (volume_spec_parse(volume, &spec, err) < 0)
			return -1;

		auto_free char *real = symlinks_resolve_new(spec.host);

		strlist_add_once(&walk->trees, real);
	}
	strlist_each (tree, &walk->trees) {
		if (skip_project && path_within(tree, request->project))
			continue;
		for (size_t i = 0; i < walk->rule_count; i++)
			states[i] = states_at(&walk->rules[i], tree);
		if (walk_dir(walk, tree, states, 0, err) < 0)
			return fail_hint(err, "name the directory, as in ./.env or config/*.pem");
	}
	return 0;
}

bool path_patterns_match_any(const struct request *request, const char *dir, const char *pattern)
{
	__attribute__((cleanup(walk_done))) struct walk walk = { .probe = true };
	struct error ignored;

	return add_pattern(&walk, 0, dir, pattern, &ignored) < 0 ||
	       walk_trees(&walk, request, false, &ignored) < 0 || walk.matches.count;
}

static int expand(const struct request *request, const char *option, const struct strlist *lists,
		  bool skip_project, bool quiet, struct strlist *paths, struct error *err)
{
	__attribute__((cleanup(walk_done))) struct walk walk = { .option = option };

	for (size_t i = 0; i < lists->count; i++) {
		auto_json cJSON *list = cJSON_Parse(lists->items[i]);
		const cJSON *dir = cJSON_IsArray(list) ? list->child : NULL, *item = dir;

		do {
			if (!item || !cJSON_IsString(item))
				return fail(err, 0, "%s: the stored patterns are damaged", option);
			if (item != dir &&
			    add_pattern(&walk, i, dir->valuestring, item->valuestring, err) < 0)
				return fail_while(err, "%s", option);
		} while ((item = item->next));
	}
	if (walk.rule_count && walk_trees(&walk, request, skip_project, err) < 0)
		return fail_while(err, "%s", option);
	strlist_each (path, &walk.matches)
		strlist_add_once(paths, path);
	if (walk.has_wildcard && !quiet && isatty(STDERR_FILENO))
		message_notice(
			"%s covers the paths that match now (%zu), not one that appears later",
			option, walk.matches.count);
	return 0;
}

int path_patterns_expand(struct request *request, bool restarted, struct error *err)
{
	bool skip_project = restarted && request->clone && request->project;

	if (expand(request, "--protect", &request->protect_patterns, skip_project, skip_project,
		   &request->protect, err) < 0)
		return -1;
	return expand(request, "--hide", &request->hide_patterns, skip_project, skip_project,
		      &request->hide, err);
}

int path_patterns_list_hidden(const struct request *request, struct strlist *paths,
			      struct error *err)
{
	return expand(request, "--hide", &request->hide_patterns, false, true, paths, err);
}
