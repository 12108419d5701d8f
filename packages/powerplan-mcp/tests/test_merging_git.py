"""The driver as git runs it."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import powerplan
from harness.programs import git, git_project, run, script
from plan_testing import SHOP, plan_file
from powerplan.install.merge_driver import install_driver


def command(folder, *arguments, check=True):
    return run(script("powerplan"), *arguments, cwd=folder, check=check)


def commit(folder, text, name="PLAN.md"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    git(folder, "commit", "-qam", "Change the plan")


def diverge(folder, ours, theirs, name="PLAN.md"):
    git(folder, "switch", "-qc", "other")
    commit(folder, theirs, name)
    git(folder, "switch", "-q", "-")
    commit(folder, ours, name)


def ticked(*names):
    text = SHOP
    for name in names:
        text = text.replace(f"[ ] {name}", f"[x] {name}")
    return text


def text_in(folder, name="PLAN.md"):
    return (folder / name).read_bytes().decode()


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    plan_file(folder)
    install_driver(git_project(folder) / "PLAN.md", [sys.executable, "-m"])
    return folder


@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick"])
def test_neighbouring_ticks_combine(project, how):
    diverge(project, ticked("Alpha"), ticked("Beta"))
    git(project, how, "other")
    assert text_in(project) == ticked("Alpha", "Beta")
    assert git(project, "status", "--porcelain") == ""


def test_two_rewordings_stop_the_merge_with_markers(project):
    diverge(project, SHOP.replace("Beta", "Beta, faster"), ticked("Alpha").replace("Beta", "Beta, smaller"))
    git(project, "merge", "other", check=False)
    assert git(project, "status", "--porcelain") == "UU PLAN.md\n"
    conflict = "<<<<<<< ours\n- [ ] Beta, faster\n=======\n- [ ] Beta, smaller\n>>>>>>> theirs\n"
    assert text_in(project) == ticked("Alpha").replace("- [ ] Beta\n", conflict)


def test_one_command_serves_every_worktree_with_a_bare_path_and_another_undoes_it(tmp_path, monkeypatch):
    plan_file(tmp_path)
    main, worktree = git_project(tmp_path), tmp_path / "work tree"
    attributes, config = main / ".git/info/attributes", main / ".git/config"
    attributes.write_bytes(b"*.png binary\n")
    before = config.read_bytes()
    git(main, "worktree", "add", "-qb", "work", worktree)
    changed = [
        json.loads(command(each, "install-merge-driver", "--json").stdout) for each in (main, worktree)
    ]
    assert [each["changed"] for each in changed] == [True, False]

    diverge(worktree, ticked("Alpha"), ticked("Beta"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath]))
    git(worktree, "merge", "other")
    assert text_in(worktree) == ticked("Alpha", "Beta")

    assert "line by line" in command(worktree, "uninstall-merge-driver").stdout
    assert (attributes.read_bytes(), config.read_bytes()) == (b"*.png binary\n", before)
    assert command(main, "uninstall-merge-driver").stdout == "It was not set up.\n"


def test_a_plan_with_another_name(tmp_path):
    name = "specs [1]/the tâsks.md"
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_bytes(SHOP.encode())
    command(git_project(tmp_path), "install-merge-driver", "--plan", name)
    diverge(tmp_path, ticked("Alpha"), ticked("Beta"), name)
    git(tmp_path, "merge", "other")
    assert text_in(tmp_path, name) == ticked("Alpha", "Beta")


def test_outside_a_repository_set_up_is_refused(tmp_path):
    result = command(tmp_path, "install-merge-driver", check=False)
    assert result.returncode == 1
    assert "not in a git repository" in result.stderr


def test_a_driver_that_cannot_start_leaves_the_merge_to_git(project):
    install_driver(project / "PLAN.md", [str(project / "100% gone" / "python"), "-m"])
    diverge(project, ticked("Alpha"), ticked("Beta", "Delta"))
    git(project, "merge", "other", check=False)
    assert git(project, "status", "--porcelain") == "UU PLAN.md\n"
    for kept in ("[x] Alpha", "[x] Beta", "[x] Delta", "<<<<<<< ours"):
        assert kept in text_in(project)


def test_a_plan_that_is_not_utf8_is_merged_by_lines(project):
    diverge(project, ticked("Alpha"), SHOP.encode() + b"- Caf\xe9\n")
    git(project, "merge", "other")
    assert (project / "PLAN.md").read_bytes() == ticked("Alpha").encode() + b"- Caf\xe9\n"


def test_a_criss_cross_merge_that_was_resolved_two_ways_drops_nothing(project):
    ours, theirs = SHOP.replace("Beta", "Beta, faster"), SHOP.replace("Beta", "Beta, smaller")
    diverge(project, ours, theirs)
    for branch, other, text in (("main", "other", ours), ("other", "main~", theirs)):
        git(project, "switch", "-q", branch)
        git(project, "merge", other, check=False)
        commit(project, text)
    git(project, "merge", "main", check=False)
    assert git(project, "status", "--porcelain") == "UU PLAN.md\n"
    assert "Beta, faster" in text_in(project)
    assert "Beta, smaller" in text_in(project)


def test_two_offline_clones_add_100_tasks_each(project, tmp_path):
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "-q", project, clone)
    needs = {}
    for folder in (project, clone):
        plan = powerplan.PlanFile(folder)
        powerplan.add_tasks(plan, "v0.1.0", [f"{folder.name} base {n}" for n in range(50)])
        targets = [task for task in plan.read().tasks if "base" in task.words or task.words == "Alpha"]
        steps = {f"{folder.name} step {n}": target for n, target in enumerate(targets[:50])}
        powerplan.add_tasks(plan, "v0.1.0", [f"{step} [needs: {each.id}]" for step, each in steps.items()])
        needs |= {step: each.words for step, each in steps.items()}
        git(folder, "commit", "-qam", "Add tasks")
    git(project, "pull", "--no-rebase", "--no-edit", clone)

    file = powerplan.PlanFile(project)
    plan = file.read()
    assert len({task.id for task in plan.tasks}) == len({task.words for task in plan.tasks}) == 204
    assert {t.words: plan.by_id[id].words for t in plan.tasks for id in t.markers.needs} == needs
    assert powerplan.check_plan(file)["ok"]

    file.path.write_bytes(plan.data + f"- [ ] Planted [id: {plan.tasks[0].id}]\n".encode())
    assert "duplicate_id" in [issue["code"] for issue in powerplan.check_plan(file)["issues"]]
