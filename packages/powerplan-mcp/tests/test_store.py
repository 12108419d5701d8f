"""Editors, failed writes and damaged state lose nothing."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import powerplan
from plan_testing import SHOP, plan_file, refusal, text_of
from powerplan.errors import Stale, UnusableState


def test_an_edit_with_the_same_size_and_time_is_seen(tmp_path):
    plan = plan_file(tmp_path)
    powerplan.show_miniplan(plan)
    status = plan.path.stat()
    plan.path.write_bytes(SHOP.replace("Alpha", "Omega").encode())
    os.utime(plan.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "Omega" in powerplan.show_miniplan(plan)


def save_during_writes(monkeypatch, plan, times):
    """An editor saves each time that the new bytes have been staged."""
    real, saves = os.fsync, iter(range(times))

    def fsync(descriptor):
        real(descriptor)
        if (n := next(saves, None)) is not None:
            plan.path.write_bytes(f"Typed {n}.\n\n".encode() + plan.path.read_bytes())

    monkeypatch.setattr(os, "fsync", fsync)


def test_a_save_during_a_call_is_kept_and_so_is_the_call(tmp_path, monkeypatch):
    plan = plan_file(tmp_path)
    powerplan.complete_task(plan, "Alpha")
    save_during_writes(monkeypatch, plan, 1)
    powerplan.complete_task(plan, "Beta")
    assert text_of(plan) == "Typed 0.\n\n" + SHOP.replace("[ ]", "[x]", 2)


def test_a_file_that_keeps_changing_is_left_to_its_editor(tmp_path, monkeypatch):
    plan = plan_file(tmp_path)
    powerplan.complete_task(plan, "Alpha")
    save_during_writes(monkeypatch, plan, 1000)
    with pytest.raises(Stale):
        powerplan.complete_task(plan, "Beta")
    assert "- [ ] Beta" in text_of(plan)


def test_a_full_disk_leaves_the_plan_whole_the_claim_held_and_the_lock_free(tmp_path, monkeypatch):
    plan = plan_file(tmp_path, agent="ada")
    powerplan.claim_task(plan, "Alpha")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match="No space"):
            powerplan.complete_task(plan, "Alpha")
    assert text_of(plan) == SHOP
    assert powerplan.next_task(plan)["waiting"][0]["holder"] == "ada"
    assert powerplan.complete_task(plan, "Alpha")["success"]


def test_a_change_that_could_not_be_journalled_is_still_reported_as_made(tmp_path):
    plan = plan_file(tmp_path)
    os.makedirs(plan.state().file("journal.jsonl"))
    assert "The change is made" in powerplan.complete_task(plan, "Alpha")["warning"]
    assert "- [x] Alpha" in text_of(plan)


def test_a_link_to_a_plan_shares_its_claims_and_stays_a_link(tmp_path):
    plan = plan_file(tmp_path, agent="ada")
    (tmp_path / "other").mkdir()
    link = tmp_path / "other" / "PLAN.md"
    link.symlink_to(plan.path)
    powerplan.claim_task(plan, "Alpha")
    bo = powerplan.PlanFile(link, "bo")
    powerplan.complete_task(bo, powerplan.claim_task(bo)["task"]["id"])
    assert link.is_symlink()
    assert "- [x] Beta [agent: bo]" in text_of(plan)


def test_reads_make_no_state(tmp_path):
    plan = plan_file(tmp_path, agent="ada")
    for read in (powerplan.show_miniplan, powerplan.next_task, powerplan.log, powerplan.export):
        read(plan)
    assert os.listdir(tmp_path) == ["PLAN.md"]


@pytest.mark.parametrize("damage", ["delete", "garble"])
def test_losing_the_state_loses_only_claims_and_undo(tmp_path, damage):
    plan = plan_file(tmp_path, agent="ada")
    powerplan.complete_task(plan, "Alpha")
    powerplan.claim_task(plan, "Beta")
    if damage == "delete":
        shutil.rmtree(tmp_path / ".powerplan")
    else:
        for name in ("record.jsonl", "record.json", "journal.jsonl"):
            Path(plan.state().file(name)).write_bytes(b'{"claims": \xff')
    assert powerplan.claim_task(plan.as_agent("bo"))["task"]["text"] == "Beta"
    assert [each["agent"] for each in powerplan.log(plan)["entries"]] == ["bo"]


def test_state_from_a_newer_version_is_refused_but_the_plan_can_be_read(tmp_path):
    plan = plan_file(tmp_path, agent="ada")
    powerplan.claim_task(plan)
    Path(plan.state().file("format")).write_text("4\n")
    for operation in (powerplan.claim_task, powerplan.next_task, powerplan.undo, powerplan.log):
        assert "newer powerplan" in refusal(UnusableState, operation, plan).message
    assert "Alpha" in powerplan.show_miniplan(plan)


def test_a_backup_does_not_change_with_another_name_of_the_old_plan(tmp_path):
    plan = plan_file(tmp_path)
    os.link(plan.path, tmp_path / "other.md")
    backup = powerplan.create_plan(plan, "New", force=True)["backup"]
    (tmp_path / "other.md").write_text("Edited in place")
    assert Path(backup).read_bytes() == SHOP.encode()


def test_a_read_after_git_init_still_sees_the_claims(tmp_path):
    plan = plan_file(tmp_path, agent="ada")
    claimed = powerplan.claim_task(plan)["task"]["id"]
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert powerplan.next_task(plan)["you_hold"] == [claimed]


@pytest.mark.parametrize("line", [b'{"key": "k"}', b"[" * 100_000, b"3"], ids=["fields", "depth", "kind"])
def test_a_damaged_line_of_the_journal_is_passed_over(tmp_path, line):
    plan = plan_file(tmp_path)
    powerplan.complete_task(plan, "Alpha")
    plan.state().append("journal.jsonl", [line])
    assert [entry["operation"] for entry in powerplan.log(plan)["entries"]] == ["complete_task"]
    powerplan.undo(plan)
    assert text_of(plan) == SHOP
