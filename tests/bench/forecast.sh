#!/usr/bin/env bash
# forecast.sh - time the dashboard's keys while it refreshes forecasts, and count those of an idle one.
source "$SOURCE_DIR/tests/bench/helpers.bash"

CLONES=10

make_repository 2000
for ((i = 1; i <= CLONES; i++)); do
	agenttop run -d --clone -n "clone-$i" -- sh -c "echo $i >>dir0/sub0/file0.c; exec sleep infinity" >/dev/null
done

# Rows for the arrow keys to move through.
for ((i = 1; i <= 20; i++)); do agenttop run -d -n "other-$i" -- sleep infinity >/dev/null; done

stamps() { stat -c %y "$AGENTTOP_HOME"/state/sessions/*/forecast.json; }

commit_often() {
	while echo more >>dir0/sub0/file0.c; do
		git -c user.name=Bench -c user.email=bench@example.org commit -qam more
		sleep 0.5
	done
}

commit_often &
ROUNDS=3 compare 'a key among forecasts, 99th pct' ms 'viewer keys ▶ agenttop' 'a frame' 'echo 16.67' '<=1'
kill $!

# `list` refreshes them. A file that is as new as its forecast is compared once more.
for _ in 1 2; do
	sleep 3
	agenttop list -f json >/dev/null
done
stamps >/tmp/before
viewer idle help agenttop >/dev/null
report 'forecasts while nothing changes' '' "$(stamps | grep -cvxFf /tmp/before || true)" 'one' 1 '<=0'
agenttop stop --all --force &>/dev/null
