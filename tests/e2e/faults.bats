# What goes wrong around a session: its disk, its files, its program and its processes.
# shellcheck disable=SC2016 # the session's shell expands these

load helpers

setup() {
	common_setup
	SESSIONS=$AGENTTOP_HOME/state/sessions
}

# Prints "before"; once the file `gate` is there, runs $2 and exits with 7.
gated() {
	"${AS[@]}" "${PROGRAM:-agenttop}" run -d --no-tty -n "$1" -- \
		sh -c "echo before; until [ -e gate ]; do sleep 0.02; done; ${2:-echo after}; exit 7"
	wait_until prints before "${AS[@]}" agenttop logs "$1"
}

is_gone() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }
answers() { assert_equal "$(agenttop exec "$1" -- echo here)" here; }

small_disk() {
	lab_start
	mkdir "$AGENTTOP_HOME"
	lab_admin mount -t tmpfs -o size=1m,mode=700 tmpfs "$AGENTTOP_HOME"
	AS=(lab_user)
}

fill_disk() {
	run -1 lab_user dd if=/dev/zero of="$AGENTTOP_HOME/filler" bs=4k
	assert_output_has "No space left"
}

@test "a full disk refuses a new session, and a running one goes on and keeps its log" {
	small_disk
	gated api 'seq 100000; touch printed; until [ -e second ]; do sleep 0.02; done; echo after'
	fill_disk
	run -125 lab_user agenttop run -n late -- touch ran
	assert_output_has "No space left"
	refute test -e ran
	assert_equal "$(lab_user ls -A "$SESSIONS")" api

	touch gate
	wait_until test -e printed
	run -0 lab_user agenttop logs api -l 0
	assert_equal "${lines[0]}" before
	lab_user rm "$AGENTTOP_HOME/filler"
	touch second
	run -7 lab_user agenttop wait api
	prints after lab_user agenttop logs api -l 1
	lab_user agenttop run -n late -- true
}

@test "on a full disk a foreground command keeps its output and status, and rm still works" {
	small_disk
	lab_user agenttop run -n api -- sh -c 'touch up; until [ -e gate ]; do sleep 0.02; done
		seq 50000; exit 7' >seen 3>&- &
	client=$!
	wait_until test -e up
	wait_until prints '"running"' lab_user agenttop inspect api
	fill_disk
	touch gate
	wait "$client" || status=$?
	assert_status 7
	seq 50000 | cmp - seen
	lab_user agenttop rm -f api
	assert_equal "$(lab_user ls -A "$SESSIONS")" ""
}

@test "a read-only state folder is read, and refuses changes with the cause" {
	agenttop run -n old -- echo kept
	lab_start
	lab_admin mount --bind -o ro "$AGENTTOP_HOME" "$AGENTTOP_HOME"
	run -0 lab_user agenttop list -a -f plain
	assert_output old
	run -0 lab_user agenttop logs old
	assert_output kept
	for change in 'run -- touch ran' 'start old' 'rm old'; do
		# shellcheck disable=SC2086 # a list of words
		run ! lab_user agenttop $change
		assert_output_has "Read-only file system"
	done
	refute test -e ran
	session_is old .status exited
}

@test "a deleted state folder leaves no process behind, and is made again" {
	gated api
	keeper=$(session_field api .keeper_pid)
	rm -rf "$AGENTTOP_HOME/state"
	run -0 agenttop list -a -f plain
	assert_output ""
	agenttop run -n api -- echo new
	touch gate
	wait_until is_gone "$keeper"
	refute has_process 'until \[ -e gate'
	session_is api '[.status, .exit_code]' '["exited",0]'
	assert_equal "$(agenttop logs api)" new
}

@test "no truncated or foreign file of a session crashes a command, or keeps it from removal" {
	agenttop run -d -n whole -- echo kept
	agenttop wait whole
	for file in record.json launch.json screen.json stdout.ring text.ring index.ring; do
		for damage in 'truncate -s 20' 'cp /etc/passwd'; do
			cp -a "$SESSIONS/whole" "$SESSIONS/hurt"
			test -s "$SESSIONS/hurt/$file"
			$damage "$SESSIONS/hurt/$file"
			for verb in inspect logs screen; do
				status=0
				output=$(agenttop "$verb" hurt 2>&1) || status=$?
				((status == 0)) || assert_matches "$status $output" '^1 .*agenttop: '
			done
			agenttop rm hurt
		done
	done
	assert_equal "$(ls -A "$SESSIONS")" whole
}

@test "a running session whose record is cut short is still listed and stopped" {
	gated api
	truncate -s 20 "$SESSIONS/api/record.json"
	run -0 agenttop list -f plain
	assert_output api
	agenttop stop api
	session_is api '[.status, .reason]' '["killed","stopped"]'
}

@test "after a reboot a session is lost, and whoever has its pids now is left alone" {
	gated api
	sleep 1002 3>&- &
	heir=$!
	cp -a "$SESSIONS/api" "$TEST_DIR/stale"
	agenttop rm -f api
	jq ".keeper_pid = $heir | .init_pid = $heir" "$TEST_DIR/stale/record.json" >record.json
	mv record.json "$TEST_DIR/stale"
	cp -a "$TEST_DIR/stale" "$SESSIONS/api"
	cp -a "$TEST_DIR/stale" "$SESSIONS/other"

	session_is api '[.status, .keeper_pid]' '["lost",null]'
	run ! agenttop exec api -- true
	assert_output_has "not running"
	agenttop stop --force api
	agenttop rm --force other
	touch gate
	agenttop start -d api
	run -7 agenttop wait api
	assert_equal "$(agenttop logs api)" $'before\nbefore\nafter'
	refute is_gone "$heir"
}

@test "a session outlives the replacement of the program that started it" {
	mkdir "$TEST_DIR/prefix"
	cp -r "$SOURCE_DIR"/build/{bin,libexec} "$TEST_DIR/prefix"
	PROGRAM=$TEST_DIR/prefix/bin/agenttop gated api
	rm -r "$TEST_DIR"/prefix/{bin/agenttop,libexec}
	cp /bin/false "$TEST_DIR/prefix/bin/agenttop"
	answers api
	touch gate
	run -7 agenttop wait api
	assert_equal "$(agenttop logs api)" $'before\nafter'
}

@test "garbage on the control socket costs only the connection that sent it" {
	gated api
	env -C "$SESSIONS/api" python3 - <<-'END'
		import random, socket, struct

		def frame(kind, payload):
		    return struct.pack("<BBHI", 1, kind, 0, len(payload)) + payload

		random.seed(1)
		cases = [b"", b"\1", b"GET / HTTP/1.0\r\n\r\n", b"\1\1\0\0\xff\xff\xff\xff", frame(1, b"{}")[:-1]]
		cases += [random.randbytes(random.randrange(4000)) for _ in range(20)]
		for kind in [*range(9), 64, 69, 255]:
		    cases += [frame(kind, p) for p in (b"", b"{}", b"[" * 5000, random.randbytes(50))]
		for case in cases:
		    with socket.socket(socket.AF_UNIX) as peer:
		        peer.settimeout(30)
		        peer.connect("control")
		        try:
		            peer.sendall(case)
		            peer.shutdown(socket.SHUT_WR)
		            while peer.recv(4096):
		                pass
		        except ConnectionError:
		            pass
	END
	answers api
	touch gate
	run -7 agenttop wait api
	assert_equal "$(agenttop logs api)" $'before\nafter'
}

# The pause chooses a moment; nothing relies on its length.
kill_soon() {
	local pause

	printf -v pause 0.%04d $((RANDOM % 150))
	sleep "$pause"
	kill -KILL "$1" 2>/dev/null || true
}

keeper_of() { grep -soP '"keeper_pid":\s*\K\d+' "$SESSIONS/$1/record.json"; }

@test "SIGKILL of clients and keepers at random moments loses no record and no byte seen" {
	gated bystander
	# Less than a ring holds, however late the kill comes.
	count='i=0; while [ $i -lt 1000000 ]; do echo $((i += 1)); done; while sleep 1; do :; done'
	RANDOM=1
	for n in {1..36}; do
		agenttop run -n "s$n" -- sh -c "$count" counter >"seen-s$n" 2>/dev/null 3>&- &
		client=$! victim=$!
		if ((n % 2)); then
			wait_until keeper_of "s$n"
			victim=$(keeper_of "s$n")
		fi
		kill_soon "$victim"
		wait "$client" 2>/dev/null || true
	done

	wait_until prints '["bystander"]' sh -c 'agenttop list -f json | jq -c "map(.name)"'
	wait_until refute has_process 'counter$'
	listed=$(agenttop list -a -f json)
	assert_json "$listed" 'map(select(.id | length != 12))' '[]'
	assert_json "$listed" 'map(select(.status == "lost")) | length >= 18' true
	for n in {1..36}; do
		[[ -s seen-s$n ]] || continue
		agenttop logs "s$n" --raw -l 0 --stream stdout >held
		cmp -n "$(stat -c %s "seen-s$n")" "seen-s$n" held
	done
	test -n "$(find . -name 'seen-*' -size +0)"
	answers bystander
	agenttop rm --ended
	assert_equal "$(ls "$SESSIONS")" bystander
}
