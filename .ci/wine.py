"""Windows Python under Wine, in .tools/windows. For Debian and its relatives on x86-64."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import fetching
from fetching import ROOT, TOOLS, run

FOLDER = TOOLS / "windows"
PYTHON_FOLDER = FOLDER / "python"
PYTHON = PYTHON_FOLDER / "python.exe"
PREFIX = FOLDER / "prefix"

VERSION = "3.11"
LINKER = "x86_64-w64-mingw32-ld"
DEBIAN_PACKAGES = ("wine", "wine64", "binutils-mingw-w64-x86-64")


def prepare(wheels):
    """Make the environment if it is not there, and install these wheels and the test tools in it."""
    os.environ.update(
        WINEPREFIX=str(PREFIX),
        WINEDEBUG="-all",
        WINEPATH=";".join(map(windows_path, (PYTHON_FOLDER, PYTHON_FOLDER / "Library/bin"))),
        # No prompts for Mono and Gecko, and the real C runtime, which NumPy needs.
        WINEDLLOVERRIDES="mscoree=;mshtml=;ucrtbase=n,b",
    )
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not (shutil.which("wine") and shutil.which(LINKER)):
        fetching.from_debian(*DEBIAN_PACKAGES)
    if not (FOLDER / "complete").exists():
        shutil.rmtree(FOLDER, ignore_errors=True)
        _make_python()
        _make_prefix()
        (FOLDER / "complete").touch()
    target = ("--target", PYTHON_FOLDER / "Lib/site-packages", "--python-version", VERSION)
    platform = ("--python-platform", "x86_64-pc-windows-msvc", "--only-binary", ":all:")
    requirements = ("--group", "test", "pip==26.0", *wheels)
    run("uv", "pip", "install", "-q", "--no-sources", *target, *platform, *requirements)
    # Only an installer that runs on Windows makes the commands' launchers.
    options = ("-q", "--no-index", "--no-deps", "--force-reinstall", "--no-warn-script-location")
    python("-m", "pip", "install", *options, *map(windows_path, wheels))


def python(*arguments):
    """Run it, and stop with its status if it fails. It starts only with pipes for its standard streams."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", PYTHON, *arguments], cwd=ROOT, **pipes) as process:
        process.stdin.close()
        while output := process.stdout.read1():
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
    if process.returncode:
        sys.exit(process.returncode)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def _make_python():
    if not shutil.which("micromamba"):
        sys.exit("micromamba is needed to fetch Python for Windows.")
    fetching.conda_create(PYTHON_FOLDER, f"python={VERSION}", "--platform", "win-64")
    # micromamba lays some packages out for Linux, and Wine would take `lib` for `Lib`.
    for stray in ("lib", "bin"):
        shutil.rmtree(PYTHON_FOLDER / stray, ignore_errors=True)


def _make_prefix():
    run("wineboot", "--init")
    run("winecfg", "-v", "win10")
    # Rust extensions load this library for one function. Wine 8 has only the function.
    library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        with tempfile.TemporaryDirectory() as scratch:
            exports = Path(scratch, "exports.def")
            exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
            run(LINKER, "--shared", "--entry", "0", "-o", library, exports)
