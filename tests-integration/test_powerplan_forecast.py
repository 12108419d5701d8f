"""When a plan's open work will be done."""

import pytest

import powerplan
from plan_testing import Clock, ids, iteration, plan_file, refusal


def forecast(tmp_path, *lines, agents=2):
    return powerplan.forecast(plan_file(tmp_path, iteration(*lines)), agents)


@pytest.mark.parametrize(
    ("lines", "finish"),
    [
        (
            [
                "- [ ] A [cost: 3]",
                "- [ ] B [cost: 3]",
                "- [ ] C [cost: 2]",
                "- [ ] D [cost: 2]",
                "- [ ] E [cost: 2]",
            ],
            6,
        ),
        (["- [ ] A [id: a] [cost: 20m]", "- [ ] B [needs: a] [cost: 40m]", "- [x] C [cost: 2d]"], 1),
        (
            [
                "- [ ] Edit src/a.py [cost: 2]",
                "- [ ] Tidy [files: src/*.py] [cost: 3]",
                "- [ ] b.md [cost: 4]",
            ],
            5,
        ),
        (["- [ ] A [for: ada] [cost: 2]", "- [ ] B [for: ada] [cost: 3]"], 5),
        (["- [ ] A [id: a] [value: 5] [cost: 2]", "- [ ] B [excludes: a] [value: 1] [cost: 9]"], 2),
        (["- [x] A"], 0),
    ],
)
def test_it_keeps_to_edges_files_and_people(tmp_path, lines, finish):
    reply = forecast(tmp_path, *lines)
    assert (reply["finish"], reply["optimal"]) == (finish, True)


def test_it_says_what_is_missing_what_waits_for_a_person_and_that_order_is_the_limit(tmp_path):
    lines = ("- [ ] T001 A [cost: 2]", "- [ ] T002 B", "- [ ] T003 Sign [for: human]", "- [ ] T004 Ship")
    reply = forecast(tmp_path, *lines)
    assert (reply["finish"], reply["critical_path"], reply["missing_costs"]) == (
        4,
        ["T001", "T002"],
        ["T002"],
    )
    assert (ids(reply["for_a_person"]), reply["limited_by_order"]) == (["T003"], True)
    assert "1 that wait behind" in reply["notes"][-1]


def test_a_claimed_task_starts_now_with_the_time_that_it_has_left(tmp_path):
    clock = Clock()
    text = iteration("- [ ] A [id: a] [cost: 2h]", "- [ ] B [id: b] [needs: a] [cost: 1h]")
    plan = plan_file(tmp_path, text, "ada", clock)
    powerplan.claim_task(plan, "a")
    clock.now += 1800
    reply = powerplan.forecast(plan, 1)
    assert [tuple(row.values()) for row in reply["schedule"]] == [
        ("a", "ada", 0, 1.5),
        ("b", "ada", 1.5, 2.5),
    ]
    assert "limited_by_order" not in reply
    refusal(powerplan.InvalidArgument, powerplan.forecast, plan, 0)


@pytest.mark.parametrize("second", ["claimed", "[for: ada]"])
def test_an_agent_does_its_tasks_one_after_another(tmp_path, second):
    clock = Clock()
    lines = (
        "- [ ] A [id: a] [cost: 4h]",
        f"- [ ] B {second} [id: b] [cost: 4h]",
        "- [ ] C [needs: a] [cost: 4h]",
    )
    plan = plan_file(tmp_path, iteration(*lines), "ada", clock)
    powerplan.claim_task(plan, "a")
    if second == "claimed":
        powerplan.claim_task(plan, "b")
    clock.now += 1800
    reply = powerplan.forecast(plan, 3)
    assert reply["finish"] == 7.5
    assert sorted((row["agent"], row["start"]) for row in reply["schedule"]) == [
        ("2", 3.5),
        ("ada", 0),
        ("ada", 3.5),
    ]
