"""A command that starts this very installation from anywhere, whatever the client's PATH."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shutil
import site
import sys
import sysconfig
import venv
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

import planwork_core
from planwork_core.files import locked, remove_tree
from planwork_core.setup.product import Product

_ALL_IN_ONE = "planwork"
"""The distribution that the repository's own URL installs."""


def python_command(product: Product) -> list[str]:
    """What goes before a module's name. Without -I, a project's own `json.py` would be run."""
    installed = (each for name in (product.distribution, _ALL_IN_ONE) for each in distributions(name=name))
    packages = Path(str(next(installed).locate_file("")))
    if _is_in_a_cache(packages):
        python = _lasting_copy(product, packages)
    elif packages.is_relative_to(site.getusersitepackages()):
        python = _python_that_sees(product, packages)
    else:
        python = Path(sys.executable)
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


def _lasting_copy(product: Product, packages: Path) -> Path:
    """uvx and `pipx run` keep their environments in a cache that may be emptied at any time."""
    sources = _source_folders(product)
    installed = " ".join(sorted(each.name for each in packages.glob("*.dist-info")))
    modules = sorted(file for source in sources for file in source.rglob("*.py"))
    contents = installed.encode() + b"".join(file.read_bytes() for file in modules)

    def copy(site_packages: Path) -> None:
        shutil.copytree(packages, site_packages, dirs_exist_ok=True)
        for source in sources:
            shutil.copytree(source, site_packages / source.name, dirs_exist_ok=True)

    return _own_environment(product, contents, copy)


def _source_folders(product: Product) -> list[Path]:
    """An editable install lies outside the environment, in a checkout that may not last either."""
    folders = []
    for package in (planwork_core.__name__, product.package, *product.extras):
        spec = importlib.util.find_spec(package)
        if spec and spec.origin:
            folders.append(Path(spec.origin).parent)
    return folders


def _python_that_sees(product: Product, user_site: Path) -> Path:
    """-I hides what `pip install --user` installed, so an empty environment points at it."""
    pointer = f"import site; site.addsitedir({str(user_site)!a})\n".encode()

    def point(site_packages: Path) -> None:
        (site_packages / "user-site.pth").write_bytes(pointer)

    return _own_environment(product, pointer, point, system_site_packages=True)


def _own_environment(
    product: Product, contents: bytes, fill: Callable[[Path], None], *, system_site_packages: bool = False
) -> Path:
    """The Python of an environment in the user's data folder, made once for each Python and `contents`."""
    data_folder = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    environments = Path(data_folder, "planwork", product.distribution)
    target = environments / hashlib.sha256(sys.version.encode() + contents).hexdigest()[:12]
    layout = sysconfig.get_paths("nt" if os.name == "nt" else "posix_prefix", vars={"base": str(target)})
    environments.mkdir(parents=True, exist_ok=True)
    with locked(environments / "lock"):
        if not (target / "complete").exists():
            remove_tree(target, ignore_errors=True)
            venv.create(target, system_site_packages, clear=True, symlinks=os.name != "nt")
            fill(Path(layout["purelib"]))
            (target / "complete").touch()
    return Path(layout["scripts"], "python.exe" if os.name == "nt" else "python")
