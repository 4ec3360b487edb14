# shellcheck shell=bash
# reverts.sh - tell applied work that the project has reverted from work that it has edited or moved.
#
# A merge cannot tell where it conflicts: the user may have improved the work, or have reverted it and
# then edited a line beside it. These are guesses, so callers keep the session's version either way.
# common.sh sources this file.

# list_moved FROM TO: lists the files that TO has, more or less, under another name.
list_moved() { git diff-tree -r --find-renames --diff-filter=R --name-status "$1" "$2" | cut -f2 | sort; }

# list_new_lines FROM TO: prints "PATH<tab>LINE" for each line that TO adds, unless it is blank.
list_new_lines() {
	git -c core.bigFileThreshold=50m diff-tree -r -U0 --no-prefix --output-indicator-new='>' "$1" "$2" |
		sed -nE -e '/^diff --git /{s/^diff --git (.*) \1$/\1/;h;d}' -e '/^>\s*\S/{x;p;x;p}' | paste - - | sort
}

# tally KIND: reads such lines, and prints "KIND PATH" for each.
tally() { cut -f1 | sed "s/^/$1 /"; }

# filter_reverted OLD WORK NOW: filters a list to the files in which NOW lacks nine in ten of the lines
# that WORK added to OLD, and has most of the old lines or hardly any in their place.
filter_reverted() {
	local -A count=()
	local old work now path kind added removed gone back other

	comm -12 - <(differing "$EMPTY" "$3") >/tmp/candidates
	[[ -s /tmp/candidates ]] || return 0
	old=$(pick "$EMPTY" "$1" </tmp/candidates) work=$(pick "$EMPTY" "$2" </tmp/candidates)
	now=$(pick "$EMPTY" "$3" </tmp/candidates)
	list_new_lines "$old" "$work" >/tmp/lines.added
	list_new_lines "$work" "$old" >/tmp/lines.removed
	list_new_lines "$work" "$now" >/tmp/lines.came
	{
		tally added </tmp/lines.added
		tally removed </tmp/lines.removed
		list_new_lines "$now" "$work" | comm -12 - /tmp/lines.added | tally gone
		comm -12 /tmp/lines.came /tmp/lines.removed | tally back
		comm -23 /tmp/lines.came /tmp/lines.removed | tally other
	} | uniq -c | sed 's/^ *//' >/tmp/counts
	while IFS= read -r path; do count[${path#* }]=${path%% *}; done </tmp/counts
	while IFS= read -r path; do
		for kind in added removed gone back other; do printf -v $kind %s "${count[$kind $path]:-0}"; done
		((gone * 10 < added * 9 || (back * 2 <= removed && other * 10 >= gone))) || printf '%s\n' "$path"
	done </tmp/candidates
}
