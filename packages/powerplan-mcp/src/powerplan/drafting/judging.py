"""What is wrong with a draft, in words for its agent."""

from __future__ import annotations

import re

from planwork_core.errors import PlanworkError
from powerplan.drafting.additions import add_to, require_same_roles, require_same_tasks
from powerplan.edits.draft import Draft
from powerplan.edits.guards import guard_links
from powerplan.plan.issue import Issue
from powerplan.plan.issues import find_issues
from powerplan.plan.model import Plan
from powerplan.plan.no_work import why_no_work
from powerplan.plan.order.boxes import PLACEHOLDER
from powerplan.storage.plan_file import PlanFile
from powerplan.storage.record.from_edits import guard_claims


def faults_of(file: PlanFile, drafted: Plan, before: Plan, *, loosen: bool) -> list[str]:
    """Those that the plan had already are not the agent's."""
    known = set(map(_without_lines, find_issues(before)))
    issues = [each for each in find_issues(drafted) if _without_lines(each) not in known]
    faults = [f"Line {each['line']}: {each['message']} {each['fix']}" for each in issues]
    if not loosen and (_count_tasks(drafted) <= _count_tasks(before) or why_no_work(drafted)):
        faults.append('It has no new task for an agent, which is a line such as "- [ ] Add a cache".')
    try:
        draft = Draft(before)
        add_to(draft, drafted, new_lines=not loosen)
        outcome = draft.finish()
        require_same_tasks(outcome)
        require_same_roles(outcome)
        guard_claims(file.claims(), file.clock(), outcome, file.agent)
        if not issues:  # It would only repeat them.
            guard_links(outcome)
    except PlanworkError as refusal:
        faults.insert(0, str(refusal))
    return faults


def _without_lines(issue: Issue) -> str:
    return re.sub(r"\blines? [0-9]+", "", issue["message"])


def _count_tasks(plan: Plan) -> int:
    return sum(task.words != PLACEHOLDER for task in plan.tasks)
