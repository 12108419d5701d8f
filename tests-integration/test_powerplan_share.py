"""Clones that share their record through a bare remote."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import powerplan
from harness.programs import git, git_project, run, script
from plan_testing import Clock, ids, iteration, plan_file, refusal, text_of
from planwork_core.files import locked
from planwork_core.git import Git
from powerplan import NotShared
from powerplan.storage.record.remote import RemoteStore

TASKS = 12


@pytest.fixture(autouse=True)
def no_background(monkeypatch):
    """It would outlive the test. The command line still starts it."""
    monkeypatch.setattr(RemoteStore, "send_in_background", lambda *arguments: None)


@pytest.fixture
def remote(tmp_path):
    (tmp_path / "first").mkdir()
    plan = plan_file(
        tmp_path / "first", "# Plan\n" + iteration(*(f"- [ ] Do [id: t{n}]" for n in range(TASKS)))
    )
    git(git_project(plan.path.parent), "branch", "-M", "main")
    git(tmp_path, "clone", "-q", "--bare", "first", "remote.git")
    git(plan.path.parent, "remote", "add", "origin", tmp_path / "remote.git")
    powerplan.share(plan)
    git(plan.path.parent, "commit", "-qam", "Share")
    git(plan.path.parent, "push", "-q", "origin", "main")
    return tmp_path / "remote.git"


def clone(remote, agent, clock=None, join=True):
    git(remote.parent, "clone", "-q", remote, agent)
    plan = powerplan.PlanFile(remote.parent / agent, agent, powerplan.Session(clock) if clock else None)
    if join:
        powerplan.share(plan)
    return plan


def claim(plan):
    return (powerplan.claim_task(plan)["task"] or {}).get("id")


def record_ref(remote):
    return git(remote, "for-each-ref", "--format=%(refname) %(objectname)", "refs/powerplan").split()


@pytest.fixture
def trips(monkeypatch):
    made, real = [], Git.attempt

    def attempt(self, *arguments, **options):
        made.extend({"fetch", "push"} & set(arguments))
        return real(self, *arguments, **options)

    monkeypatch.setattr(Git, "attempt", attempt)
    return made


def test_racing_clones_take_each_task_once(remote):
    def drain(plan):
        taken = []
        while id := claim(plan):
            powerplan.complete_task(plan, id)
            taken.append(id)
        return taken

    with ThreadPoolExecutor(3) as pool:
        taken = [id for each in pool.map(drain, [clone(remote, name) for name in "abc"]) for id in each]
    assert sorted(taken) == sorted(f"t{n}" for n in range(TASKS))


def test_a_clone_that_has_not_joined_is_refused_and_pushes_nothing(remote, trips):
    ada = clone(remote, "ada", join=False)
    assert str(remote) not in text_of(ada)
    hint = refusal(NotShared, powerplan.claim_task, ada).hint
    assert ("`powerplan share`" in hint, "share --off" in hint, trips) == (True, True, [])
    powerplan.share(ada, off=True)
    assert (claim(ada), trips) == ("t0", [])


def test_a_claim_takes_two_round_trips_a_read_none_and_renewals_few(remote, trips):
    clock = Clock()
    ada, bo = clone(remote, "ada", clock), clone(remote, "bo", clock)
    claim(bo)
    trips.clear()
    assert (claim(ada), trips) == ("t1", ["fetch", "push"])
    clock.now += 120
    assert "120 s ago" in powerplan.next_task(ada)["as_of"]
    for _ in range(14):
        clock.now += 240
        powerplan.share(ada, send=True) if powerplan.show_plan(ada) else None
    assert trips.count("push") == 2


def test_another_clones_claim_is_given_time_for_its_clock(remote):
    clocks = Clock(), Clock()
    ada, bo = clone(remote, "ada", clocks[0]), clone(remote, "bo", clocks[1])
    claim(ada)
    clocks[1].now += 65 * 60
    assert claim(bo) == "t1"
    clocks[1].now += 10 * 60
    assert "the clone ada" in powerplan.claim_task(bo, "t0")["task"]["lapsed"]


def test_offline_a_claim_is_refused_and_a_finish_is_sent_later(remote):
    ada, bo = clone(remote, "ada"), clone(remote, "bo")
    claim(ada)
    away = remote.rename(remote.with_name("away"))
    assert "cannot be reached" in refusal(NotShared, powerplan.claim_task, ada).message
    assert "sent to the team later" in powerplan.complete_task(ada, "t0")["warning"]
    away.rename(remote)
    assert (claim(ada), claim(bo)) == ("t1", "t2")
    assert "finished in the clone ada" in powerplan.next_task(bo)["waiting"][0]["reason"]


@pytest.mark.parametrize("damage", ["deleted", "rewound"])
def test_a_damaged_ref_refuses_claims_until_share_restores_it(remote, damage):
    ada = clone(remote, "ada")
    name, before = record_ref(remote)
    claim(ada)
    git(remote, "update-ref", *(("-d", name) if damage == "deleted" else (name, before)))
    for _ in range(2):
        assert "powerplan share" in refusal(NotShared, powerplan.claim_task, ada).hint
    powerplan.share(ada, resume=True)
    assert claim(clone(remote, "bo")) == "t1"


@pytest.mark.parametrize("restorer", ["ada", "a new clone"])
@pytest.mark.parametrize("damage", ["deleted", "rewound"])
def test_a_restored_record_grants_nothing_until_every_clone_has_joined(remote, damage, restorer):
    ada = clone(remote, "ada")
    name, before = record_ref(remote)
    claim(ada)
    bo = clone(remote, "bo")
    assert claim(bo) == "t1"
    git(remote, "update-ref", *(("-d", name) if damage == "deleted" else (name, before)))
    if restorer == "a new clone":
        clone(remote, "cy")
    assert "--resume" in powerplan.share(ada)["message"]
    assert "--resume" in refusal(NotShared, powerplan.claim_task, ada).hint
    powerplan.share(bo, resume=True)
    assert claim(ada) == "t2"


def test_clones_from_before_and_after_a_move_of_the_plan_share_one_record(remote):
    ada = clone(remote, "ada")
    claim(ada)
    git(ada.path.parent, "mv", "PLAN.md", "roadmap.md")
    git(ada.path.parent, "commit", "-qm", "Move")
    git(ada.path.parent, "push", "-q")
    git(remote.parent, "clone", "-q", remote, "bo")
    bo = powerplan.PlanFile(remote.parent / "bo" / "roadmap.md", "bo")
    powerplan.share(bo)
    assert claim(bo) == "t1"
    assert claim(powerplan.PlanFile(ada.path.with_name("roadmap.md"), "ada")) == "t2"


def test_a_replan_on_the_remotes_trunk_counts_before_it_is_pulled(remote):
    lead, ada = clone(remote, "lead"), clone(remote, "ada")
    powerplan.remove_task(lead, "t0")
    git(lead.path.parent, "commit", "-qam", "Replan")
    git(lead.path.parent, "push", "-q")
    assert claim(ada) == "t1"


def test_a_branch_can_hold_the_record_but_no_branch_of_code(tmp_path, remote):
    first = powerplan.PlanFile(tmp_path / "first", "lead")
    claim(first)
    powerplan.share(first, off=True)
    first.path.write_bytes(
        b"".join(line for line in first.path.read_bytes().splitlines(True) if b"<!--" not in line)
    )
    refusal(NotShared, powerplan.share, first, ref="refs/heads/main")
    powerplan.share(first, ref="record")
    git(first.path.parent, "commit", "-qam", "Move")
    git(first.path.parent, "push", "-q", "origin", "main")
    ada = clone(remote, "ada", join=False)
    assert "--ref refs/heads/record" in refusal(NotShared, powerplan.share, ada).hint
    powerplan.share(ada, ref="refs/heads/record")
    assert "t0" not in ids(powerplan.next_task(ada)["ready"])


def test_a_read_sends_what_was_kept_in_the_background_and_does_not_wait(remote):
    ada, bo = clone(remote, "ada"), clone(remote, "bo")
    claim(ada)
    away = remote.rename(remote.with_name("away"))
    powerplan.complete_task(ada, "t0")
    away.rename(remote)
    before = record_ref(remote)
    with turn_of(ada):
        assert "t1" in run(script("powerplan"), "next-task", cwd=ada.path.parent).stdout
        assert record_ref(remote) == before
    deadline = time.monotonic() + 120
    while record_ref(remote) == before:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with turn_of(ada):
        assert claim(bo) == "t1"
    assert "finished in the clone ada" in powerplan.next_task(bo)["waiting"][0]["reason"]


def turn_of(plan):
    """While this is held, no other exchange of that clone gets its turn."""
    return locked(Path(plan.state().file("send.lock")))


def rewrite_record(remote, change):
    """As another program might. `change` takes the stored record, and gives the new one."""
    name, tip = record_ref(remote)
    stored = change(json.loads(git(remote, "show", f"{tip}:record.json")))
    blob = run("git", "hash-object", "-w", "--stdin", cwd=remote, stdin=json.dumps(stored)).stdout.strip()
    tree = run("git", "mktree", "-z", cwd=remote, stdin=f"100644 blob {blob}\trecord.json\0").stdout.strip()
    git(remote, "update-ref", name, git(remote, "commit-tree", "-p", tip, "-m", "Other", tree).strip())


def with_first_event(slot, **fields):
    def change(stored):
        next(iter(stored["entries"].values()))[slot].update(fields)
        return stored

    return change


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: [],
        lambda stored: stored | {"origins": {"t1": []}},
        lambda stored: stored | {"entries": {"t1": [{"kind": "claimed"}, None, None, [], False]}},
        lambda stored: stored | {"entries": {"t1": [None, None, None, [None], False]}},
        with_first_event(0, until="soon"),
        with_first_event(0, time=float("nan")),
        with_first_event(0, heads=[1]),
    ],
)
def test_nonsense_on_the_remote_refuses_claims_and_spoils_nothing_here(remote, change):
    first = powerplan.PlanFile(remote.with_name("first"), "ada")
    claim(first)
    rewrite_record(remote, change)
    assert "something other than" in refusal(NotShared, powerplan.claim_task, first).message
    assert "sent to the team later" in powerplan.complete_task(first, "t1")["warning"]
    git(remote, "update-ref", "-d", record_ref(remote)[0])
    powerplan.share(first, resume=True)
    assert claim(clone(remote, "bo")) == "t2"


def test_a_branch_that_the_remote_names_leads_to_no_other_file(remote):
    ada = clone(remote, "ada")
    powerplan.complete_task(ada, "t0")
    (ada.path.parent / "private").write_text("ab" * 20)
    rewrite_record(remote, with_first_event(1, branch="../../../private"))
    powerplan.share(ada, send=True)
    powerplan.reopen_task(ada, "t0")
    stored = git(remote, "show", f"{record_ref(remote)[1]}:record.json")
    assert "reopened" in stored and "ab" * 20 not in stored


def test_a_damaged_summary_refuses_claims_until_share_restores_it(remote):
    ada = clone(remote, "ada")
    claim(ada)
    git(ada.path.parent, "switch", "-q", "--detach", "HEAD^")  # From before the plan said that it is shared.
    Path(ada.state().file("record.json")).write_text("{")
    assert "powerplan share" in refusal(NotShared, powerplan.claim_task, ada).hint
    powerplan.share(ada)
    assert claim(ada) == "t1"


def test_the_lock_of_a_killed_git_stops_no_claim(remote):
    ada = clone(remote, "ada")
    claim(ada)
    for name in ("next", "record"):
        (ada.path.parent / ".git/refs/powerplan-seen" / ada.state().key / f"{name}.lock").touch()
    assert claim(ada) == "t1"


def test_a_shallow_clone_joins(remote):
    git(remote.parent, "clone", "-q", "--depth=1", remote.as_uri(), "ada")
    claim(clone(remote, "bo"))
    powerplan.share(ada := powerplan.PlanFile(remote.parent / "ada", "ada"))
    assert claim(ada) == "t1"


def test_a_copy_of_a_clone_honours_claims_from_the_originals_worktrees(remote):
    ada = clone(remote, "ada")
    copy = shutil.copytree(ada.path.parent, remote.with_name("copy"))
    git(ada.path.parent, "worktree", "add", "-q", remote.with_name("work"))
    assert claim(powerplan.PlanFile(remote.with_name("work"), "ada")) == "t0"
    assert claim(powerplan.PlanFile(copy, "bo")) == "t1"


def test_a_clone_that_loses_the_race_claims_the_next_task(remote, monkeypatch):
    ada, bo = clone(remote, "ada"), clone(remote, "bo")
    upload = RemoteStore.upload

    def overtaken(store, *arguments):
        monkeypatch.setattr(RemoteStore, "upload", upload)
        assert claim(bo) == "t0"
        return upload(store, *arguments)

    monkeypatch.setattr(RemoteStore, "upload", overtaken)
    assert claim(ada) == "t1"


def test_the_tickets_that_an_earlier_version_left_beside_the_record_stop_no_claim(remote):
    ada = clone(remote, "ada")
    name, tip = record_ref(remote)
    git(remote, "update-ref", f"{name}.turn-7-dead", tip)
    assert claim(ada) == "t0"
