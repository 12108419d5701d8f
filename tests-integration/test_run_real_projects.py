"""A run takes a real uv project and a real npm project through a plan, with nothing set but the check."""

import json
import os
from types import SimpleNamespace

import pytest

from harness.products import PYTHON
from harness.programs import ROOT, git, run
from harness.running import commit_all, ever_on_trunk, on_trunk, repository, run_plan, unsigned, write_files

PLAN = """\
# Shop

## Phase 1: Cart
- [ ] T001 [P] Add a dependency
- [ ] T002 [P] Round the total
- [ ] T003 [P] Add a greeting
- [ ] T004 Use the dependency
"""
SECRETS = {".env": "SHOP_TOKEN=not-for-git\n", ".worktreeinclude": ".env\n"}
NOTE_THE_SESSION = """
cat > "$SESSIONS/$POWERPLAN_TASK.$POWERPLAN_ROLE"
echo "$POWERPLAN_TASK $POWERPLAN_ROLE" >> "$SESSIONS/all"
"""

UV_FILES = {
    "pyproject.toml": """\
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
dependencies = []

[dependency-groups]
dev = ["pytest>=8,<10"]

[build-system]
requires = ["hatchling>=1.27,<2"]
build-backend = "hatchling.build"
""",
    ".gitignore": ".venv\n.env\n__pycache__\n",
    "src/shop/__init__.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_shop.py": """\
from pathlib import Path
import shop

def test_total():
    assert shop.total([1, 2]) == 3

def test_settings():
    assert "SHOP_TOKEN" in Path(".env").read_text()
""",
}
UV_AGENT = """
case $POWERPLAN_TASK.$POWERPLAN_ROLE in
T001.work) uv add -q 'tomli-w>=1,<2' ;;
T002.work) printf 'def total(prices):\\n    return round(sum(prices)) + BROKEN\\n' > src/shop/__init__.py ;;
T002.repair) sed 's/ + BROKEN//' src/shop/__init__.py > mended; mv mended src/shop/__init__.py; pytest -q ;;
T003.work) echo 'HELLO = 1' > src/shop/hello.py; echo 'import shop.hello' > tests/test_hello.py ;;
T004.work) echo 'import tomli_w' > src/shop/save.py; echo 'import shop.save' > tests/test_save.py
    python -c 'import shop.save' ;;
*) exit 1 ;;
esac
"""


def package(name, **fields):
    return json.dumps({"name": name, "version": "1.0.0", "private": True, "type": "module", **fields})


NPM_FILES = {
    "package.json": package(
        "shop",
        workspaces=["packages/*"],
        scripts={"test": "vitest run --pool=threads --no-isolate", "prepare": "husky"},
        devDependencies={"husky": "9.1.7", "vitest": "3.2.4", "vite": "6.4.1"},
    ),
    ".gitignore": "node_modules\n.env\n",
    ".husky/pre-commit": "if git diff --cached | grep -q '^+debugger'; then echo no debugger; exit 1; fi\n",
    "packages/cart/package.json": package("@shop/cart", main="index.js"),
    "packages/cart/index.js": "export const total = (a, b) => a + b;\n",
    "packages/web/package.json": package("@shop/web", dependencies={"@shop/cart": "*"}),
    "packages/web/web.test.js": """\
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { total } from "@shop/cart";

test("total", () => expect(total(1, 2)).toBe(3));
test("settings", () => expect(readFileSync(".env", "utf8")).toContain("SHOP_TOKEN"));
""",
}
NPM_AGENT = """
cd packages
case $POWERPLAN_TASK.$POWERPLAN_ROLE in
T001.work) cd ..; npm install --silent --workspace packages/web escape-html@1.0.3 ;;
T002.work) echo 'export const total = (a, b) => Math.round(a + b) + BROKEN;' > cart/index.js ;;
T002.repair) sed 's/ + BROKEN//' cart/index.js > mended; mv mended cart/index.js ;;
T003.work) printf 'debugger;\\nexport const hello = 1;\\n' > cart/hello.js ;;
T003.repair) grep -v debugger cart/hello.js > mended; mv mended cart/hello.js ;;
T004.work) echo 'import escape from "escape-html"; import { test } from "vitest";
    test("escapes", () => escape("<"));' > web/escape.test.js ;;
*) exit 1 ;;
esac
"""


@pytest.fixture
def sessions(tmp_path, monkeypatch):
    """Where each agent leaves its brief."""
    monkeypatch.setenv("SESSIONS", str(tmp_path))
    return SimpleNamespace(
        all=lambda: sorted((tmp_path / "all").read_text().splitlines()),
        brief=lambda name: (tmp_path / name).read_text(encoding="utf-8"),
    )


def test_a_uv_project(tmp_path, monkeypatch, sessions):
    shop = write_files(repository(tmp_path / "my shop"), {"PLAN.md": PLAN, **SECRETS, **UV_FILES})
    monkeypatch.setenv("UV_PYTHON", str(PYTHON))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    run("uv", "sync", "-q", cwd=shop)
    commit_all(shop)
    # The person's environment is active, and has the checkout's own code as an editable install.
    monkeypatch.setenv("VIRTUAL_ENV", str(shop / ".venv"))
    monkeypatch.setenv(
        "PATH", str(shop / ".venv" / ("Scripts" if os.name == "nt" else "bin")), prepend=os.pathsep
    )

    said = run_plan(shop, NOTE_THE_SESSION + UV_AGENT, "--agents", 2, "--check", "pytest -q")

    assert "uv sync" in said.stdout + said.stderr
    assert sessions.all() == ["T001 work", "T002 repair", "T002 work", "T003 work", "T004 work"]
    assert "test_total" in sessions.brief("T002.repair")
    assert unsigned(on_trunk(shop, "PLAN.md")) == PLAN.replace("[ ]", "[x]")
    assert "round(sum(prices))" in on_trunk(shop, "src/shop/__init__.py")
    assert not ever_on_trunk(shop, "BROKEN")
    assert not git(shop, "log", "--all", "-Snot-for-git")
    assert git(shop, "status", "--porcelain") == ""
    assert "tomli-w" not in run("uv", "pip", "list", cwd=shop).stdout, "the person's environment has changed"
    run("uv", "run", "-q", "--locked", "pytest", "-q", cwd=shop)


def test_an_npm_project(tmp_path, monkeypatch, sessions):
    shop = write_files(repository(tmp_path / "my shop"), {"PLAN.md": PLAN, **SECRETS, **NPM_FILES})
    quick = {
        "cache": ROOT / ".tools" / "npm-cache",
        "prefer_offline": "true",
        "audit": "false",
        "fund": "false",
    }
    for name, value in {**quick, "update_notifier": "false"}.items():
        monkeypatch.setenv(f"npm_config_{name}", str(value))
    run("npm", "install", cwd=shop)
    commit_all(shop)
    settings = git(shop, "config", "--local", "--list")

    run_plan(shop, NOTE_THE_SESSION + NPM_AGENT, "--agents", 2, "--check", "npm test")

    assert sessions.all() == [
        "T001 work",
        "T002 repair",
        "T002 work",
        "T003 repair",
        "T003 work",
        "T004 work",
    ]
    assert "BROKEN is not defined" in sessions.brief("T002.repair")
    assert "no debugger" in sessions.brief("T003.repair")
    assert unsigned(on_trunk(shop, "PLAN.md")) == PLAN.replace("[ ]", "[x]")
    assert on_trunk(shop, "packages/cart/hello.js") == "export const hello = 1;\n"
    assert not ever_on_trunk(shop, "BROKEN")
    assert not git(shop, "log", "--all", "-Snot-for-git")
    assert git(shop, "status", "--porcelain") == ""
    assert git(shop, "config", "--local", "--list") == settings
    assert not (shop / "node_modules" / "escape-html").exists(), "the person's packages have changed"
    run("npm", "ci", cwd=shop)
    run("npm", "test", cwd=shop)
