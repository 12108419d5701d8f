"""The parse that the command line keeps of a large plan never changes a result."""

import os
import pickle
from pathlib import Path

import pytest

import powerplan
from plan_testing import plan_file
from powerplan.markdown import incremental
from powerplan.markdown.markers import NO_MARKERS
from powerplan.storage import stored_parse
from powerplan.storage.parse_cache import StoredParses

LARGE = "# Shop\n\n" + "".join(
    f"## Phase {n}: Part [needs: none]\n### Tests\n- [ ] Build part {n} [id: b{n}] [cost: 2h] [depends: x]\n"
    f"  - [x] Check it\n- [x] Twin\n- [x] Twin\n\n```\n- [ ] code\n```\n\n"
    for n in range(500)
)


def as_a_new_command(path):
    session = powerplan.Session()
    session.plans = StoredParses()
    return powerplan.PlanFile(path, session=session)


@pytest.fixture
def stored(tmp_path):
    """The file that one command has left."""
    plan_file(tmp_path, LARGE)
    plan = as_a_new_command(tmp_path)
    plan.read()
    return Path(plan.state().file("parsed"))


def assert_reads_as_the_file_does(path):
    assert powerplan.export(as_a_new_command(path)) == powerplan.export(powerplan.PlanFile(path))


def test_the_next_command_parses_nothing(tmp_path, stored, monkeypatch):
    expected = powerplan.export(powerplan.PlanFile(tmp_path))
    monkeypatch.delattr(incremental, "read_blocks")
    plan = as_a_new_command(tmp_path)
    assert powerplan.export(plan) == expected
    assert plan.read().tasks[1].markers is NO_MARKERS


def test_edits_are_seen_and_only_a_large_one_is_stored(tmp_path, stored):
    before = stored.read_bytes()
    powerplan.update_task(as_a_new_command(tmp_path), "b7", "Other words")
    assert_reads_as_the_file_does(tmp_path)
    assert stored.read_bytes() == before
    plan_file(tmp_path, LARGE.replace("Build", "Draft"))
    assert_reads_as_the_file_does(tmp_path)
    assert b"Draft part 7" in stored.read_bytes()


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:9000], lambda data: data.replace(b"b17", b"zzz")]
)
def test_a_damaged_one_is_passed_over(tmp_path, stored, damage):
    stored.write_bytes(damage(stored.read_bytes()))
    assert_reads_as_the_file_does(tmp_path)


def test_one_from_another_version_of_the_parser_is_replaced(tmp_path, stored, monkeypatch):
    before = stored.read_bytes()
    monkeypatch.setattr(stored_parse, "source_checksum", lambda folder: 1)
    assert_reads_as_the_file_does(tmp_path)
    assert stored.read_bytes() != before


def test_it_cannot_run_code(tmp_path, stored):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    pickled = pickle.dumps(MakesAFolder())
    stored.write_bytes(stored_parse._checksum(powerplan.PlanFile(tmp_path).state(), pickled) + pickled)
    assert_reads_as_the_file_does(tmp_path)
    assert not (tmp_path / "made").exists()
