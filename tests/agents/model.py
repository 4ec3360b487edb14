"""model.py ADDRESS CERTIFICATE DIR - a scripted model on port 443, in four providers' APIs.

Each request becomes a line of DIR/requests: its host, path, key and body. Each answer adds its
model and tokens to DIR/usage. The path /mcp is an MCP server.

A request that has tools takes the next line of DIR/script, a JSON object with any of:

  say     a list of texts, each a content block       think   a text to reason first
  shell   a command for the agent's shell tool        call    [name, input] of any tool
  status  an HTTP error to answer with                usage   {input, output, ...} to report
  hold    a file of DIR; stall while it exists        repeat  a file of DIR; stay while it exists

Agents that run side by side use DIR/rules, in Anthropic's API: a prompt gets the first of those
steps whose "if" is a text in it.

Without a line it has the agent run DIR/command, and answers TURN-COMPLETE once it has the result.
It then stalls while DIR/hold exists, and Gemini fetches the URL in DIR/fetch if there is one.
While DIR/escalate exists, Codex needs approval for its commands.
"""
import gzip
import itertools
import json
import pathlib
import ssl
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import mcp_server

ADDRESS, CERTIFICATE, DIR = sys.argv[1], sys.argv[2], pathlib.Path(sys.argv[3])
ANSWER = "TURN-COMPLETE"
SHELL_TOOLS = "bash", "Bash", "exec_command", "run_shell_command"
LOCK = threading.Lock()
COUNTER = itertools.count(1)


def offers(body, tool):
    return f'"{tool}"' in json.dumps(body.get("tools", []))


def has_tools(body):
    """Pi sends no tools when it continues a thread. Codex sends them when it asks for a title."""
    if "format" in body.get("text", {}):
        return False
    return bool(body.get("tools") or "thread" in body or '"additional_tools"' in json.dumps(body))


def take_line(body):
    path = DIR / "script"
    with LOCK:
        lines = path.read_text().splitlines(True) if has_tools(body) and path.exists() else []
        while lines:
            step = json.loads(lines[0])
            if "repeat" in step and (DIR / step["repeat"]).exists():
                return step
            lines.pop(0)
            path.write_text("".join(lines))
            if "repeat" not in step:
                return step
    return None


def find_rule(body):
    path = DIR / "rules"
    if not has_tools(body) or not path.exists():
        return None
    prompt = json.dumps([each for each in body["messages"] if each["role"] == "user"][-1])
    if '"tool_result"' in prompt:
        return {"say": [ANSWER]}
    return next((step for step in map(json.loads, path.read_text().splitlines())
                 if step["if"] in prompt), None)


def next_step(body, headers):
    # Codex's subagents run beside their parent, and would take its steps.
    step = None if headers["X-OpenAI-Subagent"] else take_line(body) or find_rule(body)
    if step is None:
        step = {"say": [ANSWER]}
        text = json.dumps(body)
        results = '"role": "tool"', '"type": "function_call_output"', '"type": "tool_result"', \
            '"functionResponse"'
        if any(offers(body, tool) for tool in SHELL_TOOLS):
            command = (DIR / "command").read_text()
            if command and not any(marker in text for marker in results):
                step = {"shell": command}
            if "shell" in step and (DIR / "fetch").exists():
                step = {"call": ["web_fetch", {"url": (DIR / "fetch").read_text().strip()}]}
            step["hold"] = "hold"
    while "hold" in step and (DIR / step["hold"]).exists():
        time.sleep(0.05)
    return step


def count_usage(body, model, step, writes_cache):
    """They differ in each answer. `input` leaves out the cache; `output` has `reasoning`."""
    with LOCK, open(DIR / "usage", "a") as log:
        n = next(COUNTER) % 97
        usage = {"input": 100 + 7 * n, "output": 40 + n, "reasoning": 11,
                 "cache_read": 2000 + 13 * n, "cache_write": 300 + 3 * n, **step.get("usage", {})}
        if not writes_cache:
            usage["cache_write"] = 0
        log.write(json.dumps({"model": model, "has_tools": has_tools(body), **usage}) + "\n")
    return usage


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def completions(body, step, used):
    deltas = [{"reasoning": step["think"]}] if "think" in step else []
    deltas += [{"content": text} for text in step.get("say", [])]
    call = step.get("call")
    if "shell" in step:
        call = "bash", {"command": step["shell"], "description": "test"}
    if call:
        deltas.append({"tool_calls": [{
            "index": 0, "id": new_id("call"), "type": "function",
            "function": {"name": call[0], "arguments": json.dumps(call[1])}}]})
    for delta in deltas:
        yield {"id": "chat", "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    prompt = used["input"] + used["cache_read"]
    usage = {"prompt_tokens": prompt, "completion_tokens": used["output"],
             "total_tokens": prompt + used["output"],
             "prompt_tokens_details": {"cached_tokens": used["cache_read"]},
             "completion_tokens_details": {"reasoning_tokens": used["reasoning"]}}
    yield {"id": "chat", "usage": usage, "x_groq": {"usage": usage}, "choices": [
        {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]}


def responses_call(body, step):
    if "shell" not in step:
        return step.get("call")
    if offers(body, "bash"):
        return "bash", {"command": step["shell"], "description": "test"}
    arguments = {"cmd": step["shell"]}
    if (DIR / "escalate").exists():
        arguments.update(sandbox_permissions="require_escalated", justification="test")
    if '"name": "exec_command"' in json.dumps(body.get("tools", [])):
        return "exec_command", arguments
    return "exec", f"text(await tools.exec_command({json.dumps(arguments)}))"


def responses(body, step, used):
    items = [{"id": new_id("msg"), "type": "message", "role": "assistant",
              "content": [{"type": "output_text", "text": text, "annotations": []}]}
             for text in step.get("say", [])]
    if "think" in step:
        items.insert(0, {"id": new_id("rs"), "type": "reasoning",
                         "summary": [{"type": "summary_text", "text": step["think"]}]})
    if call := responses_call(body, step):
        item = {"id": new_id("fc"), "call_id": new_id("call"), "name": call[0],
                "status": "completed", **(call[2] if len(call) > 2 else {})}
        if isinstance(call[1], str):
            items.append({**item, "type": "custom_tool_call", "input": call[1]})
        else:
            items.append({**item, "type": "function_call", "arguments": json.dumps(call[1])})
    response = {"id": new_id("resp"), "model": body["model"], "created_at": int(time.time())}
    yield {"type": "response.created", "response": response}
    for index, item in enumerate(items):
        empty = {"content": []} if item["type"] == "message" else {}
        yield {"type": "response.output_item.added", "output_index": index,
               "item": {**item, **empty}}
        if empty:
            yield {"type": "response.output_text.delta", "output_index": index, "content_index": 0,
                   "item_id": item["id"], "delta": item["content"][0]["text"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    prompt = used["input"] + used["cache_read"]
    yield {"type": "response.completed", "response": {**response, "status": "completed", "usage": {
        "input_tokens": prompt, "output_tokens": used["output"],
        "total_tokens": prompt + used["output"],
        "input_tokens_details": {"cached_tokens": used["cache_read"]},
        "output_tokens_details": {"reasoning_tokens": used["reasoning"]}}}}


def messages(body, step, used):
    blocks = [({"type": "text", "text": ""}, [{"type": "text_delta", "text": text}])
              for text in step.get("say", [])]
    if "think" in step:
        blocks.insert(0, ({"type": "thinking", "thinking": ""}, [
            {"type": "thinking_delta", "thinking": step["think"]},
            {"type": "signature_delta", "signature": "c2lnbmVk"}]))
    call = step.get("call")
    if "shell" in step:
        is_claude = '"name": "Bash"' in json.dumps(body.get("tools", []))
        call = "Bash" if is_claude else "bash", {"command": step["shell"]}
    if call:
        blocks.append(({"type": "tool_use", "id": new_id("toolu"), "name": call[0], "input": {}},
                       [{"type": "input_json_delta", "partial_json": json.dumps(call[1])}]))
    usage = {"input_tokens": used["input"], "cache_read_input_tokens": used["cache_read"],
             "cache_creation_input_tokens": used["cache_write"]}
    yield {"type": "message_start", "message": {
        "id": new_id("msg"), "type": "message", "role": "assistant", "content": [],
        "model": body["model"], "usage": {**usage, "output_tokens": 1}}}
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "usage": {**usage, "output_tokens": used["output"]},
           "delta": {"stop_reason": "tool_use" if call else "end_turn"}}
    yield {"type": "message_stop"}


def gemini(body, step, used):
    parts = [{"text": step["think"], "thought": True}] if "think" in step else []
    parts += [{"text": text} for text in step.get("say", [])]
    call = step.get("call")
    if "shell" in step:
        call = "run_shell_command", {"command": step["shell"]}
    if call:
        parts.append({"functionCall": {"name": call[0], "args": call[1]}})
    for part in parts[:-1]:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    prompt = used["input"] + used["cache_read"]
    yield {"candidates": [{"content": {"role": "model", "parts": parts[-1:]},
                           "finishReason": "STOP"}],
           "usageMetadata": {
               "promptTokenCount": prompt, "cachedContentTokenCount": used["cache_read"],
               "candidatesTokenCount": used["output"] - used["reasoning"],
               "thoughtsTokenCount": used["reasoning"], "totalTokenCount": prompt + used["output"]}}


APIS = {"/chat/completions": completions, "/responses": responses, "/messages": messages,
        ":streamGenerateContent": gemini}


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def answer(self, api, body):
        step = next_step(body, self.headers)
        if "status" in step:
            kind = "api_error" if step["status"] >= 500 else "invalid_request_error"
            return self.reply(step["status"], "application/json", json.dumps({
                "type": "error", "error": {"type": kind, "code": step["status"],
                                           "message": "SCRIPTED-ERROR"}}))
        model = body.get("model") or self.path.split("/")[-1].split(":")[0]
        events = api(body, step, count_usage(body, model, step, api is messages))
        self.reply(200, "text/event-stream", "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n" for event in events))

    def do_GET(self):
        if self.path == "/page":
            return self.reply(200, "text/plain", "PAGE-TEXT")
        if self.path == "/mcp":
            return self.reply(405, "text/plain", "")
        # 426 tells Codex to go on without WebSockets.
        self.reply(426 if self.headers["Upgrade"] else 404, "application/json", "{}")

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        is_compressed = self.headers["Content-Encoding"] == "gzip"
        body = json.loads(gzip.decompress(data) if is_compressed else data)
        names = "Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"
        key = next(filter(None, map(self.headers.get, names)), "")
        with open(DIR / "requests", "a") as log:
            log.write(json.dumps({"host": self.headers["Host"], "path": self.path,
                                  "key": key.removeprefix("Bearer "), "body": body}) + "\n")
        if self.path == "/mcp":
            response = mcp_server.answer(body)
            return self.reply(200 if response else 202, "application/json",
                              json.dumps(response) if response else "")
        for suffix, api in APIS.items():
            if self.path.split("?")[0].endswith(suffix):
                return self.answer(api, body)
        self.reply(404, "application/json", "{}")


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(CERTIFICATE)
server = ThreadingHTTPServer((ADDRESS, 443), Model)
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
