# shellcheck shell=bash
# base.sh - find the commit that a clone's work is based on now, and move the apply state there.
#
# After a pull, merge or rebase in the clone, the commits that it took from the project's branch or
# from that branch's remote are not its work. After a checkout of an older branch, neither is their
# absence. Commits of any other branch are its work, since merging one may be its task.
# common.sh sources this file.
# shellcheck disable=SC2034,SC2153 # it shares its variables with common.sh

# pack_revisions GIT: reads revisions, and prints a pack of their objects.
pack_revisions() {
	local missing=()

	! is_partial || missing=(--missing=allow-any)
	"$1" pack-objects -q --revs --stdout "${missing[@]}"
}

# `clone_git` with the project's objects too.
history_git() {
	GIT_ALTERNATE_OBJECT_DIRECTORIES=${GIT_ALTERNATE_OBJECT_DIRECTORIES:-$STORE}${PROJECT_GIT:+:$COMMON/objects} clone_git "$@"
}

# Prints the project's commit, and each place where it or the clone has seen its remote's branch.
# What the clone has pushed there itself does not count.
list_upstream() {
	local branch name names=(refs/remotes/origin/HEAD) log

	[[ ${PROJECT_GIT:-} ]] || return 0
	project_git rev-parse -q --verify HEAD || true
	if branch=$(project_git symbolic-ref -q HEAD); then
		names+=("refs/remotes/origin/${branch#refs/heads/}")
		name=$(project_git for-each-ref --format='%(upstream)' "$branch")
		[[ $name != refs/remotes/* ]] || names+=("$name")
	fi
	project_git for-each-ref --format='%(objectname) %(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)' "${names[@]}" |
		while read -r id name; do
			echo "$id"
			log=$CLONE/.git/logs/$name
			[[ ! -f $log ]] || tail -n 1000 "$log" | sed -En 's/^\S+ ([0-9a-f]{40,64}) [^\t]*\t(fetch|pull).*/\1/p' | tail -n1
		done
}

# Prints the newest of those commits that TIP has. Several are independent of each other.
list_bases() {
	local id

	for id in "$START" $(list_upstream | sort -u); do
		history_git merge-base --all "$TIP" "$id" 2>/dev/null || true
	done | sort -u >/tmp/bases
	# shellcheck disable=SC2046 # ids
	history_git merge-base --independent "$FIRST" $(</tmp/bases) | sort
}

# join_commits LEFT RIGHT: prints their merge, which is the same commit each time.
join_commits() {
	local merged common

	common=$(history_git merge-base "$1" "$2") || common=$EMPTY
	merge "$common^{tree}" "$1^{tree}" "$2^{tree}"
	GIT_AUTHOR_DATE='@1 +0000' GIT_COMMITTER_DATE='@1 +0000' git commit-tree -m base -p "$1" -p "$2" "$(settle "$2")"
}

# Lists what no `sync` or pull changes in a clone's trees: hidden files.
list_hidden() { ((${#HIDDEN[@]} == 0)) || differing "$1" "$2" "${HIDDEN[@]/#/:(literal)}"; }

# raw_commit COMMIT: prints what RAW_START would be for it.
raw_commit() {
	local converted unconverted RULES

	convert_open "$1" "$1"
	convert_changes smudge "${START:-$EMPTY}" "$1" "$RAW_START"
	git rev-parse "$converted^{tree}"
}

# base_move COMMIT: merges what changed from START to it into each tree. Where that conflicts, the
# tree gets the commit's file, so that the rest counts as the session's unapplied work.
base_move() {
	local raw target name merged
	local -A moved=()

	raw=$(raw_commit "$1")
	# A submodule's files are plain files in these trees.
	target=$(git diff-tree -r "$RAW_START" "$raw" | sed -En 's/^:(\S+ )?160000 [^\t]*\t//p' |
		sort -u - <(list_hidden "$RAW_START" "$raw") | pick "$raw" "$RAW_START")
	for name in BASE BEFORE APPLIED RECEIVED MINE SAVED; do
		[[ ${!name} != none ]] || continue
		if [[ -z ${moved[${!name}]:-} ]]; then
			merge "$RAW_START^{tree}" "${!name}" "$target"
			moved[${!name}]=$(settle "$target")
		fi
		printf -v "$name" %s "${moved[${!name}]}"
	done
	START=$1 RAW_START=$raw RAW_STAGED=$raw INDEXED="$1^{tree}" STORED_BASE='' MOVED=yes
	echo "$START" >>"$KNOWN"
}

# If the project has dropped commits that held the session's work, as `undo` or a reset does, START goes
# back to the last commit that both have. That work then counts as applied and not committed.
base_rewind() {
	local head common raw before=$BEFORE commit from to merged

	[[ $LANDED && $START && ${PROJECT_GIT:-} ]] || return 0
	head=$(project_git rev-parse -q --verify HEAD) || head=
	common=$(history_git merge-base "$START" "$head" 2>/dev/null) || common=
	[[ $common != "$START" && -z $(project_git for-each-ref --count=1 --contains "$START" 2>/dev/null) ]] || return 0
	history_git merge-base --is-ancestor "$START" "$TIP" 2>/dev/null || return 0
	raw=$(raw_commit "${common:-$EMPTY}")
	while IFS=: read -r -u3 commit from to; do
		! history_git merge-base --is-ancestor "$commit" "$common" 2>/dev/null || continue
		merge "$from" "$raw" "$to"
		merge "$(settle "$to")" "$before" "$raw"
		before=$(settle "$raw")
	done 3<<<"${LANDED// /$'\n'}"
	[[ $before != "$BEFORE" ]] || return 0
	BEFORE=$before
	reset_if_undone
	TIPS+=${TIPS:+ }$START
	history_git merge-base --is-ancestor "$FIRST" "$common" 2>/dev/null || FIRST=$common
	START=$common RAW_START=$raw RAW_STAGED=$raw STORED_BASE=''
}

warn_of_pulled() {
	local head count

	[[ ${PROJECT_GIT:-} ]] && head=$(project_git rev-parse -q --verify HEAD) || return 0
	count=$(history_git rev-list --count --no-merges "$START" "^$head" "^$FIRST")
	((count == 0)) ||
		report warning "the clone is based on $count commit$( ((count == 1)) || echo s) that the project's branch lacks, up to ${START:0:12}; only 'apply --branch' takes those, and a sync drops them"
}

# Call this once TIP is set. New objects go where git writes them now.
base_follow() {
	local bases real id

	base_rewind
	[[ ${RAW:-} && $FIRST && ($TIP != "$START" || $START != "$FIRST") ]] || return 0
	mapfile -t bases < <(list_bases)
	real=${bases[0]:-$START}
	if [[ ${#bases[@]} -gt 1 || $real != "$START" ]]; then
		mkdir -p "${GIT_OBJECT_DIRECTORY:-/tmp/git/objects}/pack"
		printf '%s\n' "${bases[@]}" "^$START" | pack_revisions history_git | git index-pack --stdin >/dev/null
		for id in "${bases[@]:1}"; do real=$(join_commits "$real" "$id"); done
		[[ $real == "$START" ]] || base_move "$real"
	fi
	[[ $START == "$FIRST" ]] || warn_of_pulled
}
