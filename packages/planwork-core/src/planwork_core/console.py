"""What the three command lines do alike."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable

from planwork_core.errors import PlanworkError, as_refusal


def use_utf8() -> None:
    """Whatever the locale, and with line endings left as they are."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")


def print_json(value: object) -> None:
    import json

    print(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=os.fspath))


def run_command(command: Callable[[], int | None], *, as_json: bool = False) -> int:
    """Run a command and give its exit status: 1 for a refusal, which is printed without a traceback."""
    use_utf8()
    try:
        status = command() or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough. Python flushes again as it exits, so give that somewhere to go.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (PlanworkError, OSError) as error:
        refusal = as_refusal(error)
        if as_json:
            print_json(refusal.as_reply())
        print(f"error: {refusal.message}", file=sys.stderr)
        if refusal.hint:
            print(f"hint: {refusal.hint}", file=sys.stderr)
        return 1
    return status
