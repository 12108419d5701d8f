"""What the sources share that list steps in order, where a tracker has issues that stand alone."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping

from powerplan.importing.fields import Fields
from powerplan.importing.model import Export, SourceIssue
from powerplan.markdown.ids import made_up_id

_LONGEST_NAME = 60


def project_name(title: str) -> str:
    """One word for a heading, so that nothing in it is read as a status or a marker."""
    return "-".join(_words_in(title.casefold()))[:_LONGEST_NAME].rstrip("-")


def id_from(export: Export, title: str) -> str:
    """An id for a step that has none. Its number would not do, since every document has a step 1."""
    return made_up_id(export.project, " ".join(_words_in(title)))


def _words_in(title: str) -> list[str]:
    """Without signs, so that a step keeps its id when it gets a ✅."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title))


def read_needs(record: Fields) -> list[str] | None:
    """The ids that a record needs. None if it does not speak of any."""
    keys = [key for key in ("dependencies", "dependsOn", "depends_on", "blockedBy") if key in record]
    return [need for key in keys for need in record.texts(key)] if keys else None


def keep_in_order(declared: Mapping[SourceIssue, list[str] | None]) -> None:
    """Make each step wait for all above it, unless it has needs of its own or an earlier step needs it."""
    # A tool that writes an empty list for every step has said nothing.
    says_something = any(declared.values())
    above: list[str] = []
    wanted_sooner: set[str] = set()
    for issue, needs in declared.items():
        if issue.state != "open":
            issue.needs = needs or []
            continue
        if (says_something and needs is not None) or issue.id in wanted_sooner:
            issue.needs = needs or []
            above.append(issue.id)
        else:
            issue.needs, above = above, [issue.id]
        wanted_sooner.update(issue.needs)
