"""Needs in another plan of the repository."""

import pytest

import powerplan
from harness.programs import git, git_project
from plan_testing import ids, refusal
from powerplan.operations.archive import archive

LOGIN = "## Phase 1: Forms\n- [ ] T001 Form\n- [ ] T002 Check\n## Phase 2: More\n- [ ] T003 Reset\n"


def plans(folder, need, login=LOGIN):
    """The plan that waits, and the other."""
    for name, text in (("search", f"## Work\n- [ ] Index [id: index] [needs: {need}]\n"), ("login", login)):
        (folder / "specs" / name).mkdir(parents=True)
        (folder / "specs" / name / "tasks.md").write_text(text)
    git_project(folder)
    return [powerplan.PlanFile(folder / "specs" / name / "tasks.md") for name in ("search", "login")]


def ready(plan):
    return ids(powerplan.next_task(plan)["ready"])


def codes(plan):
    return [each["code"] for each in powerplan.check_plan(plan)["issues"]]


@pytest.mark.parametrize("folder", ["login", "../login", "specs/login", "/specs/login"])
def test_a_task_waits_until_the_other_plan_has_the_tick(tmp_path, folder):
    search, login = plans(tmp_path, need := f"{folder}/tasks.md#T001")
    assert powerplan.next_task(search)["waiting"][0]["reason"] == f"needs {need}"
    assert codes(search) == []
    refusal(powerplan.NotReady, powerplan.complete_task, search, "index")
    powerplan.complete_task(login, "T001")
    assert ready(search) == ["index"]
    powerplan.reopen_task(login, "T001")
    assert ready(search) == []


def test_a_phase_can_be_needed_also_once_it_is_archived(tmp_path):
    search, login = plans(tmp_path, "login/tasks.md#Phase 1, login/tasks.md#T001")
    powerplan.complete_task(login, "T001")
    assert ready(search) == []
    powerplan.complete_task(login, "T002")
    assert ready(search) == ["index"]
    assert archive(login)["task_count"] == 2
    assert (ready(search), codes(search)) == (["index"], [])


def test_it_is_read_from_the_same_checkout(tmp_path):
    main = tmp_path / "main"
    search, login = plans(main, "login/tasks.md#T001")
    git(main, "worktree", "add", "-q", "inner")
    powerplan.complete_task(login, "T001")
    assert ready(search) == ["index"]
    assert ready(powerplan.PlanFile(main / "inner/specs/search/tasks.md")) == []


def test_a_tick_that_was_reopened_elsewhere_does_not_count(tmp_path):
    main = tmp_path / "main"
    search, login = plans(main, "login/tasks.md#T001")
    powerplan.complete_task(login, "T001")
    git(main, "commit", "-qam", "Tick")
    git(main, "worktree", "add", "-q", "../other")
    powerplan.reopen_task(powerplan.PlanFile(tmp_path / "other/specs/login/tasks.md"), "T001")
    assert powerplan.next_task(search)["waiting"][0]["reason"] == "needs login/tasks.md#T001 (reopened)"


@pytest.mark.parametrize(
    ("need", "code", "cause"),
    [
        ("login/tasks.md#T009", "unknown_reference", "no such task"),
        ("gone/tasks.md#T001", "unknown_reference", "no other plan"),
        ("../outside.md#T001", "unknown_reference", "outside this project"),
        ("login/tasks.md#T004", "need_not_doable", "dropped"),
        ("login/tasks.txt#T001", "bad_marker", "path.md#id"),
    ],
)
def test_one_that_cannot_be_met_is_a_fault(tmp_path, need, code, cause):
    (tmp_path / "outside.md").write_text("- [x] T001 Done\n")
    search, _ = plans(tmp_path / "shop", need, LOGIN + "- [ ] T004 No [status: dropped]\n")
    (found,) = powerplan.check_plan(search)["issues"]
    assert (found["code"], found["line"], ready(search)) == (code, 2, [])
    assert cause in found["message"]


def test_a_tool_writes_no_unknown_need_and_no_cycle(tmp_path):
    search, login = plans(tmp_path, "login/tasks.md#T002")
    refusal(powerplan.UnsafeEdit, powerplan.update_task, login, "T003", "[needs: search/tasks.md#nobody]")
    error = refusal(
        powerplan.UnsafeEdit, powerplan.update_task, login, "T001", "[needs: search/tasks.md#index]"
    )
    assert "cycle" in error.message
    powerplan.update_task(login, "T003", "[needs: +search/tasks.md#index]")
    assert codes(login) == codes(search) == []
    login.path.write_text(login.path.read_text().replace("Form\n", "Form [needs: search/tasks.md#index]\n"))
    assert codes(login) == codes(search) == ["dependency_cycle"]
