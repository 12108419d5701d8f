"""The words by which a run tells that a task is a person's, or is not meant for now.

These are guesses, so they only ever hold a task back. `[for: agent]` overrules them.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from powerplan.markdown.patterns import pattern


class Sign(NamedTuple):
    kind: Literal["person", "backlog"]
    meaning: str
    """Such as "a manual check"."""
    words: str
    """Those that were read so, as typed."""

    @property
    def is_check(self) -> bool:
        return self.meaning in (_MANUAL, _SIGN_OFF, _METRIC)


_MANUAL, _SIGN_OFF, _METRIC, _RELEASE = "a manual check", "a sign-off", "a success metric", "a release"
_FUTURE, _OUT_OF_SCOPE = "future work", "out of scope"

_CHECK = r"(?:verif(?:y|ications?)|test(?:s|ing)?|checks?|checklist|QA|smoke|review|validat(?:e|ion)|confirm)"
_LIVE = r"(?:prod(?:uction)?|live|(?:the )?(?:app|play) store|pypi|npm|crates\.io|mainnet)\b"
_ROLE = (
    r"(?:owner|stakeholders?|maintainers?|manager|lead|client|customer|legal|security|product|team|QA|user)"
)
# A title is cut into clauses at these, so that "Phase 4: Sign-off (week 3)" has the clause "Sign-off".
_CLAUSE_END = pattern(r"[:()\[\]|;—–]|\s-\s|^\W*[0-9][\w.]*\)?\s")
_EDGES = pattern(r"^[\W_]+|[\W_]+$")
_LABELS = pattern(r"^[\W_]*(?:(?:[A-Z]{1,8}-?[0-9][\w.]*|[0-9][\w.]*|\[\w{1,6}\]|\(P\))(?:[\W_]*\s|$)[*_]*)*")
_CODE = pattern("`[^`]*`")
_LONGEST_READ = 400

# Each must be a whole clause of a heading: "Approval workflow" and "Future-proofing" are work.
_HEADINGS = {
    _MANUAL: rf"(?:\w+ )?manual(?: [\w/]+){{0,2}} {_CHECK}(?: (?:steps|checklist|plan|required))?|manual|UAT"
    r"|user acceptance test(?:s|ing)|(?:human|manual) (?:tasks|steps|actions)",
    _SIGN_OFF: r"(?:\w+ (?:and |& )?)?sign[ -]?offs?(?: (?:and |& )?(?:approvals?|checklist))?"
    rf"|(?:(?:final|{_ROLE}|review (?:and|&)) )?approvals?",
    _METRIC: r"(?:key )?success (?:metrics|measures|indicators)|(?:key|business|target) metrics|KPIs"
    r"|(?:metrics|measures) (?:of|for) success",
    _RELEASE: r"go[ -]live(?: checklist)?|production (?:release|deploy(?:ment)?|launch|rollout)"
    rf"|(?:deploy(?:ment)?|release) to {_LIVE}",
    _FUTURE: r"(?:(?:possible|potential|optional) )?future(?: (?:\w+ )?"
    r"(?:work|enhancements?|improvements?|ideas|features?|plans?|considerations|tasks|extensions|directions"
    r"|roadmap|scope|phases|releases|versions|iterations|additions|optimi[sz]ations|goals))?"
    r"|(?:(?:ideas )?for |maybe )?later|someday(?:\W+maybe)?"
    r"|nice[ -]to[ -]haves?(?: features)?|stretch goals?|wish ?list|icebox|parking lot|post[ -]mvp(?: \w+)?",
    _OUT_OF_SCOPE: r"(?:explicitly )?(?:out[ -]of[ -]scope|not in scope)(?: (?:for|items|features)\b.*)?"
    r"|non[ -]?goals|won.t (?:do|have|fix)|not (?:planned|doing)",
}
# Each must start a clause of a task: "Add a manual refresh button" and "Document how to deploy" are work.
_TASKS = {
    _MANUAL: r"(?:\w+ ){0,2}?(?<!add )(?<!fix )(?<!automate )(?<!write )(?<!document )(?<!the )(?<!a )"
    rf"manual(?:[ /]\w+){{0,1}} {_CHECK}\b|manually (?:\w+ )?{_CHECK}\b"
    rf"|{_CHECK}\b.{{0,120}}?\b(?:manually(?! \w+ed\b)|by hand)\b"
    r"|(?:human|visual) (?:review|verification|QA)\b",
    _SIGN_OFF: rf"(?:(?:get|obtain|await|request|wait for) (?:\w+ ){{0,3}}|(?:(?:final|UX|{_ROLE}) ){{1,2}})"
    r"(?:sign[ -]?off|approval)(?=\W*$| (?:from|of|for|on|by|before|to|received|obtained)\b)"
    rf"|sign[ -]?off(?=\W*$| (?:from|on|by)\b)|(?:\w+ ){{0,3}}(?:approved|signed off) by\b"
    rf"|(?:\w+ ){{0,2}}{_ROLE} (?:has |have )?(?:approved|signed off)\b",
    _RELEASE: r"(?:\w+(?:,| and| &) ){0,3}"
    r"(?:(?:deploy|release|publish|ship|roll out|promote|push|submit)(?:e?d)?"
    rf"\b.{{0,60}}?\b(?:to|on) {_LIVE}"
    r"|deploy(?: the)?(?: (?:app|application|site|website|service))?\W*$|go[ -]live\b"
    r"|production (?:release|deploy(?:ment)?|launch|rollout)\W*$"
    r"|(?:publish|cut)(?: the| a)?(?: \w+)? release\W*$|(?:release|publish) v?[0-9]+\.[0-9][\w.]*\W*$)",
    _FUTURE: r"(?:future(?: work| enhancement)?|post[ -]mvp|nice[ -]to[ -]have|stretch goal)$",
    _OUT_OF_SCOPE: r"out[ -]of[ -]scope(?:$| for\b)",
}


def _any_of(forms: dict[str, str]) -> re.Pattern[str]:
    """The number of the group that matches tells which."""
    return pattern("|".join(f"({form})" for form in forms.values()), re.IGNORECASE)


_HEADING, _TASK = _any_of(_HEADINGS), _any_of(_TASKS)


# A run orders each version of its plan anew, and few lines differ between them.
@lru_cache(maxsize=4096)
def sign_on_heading(title: str) -> Sign | None:
    return _first_sign(list(_HEADINGS), [_HEADING.fullmatch(each) for each in _clauses(title)])


@lru_cache(maxsize=4096)
def sign_on_task(words: str) -> Sign | None:
    clauses = _clauses(_LABELS.sub("", words[:_LONGEST_READ]))
    return _first_sign(list(_TASKS), [_TASK.match(each) for each in clauses])


def _clauses(text: str) -> list[str]:
    prose = " ".join(_CODE.sub("code", text[:_LONGEST_READ]).replace("**", "").split())
    return [_EDGES.sub("", each) for each in _CLAUSE_END.split(prose)]


def _first_sign(meanings: list[str], matches: list[re.Match[str] | None]) -> Sign | None:
    found = next(filter(None, matches), None)
    if not (found and found.lastindex):
        return None
    meaning = meanings[found.lastindex - 1]
    return Sign("backlog" if meaning in (_FUTURE, _OUT_OF_SCOPE) else "person", meaning, found[0])
