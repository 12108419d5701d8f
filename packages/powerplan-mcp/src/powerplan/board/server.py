"""Serving the board on loopback. The page keeps asking for news, and mostly there is none."""

from __future__ import annotations

import json
import re
import secrets
import sys
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl

from planwork_core.errors import PlanworkError, as_refusal
from powerplan.board import access
from powerplan.board.page import content_policy, render_page
from powerplan.board.plans import ProjectPlans
from powerplan.storage.plan_file import PlanFile

USUAL_PORT = 7526

_QUESTIONS = ("/news", "/forecast", "/plans")

# A site that points its own name at 127.0.0.1 still sends that name. Any port will do, for SSH tunnels.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?", re.IGNORECASE)


class PortUnavailable(PlanworkError):
    """The board cannot listen where it was told to."""


class BoardServer(ThreadingTCPServer):
    """Listens once made; `serve_forever` answers. Without a port it takes the usual one, or a free one."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def __init__(self, file: PlanFile, port: int | None = None) -> None:
        file.read()  # A wrong path is refused here, not on the page.
        self._plans = ProjectPlans(file)
        self.key = secrets.token_hex(16)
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
        """For whoever started it."""
        return self.plain_url if access.CAN_TELL_USERS else self.url_with_key

    @property
    def plain_url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    @property
    def url_with_key(self) -> str:
        """For any user of this computer who is given it."""
        return f"{self.plain_url}{self.key}/"

    def page(self) -> str:
        return render_page({"live": True, "plan": self._plans.home, "news": self.answer("/news", {})})

    def answer(self, path: str, query: dict[str, str]) -> object:
        """To one of `_QUESTIONS`."""
        key, agents = query.get("plan", self._plans.home), query.get("agents", "")
        try:
            if path == "/plans":
                return {"plans": self._plans.choices()}
            follower = self._plans.follower(key)
        except (PlanworkError, OSError) as error:
            return {"problem": as_refusal(error).message}
        if follower is None:
            return {"problem": f"This project has no plan {key}."}
        if path == "/forecast":
            return follower.forecast(agents)
        return follower.news(query.get("known", ""))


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
        given_key, _, rest = path[1:].partition("/")
        if has_key := secrets.compare_digest(given_key.encode(), self.server.key.encode()):
            path = f"/{rest}"
        if not _OWN_HOST.fullmatch(", ".join(self.headers.get_all("Host", ()))):
            self._send(HTTPStatus.FORBIDDEN, "text/plain", f"The board is only at {self.server.plain_url}\n")
        elif not (has_key or self._is_own_user):
            self._turn_away(path)
        elif path == "/":
            self._send(HTTPStatus.OK, "text/html", self.server.page())
        elif path in _QUESTIONS:
            answer = self.server.answer(path, dict(parse_qsl(query)))
            self._send(HTTPStatus.OK, "application/json", json.dumps(answer, separators=(",", ":")))
        else:
            self._send(HTTPStatus.NOT_FOUND, "text/plain", f"The board is at {self.server.url}\n")

    do_HEAD = do_GET

    @cached_property
    def _is_own_user(self) -> bool:
        return access.is_from_own_user(self.client_address, self.connection.getsockname())

    def _turn_away(self, path: str) -> None:
        if path == "/":
            print(
                f"A reader was turned away. To let one in, pass on {self.server.url_with_key}",
                file=sys.stderr,
            )
        self._send(HTTPStatus.FORBIDDEN, "text/plain", "Open the address that powerplan board has printed.\n")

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
