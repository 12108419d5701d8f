"""Runs a command beside a stand-in for the model, which real clients take without a login.

Usage: scripted_model.py SCRIPTS.json REQUESTS.jsonl [--own-network] -- COMMAND...

SCRIPTS maps a text to a list of steps. A conversation follows the first script whose text is in the user's
messages, one step for each request, and then ends. A step is one of:

    [tool, arguments]   calls a tool
    "words"             ends the turn; a resumed session goes on with the next step
    {"limit": seconds}  answers with a usage limit for that long, from when it is first reached

The conversation itself says how far it has come, so several agents can share the stand-in. Each request is
logged with the tools that it offered and the results that it carried. A GET serves the file of that name in
the folder SCRIPTED_DOWNLOADS.
"""

import json
import os
import socket
import struct
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock, Thread

URL_PLACEHOLDER = "{model_url}"
LAST_WORDS = "The script has ended."
TOKENS_IN, TOKENS_OUT = 1000, 50


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content or ())


def said_in(messages, role):
    return [text_of(each.get("content", each.get("parts"))) for each in messages if each.get("role") == role]


class AnthropicMessages:
    def __init__(self, request):
        sent = [message["content"] for message in request["messages"] if message["role"] == "user"]
        self.prompt = "\n".join(map(text_of, sent))
        self.said = said_in(request["messages"], "assistant")
        self.offered = [tool["name"] for tool in request.get("tools", ())]
        blocks = [block for content in sent if isinstance(content, list) for block in content]
        self.results = [text_of(each.get("content")) for each in blocks if each["type"] == "tool_result"]

    def limit(self, resets_at):
        status = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in status.items()}
        error = {"type": "rate_limit_error", "message": "The usage limit has been reached."}
        return headers | {"x-should-retry": "false"}, {"type": "error", "error": error}

    def events(self, step):
        if is_call := isinstance(step, list):
            tool, arguments = step
            block = {"type": "tool_use", "id": f"toolu_{len(self.results)}", "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        message = {"id": f"msg_{time.time_ns()}", "role": "assistant", "model": "scripted", "content": []}
        return [
            {"type": "message_start", "message": {"type": "message", **message, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use" if is_call else "end_turn"},
                "usage": usage,
            },
            {"type": "message_stop"},
        ]


class OpenAIResponses:
    def __init__(self, request):
        items = request["input"]
        self.prompt = "\n".join(said_in(items, "user"))
        self.said = said_in(items, "assistant")
        self.offered = [tool["name"] for tool in request["tools"] if tool["type"] == "function"]
        self.offered += [
            f"{group['name']}__{tool['name']}"
            for group in request["tools"]
            for tool in group.get("tools", ())
        ]
        self.results = [text_of(item["output"]) for item in items if item["type"] == "function_call_output"]

    def limit(self, resets_at):
        return {}, {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}}

    def events(self, step):
        if isinstance(step, list):
            tool, arguments = step
            namespace, _, name = tool.rpartition("__")
            item = {"type": "function_call", "call_id": f"call_{len(self.results)}", "name": name}
            item |= {"namespace": namespace or None, "arguments": json.dumps(arguments)}
        else:
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": step}],
            }
        usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
        usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
        response = {"id": f"resp_{len(self.results)}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]


class GeminiContents:
    def __init__(self, request):
        contents = request["contents"]
        self.prompt = "\n".join(said_in(contents, "user"))
        self.said = said_in(contents, "model")
        groups = request.get("tools", ())
        self.offered = [tool["name"] for group in groups for tool in group.get("functionDeclarations", ())]
        parts = [part for content in contents for part in content["parts"]]
        self.results = [json.dumps(part["functionResponse"]) for part in parts if "functionResponse" in part]

    def events(self, step):
        is_call = isinstance(step, list)
        part = {"functionCall": {"name": step[0], "args": step[1]}} if is_call else {"text": step}
        usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
        usage["totalTokenCount"] = TOKENS_IN + TOKENS_OUT
        reply = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [reply], "usageMetadata": usage}]


DIALECTS = {"/messages": AnthropicMessages, "/responses": OpenAIResponses, "GenerateContent": GeminiContents}


class Limited(Exception):
    """Its argument is the time at which the limit ends."""


class Model(ThreadingHTTPServer):
    def __init__(self, scripts, log):
        super().__init__(("127.0.0.1", 0), Handler)
        self._scripts, self._log, self._lock = scripts, log, Lock()
        self._limits = {}

    def next_step(self, conversation):
        text = next((text for text in self._scripts if text in conversation.prompt), None)
        if text is None or not conversation.offered:  # A side question, such as for a title.
            return LAST_WORDS
        seen = {"script": text, "offered": conversation.offered, "results": conversation.results}
        with self._lock, open(self._log, "a", encoding="utf-8") as log:
            print(json.dumps(seen | {"prompt": conversation.prompt, "time": time.time()}), file=log)
        steps = self._scripts[text]
        taken = len(conversation.results) + sum(words in steps for words in conversation.said)
        for step in steps:
            if isinstance(step, dict):
                if not taken:
                    self._hold_back(text, step["limit"])
            elif taken:
                taken -= 1
            else:
                return step
        return LAST_WORDS

    def _hold_back(self, script, seconds):
        resets_at = self._limits.setdefault(script, int(time.time() + seconds))
        if time.time() < resets_at:
            raise Limited(resets_at)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        dialect = next((dialect for end, dialect in DIALECTS.items() if path.endswith(end)), None)
        if dialect is None:
            self.send_error(404)
            return
        conversation = dialect(json.loads(request))
        try:
            events = conversation.events(self.server.next_step(conversation))
        except Limited as limited:
            headers, error = conversation.limit(*limited.args)
            self._reply(429, headers | {"Content-Type": "application/json"}, json.dumps(error).encode())
            return
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        body = "".join(
            f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)
        )
        self._reply(200, {"Content-Type": "text/event-stream"}, body.encode())

    def do_GET(self):
        folder = os.environ.get("SCRIPTED_DOWNLOADS")
        file = Path(folder or "", self.path.rpartition("/")[2])
        if folder and file.is_file():
            self._reply(200, {}, file.read_bytes())
        else:
            self.send_error(404)

    def _reply(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def bring_loopback_up():
    """It is down in a new network namespace."""
    import fcntl

    set_interface_flags, is_up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_interface_flags, struct.pack("16sH22x", b"lo", is_up))


def main(arguments):
    end = arguments.index("--")
    (scripts, log, *options), command = arguments[:end], arguments[end + 1 :]
    if "--own-network" in options:
        bring_loopback_up()
    model = Model(json.loads(Path(scripts).read_text("utf-8")), log)
    Thread(target=model.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{model.server_port}"
    inherited = (each for each in os.environ.items() if not each[0].startswith("ANTHROPIC_"))
    environment = {name: value.replace(URL_PLACEHOLDER, url) for name, value in inherited}
    environment |= {"ANTHROPIC_BASE_URL": url, "no_proxy": "*", "NO_PROXY": "*"}
    if "CLAUDE_CODE_OAUTH_TOKEN" not in environment:
        environment["ANTHROPIC_API_KEY"] = "none"
    return subprocess.call([word.replace(URL_PLACEHOLDER, url) for word in command], env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
