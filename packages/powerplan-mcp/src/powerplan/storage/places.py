"""Where other tools keep their plans, and finding the plans of a project."""

from __future__ import annotations

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from planwork_core.discovery import Surroundings, find_checkout
from planwork_core.discovery.upward import folder_and_parents, is_home_or_above
from planwork_core.errors import InvalidArgument
from planwork_core.git import GitReader

PLAN_NAME = "PLAN.md"
PLAN_VARIABLE = "POWERPLAN_PLAN"
ARCHIVE_SUFFIX = ".archive.md"
PLACES = (
    "specs/*/tasks.md",  # spec-kit
    ".specify/specs/*/tasks.md",
    ".kiro/specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    ".planning/ROADMAP.md",  # GSD
    "docs/superpowers/plans/*.md",
    "docs/plans/*.md",  # Where superpowers used to.
)


class Located(NamedTuple):
    path: Path
    notice: str | None = None
    """Why it is this one, where the caller may expect another. Fronts must pass it on."""


def project_folders(start: Path) -> list[Path]:
    """A folder and those above it, up to the top of its checkout and short of the home folder."""
    checkout = find_checkout(start)
    folders = (Path(each) for each in folder_and_parents(start) if not is_home_or_above(each))
    return [each for each in folders if checkout is None or each.is_relative_to(checkout.root)]


def nearest_plans(start: Path) -> tuple[Path, list[Path]]:
    """The nearest folder with files in those places, and the files."""
    found = ((folder, _in_places(folder)) for folder in project_folders(start))
    return next((each for each in found if each[1]), (start, []))


def plans_around(surroundings: Surroundings) -> tuple[Path, list[Path]]:
    """Those of the project that the client works in, and the folder that they are found from."""
    try:
        return nearest_plans(surroundings.folder_for_new(PLAN_NAME))
    except InvalidArgument:  # The client has no folder open, or several.
        found = [each for each in map(nearest_plans, surroundings.open_folders) if each[1]]
        return found[0][0] if found else surroundings.cwd, [path for _, paths in found for path in paths]


def all_plans(start: Path) -> tuple[Path, list[Path]]:
    """The top of the project, and every file in it that is named or placed like a plan."""
    checkout, folders = find_checkout(start), project_folders(start)
    # These count even if git ignores them.
    paths = [path for folder in folders for path in (folder / PLAN_NAME, *_in_places(folder))]
    if checkout and checkout.is_git:
        names = (
            GitReader.of(checkout)
            .run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
            .split("\0")
        )
        paths += [checkout.root / name for name in names if name.endswith(".md") and _is_placed(name)]
    real = sorted({path.resolve() for path in paths if path.is_file()})
    return (checkout.root if checkout else start).resolve(), real


def holds_other_documents(path: Path) -> bool:
    """Whether designs and notes lie in its folder too, so that only boxes make it a plan."""
    return path.parent.name == "plans" and path.name != PLAN_NAME


def shown_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix() if path.drive == folder.drive else str(path)


def _in_places(folder: Path) -> list[Path]:
    paths = (path for place in PLACES for path in sorted(folder.glob(place)))
    return [path for path in paths if path.is_file() and not path.name.endswith(ARCHIVE_SUFFIX)]


def _is_placed(name: str) -> bool:
    return not name.endswith(ARCHIVE_SUFFIX) and any(map(PurePosixPath(name).match, (PLAN_NAME, *PLACES)))
