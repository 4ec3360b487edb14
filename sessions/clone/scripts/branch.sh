# shellcheck shell=bash
# branch.sh FLAGS BRANCH MESSAGE DATE [REMOTE KNOWN TIP PLAN] - put a clone's work on a branch.
#
# The branch gets its commits, and one for its uncommitted work. One that an earlier run made is moved
# forward. The project's work tree is read-only here. For the last arguments, see `struct landing_push`.
# shellcheck source=sessions/clone/scripts/landing.sh
source "${0%/*}/landing.sh"

remote=${1:-} remote_known=${2:-} remote_tip=${3:-} plan=${4:-}

check_branch() {
	if [[ $name == -* || $name == HEAD ]] || ! git check-ref-format "refs/heads/$name"; then
		refuse "'$name' is not a valid branch name" "see git-check-ref-format(1)"
	fi
	old=$(project_git rev-parse -q --verify "refs/heads/$name") || old=
	[[ -z $old ]] || grep -sqxF "$old $name" $STATE/branches ||
		refuse "the branch $name exists, and holds other work" "choose another name"
	[[ $(project_git symbolic-ref -q HEAD) != "refs/heads/$name" &&
	-z $(project_git for-each-ref --format='%(worktreepath)' "refs/heads/$name") ]] ||
		refuse "the branch $name is checked out" "choose another name, or switch away from it"
}

# Sets `tree` to the tip's, updated at each path that the session changed. The user's uncommitted work
# from before the clone therefore stays off the branch.
final_tree() {
	git diff-tree -r "${TIP:-$EMPTY}" "$WORK" | sed -n 's/^:160000 [^\t]*\t//p' | sort - /tmp/absent >/tmp/committed
	{ differing "$BEFORE" "$WORK" && differing "${START:-$EMPTY}" "${TIP:-$EMPTY}"; } | sort -u |
		comm -23 - /tmp/committed >/tmp/taken
	convert_open "${TIP:-$EMPTY}" "$WORK"
	convert clean "$WORK" /tmp/taken
	require_converted
	tree=$(pick "${TIP:-$EMPTY}" "$converted" </tmp/taken)
	tree=$(pick "$tree" "$EMPTY" </tmp/no-longer-tracked)
	tree=$(keep_modes "${TIP:-$EMPTY}" "$tree")
}

# A clone of the first release has some files as git stores them, which a filter must not get.
warn_unfiltered() {
	local path

	path=$(differing "${START:-$EMPTY}" "$tree" | list_filtered '' | sed -n 1p)
	[[ -z $path ]] ||
		report warning "an earlier agenttop made this clone, so the branch has $path without its git filter; check it before you push"
}

check_submodules() {
	local path

	clone_git ls-tree -r -z "${TIP:-$EMPTY}" | sed -zn 's/^160000 [^\t]*\t//p' >/tmp/submodules
	while IFS= read -rd '' path; do
		git diff-tree -r --quiet "$BEFORE" "$WORK" -- ":(literal)$path" ||
			refuse "it changed files in the submodule $path, which a branch cannot hold" \
				"apply it without --branch"
	done </tmp/submodules
}

is_ancestor() { clone_git merge-base --is-ancestor "$1" "$2" 2>/dev/null; }

# Prints the commit for the branch: it has `tree` and descends from `old` and the tip.
final_commit() {
	local parents=(${old:+"$old"} ${TIP:+"$TIP"})

	if [[ $old && $TIP ]] && is_ancestor "${SIGNED[$TIP]:-$TIP}" "$old"; then
		parents=("$old")
	elif [[ $old && $TIP ]] && is_ancestor "${UNSIGNED[$old]:-$old}" "$TIP"; then
		parents=("$TIP")
	fi
	if [[ ${#parents[@]} == 1 && $(clone_git rev-parse "${parents[0]}^{tree}") == "$tree" ]]; then
		echo "${parents[0]}"
	else
		clone_git commit-tree -m "$message" "${parents[@]/#/-p}" "$tree"
	fi
}

# Reports the commits that the remote lacks, and every path that one of them changes.
report_outgoing() {
	# The push follows the project's history, whatever the clone says of it.
	local -x GIT_SHALLOW_FILE=$COMMON/shallow GIT_CONFIG_PARAMETERS="'core.commitGraph=false'"
	local id

	[[ -z $remote_tip ]] || grep -sqxF "$remote_tip $name" $STATE/branches ||
		refuse "the branch $name on $remote has commits that did not come from this session" \
			"choose another name with --branch"
	{
		tr ' ' '\n' <<<"$remote_known $remote_tip" | grep -xE '[0-9a-f]+' || true
		for id in "${!SIGNED[@]}"; do
			! is_ancestor "${SIGNED[$id]}" "$remote_tip" || echo "$id"
		done
	} | sed -n 's/^./^&/p' | clone_git rev-list --reverse --topo-order --ignore-missing --stdin "$new" >/tmp/outgoing
	while read -r id; do clone_git log -1 -z --format='%s (%an)' "$id"; done </tmp/outgoing >/tmp/subjects
	id=$(cat /tmp/subjects - <<<"$tree $old $TIP $message" | git hash-object --stdin)
	[[ -z $plan || $plan == "$id" ]] ||
		refuse "its work has changed since it was shown, so nothing was pushed" "try again"
	report plan "$id"
	report_each outgoing </tmp/subjects
	clone_git diff-tree --stdin -r -c --root --no-commit-id -z --name-only </tmp/outgoing | sort -zu | report_each pushed
}

# The clone's history can have commits of the user's that they have dropped since.
warn_of_dropped() {
	local id

	{ project_git rev-parse -q --verify HEAD || true; } >/tmp/kept
	project_git for-each-ref --format='%(objectname) %(refname)' | grep -vxF "$old refs/heads/$name" | cut -d' ' -f1 >>/tmp/kept || true
	id=$(sed 's/^/^/' /tmp/kept | clone_git rev-list --ignore-missing --stdin "$new" | { grep -xFf $STATE/known || true; } | sed -n 1p)
	[[ -z $id ]] ||
		report warning "the branch has ${id:0:12}, which the clone began with and the project has since dropped; a sync, and then another branch name, leaves it out"
}

write_branch() {
	send_commit </dev/null
	echo "$new $name" >>$STATE/branches
	sync -f $COMMON $STATE
	project_git update-ref -m 'agenttop apply' "refs/heads/$name" "$new" "$old"
}

# The clone may be removed once this is saved, so the branch must be on disk first.
save_state() {
	SAVED=$WORK
	state_print "$TIP" >$STATE/state.new
	sync -f $COMMON $STATE
	mv $STATE/state.new $STATE/state
}

state_open
check_project "$flags"
check_branch
landing_open
refuse_unresolved "$flags" "$WORK"
check_submodules

if [[ -n $old || $WORK != "$BEFORE" || $TIP != "$START" ]]; then
	final_tree
	[[ ${RAW:-} ]] || warn_unfiltered
	new=$(final_commit)
	[[ $flags != *typed* || ($new != "$TIP" && $new != "$old") ]] ||
		report warning "the message of -m is not used: all of the work is committed, and a branch keeps those commits"
	list_added_ignored "${START:-$EMPTY}" "$tree" | report_names warning 'the branch has ' ', though the project ignores it'
	warn_of_dropped
	[[ -z $remote ]] || report_outgoing
	use_signed
	report tip "$new"
	if [[ $new != "$old" ]]; then
		[[ $flags == *dry-run* ]] || write_branch
		report branch "$new"
		report_changes "${old:-${START:-$EMPTY}}" "$tree"
	fi
	[[ $flags == *dry-run* ]] || save_state
fi
report_unapplied
