"""Every change to the files, in SQLite, so that a search starts no program. Only a cache of git's history."""

import codecs
import json
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from typing import Any, TypeVar

from planwork_core.errors import FileProblem
from taskman.paths import JJ_REFS, OWN_REFS, TRACKING
from taskman.store.clone import Store
from taskman.store.origin import origin_of
from taskman.store.snapshots import present_commit
from taskman.vcs.log import Logged, log

Result = TypeVar("Result")

_FORMAT = 2
_SCHEMA = """
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT);
-- `seq` rises with time. Only a snapshot, a commit that was set aside or one of jj's is not `named`.
CREATE TABLE commits (
    seq INTEGER PRIMARY KEY, id TEXT UNIQUE, rev TEXT, time TEXT, agent TEXT, reason TEXT, named INT
);
CREATE INDEX commits_by_time ON commits (named, time, seq);
-- `lines` has the added and removed lines, each after its sign. Before each run of them is
-- a line with @ and the heading above it.
CREATE TABLE changes (seq INT, file TEXT, lines TEXT);
CREATE INDEX changes_by_commit ON changes (seq);
"""
_PATCHES = ("--patch", "--unified=0", "--no-prefix", "--no-merges", "--date-order", "--reverse")


def with_index(store: Store, use: Callable[["HistoryIndex"], Result]) -> Result:
    """Takes a snapshot, and brings the index up to date. A damaged one is made again."""
    present = present_commit(store)[0]
    file = store.private / f"history-{_FORMAT}.sqlite"
    with store.lock(store.private / "history.lock"):
        for is_new in (not file.exists(), True):
            if is_new:  # Those of earlier formats go too.
                for old in store.private.glob("history-*.sqlite*"):
                    old.unlink()
            try:
                with closing(sqlite3.connect(file, isolation_level=None)) as db:
                    return use(HistoryIndex(store, db, present))
            except sqlite3.DatabaseError as error:
                cause = str(error)
    raise FileProblem(f"Cannot use {file}: {cause}.", "Check the free disk space and SQLite's FTS5.")


class HistoryIndex:
    """The project's own origin is read in place, so it has what others have pushed too."""

    def __init__(self, store: Store, db: sqlite3.Connection, present: str) -> None:
        self.db = db
        self.present = present
        """A commit of the files as they are."""
        self._store = store
        origin = origin_of(store)
        self.git, tip = origin.peek()
        self.unsearched = None if tip else str(origin)
        self._known = [commit for ref in ("HEAD", TRACKING) if (commit := self.git.ref(ref))]
        self.ahead = [tip] if tip and tip not in self._known else []
        db.execute("PRAGMA synchronous = OFF")
        self.create("marks", _SCHEMA)
        self._update()

    def create(self, table: str, schema: str) -> None:
        """Unless that table of the schema exists."""
        if not self.db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
            self.db.executescript(f"BEGIN; {schema} COMMIT;")

    def mark(self, name: str, default: Any = None) -> Any:
        """How far the index had come."""
        row = self.db.execute("SELECT value FROM marks WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def set_mark(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO marks VALUES (?, ?)", (name, json.dumps(value)))

    def unpulled(self) -> set[str]:
        """The commits that only the origin has."""
        if not self.ahead:
            return set()
        return set(self.git.run("rev-list", *self.ahead, "--not", *self._known, "--").decode().split())

    def _update(self) -> None:
        named = [*self._known, *self.ahead]
        old_named, old_unnamed = self.mark("named", []), self.mark("unnamed", [])
        # jj may keep thousands of refs. They change only with its operation.
        refs = [self._store.jj.operation(), self._checksum_of_own_refs()]
        if named == old_named and refs == self.mark("refs"):
            return
        unnamed = self.git.run("for-each-ref", "--format=%(objectname)", OWN_REFS, JJ_REFS).decode().split()
        self.db.execute("BEGIN")
        if not set(named) <= set(old_named):
            self._add(named, old_named, named=True)
        if new_tips := set(unnamed).difference(old_unnamed):
            self._add(new_tips, [*named, *old_unnamed], named=False)
        self.set_mark("named", named)
        self.set_mark("unnamed", unnamed)
        self.set_mark("refs", refs)
        self.db.execute("COMMIT")

    def _checksum_of_own_refs(self) -> int:
        """Tells that none has changed, so that a repeated search starts no program."""
        checksum = 0
        for file in (self.git.git_dir / "packed-refs", *sorted((self.git.git_dir / OWN_REFS).rglob("*"))):
            with suppress(OSError):
                checksum = zlib.crc32(file.read_bytes(), checksum)
        return checksum

    def _add(self, tips: Collection[str], old_tips: Collection[str], *, named: bool) -> None:
        walk = "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in old_tips)]).encode()
        for each in log(self.git, *_PATCHES, "--ignore-missing", "--stdin", feed=walk):
            row = (each.commit, *each.revision, named)
            added = self.db.execute("INSERT OR IGNORE INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
            if added.rowcount:
                rows = ((added.lastrowid, file, lines) for file, lines in _changed_lines(each))
                self.db.executemany("INSERT INTO changes VALUES (?, ?, ?)", rows)
            elif named:
                self.db.execute("UPDATE commits SET named = 1 WHERE id = ?", [each.commit])


def _changed_lines(logged: Logged) -> Iterator[tuple[str, str]]:
    for patch in (b"\n" + logged.changes).split(b"\ndiff --git ")[1:]:
        header, at, hunks = patch.partition(b"\n@@")
        rows = (at + hunks).decode(errors="replace").replace("\ufeff", "").split("\n")
        rows = [row.removesuffix("\r") for row in rows if row.startswith(("+", "-", "@@"))]
        lines = [f"@{row.partition(' @@ ')[2]}" if row.startswith("@@") else row for row in rows]
        if any("\r" in line for line in lines):
            lines = _split_at_carriage_returns(lines)
        if lines:
            yield _file_of(header), "\n".join(lines)


def _split_at_carriage_returns(signed: list[str]) -> list[str]:
    """To git, lines that end in CR are all one, which any change removes and adds whole."""
    lines = [row[:1] + line for row in signed for line in row[1:].split("\r")]
    removed, added = ({line[1:] for line in lines if line.startswith(sign)} for sign in "-+")
    unchanged = removed & added
    return ["@" if line[1:] in unchanged else line for line in lines]


def _file_of(header: bytes) -> str:
    """The first line has the name twice, quoted as in C if it holds a quote or a control character."""
    twice = header.partition(b"\n")[0]
    name = twice[: len(twice) // 2]
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return name.decode(errors="replace")
