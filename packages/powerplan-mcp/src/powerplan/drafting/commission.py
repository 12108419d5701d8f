"""What the agent is asked to draft, and the words that ask it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from planwork_core.errors import InvalidArgument, PlanworkError
from powerplan.drafting.additions import ADDABLE
from powerplan.importing.text import read_text

_LONGEST_QUOTE = 100_000
_MOST_FAULTS = 30
_MARKERS = ", ".join(f"[{key}:]" for key in ADDABLE)

_ADDING = """\
{verb} the plan {plan}, so that a team of agents can do the work below. Do not do that work yourself.
Edit the file directly. Nothing else that you change is kept.
Keep every line that it has. Put new tasks among or after them, but none for what is planned or built.
"""
_LOOSENING = f"""\
Loosen the order of the plan {{plan}}, so that more open tasks can go at once where that is safe.
Edit the file directly. Nothing else that you change is kept.
Only add markers at the end of a task's first line: {_MARKERS}.
Add, remove, move and reword nothing. A task with a label such as T001 has that as its id.
[needs:] on a task replaces the order of its numbering, so it must name all that the task builds on.
On a heading, as in [needs: Phase 1], it replaces the wait for the phase above.
"""


class Commission(NamedTuple):
    goal: str = ""
    source: Path | None = None
    """A document that describes the work."""
    loosen: bool = False

    @property
    def summary(self) -> str:
        return self.goal or (self.source.name if self.source else "a looser order")

    def require_sense(self) -> None:
        if self.loosen == bool(self.goal or self.source):
            raise InvalidArgument(
                "--loosen takes no goal and no document." if self.loosen else "There is nothing to draft.",
                'Pass a "goal", --from FILE or both; or else --loosen.',
            )
        if self.source and not self.source.is_file():
            raise InvalidArgument(f"{self.source} is no file.", "Pass the path of a document to --from.")
        if self.source and not _quoted(self.source).strip():
            raise InvalidArgument(f"{self.source} is empty.", "Describe the work in it, and save it.")

    def prompt(self, plan: Path, faults: Sequence[str]) -> str:
        """Complete each time, since the agent may not remember the last."""
        verb = "Add to" if plan.exists() else "Write"
        parts = [(_LOOSENING if self.loosen else _ADDING).format(verb=verb, plan=plan)]
        if faults:
            listed = "".join(f"- {fault}\n" for fault in faults[:_MOST_FAULTS])
            parts.append(f"Your draft is in that file. Mend these faults in it:\n{listed}")
        parts.append(advice())
        if self.goal:
            parts.append(f"## The goal\n\n{self.goal}\n")
        if self.source:
            parts.append(f"## The work, as {self.source} describes it\n\n{_quoted(self.source)}\n")
        return "\n".join(parts)


def advice() -> str:
    """The skill's last section, so that an interactive agent reads the same."""
    skill = (files("powerplan") / "skills/powerplan/SKILL.md").read_text("utf-8")
    return skill[skill.index("## Writing tasks") :]


def _quoted(source: Path) -> str:
    with suppress(PlanworkError):
        if source.stat().st_size <= _LONGEST_QUOTE and "\0" not in (text := read_text(source)):
            return text
    return "Read that file."
