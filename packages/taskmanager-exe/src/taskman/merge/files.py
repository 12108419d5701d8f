"""Versions of a whole file, which may be absent, binary or a link, and how two of them combine."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from taskman.merge.lines import clash_whole, is_binary, lines_of, merge_text
from taskman.vcs.repository import REGULAR, SYMLINK, NotesRepo, TreeEntry

BESIDE = ".conflict"
"""Ends the name of the other side's copy of a file that cannot hold markers."""
_STRUCTURED = (".json", ".jsonc", ".toml", ".yaml", ".yml", ".xml")


class Version(NamedTuple):
    data: bytes
    mode: str = REGULAR

    @property
    def is_text(self) -> bool:
        return self.mode != SYMLINK and not is_binary(self.data)


class MergedFile(NamedTuple):
    recorded: Version | None
    """For history: never holds markers, and takes our side of a conflict."""
    shown: Version | None
    """For the agent to see."""
    beside: Version | None = None

    @property
    def clean(self) -> bool:
        return self.recorded == self.shown and self.beside is None


def is_structured(path: str) -> bool:
    """Whether two versions of a line, one below the other, would make the file invalid."""
    return path.lower().endswith(_STRUCTURED)


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def name_of_copy(path: str, version: Version) -> str:
    """For a side that is kept beside the file. It depends on the content, so that two copies never clash."""
    return f"{path}{BESIDE}-{zlib.crc32(version.data):08x}"


def text_lines(version: Version | None) -> list[bytes]:
    return lines_of(version.data) if version and version.is_text else []


def load(git: NotesRepo, entries: Iterable[TreeEntry | None]) -> dict[TreeEntry | None, Version | None]:
    """The version of each entry, read by one process."""
    present = {entry for entry in entries if entry}
    blobs = git.objects(entry.blob for entry in present)
    return {None: None, **{entry: Version(blobs[entry.blob], entry.mode) for entry in present}}


def save(git: NotesRepo, version: Version | None) -> TreeEntry | None:
    return TreeEntry(version.mode, git.write_blob(version.data)) if version else None


def combine(base: Version | None, ours: Version | None, theirs: Version | None) -> MergedFile:
    if base in (ours, theirs) or ours == theirs:
        changed = theirs if ours == base else ours
        return MergedFile(changed, changed)
    if not all(version.is_text for version in (base, ours, theirs) if version):
        return MergedFile(ours, ours, beside=theirs or ours)
    if not ours or not theirs:
        our_text, their_text = (version.data if version else b"" for version in (ours, theirs))
        return MergedFile(ours, Version(clash_whole(our_text, their_text)))
    mode = theirs.mode if base and base.mode == ours.mode else ours.mode
    # Two files that merely got the same name must not be blended.
    if not base and not (ours.data.startswith(theirs.data) or theirs.data.startswith(ours.data)):
        return MergedFile(ours, Version(clash_whole(ours.data, theirs.data), mode))
    merged = merge_text(base.data if base else b"", ours.data, theirs.data)
    return MergedFile(Version(merged.favouring_ours, mode), Version(merged.marked, mode))
