# local_model.bats - test real agents whose base URL names the host's loopback.

load ../e2e/helpers
load ../e2e/internet
load model

# serve_locally: the scripted model, in plain HTTP at the lab's localhost:11434.
serve_locally() {
	internet_listens 127.0.0.1 11434 && return
	internet_serve 127.0.0.1 11434 python3 -c "
import asyncio, ssl
async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()
async def relay(reader, writer):
    tls = ssl.create_default_context(cafile='$INTERNET/ca.crt')
    far = await asyncio.open_connection('$MODEL_ADDRESS', 443, ssl=tls, server_hostname='api.openai.com')
    await asyncio.gather(copy(reader, far[1]), copy(far[0], writer))
async def main():
    await (await asyncio.start_server(relay, '127.0.0.1', 11434)).serve_forever()
asyncio.run(main())"
}

# finishes PROFILE OPTION...: a turn with no keystroke and no option for the port.
finishes() {
	serve_locally
	lab_user agenttop agent "$@" -d -n s --yolo --prompt FIRST-PROMPT 3>&-
	screen_shows s TURN-COMPLETE
	assert_equal "$(jq -r 'select(.body.model).host' "$MODEL/requests" | sort -u)" localhost:11434
	refute grep -rqF "$KEY" seen.txt "$MODEL/requests"
}

@test "claude uses a model server on the host" {
	ANTHROPIC_API_KEY=$KEY ANTHROPIC_BASE_URL=http://localhost:11434 finishes claude
}

@test "codex uses a provider on the host that has no key" {
	user_file .codex/config.toml <<-END
		model_provider = "mine"
		[model_providers.mine]
		name = "mine"
		base_url = "http://localhost:11434/v1"
	END
	finishes codex --model scripted
}

@test "claude stops at its budget with a model server on the host" {
	serve_locally
	user_file .config/agenttop/prices.json <<<'{"claude-sonnet-4-6": {"input": 0, "output": 100}}'
	for i in {1..6}; do
		script "{\"shell\": \"echo $i >>steps\", \"usage\": {\"output\": 10000}}"
	done
	script '{"say": ["LOOP-FINISHED"]}'
	ANTHROPIC_API_KEY=$KEY ANTHROPIC_BASE_URL=http://localhost:11434 lab_user agenttop agent claude -d -n s \
		--model claude-sonnet-4-6 --yolo --budget 1.5 --prompt 'go on' 3>&-
	wait_until session_is s '[.state_source, .usage.cost_usd >= 2]' '["budget",true]'
	assert_matches "$(jq -s 'map(select(.output == 10000)) | length' "$MODEL/usage")" '^[23]$'
	agenttop budget s 50
	screen_shows s LOOP-FINISHED
	assert_equal "$(xargs <steps)" '1 2 3 4 5 6'
}
