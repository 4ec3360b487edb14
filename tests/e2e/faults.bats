# faults.bats - test faults in a session's disk, files, clock, executable and processes.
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
	assert_exits 7 "$client"
	seq 50000 | cmp - seen
	lab_user agenttop rm -f api
	assert_equal "$(lab_user ls -A "$SESSIONS")" ""
}

@test "a session that ends on a full disk keeps its exit status, whatever its record's length" {
	small_disk
	gated short
	length=$(lab_user jq -c . "$SESSIONS/short/record.json" | wc -c)
	gated tight "echo after $(printf "%$((4090 - length))s")"
	fill_disk
	touch gate
	for name in short tight; do
		wait_until prints '"exited"' lab_user agenttop inspect $name
		run -7 lab_user agenttop wait $name
	done
}

@test "a session whose directory takes no new file any more keeps its log and its exit status" {
	gated api
	chmod a-w "$SESSIONS/api"
	touch gate
	run -7 agenttop wait api
	session_is api '[.status, .exit_code]' '["exited",7]'
	assert_equal "$(agenttop logs api)" $'before\nafter'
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

@test "a session whose state folder is deleted runs on, and is listed, logged and stopped again" {
	gated api 'echo after; exec sleep 1003'
	id=$(session_field api .id) keeper=$(session_field api .keeper_pid)
	for doomed in "$AGENTTOP_HOME/state" "$SESSIONS/api/control" "$SESSIONS/api/lock"; do
		rm -r "$doomed"
		wait_until test -e "$doomed"
		wait_until answers api
		session_is api '[.id, .status]' "[\"$id\",\"running\"]"
	done
	touch gate
	wait_for_log api after
	agenttop stop api
	is_gone "$keeper"
	session_is api .reason stopped
	agenttop start -d api
}

@test "a deleted session whose name was taken meanwhile is restored beside the new one" {
	gated api
	keeper=$(session_field api .keeper_pid)
	kill -STOP "$keeper"
	rm -r "$AGENTTOP_HOME/state"
	agenttop run -n api -- echo new
	kill -CONT "$keeper"
	wait_until answers api-2
	touch gate
	run -7 agenttop wait api-2
	assert_equal "$(agenttop logs api-2)" after
	assert_equal "$(agenttop logs api)" new
}

@test "a deleted --rm session does not remove a new session of the same name" {
	agenttop run -d --rm -n api -- sleep 1004
	keeper=$(session_field api .keeper_pid)
	kill -STOP "$keeper"
	rm -r "$SESSIONS/api"
	agenttop run -n api -- echo new
	kill -KILL "$(pgrep -P "$keeper" -x init)"
	kill -CONT "$keeper"
	wait_until is_gone "$keeper"
	assert_equal "$(agenttop logs api)" new
}

# From here on, agenttop's wall clock is off by what the file `offset` says. No other clock is.
fake_clock() {
	[[ -z $SANITIZE ]] || skip "libfaketime and ASan both need to be loaded first"
	echo +0 >offset
	AS=(env LD_PRELOAD="$(faketime now printenv LD_PRELOAD)" FAKETIME_NO_CACHE=1
		FAKETIME_TIMESTAMP_FILE="$PWD/offset" FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1)
}

jump() { echo "$1" >offset.new && mv offset.new offset; }

@test "a clock that jumps moves no timeout and no grace, and leaves the log in order" {
	fake_clock
	"${AS[@]}" agenttop run -d -n api --timeout 1h -- sh -c 'trap "touch asked" TERM
		while :; do read -r line && echo "got $line"; done'
	"${AS[@]}" agenttop run -d -n brief --timeout 1s -- sleep 1005
	for offset in +400d -400d; do
		jump $offset
		agenttop send api --enter -- "at$offset"
		wait_for_log api "got at$offset"
	done
	run -124 agenttop wait brief --timeout 60
	assert_matches "$(agenttop logs api -t | grep got | cut -c 1-10 | xargs)" \
		"^$(date -d '+400 days' +%Y)-..-.. $(date -d '-400 days' +%Y)-..-..\$"
	assert_matches "$("${AS[@]}" agenttop list)" 'api .* 0s'

	agenttop stop --grace 1h api 3>&- &
	wait_until test -e asked
	jump +400d
	run -124 timeout 0.5 agenttop stop --grace 1h api
	session_is api .status running
	agenttop stop --force api
}

# At this speed the dashboard's tick, which also paints, comes less often than a wait gives up.
@test "a field of the dashboard shows each key without waiting for the clock" {
	local key typed=''

	fake_clock
	terminal_start
	terminal_enter "env ${AS[1]@Q} FAKETIME='+0 x0.04' agenttop"
	wait_for_screen ' 0 running'
	terminal_keys n
	wait_for_screen 'New session'
	for key in a b c; do
		typed+=$key
		terminal_type "$key"
		wait_for_screen "-- $typed"
	done
}

ends_a_session() {
	"${AS[@]}" agenttop run --rm -- true
	wait_until refute has_process '^agenttop-keeper'
}

@test "a clock that jumps ahead expires no session" {
	fake_clock
	agenttop run -n night -- echo work
	ends_a_session
	jump +400d
	ends_a_session
	jump +401d
	ends_a_session
	assert_equal "$(agenttop logs night)" work
	rm "$AGENTTOP_HOME/state/expiry.stamp"
	ends_a_session
	refute agenttop inspect night
}

@test "a keeper serves its clients while git is slow over its clone, and stop does not wait long" {
	git init -q && git -c user.name=T -c user.email=t@example.org commit -q --allow-empty -m first
	agenttop run -d --clone -n api -- sh -c 'mkfifo .gitignore; echo last words; exit 7'
	wait_until has_process '^timeout 10 bash'
	prints 'last words' agenttop screen api
	has_process '^timeout 10 bash'
	agenttop stop --force api
	# `inspect` would wait for a forecast, which reads the FIFO too.
	assert_json "$(<"$SESSIONS/api/record.json")" '[.status, .exit_code, .extra.unapplied]' '["exited",7,true]'
	wait_until refute has_process '^timeout 10 bash'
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

@test "a record whose project is no absolute path counts as damaged, and can be removed" {
	agenttop run -n api -- true
	sed -i 's|"project":"/|"project":"|' "$SESSIONS/api/record.json"
	session_is api '.reason | test("damaged")' true
	agenttop rm api
}

@test "after a reboot a session is lost, and processes that reuse its pids are left alone" {
	gated api
	sleep 1002 3>&- &
	unrelated=$!
	cp -a "$SESSIONS/api" "$TEST_DIR/stale"
	agenttop rm -f api
	jq ".keeper_pid = $unrelated | .init_pid = $unrelated" "$TEST_DIR/stale/record.json" >record.json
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
	refute is_gone "$unrelated"
}

@test "a session outlives the replacement of the program that started it" {
	mkdir "$TEST_DIR/prefix"
	cp -r "$SOURCE_DIR"/build/{bin,libexec} "$TEST_DIR/prefix"
	PROGRAM=$TEST_DIR/prefix/bin/agenttop gated api
	rm -r "$TEST_DIR"/prefix/{bin/agenttop,libexec}
	cp /bin/false "$TEST_DIR/prefix/bin/agenttop"
	answers api
	prints 198.18. agenttop exec api -- getent ahostsv4 github.com
	touch gate
	run -7 agenttop wait api
	assert_equal "$(agenttop logs api)" $'before\nafter'
}

@test "garbage on the control socket closes only the connection that sent it" {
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

@test "a keeper that is killed as it logs has sent those bytes to no client" {
	for kind in tty no-tty; do
		ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null -e inject=pwrite64,pwritev:signal=KILL \
			agenttop run --$kind -n $kind -- sh -c "touch ran-$kind; echo words" >seen || true
		test -e ran-$kind
		session_is $kind .status lost
		refute grep words seen
		agenttop run --$kind -- echo words | grep words
	done
}

@test "lines that a killed keeper had yet to store come from the raw log, and stay after a start" {
	agenttop run -d -n api -- sh -c 'seq 2000; exec sleep 1006'
	wait_for_log api 2000
	kill -KILL "$(session_field api .keeper_pid)"
	wait_until session_is api .status lost
	ring=$SESSIONS/api/text.ring
	for line in 1900 1234 7; do
		agenttop logs api -l 0 | cmp - <(seq 2000)
		truncate -s "$(grep -abm 1 "^$line$" "$ring" | cut -d: -f1)" "$ring"
	done
	rm "$ring"
	agenttop logs api -l 0 | cmp - <(seq 2000)
	assert_equal "$(agenttop logs api -l 30)" "$(seq 1971 2000)"

	agenttop start -d api
	wait_until prints 4000 sh -c 'agenttop logs api --since 0 | wc -l'
	kill -KILL "$(session_field api .keeper_pid)"
	wait_until session_is api .status lost
	agenttop logs api -l 0 | cmp - <(seq 2000 && seq 2000)
}

@test "a keeper that is killed at any write of its shutdown leaves each line once" {
	# Untranslated, the lines arrive in one piece, so every run makes the same calls.
	printf '%s\r\n' {1..100} >lines
	for call in renameat pwrite64; do
		whole=0
		for ((nth = 1; nth < 200; nth++)); do
			ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null -e inject=$call:signal=KILL:when=$nth \
				agenttop run --tty -n $call-$nth -- sh -c 'stty -opost; cat lines' \
				</dev/null >/dev/null && break
			[[ -s $SESSIONS/$call-$nth/stdout.ring ]] || continue
			run -0 agenttop logs $call-$nth -l 0
			assert_output "$(agenttop logs $call-$nth --since 0 | tr -d '\r')"
			[[ $output != "$(seq 100)" ]] || whole=$((whole + 1))
		done
		((nth < 200 && whole))
	done
}

# The sleep only randomises the moment of the kill.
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
