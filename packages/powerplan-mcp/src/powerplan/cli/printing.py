"""Results as text for a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from powerplan.markdown.patterns import pattern
from powerplan.team.brief_text import brief_lines

if TYPE_CHECKING:
    from powerplan.operations.check import Checked
    from powerplan.operations.claims import ClaimResult
    from powerplan.operations.find import Matches
    from powerplan.operations.history import Log
    from powerplan.operations.next_task import Next
    from powerplan.operations.notes import BriefReply
    from powerplan.operations.plans import AllChecked, PlanList
    from powerplan.operations.read import Backlog, CurrentIteration, IterationList
    from powerplan.plan.rows import IterationRow, TaskRow
    from powerplan.team.forecast import Forecast

_WIDEST_COLUMN = 60
_CONTROL = pattern("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def for_people(operation: str, result: Any) -> Iterator[str]:
    printer: Callable[[Any], Iterable[str]] = _PRINTERS.get(operation) or _written
    yield from printer(result)
    yield from (result[key] for key in ("warning", "as_of") if key in result)


def printable(text: str) -> str:
    """Control characters in a plan are shown, not sent to the terminal."""
    return _CONTROL.sub("\ufffd", text)


def _table(rows: Iterable[Sequence[object]], indent: str = "  ") -> list[str]:
    """Columns that are empty throughout take no room."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*cells, strict=True)]
    return [
        indent
        + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width).rstrip()
        for row in cells
    ]


def _words(row: TaskRow) -> str:
    """For a table with a column of ids, in which a label such as T001 would stand twice."""
    return row["text"].removeprefix(f"{row['id']} ")


def _with_id(row: TaskRow) -> str:
    return row["text"] if _words(row) != row["text"] else f"{row['text']} ({row['id']})"


def _box(row: TaskRow) -> str:
    return f"[{'x' if row['done'] else row.get('mark', ' ')}]"


def _rounded(value: object) -> object:
    return f"{value:.6g}" if isinstance(value, float) else value


def _figures(row: TaskRow) -> str:
    return ", ".join(
        f"{key} {_rounded(row.get(key))}" for key in ("priority", "value", "cost", "chance") if key in row
    )


def _details(row: TaskRow) -> str:
    links = [
        f"{key} {', '.join(ids)}"
        for key, ids in (("needs", row.get("needs")), ("excludes", row.get("excludes")))
        if ids
    ]
    return _joined(row.get("status"), _figures(row), *links)


def _standing(row: TaskRow) -> str | None:
    if row.get("state") == "archived":
        return "archived"
    return row.get("reason") or (f"claimed by {row['holder']}" if "holder" in row else None)


def _joined(*remarks: str | None) -> str:
    return "; ".join(remark for remark in remarks if remark)


def _tasks(rows: Sequence[TaskRow], *, boxes: bool = True) -> list[str]:
    depths: dict[str | None, int] = {}
    for row in rows:
        depths[row["id"]] = depths.get(row.get("parent"), -1) + 1
    return _table(
        (
            row.get("version") or "",
            row["index"],
            row["id"],
            "  " * depths[row["id"]] + (f"{_box(row)} " if boxes else "") + _words(row),
            _joined(_details(row), _standing(row)),
        )
        for row in rows
    )


def _name(row: IterationRow) -> str:
    return row["version"] if row["title"] in row["version"] else f"{row['version']} — {row['title']}"


def _iteration(row: IterationRow) -> Iterator[str]:
    status = f" ({row['status']})" if row["status"] else ""
    yield f"{_name(row)}{status}: {row['progress']['done']} of {row['progress']['total']} done"
    if row["goal"]:
        yield f"Goal: {row['goal']}"
    yield from _tasks(row["tasks"])


def _current(result: CurrentIteration) -> Iterable[str]:
    return _iteration(result["current"]) if result["current"] else [result["error"]]


def _iterations(result: IterationList) -> Iterable[str]:
    rows = (
        (
            f"{row['done']}/{row['total']}",
            row["status"] or ("complete" if row["is_complete"] else "open"),
            _name(row),
        )
        for row in result["iterations"]
    )
    return _table(rows, "") or ["No iterations."]


def _matches(result: Matches) -> Iterable[str]:
    return [*_tasks(result["matches"]), *_tasks(result["backlog"], boxes=False)] or ["No match."]


def _backlog(result: Backlog) -> Iterable[str]:
    return _tasks(result["tasks"], boxes=False) or ["The backlog is empty."]


def _checked(result: Checked) -> Iterator[str]:
    for issue in result["issues"]:
        yield f"{result['path']}:{issue['line']}: {issue['message']} {issue['fix']} [{issue['code']}]"
    progress = result["task_progress"]
    verdict = "No issues" if result["ok"] else f"{result['issue_count']} issue(s)"
    tasks = f"{progress['done']} of {progress['total']} tasks done"
    yield f"{verdict} in {result['iteration_count']} iteration(s); {tasks}."


def _all_checked(result: AllChecked) -> Iterator[str]:
    for plan in result["plans"]:
        *issues, verdict = _checked(plan)
        yield from (*issues, f"{plan['path']}: {verdict}")


def _plans(result: PlanList) -> Iterable[str]:
    rows = (
        (
            f"{row['done']}/{row['total']}",
            "unreadable" if "error" in row else "open" if row["has_open_work"] else "no open work",
            row["path"],
            row.get("error") or row["title"] or "",
        )
        for row in result["plans"]
    )
    return _table(rows, "") or [f"There is no plan in {result['root']}."]


def _notes(row: TaskRow) -> list[str]:
    return [f"      {note}" for note in (*row.get("notes", ()), *filter(None, [row.get("lapsed")]))]


def _group(title: str, rows: Iterable[Sequence[object]]) -> list[str]:
    table = _table(rows)
    return ["", title, *table] if table else []


def _next(result: Next) -> Iterator[str]:
    task = result["task"]
    yield f"Next: {_with_id(task)}" if task else result["reason"]
    if task:
        yield from _notes(task)
    yield from _held(result)
    yield from _group("Questions:", ((row["id"], row["question"]) for row in result.get("questions", ())))
    waiting = result["waiting"]
    if "plan" in result:
        yield from _budget_plan(result)
        waiting = [row for row in waiting if row["id"] not in result["plan"]["execution_order"]]
    else:
        rows = ((row["id"], _words(row), _figures(row)) for row in result["ready"])
        yield from _group(f"Ready in {result['version']}, best first:", rows)
    yield from _group("Not ready:", ((row["id"], _words(row), row["reason"]) for row in waiting))
    if (more := result["waiting_count"] - len(result["waiting"])) > 0:
        yield f"  … and {more} more; --limit {result['waiting_count']} lists them."


def _budget_plan(result: Next) -> Iterator[str]:
    plan = result["plan"]
    known = {row["id"]: row for row in (*result["ready"], *result["waiting"])}
    steps = [known[id] for id in plan["execution_order"] if id in known]
    proof = "proved best" if plan["optimal"] else "the best found"
    chancy = plan["expected_value"] != plan["total_value"]
    expected = f" if all goes well, {plan['expected_value']:.4g} expected" if chancy else ""
    if "missing_costs" in plan:
        proof += f", counting {plan['missing_costs']} missing cost(s) as {plan['assumed_cost']}"
    if "missing_values" in plan:
        proof += f", counting {plan['missing_values']} missing value(s) as 1"
    totals = f"value {plan['total_value']}{expected}, cost {plan['total_cost']}"
    yield from _group(
        f"With a budget of {plan['budget']}: {totals}, {proof}.",
        ((f"{n}.", row["id"], _words(row), _details(row)) for n, row in enumerate(steps, 1)),
    )
    yield from _group(
        "Ready, but left out:", ((row["id"], _words(row), _details(row)) for row in result["left_out"])
    )


def _forecast(result: Forecast) -> Iterator[str]:
    unit = " hours" if result["unit"] == "hours" else ", in the unit of [cost:]"
    proof = "proved shortest" if result["optimal"] else "the shortest found"
    yield f"Done in {_rounded(result['finish'])}{unit} ({proof})."
    if "finish_p50" in result:
        usual, late = (round(result[key], 1) for key in ("finish_p50", "finish_p90"))
        yield f"With overruns: within {usual:g} half of the time, and {late:g} nine times in ten."
    critical = set(result["critical_path"])
    slots = (
        (
            f"{_rounded(row['start'])} to {_rounded(row['end'])}",
            row["agent"],
            row["id"],
            "critical" if row["id"] in critical else "",
        )
        for row in result["schedule"]
    )
    yield from _group("When, who and what:", slots)
    yield from _group(
        "Agents, and when they finish:",
        ((row["agents"], _rounded(row["finish"])) for row in result.get("teams", ())),
    )
    yield from _group("For a person:", ((row["id"], row["reason"]) for row in result.get("for_a_person", ())))
    if result["notes"]:
        yield from ("", *result["notes"])


def _claim(result: ClaimResult) -> Iterable[str]:
    task = result["task"]
    if task is None:
        return [result["reason"], *_held(result)]
    claimed = f"Claimed for {result['minutes']:g} min: {_with_id(task)}"
    return [claimed, *(f"  {line}" for line in brief_lines(task)), *_held(result)]


def _task(result: BriefReply) -> Iterable[str]:
    task = result["task"]
    state = f"{task['state']}: {task['reason']}" if "reason" in task else task["state"]
    return [f"{_with_id(task)} {state}", *(f"  {line}" for line in brief_lines(task))]


def _held(result: Next | ClaimResult) -> list[str]:
    return [f"You still hold: {', '.join(result['you_hold'])}"] if "you_hold" in result else []


def _log(result: Log) -> Iterable[str]:
    rows = (
        (row["time"], row["agent"] or "-", row["operation"], row["summary"], row.get("path", ""))
        for row in result["entries"]
    )
    return _table(rows, "") or ["No changes are recorded."]


def _written(result: dict[str, Any]) -> Iterator[str]:
    """Any kind of `Written`."""
    message = result["message"]
    yield f"{message[0].upper()}{message[1:]}: {result['path']}"
    if result.get("backlog"):
        yield from _tasks(result["backlog"], boxes=False)
    elif result.get("task"):
        yield from _tasks([result["task"]])
    else:
        yield from _tasks(result.get("tasks", []))
    if "backup" in result:
        yield f"The old plan is in {result['backup']}"
    yield from (f"  {row['version']} stays: {row['reason']}" for row in result.get("kept", ()))
    yield from (f"  {change}" for change in result.get("changes", ()))


_PRINTERS: dict[str, Callable[[Any], Iterable[str]]] = {
    "get_current_iteration": _current,
    "get_iteration": _iteration,
    "list_iterations": _iterations,
    "find_task": _matches,
    "get_task": _task,
    "get_backlog": _backlog,
    "check_plan": _checked,
    "check_plans": _all_checked,
    "list_plans": _plans,
    "next_task": _next,
    "claim_task": _claim,
    "forecast": _forecast,
    "log": _log,
}
