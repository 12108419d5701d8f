"""Running CP-SAT on a model in protobuf's text format."""

from __future__ import annotations

from typing import Any, NamedTuple

# `cp_model` wraps these same classes, but loads pandas.
from ortools.sat.python import cp_model_helper as sat

from agent_task_planner.clock import Clock

# One worker gives the same answer every time. The default gap is a float, and wrong near 2^52.
_ALWAYS = "num_workers:1 absolute_gap_limit:0 catch_sigint_signal:false"


class SolverRun(NamedTuple):
    values: list[int]
    """Of each variable in the best solution. Empty if none was found."""
    lower_bound: int | None
    finished: bool
    """Proved: there is no better solution."""


def minimize(model: str, parameters: str, effort: float, clock: Clock) -> SolverRun:
    """`effort` is in CP-SAT's deterministic seconds, which do not depend on the machine's load."""
    if clock.expired():
        return SolverRun([], None, False)
    proto, settings = sat.CpModelProto(), sat.SatParameters()
    limits = f"max_deterministic_time:{effort} max_time_in_seconds:{clock.seconds_left}"
    if not (
        proto.parse_text_format(model) and settings.parse_text_format(f"{_ALWAYS} {parameters} {limits}")
    ):
        raise RuntimeError("CP-SAT could not read the model or its parameters.")
    solver: Any = sat.SolveWrapper()
    solver.set_parameters(settings)
    response = clock.watch(lambda: solver.solve(proto), solver.stop_search)
    status = sat.CpSolverStatus
    if response.status == status.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {response.solution_info}")
    # Without a solution, a bound of 0 may only mean that the search never began.
    bound = response.inner_objective_lower_bound or None
    return SolverRun(list(response.solution), bound, response.status in (status.OPTIMAL, status.INFEASIBLE))
