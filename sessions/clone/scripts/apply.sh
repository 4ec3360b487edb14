# shellcheck shell=bash
# apply.sh FLAGS KIND:TEXT... - merge a clone's new work with the project, and stage the new files.
#
# Changes at a `withheld` path are skipped. If there is any `path` or `hunk`, only those are taken.
# The project is read-only here: apply.c moves the staged files into it, and saves the state that
# this reports.
# shellcheck source=sessions/clone/scripts/merge.sh
source "${0%/*}/merge.sh"

flags=$1 withheld=() paths=() hunks=()
for argument in "${@:2}"; do
	case $argument in
	withheld:*) withheld+=("${argument#*:}") ;;
	path:) paths+=(.) ;;
	path:*) paths+=(":(literal)${argument#*:}") ;;
	hunk:*) hunks+=("${argument#*:}") ;;
	esac
done

# splice OLD NEW: reads the ranges of hunks between those blobs, and prints OLD with only those changes.
splice() {
	local from count to length next=1

	content_of "$1" >/tmp/version.old
	content_of "$2" >/tmp/version.new
	while read -r from count to length; do
		# An empty range is named by the line before it.
		((count)) || from=$((from + 1))
		((from >= next)) || return 1
		((from == next)) || sed -n "$next,$((from - 1))p" /tmp/version.old
		((length == 0)) || sed -n "$to,$((to + length - 1))p" /tmp/version.new
		next=$((from + count))
	done
	tail -n +$next /tmp/version.old
}

# Prints the index entries that add the chosen hunks to APPLIED. A hunk is "OLD..NEW -A,B +C,D PATH" or
# "OLD..NEW all PATH", and counts only while its file still has those two blobs. The ids are
# empty for a file whose content is the same, as git's patch then has none.
hunk_entries() {
	local form='^([0-9a-f]{7,})?\.\.([0-9a-f]{7,})? (all|-([0-9]{1,9})(,([0-9]{1,9}))? \+([0-9]{1,9})(,([0-9]{1,9}))?) (.+)$'
	local hunk path source old_mode mode old new kind id part
	local -A sides=() sources=() ranges=()

	while read -rd '' old_mode mode old new kind && IFS= read -rd '' source; do
		path=$source
		[[ $kind != R* ]] || IFS= read -rd '' path
		sides[/$path]="${old_mode#:} $mode $old $new" sources[/$path]=$source
	done < <(git diff-tree -r -z --find-renames "$APPLIED" "$WORK")
	for hunk in "${hunks[@]}"; do
		[[ $hunk =~ $form ]] || refuse "'$hunk' does not name a hunk" "the form is 'OLD..NEW -A,B +C,D PATH'" >&3
		part=("${BASH_REMATCH[@]}") path=${BASH_REMATCH[10]}
		read -r _ _ old new <<<"${sides[/$path]:-}"
		[[ $old && $old == "${part[1]}"* && $new == "${part[2]}"* && ($old == "$new" || ${part[1]} && ${part[2]}) ]] ||
			refuse "$path has changed since its diff was shown, so nothing was changed" "look at the diff again" >&3
		[[ ${part[3]} == all ]] ||
			part[3]="$((10#${part[4]})) $((10#${part[6]:-1})) $((10#${part[7]})) $((10#${part[9]:-1}))"
		ranges[/$path]+=${part[3]}$'\n'
	done
	for path in "${!ranges[@]}"; do
		read -r old_mode mode old new <<<"${sides[$path]}"
		id=$new
		if [[ ${ranges[$path]} != *all* && $old_mode$mode == 100???100??? ]]; then
			id=$(printf %s "${ranges[$path]}" | sort -u | sort -n | splice "$old" "$new" | git hash-object -w --stdin) ||
				refuse "the hunks of ${path#/} overlap" "look at the diff again" >&3
			[[ $id == "$new" ]] || mode=$old_mode
		fi
		printf '0 %s\t%s\0%s %s\t%s\0' "$new" "${sources[$path]}" "$mode" "$id" "${path#/}"
	done
}

# Makes WORK what was applied before and the chosen part of the rest, as if the clone had only that.
narrow_work() {
	local -x GIT_INDEX_FILE=/tmp/narrowed
	local path

	git read-tree "$APPLIED"
	if ((${#hunks[@]})); then
		hunk_entries 3>&1 >/tmp/entries
		git update-index -z --index-info </tmp/entries
	fi
	for path in "${paths[@]}"; do
		! git diff-tree -r --quiet "$EMPTY" "$WORK" -- "$path" || ! git diff-tree -r --quiet "$BEFORE" "$WORK" -- "$path" ||
			! git diff-tree -r --quiet "$APPLIED" "$WORK" -- "$path" ||
			refuse "its clone has no ${path#:(literal)}" "'agenttop diff --stat' lists what it changed"
	done
	path=$(git write-tree --missing-ok)
	WORK=$(if ((${#paths[@]})); then differing "$path" "$WORK" "${paths[@]}"; fi | pick "$path" "$WORK")
}

# Only the conflicts in what is taken count. Those that --force takes are then settled.
refuse_unresolved_part() {
	local rest=''

	if [[ $CONFLICTED && ${#paths[@]}${#hunks[@]} != 00 ]]; then
		differing "$APPLIED" "$WORK" >/tmp/part
		rest=$(pick "$CONFLICTED" "$EMPTY" </tmp/part)
		CONFLICTED=$(pick "$EMPTY" "$CONFLICTED" </tmp/part)
	fi
	refuse_unresolved "$flags" "$WORK"
	CONFLICTED=$rest
}

# Forgets that the chosen work, or all of it, was applied.
forget_applied() {
	if ((${#paths[@]} + ${#hunks[@]} == 0)); then
		RECEIVED=$BEFORE
	elif ((${#paths[@]})); then
		RECEIVED=$(differing "$RECEIVED" "$BEFORE" "${paths[@]}" | pick "$RECEIVED" "$BEFORE")
	fi
}

# `pick`, for a tree that the state will name.
kept_pick() { GIT_OBJECT_DIRECTORY=$STATE/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$STORE pick "$@"; }

# Sets `merged` to a tree with conflict markers. A conflict that cannot have any, as in a binary or a
# deleted file, is left out of it, and that work stays unapplied.
merge_with_markers() {
	report_each conflict </tmp/conflicts
	merge "$RECEIVED" "$ours" "$theirs"
	list_marked "$ours" "$merged" | comm -12 - /tmp/conflicts >/tmp/with-markers
	comm -23 /tmp/conflicts /tmp/with-markers >/tmp/without
	if [[ -s /tmp/without ]]; then
		# With a folder in a file's way, that is all below it.
		differing "$RECEIVED" "$theirs" | { grep -Ff <(sed 's/"\?$/\//; s/^"//' /tmp/without) || true; } |
			sort -u - /tmp/without >/tmp/left
		theirs=$(kept_pick "$theirs" "$RECEIVED" </tmp/left)
		APPLIED=$(kept_pick "$APPLIED" "$earlier" </tmp/left) TIP_APPLIED=
		merge "$RECEIVED" "$ours" "$theirs"
		[[ -z $(comm -23 /tmp/conflicts /tmp/with-markers) ]]
	fi
	MARKED=$(pick "${MARKED:-$EMPTY}" "$ours" </tmp/with-markers)
	keep_objects <<<"$MARKED"
	report_list marked "$merged" </tmp/with-markers
}

# A symlink that replaces a parent of a withheld path is withheld too.
withhold() {
	local path allowed

	allowed=$(for path; do
		differing "$RECEIVED" "$theirs" ":(literal)$path"
		while [[ $path == */* ]]; do
			path=${path%/*}
			git ls-tree "$theirs" -- ":(literal)$path" | sed -n 's/^120000 [^\t]*\t//p'
		done
	done | sort -u | pick "$theirs" "$RECEIVED")
	[[ $allowed != "$theirs" ]] || return 0
	report_differing withheld "$theirs" "$allowed"
	theirs=$allowed APPLIED=$allowed TIP_APPLIED=
}

# Reports the applied files that the clone still changes, and in which the project has reverted that.
report_reverted() {
	[[ $RECEIVED != "$BEFORE" ]] || return 0
	differing "$BEFORE" "$RECEIVED" | comm -12 - <(differing "$BEFORE" "$theirs") >/tmp/applied
	differing "$BEFORE" "$merged" >/tmp/edited
	{
		comm -23 /tmp/applied /tmp/edited | comm -23 - <(list_moved "$RECEIVED" "$merged")
		comm -12 /tmp/applied /tmp/edited | comm -12 - <(differing "$RECEIVED" "$merged") |
			comm -23 - <(differing "$RECEIVED" "$theirs") | filter_reverted "$BEFORE" "$RECEIVED" "$merged"
	} | sort >/tmp/reverted
	report_differing reverted "$BEFORE" "$(pick "$BEFORE" "$RECEIVED" </tmp/reverted)"
}

# Commits can change files that are not checked out, and then they do not count as applied.
report_absent() {
	clone_git diff-tree -r --name-only "${START:-$EMPTY}" "${TIP:-$EMPTY}" | sort | comm -12 - /tmp/absent >/tmp/unseen
	[[ -s /tmp/unseen ]] || return 0
	report warning "commits change $(wc -l </tmp/unseen) files outside the clone's sparse checkout, such as $(head -1 /tmp/unseen); only --branch takes those"
	TIP_APPLIED=
}

# A file outside the project's sparse checkout is added if it has changed, and cannot be deleted.
remove_absent() {
	local path

	project_absent >/tmp/outside
	git diff-tree -r --name-only --diff-filter=D "$ours" "$merged" | sort | comm -12 - /tmp/outside |
		while read -r path; do report warning "$path is not deleted: it is outside your sparse checkout"; done
	ours=$(differing "$ours" "$merged" | comm -12 - /tmp/outside | pick "$ours" "$EMPTY")
}

state_open_to_write
check_project "$flags"
clone_read
whole=$WORK earlier=$APPLIED TIP_APPLIED=$TIP
((${#paths[@]} + ${#hunks[@]} == 0)) || narrow_work
[[ $WORK == "$whole" ]] || TIP_APPLIED=
refuse_unresolved_part
[[ $flags != *again* ]] || forget_applied
APPLIED=$WORK
[[ ! -s /tmp/absent ]] || report_absent
keep_users_work "$flags"
if [[ -s /tmp/lost ]]; then
	report_differing dropped "$WORK" "$(pick "$WORK" "$MINE" </tmp/lost)"
	exit 1
fi
report_differing kept "$WORK" "$theirs"
((${#withheld[@]} == 0)) || withhold "${withheld[@]}"

if [[ $theirs != "$RECEIVED" || $RECEIVED != "$BEFORE" ]]; then
	use_scratch_objects
	project_prepare
	ours=$(project_snapshot "$RECEIVED" "$theirs" "$BEFORE")
	merge_work "$RECEIVED"
	if [[ -s /tmp/conflicts && $flags == *markers* ]]; then
		merge_with_markers
	else
		report_each conflict </tmp/conflicts
		[[ ! -s /tmp/conflicts ]]
	fi
	[[ ! -f $PROJECT_GIT/info/sparse-checkout ]] || remove_absent
	stage_files "$ours" "$merged" project
	report_changes "$ours" "$merged"
	[[ ! -s /tmp/replaced ]] || report_differing replaced "$ours" "$(pick "$ours" "$merged" </tmp/replaced)"
	report_reverted
fi
report applying "$RECEIVED $theirs $BASE ${START:--} $RAW_START ${TIP:--}"
RECEIVED=$theirs WORK=$whole
report state "$(state_print "$TIP_APPLIED")"$'\n'
report_unapplied
