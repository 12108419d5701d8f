"""An answer counts wherever a person types it under its task, and only for its own question."""

import pytest

import powerplan
from plan_testing import ids, iteration, plan_file, text_of

PLAN = iteration("- [ ] Paint [id: paint]", "- [ ] Sand [id: sand]")
PLACES = [
    ("paint]", "  - answer: Blue"),
    ("paint]", "Answer: Blue"),
    ("colour?", "    - answer: Blue"),
    ("colour?", "- answer: Blue"),
    ("colour?", "answer: Blue"),
    ("colour?", "\n**Answer:** Blue\n"),
    ("colour?", "> answer: Blue"),
]


def type_below(plan, mark, typed):
    lines = text_of(plan).splitlines()
    lines.insert(next(nth for nth, line in enumerate(lines, 1) if mark in line), typed)
    plan.path.write_bytes("\n".join([*lines, ""]).encode())


def ready(plan):
    return ids(powerplan.next_task(plan)["ready"])


@pytest.fixture
def asked(tmp_path):
    plan = plan_file(tmp_path, PLAN, "ada")
    powerplan.release_task(plan, "paint", ask="Which colour?")
    return plan


@pytest.mark.parametrize(("mark", "typed"), PLACES)
def test_the_next_agent_gets_the_task_with_the_answer(asked, mark, typed):
    type_below(asked, mark, typed)
    assert any(note.endswith("Blue") for note in powerplan.claim_task(asked, "paint")["task"]["notes"])


@pytest.mark.parametrize(("mark", "typed"), PLACES)
def test_it_counts_in_a_copy_without_the_record(asked, tmp_path, mark, typed):
    type_below(asked, mark, typed)
    (tmp_path / "copy").mkdir()
    assert "paint" in ready(plan_file(tmp_path / "copy", text_of(asked)))


@pytest.mark.parametrize(("mark", "typed"), PLACES)
def test_it_does_not_answer_the_next_question_too(asked, mark, typed):
    type_below(asked, mark, typed)
    powerplan.release_task(asked, "paint", ask="Matt or gloss?")
    assert ready(asked) == ["sand"]
    type_below(asked, "paint]", "  - answer: Matt")
    assert "paint" in ready(asked)


def test_an_answer_under_another_task_is_not_this_ones(asked):
    type_below(asked, "sand]", "- answer: Blue")
    assert ready(asked) == ["sand"]
