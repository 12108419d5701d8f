"""Making commits without a checkout."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from planwork_core.git import Git
from planwork_core.git.paths import literal, nul_joined
from powerplan.workspaces.project import Project

_PLAIN_INDEX = (
    *("core.bare=false", "core.sparseCheckout=false", "index.sparse=false"),
    *("core.splitIndex=false", "core.fsmonitor=false"),
)


_MARKER = re.compile(rb"(?m)^(?:<{7,} trunk|>{7,} yours)\b")


class Combined(NamedTuple):
    tree: str
    conflicts: list[str]
    """In the tree, these files have conflict markers where they can."""


def checked_out_bytes(git: Git, name: str, path: str) -> bytes | None:
    """An object as a checkout would have it at this path, through its filters. None if there is none."""
    answer = git.attempt("cat-file", "--filters", f"--path={path}", name)
    if answer.status and git.files([name]) == [None]:
        return None
    return answer.checked("cat-file").output


def is_unresolved(file: Path) -> bool:
    """Whether it has the markers of `combine`, or is what git has put beside a folder of its name."""
    if not file.is_file():
        return False
    return file.name.endswith(("~trunk", "~yours")) or bool(_MARKER.search(file.read_bytes()))


class Commits:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._git = project.git
        self.plan_in = lru_cache(maxsize=16)(self._read_plan)
        """The plan of a commit or a blob's id, as a checkout would have it. None if there is none."""

    def tree_of(self, commit: str) -> str:
        return self._git.run("rev-parse", f"{commit}^{{tree}}")

    def changed(self, start: str, end: str) -> list[str]:
        return self._git.fields("diff-tree", "-r", "-z", "--name-only", start, end)

    def commit(self, tree: str, parents: Sequence[str], message: str, *, lands: bool = True) -> str:
        """One that may land is signed, if the person's are."""
        signing = ["-S"] if lands and self._project.settings.is_on("commit.gpgsign") else []
        links = [word for parent in parents for word in ("-p", parent)]
        return self._git.run("commit-tree", *signing, *links, tree, feed=f"{message.strip()}\n".encode())

    def with_plan(self, commit: str | None, plan: bytes) -> str:
        """The commit's tree with this plan."""
        with self._scratch_index() as git:
            git.run("read-tree", commit or "--empty")
            self._put_plan(git, plan)
            return git.run("write-tree")

    def with_files(self, commit: str, source: str, paths: Sequence[str]) -> str:
        """The commit's tree, with these files as the tree `source` has them."""
        with self._scratch_index() as git:
            git.run("read-tree", commit)
            if paths:
                taking = ("reset", "-q", source, "--pathspec-from-file=-", "--pathspec-file-nul")
                git.run(*taking, feed=nul_joined([literal(path) for path in paths]))
            return git.run("write-tree")

    def combine(self, onto: str, start: str, work: str, plan: bytes | None = None) -> Combined:
        """The change from `start` to `work`, made to `onto`. With `plan`, the result has that plan."""
        with self._scratch_index() as git:
            git.run("read-tree", work if onto == start else onto)
            conflicts = [] if start in (onto, work) else self._merge(git, onto, start, work)
            if plan is not None:
                self._put_plan(git, plan)
                conflicts = [path for path in conflicts if path != self._project.plan_path]
            return Combined(git.run("write-tree"), conflicts)

    def plan_blob(self, plan: bytes) -> str:
        # git leaves CRLF alone in a file that is stored with it, but only when it can ask the index.
        is_stored_as_it_is = b"\r\n" in plan and self._is_stored_with_crlf
        how = "--no-filters" if is_stored_as_it_is else f"--path={self._project.plan_path}"
        return self._git.run("hash-object", "-w", "--stdin", how, feed=plan)

    def _put_plan(self, git: Git, plan: bytes) -> None:
        entry = (self.plan_mode, self.plan_blob(plan), self._project.plan_path)
        git.run("update-index", "--add", "--cacheinfo", *entry)

    def _read_plan(self, commit: str, *, is_blob: bool = False) -> bytes | None:
        path = self._project.plan_path
        return checked_out_bytes(self._git, commit if is_blob else f"{commit}:{path}", path)

    @cached_property
    def plan_mode(self) -> str:
        entry = self._git.run("ls-files", "-s", "--", literal(self._project.plan_path))
        return "100755" if entry.startswith("100755") else "100644"

    @cached_property
    def _is_stored_with_crlf(self) -> bool:
        return b"\r\n" in (self._git.files([f"HEAD:{self._project.plan_path}"])[0] or b"")

    def _merge(self, git: Git, onto: str, start: str, work: str) -> list[str]:
        """`git merge-tree` could do this, but only from git 2.40 on."""
        labels = {f"GITHEAD_{onto}": "trunk", f"GITHEAD_{work}": "yours"}  # As `is_unresolved` expects.
        merged = git.attempt("merge-recursive", start, "--", onto, work, env=labels)
        if not merged.checked("merge", (0, 1)).status:
            return []
        entries = [each.split(maxsplit=3) for each in git.fields("ls-files", "-uz")]
        # A file that one side has deleted stays as the other has it. Of a file that both have, git has
        # written what it could.
        sides = {path: f"{mode} {blob}" for mode, blob, stage, path in reversed(entries) if stage != "1"}
        lines = [f"0 {'0' * len(onto)}\t{path}\0" for *_, path in entries]
        lines += [f"{side}\t{path}\0" for path, side in sides.items()]
        git.run("update-index", "-z", "--index-info", feed=os.fsencode("".join(lines)))
        git.run("add", "--force", "--ignore-removal", "--", ":/")
        conflicts = list(dict.fromkeys(path for *_, path in entries))
        if not conflicts:
            merged.checked("merge")
        return conflicts

    @contextmanager
    def _scratch_index(self) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(prefix="powerplan-") as folder:
            files = Path(folder, "files")
            files.mkdir()
            places = {
                "GIT_DIR": str(self._project.checkout.git_dir),
                "GIT_WORK_TREE": str(files),
                "GIT_INDEX_FILE": os.path.join(folder, "index"),
            }
            yield self._git.at(files, places, _PLAIN_INDEX)
