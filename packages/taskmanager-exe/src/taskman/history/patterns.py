"""Search patterns: plain text, or a kind such as `glob:` and its text."""

import re
from collections.abc import Callable
from fnmatch import translate
from typing import NamedTuple

from planwork_core.errors import InvalidArgument

_KIND = re.compile(r"(substring|exact|glob|regex)(-i)?:(.*)", re.DOTALL)
_REGEX_SECONDS = 2


class Matcher(NamedTuple):
    line: Callable[[str], object]
    may_be_in: Callable[[str], object] = bool
    """A quick test of many lines at once. False only if none of them matches."""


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
        return Matcher(_regex_matcher(text, bool(ignore_case)))
    flags = re.IGNORECASE if ignore_case else 0
    if kind == "glob":
        return Matcher(re.compile(translate(text), flags).match)
    literal = re.compile(re.escape(text.strip() if kind == "exact" else text), flags)
    if kind == "exact":
        return Matcher(lambda line: literal.fullmatch(line.strip()), literal.search)
    if ignore_case and text.isascii():  # Several times faster than `re`.
        return Matcher(literal.search, lambda lines: text.lower() in lines.lower())
    return Matcher(literal.search, literal.search)


def _regex_matcher(text: str, ignore_case: bool) -> Callable[[str], object]:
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
