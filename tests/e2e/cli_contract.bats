#!/usr/bin/env bats
# cli_contract.bats - test what scripts rely on: spellings, JSON keys, usage errors and precedence.
# shellcheck disable=SC2016 # variables expand inside the session

load helpers
load images

RFC_3339='^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z$'

policy() { agenttop run --dry-run "$@" -- true | jq -c .agent_sandbox_policy; }

# has_keys JSON FILTER KEY...: that object has at least these.
has_keys() { assert_equal "$(jq -c "\$ARGS.positional - ($2 | keys)" --args "${@:3}" <<<"$1")" '[]'; }

# same_as_setting KEY VALUE FLAG...: both change the policy, and in the same way.
same_as_setting() {
	local plain flagged

	plain=$(policy) flagged=$(policy "${@:3}")
	[[ $flagged && $flagged != "$plain" ]] || fail "${*:3} changes nothing"
	agenttop config set "$1" "$2"
	assert_equal "$(policy)" "$flagged"
	agenttop config unset "$1"
}

@test "the long spellings of run, exec, logs, start and events" {
	mkdir -p ~/other/sub
	run -0 agenttop run --detach --no-tty --name box --project ~/other --workdir sub -- sh -c 'echo one; pwd; exec sleep 1000'
	assert_output box
	wait_for_log box sub
	assert_equal "$(agenttop logs box --lines 1)" "$HOME/other/sub"
	assert_matches "$(agenttop logs box --timestamps)" '^[0-9]{4}-[^ ]+ +one'
	assert_equal "$(agenttop exec box --env A=b --workdir /usr -- sh -c 'echo $A $PWD')" 'b /usr'
	agenttop exec box --tty -- test -t 1
	refute agenttop exec box -- test -t 1

	agenttop events box --follow >~/events 3>&- &
	agenttop stop -a --force
	wait_until grep -q '"stop"' ~/events
	assert_equal "$(agenttop start box --detach)" box
	session_is box .status running
}

@test "the long spellings of the commands for settings, storage and lists" {
	mkdir ~/other
	touch ~/other/uv.lock
	agenttop init --path ~/other
	[[ -e ~/other/.agenttop.json && ! -e .agenttop.json ]]
	echo '{"network": {"mode": "none"}, "sandbox": {"allow_userns": true}}' >~/other/.agenttop.json
	assert_json "$(agenttop config show --project ~/other 2>/dev/null)" .network.mode none
	assert_json "$(agenttop config show)" .network.mode filtered
	agenttop trust add ~/other
	assert_contains "$(agenttop trust list --format json | jq -c '.[0]')" "$HOME/other"

	agenttop run -n box -p ~/other -- true
	assert_json "$(agenttop cache list --format json)" 'map(select(.kind == "cache").ecosystem)' '["uv"]'
	assert_contains "$(agenttop cache info --project ~/other)" uv
	refute_contains "$(agenttop cache info)" uv.lock
	assert_equal "$(agenttop net list box --format json)" '[]'
}

@test "diff --binary gives what git apply takes" {
	git init -q
	git -c user.name=T -c user.email=t@example.org commit -q --allow-empty -m first
	agenttop run --clone -n box -- sh -c 'printf "\0\377" >blob'
	refute git apply <(agenttop diff box)
	git apply <(agenttop diff box --binary)
	cmp blob <(printf '\0\377')
}

@test "global options go before or after any command" {
	local command

	echo '{"session": {"grace": "7s"}}' >~/mine
	assert_equal "$(agenttop --config ~/mine config get session.grace)" "$(agenttop config get session.grace --config="$HOME/mine")"
	assert_contains "$(agenttop config get session.grace -c ~/mine)" 7
	assert_contains "$(agenttop run --verbose --verbose --dry-run -- true 2>&1 >/dev/null)" /usr
	refute_contains "$(agenttop --verbose run --dry-run -- true 2>&1 >/dev/null)" /usr
	assert_equal "$(agenttop stop --version)" "$(agenttop -V)"
	while read -ra command; do
		assert_contains "$(agenttop --trust-local "${command[@]}" --no-local --help)" "agenttop ${command[*]}"
	done < <(sed -n 's/^COMMAND(\(.*\))/\1/p' "$SOURCE_DIR/tui/cli/command_table.def" | sed 's/_/ /; s/_/-/')
}

@test "each conflict of options is bad usage, and names both options" {
	local mode option cloud

	export KEY=value
	for mode in none host; do
		for option in --network-allow=a.test --allow-host=a.test --allow-internal=a.test \
			--network-preset=dev --tcp-map=a=b:1 --secret=KEY@a.test; do
			run -2 agenttop run --dry-run --network $mode "$option" -- true
			assert_output_has "network mode $mode"
		done
	done
	for cloud in aws gcp azure; do
		run -2 agenttop run --dry-run --all-clouds --$cloud -- true
		assert_matches "$output" "--all-clouds.*--$cloud|--$cloud.*--all-clouds"
	done
	for option in --volumes --images --home; do
		run -2 agenttop cache clear --all $option -y
	done
}

@test "a flag overrides settings that would conflict with it as flags" {
	export KEY=value
	agenttop config set network.allow a.test
	agenttop config set network.tcp_map a=b:1
	agenttop config set network.secrets KEY@a.test
	agenttop config set cache.enabled false
	agenttop config set credentials.aws.enabled true
	assert_json "$(policy --network none --cache-fresh --all-clouds)" '.network | [.mode, .allow_hosts, .tcp_maps]' '["none",[],[]]'
	assert_json "$(policy --network host)" .network.mode host
}

@test "lists split at commas, and quantities take their units" {
	assert_json "$(policy --network-allow a.test,b.test --allow-host=c.test --allow-internal d.test,e.test)" \
		'.network | [.allow_hosts[:3], .allow_internal]' '[["a.test","b.test","c.test"],["d.test","e.test"]]'
	assert_equal "$(for size in 4096 2K 16M 5G; do policy --log-size $size | jq .limits.log_size; done | xargs)" \
		'4096 2048 16777216 5368709120'
	assert_equal "$(for time in 5 5ms 5s 5m 5h; do policy --timeout $time | jq .limits.timeout_ms; done | xargs)" \
		'5000 5 5000 300000 18000000'
}

@test "a setting does what its flag does" {
	same_as_setting network.preset registries --network-preset registries
	same_as_setting network.allow_internal wiki.test --allow-internal wiki.test
	same_as_setting network.publish 8080:3000 --publish 8080:3000
	same_as_setting network.websockets false --no-websockets
	same_as_setting sandbox.layers rust,python --layers rust,python
	same_as_setting limits.pids 77 --pids 77
	small_root ~/root
	agenttop config set sandbox.image ~/root
	same_as_setting sandbox.read_only true --read-only
}

@test "eval's settings apply until a flag overrides them" {
	local code='
from agenttop_tools import double
for ending in "csv", "txt": open(f"{_output_dir}/a.{ending}", "w").close()
print("x" * 100)
_set_result([double(n=2), "error" in double(n=3)])'

	agenttop config set eval.tools.double 'jq ".n * 2"'
	agenttop config set eval.max_tool_calls 1
	agenttop config set eval.max_output 50
	agenttop config set eval.formats csv
	run -0 --separate-stderr agenttop eval --code "$code"
	assert_json "$output" '[.return_value, .truncated, (.output_files | map(.[-3:]))]' '[[4,true],true,["csv"]]'
	run -0 --separate-stderr agenttop eval --code "${code/\"error\" in /}" --name wider --max-tool-calls 2 --max-output 1K --formats csv,txt
	assert_json "$output" '[.return_value, .truncated, (.output_files | length)]' '[[4,6],false,2]'
	session_is wider .status exited

	agenttop config set eval.validate true
	run -1 agenttop eval --code 'import os'
	assert_json "$output" .status validation_failed
	agenttop config set eval.timeout 0.2
	run -124 --separate-stderr agenttop eval --code 'while True: pass'
}

@test "the defaults are the documented ones" {
	run -0 agenttop config show
	assert_json "$output" '[.general.audit_log, (.network | .mode, .preset, .websockets, .dns_range),
		(.credentials | .ssh_agent.enabled, .github.enabled, .aws.session_duration_secs),
		.session.auto_cleanup_hours, .home.enabled, (.cache | .enabled, .gc_days, .max_total_gb),
		(.eval | .mode, .timeout, .max_output, .max_tool_calls)] | join(" ")' \
		'true filtered dev true 198.18.0.0/15 true true 3600 720 true true 30 50 project 300 50000 50'
	assert_json "$(policy)" '[.limits.log_size, .limits.pids.max]' '[16777216,4096]'
}

@test "a session's JSON has every key, while it runs and after" {
	local keys=(name id project command status state exit_code signal reason tty keeper_pid created_at ended_at attention)

	agenttop run -d -n box -- sleep 1000
	run -0 agenttop list --format json
	has_keys "$output" '.[0]' "${keys[@]}"
	assert_json "$output" '.[0] | [.project, .command, .status, .exit_code, .signal, .reason, .tty, .ended_at, .attention]' \
		"[\"$PROJECT\",[\"sleep\",\"1000\"],\"running\",null,null,null,true,null,[]]"
	assert_matches "$(session_field box .id)" '^[0-9a-f]{12}$'
	assert_matches "$(TZ=EST5 session_field box .created_at)" "$RFC_3339"
	kill -0 "$(session_field box .keeper_pid)"

	agenttop stop box
	run -0 agenttop inspect box
	has_keys "$output" . "${keys[@]}" policy state_source ports logs
	has_keys "$output" .logs.stdout start end
	assert_json "$output" '[.status, .signal, .reason, .ended_at >= .created_at]' '["killed",15,"stopped",true]'
	assert_matches "$(session_field box .ended_at)" "$RFC_3339"
	has_keys "$(agenttop logs box --format json)" . name status exit_code stream start end text
	run -0 agenttop events box
	has_keys "${lines[0]}" . timestamp event session data
	assert_matches "$(jq -r .timestamp <<<"${lines[0]}")" "$RFC_3339"
}

@test "the policy and eval's result have every key" {
	output=$(policy -e A=b --tcp-map db=h:1)
	has_keys "$output" . runner repo_root repo_guest_root guest_cwd command mounts network env
	has_keys "$output" '.mounts[0]' host guest mode
	assert_json "$output" '.network | [.mode, .default_deny, .dns, any(.allow_hosts[]; . == "crates.io"), .tcp_maps, .websockets]' \
		'["filtered",true,"synthetic",true,["db=h:1"],"enabled"]'
	assert_json "$output" '[.env.fixed.HOME, .env.additional]' "[\"$HOME\",{\"A\":\"b\"}]"

	run -0 agenttop eval --code pass
	assert_json "$output" '.execution_time_seconds | . > 0 and . < 100' true
	assert_equal "$(jq -Sc 'del(.execution_time_seconds, .warnings, .session, .interpreter)' <<<"$output")" "$(jq -Scn '{status: "success",
		stdout: "", stderr: "", truncated: false, return_value: null, output_files: [], exit_code: 0,
		error: null, traceback: null, tool_calls_made: 0, validation: {is_valid: true, errors: [], warnings: []}}')"
	for code in '' 'def'; do
		run -1 agenttop eval --code "$code"
		has_keys "$output" . status stdout stderr truncated return_value output_files exit_code error traceback \
			tool_calls_made execution_time_seconds validation
	done
}

@test "results are coloured on a terminal, unless NO_COLOR is set" {
	agenttop run -d -n box -- sleep 1000
	terminal_start
	terminal_enter 'NO_COLOR=1 agenttop list; NO_COLOR=1 agenttop lsit; echo end$?'
	wait_for_screen end2
	refute_contains "$(terminal_screen -e)" $'\e['
	terminal_enter 'agenttop list; echo end$?'
	wait_for_screen end0
	assert_contains "$(terminal_screen -e)" $'\e['
}

@test "a list names a session's preset, or else its network mode" {
	agenttop run -n a -- true
	agenttop run -n b --network-allow a.test -- true
	agenttop run -n c --network bridge -- true
	run -0 agenttop list -a
	assert_matches "${lines[*]:1}" '^c .* bridge .* b .* filtered .* a .* dev '
}
