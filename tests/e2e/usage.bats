#!/usr/bin/env bats
# usage.bats - test help, command-line errors, and closed or full standard descriptors.

load helpers

@test "help groups the commands by task, and the everyday ones fit the first screen" {
	run -0 agenttop help
	assert_equal "$(grep -m 2 -E '^[A-Z][a-z ]+:$' <<<"$output" | xargs)" 'Every day: Working with a session:'
	assert_equal "$(head -n 23 <<<"$output" | grep -oP '^  \K[a-z]+' | head -n 11 | xargs)" \
		'agent run list attach answer logs diff apply undo stop rm'
}

@test "help is the same however it is asked for" {
	run -0 agenttop help
	assert_output_has "  logs "
	assert_output "$(agenttop -h)"
	run -0 agenttop help logs
	assert_output_has "-f, --follow"
	assert_output "$(agenttop logs --help)"
	assert_output "$(agenttop -h logs)"
	run -0 agenttop list -V
	assert_matches "$output" '^agenttop [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "a mistake exits 2, with the nearest match on stderr" {
	run -2 --separate-stderr agenttop lsit
	assert_output ""
	assert_equal "${stderr:?}" $'agenttop: unknown command \'lsit\'\nhint: did you mean \'list\'?'
	run -2 agenttop help inspcet
	assert_output_has "did you mean 'inspect'?"
	run -2 agenttop list --format jsno
	assert_output_has "did you mean 'json'?"
	run -2 agenttop $'\e[2J'
	refute_output_has $'\e'
	run -2 agenttop stop
	run -2 agenttop rm --ended api
	run -2 agenttop list --watch -f plain
}

@test "output that cannot be written is a failure" {
	run -0 agenttop list -f json
	assert_output "[]"
	run -1 sh -c 'agenttop list -f json >/dev/full'
	assert_output "agenttop: write to stdout: No space left on device"
}

@test "closed standard descriptors do no harm" {
	agenttop list -f json <&- >&- 2>&-
}
