"""A pytest plugin for `dev.py windows`: it leaves out, and counts, the tests that Wine cannot run.

It has no git, jj, uv or POSIX shell, Playwright's Node.js crashes in it, and it makes no symbolic links.
"""

import re
import sys

import pytest

_MISSING_PROGRAM = re.compile(r'"?(?:[^ ]*[/\\])?(git|jj|sh|uv)(\.exe)?"?( |$)')


def _leave_out_what_wine_lacks(event, arguments):
    # pytest's own links to its latest folders end in "current", and it does without them.
    if event == "os.symlink" and not str(arguments[1]).endswith("current"):
        pytest.skip("Wine has no symbolic links")
    if event == "subprocess.Popen" and (program := _MISSING_PROGRAM.match(str(arguments[1]))):
        pytest.skip(f"Wine cannot run {program[1]}")


def pytest_runtest_setup(item):
    if "browser" in item.fixturenames:
        pytest.skip("Wine cannot run Playwright")


sys.addaudithook(_leave_out_what_wine_lacks)
