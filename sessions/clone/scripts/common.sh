# shellcheck shell=bash
# common.sh - what the scripts share. They run in a throw-away sandbox, which script.c describes.
#
# git works here in a scratch repository whose configuration is ours. A clone's configuration and
# hooks are never read; the project's is read only to resolve and to write references.
set -euo pipefail
shopt -s inherit_errexit nullglob

PROJECT=/.agenttop/project COMMON=/.agenttop/common STORE=/.agenttop/objects
CLONE=/.agenttop/clone BOOK=/.agenttop/book

AUTHOR=$(git config user.name || echo agenttop)
EMAIL=$(git config user.email || echo agenttop@localhost)
export LC_ALL=C GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=none GIT_DEFAULT_REF_FORMAT=files \
	GIT_AUTHOR_NAME=$AUTHOR GIT_AUTHOR_EMAIL=$EMAIL \
	GIT_COMMITTER_NAME=$AUTHOR GIT_COMMITTER_EMAIL=$EMAIL

export GIT_CONFIG_COUNT=0
for pair in core.fsmonitor=false core.hooksPath=/dev/null "core.checkStat=${CHECK_STAT:-default}" \
	core.splitIndex=false core.untrackedCache=false core.safecrlf=false core.quotePath=false \
	merge.directoryRenames=false checkout.workers=0; do
	export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=${pair%=*}" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=${pair#*=}"
	GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
done

# say KIND TEXT: one fact for the caller.
say() { printf '%s\0%s\0' "$1" "$2"; }

# say_each KIND: one for each string of the input.
say_each() {
	local text

	while IFS= read -rd '' text; do say "$1" "$text"; done
}

# refuse WHY REMEDY
refuse() {
	say error "$1"
	say hint "$2"
	exit 1
}

# What the session must not see is no part of any snapshot.
mapfile -td '' HIDDEN
VISIBLE=("${HIDDEN[@]/#/:(exclude,literal)}")

project_git() {
	env -u GIT_INDEX_FILE -u GIT_OBJECT_DIRECTORY GIT_DIR="$PROJECT_GIT" GIT_WORK_TREE=$PROJECT git "$@"
}

# scratch_open FORMAT OBJECTS...: from now on git means the scratch repository, which reads OBJECTS.
scratch_open() {
	git init -q --bare --template= --object-format="$1" /tmp/git
	export GIT_DIR=/tmp/git
	mkdir /tmp/git/info
	printf '%s\n' "${@:2}" >/tmp/git/objects/info/alternates
	EMPTY=$(git hash-object -w -t tree /dev/null)
}

# The book is what we know of a clone. No session sees it. Beside objects, an index of the clone as
# it began, and lists of commits that the project has, it holds these trees:
#   BASE     the work tree when the clone was made, at the commit START
#   APPLIED  the clone's work tree at the last `apply`
#   SAVED    the same for `apply --branch`
book_open() {
	local version

	read -r version FORMAT BASE APPLIED SAVED START <$BOOK/state
	[[ $version == 1 ]] || refuse "its clone was made by a newer agenttop" "upgrade agenttop"
	scratch_open "$FORMAT" $BOOK/objects $STORE
}

book_save() {
	echo "1 $FORMAT $BASE $APPLIED $SAVED $START" >$BOOK/state.new
	mv $BOOK/state.new $BOOK/state
}

# copy_files DIRECTORY FILE...: those that are regular, with their times, by which git judges an index.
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

# Makes submodules plain directories, and looks again at files that git was told to overlook.
tree_flatten() {
	local entry

	tree_git ls-files -z --stage -v | sed -z '/^H 1[02]/d' >/tmp/special
	while IFS= read -rd '' entry; do
		local path=${entry#*$'\t'}

		if [[ $entry == ?' 160000 '* ]]; then
			tree_git update-index --force-remove -- "$path"
		elif [[ $entry != [Mm]* && -e $TREE/$path ]]; then
			tree_git update-index --no-assume-unchanged -- "$path"
			tree_git update-index --no-skip-worktree -- "$path"
		fi
	done </tmp/special
}

project_open() {
	tree_open $PROJECT "$PROJECT_GIT" /.agenttop/ignore $COMMON/info/exclude
}

# Reads paths. The snapshot takes what is at them or in their way, even if it is ignored.
tree_force() {
	local path

	while IFS= read -rd '' path; do
		while [[ $path == */* && ! -e $TREE/$path && ! -L $TREE/$path ]]; do
			path=${path%/*}
			[[ -L $TREE/$path || ! -d $TREE/$path ]] || continue 2
		done
		[[ ! -e $TREE/$path && ! -L $TREE/$path ]] || printf ':(literal)%s\0' "$path"
		while [[ $path == */* ]]; do
			path=${path%/*}
			[[ ! -L $TREE/$path ]] || printf ':(literal)%s\0' "$path"
		done
	done >>/tmp/forced
}

# git enters a nested repository only if the index has something in it, so each gets a stand-in.
list_untracked() {
	local nested dir before=

	while :; do
		tree_git ls-files -z --others --exclude-standard -- "${VISIBLE[@]}" >/tmp/untracked
		xargs -0r git -C "$TREE" --work-tree=. ls-files -z --others -- "${VISIBLE[@]}" \
			</tmp/forced >>/tmp/untracked
		mapfile -td '' nested < <(grep -z '/$' /tmp/untracked)
		[[ ${nested[*]} != "$before" && ${#nested[@]} != 0 ]] || return 0
		before=${nested[*]}
		for dir in "${nested[@]}"; do
			printf '100644 %s\t%s.agenttop-absent\0' "$EMPTY" "$dir"
		done | tree_git update-index -z --index-info
	done
}

update_index() {
	local how path

	list_untracked
	tree_git diff-files -z --name-status --ignore-submodules=dirty -- "${VISIBLE[@]}" >/tmp/touched
	while IFS= read -rd '' how && IFS= read -rd '' path; do
		if [[ $how == D ]]; then printf '%s\0' "$path"; else printf '%s\0' "$path" >&3; fi
	done </tmp/touched >/tmp/gone 3>>/tmp/untracked
	[[ ! -s /tmp/gone ]] || tree_git update-index -z --force-remove --stdin </tmp/gone
	[[ ! -s /tmp/untracked ]] || tree_git update-index -z --add --remove --replace --stdin </tmp/untracked
}

# Prints the id of a tree that holds the work tree as it stands. A running session may pull a file
# from under git, so it gets three tries.
tree_snapshot() {
	local try

	for try in 1 2 3; do
		update_index &
		if wait $!; then break; fi
		((try < 3))
	done
	tree_git write-tree
}

clone_git() { env -u GIT_OBJECT_DIRECTORY GIT_DIR=/tmp/view git "$@"; }

# Sets WORK to the clone's work tree and TIP to its commit, if it has one. `clone_git` then sees the
# clone's references and objects, but nothing else of its repository.
clone_read() {
	local own=$CLONE/.git

	env -u GIT_DIR -u GIT_OBJECT_DIRECTORY git init -q --bare --template= --object-format="$FORMAT" /tmp/view
	printf '%s\n' $own/objects $STORE $BOOK/objects /tmp/git/objects >/tmp/view/objects/info/alternates
	if [[ -d $own/refs && -f $own/HEAD ]]; then
		rm -r /tmp/view/refs
		ln -s $own/refs /tmp/view/refs
		copy_files /tmp/view $own/{HEAD,packed-refs,shallow,index} $own/sharedindex.*
	fi
	TIP=$(clone_git rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null) || TIP=$START
	tree_open $CLONE $BOOK $own/info/exclude
	{
		clone_git -C $CLONE --work-tree=. ls-files -z --cached --ignored --exclude-standard \
			--exclude-from=/tmp/git/info/exclude 2>/dev/null || true
		git diff-tree -r -z --name-only --diff-filter=A "$BASE" "$APPLIED"
	} | tree_force
	WORK=$(tree_snapshot)
}

# Says what `rm` would lose: changes in the work tree, and commits that the work tree does not show.
say_unapplied() {
	local id name

	[[ $WORK == "$APPLIED" || $WORK == "$SAVED" ]] || say unapplied ''
	{ clone_git for-each-ref --format='%(objectname) %(refname:short)' refs/heads refs/stash || true; } |
		{ grep -vFf $BOOK/known || true; } |
		while read -r id name; do
			[[ $id != "$TIP" ]] || continue
			id=$(sed 's/^/^/' $BOOK/known |
				clone_git rev-list -1 --ignore-missing --stdin "$id" --not --remotes ${TIP:+"$TIP"})
			[[ -z $id ]] || say aside "$name"
		done
}
