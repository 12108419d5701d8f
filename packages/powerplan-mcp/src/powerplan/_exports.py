"""All that `powerplan` exports. The package loads this on first use, so that the hook need not."""

from planwork_core.errors import FileProblem, InvalidArgument, PlanworkError
from planwork_core.files import LockTimeout
from powerplan.agents.agent import choose_agent
from powerplan.board.page import write_board
from powerplan.board.server import BoardServer
from powerplan.board.snapshot import take_snapshot
from powerplan.drafting.drafter import Drafted, draft
from powerplan.errors import (
    Ambiguous,
    Cancelled,
    CheckFailed,
    Claimed,
    GitProblem,
    Held,
    MergeConflict,
    NotDrafted,
    NotFound,
    NotLanded,
    NotReady,
    NotShared,
    PlanExists,
    PlannerMissing,
    PlanNotFound,
    Stale,
    TrunkBlocked,
    Uncommitted,
    UnreadablePlan,
    UnsafeEdit,
    UnusableState,
)
from powerplan.importing.fields import BadExport
from powerplan.install.merge_driver import install_driver, uninstall_driver
from powerplan.merging.merge import Merged, merge_plans
from powerplan.operations.add import add_task, add_tasks
from powerplan.operations.archive import archive
from powerplan.operations.check import check_plan
from powerplan.operations.claims import claim_task
from powerplan.operations.create_plan import create_plan
from powerplan.operations.export import export
from powerplan.operations.find import find_task
from powerplan.operations.forecast import forecast
from powerplan.operations.history import log, undo
from powerplan.operations.import_tasks import import_tasks
from powerplan.operations.iterations import (
    append_prose,
    close_iteration,
    create_iteration,
    create_major,
    set_iteration_goal,
    start_iteration,
)
from powerplan.operations.land import land_task
from powerplan.operations.move import add_to_backlog, defer_task, move_task
from powerplan.operations.next_task import next_task
from powerplan.operations.notes import add_note, get_task
from powerplan.operations.outcomes import complete_task, reopen_task
from powerplan.operations.overview import show_plan
from powerplan.operations.plans import check_plans, list_plans
from powerplan.operations.read import (
    get_backlog,
    get_current_iteration,
    get_iteration,
    list_iterations,
    show_current_iteration,
    show_miniplan,
)
from powerplan.operations.recover import recover
from powerplan.operations.release import release_task
from powerplan.operations.report import report
from powerplan.operations.share import share
from powerplan.operations.tasks import (
    TaskChange,
    remove_task,
    update_task,
)
from powerplan.plan.model import Plan, Section, Task
from powerplan.plan.parse import parse
from powerplan.progress.events import RunEvent
from powerplan.runner.entry import DryRun, dry_run, run
from powerplan.runner.options import RunOptions
from powerplan.runner.summary import RunSummary
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.session import Session
from powerplan.team.readiness import Readiness
from powerplan.team.standing import Obstacle, Standing

__all__ = [
    "Ambiguous",
    "BadExport",
    "BoardServer",
    "Cancelled",
    "CheckFailed",
    "Claimed",
    "Drafted",
    "DryRun",
    "FileProblem",
    "GitProblem",
    "Held",
    "InvalidArgument",
    "LockTimeout",
    "MergeConflict",
    "Merged",
    "NotDrafted",
    "NotFound",
    "NotLanded",
    "NotReady",
    "NotShared",
    "Obstacle",
    "Plan",
    "PlanExists",
    "PlanFile",
    "PlanNotFound",
    "PlannerMissing",
    "PlanworkError",
    "Readiness",
    "RunEvent",
    "RunOptions",
    "RunSummary",
    "Section",
    "Session",
    "Stale",
    "Standing",
    "Task",
    "TaskChange",
    "TrunkBlocked",
    "Uncommitted",
    "UnreadablePlan",
    "UnsafeEdit",
    "UnusableState",
    "add_note",
    "add_task",
    "add_tasks",
    "add_to_backlog",
    "append_prose",
    "archive",
    "check_plan",
    "check_plans",
    "choose_agent",
    "claim_task",
    "close_iteration",
    "complete_task",
    "create_iteration",
    "create_major",
    "create_plan",
    "defer_task",
    "draft",
    "dry_run",
    "export",
    "find_task",
    "forecast",
    "get_backlog",
    "get_current_iteration",
    "get_iteration",
    "get_task",
    "import_tasks",
    "install_driver",
    "land_task",
    "list_iterations",
    "list_plans",
    "log",
    "merge_plans",
    "move_task",
    "next_task",
    "parse",
    "recover",
    "release_task",
    "remove_task",
    "reopen_task",
    "report",
    "run",
    "set_iteration_goal",
    "share",
    "show_current_iteration",
    "show_miniplan",
    "show_plan",
    "start_iteration",
    "take_snapshot",
    "undo",
    "uninstall_driver",
    "update_task",
    "write_board",
]
