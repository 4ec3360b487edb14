# shellcheck shell=bash
# create.sh warm|cold DEPENDENCIES OUTPUTS PATTERNS GLOB... - fill an empty clone from the project.
#
# The project's objects are in the store already. DEPENDENCIES and OUTPUTS are the tool table's names
# of folders. PATTERNS, a line each, and the GLOBs name other ignored files to copy.
# The clone's configuration is written afterwards, by clone_config.c.
# shellcheck source=sessions/clone/scripts/common.sh
source "${0%/*}/common.sh"

: >/tmp/began
warmth=$1 dependencies=$2 outputs=$3 patterns=$4
shift 4
own=$CLONE/.git CONVERT=$STATE/convert
dependency_pattern="(^|/)(${dependencies// /|})(/|\$)"
dependency_pattern=${dependency_pattern//./[.]}
own_git() { env -u GIT_OBJECT_DIRECTORY GIT_DIR=$own git -C $CLONE "$@"; }

copy_references() {
	local branch id name target

	project_git for-each-ref --format='%(objectname) %(refname) %(symref)' |
		sed -E '\, refs/(stash |(bisect|rewritten|worktree)/),d' >/tmp/references
	sed -n 's/ $//p' /tmp/references >$own/packed-refs
	if branch=$(project_git symbolic-ref -q HEAD); then
		echo "ref: $branch"
	else
		echo "$START"
	fi >$own/HEAD
	copy_files $own $COMMON/shallow
	sed '/ $/d' /tmp/references | while read -r _ name target; do own_git symbolic-ref "$name" "$target"; done
	project_stashes | tac >/tmp/stashes
	while read -r id name; do own_git update-ref --create-reflog -m "${name:-stash}" refs/stash "$id"; done </tmp/stashes
	{ cut -d' ' -f1 $own/packed-refs /tmp/stashes && echo "${START:-$EMPTY}"; } >$STATE/known
}

# The hooks, rerere's resolutions, and what git-crypt, transcrypt and git-agecrypt keep there.
copy_git_files() {
	local path

	for path in {$COMMON,"$PROJECT_GIT"}/{hooks,rr-cache,git-crypt,crypt,git-agecrypt}; do
		[[ (-e $path || -L $path) && ! -e $own/${path##*/} && ! -L $own/${path##*/} ]] || continue
		cp -a "$path" $own
	done
	[[ -L $own/hooks ]] || mkdir -p $own/hooks
	copy_files $own/info $COMMON/info/{attributes,grafts} "$PROJECT_GIT/info/sparse-checkout"
	for path in "${HIDDEN[@]}"; do
		[[ $path != .git/@(hooks|rr-cache|git-crypt|crypt|git-agecrypt)?(/*) ]] || rm -rf "${CLONE:?}/$path"
	done
}

# list_ignored OPTION...: after the snapshot, every other file is ignored. A folder ends with a slash.
list_ignored() { tree_git ls-files -z --others --ignored --directory "$@" "${VISIBLE[@]}"; }

# Windows' editors and PowerShell also write UTF-16. git copes with the rest: a BOM, and CRLF.
read_include_file() {
	local file=$PROJECT/.worktreeinclude

	[[ -f $file ]] || return 0
	if [[ $(head -c2 $file | tr '\0' 0) == @($'\xff\xfe'|$'\xfe\xff') ]]; then
		iconv -f UTF-16 -t UTF-8 $file
	else
		cat $file
	fi
}

# Prints the ignored paths that the user has named, and husky's hooks, whose folder git ignores.
list_named() {
	local glob hooks

	read_include_file >/tmp/include
	[[ ! -s /tmp/include ]] || list_ignored --exclude-from=/tmp/include
	[[ -z $patterns ]] || { cat <<<"$patterns" >/tmp/patterns && list_ignored --exclude-from=/tmp/patterns; }
	for glob; do
		list_ignored --exclude="$glob" >/tmp/included
		[[ -s /tmp/included ]] || report unmatched "$glob" >&3
		cat /tmp/included
	done
	hooks=$(GIT_CONFIG_COUNT=0 host_git config core.hooksPath) || return 0
	hooks=${hooks#"$PROJECT_PATH"/}
	[[ $hooks == @(|.|./|/*|~*|*..*) ]] || tree_git ls-files -z --others -- ":(literal)$hooks" "${VISIBLE[@]}"
}

# Filters /tmp/ignored to the dependency and build folders. People also give their own folders a name
# such as `build`, so a file in one counts only if git ignores all files there, as with `vendor/*`.
list_generated() {
	local ignored="(^|/)(${outputs// /|})" folder

	ignored=${ignored//./[.]}
	sed -zEn "\,$dependency_pattern|$ignored(/|/[^/]+/)?\$,p" /tmp/ignored
	sed -zEn "s,($ignored/)[^/]+\$,\1,p" /tmp/ignored | uniq -z | while IFS= read -rd '' folder; do
		! tree_git check-ignore -q "./${folder}agenttop-any" || tree_git ls-files -z --others -- ":(literal)$folder"
	done
}

# They stay ignored in the clone, whatever becomes of its .gitignore files, so the copies never count as work.
exclude_generated() {
	sed -zE '/\n/d; s/[][\\*? ]/\\&/g; s,^,/,; s,.*/(__pycache__/)$,\1,' /tmp/generated | sort -zu | tr '\0' '\n' >/tmp/excluded
	echo
	sed -En "\,$dependency_pattern,p" /tmp/excluded
	sed -E "\,$dependency_pattern,d" /tmp/excluded | sed -e "1i $BUILD_HEADING" -e "\$G"
}

# copy_tree TREE: writes the files of TREE and their index, and the ignored files that the clone gets.
copy_tree() {
	local -x GIT_INDEX_FILE=$STATE/index

	# The snapshot's index will do if it is whole, has no special entry, and is of version 2.
	if [[ $1 == "$BASE" && ! -s /tmp/special && -z $(echo /tmp/git/sharedindex.*) ]] &&
		[[ $(od -An -j7 -N1 -tx1 /tmp/git/index 2>/dev/null) == ' 02' ]]; then
		cp /tmp/git/index $STATE/index
	else
		GIT_INDEX_VERSION=2 git -c index.version=2 read-tree "$1"
	fi
	{
		((${#HIDDEN[@]} == 0)) || printf 'hidden %s\0' "${HIDDEN[@]}"
		sed -z 's/^/named /' /tmp/named
		[[ $warmth == cold ]] || sed -z 's/^/folder /' /tmp/generated
	} | /.agenttop/libexec/agenttop-copy $PROJECT $CLONE $STATE/index /tmp/began >/tmp/uncopied
	if [[ -s /tmp/uncopied ]]; then
		sed -zEn 's/^(full|failed) //p' /tmp/uncopied | (cd $CLONE && xargs -0r rm -rf --)
		sed -zn 's/^stale //p' /tmp/uncopied | git -C $CLONE --work-tree=. checkout-index -f -u -z --stdin
	fi
	git -C $CLONE --work-tree=. update-index --force-write-index
}

# For warm.c.
list_left_out() {
	local path

	sed -z '/^stale /d' /tmp/uncopied
	sed -zEn '\,(^|/)\.env(\.[^/]+)?$,p' /tmp/ignored | while IFS= read -rd '' path; do
		[[ -e $CLONE/$path || -L $CLONE/$path ]] || printf 'env %s\0' "$path"
	done
}

# Rereads the files that git converts, and sets `raw_start` and `raw_staged` to the bytes that a
# checkout of those trees would have. If a filter fails, more files count as the user's work.
read_bytes() {
	local indexed=$BASE stored

	BASE=$(tree_git ls-files | project_reread "$BASE")
	convert_open "$staged" "$BASE"
	differing "$staged" "$indexed" >/tmp/changed
	convert clean "$indexed" /tmp/changed
	stored=$converted
	[[ ${unconverted:-} ]] || stored_base=$stored
	# What a filter removes, such as a notebook's output, is uncommitted work. These two remove nothing.
	differing "$stored" "$BASE" | list_filtered 'lfs|git-crypt\S*' >/tmp/stripped
	convert_changes smudge "$stored" "$staged" "$BASE" /tmp/stripped
	raw_staged=$converted
	convert_changes smudge "$staged" "$raw_start" "$raw_staged"
	raw_start=$converted
	differing "$stored" "$BASE" | comm -23 - <(differing "$stored" "$staged") >/tmp/unchanged
	rm -rf $CONVERT
}

# Gives large files and notebooks their times in the index, or the first `git status` would filter
# each, and Git LFS would store a copy. The filter here prints what the index has.
refresh_unchanged() {
	[[ -s /tmp/unchanged ]] || return 0
	echo '* filter=indexed -text -ident !working-tree-encoding' >$own/info/attributes
	git ls-tree -r -l "$BASE" | sed -En 's/^\S+ blob \S+ +[0-9]{7,}\t//p' | sort -u - /tmp/stripped |
		comm -12 - /tmp/unchanged |
		own_git -c 'filter.indexed.clean=git cat-file blob :0:%f' -c filter.indexed.required update-index --stdin
	rm $own/info/attributes
}

# mark BIT: reads paths of the clone's index.
mark() {
	cat >/tmp/marking
	[[ ! -s /tmp/marking ]] || own_git update-index -z "--$1" --stdin </tmp/marking
}

# Copies the project's bits. A hidden file gets both, so that git does not commit it as empty.
mark_files() {
	local hidden=("${HIDDEN[@]/#/:(literal)}")

	: >/tmp/hidden
	((${#hidden[@]} == 0)) || own_git ls-files -z -- "${hidden[@]}" >/tmp/hidden
	[[ -s /tmp/special || -s /tmp/hidden ]] || return 0
	own_git ls-files -z >/tmp/listed
	sed -zn 's/^[Ss] [^\t]*\t//p' /tmp/special | sort -zu - /tmp/hidden | comm -z12 - /tmp/listed | mark skip-worktree
	sed -zn 's/^[hs] [^\t]*\t//p' /tmp/special | sort -zu - /tmp/hidden | comm -z12 - /tmp/listed | mark assume-unchanged
}

FORMAT=$(project_git rev-parse --show-object-format)
START=$(project_git rev-parse -q --verify HEAD) || START=
git init -q --template= --object-format="$FORMAT" $CLONE
mkdir $own/info $STATE/objects
echo $STORE >$own/objects/info/alternates
scratch_open "$FORMAT" $STORE
conversions_disable
copy_references &
references=$!

ignores=$(project_git config --local --includes core.excludesFile) || true
OWN_IGNORES=$PROJECT/${ignores#"$PROJECT_PATH"/} project_open
cp /tmp/git/info/exclude $own/info
printf '%s\n' "${dependencies// //$'\n'}/" >>/tmp/git/info/exclude
# write-tree fails during a merge with conflicts.
staged=$(GIT_OBJECT_DIRECTORY=$own/objects tree_git write-tree --missing-ok 2>/dev/null) || staged=${START:-$EMPTY}
cp -R $own/objects/[0-9a-f]? $own/objects/pack $STATE/objects
echo "$staged" >$STATE/staged
export GIT_OBJECT_DIRECTORY=$STATE/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$STORE
tree_flatten
BASE=$(tree_snapshot)
raw_start=${START:-$EMPTY} raw_staged=$staged stored_base=
! may_convert "$BASE" || read_bytes
echo "$raw_start $raw_staged $stored_base" >$STATE/raw

present=$BASE
[[ ! -f $PROJECT_GIT/info/sparse-checkout ]] || present=$(project_absent | pick "$BASE" "$EMPTY")
list_ignored --exclude-standard >/tmp/ignored
list_named "$@" 3>&1 >/tmp/named
: >/tmp/generated
[[ ! -s /tmp/ignored ]] || list_generated | sort -zu >/tmp/generated
[[ ! -s /tmp/generated ]] || exclude_generated >>$own/info/exclude
copy_tree "$present"

wait $references
cp -p $STATE/index $own/index
if [[ $staged != "$present" ]]; then
	own_git read-tree --reset -i "$staged"
	sed -zn 's/^[^Ss] 160000 [^\t]*\t//p' /tmp/special | (cd $CLONE && xargs -0r mkdir -p --)
fi
refresh_unchanged
mark_files
copy_git_files
APPLIED=$BASE SAVED=none RECEIVED=$BASE MINE=$BASE TIPS=
state_print '' >$STATE/state
# check.sh takes the time of this file for the end of the copying.
list_left_out >$STATE/warm
