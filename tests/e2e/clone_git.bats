# clone_git.bats - a clone has the project's git set-up, and its work arrives through the same filters.
# shellcheck disable=SC2016,SC2154 # the session's shell expands these; bats sets stderr
load helpers
load clone_git

use_git_crypt() {
	git-crypt init >/dev/null
	echo 'secret* filter=git-crypt diff=git-crypt' >.gitattributes
	seq -f 'plain %g' 9 >secret
	commit
}

# Whether any object of the repository has the text.
has_stored() { git cat-file --batch-all-objects --batch | grep -aF "$1" >/dev/null; }

use_lfs() {
	git lfs install >/dev/null
	git lfs track '*.bin' >/dev/null
	head -c 1500000 /dev/urandom >large.bin
	echo earlier >small.bin
	commit
	echo later >small.bin
	commit
}

notebook() { jq -n --arg code "$1" '{cells: [{source: $code, id: 1, a: 1, b: 2, c: 3, outputs: ["picture"]}]}'; }

use_notebooks() {
	git config --global "includeIf.gitdir:$TEST_DIR/.path" notebooks
	git config -f ~/notebooks filter.strip.clean "jq '.cells[].outputs = []'"
	git config -f ~/notebooks filter.strip.smudge cat
	echo '*.ipynb filter=strip' >.gitattributes
	notebook first >n.ipynb
	commit
}

@test "git-crypt: a clone has the plain text, and a branch only the encrypted" {
	use_git_crypt
	touch secret
	as_on_host 'git status -s; cat secret; echo >>a; git commit -qam x; echo plain 10 >>secret; git commit -qam y
		sed -i "s/plain 1$/plain one/" secret; echo plain new >secret2'
	refute has_stored plain
	run -0 agenttop diff s
	assert_output_has $'-plain 1\n+plain one'
	agenttop rm s
}

@test "git-crypt: both sides' edits merge, and rm --save encrypts" {
	use_git_crypt
	in_clone s 'sed -i "s/plain 1/plain one/" secret'
	in_clone t 'sed -i "s/plain 9/plain nein/" secret; git worktree add -q --no-checkout ~/w; cd ~/w
		git reset -q; git checkout -q -- a .gitattributes; echo plain aside >secret3'
	sed -i 's/plain 9/plain nine/' secret && commit
	agenttop apply s
	assert_equal "$(grep -v '[0-9]' secret)" $'plain one\nplain nine'
	run -1 agenttop apply t
	assert_output_has 'conflict in secret'
	agenttop rm --save t
	assert_contains "$(git cat-file --filters t-files:secret)" 'plain nein'
	assert_equal "$(git cat-file --filters t-w:secret3)" 'plain aside'
	refute has_stored plain
}

@test "a filter that fails stops a branch, and apply needs none" {
	use_git_crypt
	in_clone s 'echo plain 10 >>secret; ! git add secret' --hide .git/git-crypt
	mv .git/git-crypt "$TEST_DIR/keys"
	git config filter.git-crypt.required false
	run -1 agenttop apply s --branch taken
	assert_output_has 'filter of the project'
	run -1 agenttop rm --save s
	refute has_stored plain
	run -0 agenttop diff s
	assert_output_has '+plain 10'
	assert_output_has "without git's filters"
	agenttop apply s
	assert_equal "$(tail -1 secret)" 'plain 10'
}

@test "a notebook keeps its output, which a commit and a diff leave out" {
	use_notebooks
	notebook other >o.ipynb && commit
	as_on_host 'git status -s; sed -i s/first/second/ n.ipynb; cp n.ipynb new.ipynb; sed -i s/picture/graph/ o.ipynb'
	assert_equal "$(<n.ipynb)" "$(notebook second)"
	run -0 agenttop diff s
	assert_output_has '+      "source": "second"'
	assert_output_has 'Changed only in what git does not store: o.ipynb'
	refute_output_has picture
	commit && git branch -D taken
	agenttop rm s
}

@test "a filter runs in a sandbox, and never in the clone's version" {
	printf '#!/bin/sh\ntouch "%s" 2>/dev/null; tr a-z A-Z\n' "$TEST_DIR/ran" >upper && chmod +x upper
	git config filter.upper.clean ./upper
	echo '*.txt filter=upper' >.gitattributes
	commit
	in_clone s 'echo one >1.txt; git add 1.txt; git commit -qm one; echo two >2.txt; sed -i s/A-Z/x/ upper'
	run -0 agenttop diff s
	assert_output_has +TWO
	assert_output_has 'upper changed: the host may execute it'
	agenttop apply s --branch taken
	assert_equal "$(git show taken:1.txt taken:2.txt)" $'ONE\nTWO'
	agenttop apply s
	agenttop rm s
	[[ ! -e $TEST_DIR/ran ]]
	git add 2.txt
	[[ -e $TEST_DIR/ran ]]
}

@test "a filter cannot change the repository's hooks or configuration while a branch is written" {
	git config filter.x.clean 'for file in config hooks/pre-commit control; do echo "# filter" >>"$GIT_DIR/$file"; done; cat'
	in_clone s 'echo "* filter=x" >.gitattributes'
	agenttop apply s --branch taken
	assert_equal "$(grep -rlx '# filter' .git)" .git/control
}

@test "a filter whose command has a password fails in a clone, and serves a branch" {
	git config filter.x.clean 'PASSWORD=hunter2hunter2 tr a-z A-Z'
	echo '*.txt filter=x' >.git/info/attributes
	run -0 in_clone s 'grep -R hunter2 .git || true; echo one >1.txt; ! git add 1.txt'
	assert_output_has "the credential in git's filter.x.clean"
	refute_output_has hunter2
	agenttop apply s --branch taken
	assert_equal "$(git show taken:1.txt)" ONE
}

@test "a filter's program that git ignores is reported, and serves a branch" {
	mkdir -p .venv/bin && echo .venv >.gitignore
	printf '#!/bin/sh\ntr a-z A-Z\n' >.venv/bin/upper && chmod +x .venv/bin/upper
	git config filter.upper.clean "$PROJECT/.venv/bin/upper"
	echo '*.txt filter=upper' >.gitattributes
	commit
	run -0 in_clone s 'echo one >1.txt; ! git add 1.txt' --no-warm
	assert_output_has 'start with --clone-include .venv'
	agenttop apply s --branch taken
	assert_equal "$(git show taken:1.txt)" ONE
	run -0 in_clone t 'echo two >2.txt; git add 2.txt; git show :2.txt' --no-warm --clone-include .venv
	assert_output TWO
	run -0 in_clone u 'echo two >2.txt; git add 2.txt; git show :2.txt'
	assert_output TWO
}

@test "Git LFS: a clone has the content of every version, and a branch brings new content" {
	use_lfs
	as_on_host 'git status -s; sha256sum large.bin; git cat-file --filters HEAD~:small.bin; git mv large.bin moved.bin
		echo committed >c.bin; git add c.bin; git commit -qm c; echo loose >>small.bin; echo new >new.bin'
	run -0 agenttop diff s --stat
	assert_output_has 'large.bin => moved.bin'
	agenttop rm --purge s
	git reset -q --hard && git clean -fdq && git switch -q taken
	assert_equal "$(cat c.bin small.bin new.bin)" $'committed\nlater\nloose\nnew'
	git lfs fsck
}

@test "Git LFS: a clone cannot change the project's content" {
	use_lfs
	in_clone s 'git cat-file --filters HEAD~:small.bin >/dev/null; echo x >>large.bin
		test "$(find /.agenttop/lfs -type f | wc -l)" = 3
		for file in $(find .git/lfs /.agenttop/lfs -type f); do chmod u+w $file && echo x >>$file || true; done'
	assert_equal "$(git cat-file --filters HEAD~:small.bin)" earlier
	git lfs fsck
}

@test "core.autocrlf: line endings stay, and a touch is no conflict" {
	git config --global core.autocrlf true
	seq 9 | sed 's/$/\r/' | tee dos other >/dev/null
	commit 2>/dev/null
	touch other
	as_on_host 'git status -s; sed -i s/1/one/ dos; git commit -qam one; sed -i s/2/two/ dos other; printf "x\r\n" >new'
	run -0 agenttop diff s
	assert_output_has $'+one\n+two\n'
	in_clone t 'sed -i s/3/three/ dos'
	touch dos
	agenttop apply t
	assert_equal "$(head -4 dos)" $'one\r\ntwo\r\nthree\r\n4\r'
}

@test "eol, ident and working-tree-encoding give what they give on the host" {
	printf '%s\n' '*.bat eol=crlf' '*.c ident' '*.ps1 working-tree-encoding=UTF-16LE' >.gitattributes
	seq 9 >x.bat
	printf '$Id$\n1\n' >x.c
	seq 9 | iconv -t UTF-16LE >x.ps1
	commit 2>/dev/null
	rm x.* && git checkout -q .
	as_on_host 'git status -s; cat x.c; sed -i s/1/one/ x.bat; echo 2 >>x.c; echo 10 | iconv -t UTF-16LE >>x.ps1'
	run -0 agenttop diff s
	assert_output_has $' 9\n+10'
}

@test "edits to two lines of a file in UTF-16 merge" {
	echo '*.ps1 working-tree-encoding=UTF-16LE' >.gitattributes
	seq 9 | iconv -t UTF-16LE >x.ps1
	commit
	in_clone s 'seq 10 | iconv -t UTF-16LE >x.ps1'
	seq 0 9 | iconv -t UTF-16LE >x.ps1
	agenttop apply s
	cmp x.ps1 <(seq 0 10 | iconv -t UTF-16LE)
}

@test "with core.fileMode off, a branch gets no executable bit" {
	git config core.fileMode false
	chmod +x a
	as_on_host 'git status -s; echo b >>a; echo new >new; chmod +x new'
}

@test "a reset in a clone drops no filtered work of the user's" {
	use_git_crypt
	echo 'plain mine' >>secret
	in_clone s 'git reset -q --hard; sed -i "s/plain 1/plain one/" secret'
	agenttop apply s
	assert_equal "$(grep -v '[0-9]' secret)" $'plain one\nplain mine'
}

@test "output that a checkout in a clone drops stays in the notebook" {
	use_notebooks
	in_clone s 'sed -i s/first/wrong/ n.ipynb; git checkout -q n.ipynb; echo b >>a'
	agenttop apply s
	assert_equal "$(<n.ipynb)" "$(notebook first)"
}

@test "a clone has the project's settings, references and hooks, without credentials" {
	git remote add origin https://me:hunter2@example.org/r.git
	git config http.extraHeader 'Authorization: Bearer hunter2hunter2'
	git config pull.rebase true
	printf '[alias]\n\tlast = log -1 --format=%%s\n' >.git/extra && git config include.path extra
	git update-ref refs/remotes/origin/main HEAD && git remote set-head origin main
	git branch -q --track side origin/main
	git notes add -m noted
	echo stashed >>a && git stash -q
	printf '#!/bin/sh\necho hooked >>"$1"\n' >.git/hooks/commit-msg && chmod +x .git/hooks/commit-msg
	show='git for-each-ref; git stash list; git notes show; git last; git config pull.rebase; git rev-parse side@{u} origin'
	run -0 --separate-stderr in_clone s "$show"'; grep -R hunter2 .git || true; git commit -q --allow-empty -m x; git last'
	assert_output "$(bash -ec "$show")"$'\nx hooked'
	assert_contains "$stderr" "the credential in git's http.extraheader"
	in_clone t true
	agenttop rm t
}

@test "hooks in an ignored folder run in a clone" {
	mkdir -p .husky/_ && echo '*' >.husky/_/.gitignore
	printf '#!/bin/sh\necho refused; exit 1\n' >.husky/_/pre-commit && chmod +x .husky/_/pre-commit
	git config core.hooksPath .husky/_
	run -1 in_clone s 'git commit --allow-empty -m x'
	assert_output_has refused
}

# clone_of_origin OPTION...: the project becomes such a clone of a repository with some history.
clone_of_origin() {
	mkdir in out
	for version in 1 2 3; do echo "version $version" | tee in/f >out/f && echo "out" >>out/f && commit "v$version"; done
	git config uploadpack.allowFilter true
	git config uploadpack.allowAnySHA1InWant true
	ORIGIN=$TEST_DIR/origin
	cd "$TEST_DIR" && mv "$PROJECT" "$ORIGIN"
	git clone -q "$@" "file://$ORIGIN" "$PROJECT"
	cd "$PROJECT" || return
}

@test "a partial clone fetches from its remote, or says why it cannot" {
	clone_of_origin --filter=blob:none
	run -0 in_clone idle true --rm
	assert_output_has 'the objects that this partial clone has not fetched'
	as_on_host 'git log -p --format=%s; git checkout -q HEAD~2 -- in; git commit -qm back; echo x >>a' --volume "$ORIGIN:$ORIGIN:ro"
	agenttop rm s
}

@test "a clone of a sparse checkout has its patterns, and deletes nothing outside them" {
	clone_of_origin --sparse
	git sparse-checkout set --sparse-index in
	as_on_host 'git status -s; git sparse-checkout list; ls; echo x >>in/f'
	commit
	in_clone t 'git sparse-checkout set out; test ! -e in; echo y >>out/f'
	run -0 agenttop diff t --stat
	assert_matches "$output" 'out/f .*1 file changed'
	in_clone u 'git sparse-checkout disable; git rm -qr out; git commit -qm gone'
	run -0 agenttop apply u
	assert_output_has 'out/f is not deleted: it is outside your sparse checkout'
}

@test "a clone of a partial, sparse and shallow checkout can be widened" {
	clone_of_origin --filter=blob:none --sparse --depth 2
	git sparse-checkout set in
	in_clone s 'test ! -e out; git log --format=%s; git sparse-checkout add out; echo y >>out/f' --volume "$ORIGIN:$ORIGIN:ro"
	run -0 agenttop diff s
	assert_output_has $' out\n+y'
	agenttop apply s --branch taken
	assert_equal "$(git diff --name-only main taken)" out/f
	agenttop apply s
	assert_equal "$(<out/f)" $'version 3\nout\ny'
	agenttop rm s
}

@test "a treeless clone works" {
	clone_of_origin --filter=tree:0
	as_on_host 'git status -s; echo x >>in/f; git commit -qam x; echo y >>a'
	agenttop rm s
}
