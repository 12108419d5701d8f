"""Every Python in a workspace runs this as it starts, whatever its version and environment.

An editable install leads to the checkout in which it was made. This leads it to the workspace instead.
"""

import importlib
import os
import site
import sys

_IMPORT_THE_PROJECT = ("pytest", "py.test", "coverage", "mypy", "pylint")


def _in_workspace(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    workspace = os.environ["POWERPLAN_WORKSPACE"]
    # An environment may lie inside the checkout. Its own packages stay.
    own = [workspace, sys.prefix, sys.base_prefix, os.path.dirname(__file__)]
    if not path or "-packages" + os.sep in real:
        return path
    for checkout in os.environ["POWERPLAN_CHECKOUTS"].split(os.pathsep):
        inner = [each for each in map(os.path.realpath, own) if each.startswith(checkout + os.sep)]
        if real.startswith(checkout + os.sep) and not any(real.startswith(each + os.sep) for each in inner):
            return os.path.normpath(os.path.join(workspace, real[len(checkout) + 1 :]))
    return path


def _redirect() -> None:
    sys.path[:] = map(_in_workspace, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            packages, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
        elif name == "editables.redirector":  # hatch and pdm
            packages, namespaces = module.RedirectingFinder._redirections, {}
        else:
            continue
        for package, path in packages.items():
            packages[package] = _in_workspace(path)
        for paths in namespaces.values():
            paths[:] = map(_in_workspace, paths)


def _put_the_workspaces_packages_first() -> None:
    """Where set-up has not installed such a tool, the person's runs. It would miss a new dependency."""
    program = os.path.basename(getattr(sys, "argv", [""])[0])
    workspace = os.environ["POWERPLAN_WORKSPACE"]
    if program not in _IMPORT_THE_PROJECT or os.path.realpath(sys.prefix).startswith(workspace + os.sep):
        return
    python = "python" + ".".join(map(str, sys.version_info[:2]))
    packages = os.path.join(workspace, ".venv", "lib", python, "site-packages")
    if os.path.isdir(packages):
        outer = [each for each in sys.path if each.endswith("-packages")]
        sys.path[:] = [each for each in sys.path if each not in outer]
        site.addsitedir(packages)
        sys.path += outer


def _run_the_one_that_this_hides() -> None:
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
    this = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


if __name__ == "sitecustomize" and "POWERPLAN_WORKSPACE" in os.environ:
    _put_the_workspaces_packages_first()
    _redirect()
    _run_the_one_that_this_hides()
