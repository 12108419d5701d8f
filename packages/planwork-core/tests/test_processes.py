"""A child's own children end with it. Each holds a pipe open, so the pipe's end shows that all are gone."""

import subprocess
import sys

from planwork_core.processes import end_group, tied_child

SLEEPER = "import time; print('started', flush=True); time.sleep(600)"
PARENT = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {SLEEPER!r}], stdout=sys.stdout)"
OWNER = f"""
import sys
from planwork_core.processes import tied_child
with tied_child([sys.executable, "-c", {PARENT!r}], stdout=sys.stdout) as child:
    child.wait()
"""


def test_a_grandchild_ends_with_the_block():
    with tied_child([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().strip() == b"started"
    assert child.communicate(timeout=60)[0] == b""


def test_a_grandchild_ends_when_the_owner_is_killed():
    owner = subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE)
    assert owner.stdout.readline().strip() == b"started"
    owner.kill()
    assert owner.communicate(timeout=60)[0] == b""


def test_a_child_that_ignores_the_request_is_ended_all_the_same():
    stubborn = f"import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); {SLEEPER}"
    with tied_child([sys.executable, "-c", stubborn], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        end_group(child)
        assert child.communicate(timeout=60)[0] == b""
