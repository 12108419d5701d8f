"""Which branch is the trunk."""

from __future__ import annotations

from planwork_core.discovery import Checkout
from planwork_core.git import refs
from powerplan.team.repository import Repository

_ORIGIN = "refs/remotes/origin/"


def trunk_name(repository: Repository, configured: str | None, others: list[Checkout]) -> str | None:
    """The configured one; else the default branch, if this plan is or was on it; else the main checkout's."""
    if configured:
        return configured
    checkout = repository.checkout
    main_checkout = next((each for each in (checkout, *others) if not each.name), None)
    checked_out = refs.head_of(main_checkout).branch
    default = (refs.symbolic(checkout, f"{_ORIGIN}HEAD") or "").removeprefix(_ORIGIN)
    for name in [default] if default else refs.USUAL_TRUNKS:
        if name == checked_out:
            return name
        tip = branch_tip(repository, name)
        if repository.bytes_at(tip) is not None or repository.has_deleted_plan(tip):
            return name
    return checked_out


def branch_tip(repository: Repository, name: str) -> str | None:
    """That of the local branch, or of origin's if there is none."""
    checkout = repository.checkout
    return refs.tip(checkout, refs.BRANCHES + name) or refs.tip(checkout, _ORIGIN + name)
