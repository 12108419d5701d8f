from itertools import count

import pytest

from planwork_core.derived import derived_from_source


@pytest.fixture
def derived(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/limits.py").write_text("MOST = 1\n")
    runs = count(1)
    return lambda: derived_from_source(tmp_path, "value", lambda: {"run": next(runs)})["run"]


def test_it_is_derived_again_only_when_a_module_changes(derived, tmp_path):
    assert (derived(), derived()) == (1, 1)
    (tmp_path / "inner/limits.py").write_text("MOST = 2\n")
    assert (derived(), derived()) == (2, 2)


@pytest.mark.parametrize("damage", ["", "[]", "{}"])
def test_a_damaged_file_is_replaced(derived, tmp_path, damage):
    derived()
    (tmp_path / "__pycache__/value.json").write_text(damage)
    assert (derived(), derived()) == (2, 2)


def test_where_nothing_can_be_kept_it_is_derived_each_time(derived, tmp_path):
    (tmp_path / "__pycache__").touch()
    assert (derived(), derived()) == (1, 2)
