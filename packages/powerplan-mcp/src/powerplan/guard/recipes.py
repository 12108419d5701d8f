"""The targets of a Makefile or a justfile."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_VARIABLE = re.compile(r"(?:export |override )?(\w+) *[:?+!]*= *(.*)")
_RULE = re.compile(r"@?([^\s:#][^:#]*)::?(?!=)([^;#]*)(?:;(.*))?")
_PROGRAM_VARIABLE = re.compile(r"\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}")


@dataclass
class Target:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """Its recipe. A variable that names a line's program is spelled out; lists of files and flags are not."""


def targets_in(text: str) -> dict[str, Target]:
    """In the file's order, so the first is the default."""
    lines = text.replace("\\\n", " ").splitlines()
    variables = {each[1]: each[2].strip("\"' ") for each in map(_VARIABLE.match, lines) if each}
    variables["MAKE"] = "make"
    targets: dict[str, Target] = {}
    current: list[Target] = []
    for line in lines:
        step = line if line[:1].isspace() else ""
        if not step and not _VARIABLE.match(line) and (rule := _RULE.match(line)):
            names = [name for name in rule[1].split() if name[0] not in ".%"]
            current = [targets.setdefault(name, Target()) for name in names]
            for target in current:
                target.needs += rule[2].split()
            step = rule[3] or ""
        step = " ".join(step.split()).removeprefix("@")
        if step and not step.startswith("#"):
            if program := _PROGRAM_VARIABLE.match(step):
                step = variables.get(program[1] or program[2], program[0]) + step[program.end() :]
            for target in current:
                target.lines.append(step)
    return targets
