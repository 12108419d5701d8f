"""Search patterns: plain text, or a kind such as `glob:` and its text."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import translate

from planwork_core.errors import InvalidArgument

Matcher = Callable[[str], object]

_KIND = re.compile(r"(substring|exact|glob|regex)(-i)?:(.*)", re.DOTALL)
_REGEX_SECONDS = 2


def matcher(pattern: str) -> Matcher:
    parts = _KIND.fullmatch(pattern)
    kind, ignore_case, text = parts.groups() if parts else (None, "-i", pattern)
    if kind and len(text) > 1 and text[0] == text[-1] == '"':  # As jj writes patterns.
        text = text[1:-1]
    if not text.strip():
        raise InvalidArgument(
            "The pattern is empty.", "Give a word, or exact:, glob: or regex: and a pattern."
        )
    if kind == "regex":
        return _regex_matcher(text, bool(ignore_case))
    if kind == "glob":
        expression = rf"\A{translate(text)}"
    else:
        expression = rf"\A\s*{re.escape(text.strip())}\s*\Z" if kind == "exact" else re.escape(text)
    return re.compile(expression, re.IGNORECASE if ignore_case else 0).search


def _regex_matcher(text: str, ignore_case: bool) -> Matcher:
    import regex  # Unlike `re`, it can be stopped, and lets the server's other threads run meanwhile.

    def refusal(cause: str) -> InvalidArgument:
        return InvalidArgument(f"{text!r} {cause}.", "Correct it, or leave out regex: to search for text.")

    try:
        compiled = regex.compile(text, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, OverflowError, RecursionError) as error:
        raise refusal(f"is no regular expression: {error}") from None

    def matches(line: str) -> object:
        try:
            return compiled.search(line, timeout=_REGEX_SECONDS, concurrent=True)
        except TimeoutError:
            raise refusal(f"takes over {_REGEX_SECONDS} s on one line") from None

    return matches
