# shellcheck shell=bash
# check.sh first|all|save NAME - report what a clone holds that its project lacks.
#
# `first` stops at one finding. `save` puts each on a new branch or tag of the project, NAME-LABEL.
# Every repository in the clone's tree and home is read through a view, which has its references,
# index and objects, and none of its configuration. Any failure counts as work.
# shellcheck source=sessions/clone/scripts/common.sh
source "${0%/*}/common.sh"

mode=$1 session=$2
CLONE_HOME=/.agenttop/home VIEW=/tmp/check
declare -A taken=()

# found KIND TEXT: removal.c lists the kinds.
found() { report finding "$1 $2"; }

view_git() { env -u GIT_OBJECT_DIRECTORY GIT_DIR=$VIEW git "$@"; }

# Prints each reference and HEAD of the project as an id.
project_tips() {
	project_git for-each-ref --format='%(objectname)'
	project_git rev-parse -q --verify HEAD || true
	project_stashes | cut -d' ' -f1
}

send_commit() (
	incoming=$(mktemp -d $COMMON/objects/tmp_objdir-incoming-XXXXXX)
	trap 'rm -rf "$incoming"' EXIT
	{ echo "$1" && project_tips | sed 's/^/^/'; } >/tmp/revisions
	send_objects view_git
	send_lfs_objects view_git "$common/lfs"
)

# Sets STORED to WORK as git would store it. If a filter fails, some of its files are as in WORK.
convert_work() {
	[[ -z ${STORED:-} ]] || return 0
	convert_open "${START:-$EMPTY}" "$WORK"
	if [[ ${STORED_BASE:-} ]]; then
		convert_changes clean "$BASE" "$WORK" "$STORED_BASE"
	else
		convert_changes clean "$RAW_START" "$WORK" "${START:-$EMPTY}"
	fi
	STORED=$converted
}

# save ID LABEL [PARENT]: a tree becomes a commit. Any other object that is no commit gets a tag.
save() {
	local id=$1 name=$session-$2 kind=tags suffix='' number=1 old

	[[ $(view_git cat-file -t "$id") != tree ]] ||
		id=$(view_git commit-tree -m "Save $2 of session $session" ${3:+-p "$3"} "$id")
	[[ $(view_git cat-file -t "$id") != commit ]] || kind=heads
	name=$(printf %s "${name:0:200}" | tr -cs '[:alnum:]_' - | sed 's/-$//')
	while old=$(project_git rev-parse -q --verify "refs/$kind/$name$suffix") && [[ $old != "$id" ]]; do
		suffix=-$((++number))
	done
	send_commit "$id"
	project_git update-ref -m 'agenttop rm --save' "refs/$kind/$name$suffix" "$id" "$old"
	found saved "$name$suffix"
}

# holds KIND TEXT ID LABEL [PARENT]
holds() {
	found "$1" "$2"
	[[ $mode != first ]] || exit 0
	if [[ ! $savable ]]; then
		found unsavable ''
	elif [[ $mode == save ]]; then
		save "${@:3}"
	fi
}

# Sets `place` to a path as the session knows it: in its project, or under ~.
place_of() {
	place=${1/#$CLONE_HOME/\~}
	place=${place#"$CLONE"/}
}

# view_open GIT-DIRECTORY: sets `common`, `head` (if it has a commit) and `savable`.
view_open() {
	local format=sha1

	common=$1 savable=yes
	[[ ! -f $1/commondir ]] || common=${1%/worktrees/*}
	! grep -qsiE '^\s*objectformat\s*=\s*sha256' "$common/config" || format=sha256
	[[ $format == "$FORMAT" && ($common == "$CLONE/.git" || ! -s $common/shallow) ]] || savable=
	rm -rf $VIEW
	mkdir -p $VIEW/objects/info
	printf '[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=%s\n' $format >$VIEW/config
	ln -s "$common/objects" $VIEW/own
	echo $VIEW/own >$VIEW/objects/info/alternates
	[[ $format != "$FORMAT" ]] ||
		printf '%s\n' $STORE $STATE/objects /tmp/git/objects $COMMON/objects >>$VIEW/objects/info/alternates
	ln -s "$common"/{refs,packed-refs,shallow,info} "$1"/sharedindex.* $VIEW
	copy_files $VIEW "$1"/{HEAD,index}
	link_reftable "$1" $VIEW
	head=$(view_git rev-parse -q --verify 'HEAD^{commit}') || { head= && view_git symbolic-ref -q HEAD >/dev/null; }
	# A linked worktree's references would be in two tables.
	[[ ! -d $common/reftable || -d $VIEW/reftable ]]
}

# Prints "ID TYPE COMMIT NAME" for all that the view names. Reflogs other than the stash's are left out.
list_names() {
	local file id

	if [[ $1 == "$common" ]]; then
		view_git for-each-ref 2>/tmp/broken \
			--format='%(objectname) %(objecttype) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end) %(refname:short)'
		[[ ! -s /tmp/broken ]] || { cat /tmp/broken >&2 && return 1; }
		if [[ -d $VIEW/reftable ]]; then
			view_git log -g --ignore-missing --format='%H commit %H %gd' refs/stash -- | sed 1d
			! id=$(view_git rev-parse -q --verify MERGE_AUTOSTASH) || echo "$id commit $id MERGE_AUTOSTASH"
		elif [[ -f $1/logs/refs/stash ]]; then
			tac "$1/logs/refs/stash" | cut -d' ' -f2 | nl -v0 | sed -E '1d; s/\s*(\S+)\s+(\S+)/\2 commit \2 stash@{\1}/'
		fi
	fi
	for file in "$1"/{rebase-merge/autostash,rebase-apply/autostash,MERGE_AUTOSTASH,MERGE_HEAD,refs/worktree/*}; do
		[[ -f $file ]] || continue
		while read -r id; do echo "$id commit $id ${file##*/}"; done <"$file"
	done
	[[ -z $head ]] || view_git symbolic-ref -q HEAD >/dev/null || echo "$head commit $head a detached HEAD"
}

# Prints the commits that are kept elsewhere: in the project, or on a remote. For the clone's own
# repository that is only a remote of the project's.
list_safe() {
	local remote remotes=(--remotes)

	project_tips
	if [[ $common == "$CLONE/.git" ]]; then
		remotes=()
		while read -r remote; do remotes+=("--remotes=$remote"); done < <(project_git remote)
	else
		{ grep -shE '^[0-9a-f]{40,64}($|\s.*(://|:.*/))' "$common"/{FETCH_HEAD,shallow} || true; } | cut -f1
	fi
	((${#remotes[@]} == 0)) || view_git rev-parse "${remotes[@]}"
}

check_names() {
	local -A lacking=() safe=()
	local id type commit name kind

	list_names "$1" >/tmp/all-names
	while read -r id name; do [[ ${taken[$id]:-} ]] || echo "$id $name"; done </tmp/all-names >/tmp/names
	[[ -s /tmp/names ]] || return 0
	found changed ''
	list_safe | cat $KNOWN - >/tmp/safe
	{ cut -d' ' -f3 /tmp/names && sed 's/^/^/' /tmp/safe; } | view_git rev-list --ignore-missing --stdin >/tmp/lacking
	while read -r id; do lacking[$id]=1; done </tmp/lacking
	while read -r id; do safe[$id]=1; done </tmp/safe
	while read -r -u3 id type commit name; do
		# In a nested repository, a tag of the session's cannot be told from one that was fetched.
		[[ ${lacking[$commit]:-} || ($type != commit && -z ${safe[$id]:-} && $common == "$CLONE/.git") ]] ||
			continue
		kind=ref
		[[ $id != "$TIP" ]] || kind='head'
		holds $kind "$name$where" "$id" "$name$where"
	done 3</tmp/names
}

# Commits in $KNOWN are not work, though the project may have only their files, or have deleted them.
check_history() {
	local name

	[[ $mode != first ]] || return 0
	{ cut -d' ' -f3 /tmp/all-names && list_safe | sed 's/^/^/'; } | view_git rev-list --ignore-missing --stdin >/tmp/lacking
	[[ -s /tmp/lacking ]] || return 0
	cut -d' ' -f3- /tmp/all-names | grep -Ff /tmp/lacking | while read -r _ name; do found history "$name$where"; done
}

list_missing() {
	sed -E '/^:\S+ 160000/d; s/^(\S+ ){3}(\S+) .\t/\2 /' /tmp/staged |
		git cat-file --batch-check='%(rest)' | sed -n '/^[0-9a-f]* missing$/p' >/tmp/missing
}

# Staged content counts unless the project had it, or a file of the clone has it.
check_index() {
	[[ -f $VIEW/index ]] || return 0
	view_git diff-index --cached --diff-filter=AMT "${head:-$(view_git hash-object -t tree /dev/null)}" >/tmp/staged
	[[ -s /tmp/staged ]] || return 0
	git hash-object -w /dev/null >/dev/null
	list_missing
	[[ ! -s /tmp/missing ]] || { convert_work; list_missing; }
	[[ -s /tmp/missing ]] || return 0
	view_git ls-files -z --unmerged | sed -zE 's/^\S+ (\S+) ./0 \1/' | view_git update-index -z --index-info
	holds staged "${where:- in the index}" "$(view_git write-tree --missing-ok)" "staged$where" "$head"
}

check_repository() {
	place_of "${1%/.git}"
	where=" in $place"
	[[ $1 != "$CLONE/.git" ]] || where=
	[[ $1 != "$CLONE"/.git/worktrees/* ]] || where=" in the worktree ${1##*/}"
	view_open "$1"
	check_names "$1"
	check_index
	check_history
}

# Prints the git directory of a work tree. A .git file has a path of the session's, so this looks
# for its longest suffix that exists here.
git_dir_of() {
	local path=.git root

	[[ -d $1/.git ]] || path=$(sed -n '1s/^gitdir: //p' "$1/.git")
	[[ $path == /* || ! -f $1/$path/HEAD ]] || { realpath -- "$1/$path" && return; }
	while [[ $path == */* ]]; do
		path=${path#*/}
		for root in $CLONE $CLONE_HOME; do
			[[ ! -f $root/$path/HEAD ]] || { echo "$root/$path" && return; }
		done
	done
}

# The view has no filters, so this applies them to what `git add` has changed in `tree`.
convert_worktree() {
	local -x GIT_OBJECT_DIRECTORY=$VIEW/objects

	convert_open "$indexed" "$tree"
	convert_changes clean "$indexed" "$tree" "$indexed"
	[[ $mode != save ]] || require_converted
	tree=$converted
}

# For a work tree under the home or an ignored folder. Any other is part of WORK.
check_work_tree() {
	local dir tree indexed='' git=(view_git -C "$1" --work-tree=.)

	place_of "$1"
	[[ $1 != "$CLONE"/* ]] || ! git cat-file -e "$WORK:$place" 2>/dev/null || return 0
	dir=$(git_dir_of "$1")
	if [[ -z $dir ]]; then
		# uv marks its cache with an empty .git file.
		[[ -f $1/.git && -s $1/.git ]] || return 0
		dir=/tmp/view
	fi
	view_open "$dir"
	"${git[@]}" ls-files -z -v | sed -zn 's/^[a-z] //p' | "${git[@]}" update-index -z --no-assume-unchanged --stdin
	[[ $common != "$CLONE/.git" ]] || indexed=$(view_git write-tree --missing-ok 2>/dev/null) || indexed=${head:-$EMPTY}
	"${git[@]}" add -A 2>/tmp/why || { cat /tmp/why >&2 && return 1; }
	tree=$(view_git write-tree --missing-ok)
	[[ -z $indexed ]] || convert_worktree
	view_git diff-tree --quiet "${head:-$(view_git hash-object -t tree /dev/null)}" "$tree" ||
		holds edits "$place" "$tree" "$place" "$head"
}

# merge_since BASE: merges the clone's changes since that tree into `ours`. Lists the paths that conflict
# in /tmp/conflicts, and those that it adds or changes in /tmp/brought.
merge_since() {
	local parent merged

	parent=$(git commit-tree -m base "$1")
	GIT_INDEX_FILE=/tmp/none git merge-tree --write-tree --name-only --no-messages \
		"$(git commit-tree -m project -p "$parent" "$ours")" \
		"$(git commit-tree -m session -p "$parent" "$WORK")" >/tmp/merged || (($? == 1)) || return
	read -r merged </tmp/merged || return
	sed 1d /tmp/merged | sort -u >/tmp/conflicts
	git diff-tree -r --name-only --diff-filter=d "$ours" "$merged" | sort >/tmp/brought
}

# found_each KIND FROM TO: reports the files of the list on stdin that differ between those trees.
found_each() { git diff-tree -r -z --name-only "$2" "$(pick "$2" "$3")" | sed -z "s/^/$1 /" | report_each finding; }

# Lists the files of WORK that are in no commit of the project.
list_uncommitted() {
	convert_work
	project_tips | project_git rev-list --objects --no-object-names --ignore-missing --missing=allow-any --stdin \
		${START:+"^$START"} | sort >/tmp/committed
	git ls-tree -r "$STORED" | cut -d' ' -f3- | sort | join -t$'\t' -v1 - /tmp/committed | cut -f2 | sort
}

# Of the applied files that are in no commit of the project, lists in /tmp/files those in which it has
# reverted the work, and reports the others that it has edited or moved.
# The second merge leaves out files in which the clone only dropped the user's uncommitted work.
find_lost() {
	alike "$MARKED" "$ours" >/tmp/files
	merge_since "$BEFORE" || { differing "$BEFORE" "$WORK" >/tmp/files && return; }
	[[ -s /tmp/brought || -s /tmp/conflicts ]] || return 0
	[[ ! -s /tmp/conflicts ]] || found conflict ''
	list_uncommitted | comm -12 - <(differing "$BEFORE" "$WORK") | comm -12 - <(differing "$RAW_START" "$WORK") >/tmp/own
	list_moved "$WORK" "$ours" | sort -u - /tmp/conflicts | comm -12 - /tmp/own >/tmp/edited
	found_each edited "$EMPTY" "$WORK" </tmp/edited
	filter_reverted "$BEFORE" "$WORK" "$ours" </tmp/edited >>/tmp/files
	comm -12 /tmp/brought /tmp/own | comm -23 - /tmp/edited >/tmp/lost
	[[ -s /tmp/lost ]] || return 0
	merge_since "$RAW_START^{tree}"
	comm -12 /tmp/lost /tmp/brought >>/tmp/files
}

check_files() {
	local kind=lost since=$BEFORE

	[[ $WORK != "$BEFORE" || $APPLIED != "$BEFORE" ]] || return 0
	found changed ''
	[[ $WORK != "$SAVED" || -s /tmp/dropped || ! -s $STATE/branches ]] || return 0
	[[ $WORK == "$APPLIED" || $WORK == "$SAVED" ]] || kind='file' since=$APPLIED
	[[ $kind$mode != filefirst ]] || holds file ''
	(
		export GIT_ALTERNATE_OBJECT_DIRECTORIES=$COMMON/objects
		project_open
		tree_flatten
		git diff-tree -r -z --name-only "$BEFORE" "$WORK" | tree_force
		ours=$(project_snapshot "$BEFORE" "$WORK" "$APPLIED")
		if [[ $kind == lost ]]; then
			find_lost
		else
			differing "$APPLIED" "$WORK" >/tmp/files
			if ! merge_since "$APPLIED" || [[ -s /tmp/conflicts || -n $(list_unresolved "$WORK") ]]; then found conflict ''; fi
		fi
	)
	[[ -s /tmp/files ]] || return 0
	sort -u /tmp/files | found_each $kind "$since" "$WORK"
	[[ $mode == save ]] || return 0
	view_open /tmp/view
	convert_work
	require_converted
	save "$STORED" files "$TIP"
}

# Takes from $KNOWN the commits of a branch from `apply --branch` that the project has deleted.
# Of the commit that is checked out, it is enough that the project has the files.
list_known() {
	local id

	: >/tmp/dropped
	if [[ -s $STATE/branches ]]; then
		{ cut -d' ' -f1 $STATE/branches && { project_tips && echo "${START:-$EMPTY}"; } | sed 's/^/^/'; } |
			GIT_ALTERNATE_OBJECT_DIRECTORIES=$COMMON/objects clone_git rev-list --ignore-missing --stdin >/tmp/dropped
		id=$(sed -n '$s/ .*//p' $STATE/branches)
		project_git cat-file -e "$id" || printf '%s\n' "$id" ${TIP:+"$TIP"} >>/tmp/dropped
	fi
	mv $KNOWN /tmp/given
	grep -vxFf /tmp/dropped /tmp/given >$KNOWN || true
	[[ $WORK == "$BEFORE" ]] || grep -xF -e "$TIP" /tmp/given >>$KNOWN || true
	echo "${START:-$EMPTY}" >>$KNOWN
	while read -r id; do taken[$id]=1; done <$KNOWN
	taken[$BASE]=1 taken[$APPLIED]=1 taken[$WORK]=1
}

# A `sync` takes landed work out of the clone while the project has it only on another branch or a remote.
check_landed() {
	local id

	[[ $LANDED && $mode != first ]] || return 0
	tr ' ' '\n' <<<"$LANDED" | cut -d: -f1 >/tmp/landed
	{ cat /tmp/landed && project_tips | sed 's/^/^/'; } | history_git rev-list --ignore-missing --stdin |
		{ grep -xFf /tmp/landed || true; } | while read -r id; do found history "${id:0:12}"; done
}

state_open
clone_read
{
	tree_git ls-files -z --others --ignored --exclude-standard --directory -- "${VISIBLE[@]}"
	[[ $WORK != "$SAVED" ]] || git ls-tree -r -z --name-only "$(list_no_longer_tracked | pick "$EMPTY" "$WORK")"
} | while IFS= read -rd '' path; do found ignored "${path%/}"; done
list_known
check_files
check_landed
[[ -z $EDITED ]] || differing "$EMPTY" "$EDITED" | found_each edited "$EMPTY" "$EDITED"

roots=("$CLONE")
[[ ! -d $CLONE_HOME ]] || roots+=("$CLONE_HOME")
find "${roots[@]}" \( -name .git -o -name HEAD -type f \) -print0 >/tmp/found
while IFS= read -rd '' -u4 path; do
	dir=${path%/*}
	# A repository that came with a dependency folder is not work until something in it changes.
	[[ $dir != "$CLONE"/* || $dir == "$CLONE/.git" || ! -f $STATE/warm || -n $(find "$dir" -cnewer $STATE/warm -print -quit) ]] || continue
	if [[ $path == */.git ]]; then
		[[ $dir == "$CLONE" ]] || check_work_tree "$dir"
	elif [[ -d $dir/objects && -d $dir/refs || -f $dir/commondir ]]; then
		check_repository "$dir"
	fi
done 4</tmp/found
