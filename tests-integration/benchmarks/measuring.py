"""Installing what is measured, timing it in turns, and printing the tables."""

import statistics
import sys
import time
from functools import cache
from pathlib import Path

from harness.programs import ROOT, run

ENVIRONMENTS = ROOT / ".tools" / "benchmarks"


@cache
def installed(name, *requirements):
    """An environment with these requirements, compiled to bytecode. Local paths are built afresh."""
    folder = ENVIRONMENTS / name
    run("uv", "venv", "-q", "--clear", "--python", sys.executable, folder)
    fresh = [f"--reinstall-package={each.name}" for each in requirements if isinstance(each, Path)]
    options = ("--no-config", "--no-sources", "--compile-bytecode", "--python", folder)
    run("uv", "pip", "install", "-q", *options, *fresh, *requirements, timeout=900)
    return folder


def ours(*distributions):
    """Our packages as users get them: built, not editable."""
    members = (ROOT / "packages" / name for name in ("planwork-core", *distributions))
    return installed("-".join(("ours", *distributions)), *members)


def medians(*contenders, rounds=21, before=None):
    """Median milliseconds of each callable. They take turns, so that noise falls on all alike.

    `before(position)` runs untimed ahead of each call. The first round warms up and is not counted.
    """
    times = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for position, contender in enumerate(contenders):
            if before:
                before(position)
            start = time.perf_counter()
            contender()
            times[position].append((time.perf_counter() - start) * 1000)
    return [statistics.median(each[1:]) for each in times]


def peak_megabytes(pid):
    """The most memory that a running process has held. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def print_table(title, columns, rows):
    """As Markdown."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)
