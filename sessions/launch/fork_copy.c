/*
 * fork_copy.c - copy a session's clone, home and conversation for its fork.
 *
 * The source may be running, and may swap a folder for a link at any moment. So all that it can
 * write is copied in a one-shot sandbox, which has only the two folders.
 */
#include "sessions/launch/fork_copy.h"

#include <stdio.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/exec/host_command.h"
#include "core/storage/volume.h"
#include "sessions/checkpoint/checkpoint.h"
#include "sessions/clone/cargo_home.h"
#include "sessions/clone/clone.h"
#include "sessions/conversation/conversation_log.h"
#include "sessions/plan/oneshot.h"
#include "sessions/profiles/login_volume.h"

#define FROM PLAN_OWN_DIR "/from"
#define TO PLAN_OWN_DIR "/to"
#define STATE_FILE "clone/" CLONE_APPLY_STATE "/state"
#define STATE_MAX ((size_t)1 << 20)

/* Its arguments are globs. A file that a running source deletes meanwhile is no error. */
static const char copy_script[] =
	"cd " FROM " || exit; IFS=\n"
	"for glob; do for path in $glob; do\n"
	"	case $path in clone/" CLONE_OBJECTS "|clone/" CLONE_LFS ") continue; esac\n"
	"	LC_ALL=C cp -a --parents --reflink=auto -- \"$path\" " TO "\n"
	"done; done 2>&1 | grep -v 'No such file or directory$' >&2 && exit 1\n"
	"rm -f " TO "/clone/" CLONE_TREE "/.git/index.lock";

static int fail_copy(const struct buffer *messages, struct error *err)
{
	const char *text = buffer_text(messages);

	return fail(err, 0, "copy its files: %.*s", (int)strcspn(text, "\n"), text);
}

static int copy_globs(const char *from, const char *to, const struct strlist *globs,
		      struct error *err)
{
	auto_oneshot struct oneshot copy;

	oneshot_init(&copy);
	copy.doing = "copying the session";
	strlist_split(&copy.request.command, "/bin/sh -c", " ");
	strlist_add(&copy.request.command, copy_script);
	strlist_add(&copy.request.command, "sh");
	strlist_extend(&copy.request.command, globs);
	policy_mount(&copy.policy, MOUNT_STORAGE, from, FROM, false);
	policy_mount(&copy.policy, MOUNT_STORAGE, to, TO, true);
	if (oneshot_run(&copy, err) < 0)
		return -1;
	return copy.status ? fail_copy(&copy.err, err) : 0;
}

/* No session can write these, and a hard link cannot cross the sandbox's mounts. */
static int link_store(const char *from, const char *to, const char *part, struct error *err)
{
	auto_free char *old = xasprintf("%s/clone/%s", from, part), *into = path_join(to, "clone");
	struct host_command link = { .argv = (const char *[]){ "cp", "-al", old, into, NULL } };
	auto_subprocess_result struct subprocess_result result = { 0 };

	if (access(old, F_OK) < 0)
		return 0;
	if (host_command_run(&link, &result, err) < 0)
		return -1;
	return result.status ? fail_copy(&result.err, err) : 0;
}

static int copy_clone(const char *from, const char *to, struct error *err)
{
	auto_strlist struct strlist globs = { 0 };

	strlist_split(&globs, "clone/* private private.base " CONVERSATION_DIR, " ");
	if (copy_globs(from, to, &globs, err) < 0 || link_store(from, to, CLONE_OBJECTS, err) < 0)
		return -1;
	return link_store(from, to, CLONE_LFS, err);
}

/* Its own folder, and in a folder of the whole project the files that are named by its id. */
static void list_conversation(const struct policy *policy, const struct agent_options *agent,
			      struct strlist *globs)
{
	auto_free char *folder = login_conversation_folder(policy);
	const char *id = *agent->resumed_id ? agent->resumed_id : agent->conversation;
	auto_strlist struct strlist patterns = { 0 };

	if (folder)
		strlist_add(globs, path_within(folder, policy->home));
	split_each (key, "files subagent_files", " ")
		json_strings(json_get(policy->profile, "conversation"), key, &patterns);
	strlist_each (pattern, &patterns) {
		const char *path = skip_prefix(pattern, "{home}/");
		const char *mark = path && id ? strstr(path, "{id}") : NULL;
		auto_free char *glob =
			mark ? xasprintf("%.*s%s*", (int)(mark - path), path, id) : NULL;

		if (glob)
			strlist_add_once(globs, glob);
	}
}

static int copy_conversation(const struct launch *made, const struct request *source,
			     struct error *err)
{
	const struct policy *policy = &made->policy;
	auto_free char *key = volume_key(source->first_project ?: source->project, source->user);
	auto_free char *sub = path_join("homes", key), *home = volume_path(STORAGE_DATA, sub);
	auto_free char *from = symlinks_resolve_new(home);
	auto_strlist struct strlist globs = { 0 };
	const struct mount *mount = mount_list_at(&policy->mounts, policy->home);

	if (!policy->profile || !mount || mount->origin != MOUNT_STORAGE || access(from, F_OK) < 0)
		return 0;
	list_conversation(policy, &source->agent, &globs);
	return copy_globs(from, mount->host, &globs, err);
}

/* The first half of an ordinary start makes the clone and its home. */
static int clone_project(struct launch *fork, const struct launch *source, struct error *err)
{
	auto_launch struct launch made = LAUNCH_INIT;

	request_copy(&made.request, &fork->request);
	if (launch_prepare(&made, err) < 0 || copy_conversation(&made, &source->request, err) < 0)
		return -1;

	auto_free char *temp = clone_path(&made.request, "");

	cargo_home_fill(&made.policy);
	if (renameat(AT_FDCWD, temp, fork->session.dir, "clone") < 0)
		return fail(err, errno, "move the clone into its session");
	strlist_done(&fork->request.hide);
	strlist_done(&fork->request.protect);
	strlist_extend(&fork->request.hide, &made.request.hide);
	strlist_extend(&fork->request.protect, &made.request.protect);
	return 0;
}

static bool is_hidden(const struct request *request, const char *path)
{
	auto_free char *host = path_join(request->project, path);

	strlist_each (hidden, &request->hide)
		if (path_within(host, hidden))
			return true;
	return false;
}

/* Of a shared checkout's checkpoint, a clone takes only the files that a new clone would. */
static bool goes_back(const struct change *change, const struct request *fork, bool of_clone)
{
	const char *in_git = path_in_git(change->path);
	uint32_t flags = change->old.mode | change->new.mode;

	if (flags & FILE_SKIPPED)
		return false;
	if (!of_clone)
		return !in_git && !(flags & FILE_IGNORED) && !is_hidden(fork, change->path);
	if (in_git && text_matches_any(in_git, "config hooks hooks/* objects/info*", 0))
		return false;
	return path_kind_of(change->path, NULL) != PATH_GIT_OBJECT || !change->old.mode;
}

/*
 * A sync since the checkpoint has moved the clone's base. And the fork has applied nothing: if it
 * kept that part of the state, it would take back what the source has applied since. See common.sh.
 */
static int restore_state(const struct checkpoints *store, const cJSON *entry, int dir,
			 struct error *err)
{
	auto_buffer struct buffer state = { 0 };
	const cJSON *later = entry;

	while (later && !(json_text(later, "state_old") &&
			  text_equal(json_text(later, "clone"), json_text(entry, "clone"))))
		later = later->next;
	if (later)
		buffer_add_text(&state, json_text(later, "state_old"));
	else if (file_read(dir, STATE_FILE, STATE_MAX, &state, err) < 0)
		return -1;
	/* The first release wrote only one line. */
	if (strchr(buffer_text(&state), '\n') == strrchr(buffer_text(&state), '\n'))
		buffer_add_byte(&state, '\n');
	buffer_add_text(&state, "MARKED=\nUNDONE=yes\n");
	return file_replace(dir, STATE_FILE, state.data, state.len, 0600, err);
}

static int go_back(struct launch *fork, const struct launch *source, const char *id,
		   struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	auto_transaction struct transaction tx = TRANSACTION_INIT;
	auto_changeset struct changeset set = { 0 };
	bool of_clone = source->request.clone;
	struct object_id tree;

	if (checkpoints_open_session(&store, &fork->session.record, err) < 0 ||
	    checkpoints_scan(&store, err) < 0)
		return -1;

	const cJSON *entry = checkpoint_with_id(&store, id);

	if (!object_id_parse(json_text(entry, "tree"), &tree))
		return fail(err, 0, "checkpoint %s holds no files of this work tree", id);
	if (changeset_diff(&set, store.objects, &store.scan.tree, &tree, err) < 0)
		return -1;
	changeset_each (change, &set)
		if (!goes_back(change, &fork->request, of_clone))
			change->new = change->old;
	changeset_sort(&set);
	if (transaction_open(&tx, &store.tree, err) < 0)
		return -1;
	transaction_add_directories(&tx, &set, false);
	if (transaction_begin(&tx, &store.tree, err) < 0 ||
	    transaction_commit(&tx, store.objects, &set, err) < 0)
		return fail_while(err, "return to checkpoint %s", id);
	return of_clone ? restore_state(&store, entry, fork->session.dir, err) : 0;
}

int fork_copy(struct launch *fork, const struct launch *source, const char *checkpoint,
	      struct error *err)
{
	auto_free char *from = registry_real_path(source->session.record.name);
	auto_free char *to = registry_real_path(fork->session.record.name);
	struct strlist log = { (char *[]){ CONVERSATION_DIR, NULL }, 1 };

	if (source->request.clone
		    ? copy_clone(from, to, err) < 0
		    : clone_project(fork, source, err) < 0 || copy_globs(from, to, &log, err) < 0)
		return -1;
	return checkpoint ? go_back(fork, source, checkpoint, err) : 0;
}
