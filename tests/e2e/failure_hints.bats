#!/usr/bin/env bats
# failure_hints - the hint after a foreground command has failed because of the sandbox.
# shellcheck disable=SC2016 # the session's shell expands these

load helpers

inside() { agenttop run --rm "$@"; }

@test "a nested sandbox gets a hint, and the flag that it names helps" {
	run -1 inside -- bwrap --ro-bind / / true
	assert_output_has 'hint: it starts a sandbox of its own, which needs --allow-userns'
	run -1 inside -- unshare -U true
	assert_output_has --allow-userns
	run -0 inside --allow-userns -- unshare -U true
	run -1 inside --allow-userns -- sh -c 'echo No usable sandbox; exit 1'
	assert_output 'No usable sandbox'
}

@test "sudo, a package manager and Docker's message (a stand-in) get one hint, on a terminal too" {
	run -1 inside -- sh -c 'sudo true || exit 1'
	assert_output_has "'--image debian --root'"
	run -1 inside --tty -- sh -c 'sudo true; printf "Cannot connect to the \033[1mDocker\033[m daemon\n"; exit 1'
	assert_output_has --host-port
	assert_equal "$(grep -c hint: <<<"$output")" 1
	command -v apt-get || skip 'this is not Debian'
	run -100 inside -- apt-get install -y sl
	assert_output_has "'--image debian --root'"
	assert_equal "$(inside -- dpkg -l)" "$(dpkg -l)"
}

@test "a path that only the host has is named with its flag, unless it holds credentials" {
	mkdir -p ~/'data' ~/.ssh ../sibling
	echo rows >~/data/rows.csv
	echo key >~/.ssh/id_ed25519
	echo notes >../sibling/notes
	run -1 inside -- cat ~/data/rows.csv
	assert_output_has "--volume $HOME/data/rows.csv:$HOME/data/rows.csv:ro adds it"
	run -0 inside --volume ~/data/rows.csv:"$HOME"/data/rows.csv:ro -- cat ~/data/rows.csv
	assert_output rows

	run -1 inside -- cat ../sibling/notes
	[[ $output =~ --volume\ ([^ ]+) ]]
	run -0 inside --volume "${BASH_REMATCH[1]}" -- cat ../sibling/notes
	assert_output notes

	for path in ~/.ssh/id_ed25519 ~/nowhere "$AGENTTOP_HOME/state"; do
		run -1 inside -- cat "$path"
		refute_output_has hint:
	done
}

@test "a command that succeeds, or whose cause has scrolled far away, gets no hint; an exec does" {
	run -0 inside -- sh -c 'unshare -U true; true'
	refute_output_has hint:
	run -1 inside -- sh -c 'unshare -U true 2>&1; seq 20000; false'
	refute_output_has hint:
	agenttop run -d -n s -- sleep infinity
	run -1 agenttop exec s -- unshare -U true
	assert_output_has --allow-userns
}

@test "the host's loopback: an allow rule and a refused connection name the option that reaches it" {
	run -7 inside -- curl -sS localhost:8123
	refute_output_has hint:
	echo served >page
	python3 -m http.server -b 127.0.0.1 8123 &>/dev/null 3>&- &
	wait_until curl -s localhost:8123/page
	run -7 inside -- curl -sS localhost:8123
	assert_output_has '--host-port 8123'
	run -0 inside --allow-host localhost:8123 -- true
	assert_output_has '--host-port 8123'
	run -0 inside --host-port 8123 -- curl -sS localhost:8123/page
	assert_output served
	agenttop run -d -n s -- sleep infinity
	run -0 agenttop net allow s 127.0.0.1:8123
	assert_output_has '--host-port 8123'
	kill $!
}
