"""The plan's run, and what programs have printed, as the page takes them."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from powerplan.board.shapes import BoardSnapshot
from powerplan.logs import end_of
from powerplan.progress.status import run_status
from powerplan.progress.watching import RunWatcher
from powerplan.progress.wording import as_seen
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.state_folder import StateFolder


def run_news(file: PlanFile, watcher: RunWatcher, *, with_output: bool) -> dict[str, Any]:
    """The run's status for every poll. Of landed work it has only the cost; the cards have the attempts."""
    with suppress(PermissionError):  # The run is another user's.
        if state := watcher.look(file.state()):
            status = run_status(state, file.clock(), with_output=with_output)
            work = [{**each, "failures": []} for each in status["work"] if each["stage"] != "landed"]
            costs = {each["tasks"][0]: each["cost_usd"] for each in status["work"] if each["cost_usd"]}
            return {"run": {**status, "work": work, "costs": costs}}
    return {}


def add_outputs(snapshot: BoardSnapshot, folder: StateFolder) -> None:
    """Add the end of each failed attempt's log. That may hold secrets, so only the live page gets it."""
    open_tasks = (card for card in snapshot["tasks"] if card["state"] != "done")
    for attempt in (each for card in open_tasks for each in card.get("attempts", ()) if "log" in each):
        attempt["output"] = as_seen(end_of(Path(folder.file("logs"), attempt["log"])))
