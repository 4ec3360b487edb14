# helpers.bash - setup, assertions, waits, terminals and labs for bats files. See docs/testing.md.

bats_require_minimum_version 1.5.0

if [[ -z ${SOURCE_DIR:-} ]]; then
	echo "run this file with: make test-full T=$(basename "$BATS_TEST_FILENAME" .bats)" >&2
	exit 1
fi

# A file with a setup or teardown of its own calls common_setup first and common_teardown last.
setup() { common_setup; }
teardown() { common_teardown; }

common_setup() {
	export TEST_DIR=/home/${BATS_SUITE_TEST_NUMBER:-file}-$BASHPID
	export HOME=$TEST_DIR/home AGENTTOP_HOME=$TEST_DIR/storage PROJECT=$TEST_DIR/home/project
	JOBS_OF_BATS=$(jobs -p)
	mkdir -p "$PROJECT"
	cd "$PROJECT" || return
}

# Ends the test's sessions, its background jobs, and whatever else carries its TEST_DIR.
common_teardown() {
	local pid

	[[ ! -e $AGENTTOP_HOME ]] || timeout 20 agenttop stop --all --force &>/dev/null || true
	for pid in $(jobs -p) $(grep -lsxzF "TEST_DIR=$TEST_DIR" /proc/[0-9]*/environ | cut -d/ -f3); do
		[[ $'\n'$JOBS_OF_BATS$'\n' != *$'\n'$pid$'\n'* ]] || continue
		disown "$pid" 2>/dev/null || true
		kill -KILL "$pid" 2>/dev/null || true
	done
}

# Assertions. `! command` never fails a bats test: write `refute command`.

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

refute() {
	if "$@"; then fail "succeeded, and should not have: $*"; fi
}

assert_equal() { [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"; }
assert_contains() { [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"; }
refute_contains() { [[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"; }
assert_matches() { [[ $1 =~ $2 ]] || fail "expected a match of: $2" "in: $1"; }

# assert_exits STATUS PID: waits for a background job.
assert_exits() {
	local got=0

	wait "$2" || got=$?
	assert_equal $got "$1"
}

# These check the latest `run`.
assert_status() { ((status == $1)) || fail "expected status $1, got $status"; }
# Lines of progress appear or not with the machine's load.
without_progress() { grep -avE '^agenttop: [a-z ]+(\.\.\.|: [0-9]+ of [0-9]+ files)$' <<<"$output"; }
assert_output() { [[ $output == "$1" ]] || assert_equal "$(without_progress)" "$1"; }
assert_output_has() { [[ $output == *"$1"* ]] || assert_contains "$(without_progress)" "$1"; }
refute_output_has() { refute_contains "$output" "$1"; }

# assert_json JSON FILTER VALUE: `jq -rc FILTER` gives VALUE.
assert_json() { assert_equal "$(jq -rc "$2" <<<"$1")" "$3"; }

# Repositories

# An empty repository here, on the branch main, and a user who can commit.
git_init() {
	git config --global user.name Tester
	git config --global user.email tester@example.org
	git init -q -b main
}

# in_clone NAME SCRIPT [OPTION...]
in_clone() { agenttop run --clone -n "$1" "${@:3}" -- sh -ec "$2"; }

# Every name, type, mode, link target and byte, the repository's too.
fingerprint() { { find . -printf '%p %y %m %l\n' && find . -type f -exec sha256sum {} +; } | sort; }

# Waiting

# stays_asleep SECONDS PID...: none of them wakes for that long. Give it to wait_until.
stays_asleep() {
	local files=("${@:2}") before

	files=("${files[@]/%//status}") files=("${files[@]/#//proc/}")
	before=$(grep ctxt_switches "${files[@]}") && sleep "$1" &&
		assert_equal "$(grep ctxt_switches "${files[@]}")" "$before"
}

# wait_until COMMAND...: tries until it succeeds, for at most WAIT_SECONDS.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-30})) pause=1

	until "$@" &>/dev/null; do
		if ((SECONDS > deadline)); then
			"$@" || fail "gave up waiting for: $*"
			return
		fi
		sleep "0.0$pause"
		pause=$((pause < 9 ? pause + 1 : 9))
	done
}

# prints TEXT COMMAND...: its output contains TEXT. For wait_until.
prints() { assert_contains "$("${@:2}" 2>&1)" "$1"; }

# has_process PATTERN: a live process in this file's pid namespace has such a command line.
has_process() { pgrep -f "$1" >/dev/null; }

# Sessions

session_field() { agenttop inspect "$1" | jq -rc "$2"; }

# session_is NAME FILTER VALUE, as in: wait_until session_is api .status exited
session_is() { assert_equal "$(session_field "$1" "$2")" "$3"; }

# is_connected PID: that agenttop in the background has found its session, and waits for the keeper.
is_connected() { prints socket: ls -l "/proc/$1/fd" && grep -q '^State:.S' "/proc/$1/status"; }

wait_for_log() { wait_until prints "$2" agenttop logs "$1" -l 0; }

# A log's times are exact to 10 ms, so what is written after this has a later one.
next_log_time() { sleep 0.02; }

# written_policy OPTION...: what `run` with them writes to --policy-out.
written_policy() { agenttop run --dry-run --policy-out "$TEST_DIR/policy" "$@" -- true >/dev/null && cat "$TEST_DIR/policy"; }

# A terminal. TERMINAL names it, for a test that has several.

terminal() { tmux -u -f "$SOURCE_DIR/tests/e2e/tmux.conf" -S "$TEST_DIR/${TERMINAL:-main}.tmux" "$@"; }

# terminal_start [COLUMNSxROWS] [COMMAND...]: by default 80x24, and a shell whose prompt is "host$ ".
terminal_start() {
	local size=80x24

	if [[ ${1:-} =~ ^[0-9]+x[0-9]+$ ]]; then
		size=$1
		shift
	fi
	if (($#)); then
		terminal new-session -d -x "${size%x*}" -y "${size#*x}" env -u TMUX -u TMUX_PANE "$@" 3>&-
	else
		terminal_start "$size" PS1='host$ ' HISTFILE= bash --noprofile --norc
		wait_for_prompt
	fi
}

terminal_keys() { terminal send-keys "$@"; }
terminal_type() { terminal send-keys -l -- "${1/%;/\\;}"; }
terminal_enter() { terminal_type "$1" && terminal_keys Enter; }
terminal_resize() { terminal resize-window -x "${1%x*}" -y "${1#*x}"; }

# Takes capture-pane's options: -e for colours, -S - for the scrollback.
# shellcheck disable=SC2120
terminal_screen() { terminal capture-pane -p "$@"; }

screen_has() { assert_contains "$(terminal_screen)" "$1"; }
screen_lacks() { refute_contains "$(terminal_screen)" "$1"; }
wait_for_screen() { wait_until screen_has "$1"; }

# A command's last message appears before it exits, and until then -H sends what is typed to the
# other machine. Wait for the shell before typing the next command.
at_prompt() { assert_matches "$(terminal_screen)" 'host\$$'; }
wait_for_prompt() { wait_until at_prompt; }

# shows_session NAME: what is written to that session's pty reaches the terminal. For wait_until.
shows_session() { agenttop exec "$1" -- sh -c 'echo knock >/dev/pts/0' && screen_has knock; }

# A lab: user, mount and network namespaces in which the test is the administrator. Any user may
# bind low ports there. Started in setup_file, it serves the whole file.

lab_start() {
	unshare --user --map-root-user --mount --net sleep infinity &>/dev/null 3>&- &
	export LAB_PID=$!
	disown
	wait_until grep -qx sleep "/proc/$LAB_PID/comm"
	lab_admin sh -c 'ip link set lo up && echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start'
}

lab_admin() {
	nsenter --target "$LAB_PID" --user --mount --net --preserve-credentials env -C "$PWD" "$@"
}

lab_user() { lab_admin unshare --map-user "$EUID" --map-group "${GROUPS[0]}" "$@"; }

# stop_new_child KEEPER: makes a keeper in the lab fork a check of the project's watched files, and
# stops that child before it closes the descriptors that it inherited.
stop_new_child() {
	lab_admin strace -f -p "$1" -o "$TEST_DIR/trace" -e trace=close_range \
		-e inject=close_range:error=EINTR:signal=STOP 3>&- 8>&- &
	wait_until grep -q '^TracerPid:.[1-9]' "/proc/$1/status"
	mkdir .claude
	echo '{}' >.claude/settings.json
	wait_until grep -q 'stopped by SIGSTOP' "$TEST_DIR/trace"
}

# lab_file PATH: replaces a file, in the lab only, with standard input.
lab_file() {
	local file

	file=$(mktemp)
	cat >"$file"
	lab_admin mount --bind "$file" "$1"
}
