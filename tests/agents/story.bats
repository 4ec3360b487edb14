# story.bats - take ten tasks to ten commits by keyboard, with Claude Code and a scripted model.
# shellcheck disable=SC2016 # the agent expands its own variables

load ../e2e/helpers
load ../e2e/internet
load ../e2e/dashboard
load model

rule() { jq -cn --arg text "$1" --arg shell "$2" '{"if": $text, shell: $shell, hold: "hold"}' >>"$MODEL/rules"; }

count_of() { agenttop list -a -f json | jq "map(select($1)) | length"; }
counts() { assert_equal "$(count_of "$1")" "$2"; }

choose() {
	answer / Filter: "$1"
	wait_for_screen "─ $1 ─"
}

tree_of() { session_field "$1" .clone.path; }

# finishes NAME FILE TEXT: its turn has left that in the file, and its check has passed.
finishes() {
	wait_until grep -qF -- "$3" "$(tree_of "$1")/$2"
	wait_until session_is "$1" '[.state, .check.status]' '["done","passed"]'
}

is_resolved() { refute grep -q '^<<<<<<<' "$(tree_of "$1")/CHANGELOG.md"; }

hand_back() {
	wait_until screen_matches "$1 .*conflict"
	terminal_keys H
	wait_for_screen "Sync $1"
	terminal_keys y
	wait_until prints 'Your work was moved' agenttop logs "$1" --conversation
	wait_until is_resolved "$1"
	finishes "$1" CHANGELOG.md "- $1"
}

commit() {
	terminal_keys C
	wait_for_screen "Task ${1#task-}"
	terminal_keys Enter
	wait_until prints "Task ${1#task-}" git log -1 --format=%s
}

@test "ten tasks that all edit one changelog are run three at a time, reviewed and landed" {
	local names=(task-{10..19}) name

	export ANTHROPIC_API_KEY=$KEY
	git config --global user.name Ada
	git config --global user.email ada@example.org
	mkdir src
	touch src/.keep
	echo '# Changes' >CHANGELOG.md
	git add . && git commit -qm first
	printf -- '- Task %s\n' {10..19} >~/tasks.md
	agenttop config set agents.max_working 3
	agenttop config set sandbox.check '! grep -r BROKEN src'
	rule 'I reviewed your changes' 'echo revised >src/$AGENTTOP_SESSION'
	rule 'Find the cause and fix it' 'echo fixed >src/$AGENTTOP_SESSION'
	rule 'Your work was moved' 'grep -v "^[<=>|]" CHANGELOG.md | LC_ALL=C sort -u >/tmp/c && cp /tmp/c CHANGELOG.md'
	rule 'Task 12' 'echo "- task-12" >>CHANGELOG.md; echo BROKEN >src/task-12'
	rule 'Task 13' 'echo "- task-13" >>CHANGELOG.md; echo made >src/task-13; echo junk >unwanted'
	rule 'Task 1' 'echo "- $AGENTTOP_SESSION" >>CHANGELOG.md; echo made >src/$AGENTTOP_SESSION'
	touch "$MODEL/hold"

	terminal_start 140x40 nsenter --target "$LAB_PID" --user --mount --net --preserve-credentials \
		env -C "$PWD" unshare --map-user "$EUID" --map-group "${GROUPS[0]}" bash --norc
	terminal_enter 'agenttop agent claude --yolo --tasks ~/tasks.md && agenttop'
	wait_for_screen '3 working · 7 queued'
	wait_until model_received 'Task 12'
	counts '.status == "queued"' 7
	rm "$MODEL/hold"
	WAIT_SECONDS=200 wait_until counts '.state == "done" and (.check.status | IN("passed", "failed"))' 10
	wait_for_screen '10 to review'

	choose task-11
	terminal_keys 5 5
	wait_for_screen src/task-11
	answer / Search: made
	terminal_keys '\;'
	answer '' 'Comment on' 'Say that it is revised'
	terminal_keys S y
	finishes task-11 src/task-11 revised
	model_received 'src/task-11:1'
	terminal_keys z

	choose task-12
	wait_until screen_matches 'task-12 .*failed'
	terminal_keys L
	wait_for_screen src/task-12:BROKEN
	terminal_keys q '!'
	finishes task-12 src/task-12 fixed

	for name in "${names[@]}"; do
		choose "$name"
		[[ $name == task-10 ]] || hand_back "$name"
		if [[ $name == task-13 ]]; then
			terminal_keys z
			wait_for_screen unwanted
			answer / Search: '- task-13'
			terminal_keys '*'
			answer / Search: made
			terminal_keys '*'
			commit "$name"
			terminal_keys z
		else
			wait_for_screen "src/$name"
			commit "$name"
		fi
	done

	answer / Filter: task
	wait_for_screen '1 to review'
	terminal_keys . '*' x y
	wait_for_screen 'Stopped 10 sessions'
	terminal_keys '*' d y
	wait_until screen_matches '✗ .*task-13'
	wait_until counts true 1
	terminal_keys d F
	wait_until counts true 0

	assert_equal "$(git status --short --ignored)" ''
	assert_equal "$(git log --reverse --format='%an %s')" "$(echo Ada first && printf 'Ada Task %s\n' {10..19})"
	assert_equal "$(git ls-files)" "$(printf '%s\n' CHANGELOG.md src/.keep "${names[@]/#/src/}")"
	assert_equal "$(<CHANGELOG.md)" "$(echo '# Changes' && printf -- '- %s\n' "${names[@]}")"
	assert_equal "$(cat src/task-* | xargs)" 'made revised fixed made made made made made made made'
	assert_equal "$(git for-each-ref --format='%(refname)' | wc -l) $(git stash list)" '1 '
	# The login, the audit log, the usage, the queue's lock and the gateway's authority belong to no session.
	assert_equal "$(cd "$AGENTTOP_HOME" && find . -mindepth 3 -not -type d | cut -d/ -f2,3 | sort -u |
		grep -vxE 'data/(authority|logins)|state/(derived|events|locks|usage)' | xargs)" 'data/checkpoints state/trash'
	assert_equal "$(find "$AGENTTOP_HOME/state/trash" -name unwanted | wc -l)" 1
}
