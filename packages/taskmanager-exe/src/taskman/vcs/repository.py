"""Reading and writing a repository with git's plumbing, which never touches the files that agents edit."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery import Checkout
from planwork_core.git import refs
from taskman.vcs.lock_files import clear_abandoned_locks
from taskman.vcs.programs import SETTINGS, Programs

SHA1, SHA256 = "sha1", "sha256"
EMPTY_TREES = {
    SHA1: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    SHA256: "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
REGULAR, EXECUTABLE, SYMLINK, REPOSITORY = "100644", "100755", "120000", "160000"

_FEW_OBJECTS = 100
_MANY_OBJECTS = 1000


class TreeEntry(NamedTuple):
    """A file in a tree."""

    mode: str
    blob: str


class FileChange(NamedTuple):
    before: TreeEntry | None
    after: TreeEntry | None


class Author(NamedTuple):
    name: str
    email: str


class _IndexFile(NamedTuple):
    """An index file that holds exactly this tree."""

    tree: str
    data: bytes
    written: int
    """In nanoseconds. git reads again the files that are no older than this."""


class NotesRepo:
    """One repository, at `git_dir`."""

    def __init__(self, git_dir: Path, cwd: Path, programs: Programs) -> None:
        self.git_dir = git_dir
        self._objects = git_dir / "objects"
        self._programs = programs
        self._git = programs.sealed_git(cwd, {"GIT_DIR": str(git_dir)})
        self._checkout = Checkout(cwd, git_dir, git_dir)
        self._read: dict[str, bytes] | None = None
        self._trees: dict[str, str] = {}
        self._last_index: _IndexFile | None = None
        self._last_changes: dict[tuple[str, str], dict[str, FileChange]] = {}

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """For one command, whose steps ask for the same objects. Starting git costs more than any of them."""
        self._read = {}
        try:
            yield
        finally:
            self._read = None

    def borrowing_from(self, other: NotesRepo) -> NotesRepo:
        """This repository, with the objects of another one on this machine readable as well."""
        view = NotesRepo(self.git_dir, self._git.folder, self._programs)
        view._git.env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = quoted(str(other._objects))
        return view

    @property
    def object_format(self) -> str:
        with suppress(FileNotFoundError):
            if b"objectformat = sha256" in (self.git_dir / "config").read_bytes().lower():
                return SHA256
        return SHA1

    @property
    def empty_tree(self) -> str:
        return EMPTY_TREES[self.object_format]

    def run(self, *arguments: str, feed: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return self._git.read(*arguments, feed=feed, env=env)

    def ask(self, *arguments: str) -> str | None:
        """A one-line answer, or None where git says no by exiting with 1."""
        return self._git.ask(*arguments).text or None

    def run_as_user(self, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
        """For reaching a remote, with the user's credentials but without the user's hooks."""
        self._programs.step_aside()
        git = self._programs.users_git(self._git.folder, {"GIT_DIR": str(self.git_dir)})
        hooks = git.ask("config", "--name-only", "--get-regexp", r"^hook\..*\.event$").text.splitlines()
        git.config = (
            f"include.path={SETTINGS}",
            *(f"{key.removesuffix('event')}enabled=false" for key in hooks),
        )
        return git.read(*arguments, env=env)

    def resolve(self, *names: str) -> list[str | None]:
        """The object that each name stands for, or None."""
        found = self.run("cat-file", "--batch-check=%(objectname)", feed=_one_a_line(names))
        return [None if " " in line else line for line in found.decode(errors="replace").splitlines()]

    def ref(self, name: str) -> str | None:
        return refs.tip(self._checkout, name)

    def set_refs(self, commits: Mapping[str, str | None]) -> None:
        """None deletes a ref. HEAD is detached by this."""
        clear_abandoned_locks(self.git_dir, *commits)
        steps = (
            f"update {name} {commit}" if commit else f"delete {name}" for name, commit in commits.items()
        )
        self.run("update-ref", "--no-deref", "--stdin", feed=_one_a_line(steps))

    def tree_of(self, commit: str | None) -> str:
        if commit and commit not in self._trees:
            self._trees[commit] = self.objects([commit])[commit].split(maxsplit=2)[1].decode()
        return self._trees[commit] if commit else self.empty_tree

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

    def take(self, commit: str, source: NotesRepo, known: Iterable[str | None]) -> None:
        """Copy a commit's history from a repository on this machine, less that of commits that are here.

        `git fetch` would do the same with three times the processes.
        """
        wanted = _one_a_line([commit, *(f"^{each}" for each in known if each)])
        pack = self.borrowing_from(source).run("pack-objects", "--revs", "--stdout", "--quiet", feed=wanted)
        is_small = int.from_bytes(pack[8:12]) < _FEW_OBJECTS
        self.run(*(("unpack-objects", "-q") if is_small else ("index-pack", "--stdin")), feed=pack)

    def take_all(self, commit: str, source: NotesRepo) -> None:
        """As `take`, into a new repository. Hard links, as `git clone` makes them, spare the packing."""
        try:
            # git finds a pack by its index, so that comes last.
            for file in sorted(source._objects.glob("*/*"), key=lambda file: file.suffix == ".idx"):
                if file.parent.name != "info" and not file.name.startswith(("tmp_", ".", "multi-pack")):
                    (self._objects / file.parent.name).mkdir(exist_ok=True)
                    with suppress(FileExistsError):
                        os.link(file, self._objects / file.parent.name / file.name)
        except OSError:  # Another mount, or a file system without them.
            self.take(commit, source, [])

    def objects(self, names: Iterable[str]) -> dict[str, bytes]:
        """The contents of those blobs and commits that exist."""
        asked = list(dict.fromkeys(names))
        contents = {} if self._read is None else self._read
        for name in filter(refs.is_commit, set(asked).difference(contents)):
            # A new object has a file of its own, and reading that takes a fraction of starting git.
            with suppress(OSError, zlib.error), open(f"{self._objects}/{name[:2]}/{name[2:]}", "rb") as file:
                contents[name] = zlib.decompress(file.read()).partition(b"\0")[2]
        if wanted := [name for name in asked if name not in contents]:
            found = zip(wanted, self._git.files(wanted, (b"blob", b"commit")), strict=True)
            contents.update((name, data) for name, data in found if data is not None)
        return {name: contents[name] for name in asked if name in contents}

    def changes(self, old: str | None, new: str) -> dict[str, FileChange]:
        """The files that differ between two commits or trees, given by their ids."""
        old = old or self.empty_tree
        pair = self._trees.get(old, old), self._trees.get(new, new)
        if pair[0] == pair[1]:
            return {}
        if pair not in self._last_changes:  # A merge asks again for what the checkpoint changed.
            fields = self.run("diff-tree", "-r", "-z", "--no-renames", old, new).split(b"\0")
            rows = zip(fields[:-1:2], fields[1::2], strict=True)
            self._last_changes = {pair: {os.fsdecode(path): parse_change(summary) for summary, path in rows}}
        return dict(self._last_changes[pair])

    def changes_along(self, commits: Sequence[str]) -> list[dict[str, FileChange]]:
        """What differs from each commit to the next, by one process."""
        pairs = _one_a_line(f"{new} {old}" for old, new in pairwise(commits))
        fields = iter(
            self.run("diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", feed=pairs).split(b"\0")[
                :-1
            ]
        )
        steps: list[dict[str, FileChange]] = []
        for field in fields:
            if field.startswith(b":"):
                steps[-1][os.fsdecode(next(fields))] = parse_change(field)
            else:
                steps.append({})
        return steps

    def files(self, commit: str) -> dict[str, TreeEntry]:
        return {path: change.after for path, change in self.changes(None, commit).items() if change.after}

    def has_had(self, path: str, *tips: str) -> bool:
        return bool(self.run("rev-list", "--full-history", "--max-count=1", *tips, "--", path))

    def write_blob(self, data: bytes) -> str:
        return self._git.run("hash-object", "-w", "--stdin", feed=data)

    def write_tree(self, start: str, entries: Mapping[str, TreeEntry | None]) -> str:
        """The tree of the commit `start` with these files replaced or removed."""
        index = self._scratch_index(start)
        removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
        removal = ("0", "0" * len(start))
        rows = "".join(f"{' '.join(entry or removal)}\t{path}\0" for path, entry in removals_first)
        env = {"GIT_INDEX_FILE": str(index)}
        self.run("update-index", "-z", "--index-info", feed=os.fsencode(rows), env=env)
        return self.tree_from(index)

    def tree_from(self, index: Path) -> str:
        """The index is remembered, since the next one that is needed is nearly always the same."""
        tree = self.run("write-tree", env={"GIT_INDEX_FILE": str(index)}).decode().strip()
        self._last_index = _IndexFile(tree, index.read_bytes(), index.stat().st_mtime_ns)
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
        """`tree` is a full id."""
        options = (word for parent in dict.fromkeys(parents) if parent for word in ("-p", parent))
        env = {f"GIT_{role}_NAME": author.name for role in ("AUTHOR", "COMMITTER")}
        env |= {f"GIT_{role}_EMAIL": author.email for role in ("AUTHOR", "COMMITTER")}
        text = f"{message}\n".encode(errors="replace") if message else b""
        commit = self._git.run("commit-tree", *options, tree, feed=text, env=env)
        self._trees[commit] = tree
        return commit

    def pack_if_due(self) -> None:
        """Unlike `git gc`, this deletes nothing and locks no refs. One of the 256 folders stands for all."""
        sample = self._objects / "00"
        if sample.is_dir() and 256 * len(os.listdir(sample)) >= _MANY_OBJECTS:
            self._git.attempt("repack", "-d", "-q", "--geometric=2", "--no-write-bitmap-index")


def parse_change(summary: bytes) -> FileChange:
    """From git's raw form, `:mode mode blob blob status`."""
    old_mode, new_mode, old_blob, new_blob = summary.decode().lstrip(":").split()[:4]
    before, after = TreeEntry(old_mode, old_blob), TreeEntry(new_mode, new_blob)
    return FileChange(*(None if entry.mode in ("000000", REPOSITORY) else entry for entry in (before, after)))


def quoted(text: str) -> str:
    """As a string for git, and in jj's templates and revsets."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _one_a_line(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))
