"""The board as one HTML document that can load nothing else."""

from __future__ import annotations

import json
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from planwork_core.errors import InvalidArgument
from planwork_core.files import replace_file
from powerplan.board.outlook import MOST_AGENTS, outlook
from powerplan.board.run import run_news
from powerplan.board.snapshot import glance, snapshot_of
from powerplan.progress.watching import RunWatcher
from powerplan.storage.files import MARKDOWN_SUFFIXES
from powerplan.storage.plan_file import PlanFile

_SCRIPTS = (
    *("dom", "parts", "plan", "search", "address", "feed", "layout", "wrapping", "overview", "chain"),
    *("graph", "header", "attention", "columns", "sidebar", "run", "details", "timeline", "focus", "board"),
)
_STYLES = ("frame", "tasks", "graph", "run")


def write_board(file: PlanFile, output: Path) -> None:
    """Save the plan as it is now, as a page that needs no server."""
    if output.is_dir() or output.resolve().name.lower().endswith(MARKDOWN_SUFFIXES):
        raise InvalidArgument(f"{output} is a folder or a Markdown file.", "Name a file such as board.html.")
    readiness = glance(file)
    news: dict[str, Any] = {
        "snapshot": snapshot_of(file, readiness),
        **run_news(file, RunWatcher(), with_output=False),
    }
    page = render_page(
        {"live": False, "plan": "", "news": news, "forecast": outlook(readiness, run=news.get("run"))}
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    replace_file(output, page.encode())


def render_page(start: dict[str, object]) -> str:
    """A live page asks the server that it came from for newer snapshots."""
    # Without a "<", no text can close the element that holds it.
    data = json.dumps(start, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("board.html")).substitute(
        policy=content_policy(live=bool(start["live"])),
        style=_style(),
        script=_script(),
        data=data,
        most_agents=MOST_AGENTS,
    )


def content_policy(*, live: bool) -> str:
    sources = {
        "default-src": "'none'",
        "script-src": _digest(_script()),
        "style-src": _digest(_style()),
        "img-src": "data:",
        "connect-src": "'self'" if live else "'none'",
        "base-uri": "'none'",
        "form-action": "'none'",
    }
    return "; ".join(f"{directive} {source}" for directive, source in sources.items())


def _script() -> str:
    return "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)


def _style() -> str:
    return "\n".join(_asset(f"{name}.css") for name in _STYLES)


@cache
def _asset(name: str) -> str:
    return (files("powerplan.board") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
