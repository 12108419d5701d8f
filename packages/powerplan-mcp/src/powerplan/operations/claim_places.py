"""Keeping a server's agents in the worktrees in which they claimed.

Subagents share their client's servers, and no client says which worktree a subagent works in.
"""

from contextlib import suppress
from pathlib import Path

from planwork_core.discovery import Checkout
from planwork_core.errors import PlanworkError
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import StateFolder


class ClaimPlaces:
    def __init__(self) -> None:
        self._latest: dict[tuple[str | None, str], str] = {}
        """By agent and state folder, the checkout of the last claim. It counts between an agent's claims."""

    def remember(self, file: PlanFile) -> None:
        folder = file.state()
        self._latest[file.agent, folder.path] = folder.checkout_name

    def copy_for(self, file: PlanFile) -> Path | None:
        """The other copy of this plan that a call without a path is about."""
        with suppress(PlanworkError, OSError):
            folder = file.state()
            checkout = self._checkout_for(file, folder)
            # An agent that claims in the main checkout and then enters a worktree works in the worktree.
            if checkout and checkout.name not in ("", folder.checkout_name):
                copy = Path(folder.copy_in(checkout))
                return copy if copy.exists() else None
        return None

    def _checkout_for(self, file: PlanFile, folder: StateFolder) -> Checkout | None:
        ledger = file.store(folder).read().ledger
        claims = filter(None, (ledger.entries[key].claim for key in ledger.active))
        own = [each for each in claims if (each.agent, each.clone) == (file.agent, folder.clone)]
        names = {each.checkout for each in own if each.until > file.clock()}
        if len(names) == 1 and folder.checkout_name not in names:
            return folder.find_checkout(names.pop())
        return folder.find_checkout(self._latest.get((file.agent, folder.path), folder.checkout_name))
