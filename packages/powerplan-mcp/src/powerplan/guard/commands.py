"""The simple commands in a piece of shell, as far as they can be read without running it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?<!\S)\#[^\n]*|[0-9]*[<>]+&?[ \t]*[^\s;&|()]*|(?P<end>[;&|()`\n])"""
    r"""|(?P<word>(?:"(?:\\.|[^"\\])*"|'[^']*'|\$\([^()]*\)|[^\s;&|()<>`"'])+)"""
)
_QUOTES = re.compile(r""""((?:\\.|[^"\\])*)"|'([^']*)'""")
_OWN_FOLDER = re.compile(r"\$\(dirname [^()]*\)|\$\{0%/\*\}")
_KEYWORDS = frozenset(("if", "then", "else", "elif", "do", "while", "until", "!", "{", "}", "call"))
_WRAPPERS = re.compile(
    r"(?:env|exec|time|timeout|nice|command|xvfb-run|cross-env|dotenv|npx|bunx|uvx|c8|nyc"
    r"|(?:uv|poetry|pdm|pipenv|rye|pixi|conda|coverage) run|(?:bundle|pnpm|npm|mise) exec) "
)
_SETTING = re.compile(r"\w+=.*|-.*|[0-9.]+[smh]?", re.DOTALL)
_OPTIONS_WITH_VALUE = frozenset(
    ("--with", "--group", "--extra", "--python", "--package", "--project", "--env-file")
)


def commands_in(text: str, folder: str, script: str = "") -> Iterator[tuple[str, list[str]]]:
    """Each command's folder and words, without what only wraps it. `script` is the text's own file."""
    text = _OWN_FOLDER.sub(lambda _: "/./" + posixpath.dirname(script), text.replace("\\\n", " "))
    outer: list[str] = []
    words: list[str] = []
    for token in _TOKEN.finditer(f"{text}\n"):
        if token["word"]:
            words.append(_QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", token["word"]))
        elif token["end"]:
            words = _unwrapped(words)
            if words[:1] == ["cd"]:
                folder = located(folder, words[-1])
            elif words:
                yield folder, words
            words = []
            if token["end"] == "(":
                outer.append(folder)
            elif token["end"] == ")" and outer:
                folder = outer.pop()


def located(folder: str, word: str) -> str:
    """A path from the top of the tree. A variable at its start is taken to mean the top."""
    word, is_from_top = re.subn(r"^(?:/\./|\$\{?\w+\}?|\$\([^()]*\))/?", "", word.replace("\\", "/"))
    return posixpath.normpath(posixpath.join("." if is_from_top else folder, word))


def _unwrapped(words: list[str]) -> list[str]:
    first = 0
    while first < len(words):
        if wrapper := _WRAPPERS.match(" ".join(words[first : first + 2]) + " "):
            first += wrapper[0].count(" ")
        elif words[first] in _OPTIONS_WITH_VALUE:
            first += 2
        elif words[first] in _KEYWORDS or _SETTING.fullmatch(words[first]):
            first += 1
        else:
            break
    return words[first:]


def option_value(words: list[str], *names: str) -> str | None:
    for word, following in zip(words, [*words[1:], ""], strict=True):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None
