"""A run's promise holds after every step of agents, `land_task`, a person's git commands and kills."""

import os

import pytest

from harness.run_model import RunModel

STEPS = 40
FIRST_SEED = int(os.environ.get("TEST_SEED", 1))


@pytest.mark.model
@pytest.mark.parametrize("seed", [str(FIRST_SEED + nth) for nth in range(3)])
def test_what_lands_was_checked_and_no_work_is_lost(tmp_path, monkeypatch, seed):
    model = RunModel(tmp_path, int(seed), monkeypatch)
    try:
        for _ in range(STEPS):
            model.step()
            model.judge()
        model.finish()
    finally:
        model.close()
        print(model.report())
