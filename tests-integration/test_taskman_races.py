"""Short runs of the stress that the benchmark suite runs at length."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import taskman
from benchmarks import taskman_stress as stress
from harness.agent_files import append, clones, sync_all, write


def test_eight_processes_with_fifteen_syncs_each(tmp_path):
    stress.race(clones(tmp_path, 8))


def test_several_processes_in_one_clone(tmp_path):
    stress.race(clones(tmp_path, 2) * 2, syncs=5)


def test_eight_agents_add_two_hundred_tasks(tmp_path):
    stores = clones(tmp_path, 2)

    def add_tasks(agent):
        store = taskman.Store(stores[agent % 2].root, f"agent-{agent}")
        for number in range(25):
            write(store, "# TASK\n", f"tasks/TASK_{agent}_{number}.md")
            if number % 12 == 0:
                sync_all(store)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_tasks, range(8)))
    sync_all(*stores, *stores)
    assert [len(list(store.root.glob("tasks/TASK_*"))) for store in stores] == [200, 200]


def test_kills(tmp_path):
    stress.kills(clones(tmp_path, 2), count=12)


@pytest.mark.parametrize("edit", [append, stress.rewrite, stress.rewrite_by_rename])
def test_writes_during_syncs(tmp_path, edit):
    assert stress.late_writes(clones(tmp_path, 2), syncs=5, edit=edit, pause=0.01) > 5
