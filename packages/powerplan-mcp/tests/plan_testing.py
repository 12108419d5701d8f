"""Helpers and generated plans for powerplan's tests."""

import re

import pytest
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import powerplan

SHOP = """\
# Shop

## v0.1 — Basics

### v0.1.0 — Cart
**Goal:** hold things
- [ ] Alpha
- [ ] Beta
- [ ] Gamma

### v0.1.1 — Pay
- [ ] Delta

## Backlog
- Someday
"""


class Clock:
    def __init__(self):
        self.now = 1_800_014_400.0

    def __call__(self):
        return self.now


def plan_file(folder, text=SHOP, agent=None, clock=None):
    path = folder / "PLAN.md"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return powerplan.PlanFile(path, agent, powerplan.Session(clock) if clock else None)


def iteration(*lines):
    return "### v0.1.0 — Work\n" + "".join(f"{line}\n" for line in lines)


def text_of(plan):
    return plan.path.read_bytes().decode()


def ids(rows):
    return [row["id"] for row in rows]


def texts(rows):
    return [row["text"] for row in rows]


def refusal(kind, operation, plan, *arguments, **keywords):
    """The error of a call that must be refused with a hint, and leave the file as it was."""
    before = plan.path.read_bytes()
    with pytest.raises(kind) as caught:
        operation(plan, *arguments, **keywords)
    assert caught.value.hint
    assert plan.path.read_bytes() == before
    return caught.value


def snapshot(plan):
    """All that a parse yields, for comparing two."""
    tasks = [
        (t.id, t.line, t.bullet, t.end, t.mark, t.words, t.markers, t.index, t.parent and t.parent.id)
        for t in plan.entries
    ]
    sections = [
        (s.id, s.heading, s.line, s.start, s.body, s.end, s.first, s.stop, s.done, s.total, s.goal)
        for s in plan.sections
    ]
    return tasks, sections, list(plan.conflict_lines())


_ORACLE = MarkdownIt("commonmark").enable("table")


def oracle_task_lines(text):
    """The lines of tasks, as an independent Markdown parser sees them."""
    tokens = _ORACLE.parse(text.removeprefix("\ufeff"))
    return [
        item.map[0] + 1
        for item, _, inline in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if item.type == "list_item_open"
        and inline.type == "inline"
        and inline.map[0] == item.map[0]
        and re.match(r"\[[ xX~/-]\]\*?(\s|$)", inline.content)
    ]


_TASK_LINES = st.builds(
    "{}{} [{}] {}{}".format,
    st.sampled_from(["", "", "", "", "  ", "   ", "    ", "\t", "> ", ">   "]),
    st.sampled_from(["-", "-", "-", "*", "+", "1.", "2.", "10)"]),
    st.sampled_from("   xX~"),
    st.sampled_from(["twin", "twin", "T01 label", "naïve 名前", *(f"task {n}" for n in range(12))]),
    st.sampled_from(["", "", "", "  ", " [agent: ada]", " [value: 3] [cost: 2]", " [P]"]),
)
_OTHER_LINES = st.sampled_from(
    [
        *("", "", "", "prose", "  more of it", "- a plain bullet", "  - a note", "> a quote", "---"),
        *("**Goal:** ship", "# Title", "## v0.1 — One", "### v0.1.0 — First", "### v0.1.1: Second (ACTIVE)"),
        *("#### Detail", "## Phase 2", "## Backlog", "Underlined\n====", "| a | b |\n|---|---|\n| 1 | 2 |\n"),
        *("```\n- [ ] fenced\n### v9.9.9 — no\n```", "<!--\n- [ ] hidden\n-->", "<details>\n", "```"),
    ]
)
PLAN_LINES = st.one_of(_TASK_LINES, _TASK_LINES, _OTHER_LINES)


@st.composite
def plans(draw, most_lines=25):
    """Untidy plans, saved in every way that people save them."""
    front = draw(st.sampled_from(["", "", "", "---\nowner: me\nsteps:\n- a\n---\n"]))
    text = front + "\n".join(draw(st.lists(PLAN_LINES, min_size=3, max_size=most_lines)))
    text += draw(st.sampled_from(["\n", "\n", ""]))
    newline = draw(st.sampled_from(["\n", "\n", "\r\n", "\r"]))
    return draw(st.sampled_from(["", "", "\ufeff"])) + text.replace("\n", newline)
