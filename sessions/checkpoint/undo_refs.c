/* undo_refs.c - the rules of an undo for git's references, which depend on each other. */
#include <string.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "sessions/checkpoint/undo_plan.h"

#define SHORT_COMMIT_LEN 12
#define PACKED_REFS_MAX ((size_t)64 << 20)

/* NULL if it is no stored regular file. */
static char *stored_text(const struct undo *undo, const struct file_state *state)
{
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (!S_ISREG(state->mode) ||
	    object_store_read(undo->store->objects, &state->id, &text, &ignored) < 0)
		return NULL;
	return xstrdup(buffer_text(&text));
}

static void read_head(int git, const char *dir, struct strlist *heads)
{
	auto_free char *path = path_join(dir, "HEAD");
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (safe_fs_read(git, path, UNDO_STATE_FILE_MAX, &text, &ignored) == 0)
		strlist_add(heads, buffer_text(&text));
}

static void read_heads(struct undo *undo)
{
	const char *own = undo->store->tree.own_git;
	struct undo_refs *refs = &undo->refs;
	auto_fd int git = undo->tx->roots[1] >= 0
				  ? safe_fs_open(undo->tx->roots[1], ".", O_PATH, 0)
				  : safe_fs_open(undo->tx->roots[0], ".git", O_PATH, 0);
	auto_fd int worktrees = safe_fs_open(git, "worktrees", O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = worktrees < 0 ? NULL : fd_list(worktrees);

	read_head(git, ".", *own ? &refs->other_heads : &refs->own_heads);
	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *dir = path_join("worktrees", entry->d_name);

		read_head(git, dir, text_equal(dir, own) ? &refs->own_heads : &refs->other_heads);
	}
}

static void add_earlier_head(struct undo *undo, const struct changeset *set)
{
	const struct change *change = changeset_find(set, undo->refs.head);
	auto_free char *text = change ? stored_text(undo, &change->old) : NULL;

	if (text)
		strlist_add(&undo->refs.own_heads, text);
}

void undo_refs_read(struct undo *undo)
{
	const struct work_tree *tree = &undo->store->tree;
	struct undo_refs *refs = &undo->refs;
	auto_free char *own = path_parent(tree->index);

	refs->git = xstrdup(tree->git_dir ? EXTERNAL_GIT : ".git");
	refs->head = path_join(own, "HEAD");
	read_heads(undo);
	add_earlier_head(undo, undo->reversed);
	add_earlier_head(undo, &undo->later);

	auto_free char *path = path_join(refs->git, "packed-refs");
	const struct change *packed = changeset_find(&undo->later, path);

	if (packed) {
		const struct change *first = changeset_find(undo->reversed, path) ?: packed;

		refs->packed_before = stored_text(undo, &first->old);
		refs->packed_now = stored_text(undo, &packed->new);
	}
}

void undo_refs_done(struct undo_refs *refs)
{
	free(refs->git);
	free(refs->head);
	strlist_done(&refs->own_heads);
	strlist_done(&refs->other_heads);
	free(refs->packed_before);
	free(refs->packed_now);
}

static bool is_checked_out(const struct strlist *heads, const char *ref)
{
	auto_free char *head = xasprintf("ref: %s\n", ref);

	return strlist_has(heads, head);
}

bool undo_refs_is_foreign(const struct undo *undo, const char *path)
{
	const char *own = undo->store->tree.own_git;
	const char *rest = skip_prefix(path + (*path == '/'), ".git/");

	if (!rest || (*own && path_within(rest, own)))
		return false;

	const char *ref = skip_prefix(rest, "logs/") ?: rest;

	return skip_prefix(rest, "worktrees/") || is_checked_out(&undo->refs.other_heads, ref) ||
	       (*own &&
		(text_ends_with(ref, "HEAD") || text_equal(ref, "index") ||
		 skip_prefix(ref, "rebase-")) &&
		!skip_prefix(ref, "refs/"));
}

/* The content that a loose file would have for the reference; NULL if it is not packed. */
static char *packed_value(const char *packed, const char *ref)
{
	auto_free char *suffix = xasprintf(" %s\n", ref);
	const char *end = packed ? strstr(packed, suffix) : NULL, *start = end;

	if (!end)
		return NULL;
	while (start > packed && start[-1] != '\n')
		start--;
	return xasprintf("%.*s\n", (int)(end - start), start);
}

/* `git gc` has packed the reference since. A loose file takes precedence, so one is written. */
static int plan_packed(struct undo *undo, const struct change *change, const char *ref,
		       struct error *err)
{
	auto_free char *now = packed_value(undo->refs.packed_now, ref);
	auto_free char *after = stored_text(undo, &change->new);
	auto_free char *before =
		stored_text(undo, &change->old) ?: packed_value(undo->refs.packed_before, ref);
	struct file_state loose = { .mode = change->new.mode };

	if (!now)
		return 0;
	if (text_equal(now, before))
		return 1;
	if (!text_equal(now, after)) {
		strlist_add(&undo->tx->conflicts, change->path);
	} else if (!before) {
		undo_leave(undo, change->path, "git has packed it since; delete it with git");
	} else {
		if (object_store_add(undo->store->objects, before, strlen(before), &loose.id, err) <
		    0)
			return -1;
		changeset_add(undo->plan, change->path, &(struct file_state){ 0 }, &loose);
		undo->moves_git = true;
	}
	return 1;
}

int undo_refs_plan(struct undo *undo, const struct change *change, const struct file_state *now,
		   struct error *err)
{
	const char *rest = path_within(change->path, undo->refs.git) ?: "";
	const char *ref = skip_prefix(rest, "logs/") ?: rest;
	bool is_state = path_kind_of(change->path, NULL) == PATH_GIT_STATE;

	if (!skip_prefix(ref, "refs/") || !S_ISREG(change->new.mode))
		return 0;
	/* Worktrees share their references, so a turn sees the others' branches and stashes too. */
	if (undo->refs.other_heads.count && json_get(undo->entry, "turn") && !undo->options->to &&
	    !is_checked_out(&undo->refs.own_heads, ref)) {
		if (is_state && now->mode)
			undo_leave(undo, change->path, "another worktree may have written it");
		return 1;
	}
	return is_state && !now->mode ? plan_packed(undo, change, ref, err) : 0;
}

/* Whether the branch is in packed-refs once the plan is written. */
static bool stays_packed(const struct undo *undo, const char *ref)
{
	auto_free char *path = path_join(undo->refs.git, "packed-refs");
	const struct change *planned = changeset_find(undo->plan, path);
	auto_free char *restored = planned ? stored_text(undo, &planned->new) : NULL;
	auto_buffer struct buffer now = { 0 };
	struct error ignored;

	if (!planned)
		safe_fs_read(undo->tx->roots[*path == '/'], path_within(path, EXTERNAL_GIT) ?: path,
			     PACKED_REFS_MAX, &now, &ignored);

	auto_free char *value = packed_value(restored ?: buffer_text(&now), ref);

	return value;
}

void undo_refs_describe(const struct undo *undo, cJSON *files)
{
	const char *git = undo->refs.git ?: "";
	cJSON *item;

	cJSON_ArrayForEach (item, files) {
		const char *ref = path_within(json_text(item, "path"), git + (*git == '/')) ?: "";

		if (skip_prefix(ref, "refs/") && text_equal(json_text(item, "kind"), "deleted") &&
		    stays_packed(undo, ref))
			json_put_text(item, "kind", "changed");
	}
}

/* Returning to a checkpoint can take the user's own commits off a branch. */
static void warn_of_move(const struct undo *undo, const struct change *change, const char *ref)
{
	auto_free char *commit = stored_text(undo, &change->old);

	if (commit)
		message_warning("the branch %s is at %.*s, and %s", skip_prefix(ref, "refs/heads/"),
				SHORT_COMMIT_LEN, commit,
				change->new.mode || stays_packed(undo, ref) ? "goes back"
									    : "is deleted");
}

void undo_refs_check(struct undo *undo)
{
	const char *head = undo->refs.head;
	bool switched = changeset_find(&undo->later, head) && !changeset_find(undo->reversed, head);

	changeset_each (change, undo->plan) {
		const char *ref = path_within(change->path, undo->refs.git) ?: "";
		const char *branch = skip_prefix(ref, "refs/heads/");

		if (branch && undo->options->to)
			warn_of_move(undo, change, ref);
		if (branch && switched && is_checked_out(&undo->refs.own_heads, ref)) {
			message_warning("the branch %s would change, and you have switched to or "
					"from it since; switch back first",
					branch);
			strlist_add(&undo->tx->conflicts, head);
			switched = false;
		}
	}
	/* A repository that holds later work cannot go. */
	changeset_each (change, &undo->later)
		if (S_ISREG(change->new.mode) &&
		    path_kind_of(change->path, NULL) == PATH_GIT_STATE &&
		    undo_created_repository(undo, change->path) &&
		    path_is_chosen(change->path, undo->options->paths) &&
		    !changeset_find(undo->reversed, change->path))
			strlist_add(&undo->tx->conflicts, change->path);
}
