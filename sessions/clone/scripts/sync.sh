# shellcheck shell=bash
# sync.sh DEPENDENCIES HIDDEN... - stage the files that put a clone's work on top of its project.
#
# DEPENDENCIES is as for create.sh. The paths HIDDEN match --hide now, and did not at first.
# The work tree is merged as a whole, so its conflicts are found once. The commits are then made again
# on the project's commit. The clone is read-only here: sync.c moves the staged files into it, git's
# own among them, and saves the state that this reports.
# shellcheck source=sessions/clone/scripts/merge.sh
source "${0%/*}/merge.sh"

own=$CLONE/.git CONVERT=$SCRATCH/convert dependencies=$1 newly_hidden=("${@:2}")
LANDED_MAX=100

check_clone() {
	local name

	[[ ${RAW:-} ]] || refuse "agenttop's first release made its clone" "apply its work, and start another session"
	[[ ! -d $own/reftable ]] || refuse "its clone keeps references in the reftable format" "apply its work with --branch"
	for name in rebase-merge:rebase rebase-apply:rebase MERGE_HEAD:merge CHERRY_PICK_HEAD:cherry-pick REVERT_HEAD:revert; do
		[[ ! -e $own/${name%:*} ]] || refuse "a git ${name#*:} is under way in its clone" "finish or abort it there first"
	done
	[[ -z $(clone_git ls-files --unmerged) ]] ||
		refuse "git's index has unmerged files in its clone" "resolve them there, and 'git add' them"
}

# Sets `ours` to the project's bytes, at every path. Where the session has a file that the project
# ignores, such as .env, the project's stays out: only an `apply` compares the two.
read_project() {
	local unignored

	project_prepare
	printf '%s\n' "${dependencies// //$'\n'}/" >>/tmp/git/info/exclude
	mv /tmp/forced /tmp/ignorable
	: >/tmp/forced
	unignored=$(tree_snapshot)
	mv /tmp/ignorable /tmp/forced
	ours=$(tree_snapshot)
	differing "$unignored" "$ours" >/tmp/ignored
	! may_convert "$ours" ||
		ours=$({ differing "$BEFORE" "$ours" && differing "$BEFORE" "$theirs"; } | project_reread "$ours")
	ours=$(list_hidden "$ours" "$WORK" | pick "$ours" "$WORK")
	HIDDEN=("${newly_hidden[@]}")
	list_hidden "$ours" "$RECEIVED" >/tmp/newly-hidden
	ours=$(sort -u /tmp/newly-hidden /tmp/ignored | pick "$ours" "$RECEIVED")
	# What a sparse checkout leaves out is not written.
	project_absent | comm -12 - <(git diff-tree -r --name-only --diff-filter=A "$WORK" "$ours" | sort) |
		sort -u - /tmp/absent <(comm -23 /tmp/newly-hidden <(differing "$EMPTY" "$WORK")) >/tmp/unwritten
}

# The clone gets the project's version of these files, so afterwards only `undo` has the session's.
note_edited() {
	comm -23 /tmp/edited /tmp/dropped | comm -12 - <(differing "$EMPTY" "$RECEIVED") >/tmp/superseded
	[[ -s /tmp/superseded ]] || return 0
	report_list replaced "$RECEIVED" </tmp/superseded
	EDITED=$(pick "${EDITED:-$EMPTY}" "$RECEIVED" </tmp/superseded)
}

# Markers that reached the clone would count as the session's work.
refuse_marked() {
	local path

	[[ $MARKED ]] || return 0
	path=$(list_marked "$RECEIVED" "$ours" | comm -12 - <(differing "$EMPTY" "$MARKED") | sed -n 1p)
	[[ -z $path ]] ||
		refuse "the project's $path still has the markers of 'apply --markers'" "resolve or revert that file first"
}

# Sets `base` for the merge, and `before` to the next BEFORE. Applied work that the project has
# dropped, and has in no commit, stays in the clone and is unapplied again.
weigh_applied() {
	local merged

	base=$RECEIVED before=$ours
	[[ ! -s /tmp/lost ]] || base=$(pick "$base" "$RAW_START" </tmp/lost)
	differing "$BEFORE" "$RECEIVED" >/tmp/applied
	[[ -s /tmp/applied ]] || return 0
	git rev-list --objects --no-object-names --missing=allow-any "${head:-$EMPTY}" ${START:+"^$START"} >/tmp/committed
	git diff-tree -r "$BEFORE" "$RECEIVED" | cut -d' ' -f4- | { grep -vFf /tmp/committed || true; } | cut -f2 |
		sort >/tmp/uncommitted
	list_moved "$RECEIVED" "$ours" >/tmp/renamed
	merge "$BEFORE" "$ours" "$RECEIVED"
	differing "$ours" "$merged" | sort -u - /tmp/conflicts /tmp/renamed | comm -12 - /tmp/uncommitted >/tmp/edited
	merge "$RECEIVED" "$ours" "$BEFORE"
	{
		comm -12 /tmp/uncommitted /tmp/conflicts | filter_reverted "$BEFORE" "$RECEIVED" "$ours"
		comm -23 /tmp/uncommitted <(differing "$ours" "$merged") | comm -23 - /tmp/conflicts | comm -23 - /tmp/renamed
		alike "$MARKED" "$ours"
	} | sort -u >/tmp/dropped
	note_edited
	comm -23 /tmp/applied /tmp/dropped >/tmp/held
	before=$(differing "$raw_head" "$ours" | comm -12 - /tmp/held | pick "$ours" "$(settle "$raw_head")")
	[[ -z $head || -z $(differing "$before" "$(settle "$BEFORE")" | comm -12 - /tmp/held) ]] ||
		LANDED=$(cut -d' ' -f-$LANDED_MAX <<<"$head:$BEFORE:$RECEIVED${LANDED:+ $LANDED}")
	report_differing reverted "$base" "$(pick "$base" "$BEFORE" </tmp/dropped)"
	base=$(pick "$base" "$BEFORE" </tmp/dropped)
}

# Lists the paths that differ in the folders of which the session has private copies.
list_private() {
	local folders

	mapfile -t folders < <(printf %s "${CLONE_COPIES:-}")
	((${#folders[@]} == 0)) || differing "$1" "$2" "${folders[@]/#/:(literal)}"
}

# Sets `merged` to the next work tree, and `conflicted` to the next CONFLICTED. Where a conflict can
# have no markers, the session's file stays.
merge_trees() {
	list_unresolved "$WORK" >/tmp/unmarked
	: >/tmp/with-markers
	merge_work "$base"
	if [[ -s /tmp/conflicts ]]; then
		SIDES='session project' merge "$base" "$theirs" "$ours"
		report_each conflict < <(git diff-tree -r -z --name-only "$EMPTY" "$(conflicting | pick "$EMPTY" "$merged")")
		# A private copy gets the project's change later, and only if it merges.
		merged=$(list_private "$theirs" "$merged" | comm -12 - /tmp/conflicts | pick "$merged" "$theirs")
		list_marked "$theirs" "$merged" >/tmp/with-markers
		conflicting >>/tmp/unmarked
	fi
	conflicted=$(sort -u /tmp/unmarked | comm -23 - /tmp/with-markers | pick "$EMPTY" "$merged")
	report_differing unresolved "$EMPTY" "$conflicted"
}

# A private copy is mounted over its folder, and takes the project's changes from there.
stage_work_tree() {
	local written

	written=$(list_private "$WORK" "$merged" | sort -u - /tmp/unwritten | pick "$merged" "$WORK")
	stage_files "$WORK" "$written" clone
	report_changes "$WORK" "$written"
	written=$(list_private "$BASE" "$ours" | pick "$BASE" "$ours")
	[[ $written != "$BASE" ]] || return 0
	stage_files "$BASE" "$written" clone
	report_differing placed "$BASE" "$written"
}

# For filter_versions: whether a line that the user had added is gone.
partly_lost() { [[ $(comm -13 <(sort -u /tmp/version.{old,new}) <(sort -u /tmp/version.mine) | wc -c) != 0 ]]; }

# Lists the files in which the clone began with uncommitted work of the user's that the project no
# longer has. A commit of such a file may include that work.
list_discarded() {
	local merged

	differing "$RAW_START" "$BEFORE" >/tmp/users
	[[ -s /tmp/users ]] || return 0
	merge "$RAW_START^{tree}" "$ours" "$BEFORE"
	committed=$RAW_START MINE=$BEFORE filter_versions partly_lost "$ours" </tmp/conflicts >/tmp/rewritten
	differing "$ours" "$merged" | comm -23 - /tmp/conflicts | sort -u - /tmp/rewritten | comm -12 - /tmp/users
}

# recommit COMMIT TREE PARENT: prints a commit with COMMIT's author, date and message.
recommit() {
	{
		printf 'tree %s\nparent %s\n' "$2" "$3"
		git cat-file commit "$1" | sed -n '1,/^$/{/^author /p}'
		echo "committer $(git var GIT_COMMITTER_IDENT)"
		git cat-file commit "$1" | sed '1,/^$/{/^\(encoding .*\)\?$/!d}'
	} | git hash-object -w -t commit --stdin
}

# Sets `tip` to the session's commits on top of `head`. As in a rebase, merges go, and so do commits
# that the project has. A file that conflicts is left out of a commit, so that none has markers,
# and so is one of /tmp/discarded.
replay_commits() {
	local id parent tree old merged applied=yes taken=''

	tip=$head
	[[ $TIP ]] || return 0
	git rev-list --reverse --topo-order --no-merges --parents "$TIP" "^$head" ${START:+"^$START"} >/tmp/commits
	cut -d' ' -f1 /tmp/commits | git diff-tree --stdin -r --root --no-commit-id --name-only | sort -u |
		comm -12 - /tmp/discarded >/tmp/withdrawn
	if [[ $START == "$head" && ! -s /tmp/withdrawn ]] && git merge-base --is-ancestor "$head" "$TIP"; then
		tip=$TIP
		return 0
	fi
	sed 's/^/^/' $KNOWN | git rev-list --ignore-missing --stdin "$TIP" >/tmp/unapplied
	project_summaries >/tmp/landed
	: >/tmp/left-out
	while read -r -u3 id parent; do
		! grep -qxF "$id" /tmp/unapplied || applied=
		[[ -z $applied ]] || ! grep -qxF -- "$(git log -1 --format="$SUMMARY" "$id")" /tmp/landed || continue
		old=$(git rev-parse "$tip^{tree}")
		merge "${parent:-$EMPTY}^{tree}" "$old" "$id^{tree}"
		tree=$(settle "$old")
		[[ ! -s /tmp/withdrawn ]] || tree=$(pick "$tree" "$old" </tmp/withdrawn)
		[[ $applied ]] || cat /tmp/conflicts >>/tmp/left-out
		if [[ $tree == "$old" && ($applied || ! -s /tmp/conflicts) ]]; then
			git diff-tree -r --quiet "${parent:-$EMPTY}" "$id" || continue
		fi
		tip=$(recommit "$id" "$tree" "$tip")
		[[ -z $applied ]] || taken=$tip
	done 3</tmp/commits
	TIPS+=${taken:+ $taken}
	while read -r id; do
		report warning "its commits may have work of yours in $id that you have since dropped, so their changes to that file are now uncommitted"
	done </tmp/withdrawn
	sort -u /tmp/left-out | comm -23 - /tmp/withdrawn | while read -r id; do
		report warning "its commits conflict in $id, so their changes to that file are now uncommitted"
	done
}

# stage_git_file PATH: reads the new content of a file in the clone's git directory.
stage_git_file() {
	mkdir -p "$(dirname "$STAGE/.git/$1")"
	cat >"$STAGE/.git/$1"
	report placed ".git/$1"
}

index_git() { GIT_INDEX_FILE=/tmp/index git -C $CLONE --work-tree=. "$@"; }

# What was staged stays staged. Sets `old_index` and `new_index` to the trees.
stage_index() {
	local merged

	copy_files /tmp/git /tmp/view/sharedindex.*
	copy_files /tmp /tmp/view/index
	index_git ls-files -v >/tmp/entries
	old_index=$(index_git write-tree --missing-ok)
	merge "${TIP:-$EMPTY}^{tree}" "$old_index" "$tip^{tree}"
	new_index=$(pick "$(settle "$old_index")" "$tip" </tmp/discarded)
	{
		git diff-tree -r "$old_index" "$new_index" | cut -d' ' -f2,4- | sed 's/ .\t/\t/'
		# As in a new clone, a file with uncommitted work of the user's has no time: see `overwritten`.
		git ls-tree -r "$(differing "$raw_head" "$ours" | pick "$EMPTY" "$new_index")"
	} | index_git update-index --index-info
	sed 's/^/S /' /tmp/unwritten | cat /tmp/entries - | restore_bits index_git
	stage_git_file index </tmp/index
}

stage_objects() {
	local name file

	mkdir $SCRATCH/outgoing
	name=$(printf '%s\n' "$tip" "$new_index" "^$old_index" ${TIP:+"^$TIP"} | pack_revisions git |
		git index-pack --stdin $SCRATCH/outgoing/new.pack | cut -f2)
	! is_partial || : >$SCRATCH/outgoing/new.promisor
	for file in "$SCRATCH"/outgoing/new.*; do
		[[ -e $own/objects/pack/pack-$name.${file##*.} ]] || stage_git_file "objects/pack/pack-$name.${file##*.}" <"$file"
	done
}

# stage_reference NAME OLD NEW: the reflog keeps the old commits.
stage_reference() {
	[[ $2 != "$3" ]] || return 0
	[[ $1 == HEAD && $branch ]] || stage_git_file "$1" <<<"$3"
	{
		[[ ! -f $own/logs/$1 || -L $own/logs/$1 ]] || cat "$own/logs/$1"
		printf '%s %s %s\tagenttop sync\n' "${2:-${3//?/0}}" "$3" "$(git var GIT_COMMITTER_IDENT)"
	} >/tmp/reflog
	stage_git_file "logs/$1" </tmp/reflog
}

# The clone's copy of the project's branch moves too, if it is not checked out and has no commit of its own.
stage_references() {
	local branch name old

	branch=$(clone_git symbolic-ref -q HEAD) || branch=
	[[ -z $branch || $branch == refs/heads/* ]] || refuse "its clone's HEAD is not a branch" "check one out there"
	stage_reference HEAD "$TIP" "$tip"
	[[ -z $branch ]] || stage_reference "$branch" "$TIP" "$tip"
	if name=$(project_git symbolic-ref -q HEAD) && [[ $name != "$branch" && ! -d $own/worktrees ]] &&
		old=$(clone_git rev-parse -q --verify "$name") && git merge-base --is-ancestor "$old" "$head"; then
		stage_reference "$name" "$old" "$head"
	fi
}

stage_repository() {
	local tip old_index new_index

	GIT_ALTERNATE_OBJECT_DIRECTORIES+=:$own/objects
	list_discarded >/tmp/discarded
	replay_commits
	stage_index
	[[ $tip == "$TIP" ]] || stage_objects
	stage_references
}

state_open_to_write
clone_read
check_clone
if [[ $SYNC ]] && list_marked "$RECEIVED" "$WORK" | grep . >/tmp/unresolved; then
	report_list marked "$WORK" </tmp/unresolved
	list_unresolved "$WORK" | report_list unresolved "$WORK"
	exit 0
fi
keep_users_work ''
report_differing kept "$WORK" "$theirs"
use_scratch_objects
for file in $COMMON/shallow /tmp/view/shallow; do [[ ! -f $file ]] || cat "$file" >>/tmp/git/shallow; done
head=$(project_git rev-parse -q --verify HEAD) || head=
[[ $head || -z $START ]] || refuse "the project's branch has no commit" "commit there, or check out another branch"
raw_head=$(raw_commit "${head:-$EMPTY}")
read_project
refuse_marked
weigh_applied
merge_trees
[[ $head != "$START" || $ours != "$BASE" || $merged != "$WORK" || -s /tmp/dropped ]] || exit 0

added=$(git diff-tree -r --name-only --diff-filter=A "$ours" "$merged" | sort | pick "$EMPTY" "$merged")
printf '%s\n' ${head:+"$head"} "$raw_head" "$ours" "$before" "$conflicted" "$added" ${EDITED:+"$EDITED"} "^$BASE" ${START:+"^$START"} | keep_objects
stage_work_tree
[[ -z $head || ! -f $own/HEAD ]] || stage_repository
report branch "$(project_git symbolic-ref -q --short HEAD || echo "${head:0:12}")"
[[ -z $head ]] || report behind "$(git rev-list --count "$head" ${START:+"^$START"})"
[[ $FIRST ]] && git merge-base --is-ancestor "$FIRST" "$head" || FIRST=$head
earlier=$START
# shellcheck disable=SC2034 # for state_print
{
	START=$head RAW_START=$raw_head RAW_STAGED=$raw_head INDEXED="${head:-$EMPTY}^{tree}" STORED_BASE=''
	BASE=$ours APPLIED=$ours RECEIVED=$ours MINE=$ours BEFORE=$before SAVED=none MARKED='' CONFLICTED=$conflicted
	ADDED=$added MOVED=yes SYNC=$(git hash-object $STATE/state) WORK=$merged
}
report state "$(state_print "$earlier")"$'\n'
report_unapplied
