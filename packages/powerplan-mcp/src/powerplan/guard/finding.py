"""The tests in one version of a file. Blocks are told by their indentation, which needs no parser."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from powerplan.guard.languages import Language, language_of

_FLAGS = re.MULTILINE | re.DOTALL
_WORD = re.compile(r"\w+")
_FILLER = re.compile(
    r"(?i)assert\w*|expect|to[A-Z]\w*|equal|strictEqual|self|t|testing|async|await|function|const|let|var"
    r"|true|pass|return|exit|echo|print|console|log|ok|none|throws|exception"
)
"""Words that say nothing of what is tested."""
_RETURNS_AT_ONCE = re.compile(r"[^\n]*[:{]\s*(?:_+\s*)?return(?: None| Ok\(\(\)\))?[ \t]*[;\n]")
_RUNS_FOR_ALL = re.compile(r"(?i)\b(?:set_?up\w*|autouse)\b")
_PLAIN_ASSERTION = re.compile(r"^(?:assert\b|expect\()", re.MULTILINE)
_SUPPORT = re.compile(r"(?i)(?:helpers?|utils?|setup|common|lib|support|config|env)\.\w+$")
_LINE_START = re.compile(r"^([ \t]*)(?=\S)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class FoundTest:
    path: str
    name: str
    """Empty for a file that is one test, as a shell script is."""
    words: tuple[str, ...]
    """Of its body."""
    decoration: tuple[str, ...]
    """The words of its decorators, which may hold its cases."""
    skips: int
    """How many marks may keep it from running."""


class _Block(NamedTuple):
    top: int
    """Where its decorators start."""
    head: re.Match[str]
    end: int


def is_test_file(path: str) -> bool:
    language = language_of(path)
    return bool(language and re.search(language.test_file, path))


def may_hold_tests(path: str) -> bool:
    language = language_of(path)
    if not language or re.search(r"(?:^|/)(?:node_modules|vendor|testdata|_*fixtures_*)/", path):
        return False
    return is_test_file(path) or bool(re.search(language.may_hold_tests, path))


def tests_in(path: str, text: str | None) -> list[FoundTest]:
    language = language_of(path)
    if not (language and text):
        return []
    source = _Source(language, text)
    if tests := list(source.tests(path)):
        return tests
    words = _words(source.text)
    is_script = is_test_file(path) or _PLAIN_ASSERTION.search(source.code)
    if words and is_script and not _SUPPORT.search(path):
        return [FoundTest(path, "", words, (), len(source.offsets(language.skip)))]
    return []


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for word in _WORD.findall(text) if not _FILLER.fullmatch(word))


class _Source:
    """`text` has its comments blanked, and `code` its strings too. Offsets are the same in both."""

    def __init__(self, language: Language, text: str) -> None:
        self._language = language
        pieces = re.compile(rf"\\.|(?P<string>{language.string})|(?P<comment>{language.comment})", _FLAGS)
        self.text = pieces.sub(lambda each: re.sub(".", " ", each[0]) if each["comment"] else each[0], text)
        self.code = pieces.sub(_without_inside, self.text)
        lines = list(_LINE_START.finditer(self.code))
        self._starts = [line.start() for line in lines]
        self._lines = [(len(line[1]), self.code[line.end() : line.end() + 2]) for line in lines]

    def offsets(self, pattern: str) -> list[int]:
        return [each.end() - 1 for each in re.finditer(pattern, self.code, _FLAGS)]

    def tests(self, path: str) -> Iterator[FoundTest]:
        tests = self._blocks(self._language.test)
        for nth, following in enumerate(tests[1:]):  # Several may share a line.
            tests[nth] = tests[nth]._replace(end=min(tests[nth].end, following.head.start()))
            tests[nth + 1] = following._replace(top=max(following.top, tests[nth].end))
        others = self._blocks(self._language.block) if tests else []
        skips, shared, skipping_helpers = self._marks_by_block(self._language.skip, tests, others)
        focused, _, _ = self._marks_by_block(self._language.focus, tests, others)
        for test, around in zip(
            tests, _enclosing([test.head.start() for test in tests], others), strict=True
        ):
            head = test.head
            opening = self.text[test.top : head.start("name")]
            words = _words(self.text[head.end() : test.end])
            decoration = _words(opening)
            marks = shared + sum(skips.get(block, 0) for block in (test, *around))
            marks += len(skipping_helpers.intersection((*decoration, *words)))
            marks += bool(focused) and not any(block in focused for block in (test, *around))
            marks += bool(_RETURNS_AT_ONCE.match(self.code, head.end(), test.end))
            name = self.text[head.start("name") : head.end("name")].strip("\"'`")
            yield FoundTest(path, name or "without a name", words, decoration, marks)

    def _marks_by_block(
        self, pattern: str, tests: list[_Block], others: list[_Block]
    ) -> tuple[dict[_Block, int], int, set[str]]:
        """How many each block has; how many apply to the whole file; and the helpers that have one."""
        counts: dict[_Block, int] = {}
        shared, helpers = 0, set()
        offsets = self.offsets(pattern)
        for in_tests, in_others in zip(_enclosing(offsets, tests), _enclosing(offsets, others), strict=True):
            if not (blocks := in_tests or in_others):
                shared += 1
                continue
            block = blocks[-1]
            names = block.head.groupdict()
            helper = names.get("helper") or names.get("alias")
            if helper and _RUNS_FOR_ALL.search(self.code, block.top, block.head.end()):
                if len(blocks) == 1:
                    shared += 1
                    continue
                block = blocks[-2]
            elif helper:
                helpers.add(helper)
            counts[block] = counts.get(block, 0) + 1
        return counts, shared, helpers

    def _blocks(self, pattern: str) -> list[_Block]:
        return [self._block(head) for head in re.finditer(pattern, self.code, _FLAGS)]

    def _block(self, head: re.Match[str]) -> _Block:
        line = bisect_left(self._starts, head.start() + 1) - 1
        depth = self._lines[line][0]
        top = line
        for above in range(line - 1, -1, -1):
            indent, first = self._lines[above]
            if (
                indent == depth
                and first.startswith(("@", "#["))
                and not self.code.startswith("@test", self._starts[above])
            ):
                top = above
            elif indent < depth or (indent == depth and first[0] not in ")]"):
                break
        below = bisect_left(self._starts, head.end())
        while below < len(self._lines) and self._continues(below, depth):
            below += 1
        end = self._starts[below] if below < len(self._starts) else len(self.code)
        return _Block(self._starts[top], head, end)

    def _continues(self, line: int, depth: int) -> bool:
        indent, first = self._lines[line]
        return indent > depth or (indent == depth and first[0] in ")]{}")


def _without_inside(piece: re.Match[str]) -> str:
    text = piece[0]
    if not piece["string"]:
        return text
    return "_" * len(text) if text.startswith(('"""', "'''")) else text[0] + "_" * (len(text) - 2) + text[-1]


def _enclosing(offsets: list[int], blocks: list[_Block]) -> Iterator[list[_Block]]:
    """For each offset, the blocks that it lies in, the outermost first. Both come in the file's order."""
    around: list[_Block] = []
    entered = 0
    for offset in offsets:
        while entered < len(blocks) and blocks[entered].top <= offset:
            around.append(blocks[entered])
            entered += 1
        around = [block for block in around if block.end > offset]
        yield around.copy()
