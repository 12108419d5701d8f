"""The documents that go with a plan, and the requirements in them that a task cites."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from planwork_core.git import Git

_BESIDE_PLAN = ("spec", "requirements", "bugfix", "proposal", "prd", "plan", "design", "architecture")
_DETAILS = ("data-model", "research", "quickstart")
_BELOW_FEATURE = ("specs/*/spec.md", "contracts/*")
_FOR_PROJECT = (
    ".specify/memory/constitution.md",
    "memory/constitution.md",
    ".kiro/steering/*.md",
    "openspec/project.md",
)
_NAMED = re.compile(
    r"(?<![\w./:-])[\w./-]{1,200}\.(?:md|rst|txt|pdf|png)\b|(?<=[`(<])[^`()<>\n]{1,200}\.md(?=[`)>#])"
)
_MOST_DOCUMENTS = 20
_LARGEST_READ = 1_000_000

_NUMBER = r"[0-9]{1,4}(?:\.[0-9]{1,3})?"
_LABEL = re.compile(rf"\b([A-Z]{{1,5}}-)({_NUMBER})(?:(?: ?[-–] ?|\.\.)(?:\1)?({_NUMBER}))?")
_NUMBERS = re.compile(r"(?i)(?<![a-z])req(?:uirement)?s?\b[*_: ]+([0-9][0-9., –-]*)")
_RANGE = re.compile(rf"({_NUMBER})(?: ?[-–] ?({_NUMBER}))?")
_STORY = re.compile(r"\bUS-?([0-9]{1,3})\b")
_HEADING = re.compile(r"#+ +\**(?:(Requirement|User Story) +([0-9]+)|Requirement: *(.*\w))?")
_DEFINITION = re.compile(
    rf"(?:[-*+|] +|#+ +)?(?:\[.\] )?[*_]*(?:([A-Z]{{1,5}}-{_NUMBER})|([0-9]+(?:\.[0-9]+)?)\.? )"
)


class Document(NamedTuple):
    name: str
    """As an agent in the workspace can open it."""
    path: Path


def documents_of(plan: str, mentions: str, root: Path, workspace: Path) -> list[Document]:
    """`plan` is its path in the checkout, and `mentions` is text of it that may name others."""
    found: dict[str, None] = {}
    for name in _possible_names(plan, mentions, (root, workspace)):
        if name != plan and len(found) < _MOST_DOCUMENTS and (_holds(root, name) or _holds(workspace, name)):
            found[name] = None
    in_checkout = [name for name in found if _holds(root, name)]
    only_there = _uncommitted(root, in_checkout) | {
        name for name in in_checkout if not _holds(workspace, name)
    }
    return [
        Document(str(root / name), root / name) if name in only_there else Document(name, workspace / name)
        for name in found
    ]


def _possible_names(plan: str, mentions: str, tops: Sequence[Path]) -> Iterator[str]:
    folder = posixpath.dirname(plan)

    def matching(inside: str, pattern: str) -> list[str]:
        return sorted(
            {path.relative_to(top).as_posix() for top in tops for path in (top / inside).glob(pattern)}
        )

    beside = {
        posixpath.basename(name)[:-3].lower(): name for name in matching(folder, "*.md") if name != plan
    }
    yield from (beside[stem] for stem in (*_BESIDE_PLAN, *_DETAILS) if stem in beside)
    for name in _NAMED.findall(mentions):
        yield from (posixpath.normpath(posixpath.join(start, name.lstrip("/"))) for start in (folder, ""))
    for pattern in _FOR_PROJECT:
        yield from matching("", pattern)
    for pattern in _BELOW_FEATURE if folder else ():
        yield from matching(folder, pattern)


def _holds(top: Path, name: str) -> bool:
    """A link that leads out of the project is no document of it."""
    path = top / name
    return os.path.isfile(path) and path.resolve().is_relative_to(top.resolve())


def _uncommitted(root: Path, names: list[str]) -> set[str]:
    if not names:
        return set()
    changes = Git(root).fields("status", "--porcelain", "-z", "--no-renames", "-uall", "--", *names)
    return {change[3:] for change in changes}


def cited_requirements(text: str, documents: Sequence[Document]) -> list[str]:
    """Kiro's `Requirements: 1.2`, spec-kit's `FR-003` and `[US1]`, and OpenSpec's by their names."""
    definitions: dict[str, str] = {}
    for document in reversed(documents):
        if document.path.suffix == ".md":
            with document.path.open(encoding="utf-8-sig", errors="replace") as file:
                definitions |= _definitions(file.read(_LARGEST_READ))
    cited = [prefix + each for prefix, first, last in _LABEL.findall(text) for each in _spanned(first, last)]
    for numbers in _NUMBERS.findall(text):
        cited += [each for first, last in _RANGE.findall(numbers) for each in _spanned(first, last)]
    cited += [key for key in definitions if " " in key and key.lower() in text.lower()]
    cited += [f"US{number}" for number in _STORY.findall(text)]
    return [definitions[key] for key in dict.fromkeys(cited) if key in definitions]


def _spanned(first: str, last: str) -> list[str]:
    """From `008` to `010`, or from `2.1` to `2.4`."""
    head, dot, low = first.rpartition(".")
    last_head, _, high = last.rpartition(".")
    if not last or last_head not in (head, ""):
        return [first, last] if last else [first]
    return [
        head + dot + str(number).zfill(len(low)) for number in range(int(low), max(int(high), int(low)) + 1)
    ]


def _definitions(text: str) -> dict[str, str]:
    """Each requirement's text on one line, by the name under which a task would cite it."""
    lines: dict[str, list[str]] = {}
    number, level = "", 0
    section: list[str] = []
    item: list[str] = []
    for line in text.splitlines():
        words = line.strip()
        if heading := _HEADING.match(line):
            depth = len(line) - len(line.lstrip("#"))
            key = f"US{heading[2]}" if heading[1] == "User Story" else heading[2] or heading[3]
            if key or depth <= level:
                section = lines.setdefault(key, []) if key else []
                number, level = heading[2] if heading[1] == "Requirement" else "", depth
        defined = _DEFINITION.match(words)
        if defined and (defined[1] or number):
            key = defined[1] or (defined[2] if "." in defined[2] else f"{number}.{defined[2]}")
            item = [words.lstrip("-*+|# ")] if defined[1] else [key, words[defined.end() :]]
            lines.setdefault(key, item)
        elif words and line[0].isspace():
            item.append(words)
        else:
            item = []
        section.append(words.lstrip("# "))
    return {key: " ".join(" ".join(each).replace("**", "").split()) for key, each in lines.items()}
