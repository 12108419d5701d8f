"""A run in words: a few lines for each event, and a line for each thing that is going on."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Iterator, Sequence

from planwork_core.wording import clipped, listed
from powerplan.progress.events import RunEvent
from powerplan.progress.state import Estimate, RunState

_LONGEST_TITLE = 70
_LINES_OF_OUTPUT = 12
_MOST_NAMED = 8
_HALF_A_DAY = 12 * 3600
_VERBS = {"returned": "back", "given up": "gave up"}
_REMEDIES = {
    "failed": "powerplan logs {}",
    "asked": 'powerplan add-note {} "your answer" --answer',
    "held": "powerplan diff {0}, then powerplan approve {0}",
}
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-B])")


def as_seen(output: str) -> str:
    """A program's output without its colours, and with only the last state of each progress bar."""
    lines = _ESCAPE.sub("", output).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def one_line(text: str, width: int) -> str:
    return clipped(" ".join(as_seen(text).split()), width)


def name_of(tasks: Sequence[str]) -> str:
    """Of a task, or of those that land together."""
    return f"{tasks[0]} to {tasks[-1]}" if len(tasks) > 1 else "".join(tasks)


def duration(seconds: float) -> str:
    seconds = max(round(seconds), 0)
    minutes = round(seconds / 60)
    if seconds < 120:
        return f"{seconds} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def time_of_day(moment: float, now: float) -> str:
    return time.strftime("%H:%M" if abs(moment - now) < _HALF_A_DAY else "%a %H:%M", time.localtime(moment))


def money(usd: float | None) -> str:
    return "" if usd is None else f"${usd:,.2f}"


def remedy_for(event: RunEvent) -> str:
    """The next command for a person to type, if there is one."""
    if event.remedy or event.kind not in _REMEDIES or not event.tasks:
        return event.remedy
    return _REMEDIES[event.kind].format(shlex.quote(event.tasks[0]))


def event_lines(state: RunState, event: RunEvent) -> list[str]:
    """What stays on the screen. The state has the event already."""
    match event.kind:
        case "notice":
            lead, text = "", event.text
        case "paused":
            lead, text = "", paused_line(event, event.time)
        case "resumed":
            lead, text = "", "The pause is over."
        case "began":
            verb = "began" if event.role in (None, "work") else str(event.role)
            lead, text = _lead(state, event, verb), one_line(event.text, _LONGEST_TITLE)
        case "landed":
            lead, text = _lead(state, event, "landed"), ""
        case "failed" | "returned" | "given up" | "kept" | "asked" | "held":
            lead, text = _lead(state, event, _VERBS.get(event.kind, event.kind)), event.text
        case _:
            return []
    first, *rest = as_seen(text).split("\n")
    return [(lead + first).rstrip(), *(" " * len(lead) + line for line in rest), *evidence_lines(event)]


def evidence_lines(event: RunEvent) -> Iterator[str]:
    for line in as_seen(event.output).rstrip().split("\n")[-_LINES_OF_OUTPUT:] if event.output else ():
        yield f"    | {line}".rstrip()
    if remedy := remedy_for(event):
        yield f"    Next: {remedy}"


def paused_line(pause: RunEvent, now: float) -> str:
    until = f" until {time_of_day(pause.until, now)}" if pause.until else ""
    return f"Paused{until}: {pause.text}"


def live_lines(state: RunState, now: float) -> Iterator[str]:
    """One for each agent, for each check and for the queue."""
    for agent in sorted(state.sessions, key=lambda name: (len(name), name)):
        session = state.sessions[agent]
        work = state.work[session.began.tasks[0]]
        doing = session.latest.text if session.latest and session.latest.text else work.title
        cells = (name_of(work.tasks), state.stage(work), duration(now - session.began.time))
        yield "  ".join(filter(None, (agent, *cells, money(session.cost_usd or None), one_line(doing, 200))))
    for check in state.checks.values():
        yield f"check  {listed(check.tasks, _MOST_NAMED) or 'the trunk'}  {duration(now - check.time)}"
    for stage in ("queued", "to be repaired", "sent back", "paused"):
        if waiting := [name_of(work.tasks) for work in state.all_work() if state.stage(work) == stage]:
            yield f"{stage}  {listed(waiting, _MOST_NAMED)}"
    if state.pause:
        yield one_line(paused_line(state.pause, now), 200)


def tally_line(state: RunState, now: float) -> str:
    spent = money(state.cost_usd) or (f"{state.tokens:,} tokens" if state.tokens else "")
    took = f" in {duration(now - state.started.time)}" if state.started else ""
    tally = f"Landed {state.landed} of {state.expected}{took}{f', for {spent}' if spent else ''}."
    estimate = state.estimate(now)
    return f"{tally} {estimate_line(estimate, now)}" if estimate else tally


def estimate_line(estimate: Estimate, now: float) -> str:
    bill = "" if estimate.cost_usd is None else f", and {money(estimate.cost_usd)} in all"
    finish = time_of_day(estimate.finish, now)
    return f"At this pace: {duration(estimate.finish - now)} more, until {finish}{bill}."


def _lead(state: RunState, event: RunEvent, verb: str) -> str:
    agent = event.agent or (state.work[event.tasks[0]].agent if event.tasks else "")
    return f"{agent or 'queue'}  {verb:<6}  {name_of(event.tasks)}  "
