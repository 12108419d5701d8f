"""What `doctor` checks for this tool."""

from __future__ import annotations

from importlib.metadata import version

from agent_task_planner.clock import Clock
from agent_task_planner.problem import Best, Problem
from planwork_core.discovery import Surroundings
from planwork_core.setup.product import Check

_SAMPLE = Problem(utility=[5, 3, 4], cost=[4, 3, 5], budget=10, prerequisites=[(1, 0)], conflicts=[(0, 2)])
_FIX = "Reinstall the planner into a fresh environment, with a 64-bit Python that OR-Tools has wheels for."


def checks(surroundings: Surroundings) -> list[Check]:
    """Small requests never load the native solvers, so a broken install could go unnoticed for long."""
    try:
        from agent_task_planner.selection.bounds.relaxation import Relaxation
        from agent_task_planner.selection.engines.cpsat import LEAN, cp_sat

        best, clock = Best(_SAMPLE), Clock(30)
        Relaxation(_SAMPLE, [[0, 2]], clock).cap(best)
        cp_sat(best, clock, LEAN, effort=1)
    except (ImportError, OSError) as error:
        return [Check("solver", False, f"OR-Tools does not load: {error}", _FIX)]
    if best.settled and best.plan == [0, 1]:
        return [Check("solver", True, f"OR-Tools {version('ortools')} loads and solves a sample problem")]
    return [Check("solver", False, "OR-Tools gave a wrong answer to a sample problem", _FIX)]
