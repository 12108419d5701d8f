"""The rule about others' lines, on text alone."""

from collections import Counter
from itertools import pairwise

import pytest

from stale_cases import APPENDS, EDITS, OVERWRITES, text
from taskman.merge.grafting import mend
from taskman.merge.matching import gist
from taskman.merge.outline import NoteTree
from taskman.store.starter_files import STARTERS
from taskman.syncing.stale.judge import Evidence, judge
from taskman.syncing.stale.rewording import any_look_alike
from taskman.syncing.stale.steps import Step

EVIDENCE = Evidence(
    template={gist(line).words for line in STARTERS["tasks/_template.md"].encode().splitlines()}
)


def lines(case):
    return text(case).encode().splitlines()


def mended(*versions):
    """The last is the writer's. Others made all those before it."""
    *history, written = map(lines, versions)
    steps = [Step(*pair) for pair in pairwise(history)][::-1]
    verdict = judge(history[-1], written, steps, EVIDENCE)
    assert not verdict.revived
    return mend(history[-1], verdict.unseen, written, verdict.outdated)


def placed(some_lines):
    outline = NoteTree(some_lines)
    return Counter((outline.parent_line(at), line) for at, line in enumerate(some_lines) if line)


@pytest.mark.parametrize("name", APPENDS)
def test_both_appends_stay_under_their_parents(name):
    base, theirs, ours = APPENDS[name]
    result = placed(mended(base, base + theirs, base + ours))
    either = placed(lines(base + theirs)) | placed(lines(base + ours))
    assert result == either


@pytest.mark.parametrize("name", OVERWRITES)
def test_overwrites(name):
    *versions, expected = OVERWRITES[name]
    assert mended(*versions) == lines(expected)


@pytest.mark.parametrize("name", EDITS)
def test_edits_go_through(name):
    assert mended(*EDITS[name]) == lines(EDITS[name][-1])


def test_a_tick_or_an_extension_comes_back_in_place():
    assert mended("- [ ] a;- b;", "- [x] a;- b, c;", "- [ ] a;  - mine;- b;") == lines(
        "- [x] a;  - mine;- b, c;"
    )


def test_lines_that_came_back_show_nothing():
    history = ("- a;- b;- c;", "- c;", "- a;- b;- c;- lesson;")
    assert mended(*history, "- a;- b;- c;") == lines("- a;- b;- c;- lesson;")


def test_rewording_needs_several_later_pulls_as_evidence():
    history = ("", "- a;", "- a;- b;- c;")
    assert mended(*history, "- z;- b;- c;") == lines("- a;- z;- b;- c;")
    assert mended(*history, "- a;- b;- c;- d;", "- z;- b;- c;- d;") == lines("- z;- b;- c;- d;")


@pytest.mark.parametrize(
    ("theirs", "yours"),
    [
        ("Status: in_progress", "Status: complete"),
        ("- refunds wait for the bank", "- refunds shipped on Monday"),
        ("| pay | bo |", "| pay | ada |"),
        ("- 決済は作業中です", "- 決済は作業完了です"),
    ],
)
def test_two_versions_of_a_line_look_alike(theirs, yours):
    assert any_look_alike(lines(theirs), lines(yours))


def test_lines_about_different_things_do_not():
    assert not any_look_alike(lines("- redis needs TLS"), lines("- login is next"))
