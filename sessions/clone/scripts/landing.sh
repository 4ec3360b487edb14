# shellcheck shell=bash
# landing.sh - what the scripts that make commits share. Their first arguments: FLAGS BRANCH MESSAGE DATE.
# shellcheck source=sessions/clone/scripts/common.sh
source "${0%/*}/common.sh"

# shellcheck disable=SC2034 # for the scripts
flags=$1 name=$2 message=$3 CONVERT=$STATE/convert incoming=$COMMON/objects/tmp_objdir-agenttop
SIGNED_MAX=1000
declare -A SIGNED=() UNSIGNED=()
export GIT_AUTHOR_DATE=$4 GIT_COMMITTER_DATE=$4
shift 4

# Reads the clone, and lets both `git` and `clone_git` see its objects and the project's.
landing_open() {
	local file ids

	trap 'rm -rf "$incoming" $CONVERT; remove_partial_objects $STATE/objects' EXIT
	rm -rf "$incoming" $CONVERT
	GIT_AUTHOR_NAME=$(host_git config user.name || echo "$AUTHOR") GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME
	GIT_AUTHOR_EMAIL=$(host_git config user.email || echo "$EMAIL") GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL
	export GIT_ALTERNATE_OBJECT_DIRECTORIES=$STORE
	GIT_OBJECT_DIRECTORY=$STATE/objects clone_read
	list_no_longer_tracked >/tmp/no-longer-tracked
	echo $COMMON/objects >>/tmp/view/objects/info/alternates
	printf '%s\n' $COMMON/objects $CLONE/.git/objects >>/tmp/git/objects/info/alternates
	[[ $flags == *sign* ]] || return 0
	for file in "$STATE"/signed/*.*; do
		ids=${file##*/}
		# shellcheck disable=SC2034 # for branch.sh
		SIGNED[${ids%.*}]=${ids#*.} UNSIGNED[${ids#*.}]=${ids%.*}
		echo "$file"
	done >/tmp/signed
	git hash-object -w -t commit --stdin-paths </tmp/signed >/dev/null
}

# Prints a commit with the user as its committer and its signed parents, and with no other signature.
print_unsigned() {
	local line

	clone_git cat-file commit "$1" | tr -d '\0' | {
		while IFS= read -r line && [[ $line ]]; do
			case ${line%% *} in
			tree | author | encoding) echo "$line" ;;
			parent) echo "parent ${SIGNED[${line#* }]:-${line#* }}" ;;
			committer) echo "committer $(git var GIT_COMMITTER_IDENT)" ;;
			esac
		done
		echo
		cat
	}
}

# If the user's git signs, sets `new` to its signed form. While commits lack that, reports them and exits.
use_signed() {
	local id lacking=()

	[[ $flags == *sign* && $flags != *dry-run* ]] || return 0
	project_git for-each-ref --format='^%(objectname)' |
		clone_git rev-list --reverse --topo-order --ignore-missing --stdin "$new" --not --remotes ${START:+"$START"} >/tmp/ids
	while read -r id; do
		[[ ${SIGNED[$id]:-} ]] || lacking+=("$id")
	done </tmp/ids
	((${#lacking[@]} <= SIGNED_MAX)) ||
		refuse "it has more than $SIGNED_MAX commits to sign" "'apply --commit -m TEXT' makes one commit of them"
	for id in "${lacking[@]}"; do
		printf 'to_sign\0%s\n' "$id" && print_unsigned "$id" && printf '\0'
	done
	((${#lacking[@]} == 0)) || exit 0
	new=${SIGNED[$new]:-$new}
}

# Reads ids of blobs, and gives the project those and the commit `new`, with all that it needs.
send_commit() {
	unset GIT_ALTERNATE_OBJECT_DIRECTORIES
	{ echo "$new" && cat && project_git for-each-ref --format='^%(objectname)'; } >/tmp/revisions
	send_objects clone_git 2>/tmp/why ||
		refuse "cannot write in the repository: $(sed -n '/^\(fatal\|mkdir\)/{s/^fatal: //;p;q}' /tmp/why)" \
			"nothing was changed; the session's files are in $CLONE_PATH"
	send_lfs_objects clone_git $CLONE/.git/lfs
}

# ignored_in DIRECTORY: filters a list to the paths that its .gitignore files or the user's own patterns ignore.
ignored_in() {
	local -x GIT_INDEX_FILE=/tmp/candidates
	local file patterns=()

	rm -f /tmp/candidates
	for file in /.agenttop/ignore $COMMON/info/exclude; do [[ ! -f $file ]] || patterns+=("--exclude-from=$file"); done
	sed "s/^/100644 $EMPTY\t/" | git -C "$1" --work-tree=. update-index --index-info
	git -C "$1" --work-tree=. ls-files --cached --ignored --exclude-per-directory=.gitignore "${patterns[@]}" | sort
}

# ignored_by TREE: the same for a tree.
ignored_by() {
	local -x GIT_INDEX_FILE=/tmp/rules.index
	local folder

	folder=$(mktemp -d)
	git read-tree "$1"
	# A partial clone lacks those outside its sparse checkout.
	git -C "$folder" --work-tree=. ls-files -z ':(glob)**/.gitignore' |
		git -C "$folder" --work-tree=. checkout-index -z --stdin 2>/dev/null || true
	ignored_in "$folder"
}

# list_added_ignored FROM TO: lists the files that TO adds and the project ignores, unless the session has
# stopped ignoring them.
list_added_ignored() {
	git diff-tree -r --name-only --diff-filter=A "$1" "$2" | ignored_in $PROJECT >/tmp/added
	[[ -s /tmp/added ]] || return 0
	ignored_by "$BEFORE" </tmp/added >/tmp/ignored-before
	ignored_by "$WORK" </tmp/added >/tmp/ignored-now
	comm -23 /tmp/ignored-before /tmp/ignored-now | comm -23 /tmp/added -
}

# report_names KIND BEFORE AFTER: reads a list, and reports its first paths between those texts.
report_names() {
	local paths names

	mapfile -t paths
	((${#paths[@]})) || return 0
	printf -v names '%s, ' "${paths[@]:0:3}"
	names=${names%, }
	((${#paths[@]} <= 3)) || names+=" and $((${#paths[@]} - 3)) more"
	report "$1" "$2$names$3"
}

# keep_modes FROM TREE: prints TREE, with the executable bits of FROM if the project's git ignores them.
keep_modes() {
	local -x GIT_INDEX_FILE=/tmp/modes

	[[ $(host_git config --bool core.fileMode) == false ]] || { echo "$2" && return; }
	git read-tree "$2"
	git diff-tree -r "$1" "$2" | sed -En 's/^:000000/:100644/; s/^:(100...) 100... \S+ (\S+) ./\1 \2/p' |
		git update-index --index-info
	git write-tree --missing-ok
}
