"""Leading the person's own Python to a workspace, even after a command such as `PYTHONPATH=. pytest`."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

SHIM = Path(__file__).parent / "python_shim"
_PROGRAMS = ("python", "python3", "pytest", "coverage")
# It leaves PATH, or a version manager that looks there for the system's Python would start it again.
_LAUNCHER = """\
#!/bin/sh
shim={shim} own={folder}:
case $PYTHONPATH in "$shim"*) ;; *) export PYTHONPATH="$shim${{PYTHONPATH:+:$PYTHONPATH}}";; esac
case $PATH in *"$own"*) PATH=${{PATH%%"$own"*}}${{PATH#*"$own"}};; esac
exec {program} "$@"
"""


def with_launchers(path: Sequence[str], root: Path, folder: Path) -> list[str]:
    """The folders of a PATH, after one whose programs put the shim back. It is made in `folder`."""
    is_installable = (root / "pyproject.toml").exists() or (root / "setup.py").exists()
    if os.name == "nt" or (root / ".venv").exists() or not is_installable:
        return list(path)
    folder.mkdir(exist_ok=True)
    for name in _PROGRAMS:
        (folder / name).unlink(missing_ok=True)
        if program := shutil.which(name, path=os.pathsep.join(path)):
            places = {"shim": str(SHIM), "folder": str(folder), "program": program}
            script = _LAUNCHER.format_map({key: shlex.quote(place) for key, place in places.items()})
            (folder / name).write_bytes(os.fsencode(script))
            (folder / name).chmod(0o755)
    return [str(folder), *path]
