# shellcheck shell=bash
# check.sh - say what a clone holds that the project lacks.
# shellcheck source=sessions/clone/scripts/common.sh
source "${0%/*}/common.sh"

book_open
clone_read
say_unapplied
