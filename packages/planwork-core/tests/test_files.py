import errno
import os
import subprocess
import sys

import pytest

from planwork_core.errors import as_refusal
from planwork_core.files import LockTimeout, locked, remove_tree, replace_file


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

    monkeypatch.setattr("planwork_core.files.flush_to_disk", full)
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


def test_writers_get_past_readers_and_readers_see_whole_files(file):
    read = """print(flush=True)
while (data := when_free(p.read_bytes, p)) != b"end":
    assert data == data[:1] * len(data)"""
    readers = [python(read, file) for _ in range(2)]
    try:
        for reader in readers:
            reader.stdout.readline()
        for number in range(100):
            replace_file(file, b"%d" % (number % 10) * 50_000)
        replace_file(file, b"end")
        assert [reader.wait(30) for reader in readers] == [0, 0]
    finally:
        for reader in readers:
            reader.kill()
            reader.communicate()


def test_a_lock_taken_without_writing_excludes_the_usual_kind(file):
    with locked(file, create=False), pytest.raises(LockTimeout), locked(file, timeout=0.02):
        pass


def test_a_tree_goes_with_its_read_only_files(tmp_path):
    (tmp_path / "tree/objects").mkdir(parents=True)
    (tmp_path / "tree/objects/one").touch(0o444)
    remove_tree(tmp_path / "tree")
    assert not (tmp_path / "tree").exists()


@pytest.mark.parametrize(
    ("inside", "folder"),
    [("app/.git/tool/lock", "app/.git"), ("app/store.git/lock", "app/store.git"), ("app/docs/f", "app/docs")],
)
def test_a_refused_write_names_the_folder_to_allow(tmp_path, inside, folder):
    hint = as_refusal(OSError(errno.EROFS, "Read-only file system", str(tmp_path / inside))).hint
    assert hint.startswith(f"Allow writing to {tmp_path / folder} in")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fcntl")
@pytest.mark.parametrize("is_supported", [True, False])
def test_where_there_is_a_full_sync_it_is_used(file, monkeypatch, is_supported):
    syncs = []

    def full_sync(descriptor, command):
        if not is_supported:
            raise OSError(errno.ENOTSUP, "Not supported")
        syncs.append("full")

    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", full_sync)
    monkeypatch.setattr(os, "fsync", lambda descriptor: syncs.append("plain"))
    replace_file(file, b"new")
    assert syncs == ["full" if is_supported else "plain"] * 2
