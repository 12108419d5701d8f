"""What the parts of one run share."""

from __future__ import annotations

from powerplan.runner.blame import Blame
from powerplan.runner.bookkeeping import Books
from powerplan.runner.following import FollowedPlan, Moment
from powerplan.runner.jobs import Jobs
from powerplan.runner.options import RunOptions
from powerplan.runner.person import Person
from powerplan.runner.reporting import Reporter
from powerplan.runner.stack import Stack
from powerplan.runner.start import Opening


class RunParts:
    def __init__(self, opening: Opening, options: RunOptions, reporter: Reporter) -> None:
        self.options = options
        self.reporter = reporter
        self.trunk = opening.trunk
        self.project = opening.trunk.project
        self.plan = FollowedPlan(self.trunk, opening.branch, options.version)
        self.stack = Stack(self.trunk)
        self.blame = Blame(self.plan, options.attempts)
        self.books = Books(self.trunk, self.plan, reporter, self.blame)
        self.person = Person(self.books, self.plan)
        self.jobs = Jobs()

    def look(self) -> Moment:
        return self.plan.look(self.stack.base.commit)
