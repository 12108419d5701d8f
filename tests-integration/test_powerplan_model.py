"""Random work, git and kills in real checkouts, against a model. The benchmarks run it for longer."""

import os

import pytest

from harness.team_model import ESSENTIAL_MOVES, Model
from powerplan.storage.record.remote import RemoteStore

FIRST_SEED = int(os.environ.get("TEST_SEED", 0))


@pytest.mark.model
@pytest.mark.parametrize(("nth", "shared", "steps"), [(1, False, 120), (2, False, 120), (3, True, 100)])
def test_no_task_is_out_twice_redone_or_stuck(tmp_path, monkeypatch, nth, shared, steps):
    monkeypatch.setattr(RemoteStore, "send_in_background", lambda *_: None)  # It runs on the real clock.
    model = Model(tmp_path, FIRST_SEED + nth, shared)
    counts = model.run(steps)
    assert counts["judged in doubt"] < counts["judged"] / 5
    if not (FIRST_SEED or shared):
        assert [move for move in ESSENTIAL_MOVES if not counts[move]] == []
