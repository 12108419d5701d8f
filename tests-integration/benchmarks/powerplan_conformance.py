"""Drains other people's plans with three workers, and judges the order in which the work went out.

A round is one claim by each worker, then the ticks. The rounds are compared with a true lower bound,
so the ratio to the fewest possible is at most the one shown.
"""

import argparse
import ast
import math
import re
import sys
import tempfile
from collections import Counter, defaultdict, deque
from pathlib import Path
from typing import NamedTuple

import powerplan
from benchmarks.measuring import print_table
from benchmarks.powerplan_rules import Rules

WORKERS = ("ada", "bo", "cy")
MOST_ROUNDS = 1.15

_TICK = re.compile(r"^([ \t>]*(?:[-*+]|\d+[.)])[ \t]+)\[(?:[xX]|[-/](?!.*(?:❌|cancel)))\]", re.M | re.I)
_CLOSED = r"(?:complete|completed|closed|done|shipped)\b"
_CLOSING_STATUS = re.compile(
    rf" *(?:[(\[]{_CLOSED}[^)\]]*[)\]]|(?:[-–—]|✅) *{_CLOSED}.*|`?\[x\]`?|✅)", re.I
)
_ELSEWHERE = re.compile(r"ready work in (.+?): pass it as version")


class Verdict(NamedTuple):
    """Each kind of fault is a list of lines."""

    tasks: int
    early: list[int]
    file_twice: list[int]
    other_agent: list[int]
    not_once: list[int]
    not_work: list[int]
    rounds: int
    fewest: int

    @property
    def faults(self):
        return self[1:6]

    @property
    def ratio(self):
        return self.rounds / self.fewest if self.fewest else 1.0

    @property
    def passes(self):
        return not any(self.faults) and self.ratio <= MOST_ROUNDS


def public_drains(options):
    """Prints a row for each plan, and says whether all passed."""
    if not options.data:
        return True
    files = [file for kind in ("plans", "conventions") for file in sorted((options.data / kind).glob("*.md"))]
    if not files:
        raise SystemExit(f"{options.data} has no plans/*.md or conventions/*.md. Name the folder above them.")
    passed = [_table(files, version) for version in (None, "all")]
    return all(passed)


def _table(files, version):
    """A plain claim keeps to the current iteration. The lower bound knows of no order among iterations."""
    verdicts = {file.name: conform(file.read_text(encoding="utf-8-sig"), version) for file in files}
    columns = zip(*verdicts.values(), strict=True)
    total = Verdict(*(sum(column, type(column[0])()) for column in columns))
    passed = sum(verdict.passes for verdict in verdicts.values())
    rows = [_row(name, each, "passes" if each.passes else "FAILS") for name, each in verdicts.items()]
    faults = ("Early", "File twice", "Another agent's", "Not once", "Not work")
    print_table(
        f"Public plans drained by three workers, with version={version}, "
        f"in at most {MOST_ROUNDS} times the fewest rounds",
        ("File", "Tasks", *faults, "Rounds", "Lower bound", "Ratio", ""),
        [*rows, _row("All", total, f"{passed} of {len(verdicts)} pass")],
    )
    return passed == len(verdicts)


def _row(name, verdict, result):
    faults = (f"{len(lines)} (line {lines[0]})" if lines else 0 for lines in verdict.faults)
    return name, verdict.tasks, *faults, verdict.rounds, verdict.fewest, verdict.ratio, result


def conform(text, version=None):
    text = unstarted(text)
    rules = Rules(text)
    return judge(rules, drain(text, rules, version))


def unstarted(text):
    """The plan without its ticks, marks of work begun and closing statuses."""
    text = _TICK.sub(r"\1[ ]", text)
    return re.sub(r"(?m)^(#+ +\S+)(.*)", lambda found: found[1] + _CLOSING_STATUS.sub("", found[2]), text)


def drain(text, rules, version=None):
    """For each round, the line that each worker was given."""
    checklists = {box.line: [each.line for each in rules.checklist(box)] for box in rules.boxes}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "PLAN.md"
        path.write_text(text, encoding="utf-8")
        plans = {worker: powerplan.PlanFile(path, agent=worker) for worker in WORKERS}
        ids = {task["line"]: task["id"] for task in powerplan.export(plans["ada"])["tasks"]}
        lines = {id: line for line, id in ids.items()}
        rounds, workers = [], deque(WORKERS)
        # A task that is offered for ever must not keep the run going.
        while len(rounds) <= len(ids):
            # They take turns to ask first, or one would get all the steps of a task by chance.
            workers.rotate()
            taken = {
                worker: lines[task["id"]] for worker in workers if (task := _claim(plans[worker], version))
            }
            if not taken:
                break
            rounds.append(taken)
            for worker, line in taken.items():
                powerplan.complete_task(
                    plans[worker], tasks=[ids[n] for n in (*checklists.get(line, ()), line)]
                )
    return rounds


def _claim(plan, version):
    """A claim, and what its reply advises."""
    reply = powerplan.claim_task(plan, version=version)
    if not reply["task"] and (named := _ELSEWHERE.search(reply["reason"])):
        reply = powerplan.claim_task(plan, version=ast.literal_eval(named[1]))
    return reply["task"]


def judge(rules, rounds):
    work = {box.line: box for box in rules.work}
    early, file_twice, other_agent, done, owners = [], [], [], set(), {}
    for taken in rounds:
        boxes = {worker: work[line] for worker, line in taken.items() if line in work}
        in_use = set()
        for worker, box in boxes.items():
            if rules.waits[box] - done:
                early.append(box.line)
            if rules.files[box] & in_use:
                file_twice.append(box.line)
            if box in rules.owners and owners.setdefault(rules.owners[box], worker) != worker:
                other_agent.append(box.line)
            in_use |= rules.files[box]
        done.update(boxes.values())
    offers = Counter(line for taken in rounds for line in taken.values())
    not_once = [line for line in work if offers[line] != 1]
    not_work = [line for line in offers if line not in work]
    return Verdict(
        len(work), early, file_twice, other_agent, not_once, not_work, len(rounds), fewest_rounds(rules)
    )


def fewest_rounds(rules):
    """A lower bound, worked out from the start and from the end."""
    followers = {box: {other for other in rules.work if box in rules.waits[other]} for box in rules.work}
    return max(_bound(before, rules.files) for before in (rules.waits, followers))


def _bound(before, files):
    """Tasks that cannot start before round r end no sooner than r plus what the workers, or a file, need."""
    starts = {}

    def end_of(tasks):
        queues = defaultdict(list)
        for task in tasks:
            for resource in (None, *files[task]):
                queues[resource].append(starts[task])
        ends = (
            start + math.ceil(count / (1 if resource else len(WORKERS)))
            for resource, queue in queues.items()
            for count, start in enumerate(sorted(queue, reverse=True), 1)
        )
        return max(ends, default=0)

    for task in sorted(before, key=lambda each: len(before[each])):
        starts[task] = end_of(before[task])
    return end_of(before)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="FOLDER", help="holds plans/ and conventions/")
    sys.exit(not public_drains(parser.parse_args()))
