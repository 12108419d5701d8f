"""Choosing among a project's plans where there is no PLAN.md."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from planwork_core.discovery import find_checkout
from planwork_core.errors import PlanworkError, as_refusal
from planwork_core.git.refs import head_of
from powerplan.errors import Ambiguous
from powerplan.plan.model import Plan
from powerplan.plan.order.solved import order_of
from powerplan.storage.places import PLAN_NAME, PLAN_VARIABLE, Located, holds_other_documents, shown_from
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session

_MOST_LISTED = 20
_NUMBER_OR_DATE = r"^[0-9][0-9-]*-"


class FoundPlan(NamedTuple):
    path: Path
    plan: Plan | None
    problem: str = ""
    """Why it could not be read."""

    @property
    def has_open_work(self) -> bool:
        """One that cannot be read may have."""
        plan = self.plan
        if plan is None:
            return True
        return any(section.pending for section in plan.sections) and bool(order_of(plan).required_work)

    @property
    def progress(self) -> str:
        return "{}/{}".format(*self.plan.progress) if self.plan else "unreadable"


def candidates(paths: Iterable[Path], session: Session) -> list[FoundPlan]:
    read = (_read(path, session) for path in paths)
    return [
        each
        for each in read
        if not (each.plan and not each.plan.progress[1] and holds_other_documents(each.path))
    ]


def _read(path: Path, session: Session) -> FoundPlan:
    try:
        return FoundPlan(path, PlanFile(path, None, session).read())
    except (PlanworkError, OSError) as error:
        return FoundPlan(path, None, as_refusal(error).message)


def choose(folder: Path, paths: list[Path], cwd: Path, session: Session | None) -> Located | None:
    """The plan that matches the branch, else the only one, else the only one with open work."""
    session = session or Session()
    branch = head_of(find_checkout(folder)).branch or ""

    def chosen(candidate: FoundPlan, why: str) -> Located:
        return Located(candidate.path, f"Using {shown_from(folder, candidate.path)}, {why}.")

    matching = candidates(_matching(paths, branch), session)
    if len(matching) == 1:
        return chosen(matching[0], "which matches the branch")
    among = matching or candidates(paths, session)
    if not among:
        return None
    open_ones = [each for each in among if each.has_open_work]
    cause = f"{len(open_ones)} of this project's {len(among)} plans have open work"
    if matching:
        cause = f"{len(matching)} plans match the branch"
    elif unwritten := _unwritten(paths, branch):
        # Another feature's tasks do not belong on this branch.
        cause = f"{shown_from(folder, unwritten)}, which matches the branch, has no tasks.md yet"
    elif len(among) == 1:
        return Located(among[0].path, f"Using {shown_from(folder, among[0].path)}.")
    elif len(open_ones) == 1:
        return chosen(open_ones[0], "the only plan with open work")
    listed = (open_ones or among)[:_MOST_LISTED]
    names = ", ".join(f"{shown_from(cwd, each.path)} ({each.progress})" for each in listed)
    raise Ambiguous(
        f"There is no {PLAN_NAME}, and {cause}. Choose from: {names}.",
        f"Name one with plan_path, --plan or {PLAN_VARIABLE}. `powerplan plans` lists them all.",
        open_plans=len(open_ones),
    )


def _matching(paths: list[Path], branch: str) -> list[Path]:
    """By the whole name; else without a leading number or date; else by spec-kit's number alone."""
    readings: tuple[Callable[[str], str], ...] = (
        str,
        lambda name: re.sub(_NUMBER_OR_DATE, "", name),
        lambda name: name[:3] if re.match("[0-9]{3}-", name) else "",
    )
    for reading in readings:
        parts = {reading(part) for part in branch.casefold().split("/")} - {""}
        if found := [path for path in paths if reading(_feature(path).casefold()) in parts]:
            return found
    return []


def _feature(path: Path) -> str:
    return path.parent.name if path.name == "tasks.md" else path.stem


def _unwritten(paths: list[Path], branch: str) -> Path | None:
    homes = {path.parent.parent for path in paths if path.name == "tasks.md"}
    folders = (home / part for home in sorted(homes) for part in branch.split("/") if part)
    return next((folder for folder in folders if folder.is_dir()), None)
