from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stale_cases
from taskman.merge.conflict_markers import CLOSING, OPENING, SEPARATOR
from taskman.merge.diff import edits
from taskman.merge.files import Version, combine
from taskman.merge.lines import lines_of, merge_text


def text(words):
    return "".join(f"{word}\n" for word in words.split()).encode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a", "a x", "a y", "a y x"),
        ("a", "a x end", "a y end", "a y end x end"),
        ("a end", "a end x end", "a end y end", "a end y end x end"),
        ("a b", "A b", "a B", "A B"),
        ("a b c", "A B c", "a B C", "A B C"),
        ("a b", "A B", "a x b", "A x B"),
        ("a", "A", "a y", "A y"),
        ("a b c", "a c", "a b y c", "a y c"),
        ("a b c d", "a d", "a b", "a"),
        ("a", "a x", "a x y", "a x y"),
        ("a", "a x", "a y x z", "a y x z"),
        ("a", "a x z", "a y x", "a y x z"),
        ("a", "a head x", "a head y", "a head y head x"),
        ("a", "a ``` x ```", "a y ```", "a y ``` ``` x ```"),
        ("a b c", "A b c x", "A b c", "A b c x"),
        ("", "x", "y", "y x"),
    ],
)
def test_merges_by_itself(base, ours, theirs, merged):
    assert merge_text(text(base), text(ours), text(theirs)) == (text(merged), text(merged))


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("a b c", "a X c", "a Y c"),
        ("a b c", "a c", "a Y c"),
        ("a b c d", "a d", "a b y c d"),
        ("a b c", "X", "X b c"),
    ],
)
def test_true_conflicts(base, ours, theirs):
    merged = merge_text(text(base), text(ours), text(theirs))
    assert merged.marked != merged.favouring_ours
    assert merged.favouring_ours == text(ours)


def test_markers_hold_both_sides():
    marked = merge_text(text("a b c"), text("a X c"), text("a Y c z")).marked
    assert lines_of(marked) == [b"a", OPENING, b"X", SEPARATOR, b"Y", CLOSING, b"c", b"z"]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (b"a", b"a\nx", b"a\ny", b"a\ny\nx\n"),
        (b"a\r\n", b"a\r\nx\r\n", b"a\r\ny\r\n", b"a\r\ny\r\nx\r\n"),
        (b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", b"A\nb\n", b"\xef\xbb\xbfA\r\nb\r\n"),
        (b"caf\xe9\n", b"caf\xe9\nx\n", b"caf\xe9\ny\n", b"caf\xe9\ny\nx\n"),
    ],
)
def test_files_as_editors_save_them(base, ours, theirs, merged):
    assert merge_text(base, ours, theirs).marked == merged


@pytest.mark.parametrize("name", stale_cases.MERGES)
def test_lines_stay_under_their_own_parents(name):
    base, one, other, merged = (stale_cases.text(each).encode() for each in stale_cases.MERGES[name])
    assert merge_text(base, one, other) == merge_text(base, other, one) == (merged, merged)


def test_binary_files_are_never_blended():
    base, ours, theirs = (Version(b"\0\n" + end) for end in (b"", b"x\n", b"y\n"))
    assert combine(base, ours, theirs) == (ours, ours, theirs)


few_lines = st.lists(st.sampled_from([b"a", b"b", b"c", b"d", b"e", b""]), max_size=12)


@given(few_lines, few_lines)
def test_edits_turn_one_text_into_the_other(old, new):
    result = list(old)
    for start, end, lines in reversed(edits(old, new)):
        result[start:end] = lines
    assert result == new


@st.composite
def three_versions(draw):
    base = [b"base %d" % number for number in range(draw(st.integers(0, 8)))]

    def edited(side):
        lines = []
        for number, line in enumerate([*base, None]):
            lines += [b"%b %d.%d" % (side, number, new) for new in range(draw(st.sampled_from([0, 0, 1, 2])))]
            lines += [line] if line and draw(st.sampled_from([True, True, False])) else []
        return lines

    return base, edited(b"ours"), edited(b"theirs")


@given(three_versions())
def test_a_merge_loses_doubles_and_revives_nothing(versions):
    base, ours, theirs = versions
    merged = merge_text(*(b"".join(line + b"\n" for line in lines) for lines in versions))
    result = [line for line in lines_of(merged.marked) if line not in (OPENING, SEPARATOR, CLOSING)]
    expected = {*ours, *theirs} - {*base} | {*ours} & {*theirs}
    assert expected <= set(result)
    if merged.marked == merged.favouring_ours:
        assert Counter(result) == Counter(expected)
        for side in (ours, theirs):
            assert [line for line in result if line in side] == [line for line in side if line in result]


def test_many_scattered_edits_in_a_long_file():
    def version(*changed):
        return b"".join(b"%d%b\n\n" % (number, b"!" * (number % 4 in changed)) for number in range(20_000))

    assert merge_text(version(), version(0), version(1)).marked == version(0, 1)


def test_a_new_heading_inside_a_conflict_is_not_written_again_below_it():
    merged = merge_text(b"intro\n- a\n", b"intro\n## New\n- a\n- b\n", b"other\n")
    assert merged.favouring_ours == b"intro\n## New\n- a\n- b\n"


def test_a_conflict_inside_a_new_code_fence_is_not_written_again():
    base = b">\n---\n- a\n- a\n| a |\nnote\nend\n"
    ours = b">\n---\n- a\n- a\n| a |\n~~~\n  - one\nnote\n- two\nend\n"
    lines = lines_of(merge_text(base, ours, b"---\n- a\n- a\n>\n| a |\n").marked)
    assert (lines.count(b"  - one"), lines.count(b"- two")) == (1, 1)
