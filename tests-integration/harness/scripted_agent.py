"""An agent for `powerplan run`: `scripted_agent.py FOLDER`.

FOLDER/script.json gives each task's id a list of acts, one for each attempt; the last repeats.
Each attempt's prompt is kept in FOLDER.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

folder, task = Path(sys.argv[1]), os.environ["POWERPLAN_TASK"]
attempt = len(list(folder.glob(f"{task}.*.prompt")))
(folder / f"{task}.{attempt}.prompt").write_bytes(sys.stdin.buffer.read())
script = json.loads((folder / "script.json").read_text())
acts = script.get(task, script.get("*", ["work"]))


def powerplan(*arguments):
    subprocess.run([sys.executable, "-m", "powerplan", *arguments], check=True)


for act in acts[min(attempt, len(acts) - 1)].split():
    verb, _, value = act.partition("=")
    if verb == "work":
        for each in os.environ["POWERPLAN_TASKS"].split():
            Path(f"{each}.txt").write_text(f"{each}\n")
    elif verb == "remove":
        Path(value).unlink(missing_ok=True)
    elif verb == "resolve" and Path(value).exists():
        lines = Path(value).read_text().splitlines(keepends=True)
        Path(value).write_text("".join(line for line in lines if not line.startswith(("<<<", "===", ">>>"))))
    elif verb == "write":
        Path(value).write_text(f"{task}\n")
    elif verb == "append" and not (Path(value).exists() and task in Path(value).read_text().split()):
        with open(value, "a") as file:
            print(task, file=file)
    elif verb == "need" and not Path(value).exists():
        (folder / f"{task}.lacked").write_text(value)
    elif verb == "shun" and Path(value).exists():
        (folder / f"{task}.leaked").write_text(value)
    elif verb == "sleep":
        (folder / f"{task}.pid").write_text(str(os.getpid()))
        time.sleep(float(value))
    elif verb == "commit":
        subprocess.run(["git", "add", "-A"], check=True)
        subprocess.run(["git", "commit", "-qm", task], check=True)
    elif verb == "complete":
        powerplan("complete-task", task)
    elif verb == "tick":
        plan = Path(os.environ["POWERPLAN_PLAN"])
        plan.write_text(plan.read_text().replace(f"[ ] Do {task} ", f"[x] Do {task} "))
    elif verb == "land":
        powerplan("land-task", "--message", task)
    elif verb == "ask":
        powerplan("release-task", task, "--ask", "Which colour?")
    elif verb == "release":
        powerplan("release-task", task, "--note", "too hard")
    elif verb == "crash":
        sys.exit("Traceback: TOKEN-123")
