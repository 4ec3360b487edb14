# shellcheck shell=bash
# diff.sh SINCE FOLDER OPTION... -- PATH... - list the changed paths, then print the patch.
#
# SINCE is "clone"; "applied", for the bytes that no `apply` has taken from a clone; or the commit at
# which a session without one began ("unborn" if there was none).
# FOLDER is the project's path in its work tree. The comparison uses no work tree, so a session
# cannot hide a change by marking a file as binary in .gitattributes.
# shellcheck source=sessions/clone/scripts/common.sh
source "${0%/*}/common.sh"

options=() paths=()
for ((i = 3; i <= $#; i++)); do
	[[ ${!i} != -- ]] || break
	options+=("${!i}")
done
for path in "${@:i+1}"; do paths+=(":(literal)${2:+$2/}${path:-.}"); done

# git compares files in memory, and /tmp is memory too. Past these limits a file is only named.
FILE_BYTES=10000000 STORED_BYTES=$((128 << 20))
[[ ${options[*]} != *--binary* ]] || FILE_BYTES=50000000

store_files() {
	local size path total=0

	find_each -type f -size +256k -printf '%s %p\0' <"$1" | sort -zn |
		while read -rd ' ' size && IFS= read -rd '' path; do
			((size < FILE_BYTES && (total += size) < STORED_BYTES)) || printf '%s\0' "${path#./}"
		done | sort -z >/tmp/large
	comm -z23 "$1" /tmp/large | tree_git "${INDEX_ADD[@]}" --stdin
	[[ ! -s /tmp/large ]] || tree_git "${STREAMING[@]}" "${INDEX_ADD[@]}" --info-only --stdin </tmp/large
}

# Lists the changed paths with a side that was not stored, or has FILE_BYTES or more.
list_large() {
	git diff-tree -r "$BASE" "$WORK" -- "${folder[@]}" | { grep -Ev '^:(\S+ )?160000' || true; } >/tmp/raw
	cut -d' ' -f3,4 /tmp/raw | tr ' ' '\n' | sed '/^0*$/d' | git cat-file --batch-check='%(objectname) %(objectsize)' |
		sed -En "/ (missing|[${FILE_BYTES:0:1}-9][0-9]{7}|[0-9]{9,})\$/s/ .*//p" >/tmp/large
	{ grep -Ff /tmp/large /tmp/raw || true; } | cut -f2 | sort
}

# Sets `old` and `shown` to what git would store, by the attributes that the clone began with. A
# person gets the bytes where that is encrypted, and a line for a change that it hides.
convert_sides() {
	local new

	convert_open "${START:-$EMPTY}" "$BASE"
	[[ $RULES ]] || return 0
	differing "$BASE" "$shown" "${folder[@]}" | sed -E '/(^"?|\/)\.gitattributes"?$/d' >/tmp/sides
	convert clean "$shown" /tmp/sides
	new=$converted
	convert clean "$BASE" /tmp/sides
	[[ -z ${unconverted:-} ]] || return 0
	: >/tmp/binary
	[[ ${options[*]} == *--binary* ]] ||
		git diff-tree -r --numstat "$converted" "$new" | sed -n 's/^-\t-\t//p' | sort >/tmp/binary
	differing "$converted" "$new" | comm -13 - /tmp/sides >/tmp/filtered
	old=$(pick "$converted" "$BASE" </tmp/binary)
	shown=$(pick "$new" "$shown" </tmp/binary)
}

# The snapshot has the bytes of each file that it read.
convert_project() {
	convert_open "$BASE" "$BASE"
	[[ $RULES && -s /tmp/fresh ]] || return 0
	comm -z23 /tmp/fresh /tmp/large | sed -z "s/^/100644 $EMPTY\t/" | GIT_INDEX_FILE=/tmp/read tree_git update-index -z --index-info
	GIT_INDEX_FILE=/tmp/read git ls-files | sed -E '/(^"?|\/)\.gitattributes"?$/d' | sort >/tmp/sides
	convert clean "$WORK" /tmp/sides
	WORK=$converted
}

folder=(${2:+":(literal)$2"})
if [[ $1 == @(clone|applied) ]]; then
	state_open
	clone_read
	report_unapplied
	[[ -z $MOVED ]] || report moved ''
	[[ $1 == clone ]] || BASE=$APPLIED
else
	scratch_open "$(project_git rev-parse --show-object-format)" $COMMON/objects
	BASE=${1/unborn/$EMPTY}
	git cat-file -e "$BASE" ||
		refuse "the repository no longer has $BASE, the commit at which it began" \
			"compare with another commit by hand"
	conversions_disable
	project_open
	VISIBLE+=("${folder[@]}")
	WORK=$(tree_snapshot)
	convert_project
fi
rm -f /tmp/git/index
((${#paths[@]} == 0)) || folder=("${paths[@]}")
git diff-tree -r -z --name-only "$BASE" "$WORK" -- "${folder[@]}" | report_each changed
list_large >/tmp/unshown
old=$BASE shown=$WORK
if [[ -s /tmp/unshown ]]; then
	[[ ${options[*]} != *--binary* ]] ||
		refuse "$(head -1 /tmp/unshown) is too large for a patch" "'agenttop apply' takes files of any size"
	shown=$(pick "$WORK" "$BASE" </tmp/unshown)
	report_differing large "$shown" "$WORK"
fi
: >/tmp/filtered
[[ $1 != clone ]] || convert_sides
[[ -z ${unconverted:-} ]] || report warning "files are compared without git's filters: $unconverted"
printf 'patch\0'
sed "s/^/Changed only in what git does not store: /" /tmp/filtered
sed 's/^/Too large to compare: /' /tmp/unshown
git -c core.bigFileThreshold=10000000 diff-tree -r --find-renames "${options[@]}" "$old" "$shown" -- "${folder[@]}"
