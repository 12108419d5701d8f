"""Reading and writing a repository with git's plumbing, which never touches the files that agents edit."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from taskman.vcs import refs
from taskman.vcs.loose_objects import has_about, link_objects, read_loose, write_loose
from taskman.vcs.process import Runner

SETTINGS = os.path.join(os.path.dirname(__file__), "gitconfig")
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
REGULAR, EXECUTABLE, SYMLINK, REPOSITORY = "100644", "100755", "120000", "160000"

# How the user reaches a remote. Any other GIT_ variable may be about another repository.
_ACCESS_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_PROXY", "GIT_HTTP", "GIT_ALLOW", "GIT_CONFIG_")
_REMOVAL = ("0", "0" * 40)
_FEW_OBJECTS = 100
_MANY_OBJECTS = 1000


class Entry(NamedTuple):
    """A file in a tree."""

    mode: str
    blob: str


class Change(NamedTuple):
    before: Entry | None
    after: Entry | None


class Author(NamedTuple):
    name: str
    email: str


class _Index(NamedTuple):
    """An index file that holds exactly this tree."""

    tree: str
    data: bytes
    written: int
    """In nanoseconds. git reads again the files that are no older than this."""


def _without_git_variables() -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "JJ_")) or name == "GIT_EXEC_PATH"
    }
    return {**kept, "LANGUAGE": "en", "GIT_TERMINAL_PROMPT": "0"}


def sealed_environment() -> dict[str, str]:
    """For work on this machine, where none of the user's git settings may count."""
    return {**_without_git_variables(), "GIT_CONFIG_GLOBAL": SETTINGS, "GIT_CONFIG_NOSYSTEM": "1"}


def user_environment() -> dict[str, str]:
    """For remotes and for the project's own repository, which need the user's credentials and settings."""
    access = {name: value for name, value in os.environ.items() if name.startswith(_ACCESS_VARIABLES)}
    return {**_without_git_variables(), **access}


class Git:
    """One repository, at `git_dir`."""

    def __init__(self, git_dir: Path, cwd: Path, runner: Runner) -> None:
        self.git_dir = git_dir
        self._objects = git_dir / "objects"
        self._cwd = cwd
        self._runner = runner
        self._env = {**sealed_environment(), "GIT_DIR": str(git_dir), "GIT_LITERAL_PATHSPECS": "1"}
        self._read: dict[str, bytes] | None = None
        self._trees: dict[str, str] = {}
        self._last_index: _Index | None = None
        self._last_changes: dict[tuple[str, str], dict[str, Change]] = {}

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """For one command, whose steps ask for the same objects. Starting git costs more than any of them."""
        self._read = {}
        try:
            yield
        finally:
            self._read = None

    def borrowing_from(self, other: Git) -> Git:
        """This repository, with the objects of another one on this machine readable as well."""
        view = Git(self.git_dir, self._cwd, self._runner)
        view._env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = quoted(str(other._objects))
        return view

    def run(
        self,
        *arguments: str,
        feed: bytes | None = None,
        env: Mapping[str, str] | None = None,
        answers: Sequence[int] = (0,),
    ) -> bytes:
        everything = {**self._env, **(env or {})}
        return self._runner.run(("git", *arguments), self._cwd, everything, feed=feed, answers=answers)

    def ask(self, *arguments: str) -> str | None:
        """A one-line answer, or None where git says no by exiting with 1."""
        return os.fsdecode(self.run(*arguments, answers=(0, 1))).rstrip("\r\n") or None

    def stream(self, *arguments: str, feed: bytes | None = None) -> Iterator[bytes]:
        return self._runner.stream(("git", *arguments), self._cwd, {**self._env, "GIT_FLUSH": "0"}, feed)

    def run_as_user(self, *arguments: str) -> bytes:
        """For reaching a remote."""
        self._runner.step_aside()
        command = ("git", "-c", f"include.path={SETTINGS}", *arguments)
        env = {**user_environment(), "GIT_DIR": str(self.git_dir)}
        return self._runner.run(command, self._cwd, env, may_daemonise=True)

    def resolve(self, *names: str) -> list[str | None]:
        """The object that each name stands for, or None."""
        found = self.run("cat-file", "--batch-check=%(objectname)", feed=_one_a_line(names))
        return [None if " " in line else line for line in found.decode(errors="replace").splitlines()]

    def ref(self, name: str) -> str | None:
        return refs.read_ref(self.git_dir, name)

    def set_ref(self, name: str, commit: str | None) -> None:
        if commit:
            refs.write_ref(self.git_dir, name, commit)
        elif self.ref(name):
            self.run("update-ref", "-d", name)

    def tree_of(self, commit: str | None) -> str:
        if commit and commit not in self._trees:
            self._trees[commit] = self.objects([commit])[commit].split(maxsplit=2)[1].decode()
        return self._trees[commit] if commit else EMPTY_TREE

    def parents_of(self, commit: str) -> list[str]:
        header = self.objects([commit])[commit].partition(b"\n\n")[0].decode(errors="replace")
        return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]

    def setting(self, name: str) -> str | None:
        """From the repository's own config. The answer is kept for as long as that file stays the same."""
        config = (self.git_dir / "config").read_bytes()
        with suppress(OSError):
            value, _, config_then = self._memo_of(name).read_bytes().partition(b"\0")
            if config_then == config:
                return os.fsdecode(value)
        answer = self.ask("config", "--local", "--get", name)
        if answer and config == (self.git_dir / "config").read_bytes():
            self._remember_setting(name, answer, config)
        return answer

    def set_setting(self, name: str, value: str) -> None:
        self.run("config", "--", name, value)
        self._remember_setting(name, value, (self.git_dir / "config").read_bytes())

    def _remember_setting(self, name: str, value: str, config: bytes) -> None:
        with suppress(OSError):
            self._memo_of(name).write_bytes(os.fsencode(value) + b"\0" + config)

    def _memo_of(self, setting: str) -> Path:
        return self.git_dir / "taskman" / f"setting-{setting}"

    def take(self, commit: str, source: Git, known: Iterable[str | None]) -> None:
        """Copy a commit's history from a repository on this machine, less that of commits that are here.

        `git fetch` would do the same with three times the processes.
        """
        wanted = _one_a_line([commit, *(f"^{each}" for each in known if each)])
        pack = self.borrowing_from(source).run("pack-objects", "--revs", "--stdout", "--quiet", feed=wanted)
        is_small = int.from_bytes(pack[8:12]) < _FEW_OBJECTS
        self.run(*(("unpack-objects", "-q") if is_small else ("index-pack", "--stdin")), feed=pack)

    def take_all(self, commit: str, source: Git) -> None:
        """As `take`, into a new repository. Hard links cost the same however long the history is."""
        source.pack_if_due(_FEW_OBJECTS)
        try:
            link_objects(source._objects, self._objects)
        except OSError:  # Another mount, or a file system without them.
            self.take(commit, source, [])

    def objects(self, names: Iterable[str]) -> dict[str, bytes]:
        """The contents of those objects that exist."""
        asked = list(dict.fromkeys(names))
        contents = {} if self._read is None else self._read
        for name in asked:
            if name not in contents and (loose := read_loose(self._objects, name)) is not None:
                contents[name] = loose
        wanted = [name for name in asked if name not in contents]
        output = self.run("cat-file", "--batch", feed=_one_a_line(wanted)) if wanted else b""
        position = 0
        for name in wanted:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            position = start
            if size.isdigit():
                contents[name] = output[start : start + int(size)]
                position += int(size) + 1
        return {name: contents[name] for name in asked if name in contents}

    def changes(self, old: str | None, new: str) -> dict[str, Change]:
        """The files that differ between two commits or trees, given by their ids."""
        old = old or EMPTY_TREE
        pair = self._trees.get(old, old), self._trees.get(new, new)
        if pair[0] == pair[1]:
            return {}
        if pair not in self._last_changes:  # A merge asks again for what the checkpoint changed.
            fields = self.run("diff-tree", "-r", "-z", "--no-renames", old, new).split(b"\0")
            rows = zip(fields[:-1:2], fields[1::2], strict=True)
            self._last_changes = {pair: {os.fsdecode(path): parse_change(summary) for summary, path in rows}}
        return dict(self._last_changes[pair])

    def changes_along(self, commits: Sequence[str]) -> list[dict[str, Change]]:
        """What differs from each commit to the next, by one process."""
        pairs = _one_a_line(f"{new} {old}" for old, new in pairwise(commits))
        fields = iter(
            self.run("diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", feed=pairs).split(b"\0")[
                :-1
            ]
        )
        steps: list[dict[str, Change]] = []
        for field in fields:
            if field.startswith(b":"):
                steps[-1][os.fsdecode(next(fields))] = parse_change(field)
            else:
                steps.append({})
        return steps

    def files(self, commit: str) -> dict[str, Entry]:
        return {path: change.after for path, change in self.changes(None, commit).items() if change.after}

    def has_had(self, path: str, *tips: str) -> bool:
        return bool(self.run("rev-list", "--full-history", "--max-count=1", *tips, "--", path))

    def write_blob(self, data: bytes) -> str:
        return write_loose(self._objects, "blob", data)

    def write_tree(self, start: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree of the commit `start` with these files replaced or removed."""
        index = self._scratch_index(start)
        removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
        rows = "".join(f"{' '.join(entry or _REMOVAL)}\t{path}\0" for path, entry in removals_first)
        env = {"GIT_INDEX_FILE": str(index)}
        self.run("update-index", "-z", "--index-info", feed=os.fsencode(rows), env=env)
        return self.tree_from(index)

    def tree_from(self, index: Path) -> str:
        """The index is remembered, since the next one that is needed is nearly always the same."""
        tree = self.run("write-tree", env={"GIT_INDEX_FILE": str(index)}).decode().strip()
        self._last_index = _Index(tree, index.read_bytes(), index.stat().st_mtime_ns)
        return tree

    def reset_index(self, commit: str) -> None:
        """Only for those who run plain git. Built aside, so that a kill leaves jj no lock to trip over."""
        with suppress(PermissionError):
            os.replace(self._scratch_index(commit), self.git_dir / "index")

    def _scratch_index(self, commit: str) -> Path:
        """An index of this commit, for the holder of the clone's lock."""
        index, last = self.git_dir / "taskman" / "scratch-index", self._last_index
        index.with_suffix(".lock").unlink(missing_ok=True)
        if last and last.tree == self._trees.get(commit):
            index.write_bytes(last.data)
            os.utime(index, ns=(last.written, last.written))
        else:
            index.unlink(missing_ok=True)
            self.run("read-tree", commit, env={"GIT_INDEX_FILE": str(index)})
        return index

    def write_commit(self, tree: str, parents: Iterable[str | None], message: str, author: Author) -> str:
        """`tree` and `parents` are full ids."""
        signature = f"{author.name} <{author.email}> {int(time.time())} {time.strftime('%z')}"
        lines = [
            f"tree {tree}",
            *(f"parent {parent}" for parent in dict.fromkeys(parents) if parent),
            f"author {signature}",
            f"committer {signature}",
            "",
        ]
        if message:
            lines.append(message)
        text = "".join(f"{line}\n" for line in lines)
        commit = write_loose(self._objects, "commit", text.encode(errors="replace"))
        self._trees[commit] = tree
        return commit

    def pack_if_due(self, loose_objects: int = _MANY_OBJECTS) -> None:
        """Unlike `git gc`, this deletes nothing and locks no refs."""
        if has_about(self._objects, loose_objects):
            self.run("repack", "-d", "-q", "--geometric=2", "--no-write-bitmap-index", answers=range(256))


def parse_change(summary: bytes) -> Change:
    """From git's raw form, `:mode mode blob blob status`."""
    old_mode, new_mode, old_blob, new_blob = summary.decode().lstrip(":").split()[:4]
    before, after = Entry(old_mode, old_blob), Entry(new_mode, new_blob)
    return Change(*(None if entry.mode in ("000000", REPOSITORY) else entry for entry in (before, after)))


def quoted(text: str) -> str:
    """As a string for git, and in jj's templates and revsets."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _one_a_line(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))
