"""The full-text part of the index: every passage that a file has or had, and who first wrote each line."""

from itertools import groupby
from operator import itemgetter
from sqlite3 import Connection

from taskman.history.index import HistoryIndex
from taskman.history.passages import Fragment, cut, key_of, words_of
from taskman.merge.files import load, text_lines
from taskman.merge.lines import is_binary
from taskman.store.starter_files import STARTER_WORDS, TEMPLATE

MAX_BYTES = 2_000_000
"""A larger file or change is data, not notes."""
PASSED_OVER = "passed over"
"""The mark that lists such files, if they are Markdown. Nobody expects passages from a picture."""

_SCHEMA = """
-- `state` is present, deleted or reason. `meaning` is the model's vector, if it has read the passage.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, file TEXT, key TEXT, text TEXT, heading TEXT, context TEXT, opening TEXT,
    state TEXT, meaning BLOB, UNIQUE (file, key)
);
CREATE TABLE writers (file TEXT, line TEXT, seq INT, named INT, PRIMARY KEY (file, line)) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5(text, context, tokenize = 'porter unicode61 remove_diacritics 2');
"""
_NEW_CHANGES = """
SELECT seq, named, reason, file, lines FROM changes JOIN commits USING (seq)
WHERE seq > ? AND length(lines) <= ? AND file != ? ORDER BY seq
"""
_NEW_WRITER = """
INSERT INTO writers VALUES (?, ?, ?, ?)
ON CONFLICT (file, line) DO UPDATE SET seq = excluded.seq, named = 1 WHERE excluded.named AND NOT named
"""


def update_passages(index: HistoryIndex) -> Connection:
    db = index.db
    index.create("passages", _SCHEMA)
    newest = db.execute("SELECT coalesce(max(seq), 0) FROM commits").fetchone()[0]
    done, old_present = index.mark("passages", (0, None))
    if (done, old_present) == (newest, index.present):
        return db
    db.execute("BEGIN")
    news = db.execute(_NEW_CHANGES, (done, MAX_BYTES, TEMPLATE))
    for (seq, named, reason), rows in groupby(news, itemgetter(0, 1, 2)):
        changes = {file: lines.encode().split(b"\n") for *_, file, lines in rows}
        _add_commit(db, seq, named, changes)
        if named:
            _add_reason(db, seq, next(iter(changes)), reason)
    if old_present != index.present:
        _follow_the_files(index, old_present)
    index.set_mark("passages", (newest, index.present))
    db.execute("COMMIT")
    return db


def _add_commit(db: Connection, seq: int, named: bool, changes: dict[str, list[bytes]]) -> None:
    """A line that was only ticked, moved or archived keeps its writer."""
    taken_from = {
        key_of(line[1:]): file for file, lines in changes.items() for line in lines if line[:1] == b"-"
    }
    for file, lines in changes.items():
        for key in filter(None, (key_of(line[1:]) for line in lines if line[:1] == b"+")):
            query = "SELECT seq, named FROM writers WHERE file = ? AND line = ?"
            earlier = db.execute(query, (taken_from[key], key)).fetchone() if key in taken_from else None
            db.execute(_NEW_WRITER, (file, key, *(earlier or (seq, named))))
        above: list[bytes] = []
        for sign, run in groupby(lines, lambda line: line[:1]):
            unsigned = [line[1:] for line in run]
            if sign == b"@":
                above = unsigned[-1:]
                continue
            for passage in cut([*above, *unsigned]):
                if passage.opening not in map(key_of, above):
                    _add(db, file, passage, "deleted")


def _add_reason(db: Connection, seq: int, file: str, reason: str) -> None:
    for passage in cut(reason.encode().splitlines()):
        db.execute(_NEW_WRITER, (file, passage.opening, seq, True))
        _add(db, file, passage, "reason")


def _follow_the_files(index: HistoryIndex, old_present: str | None) -> None:
    db, git = index.db, index.git
    if old_present and not git.resolve(f"{old_present}^{{commit}}")[0]:
        db.execute("UPDATE passages SET state = 'deleted' WHERE state = 'present'")
        old_present = None
    changes = git.changes(old_present, index.present)
    changes.pop(TEMPLATE, None)
    versions = load(git, (change.after for change in changes.values()))
    passed_over = set(index.mark(PASSED_OVER, []) if old_present else ())
    for path, change in changes.items():
        file, version = path.encode(errors="replace").decode(), versions[change.after]
        passed_over.discard(file)
        if version and (len(version.data) > MAX_BYTES or is_binary(version.data)):
            passed_over.add(file)
            version = None
        lines = text_lines(version)
        now = {_key(passage): passage for passage in cut(lines)}
        query = (
            "SELECT key, text, heading, context, opening FROM passages WHERE file = ? AND state = 'present'"
        )
        before = {key: Fragment(*rest) for key, *rest in db.execute(query, [file])}
        gone = ((file, key) for key in before.keys() - now.keys())
        db.executemany("UPDATE passages SET state = 'deleted' WHERE file = ? AND key = ?", gone)
        for key, passage in now.items():
            if before.get(key) != passage:
                _add(db, file, passage, "present")
    index.set_mark(PASSED_OVER, sorted(file for file in passed_over if file.lower().endswith(".md")))


def _add(db: Connection, file: str, passage: Fragment, state: str) -> None:
    """A present passage replaces what a diff showed of it, which may lack its parents."""
    key = _key(passage)
    known = db.execute("SELECT id FROM passages WHERE file = ? AND key = ?", (file, key)).fetchone()
    if (known and state != "present") or passage.opening.encode() in STARTER_WORDS:
        return
    row = (known and known[0], file, key, *passage, state)
    number = db.execute("REPLACE INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", row).lastrowid
    name = file.rpartition("/")[2].removesuffix(".md").removeprefix("TASK_") if "/" in file else ""
    searched = (" ".join(words_of(text)) for text in (passage.text, f"{name} {passage.context}"))
    db.execute("REPLACE INTO words (rowid, text, context) VALUES (?, ?, ?)", (number, *searched))


def _key(passage: Fragment) -> str:
    return key_of(passage.text.encode())
