#!/usr/bin/env bash
# logs.sh - the CPU time of a search in the log viewer, and of `logs --format json`, on a 1 GB log.
source "$SOURCE_DIR/tests/bench/helpers.bash"

ROUNDS=${ROUNDS:-5}

cpu_ms() {
	once_ms "$@" >/dev/null
	jq '.results[0] | (.user + .system) * 1000' /tmp/times.json
}

# A server's output. Only its last line has the words, so neither search can stop early.
awk 'BEGIN {
	split("INFO DEBUG INFO WARN", levels)
	split("request served;cache miss, reading from the database;retrying after a timeout;" \
		"user \"alice\" signed in;worker is idle;déjà vu: the same payload", texts, ";")
	for (i = 0; bytes < 2 ^ 24; i++) {
		line = sprintf("2025-03-31T14:%02d:%02d.%03dZ %-5s %s path=/api/v1/items/%d took=%dms", i / 60000 % 60,
			i / 1000 % 60, i % 1000, levels[1 + i % 4], texts[1 + int(rand() * 6)], rand() * 99999, rand() * 900)
		print line
		bytes += length(line) + 1
	}
}' >part
for _ in {1..64}; do cat part; done >text
echo deadlock DEADLOCK >>text
agenttop run -d --no-tty -n log --log-size 2G -- sh -c 'cat text; exec sleep infinity' >/dev/null
until [[ $(agenttop logs log -n 1) == deadlock* ]]; do sleep 0.1; done
sync -f .

compare 'search 1 GB in the viewer' ms 'viewer search deadlock agenttop' 'grep -c' 'cpu_ms grep -c deadlock text' '<=2'
# grep is fastest if the text lacks the word's last letter.
compare 'the same, for a word of rare letters' ms 'viewer search DEADLOCK agenttop' \
	'grep -c' 'cpu_ms grep -c DEADLOCK text' '<=2'
compare 'logs --format json of 1 GB' ms 'cpu_ms agenttop logs log -l 0 --format json' \
	'logs -l 0' 'cpu_ms agenttop logs log -l 0' '<=4'
agenttop rm -f log &>/dev/null
