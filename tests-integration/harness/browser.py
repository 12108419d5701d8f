"""A pytest plugin that opens boards in Chromium.

PYTEST_DONT_REWRITE, since tests import its helpers before pytest loads it.
"""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

import powerplan
from harness.programs import ROOT

AXE = ROOT / "tests-integration" / "clients" / "node_modules" / "axe-core" / "axe.min.js"
PHONE = {"width": 390, "height": 720}

# Whether the reader sees an element on all four sides, with nothing clipping or covering it.
IN_SIGHT = """(element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const points = [[0.5, 0.1], [0.5, 0.9], [0.1, 0.5], [0.9, 0.5]];
  const shown = points.map(([a, b]) => document.elementFromPoint(x + width * a, y + height * b));
  return shown.every((each) => element.contains(each));
}"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


def launch_chromium(playwright):
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "Install Chromium, or name it in CHROMIUM."
    return playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a plan's live board, or an address. A script error or a request elsewhere fails the test."""
    trouble = []
    with ExitStack() as stack:

        def open_page(target, view="", **options):
            if isinstance(target, powerplan.PlanFile):
                server = stack.enter_context(powerplan.BoardServer(target, 0))
                Thread(target=server.serve_forever, args=(0.01,)).start()
                stack.callback(server.shutdown)
                target = server.url
            page = stack.enter_context(browser.new_page(**options))
            page.on("pageerror", trouble.append)
            page.on("console", lambda message: _is_fault(message) and trouble.append(message.text))
            page.on(
                "request",
                lambda request: request.url.startswith(target) or trouble.append(request.url),
            )
            page.goto(target + view)
            expect(page.locator("#connection:not(.loading)")).not_to_be_empty()
            return page

        yield open_page
        assert trouble == []


def _is_fault(message):
    """A server that has stopped is the page's business."""
    return message.type == "error" and "net::ERR_" not in message.text


@contextmanager
def served(program, folder):
    """The address and the process of a `powerplan board`."""
    command = [program, "board", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"], process
        finally:
            process.kill()


def findings(page):
    """What breaks axe-core's rules for accessibility."""
    page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
    return [(each["id"], each["impact"], each["nodes"][0]["html"]) for each in violations]


def cards(page, state):
    return expect(page.locator(f".column.{state} .card .text"))


def in_sight(page, selector):
    elements = page.locator(selector)
    elements.first.wait_for()
    return all(each.evaluate(IN_SIGHT) for each in elements.all())
