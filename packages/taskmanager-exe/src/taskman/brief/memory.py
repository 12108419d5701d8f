"""The newest lines of the two memory files."""

from taskman.history.passages import cut, key_of
from taskman.merge.files import text_lines
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.starter_files import LASTING_MEMORY, RECENT_MEMORY, is_telling
from taskman.vcs.log import log

MEMORY = (LASTING_MEMORY, RECENT_MEMORY)
_DATED_CHANGES = 30
"""More than the brief has room for. Older lines follow from the end of each file."""


def newest_memory(store: Store) -> list[tuple[str, str]]:
    """Each passage as the brief shows it, and its bare text."""
    files = (cut(text_lines(atomic_swap.read(store.root / name))) for name in MEMORY)
    passages = [each for file in files for each in file if each.opening[:1] != "#"][::-1]
    ages = _ages(store) if passages else {}
    passages.sort(key=lambda each: ages.get(each.opening, _DATED_CHANGES))
    return [
        (f"- ({each.heading}) {each.text}" if is_telling(each.heading) else f"- {each.text}", each.text)
        for each in passages
    ]


def _ages(store: Store) -> dict[str, int]:
    """For each line that was added lately, how many changes ago."""
    options = ("--patch", "--unified=0", "--no-merges", f"--max-count={_DATED_CHANGES}", "--ignore-missing")
    ages: dict[str, int] = {}
    for age, change in enumerate(log(store.git, *options, "HEAD", "--", *MEMORY)):
        ages = {key_of(row[1:]): age for row in change.changes.splitlines() if row[:1] == b"+"} | ages
    return ages
