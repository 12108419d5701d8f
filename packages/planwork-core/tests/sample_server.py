"""A server with one tool for each rule of the glue."""

import subprocess
import sys
import time
from threading import Event
from typing import Annotated, Literal

from typing_extensions import TypedDict

from planwork_core.errors import PlanworkError
from planwork_core.serving import serve
from planwork_core.tools import Call, Tool

stopped = Event()
written = []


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


def note(call: Call, text: str, seconds: float = 0, aside: bool = False):
    if aside:
        call.step_aside()
    time.sleep(seconds)
    written.append(text)


def notes():
    return {"notes": list(written)}


def where(call: Call):
    return {"roots": call.roots}


TOOLS = [
    *(Tool(function, read_only=True, paged=True) for function in (rows, view)),
    *(Tool(function, read_only=True) for function in (notes, where)),
    *map(Tool, (echo, fail, slow, was_stopped, note)),
    Tool(noisy, destructive=True, open_world=True),
]


def answer(tool, arguments, call):
    return tool.invoke(arguments=arguments, call=call)


if __name__ == "__main__":
    serve("sample", "1", "Hello", TOOLS, answer, needs_roots=True)
