"""What holds for any merge."""

import re
from collections import Counter
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from plan_testing import PLAN_LINES, plans
from powerplan.merging.merge import merge_plans
from powerplan.plan.notes import notes_of
from powerplan.plan.parse import parse

_CONFLICT = re.compile(
    rb"(?s)<{7} ours(?:\r\n|\r|\n)(.*?)={7}(?:\r\n|\r|\n)(.*?)>{7} theirs(?:\r\n|\r|\n|\Z)"
)


@st.composite
def hand_edited(draw, text, side):
    """Lines are ticked, dropped, moved and typed. Some of the new ones can be told from all others."""
    newline = next((each for each in ("\r\n", "\r") if each in text), "\n")
    bom = "\ufeff" * text.startswith("\ufeff")
    lines = text.removeprefix(bom).split(newline)
    for serial in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(lines) - 1))
        match draw(st.sampled_from(["tick", "drop", "move", "type", "add", "reword"])):
            case "tick":
                lines[at] = lines[at].replace("[ ]", "[x]")
            case "drop" if len(lines) > 1:
                del lines[at]
            case "move":
                lines.insert(draw(st.integers(0, len(lines))), lines.pop(at))
            case "type":
                lines[at:at] = draw(PLAN_LINES).split("\n")
            case "add":
                lines.insert(at, f"- [ ] {side}{serial}")
            case "reword":
                lines[at] += f" {side}{serial}"
    return bom + newline.join(lines)


@st.composite
def histories(draw):
    base = draw(plans(most_lines=15))
    return [
        each.encode() for each in (base, draw(hand_edited(base, "mine")), draw(hand_edited(base, "yours")))
    ]


@settings(max_examples=150)
@given(histories())
def test_one_change_comes_through_byte_for_byte(history):
    base, changed, _ = history
    assert merge_plans(base, changed, base) == (changed, 0)
    assert merge_plans(base, base, changed) == (changed, 0)
    assert merge_plans(base, changed, changed) == (changed, 0)


@settings(max_examples=200)
@given(histories())
def test_nothing_that_a_side_wrote_is_lost_or_doubled(history):
    merged = merge_plans(*history)
    for position, side in ((1, b"mine"), (2, b"yours")):
        resolved = _CONFLICT.sub(rb"\%d" % position, merged.data)
        assert Counter(re.findall(side + rb"\d", resolved)) == Counter(
            re.findall(side + rb"\d", history[position])
        )


_EDITS = st.lists(
    st.tuples(
        st.sampled_from(["tick", "note", "add", "move", "remove"]), st.integers(0, 8), st.integers(0, 8)
    ),
    max_size=6,
)


def _apply(edits, side):
    """Three phases of three tasks, each a `[name, mark, notes]`."""
    phases = [[[f"Job{3 * phase + n}", " ", []] for n in range(3)] for phase in range(3)]
    serials = count()
    for kind, first, second in edits:
        source, target = phases[first % 3], phases[second % 3]
        at = first // 3
        if kind == "add":
            target.insert(at, [f"{side}{next(serials)} [id: {side}{next(serials)}]", " ", []])
        elif at >= len(source):
            continue
        elif kind == "tick":
            source[at][1] = "x"
        elif kind == "note":
            source[at][2].append(f"{side} note {next(serials)}")
        else:
            task = source.pop(at)
            if kind == "move":
                target.insert(second // 3, task)
    lines = []
    for number, tasks in enumerate(phases):
        lines += [f"## Phase {number}", ""]
        for name, mark, notes in tasks:
            lines += [f"- [{mark}] {name}", *(f"  - {note}" for note in notes)]
        lines.append("")
    return "\n".join(lines).encode()


def _facts(data):
    plan = parse(data)
    facts = {task.words: (task.done, task.section.id, set(notes_of(plan, task))) for task in plan.tasks}
    assert len(facts) == len(plan.tasks)
    return facts


@settings(max_examples=250)
@given(_EDITS, _EDITS)
def test_a_clean_merge_has_each_sides_work(our_edits, their_edits):
    versions = [_apply([], ""), _apply(our_edits, "mine"), _apply(their_edits, "yours")]
    base, ours, theirs = map(_facts, versions)
    expected, disputed = {}, False
    for name in ours | theirs:
        was, one, two = base.get(name), ours.get(name), theirs.get(name)
        if one and two:
            disputed |= len({was[1], one[1], two[1]}) == 3
            expected[name] = (one[0] or two[0], two[1] if one[1] == was[1] else one[1], one[2] | two[2])
        elif was:
            disputed |= (one or two) != was
        else:
            expected[name] = one or two
    merged = merge_plans(*versions)
    if base.keys() <= ours.keys() & theirs.keys() or disputed:
        assert bool(merged.conflicts) == disputed
    if not merged.conflicts:
        assert _facts(merged.data) == expected
