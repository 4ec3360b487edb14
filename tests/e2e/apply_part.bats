# apply_part.bats - test applying some files or hunks of a clone, and applying with conflict markers.
# shellcheck disable=SC2016 # the session's shell expands these
load helpers

setup() {
	common_setup
	git_init
	seq 30 | tee a b >c
	git add . && git commit -qm first
}

unapplied() { agenttop diff "$1" --unapplied | sed -n 's|^diff --git a/.* b/||p' | xargs; }

@test "apply with paths takes only those, and the rest stays unapplied until it is taken too" {
	in_clone s 'echo s >>a; rm b; mkdir dir; echo 1 >dir/x; echo 2 >"dir/*"; git add -A; git commit -qm work'
	run -0 agenttop apply s -- a 'dir/*'
	assert_output_has 's: applied 2 files to the project; the rest stays unapplied'
	assert_equal "$(git status --short -uall)" $' M a\n?? dir/*'
	assert_equal "$(unapplied s)" 'b dir/x'
	assert_contains "$(agenttop diff s --unapplied --stat)" '2 files changed'
	session_is s .clone.unapplied true
	run -1 agenttop rm s
	run -1 agenttop apply s -- typo
	assert_output_has 'its clone has no typo'
	(cd dir && agenttop apply s -- .)
	assert_equal "$(unapplied s)" b
	agenttop undo
	assert_equal "$(unapplied s)" 'b dir/x'
	run -0 agenttop apply s
	assert_output_has 'applied 2 files'
	agenttop rm s
}

@test "--markers writes a conflict to the file, and rm refuses if that is thrown away" {
	printf '\0old' >image && git add . && git commit -qm image
	in_clone s 'echo session >>a; echo s >>b; printf "\0session" >image'
	echo project >>a && printf '\0project' >image && git commit -qam second
	run -1 agenttop apply s
	assert_equal "$(git status --short)" ''
	run -1 agenttop apply s --markers
	assert_output_has 'conflict in image: it can have no markers'
	assert_equal "$(tail -n5 a)" $'<<<<<<< project\nproject\n=======\nsession\n>>>>>>> session'
	assert_equal "$(git status --short)" $' M a\n M b'
	assert_equal "$(unapplied s)" image
	agenttop undo
	assert_equal "$(git status --short && unapplied s)" 'a b image'

	git checkout -q HEAD~ image
	run -1 agenttop apply s --markers
	cp a "$TEST_DIR/marked" && git checkout -q a
	run -1 agenttop rm s
	sed '/^[<=>]/d' "$TEST_DIR/marked" >a
	agenttop rm s
}

# hunks SESSION: prints the name of each hunk that is unapplied.
hunks() {
	agenttop diff "$1" --unapplied |
		awk '/^index /{ids=$2} /^\+\+\+ b\//{path=substr($0, 7)} /^@@ /{print ids, $2, $3, path}'
}

@test "hunks are applied alone, with their file's rename, and not once the file has changed" {
	in_clone s 'sed -i "1i top
		15d" a; printf end >>a; sed "2s/^/x/; 29s/^/y/" b >moved; rm b; chmod +x c'
	sed -i 8s/^/mine/ a
	mapfile -t all < <(hunks s)
	assert_equal "${#all[@]}" 5
	clone-call hunks s "${all[2]}" "${all[0]}" "${all[4]}"
	assert_equal "$(cat a)" "$(echo top && seq 30 | sed 8s/^/mine/ && echo end)"
	assert_equal "$(cat moved && echo *)" "$(seq 30 | sed 29s/^/y/ && echo a c moved)"
	assert_equal "$(agenttop diff s --unapplied | grep '^[-+][^-+]' | xargs)" '-15 -2 +x2'
	run -1 clone-call hunks s "${all[1]}"
	assert_output_has 'a has changed since its diff was shown'
	run -1 clone-call hunks s nonsense
	assert_output_has 'does not name a hunk'
	agenttop undo
	clone-call hunks s "${all[1]}" '.. all c'
	assert_equal "$(cat a && find . -maxdepth 1 -type f -executable)" "$(seq 30 | sed '8s/^/mine/; 15d' && echo ./c)"

	mapfile -t all < <(hunks s)
	echo later >>"$AGENTTOP_HOME/state/sessions/s/clone/tree/a"
	run -1 clone-call hunks s "${all[0]}"
	agenttop apply s
	assert_equal "$(sed -n '1p; 9p; $p' a | xargs)" 'top mine8 endlater'
}
