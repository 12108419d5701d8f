"""Which new file is a deleted one under another name, so that its lines keep their history."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from os.path import basename

from taskman.merge.files import Version, load, text_lines
from taskman.store.clone import Store
from taskman.store.starter_files import is_boilerplate, template_words
from taskman.vcs.repository import FileChange

_MOST_HOLDERS = 20
"""A line that more files have says nothing about any of them."""


def renames(store: Store, changes: Mapping[str, FileChange]) -> dict[str, str]:
    """For each renamed file, its old path: one with the same last part, or else with half its lines."""
    deleted = {path: before for path, (before, after) in changes.items() if before and not after}
    new = {path: after for path, (before, after) in changes.items() if after and not before}
    by_name = {basename(path): path for path in deleted}
    found = {path: by_name.pop(basename(path)) for path in new if basename(path) in by_name}
    for path, old_path in found.items():
        del new[path], deleted[old_path]
    if not (deleted and new):
        return found
    versions, usual = load(store.git, [*deleted.values(), *new.values()]), template_words(store.root)
    old_lines = {path: own_lines(versions[entry], usual) for path, entry in deleted.items()}
    holders = defaultdict(list)
    for path, lines in old_lines.items():
        for line in lines:
            holders[line].append(path)
    for path, entry in new.items():
        lines = own_lines(versions[entry], usual)
        telling = (line for line in lines if len(holders[line]) <= _MOST_HOLDERS)
        shared = Counter(old for line in telling for old in holders[line] if old in old_lines)
        for old_path, count in shared.most_common(1):
            if 2 * count >= min(len(lines), len(old_lines[old_path])):
                found[path] = old_path
                del old_lines[old_path]
    return found


def own_lines(version: Version | None, usual: set[bytes]) -> set[bytes]:
    """The lines that tell this file from others."""
    return {line for line in text_lines(version) if not is_boilerplate(line, usual) and line[:2] != b"##"}
