import pytest

from planwork_core.agents import agent_id, split_marker, with_marker
from planwork_core.errors import InvalidArgument


@pytest.mark.parametrize(
    ("given", "default", "expected"),
    [
        (" ada ", "bo", "ada"),
        (None, "bo", "bo"),
        (None, None, None),
        ("", "bo", None),
        ("李 1", None, "李 1"),
    ],
)
def test_the_call_beats_the_default(given, default, expected):
    assert agent_id(given, default) == expected


@pytest.mark.parametrize("given", ["a]b", "a\n### v9.9.9", "<!--", "x" * 101, "a\u2028b"])
def test_an_id_that_would_escape_its_marker_is_refused(given):
    with pytest.raises(InvalidArgument, match="cannot be an agent id"):
        agent_id(given)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Pay [agent: ada] ", ("Pay", "ada")),
        ("Pay [agent: ada] later", ("Pay [agent: ada] later", None)),
        ("Pay [agent: ]", ("Pay [agent: ]", None)),
        ("Pay", ("Pay", None)),
    ],
)
def test_only_a_trailing_marker_counts(text, parts):
    assert split_marker(text) == parts


def test_a_marker_is_replaced_not_repeated():
    assert with_marker("Pay [agent: ada]", "bo") == "Pay [agent: bo]"
    assert with_marker("Pay [agent: ada]", None) == "Pay"
