"""A run's present state as data, for `status --json` and the board, and as the lines of `status`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from powerplan.progress.events import RunEvent
from powerplan.progress.state import FOR_A_PERSON, Condition, RunState, Stage, Work
from powerplan.progress.wording import (
    as_seen,
    duration,
    evidence_lines,
    live_lines,
    name_of,
    one_line,
    remedy_for,
    tally_line,
)

DIED = "It was killed, or the computer stopped. The same command goes on from here."


class FailureRow(TypedDict):
    time: float
    agent: str
    reason: str
    output: str
    log: str


class WorkStatus(TypedDict):
    tasks: tuple[str, ...]
    title: str
    stage: Stage
    since: float
    agent: str
    activity: str
    reason: str
    """Why it failed or is held, or its question."""
    remedy: str
    cost_usd: float | None
    failures: list[FailureRow]


class RunStatus(TypedDict):
    state: Condition
    branch: str
    started: float
    ended: float | None
    """Of a run that has died, the time of its last event."""
    reason: str
    """Why it has paused or stopped early."""
    output: str
    remedy: str
    until: float | None
    agents: int
    """How many have had work so far."""
    landed: int
    expected: int
    tokens: int
    cost_usd: float | None
    estimated_finish: float | None
    estimated_cost_usd: float | None
    is_checking_trunk: bool
    work: list[WorkStatus]


def run_status(state: RunState, now: float, *, with_output: bool = True) -> RunStatus:
    """Without output, it has nothing that a program has printed."""
    assert state.started
    cause, estimate = _cause(state), state.estimate(now)
    return RunStatus(
        state=state.condition,
        branch=state.started.text,
        started=state.started.time,
        ended=state.last_time if state.is_over else None,
        reason=cause.text,
        output=as_seen(cause.output) if with_output else "",
        remedy=cause.remedy,
        until=cause.until,
        agents=len(state.agents),
        landed=state.landed,
        expected=state.expected,
        tokens=state.tokens,
        cost_usd=state.cost_usd,
        estimated_finish=estimate.finish if estimate else None,
        estimated_cost_usd=estimate.cost_usd if estimate else None,
        is_checking_trunk=not (state.is_over or all(check.tasks for check in state.checks.values())),
        work=[_work_status(state, work, with_output) for work in state.all_work()],
    )


def status_lines(state: RunState, now: float) -> Iterator[str]:
    assert state.started
    run, cause = f"The run on {state.started.text}", _cause(state)
    if state.is_over:
        verb = "has died; its last sign was" if not state.ended else "stopped" if cause.text else "ended"
        yield f"{run} {verb} {duration(now - state.last_time)} ago. {cause.text}".rstrip()
        yield from evidence_lines(cause)
    else:
        yield f"{run} is {state.condition}."
        yield from (f"  {line}" for line in live_lines(state, now))
    yield tally_line(state, state.last_time if state.is_over else now)
    for work in state.all_work():
        stage = state.stage(work)
        if stage in (*FOR_A_PERSON, "to be repaired") or (state.is_over and stage != "landed"):
            yield f"{name_of(work.tasks)}  {stage}  {one_line(work.title, 70)}".rstrip()
            if work.last.kind not in ("began", "queued"):
                yield f"    {one_line(work.last.text, 1000)}"
                yield from evidence_lines(work.last)


def _cause(state: RunState) -> RunEvent:
    """What has paused or ended the run. It is blank while the run goes on."""
    if state.condition == "died":
        return RunEvent("ended", state.last_time, text=DIED)
    return state.ended or state.pause or RunEvent("resumed", state.last_time)


def _work_status(state: RunState, work: Work, with_output: bool) -> WorkStatus:
    session, last = state.session_of(work), work.last
    return WorkStatus(
        tasks=work.tasks,
        title=work.title,
        stage=state.stage(work),
        since=last.time,
        agent=last.agent if last.kind == "began" else work.agent,
        activity=one_line(session.latest.text, 200) if with_output and session and session.latest else "",
        reason="" if last.kind in ("began", "queued", "landed") else last.text,
        remedy=remedy_for(last),
        cost_usd=state.cost_of(work),
        failures=[
            FailureRow(
                time=each.time,
                agent=each.agent,
                reason=each.text,
                output=as_seen(each.output) if with_output else "",
                log=each.log,
            )
            for each in work.failures
        ],
    )
