"""Taking some tasks' lines from one version of a plan into another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from powerplan.landing.grafting import graft
from powerplan.logs import LogWriter
from powerplan.plan.parse import parse


def grafted(base, source, *ids):
    plan = parse(source.encode())
    return graft(parse(base.encode()), plan, [plan.by_id[id] for id in ids]).data.decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("base", "source", "expected"),
    [
        (
            "- [ ] Old [id: a]\n- [ ] B [id: b]\n",
            "- [ ] New [id: a]\n  - note\n- [ ] Other [id: b]\n",
            "- [ ] New [id: a]\n  - note\n- [ ] B [id: b]\n",
        ),
        (
            "## One\n- [x] B [id: b]\n  - done\n\n## Two\n",
            "## One\n- [ ] B [id: b]\n- [ ] Draft\n- [ ] A [id: a]\n\n## Two\nA secret.\n",
            "## One\n- [x] B [id: b]\n  - done\n- [ ] A [id: a]\n\n## Two\n",
        ),
        (
            "## One\n- [ ] B [id: b]\n",
            "## One\n- [ ] B [id: b]\n\n## Draft\n- [ ] C\n\n## Two\nGoal.\n\n### Deep\n- [ ] A [id: a]\n",
            "## One\n- [ ] B [id: b]\n\n## Two\nGoal.\n\n### Deep\n- [ ] A [id: a]\n",
        ),
        (
            "## One\n- [ ] B [id: b]\n",
            "## Renamed\n- [ ] A [id: a]\n- [ ] B [id: b]\n",
            "## One\n- [ ] A [id: a]\n- [ ] B [id: b]\n",
        ),
        (
            "# Plan\n- [ ] B [id: b]",
            "# Plan\n- [ ] B [id: b]\n- [ ] Parent\n  - [ ] 1.1 Draft\n  - [ ] 1.2 A [id: a]",
            "# Plan\n- [ ] B [id: b]\n- [ ] Parent\n  - [ ] 1.2 A [id: a]",
        ),
        (
            "- [ ] 1 A [id: a]\n  - [x] 1.1 Sub [agent: bo]\n",
            "- [ ] 1 A, better [id: a]\n  - [ ] 1.1 Sub\n",
            "- [ ] 1 A, better [id: a]\n  - [x] 1.1 Sub [agent: bo]\n",
        ),
    ],
    ids=["reworded", "added", "new headings", "renamed heading", "new parent", "ticked subtask"],
)
def test_only_the_tasks_own_lines_come_along(base, source, expected, newline):
    base, source, expected = (text.replace("\n", newline) for text in (base, source, expected))
    assert grafted(base, source, "a") == expected


@given(st.lists(st.tuples(st.sampled_from(["base", "source", "both", "wanted"]), st.booleans()), min_size=1))
def test_every_task_keeps_its_own_notes_and_no_other_task_comes_or_goes(rows):
    def text(*places):
        lines = (
            f"- [ ] Task {n} [id: t{n}]\n" + "  - a note\n" * has_note for n, (_, has_note) in enumerate(rows)
        )
        return [line for line, (place, _) in zip(lines, rows, strict=True) if place in places]

    wanted = [f"t{n}" for n, (place, _) in enumerate(rows) if place == "wanted"]
    base, source = (
        "## Work\n" + "".join(text(*each)) for each in (("base", "both"), ("source", "both", "wanted"))
    )
    _, *tasks = grafted(base, source, *wanted).split("- [ ]")
    assert sorted(f"- [ ]{each}" for each in tasks) == sorted(text("base", "both", "wanted"))


def test_a_long_log_keeps_its_start_and_its_end(tmp_path):
    with LogWriter(tmp_path / "log", limit=10_000) as writer:
        for number in range(100_000):
            writer.say(str(number))
    text = (tmp_path / "log").read_text()
    assert text.startswith("0\n1\n")
    assert text.endswith("99998\n99999\n")
    assert len(text) <= 10_000
