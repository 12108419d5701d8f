"""Moving in from beads, task-master, Backlog.md and GitHub."""

import json
import random

import pytest

import powerplan
from plan_testing import SHOP, Clock, oracle_task_lines, plan_file, refusal, text_of
from powerplan import BadExport, import_tasks
from powerplan.operations.archive import archive

PHASES = """\
# Tasks

## Overview
- [ ] Phase 1: Setup
- [ ] Phase 2: Search

## Phase 1: Setup
- [ ] T001 [P] Make the project
- [ ] T002 [P] Add a linter

## Phase 2: Search
- [ ] 1. Index
- [ ] 2. Query
"""
TRICKY_LINES = [
    *(
        "# Title",
        "## Phase 3: more",
        "### v9.9.9 — Next",
        "## Backlog",
        "Underlined\n===",
        "---",
        "- [ ] a box",
    ),
    *("```", "````\ncode", "~~~", "<!--", "<!-- powerplan: any order -->", "<<<<<<< ours", "**Goal:** other"),
    *(
        "[needs: T001]",
        "Do it [needs: x] [id: T001]",
        "[depends: x]",
        "See [status: dropped]",
        "By [agent: bo]",
    ),
    *("T001 depends on T002", "T002 → T001", "Depends on: b-1", "after b-2", "requires `b-3`, b-1 and T002"),
    *(
        "blocked by Phase 1",
        "after T001-T002",
        "after task 2",
        "⛔ abc",
        "🆔 abc",
        "B-1 blocks T001",
        "~~struck~~",
    ),
    *(
        "Phase 1: Setup",
        "Phases 1-2",
        "T003 Next",
        "1. First",
        "1.1 Sub",
        "2.1 Deep",
        "Step 2: go",
        "AC1 holds",
    ),
    *(
        "asked (bo, 2027-01-02): why?",
        '{"waves": [["T002"], ["T001"]]}',
        "nul\0 and half \ud83d",
        "a\rb\u2028c",
    ),
    *(
        "Plain words",
        "\tTabbed",
        "    indented",
        "> - [x] quoted",
        "| a | b |\n|---|---|",
        "[x] bare",
        "[o] odd",
    ),
]


def bead(id, needs=(), parent=None, links=(), **fields):
    links = [*links, *(("blocks", each) for each in needs), *([("parent-child", parent)] if parent else [])]
    dependencies = [{"issue_id": id, "depends_on_id": other, "type": kind} for kind, other in links]
    return {"id": id, "title": f"Do {id}", "status": "open", "dependencies": dependencies, **fields}


def beads(*issues):
    return "".join(json.dumps(each) + "\n" for each in issues).encode()


def master_task(id, needs=(), **fields):
    return {"id": id, "title": f"Do {id}", "status": "pending", "dependencies": list(needs), **fields}


def reference(number, state="OPEN", repository="example/shop"):
    return {"number": number, "state": state, "url": f"https://example.invalid/{repository}/issues/{number}"}


def github_issue(number, blockers=(), **fields):
    blocked_by = {"nodes": list(blockers), "totalCount": len(blockers)}
    return {**reference(number), "title": f"Do {number}", "blockedBy": blocked_by, **fields}


def backlog(folder, files):
    for name, text in files.items():
        (folder / "backlog" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "backlog" / name).write_bytes(text.encode())
    return folder


def backlog_task(id, more="", status="To Do", body=""):
    return f"---\nid: {id}\ntitle: Do {id}\nstatus: {status}\n{more}\n---\n{body}"


def ready(plan):
    readiness = powerplan.Readiness.of(plan)
    return {task.id for task in readiness.ready(readiness.scope("all"))}


def left_out(result):
    return {row["what"]: row["where"] for row in result["left_out"]}


def imported(plan, source):
    """Whatever the source, the plan has no fault, and a second import changes nothing."""
    source = json.dumps(source).encode() if isinstance(source, dict | list) else source
    result = import_tasks(plan, source)
    text = text_of(plan)
    assert powerplan.check_plan(plan)["issues"] == [], text
    assert import_tasks(plan, source)["added"] == 0
    assert text_of(plan) == text
    return result


@pytest.fixture
def new(tmp_path):
    return powerplan.PlanFile(tmp_path / "PLAN.md", session=powerplan.Session(Clock()))


def test_beads_fields_are_kept_and_the_rest_is_reported(new):
    fields = {
        "priority": 0,
        "estimated_minutes": 90,
        "labels": ["ui", "a,b"],
        "owner": "someone",
        "assignee": "ada",
    }
    texts = {
        "description": "First.\n\nSecond.",
        "design": "## Parts\n\ta",
        "acceptance_criteria": "- [x] A\n- B",
    }
    source = beads(
        bead("b-1.2", ["b-1.1", "b-gone"], "b-1", **fields, **texts),
        bead("b-1.1", parent="b-1", status="closed", acceptance_criteria="- [ ] Never ticked"),
        bead("b-1", issue_type="epic"),
        bead("b-2", status="deferred", links=[("related", "b-1")]),
        {"_type": "memory", "key": "k", "value": "v"},
    )
    result = imported(new, source)
    assert text_of(new) == (
        "# Plan\n\n## Imported from beads\n"
        "- [ ] Do b-1 [id: b-1]\n"
        "  - type: epic\n"
        "  - [ ] Do b-1.2 [id: b-1.2] [needs: b-1.1] [cost: 90m] [priority: P0] [tags: ui, a b]\n"
        "    - assignee: ada; once waited for: b-gone\n"
        "    - First.\n    - Second.\n"
        "    - Design:\n      ```markdown\n      ## Parts\n      \ta\n      ```\n"
        "    - [x] A\n    - [ ] B\n"
        "  - [x] Do b-1.1 [id: b-1.1]\n"
        "    - Acceptance criteria:\n      ```markdown\n      - [ ] Never ticked\n      ```\n"
        "\n## Imported from beads (deferred)\n"
        "- [ ] Do b-2 [id: b-2]\n  - status: deferred; related: b-1\n"
    )
    assert left_out(result) == {
        "a record of the type memory": ["The input, line 5"],
        "the field owner": ["b-1.2"],
        "a need on a task that is not in the source": ["b-1.2"],
    }
    assert ready(new) == {"b-1.2"}


def test_what_beads_holds_back_is_not_ready(new):
    source = beads(
        bead("free", links=[("discovered-from", "taken")]),
        bead("taken", status="in_progress"),
        bead("child", parent="taken"),
        bead("later", defer_until="2099-01-01T00:00:00.123456789Z"),
        bead("due", defer_until="2020-01-01T00:00:00-05:00"),
        bead("after-later", ["later"]),
        bead("blocked", ["free"], issue_type="epic"),
        bead("inherits", parent="blocked"),
        bead("fan-in", links=[("waits-for", "taken")]),
        bead("fallback", links=[("conditional-blocks", "free")]),
        bead("person", labels=["human"]),
        bead("for-agents", parent="person"),
        bead("gate", issue_type="gate"),
        bead("gated", ["gate"]),
        bead("wisp", ephemeral=True),
        bead("after-wisp", ["wisp"]),
        bead("empty", issue_type="epic"),
        bead("twice", status="closed", updated_at="2027-01-02T00:00:00Z"),
        bead("twice", updated_at="2027-01-01T00:00:00Z"),
    )
    imported(new, source)
    assert ready(new) == {"free", "child", "due", "for-agents"}


def test_task_master_has_tags_and_numbers_subtasks_within_their_parent(new):
    subtasks = [master_task(1, [1]), master_task(2, ["1"]), master_task(3, ["2.1"], status="done")]
    main = [
        master_task(1, status="completed", subtasks=[master_task(1)]),
        master_task("2", ["1"], subtasks=subtasks),
        master_task(3.0, status="cancelled", subtasks=[master_task(1)]),
        master_task(4, [3]),
        master_task(5, [99]),
        master_task(6, status="in-progress", priority="critical", effort=2, testStrategy="Run it."),
        master_task(7, status="review"),
    ]
    imported(new, {"master": {"tasks": main}, "next up": {"tasks": [master_task(1), master_task(2, [1])]}})
    assert ready(new) == {"2.1", "4", "6", "7", "next_up-1"}
    tasks = new.read().by_id
    assert (tasks["2.2"].markers.needs, tasks["2.2"].parent.id) == (("2.1",), "2")
    assert (tasks["6"].markers.priority, tasks["6"].markers.cost) == (0, 2)
    assert tasks["next_up-2"].markers.needs == ("next_up-1",)


def test_github_links_are_matched_by_address(new):
    issues = [
        github_issue(9, blockedBy={"nodes": [], "totalCount": 51}),
        github_issue(8, parent=reference(7)),
        github_issue(7, [reference(1)]),
        github_issue(6, [reference(1, "CLOSED", "example/other")]),
        github_issue(5, [reference(3, "OPEN", "example/other")]),
        github_issue(4, [reference(2, "CLOSED"), reference(3, "CLOSED")]),
        github_issue(3, state="CLOSED", stateReason="COMPLETED"),
        github_issue(2, state="CLOSED", stateReason="NOT_PLANNED"),
        github_issue(1, labels=[{"name": "priority: high"}], body="- [ ] a\r\n- [ ] b"),
    ]
    imported(new, issues)
    assert ready(new) == {"gh-1", "gh-4", "gh-6", "gh-8"}
    tasks = new.read().by_id
    assert (tasks["gh-1"].markers.priority, tasks["gh-2"].item.dropped, len(tasks)) == (1, True, 9)
    other = {**github_issue(1), **reference(1, repository="example/other"), "title": "Another"}
    assert imported(new, [other])["renamed"] == {"gh-1": "repo-gh-1"}


def test_a_parent_that_is_blocked_by_its_own_children_keeps_them(new):
    children = [github_issue(number, parent=reference(1)) for number in (2, 3)]
    imported(new, [github_issue(1, [reference(2), reference(3)]), *children])
    assert ready(new) == {task.id for task in new.read().tasks if task.parent} == {"gh-2", "gh-3"}


def test_a_backlog_folder_as_people_keep_it(new, tmp_path):
    body = "## Description\nOld style.\n## Acceptance Criteria\n- [ ] #1 Works\n## Risks\nSome"
    files = {
        "config.yml": 'statuses: ["Ready", "In Progress", "Review", "Shipped"]\n',
        "tasks/task-1 - A.md": "\ufeff"
        + backlog_task("TASK-1", "assignee: [@ada, @bo]", "Ready", body).replace("\n", "\r\n"),
        "tasks/task-2 - B.md": backlog_task("TASK-2", "dependencies:\n  - task-004", "In Progress"),
        "tasks/task-3 - C.md": backlog_task("TASK-3", "dependencies: [1]"),
        "tasks/task-3.10 - D.md": backlog_task("TASK-3.10", "parent_task_id: task-3"),
        "tasks/task-5 - E.md": backlog_task("TASK-5", status="Review"),
        "tasks/task-6 - F.md": backlog_task("TASK-6", status="Shipped"),
        "tasks/readme.md": "# Tasks",
        "completed/task-4 - G.md": backlog_task("TASK-4"),
        "archive/tasks/task-1 - H.md": backlog_task("TASK-1"),
        "drafts/draft-1 - I.md": backlog_task("DRAFT-1"),
    }
    imported(new, backlog(tmp_path, files))
    assert ready(new) == {"TASK-1", "TASK-2", "TASK-3.10", "TASK-5"}
    brief = powerplan.get_task(new, "TASK-1")["task"]
    assert brief["notes"][:2] == ["assignee: @ada, @bo", "Old style."]
    assert "  ## Risks" in brief["notes"]
    assert [each["text"] for each in brief["checklist"]] == ["Works"]
    assert new.read().by_id["TASK-6"].done
    assert new.read().by_id["TASK-1-archived"].item.dropped


@pytest.mark.parametrize("seed", range(20))
def test_text_stays_inside_its_task_and_gives_no_order(tmp_path, seed):
    chance = random.Random(seed)

    def text(most):
        return chance.choice(["\n", "\n\n", " "]).join(chance.sample(TRICKY_LINES, chance.randint(1, most)))

    issues = [
        bead(
            id,
            ["closed"] * chance.randint(0, 1),
            title=text(2),
            description=text(6),
            notes=text(1),
            assignee=text(1),
            labels=[text(1)],
            acceptance_criteria="\n".join(f"- [{chance.choice(' x')}] {text(1)}" for _ in range(2)),
        )
        for id in ("B-1", "bcdfgh", *(f"b-{n}" for n in range(12)))
    ]
    plan = plan_file(tmp_path, PHASES)
    before, ready_before = powerplan.export(plan)["tasks"], ready(plan)
    imported(plan, beads(*issues, bead("closed", status="closed", title=text(1), description=text(6))))
    assert text_of(plan).startswith(PHASES)
    assert ready(plan) == ready_before | {each["id"] for each in issues}
    after = powerplan.export(plan)["tasks"]
    assert after[: len(before)] == before
    assert [row["line"] for row in after] == oracle_task_lines(text_of(plan))
    assert len(plan.read().sections) == len(powerplan.parse(PHASES.encode()).sections) + 1


@pytest.mark.parametrize("seed", range(30))
def test_any_links_give_a_sound_plan_that_offers_nothing_blocked(new, seed):
    chance = random.Random(seed)
    names = [f"b-{n}" for n in range(14)]
    issues = {
        id: (
            chance.choice(["open", "open", "open", "closed", "closed", "deferred", "in_progress"]),
            chance.sample([*names, "gone"], chance.choice([0, 0, 1, 2])),
            chance.choice([None, chance.choice(names)]),
        )
        for id in names
    }

    imported(
        new,
        beads(*(bead(id, needs, parent, status=status) for id, (status, needs, parent) in issues.items())),
    )
    assert sorted(new.read().ids) == sorted(names)
    for id in ready(new):
        status, needs, _ = issues[id]
        assert status == "open"
        assert all(each == "gone" or issues[each][0] == "closed" for each in needs)


@pytest.mark.parametrize("seed", range(10))
def test_the_same_tasks_are_ready_as_in_beads(new, seed):
    chance = random.Random(seed)
    issues = {}
    for n in range(60):
        epics = [id for id in issues if id.startswith("epic")]
        tasks = [id for id in issues if id.startswith("task")]
        is_epic = n % 10 == 0
        parent = chance.choice([None, *epics[-1:]]) if not is_epic else None
        status = chance.choice(["open", "open", "closed", "closed", "in_progress"])
        issues[f"{'epic' if is_epic else 'task'}-{n}"] = (
            status,
            chance.sample(tasks, min(n % 3, len(tasks))),
            parent,
        )

    def is_blocked(id):
        status, needs, parent = issues[id]
        waits = any(issues[each][0] != "closed" for each in needs) or (parent and is_blocked(parent))
        return status != "closed" and waits

    rows = [bead(id, *rest, status=status, issue_type=id[:4]) for id, (status, *rest) in issues.items()]
    chance.shuffle(rows)
    imported(new, beads(*rows))
    expected = {id for id, (status, *_) in issues.items() if status == "open" and not is_blocked(id)}
    assert ready(new) == {id for id in expected if id.startswith("task")}


@pytest.mark.parametrize("text", [SHOP, "\ufeff" + SHOP.replace("\n", "\r\n").rstrip(), "- [ ] Only"])
@pytest.mark.parametrize("size", [1, 300_000])
def test_a_plan_keeps_its_bytes_and_one_undo_takes_the_import_back(tmp_path, text, size):
    plan = plan_file(tmp_path, text)
    imported(
        plan, beads(bead("b-1", description="a" * size), bead("b-2", ["b-1"]), bead("b-3", status="deferred"))
    )
    above, backlog_heading, below = text.partition("## Backlog")
    assert text_of(plan).startswith(above.rstrip())
    assert text_of(plan).endswith(backlog_heading + below)
    assert ready(plan) & {"b-1", "b-2", "b-3"} == {"b-1"}
    powerplan.undo(plan)
    assert text_of(plan) == text


def test_undo_removes_the_plan_that_an_import_made_unless_it_was_edited(new):
    imported(new, beads(bead("b-1")))
    powerplan.complete_task(new.as_agent("bo"), "b-1")
    refusal(powerplan.Stale, powerplan.undo, new)
    powerplan.undo(new.as_agent("bo"))
    powerplan.undo(new)
    assert not new.path.exists()


def test_a_later_import_adds_only_what_is_new(new):
    imported(new, beads(bead("b-1"), bead("b-2"), bead("b-0")))
    powerplan.update_task(new, "b-2", "Reworded")
    result = imported(new, beads(bead("b-1"), bead("b-2"), bead("b-3", ["b-0"], "b-1"), bead("b-4")))
    assert (result["added"], result["present"]) == (2, 2)
    assert text_of(new).splitlines()[3:] == [
        "- [ ] Do b-1 [id: b-1]",
        "  - [ ] Do b-3 [id: b-3] [needs: b-0]",
        "- [ ] Reworded [id: b-2]",
        "- [ ] Do b-0 [id: b-0]",
        "- [ ] Do b-4 [id: b-4]",
    ]


@pytest.mark.parametrize("text", [SHOP, "# Plan\n\n## Mine\n- [ ] Open\n"])
def test_archived_tasks_are_not_imported_again(tmp_path, text):
    plan = plan_file(tmp_path, text)
    closed = [bead("b-1", status="closed"), bead("b-2", status="closed")]
    imported(plan, beads(*closed))
    archive(plan)
    assert "b-1" not in text_of(plan)
    result = imported(plan, beads(*closed, bead("b-3", ["b-2"], "b-1")))
    assert (result["added"], result["present"]) == (1, 2)
    assert "b-3" in ready(plan)


def test_a_parent_waits_for_its_open_children_whatever_its_type(new):
    source = beads(
        bead("bug", issue_type="bug"),
        bead("fix", parent="bug"),
        bead("feature", issue_type="feature"),
        bead("old", parent="feature", status="closed"),
        bead("merge", issue_type="merge-request"),
    )
    assert left_out(imported(new, source)) == {"a merge request": ["merge"]}
    assert ready(new) == {"fix", "feature"}


def test_a_parent_waits_for_a_child_that_cannot_be_nested(new):
    imported(new, [github_issue(1), github_issue(2, [reference(1)]), github_issue(3, parent=reference(2))])
    powerplan.complete_task(new, "gh-1")
    assert ready(new) == {"gh-3"}


def test_an_epic_with_more_text_than_a_list_item_holds_needs_its_children(new):
    text = "- `a` *b* _c_\n" * 300
    children = [bead(f"b-{n}", parent="epic", description=text) for n in range(80)]
    imported(new, beads(bead("first"), bead("epic", ["first"], issue_type="epic"), *children))
    assert ready(new) == {"first"}
    powerplan.complete_task(new, "first")
    assert ready(new) == {each["id"] for each in children}
    result = imported(new, beads(bead("long", notes=text * 80)))
    assert ["long"] in left_out(result).values()
    assert "long" not in ready(new)


def test_a_folder_with_what_powershell_made_of_ghs_output(new, tmp_path):
    (tmp_path / "package.json").write_text('{"name": "shop"}')
    (tmp_path / "x.json").write_text(
        json.dumps([github_issue(1, title="Déjà vu")], ensure_ascii=False), "utf-16"
    )
    imported(new, tmp_path)
    assert [task.words for task in new.read().tasks] == ["Déjà vu"]


def test_a_removed_task_stays_out_until_it_is_asked_for(new):
    first = [bead("b-1"), bead("b-2"), bead("b-3")]
    imported(new, beads(*first))
    new.path.write_bytes(text_of(new).replace("- [ ] Do b-2 [id: b-2]\n", "").encode())
    source = beads(*first, bead("b-4", ["b-2"]))
    imported(new, source)
    assert (new.read().ids, ready(new)) == (["b-1", "b-3", "b-4"], {"b-1", "b-3"})
    powerplan.undo(new)
    assert imported(new, source)["added"] == 1
    powerplan.remove_task(new, "b-4")
    assert imported(new, source)["added"] == 0
    assert import_tasks(new, source, with_removed=True)["added"] == 2


def test_an_id_that_another_task_has_is_not_taken(tmp_path):
    plan = plan_file(tmp_path, "# Plan\n- [x] 1. Mine\n")
    source = {"tasks": [master_task(1), master_task(2, [1])]}
    assert imported(plan, source)["renamed"] == {"1": "tm-1"}
    assert ready(plan) == {"tm-1"}
    powerplan.remove_task(plan, "1")
    assert imported(plan, source)["added"] == 0


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (b'{"tasks": [\n  {"id": 1, "title": }]}', "line 2, column 22: it is not JSON"),
        (beads(bead("a")) + b"<<<<<<< HEAD\n", "line 2, column 1: a merge conflict"),
        (beads(bead("a")) + "é".encode("cp1252"), "line 2: it is neither UTF-8 nor UTF-16"),
        (beads({"title": "a"}), "line 1: it has no id"),
        (b"# Idea\nSome prose.\n", "has no todos or numbered headings"),
        (PHASES.encode(), "it is a plan already"),
        (beads([{"number": 1, "title": "a"}]), "item 1: it lacks the number or the state"),
        (b'{"name": "package"}', "no export of a known tracker"),
        (b"[" * 100_000, "nested too deep"),
        (b"", "no issues"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, source, said):
    assert said in refusal(BadExport, import_tasks, plan_file(tmp_path), source).message


def test_bad_yaml_is_refused_with_its_line_and_nothing_is_made(new, tmp_path):
    folder = backlog(tmp_path, {"tasks/task-1 - A.md": backlog_task("TASK-1", "labels: a: b")})
    with pytest.raises(BadExport, match=r"task-1 - A\.md, line 5"):
        import_tasks(new, folder)
    assert [path.name for path in tmp_path.iterdir() if path.name != "home"] == ["backlog"]


ODD_BEADS = {
    "a broken line": (b'{"id": "b", "title": }\n', "line 3: it is not JSON", {"a"}),
    "a line cut short": (b'{"id": "b", "title": "Do', "line 3: it is not JSON", {"a"}),
    "no id": (beads({"title": "b"}), "line 3: it has no id", {"a"}),
    "no object": (b"3\n", "line 3: 3 is no object", {"a"}),
    "no title": (beads({"id": "b"}), "line 3: it has no title", {"a"}),
    "odd links": (beads(bead("b", dependencies=[3])), "line 3, dependencies[0]", {"a"}),
    "an odd priority": (beads(bead("b", priority="high")), "line 3: priority is 'high'", {"a", "b"}),
}


@pytest.mark.parametrize(("record", "said", "offered"), ODD_BEADS.values(), ids=ODD_BEADS)
def test_one_odd_record_is_named_and_frees_nothing(new, record, said, offered):
    result = imported(new, beads(bead("a"), bead("after-b", ["b"])) + record)
    assert said in str(result["left_out"])
    assert ready(new) == offered


def test_two_issues_with_one_id_are_both_kept_and_both_waited_for(new):
    twins = [master_task(1, title="Left"), master_task(1, title="Right")]
    imported(new, {"tasks": [*twins, master_task(2, [1])]})
    assert [task.words for task in new.read().tasks] == ["Left", "Right", "Do 2"]
    assert new.read().by_id["2"].markers.needs == ("1", "1-2")


def test_a_backlog_is_taken_despite_odd_files(new, tmp_path):
    files = {
        "tasks/task-1 - A.md": '---\nid: task-1\ntitle: [Bug] Console: skip "rows"\n---\n',
        "tasks/task-2 - B.md": backlog_task("task-2", "labels: a: b"),
        "tasks/task-3 - C.md": backlog_task("task-3", "dependencies: [task-2]"),
        "tasks/task-4 - D.md": backlog_task("TASK-1"),
    }
    result = imported(new, backlog(tmp_path, files))
    assert new.read().tasks[0].words == '[Bug] Console: skip "rows"'
    assert "task-2 - B.md, line 5" in left_out(result)["a record that cannot be read"][0]
    assert ready(new) == {"task-1", "task-1-2"}


def rounds(plan):
    """The titles that are ready together, round by round."""
    found = []
    while ids := ready(plan):
        found.append("+".join(sorted(plan.read().by_id[id].words for id in ids)))
        for id in ids:
            powerplan.complete_task(plan, id, force=True)
    return found


PLAN_MODE = """\
# Plan: Add a cache (DONE) [needs: x]

## Context
Pages are slow.

## Problems
### 1. No cache
### 2. No index

## Implementation

### Step 1: Add the store ✅
Done already.

### Step 2: Use it in `src/page.py`
Call it first. It depends on Step 3.

#### 2.1 Details
```sh
# Step 9: no heading
```

---

### **Step 3 — Measure**

## Verification
- [ ] The tests pass
"""
DOCUMENTS = {
    "steps": (PLAN_MODE, ["Use it in `src/page.py`", "Measure"]),
    "bare numbers": ("# P\n## Risks\n### 1. Slow\n## Changes\n### 1. A\n### 2. B\n", ["A", "B"]),
    "numbers in phases": ("## Fase 1\n### 1.1 A\n### 1.2 B\n## Fase 2: C\nText.\n", ["A", "B", "C"]),
    "no numbers": ("## Context\nWhy.\n## Changes\n### B\n### A\n### Notes\n## Out of scope\n", ["B", "A"]),
    "steps under the context": ("## Context\nWhy.\n### Step 1: A\n### Step 2: B\n", ["A", "B"]),
    "one title twice": ("## Phase 1\n### 1. Test\n## Phase 2\n### 1. Test\n", ["Test", "Test"]),
    "todos": (
        "---\nname: Cache\noverview: Faster: much\ntodos:\n"
        "  - id: old\n    content: Old\n    status: completed\n"
        "  - id: b\n    content: Then: B\n    status: in_progress\n"
        "  - id: no\n    content: No\n    status: cancelled\n"
        "  - id: a\n    content: A\n    status: pending\nisProject: false\n---\n# Cache\n## 1. Why\n",
        ["Then: B", "A"],
    ),
    "todos with dependencies": (
        "---\ntodos:\n- {id: a, content: A}\n- {id: b, content: B, dependencies: [a]}\n"
        "- {id: c, content: C, dependencies: [a]}\n- {id: d, content: D}\n---\n",
        ["A", "B+C", "D"],
    ),
    "no todos": ("---\nname: X\ntodos: []\n---\n## Step 1: A\n", ["A"]),
    "stories": (
        json.dumps(
            {
                "title": "Shop",
                "branchName": "ralph/cart",
                "userStories": [
                    {"id": "US-001", "title": "C", "priority": 10, "passes": False, "dependsOn": []},
                    {"id": "US-002", "title": "Old", "priority": 1, "passes": True, "dependsOn": []},
                    {"id": "US-003", "title": "B", "priority": 2, "acceptanceCriteria": ["Works"]},
                ],
            }
        ),
        ["B", "C"],
    ),
    "a list of features": (
        json.dumps([{"description": each, "steps": ["Try it"], "passes": False} for each in "BA"]),
        ["B", "A"],
    ),
}


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
@pytest.mark.parametrize(("text", "expected"), DOCUMENTS.values(), ids=DOCUMENTS)
def test_a_plan_without_boxes_keeps_its_order(new, text, expected, saved):
    imported(new, saved(text).encode())
    assert rounds(new) == expected


def test_no_text_of_a_document_is_lost(new):
    imported(new, PLAN_MODE.encode())
    kept = [line for line in PLAN_MODE.splitlines() if "Step" not in line[:12] and line != "---"]
    assert [line for line in kept if line not in text_of(new)] == []
    assert "background" in powerplan.claim_task(new.as_agent("ada"))["task"]["goal"]


def test_the_steps_of_two_documents_are_told_apart(new):
    imported(new, b"# Plan\n## Step 1: A\n")
    assert imported(new, b"# Plan\n## Step 1: B\n")["added"] == 1


def test_a_step_that_was_ticked_in_its_document_is_not_imported_again(new):
    imported(new, "## Step\xa01: Café\n".encode())
    assert imported(new, "## Step 1: Cafe\u0301 ✅\n".encode())["added"] == 0
    assert new.read().tasks[0].words == "Café"


def test_a_file_can_be_imported_into_itself(tmp_path):
    plan = plan_file(tmp_path, PLAN_MODE.replace(" (DONE) [needs: x]", "").replace("- [ ] ", "- "))
    imported(plan, plan.path)
    assert rounds(plan) == ["Use it in `src/page.py`", "Measure"]


@pytest.mark.parametrize("seed", range(10))
def test_a_documents_text_makes_no_task_and_no_order(tmp_path, seed):
    lines = random.Random(seed).sample(TRICKY_LINES, 20)
    name, overview, *titles = (json.dumps(line.replace("\ud83d", "")) for line in lines[:5])
    todos = "".join(f"- id: b-{n}\n  content: {title}\n" for n, title in enumerate(titles))
    source = f"---\nname: {name}\noverview: {overview}\ntodos:\n{todos}---\n"
    plan = plan_file(tmp_path, PHASES)
    before = ready(plan)
    imported(plan, (source + "\n".join(lines[5:])).encode(errors="replace"))
    assert ready(plan) == before | {"b-0"}
    assert len(plan.read().tasks) == len(powerplan.parse(PHASES.encode()).tasks) + 3


@pytest.mark.parametrize(
    ("heading", "state"),
    [
        ("✅ Step 1: Add the store", "done"),
        ("Step 1: [x] Add the store", "done"),
        ("Step 1: Add the store ✔️ (2027-01-02)", "done"),
        ("**Step 1: Add the store (✅)**", "done"),
        ("Step 1: Show ✅ once it is saved", "open"),
        ("Step 1: Read boxes such as `[x]`", "open"),
    ],
)
def test_only_a_tick_beside_its_title_finishes_a_step(new, heading, state):
    assert imported(new, f"## {heading}\n".encode())["states"] == {state: 1}
