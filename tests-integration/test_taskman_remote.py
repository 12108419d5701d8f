"""A team on several machines, meeting at a git server on loopback that wants a password."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import taskman
from benchmarks import taskman_stress as stress
from harness.agent_files import append, assert_all_have, cli, clones, sync_all
from harness.programs import git, git_project
from taskman.errors import OriginProblem

LOGIN = "ada:not-a-real-password"


class GitOverHttp(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            return
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "ada",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        backend = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + backend.stdout)

    do_POST = do_GET


@pytest.fixture
def url(tmp_path, home, monkeypatch):
    """An empty remote, whose password is in the user's credential store."""
    git(tmp_path, "init", "-q", "--bare", "team.git")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), GitOverHttp) as server:
        server.folder = tmp_path
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        host = f"127.0.0.1:{server.server_port}"
        (home / ".git-credentials").write_text(f"http://{LOGIN}@{host}\n", newline="")
        (home / ".gitconfig").write_text("[credential]\nhelper = store\n[push]\ngpgSign = true\n")
        yield f"http://{host}/team.git"
        server.shutdown()


def test_machines_race_at_a_remote(url, tmp_path):
    stores = [*clones(tmp_path / "here", 2, url), *clones(tmp_path / "there", 1, url)]
    assert not (tmp_path / "here/.agent-files.git").exists()
    stress.race(stores, syncs=4)


def test_without_credentials_sync_fails_at_once_and_keeps_the_work(url, tmp_path, home):
    (store,) = clones(tmp_path / "here", 1, url)
    (home / ".git-credentials").rename(home / "away")
    append(store, "- offline")
    with pytest.raises(OriginProblem, match="not yet shared"):
        sync_all(store)
    assert "- offline" in taskman.resume(store).status
    (home / "away").rename(home / ".git-credentials")
    assert_all_have([store, *clones(tmp_path / "there", 1, url)], ["- offline"])


def test_a_refused_push_is_reported_without_the_password(url, tmp_path):
    result = taskman.init(git_project(tmp_path / "here"), url.replace("://", f"://{LOGIN}@"))
    hook = tmp_path / "team.git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho frozen for the release\nexit 1\n", newline="")
    hook.chmod(0o755)
    store = taskman.Store(result.store)
    append(store, "- news")
    with pytest.raises(OriginProblem, match="frozen for the release") as refusal:
        sync_all(store)
    assert "password" not in f"{result} {refusal.value}"


def test_search_says_that_it_did_not_ask_the_remote(url, tmp_path):
    (store,) = clones(tmp_path / "here", 1, url.replace("://", f"://{LOGIN}@"))
    assert cli(store.root, "history-search", "redis").stdout == (
        f"Not searched: what reached {url} since this clone's last sync or resume.\nno matches\n"
    )
