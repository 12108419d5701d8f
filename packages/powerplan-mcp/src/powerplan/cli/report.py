"""`powerplan report`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import get_args

from powerplan.cli.common import Commands, new_command, plan_file, print_result
from powerplan.operations.report import DeedKind, DeedRow, Figures, Report, TaskSpending, report
from powerplan.progress.wording import duration, money

_MOST_ROWS = 10
_DEEDS = get_args(DeedKind)


def add_commands(commands: Commands) -> None:
    summary = "what each agent finished, failed and asked, and how long the work took"
    parser = new_command(commands, "report", summary, _report)
    parser.add_argument("--since", default="7d", help="such as 12h, 2w, 2027-01-31 or all (default: 7d)")
    parser.add_argument("--by", metavar="AGENT", help="only this agent")


def _report(args: Namespace) -> None:
    result = report(plan_file(args), args.since, args.by)
    print_result(args, result, _report_lines(result))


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
    return f"{row['tokens']:,} tokens" + ("" if row["cost_usd"] is None else f" and {money(row['cost_usd'])}")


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
    return duration(hours * 3600)
