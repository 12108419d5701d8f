"""Editing TOML through tomlkit."""

from __future__ import annotations

from difflib import SequenceMatcher
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from planwork_core.setup.configs.editing import Data, KeyPath


class TomlSyntax:
    def parse(self, text: str) -> Data:
        try:
            return tomlkit.parse(text).unwrap()
        except TOMLKitError as error:
            raise ValueError(str(error)) from None

    def put(self, text: str, path: KeyPath, value: object) -> str:
        # After a dotted key on an unfinished last line, tomlkit would add the next key to that line.
        document = tomlkit.parse(text if text.endswith("\n") else text + "\n")
        parent = _at(document, path[:-1])
        if isinstance(parent, list):
            parent.append(value)
        elif not isinstance(value, dict):
            parent[path[-1]] = value
        elif isinstance(parent, InlineTable) or len(path) > 2:
            parent[path[-1]] = tomlkit.inline_table()
            parent[path[-1]].update(value)
        else:
            # tomlkit would put a table after its siblings, between the next table and that one's comments.
            for key in reversed(path):
                value = {key: value}
            table = tomlkit.dumps(value)
            return f"{text}\n{table}" if text else table
        return document.as_string()

    def drop(self, text: str, path: KeyPath) -> str:
        document = tomlkit.parse(text)
        del _at(document, path[:-1])[path[-1]]
        result = _with_comments_of(text, document.as_string())
        if result.endswith("\n\n") and not text.endswith("\n\n"):
            return result[:-1]  # The empty line that stood before the last table.
        return result


def _at(document: tomlkit.TOMLDocument, path: KeyPath) -> Any:
    return reduce(getitem, path, document)


def _with_comments_of(old: str, new: str) -> str:
    """tomlkit drops the comments below a table with it, though they are usually about the next one."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = []
    for kind, old_start, old_end, start, end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind != "equal":
            lines += [line for line in old_lines[old_start:old_end] if line.lstrip().startswith("#")]
        lines += new_lines[start:end]
    return "".join(lines)
