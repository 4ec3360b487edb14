# shellcheck shell=bash
# apply.sh WITHHELD... - merge a clone's new work into the project's work tree, all or nothing.
#
# Changes at the paths WITHHELD stay behind. The project's index and repository are read-only here.
# shellcheck source=sessions/clone/scripts/common.sh
source "${0%/*}/common.sh"

withhold() {
	local mode id path

	git diff-tree -r -z "$APPLIED" "$WORK" -- "${@/#/:(literal)}" >/tmp/withheld
	while read -rd '' mode _ id _ && IFS= read -rd '' path; do
		say withheld "$path" >&3
		printf '%s %s\t%s\0' "${mode#:}" "$id" "$path"
	done </tmp/withheld 3>&1 >/tmp/undo
	git update-index -z --index-info </tmp/undo
	theirs=$(git write-tree)
}

# Sets `merged`, or says the conflicts and ends.
merge() {
	local parent left right status=0

	parent=$(git commit-tree -m base "$APPLIED")
	left=$(git commit-tree -m project -p "$parent" "$ours")
	right=$(git commit-tree -m session -p "$parent" "$theirs")
	GIT_INDEX_FILE=/tmp/none git merge-tree --write-tree -z --name-only --no-messages "$left" "$right" \
		>/tmp/merged || status=$?
	((status < 128)) || [[ $(git merge-tree -h 2>&1) == *--write-tree* ]] ||
		refuse "merging needs git 2.38 or newer" "upgrade git, or use --branch"
	((status < 2))
	IFS= read -rd '' merged </tmp/merged
	((status)) || return 0
	sed -zE "1d; s/~($left|$right)\$//" /tmp/merged | sort -zu | say_each conflict
	exit 1
}

# git would find out only when it has written the files before.
check_writable() {
	local path dir

	git diff-tree -r -z --name-only "$ours" "$merged" >/tmp/changed
	while IFS= read -rd '' path; do
		dir=$PROJECT/$path
		until dir=${dir%/*} && [[ -d $dir && ! -L $dir ]]; do :; done
		[[ -w $dir ]] || refuse "the folder of $path is not writable" "nothing was changed; make it writable"
	done </tmp/changed
}

book_open
export GIT_OBJECT_DIRECTORY=$BOOK/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$STORE
clone_read
theirs=$WORK
(($# == 0)) || withhold "$@"

if [[ $theirs != "$APPLIED" ]]; then
	unset GIT_OBJECT_DIRECTORY
	GIT_ALTERNATE_OBJECT_DIRECTORIES+=:$COMMON/objects
	project_open
	tree_flatten
	git diff-tree -r -z --name-only "$APPLIED" "$theirs" | tree_force
	ours=$(tree_snapshot)
	merge
	check_writable
	tree_git read-tree -m -u "$ours" "$merged"
	say_each changed </tmp/changed
	APPLIED=$theirs
	book_save
	[[ -z $TIP || $theirs != "$WORK" ]] || echo "$TIP" >>$BOOK/known
fi
say_unapplied
