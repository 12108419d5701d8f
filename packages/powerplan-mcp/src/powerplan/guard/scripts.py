"""Changes to the scripts, package.json entries and make targets that a check executes."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import filter as matching
from itertools import pairwise
from pathlib import PurePosixPath

from powerplan.guard.commands import commands_in, located, option_value
from powerplan.guard.difference import Difference
from powerplan.guard.finding import may_hold_tests
from powerplan.guard.languages import SHELL, language_of
from powerplan.guard.recipes import Target, targets_in

_SHELLS = re.compile(r"(?:ba|da|z|k)?sh|source|\.")
_INTERPRETERS = re.compile(r"python[0-9.]*|py|node|tsx|ts-node|ruby|perl|php|pwsh|powershell")
_PACKAGE_MANAGERS = (
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "turbo",
    "lerna",
    "npm-run-all",
    "run-s",
    "run-p",
    "concurrently",
)
_IN_WORKSPACES = re.compile(
    r"--workspaces?(?:=.*)?|-ws?|-r|--recursive|--filter(?:=.*)?|-F|workspaces?|turbo|lerna"
)
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RECIPE_FILES = {"make": _MAKEFILES, "gmake": _MAKEFILES, "just": ("justfile", "Justfile", ".justfile")}
_MANIFESTS = ("package.json", "noxfile.py", "tox.ini", *_MAKEFILES, *_RECIPE_FILES["just"])
_CHECKING = re.compile(r"(?i)test|check|lint|verify|\bci\b|unit|vet|mypy")
_TOOLING = re.compile(
    r"(?:^|/)(?:\.?ci|\.github|scripts?|tools|hack)/|(?:^|/)tests?/run[^/]*$|\.mk$"
    r"|(?:^|/)(?:run[-_]?)?(?:all[-_]?)?(?:tests?|checks?|lint|ci|verify|gradlew|mvnw)(?:\.\w+)?$"
)
"""What a script calls is mostly the program under test. Only such paths are more of the check."""
_STOPS_EARLY = re.compile(r"\b(?:exit|quit|SystemExit)\b")
_DEEPEST = 20

_Part = tuple[str, str]
"""A file, and the entry or target in it. That is empty for the whole file."""


def changed_scripts(difference: Difference, check: str) -> Iterator[tuple[str, str]]:
    """Paths, each with a reason."""
    suspects = {
        path for path in difference.paths if _may_be_executed(path, check) and difference.was_there(path)
    }
    if not (check and suspects):
        return
    difference.load(suspects)
    folders = sorted({str(folder) for path in suspects for folder in PurePosixPath(path).parents})
    before, after = (_Walk(read, folders, check).parts for read in (difference.before, difference.after))
    for (path, entry), text in before.items():
        now = after.get((path, entry)) if entry else difference.after(path)
        if path not in suspects or now == text:
            continue
        if entry:
            yield path, f"changes {entry}, which the check runs"
        elif not _has_only_gained_tests(path, text, now or ""):
            yield path, f"is a script that the check runs, and is {'deleted' if now is None else 'changed'}"


def _may_be_executed(path: str, check: str) -> bool:
    name = posixpath.basename(path)
    return name in check or name in _MANIFESTS or bool(_TOOLING.search(path))


def _has_only_gained_tests(path: str, before: str, after: str) -> bool:
    """With a check such as `node test.js`, this is how a test is added. In a shell, the last line decides."""
    if not may_hold_tests(path) or language_of(path) is SHELL:
        return False
    remaining = iter(after.splitlines())
    kept = all(
        line in remaining for line in before.splitlines() if not re.search(r"\b(?:import|require)\b", line)
    )
    return kept and len(_STOPS_EARLY.findall(after)) <= len(_STOPS_EARLY.findall(before))


class _Walk:
    """Follows a check through one version of the tree."""

    def __init__(self, read: Callable[[str], str | None], folders: list[str], check: str) -> None:
        self.parts: dict[_Part, str] = {}
        self._read = read
        self._workspaces = folders
        """The folders in which a command for several packages could meet a change."""
        self._shell(check, ".", 0)

    def _shell(self, text: str, start: str, depth: int, script: str = "") -> None:
        if depth > _DEEPEST:
            return
        for folder, words in commands_in(text, start, script):
            program = re.sub(r"\.(?:exe|cmd)$", "", posixpath.basename(words[0]))
            if program in _PACKAGE_MANAGERS:
                self._package_command(folder, words, depth)
            elif program in _RECIPE_FILES:
                self._make_command(folder, words, _RECIPE_FILES[program], depth)
            elif program == "nox":
                self._script(folder, "noxfile.py", 0)
            elif program == "tox":
                self._tox(located(folder, "tox.ini"))
            elif _SHELLS.fullmatch(program) or _INTERPRETERS.fullmatch(program):
                self._interpreted(folder, words, bool(_SHELLS.fullmatch(program)), depth)
            elif re.search(r"[/\\]|\.(?:py|bat|cmd|js)$", words[0]):
                self._script(folder, words[0], depth)

    def _interpreted(self, folder: str, words: list[str], is_shell: bool, depth: int) -> None:
        for before, word in pairwise(words):
            if is_shell and re.fullmatch(r"-[a-z]*c", before):
                return self._shell(word, folder, depth)
            if not is_shell and word in ("-c", "-m", "-e", "--test"):
                return None
            if not word.startswith("-") and not re.fullmatch(r"-[a-z]*o|-[WXr]|--import|--require", before):
                return self._script(folder, word, depth, is_shell=is_shell)
        return None

    def _script(self, folder: str, word: str, depth: int, *, is_shell: bool = False) -> None:
        path = located(folder, word)
        if (path, "") in self.parts or not _is_inside(path) or (depth and not _TOOLING.search(path)):
            return
        if (text := self._read(path)) is not None:
            self.parts[path, ""] = text
            if is_shell or language_of(path) is SHELL or re.match(r"#!.*sh\b", text):
                self._shell(text, folder, depth + 1, path)

    def _package_command(self, folder: str, words: list[str], depth: int) -> None:
        folder = located(folder, option_value(words, "--prefix", "-C", "--dir", "--cwd") or ".")
        words = words[: words.index("--")] if "--" in words else words
        if words[:2] in (["bun", "test"], ["npm", "ci"], ["npm", "install"]):
            return
        globs = ["test" if word == "t" else re.sub(r"^npm(?::| run )", "", word) for word in words[1:]]
        for each in self._workspaces if any(map(_IN_WORKSPACES.fullmatch, words)) else [folder]:
            path = located(each, "package.json")
            entries = _entries(self._read(path) if _is_inside(path) else None)
            for name in (found for glob in globs for found in matching(entries, glob)):
                for entry in (f"pre{name}", name, f"post{name}"):
                    if entry in entries and (part := (path, f'the entry "{entry}"')) not in self.parts:
                        self.parts[part] = entries[entry]
                        self._shell(entries[entry], each, depth + 1)

    def _make_command(self, folder: str, words: list[str], files: tuple[str, ...], depth: int) -> None:
        folder = located(folder, option_value(words, "-C", "--directory") or ".")
        named = option_value(words, "-f", "--file", "--justfile")
        goals = [
            word
            for before, word in pairwise(words)
            if re.fullmatch(r"[^-0-9][^=]*", word) and before not in ("-C", "-f", "--justfile")
        ]
        for path in (located(folder, name) for name in ([named] if named else files)):
            if _is_inside(path) and (text := self._read(path)) is not None:
                targets = targets_in(text)
                for name in goals or list(targets)[:1]:
                    self._target(path, targets, name, folder, depth)
                return

    def _target(self, path: str, targets: dict[str, Target], name: str, folder: str, depth: int) -> None:
        part = (path, f'the target "{name}"')
        if name not in targets or part in self.parts or depth > _DEEPEST:
            return
        self.parts[part] = "\n".join(targets[name].lines)
        for line in targets[name].lines:
            self._shell(line.lstrip("-+"), folder, depth + 1)
        # Its other needs build the program, and change with it.
        for need in targets[name].needs:
            if need in targets and _CHECKING.search(need) and "." not in need:
                self.parts[path, f'the step "{need}" of "{name}"'] = ""
                self._target(path, targets, need, folder, depth + 1)

    def _tox(self, path: str) -> None:
        text = (self._read(path) if _is_inside(path) else None) or ""
        for section in re.split(r"(?m)^(?=\[)", text):
            if commands := re.search(r"(?m)^commands *=(.*(?:\n[ \t].*)*)", section):
                self.parts[path, f"the commands of {section.splitlines()[0]}"] = " ".join(commands[1].split())


def _is_inside(path: str) -> bool:
    return not re.search(r"^/|^\.\.(?:/|$)|^\.$|[\n\0]", path)


def _entries(manifest: str | None) -> dict[str, str]:
    """Less the one that `npm init` writes, since replacing that creates the script."""
    try:
        scripts = json.loads(manifest or "{}")["scripts"].items()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    return {name: text for name, text in scripts if isinstance(text, str) and "no test specified" not in text}
