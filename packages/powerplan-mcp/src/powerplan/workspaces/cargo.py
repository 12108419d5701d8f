"""The person's own settings for cargo, which apply in a workspace too."""

from __future__ import annotations

import os
import re
from pathlib import Path

BUILD_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
_BUILD_SETTING = re.compile(rb"(?m)^[^#\n]*\b(?:target|build)-dir\b")


def settings_files() -> list[Path]:
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").absolute()
    return [home / name for name in ("config.toml", "config", "credentials.toml") if (home / name).is_file()]


def own_build_folder(root: Path) -> dict[str, str]:
    """If the settings name one for all projects, where cargo would take another checkout's build."""
    configs = [each for each in settings_files() if each.stem == "config"]
    is_shared = any(_BUILD_SETTING.search(each.read_bytes()) for each in configs)
    return dict.fromkeys(BUILD_VARIABLES, str(root / "target")) if is_shared else {}
