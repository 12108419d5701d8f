"""Reports from the team record, and the log's filters."""

import pytest

import powerplan
from plan_testing import Clock, ids, iteration, plan_file, refusal
from powerplan.team import candidates

HOUR = 3600
PLAN = iteration(*(f"- [ ] Do {id} [id: {id}] [cost: 2h]" for id in "abcdef"))


@pytest.fixture
def team(tmp_path):
    clock = Clock()
    ada = plan_file(tmp_path, PLAN, "ada", clock)
    return ada, ada.as_agent("bo"), clock


def finish(plan, clock, task, hours):
    powerplan.claim_task(plan, task, minutes=600)
    clock.now += hours * HOUR
    powerplan.complete_task(plan, task)


def test_each_agents_deeds_and_times(team):
    ada, bo, clock = team
    finish(ada, clock, "a", 1)
    finish(ada, clock, "b", 5)
    powerplan.complete_task(ada, "c")
    for task, how in (("d", {"failed": True, "note": "No key"}), ("e", {"ask": "Which?"}), ("f", {})):
        powerplan.claim_task(bo, task)
        powerplan.release_task(bo, task, **how)
    powerplan.add_note(ada, "e", "This one", answer=True)
    result = powerplan.report(ada)
    first, second = result["agents"]
    assert [(row["id"], row.get("hours")) for row in first["finished"]] == [("a", 1), ("b", 5), ("c", None)]
    assert result["median_hours"] == first["median_hours"] == 3
    assert result["estimates"] == {"tasks": 2, "cost": 4, "hours": 6, "hours_per_cost": 1.5}
    assert [(row["text"], row["note"]) for row in second["failed"]] == [("Do d", "No key")]
    assert [(row["note"], row["answer"]) for row in second["asked"]] == [("Which?", "This one")]
    assert (second["agent"], ids(second["released"])) == ("bo", ["f"])


def test_a_finish_that_was_taken_back_counts_for_whoever_did_it_again(team):
    ada, bo, clock = team
    finish(ada, clock, "a", 1)
    powerplan.reopen_task(bo, "a")
    finish(bo, clock, "a", 2)
    rows = [
        (each["agent"], ids(each["finished"]), ids(each["reopened"]))
        for each in powerplan.report(ada)["agents"]
    ]
    assert rows == [("bo", ["a"], []), ("ada", [], ["a"])]


def test_since_and_by(team):
    ada, bo, clock = team
    finish(ada, clock, "a", 1)
    clock.now += 7 * 24 * HOUR
    finish(bo, clock, "b", 3)

    def finished(**filters):
        return [
            (row["id"], row["hours"])
            for each in powerplan.report(ada, **filters)["agents"]
            for row in each["finished"]
        ]

    def logged(**filters):
        return [
            row["tasks"]
            for row in powerplan.log(ada, **filters)["entries"]
            if row["operation"] == "complete_task"
        ]

    assert finished() == finished(since="30m") == finished(since="2027-01-20") == [("b", 3)]
    assert finished(since="all", by="ada") == [("a", 1)]
    assert logged(since="2w") == [["b"], ["a"]]
    assert logged(since="7d") == logged(since="2027-01-20T00:00:00Z") == [["b"]]
    assert logged(by="ada", limit=1) == [["a"]]
    refusal(powerplan.InvalidArgument, powerplan.log, ada, since="lately")


def test_a_runs_failed_attempts_and_what_each_task_has_cost(team):
    ada, bo, _ = team
    a, b = map(ada.observe().task_key, ada.read().tasks[:2])
    for tokens, price in ((100, 0.25), (50, 0.5)):
        candidates.record_spending(ada, a, tokens, price)
    candidates.record_spending(bo, b, 7, None)
    candidates.record_attempt(ada, a, "first", "The check failed.", log=None, counts=True)
    candidates.record_attempt(ada, a, "second", "The run was stopped.", log=None, counts=False)
    result = powerplan.report(ada)
    assert [row["note"] for row in result["agents"][0]["failed"]] == ["The check failed."]
    assert [tuple(row.values()) for row in result["spending"]] == [("a", 150, 0.75), ("b", 7, None)]
    assert result["tokens"] == 157
    assert result["cost_usd"] == 0.75
    assert powerplan.report(ada, by="bo")["cost_usd"] is None
