"""Copying a tool's skills to a client. A file is ours only while it is exactly what we wrote."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path

from planwork_core.files import replace_file

_SKILL = "SKILL.md"
_STAMP = ".planwork-sha256"
_KEPT = "kept: it is your own, or you changed it"


def install_skills(shipped: Path, folder: Path) -> dict[Path, str]:
    """What became of each skill."""
    outcomes = {}
    for source in sorted(shipped.glob(f"*/{_SKILL}")):
        target = folder / source.parent.name
        content = source.read_bytes()
        if (target / _SKILL).is_file() and (target / _SKILL).read_bytes() == content:
            outcomes[target] = "unchanged"
        elif _is_ours(target) or _is_free(target):
            target.mkdir(parents=True, exist_ok=True)
            replace_file(target / _SKILL, content)
            replace_file(target / _STAMP, _digest(content))
            outcomes[target] = "installed"
        else:
            outcomes[target] = _KEPT
    return outcomes


def uninstall_skills(shipped: Path, folder: Path) -> dict[Path, str]:
    outcomes = {}
    for source in sorted(shipped.glob(f"*/{_SKILL}")):
        target = folder / source.parent.name
        if _is_ours(target):
            (target / _SKILL).unlink()
            (target / _STAMP).unlink()
            with suppress(OSError):  # The user keeps other files there.
                target.rmdir()
            outcomes[target] = "removed"
        else:
            outcomes[target] = _KEPT if (target / _SKILL).exists() else "not installed"
    return outcomes


def _is_free(target: Path) -> bool:
    has_a_link = any(path.is_symlink() for path in (target, target / _SKILL, target / _STAMP))
    return not (has_a_link or target.is_file() or (target / _SKILL).exists())


def _is_ours(target: Path) -> bool:
    skill, stamp = target / _SKILL, target / _STAMP
    return skill.is_file() and stamp.is_file() and stamp.read_bytes().strip() == _digest(skill.read_bytes())


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
