"""Runs each tool's `main(options)`."""

import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

import pytest

from harness.programs import run
from harness.sealed import seal

SUITES = ("powerplan", "run", "archive", "trackers", "board", "planner", "taskman", "clients")

parser = argparse.ArgumentParser(prog="bench", description="Time planwork beside its peers.")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
parser.add_argument(
    "--data", type=Path, help="a folder with public problems in selection/ and plans in plans/"
)
parser.add_argument("--only", default="", metavar="WORD", help="run the parts whose name holds this word")
options = parser.parse_args()

os.environ["UV_CACHE_DIR"] = run("uv", "cache", "dir").stdout.strip()
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for suite in options.suites or SUITES:
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        options.scratch = Path(scratch)
        (options.scratch / "home").mkdir()
        seal(patch, options.scratch / "home")
        print(f"\n## {suite}")
        importlib.import_module(f"benchmarks.{suite}_suite").main(options)
