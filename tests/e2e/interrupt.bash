# interrupt.bash - stop agenttop at a system call, and see what it has left.

# A process under strace cannot be checked for leaks.
export ASAN_OPTIONS=detect_leaks=0

# stop_at CALL NUMBER WORD...: starts that command, which stops after its NUMBERth CALL.
# With FOLLOW set, the calls of its children count too. With ON, only those on that path do.
# A write calls syncfs on the project, or on $WRITTEN, twice: after the staging, and after the last rename.
stop_at() {
	[[ $1 != syncfs ]] || local ON=${WRITTEN:-$PROJECT}
	rm -f "$TEST_DIR/calls"
	env --default-signal strace -D ${FOLLOW:+-f} ${ON:+-P "$ON"} -o "$TEST_DIR/calls" -e "trace=$1" \
		-e "inject=$1:signal=STOP:when=$2" agenttop "${@:3}" &>"$TEST_DIR/output" 3>&- &
	STOPPED=$!
	wait_until grep -q 'stopped by SIGSTOP' "$TEST_DIR/calls"
}

# resume [SIGNAL]: sends it first. Sets $status and $output, as `run` does.
# shellcheck disable=SC2034,SC2120
resume() {
	kill "-${1:-CONT}" "$STOPPED"
	kill -CONT "$STOPPED" 2>/dev/null || true
	status=0
	wait "$STOPPED" || status=$?
	output=$(<"$TEST_DIR/output")
}

# tree_state [DIR]: the type, mode and content of all but .git.
tree_state() (
	cd "${1:-.}" || exit
	find . -name .git -prune -o -printf '%p %M %l\n' -type f -exec cksum {} + | sort
)

temporary_files() {
	find "$PROJECT" "$AGENTTOP_HOME" -name '.agenttop-*' -o -name '*.new' -o -name '*.next' -o \
		-name writes -o -name scratch -o -name 'interrupted-*'
}

# run_soak NAME: runs a file of tests/soak, with the caller's SEED and SCALE.
run_soak() {
	run -0 env PYTHONPATH="$SOURCE_DIR/tests/support" python3 -B "$SOURCE_DIR/tests/soak/$1.py"
	assert_equal "1..$(grep -c '^ok ' <<<"$output")" "${lines[0]}"
}
