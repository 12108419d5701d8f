"""Runs a command beside a stand-in for the model, which the real Claude Code and Codex take without a login.

Usage: scripted_model.py SCRIPTS.json REQUESTS.jsonl [--own-network] -- COMMAND...

SCRIPTS maps a text to a list of [tool, arguments]. A conversation follows the first script whose text is in
the user's messages, one call for each request, and then ends. The stand-in keeps no state, so several agents
can share it. Each request is logged with the tools that it offered and the results that it carried.
"""

import json
import os
import socket
import struct
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock, Thread

URL_PLACEHOLDER = "{model_url}"
LAST_WORDS = "The script has ended."


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "") for part in content or ())


class AnthropicMessages:
    def __init__(self, request):
        sent = [message["content"] for message in request["messages"] if message["role"] == "user"]
        self.prompt = "\n".join(map(text_of, sent))
        self.offered = [tool["name"] for tool in request.get("tools", ())]
        blocks = [block for content in sent if isinstance(content, list) for block in content]
        self.results = [text_of(each.get("content")) for each in blocks if each["type"] == "tool_result"]

    def events(self, step):
        if step:
            tool, arguments = step
            block = {"type": "tool_use", "id": f"toolu_{len(self.results)}", "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{len(self.results)}", "role": "assistant", "model": "scripted", "content": []}
        return [
            {"type": "message_start", "message": {"type": "message", **message, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "delta": {"stop_reason": "tool_use" if step else "end_turn"},
                "usage": usage,
            },
            {"type": "message_stop"},
        ]


class OpenAIResponses:
    def __init__(self, request):
        items = request["input"]
        self.prompt = "\n".join(text_of(item["content"]) for item in items if item.get("role") == "user")
        self.offered = [
            f"{group['name']}__{tool['name']}"
            for group in request["tools"]
            for tool in group.get("tools", ())
        ]
        self.results = [text_of(item["output"]) for item in items if item["type"] == "function_call_output"]

    def events(self, step):
        if step:
            tool, arguments = step
            namespace, _, name = tool.rpartition("__")
            item = {"type": "function_call", "call_id": f"call_{len(self.results)}", "name": name}
            item |= {"namespace": namespace or None, "arguments": json.dumps(arguments)}
        else:
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": LAST_WORDS}],
            }
        response = {"id": f"resp_{len(self.results)}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]


DIALECTS = {"/v1/messages": AnthropicMessages, "/v1/responses": OpenAIResponses}


class Model(ThreadingHTTPServer):
    def __init__(self, scripts, log):
        super().__init__(("127.0.0.1", 0), Handler)
        self._scripts, self._log, self._lock = scripts, log, Lock()

    def next_step(self, conversation):
        text = next((text for text in self._scripts if text in conversation.prompt), None)
        if text is None or not conversation.offered:  # A side question, such as for a title.
            return None
        seen = {"script": text, "offered": conversation.offered, "results": conversation.results}
        with self._lock, open(self._log, "a", encoding="utf-8") as log:
            print(json.dumps(seen), file=log)
        remaining = self._scripts[text][len(conversation.results) :]
        return remaining[0] if remaining else None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        dialect = DIALECTS.get(self.path.partition("?")[0])
        if dialect is None:
            self.send_error(404)
            return
        conversation = dialect(json.loads(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in conversation.events(self.server.next_step(conversation)):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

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
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")}
    environment |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", "no_proxy": "*", "NO_PROXY": "*"}
    return subprocess.call([word.replace(URL_PLACEHOLDER, url) for word in command], env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
