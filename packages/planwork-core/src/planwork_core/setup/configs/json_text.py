"""Splicing edits into JSON, with or without comments."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import NamedTuple

from planwork_core.setup.configs.editing import Data, KeyPath

# The closing marks are optional, so that unfinished strings and comments are scanned once.
_STRING = r'"(?:[^"\\]|\\.)*"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])", re.DOTALL)
_NEXT_TOKEN = re.compile(r"[^\s,:]")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    opening: int
    members: dict[str | int, _Member]
    closing: int


@dataclass(frozen=True)
class JsonSyntax:
    comments: bool = False
    trailing_commas: bool = False

    def parse(self, text: str) -> Data:
        plain = _blanked(_COMMENT, text) if self.comments else text
        plain = _blanked(_TRAILING_COMMA, plain) if self.trailing_commas else plain
        try:
            data = json.loads(plain) if plain.strip() else {}
        except json.JSONDecodeError as error:
            for what, pattern in (("a comment", _COMMENT), ("a trailing comma", _TRAILING_COMMA)):
                if _blanked(pattern, plain) != plain:
                    raise ValueError(f"it has {what}, which this client cannot read ({error})") from None
            raise
        if not isinstance(data, dict):
            raise ValueError("the top level is not an object")
        return data

    def put(self, text: str, path: KeyPath, value: object) -> str:
        if not _blanked(_COMMENT, text).strip():
            text = (f"{text.rstrip()}\n{{}}\n").lstrip()
        plain = _blanked(_COMMENT, text)
        container = _container_at(plain, path[:-1])
        first_indent = re.search(r"^([ \t]+)\S", plain, re.MULTILINE)
        step = first_indent[1] if first_indent else "  "
        if member := container.members.get(path[-1]):
            written = _written(value, _margin(text, member.start), step)
            return text[: member.value_start] + written + text[member.end :]
        return _appended(text, plain, container, path[-1], value, step)

    def drop(self, text: str, path: KeyPath) -> str:
        plain = _blanked(_COMMENT, text)
        container = _container_at(plain, path[:-1])
        member = container.members[path[-1]]
        start = len(text[: member.start].rstrip())
        follows_a_comment = plain[start - 1] != text[start - 1]
        rest_of_line = text[member.end :].partition("\n")[0].strip(" ,\t\r")
        if follows_a_comment and rest_of_line:
            start = member.start  # The line break that ends the comment must stay.
        comments = [each[1] for each in _COMMENT.finditer(text, member.start, member.end) if each[1]]
        before = text[:start]
        if comments:
            new_line = "\n" + _margin(text, member.start)
            before += new_line + new_line.join(comments) + new_line
        after = text[member.end :]
        if plain[member.end :].lstrip().startswith(","):
            after = _without(after, plain.index(",", member.end) - member.end)
        elif len(container.members) > 1:
            before = _without(before, plain.rindex(",", 0, member.start))
        if start == container.opening + 1 and not comments and after.lstrip()[0] in "}]":
            after = after.lstrip()
        return before + after


def _appended(text: str, plain: str, container: _Container, key: str | int, value: object, step: str) -> str:
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    outer = _margin(text, container.opening)
    at = len(text[: container.closing].rstrip())
    tail = text[at:]
    last = max(container.members.values(), default=None)
    if last is None:
        tail = tail if "\n" in text[at : container.closing] else f"\n{outer}{tail.lstrip()}"
        return f"{text[:at]}\n{outer}{step}{label}{_written(value, outer + step, step)}{tail}"
    if "\n" in text[container.opening : container.closing]:
        margin = _margin(text, last.start)
        added = f"\n{margin}{label}{_written(value, margin, step)}"
    else:
        added = f" {label}{json.dumps(value, ensure_ascii=False)}"
    if "," in plain[last.end : at]:
        return f"{text[:at]}{added},{tail}"
    return f"{text[: last.end]},{text[last.end : at]}{added}{tail}"


def _container_at(plain: str, path: KeyPath) -> _Container:
    container = _container(plain, _next_token(plain, 0))
    for key in path:
        container = _container(plain, container.members[key].value_start)
    return container


def _container(plain: str, opening: int) -> _Container:
    """Where each member lies. Trailing commas inside values are blanked for the decoder alone."""
    strict = _blanked(_TRAILING_COMMA, plain)
    members: dict[str | int, _Member] = {}
    at = _next_token(strict, opening + 1)
    while strict[at] not in "}]":
        key, after_key = _decode(strict, at) if strict[opening] == "{" else (len(members), at)
        value_start = _next_token(strict, after_key)
        members[key] = _Member(at, value_start, _decode(strict, value_start)[1])
        at = _next_token(strict, members[key].end)
    return _Container(opening, members, at)


def _next_token(text: str, start: int) -> int:
    return next(_NEXT_TOKEN.finditer(text, start)).start()


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The pattern's group turned to spaces, so that offsets and line numbers still hold."""
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _written(value: object, margin: str, step: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", "\n" + margin)


def _without(text: str, at: int) -> str:
    return text[:at] + text[at + 1 :]
