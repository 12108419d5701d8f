"""Serving the board on loopback. The page keeps asking for news, and mostly there is none."""

from __future__ import annotations

import json
import os
import re
import sys
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock

from planwork_core.errors import PlanworkError, as_refusal
from powerplan.board.page import content_policy, render_page
from powerplan.board.snapshot import sources, take_snapshot
from powerplan.storage.plan_file import PlanFile

USUAL_PORT = 7526

# A site that points its own name at 127.0.0.1 still sends that name. Any port will do, for SSH tunnels.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?", re.IGNORECASE)


class PortUnavailable(PlanworkError):
    """The board cannot listen where it was told to."""


class BoardServer(ThreadingTCPServer):
    """Listens once made; `serve_forever` answers. Without a port it takes the usual one, or a free one."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def __init__(self, file: PlanFile, port: int | None = None) -> None:
        self._file = file.as_agent(None)
        self._lock = Lock()
        self._sources: object = None
        self._refresh()
        try:
            self._listen(USUAL_PORT if port is None else port)
        except PortUnavailable:
            if port is not None:
                raise
            self._listen(0)

    def _listen(self, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise PortUnavailable(
                f"The board cannot listen on port {port}: {getattr(error, 'strerror', 'out of range')}.",
                "Pass another port from 1024 to 65535, or none to get one that is free.",
            ) from None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    def page(self) -> str:
        """With the last plan that could be read; the page learns of any trouble when it first asks."""
        with self._lock:
            with suppress(PlanworkError, OSError):
                self._refresh()
            return render_page(self._snapshot, live=True)

    def news(self, known: str) -> dict[str, object]:
        """The snapshot, unless `known` is its revision; or what keeps the plan from being read."""
        with self._lock:
            try:
                self._refresh()
            except (PlanworkError, OSError) as error:
                return {"problem": as_refusal(error).message}
            return {} if known == self._revision else {"revision": self._revision, "snapshot": self._snapshot}

    def _refresh(self) -> None:
        # Sources first: what changes between the two is then seen next time.
        if (now := sources(self._file)) != self._sources:
            self._snapshot = take_snapshot(self._file)
            self._sources, self._revision = now, os.urandom(6).hex()


class _Handler(BaseHTTPRequestHandler):
    server: BoardServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def handle(self) -> None:
        with suppress(ConnectionError):  # The tab was closed.
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not _OWN_HOST.fullmatch(", ".join(self.headers.get_all("Host", ()))):
            self._send(HTTPStatus.FORBIDDEN, "text/plain", f"The board is only at {self.server.url}\n")
        elif path == "/":
            self._send(HTTPStatus.OK, "text/html", self.server.page())
        elif path == "/news":
            news = json.dumps(self.server.news(query), separators=(",", ":"))
            self._send(HTTPStatus.OK, "application/json", news)
        else:
            self._send(HTTPStatus.NOT_FOUND, "text/plain", f"The board is at {self.server.url}\n")

    do_HEAD = do_GET

    def _send(self, status: HTTPStatus, kind: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", f"{content_policy(live=True)}; frame-ancestors 'none'")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A line for every poll would bury the address."""
