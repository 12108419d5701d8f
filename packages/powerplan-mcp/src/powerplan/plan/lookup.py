"""Finding the iteration or task that a caller names. Doubt is a refusal, never a guess."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from planwork_core.errors import did_you_mean
from powerplan.errors import Ambiguous, NotFound
from powerplan.markdown.markers import without_markers
from powerplan.plan.archive import archive_of
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.notes import own_spans
from powerplan.plan.rows import TaskRow, task_row

MOST_CANDIDATES = 20
NO_ITERATION = (
    "No iteration is open. create_iteration starts one; list_iterations shows any that were closed."
)


def folded(text: str) -> str:
    """The form in which texts are compared."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text)).casefold().split())


def find_sections(plan: Plan, version: str) -> list[Section]:
    """All sections that answer equally well to a version, a title or the start of one; at least one."""
    wanted = folded(version)
    numbered = wanted if wanted.startswith("v") else f"v{wanted}"
    found = [each for each in plan.iterations if each.key == numbered]
    if not found:
        names = plan.derived(_sections_by_name)
        found = names.get(wanted) or names.get(numbered) or []
    if not found and wanted == "backlog":
        found = plan.backlogs[:1]
    if not found and wanted:
        found = _by_start_of_title(plan, wanted)
    if not found and wanted == "current":
        if plan.current is None:
            raise NotFound("There is no current iteration.", NO_ITERATION)
        found = [plan.current]
    if not found and wanted == "backlog":
        raise NotFound("The plan has no backlog.", "add_to_backlog and defer_task start one.")
    if not found:
        known = [section.id for section in plan.iterations]
        within = [name for name in known if folded(name).startswith((f"{wanted}.", f"v{wanted}."))]
        near = f"It holds {', '.join(within[:MOST_CANDIDATES])}. " if within else did_you_mean(version, known)
        raise NotFound(f"No iteration {version[:100]!r}.", f"{near}list_iterations shows them all.")
    return [
        each if each.total or each.kind in ("iteration", "backlog") else plan.widened(each) for each in found
    ]


def find_section(plan: Plan, version: str) -> Section:
    found = find_sections(plan, version)
    if len(found) > 1:
        raise ambiguous_version(version, found)
    return found[0]


def find_scope(plan: Plan, version: str | None) -> Section:
    """The named iteration, by default the current one; the whole plan for "all", or if it has none."""
    if version and version.strip():
        section = plan.whole() if folded(version) == "all" else find_section(plan, version)
        return plan.widened(section) if section.heading.number else section
    return plan.current or (plan.sections[0] if plan.iterations else plan.whole())


def ambiguous_version(version: str, found: Sequence[Section], **details: object) -> Ambiguous:
    shown = found[:MOST_CANDIDATES]
    return Ambiguous(
        f"{version!r} is ambiguous: {len(found)} iterations answer to it.",
        f"Pass one of these as version: {', '.join(repr(each.id) for each in shown)}.",
        iterations=[{"version": each.id, "title": each.title, "line": each.line} for each in shown],
        **details,
    )


def _sections_by_name(plan: Plan) -> dict[str, list[Section]]:
    """Iterations, and any other heading that tasks are under or could be put under."""
    numbered = any(section.kind == "iteration" for section in plan.iterations)
    names: dict[str, list[Section]] = {}
    for section in plan.sections:
        is_heading = section.heading.level > 0
        if (
            section.is_iteration
            or section.total
            or section.kind == "backlog"
            or (is_heading and not numbered)
        ):
            spellings = {section.id, section.numbered_id, section.heading.name}
            if section.kind != "iteration" and is_heading:
                spellings |= {section.heading.text, section.title}
            for name in set(map(folded, spellings)):
                names.setdefault(name, []).append(section)
    return names


def _by_start_of_title(plan: Plan, wanted: str) -> list[Section]:
    """The sections whose title starts so. "Phase 1" is no start of "Phase 10", nor "v0.1" of "v0.1.2"."""
    whole_words, part_words = {}, {}
    for name, sections in plan.derived(_sections_by_name).items():
        title = name if name.startswith(wanted) else re.sub(r"^\W+", "", name)
        if not title.startswith(wanted):
            continue
        rest = title[len(wanted) :]
        for section in sections:
            if section.kind == "iteration" and not rest.startswith("-"):
                continue
            if section.id != section.numbered_id and name == folded(section.id) and "/" not in wanted:
                continue  # "Phase 3" is that phase, not "Phase 3 / Tests".
            if not re.match(r"\.?\w", rest):
                whole_words[section.start] = section
            elif not wanted[-1].isdigit():
                part_words[section.start] = section
    return list((whole_words or part_words).values())


def find_task(plan: Plan, query: str, sections: Sequence[Section] = ()) -> Task:
    """The one task with this id, else this text, else these whole words; in `sections`, or anywhere."""
    named = plan.by_id.get(query.strip())
    if named and (not sections or any(each.first <= named.position < each.stop for each in sections)):
        return named
    archive = archive_of(plan)
    if not named and archive and " " not in query.strip() and query.strip() in archive.ids:
        raise NotFound(
            f"Task {query.strip()} is in {archive.name}, where nothing changes it.",
            "find_task shows it. Add a new task for more work on it.",
        )
    scope = sections or [plan.whole()]
    found = next(filter(None, _matches(plan, scope, query)), None)
    if not found:
        where = f" in {sections[0].version}" if sections else ""
        near = [named] if named else _nearest([task for each in scope for task in plan.tasks_in(each)], query)
        hint = "Pass an id from near_matches" if near else "Use find_task or get_iteration to get its id"
        raise NotFound(
            f"No task{where} has the id or the words {query[:100]!r}.",
            f"{hint}{', without version' if named else ''}.",
            near_matches=_candidates(near),
        )
    if len(found) > 1:
        raise Ambiguous(
            f"{query[:100]!r} is ambiguous: {len(found)} tasks match it.",
            f"Pass one of these ids as task: {', '.join(task.id for task in found[:MOST_CANDIDATES])}.",
            candidates=_candidates(found),
        )
    return found[0]


def containing(plan: Plan, wanted: str, scope: Section) -> list[int]:
    """The positions of the entries in `scope` whose text, with its agent marker, holds this folded text."""
    texts = plan.derived(_folded_texts, scope.first, scope.stop)
    return [position for position, text in enumerate(texts, scope.first) if wanted in text]


def noting(plan: Plan, wanted: str) -> list[int]:
    """The positions of the entries whose notes hold this folded text."""
    return [position for position, text in plan.derived(_folded_notes).items() if wanted in text]


def _folded_texts(plan: Plan, first: int, stop: int) -> list[str]:
    return [folded(task.text) for task in plan.entries[first:stop]]


def _folded_notes(plan: Plan) -> dict[int, str]:
    return {
        task.position: folded(" ".join(plan.text_between(*span) for span in own_spans(plan, task)))
        for task in plan.entries
        if plan.line_end(task.bullet) < task.end
    }


def _matches(plan: Plan, scope: Sequence[Section], query: str) -> Iterator[list[Task]]:
    """Ever looser readings of the query. At each, tasks go before plain backlog items."""
    wanted = folded(query)
    if not wanted:
        return
    words = without_markers(wanted)[0]
    similar = [plan.entries[position] for each in scope for position in containing(plan, words, each)]

    def tasks_first(found: Iterable[Task]) -> list[Task]:
        tasks = list(found)
        return [task for task in tasks if task.mark] or tasks

    yield tasks_first(task for task in similar if wanted in (folded(task.words), folded(task.text)))
    if " " not in wanted:  # An id in another case, or one that several have.
        tasks = (task for each in scope for task in plan.tasks_in(each))
        yield tasks_first(task for task in tasks if (task.markers.id or task.id).casefold() == wanted)
    if wanted.endswith("]"):
        yield tasks_first(
            task for task in similar if folded(str(plan.first_line(task))).endswith(f" {wanted}")
        )
    yield tasks_first(task for task in similar if _has_whole_words(folded(task.words), wanted))


def _has_whole_words(text: str, wanted: str) -> bool:
    def splits_a_word(at: int) -> bool:
        return 0 < at < len(text) and _joins_words(text[at - 1]) and _joins_words(text[at])

    start = text.find(wanted)
    while start >= 0 and (splits_a_word(start) or splits_a_word(start + len(wanted))):
        start = text.find(wanted, start + 1)
    return start >= 0


def _joins_words(character: str) -> bool:
    """Thai, Lao and the scripts of East Asia put no spaces between words, so any place there may end one."""
    return character.isalnum() and not ("\u0e00" <= character <= "\u0eff" or character >= "\u2e80")


def _nearest(among: Sequence[Task], query: str) -> list[Task]:
    wanted = folded(query[:200])
    pieces = {wanted[at : at + 3] for at in range(0, max(len(wanted) - 2, 1), len(wanted) // 20 + 1)}
    texts = (f"{task.id} {task.words}".casefold() for task in among)
    shared = [sum(piece in text for piece in pieces) for text in texts]
    best = sorted(range(len(among)), key=shared.__getitem__, reverse=True)[:5]
    return [among[position] for position in best if shared[position] * 3 >= len(pieces)]


def _candidates(tasks: Sequence[Task]) -> list[TaskRow]:
    return [task_row(task, placed=True) for task in tasks[:MOST_CANDIDATES]]
