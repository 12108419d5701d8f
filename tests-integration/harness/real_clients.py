"""The real Claude Code and Codex, with no login and, where the system allows it, no network."""

import json
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness import scripted_model
from harness.programs import ROOT, run

PROGRAMS = ROOT / "tests-integration/clients/node_modules/.bin"
QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


class Session(NamedTuple):
    process: object
    requests: list[dict]
    """What the model was sent, in order. Each has `script`, `offered` and `results`."""

    @property
    def results(self):
        """The text of each call's result, where there was one conversation."""
        return self.requests[-1]["results"]


@cache
def without_network():
    """What goes before a command to give it a network namespace of its own."""
    can_seal = shutil.which("unshare") and run("unshare", "-rn", "true", check=False).returncode == 0
    return ("unshare", "-rn") if can_seal else ()


def client_program(name):
    program = shutil.which(name, path=PROGRAMS)
    assert program, f"{name} is missing; `python3 .ci/dev.py test` fetches it"
    return program


def on_path(folder=PROGRAMS):
    """The variables with which `--with` finds the clients."""
    return {"PATH": os.pathsep.join([str(folder), *os.get_exec_path()])}


def claude(*allowed_tools):
    """The command for one session, which reads its prompt on standard input."""
    return [client_program("claude"), "-p", "--allowedTools", ",".join(allowed_tools)]


def codex(*settings):
    """The command for one session, which reads its prompt on standard input. A setting is `KEY=TOML`."""
    command = [client_program("codex"), "exec", "--model", "scripted", "--sandbox", "workspace-write"]
    return command + codex_flags(*settings)


def codex_flags(*settings):
    """They lead Codex to the scripted model."""
    provider = f"{{name='scripted',base_url='{scripted_model.URL_PLACEHOLDER}/v1',wire_api='responses'}}"
    command = []
    offline = ("features.plugins=false", "analytics.enabled=false")
    for setting in (f"model_providers.scripted={provider}", "model_provider='scripted'", *offline, *settings):
        command += ["-c", setting]
    return command


def run_scripted(scripts, *command, env=None, **options):
    """Run a command, whose clients all talk to the scripted model. `options` are those of `run`."""
    with tempfile.TemporaryDirectory() as folder:
        script_file, log = Path(folder, "scripts.json"), Path(folder, "requests.jsonl")
        script_file.write_text(json.dumps(scripts))
        log.touch()
        model = [sys.executable, "-I", scripted_model.__file__, script_file, log]
        if without_network():
            model = [*without_network(), *model, "--own-network"]
        process = run(*model, "--", *command, env=QUIET | (env or {}), **options)
        return Session(process, [json.loads(line) for line in log.read_text().splitlines()])
