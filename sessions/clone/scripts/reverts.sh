# shellcheck shell=bash
# reverts.sh - tell by its lines whether the project still has a file's applied work.
#
# A merge cannot tell where it conflicts: the user may have improved the work, or have reverted it and
# then edited a line beside it. common.sh sources this file.

# list_new_lines FROM TO: prints "PATH<tab>LINE" for each line that TO adds, without its white space.
# A binary file counts as one line.
list_new_lines() {
	git -c core.bigFileThreshold=50m diff-tree -r -U0 -w --no-prefix --output-indicator-new='>' "$1" "$2" |
		sed -nE -e '/^diff --git /{s/^diff --git (.*) \1$/\1/;h;d}' -e "s/^Binary files .*/>$2/" \
			-e '/^>/!d; s/^>|\s+//g; /./{G;s/(.*)\n(.*)/\2\t\1/p}' | sort
}

# tally KIND: reads such lines, and prints "KIND PATH" for each.
tally() { cut -f1 | sed "s/^/$1 /"; }

# find_reverts OLD WORK NOW: reads files in which the change from OLD to WORK was applied. Lists those that
# have lost most of its lines in NOW: in /tmp/reverted if the old lines or hardly any are in their place,
# and else in /tmp/rewritten-since.
find_reverts() {
	local -A count=() exists=()
	local old work now path number added removed gone back other

	comm -12 - <(differing "$2" "$3") >/tmp/candidates
	: >/tmp/reverted
	: >/tmp/rewritten-since
	[[ -s /tmp/candidates ]] || return 0
	old=$(pick "$EMPTY" "$1" </tmp/candidates) work=$(pick "$EMPTY" "$2" </tmp/candidates)
	now=$(pick "$EMPTY" "$3" </tmp/candidates)
	list_new_lines "$old" "$work" >/tmp/lines.added
	list_new_lines "$work" "$old" >/tmp/lines.removed
	list_new_lines "$work" "$now" >/tmp/lines.came
	{
		tally added </tmp/lines.added
		tally removed </tmp/lines.removed
		list_new_lines "$now" "$work" | comm -23 - /tmp/lines.came | comm -12 - /tmp/lines.added | tally gone
		comm -12 /tmp/lines.came /tmp/lines.removed | tally back
		comm -23 /tmp/lines.came /tmp/lines.removed | tally other
	} | uniq -c | sed 's/^ *//' >/tmp/counts
	while IFS= read -r path; do count[${path#* }]=${path%% *}; done </tmp/counts
	while IFS= read -r path; do exists[/$path]=1; done < <(differing "$EMPTY" "$now")
	while IFS= read -r path; do
		for number in added removed gone back other; do printf -v $number %s "${count[$number $path]:-0}"; done
		# A file that is gone may have been moved.
		if [[ ${exists[/$path]:-} ]] && ((gone * 10 >= added * 9 && (back * 2 > removed || other * 2 < gone))); then
			printf '%s\n' "$path" >>/tmp/reverted
		elif ((gone * 2 > added)); then
			printf '%s\n' "$path" >>/tmp/rewritten-since
		fi
	done </tmp/candidates
}
