/*
 * operation.h - what can be done to sessions and volumes, as functions for every front end.
 *
 * An operation prints nothing: it fills a result, which its caller formats. To add one, write an
 * `operation_fn` and add a row to `operations` in operation.c.
 */
#pragma once

#include "core/exec/subprocess.h"
#include "core/gc/volume_gc.h"
#include "core/registry/registry.h"
#include "core/settings/settings.h"

/* Borrows all its members. Each operation reads those that its declaration names. */
struct operation_args {
	const char *operation; /* a name in the table; not needed for a direct call */
	/* Only the name and id are read. A session that has the name but not the id is not found.
	 */
	struct records sessions;
	bool force, enter, internal, always, dry_run, spare_running, again, has_time;
	bool when_idle, any, markers, resolve;
	int64_t time_ms; /* counts only with `has_time` */
	const char *text, *rule, *choice, *kind, *branch, *turn, *to, *expected, *project, *name;
	/* Without `sessions`: a session as a person typed it, which may have been removed. */
	const char *wanted;
	size_t text_len;        /* only for a `text` that may hold NUL */
	struct strlist options; /* FIELD=VALUE, with the keys of the table in request.c */
	struct strlist keys, paths, hunks;

	/* These are not sent to another process. */
	int (*ask_trust)(struct settings *settings, struct error *err); /* see create.h */
	bool (*confirm)(const struct volume_info *volume);
};

/* A session, volume or file that was acted on. */
struct operation_item {
	char *name, *detail; /* `detail` may be NULL */
	int status;
	int64_t bytes;
};

/* All zeroes is empty. Its texts may come from a session or another machine. */
struct operation_result {
	int status;
	char *summary; /* one line, or NULL */
	struct operation_item *items;
	struct error *errors; /* of items that failed while the others went on */
	size_t item_count, error_count;
	struct strlist warnings, notices;
	struct buffer output;
	int64_t output_size; /* more than `output.len` if the output was truncated */
};

void operation_result_done(struct operation_result *result);

#define auto_operation_result __attribute__((cleanup(operation_result_done)))

/* Returns 0, or -1 with `err` set. `result` may hold something either way. */
typedef int operation_fn(const struct operation_args *args, struct operation_result *result,
			 struct error *err);

/* Starts a detached session from `options`, or an ended one again. One item. */
operation_fn operation_create, operation_start;
/* Stops all `sessions` in parallel, at once with `force`; `time_ms` is the grace. An item each. */
operation_fn operation_stop;
/*
 * `force` moves unapplied work to the trash and, unless `spare_running`, kills first. The `choice`
 * "save" saves that work as branches, and "purge" deletes it. An item each.
 */
operation_fn operation_remove;
/* Brings back the newest session in the trash that `text` names. Its name is the one item. */
operation_fn operation_restore;
/*
 * Waits `time_ms` until all `sessions`, or `any` one, have the state `kind`, or "exit", which sets
 * the result's `status`. An item for each that did.
 */
operation_fn operation_wait;
/* Types `text`, `keys` and `enter`; see send_input.h for `force` and `when_idle`. */
operation_fn operation_send;
/*
 * Gives the `choice` "approve", "always", "deny", "interrupt" or an option's number; after "deny",
 * `text` is the reason. With `expected`, a record's `question` in decimal, only to that question.
 */
operation_fn operation_answer;
/*
 * The `output` is the JSON array of `usage`, grouped by `kind`, from `time_ms` since 1970 on, for
 * the session `wanted` or for all.
 */
operation_fn operation_usage;
/* Sets the budget to `text`, which is dollars or "none". */
operation_fn operation_budget;
/* Applies the `choice` "once", "allow" or "deny" to `rule`; `internal`, `always`: net_client.h. */
operation_fn operation_decide;
/* Publishes `text`, which is [HOSTPORT:]PORT. */
operation_fn operation_publish;
/* Adds the host port `text`, and with `always` saves it; the `choice` "remove" takes it away. */
operation_fn operation_host_port;
/*
 * Takes the address `text` that the session asks to open, and publishes the port that it needs.
 * With `kind` "port", `text` is a port of the session. The one item's detail is the address to
 * open. With no `text` it is the newest; of several, unless `any`, the item is only to "confirm".
 * In place of `sessions`, `name` may be a session as a person typed it.
 */
operation_fn operation_address;
/* Waits until the host's port `text` is no longer published for a sign-in. */
operation_fn operation_sign_in_wait;
/* Clears the attention item of `kind` with this `text`, or with NULL all of that kind. */
operation_fn operation_dismiss;
/* The patch is the `output`. `kind` is NULL, "stat" or "binary"; `turn` and `paths` narrow it. */
operation_fn operation_diff;
/*
 * See apply.h for `branch`, `project`, `dry_run`, `again`, `force`, `markers`, `paths` and `hunks`;
 * `text` is the message of a branch's last commit. An item for each file.
 */
operation_fn operation_apply;
/* Applies the same way, and commits that on the project's branch, with the message `text`. */
operation_fn operation_commit;
/*
 * Makes the `branch`, pushes it and opens a pull request. With `dry_run`, the `output` is what it
 * would push, after a line that has the value for `expected`.
 */
operation_fn operation_pull_request;
/* Syncs each of `sessions`; with `resolve`, an agent is asked to resolve conflicts. An item each.
 */
operation_fn operation_sync;
/* Reads or changes what has been reviewed of a session's work; see review.c. */
operation_fn operation_review;
/* Runs `sandbox.check` and waits for it. The result's `status` is the check's. */
operation_fn operation_check;
/* Sends the output of the last check, which failed, to the agent. */
operation_fn operation_check_report;
/* The one item is the host path of its work tree. */
operation_fn operation_path;
/* A detached clone called `name`, of the checkpoint `to` or of now, with the prompt `text`. */
operation_fn operation_fork;
/* Gives it the `name`. */
operation_fn operation_rename;
/* Stops and starts all `sessions`. An item each. */
operation_fn operation_restart;
/*
 * See accept.h for `dry_run`, `force`, `expected` and `paths`. An item for each file. The `output`
 * is the patch; with `kind` "preview", after a line that has the value for `expected`.
 */
operation_fn operation_accept;
/* These four act on the work tree of the session or of `wanted`, else on the current project. */
/* The `output` is the JSON array of `checkpoint list`. */
operation_fn operation_checkpoint_list;
/* Takes one, with the note `text`. Its id is the one item. */
operation_fn operation_checkpoint_save;
/*
 * See undo.h for `to`, `expected`, `dry_run` and `paths`. An item for each file, and the `output`
 * is the result's `id`.
 */
operation_fn operation_undo, operation_redo;
/*
 * The `output` is {rows}: the session's own entries, newest first, each {id, time_ms, cause,
 * message, files, turn, counts, undone}. A turn in progress is {id, turn, open}.
 */
operation_fn operation_timeline;
/*
 * A dry run of an undo, of one with `to`, or with `kind` "redo" of a redo. An item for each file;
 * the first have the detail "conflict". The `output` is {title, expected}, with the counts {files,
 * conflicts}. A conflict is no failure, but leaves `expected` null.
 */
operation_fn operation_undo_preview;
/* The `output` is {volumes, bytes}: those of `cache list` with `title` and `used_ms`, by size. */
operation_fn operation_volumes;
/*
 * Removes old sessions, and volumes that are unused for `time_ms` or over the size limit; an orphan
 * only with `force` or if `confirm` agrees. An item each, also with `dry_run`.
 */
operation_fn operation_collect;
/* Removes the volume of `kind` that is named `text`. */
operation_fn operation_remove_volume;

/* The two steps of `operation_collect`, for a caller that selects volumes itself. */
void collect_volume(const struct volume_info *volume, const char *reason, bool dry_run,
		    struct operation_result *result);
void collect_finish(bool dry_run, struct operation_result *result);
/* Days as a `time_ms`, without overflow. */
int64_t collect_days_ms(int64_t days);

/* For operations: opens the only one of `sessions`. */
int operation_find_session(const struct operation_args *args, struct session *session,
			   struct error *err);
struct operation_item *operation_add_item(struct operation_result *result, const char *name);
/* An item for each file of `changeset_describe`, whose detail is the kind of change. */
void operation_add_files(struct operation_result *result, const cJSON *files);
/* From typed paths to paths in `project`. Outside the project, they are relative to its top. */
int operation_resolve_paths(const struct strlist *typed, const char *project, struct strlist *paths,
			    struct error *err);
/* The part of `operation_diff` that reads checkpoints. `options` are git's. ENOENT without any. */
int operation_diff_checkpoints(const struct operation_args *args, const struct strlist *options,
			       struct strlist *changed, struct operation_result *result,
			       struct error *err);
struct changes;
/* What a diff or an apply leaves out, and the changed paths that the host may execute. */
void operation_add_warnings(const struct changes *changes, struct operation_result *result);
/* Also sets the status. */
void operation_add_error(struct operation_result *result, const struct error *err);

/* NULL for a name that is not in the table. */
operation_fn *operation_named(const char *name);
/* Runs the operation that a `struct operation_args` names. The output goes to stdout. */
subprocess_fn operation_run;
/* Makes one result of all that such a subprocess left. Lines on its stderr become notices. */
void operation_take_result(struct subprocess_result *child, struct operation_result *result);
/* Runs such a subprocess and waits for it. A launch needs one: it leaves state in its process. */
void operation_in_child(subprocess_fn *run, const void *argument, struct operation_result *result);

/* As JSON, for another machine. `args` then borrows from `json`, and needs `_done`. */
void operation_put_args(cJSON *json, const struct operation_args *args);
void operation_get_args(const cJSON *json, struct operation_args *args);
void operation_args_done(struct operation_args *args);
/* Without the output. Long lists are truncated, and a notice says so. `json` is untrusted. */
void operation_put_result(cJSON *json, const struct operation_result *result);
void operation_get_result(const cJSON *json, struct operation_result *result);
