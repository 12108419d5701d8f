"""Moving the trunk forward, with its checkout and its remote."""

from __future__ import annotations

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery import Checkout
from planwork_core.git import refs
from planwork_core.git.remotes import QUIET_FETCH, without_login
from planwork_core.wording import listed
from powerplan.errors import GitProblem, TrunkBlocked, UnreadablePlan
from powerplan.landing.checkouts import follow_branch
from powerplan.landing.commits import Commits
from powerplan.merging.merge import merge_plans
from powerplan.team.repository import Repository
from powerplan.workspaces.project import Project

_FETCHED = "refs/powerplan/remote-trunk"


class Footing(NamedTuple):
    """What a landing is made on."""

    parent: str
    """The first parent of its merge commit."""
    local: str
    remote: str | None = None


def usual_trunk(project: Project) -> str:
    repository = Repository.of(project.file, project.folder)
    configured = project.settings.config.get("powerplan.trunk")
    name = repository.trunk_name(configured, project.folder.other_checkouts())
    if name is None:
        raise GitProblem("No branch is known as the trunk.", "Name it with git config powerplan.trunk.")
    return name


class TrunkBranch:
    def __init__(self, project: Project, name: str, *, pushes: bool = False) -> None:
        self.project = project
        self.name = name
        self.commits = Commits(project)
        self._ref = refs.BRANCHES + name
        self._git = project.git
        self._cancellable_git = project.git.at(project.checkout.root)
        """For the network and for hooks."""
        self._cancellable_git.cancelled = project.cancelled
        shared = project.file.observe().sharing
        self.is_shared = shared is not None
        remote = shared.name if shared else project.settings.config.get(f"branch.{name}.remote", "origin")
        self.remote = remote if pushes or project.settings.is_on("powerplan.push") else None

    @property
    def tip(self) -> str:
        tip = self.tip_if_any
        if tip is None:
            hint = "Name the trunk with git config powerplan.trunk."
            raise GitProblem(f"There is no branch {self.name}.", hint)
        return tip

    @property
    def tip_if_any(self) -> str | None:
        return Repository.of(self.project.file, self.project.folder).branch_tip(self.name)

    @property
    def remote_tip(self) -> str | None:
        """As it was last fetched, if landings are pushed."""
        return refs.tip(self.project.checkout, f"{_FETCHED}/{self.name}") if self.remote else None

    def fetch(self) -> None:
        if self.remote:
            # As a pattern it may match nothing, and pruning then notices a branch that was deleted.
            both = f"+{self._ref}*:{_FETCHED}/{self.name}*"
            fetching = ("-c", "fetch.pruneTags=false", *QUIET_FETCH, "--prune", "--", self.remote, both)
            if (result := self._cancellable_git.attempt(*fetching)).status:
                raise self._refused_by_remote(result.words)

    def footing(self) -> Footing:
        local, remote = self.tip, self.remote_tip
        is_behind = remote and not self._git.is_ancestor(remote, local)
        return Footing(remote if remote and is_behind else local, local, remote)

    def joined(self, footing: Footing) -> str:
        """A commit that has all of the local branch and of the remote's."""
        local, parent = footing.local, footing.parent
        if self._git.is_ancestor(local, parent):
            return parent
        base = self._git.run("merge-base", local, parent)
        plan = None
        with suppress(UnreadablePlan):
            merged = merge_plans(*(self.commits.plan_in(each) or b"" for each in (base, local, parent)))
            plan = None if merged.conflicts else merged.data
        tree, conflicts = self.commits.combine(parent, base, local, plan)
        if conflicts:
            raise TrunkBlocked(
                f"{self.name} conflicts with {self.remote}'s in {listed(conflicts)}.",
                "Merge the two with git, then land again.",
            )
        return self.commits.commit(tree, [parent, local], f"Merge branch '{self.name}'")

    def has(self, commit: str) -> bool:
        # A commit that has never been on a branch may have been pruned.
        exists = self._git.ask("rev-parse", "-q", "--verify", f"{commit}^{{commit}}").text
        return bool(exists) and any(
            self._git.is_ancestor(commit, tip) for tip in (self.tip, self.remote_tip) if tip
        )

    def through_hook(self, *messages: str) -> str:
        """The first that the hook commit-msg accepts, as it has left it."""
        if not self.project.has_hooks(["commit-msg"]):
            return messages[0]
        with tempfile.TemporaryDirectory() as folder:
            text = Path(folder, "COMMIT_MSG")
            for message in filter(None, messages):
                text.write_bytes(f"{message}\n".encode())
                result = self._cancellable_git.attempt(*self.project.hook_arguments("commit-msg", str(text)))
                if not result.status:
                    return text.read_bytes().decode(errors="replace")
        raise TrunkBlocked(
            f"The hook commit-msg refuses {messages[0].splitlines()[0]!r}: {result.words}",
            "Let it accept such a message, then land again.",
        )

    def checked_out(self) -> Checkout | None:
        return checkout_of(self.project, self.name)

    def push(self, commit: str, footing: Footing) -> bool:
        """False if another clone came first."""
        assert self.remote
        result = self._cancellable_git.attempt("push", "-q", "--", self.remote, f"{commit}:{self._ref}")
        if not result.status:
            self._git.run("update-ref", f"{_FETCHED}/{self.name}", commit)
            return True
        self.fetch()
        if self.remote_tip == footing.remote:
            raise self._refused_by_remote(result.words)
        return self.has(commit)

    def advance(self, old: str | None, new: str, plan_before: bytes | None = None) -> bool:
        """False if somebody has moved it from `old`."""
        checkout = self.checked_out()
        if self.tip_if_any != old:
            return False
        if checkout is None:
            # Unlike update-ref, this refuses a branch that is being rebased, or checked out beyond our sight.
            complaint = self._git.attempt(*QUIET_FETCH, ".", f"{new}:{self._ref}").errors
        else:
            complaint = follow_branch(self.project, self.commits, checkout, new, plan_before)
        if self.tip_if_any == old:
            where = f" in {checkout.root}" if checkout else ""
            raise TrunkBlocked(
                f"{self.name} cannot move{where}: {complaint[-1000:]}",
                "Nothing there was changed. Commit or put away what is in the way, then land again.",
            )
        return self._git.is_ancestor(new, self.tip)

    def _refused_by_remote(self, said: str) -> TrunkBlocked:
        remote = without_login(self.remote or "")
        return TrunkBlocked(
            f"{self.name} cannot be pushed to {remote}: {without_login(said)[-1000:]}",
            "Fix that and land again, or unset git config powerplan.push.",
        )


def checkout_of(project: Project, branch: str) -> Checkout | None:
    checkouts = (project.checkout, *project.folder.other_checkouts())
    return next((each for each in checkouts if refs.head_of(each).branch == branch), None)
