"""Moving the trunk forward, with its checkout and its remote."""

from __future__ import annotations

from planwork_core.discovery import Checkout
from planwork_core.git import refs
from planwork_core.git.remotes import QUIET_FETCH, without_login
from powerplan.errors import GitProblem, TrunkBlocked
from powerplan.landing.plan_swap import PlanSwap, carried
from powerplan.landing.worktree import Worktree, literal
from powerplan.plan.model import Task
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.local import LocalStore
from powerplan.storage.record.view import RecordView
from powerplan.team.repository import Repository
from powerplan.team.trunk_name import branch_tip, trunk_name

_FETCHED = "refs/powerplan/remote-trunk"


def trunk_of(worktree: Worktree) -> TrunkBranch:
    repository = Repository.of(worktree.file, worktree.folder)
    configured = worktree.settings.config.get("powerplan.trunk")
    name = trunk_name(repository, configured, worktree.folder.other_checkouts())
    if name is None:
        raise GitProblem("No branch is known as the trunk.", "Name it with git config powerplan.trunk.")
    return TrunkBranch(worktree, name, shared_remote(worktree))


def shared_remote(worktree: Worktree) -> str | None:
    """The remote that has the team record, if it is shared."""
    remote = LocalStore(worktree.folder, worktree.file.session.records).read().summary.sharing
    return remote.name if remote else None


class TrunkBranch:
    def __init__(self, worktree: Worktree, name: str, shared_through: str | None = None) -> None:
        self.name = name
        self._worktree = worktree
        self._ref = refs.BRANCHES + name
        config = worktree.settings.config
        remote = shared_through or config.get(f"branch.{name}.remote") or "origin"
        self.remote = remote if worktree.settings.pushes else None
        self._shared_through = shared_through
        self.is_shared = shared_through is not None

    def seen_from(self, worktree: Worktree) -> TrunkBranch:
        return TrunkBranch(worktree, self.name, self._shared_through)

    @property
    def tip(self) -> str:
        tip = branch_tip(Repository.of(self._worktree.file, self._worktree.folder), self.name)
        if tip is None:
            raise GitProblem(
                f"There is no branch {self.name}.", "Name the trunk with git config powerplan.trunk."
            )
        return tip

    def fetched_tip(self) -> str | None:
        """The remote's, if landings are pushed and it has the branch."""
        if self.remote is None:
            return None
        worktree = self._worktree
        # As a pattern it may match nothing.
        result = worktree.attempt(*QUIET_FETCH, "--", self.remote, f"+{self._ref}*:{_FETCHED}/{self.name}*")
        if result.status:
            raise self._refused_by_remote(result.errors)
        return refs.tip(worktree.checkout, f"{_FETCHED}/{self.name}")

    def has(self, commit: str) -> bool:
        worktree = self._worktree
        pushed = refs.tip(worktree.checkout, f"{_FETCHED}/{self.name}") if self.remote else None
        return any(worktree.git.is_ancestor(commit, tip) for tip in (self.tip, pushed) if tip)

    def has_tick(self, record: RecordView, task: Task) -> bool:
        plan = Repository.of(self._worktree.file, record.folder).plan_at(self.tip, record.plan)
        theirs = record.find(record.task_key(task), plan) if plan else None
        return bool(theirs and theirs.done)

    def checked_out(self) -> Checkout | None:
        checkouts = (self._worktree.checkout, *self._worktree.folder.other_checkouts())
        return next((each for each in checkouts if refs.head_of(each).branch == self.name), None)

    def plan_file(self) -> PlanFile | None:
        """Its checkout's copy."""
        checkout, worktree = self.checked_out(), self._worktree
        file = PlanFile(worktree.folder.copy_in(checkout), None, worktree.file.session) if checkout else None
        return file if file and file.path.exists() else None

    def push(self, commit: str, expected: str | None) -> bool:
        """False if another clone came first."""
        assert self.remote
        result = self._worktree.attempt("push", "-q", "--", self.remote, f"{commit}:{self._ref}")
        if not result.status:
            self._worktree.run("update-ref", f"{_FETCHED}/{self.name}", commit)
        elif self.fetched_tip() == expected:
            raise self._refused_by_remote(result.errors)
        return self.has(commit)

    def advance(self, old: str, new: str) -> bool:
        """False if somebody has moved it from `old`."""
        checkout = self.checked_out()
        if self.tip != old:
            return False
        if checkout is None:
            # Unlike update-ref, this refuses a branch that is being rebased, or checked out beyond our sight.
            complaint = self._worktree.attempt(*QUIET_FETCH, ".", f"{new}:{self._ref}").errors
        else:
            try:
                complaint = self._follow(checkout, old, new)
            finally:
                self.settle_checkout()
        if self.tip == old:
            where = f" in {checkout.root}" if checkout else ""
            raise TrunkBlocked(
                f"{self.name} cannot move{where}: {complaint[-1000:]}",
                "Nothing there was changed. Commit or put away what is in the way, then land again.",
            )
        return self.has(new)

    def settle_checkout(self) -> None:
        """Its plan goes ahead of the branch for a moment. Put that back if the branch did not follow."""
        file = self.plan_file()
        swap = PlanSwap(file) if file else None
        facts = swap.facts() if swap else {}
        if not (file and swap and "staged" in facts):
            return
        there = self._at(file)
        has_moved = there.git.is_ancestor(facts["merge"], self.tip)
        staged_before, staged_after = facts["staged"]
        staged = staged_after if has_moved else staged_before
        if staged is not None:
            blob = there.run("hash-object", "-w", "--stdin", "--no-filters", feed=staged.encode())
            there.run("update-index", "--add", "--cacheinfo", f"100644,{blob},{there.plan_path}")
        elif not has_moved:
            there.run("reset", "-q", "--", literal(there.plan_path))
        if has_moved:
            swap.keep()
        else:
            swap.take_back()

    def _follow(self, checkout: Checkout, old: str, new: str) -> str:
        """git refuses to touch what is not committed. The plan is merged here, and git finds it done."""
        there = self._at(PlanFile(self._worktree.folder.copy_in(checkout), None, self._worktree.file.session))
        if there.is_merging or there.unfinished:
            return f"a {there.unfinished or 'merge'} is under way there."
        path = there.plan_path
        before, staged, after = there.git.files([f"{revision}:{path}" for revision in (old, "", new)])
        if after is not None and before != after and there.file.path.exists():
            # What its index has now, and must have afterwards, if somebody has staged edits of the plan.
            versions: list[str | None] = [None, None]
            if staged is not None and staged != before:
                versions = [staged.decode(), carried(before or b"", staged, after).decode()]
            there.file.load(like=self._worktree.file.load())  # Then only what differs is parsed.
            PlanSwap(there.file).make(before or b"", after, merge=new, staged=versions)
            there.run("reset", "-q", new, "--", literal(path))
        return there.attempt(
            "merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", new
        ).errors

    def _at(self, file: PlanFile) -> Worktree:
        there = Worktree(file, self._worktree.settings)
        there.git.locks = self._worktree.git.locks
        return there

    def _refused_by_remote(self, said: str) -> TrunkBlocked:
        return TrunkBlocked(
            f"{self.name} cannot be pushed to {without_login(self.remote or '')}: "
            f"{without_login(said)[-1000:]}",
            "Fix that and land again, or unset git config powerplan.push.",
        )
