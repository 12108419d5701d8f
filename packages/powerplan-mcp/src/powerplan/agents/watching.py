"""Running an agent's program once, and following it to its end."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from threading import Event

from planwork_core.errors import Cancelled
from planwork_core.processes import run_child
from powerplan.agents.session import Ending, Request, Stop, Usage
from powerplan.agents.streams.lines import EventLines, EventReader, PlainText
from powerplan.agents.transcript import Transcript
from powerplan.logs import LogWriter

Report = Callable[[str, Usage], None]

_REASONS: dict[Stop, str] = {
    "done": "The agent finished.",
    "error": "The agent stopped with an error.",
    "limit": "The agent reached a usage or rate limit.",
    "login": "The agent is not logged in, or has no credit.",
    "context": "The agent ran out of context.",
    "budget": "The agent spent its share of the money.",
    "timeout": "The agent timed out after {seconds:g} s.",
    "idle": "The agent was silent for {idle:g} s.",
    "cancelled": "The agent was stopped.",
}


class _CutShort(Exception):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Watch:
    """`read` is None for a plain command."""

    def __init__(self, request: Request, log: LogWriter, read: EventReader | None, idle: float) -> None:
        self.transcript = Transcript(
            lambda text: log.write(text.encode(errors="replace")),
            usage=request.used,
            earlier=request.used,
            folder=str(request.folder),
            session=request.resume,
        )
        self._request, self._log, self._idle = request, log, idle
        self._output = EventLines(self.transcript, read) if read else PlainText(self.transcript)
        self._is_client = read is not None
        self._last_heard = time.monotonic()
        self._reported: tuple[str, Usage] | None = None

    def run(self, command: Sequence[str], deadline: float, cancelled: Event, report: Report) -> Ending:
        request, status = self._request, None
        cut_short: Stop = "timeout"
        try:
            status = run_child(
                command,
                cwd=request.folder,
                env=request.env,
                seconds=deadline - time.monotonic(),
                cancelled=cancelled,
                feed=request.prompt.encode(errors="replace"),
                on_output=self._hear,
                on_errors=self._log.write,
                meanwhile=lambda: self._look(report),
                contained=True,
                interrupt=self._is_client,  # Claude Code then still says what it has cost.
            ).status
        except Cancelled:
            cut_short = "cancelled"
        except _CutShort as cut:
            cut_short = cut.stop
        except OSError as error:
            self._log.say(f"powerplan: {error}")
            return self._ending("error", "The agent's program could not be started.")
        self._output.close()
        return self._ending(cut_short) if status is None else self._own_ending(status)

    def _hear(self, piece: bytes) -> None:
        self._last_heard = time.monotonic()
        self._output.feed(piece)

    def _look(self, report: Report) -> None:
        transcript = self.transcript
        if (current := (transcript.activity, transcript.added)) != self._reported:
            self._reported = current
            report(*current)
        if self._is_client and not transcript.running and time.monotonic() - self._last_heard > self._idle:
            raise _CutShort(transcript.stop or "idle")  # It may hang after its turn has ended.
        if self._is_over_budget():
            raise _CutShort("budget")

    def _is_over_budget(self) -> bool:
        """For a client that tells its cost as it goes, and takes no cap."""
        cap, transcript = self._request.max_cost, self.transcript
        return cap is not None and transcript.stop is None and (transcript.added.cost_usd or 0) >= cap > 0

    def _own_ending(self, status: int) -> Ending:
        stop = self.transcript.stop
        if status and stop in (None, "done"):
            how = f"ended by signal {-status}" if status < 0 else f"exit {status}"
            return self._ending("error", f"The agent's command failed ({how}).")
        if stop is None:
            return self._ending("error", "The agent ended in the middle of its turn.")
        return self._ending(stop)

    def _ending(self, stop: Stop, reason: str = "") -> Ending:
        transcript = self.transcript
        return Ending(
            stop,
            reason or _REASONS[stop].format(seconds=self._request.seconds, idle=self._idle),
            transcript.last_words,
            transcript.session,
            transcript.usage,
            transcript.added,
            transcript.resets_at if stop == "limit" else None,
            tuple(transcript.refused),
        )
