#!/usr/bin/env bats
# root.bats - test the confinement of a sandbox that root starts.

load helpers
load confinement

setup() {
	common_setup
	((EUID == 0)) || skip "root did not start the suite"
}

@test "root's command is confined" {
	plant_canaries
	agenttop run -- true
	check_everything agenttop run --
}

@test "root's exec is confined" {
	plant_canaries
	agenttop run -d -n box -- sleep 1000
	check_everything agenttop exec box --
}

@test "root's private files in /etc are masked, wherever they are" {
	mkdir -p etc/deep/closed
	echo public >etc/public
	(umask 077 && echo private | tee etc/deep/key >etc/private)
	echo private >etc/deep/closed/file
	chmod 700 etc/deep/closed
	unshare --mount sh -ec 'mount --bind etc /etc/ssl
		cat /etc/ssl/public /etc/ssl/private /etc/ssl/deep/key /etc/ssl/deep/closed/file >outside
		agenttop run -- sh -c "grep -rhsx -e public -e private /etc/ssl; true" >inside'
	assert_equal "$(xargs <outside)" 'public private private private'
	assert_equal "$(<inside)" public
	only_outside 'grep -q root /etc/shadow' agenttop run --
}

@test "root's session cannot write sysctls" {
	local sysctls='find /proc/sys/kernel /proc/sys/vm /proc/sys/fs /proc/irq /proc/bus /proc/sysrq-trigger \
		/sys/kernel /sys/power -type f -writable 2>/dev/null | grep .'

	only_outside "$sysctls" agenttop run --
}

@test "root's session cannot leave a setuid or setgid file" {
	only_outside 'rm -f a; touch a && chmod u+s a' agenttop run --
	only_outside 'rm -f b; touch b && chmod g+s b' agenttop run --
	only_outside 'rm -f c; python3 -c "import os; os.open(\"c\", os.O_CREAT, 0o4755)"' agenttop run --
	assert_equal "$(find . -type f -perm /6000)" ''
	agenttop run -- chmod 755 a
	[[ -x a ]]
}

@test "root is refused --pids, and told that the default does not apply" {
	run -125 agenttop run --pids 10 -- true
	assert_output_has "root is exempt"
	run -0 agenttop run --dry-run -- true
	assert_json "$output" '.agent_sandbox_policy.limits.pids | [.max, .unenforced]' \
		'[null,"root is exempt from RLIMIT_NPROC"]'
}

@test "status checks what confines root, and that check fails without the filter" {
	run -0 agenttop status
	assert_output_has 'ok      root '
	run -1 env ASAN_OPTIONS=detect_leaks=0 strace -f --seccomp-bpf -o /dev/null -e trace=seccomp \
		-e inject=seccomp:retval=0 agenttop status
	assert_output_has 'FAILED  root '
}

@test "a sandbox nested in root's gets no cgroup namespace, in which to mount root's cgroups" {
	agenttop run --allow-userns -- unshare --user --mount true
	unshare --user --cgroup true
	run -1 agenttop run --allow-userns -- unshare --user --cgroup true
	assert_output_has 'Operation not permitted'
	cp "$(command -v filter-probe)" .
	run -0 agenttop run --allow-userns -- ./filter-probe
	assert_output_has 'userns refused clone3'
}

# Only root can read a keeper's memory map.
@test "a keeper that the dashboard starts does not inherit the dashboard's memory" {
	agenttop run -d -n box -- sleep 1000
	terminal_start 100x30 agenttop
	wait_for_screen box
	terminal_keys x F
	wait_for_screen 'Stopped box'
	terminal_keys r
	wait_for_screen 'Started box'
	grep -q libncurses "/proc/$(terminal display -p '#{pane_pid}')/maps"
	refute grep -q libncurses "/proc/$(session_field box .keeper_pid)/maps"
}

@test "root's clone has its dependency folders, and its files' times" {
	git init -q
	mkdir -p node_modules/a src && echo code | tee node_modules/a/index.js src/main.js
	touch -d @1000000000 src/main.js
	run -0 agenttop run --clone -- sh -c 'cat node_modules/a/index.js; stat -c %Y src/main.js'
	assert_output $'code\n1000000000'
}
