"""Which of others' lines a writer has evidently seen. docs/taskman-store.md states the rule."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from taskman.merge.lines import Lines
from taskman.merge.matching import LinePool, gist, match
from taskman.merge.outline import TEXT, TOP, NoteTree, is_flat, rank_of
from taskman.store.starter_files import is_boilerplate
from taskman.syncing.stale.rewording import reworded
from taskman.syncing.stale.steps import Step, recurring_words, trace

_FIELD = re.compile(rb"[^:<>]{1,40}:(?= |\*|$)")
_WORD = re.compile(rb"[\w\x80-\xff]")
_CONCLUSIVE_LINES, _CONCLUSIVE_STEPS = 3, 2


class Evidence(NamedTuple):
    """What is known beyond the file's own versions."""

    seen: Collection[bytes] = ()
    """Stripped lines that a hook saw the writer edit or type, or that a conflict showed it."""
    elsewhere: LinePool | None = None
    """What was added to any file."""
    template: Collection[bytes] = ()
    """The words of the lines that files and tasks begin with."""


class LineVerdict(NamedTuple):
    unseen: Sequence[int] = ()
    """Lines of the known text that must come back."""
    removed: Sequence[int] = ()
    """The other lines of the known text that went. The reply must name them."""
    outdated: Mapping[int, int] = {}
    """Lines of the written text, each with the unseen line that is the same one, ticked or extended."""
    revived: Mapping[int, int | None] = {}
    """Lines of the written text that others had removed, maybe unseen, each with what took its place."""
    drops_most: bool = False
    """Most of what others had in the file went. Then none of it counts as seen, unless it was named."""


def judge(known: Lines, written: Lines, steps: Iterable[Step], evidence: Evidence) -> LineVerdict:
    """`steps` made the known text, newest first. They are read only as far as needed."""
    return _Trial(known, written, evidence).run(steps)


class _Trial:
    def __init__(self, known: Lines, written: Lines, evidence: Evidence) -> None:
        self._known, self._written, self._evidence = known, written, evidence
        self._matching, self._written_lines = match(known, written), set(written)
        self._hunk_of = {at: hunk for hunk in self._matching.hunks for at in hunk.old}
        self._dropped, self._fresh = set(self._matching.dropped), set(self._matching.fresh)
        self._template = evidence.template
        self._fields = {field[0] for words in self._template if (field := _FIELD.match(words))}
        self._recurring: set[bytes] = set()
        # Of what others brought, from the newest step back to the one at hand:
        self._kept = self._lost = self._steps_kept = 0
        self._theirs: list[int] = []
        self._unseen: set[int] = set()
        self._revived: set[int] = set()

    def run(self, steps: Iterable[Step]) -> LineVerdict:
        own: set[int] = set()
        undated = set(self._dropped)
        if self._dropped:
            steps = list(steps)
            self._recurring = recurring_words(steps)
        for step, added, removed in trace(self._known, steps):
            if step.is_own:
                own.update(added)
            if step.is_guarded:
                self._weigh(step, added, removed)
            undated.difference_update(added)
            # No earlier step can change the verdict then, nor can most of others' lines have gone.
            if self._kept >= max(len(self._dropped), 1) and (not undated or self._has_read_later_steps()):
                break
        outdated = self._outdated()
        gone = {at for at in self._dropped if not self._lives_on(at)}
        drops_most = self._drops_most(gone, own)
        return LineVerdict(
            sorted(self._unseen), sorted(gone - self._unseen), outdated, self._successors(), drops_most
        )

    def _drops_most(self, gone: set[int], own: set[int]) -> bool:
        """Of others' lines, to which those that are older than this clone belong. Headings do not count."""
        lost = {at for at in gone - own if self._is_note(at) and not self._was_seen(at)}
        if len(lost) == 1 and lost <= self._unseen:  # That one comes back anyway.
            return False
        count = len(lost) and sum(self._is_note(at) for at in range(len(self._known)) if at not in own)
        is_edit = len(self._known) == 1 or any(map(bytes.strip, self._written_lines & set(self._known)))
        if 2 * len(lost) > count and is_edit:  # A seen line that is only reworded has not gone.
            seen = sorted(lost - self._unseen)
            fresh = [self._written[at] for at in self._matching.fresh]
            lost.difference_update(seen[at] for at in reworded([self._known[at] for at in seen], fresh))
        if 2 * len(lost) > count:
            self._unseen |= lost
        return 2 * len(lost) > count

    def _is_note(self, at: int) -> bool:
        return rank_of(self._known[at]) >= TEXT and not is_boilerplate(self._known[at], self._template)

    def _weigh(self, step: Step, added: list[int], removed: list[int]) -> None:
        has_read_later_steps = self._has_read_later_steps()
        self._theirs += added
        gone = [at for at in added if at in self._dropped and not self._lives_on(at)]
        doubtful = [at for at in gone if not self._was_seen(at)]
        witnesses = 0 if step.raced else self._witnesses(step, filter(self._stayed, added))
        kept = self._kept + witnesses
        if not step.is_own:  # A writer knows its own lines without having read the file.
            self._kept = kept
            self._steps_kept += bool(witnesses)
        self._lost += len(doubtful)
        if not kept:
            self._revived.update(self._written_again(step, removed))
        if doubtful and not has_read_later_steps:
            # Beside new lines of the writer's, one equal line may be chance.
            enough = kept >= max(self._lost, 2 if self._adds_near(added) else 1)
            unseen = {at for at in doubtful if not enough or self._is_replaced(at)}
            self._unseen |= unseen
            # A block comes back whole, also with its lines that stand elsewhere too.
            strays = {at for at in added if not self._stayed(at)}.difference(gone)
            for block in _blocks(unseen | strays):
                if not unseen.isdisjoint(block):
                    self._unseen.update(block)

    def _has_read_later_steps(self) -> bool:
        return self._kept >= _CONCLUSIVE_LINES and self._steps_kept >= _CONCLUSIVE_STEPS and not self._unseen

    def _was_seen(self, at: int) -> bool:
        return self._known[at].strip() in self._evidence.seen

    def _witnesses(self, step: Step, kept: Iterable[int]) -> int:
        """How many of these lines the writer can only have from that step."""
        telling = {gist(self._known[at]).words for at in kept if self._is_telling(self._known[at])}
        telling -= self._recurring
        if telling:
            telling.difference_update(gist(line).words for line in step.before)
        return len(telling)

    def _stayed(self, at: int) -> bool:
        """An equal line in another place may be the writer's own."""
        place, hunk = self._matching.places[at], self._hunk_of.get(at)
        if place is None or (hunk and place not in hunk.new):
            return False
        if not self._dropped:
            return True
        parent = self._outline.parents[at]
        return self._written_outline.parents[place] == (
            TOP if parent == TOP else self._matching.places[parent]
        )

    def _is_telling(self, line: bytes) -> bool:
        """Anyone may write a heading, a fence or a line of the template."""
        words = gist(line).words
        is_text = rank_of(line) >= TEXT and is_flat(words) and bool(_WORD.search(words))
        return is_text and words not in self._template and self._field(line) is None

    def _field(self, line: bytes) -> bytes | None:
        """The name of a field that the template has, such as `Status:`."""
        found = _FIELD.match(gist(line).words)
        return found[0] if found and found[0] in self._fields else None

    def _lives_on(self, at: int) -> bool:
        """In another file, or as a second copy under the same parent."""
        line, elsewhere = self._known[at], self._evidence.elsewhere
        if elsewhere and elsewhere.has(line):
            return True
        return line in self._written_lines and (self._outline.parent_line(at), line) in self._written_places

    def _is_replaced(self, at: int) -> bool:
        """A field of the template has one value, so a new one is not another line."""
        fields = self._fresh_fields[self._hunk_of[at].new]
        field = self._field(self._known[at])
        return bool(fields) and (field is None or field not in fields)

    def _adds_near(self, added: list[int]) -> bool:
        first, last = min(added), max(added)
        near = (
            hunk for hunk in self._matching.hunks if hunk.old.stop >= first and hunk.old.start <= last + 1
        )
        return any(None in self._fresh_fields[hunk.new] for hunk in near)

    def _written_again(self, step: Step, removed: list[int]) -> Iterator[int]:
        """The writer's new lines that this step had taken from the same parent."""
        gone = {step.before[at].strip() for at in removed}.difference(self._evidence.seen)
        again = [at for hunk in self._matching.hunks for at in hunk.new if self._written[at].strip() in gone]
        if again:
            before = NoteTree(step.before)
            places = {(gist(before.parent_line(at)).words, step.before[at].strip()) for at in removed}
            for at in again:
                if (gist(self._written_outline.parent_line(at)).words, self._written[at].strip()) in places:
                    yield at

    def _outdated(self) -> dict[int, int]:
        """Takes from the revived lines those that others had only ticked or extended."""
        places = self._matching.places
        replaced = [at for at in self._theirs if at in self._dropped or places[at] in self._revived]
        newer = LinePool((at, self._known[at]) for at in replaced)
        outdated = {}
        for at in sorted(self._revived):
            successor = newer.take_grown(self._written[at])
            if successor is None:
                continue
            self._revived.remove(at)
            if not self._was_seen(successor):
                outdated[at] = successor
                self._unseen.add(successor)
        self._unseen.update(at for at in replaced if places[at] in self._revived)
        return outdated

    def _successors(self) -> dict[int, int | None]:
        successors: dict[int, int | None] = dict.fromkeys(self._revived)
        for old, new in self._matching.hunks:
            pairs = zip(
                filter(self._revived.__contains__, new), filter(self._unseen.__contains__, old), strict=False
            )
            successors |= {
                at: by for at, by in pairs if rank_of(self._written[at]) == rank_of(self._known[by])
            }
        return successors

    @cached_property
    def _fresh_fields(self) -> dict[range, set[bytes | None]]:
        """For each hunk, the template's fields among its new lines, and None for any other line."""
        return {
            hunk.new: {self._field(self._written[at]) for at in hunk.new if at in self._fresh}
            for hunk in self._matching.hunks
        }

    @cached_property
    def _outline(self) -> NoteTree:
        return NoteTree(self._known)

    @cached_property
    def _written_outline(self) -> NoteTree:
        return NoteTree(self._written)

    @cached_property
    def _written_places(self) -> set[tuple[bytes, bytes]]:
        return {(self._written_outline.parent_line(at), line) for at, line in enumerate(self._written)}


def _blocks(positions: Iterable[int]) -> Iterator[list[int]]:
    """Runs of neighbours."""
    for _, run in groupby(enumerate(sorted(positions)), lambda each: each[1] - each[0]):
        yield [at for _, at in run]
