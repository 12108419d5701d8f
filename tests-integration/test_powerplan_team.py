"""Several processes, worktrees and clones on one plan."""

import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import powerplan
from benchmarks.powerplan_plans import graph, history
from harness.programs import git, git_project, script
from harness.stdio import StdioClient
from plan_testing import SHOP, ids, iteration, plan_file, refusal, texts
from powerplan.errors import Claimed, NotReady
from powerplan.operations import claims

LURE = iteration(
    "- [ ] Lure [value: 7] [cost: 6]",
    "- [ ] Base [id: base] [value: 0] [cost: 5]",
    "- [ ] Prize [needs: base] [value: 11] [cost: 5]",
)


@pytest.fixture(scope="module")
def servers():
    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        yield [stack.enter_context(each) for each in pool.map(StdioClient, [script("powerplan-mcp")] * 8)]


def in_parallel(work, clients):
    with ThreadPoolExecutor(len(clients)) as pool:
        return [each for results in pool.map(work, clients, range(len(clients))) for each in results]


def ready(plan):
    return ids(powerplan.next_task(plan)["ready"])


def test_eight_servers_write_fifty_tasks_each_and_none_is_lost(servers, tmp_path):
    plan = plan_file(tmp_path)

    def write(client, number):
        calls = (
            {"version": "v0.1.1", "text": f"Task {number}.{n}", "plan_path": plan.location} for n in range(50)
        )
        return [client.call("add_task", **each).data["tasks"][0] for each in calls]

    acknowledged = {row["id"]: row["text"] for row in in_parallel(write, servers)}
    assert len(acknowledged) == 400
    assert {task.id: task.words for task in plan.read().tasks[4:]} == acknowledged
    assert len(plan.read().tasks) == 404


def test_six_servers_drain_a_graph_with_no_task_taken_twice_or_early(servers, tmp_path):
    data, needs = graph(120)
    plan = plan_file(tmp_path, data)
    finishing = set()
    deadline = time.monotonic() + 120

    def work(client, number):
        caller = {"agent": f"worker-{number}", "plan_path": plan.location}
        taken = []
        while len(finishing) < len(needs) and time.monotonic() < deadline:
            if task := client.call("claim_task", **caller).data["task"]:
                taken.append((task["id"], finishing.issuperset(needs[task["id"]])))
                finishing.add(task["id"])
                client.call("complete_task", task=task["id"], **caller)
        return taken

    assert sorted(in_parallel(work, servers[:6])) == sorted((id, True) for id in needs)
    assert powerplan.claim_task(plan.as_agent("late"))["task"] is None


def test_a_stale_index_is_refused_between_servers(servers, tmp_path):
    where = {"version": "v0.1.0", "plan_path": plan_file(tmp_path).location}
    servers[0].call("get_iteration", **where)
    servers[1].call("remove_task", index=1, **where)
    reply = servers[0].attempt("complete_task", index=2, **where)
    assert reply.refused
    assert [(row["index"], row["text"]) for row in reply.data["tasks"]] == [(1, "Beta"), (2, "Gamma")]


WRITER = """
import itertools, sys, powerplan
plan = powerplan.PlanFile(sys.argv[1])
for n in itertools.count():
    print(powerplan.add_task(plan, "v0.0.2", f"Task {sys.argv[2]}.{n}")["tasks"][0]["id"], flush=True)
"""


def test_a_kill_leaves_the_plan_whole_the_lock_free_and_git_clean(tmp_path):
    data = history(200_000)
    plan = plan_file(tmp_path, data)
    git_project(tmp_path)
    for attempt in range(5):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, plan.path, str(attempt)], stdout=subprocess.PIPE
        ) as writer:
            acknowledged = writer.stdout.readline()
            time.sleep(0.003 * attempt)
            writer.kill()
            acknowledged += writer.stdout.read()
        assert set(acknowledged.decode().split()) <= set(plan.read().ids)
        kept = [line for line in plan.path.read_bytes().splitlines(keepends=True) if b"] Task " not in line]
        assert b"".join(kept) == data
        assert git(tmp_path, "status", "--porcelain") == " M PLAN.md\n"


def test_state_beside_a_plan_stays_out_of_a_later_repository(tmp_path):
    powerplan.complete_task(plan_file(tmp_path), "Alpha")
    git(tmp_path, "init", "-q")
    assert git(tmp_path, "status", "--porcelain") == "?? PLAN.md\n"


@pytest.fixture
def trees(tmp_path):
    """ada's copy in the main checkout, and bo's in a worktree."""
    main = tmp_path / "main"
    (main / "docs").mkdir(parents=True)
    text = iteration("- [ ] A [id: a]", "- [ ] B [id: b] [needs: a]", "- [ ] C [id: c] [excludes: a]")
    ada = plan_file(main / "docs", text, agent="ada")
    git(git_project(main), "worktree", "add", "-q", "-b", "work", tmp_path / "tree")
    return ada, powerplan.PlanFile(tmp_path / "tree" / "docs", "bo")


def test_work_in_one_worktree_is_not_offered_in_another_and_dependants_wait_for_the_merge(trees):
    ada, bo = trees
    assert powerplan.claim_task(bo)["task"]["id"] == "a"
    assert ready(ada) == []
    refusal(Claimed, powerplan.complete_task, ada, "a")
    powerplan.complete_task(bo, "a")
    assert (ready(ada), ready(bo)) == ([], ["b"])
    assert "not merged here yet" in powerplan.claim_task(ada)["reason"]
    git(bo.path.parent, "commit", "-qam", "Finish A")
    git(ada.path.parent, "merge", "-q", "work")
    assert ready(ada) == ["b"]
    powerplan.reopen_task(ada, "a")
    assert ready(ada) == ["a", "c"]


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize("way", ["git", "delete"])
def test_a_worktree_that_git_removes_takes_its_claims_along_but_not_what_it_finished(trees, way, finished):
    ada, bo = trees
    powerplan.claim_task(bo)
    if finished:
        powerplan.complete_task(bo, "a")
    if way == "git":
        git(ada.path.parent, "worktree", "remove", "--force", bo.path.parents[1])
    else:
        shutil.rmtree(bo.path.parents[1])
        assert ready(ada) == []  # From inside a container it would look just the same.
        git(ada.path.parent, "worktree", "prune")
    assert set(ready(ada)) == (set() if finished else {"a", "c"})
    if finished:
        git(ada.path.parent, "branch", "-D", "work")
        assert (
            "has gone: complete_task if its work is here, else reopen_task"
            in powerplan.claim_task(ada)["reason"]
        )


def test_a_tick_by_hand_counts_until_it_is_discarded(trees):
    ada, bo = trees
    bo.path.write_bytes(bo.path.read_bytes().replace(b"[ ] A", b"[x] A"))
    assert ready(ada) == []
    git(bo.path.parent, "checkout", "-q", ".")
    assert ready(ada) == ["a", "c"]


def test_an_old_plans_labels_in_a_worktree_say_nothing_about_a_new_plans(trees):
    ada, bo = trees
    bo.path.write_bytes(b"- [x] T001 Create the project\n- [x] T002 Add a login page, with tests\n")
    ada.path.write_bytes(b"- [ ] T001 Draw the new logo\n- [ ] T002 Add a login page\n")
    assert ready(ada) == ["T001"]


def test_a_task_that_gets_another_id_in_one_worktree_is_not_taken_in_the_other(trees):
    ada, bo = trees
    for each in trees:
        each.path.write_bytes(iteration("- [ ] Write the parser", "- [ ] Ship [id: ship]").encode())
    powerplan.update_task(bo, powerplan.claim_task(bo)["task"]["id"], "[id: parser]")
    assert ready(ada) == ["ship"]
    refusal(Claimed, powerplan.complete_task, ada, "Write the parser")
    powerplan.claim_task(ada)
    refusal(Claimed, powerplan.complete_task, bo.as_agent("cy"), "parser")
    powerplan.complete_task(bo, "parser")
    bo.path.write_bytes(bo.path.read_bytes().replace(b"the parser", b"the parser, by hand"))
    assert "not merged here yet" in powerplan.claim_task(ada)["reason"]


def test_a_claimed_task_that_is_changed_past_recognition_still_counts_as_finished(trees):
    ada, bo = trees
    for each in trees:
        each.path.write_bytes(SHOP.encode())
    powerplan.update_task(bo, powerplan.claim_task(bo)["task"]["id"], "Something else [id: else]")
    powerplan.move_task(bo, "else", "v0.1.1")
    assert texts(powerplan.next_task(ada)["ready"]) == ["Beta", "Gamma"]
    powerplan.complete_task(bo, "else")
    assert texts(powerplan.next_task(ada)["ready"]) == ["Beta", "Gamma"]


def test_two_worktrees_give_one_label_to_different_tasks(trees):
    ada, bo = trees
    for each, text in zip(trees, ("T002 Draw the logo", "T002 Add a login"), strict=True):
        each.path.write_bytes(iteration("- [ ] T001 Start", f"- [ ] {text}").encode())
        powerplan.claim_task(each, "T002", force=True)
    assert ready(ada) == ready(bo) == ["T001"]
    powerplan.update_task(bo, "T001", "Set up the project")
    powerplan.complete_task(bo, "T001")
    assert ready(ada) == []


def test_a_failure_and_its_note_reach_the_other_worktree(trees):
    ada, bo = trees
    powerplan.release_task(bo, "a", "the API is down", failed=True)
    assert ready(ada) == ["c"]
    powerplan.reopen_task(ada, "a")
    assert powerplan.claim_task(ada)["task"]["notes"][0].endswith("the API is down")


def test_two_offline_clones_add_tasks_and_no_id_repeats(tmp_path):
    added = []
    for clone, version in (("one", "v0.1.0"), ("two", "v0.1.1")):
        (tmp_path / clone).mkdir()
        plan = plan_file(tmp_path / clone)
        first = ids(powerplan.add_tasks(plan, version, [f"Part {n}" for n in range(50)])["tasks"])
        second = powerplan.add_tasks(plan, version, [f"Test {n} [needs: {id}]" for n, id in enumerate(first)])
        added += zip(ids(second["tasks"]), first, strict=True)
    merged = plan_file(
        tmp_path,
        git(tmp_path, "merge-file", "-p", "one/PLAN.md", plan_file(tmp_path, SHOP).path, "two/PLAN.md"),
    )
    assert len(merged.read().tasks) == 204
    assert powerplan.check_plan(merged)["ok"]
    assert all(merged.read().by_id[test].markers.needs == (part,) for test, part in added)


def test_a_budget_looks_past_the_lure(servers, tmp_path):
    where = {"plan_path": plan_file(tmp_path, LURE).location}
    client = servers[0]
    assert client.call("next_task", **where).data["task"]["text"] == "Lure"
    advice = client.call("next_task", budget=10, **where).data
    assert (advice["task"]["text"], advice["plan"]["total_value"], advice["plan"]["optimal"]) == (
        "Base",
        11,
        True,
    )
    assert client.call("claim_task", agent="ada", budget=4, **where).data["task"] is None
    assert client.call("claim_task", agent="ada", budget=10, **where).data["task"]["text"] == "Base"
    assert client.call("claim_task", agent="bo", budget=10, **where).data["task"]["text"] == "Lure"
    client.call("complete_task", task="base", agent="ada", **where)
    assert servers[1].call("next_task", budget=10, **where).data["task"]["text"] == "Prize"


def test_a_budget_weighs_chance_and_exclusion(tmp_path):
    text = iteration("- [ ] Gamble [id: g] [value: 10] [chance: 0.3]", "- [ ] Safe [value: 4] [excludes: g]")
    advice = powerplan.next_task(plan_file(tmp_path, text), budget=5)
    assert (advice["task"]["text"], ids(advice["left_out"])) == ("Safe", ["g"])


def test_the_solve_holds_no_lock_and_is_repeated_if_the_work_changes(tmp_path, monkeypatch):
    ada = plan_file(tmp_path, LURE, agent="ada")
    real = claims.advise
    rival = threading.Thread(target=powerplan.claim_task, args=(ada.as_agent("bo"), "base"))

    def advise(*arguments):
        if rival.ident is None:
            rival.start()
            rival.join(20)
            assert not rival.is_alive()
        return real(*arguments)

    monkeypatch.setattr(claims, "advise", advise)
    assert powerplan.claim_task(ada, budget=10)["task"]["text"] == "Lure"


def test_finishing_in_another_copy_than_the_claims_is_pointed_out(trees):
    ada, bo = trees
    powerplan.claim_task(bo)
    assert bo.location in powerplan.complete_task(ada.as_agent(bo.agent), "a")["warning"]
    assert "Merge" in refusal(NotReady, powerplan.claim_task, bo, "b").hint
