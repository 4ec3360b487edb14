#!/usr/bin/env bash
# dashboard.sh - compare the dashboard with htop at 500 sessions or agents, and time its log viewer.
# shellcheck disable=SC2016 # compare evaluates its commands
source "$SOURCE_DIR/tests/bench/helpers.bash"

SESSIONS=500

# open_log SIZE: until the last line shows, with that log's session as the only one.
open_log() { AGENTTOP_HOME=~/log-$1 viewer paint the-very-end agenttop; }

for size in 1M 1G; do
	AGENTTOP_HOME=~/log-$size agenttop run -d --no-tty -n log --log-size 2G -- \
		sh -c "yes 'a line of a long log' | head -c $size; echo; echo the-very-end" >/dev/null
	# Not `agenttop wait`: a session whose end was seen is not listed.
	until AGENTTOP_HOME=~/log-$size agenttop list -a -f json | grep -q '"exited"'; do sleep 0.1; done
done
sync -f ~
compare 'open the end of a 1 GB log' ms 'open_log 1G' '1 MB' 'open_log 1M' '<=1.1'
rm -r ~/log-*

# measure WHAT: the running sessions, which it then removes.
measure() {
	compare "first paint, $SESSIONS $1" ms 'viewer paint help agenttop' htop 'viewer paint Quit htop' '<=1'
	ROUNDS=3 compare 'a key, 99th percentile' ms 'viewer keys ▶ agenttop' 'a frame' 'echo 16.67' '<=1'
	ROUNDS=3 compare 'idle CPU' % 'viewer idle help agenttop' htop 'viewer idle Quit htop' '<=0.5'
	agenttop stop --all --force &>/dev/null
	agenttop rm --ended &>/dev/null
}

for ((i = 1; i <= SESSIONS; i++)); do
	agenttop run -d -n "session-$i" -- sh -c "echo $i; exec sleep infinity" >/dev/null
done
measure sessions

start_agents $SESSIONS
measure agents
