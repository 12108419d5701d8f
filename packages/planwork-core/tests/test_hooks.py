import pytest

from planwork_core.hooks import fitted


@pytest.mark.parametrize("line", ["plain\n", "计划 🎉\n"], ids=["ASCII", "wide"])
def test_long_output_is_cut_at_a_line_and_by_bytes(line):
    assert fitted(line * 10, "[Cut]") == line * 10
    cut = fitted(line * 5000, "\n[Cut]")
    assert 9_900 < len(cut.encode()) < 10_000
    assert set(cut.splitlines()) == {line.strip(), "[Cut]"}
