"""Building and installing the packages as users get them, from this checkout or from the last release."""

import shutil
from zipfile import ZipFile

from harness.products import PYTHON
from harness.programs import ROOT, git, run

RELEASE = "fcac3abc3c20e603c6f3af632db4c4d4b015cc9b"
RELEASE_0_2 = "cd582dfa28a1c0f6e16dbe5dd518d04a12498644"
RELEASES = {"0.1.0": RELEASE, "0.2.0": RELEASE_0_2}


def released_source(folder, commit=RELEASE):
    """The release's files, from git's history. A shallow clone needs `git fetch --unshallow` first."""
    archive = folder / "release.zip"
    git(ROOT, "-c", "safe.directory=*", "archive", "-o", archive, commit, "pyproject.toml", "packages")
    with ZipFile(archive) as files:
        files.extractall(folder)
    return folder


def build_wheels(source, folder, *options):
    """Each distribution's wheel, by its name."""
    run(
        "uv",
        "build",
        "-q",
        "--all-packages",
        "--no-sources",
        "-p",
        PYTHON,
        "-o",
        folder,
        *options,
        cwd=source,
    )
    return {wheel.name.partition("-")[0].replace("_", "-"): wheel for wheel in folder.glob("*.whl")}


def install(environment, *wheels, python=PYTHON):
    """Into a new environment, or over what an existing one has."""
    if not environment.exists():
        run("uv", "venv", "-q", "-p", python, environment, cwd=environment.parent)
    run("uv", "pip", "install", "-q", "-p", environment, *wheels, cwd=environment.parent)
    return environment


def uvx(source, *command):
    return (shutil.which("uv"), "tool", "run", "-q", "-p", PYTHON, "--from", source, *command)
