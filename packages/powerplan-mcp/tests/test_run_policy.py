"""A run's policy against a simulated clock, with no process and no git."""

import heapq
from collections import Counter
from dataclasses import replace
from itertools import count
from math import ceil, log2

from hypothesis import given, settings
from hypothesis import strategies as st

from powerplan.landing.queue import Candidate
from powerplan.runner.policy.brakes import Brakes
from powerplan.runner.policy.checking import Checking
from powerplan.runner.policy.stages import consequence, next_in_line, with_their_needs

ATTEMPTS = 2


class Simulation:
    """A tree is the set of the versions in it. `faults[task]` of a task's first versions are broken."""

    def __init__(self, needs, faults, seconds, *, agents, checks, ahead, check_seconds, breaks_at=None):
        self.needs, self.faults, self.seconds = needs, faults, seconds
        self.agents, self.slots, self.ahead = agents, checks, ahead
        self.check_seconds, self.breaks_at = check_seconds, breaks_at
        self.checking = Checking()
        self.now, self.agenda, self.serial = 0, [], count()
        self.candidates, self.landed, self.failed = {}, [], set()
        self.sessions, self.blames, self.checks = Counter(), Counter(), 0
        self.has_begun = self.is_red = False

    def run(self):
        self.advance()
        while self.agenda:
            self.now, _, step = heapq.heappop(self.agenda)
            step()
            self.advance()
            assert next(self.serial) < 10_000, "It does not end."
        return self

    def later(self, seconds, step):
        heapq.heappush(self.agenda, (self.now + seconds, next(self.serial), step))

    def at(self, stage):
        return sorted(
            (each for each in self.candidates.values() if each.stage == stage), key=lambda c: c.since
        )

    def move(self, candidate, stage):
        self.candidates[candidate.name] = replace(candidate, stage=stage, since=next(self.serial))

    def stack(self):
        waiting, met, stack = self.at("queued"), set(self.landed), []
        while candidate := next_in_line(waiting, met):
            waiting.remove(candidate)
            met.add(candidate.name)
            stack.append(candidate)
        return stack

    def tree(self, prefix):
        return frozenset(
            (task, self.sessions[task]) for task in (*self.landed, *(each.name for each in prefix))
        )

    def passes(self, tree):
        is_broken = self.breaks_at is not None and self.now >= self.breaks_at
        return not is_broken and all(version > self.faults[task] for task, version in tree)

    def advance(self):
        while True:
            stack = self.stack()
            trees = [self.tree(stack[:length]) for length in range(len(stack) + 1)]
            decision = self.checking.decide(trees, wants_trunk=not self.has_begun)
            self.has_begun |= trees[0] in self.checking.passed
            self.is_red = decision.is_red
            self.checking.running -= set(decision.pointless)
            if decision.land:
                self.land(stack[: decision.land], trees[decision.land])
            elif decision.blame:
                self.blame(stack[decision.blame - 1], trees[decision.blame - 1])
            elif decision.check is not None and len(self.checking.running) < self.slots:
                self.check(trees[decision.check], decision.check)
            elif self.is_red or not self.has_begun or not self.start_agent(stack):
                return

    def land(self, prefix, tree):
        assert tree in self.checking.passed
        for candidate in prefix:
            assert self.sessions[candidate.name] > self.faults[candidate.name]
            assert set(self.needs[candidate.name]) <= set(self.landed)
            self.landed.append(candidate.name)
            del self.candidates[candidate.name]

    def blame(self, candidate, below):
        left = ATTEMPTS - self.blames[candidate.name]
        if self.checking.may_blame(candidate.name, below, is_last_chance=left <= 1):
            stage, counts, is_last = consequence(candidate, "check", attempts_left=left)
            self.blames[candidate.name] += counts
            self.failed |= {candidate.name} if is_last else set()
            self.move(candidate, "abandoned" if is_last else stage)

    def check(self, tree, length):
        has_passed = self.passes(tree)
        self.checks += 1
        self.checking.running.add(tree)

        def end():
            if tree in self.checking.running:
                self.checking.record(tree, has_passed=has_passed, length=length)

        self.later(self.check_seconds, end)

    def start_agent(self, stack):
        met = {*self.landed, *(each.name for each in stack)}
        new = (
            Candidate(task, [task], [task], "", "", needs=[each.name for each in beneath])
            for task, needs in self.needs.items()
            if not self.sessions[task] and met.issuperset(needs)
            if len(beneath := with_their_needs(needs, stack)) <= self.ahead
        )
        candidate = next_in_line(self.at("repair"), met) or next(new, None)
        if candidate is None or len(self.at("working")) >= self.agents:
            return False
        self.sessions[candidate.name] += 1
        self.move(candidate, "working")
        self.later(self.seconds[candidate.name], lambda: self.move(candidate, "queued"))
        return True


@st.composite
def simulations(draw, faults=(0, 0, 0, 1, 2), **fixed):
    tasks = [f"t{n}" for n in range(draw(st.integers(1, 24)))]
    needs = {
        task: draw(st.lists(st.sampled_from(tasks[:n]), max_size=2)) if n else []
        for n, task in enumerate(tasks)
    }
    options = {
        "agents": draw(st.integers(1, 8)),
        "checks": draw(st.integers(1, 3)),
        "ahead": draw(st.integers(0, 5)),
        "check_seconds": draw(st.integers(0, 30)),
    }
    fault_counts = {task: draw(st.sampled_from(faults)) for task in tasks}
    seconds = {task: draw(st.integers(1, 9)) for task in tasks}
    return Simulation(needs, fault_counts, seconds, **(options | fixed))


@settings(max_examples=300)
@given(simulations())
def test_every_run_ends_with_all_landed_that_can_be_and_only_faults_blamed(simulation):
    simulation.run()
    doable = []
    for task, needs in simulation.needs.items():
        if simulation.faults[task] < ATTEMPTS and set(needs) <= set(doable):
            doable.append(task)
    assert sorted(simulation.landed) == sorted(doable)
    for task, sessions in simulation.sessions.items():
        assert simulation.blames[task] <= simulation.faults[task]
        assert sessions <= simulation.faults[task] + 1


@settings(max_examples=300)
@given(simulations(checks=1))
def test_a_failure_costs_a_bounded_number_of_checks(simulation):
    simulation.run()
    tasks = len(simulation.needs)
    for_each_failure = ceil(log2(tasks)) + 3
    assert simulation.checks <= 1 + len(simulation.landed) + for_each_failure * simulation.blames.total()


@settings(max_examples=200)
@given(st.integers(0, 60).flatmap(lambda time: simulations(faults=(0,), breaks_at=time)))
def test_a_check_that_breaks_marks_no_task_as_failed(simulation):
    simulation.run()
    assert simulation.failed == set()
    assert simulation.is_red or len(simulation.landed) == len(simulation.needs)


def test_agents_do_not_wait_for_checks_in_a_chain():
    tasks = [f"t{n}" for n in range(16)]
    needs = {task: tasks[n - 1 : n] for n, task in enumerate(tasks)}
    options = {"agents": 1, "checks": 1, "ahead": 4, "check_seconds": 2}
    simulation = Simulation(needs, dict.fromkeys(tasks, 0), dict.fromkeys(tasks, 2), **options).run()
    assert simulation.now == 2 + 16 * 2 + 2


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0, 1)), max_size=30))
def test_sessions_are_never_promised_more_than_the_money_that_is_left(steps):
    brakes = Brakes(max_cost=10)
    for agent, part in steps:
        if agent in brakes.shares:
            brakes.spend(agent, brakes.shares[agent] * part)
        elif brakes.allow(0):
            assert brakes.share(agent, 4 - len(brakes.shares)) > 0
        assert brakes.spent + sum(brakes.shares.values()) <= 10 + 1e-9


def test_backing_off_from_a_limit_ends_after_six_hours():
    brakes, now = Brakes(), 0
    while brakes.allow(now):
        brakes.pause(now, None)
        assert not brakes.allow(now + 1)
        now = brakes.paused_until
    assert 6 * 3600 < now <= 6.5 * 3600
