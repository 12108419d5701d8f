"""What a heading's text says: a version, a title, a status."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from powerplan.markdown.marker_values import PHASE_WORDS
from powerplan.markdown.markers import NO_MARKERS, Marker, Markers, read_markers
from powerplan.markdown.patterns import pattern

Kind = Literal["iteration", "major", "backlog", "other"]

MAX_HEADING_LENGTH = 2000
"""Longer headings are only titles, which keeps the patterns below quick."""

_VERSION = pattern(
    r"(?:\W{0,6}(?P<v>[vV]))?(?P<number>[0-9]+(?:\.[0-9]+)+[a-z]?(?:-[\w.]+(?=:|\s+[-–—]\s))?)(?!\w|\.\w)"
    r"[*`\]]*\s*(?P<separator>[-–—:]+)?\s*"
)
_BACKLOG = pattern(r"\W*(?:backlog\b|future\s\(backlog\))", re.IGNORECASE)

_FINISHED = "COMPLETED?|CLOSED|DONE"
_TROUBLED = "FAILED|REOPEN(?:ED)?|BLOCKED"
_UNDER_WAY = r"ACTIVE|IN[\s-]PROGRESS|NEXT|WIP"
_ANY = f"{_FINISHED}|{_TROUBLED}|{_UNDER_WAY}|DRASTIC"
# A status word counts in capitals, or in any case where no ordinary word follows it: not "(Next.js)".
_ALONE = r"(?=\W*$|\s*[,;:/—–]|\s+(?:-\s|on\s|by\s|v?[0-9]))"
_STATUS = pattern(rf"\b(?:{_ANY})\b(?!\.\w)|(?:^\W*|[,;/]\s*)(?i:{_ANY}){_ALONE}")
_LAST_BRACKET = pattern(r"\(([^()]*)\)$")
_DASHED_STATUS = pattern(rf"\s(?:[-–—]\s|✅\s?)((?:(?:{_FINISHED})\b|(?i:{_FINISHED}){_ALONE}).*)")
_CURRENT = pattern(r"[(\[]current[)\]]|\(current[,;][^()]*\)|(?:\s[-–—]|←)\s?current$", re.IGNORECASE)
_PHASES = (
    ("troubled", pattern(rf"\b(?:{_TROUBLED}|NOT\s+(?:{_FINISHED}))\b", re.IGNORECASE)),
    ("closed", pattern(rf"\b(?:{_FINISHED})\b", re.IGNORECASE)),
    ("under way", pattern(rf"\b(?:{_UNDER_WAY})\b", re.IGNORECASE)),
)
ACTIVE_STATUSES = ("ACTIVE", "IN PROGRESS", "WIP", "CURRENT")


_NEEDS = pattern(r"\s*(?<![^\s)\]])\[needs\s?:([^\[\]`]*)\](?![(`])", re.IGNORECASE)
_NUMBERED = pattern(
    rf"\W*(?:(?P<word>(?i:{PHASE_WORDS}))[ \xa0_-]*#?|(?P<t>T-?))"
    r"(?P<number>[0-9]{1,6}[A-Za-z]?(?:\.\w{1,6})*|(?<= )(?:[IVX]{1,5}|[A-Z])(?=\s*(?:$|[-:.—–(*])))(?!\w)"
    r"|\W*(?P<bare>[0-9]{1,3}[a-z]?(?:\.\w{1,4})+|[0-9]{1,3}(?=[.):]|\s[-—–])|[0-9]{1,2})[.):*]*\s"
)
# "Blocked by Phase 1" gives an order, and ends by itself.
_PARKED = rf"(?:backlog|deferred|parked|on hold|blocked(?! (?:by|on):? (?:(?:{PHASE_WORDS})s? #?|T-?)[0-9]))"
_PARKED_ENDING = (
    rf"{_PARKED}(?:\W*$|\s*[,;:/&—–(]|\s(?:-|by|on|until|to|for|pending|items|tasks|work|ideas)\b)"
)
_PARKED_TITLE = pattern(rf"\W*(?:future |product )?{_PARKED_ENDING}", re.IGNORECASE)
_PARKED_MARK = pattern(
    rf"(?:[(\[—–]|\s-\s|[^\w\s,/&'-]\s)\W*(?:{_PARKED_ENDING}|{_PARKED}(?:[)\]]|\s-))|[,;]\s{_PARKED}[)\]]",
    re.IGNORECASE,
)
_CRITERIA = pattern(
    r"\W*(?:(?:\w+ )?criteria|pre-?requisites?|definition of done)(?:\W*\([^()]*\))?\W*", re.IGNORECASE
)


class Number(NamedTuple):
    """What makes a heading a phase."""

    word: str
    """In lower case; empty for a bare number."""
    digits: str
    """Without leading zeros."""
    label: str
    """Both, as typed."""

    @property
    def key(self) -> str:
        return f"{self.word} {self.digits}".strip()


class Heading(NamedTuple):
    level: int
    text: str
    """All of it, as typed."""
    kind: Kind = "other"
    version: str | None = None
    lead: str = ""
    """The text before the title: the version and its separator."""
    title: str = ""
    status: str | None = None
    phase: str | None = None
    """What the status amounts to: "closed", "troubled", "under way" or nothing."""
    marked_current: bool = False
    name: str = ""
    """What `version` arguments call it: the version, else the title without its current mark."""
    place: str = ""
    """What the ids of its tasks are hashed with. Starting, closing and stamping it leave this alone."""
    doubtful: bool = False
    """No dash or colon follows its version, so under an iteration it is a subheading: "v0.1.0 notes"."""
    underlined: bool = False
    number: Number | None = None
    markers: Markers = NO_MARKERS
    """Only `[needs:]` counts on a heading."""
    marker_source: str = ""
    aside: Literal["backlog", "parked", "criteria"] | None = None
    """Why what stands under it is not offered."""

    @property
    def bare_title(self) -> str:
        return _without_current(self.title)

    @property
    def claims_to_be_active(self) -> bool:
        return self.marked_current or (self.status or "").upper() in ACTIVE_STATUSES


def read_heading(level: int, text: str, underlined: bool = False) -> Heading:
    if len(text) > MAX_HEADING_LENGTH:
        return Heading(level, text, title=text, name=text, place=text, underlined=underlined)
    typed = text
    needs = [Marker("needs", each[1].strip(), each[0]) for each in _NEEDS.finditer(text)]
    if needs:
        text = _NEEDS.sub("", text).strip()
    kind: Kind = "backlog" if level <= 3 and _BACKLOG.match(text) else "other"
    version, lead, doubtful = None, "", False
    found = _VERSION.match(text)
    if found and (found["separator"] or (found["v"] and level > 1)):
        version, lead, doubtful = f"v{found['number']}", found[0], not found["separator"]
        kind = "iteration" if version.partition("-")[0].count(".") > 1 else "major"
    title, status = _split_status(text[len(lead) :])
    phase = next((name for name, words in _PHASES if words.search(status)), None) if status else None
    current = bool(_CURRENT.search(title) or (status and re.search(r"\bcurrent\b", status, re.IGNORECASE)))
    name = version if version and kind == "iteration" else (lead + _without_current(title)).strip() or text
    place = (version or name.partition(" (")[0]).casefold()
    number = None if kind in ("iteration", "backlog") or (found and found["v"]) else read_number(text)
    return Heading(
        level=level,
        text=typed,
        kind=kind,
        version=version,
        lead=lead,
        title=title,
        status=status,
        phase=phase,
        marked_current=current,
        name=name,
        place=place,
        doubtful=doubtful,
        underlined=underlined,
        number=number,
        markers=read_markers(needs),
        marker_source="".join(each.source for each in needs),
        aside=_aside(kind, text, number),
    )


def read_number(text: str) -> Number | None:
    found = _NUMBERED.match(text + " ")
    if not found:
        return None
    if found["bare"]:
        return Number("", without_zeros(found["bare"]), found["bare"])
    label = text[found.start("word" if found["word"] else "t") : found.end()].replace("\xa0", " ")
    return Number((found["word"] or "task").lower(), without_zeros(found["number"]), label)


def without_zeros(number: str) -> str:
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", number).lower()


def _aside(kind: Kind, text: str, number: Number | None) -> Literal["backlog", "parked", "criteria"] | None:
    if kind == "backlog":
        return "backlog"
    if _PARKED_TITLE.match(text) or _PARKED_MARK.search(text):
        return "parked"
    return "criteria" if number is None and _CRITERIA.fullmatch(text) else None


def _split_status(text: str) -> tuple[str, str | None]:
    bracket = _LAST_BRACKET.search(text)
    if bracket and _STATUS.search(bracket[1]):
        return text[: bracket.start()].rstrip(), bracket[1].strip()
    if dashed := _DASHED_STATUS.search(text):
        return text[: dashed.start()].rstrip(), dashed[1]
    return text, None


def _without_current(title: str) -> str:
    found = _CURRENT.search(title)
    return (title[: found.start()].rstrip() + title[found.end() :]).strip() if found else title
