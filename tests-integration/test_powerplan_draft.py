"""`powerplan draft`, with real git, and agents that are real processes."""

import json
import os
import sys
from pathlib import Path

import pytest

import powerplan
from harness.landing import project
from harness.programs import ROOT, git, git_project, run, script
from harness.real_clients import on_path, run_scripted
from harness.real_runs import with_flags
from powerplan.drafting.commission import advice

AGENT = """
import json, os, pathlib, sys
notes, plan = pathlib.Path(sys.argv[1]), pathlib.Path(os.environ["POWERPLAN_PLAN"])
acts, start = json.loads((notes / "acts").read_bytes()), len(list(notes.glob("*.prompt")))
(notes / f"{start}.prompt").write_bytes(sys.stdin.buffer.read())
def write(text): plan.write_bytes(text.encode())
def replace(old, new): write(plan.read_bytes().decode().replace(old, new))
exec(acts[min(start, len(acts) - 1)])
"""
SHOP = """\
# Shop

## Work
- [ ] Store carts [id: carts] [needs: none] [files: carts.py]
- [ ] Find products [id: search] [needs: none] [files: search.py]
- [ ] Take orders [id: orders] [needs: carts]
"""
SERIAL = """\
# Shop

Keep it small.

## Phase 1: Base
- [x] T001 Make the project
- [ ] T002 Store carts
- [ ] T003 Find products

## Phase 2: Help
- [ ] T004 Write the help
"""
LOOSEN = "replace('products', 'products [needs: T001]'); replace('2: Help', '2: Help [needs: none]')"
LOOSENED = SERIAL.replace("products", "products [needs: T001]").replace("2: Help", "2: Help [needs: none]")


class Drafting:
    def __init__(self, tmp_path, plan=None):
        self.main, self.notes = tmp_path / "my shop", tmp_path / "notes"
        self.notes.mkdir()
        if plan is None:
            self.main.mkdir()
            (self.main / "carts.py").write_text("carts = []\n")
            git_project(self.main)
        else:
            project(self.main, plan)
        self.file = self.main / "PLAN.md"

    def __call__(self, words, *acts):
        (self.notes / "acts").write_text(json.dumps(acts))
        agent = (sys.executable, "-c", AGENT, self.notes)
        return self.command("draft", *words, "--json", "--", *agent)

    def command(self, *words):
        return json.loads(run(script("powerplan"), *words, cwd=self.main, check=False).stdout)

    @property
    def plan(self):
        return self.file.read_bytes().decode()

    @property
    def prompts(self):
        return [path.read_text("utf-8") for path in sorted(self.notes.glob("*.prompt"))]


def writes(text):
    return f"write({text!r})"


def test_a_goal_becomes_an_uncommitted_plan_and_nothing_else_is_taken(tmp_path):
    draft = Drafting(tmp_path)
    act = (
        f"{writes(SHOP)}; print(open('carts.py').read(), os.environ['POWERPLAN_ROLE']); os.remove('carts.py')"
    )
    result = draft(["A shop"], act)
    assert draft.plan == SHOP
    assert git(draft.main, "status", "--short") == "?? PLAN.md\n"
    assert result["last_words"].split() == ["carts", "=", "[]", "draft"]
    assert result["after"] == {"tasks": 3, "rounds": 2, "widest": 2}
    assert "+- [ ] Take orders" in result["diff"]
    assert len(git(draft.main, "worktree", "list").splitlines()) == 1
    draft.command("undo", "--json")
    assert not draft.file.exists()


def test_the_agent_is_given_the_goal_and_the_skills_advice(tmp_path):
    draft = Drafting(tmp_path)
    draft(["A", "shop", "for", "{bread}"], writes(SHOP))
    plugins = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    skill = (ROOT / plugins[0]["skills"][0] / "powerplan/SKILL.md").read_text("utf-8")
    assert skill[skill.index("## Writing tasks") :] in draft.prompts[0]
    assert "A shop for {bread}" in draft.prompts[0]


def test_the_advices_example_is_a_sound_plan(tmp_path):
    example = advice().split("```")[1].removeprefix("markdown")
    (tmp_path / "PLAN.md").write_text(f"## Work\n- [ ] Schema [id: schema]{example}")
    assert powerplan.check_plan(powerplan.PlanFile(tmp_path))["issues"] == []


def test_in_a_repository_with_no_commit_the_workspace_is_empty(tmp_path):
    draft = Drafting(tmp_path)
    git(draft.main, "update-ref", "-d", "HEAD")
    result = draft(["A shop"], f"print(os.listdir()); {writes(SHOP)}")
    assert (draft.plan, result["last_words"]) == (SHOP, "[]")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_uncommitted_document_is_quoted(tmp_path, encoding):
    draft = Drafting(tmp_path)
    (draft.main / "idea.txt").write_text("Wir verkaufen Süßes.", encoding)
    draft(["--from", "idea.txt"], writes(SHOP))
    assert "\n\nWir verkaufen Süßes." in draft.prompts[0]


def test_a_document_that_is_no_text_is_named(tmp_path):
    draft = Drafting(tmp_path)
    (draft.main / "idea.pdf").write_bytes(b"%PDF\n\xff\xfe\x80")
    draft(["--from", "idea.pdf"], writes(SHOP))
    assert "idea.pdf describes it\n\nRead that file." in draft.prompts[0]


def test_a_plan_in_prose_keeps_its_prose(tmp_path):
    draft = Drafting(tmp_path, "# Shop\n\nWe sell bread.\n")
    both = SHOP.replace("## Work", "We sell bread.\n\n## Work")
    draft(["--from", "PLAN.md"], writes(SHOP), writes(both))
    assert "'We sell bread.' was changed, moved or removed" in draft.prompts[1]
    assert draft.plan == both


def test_a_new_plans_placeholder_may_go(tmp_path):
    draft = Drafting(tmp_path)
    draft.command("create-plan", "Shop", "--json")
    draft(["A shop"], "write(plan.read_text('utf-8').rpartition('- [ ]')[0] + '- [ ] Store carts\\n')")
    assert draft.plan.count("- [ ]") == 1
    assert draft.plan.endswith("- [ ] Store carts\n")


def test_faults_go_back_to_the_agent(tmp_path):
    draft = Drafting(tmp_path)
    result = draft(
        ["A shop"], writes(SHOP.replace("needs: carts", "needs: cart")), "replace('cart]', 'carts]')"
    )
    assert "Line 6:" in draft.prompts[1]
    assert (result["success"], draft.plan) == (True, SHOP)


def test_after_three_repairs_the_draft_is_kept_aside(tmp_path):
    draft = Drafting(tmp_path)
    cycle = SHOP.replace("[needs: none] [files: carts.py]", "[needs: orders]")
    result = draft(["A shop"], writes(cycle))
    assert len(draft.prompts) == 4
    assert not draft.file.exists()
    assert Path(result["draft"]).read_bytes().decode() == cycle
    assert "carts → orders → carts" in result["output"]


@pytest.mark.parametrize(
    "act", ["pass", writes("# Shop\n\nSell things.\n"), "plan.write_bytes(b'\\xff- [ ] A')"]
)
def test_a_draft_without_work_is_no_success(tmp_path, act):
    draft = Drafting(tmp_path)
    assert draft(["A shop"], act)["error_type"] == "NotDrafted"
    assert not draft.file.exists()


def test_an_agent_that_fails_is_not_started_again(tmp_path):
    draft = Drafting(tmp_path)
    result = draft(["A shop"], f"{writes(SHOP)}; sys.exit('Please log in')")
    assert (len(draft.prompts), result["output"]) == (1, "Please log in")
    assert not draft.file.exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signals")
def test_an_interrupted_draft_is_kept_aside(tmp_path):
    draft = Drafting(tmp_path)
    result = draft(["A shop"], f"{writes(SHOP)}; os.kill(os.getppid(), 2); import time; time.sleep(100)")
    assert Path(result["draft"]).read_text() == SHOP
    assert not draft.file.exists()


def test_new_tasks_join_a_plan_with_faults_and_uncommitted_edits(tmp_path):
    draft = Drafting(tmp_path, SERIAL)
    typed = f"{SERIAL}- [ ] T005 Translate it [needs: nobody]\n"
    draft.file.write_bytes(typed.encode())
    draft(["Receipts"], "replace('## Phase 2', '- [ ] T006 Send receipts\\n\\n## Phase 2')")
    assert draft.plan == typed.replace("## Phase 2", "- [ ] T006 Send receipts\n\n## Phase 2")
    draft.command("undo", "--json")
    assert draft.plan == typed


def test_loosening_shows_the_rounds_before_and_after(tmp_path):
    draft = Drafting(tmp_path, SERIAL)
    result = draft(["--loosen"], LOOSEN)
    assert draft.plan == LOOSENED
    assert (result["before"]["rounds"], result["after"]["rounds"]) == (3, 1)


@pytest.mark.parametrize(
    ("tasks", "rounds"),
    [
        ("- [ ] Carts\n- [ ] Search\n- [ ] Help\n", 3),
        ("- [ ] T1 [P] Add `a.py`\n- [ ] T2 [P] Mend `a.py`\n- [ ] T3 [P] Add `b.py`\n", 2),
        ("- [ ] 1. All\n  - [ ] 1.1 Carts\n    - [ ] It works\n  - [ ] 1.2 Search\n", 2),
    ],
)
def test_rounds_are_counted_as_a_run_would_go(tmp_path, tasks, rounds):
    assert Drafting(tmp_path, f"## Work\n{tasks}")(["--loosen"], "pass")["after"]["rounds"] == rounds


def test_the_plans_own_bytes_outlast_an_agent_that_saves_it_otherwise(tmp_path):
    def as_saved(text):
        return "\ufeff" + text.rstrip().replace("small.", "small.  ").replace("\n", "\r\n")

    draft = Drafting(tmp_path, as_saved(SERIAL))
    draft(["--loosen"], writes(LOOSENED.replace("\n\n", "\n\n\n")))
    assert draft.plan == as_saved(LOOSENED)


@pytest.mark.parametrize(
    ("words", "old", "new"),
    [
        (["--loosen"], "Store carts", "Store all carts"),
        (["--loosen"], "[ ] T002", "[x] T002"),
        (["--loosen"], "- [ ] T002 Store carts\n", ""),
        (["--loosen"], "carts\n", "carts\n- [ ] T009 More\n"),
        (["--loosen"], "carts", "carts [status: dropped]"),
        (["--loosen"], "carts", "carts [id: other]"),
        (["--loosen"], "Store carts", "Store [cost: 1h] carts"),
        (["--loosen"], "small.", "small.\n<!-- powerplan: any order -->"),
        (["More"], "- [ ] T004 Write the help", "- [ ] T005 More\n- [ ] T006 Still more"),
        (["More"], "- [ ] T004", "- [ ] T005 More\n## Backlog\n- [ ] T004"),
        (
            ["More"],
            "- [ ] T004 Write the help",
            "- [ ] T5 A\n- [ ] T6 B\n```\n- [ ] T004 Write the help\n```",
        ),
    ],
)
def test_no_tasks_words_state_or_place_can_change(tmp_path, words, old, new):
    draft = Drafting(tmp_path, SERIAL)
    assert draft(words, writes(SERIAL.replace(old, new)))["error_type"] == "NotDrafted"
    assert draft.plan == SERIAL


def test_a_task_that_gains_an_id_keeps_its_checklist(tmp_path):
    draft = Drafting(tmp_path, "## Work\n- [ ] Carts\n  - [ ] It works\n- [ ] Search\n")
    draft(["--loosen"], "replace('Carts', 'Carts [id: carts] [needs: none]')")
    checklist = draft.command("get-task", "carts", "--json")["task"]["checklist"]
    assert [each["text"] for each in checklist] == ["It works"]


def test_a_criterion_cannot_be_made_a_task(tmp_path):
    draft = Drafting(tmp_path, "## Work\n- [ ] Carts\n  - [ ] It works\n")
    assert "'It works' is no task" in draft(["--loosen"], "replace('works', 'works [cost: 1h]')")["output"]


def test_a_claimed_task_is_not_changed_under_its_agent(tmp_path):
    draft = Drafting(tmp_path, SERIAL)
    draft.command("claim-task", "--task", "T002", "--agent", "ada", "--json")
    draft(["--loosen"], "replace('carts', 'carts [needs: T003]')", writes(LOOSENED))
    assert "ada" in draft.prompts[1]
    assert draft.plan == LOOSENED


def test_what_the_person_changes_meanwhile_is_kept(tmp_path):
    draft = Drafting(tmp_path, SERIAL)
    edited = SERIAL.replace("[ ] T003", "[x] T003").replace("Store carts", "Store baskets")
    draft(["--loosen"], f"{LOOSEN}; pathlib.Path({str(draft.file)!r}).write_bytes({edited.encode()!r})")
    assert draft.plan == LOOSENED.replace("[ ] T003", "[x] T003").replace("Store carts", "Store baskets")
    draft.command("undo", "--json")
    assert draft.plan == edited


def test_a_clash_with_the_persons_edit_keeps_both(tmp_path):
    draft = Drafting(tmp_path, SERIAL)
    edited = SERIAL.replace("- [ ] T003 Find products\n", "")
    result = draft(
        ["--loosen"], f"{LOOSEN}; pathlib.Path({str(draft.file)!r}).write_bytes({edited.encode()!r})"
    )
    assert draft.plan == edited
    assert Path(result["draft"]).read_bytes().decode() == LOOSENED


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "nothing to draft"),
        (["A shop", "--loosen"], "takes no goal"),
        (["--from", "gone.md"], "is no file"),
    ],
)
def test_a_draft_that_makes_no_sense_starts_no_agent(tmp_path, words, said):
    draft = Drafting(tmp_path, SERIAL)
    assert said in draft(words, "pass")["error"]
    assert draft.prompts == []


def test_an_empty_document_starts_no_agent(tmp_path):
    draft = Drafting(tmp_path, SERIAL)
    (document := tmp_path / "idea.md").write_bytes(b"\xef\xbb\xbf\r\n")
    assert "is empty" in draft(["--from", str(document)], "pass")["error"]
    assert draft.prompts == []


def test_the_real_codex_drafts_in_a_repository_with_no_commit(tmp_path):
    draft = Drafting(tmp_path)
    git(draft.main, "update-ref", "-d", "HEAD")
    steps = [("exec_command", {"cmd": f"cat > PLAN.md <<'END'\n{SHOP}END"})]
    command = (script("powerplan"), "draft", "A bakery", *with_flags("codex"))
    run_scripted({"A bakery": steps}, *command, cwd=draft.main, env=on_path())
    assert draft.plan == SHOP


def test_the_real_claude_drafts_and_mends_its_draft_in_one_session(tmp_path):
    draft = Drafting(tmp_path)
    steps = [
        ("Read", {"file_path": "carts.py"}),
        ("Write", {"file_path": "PLAN.md", "content": SHOP.replace("needs: carts", "needs: cart")}),
        "It is drafted.",
        ("Bash", {"command": f"cat > \"$POWERPLAN_PLAN\" <<'END'\n{SHOP}END"}),
        "It is mended.",
    ]
    command = (script("powerplan"), "draft", "A bakery", *with_flags("claude"))
    session = run_scripted({"A bakery": steps}, *command, cwd=draft.main, env=on_path())
    assert draft.plan == SHOP
    assert "carts = []" in session.results[0]
    assert "Line 6:" in session.requests[-1]["prompt"]
    assert "After: 3 open task(s) in 2 round(s), up to 2 at once" in session.process.stdout
    assert "Used: 5,250 tokens $" in session.process.stdout
