"""A server with one tool for each rule of the glue."""

import subprocess
import sys
from threading import Event
from typing import Annotated, Literal

from typing_extensions import TypedDict

from planwork_core.errors import PlanworkError
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool

stopped = Event()


class Change(TypedDict):
    text: str


def echo(
    title: Annotated[str, "Any text"],
    names: Annotated[list[str] | None, "Some names"] = None,
    changes: list[Change] | None = None,
    count: int = 1,
    kind: Literal["a", "b"] = "a",
):
    """Give the
    arguments back."""
    return {"title": title, "names": names, "changes": changes, "count": count}


def rows(count: int):
    return {"count": count, "rows": [{"id": index, "text": "é" * 40} for index in range(count)]}


def view(count: int):
    return "".join(f"行 {index}\n" for index in range(count))


def fail(how: str):
    errors = {
        "refusal": PlanworkError("No.", "Try yes.", near=["yes"]),
        "disk": OSError(28, "Disk full", "f"),
    }
    raise errors.get(how, KeyError("bug"))


def noisy():
    print("stray")
    subprocess.run([sys.executable, "-c", "import sys; print(len(sys.stdin.read()))"], check=True)
    return "quiet"


def slow(call: Call):
    call.progress(1, 2, "half")
    if call.cancelled.wait(60):
        stopped.set()


def was_stopped():
    return {"stopped": stopped.wait(30)}


if __name__ == "__main__":
    paged = [Tool(function, read_only=True, paged=True) for function in (rows, view)]
    serve("sample", "1", "Hello", [*paged, *map(Tool, (echo, fail, noisy, slow, was_stopped))])
