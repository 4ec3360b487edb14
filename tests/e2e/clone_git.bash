# clone_git.bash - a repository with one commit, and a comparison of work in its clone with work on the host.

setup() {
	common_setup
	git_init
	echo a >a
	commit first
}

commit() { git add -A && git commit -qm "${1:-more}"; }

# in_clone NAME SCRIPT [OPTION...]
in_clone() { agenttop run --clone -n "$1" "${@:3}" -- bash -ec "$2"; }

files_of() { (cd "$1" && find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum); }

# as_on_host SCRIPT: runs it in the clone s, and in a copy of the project. A branch of the clone must
# then have the tree that the copy would commit, and `apply` must give the copy's bytes.
as_on_host() {
	local copy=$TEST_DIR/copy expected

	cp -a "$PROJECT" "$copy"
	expected=$(cd "$copy" && bash -ec "$1")
	run -0 --separate-stderr in_clone s "$1" "${@:2}"
	assert_output "$expected"
	agenttop apply s --branch taken
	git -C "$copy" add -A
	assert_equal "$(git ls-tree -r taken)" "$(git -C "$copy" ls-tree -r "$(git -C "$copy" write-tree)")"
	agenttop apply s
	assert_equal "$(files_of .)" "$(files_of "$copy")"
	git fsck --no-dangling
}
