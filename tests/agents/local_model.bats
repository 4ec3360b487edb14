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
