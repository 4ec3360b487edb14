# shellcheck shell=bash
# commit.sh FLAGS BRANCH MESSAGE DATE APPLYING PATH... - make commits of the work that an apply takes.
#
# APPLYING is from apply.sh: that work is the change between its first two trees. The project's files
# are still as before. Only objects are written to it: landing.c moves the branch, and replaces the
# index with $STATE/index.new.
# shellcheck source=sessions/clone/scripts/landing.sh
source "${0%/*}/landing.sh"

read -r from to _ <<<"$1"
shift
chosen=()
for path; do chosen+=(":(literal)${path:-.}"); done

check_repository() {
	local file

	[[ ! -d $COMMON/reftable ]] || refuse "the repository is in the reftable format" "use --branch"
	[[ $(project_git symbolic-ref -q HEAD) == "refs/heads/$name" ]] ||
		refuse "the project is not on a branch" "switch to one, or use --branch"
	for file in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply; do
		[[ ! -e $PROJECT_GIT/$file ]] || refuse "a merge, rebase or cherry-pick is under way in the project" "finish it first"
	done
	[[ -z $(project_git ls-files --unmerged) ]] || refuse "the project has unresolved conflicts" "resolve them first"
	[[ ! -e $PROJECT_GIT/index.lock && ! -e $COMMON/refs/heads/$name.lock ]] ||
		refuse "another git is writing in the project" "try again, or remove the .lock file that it left"
	old=$(project_git rev-parse -q --verify 'HEAD^{commit}') || old=
	head=$(git rev-parse "${old:-$EMPTY}^{tree}")
}

# stored VARIABLE: converts that tree, at the session's paths, to the form in which git stores files.
stored() {
	convert clean "${!1}" /tmp/work
	require_converted
	printf -v "$1" %s "$converted"
}

index_git() { git -C $PROJECT --work-tree=. "$@"; }

# Prints the branch's tree with the project's files at the paths of /tmp/earlier.
read_earlier() {
	local -x GIT_INDEX_FILE=/tmp/present

	git read-tree "$head"
	index_git update-index --add --remove --replace --stdin </tmp/earlier
	git write-tree --missing-ok
}

# Sets `start` to the branch's tree with the work that an earlier apply left uncommitted, as far as
# the project's files still have it.
add_earlier() {
	local present path

	start=$head
	[[ -s /tmp/earlier ]] || return 0
	present=$(read_earlier)
	stored present
	differing "$head" "$present" | comm -12 - /tmp/earlier >/tmp/dirty
	comm -23 /tmp/dirty <(differing "$present" "$from") | comm -23 - /tmp/users >/tmp/whole
	merge "$base" "$head" "$(comm -23 /tmp/dirty /tmp/whole | pick "$base" "$from")"
	cp /tmp/conflicts /tmp/mixed
	start=$(pick "$merged" "$head" </tmp/mixed)
	merge "$head" "$present" "$start"
	differing "$present" "$merged" | sort -u - /tmp/conflicts >/tmp/lacking
	start=$(pick "$(pick "$start" "$head" </tmp/lacking)" "$from" </tmp/whole)
	sort -u /tmp/mixed /tmp/conflicts | while read -r path; do
		report warning "what was applied to $path earlier stays uncommitted: you have changed those lines, or it is in a submodule"
	done
}

# refuse_conflicts KIND
refuse_conflicts() {
	local path

	read -r path </tmp/conflicts || return 0
	[[ $(git ls-tree "$head" -- ":(literal)$path") != 160000* ]] ||
		refuse "it changed files in the submodule $path, which a commit cannot hold" "name other paths, or leave out --commit"
	refuse "its work in $path cannot be committed without your $1 changes there" \
		"nothing was changed; commit yours first, or leave out --commit"
}

# A new file that the project ignores is committed only if this apply brings it, and the session tracks it.
# One that the session no longer tracks leaves the branch, if that then ignores it.
leave_out_ignored() {
	list_added_ignored "$head" "$tree" >/tmp/ignored
	if [[ -s /tmp/ignored ]]; then
		git diff-tree -r --name-only --diff-filter=A "$from" "$to" | sort | comm -12 - <(clone_git ls-files | sort) >/tmp/brought
		comm -12 /tmp/ignored /tmp/brought | report_names warning 'the session tracks ' ', so that is committed, though the project ignores it'
		comm -23 /tmp/ignored /tmp/brought >/tmp/left-out
		report_names warning 'the project ignores ' ", so that is not committed; 'git add -f' adds it" </tmp/left-out
		tree=$(pick "$tree" "$head" </tmp/left-out)
	fi
	: >/tmp/removed
	[[ -s /tmp/no-longer-tracked ]] || return 0
	tree=$(pick "$tree" "$head" </tmp/no-longer-tracked)
	[[ $flags == *hunks* ]] ||
		differing "$EMPTY" "$head" "${chosen[@]}" | comm -12 - /tmp/no-longer-tracked | ignored_by "$tree" >/tmp/removed
	tree=$(pick "$tree" "$EMPTY" </tmp/removed)
}

# Sets `tree` to the branch's with the session's work.
make_tree() {
	local base=$BEFORE

	differing "$RAW_START" "$BEFORE" >/tmp/users
	: >/tmp/earlier
	[[ $flags == *hunks* ]] || differing "$BEFORE" "$from" "${chosen[@]}" >/tmp/earlier
	differing "$from" "$to" | sort -u - /tmp/earlier >/tmp/work
	convert_open "$head" "$to"
	stored base
	stored from
	stored to
	add_earlier
	merge "$from" "$start" "$(pick "$to" "$from" </tmp/no-longer-tracked)"
	refuse_conflicts uncommitted
	tree=$merged
	leave_out_ignored
	tree=$(keep_modes "$head" "$tree")
	differing "$head" "$tree" >/tmp/taken
}

# The index gets the same changes, and keeps the user's.
make_index() {
	local -x GIT_INDEX_FILE=/tmp/git/project-index
	local staged

	copy_files /tmp/git "$PROJECT_GIT"/sharedindex.*
	[[ ! -f $PROJECT_GIT/index ]] || cp -p "$PROJECT_GIT/index" $GIT_INDEX_FILE
	# git needs the files to mark an entry whose file changed in the second in which it was staged.
	staged=$(index_git write-tree --missing-ok)
	merge "$head" "$staged" "$tree"
	[[ ! -s /tmp/conflicts ]] || merge "$start" "$staged" "$tree"
	refuse_conflicts staged
	index_git ls-files -v >/tmp/entries
	git diff-tree -r "$staged" "$merged" | cut -d' ' -f2,4- | sed 's/ .\t/\t/' | index_git update-index --index-info
	restore_bits index_git </tmp/entries
	git diff-tree -r --diff-filter=d "$staged" "$merged" | cut -d' ' -f4 >/tmp/blobs
}

# Lists the session's commits that touch this work, oldest first, without those that the branch has
# got before.
list_commits() {
	local id summary

	: >/tmp/own
	[[ $TIP ]] || return 0
	project_summaries >/tmp/landed
	clone_git log --reverse --topo-order --no-merges --format="%H $SUMMARY" "$TIP" --not ${START:+"$START"} ${old:+"$old"} -- |
		while read -r id summary; do
			git diff-tree -r --root --no-commit-id --name-only "$id" | sort | comm -12 - /tmp/taken >"/tmp/paths.$id"
			[[ ! -s /tmp/paths.$id ]] || grep -qxF -- "$summary" /tmp/landed || echo "$id"
		done >/tmp/own
}

# add_commit TREE: reads the message.
add_commit() { new=$(git commit-tree ${new:+-p "$new"} "$1"); }

# replay COMMIT LATER...: a file that conflicts is left out, and so is one in which the user had
# uncommitted work, since the commit may include that. The last commit to change it gets all of its changes.
replay() {
	local before next parent later GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE

	before=$(git rev-parse "${new:-$EMPTY}^{tree}")
	parent=$(git rev-parse -q --verify "$1~^{tree}") || parent=$EMPTY
	merge "$parent" "$before" "$1^{tree}"
	sort -u /tmp/conflicts /tmp/users | comm -12 "/tmp/paths.$1" - >/tmp/hard
	next=$(comm -23 "/tmp/paths.$1" /tmp/hard | pick "$before" "$merged")
	later=("${@:2}")
	next=$(sort -u /dev/null "${later[@]/#//tmp/paths.}" | comm -23 /tmp/hard - | pick "$next" "$tree")
	next=$(keep_modes "$head" "$next")
	[[ $next != "$before" ]] || return 0
	{ read -r GIT_AUTHOR_NAME && read -r GIT_AUTHOR_EMAIL && read -r GIT_AUTHOR_DATE; } \
		< <(clone_git log -1 --date=raw --format='%an%n%ae%n@%ad' "$1")
	export GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE
	add_commit "$next" < <(clone_git log -1 --pretty=format:%B "$1")
}

# One commit stands for all of /tmp/own. It has their first author, and names the others.
squash() {
	local GIT_AUTHOR_NAME=$GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL=$GIT_AUTHOR_EMAIL id authors

	while read -r id; do clone_git log -1 --format='%an <%ae>' "$id"; done </tmp/own >/tmp/authors
	mapfile -t authors < <(cat -n /tmp/authors | sort -suk2 | sort -n | cut -f2-)
	if ((${#authors[@]})); then
		GIT_AUTHOR_NAME=${authors[0]% <*} GIT_AUTHOR_EMAIL=${authors[0]##*<}
	fi
	export GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL
	authors=("${authors[@]/#/Co-authored-by: }")
	add_commit "$tree" < <(printf '%s\n' "$message" '' "${authors[@]:1}" | git stripspace)
}

make_commits() {
	local i own

	new=$old
	list_commits
	[[ $flags != *single* && $flags != *hunks* ]] || { squash; return; }
	mapfile -t own </tmp/own
	for i in "${!own[@]}"; do replay "${own[@]:i}"; done
	[[ $(git rev-parse "${new:-$EMPTY}^{tree}") == "$tree" ]] || add_commit "$tree" < <(git stripspace <<<"$message")
}

report_commits() {
	local count plural=s verb=made

	count=$(clone_git rev-list --count "$new" ${old:+"^$old"})
	((count != 1)) || plural=
	[[ $flags != *dry-run* ]] || verb='would make'
	report landed "$verb $count commit$plural on $name"
	differing "$from" "$to" | sort -u - /tmp/removed | comm -13 - /tmp/taken | report_names landed 'with earlier work in ' ''
	report_names landed 'no longer tracking ' '' </tmp/removed
	report branch "$new"
	report reflog "${old:-${EMPTY//?/0}} $new $(git var GIT_COMMITTER_IDENT)"$'\tagenttop apply --commit'
}

state_open
landing_open
check_repository
make_tree
[[ $tree != "$head" ]] || exit 0
make_index
make_commits
use_signed
if [[ $flags != *dry-run* ]]; then
	send_commit </tmp/blobs
	sync -f $COMMON
	cp /tmp/git/project-index $STATE/index.new
fi
report_commits
