"""Reading and writing a repository with git's plumbing, which never touches the files that agents edit."""

import os
import re
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from planwork_core.discovery import Checkout
from planwork_core.git import refs
from taskman.vcs.programs import SETTINGS, Programs

SHA1, SHA256 = "sha1", "sha256"
EMPTY_TREES = {
    SHA1: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    SHA256: "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
REGULAR, EXECUTABLE, SYMLINK, REPOSITORY = "100644", "100755", "120000", "160000"

_DIFF = ("diff-tree", "-r", "-z", "--no-renames")
_ABANDONED_LOCK_SECONDS = 1.5
_FEW_OBJECTS = 100
_MANY_OBJECTS = 1000


class TreeEntry(NamedTuple):
    """A file in a tree."""

    mode: str
    blob: str


class FileChange(NamedTuple):
    before: TreeEntry | None
    after: TreeEntry | None


Differences = dict[str, FileChange]
"""The files that differ, by their paths."""


class Author(NamedTuple):
    name: str
    email: str


class NotesRepo:
    """One repository, at `git_dir`."""

    def __init__(self, git_dir: Path, cwd: Path, programs: Programs) -> None:
        self.git_dir = git_dir
        self._objects = git_dir / "objects"
        self._programs = programs
        self._git = programs.sealed_git(cwd, {"GIT_DIR": str(git_dir)})
        self._checkout = Checkout(cwd, git_dir, git_dir)

    def borrowing_from(self, other: Self) -> Self:
        """This repository, with the objects of another one on this machine readable as well."""
        view = type(self)(self.git_dir, self._git.folder, self._programs)
        view._git.env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = quoted(str(other._objects))
        return view

    @property
    def object_format(self) -> str:
        return self._setting("extensions", "objectformat") or SHA1

    @property
    def origin_url(self) -> str | None:
        return self._setting('remote "origin"', "url")

    def _setting(self, section: str, key: str) -> str | None:
        """From the repository's own config. Every command asks, and a search starts no program."""
        config = self.git_dir / "config"
        text = os.fsdecode(config.read_bytes()) if config.is_file() else ""
        lines = "".join(re.findall(rf"(?msi)^\[{section}\](.*?)(?=^\[|\Z)", text))
        values = re.findall(rf'(?mi)^\s*{key} *=((?:\\.|"(?:\\.|[^"\\])*"|[^#;\n])*)', lines)
        return re.sub(r'\\(.)|"', r"\1", values[-1].strip()) if values else None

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
        self._programs.call.step_aside()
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
        return self.objects([commit])[commit].split(maxsplit=2)[1].decode() if commit else self.empty_tree

    def parents_of(self, commit: str) -> list[str]:
        header = self.objects([commit])[commit].partition(b"\n\n")[0].decode(errors="replace")
        return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]

    def merge_base(self, one: str, other: str) -> str | None:
        """The newest commit that both have. It is nearly always a parent, and then no program starts."""
        if one == other or one in (theirs := self.parents_of(other)):
            return one
        if other in (ours := self.parents_of(one)):
            return other
        # A merge's last parent is what it brought in, so its other one does not descend from `one`.
        return ours[0] if ours and ours == theirs[-1:] else self.ask("merge-base", one, other)

    def take(self, commit: str, source: Self, known: Iterable[str | None]) -> None:
        """Get a commit's history from a repository on this machine, less that of commits that are here.

        By hard links, as `git clone` does. `git fetch` would start six times as many programs.
        """
        both = self.borrowing_from(source)
        wanted = _one_a_line([commit, *(f"^{each}" for each in known if each)])
        names = both.run("rev-list", "--objects", "--no-object-names", "--stdin", feed=wanted).decode()
        try:
            for name in reversed(names.split()):  # A commit comes after all that it needs.
                _link(source._file_of(name), self._file_of(name))
        except OSError:  # The object is packed, or this is another mount or a file system without links.
            pack = both.run("pack-objects", "--revs", "--stdout", "--quiet", feed=wanted)
            is_small = int.from_bytes(pack[8:12]) < _FEW_OBJECTS
            self.run(*(("unpack-objects", "-q") if is_small else ("index-pack", "--stdin")), feed=pack)

    def take_all(self, commit: str, source: Self) -> None:
        """As `take`, into a new repository, which can have the source's packs as they are."""
        try:
            # git finds a pack by its index, so that comes last.
            for file in sorted(source._objects.glob("*/*"), key=lambda file: file.suffix == ".idx"):
                if file.parent.name != "info" and not file.name.startswith(("tmp_", ".", "multi-pack")):
                    _link(file, self._objects / file.parent.name / file.name)
        except OSError:
            self.take(commit, source, [])

    def _file_of(self, name: str) -> Path:
        """Where an object lies until it is packed."""
        return self._objects.joinpath(name[:2], name[2:])

    def objects(self, names: Iterable[str]) -> dict[str, bytes]:
        """The contents of those blobs and commits that exist."""
        asked, contents = dict.fromkeys(names), {}
        for name in filter(refs.is_commit, asked):
            with suppress(OSError, zlib.error):  # Reading its file takes a fraction of starting git.
                contents[name] = zlib.decompress(self._file_of(name).read_bytes()).partition(b"\0")[2]
        if wanted := [name for name in asked if name not in contents]:
            found = zip(wanted, self._git.files(wanted, (b"blob", b"commit")), strict=True)
            contents.update((name, data) for name, data in found if data is not None)
        return contents

    def changes(self, old: str | None, new: str) -> Differences:
        """Between two commits or two trees. None stands for no files."""
        return _parse_differences(self.run(*_DIFF, old or self.empty_tree, new))[0] if old != new else {}

    def changes_of(self, pairs: Iterable[tuple[str, str]]) -> list[Differences]:
        """From the old to the new commit of each pair, by one process."""
        feed = _one_a_line(f"{new} {old}" for old, new in pairs)
        return _parse_differences(self.run(*_DIFF, "--stdin", "--always", feed=feed))[1:]

    def files(self, commit: str) -> dict[str, TreeEntry]:
        return {path: change.after for path, change in self.changes(None, commit).items() if change.after}

    def has_had(self, path: str, *tips: str) -> bool:
        return bool(self.run("rev-list", "--full-history", "--max-count=1", *tips, "--", path))

    def write_blob(self, data: bytes) -> str:
        return self._git.run("hash-object", "-w", "--stdin", feed=data)

    def write_commit(self, tree: str, parents: Iterable[str | None], message: str, author: Author) -> str:
        """`tree` is a full id."""
        options = (word for parent in dict.fromkeys(parents) if parent for word in ("-p", parent))
        env = {f"GIT_{role}_NAME": author.name for role in ("AUTHOR", "COMMITTER")}
        env |= {f"GIT_{role}_EMAIL": author.email for role in ("AUTHOR", "COMMITTER")}
        text = f"{message}\n".encode(errors="replace") if message else b""
        return self._git.run("commit-tree", *options, tree, feed=text, env=env)

    def pack_if_due(self) -> None:
        """Unlike `git gc`, this deletes nothing and locks no refs. One of the 256 folders stands for all."""
        sample = self._objects / "00"
        if sample.is_dir() and 256 * len(os.listdir(sample)) >= _MANY_OBJECTS:
            self._git.attempt("repack", "-d", "-q", "--geometric=2", "--no-write-bitmap-index")


def _parse_differences(output: bytes) -> list[Differences]:
    """git gives `:mode mode blob blob status` and a path for each file. A commit's id begins a new list."""
    lists: list[Differences] = [{}]
    for field in (fields := iter(output.split(b"\0")[:-1])):
        if not field.startswith(b":"):
            lists.append({})
            continue
        old_mode, new_mode, old_blob, new_blob, _ = field[1:].decode().split()
        sides = TreeEntry(old_mode, old_blob), TreeEntry(new_mode, new_blob)
        change = FileChange(*(None if side.mode in ("000000", REPOSITORY) else side for side in sides))
        path = os.fsdecode(next(fields))
        if any(change):
            lists[-1][path] = change
    return lists


def clear_abandoned_locks(git_dir: Path, *names: str, seconds: float = _ABANDONED_LOCK_SECONDS) -> None:
    """A killed git or jj leaves locks that would stop every later one. Live ones last for milliseconds."""
    for name in names:
        lock = os.path.join(git_dir, f"{name}.lock")
        with suppress(FileNotFoundError):
            while abs(time.time() - os.stat(lock).st_mtime) < seconds:
                time.sleep(0.005)
            os.unlink(lock)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError):
        os.link(source, target)


def quoted(text: str) -> str:
    """As a string for git, and in jj's templates and revsets."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _one_a_line(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))
