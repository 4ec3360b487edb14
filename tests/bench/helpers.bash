# helpers.bash - timing and report functions for benchmarks. Sourcing it enters a new git project.
#
# A figure is a ratio to a peer, measured alternately so that a change of load affects both.
set -euo pipefail

mkdir ~/project
cd ~/project
git init -q

median() { sort -g | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'; }

# report WORK UNIT OURS PEER-NAME PEERS TARGET: one line. TARGET bounds OURS/PEERS, as '<=1.5' or '>=0.9'.
report() {
	awk -v work="$1" -v unit="$2" -v ours="$3" -v peer="$4" -v peers="$5" -v target="$6" 'BEGIN {
		ratio = ours / peers
		bound = substr(target, 3) + 0
		met = target ~ /^</ ? ratio <= bound : ratio >= bound
		printf "  %-36s %9.2f %-5s %5.2fx %s (%.2f)  target %s: %s\n",
			work, ours, unit, ratio, peer, peers, target, met ? "met" : "MISSED"
	}'
}

# compare WORK UNIT OURS PEER-NAME PEERS TARGET: calls the commands OURS and PEERS in turn, ROUNDS
# times, and reports the medians of the numbers that they print.
compare() {
	local round ours=/tmp/ours.samples peers=/tmp/peers.samples

	: >$ours
	: >$peers
	for ((round = 0; round < ${ROUNDS:-15}; round++)); do
		eval "$3" >>$ours
		eval "$5" >>$peers
	done
	report "$1" "$2" "$(median <$ours)" "$4" "$(median <$peers)" "$6"
}

# time_ms COMMAND...: the time of each of RUNS runs, with no shell between. A failure ends the script.
time_ms() {
	hyperfine --shell none --style none --warmup "${WARMUP:-2}" --runs "${RUNS:-20}" \
		--export-json /tmp/times.json "${*@Q}" 2>/tmp/times.errors || {
		cat /tmp/times.errors >&2
		exit 1
	}
	jq '.results[0].times[] * 1000' /tmp/times.json
}

once_ms() { WARMUP=0 RUNS=1 time_ms "$@"; }

# make_repository COUNT: checks out that many files of about 1 KiB, from one pack, on the branch `bench`.
make_repository() {
	awk -v count="$1" 'BEGIN {
		print "commit refs/heads/bench\ncommitter Bench <bench@example.org> 0 +0000\ndata 0"
		for (file = 0; file < count; file++) {
			printf "M 644 inline dir%d/sub%d/file%d.c\ndata <<END\n", file / 500, file / 25, file
			for (line = 0; line < 40; line++)
				printf "int value_%d_%d = %d;\n", file, line, file * line
			print "END"
		}
	}' | git fast-import --quiet
	git checkout -q bench
	# As in a checkout that is older than a second, git can trust the index's timestamps.
	git ls-files -z | xargs -0 touch -d '1 hour ago'
	git update-index --refresh
}

# start_agents COUNT: scripted agents, each in its own project, that are done with a turn and so have
# a task, usage and changes.
start_agents() {
	local i finished='all(.state == "done" and .task and .usage.cost_usd > 0 and .changes.files == 1)'

	scripted-agent --profile scripted
	for ((i = 1; i <= $1; i++)); do
		mkdir -p ~/agents/$i
		agenttop agent scripted -d -n "agent-$i" -p ~/agents/$i --prompt "do task number $i" \
			-e "DO=seq $i >made; says 'Task $i is done.' ${i}00 ${i}00; state done" >/dev/null
	done
	until [[ $(agenttop list -f json | jq "$finished") == true ]]; do sleep 0.5; done
}

# A minimal bubblewrap sandbox, for comparison.
BWRAP=(bwrap --unshare-all --ro-bind /usr /usr --ro-bind /etc /etc --proc /proc --dev /dev --tmpfs /tmp)
for link in /bin /sbin /lib /lib64; do
	[[ ! -L $link ]] || BWRAP+=(--symlink "$(readlink $link)" "$link")
done
