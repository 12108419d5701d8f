"""What differs between systems, through the installed commands. Nothing here needs git."""

import json
import subprocess
import sys

from harness.products import choose_tasks, keep_a_plan
from harness.programs import run, script
from harness.stdio import StdioClient

READER = """
import pathlib, sys, powerplan
print(flush=True)
while not pathlib.Path("stop").exists():
    powerplan.show_plan(powerplan.PlanFile("PLAN.md"))
"""


def test_both_servers_do_their_main_job(tmp_path):
    for command, job in (("powerplan-mcp", keep_a_plan), ("agent-task-planner-mcp", choose_tasks)):
        with StdioClient(script(command), cwd=tmp_path) as client:
            job(client, tmp_path)


def test_no_write_and_no_read_is_refused_in_a_race(tmp_path):
    (tmp_path / "PLAN.md").write_bytes(b"## Work\n- [ ] First\n")
    command = [sys.executable, "-c", READER]
    readers = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(2)]
    try:
        for reader in readers:
            reader.stdout.readline()
        server = script("powerplan")
        with StdioClient(server, cwd=tmp_path) as ada, StdioClient(server, cwd=tmp_path) as bo:
            for number in range(50):
                sent = {
                    writer: writer.send(
                        "tools/call",
                        name="add_task",
                        arguments={"version": "Work", "text": f"{name} {number}"},
                    )
                    for name, writer in (("Ada", ada), ("Bo", bo))
                }
                for writer, request in sent.items():
                    result = writer.receive(request)
                    assert not result.get("isError"), result
    finally:
        (tmp_path / "stop").touch()
        for reader in readers:
            reader.communicate()
    assert [reader.returncode for reader in readers] == [0, 0]
    assert (tmp_path / "PLAN.md").read_text().count("- [ ] ") == 101


def test_an_entry_and_a_hook_start_as_their_client_would_start_them(tmp_path, home):
    (tmp_path / "PLAN.md").write_bytes("## Work\n- [ ] Café\n".encode())
    for command in ("install-mcp", "install-hooks"):
        run(script("powerplan"), command, "codex", cwd=tmp_path)
    assert "starts the server" in run(script("powerplan"), "doctor", cwd=tmp_path).stdout
    (group,) = json.loads((home / ".codex/hooks.json").read_text())["hooks"]["SessionStart"]
    shown = subprocess.check_output(group["hooks"][0]["command"], shell=True, input=b"{}", cwd=tmp_path)
    assert "- [ ] Café" in shown.decode()
