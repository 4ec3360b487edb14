#!/usr/bin/env bash
# idle.sh - measure the memory and wake-ups of idle sessions and agents, and the time to list them.
# shellcheck disable=SC2016 # compare evaluates its commands
source tests/bench/helpers.bash

FEW=100
MANY=1000
tmux=(tmux -f /dev/null -S /tmp/tmux)

# each_session FILE PATTERN PID...: the sum of the matching lines of /proc/PID/FILE, for one session.
each_session() {
	local pids=("${@:3}")

	pids=("${pids[@]/#//proc/}")
	awk -v name="$2" -v count=$FEW '$1 ~ name { sum += $2 } END { print sum / count }' "${pids[@]/%//$1}"
}

memory() { each_session smaps_rollup '^Pss:' "$@"; }
switches() { each_session status 'ctxt_switches:' "$@"; }

# report_wakeups WHAT PID...: once a minute has passed from `since`, when they had `before` switches.
report_wakeups() {
	while ((SECONDS - since <= 60)); do sleep 1; done
	report "wake-ups of an idle $1" /min \
		"$(jq -n "($(switches "${@:2}") - $before) * 60 / $((SECONDS - since))")" 'one a minute' 1 '<=1'
}

# The kernel shows a keeper's memory only to the owner of the user namespace that it started in.
unshare --map-current-user bash -ec 'for ((i = 0; i < $1; i++)); do
	agenttop run -d -n "session-$i" -- sleep infinity >/dev/null
	dtach -n "/tmp/dtach-$i" "${@:2}" sleep infinity
done' - $FEW "${BWRAP[@]}"
for ((i = 0; i < FEW; i++)); do "${tmux[@]}" new-session -d -s "session-$i" 'exec sleep infinity'; done
trap '"${tmux[@]}" kill-server' EXIT
until (($(pgrep -cx sleep) == 3 * FEW)); do sleep 0.1; done
until [[ $(agenttop list -f json | jq 'all(.state == "idle")') == true ]]; do sleep 0.1; done
sleep 2

# Every process of a session but its command.
mapfile -t keeping < <(pgrep -x 'agenttop-keeper|init')
mapfile -t wrapping < <(pgrep -x 'dtach|bwrap')
((${#keeping[@]} == 2 * FEW && ${#wrapping[@]} == 3 * FEW))
before=$(switches "${keeping[@]}") since=$SECONDS

ROUNDS=3 compare "PSS of an idle session, at $FEW" KiB 'memory "${keeping[@]}"' \
	'dtach with bwrap' 'memory "${wrapping[@]}"' '<=1'
compare "list of $FEW" ms 'time_ms agenttop list' 'tmux ls' 'time_ms "${tmux[@]}" ls' '<=1'

# In a folder of their own, while the minute passes.
seq $MANY | AGENTTOP_HOME=~/many xargs -I{} agenttop run -d -n session-{} -- sleep infinity >/dev/null
until [[ $(AGENTTOP_HOME=~/many agenttop list -f json | jq 'all(.state == "idle")') == true ]]; do sleep 0.1; done
RUNS=10 compare "list of $MANY" ms 'AGENTTOP_HOME=~/many time_ms agenttop list' \
	"list of $FEW" 'time_ms agenttop list' "<=$((MANY / FEW))"
AGENTTOP_HOME=~/many agenttop stop --all --force &>/dev/null

report_wakeups session "${keeping[@]}"
agenttop stop --all --force &>/dev/null

# With the reader of its conversation, and its gateway if it has one.
start_agents $FEW
# Each has timers for a few seconds after its turn.
sleep 5
mapfile -t keeping < <(pgrep '^agenttop-|^init$')
(($(pgrep -cx agenttop-reader) == FEW && ${#keeping[@]} >= 3 * FEW))
before=$(switches "${keeping[@]}") since=$SECONDS
report_wakeups 'agent session' "${keeping[@]}"
agenttop stop --all --force &>/dev/null
