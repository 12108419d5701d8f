"""`powerplan import` and `powerplan report`. Only their parsers load until one is run."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from planwork_core.console import print_json
from planwork_core.discovery import Surroundings
from powerplan.cli.plan_option import add_plan_option
from powerplan.cli.printing import printable
from powerplan.storage.locate import locate, locate_for_additions
from powerplan.storage.places import PLAN_VARIABLE, Located
from powerplan.storage.plan_file import PlanFile

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace, _SubParsersAction
    from collections.abc import Iterable, Iterator, Sequence

    from powerplan.operations.import_tasks import Imported
    from powerplan.operations.report import DeedRow, Figures, Report, TaskSpending

_MOST_PLACES = 3
_MOST_ROWS = 10
_DEEDS = ("finished", "failed", "asked", "released", "lapsed", "reopened")


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    summary = "add a tracker's issues, or the steps of a plan without boxes, to the plan"
    importing = subparsers.add_parser("import", help=summary, description=summary)
    sources = "beads, task-master, Backlog.md, GitHub, ralph, Cursor or Claude's plan mode"
    importing.add_argument("source", help=f"a file or folder of {sources}; or - for standard input")
    importing.add_argument("--agent", help="your id, for undo (default: PLANWORK_AGENT)")
    importing.add_argument(
        "--with-removed",
        action="store_true",
        help="also add tasks that were imported before and removed since",
    )
    importing.set_defaults(run=_import)
    summary = "what each agent finished, failed and asked, and how long the work took"
    reporting = subparsers.add_parser("report", help=summary, description=summary)
    reporting.add_argument("--since", default="7d", help="such as 12h, 2w, 2027-01-31 or all (default: 7d)")
    reporting.add_argument("--by", metavar="AGENT", help="only this agent")
    reporting.set_defaults(run=_report)
    for parser in (importing, reporting):
        parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
        add_plan_option(parser)


def _import(args: Namespace) -> None:
    from powerplan.importing.text import MOST_BYTES
    from powerplan.operations.import_tasks import import_tasks

    surroundings = Surroundings.of_process(PLAN_VARIABLE, args.plan)
    found = locate_for_additions(surroundings)
    agent = (surroundings.agent or None) if args.agent is None else args.agent
    source = sys.stdin.buffer.read(MOST_BYTES + 1) if args.source == "-" else args.source
    result = import_tasks(_plan_file(found, agent), source, args.with_removed)
    _print(args, result, _imported_lines(result))


def _report(args: Namespace) -> None:
    from powerplan.operations.report import report

    found = locate(Surroundings.of_process(PLAN_VARIABLE, args.plan))
    result = report(_plan_file(found, None), args.since, args.by)
    _print(args, result, _report_lines(result))


def _plan_file(found: Located, agent: str | None) -> PlanFile:
    if found.notice:
        print(f"note: {found.notice}", file=sys.stderr)
    return PlanFile(found.path, agent)


def _print(args: Namespace, result: Imported | Report, lines: Iterable[str]) -> None:
    if args.json:
        print_json(result)
    else:
        print(printable("\n".join(lines)))


def _imported_lines(result: Imported) -> Iterator[str]:
    yield f"{result['message'][0].upper()}{result['message'][1:]}: {result['path']}"
    states = result["states"]
    if states:
        yield "  " + ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    if states.keys() & {"started", "deferred"}:
        yield "  A started or deferred task is offered only when it is named."
    if result["present"]:
        yield f"  {result['present']} were in the plan already, and stay as they are."
    if renamed := [f"{old} is {new}" for old, new in result["renamed"].items()]:
        yield f"  Under other ids: {_some(renamed)}"
    if result["left_out"]:
        yield "Left out:"
        yield from (f"  {each['what']}: {_some(each['where'])}" for each in result["left_out"])
    if "warning" in result:
        yield result["warning"]


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_PLACES
    return ", ".join(names[:_MOST_PLACES]) + (f" and {rest} more" if rest > 0 else "")


def _report_lines(result: Report) -> Iterator[str]:
    agents = result["agents"]
    if result["shared_as_of"]:
        yield f"The team's record as it was at {result['shared_as_of']}."
    if not (agents or result["spending"]):
        yield f"The record has nothing since {result['since']}."
        return
    yield f"Since {result['since']}: {sum(len(each['finished']) for each in agents)} finished."
    yield from _figure_lines(result)
    if result["spending"]:
        yield f"  Runs have spent {_spent(result)}."
        dearest = sorted(result["spending"], key=lambda row: (-(row["cost_usd"] or 0), -row["tokens"]))
        yield from (f"    {row['id']}: {_spent(row)}" for row in dearest[:_MOST_ROWS])
    for each in agents:
        deeds: dict[str, list[DeedRow]] = {kind: rows for kind in _DEEDS if (rows := each[kind])}  # type: ignore[literal-required]
        counts = ", ".join(f"{len(rows)} {kind}" for kind, rows in deeds.items())
        yield f"\n{each['agent'] or 'No agent'}: {counts}."
        if len(agents) > 1:
            yield from _figure_lines(each)
        for kind, rows in deeds.items():
            if len(rows) > _MOST_ROWS:
                yield f"  {kind:8}  {len(rows) - _MOST_ROWS} earlier ones, which --json lists"
            yield from (f"  {kind:8}  {_deed(row)}" for row in rows[-_MOST_ROWS:])


def _spent(row: Report | TaskSpending) -> str:
    return f"{row['tokens']:,} tokens" + ("" if row["cost_usd"] is None else f" and ${row['cost_usd']:.2f}")


def _figure_lines(figures: Figures) -> Iterator[str]:
    if figures["median_hours"] is not None:
        yield f"  From claim to finish: {_duration(figures['median_hours'])} (median)."
    if estimates := figures["estimates"]:
        yield (
            f"  {estimates['tasks']} with a cost of {estimates['cost']:g} in all took "
            f"{_duration(estimates['hours'])}: "
            f"{_duration(estimates['hours_per_cost'])} for each 1 or 1h."
        )


def _deed(row: DeedRow) -> str:
    details = (
        _duration(row["hours"]) if "hours" in row else "",
        f"cost {row['cost']:g}" if "cost" in row else "",
        row.get("note", "")[:200],
        f"answer: {row['answer'][:200]}" if "answer" in row else "",
    )
    said = "; ".join(filter(None, details))
    return f"{row['id']}  {row['text']}" + (f" ({said})" if said else "")


def _duration(hours: float) -> str:
    if hours >= 1:
        return f"{round(hours, 1):g} h"
    return f"{hours * 60:.0f} min" if hours * 60 >= 1 else f"{hours * 3600:.0f} s"
