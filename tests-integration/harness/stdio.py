"""A bare MCP client over real stdio. It adds next to nothing to a timing, and fails on any stray output."""

import itertools
import json
import os
import subprocess
from typing import NamedTuple


class Reply(NamedTuple):
    text: str
    refused: bool

    @property
    def data(self):
        return json.loads(self.text)


class StdioClient:
    def __init__(self, *command, cwd=None, env=None, stderr=None, roots=None):
        """`roots` are the open folders, as paths or URIs. They may be changed later."""
        self.roots = roots
        self.process = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        self.notifications = []
        self._ids = itertools.count(1)
        self._early = {}
        client = {"name": "planwork-tests", "version": "0"}
        capabilities = {} if roots is None else {"roots": {}}
        self.greeting = self.request(
            "initialize", protocolVersion="2025-06-18", capabilities=capabilities, clientInfo=client
        )
        self.notify("notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        try:
            self.process.communicate(timeout=20)
        finally:
            self.process.kill()

    def notify(self, method, **params):
        self._write({"method": method, "params": params})

    def send(self, method, **params):
        """Send a request without waiting. Returns its id, for `receive`."""
        request_id = next(self._ids)
        self._write({"id": request_id, "method": method, "params": params})
        return request_id

    def response(self, request_id):
        """The whole message, with its result or its error."""
        while request_id not in self._early:
            line = self.process.stdout.readline()
            assert line, "the server closed its output"
            message = json.loads(line)
            assert message["jsonrpc"] == "2.0"
            if message.get("method") == "roots/list" and self.roots is not None:
                uris = [each if isinstance(each, str) else each.as_uri() for each in self.roots]
                self._write({"id": message["id"], "result": {"roots": [{"uri": uri} for uri in uris]}})
            elif "method" in message:
                self.notifications.append(message)
            else:
                self._early[message["id"]] = message
        return self._early.pop(request_id)

    def receive(self, request_id):
        message = self.response(request_id)
        assert "result" in message, message
        return message["result"]

    def request(self, method, **params):
        return self.receive(self.send(method, **params))

    def tools(self):
        return self.request("tools/list")["tools"]

    def attempt(self, tool, /, **arguments):
        """Call a tool that may refuse."""
        result = self.request("tools/call", name=tool, arguments=arguments)
        return Reply(result["content"][0]["text"], result.get("isError", False))

    def call(self, tool, /, **arguments):
        """Call a tool that must succeed."""
        reply = self.attempt(tool, **arguments)
        assert not reply.refused, reply.text
        return reply

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
