"""Each task is done once, whatever git does."""

import json
import os
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import powerplan
from harness.programs import git, git_project, run, script
from plan_testing import Clock, ids, iteration, plan_file, refusal, text_of, texts
from powerplan import Claimed, InvalidArgument, NotReady, Stale

PLAN = iteration("- [ ] Api [id: api]", "- [ ] Docs [id: docs]", "- [ ] Ship [id: ship] [needs: api]")


class Tree:
    def __init__(self, folder, agent, clock=None):
        self.folder = folder
        self.plan = powerplan.PlanFile(folder, agent, powerplan.Session(clock) if clock else None)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def finish(self, task, commit=True):
        powerplan.complete_task(self.plan, task)
        if commit:
            self.git("commit", "-qam", task)

    def edit(self, old, new):
        assert old in text_of(self.plan)
        self.plan.path.write_bytes(text_of(self.plan).replace(old, new).encode())

    def ready(self):
        return ids(powerplan.next_task(self.plan)["ready"])

    def why(self, id):
        return next(row["reason"] for row in powerplan.next_task(self.plan)["waiting"] if row["id"] == id)


def project(tmp_path, text=PLAN):
    main = tmp_path / "main"
    main.mkdir()
    plan_file(main, text)
    (main / "code.txt").write_text("1\n")
    git(git_project(main), "branch", "-M", "main")
    powerplan.install_driver(main / "PLAN.md", [sys.executable, "-m"])
    return main


@pytest.fixture
def team(tmp_path):
    main = project(tmp_path)
    for name in ("ada", "bo"):
        git(main, "worktree", "add", "-q", "-b", name, tmp_path / name)
    return Tree(main, "lead"), Tree(tmp_path / "ada", "ada"), Tree(tmp_path / "bo", "bo")


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize(
    ("committed", "command"),
    [
        (True, "switch -qc next main"),
        (True, "reset -q --hard main"),
        (True, "checkout -q --detach main"),
        (False, "stash -q"),
        (False, "checkout -q PLAN.md"),
    ],
)
def test_a_finished_task_stays_finished_when_git_takes_the_tick_away(team, committed, command, signed):
    lead, ada, bo = team
    ada.plan = ada.plan.as_agent("ada" if signed else None)
    ada.finish("api", committed)
    ada.git(*command.split())
    assert lead.ready() == ada.ready() == bo.ready() == ["docs"]
    assert "reopen_task" in ada.why("api")
    assert powerplan.check_plan(ada.plan)["ok"]
    powerplan.reopen_task(bo.plan, "api")
    assert "api" in ada.ready()


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("way", ["revert", "by hand", "by hand and committed", "reopen_task"])
def test_taking_back_a_merged_tick_offers_the_task_again_everywhere(team, way, signed):
    lead, ada, bo = team
    ada.plan = ada.plan.as_agent("ada" if signed else None)
    ada.finish("api")
    lead.git("merge", "-q", "ada")
    if way == "revert":
        lead.git("revert", "--no-edit", "HEAD")
    elif way == "reopen_task":
        powerplan.reopen_task(lead.plan, "api")
    else:
        lead.edit("[x] Api", "[ ] Api")
    if way.endswith("committed"):
        lead.git("commit", "-qam", "Not done")
    assert lead.ready() == bo.ready() == ada.ready() == ["api", "docs"]
    bo.finish("api")
    assert lead.ready() == ["docs"]


@pytest.mark.parametrize("failed", [True, False])
def test_merging_the_old_outcome_does_not_undo_a_reopening(team, failed):
    lead, ada, _ = team
    powerplan.release_task(ada.plan, "api", failed=True) if failed else ada.finish("api", commit=False)
    ada.git("commit", "-qam", "Api")
    powerplan.reopen_task(lead.plan.as_agent(None), "api")
    lead.git("merge", "-q", "ada")
    assert lead.ready() == ["api", "docs"]
    powerplan.claim_task(lead.plan)
    lead.finish("api")
    assert lead.ready() == ["docs", "ship"]


def test_a_tick_that_is_made_anew_ends_a_reopening(team):
    lead, _, _ = team
    lead.finish("api")
    powerplan.reopen_task(lead.plan, "api")
    lead.git("commit", "-qam", "Reopen")
    lead.edit("[ ] Api", "[x] Api")
    lead.git("commit", "-qam", "Done by hand")
    assert lead.ready() == ["docs", "ship"]


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("way", ["reopen_task", "undo", "by hand", "after a failure", "from afar too"])
def test_a_tick_by_hand_after_a_reopening_counts_in_every_checkout(team, way, committed):
    lead, ada, bo = team
    powerplan.release_task(ada.plan, "api", failed=True) if "failure" in way else ada.finish("api", False)
    if way == "from afar too":
        powerplan.reopen_task(lead.plan, "api")
    if way == "by hand":
        ada.edit("[x] Api", "[ ] Api")
    else:
        powerplan.undo(ada.plan) if way == "undo" else powerplan.reopen_task(ada.plan, "api")
    assert "api" in ada.ready()
    ada.edit("[ ] Api", "[x] Api")
    if committed:
        ada.git("commit", "-qam", "Done after all")
    assert bo.ready() == ["docs"]


@pytest.mark.parametrize("trunk_is_checked_out", [True, False])
@pytest.mark.parametrize("noticed", [True, False])
def test_reverting_a_revert_finishes_the_task_again(team, noticed, trunk_is_checked_out):
    lead, ada, bo = team
    ada.finish("api")
    lead.git("merge", "-q", "--no-ff", "--no-edit", "ada")
    lead.git("revert", "--no-edit", "-m1", "HEAD")
    if noticed:
        assert "api" in bo.ready()
    lead.git("revert", "--no-edit", "HEAD")
    if not trunk_is_checked_out:
        lead.git("switch", "-qc", "elsewhere", "bo")
    assert bo.ready() == ["docs"]
    assert ada.ready() == ["docs", "ship"]


@pytest.mark.parametrize("way", ["committed", "staged", "plain mv", "twice", "in a worktree"])
def test_a_moved_plan_keeps_its_record(team, way):
    lead, ada, bo = team
    mover = bo if way == "in a worktree" else lead
    powerplan.claim_task(ada.plan, "api")
    ada.finish("docs")
    path = "PLAN.md"
    for new in ("between.md", "roadmap.md") if way == "twice" else ("roadmap.md",):
        (mover.folder / path).rename(mover.folder / new) if way == "plain mv" else mover.git("mv", path, new)
        path = new
        if way not in ("staged", "plain mv"):
            mover.git("commit", "-qm", "Move")
    moved = powerplan.PlanFile(mover.folder / path, "cy")
    assert powerplan.claim_task(moved)["task"] is None
    powerplan.release_task(ada.plan, "api")
    assert powerplan.claim_task(moved)["task"]["id"] == "api"


@pytest.mark.parametrize("names", [["roadmap.md"], ["between.md", "roadmap.md"]])
def test_a_record_that_begins_after_a_move_serves_a_worktree_that_missed_it(team, names):
    lead, ada, _ = team
    for old, new in pairwise(["PLAN.md", *names]):
        lead.git("mv", old, new)
        lead.git("commit", "-qm", "Move")
    moved = powerplan.PlanFile(lead.folder / "roadmap.md", "lead")
    powerplan.claim_task(moved, "api")
    ada.finish("docs")
    assert powerplan.claim_task(moved.as_agent("cy"))["task"] is None


def test_what_a_conflict_leaves_at_the_old_path_does_not_split_the_record(team):
    lead, ada, bo = team
    powerplan.claim_task(bo.plan, "api")
    lead.git("mv", "PLAN.md", "roadmap.md")
    lead.git("commit", "-qm", "Move")
    ada.finish("docs")
    merge = (
        "-c",
        "user.name=ada",
        "-c",
        "user.email=ada@example.invalid",
        "merge",
        "-Xno-renames",
        "-srecursive",
    )
    run("git", *merge, "main", cwd=ada.folder, check=False)
    assert ada.plan.path.exists()
    assert powerplan.claim_task(powerplan.PlanFile(ada.folder / "roadmap.md", "ada"))["task"] is None


@pytest.mark.parametrize("way", ["copied", "another in its place"])
def test_a_plan_that_only_looks_moved_has_its_own_record(team, way):
    lead, ada, _ = team
    powerplan.claim_task(ada.plan, "api")
    text = PLAN
    if way == "another in its place":
        lead.git("rm", "-q", "PLAN.md")
        text = "# Next\n\n## Work\n- [ ] Api [id: api]\n- [ ] Wholly different work\n"
    (lead.folder / "other.md").write_text(text, "utf-8")
    other = powerplan.PlanFile(lead.folder / "other.md")
    assert "api" in ids(powerplan.next_task(other)["ready"])


def test_reading_and_observing_write_nothing(team):
    clock = Clock()
    ada = Tree(team[1].folder, "ada", clock)
    powerplan.claim_task(ada.plan, "api")
    ada.edit("[ ] Api", "[x] Api")
    clock.now += 600
    state = Path(ada.plan.state().path)
    before = {path: path.read_bytes() for path in state.iterdir()}
    ada.plan.read()
    assert ada.plan.observe().news == []
    assert [event.kind for event in ada.plan.catch_up(ada.plan.state()).news] == ["finished"]
    assert {path: path.read_bytes() for path in state.iterdir()} == before


def test_each_tick_by_hand_in_another_checkout_can_be_reopened_from_here(team):
    lead, ada, _ = team
    powerplan.update_task(ada.plan.as_agent(None), "docs", "Manual")
    for _ in range(2):
        ada.edit("[ ] Api", "[x] Api")
        assert lead.ready() == ["docs"]
        powerplan.reopen_task(lead.plan, "api")
        assert lead.ready() == ["api", "docs"]
        ada.edit("[x] Api", "[ ] Api")
        assert "api" in ada.ready()


def test_committing_a_tick_that_was_reopened_from_afar_finishes_nothing(team):
    lead, ada, _ = team
    powerplan.complete_task(ada.plan.as_agent(None), "api")
    powerplan.reopen_task(lead.plan, "api")
    ada.git("commit", "-qam", "Api")
    assert lead.ready() == ["api", "docs"]


def test_a_landing_does_not_take_a_stashed_tick_on_the_trunk_for_a_reopening(team):
    lead, ada, bo = team
    for key in ("user.name", "user.email"):
        lead.git("config", key, "ada@example.invalid")
    powerplan.complete_task(lead.plan.as_agent(None), "docs")
    lead.git("stash", "-q")
    powerplan.land_task(ada.plan, "api")
    assert bo.ready() == []


def test_a_committed_tick_by_hand_outlasts_a_switch(team):
    _, ada, bo = team
    ada.edit("[ ] Api", "[x] Api")
    ada.git("commit", "-qam", "Api")
    assert bo.ready() == ["docs"]
    ada.git("switch", "-qc", "next", "main")
    assert bo.ready() == ["docs"]


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        lambda plan: powerplan.remove_task(plan, "docs"),
        lambda plan: powerplan.defer_task(plan, "docs"),
        lambda plan: powerplan.update_task(plan, "docs", "[status: dropped]"),
        lambda plan: powerplan.update_task(plan, "docs", "[needs: ship]"),
    ],
)
def test_a_stale_copy_is_judged_as_the_trunk_has_it(team, change, committed):
    lead, ada, _ = team
    change(lead.plan)
    if committed:
        lead.git("commit", "-qam", "Replan")
        lead.git("switch", "-qc", "elsewhere")
    assert ada.ready() == ["api"]
    assert "behind" in powerplan.claim_task(ada.plan)["warning"]
    refusal(NotReady, powerplan.claim_task, ada.plan, "docs", force=True)


def test_tasks_that_were_added_apart_are_two(team):
    _, ada, bo = team
    for tree, text in ((ada, "T004 Write tests"), (bo, "T004 Write tests for the queue")):
        powerplan.add_task(tree.plan, "v0.1.0", text)
    powerplan.claim_task(ada.plan, "T004")
    ada.finish("T004")
    assert powerplan.claim_task(bo.plan, "T004")["task"]


def test_a_chore_that_comes_round_again_is_new_work(tmp_path):
    plan = plan_file(tmp_path, iteration("- [ ] Tidy"))
    powerplan.complete_task(plan, "Tidy")
    powerplan.remove_task(plan, "Tidy")
    powerplan.add_task(plan, "v0.1.0", "Tidy")
    assert texts(powerplan.next_task(plan)["ready"]) == ["Tidy"]


def test_a_claim_lasts_while_its_worktree_changes_and_then_tells_the_next_agent(team):
    clock = Clock()
    _, ada, bo = (Tree(each.folder, each.plan.agent, clock) for each in team)
    powerplan.claim_task(ada.plan, "api")
    (ada.folder / "code.txt").write_text("half\n")
    clock.now += 50 * 60
    os.utime(ada.folder / "code.txt", (clock.now, clock.now))
    clock.now += 50 * 60
    assert bo.ready() == ["docs"]
    clock.now += 20 * 60
    assert bo.ready() == ["docs", "api"]
    lapsed = powerplan.claim_task(bo.plan, "api")["task"]["lapsed"]
    assert (
        lapsed
        == f"ada had it in {ada.folder} on the branch ada and let the claim lapse, having changed code.txt."
    )


def test_the_same_checkout_under_another_path_keeps_its_claims_and_undo(tmp_path):
    main = project(tmp_path)
    ada = powerplan.PlanFile(main, "ada")
    powerplan.claim_task(ada, "api")
    powerplan.complete_task(ada, "docs")
    moved = powerplan.PlanFile(main.rename(tmp_path / "workspace"), "bo")
    refusal(Claimed, powerplan.claim_task, moved, "api")
    powerplan.undo(moved.as_agent("ada"))
    assert text_of(moved) == PLAN


@pytest.mark.parametrize("layout", ["separate", "submodule", "jj"])
def test_every_layout_shares_claims_and_ticks_by_hand(tmp_path, layout):
    first, second = project(tmp_path), tmp_path / "second"
    if layout == "jj":
        run("jj", "git", "init", "--colocate", cwd=first)
        run("jj", "workspace", "add", second, cwd=first)
    else:
        if layout == "separate":
            git(tmp_path, "clone", "-q", "--separate-git-dir", "apart.git", first, "clone")
        else:
            git(tmp_path, "init", "-q")
            git(tmp_path, "-c", "protocol.file.allow=always", "submodule", "add", "-q", first, "clone")
        git(first := tmp_path / "clone", "worktree", "add", "-q", "-b", "bo", second)
    ada, bo = Tree(first, "ada"), Tree(second, "bo")
    powerplan.claim_task(ada.plan, "api")
    ada.edit("[ ] Docs", "[x] Docs")
    assert bo.ready() == []


def test_whoever_begins_a_tasks_steps_gets_the_rest_until_a_release_or_a_lapse(tmp_path):
    clock = Clock()
    ada = plan_file(tmp_path, "### Task 1\n" + "".join(f"- [ ] {each}\n" for each in "ABCD"), "ada", clock)
    bo = ada.as_agent("bo")

    def step(agent):
        task = powerplan.claim_task(agent)["task"]
        return task and powerplan.complete_task(agent, task["id"]) and task["text"]

    assert [step(ada), step(bo), step(ada)] == ["A", None, "B"]
    powerplan.release_task(ada, "B")
    assert [step(bo), step(ada)] == ["C", None]
    clock.now += 61 * 60
    assert step(ada) == "D"


@pytest.mark.parametrize("dismiss", [True, False])
def test_a_write_from_an_older_read_is_reported_until_it_is_recovered(team, dismiss):
    lead, _, _ = team
    lead.finish("api", commit=False)
    powerplan.add_task(lead.plan, "v0.1.0", "Fix the leak")
    lead.plan.path.write_bytes((PLAN + "- [ ] Tidy the footer\n").encode())
    assert [each["code"] for each in powerplan.check_plan(lead.plan)["issues"]] == ["missing_changes"]
    assert "recover" in lead.why("api")
    assert "2 change(s) are missing" in powerplan.complete_task(lead.plan, "docs")["warning"]
    assert len(powerplan.recover(lead.plan, dismiss)["changes"]) == 2
    assert powerplan.check_plan(lead.plan)["ok"]
    tasks = {task.words: task.done for task in lead.plan.read().tasks}
    back = {} if dismiss else {"Fix the leak": False}
    assert tasks == {"Api": not dismiss, "Docs": True, "Ship": False, "Tidy the footer": False, **back}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[ ] Fix the token leak", "[x] Fix the token leak"),
        ("Fix the token leak", "Fix the token leak in logout"),
        ("- [ ] Earlier [agent: ada]\n", ""),
        ("### v0.1.0", "Typed.\n\n### v0.1.0"),
    ],
)
def test_an_ordinary_edit_by_hand_is_no_loss(tmp_path, old, new):
    plan_file(tmp_path, PLAN)
    ada = Tree(tmp_path, "ada")
    for text in ("Earlier", "Fix the token leak"):
        powerplan.add_task(ada.plan, "v0.1.0", text)
    ada.edit(old, new)
    assert powerplan.check_plan(ada.plan)["ok"]


def test_undo_after_git_has_brought_a_task_back_does_not_double_it(team):
    lead, _, _ = team
    powerplan.remove_task(lead.plan, "docs")
    lead.git("checkout", "PLAN.md")
    assert "already" in powerplan.undo(lead.plan)["message"]
    assert text_of(lead.plan) == PLAN


def test_an_index_means_what_was_shown_to_that_agent(tmp_path):
    ada = plan_file(tmp_path, PLAN, "ada")
    powerplan.get_iteration(ada, "v0.1.0")
    run(script("powerplan"), "get-iteration", "v0.1.0", "--agent", "cy", cwd=tmp_path)
    powerplan.remove_task(ada.as_agent("bo"), "docs")
    powerplan.get_iteration(ada.as_agent("bo"), "v0.1.0")
    refusal(Stale, powerplan.remove_task, ada, version="v0.1.0", index=2)
    command = ("remove-task", "--version", "v0.1.0", "--index", "2", "--agent", "cy", "--json")
    assert (
        json.loads(run(script("powerplan"), *command, cwd=tmp_path, check=False).stdout)["error_type"]
        == "Stale"
    )


def test_text_and_changes_together_are_refused(tmp_path):
    changes = [powerplan.TaskChange("New", "api")]
    refusal(
        InvalidArgument, powerplan.update_task, plan_file(tmp_path, PLAN), "docs", "Other", changes=changes
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda plan: powerplan.move_task(plan, "Rate limit", "v0.2.0"),
        lambda plan: powerplan.update_task(plan, "Rate limit", "Rate limit by address"),
    ],
)
def test_after_a_squash_a_task_stays_one(team, change):
    lead, ada, _ = team
    powerplan.add_task(ada.plan, "v0.1.0", "Rate limit")
    ada.git("commit", "-qam", "Add")
    lead.git("merge", "-q", "--squash", "ada")
    powerplan.create_iteration(lead.plan, "v0.2.0", "Later")
    change(lead.plan)
    lead.git("commit", "-qam", "Squash")
    ada.finish("Rate limit")
    ada.git("merge", "--no-edit", "main")
    (ours,), (theirs,) = ([t for t in each.plan.read().tasks if "Rate" in t.words] for each in (ada, lead))
    assert (ours.done, ours.words, ours.section.id) == (True, theirs.words, theirs.section.id)


def test_the_drivers_conflicts_follow_gits_style_and_can_be_settled_for_one_side(team):
    lead, ada, _ = team
    for tree, words in ((lead, "Plough"), (ada, "Fork over")):
        powerplan.update_task(tree.plan, "docs", words)
        tree.git("commit", "-qam", words)
    lead.git("config", "user.name", "lead")
    lead.git("config", "user.email", "lead@example.org")
    merge = run(
        "git", "-c", "merge.conflictStyle=diff3", "merge", "-Xtheirs", "ada", cwd=lead.folder, check=False
    )
    assert "powerplan.prefer=theirs" in merge.stderr
    assert "||||||| base\n- [ ] Docs [id: docs]\n=======" in text_of(lead.plan)
    assert "install-merge-driver" not in powerplan.check_plan(lead.plan)["issues"][0]["fix"]
    lead.git("merge", "--abort")
    lead.git("-c", "powerplan.prefer=theirs", "merge", "--no-edit", "ada")
    assert lead.plan.read().by_id["docs"].words == "Fork over"


def test_the_driver_covers_a_pattern_and_doctor_misses_it_among_worktrees(team):
    main = team[0].folder

    def command(*arguments):
        return run(script("powerplan"), *arguments, cwd=main, check=False)

    assert command("install-merge-driver", "--plan", "specs/*/tasks.md").returncode == 1
    (main / "specs" / "001").mkdir(parents=True)
    (main / "specs" / "001" / "tasks.md").write_text("- [ ] T001 a\n")
    assert command("install-merge-driver", "--plan", "specs/*/tasks.md").returncode == 0
    assert git(main, "check-attr", "merge", "specs/001/tasks.md").endswith("powerplan\n")
    command("uninstall-merge-driver")
    assert "install-merge-driver" in command("doctor").stdout


@pytest.mark.parametrize(
    ("ours", "conflicts"),
    [("T004 Rate limit logins", 0), ("T004 Rate limit all logins", 1), ("Cap [id: T004]", 1)],
)
def test_after_a_squash_a_labelled_task_is_not_doubled_unasked(ours, conflicts):
    base = iteration("- [ ] T001 Stays", "- [ ] T002 Goes")
    sides = (iteration("- [ ] T001 Stays", f"- [ ] {ours}"), base + "- [x] T004 Rate limit logins\n")
    merged = powerplan.merge_plans(*(each.encode() for each in (base, *sides)))
    assert (merged.conflicts, merged.data.count(b"- [x]")) == (conflicts, 1 + conflicts)


def test_a_revert_that_was_noticed_elsewhere_does_not_reopen_the_second_finish(team):
    lead, ada, bo = team
    lead.finish("api")
    lead.git("revert", "--no-edit", "HEAD")
    assert "api" in bo.ready()
    bo.finish("api")
    assert lead.ready() == ada.ready() == ["docs"]


def test_a_second_finish_over_the_old_tick_outlasts_a_merge_of_the_reopening(team):
    lead, ada, _ = team
    lead.finish("api")
    ada.git("merge", "-q", "main")
    powerplan.reopen_task(lead.plan, "api")
    lead.git("commit", "-qam", "Reopen")
    ada.finish("api")
    lead.git("merge", "--no-edit", "ada")
    assert lead.ready() == ["docs", "ship"]


def test_a_failure_after_a_reopening_holds_up_dependants_where_the_old_tick_is(team):
    lead, ada, bo = team
    ada.finish("api")
    powerplan.reopen_task(lead.plan, "api")
    powerplan.release_task(bo.plan, "api", failed=True)
    assert ada.ready() == bo.ready() == ["docs"]


def test_a_reopened_task_that_the_trunk_removes_is_not_offered_where_its_old_tick_is(team):
    lead, ada, _ = team
    ada.finish("docs")
    powerplan.reopen_task(lead.plan, "docs")
    powerplan.remove_task(lead.plan, "docs")
    assert ada.ready() == ["api"]


def test_a_tick_by_hand_on_the_trunk_that_was_reopened_elsewhere_does_not_count_twice(team):
    lead, ada, bo = team
    lead.finish("api", commit=False)
    powerplan.undo(lead.plan)
    lead.edit("[ ] Api", "[x] Api")
    lead.git("commit", "-qam", "By hand")
    assert ada.ready() == ["docs"]
    powerplan.reopen_task(bo.plan, "api")
    assert lead.ready() == ["api", "docs"]


def test_a_squash_of_a_tick_by_hand_does_not_undo_a_later_reopening(team):
    lead, ada, bo = team
    powerplan.claim_task(lead.plan, "docs")
    ada.finish("api", commit=False)
    powerplan.undo(ada.plan)
    ada.edit("[ ] Api", "[x] Api")
    ada.ready()
    ada.git("commit", "-qam", "By hand")
    lead.git("merge", "-q", "--squash", "ada")
    lead.git("commit", "-qm", "Squash")
    powerplan.reopen_task(ada.plan, "api")
    assert lead.ready() == bo.ready() == ["api"]


def test_a_revert_counts_after_the_trunk_has_reworded_the_task(team):
    lead, ada, _ = team
    ada.finish("api")
    powerplan.update_task(lead.plan, "api", "Serve requests")
    lead.git("commit", "-qam", "Reword")
    lead.git("merge", "--no-edit", "ada")
    lead.git("revert", "--no-edit", "-m1", "HEAD")
    assert ada.ready() == ["api", "docs"]


@pytest.mark.parametrize("asker", ["lead", "bo", "newcomer"])
@pytest.mark.parametrize("way", ["--no-ff", "--squash"])
@pytest.mark.parametrize("is_finished", [False, True])
def test_a_branchs_task_stays_taken_when_it_is_merged_and_reworded_by_hand(team, is_finished, way, asker):
    lead, ada, bo = team
    powerplan.add_task(ada.plan, "v0.1.0", "Drop the old users")
    ada.git("commit", "-qam", "Add")
    (powerplan.complete_task if is_finished else powerplan.claim_task)(ada.plan, "Drop the old users")
    assert lead.ready() == bo.ready() == ["api", "docs"]
    lead.git("merge", "-q", "--no-commit", way, "ada")
    lead.git("commit", "-qm", "Merge")
    lead.edit("the old users", "the old users too")
    lead.git("commit", "-qam", "Reword")
    bo.git("merge", "-q", "main")
    lead.git("worktree", "add", "-q", "../cy")
    trees = {"lead": lead, "bo": bo, "newcomer": Tree(lead.folder.parent / "cy", "cy")}
    assert trees[asker].ready() == ["api", "docs"]


def test_a_task_that_the_trunk_removes_after_a_squash_is_not_offered(team):
    lead, ada, _ = team
    powerplan.add_task(ada.plan, "v0.1.0", "Drop the users")
    ada.git("commit", "-qam", "Add")
    lead.git("merge", "-q", "--squash", "ada")
    lead.git("commit", "-qm", "Squash")
    powerplan.remove_task(lead.plan, "Drop the users")
    powerplan.add_task(ada.plan, "v0.1.0", "Keep them [id: keep]")
    assert ada.ready() == ["api", "docs", "keep"]


def test_a_write_from_an_older_read_is_noticed_although_it_was_committed(team):
    lead, _, _ = team
    powerplan.add_task(lead.plan, "v0.1.0", "Fix the leak")
    lead.plan.path.write_bytes((PLAN + "- [ ] Tidy the footer\n").encode())
    lead.git("commit", "-qam", "Footer")
    assert powerplan.recover(lead.plan)["changes"] == ["add_task (Fix the leak)"]


def test_committing_a_reported_loss_reopens_nothing(team):
    lead, ada, _ = team
    lead.finish("api")
    lead.plan.path.write_bytes((PLAN + "- [ ] Tidy [id: tidy]\n").encode())
    assert "recover" in lead.why("api")
    lead.git("commit", "-qam", "Tidy")
    assert (ada.ready(), lead.ready()) == (["docs"], ["docs", "tidy"])


def test_a_merged_tick_keeps_a_signature_that_its_line_had_before():
    lines = ("- [ ] Api [agent: ada]", "- [ ] Api [agent: lead]", "- [x] Api [agent: ada]")
    assert powerplan.merge_plans(*(iteration(each).encode() for each in lines)).data.decode() == iteration(
        lines[2]
    )


@pytest.mark.parametrize("command", ["rm -q PLAN.md", "mv PLAN.md DONE.md"])
@pytest.mark.parametrize("is_checked_out", [True, False])
def test_a_plan_that_the_trunk_has_deleted_offers_nothing(team, command, is_checked_out):
    lead, ada, _ = team
    lead.git(*command.split())
    lead.git("commit", "-qm", "Give it up")
    if not is_checked_out:
        lead.git("switch", "-qc", "elsewhere")
    assert ada.ready() == []
    assert "removed on main" in ada.why("api")


def test_a_plan_that_the_trunk_never_had_is_not_taken_for_deleted(team):
    _, ada, _ = team
    (ada.folder / "feature").mkdir()
    other = plan_file(ada.folder / "feature", PLAN)
    ada.git("add", "feature")
    ada.git("commit", "-qm", "Plan")
    assert ids(powerplan.next_task(other)["ready"]) == ["api", "docs"]


@pytest.mark.parametrize("first_call", ["main", "worktree"])
def test_claims_and_undo_outlast_git_init(tmp_path, first_call):
    main = tmp_path / "main"
    main.mkdir()
    ada = plan_file(main, PLAN, "ada")
    powerplan.claim_task(ada, "api")
    powerplan.add_to_backlog(ada, "An idea")
    git(git_project(main), "worktree", "add", "-q", tmp_path / "worktree")
    bo = powerplan.PlanFile(tmp_path / first_call, "bo")
    assert powerplan.claim_task(bo)["task"]["id"] == "docs"
    assert powerplan.next_task(ada)["you_hold"] == ["api"]
    powerplan.undo(ada)
    assert text_of(ada) == PLAN
    assert not (main / ".powerplan").exists()


def test_a_state_that_came_with_the_repository_is_not_taken_over(tmp_path):
    powerplan.claim_task(plan_file(tmp_path, PLAN, "ada"), "api")
    git(git_project(tmp_path), "add", "--force", ".powerplan")
    assert powerplan.claim_task(powerplan.PlanFile(tmp_path, "bo"))["task"]["id"] == "api"
    assert git(tmp_path, "ls-files", "--deleted") == ""


@pytest.mark.parametrize("is_holders", [True, False])
def test_an_unsigned_old_tick_that_a_squash_brings_finishes_nobodys_claim(team, is_holders):
    lead, ada, bo = team
    powerplan.complete_task(ada.plan.as_agent(None), "api")
    ada.git("commit", "-qam", "Api")
    powerplan.reopen_task(lead.plan.as_agent(None), "api")
    powerplan.claim_task(bo.plan, "api")
    if is_holders:
        bo.edit("[ ] Api", "[x] Api")
        bo.git("commit", "-qam", "Done again")
    else:
        lead.git("merge", "-q", "--squash", "ada")
        lead.git("commit", "-qm", "Api, squashed")
        bo.git("merge", "-q", "main")
    assert list(powerplan.next_task(bo.plan).get("you_hold", [])) == ([] if is_holders else ["api"])
    assert ("ship" in bo.ready()) == is_holders


@pytest.mark.parametrize(
    "damage", [b"[" * 100_000, b'[1, null, null, null, [[1]], false, [], "x"]\n', b"\0" * 99]
)
def test_a_damaged_copy_of_the_plan_in_the_state_costs_no_claim_and_no_finish(team, damage):
    _, ada, bo = team
    powerplan.claim_task(ada.plan, "docs")
    ada.finish("api")
    assert bo.ready() == []
    for file in Path(ada.plan.state().path).glob("seen-*"):
        file.write_bytes(damage)
    assert (ada.ready(), bo.ready()) == (["ship"], [])


def test_damage_in_a_state_of_format_1_costs_only_what_is_damaged(tmp_path):
    plan = plan_file(tmp_path, PLAN, "bo")
    trace = {"id": "docs", "words": "Docs", "namesakes": [], "above": "api", "below": "ship"}
    times = {"since": plan.clock(), "until": plan.clock() + 600, "seconds": 600}
    claim = {"id": "docs", "agent": "ada", "copy": plan.location, "trace": trace, **times}
    state = Path(plan.state().path)
    state.mkdir(parents=True)
    (state / "format").write_text("1\n")
    (state / "claims.json").write_text(json.dumps([{"until": None}, claim]))
    (state / "journal.jsonl").write_text('{"key": "a", "operation": "complete_task", "tasks": [{}]}\n')
    assert ids(powerplan.next_task(plan)["ready"]) == ["api"]


def test_what_the_first_line_of_a_plan_sets_aside_is_offered_only_by_name(tmp_path):
    plan = plan_file(tmp_path, "## Deferred\n- [ ] Later [id: later]\n\n## Work\n- [ ] Now [id: now]\n")
    assert ids(powerplan.next_task(plan, "all")["ready"]) == ["now"]
    assert ids(powerplan.next_task(plan, "Deferred")["ready"]) == ["later"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no groups' bits")
@pytest.mark.parametrize("shared", ["group", "umask"])
def test_the_state_is_as_open_to_the_group_as_the_git_folder_is(tmp_path, shared):
    umask = os.umask(0o022)
    try:
        git(tmp_path, "init", "-q", f"--shared={shared}")
        plan = plan_file(tmp_path, PLAN, "ada")
        powerplan.complete_task(plan, powerplan.claim_task(plan)["task"]["id"])
    finally:
        os.umask(umask)
    home = tmp_path / ".git" / "powerplan"
    assert {bool(path.stat().st_mode & 0o020) for path in (home, *home.rglob("*"))} == {shared == "group"}
