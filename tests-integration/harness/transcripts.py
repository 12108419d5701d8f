"""Running the `console` blocks of a page, in one shell, as a reader would type them."""

import os
import re
from pathlib import Path

from harness.programs import ROOT, run, script

# A command, with its here-document, further lines or loop, and then what it prints.
STEP = re.compile(
    r"^\$ (.*<<EOF\n(?s:.*?)\nEOF|.*(?:\\|; do)(?:\n  .*)+|.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE
)
VARYING = re.compile(r"\d{8}-\d{6}-[\w-]+|\b[k-z]{12}\b|(\d{4}-)?\d\d-\d\d([ T]\d\d:\d\d(:\d\dZ)?)?")
IDENTITY = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def shell(commands, folder):
    """What the commands print, errors included, with our programs on PATH."""
    path = f"{Path(script('taskman')).parent}{os.pathsep}{os.environ['PATH']}"
    return run("sh", cwd=folder, stdin=f"exec 2>&1\n{commands}", env={"PATH": path, **IDENTITY}).stdout


def assert_transcripts_are_true(page, folder):
    """The page calls `folder` /shop. Dates and revision ids may differ."""
    steps = [step for block in blocks(page, "console") for step in STEP.findall(block)]
    assert steps
    printed = shell("".join(f"{command}\nprintf '\\036'\n" for command, _ in steps), folder)
    outputs = printed.replace(str(folder), "/shop").replace("\\", "/").split("\036")[:-1]
    for (command, shown), output in zip(steps, outputs, strict=True):
        assert VARYING.sub("*", output) == VARYING.sub("*", shown), f"$ {command}\n{output}"
