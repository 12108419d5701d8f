"""Archiving finished iterations."""

import json
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings

import powerplan
from harness.programs import ROOT, git, git_project, run, script
from plan_testing import ids, plan_file, plans, refusal, text_of
from powerplan.operations.archive import archive

CART = "### v0.1.0 — Cart\n**Goal:** hold things\n- [x] Alpha [id: alpha]  \n  - a note\n* [X] 1.1 Beta\n\n"
PAY = "### v0.1.1 — Pay (COMPLETE)\n- [x] Gamma [id: gamma]\n- [ ] Never [status: dropped]\n\n"
SHIP = "### v0.1.2 — Ship\n- [ ] Delta [id: delta] [needs: alpha, v0.1.1]\n- [ ] 1.1 Epsilon\n"
TOP = "# Shop\n\n## v0.1 — Basics\n\n"
SHOP = TOP + CART + PAY + SHIP
LINK = "Archived iterations: [PLAN.archive.md](PLAN.archive.md)"


def archive_of(plan):
    return plan.path.with_name("PLAN.archive.md")


def facts(plan):
    """What archiving must leave as it is."""
    checked = powerplan.check_plan(plan)
    return ids(powerplan.next_task(plan, "all")["ready"]), checked["task_progress"], checked["ok"]


def archived(plan):
    return ids(powerplan.find_task(plan, state="archived")["matches"])


@pytest.mark.parametrize(
    "saved",
    [SHOP, SHOP.replace("\n", "\r\n"), SHOP.replace("\n", "\r"), "\ufeff" + SHOP.rstrip()],
    ids=["lf", "crlf", "cr", "bom"],
)
def test_iterations_move_byte_for_byte_and_come_back(tmp_path, saved):
    plan = plan_file(tmp_path, saved)
    before, all_ids = facts(plan), plan.read().ids
    assert archive(plan)["archived"] == ["v0.1.0", "v0.1.1"]
    starts = [saved.index(f"### v0.1.{n}") for n in range(3)]
    assert saved[starts[0] : starts[1]].encode() in archive_of(plan).read_bytes()
    assert saved[starts[1] : starts[2]].encode() in archive_of(plan).read_bytes()
    assert (text_of(plan).count(LINK), "Alpha" in text_of(plan)) == (1, False)
    assert facts(plan) == facts(powerplan.PlanFile(plan.path)) == before
    assert archived(plan) + plan.read().ids == all_ids
    assert archive(plan)["archived"] == []
    powerplan.undo(plan)
    assert (text_of(plan), archive_of(plan).exists()) == (saved, False)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(plans())
def test_any_plan_keeps_its_ids_counts_and_work(tmp_path_factory, text):
    plan = plan_file(tmp_path_factory.mktemp("plan"), text.replace("[ ] task", "[x] task"))
    saved, before, all_ids = text_of(plan), facts(plan), plan.read().ids
    with suppress(powerplan.UnsafeEdit):
        if archive(plan)["archived"]:
            assert facts(plan)[1] == before[1]
            assert sorted(facts(plan)[0]) == sorted(before[0])
            assert sorted(archived(plan) + plan.read().ids) == sorted(all_ids)
            powerplan.undo(plan)
    assert (text_of(plan), archive_of(plan).exists()) == (saved, False)


def test_archived_work_is_found_needed_and_keeps_its_names(tmp_path):
    plan = plan_file(tmp_path, SHOP)
    archive(plan)
    assert ids(powerplan.find_task(plan, "a note", state="archived")["matches"]) == ["alpha"]
    assert powerplan.find_task(plan, "alpha")["matches"][0]["state"] == "archived"
    assert powerplan.get_iteration(plan, "v0.1.0")["goal"] == "hold things"
    assert powerplan.show_miniplan(plan, "v0.1.0") == f"From PLAN.archive.md:\n{CART}"
    assert "tasks: [3/6]" in powerplan.show_plan(plan)
    assert "PLAN.archive.md" in refusal(powerplan.NotFound, powerplan.reopen_task, plan, "alpha").message
    refusal(powerplan.UnsafeEdit, powerplan.add_task, plan, "v0.1.2", "Other [id: alpha]")
    refusal(powerplan.UnsafeEdit, powerplan.create_iteration, plan, "v0.1.0", "Again")
    powerplan.add_task(plan, "v0.1.2", "Zeta [id: zeta] [needs: gamma]")
    powerplan.complete_task(plan, "zeta")
    assert powerplan.check_plan(plan)["ok"]


def test_a_second_archive_adds_to_the_file_and_is_undone_among_later_edits(tmp_path):
    plan = plan_file(tmp_path, SHOP, "ada")
    archive(plan, "v0.1.0")
    first = archive_of(plan).read_bytes()
    archive(plan)
    assert archive_of(plan).read_bytes().startswith(first)
    assert text_of(plan).count(LINK) == 1
    powerplan.complete_task(plan.as_agent("bo"), "delta")
    powerplan.undo(plan)
    assert archive_of(plan).read_bytes() == first
    assert PAY + "### v0.1.2 — Ship\n- [x] Delta" in text_of(plan)


def test_undo_and_recover_after_a_write_from_an_older_read_lose_nothing(tmp_path):
    plan = plan_file(tmp_path, SHOP)
    archive(plan, "v0.1.0")
    older = text_of(plan)
    archive(plan)
    plan.path.write_bytes(older.encode())
    assert facts(plan)[1] == {"done": 3, "total": 6}
    powerplan.undo(plan)
    powerplan.recover(plan)
    assert PAY.encode() in plan.path.read_bytes() + archive_of(plan).read_bytes()


def test_the_same_chore_in_a_later_phase_counts_too(tmp_path):
    def phase(number, mark):
        return f"## Phase {number}\n### Checks\n- [{mark}] Run the tests\n"

    plan = plan_file(tmp_path, "# Tasks\n" + phase(1, "x"))
    archive(plan, "Phase 1")
    powerplan.append_prose(plan, phase(2, " "))
    assert facts(plan)[1:] == ({"done": 1, "total": 2}, True)


def test_a_task_in_both_files_counts_once_under_a_numbered_title(tmp_path):
    work = "## Task 1: A\n- [x] One\n## Task 2: B\n- [ ] Two\n"
    plan = plan_file(tmp_path, f"# Sprint 1\n{work}")
    archive(plan)
    plan.path.write_bytes(f"# Sprint 1\n{LINK}\n{work}".encode())
    assert facts(plan)[1] == {"done": 1, "total": 2}


def test_a_phase_goes_whole_or_not_at_all(tmp_path):
    first = "## Phase 1: A\n### Tests\n- [x] T001 One\n### Code\n- [x] T002 Two\n"
    second = "## Phase 2: B [needs: Phase 1]\n### Tests\n- [x] T003 Three\n### Code\n- [ ] T004 Four\n"
    plan = plan_file(tmp_path, "# Tasks\n\n" + first + second)
    archive(plan)
    assert text_of(plan) == f"# Tasks\n\n{LINK}\n\n{second}"
    assert facts(plan) == (["T004"], {"done": 3, "total": 4}, True)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("Epsilon", "Epsilon [excludes: gamma]", "exclude each other"),
        ("[ ] Never [status: dropped]", "[ ]* Maybe", "optional"),
        ("[status: dropped]\n", "[status: dropped]\n\n<!-- powerplan: any order -->\n", "setting"),
        ("Pay (COMPLETE)", "Pay (current)", "current"),
    ],
)
def test_what_the_plan_still_needs_stays(tmp_path, old, new, reason):
    result = archive(plan_file(tmp_path, SHOP.replace(old, new)))
    assert (result["archived"], [each["version"] for each in result["kept"]]) == (["v0.1.0"], ["v0.1.1"])
    assert reason in result["kept"][0]["reason"]


def test_a_file_in_the_way_or_a_missing_one_loses_nothing(tmp_path):
    plan = plan_file(tmp_path, SHOP)
    refusal(powerplan.NotReady, archive, plan, "v0.1.2")
    archive_of(plan).write_text("My own notes\n")
    refusal(powerplan.UnreadablePlan, archive, plan)
    assert archive_of(plan).read_text() == "My own notes\n"
    archive_of(plan).unlink()
    archive(plan, "v0.1.0")
    archive_of(plan).unlink()
    assert "bad_archive" in [each["code"] for each in powerplan.check_plan(plan)["issues"]]
    assert "delta" not in facts(plan)[0]
    refusal(powerplan.UnreadablePlan, archive, plan)


def test_an_edit_of_the_archive_is_noticed(tmp_path):
    plan = plan_file(tmp_path, SHOP)
    archive(plan)
    assert "delta" in facts(plan)[0]
    archive_of(plan).write_bytes(archive_of(plan).read_bytes().replace(b"[x] Alpha", b"[ ] Alpha"))
    assert "delta" not in facts(plan)[0]


KILLED = ROOT / "tests-integration" / "harness" / "killed_call.py"


@pytest.mark.parametrize("operation", ["archive", "undo"])
def test_a_kill_at_any_write_loses_and_doubles_nothing(tmp_path, operation):
    for nth in range(1, 50):
        (folder := tmp_path / str(nth)).mkdir()
        plan = plan_file(folder, SHOP, "ada")
        before = facts(plan)
        archive(plan, "v0.1.0")
        if operation == "undo":
            archive(plan)
        call = {"path": plan.location, "agent": "ada", "now": plan.clock(), "operation": operation}
        call |= {"arguments": {}, "nth": nth}
        status = run(sys.executable, KILLED, json.dumps(call), check=False).returncode
        assert facts(plan)[:2] == before[:2]
        # An undo that was made and not recorded looks like a write from an older read.
        assert {each["code"] for each in powerplan.check_plan(plan)["issues"]} <= {"missing_changes"}
        archive(plan)
        assert facts(plan) == before
        assert archive_of(plan).read_bytes().count(PAY.encode()) == 1
        if status == 0:
            break
    assert 3 < nth < 49


@pytest.fixture
def branches(tmp_path):
    """The main checkout's plan, and that of a worktree which has the old text."""
    (main := tmp_path / "main").mkdir()
    plan = plan_file(main, SHOP.replace("1.1 Epsilon", "Epsilon"))
    run(script("powerplan"), "install-merge-driver", cwd=git_project(main))
    git(main, "config", "user.name", "Test")
    git(main, "config", "user.email", "test@example.com")
    git(main, "worktree", "add", "-q", "../old")
    return plan, powerplan.PlanFile(tmp_path / "old", "bo")


def merge(plan, other, command="merge"):
    for each in (plan, other):
        git(each.path.parent, "add", "-A")
        git(each.path.parent, "commit", "-qm", "Work", "--allow-empty")
    git(plan.path.parent, command, "-q", git(other.path.parent, "rev-parse", "HEAD").strip())


@pytest.mark.parametrize("way", [1, -1])
def test_it_merges_with_a_branch_that_has_the_old_text(branches, way):
    plan, old = branches
    run(script("powerplan"), "archive", cwd=plan.path.parent)
    never = old.read().ids[3]
    powerplan.add_task(old, "v0.1.2", f"Zeta [id: zeta] [needs: gamma, {old.read().ids[1]}]")
    powerplan.complete_task(old, "delta")
    merge(*branches[::way])
    merged = branches[::way][0]
    assert "Alpha" not in text_of(merged)
    assert ("zeta" in facts(merged)[0], *facts(merged)[1:]) == (True, {"done": 4, "total": 7}, True)
    assert never in archived(merged)


def test_an_iteration_that_the_branch_changed_comes_back(branches):
    plan, old = branches
    archive(plan)
    powerplan.add_task(old, "v0.1.0", "Late [id: late]")
    merge(plan, old)
    assert ("Alpha" in text_of(plan), "Gamma" in text_of(plan)) == (True, False)
    assert facts(plan)[1:] == ({"done": 3, "total": 7}, True)
    powerplan.complete_task(plan, "late")
    archive(plan)
    assert facts(plan)[1:] == ({"done": 4, "total": 7}, True)


@pytest.mark.parametrize("command", ["merge", "rebase"])
@pytest.mark.parametrize("way", [1, -1])
def test_an_iteration_that_one_side_finished_and_archived_merges_with_an_edit(branches, way, command):
    plan, old = branches
    powerplan.complete_task(plan, tasks=plan.read().ids[-2:])
    archive(plan, "v0.1.2")
    powerplan.add_task(old, "v0.1.2", "Late [id: late]")
    powerplan.update_task(old, "delta", "Delta, reworded")
    merge(*branches[::way], command)
    merged = branches[::way][0]
    assert "- [x] Delta, reworded" in text_of(merged)
    assert facts(merged) == (["late"], {"done": 5, "total": 7}, True)


@pytest.mark.parametrize("other_label", ["from the start", "added later"])
def test_a_task_that_comes_back_under_another_id_counts_once(tmp_path, other_label):
    plan = plan_file(tmp_path, SHOP if other_label == "from the start" else SHOP.replace("1.1 Eps", "Eps"))
    archive(plan, "v0.1.0")
    label = "" if other_label == "from the start" else "1.1 "
    plan.path.write_bytes(f"{TOP}{LINK}\n\n{CART}{PAY}{SHIP.replace('1.1 Eps', label + 'Eps')}".encode())
    assert facts(plan)[1:] == ({"done": 3, "total": 6}, True)
    powerplan.update_task(plan, "alpha", "Alpha, reworded")
    assert facts(plan)[1:] == ({"done": 3, "total": 6}, True)
    archive(plan)
    assert facts(plan)[1:] == ({"done": 3, "total": 6}, True)


def test_two_branches_may_both_archive(branches):
    plan, old = branches
    archive(plan, "v0.1.0")
    archive(old)
    merge(plan, old)
    assert (text_of(plan).count(LINK), archive_of(plan).read_text("utf-8").count("Alpha")) == (1, 1)
    assert facts(plan)[1:] == ({"done": 3, "total": 6}, True)


def test_a_task_that_was_finished_and_archived_on_a_branch_is_not_offered_again(branches):
    plan, other = branches
    powerplan.complete_task(other, tasks=other.read().ids[-2:])
    assert archive(other, "v0.1.2")["task_count"] == 2
    assert facts(plan)[0] == []


@pytest.mark.parametrize("archives_too", [False, True])
def test_it_survives_a_landing_from_the_old_text(branches, archives_too):
    plan, old = branches
    run(script("powerplan"), "uninstall-merge-driver", cwd=plan.path.parent)
    powerplan.claim_task(old, "delta")
    if archives_too:
        archive(old, "v0.1.1")
    archive(plan)
    git(plan.path.parent, "add", "-A")
    git(plan.path.parent, "commit", "-qm", "Archive")
    (old.path.parent / "work.txt").write_text("done")
    powerplan.land_task(old, "delta", "Work")
    assert ("Alpha" in text_of(plan), git(plan.path.parent, "status", "--porcelain")) == (False, "")
    assert facts(plan)[1:] == ({"done": 4, "total": 6}, True)


def test_a_task_that_was_finished_and_archived_on_a_branch_lands(branches):
    plan, other = branches
    powerplan.complete_task(other, tasks=other.read().ids[-2:])
    archive(other, "v0.1.2")
    merge(plan, other)
    powerplan.next_task(plan)
    assert "delta" in [event.task for event in plan.store(plan.state()).history() if event.kind == "landed"]


def test_a_landing_merges_an_edit_with_what_the_trunk_has_archived(branches):
    plan, old = branches
    run(script("powerplan"), "uninstall-merge-driver", cwd=plan.path.parent)
    powerplan.add_task(old, "v0.1.2", "Late [id: late]")
    powerplan.claim_task(old, "late")
    powerplan.complete_task(plan, tasks=plan.read().ids[-2:])
    archive(plan, "v0.1.2")
    git(plan.path.parent, "add", "-A")
    git(plan.path.parent, "commit", "-qm", "Archive")
    (old.path.parent / "work.txt").write_text("done")
    powerplan.land_task(old, "late", "Work")
    assert facts(plan)[1:] == ({"done": 6, "total": 7}, True)


def test_a_large_archive_is_undone_among_later_edits(tmp_path):
    text = SHOP.replace("a note", "a long note " * 20_000)
    plan = plan_file(tmp_path, text, "ada")
    archive(plan)
    powerplan.complete_task(plan.as_agent("bo"), "delta")
    powerplan.undo(plan)
    assert text_of(plan).startswith(text[: text.index("- [ ] Delta")] + "- [x] Delta")
    assert not archive_of(plan).exists()
