import errno
import os
import subprocess
import sys

import pytest

from planwork_core.files import LockTimeout, locked, replace_file


def python(code, *arguments):
    prelude = (
        "import os, sys; from pathlib import Path; from planwork_core.files import *; p = Path(sys.argv[1])\n"
    )
    return subprocess.Popen([sys.executable, "-c", prelude + code, *arguments], stdout=subprocess.PIPE)


@pytest.fixture
def file(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"0")
    return file


def test_processes_lose_no_update(file):
    code = """for _ in range(25):
    with locked(p.with_name("lock")):
        replace_file(p, b"%d" % (int(p.read_bytes()) + 1))"""
    writers = [python(code, file) for _ in range(8)]
    assert [writer.communicate() and writer.returncode for writer in writers] == [0] * 8
    assert file.read_bytes() == b"200"


def test_a_kill_before_the_swap_keeps_the_old_file_and_frees_the_lock(file):
    lock, staging = file.with_name("lock"), file.with_name("staged")
    code = """import time
pause = lambda: (print(flush=True), time.sleep(60))
with locked(p.with_name("lock")):
    replace_file(p, b"1", staging=p.with_name("staged"), last_check=pause)"""
    with python(code, file) as writer:
        writer.stdout.readline()
        with pytest.raises(LockTimeout, match="Another process"), locked(lock, timeout=0.02):
            pass
        writer.kill()
    assert file.read_bytes() == b"0"
    with locked(lock):
        replace_file(file, b"2", staging=staging)
    assert (file.read_bytes(), staging.exists()) == (b"2", False)


def test_a_full_disk_keeps_the_old_file_and_leaves_nothing(file, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        replace_file(file, b"new")
    assert [(each.name, each.read_bytes()) for each in file.parent.iterdir()] == [("file", b"0")]


def test_symlink_and_mode_survive(file):
    file.chmod(0o640)
    mode = file.stat().st_mode
    link = file.with_name("link")
    link.symlink_to(file)
    replace_file(link, b"new")
    assert (link.is_symlink(), file.read_bytes(), file.stat().st_mode) == (True, b"new", mode)
