"""`remember`: adding, replacing or removing exactly one line, so that nothing has to be guessed later."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from planwork_core.errors import InvalidArgument, did_you_mean
from taskman.errors import NotFound
from taskman.merge.conflict_markers import has_leftover_marker
from taskman.merge.files import Version, is_markdown, is_structured
from taskman.merge.lines import Lines, lines_of, text_of
from taskman.merge.matching import BOX, gist
from taskman.merge.outline import LABEL, LIST_MARKER, NoteTree, title_of
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.journal import write_exactly, writing
from taskman.store.starter_files import RECENT_MEMORY

MAX_TEXT_CHARACTERS = 100_000


class Remembered(NamedTuple):
    file: str
    heading: str
    """What the line stands under."""
    added: str | None
    removed: str | None
    """With neither, the file had the line already."""


def remember(
    store: Store, text: str, file: str | None = None, section: str | None = None, replaces: str | None = None
) -> Remembered:
    """Add `text` as one line at the end of a section or file, or put it in place of the line `replaces`.

    Empty text removes that line. The next sync shares the change.
    """
    name = store.relative(file or RECENT_MEMORY)
    with writing(store):
        current = _text_file(store, name, is_addition=not (replaces or "").strip())
        lines = lines_of(current.data) if current else _first_lines(name)
        remembered = change_one_line(name, lines, text, section or "", replaces or "")
        if remembered.added != remembered.removed or not current:
            like = current or Version(b"")
            write_exactly(store, name, current, like._replace(data=text_of(lines, like.data)))
    return remembered


def change_one_line(
    name: str, lines: list[bytes], text: str, section: str = "", replaces: str = ""
) -> Remembered:
    new, old, title = _one_line(text), _one_line(replaces), title_of(_one_line(section))
    if old:
        at = _find(lines, _section(lines, title), old, name)
        heading = NoteTree(lines).heading_over(at)
        removed, added = lines[at], _in_place_of(lines[at], new) if new else None
        lines[at : at + 1] = [added] if added else []
    elif new:
        line = _as_item(new) if is_markdown(name) else new
        at, is_new = _add(lines, title, line)
        heading = NoteTree(lines).heading_over(at)
        removed, added = None, line if is_new else None
    else:
        raise InvalidArgument("There is no text to remember.", "Give text, or replaces to remove a line.")
    shown = (line.decode(errors="replace") if line else None for line in (added, removed))
    return Remembered(name, heading, *shown)


def _one_line(text: str) -> bytes:
    line = " ".join(filter(None, map(str.strip, text.lstrip("\ufeff").splitlines()))).encode(errors="replace")
    if len(text) > MAX_TEXT_CHARACTERS or b"\0" in line or has_leftover_marker(line):
        raise InvalidArgument(
            f"A line is text of up to {MAX_TEXT_CHARACTERS:,} characters, without NUL or conflict markers.",
            "Write anything else to a file with your usual tools.",
        )
    return line


def _text_file(store: Store, name: str, *, is_addition: bool) -> Version | None:
    current = atomic_swap.read_settled(store.root / name)
    if (store.root / name).is_dir() or (current and not current.is_text):
        raise InvalidArgument(
            f"{name or store.root} is not a UTF-8 text file.", "Name one, such as STATUS.md."
        )
    if is_addition and is_structured(name):
        raise InvalidArgument(f"A line at the end would break {name}.", "Give replaces, or edit the file.")
    # A file is begun only under a name that cannot be a slip for one that exists.
    if current is None:
        files = [path.relative_to(store.root).as_posix() for path in store.root.glob("[!.]*/**/*.md")]
        files += [path.name for path in store.root.glob("*.md")]
        stem = PurePosixPath(name).stem.casefold()
        twins = [each for each in files if PurePosixPath(each).stem.casefold() in (stem, f"task_{stem}")]
        if twins or not is_addition or not PurePosixPath(name).suffix:
            nearest = f"Did you mean {twins[0]!r}? " if twins else did_you_mean(name, files)
            raise NotFound(
                f"There is no {name!r} in {store.root}.", f"{nearest}Names count from that folder."
            )
    return current


def _first_lines(name: str) -> list[bytes]:
    slug = re.fullmatch(r"tasks/TASK_(.+)\.md", name)
    return [f"# TASK: {slug[1]}".encode()] if slug else []


def _section(lines: Lines, title: str) -> range:
    """From the first heading with that title to the end of what stands under it. Empty if there is none."""
    if not title:
        return range(len(lines))
    outline, wanted = NoteTree(lines), unicodedata.normalize("NFC", title).casefold()
    for at, rank in enumerate(outline.ranks):
        if 0 < rank <= LABEL and title_of(_composed(lines[at])).casefold() == wanted:
            return range(at, outline.end_of(at + 1, rank))
    return range(0)


def _composed(line: bytes) -> bytes:
    """An accent may be saved as a character of its own, which nobody can see or type again."""
    return unicodedata.normalize("NFC", line.decode(errors="replace")).encode()


def _find(lines: Lines, among: Sequence[int], wanted: bytes, name: str) -> int:
    """The whole line must be named, though its bullet and box may be left out."""
    words = gist(_composed(wanted)).words
    found = [at for at in among if lines[at].strip() == wanted]
    found = found or [at for at in among if words and gist(_composed(lines[at])).words == words]
    if len(found) == 1:
        return found[0]
    shown = wanted.decode()[:200]
    if found:
        hint = "Name its section, or edit the file."
        raise InvalidArgument(f"{name} has the line {shown!r} {len(found)} times.", hint)
    known = [lines[at].strip().decode(errors="replace") for at in among]
    longer = next((f"Did you mean {line[:200]!r}? " for line in known if shown in line), "")
    raise NotFound(
        f"{name} has no line {shown!r}{' in that section' if len(among) < len(lines) else ''}.",
        f"{longer or did_you_mean(shown, known)}Give the whole line as it is now, and its file.",
    )


def _in_place_of(old: bytes, new: bytes) -> bytes:
    """With the old line's indentation, bullet and box, where the new one brings none."""
    marker = LIST_MARKER.match(old)
    if LIST_MARKER.match(new) or not marker:
        return old[: len(old) - len(old.lstrip())] + new
    box = None if BOX.match(new) else BOX.match(old, marker.end())
    return old[: (box or marker).end()] + new


def _as_item(text: bytes) -> bytes:
    return text if LIST_MARKER.match(text) or re.match(rb"\||#{1,6} ", text) else b"- " + text


def _add(lines: list[bytes], title: str, line: bytes) -> tuple[int, bool]:
    """Where the line is, and whether it is new there. A missing section is begun."""
    section = _section(lines, title)
    if title and not section:
        lines += [*([b""] if lines and lines[-1].strip() else []), f"## {title}".encode()]
        section = range(len(lines) - 1, len(lines))
    if title:  # Above any subsection.
        ranks = NoteTree(lines).ranks
        end = next((at for at in section[1:] if 0 < ranks[at] < LABEL), section.stop)
        section = range(section.start, end)
    if line in (own := lines[section.start : section.stop]):
        return section.start + own.index(line), False
    at = max((at + 1 for at in section if lines[at].strip()), default=0)
    needs_gap = at and lines[at - 1].startswith((b"#", b"<!--"))
    if needs_gap and at == len(lines) - 1:  # The gap is there already.
        at, needs_gap = at + 1, False
    lines[at:at] = [b"", line] if needs_gap else [line]
    return at + bool(needs_gap), True
