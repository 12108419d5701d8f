"""A command that starts this very installation from anywhere, whatever the client's PATH."""

from __future__ import annotations

import hashlib
import importlib.metadata
import importlib.util
import os
import shutil
import site
import sys
import sysconfig
import venv
from pathlib import Path

import planwork_core
from planwork_core.files import locked
from planwork_core.setup.product import Product


def python_command(product: Product) -> list[str]:
    """What goes before a module's name.

    uvx and `pipx run` keep their environments in a cache that may be emptied at any time. From there the
    packages are copied to the user's data folder, so the entry needs no network and no index.
    """
    packages = Path(str(importlib.metadata.distribution(product.distribution).locate_file("")))
    # A virtual environment carries a cache tag of its own, so only a second one counts.
    cached = sum((folder / "CACHEDIR.TAG").exists() for folder in packages.parents) > (
        packages.is_relative_to(sys.prefix) and Path(sys.prefix, "CACHEDIR.TAG").exists()
    )
    copies = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "planwork")
    python = _lasting_copy(product, packages, copies / product.distribution) if cached else sys.executable
    # -I keeps the project's own modules and PYTHONPATH out, but would hide a `pip install --user`.
    isolated = [] if packages.is_relative_to(site.getuserbase() + os.sep + "lib") else ["-I"]
    return [str(python), *isolated, "-m"]


def search_path(programs: tuple[str, ...], given: str | None) -> str:
    """`given`, or the system's default PATH, with the folders of these programs ahead where it lacks them."""
    folders = (given or (os.environ["PATH"] if os.name == "nt" else os.defpath)).split(os.pathsep)
    found = [os.path.dirname(os.path.abspath(path)) for path in map(shutil.which, programs) if path]
    return os.pathsep.join(dict.fromkeys([*(each for each in found if each not in folders), *folders]))


def _lasting_copy(product: Product, packages: Path, copies: Path) -> Path:
    # An editable install lies outside the environment, in a checkout that may not last either.
    specs = filter(
        None, map(importlib.util.find_spec, (planwork_core.__name__, product.package, *product.extras))
    )
    sources = [Path(spec.origin).parent for spec in specs if spec.origin]
    fingerprint = hashlib.sha256(sys.version.encode())
    fingerprint.update(" ".join(sorted(each.name for each in packages.glob("*.dist-info"))).encode())
    for file in sorted(file for source in sources for file in source.rglob("*.py")):
        fingerprint.update(file.read_bytes())
    target = copies / fingerprint.hexdigest()[:12]
    layout = sysconfig.get_paths("nt" if os.name == "nt" else "posix_prefix", vars={"base": str(target)})
    copies.mkdir(parents=True, exist_ok=True)
    with locked(copies / "lock"):
        if not (target / "complete").exists():
            venv.create(target, clear=True, symlinks=os.name != "nt")
            shutil.copytree(packages, layout["purelib"], dirs_exist_ok=True)
            for source in sources:
                shutil.copytree(source, Path(layout["purelib"], source.name), dirs_exist_ok=True)
            (target / "complete").touch()
    return Path(layout["scripts"], "python.exe" if os.name == "nt" else "python")
