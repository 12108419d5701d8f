"""The YAML at the top of a Markdown file, as tools and people write it."""

from __future__ import annotations

import json
import re
from contextlib import suppress

import yaml

from powerplan.importing.fields import BadExport, Fields, bad

MOST_CHARACTERS = 100_000
MOST_NESTING = 1_000

FRONT_MATTER = re.compile(r"\s*---[ \t]*(\n.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)

# This loader leaves every value as text, so that 2.10 is not 2.1 and "No" is not false.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PEOPLE = re.compile(r"(?m)^(?:assignee|reporter):.*(?:\n *- .*)*")
_BARE_NAME = re.compile(r"(?<=[ \[,])@[\w.-]+(?= *(?:[,\]\n]|$))")
_UNQUOTED = re.compile(
    r"""(?m)^([ -]*(?:title|name|overview|content): +)(?![|>]\S? *$|".*" *$|'.*' *$)(\S.*)"""
)
_NESTING = re.compile(r"[\[{]|[-?:] +(?=[-?:] )")


def read_yaml(text: str, place: str) -> Fields:
    """Read front matter.

    It also takes `assignee: @ada` and `title: Console: skip rows`, which YAML does not.
    """
    if len(text) > MOST_CHARACTERS or len(_NESTING.findall(text)) > MOST_NESTING:
        raise bad(place, f"its YAML has over {MOST_CHARACTERS:,} characters or {MOST_NESTING:,} brackets")
    text = _PEOPLE.sub(lambda people: _BARE_NAME.sub(r"'\g<0>'", people[0]), text)
    with suppress(BadExport):
        return _load(text, place)
    return _load(_UNQUOTED.sub(lambda line: line[1] + json.dumps(line[2], ensure_ascii=False), text), place)


def _load(text: str, place: str) -> Fields:
    try:
        values = yaml.load(text, _LOADER) or {}
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise bad(place + line, f"it is not YAML ({error.problem})") from None
    except (yaml.YAMLError, RecursionError):
        raise bad(place, "its YAML has a control character, or is nested too deep") from None
    if isinstance(values, dict):
        values = {key: value for key, value in values.items() if value not in ("null", "~")}
    return Fields(values, place)
