# queue.bats - agent --queue and --tasks: order, the limit, removal, loss and failures.
# shellcheck disable=SC2016

load helpers
load fake_agent

# The agent `worker` logs its prompt, works until `finish`, and is then idle.
setup() {
	common_setup
	git init -q
	echo one >file
	git add file
	git -c user.name=t -c user.email=t@example.com commit -qm first
	mkdir "$TEST_DIR/out"
	cat >"$TEST_DIR/out/worker" <<-'END'
		printf '\033]7501;state=working\033\\'
		echo "$1" >>/out/started
		echo "prompt: $1, file: $(cat file), token: ${MY_TOKEN:-none}"
		read -r line
		printf '\033]7501;state=idle\033\\'
		exec cat
	END
	touch "$TEST_DIR/out/started"
	user_profile worker <<<'{"command": ["sh", "/out/worker"], "arguments": {"prompt": ["{prompt}"]}}'
	agenttop config set agents.max_working 1
}

worker() { agenttop agent worker --no-checkpoints --volume "$TEST_DIR/out:/out:rw" "$@"; }
queue() { worker --queue -n "$1" --prompt "task $1" "${@:2}" >/dev/null; }
finish() { agenttop send "$1" x --enter; }
runs() { wait_for_log "$1" 'prompt: '; }
statuses() { agenttop list -a -f json | jq -r 'sort_by(.name) | map("\(.name):\(.status)") | join(" ")'; }
statuses_are() { assert_equal "$(statuses)" "$1"; }
started() { paste -sd, "$TEST_DIR/out/started"; }
@test "queued sessions start in order as agents stop working, and clone the project as it is then" {
	agenttop config set agents.max_working 2
	printf 'a\nb\nc\nd\ne\n' | worker --tasks - >names
	assert_equal "$(paste -sd' ' names)" 'task-1 b c d e'
	runs task-1
	runs b
	statuses_are 'b:running c:queued d:queued e:queued task-1:running'
	session_is d .task d
	assert_contains "$(agenttop list)" queued
	echo two >file
	finish b
	wait_for_log c 'prompt: c, file: two'
	statuses_are 'b:running c:running d:queued e:queued task-1:running'
	agenttop stop task-1
	runs d
	session_is e .status queued
	agenttop config set agents.max_working 3
	runs e
	assert_equal "$(started | cut -d, -f3-)" c,d,e
	agenttop exec e -- sh -c 'echo three >file'
	assert_equal "$(<file)" two
}

@test "a queue in which nothing changes does not wake" {
	queue a
	runs a
	queue b
	queue c
	wait_until stays_asleep 1.5 "$(session_field b .keeper_pid)" "$(session_field c .keeper_pid)"
	finish a
	runs b
}

@test "a queued session can be removed, stopped, renamed and queued again, and says why it takes no input" {
	for name in a b c d e; do queue $name --clone; done
	runs a
	run -0 agenttop rm b
	assert_output 'b: removed'
	agenttop stop c
	session_is c '"\(.reason) \(.attention)"' 'stopped []'
	run -1 agenttop exec c --ended -- true
	assert_output_has 'session c has not run yet'
	run -1 agenttop cp file c:
	assert_output_has 'session c has not run yet'
	agenttop rename e last
	run -1 agenttop send d hello
	assert_output_has 'session d is queued, and has not started yet'
	run -1 agenttop start d
	assert_output_has 'session d is queued'
	run -1 agenttop diff d
	assert_output_has 'session d has not run yet'
	run -0 agenttop logs d
	finish a
	runs d
	agenttop start c
	finish d
	wait_for_log c 'prompt: task c'
	finish c
	wait_for_log last 'prompt: task e'
	assert_equal "$(started)" 'task a,task d,task c,task e'
}

@test "wait follows a session through the queue" {
	queue a
	queue b
	queue c
	runs a
	run -124 agenttop wait b --for idle --timeout 0.1
	agenttop wait b --for idle &
	local idle=$!
	agenttop wait c &
	local ended=$!
	finish a
	runs b
	kill -0 $idle
	finish b
	wait $idle
	runs c
	kill -0 $ended
	agenttop stop c
	assert_exits 143 $ended
}

@test "a queued session keeps its secrets in memory only, and start --lost restores the queue" {
	queue a
	runs a
	for name in z y x; do MY_TOKEN=hush-$name queue $name --clone --pass-env MY_TOKEN; done
	refute grep -rqs hush- "$HOME" "${AGENTTOP_HOME:-$HOME}"
	finish a
	wait_for_log z 'token: hush-z'
	for name in x y z a; do kill -KILL "$(session_field $name .keeper_pid)"; done
	wait_until statuses_are 'a:lost x:lost y:lost z:lost'
	agenttop rm a
	run -1 agenttop start y
	assert_output_has 'MY_TOKEN is not set'
	MY_TOKEN=again run -0 agenttop start --lost
	assert_output $'z\ny\nx'
	statuses_are 'x:queued y:queued z:running'
	agenttop stop z
	wait_for_log y 'prompt: task y, file: one, token: again'
	session_is x .status queued
}

@test "a start that fails later raises attention, does not hold up the queue, and can be repeated" {
	mkdir "$TEST_DIR/data"
	agenttop config set ui.notify_command "echo \$1 \$2 >>$TEST_DIR/notified"
	queue a
	queue b --clone --volume "$TEST_DIR/data:/data"
	queue c
	runs a
	rmdir "$TEST_DIR/data"
	finish a
	runs c
	session_is b '"\(.status) \(.attention[0].kind)"' 'failed exit'
	assert_contains "$(session_field b '.attention[0].text')" "$TEST_DIR/data"
	wait_until grep -qx 'b exit' "$TEST_DIR/notified"
	run -2 agenttop wait b
	mkdir "$TEST_DIR/data"
	agenttop start b
	finish c
	wait_for_log b 'prompt: task b'
}

@test "a command that cannot be run is reported from the queue, even with --rm" {
	user_profile absent <<<'{"command": ["/no/such/agent"]}'
	agenttop agent absent --queue --rm --clone -n a
	queue b
	runs b
	wait_until session_is a '"\(.status) \(.exit_code) \(.attention[0].kind)"' 'failed 127 exit'
	agenttop rm a
}

@test "a stop or a removal at any moment of a start leaves nothing behind" {
	agenttop config set agents.max_working 3
	seq -f 'job %g' 6 | worker --tasks - >names
	agenttop stop job-1 job-2 job-4
	xargs agenttop rm --force <names
	statuses_are ''
	wait_until refute has_process '^agenttop-(queued|keeper)'
	assert_equal "$(find "$HOME" -path '*/sessions/*')" ''
}

@test "what cannot start is refused before anything is queued" {
	rm -rf .git
	run -2 worker --tasks - <<<'one'
	assert_output_has 'not a git repository'
	statuses_are ''
	run -0 worker --tasks - --no-clone -n job <<<$'one\ntwo'
	assert_output_has $'job-1\njob-2'
}

tasks_of() {
	local name
	for name in $(worker --tasks "$1"); do
		echo "$name: $(session_field "$name" .task)"
		agenttop rm "$name" >/dev/null
	done
}

@test "a file of tasks is read as people write it" {
	queue busy
	printf '\xef\xbb\xbf# Today\r\n\r\n- Fix the wrap bug\r\n  * [ ] Fix the wrap bug \r\n12. Don'\''t crash on an empty file at start\r\n' >list
	printf -- '- [x] done\n  long ago\n---\n-\n(3) -v is\n    broken\n• 1.5 is out\n修复\n#12 again' >>list
	run -0 --separate-stderr tasks_of list
	assert_output "fix-wrap-bug: Fix the wrap bug
fix-wrap-bug-2: Fix the wrap bug
dont-crash-on-empty-file: Don't crash on an empty file at start
v-is-broken: -v is broken
1-5-is-out: 1.5 is out
task-6: 修复
12-again: #12 again"
	# shellcheck disable=SC2154
	assert_contains "$stderr" $'left out 1 heading\nagenttop: left out 1 ticked task'
	printf '\xff\xfeg\0o\0 \0\x3d\xd8\x80\xde\r\0\n\0' >list
	run -0 tasks_of list
	assert_output 'go: go 🚀'
}

@test "a file of tasks has limits" {
	run -2 worker --tasks missing
	assert_output_has 'open missing: No such file'
	run -2 worker --tasks - <<<$'\n - \n'
	assert_output_has 'has no task'
	run -2 worker --tasks <(printf 'a\0b')
	assert_output_has 'it is not text'
	run -2 worker --tasks <(head -c 70000 /dev/zero | tr '\0' x)
	assert_output_has 'longer than 64 KiB'
	run -1 worker --tasks <(seq -f 'task %g' 257)
	assert_output_has 'at most 256 sessions'
	run -2 worker --tasks file --prompt x
	statuses_are ''
}
