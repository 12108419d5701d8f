"""OR-Tools' helpers are no stable interface. If one of these fails after an upgrade, adapt `native/`."""

import numpy as np
import pytest

from agent_task_planner.clock import Clock
from agent_task_planner.native import cp_sat, glop, knapsack, max_flow

AT_LEAST_SEVEN = (
    "variables{domain:[0,9]} variables{domain:[0,9]} objective{vars:[0,1] coeffs:[2,3]} "
    "constraints{linear{vars:[0,1] coeffs:[1,2] domain:[7,%d]}}"
)


def test_cp_model_helper_still_gives_the_solution_the_bound_and_the_proof():
    assert cp_sat.minimize(AT_LEAST_SEVEN % 99, "", 10, Clock(60)) == ([1, 3], 11, True)


def test_cp_model_helper_still_tells_a_stop_from_a_proof():
    assert not cp_sat.minimize(AT_LEAST_SEVEN % 99, "cp_model_presolve:false", 0, Clock(60)).finished


@pytest.mark.parametrize(
    ("model", "parameters"), [(AT_LEAST_SEVEN % 0, ""), ("nonsense{}", ""), ("", "no_such_parameter:1")]
)
def test_cp_model_helper_still_reports_what_it_cannot_use(model, parameters):
    with pytest.raises(RuntimeError, match="CP-SAT"):
        cp_sat.minimize(model, parameters, 10, Clock(60))


def test_model_builder_helper_still_gives_values_and_prices_from_zero():
    solution = glop.maximize([3, 2], [([(0, 1.0), (1, 1.0)], 1.5)], Clock(60))
    assert solution == (pytest.approx([1, 0.5]), pytest.approx([2]))


def test_the_knapsack_solver_still_takes_the_most_profit():
    assert knapsack.most_profitable([7, 5, 5], [6, 5, 5], 10) == [False, True, True]


def test_max_flow_still_gives_the_smallest_heaviest_set_and_its_flows():
    tasks, needs = np.array([0, 2]), np.array([1, 3])
    cut = max_flow.MinimumCut(np.array([5, -3, 2, -2]), tasks, needs)
    assert (cut.heaviest().tolist(), cut.flows().tolist()) == ([True, True, False, False], [3, 2])
    assert max_flow.MinimumCut(np.array([0, -1, 0, 0]), tasks, needs).heaviest() is None
