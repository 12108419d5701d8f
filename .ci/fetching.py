"""The programs that development needs: from PATH if they are there, else fetched into .tools/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".tools"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"

JJ_INSTALLERS = (
    "`brew install jj`, `winget install jj-vcs.jj`, `cargo install --locked jj-cli` "
    "or `conda install -c conda-forge jujutsu`"
)
FIREFOX_PLACES = (
    "/Applications/Firefox.app/Contents/MacOS/firefox",
    "C:/Program Files/Mozilla Firefox/firefox.exe",
)


def run(*command, cwd=ROOT):
    """Run a program, and stop with its status if it fails."""
    status = subprocess.call([shutil.which(str(command[0])) or command[0], *map(str, command[1:])], cwd=cwd)
    if status:
        sys.exit(status)


def uv():
    os.environ.setdefault("UV_CACHE_DIR", str(TOOLS / "uv-cache"))
    if shutil.which("uv"):
        return
    folder = TOOLS / "uv"
    if not shutil.which("uv", path=str(folder / SCRIPTS)):
        _say("uv")
        run(sys.executable, "-m", "venv", folder)
        run(
            folder / SCRIPTS / "python",
            "-m",
            "pip",
            "install",
            "-q",
            "--disable-pip-version-check",
            "uv==0.14.0",
        )
    # Last, so that this environment's python is not the one that others find.
    os.environ["PATH"] += os.pathsep + str(folder / SCRIPTS)


def jj(version=None):
    if version or not shutil.which("jj"):
        _from_conda("jj", f"jujutsu={version or '0.40'}", f"Install it with {JJ_INSTALLERS}.")


def actionlint():
    if not shutil.which("actionlint"):
        _from_conda("actionlint", "actionlint=1.7.12", "Install it with `brew install actionlint`.")


def gits():
    """An old git and the newest, which the tests of landing put on the PATH in turn."""
    if not shutil.which("micromamba"):
        print("With no micromamba to fetch two gits with, test_run_git_settings.py fails.", file=sys.stderr)
        return
    for version in ("2.33.0", "2.56.0"):
        _conda_environment(f"git={version}")


def gh():
    """The tests read only its help."""
    if not shutil.which("gh"):
        _from_conda("gh", "gh", "Install GitHub's command line, as with `brew install gh`.")


def oldest_python():
    """The oldest Python that powerplan supports."""
    find = [shutil.which("uv"), "python", "find", "--no-project", "--system", "3.10"]
    if subprocess.run(find, capture_output=True).returncode:
        if shutil.which("micromamba"):
            return str(
                _conda_environment("python=3.10") / ("python.exe" if os.name == "nt" else "bin/python")
            )
        os.environ["UV_PYTHON_INSTALL_DIR"] = str(TOOLS / "python")
        run("uv", "python", "install", "--no-bin", "3.10")
    return subprocess.check_output(find, text=True).strip()


def clients():
    """The TypeScript SDK, Claude Code, Codex and axe-core, at the versions in package.json."""
    _npm_install(cwd=ROOT / "tests-integration" / "clients")


def sandboxes():
    """What the sandboxes of Claude Code and Codex need on Linux."""
    for program, package in (("bwrap", "bubblewrap"), ("socat", "socat")):
        if sys.platform == "linux" and not shutil.which(program):
            if _can_use_apt():
                from_debian(package)
            else:
                _from_conda(program, package, f"Install it with `apt install {package}`.")


def other_clients():
    """The folder with the programs of Gemini CLI, opencode and Copilot CLI."""
    folder = TOOLS / "other-clients"
    packages = ("@google/gemini-cli@0.72.0", "opencode-ai@1.19.5", "@github/copilot@1.0.102")
    _npm_install("--prefix", folder, *packages)
    return folder / "node_modules" / ".bin"


def chromium(python):
    """The path of a Chromium. Debian's is a system package, so only root gets that one."""
    for name in (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"):
        if found := shutil.which(name):
            return found
    _say("Chromium")
    if _can_use_apt():
        from_debian("chromium", "fonts-liberation")
        return shutil.which("chromium")
    os.environ["PLAYWRIGHT_BROWSERS_PATH"] = str(TOOLS / "browsers")
    run(python, "-m", "playwright", "install", "--no-shell", "chromium")
    locate = "import playwright.sync_api as p; print(p.sync_playwright().start().chromium.executable_path)"
    return subprocess.check_output([str(python), "-c", locate], text=True).strip()


def firefox():
    """The path of a Firefox as Mozilla releases it, not Playwright's own build."""
    names = (os.environ.get("FIREFOX", "firefox"), "firefox-esr", *FIREFOX_PLACES)
    if not any(map(shutil.which, names)):
        if _can_use_apt():
            _say("Firefox")
            from_debian("firefox-esr")
        else:
            _from_conda("firefox", "firefox", "Install it, or name it in FIREFOX.")
    return next(filter(None, map(shutil.which, (*names, "firefox"))))


def from_debian(*packages):
    if not _can_use_apt():
        sys.exit(f"Install these Debian packages, or their like, and run this again: {' '.join(packages)}")
    run("apt-get", "update", "-qq")
    run("apt-get", "install", "-qq", "--yes", "--no-install-recommends", *packages)


def conda_create(folder, package, *options):
    _say(package)
    channel = ("--override-channels", "-c", "conda-forge")
    run(
        "micromamba",
        "create",
        "-qy",
        "--root-prefix",
        TOOLS / "conda",
        "-p",
        folder,
        *channel,
        *options,
        package,
    )


def _npm_install(*arguments, cwd=ROOT):
    if not shutil.which("npm"):
        _from_conda("npm", "nodejs", "Install Node.js 20 or newer.")
    run("npm", "install", "--silent", "--no-audit", "--no-fund", "--no-package-lock", *arguments, cwd=cwd)


def _can_use_apt():
    return shutil.which("apt-get") and os.geteuid() == 0


def _from_conda(program, package, advice):
    if not shutil.which("micromamba"):
        sys.exit(f"{program} ({package}) is needed, and there is no micromamba to fetch it with. {advice}")
    environment = _conda_environment(package)
    folders = [environment, environment / "Library/bin"] if os.name == "nt" else [environment / "bin"]
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def _conda_environment(package):
    folder = TOOLS / package.replace("=", "-")
    if not (folder / "complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        conda_create(folder, package)
        (folder / "complete").touch()
    return folder


def _say(what):
    print(f"Fetching {what} ...", file=sys.stderr, flush=True)
