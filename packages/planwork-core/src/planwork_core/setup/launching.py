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
from planwork_core.files import locked, remove_tree
from planwork_core.setup.product import Product


def python_command(product: Product) -> list[str]:
    """What goes before a module's name.

    uvx and `pipx run` keep their environments in a cache that may be emptied at any time. From there the
    packages are copied to the user's data folder, so the entry needs no network and no index.
    """
    packages = Path(str(importlib.metadata.distribution(product.distribution).locate_file("")))
    python = _lasting_copy(product, packages) if _is_in_a_cache(packages) else Path(sys.executable)
    # -I keeps the project's own modules and PYTHONPATH out, but would hide a `pip install --user`.
    if packages.is_relative_to(site.getusersitepackages()):
        return [str(python), "-m"]
    return [str(python), "-I", "-m"]


def search_path(programs: tuple[str, ...], given: str | None) -> str:
    """`given`, or the system's default PATH, with the folders of these programs ahead where it lacks them."""
    default = os.environ["PATH"] if os.name == "nt" else os.defpath
    folders = (given or default).split(os.pathsep)
    found = [os.path.dirname(os.path.abspath(path)) for path in map(shutil.which, programs) if path]
    missing = [folder for folder in found if folder not in folders]
    return os.pathsep.join(dict.fromkeys(missing + folders))


def _is_in_a_cache(packages: Path) -> bool:
    # A virtual environment carries a cache tag of its own, which does not count.
    return any(
        (folder / "CACHEDIR.TAG").exists() for folder in packages.parents if folder != Path(sys.prefix)
    )


def _source_folders(product: Product) -> list[Path]:
    """An editable install lies outside the environment, in a checkout that may not last either."""
    folders = []
    for package in (planwork_core.__name__, product.package, *product.extras):
        spec = importlib.util.find_spec(package)
        if spec and spec.origin:
            folders.append(Path(spec.origin).parent)
    return folders


def _fingerprint(packages: Path, sources: list[Path]) -> str:
    digest = hashlib.sha256(sys.version.encode())
    digest.update(" ".join(sorted(each.name for each in packages.glob("*.dist-info"))).encode())
    for file in sorted(file for source in sources for file in source.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def _lasting_copy(product: Product, packages: Path) -> Path:
    data_folder = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    copies = Path(data_folder, "planwork", product.distribution)
    sources = _source_folders(product)
    target = copies / _fingerprint(packages, sources)
    layout = sysconfig.get_paths("nt" if os.name == "nt" else "posix_prefix", vars={"base": str(target)})
    copies.mkdir(parents=True, exist_ok=True)
    with locked(copies / "lock"):
        if not (target / "complete").exists():
            remove_tree(target, ignore_errors=True)
            venv.create(target, clear=True, symlinks=os.name != "nt")
            shutil.copytree(packages, layout["purelib"], dirs_exist_ok=True)
            for source in sources:
                shutil.copytree(source, Path(layout["purelib"], source.name), dirs_exist_ok=True)
            (target / "complete").touch()
    return Path(layout["scripts"], "python.exe" if os.name == "nt" else "python")
