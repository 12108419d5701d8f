"""Each engine alone against brute force."""

from itertools import combinations
from math import inf
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_task_planner.clock import Clock
from agent_task_planner.feasibility import violations
from agent_task_planner.planner import PlanRequest
from agent_task_planner.problem import Best
from agent_task_planner.selection import portfolio, solve
from agent_task_planner.selection.bounds.cliques import conflict_cliques
from agent_task_planner.selection.bounds.reduced_costs import Cores
from agent_task_planner.selection.bounds.relaxation import Relaxation
from agent_task_planner.selection.engines import block_search, cpsat, knapsack, sweep
from agent_task_planner.selection.engines.branch_and_bound import branch_and_bound
from agent_task_planner.selection.engines.decision_diagram import build_diagram
from agent_task_planner.selection.engines.greedy import greedy_plan
from agent_task_planner.selection.engines.knapsack import solve_knapsack
from agent_task_planner.selection.engines.local_search import local_search
from agent_task_planner.selection.engines.message_passing import pass_messages
from benchmarks.planner_families import FAMILIES, deep_value, family_problem
from benchmarks.planner_problems import plain_cp_sat, selection_problem
from benchmarks.planner_rules import KINDS, rules_problem
from planner_oracles import any_requests, best_figures, feasible_plans, request_of, requests

ENGINES = {
    "branching": lambda best: branch_and_bound(best, Clock(60), inf),
    "sweep": lambda best: swept(best, 0, 10**6),
    "sweep with prices": lambda best: swept(best, 0.7, 10**6),
    "sweep from both ends": lambda best: patched(sweep, "_FEW_STATES", 1, swept, best, 0.7, 10**6),
    "lean CP-SAT": lambda best: cpsat.cp_sat(best, Clock(60), cpsat.LEAN, inf),
    "presolved CP-SAT": lambda best: cpsat.cp_sat(best, Clock(60), cpsat.PRESOLVED, inf),
}


def patched(module, name, value, function, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, name, value)
        return function(*arguments)


def swept(best, price, states):
    prices = [price] * len(best.problem.allowances)
    sweep.sweep(best, build_diagram(best.problem, prices, 1000), prices, Clock(60), states)


@st.composite
def without_rings(draw, most=9):
    """An engine alone does not put options in order."""
    sent = draw(any_requests(most))
    sent["prerequisites"] = [
        each
        for each in sent["prerequisites"]
        if all(int(option[1:]) < int(each["task"][1:]) for option in each.get("requires_any", ()))
    ]
    return sent


def prepared(sent):
    request = PlanRequest.model_validate(sent)
    return request, request.graph.problem(request.budget)


@pytest.mark.parametrize("engine", ENGINES)
@settings(max_examples=150)
@given(without_rings(), st.booleans())
def test_an_engine_proves_the_cheapest_best_plan(engine, sent, from_greedy):
    request, problem = prepared(sent)
    best = Best(problem)
    if from_greedy:
        best.offer(greedy_plan(problem))
    ENGINES[engine](best)
    assert best.settled
    assert (best.utility, best.cost) == best_figures(sent)
    assert not violations(request, request.graph.names(best.plan), request.budget)


@pytest.mark.parametrize("engine", ["lean CP-SAT", "presolved CP-SAT"])
def test_large_numbers_that_nearly_tie_do_not_mislead_cp_sat(engine):
    large = 2**52 - 5
    gains, costs = (0, 0, 0, 1, 1, 0, 0, 0), (large + 2, 0, large + 2, 1, large + 2, 1, large + 2, 1)
    tasks = [{"id": f"t{n}", "utility": large + gains[n], "cost": costs[n]} for n in range(8)]
    links = {"conflicts": [["t0", "t2"]], "prerequisites": [{"task": "t5", "requires": "t0"}]}
    best = Best(prepared({"budget": 2**53 - 5, "tasks": tasks, **links})[1])
    ENGINES[engine](best)
    assert (best.utility, best.cost) == (5 * large + 1, 2**52)


@settings(max_examples=300)
@given(without_rings(), st.integers(1, 8), st.sampled_from([1, 200]))
def test_a_narrow_sweep_offers_a_feasible_plan_and_a_true_bound(sent, states, few):
    request, problem = prepared(sent)
    best = Best(problem)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "_FEW_STATES", few)
        patch.setattr(sweep, "_STEPS_A_LAYER", 0)
        patch.setattr(sweep, "_LAYERS_AT_FULL_WIDTH", 2)
        swept(best, 0.3, states)
    assert not violations(request, request.graph.names(best.plan), request.budget)
    assert best.bound >= best_figures(sent)[0]
    assert not best.settled or (best.utility, best.cost) == best_figures(sent)


def test_a_sweep_that_stops_short_still_fills_a_budget_exactly():
    costs = Random(0).sample(range(10**5, 10**6), 100)
    budget = sum(costs) // 2
    _, problem = prepared(request_of(budget, *((f"t{cost}", cost, cost) for cost in costs)))
    best = Best(problem)
    swept(best, 1, 1_000)
    assert best.utility == budget


@settings(max_examples=250)
@given(
    requests(most=10, chances=True),
    st.sampled_from([0, 4]),
    st.sampled_from([1, 2**10]),
)
def test_the_block_search_proves_the_cheapest_best_plan_and_can_pause_anywhere(sent, few, factor):
    request, problem = prepared(sent)
    problem = problem._replace(
        utility=[utility * factor + task % 2 * (factor > 1) for task, utility in enumerate(problem.utility)]
    )
    expected, best = Best(problem), Best(problem)
    ENGINES["branching"](expected)
    search = block_search.BlockSearch(best, Clock(60))
    while not best.settled:
        patched(block_search, "_FEW_TASKS", few, search.run, 1)
        assert best.bound >= expected.utility
    assert (best.utility, best.cost) == (expected.utility, expected.cost)
    assert not violations(request, request.graph.names(best.plan), request.budget)


@pytest.mark.parametrize("family", FAMILIES)
def test_backlog_shapes_agree_with_plain_cp_sat(family):
    sent = family_problem(family, 90, seed=9)
    sent["conflicts"] += [["t20", "t40"], ["t5", "t71"]] if "layers" in family else []
    best = solve.solve(prepared(sent)[1], Clock(300))
    assert (best.utility, best.settled) == plain_cp_sat(sent, 300)
    assert best.cost == 0 or plain_cp_sat(sent | {"budget": best.cost - 1}, 300)[0] < best.utility


@pytest.mark.parametrize("kind", KINDS)
def test_shapes_with_more_rules_agree_with_plain_cp_sat(kind):
    sent = rules_problem(kind, 32 if "five" in kind else 80, seed=9)
    best = solve.solve(prepared(sent)[1], Clock(300))
    assert (best.utility, best.settled) == plain_cp_sat(sent, 300)
    assert plain_cp_sat(sent | {"budget": best.cost - 1}, 300)[0] < best.utility


@given(requests())
def test_cliques_hold_all_conflicts_and_no_others(sent):
    _, problem = prepared(sent)
    pairs = {
        frozenset(pair) for clique in conflict_cliques(problem, 1000) for pair in combinations(clique, 2)
    }
    assert pairs == {frozenset(pair) for pair in problem.conflicts if pair[0] != pair[1]}


def test_a_loose_tangle_of_conflicts_goes_to_cp_sat_before_long_branching(monkeypatch):
    def briefly(best, clock, nodes, prices=None):
        assert nodes < 1_000
        branch_and_bound(best, clock, nodes)

    monkeypatch.setattr(portfolio, "branch_and_bound", briefly)
    sent = selection_problem("many conflicts", "uncorrelated", 60) | {"budget": 10**6}
    sent["conflicts"] += selection_problem("many conflicts", "uncorrelated", 60, seed=1)["conflicts"][:70]
    best = solve.solve(prepared(sent)[1], Clock(300))
    assert (best.utility, best.settled) == plain_cp_sat(sent, 300)


def test_one_short_turn_of_cp_sat_proves_an_assignment():
    cells = [f"{row}{column}" for row in range(10) for column in range(10)]
    conflicts = [(a, b) for a, b in combinations(cells, 2) if a[0] == b[0] or a[1] == b[1]]
    _, problem = prepared(request_of(15, *((cell, 1, 1) for cell in cells), conflicts=conflicts))
    best = Best(problem)
    cpsat.cp_sat(best, Clock(60), cpsat.LEAN, 0.15)
    assert (best.utility, best.cost, best.settled) == (10, 10, True)


@given(any_requests())
def test_the_greedy_plan_is_feasible(sent):
    request, problem = prepared(sent)
    assert not violations(request, request.graph.names(greedy_plan(problem)), request.budget)


@settings(max_examples=300)
@given(without_rings())
def test_the_complete_core_holds_every_plan_that_beats_the_best_so_far(sent):
    request, problem = prepared(sent)
    relaxation = Relaxation(problem, conflict_cliques(problem, most=1000), Clock(60))
    plans = sorted(feasible_plans(sent), key=lambda plan: (-plan[0], plan[1]))
    for utility, cost, _ in plans[:6]:
        best = Best(problem, utility, cost)
        relaxation.cap(best)
        assert best.bound >= plans[0][0]
        core = Cores(relaxation).core(100, best)
        taken, free = set(request.graph.names(core.taken)), set(request.graph.names(core.free))
        for better in (plan for plan in plans if (plan[0], -plan[1]) > (utility, -cost)):
            assert not best.settled
            assert taken <= better[2] <= taken | free


@settings(max_examples=300)
@given(requests(most=11))
def test_the_path_of_large_problems_is_exact(sent):
    _, problem = prepared(sent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solve, "_SMALL", 0)
        patch.setattr(solve, "_FIRST_WIDTH", 1)
        best = solve.solve(problem, Clock(60))
    assert best.settled
    assert (best.utility, best.cost, best.bound) == (*best_figures(sent), best.utility)


@given(without_rings())
def test_local_search_keeps_the_plan_feasible(sent):
    request, problem = prepared(sent)
    best = Best(problem)
    local_search(best, greedy_plan(problem), Clock(60), moves=30)
    assert not violations(request, request.graph.names(best.plan), request.budget)


def test_a_large_layered_graph_gets_a_plan_near_its_bound_before_any_search():
    _, problem = prepared(family_problem("layers", 6000, seed=3))
    problem, clock = problem.viable().problem, Clock(300)
    best = Best(problem)
    Relaxation(problem, [], clock).cap(best)
    pass_messages(best, clock, 90)
    assert best.cost <= problem.budget
    assert best.utility >= 0.97 * best.bound > problem.utility_of(greedy_plan(problem))


@pytest.mark.parametrize("conflicts", [0, 40])
def test_value_behind_shared_prerequisites_is_found_without_a_long_search(conflicts):
    """The relaxation shares out nearly all tasks here, and a plan that follows it has a fifth less."""
    sent = deep_value(width=400, size=2800, seed=1)
    sent["conflicts"] = [[f"t{2400 + task}", f"t{2799 - task}"] for task in range(conflicts)]
    request, problem = prepared(sent)
    best = solve.solve(problem, Clock(300), thorough=False)
    assert not violations(request, request.graph.names(best.plan), request.budget)
    assert best.utility >= 9_500


@given(any_requests())
def test_message_passing_keeps_the_plan_feasible(sent):
    request, problem = prepared(sent)
    best = Best(problem)
    pass_messages(best, Clock(60), 12)
    assert not violations(request, request.graph.names(best.plan), request.budget)


@settings(max_examples=400)
@given(requests(most=11), st.sampled_from([0, 1, 8]))
def test_the_knapsack_short_cut_settles_only_on_the_cheapest_best_plan(sent, neighbours):
    sent |= {"conflicts": [], "prerequisites": []}
    best = Best(prepared(sent)[1])
    patched(knapsack, "_NEIGHBOURS", neighbours, solve_knapsack, best)
    assert best.cost <= sent["budget"]
    assert best.settled or max(sent["budget"], *best.problem.utility) > 1000
    assert not best.settled or (best.utility, best.cost) == best_figures(sent)


def test_local_search_improves_on_greedy():
    _, problem = prepared(selection_problem("dense conflicts", "uncorrelated", 150))
    best, start = Best(problem), greedy_plan(problem)
    local_search(best, start, Clock(60), moves=300)
    assert best.utility > problem.utility_of(start)


@settings(max_examples=200)
@given(without_rings())
def test_dropping_unviable_tasks_keeps_the_optimum(sent):
    best = Best(prepared(sent)[1].viable().problem)
    ENGINES["branching"](best)
    assert (best.utility, best.cost) == best_figures(sent)


@pytest.mark.parametrize("style", [cpsat.LEAN, cpsat.PRESOLVED], ids=["lean", "presolved"])
@pytest.mark.parametrize("structure", ["free", "dag", "alternatives", "tangled"])
def test_cp_sat_gives_a_true_bound_wherever_it_is_stopped(style, structure):
    _, problem = prepared(selection_problem(structure, "uncorrelated", 90))
    problem = problem._replace(utility=[6 * utility for utility in problem.utility])
    optimum = solve.solve(problem, Clock(60)).utility
    for effort in (0, 1e-5, 1e-4, 1e-3, 1e-2):
        best = Best(problem)
        cpsat.cp_sat(best, Clock(60), style, effort)
        assert best.utility <= optimum <= best.bound
