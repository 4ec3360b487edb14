# shellcheck shell=bash
# common.sh - functions for the git scripts, which git_script.c runs in a one-shot sandbox.
#
# git uses a scratch repository with our own configuration. A clone's configuration and
# hooks are never read; the project's is read for its references, and by filters.sh.
set -euo pipefail
shopt -s inherit_errexit nullglob

PROJECT=/.agenttop/project COMMON=/.agenttop/common STORE=/.agenttop/objects
CLONE=/.agenttop/clone STATE=/.agenttop/book KNOWN=/tmp/known
# In a clone's info/exclude, the patterns for its build folders lie between this and an empty line.
BUILD_HEADING='# agenttop: build folders'

AUTHOR=$(git config user.name || echo agenttop)
EMAIL=$(git config user.email || echo agenttop@localhost)
export LC_ALL=C GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=none GIT_DEFAULT_REF_FORMAT=files GIT_NO_REPLACE_OBJECTS=1 \
	GIT_AUTHOR_NAME=$AUTHOR GIT_AUTHOR_EMAIL=$EMAIL \
	GIT_COMMITTER_NAME=$AUTHOR GIT_COMMITTER_EMAIL=$EMAIL

# Or glibc returns zlib's buffers to the kernel after each file, which triples git's time.
export MALLOC_TOP_PAD_=$((4 << 20))

# config_add KEY VALUE: overrides every configuration file.
config_add() {
	export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
	GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
}

export GIT_CONFIG_COUNT=0
for pair in core.fsmonitor=false core.hooksPath=/dev/null "core.checkStat=${CHECK_STAT:-default}" \
	core.splitIndex=false core.untrackedCache=false core.safecrlf=false core.quotePath=false \
	merge.directoryRenames=false checkout.workers=0 core.sparseCheckout=false index.sparse=false; do
	config_add "${pair%=*}" "${pair#*=}"
done

# shellcheck source=sessions/clone/scripts/filters.sh
source "${0%/*}/filters.sh"
# shellcheck source=sessions/clone/scripts/base.sh
source "${0%/*}/base.sh"
# shellcheck source=sessions/clone/scripts/reverts.sh
source "${0%/*}/reverts.sh"

# report KIND TEXT: prints one result for git_script.c.
report() { printf '%s\0%s\0' "$1" "$2"; }

# report_each KIND: the same for each NUL-terminated string of stdin.
report_each() { sed -z "s/^/$1\x00/"; }

# refuse WHY REMEDY
refuse() {
	report error "$1"
	report hint "$2"
	exit 1
}

# Hidden paths are excluded from every snapshot.
mapfile -td '' HIDDEN
VISIBLE=("${HIDDEN[@]/#/:(exclude,literal)}")

project_git() {
	env -u GIT_INDEX_FILE -u GIT_OBJECT_DIRECTORY GIT_DIR="$PROJECT_GIT" GIT_WORK_TREE=$PROJECT git "$@"
}

# Prints "ID MESSAGE" for each, newest first.
project_stashes() { project_git log -g --ignore-missing --no-show-signature --format='%H %gs' refs/stash --; }

# A copy of a commit has its original's author, time and subject.
SUMMARY='%at %ae %s'
project_summaries() { project_git log --no-show-signature --ignore-missing -n 5000 --format="$SUMMARY" HEAD --; }

# Whether the clone was made of a partial clone, which lacks objects that its remote has.
is_partial() { [[ -n $(echo $STORE/pack/*.promisor) ]]; }

# scratch_open FORMAT OBJECTS...: points git at a new scratch repository with the alternates OBJECTS.
scratch_open() {
	git init -q --bare --template= --object-format="$1" /tmp/git
	export GIT_DIR=/tmp/git
	mkdir /tmp/git/info
	printf '%s\n' "${@:2}" >/tmp/git/objects/info/alternates
	EMPTY=$(git hash-object -w -t tree /dev/null)
}

# The apply state is never mounted in a session. It has objects, the clone's initial index, lists of
# commits that the project has, and these trees:
#   BASE      the work tree when the clone was made, at the commit START
#   APPLIED   the clone's work tree at the last `apply`
#   SAVED     the same for `apply --branch`
#   RECEIVED  APPLIED as the project got it: with the user's work that the clone had dropped
#   MINE      BASE without the user's work that `apply --force` has discarded
# TIPS are the commits that were applied. The file KNOWN lists them and those that the clone began with.
# These trees have the files' bytes, and so have RAW_START and RAW_STAGED, which stand for START and the
# initial index. STORED_BASE is BASE as git would store it, if that is known. A clone of the first
# release lacks those three, and its trees follow .gitattributes.
#
# A `sync`, or a pull in the clone, moves START and all these trees; see base.sh. The state is then of
# version 2, and has a line for each of MOVED_FIELDS:
#   FIRST       the oldest commit of the project's that START can go back to
#   INDEXED     the initial index, as git stores it
#   BEFORE      BASE without the session's applied work that the project had not committed at a `sync`
#   SYNC        differs for each `sync`
#   CONFLICTED  only the files whose conflict in a `sync` has no markers, as it left them
#   ADDED       only the session's new files at that `sync`, which stay its work even if now ignored
#   EDITED      only the applied files that a `sync` replaced with the project's edit, and that no commit had
#   LANDED      COMMIT:FROM:TO for each `sync` that found applied work, FROM to TO, committed by COMMIT
# MARKED has only the files in which `apply --markers` wrote markers, as the project had them before.
# undo.c adds the line UNDONE when it reverses an `apply` from before the last `sync`.
MOVED_FIELDS=(FIRST RAW_START RAW_STAGED STORED_BASE INDEXED BEFORE SYNC CONFLICTED ADDED EDITED LANDED)

reset_if_undone() { [[ -z $UNDONE ]] || BASE=$BEFORE APPLIED=$BEFORE RECEIVED=$BEFORE MINE=$BEFORE STORED_BASE='' TIPS=''; }

# shellcheck disable=SC2034 # for the scripts
state_open() {
	local version fields=() field

	{ read -r version FORMAT BASE APPLIED SAVED START && { read -r RECEIVED MINE TIPS || true; } && mapfile -t fields; } \
		<$STATE/state || version=
	[[ $version != [3-9] ]] || refuse "its clone was made by a newer agenttop" "upgrade agenttop"
	[[ $version == [12] && $FORMAT == sha* && -n $SAVED ]] ||
		refuse "the record of what its clone began with is damaged" "copy its files by hand from $CLONE_PATH"
	: "${RECEIVED:=$APPLIED}" "${MINE:=$BASE}"
	scratch_open "$FORMAT" $STATE/objects $STORE
	if [[ -f $STATE/raw ]]; then
		read -r RAW_START RAW_STAGED STORED_BASE <$STATE/raw
		conversions_disable
	else
		RAW_START=${START:-$EMPTY}
		RAW_STAGED=$(cat $STATE/staged 2>/dev/null) || RAW_STAGED=$RAW_START
	fi
	FIRST=$START BEFORE=$BASE MOVED=${version#1} INDEXED='' SYNC='' CONFLICTED='' ADDED='' EDITED='' LANDED='' MARKED='' UNDONE=''
	[[ ! -f $STATE/staged ]] || read -r INDEXED <$STATE/staged
	for field in "${fields[@]}"; do
		[[ " ${MOVED_FIELDS[*]} MARKED UNDONE " != *" ${field%%=*} "* ]] || printf -v "${field%%=*}" %s "${field#*=}"
	done
	reset_if_undone
	{ cat $STATE/known && tr ' ' '\n' <<<"$TIPS $START"; } | sed '/^$/d' >$KNOWN
}

# state_print COMMIT: COMMIT has just been applied, and may be empty.
state_print() {
	local field version=1

	[[ $TIPS == *"$1"* ]] || TIPS+=${TIPS:+ }$1
	[[ -z ${MOVED:-} ]] || version=2
	printf '%s\n' "$version $FORMAT $BASE $APPLIED $SAVED $START" "$RECEIVED $MINE $TIPS"
	for field in ${MOVED:+"${MOVED_FIELDS[@]}"} ${MARKED:+MARKED}; do echo "$field=${!field:-}"; done
}

# copy_files DIRECTORY FILE...: copies regular files with their times, which git needs for an index.
copy_files() {
	local file

	for file in "${@:2}"; do
		[[ ! -f $file ]] || cp -p "$file" "$1"
	done
}

tree_git() { git -C "$TREE" --work-tree=. "$@"; }

# tree_open DIRECTORY INDEX-DIRECTORY IGNORE-FILE...: makes DIRECTORY the work tree of `tree_git`.
tree_open() {
	local file

	TREE=$1
	rm -f /tmp/git/index
	copy_files /tmp/git "$2/index" "$2"/sharedindex.*
	for file in "${@:3}"; do
		[[ ! -f $file ]] || { cat "$file" && echo; }
	done >/tmp/git/info/exclude
	: >/tmp/forced
}

# find_each EXPRESSION...: reads paths of the work tree, and runs find on each ./PATH that exists.
find_each() {
	sed -z 's|^|./|' | { xargs -0r env -C "$TREE" sh -c "exec find \"\$@\" -maxdepth 0 ${*@Q}" - 2>/dev/null || true; }
}

# Reads paths, and prints those that are a visible file or symlink with no symlink among its parents.
# git finds them by comparing the work tree with an index of dummy entries.
tree_existing() {
	local -x GIT_INDEX_FILE=/tmp/dummies

	rm -f /tmp/dummies
	sed -z "s/^/100644 $EMPTY\t/" | tree_git update-index -z --index-info
	tree_git diff-files -z -- "${VISIBLE[@]}" | sed -zn '/^:100644 1[02]/{n;p;d};n'
}

# Makes submodules plain directories, and clears the assume-unchanged and skip-worktree bits.
tree_flatten() {
	local bit

	tree_git ls-files -z --stage -v | { grep -zv '^H 1[02]' || true; } >/tmp/special
	[[ -s /tmp/special ]] || return 0
	sed -zn 's/^. 160000 [^\t]*\t//p' /tmp/special | tree_git update-index -z --force-remove --stdin
	sed -zn 's/^[^Mm] 1[02][^\t]*\t//p' /tmp/special | tree_existing >/tmp/marked
	for bit in assume-unchanged skip-worktree; do
		tree_git update-index -z --no-$bit --stdin </tmp/marked
	done
}

project_open() {
	tree_open $PROJECT "$PROJECT_GIT" /.agenttop/ignore "${OWN_IGNORES:-}" $COMMON/info/exclude
}

# After tree_flatten: lists the files that a sparse checkout leaves out.
project_absent() { tree_git ls-files -t | sed -n 's/^S //p' | sort; }

# Reads paths. The snapshot includes them, or a file in place of a parent, even if ignored.
tree_force() {
	sort -zu >/tmp/wanted
	[[ -s /tmp/wanted ]] || return 0
	tree_git ls-files -z | comm -z13 - /tmp/wanted >/tmp/unlisted
	[[ -s /tmp/unlisted ]] || return 0
	sed -zn ':up; s|/[^/]*$||p; t up' /tmp/unlisted | sort -zru | find_each ! -type d -print0 |
		cut -zc3- | cat /tmp/unlisted - | tree_existing >>/tmp/forced
}

# git enters a nested repository only if the index has something in it, so each gets a dummy entry.
list_untracked() {
	local nested dir before=

	while :; do
		tree_git ls-files -z --others --exclude-standard -- "${VISIBLE[@]}" >/tmp/untracked 2>/tmp/skipped ||
			{ cat /tmp/skipped >&2 && return 1; }
		mapfile -td '' nested < <(grep -z '/$' /tmp/untracked)
		[[ ${nested[*]} != "$before" && ${#nested[@]} != 0 ]] || return 0
		before=${nested[*]}
		for dir in "${nested[@]}"; do
			printf '100644 %s\t%s.agenttop-absent\0' "$EMPTY" "$dir"
		done | tree_git update-index -z --index-info
	done
}

# restore_bits GIT: reads what `ls-files -v` printed before some entries of that index were replaced, and
# gives those that it still has their skip-worktree and assume-unchanged bits again.
restore_bits() {
	cat >/tmp/bits
	"$1" ls-files | sort -u >/tmp/listed
	sed -n 's/^[Ss] //p' /tmp/bits | sort -u | comm -12 - /tmp/listed | "$1" update-index --skip-worktree --stdin
	sed -n 's/^[hs] //p' /tmp/bits | sort -u | comm -12 - /tmp/listed | "$1" update-index --assume-unchanged --stdin
}

INDEX_ADD=(update-index -z --add --remove --replace)
# With these, git streams all files into one pack, and neither loads nor compresses them.
STREAMING=(-c core.bigFileThreshold=0 -c core.compression=0 -c core.multiPackIndex=false)

# store_files LIST: adds those paths to the index. A script may define its own.
store_files() { tree_git "${INDEX_ADD[@]}" --stdin <"$1"; }

# git searches the pack that it is writing linearly, hence the batches. Each has an index of its own,
# so that they run on every core and the whole index is written once.
stream_files() {
	local add="git -C $TREE --work-tree=. ${STREAMING[*]} ${INDEX_ADD[*]} --stdin" batches=(-t '\0' -l 5000)

	# A conversion of line endings depends on what the whole index has.
	[[ ${RAW:-} ]] || { split "${batches[@]}" --filter="$add" "$1"; return; }
	rm -rf /tmp/batches
	mkdir /tmp/batches
	split "${batches[@]}" "$1" /tmp/batches/
	printf '%s\0' /tmp/batches/* | xargs -0 -n1 -P "$(nproc)" \
		sh -ec "export GIT_INDEX_FILE=\$0.index; $add <\$0; git ls-files -z --stage >\$0.entries"
	cut -zf2- /tmp/batches/*.entries | comm -z23 "$1" - >/tmp/vanished
	[[ ! -s /tmp/vanished ]] || tree_git update-index -z --force-remove --stdin </tmp/vanished
	cat /tmp/batches/*.entries | tree_git update-index -z --index-info
}

update_index() {
	list_untracked
	tree_git diff-files -z --name-status --ignore-submodules=dirty -- "${VISIBLE[@]}" >/tmp/touched
	# git moves the rest of the index for each removal, so the last goes first.
	sed -zn '/^D/{n;p;d};n' /tmp/touched | sort -zru >/tmp/gone
	sed -zn '/^D/{n;d};n;p' /tmp/touched | sort -zu - /tmp/untracked /tmp/forced >/tmp/fresh
	[[ ! -s /tmp/gone ]] || tree_git update-index -z --force-remove --stdin </tmp/gone
	[[ ! -s /tmp/fresh ]] || store_files /tmp/fresh
}

# Prints the tree id of the current work tree. A running session may delete a file while git reads
# it, so this tries three times.
tree_snapshot() {
	local try

	for try in 1 2 3; do
		update_index &
		if wait $!; then break; fi
		((try < 3))
	done
	tree_git write-tree --missing-ok
}

# Lists of paths for `comm` and `join` are sorted lines. git quotes them, so they have no tab.
# differing FROM TO [PATHSPEC...]
differing() { git diff-tree -r --name-only "$1" "$2" -- "${@:3}" | sort; }

# pick TREE SOURCE: reads such a list, and prints TREE with what SOURCE has at those paths.
pick() {
	local -x GIT_INDEX_FILE=/tmp/picked

	cat >/tmp/chosen
	git read-tree "$1"
	git diff-tree -r "$1" "$2" | cut -d' ' -f2,4- | sed 's/ .\t/\t/' | sort -t$'\t' -k2 |
		join -t$'\t' -1 2 -o 1.1,1.2 - /tmp/chosen | git update-index --index-info
	git write-tree --missing-ok
}

# alike PART TREE: lists the files of the tree PART, which may be empty, that are the same in TREE.
alike() { [[ -z $1 ]] || differing "$EMPTY" "$1" | comm -23 - <(differing "$1" "$2"); }

# report_list KIND TREE: reports the files of TREE that the list on stdin names.
report_list() { report_differing "$1" "$EMPTY" "$(pick "$EMPTY" "$2")"; }

# merge BASE OURS THEIRS [OPTION...]: sets `merged`, and lists the conflicts in /tmp/conflicts.
# SIDES has the names of OURS and THEIRS in conflict markers.
merge() {
	local parent left right status=0

	read -r left right <<<"${SIDES:-project session}"
	parent=$(git commit-tree -m base "$1")
	git commit-tree -m "$left" -p "$parent" "$2" >"/tmp/git/refs/heads/$left"
	git commit-tree -m "$right" -p "$parent" "$3" >"/tmp/git/refs/heads/$right"
	GIT_INDEX_FILE=/tmp/none git merge-tree --write-tree --name-only --no-messages "${@:4}" "$left" "$right" \
		>/tmp/merged || status=$?
	rm /tmp/git/refs/heads/{"$left","$right"}
	((status < 128)) || [[ $(git merge-tree -h 2>&1) == *--write-tree* ]] ||
		refuse "merging needs git 2.38 or newer" "upgrade git, or use --branch"
	((status < 2))
	merged=$(head -c ${#EMPTY} /tmp/merged)
	sed "${@:4}" -E "1d; s/~($left|$right)(\"?)\$/\2/" /tmp/merged | sort -u "${@:4}" >/tmp/conflicts
}

# After `merge`: lists the conflicts, also under the name that git gives a file in a folder's way.
conflicting() { sed 1d /tmp/merged | sort -u - /tmp/conflicts; }

# settle TREE: after `merge`, prints `merged` with what TREE has in place of each conflict.
settle() {
	[[ -s /tmp/conflicts ]] || { echo "$merged" && return; }
	conflicting | pick "$merged" "$1"
}

# list_marked FROM TO: lists the files that have got conflict markers from `merge`.
list_marked() {
	local search=(git -c core.bigFileThreshold=50m diff-tree -r --name-only $'-G^(<{7,}|>{7,}) (project|session)(:.*)?\r?$')

	"${search[@]}" "$EMPTY" "$("${search[@]}" "$1" "$2" | sort | pick "$EMPTY" "$2")" | sort
}

# list_unresolved TREE: lists the conflicts of a `sync` that this version of the clone's files still has.
list_unresolved() { [[ -z $SYNC ]] || alike "$CONFLICTED" "$1" | sort -u - <(list_marked "$RECEIVED" "$1"); }

# refuse_unresolved FLAGS TREE
refuse_unresolved() {
	local path

	list_unresolved "$2" >/tmp/unresolved
	[[ -s /tmp/unresolved ]] || return 0
	if [[ $1 == *force* ]]; then
		while read -r path; do
			report warning "$path is taken as it is, with its unresolved conflict and any markers"
		done </tmp/unresolved
		return 0
	fi
	report_list unresolved "$2" </tmp/unresolved
	refuse "its clone has conflicts from a sync that were never resolved, so nothing was changed" \
		"edit them there, or ask its agent with 'agenttop sync --resolve'; --force takes the files as they are"
}

# report_differing KIND FROM TO
report_differing() { git diff-tree -r -z --name-only "$2" "$3" | report_each "$1"; }

# report_changes FROM TO
report_changes() {
	git diff-tree -r -z --name-status "$1" "$2" | sed -z 's/^A$/added/; s/^D$/deleted/; s/^[MT]$/changed/; n'
}

# check_project FLAGS: a folder that -p names must have the clone's history.
check_project() {
	[[ $1 != *moved* || $1 == *force* || -z $FIRST ]] ||
		GIT_ALTERNATE_OBJECT_DIRECTORIES='' project_git cat-file -e "$FIRST" 2>/dev/null ||
		refuse "that repository does not have $FIRST, the commit at which the clone began" \
			"name the folder to which its project has moved, or add --force"
}

# Only one writer runs at a time, so what git has left half written is of no use.
remove_partial_objects() { find "$1" -name 'tmp_*' -prune -exec rm -rf {} +; }

clone_git() { env -u GIT_OBJECT_DIRECTORY GIT_DIR=/tmp/view git "$@"; }

# send_objects GIT: gives the project the objects of /tmp/revisions. As in a fetch, the
# project's git rehashes and checks each, in the folder $incoming.
send_objects() {
	local packing=() checking=(--strict)

	! is_partial || packing=(--missing=allow-any) checking=(--fsck-objects --promisor)
	mkdir -p "$incoming/pack" $COMMON/objects/pack &&
		"$1" pack-objects -q --revs --stdout "${packing[@]}" </tmp/revisions |
		GIT_DIR=$PROJECT_GIT GIT_OBJECT_DIRECTORY=$incoming GIT_ALTERNATE_OBJECT_DIRECTORIES=$COMMON/objects \
			git index-pack "${checking[@]}" --stdin >/dev/null &&
		mv -t $COMMON/objects/pack "$incoming"/pack/*.{promisor,pack,idx}
}

# A file that the clone's sparse checkout leaves out is not deleted. /tmp/absent lists those.
keep_absent() {
	clone_git ls-files -t | sed -n 's/^S //p' | sort | comm -23 - <(git ls-files | sort) >/tmp/absent
	WORK=$(pick "$WORK" "$APPLIED" </tmp/absent)
}

# Copies the earlier versions of changed files, where only the clone has fetched them.
copy_fetched() {
	git diff-tree -r --diff-filter=MD "$BASE" "$WORK" | cut -d' ' -f3 | git cat-file --batch-check |
		sed -n 's/ missing$//p' | clone_git cat-file --batch-check | sed -n 's/ blob .*//p' |
		clone_git pack-objects -q --stdout | git unpack-objects -q
}

# Prints the files that were written in a build folder after the clone was made, and that git would not
# ignore without agenttop's own patterns.
list_unignored() {
	local patterns=/tmp/git/info/exclude

	grep -qxF "$BUILD_HEADING" $patterns || return 0
	mv $patterns /tmp/exclude
	sed "/^$BUILD_HEADING\$/,/^\$/d" /tmp/exclude >$patterns
	tree_git ls-files -z --others --exclude-standard 2>/dev/null | find_each -cnewer $STATE/warm -print0 | cut -zc3-
	mv /tmp/exclude $patterns
}

# link_reftable GIT-DIRECTORY VIEW: gives the view the references, if they are in that format.
link_reftable() {
	[[ -d $1/reftable && -f $1/refs/heads ]] || return 0
	ln -s "$1/reftable" "$2"
	printf '[core]\nrepositoryformatversion=1\n[extensions]\nrefstorage=reftable\n' >>"$2/config"
}

# Sets WORK to the clone's work tree and TIP to its commit, if it has one. `clone_git` then sees the
# clone's references and objects, but nothing else of its repository.
clone_read() {
	local own=$CLONE/.git

	env -u GIT_DIR -u GIT_OBJECT_DIRECTORY git init -q --bare --template= --object-format="$FORMAT" /tmp/view
	printf '%s\n' $own/objects $STORE $STATE/objects /tmp/git/objects >/tmp/view/objects/info/alternates
	if [[ -d $own/refs && -f $own/HEAD ]]; then
		rm -r /tmp/view/refs
		ln -s $own/refs /tmp/view/refs
		copy_files /tmp/view $own/{HEAD,packed-refs,shallow,index} $own/sharedindex.*
		link_reftable $own /tmp/view
	fi
	TIP=$(clone_git rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null) || TIP=$START
	base_follow
	tree_open $CLONE $STATE $own/info/exclude
	{
		clone_git -C $CLONE --work-tree=. ls-files -z --cached --ignored --exclude-standard \
			--exclude-from=/tmp/git/info/exclude 2>/dev/null || true
		list_unignored
		git diff-tree -r -z --name-only --diff-filter=A "$BASE" "$APPLIED"
		[[ -z $MOVED ]] || git ls-tree -r -z --name-only "$BASE"
		[[ -z $ADDED ]] || git ls-tree -r -z --name-only "$ADDED"
	} | tree_force
	WORK=$(tree_snapshot)
	: >/tmp/absent
	[[ ! -f $own/info/sparse-checkout ]] || keep_absent
	! is_partial || copy_fetched
	sed -n "s|^warning: could not open directory '\(.*\)/': .*|\1|p" /tmp/skipped | sort -u >/tmp/unreadable
}

# After clone_read: lists the files that the session has taken out of git's index, and that git now ignores.
list_no_longer_tracked() {
	[[ -f /tmp/view/index ]] || return 0
	clone_git diff-index --cached --name-only --diff-filter=D "${INDEXED:-${START:-$EMPTY}}" | sort >/tmp/unindexed
	[[ ! -s /tmp/unindexed ]] || tree_git ls-files --cached --ignored --exclude-standard | sort | comm -12 - /tmp/unindexed
}

# Reports what `rm` would lose: changes in the work tree, and commits that are not checked out.
report_unapplied() {
	local id name

	[[ ($WORK == "$APPLIED" || $WORK == "$SAVED") && ! -s /tmp/unreadable ]] || report unapplied ''
	tr '\n' '\0' </tmp/unreadable | report_each unreadable
	{ clone_git for-each-ref --format='%(objectname) %(refname:short)' refs/heads refs/stash || true; } |
		{ grep -vFf $KNOWN || true; } |
		while read -r id name; do
			[[ $id != "$TIP" ]] || continue
			id=$(sed 's/^/^/' $KNOWN |
				clone_git rev-list -1 --ignore-missing --stdin "$id" --not --remotes ${TIP:+"$TIP"})
			[[ -z $id ]] || report other_ref "$name"
		done
}
