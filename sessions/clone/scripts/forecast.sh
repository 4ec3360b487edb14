# shellcheck shell=bash
# forecast.sh - report how far a clone is behind its project, and where an `apply` would conflict.
#
# It also reports the paths that the session has changed, since no others can conflict.
# shellcheck source=sessions/clone/scripts/merge.sh
source "${0%/*}/merge.sh"

state_open
clone_read
report_unapplied
behind=0
! head=$(project_git rev-parse -q --verify HEAD) ||
	behind=$(history_git rev-list --count "$head" ${START:+"^$START"} ${TIP:+"^$TIP"})
report behind "$behind"
[[ -z $SYNC ]] || list_unresolved "$WORK" | report_list conflict "$WORK"
[[ $WORK != "$APPLIED" ]] || exit 0

report_differing changed "$APPLIED" "$WORK"
keep_users_work ''
report_differing conflict "$WORK" "$(pick "$WORK" "$MINE" </tmp/lost)"
export GIT_ALTERNATE_OBJECT_DIRECTORIES=$COMMON/objects
project_prepare
ours=$(project_snapshot "$RECEIVED" "$theirs" "$BEFORE")
merge_work "$RECEIVED"
report_each conflict </tmp/conflicts
