# shellcheck shell=bash
# merge.sh - merge a clone's work with its project: what apply.sh, sync.sh and forecast.sh share.
#
# `ours` is the project's work tree, and `theirs` the clone's.
# shellcheck source=sessions/clone/scripts/common.sh
source "${0%/*}/common.sh"

STAGE=/.agenttop/stage SCRATCH=/.agenttop/scratch

store_files() { stream_files "$1"; }

# Prints the tree of a commit or index, with the files of its submodules as the clone got them.
flattened() {
	local paths

	mapfile -td '' paths < <(git diff-tree -r -z "$1" "$BASE" | sed -zn '/^:160000/{n;s/^/:(literal)/p;d};n')
	if ((${#paths[@]})); then differing "$1" "$BASE" "${paths[@]}"; fi | pick "$1" "$BASE"
}

# restore_dropped COMMITTED: merges the user's changes to that tree into `theirs` once more. That
# changes nothing where the clone still has them. A conflict is a line that the clone has rewritten.
restore_dropped() {
	local restored

	merge "$1" "$MINE" "$theirs"
	# A file that the clone only moved is not brought back.
	git diff-tree -r --diff-filter=A "$MINE" "$merged" | cut -d' ' -f4 |
		sed "/$(git hash-object /dev/null)/d; s/\$/ A/" >/tmp/moved
	restored=$(git diff-tree -r "$theirs" "$merged" | { grep -vFf /tmp/moved || true; } | cut -f2 | sort |
		comm -12 - /tmp/new | comm -23 - /tmp/conflicts | pick "$theirs" "$merged")
	theirs=$(pick "$restored" "$theirs" </tmp/conflicts)
}

# Filters a list to the paths that git may have overwritten in the clone: all after a reset, a stash
# or the loss of other work of the user's, and else those that it has checked out, which gave their
# index entries a time.
overwritten() {
	local log=$CLONE/.git/logs/HEAD

	if [[ -f $log ]] && grep -qaP '\treset: ' $log || [[ $theirs != "$WORK" ]] ||
		clone_git rev-parse -q --verify refs/stash | grep -qvxFf $KNOWN; then
		cat
	else
		comm -12 - <(clone_git ls-files --debug | paste - - - - - - | grep -v 'ctime: 0:0' | cut -f1 | sort) |
			comm -23 - <(clone_git diff-index --cached --name-only "$indexed" | sort)
	fi
}

content_of() { [[ $1 != *[^0]* ]] || git cat-file blob "$1"; }

# filter_versions TEST TREE: filters a list to the files that pass TEST, which reads /tmp/version.*:
# `old` as committed, `mine` with the user's work, and `new` as in TREE.
filter_versions() {
	local path old mine new

	join -t$'\t' - <(git diff-tree -r "$committed" "$MINE" | sed -E 's/\S+ \S+ (\S+) (\S+) .\t(.*)/\3\t\1\t\2/' | sort) |
		join -t$'\t' - <(git diff-tree -r "$MINE" "$2" | sed -E 's/(\S+ ){3}(\S+) .\t(.*)/\3\t\2/' | sort) |
		while IFS=$'\t' read -r path old mine new; do
			content_of "$old" >/tmp/version.old
			content_of "$mine" >/tmp/version.mine
			content_of "$new" >/tmp/version.new
			! "$1" || echo "$path"
		done
}

# Whether most of the lines that the user had added are gone.
mostly_lost() {
	comm -13 <(sort -u /tmp/version.old) <(sort -u /tmp/version.mine) >/tmp/lines
	(($(comm -12 /tmp/lines <(sort -u /tmp/version.new) | wc -l) * 2 <= $(wc -l </tmp/lines)))
}

# Whether a change of the user's, apart from those that conflict, is back at the committed text.
partly_dropped() {
	local before

	before=$(git hash-object /tmp/version.new)
	git merge-file -q --ours /tmp/version.{new,old,mine} && [[ $(git hash-object /tmp/version.new) != "$before" ]]
}

# Lists in /tmp/lost the files in which the clone is known to have dropped the user's work before it
# edited them, and in /tmp/replaced those in which that cannot be told from an edit.
sort_rewritten() {
	filter_versions mostly_lost "$WORK" </tmp/rewritten >/tmp/mostly
	filter_versions partly_dropped "$WORK" </tmp/rewritten >/tmp/partly
	overwritten </tmp/mostly | sort -u - /tmp/partly >/tmp/lost
	comm -23 /tmp/mostly /tmp/lost | comm -23 - <(filter_versions mostly_lost "$RECEIVED" </tmp/mostly) >/tmp/replaced
}

# keep_users_work FLAGS: the clone began with the user's uncommitted work, which a reset, clean or stash
# there drops. Sets `theirs` to WORK with that work, and lists in /tmp/lost the files where it conflicts.
keep_users_work() {
	local committed=$RAW_START staged indexed

	theirs=$WORK
	: >/tmp/lost
	differing "$committed" "$MINE" >/tmp/mine
	[[ -s /tmp/mine ]] || return 0
	differing "$RECEIVED" "$WORK" >/tmp/new
	[[ -n $(comm -12 /tmp/mine /tmp/new) ]] || return 0
	committed=$(flattened "$committed")
	staged=$(flattened "$RAW_STAGED")
	indexed=$committed
	[[ -z $INDEXED ]] || indexed=$(flattened "$INDEXED")
	[[ $staged == "$committed" ]] || restore_dropped "$staged"
	restore_dropped "$committed"
	comm -12 /tmp/conflicts /tmp/new >/tmp/rewritten
	[[ ! -s /tmp/rewritten ]] || sort_rewritten
	if [[ $1 == *force* ]]; then
		MINE=$(differing "$WORK" "$theirs" | sort -u - /tmp/lost | pick "$MINE" "$committed")
		theirs=$WORK
		: >/tmp/lost
	fi
}

# Opens the project's work tree. Its snapshot then has the session's files, even if it ignores them.
project_prepare() {
	project_open
	tree_flatten
	{
		git diff-tree -r -z --name-only "$RECEIVED" "$theirs"
		git diff-tree -r -z --name-only --diff-filter=A "$BEFORE" "$RECEIVED"
	} | tree_force
}

# Files that conflict as bytes may merge as git stores them: in UTF-8, with LF and a bare $Id$.
# A filter may remove part of a file, so its files are left as they are.
merge_converted() {
	local tree sides=()

	convert_open "${START:-$EMPTY}" "$ours"
	[[ $RULES ]] || return 0
	merge "$1" "$ours" "$theirs"
	comm -23 /tmp/conflicts <(list_filtered '' </tmp/conflicts) >/tmp/recoded
	for tree in "$1" "$ours" "$theirs"; do
		convert clean "$tree" /tmp/recoded
		sides+=("$converted")
	done
	merge "${sides[@]}" -z
	[[ -s /tmp/conflicts ]] || convert smudge "$merged" /tmp/recoded
	merged=$converted
	[[ -z ${unconverted:-} ]] || merge "$1" "$ours" "$theirs" -z
}

# merge_work BASE: merges `theirs` into `ours`. The paths in /tmp/conflicts end in NUL.
merge_work() {
	merge "$1" "$ours" "$theirs" -z
	[[ ! -s /tmp/conflicts ]] || merge_converted "$1"
}

# stage_files FROM TO WHERE: writes the files that TO adds or changes to the staging folder.
stage_files() {
	local -x GIT_INDEX_FILE=/tmp/staged

	{
		git read-tree "$2" &&
			git diff-tree -r -z --name-only --diff-filter=d "$1" "$2" |
			tree_git checkout-index -z --prefix=$STAGE/ --stdin
	} 2>/tmp/why ||
		refuse "cannot write in the $3: $(sed -n '$s/.*: //p' /tmp/why)" \
			"nothing was changed; it needs room for a copy of each changed file"
}

# Opens the apply state, whose objects get the clone's files from now on.
state_open_to_write() {
	trap 'remove_partial_objects $STATE/objects/pack' EXIT
	mkdir -p $STATE/objects/pack
	state_open
	export GIT_OBJECT_DIRECTORY=$STATE/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$STORE
}

# From now on the project's objects can be read, and new ones are not kept.
use_scratch_objects() {
	GIT_OBJECT_DIRECTORY=$SCRATCH GIT_ALTERNATE_OBJECT_DIRECTORIES+=:$STATE/objects:$COMMON/objects
}

# Reads revisions, and copies their objects to the apply state.
keep_objects() {
	pack_revisions git | GIT_OBJECT_DIRECTORY=$STATE/objects git index-pack --stdin >/dev/null
}
