"""The repository through which clones meet: the project's own bare one, or any git remote."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from taskman.errors import OriginProblem, ProgramFailed
from taskman.git import Git
from taskman.layout import BRANCH, ORIGIN, TRACKING
from taskman.store import Store


class Origin:
    def __init__(self, store: Store, url: str | None = None) -> None:
        self._store = store
        self.url = url or configured_url(store) or ""
        if not self.url:
            raise OriginProblem(f"{store.root} has no origin.", f"Run `taskman init` in {store.root.parent}.")
        folder = (store.root / self.url).resolve()
        self.local = Git(folder, store.root, store.runner) if is_projects_own(self.url) else None

    def __str__(self) -> str:
        """Without any password or token."""
        return str(self.local.git_dir) if self.local else re.sub(r"(?<=://)[^/]*@", "", self.url)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Clones queue for the project's own origin, so no push is ever rejected. At a remote they race."""
        if self.local is None:
            yield
            return
        if not (self.local.git_dir / "HEAD").is_file():
            raise OriginProblem(
                f"The origin {self} is missing. Your work is recorded in this clone.",
                "Run `taskman init` here: it finds the project again or rebuilds the origin.",
            )
        with self._store.lock(self.local.git_dir / "taskman.lock"):
            self.local.clear_abandoned_locks("HEAD", BRANCH)
            yield

    def fetch(self) -> str | None:
        """The origin's newest commit, now in the clone. None if it has none."""
        git = self._store.git
        tip = self.local.resolve(BRANCH)[0] if self.local else None
        if self.local and tip in (None, git.resolve(TRACKING)[0]):
            return tip
        try:
            options = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
            self._transfer("fetch", *options, "--", self.url, f"+{BRANCH}:{TRACKING}")
        except OriginProblem as problem:
            if "couldn't find remote ref" in problem.message.lower():
                return None
            raise
        return tip or git.resolve(TRACKING)[0]

    def push(self, commit: str) -> None:
        self._transfer("push", "--", self.url, f"{commit}:{BRANCH}")
        self._store.git.run("update-ref", TRACKING, commit)
        if self.local:
            self.local.pack_if_due()

    def _transfer(self, verb: str, *arguments: str) -> None:
        git = self._store.git
        try:
            (git.run if self.local else git.run_as_user)(verb, "--quiet", *arguments)
        except ProgramFailed as failure:
            said = str(failure.details["said"]).replace(self.url, str(self))
            raise OriginProblem(
                f"The {verb} from {self} failed: {said}."
                if verb == "fetch"
                else f"{self} took no push: {said}.",
                "Your work is safe in this clone, and not yet shared. Check the connection and that "
                "plain git can use the origin without a prompt, then try again.",
            ) from None


def configured_url(store: Store) -> str | None:
    return store.git.ask("config", "--local", "--get", "remote.origin.url")


def is_projects_own(url: str) -> bool:
    is_path = os.path.isabs(url) or url.startswith(".")
    return is_path and os.path.basename(url) == ORIGIN
