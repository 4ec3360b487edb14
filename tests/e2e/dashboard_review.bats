#!/usr/bin/env bats
# dashboard_review.bats - test reviewing and landing work in the Changes pane, with a stand-in agent.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load dashboard_hosts

make_project() {
	git init -q
	git config user.name Ada
	git config user.email ada@example.org
	seq -f 'line %g of a' 30 >a
	echo old >b
	git add . && git commit -qm first
}

# An agent in a clone. It runs a line that starts with "do ", and keeps any other in ~/heard.
start_agent() {
	make_project
	mkdir -p "$HOME/.config/agenttop/profiles"
	jq -n --arg script '
		report() { printf "\033]7501;state=%s\033\\\\" "$1"; }
		report idle
		while read -r line; do
			[[ $line == "do "* ]] || { echo "$line" >>~/heard; continue; }
			report working; eval "${line#do }"; report done
		done' '{command: ["bash", "-c", $script]}' >"$HOME/.config/agenttop/profiles/fake.json"
	agenttop agent fake -d -n api --clone >/dev/null
	agenttop wait api --for idle --timeout 30
	turn 1 'sed -i "s/line 2 /row 2 /; s/line 29 /row 29 /" a; echo new >b'
}

has_turn() { [[ $(agenttop checkpoint list api -f json | jq "any(.turn == $1)") == true ]]; }
is_reviewed() { [[ $(agenttop checkpoint list api -f json | jq 'any(.message == "reviewed")') == true ]]; }
stored_review_has() { grep -qF "$1" "$AGENTTOP_HOME/state/sessions/api/review.json"; }
heard() { agenttop exec api -- sh -c 'cat ~/heard'; }

# turn NUMBER SCRIPT
turn() {
	agenttop send api --enter "do $2"
	wait_until has_turn "$1"
	agenttop wait api --for idle --timeout 30
}

# open_review TEXT [SIZE]
open_review() {
	dashboard_start "${2:-80x24}"
	terminal_keys 5 5
	wait_for_screen "$1"
}

cursor_is() { wait_until screen_matches "▶[^│]*$1"; }
find_text() { answer / Search: "$1" && cursor_is "$1"; }
write_comment() { terminal_keys '\;' && answer '' 'Comment on' "$1" && wait_for_screen "▎ $1"; }

@test "at 80x24 it shows renames, binary files, wide characters and changed words" {
	make_project
	echo '名前 = "日本語"' >名前.txt
	printf '\0a' >logo.png
	git add . && git commit -qm second
	finished api 'mv a c; printf "\0b" >logo.png; sed -i "s/語/人/" 名前.txt; rm b' --clone
	open_review logo.png
	wait_until pane_is "$(
		cat <<-'END'
			 D b                                                                      -1
			 R c                                                                 renamed
			 M logo.png                                                           binary
			 M 名前.txt                                                            +1 -1
			── 4 files +1 -2 ───────────────────────────────────────────────────────────
			▶ b  -1 deleted ────────────────────────────────────────────────────────────
			  @@ -1 +0,0 @@
			  1   -old

			  c  renamed from a ────────────────────────────────────────────────────────

			  logo.png  binary ─────────────────────────────────────────────────────────

			  名前.txt  +1 -1 ──────────────────────────────────────────────────────────
			  @@ -1 +1 @@
			  1   -名前 = "日本語"
			    1 +名前 = "日本人"
		END
	)"
	assert_matches "$(terminal_screen -e)" $'日本\e\\[7m語.*日本\e\\[7m人'
	terminal_keys ']' ']'
	cursor_is logo.png
	terminal_keys '}'
	cursor_is '@@ -1 \+1 @@'
	mouse 0 10 4
	cursor_is 'c  renamed'
	terminal_resize 120x24
	wait_until screen_matches ' D b +-1 │  @@ -1 \+0,0 @@'
}

@test "a session's text stays text, and a long line wraps" {
	make_project
	finished api 'printf "\033[8mhidden\033]2;title\007 %0150d end\r\n" 0 >"$(printf "x\033[2J\ny")"' --clone
	open_review '+?[8mhidden?]2;title? 000'
	screen_has 'x?[2J?y  +1 new'
	screen_has '000 end␍'
	refute_contains "$(terminal_screen -e)" $'\e[8m'
	terminal_keys Right
	wait_until screen_lacks '000 end'
}

@test "a diff of 100,000 lines opens, and its end and a search are one key away" {
	make_project
	seq -f 'old value %g' 50000 >big
	git add . && git commit -qm second
	finished api 'sed -i s/old/new/ big' --clone
	open_review 'big  +50000 -50000'
	terminal_keys G
	cursor_is '50000 \+new value 50000'
	write_comment 'The last line.'
	find_text 'value 31416'
	cursor_is '31416 +-old'
	terminal_keys n
	cursor_is '31416 \+new'
	terminal_keys N
	cursor_is '31416 +-old'
	answer / Search: Value
	wait_for_screen "The diff has no 'Value'"
}

@test "a file stays read, also in another dashboard, until it changes; then only that is new" {
	start_agent
	open_review '+row 2 of a'
	terminal_keys W
	wait_for_screen 'no review of api has ended yet'
	terminal_keys W W
	wait_for_screen '+row 2 of a'
	terminal_keys v v
	wait_until is_reviewed
	wait_until stored_review_has checkpoint
	terminal_keys C-c
	terminal_enter agenttop
	wait_for_screen '5 Changes'
	terminal_keys 5 5
	wait_until screen_matches '✓ a .*✓ b '
	turn 2 'sed -i "s/line 15 /row 15 /" a'
	wait_until screen_matches 'M a .*✓ b '
	echo theirs >synced
	git add synced && git commit -qm second
	agenttop sync api
	terminal_keys W
	wait_for_screen 'a  +1 -1'
	screen_lacks synced
	screen_has '+row 15 of a'
	screen_has 'new since the last review'
	terminal_keys v
	wait_for_screen 'You have read every file'
	terminal_keys W W
	wait_until screen_matches '✓ a .*✓ b '
}

@test "a review does not end on work that it has not shown" {
	start_agent
	open_review '+row 2 of a'
	agenttop exec api -- sh -c 'echo unseen >>b'
	terminal_keys v v
	wait_for_screen 'does not count as the last review'
	refute stored_review_has checkpoint
	terminal_keys R
	wait_until screen_matches '✓ a .*M b '
	terminal_keys v
	wait_until stored_review_has checkpoint
}

@test "comments are edited, deleted, follow their lines, and are sent as one message after the turn" {
	start_agent
	open_review '+row 2 of a'
	find_text 'row 29'
	write_comment 'first try'
	write_comment 'Keep the word line.'
	find_text old
	write_comment 'Who reads this?'
	terminal_keys '['
	write_comment 'to delete'
	wait_for_screen '3 comments'
	terminal_keys D
	wait_for_screen '2 comments'
	turn 2 'sed -i "1i top" a'
	wait_until screen_matches 'M a +◆1 \+3'
	terminal_keys g .
	wait_until screen_matches '30 \+row 29 of a *│.│ ▶ +▎ Keep the word line\.'
	agenttop send api --enter 'do until [ -e ~/go ]; do sleep 0.1; done'
	wait_until session_is api .state working
	terminal_keys S
	wait_for_screen 'Send 2 comments to api?'
	terminal_keys y
	wait_for_screen 'api gets 2 comments once it can take a prompt'
	refute heard
	agenttop exec api -- sh -c 'touch ~/go'
	wait_until prints 'Who reads this?' heard
	assert_equal "$(heard)" "$(
		cat <<-'END'
			I reviewed your changes. Please address these comments:

			a:30
			> row 29 of a
			Keep the word line.

			b:1 (a line that you removed)
			> old
			Who reads this?
		END
	)"
	wait_until screen_lacks '▎'
}

@test "comments that cannot be sent are kept" {
	make_project
	finished api 'echo new >b' --clone
	open_review +new
	write_comment 'Not yet.'
	terminal_keys S y
	wait_for_screen 'the comments are kept'
	stored_review_has 'Not yet.'
	screen_has '▎ Not yet.'
}

@test "only the picked hunks and files are applied or committed, and the rest stays" {
	start_agent
	open_review '+row 2 of a'
	terminal_keys '}' '}' Space A
	wait_for_screen 'Apply 1 hunk of api to its project?'
	terminal_keys y
	wait_for_screen '── 2 files +2 -2'
	assert_equal "$(grep -h 'row\|old' a b)" $'row 29 of a\nold'
	terminal_keys g ']' Space
	answer C 'Commit 1 file of api' 'Renew b'
	wait_until prints $'Renew b\n\nb' git show --format=%s --name-only
	wait_for_screen 'a  +1 -1'
	wait_until screen_lacks 'b  +1 -1'
	answer b 'on the new branch:' topic
	wait_until prints 'row 2 of a' git show topic:a
	terminal_keys A y
	wait_for_screen 'Nothing is left to apply'
	terminal_keys W W
	wait_for_screen '── 2 files +3 -3'
}

@test "a pick is refused once its file has changed" {
	start_agent
	open_review '+row 2 of a' 80x32
	terminal_keys '}' Space
	agenttop exec api -- sed -i 's/row 2 /unseen 2 /' a
	terminal_keys A y
	wait_for_screen 'has changed since'
	git diff --quiet
	wait_for_screen '+unseen 2 of a'
	screen_lacks picked
	terminal_keys Space
	wait_for_screen '1 hunk picked'
	turn 2 'echo newer >b'
	wait_for_screen +newer
	screen_has '1 hunk picked'
	turn 3 'echo more >>a'
	wait_for_screen 'A picked file has changed, and is no longer picked'
}

@test "a conflict offers markers, or a sync that the agent resolves" {
	start_agent
	echo mine >b
	open_review '+row 2 of a'
	terminal_keys A y
	wait_until screen_matches '\|[[:space:]]+applies[[:space:]]+with[[:space:]]+markers;[[:space:]]+H'
	assert_equal "$(<b)" mine
	terminal_keys '|' y
	wait_until grep -q '^<<<<<<<' b
	wait_until screen_lacks Applying
	agenttop undo
	git commit -qam mine
	terminal_keys H y
	wait_until prints conflict heard
	agenttop exec api -- grep -q '^<<<<<<<' b
}

@test "a session on another machine is reviewed, and applied in part" {
	local project=$TEST_DIR/one/project

	on one start_agent
	agenttop config set ui.hosts one
	dashboard_start 120x30
	wait_for_screen '─ api@one ─'
	terminal_keys 5 5
	wait_for_screen '+row 2 of a'
	find_text 'row 2 '
	write_comment 'From afar.'
	terminal_keys Space v S y
	wait_until prints $'a:2\n> row 2 of a\nFrom afar.' on one heard
	terminal_keys A y
	wait_until prints 'row 2 of a' cat "$project/a"
	assert_equal "$(grep -h 'row\|old' "$project/"[ab])" $'row 2 of a\nold'
}

@test "a conflict on another machine gets markers, or a sync that its agent resolves" {
	local project=$TEST_DIR/one/project

	on one start_agent
	echo mine >"$project/b"
	agenttop config set ui.hosts one
	dashboard_start 120x30
	wait_for_screen '─ api@one ─'
	terminal_keys 5 5
	wait_for_screen '+row 2 of a'
	terminal_keys '|' y
	wait_until grep -q '^<<<<<<<' "$project/b"
	wait_until screen_lacks Applying
	on one agenttop undo
	on one git commit -qam mine
	terminal_keys H y
	wait_until prints conflict on one heard
	on one agenttop exec api -- grep -q '^<<<<<<<' b
}
