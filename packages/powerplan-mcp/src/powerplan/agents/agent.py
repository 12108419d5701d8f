"""An agent: a preset's client, or any program that reads its task on standard input."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from threading import Event

from planwork_core.errors import InvalidArgument, did_you_mean
from powerplan.agents.presets import PRESETS, Preset
from powerplan.agents.sandbox import Sandbox, bounds_for, require_sandbox
from powerplan.agents.session import Ending, Request, Usage
from powerplan.agents.watching import Report, Watch
from powerplan.logs import LogWriter


@dataclass(frozen=True)
class Agent:
    name: str
    program: str
    words: Sequence[str]
    """The user's own."""
    preset: Preset | None = None
    sandbox: Sandbox | None = None
    idle: float = float("inf")

    @property
    def reports_cost(self) -> bool:
        return bool(self.preset and self.preset.reports_cost)

    def run(self, request: Request, cancelled: Event, report: Report) -> Ending:
        """Several threads may call this at once. `report` gets each new activity, and the added usage."""
        deadline = time.monotonic() + request.seconds
        with LogWriter(request.log) as log:
            if request.resume and self.preset and self.preset.to_resume:
                ending, has_begun = self._start(request, log, deadline, cancelled, report)
                if has_begun or ending.stop not in ("error", "context"):
                    return ending
                log.say("powerplan: The session could not be resumed, so a new one starts.")
            afresh = replace(request, resume=None, used=Usage())
            return self._start(afresh, log, deadline, cancelled, report)[0]

    def _start(
        self, request: Request, log: LogWriter, deadline: float, cancelled: Event, report: Report
    ) -> tuple[Ending, bool]:
        with ExitStack() as stack:
            confinement = self.preset.without_sandbox if self.preset else ()
            if self.preset and request.read_only:
                request = replace(request, env={**request.env, **self.preset.variables_to_read})
            elif self.sandbox:
                bounds = stack.enter_context(bounds_for(request.folder))
                request = replace(request, env={**request.env, **bounds.env})
                confinement = tuple(self.sandbox.words(bounds))
            read = self.preset.read if self.preset else None
            watch = Watch(request, log, read, self.idle)
            ending = watch.run(self._command(request, confinement), deadline, cancelled, report)
        return ending, watch.transcript.has_begun

    def _command(self, request: Request, confinement: Sequence[str]) -> list[str]:
        if not (preset := self.preset):
            return [self.program, *self.words]

        def filled(words: Sequence[str]) -> list[str]:
            dollars = f"{max(request.max_cost or 0, 1e-6):f}"
            return [
                word.format(folder=request.folder, session=request.resume, dollars=dollars) for word in words
            ]

        return [
            self.program,
            *filled(preset.always),
            *(preset.to_read if request.read_only else (*preset.to_work, *confinement)),
            *filled(preset.to_cap_cost if request.max_cost is not None else ()),
            *self.words,
            *filled(preset.to_resume if request.resume else ()),
        ]


def choose_agent(
    preset: str | None, words: Sequence[str], *, model: str | None, sandbox: bool, idle: float
) -> Agent:
    """`words` are a plain command, or else are added to the preset's."""
    if preset is None:
        return _plain_command(words, model)
    if preset not in PRESETS:
        raise InvalidArgument(
            f"There is no preset {preset!r}.",
            f"{did_you_mean(preset.lower(), PRESETS)}Pass {', '.join(PRESETS)}, or a command after --.",
        )
    if words and not words[0].startswith("-"):
        raise InvalidArgument(
            f"With --with, the words after -- are more flags for {preset}, and {words[0]!r} is none.",
            "Pass either --with or a command.",
        )
    program = _found(preset, f"Install {preset}, and log in to it.")
    if sandbox:
        require_sandbox(preset, PRESETS[preset].sandbox, words)
    words = [f"--model={model}", *words] if model else words
    return Agent(preset, program, words, PRESETS[preset], PRESETS[preset].sandbox if sandbox else None, idle)


def _plain_command(words: Sequence[str], model: str | None) -> Agent:
    if not words:
        raise InvalidArgument(
            "There is no agent to run.", "Pass --with claude or another preset, or put a command after --."
        )
    if model:
        raise InvalidArgument("--model needs --with.", "Name the model in the command after --.")
    return Agent(os.path.basename(words[0]), _found(words[0], "Check the command after --."), words[1:])


def _found(name: str, hint: str) -> str:
    """By its full path, since it runs in another folder."""
    if (program := shutil.which(name)) is None:
        raise InvalidArgument(f"{name} is no program here or on PATH.", hint)
    return os.path.abspath(program)
