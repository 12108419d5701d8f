"""Random work, git and kills in real checkouts, against a model. The benchmarks run it for longer."""

import pytest

from harness.team_model import Model
from powerplan.storage.record.remote import RemoteStore


@pytest.mark.parametrize(("seed", "shared", "steps"), [(1, False, 120), (2, False, 120), (3, True, 100)])
def test_no_task_is_out_twice_redone_or_stuck(tmp_path, monkeypatch, seed, shared, steps):
    monkeypatch.setattr(RemoteStore, "send_in_background", lambda *_: None)  # It runs on the real clock.
    counts = Model(tmp_path, seed, shared).run(steps)
    assert counts["finish"] and counts["killed"]
    assert counts["judged in doubt"] < counts["judged"] / 5
