"""The files of a new store."""

from collections.abc import Collection
from pathlib import Path

from taskman.merge.files import text_lines
from taskman.merge.matching import gist
from taskman.store import atomic_swap

TEMPLATE = "tasks/_template.md"
LASTING_MEMORY, RECENT_MEMORY = "LONGTERM_MEM.md", "MEDIUMTERM_MEM.md"

STARTERS = {
    "STATUS.md": """\
# Status

<!-- The index of the work: one line a task, with who has it and the next step. Keep it short. -->

""",
    LASTING_MEMORY: """\
# Long-term memory

<!-- What stays true for months: architecture, conventions, and decisions with their reasons. -->

""",
    RECENT_MEMORY: """\
# Medium-term memory

<!-- Recent lessons and traps, one line each. Move what lasts to LONGTERM_MEM.md. -->

""",
    TEMPLATE: """\
# TASK: title

<!-- Copy to tasks/TASK_<slug>.md. Move it to tasks/_archive/ when it is complete. -->
Status: planned

## Problem

## Checklist

- [ ] first step

## Next

## Attempts

<!-- One line each, failures above all: "- (who, date) what was tried -> what happened" -->
""",
    "tasks/_archive/.gitkeep": "",
}
STARTER_LINES = {line for text in STARTERS.values() for line in text.encode().splitlines()}
STARTER_WORDS = {gist(line).words for line in STARTER_LINES}


def template_words(root: Path) -> set[bytes]:
    """The words of each line that a new file or task begins with, also by the store's own template."""
    return STARTER_WORDS | {gist(line).words for line in text_lines(atomic_swap.read(root / TEMPLATE))}


def is_boilerplate(line: bytes, template: Collection[bytes]) -> bool:
    return not line.strip() or gist(line).words in template


def is_telling(heading: str) -> bool:
    """A starter file's own title only repeats its name."""
    return bool(heading) and f"# {heading}".encode() not in STARTER_WORDS
