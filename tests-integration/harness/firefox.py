"""Driving the system's Firefox over Marionette, its own protocol. Playwright needs a build of its own."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

_SECONDS = 60


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.capabilities = self.call("NewSession", timeouts={"implicit": _SECONDS * 1000})["capabilities"]

    def call(self, command, **arguments):
        body = json.dumps([0, 0, command if ":" in command else f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%b" % (len(body), body))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))

    def find(self, selector):
        """Waits for it."""
        (id,) = self.call("FindElement", using="css selector", value=selector)["value"].values()
        return id

    def text(self, selector):
        return self.call("GetElementText", id=self.find(selector))["value"]


@contextmanager
def firefox(profile):
    program = os.environ.get("FIREFOX") or shutil.which("firefox") or shutil.which("firefox-esr")
    assert program, "Install Firefox, or name it in FIREFOX."
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
    port = profile / "MarionetteActivePort"
    with subprocess.Popen(
        [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    ) as process:
        try:
            deadline = time.monotonic() + _SECONDS
            while not (port.exists() and port.read_text()):
                assert time.monotonic() < deadline, "Firefox did not start."
                time.sleep(0.1)
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection,
                connection.makefile("rwb") as stream,
            ):
                browser = Firefox(stream)
                try:
                    yield browser
                finally:
                    browser.call("Marionette:Quit")
            process.wait(_SECONDS)
        finally:
            process.kill()
