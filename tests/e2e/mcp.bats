# mcp.bats - test the MCP server, with the official SDK client and with raw JSON-RPC.
load helpers
load dashboard

scenario() { node "$SOURCE_DIR/tests/mcp/client.cjs" "$@"; }

serve() {
	mkfifo "$TEST_DIR/requests"
	# The fifo is opened last, so that the answers file is there once its other end opens.
	agenttop mcp "$@" >"$TEST_DIR/answers" <"$TEST_DIR/requests" 3>&- &
	SERVER=$!
	exec 8>"$TEST_DIR/requests"
}

has_answers() { (($(wc -l <"$TEST_DIR/answers") >= $1)); }

# ask: sends standard input as a line, and sets $output to the answer.
ask() {
	local count

	count=$(($(wc -l <"$TEST_DIR/answers") + 1))
	{ cat && echo; } >&8
	wait_until has_answers $count
	output=$(tail -n 1 "$TEST_DIR/answers")
}

request() { ask < <(printf '{"jsonrpc":"2.0","id":"r","method":"%s","params":%s}' "$1" "$2"); }
background() { request tools/call '{"name":"bash","arguments":{"background":true,"command":"'"$1"'"}}'; }

@test "SDK: a foreground command, and bad arguments" { scenario foreground; }
@test "SDK: background shells share a sandbox and are read by offset" { scenario background; }
@test "SDK: odd bytes, split characters and dropped output" { scenario bytes --max-output 10 --log-size 100; }
@test "SDK: kill_shell ends all of a job's processes, after a real grace, and no other" { scenario kill; }
@test "SDK: a cancelled call ends its processes" { scenario cancel; }
@test "SDK: ten calls run at once" { scenario concurrent; }
@test "SDK: a call cannot lengthen the server's timeout" { scenario limit --timeout 0.3; }
@test "SDK: the session comes back when a job kills it, and ends with the client" { scenario life; }

@test "SDK: execute_code gets only inputs that bash can read, and shows a PNG" {
	echo plain >plain
	echo hidden >hidden
	echo outside >~/outside
	ln -s ~/outside link
	scenario code --hide hidden --network none --timeout 20
	assert_equal "$(find "$AGENTTOP_HOME" -name 'inputs-*')" ''
}

@test "bad messages are answered, and the server keeps running" {
	serve
	ask < <(printf '{"jsonrpc":')
	assert_json "$output" '[.id, .error.code]' '[null,-32700]'
	ask < <(printf '[1]')
	assert_json "$output" .error.code -32600
	request no/such '{}'
	assert_json "$output" '[.id, .error.code]' '["r",-32601]'
	ask < <(head -c 5000000 /dev/zero | tr '\0' x)
	assert_json "$output" .error.message 'the message is over 4M'
	request tools/call '{"name":"bash","arguments":{"command":"touch cut\u0000short"}}'
	assert_json "$output" .error.code -32602
	echo '{"jsonrpc":"2.0","method":"notifications/unheard"}' >&8
	request ping '{}'
	assert_json "$output" .result '{}'
	assert_equal "$(wc -l <"$TEST_DIR/answers")" 6
}

@test "versions are negotiated, with or without a handshake" {
	local meta='{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}'

	serve
	request initialize '{"protocolVersion":"2024-11-05"}'
	assert_json "$output" .result.protocolVersion 2024-11-05
	request initialize '{"protocolVersion":"1999-01-01"}'
	assert_json "$output" .result.protocolVersion 2025-11-25
	request server/discover "$meta"
	assert_json "$output" '.result | [.supportedVersions[0], .resultType]' '["2026-07-28","complete"]'
	request tools/list "$meta"
	assert_json "$output" '.result | [.ttlMs, .cacheScope, (.tools | length)]' '[0,"private",5]'
	request tools/list "${meta/2026/2099}"
	assert_json "$output" '.error | [.code, .data.requested]' '[-32022,"2099-07-28"]'
}

# send ID METHOD PARAMS: does not wait for the answer.
send() { printf '{"jsonrpc":"2.0","id":"%s","method":"%s","params":%s}\n' "$@" >&8; }
answered() { jq -r .id "$TEST_DIR/answers" | xargs; }

@test "ping and cancellation are served while the session starts or restarts, and calls wait" {
	local round

	# Each start blocks until its policy is read from this fifo.
	mkfifo "$TEST_DIR/policy"
	serve -n tools --policy-out "$TEST_DIR/policy"
	for round in 1 2; do
		send "cancelled$round" tools/call '{"name":"bash","arguments":{"command":"touch cancelled"}}'
		send "waits$round" tools/call '{"name":"bash","arguments":{"command":"echo $AGENTTOP_SESSION"}}'
		echo '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"cancelled'$round'"}}' >&8
		request ping '{}'
		assert_json "$output" '[.id, .result]' '["r",{}]'
		cat "$TEST_DIR/policy" >/dev/null
		wait_until has_answers $((2 * round))
		assert_json "$(tail -n 1 "$TEST_DIR/answers")" .result.structuredContent.stdout tools
		agenttop stop tools
	done
	assert_equal "$(answered)" 'r waits1 r waits2'
	assert_equal "$(ls)" ''
}

@test "a failed first start fails the calls that waited and ends the server, also after end of input" {
	local list='{"jsonrpc":"2.0","id":1,"method":"tools/list"}'

	agenttop run -d -n taken -- sleep 960
	run -1 --separate-stderr agenttop mcp -n taken <<<"$list"
	assert_contains "$(jq -r .error.message <<<"$output")" taken
	assert_contains "$stderr" taken
	run -0 --separate-stderr agenttop mcp -n free <<<"$list"
	assert_json "$output" '.result.tools | length' 5
}

@test "a failed restart fails its call, and the next call starts the session" {
	local call='{"name":"bash","arguments":{"command":"echo ran"}}'

	mkdir "$TEST_DIR/data"
	serve -n tools --volume "$TEST_DIR/data:/data"
	request tools/call "$call"
	agenttop stop tools
	rmdir "$TEST_DIR/data"
	request tools/call "$call"
	assert_json "$output" .result.isError true
	assert_contains "$output" "$TEST_DIR/data"
	mkdir "$TEST_DIR/data"
	request tools/call "$call"
	assert_json "$output" .result.structuredContent.stdout ran
}

@test "a call restarts a stopped session whose connection a child of the keeper still holds" {
	local call='{"name":"bash","arguments":{"command":"echo ran"}}'

	lab_start
	# shellcheck disable=SC2317 # `serve` calls it
	agenttop() { lab_user agenttop "$@"; }
	serve -n tools
	request tools/call "$call"
	stop_new_child "$(session_field tools .keeper_pid)"
	agenttop stop tools
	request tools/call "$call"
	assert_json "$output" .result.structuredContent.stdout ran
}

@test "a person sees the jobs and their logs, and a killed server leaves none running" {
	serve -n tools
	background 'echo first-$((6 * 7)); exit 3'
	wait_for_log tools '# exit 3'
	background 'echo second-$((6 * 7)); sleep 950'
	wait_for_log tools second-42
	dashboard_start 100x30
	wait_for_screen second-42
	wait_for_screen 'exit 3'
	screen_lacks first-42
	terminal_keys J
	wait_for_screen first-42

	kill -KILL "$SERVER"
	wait_until session_is tools '[.reason, .status == "running"]' '["stopped",false]'
	refute has_process '^sleep 950'
	run -1 agenttop start tools
	assert_output_has 'agenttop mcp'
}

@test "with --clone, shells and code share one clone, which stays until it is applied" {
	git init -q
	git -c user.name=T -c user.email=t@example.org commit -q --allow-empty -m first
	serve --clone -n box
	request tools/call '{"name":"bash","arguments":{"command":"echo shell >a"}}'
	agenttop stop box
	request tools/call '{"name":"execute_code","arguments":{"code":"open(\"b\", \"w\").write(open(\"a\").read())"}}'
	assert_json "$output" .result.structuredContent.status success
	exec 8>&-
	wait "$SERVER"
	wait_until session_is box '.status == "running"' false
	assert_equal "$(ls)" ''
	run -1 agenttop diff "$(agenttop list -a -f plain | grep ^eval-)"
	assert_output_has 'in the clone of session box'
	run agenttop rm --ended
	assert_equal "$(agenttop list -a -f plain)" box
	agenttop apply box
	assert_equal "$(cat a b | xargs)" 'shell shell'
}
