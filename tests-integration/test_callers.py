"""The sample programs that `mypy` checks also run."""

import sys
from pathlib import Path

import pytest

from harness.programs import run


@pytest.mark.parametrize(
    ("library", "printed"), [("planner", "a 6"), ("powerplan", "done, ready"), ("taskman", "parser done")]
)
def test_a_caller_runs(library, printed, project):
    program = Path(__file__).with_name("callers") / f"call_{library}.py"
    assert run(sys.executable, program, cwd=project).stdout == f"{printed}\n"
