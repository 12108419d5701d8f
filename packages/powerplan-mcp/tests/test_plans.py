"""A project with several plans: choosing one, listing them, and checking them all."""

import json
import re
import shlex
import sys

import pytest

from harness.programs import ROOT, git, git_project, run, script
from harness.stdio import StdioClient
from planwork_core.discovery import Surroundings
from powerplan.errors import Ambiguous, PlanNotFound
from powerplan.operations.plans import check_plans, list_plans
from powerplan.storage.locate import locate
from powerplan.storage.places import PLACES

OPEN, DONE = "# Open\n## Work\n- [x] T001 One\n- [ ] T002 Two\n", "# Done\n## Work\n- [x] T001 One\n"
LOGIN, SEARCH = "specs/001-login/tasks.md", "specs/002-search/tasks.md"


def project(folder, files, branch=None):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    git_project(folder)
    if branch:
        git(folder, "switch", "-qc", branch)
    return folder


def command(folder, *arguments, **options):
    return run(script("powerplan"), *arguments, cwd=folder, check=False, **options)


@pytest.mark.parametrize(
    ("name", "branch"),
    [
        (LOGIN, "001-login"),
        (LOGIN, "001-fix-the-form"),
        (".kiro/specs/login/tasks.md", "feature/login"),
        ("openspec/changes/add-login/tasks.md", "Add-Login"),
        ("docs/superpowers/plans/2026-03-11-login.md", "login"),
    ],
)
def test_the_branch_chooses(tmp_path, name, branch):
    project(tmp_path, {name: DONE, SEARCH: OPEN, "src/a.py": ""}, branch)
    found = locate(Surroundings(tmp_path / "src"))
    assert found == (tmp_path / name, f"Using {name}, which matches the branch.")


def test_else_the_only_one_with_open_work(tmp_path):
    others = {"openspec/changes/archive/2026-01-01-old/tasks.md": OPEN, "docs/plans/design.md": "# Prose\n"}
    parked = DONE + "## Deferred\n- [ ] T002 Later\n"
    project(tmp_path, {LOGIN: parked, ".planning/ROADMAP.md": OPEN, **others})
    assert (
        locate(Surroundings(tmp_path)).notice == "Using .planning/ROADMAP.md, the only plan with open work."
    )


def test_a_plan_md_comes_first_and_another_repository_never(tmp_path):
    project(tmp_path, {LOGIN: OPEN, "web/PLAN.md": DONE}, "001-login")
    assert locate(Surroundings(tmp_path / "web")) == (tmp_path / "web/PLAN.md", None)
    inner = project(tmp_path / "inner", {"a.py": ""})
    with pytest.raises(PlanNotFound):
        locate(Surroundings(inner))


@pytest.mark.parametrize(
    ("files", "branch", "cause"),
    [
        ({SEARCH: OPEN}, None, "2 of this project's 2 plans have open work"),
        ({SEARCH: OPEN.encode("utf-16")}, None, r"002-search/tasks.md \(unreadable\)"),
        ({"specs/002-search/spec.md": ""}, "002-search", "has no tasks.md yet"),
    ],
)
def test_doubt_is_a_refusal(tmp_path, files, branch, cause):
    project(tmp_path, {LOGIN: OPEN, **files}, branch)
    with pytest.raises(Ambiguous, match=cause):
        locate(Surroundings(tmp_path))


def test_a_command_says_which_or_writes_nothing(tmp_path):
    project(tmp_path, {LOGIN: OPEN, SEARCH: OPEN})
    refused = command(tmp_path, "complete-task", "T002")
    assert refused.returncode == 1
    assert f"{LOGIN} (1/2), {SEARCH} (1/2)" in refused.stderr
    assert git(tmp_path, "status", "--porcelain", "--ignored") == ""
    git(tmp_path, "switch", "-qc", "002-search")
    assert f"Using {SEARCH}" in command(tmp_path, "complete-task", "T002").stderr
    assert git(tmp_path, "diff", "--name-only").strip() == SEARCH


def test_a_server_started_elsewhere_looks_in_the_open_folder(tmp_path):
    shop = project(tmp_path / "shop", {LOGIN: OPEN})
    assert locate(Surroundings(tmp_path).for_client([shop])).path == shop / LOGIN


def test_all_are_listed_with_their_progress(tmp_path):
    files = {LOGIN: DONE, "web/PLAN.md": OPEN, "app/.kiro/specs/a/tasks.md": OPEN, "TODO.md": OPEN}
    project(tmp_path, files | {".gitignore": "vendor\n", "vendor/PLAN.md": OPEN})
    rows = json.loads(command(tmp_path / "web", "plans", "--json").stdout)["plans"]
    assert [(row["path"], row["done"], row["total"], row["has_open_work"]) for row in rows] == [
        ("app/.kiro/specs/a/tasks.md", 1, 2, True),
        (LOGIN, 1, 1, False),
        ("web/PLAN.md", 1, 2, True),
    ]
    assert list_plans(tmp_path, [tmp_path / "TODO.md"])["count"] == 4


def test_the_pre_commit_hook_checks_them_all(tmp_path):
    project(tmp_path, {LOGIN: OPEN, SEARCH: OPEN})
    (entry,) = re.findall("entry: powerplan (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    assert command(tmp_path, *shlex.split(entry)).returncode == 0
    (tmp_path / LOGIN).write_bytes(OPEN.encode("utf-16"))
    (tmp_path / SEARCH).write_text(OPEN + "- [ ] T003 Three [needs: T009]\n")
    failed = command(tmp_path, *shlex.split(entry))
    assert failed.returncode == 1
    assert re.findall(r"tasks.md:(\d+):.*\[(\w+)\]", failed.stdout) == [
        ("1", "unreadable"),
        ("5", "unknown_reference"),
    ]


def test_checking_no_plan_at_all_is_a_failure(tmp_path):
    with pytest.raises(PlanNotFound):
        check_plans(project(tmp_path, {"a.py": ""}))


def test_the_server_and_the_hook_say_which_or_list_them(tmp_path):
    project(tmp_path, {LOGIN: OPEN, SEARCH: OPEN})
    event = json.dumps({"hook_event_name": "SessionStart", "source": "startup", "cwd": str(tmp_path)})
    assert f"{LOGIN} (1/2)" in run(sys.executable, "-m", "powerplan.hook", stdin=event).stdout
    with StdioClient(script("powerplan-mcp"), cwd=tmp_path) as client:
        assert f"{LOGIN} (1/2)" in client.attempt("claim_task", agent="ada").data["error"]
        git(tmp_path, "switch", "-qc", "002-search")
        claimed = client.attempt("claim_task", agent="ada").data
    assert (claimed["task"]["id"], claimed["notice"]) == (
        "T002",
        f"Using {SEARCH}, which matches the branch.",
    )


def test_the_merge_driver_covers_plans_that_are_written_later(tmp_path):
    project(tmp_path, {"a.py": ""})
    command(tmp_path, "install-merge-driver")
    names = [place.replace("*", "x") for place in PLACES] + [f"web/{LOGIN}", "PLAN.archive.md"]
    assert git(tmp_path, "check-attr", "merge", *names, "tasks.md").count(": powerplan") == len(names)
