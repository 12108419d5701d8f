"""Random work and random git, against a model of what has happened to each task.

Each finish also writes a file, which travels with the tick through every merge, stash and revert. So the
model knows which tick a checkout has without asking powerplan.
"""

import random
import re
import sys
from collections import Counter
from dataclasses import dataclass, field

import powerplan
from harness.team_seats import BROKEN, CLOCK_DIFFERENCES, TOKEN, Seat, Team
from planwork_core.errors import PlanworkError
from powerplan import CheckFailed

_WAYS_ON = re.compile(r"claimed by|reopen_task|this copy is behind|^needs ")
_ITERATIONS = ("v0.1.0", "v0.2.0")
_START = "# Plan\n\n<!-- powerplan: any order -->\n\n### v0.1.0 — Now\n{}\n### v0.2.0 — Later\n{}"
_SETTLED = ("finished", "failed")
ESSENTIAL_MOVES = ("finish", "fail", "lapse", "undo", "killed", "move", "land", "revert", "move_plan")
"""Each is drawn more often until it has been made."""
_NEEDS = {4: 0, 7: 3}
_WEIGHTS = {
    "claim": 28,
    "finish": 24,
    "fail": 8,
    "release": 4,
    "reopen": 8,
    "untick": 4,
    "kill": 6,
    "lapse": 6,
    "undo": 8,
    "tick_again": 8,
    "land": 14,
    "move_plan": 4,
    "add": 6,
    "move": 4,
    "reword": 2,
    "reword_by_hand": 6,
    "remove": 2,
    "audit": 10,
    "commit": 6,
    "switch": 6,
    "stash": 6,
    "discard": 2,
    "rebase": 6,
    "catch_up": 8,
    "merge": 8,
    "squash": 6,
    "revert": 24,  # It seldom applies.
    "move_worktree": 2,
    "remove_worktree": 2,
    "pack_refs": 1,
}


class DoesNotApply(Exception):
    """Another move is drawn instead."""


def require(condition):
    if not condition:
        raise DoesNotApply
    return condition


@dataclass
class Task:
    token: str
    need: str | None = None
    is_leads: bool = True
    state: str = "open"
    """Or `claimed`, `finished`, `failed` or `removed`."""
    holder: Seat | None = field(default=None, repr=False)
    open_in: Seat | None = field(default=None, repr=False)
    """Where a tool has reopened it, if nothing has happened since."""
    attempts: int = 0
    """How often it has been finished or has failed."""
    is_tick_known: bool = False
    """It has had one tick, which was signed, and was reopened before that arrived."""
    was_restored: bool = False
    """A revert of a revert has brought its tick back, which counts as a second tick."""
    may_be_held: bool = False
    """Since it was reopened, a new commit has ticked it. That may have been new work."""
    may_be_open: bool = False
    """Since it was done again, a commit has taken back a tick. That may have been the latest."""

    @property
    def work(self):
        return f"{self.token}.{self.attempts}"


class Model:
    def __init__(self, root, seed, shared):
        self.rng = random.Random(seed)
        self.tasks = {}
        self.counts = Counter()
        lists = ["".join(f"- [ ] {self._new_task()}\n" for _ in range(5)) for _ in _ITERATIONS]
        self.team = Team(root, self.rng, _START.format(*lists), shared)
        self.lead = self.team.lead
        self.witnesses = set()
        """The seats that may know what their clone has not told the others."""

    def run(self, steps):
        """Gives how often each move was made."""
        try:
            while self.counts["steps"] < steps:
                self._step()
            for seat in self.team.seats:
                self.audit(seat)
        except (AssertionError, PlanworkError) as error:
            error.add_note("\n".join(self.team.log))
            raise
        return self.counts

    def _step(self):
        overdue = [move for move in ESSENTIAL_MOVES if not self.counts[move]]
        weights = [weight * (3 if move in overdue else 1) for move, weight in _WEIGHTS.items()]
        (move,) = self.rng.choices(list(_WEIGHTS), weights)
        self.team.now += self.rng.choice((0.2, 2, 10))
        self.team.log.append(move)
        try:
            getattr(self, move)(self.rng.choice(self.team.seats))
        except DoesNotApply:
            return
        self.counts.update(("steps", move))

    # What agents do.

    def claim(self, seat):
        self._spread_news()
        if row := seat.call("claim_task", version="all")["task"]:
            task = self._task_of(row)
            self._check_offer(seat, task)
            self._become(task, "claimed", seat)

    def finish(self, _):
        task = self._held()
        seat, way = task.holder, self.rng.choice(("tool", "tool", "tool", "unsigned", "hand", "offline"))
        if way == "hand" and seat.boxes()[task.token].state == "open":
            seat.call("next_task")
            seat.mark_by_hand(task.token, "x")
            seat.call("next_task")
            self.witnesses.add(seat)
        elif way == "offline" and self.team.shared:
            away = self.team.remote.rename(self.team.root / "away")
            seat.call("complete_task", task.token, force=True)
            away.rename(self.team.remote)
            self.witnesses.add(seat)
        else:
            seat.call("complete_task", task.token, force=True, signed=way != "unsigned")
        self._become(task, "finished", seat)
        task.is_tick_known = task.attempts == 1 and way == "tool"
        self._commit_or_lose(seat)

    def fail(self, _):
        task = self._held()
        seat = task.holder
        seat.call("release_task", task.token, failed=True, note="It broke")
        self._become(task, "failed")
        task.is_tick_known = task.attempts == 1
        self._commit_or_lose(seat)

    def _commit_or_lose(self, seat):
        """Once the mark is in no file, only the record can know of it."""
        way = self.rng.random()
        if way < 0.5:
            self.commit(seat)
        elif way < 0.8:
            self.discard(seat)
            self.audit(self.rng.choice(self.team.seats))

    def undo(self, _):
        """Of a finish or a failure that has just been made."""
        task = self._held()
        seat = task.holder
        require(seat.boxes()[task.token].state == "open")
        if self.rng.random() < 0.6:
            seat.call("complete_task", task.token, force=True)
        else:
            seat.call("release_task", task.token, failed=True)
        seat.call("undo")
        task.attempts, task.is_tick_known = task.attempts + 1, False
        self._reopened(task)
        task.open_in = seat
        self.audit(self.rng.choice(self.team.seats))

    def tick_again(self, _):
        """By hand, with no claim, where it was reopened. The next call comes from another checkout."""
        task = self.rng.choice(require([each for each in self.tasks.values() if each.open_in]))
        seat = task.open_in
        require(seat in self.team.seats and not task.may_be_held)
        require(
            all(
                (box := boxes.get(task.token)) and box.state == "open"
                for boxes in (seat.boxes(), seat.boxes("HEAD"))
            )
        )
        other = self.rng.choice(
            require([each for each in self.team.seats if each.clone == seat.clone and each is not seat])
        )
        require(not other.has_missed_a_move)
        self._spread_news(seat)
        seat.call("next_task")
        seat.mark_by_hand(task.token, "x")
        self._become(task, "finished", seat)
        if self.rng.random() < 0.5:
            self.commit(seat)
        other.call("next_task")
        self.witnesses.add(other)
        self.audit(other)

    def land(self, _):
        """If the check fails, nothing has happened."""
        task = self._held()
        seat, lead = task.holder, self.lead
        require(seat.clone == "lead" and seat is not lead and task.need is None)
        self.commit(lead)
        self.catch_up(seat)
        box = seat.boxes().get(task.token)
        require(box and box.state == "open" and not seat.git("rev-list", "HEAD..main"))
        work = seat.folder / f"{task.token}.{task.attempts + 1}"
        work.write_text(BROKEN if self.rng.random() < 0.3 else work.name)
        before = lead.boxes()
        try:
            seat.call("land_task", task.token, message="Work")
        except CheckFailed:
            assert lead.boxes() == before
            work.unlink()
            self.commit(seat)
        else:
            self._become(task, "finished", seat)
            task.is_tick_known = False
            assert self._has_tick(lead, task)
            self.team.push()
        self.audit(self.rng.choice(self.team.seats))

    def release(self, _):
        task = self._held()
        task.holder.call("release_task", task.token)
        self._become(task, "open")

    def reopen(self, seat):
        task = self._pick(seat, *_SETTLED)
        self._spread_news(seat)
        task.is_tick_known &= seat.boxes()[task.token].state == "open"
        seat.call("reopen_task", task.token, force=task.may_be_open, signed=self.rng.random() < 0.7)
        self._reopened(task)
        task.open_in = seat

    def untick(self, seat):
        task = self._pick(seat, "finished")
        require(self._has_tick(seat, task))
        self.commit(seat)
        self._spread_news(seat)
        seat.call("next_task")
        seat.mark_by_hand(task.token, " ")
        self._taken_back(task)
        if self.rng.random() < 0.5:
            self.commit(seat)
        seat.call("next_task")
        self.witnesses.add(seat)

    def kill(self, seat):
        """The call has happened or it has not, and everyone agrees on which."""
        operation = self.rng.choice(("claim_task", "complete_task", "reopen_task"))
        if operation == "claim_task":
            self._spread_news(seat)
            task = self._task_of(require(seat.call("next_task", version="all")["task"]))
            self._check_offer(seat, task)
        else:
            task = self._held() if operation == "complete_task" else self._pick(seat, *_SETTLED)
            seat = task.holder or seat
            self._spread_news(seat)
        nth = self.rng.randint(2, 12 if self.team.shared else 7)
        self.counts["killed"] += seat.call_and_kill(operation, nth, task=task.token, force=True)
        self.witnesses.add(seat)
        self._spread_news(seat)
        is_held = any(
            self._task_of(row) is task and row["state"] == "claimed"
            for row in seat.call("next_task", version="all")["waiting"]
        )
        if operation == "reopen_task":
            seat.call("reopen_task", task.token, force=True)  # As whoever got no answer would.
            task.is_tick_known = False
            self._reopened(task)
        elif operation == "claim_task" and is_held:
            self._become(task, "claimed", seat)
        elif operation == "complete_task" and not is_held:
            self._become(task, "finished", seat)
            task.is_tick_known = False

    def lapse(self, seat):
        """Of every claim, but for those of one agent, who goes on calling."""
        require(any(task.holder for task in self.tasks.values()))
        self._spread_news()
        for _ in range(5):
            seat.call("show_plan")
            seat.call("share", send=True)
            self.team.now += 20 * 60
        self._end_claims([each for each in self.team.seats if each is not seat])
        self.audit(self.rng.choice(self.team.seats))

    def add(self, seat):
        seat.call("add_task", self.rng.choice(_ITERATIONS), self._new_task(seat is self.lead))
        if seat is self.lead:
            self.commit(seat)

    def move(self, _):
        task = self._pick(self.lead, "open", "claimed", "finished")
        self.lead.call("move_task", task.token, self.rng.choice(_ITERATIONS), force=True)
        task.is_tick_known = False
        self.commit(self.lead)

    def reword(self, _):
        task = self._pick(self.lead, "open", "claimed", "finished")
        verb = self.rng.choice(("Rework", "Polish up", "Build and test"))
        self.lead.call("update_task", task.token, f"{verb} {task.token}", force=True)
        task.is_tick_known = False
        self.commit(self.lead)

    def reword_by_hand(self, _):
        """That gives a task with no id and no label a new id."""
        task, lead = self._held(), self.lead
        self.commit(lead)
        lead.call("next_task")
        words = f"Build {task.token}".encode()
        require(words in lead.plan.read_bytes())
        lead.plan.write_bytes(lead.plan.read_bytes().replace(words, words + b" too"))
        self.commit(lead)
        self._ask_in_a_new_worktree()
        self.audit(lead)
        self.witnesses.add(lead)

    def _ask_in_a_new_worktree(self):
        """It has seen no earlier plan, so only git's history can tell it what the lead has just done."""
        if not self.team.shared:
            self.audit(newcomer := self.team.worktree("dee"))
            self.lead.git("worktree", "remove", "--force", newcomer.folder)

    def remove(self, _):
        task = self._pick(self.lead, "open", "finished")
        require(task.is_leads and all(each.need != task.token for each in self.tasks.values()))
        self.lead.call("remove_task", task.token, force=True)
        self.commit(self.lead)
        self._become(task, "removed")

    # What git does.

    def commit(self, seat, subject="Work"):
        before = seat.boxes("HEAD")
        for token, box in seat.boxes().items():
            self._weigh_commit(self.tasks[token], before.get(token), box, subject)
        seat.commit(subject)
        if seat is self.lead:
            self.team.push()

    def _weigh_commit(self, task, old, new, subject):
        """The plan alone cannot tell an old tick or untick from a new one once a new commit carries it."""
        was = old.state if old else "open"
        if new.state != "open" and new.state != was and task.state != "finished":
            looks_typed = old and new == old._replace(state="finished")
            task.may_be_held |= bool(looks_typed) or subject == "Revert" or not task.is_tick_known
        elif new.state == "open" != was and task.attempts > 1 and task.state in _SETTLED:
            task.may_be_open |= subject == "Revert" or old.signer == new.signer

    def switch(self, seat):
        self.commit(seat)
        if seat is self.lead:
            seat.git("switch", "-q", "--detach", self.rng.choice(seat.git("rev-list", "-2", "main").split()))
            self.audit(self.rng.choice(self.team.seats))
            seat.git("switch", "-q", "main")
        elif self.rng.random() > 0.3 or seat.attempt("switch", "-q", "-").returncode:
            seat.git("switch", "-qc", self.team.new_name(seat.agent), self.team.trunk_for(seat))

    def stash(self, seat):
        if seat.stashes and self.rng.random() < 0.7:
            self.commit(seat)
            before = seat.boxes()
            if seat.attempt("stash", "apply", "-q", seat.stashes.pop()).returncode:
                self.discard(seat)
            for token, box in seat.boxes().items():  # It may look just like an edit by hand.
                if token in before and box.signer == before[token].signer:
                    self._weigh_commit(self.tasks[token], before[token], box, "Work")
                    self.tasks[token].may_be_held |= box.state == "finished" != before[token].state
        else:
            require(seat.git("status", "--porcelain"))
            seat.git("stash", "-qu")
            seat.stashes.append(seat.git("stash", "list", "-1", "--format=%H") or require(False))

    def discard(self, seat):
        seat.git("reset", "-q", "--hard")
        seat.git("clean", "-qfd")

    def rebase(self, seat):
        """It stops after the first commit, or at a conflict, and someone asks for work meanwhile."""
        require(seat is not self.lead)
        self.commit(seat)
        self._spread_news()
        mark = f"../stopped-{len(self.team.log)}"
        stop = f"test -e {mark} || ! touch {mark}"
        if seat.attempt("rebase", "-q", "--exec", stop, self.team.trunk_for(seat)).returncode:
            self.audit(self.rng.choice([each for each in self.team.seats if not each.has_conflict()]))
            if seat.attempt("rebase", "--continue").returncode:
                seat.git("rebase", "--abort")

    def catch_up(self, seat):
        require(seat is not self.lead)
        self.commit(seat)
        if seat.attempt("merge", "-q", "--no-edit", self.team.trunk_for(seat)).returncode:
            self.discard(seat)

    def merge(self, seat, *options):
        require(seat is not self.lead)
        self.commit(seat)
        self.commit(self.lead)
        self.lead.git("fetch", "-q", seat.folder, "HEAD")
        if self.lead.attempt("merge", "-q", "--no-edit", *options, "FETCH_HEAD").returncode:
            self.discard(self.lead)
        self.commit(self.lead) if options else self.team.push()

    def squash(self, seat):
        self.merge(seat, "--squash")

    def revert(self, _):
        """Of the trunk's commit that brought a task's work."""
        lead = self.lead
        task = self._pick(lead, "finished")
        require(self._has_tick(lead, task))
        self.commit(lead)
        commit = lead.git("log", "--first-parent", "-1", "--format=%H", "--", task.work)
        before, ticked = lead.boxes(), [each for each in self.tasks.values() if self._has_tick(lead, each)]
        is_clean = lead.attempt("revert", "-n", "-m1", commit).returncode == 0 and not lead.has_missed_a_move
        # The model cannot say what one means that moves the plan, adds or removes tasks, or ticks a held one.
        after = lead.boxes()
        held = [token for token in before if self.tasks[token].holder and before[token].state == "open"]
        if not is_clean or after.keys() != before.keys() or any(after[each].state != "open" for each in held):
            self.discard(lead)
            raise DoesNotApply
        if self.team.shared and any(not before[each.token].signer for each in ticked):
            # Only its commit's date tells an old unsigned tick from a new one, so outlast the clocks' error.
            self.team.now += max(CLOCK_DIFFERENCES.values())
        self.commit(lead, "Revert")
        if task.attempts == 1 and self.rng.random() < 0.4:
            for each in ticked:
                each.was_restored |= after[each.token].state == "open"
            self._revert_the_revert()
            return
        for token, box in after.items():
            each = self.tasks[token]
            is_failure = each.state == before[token].state == "failed"
            if box.state == "open" and (each in ticked or is_failure):
                self._taken_back(each)
        self._ask_in_a_new_worktree()
        self.witnesses.add(lead)

    def _revert_the_revert(self):
        """With or without a call in between."""
        lead = self.lead
        if self.rng.random() < 0.5:
            lead.call("next_task")
        self.team.now += 2
        lead.git("revert", "-n", "HEAD")
        self.commit(lead, "Revert")
        self.witnesses.add(lead)
        self.audit(self.rng.choice(self.team.seats))

    def move_plan(self, _):
        """All but one of the others merge the move soon."""
        lead, paths = self.lead, self.team.paths
        require(len(paths) < 3)
        self.commit(lead)
        lead.git("mv", lead.plan, f"moved-{len(paths)}.md")
        paths.append(f"moved-{len(paths)}.md")
        lead.commit("Move the plan")
        self.team.push()
        for seat in self.team.seats:
            powerplan.install_driver(seat.folder / paths[-1], [sys.executable, "-m"])
        self.audit(lead)
        for seat in self.rng.sample(self.team.seats[1:], 2):
            self.catch_up(seat)

    def move_worktree(self, seat):
        require(seat.clone == "lead" and seat is not self.lead)
        place = self.team.root / self.team.new_name("moved")
        self.lead.git("worktree", "move", seat.folder, place)
        seat.folder = place

    def remove_worktree(self, seat):
        require(seat.clone == "lead" and seat is not self.lead)
        branch = seat.git("branch", "--show-current")
        self.lead.git("worktree", "remove", "--force", seat.folder)
        if self.rng.random() < 0.5:
            self.lead.git("branch", "-qD", branch)
        self.team.seats[self.team.seats.index(seat)] = self.team.worktree(seat.agent)
        self.witnesses = self.witnesses - {seat} | {self.lead}
        self._end_claims([seat])

    def pack_refs(self, seat):
        seat.git("pack-refs", "--all")

    # What must hold.

    def audit(self, seat):
        """All that is open is offered and nothing else, and every other task's reason names a way on."""
        self._spread_news(seat)
        reply = seat.call("next_task", version="all")
        ready = [self._task_of(row) for row in reply["ready"]]
        reasons = {self._task_of(row).token: row["reason"] for row in reply["waiting"]}
        for task in ready:
            self._check_offer(seat, task)
        boxes = seat.boxes()
        for token, box in boxes.items():
            task, need = self.tasks[token], self.tasks.get(self.tasks[token].need)
            if token in reasons:
                assert _WAYS_ON.search(reasons[token]), f"{token} is stuck: {reasons[token]}"
            elif box.state != "finished":
                assert task in ready, f"{token} is open in {seat.agent}'s file, and no reply names it"
            is_free = need is None or (need.attempts == 1 and self._has_tick(seat, need))
            if task.state == "open" and is_free and not (task.may_be_held or seat.has_missed_a_move):
                assert task in ready, f"{task} is not offered to {seat.agent}: {reasons.get(token, box)}"
            self.counts["judged"] += 1
            self.counts["judged in doubt"] += task.may_be_held if task.state == "open" else task.may_be_open

    def _check_offer(self, seat, task):
        assert task.state == "open" or task.may_be_open, f"{seat.agent} is offered {task}"
        if need := self.tasks.get(task.need):
            is_here = seat.boxes()[need.token].state == "finished"
            assert is_here and (need.state == "finished" or need.may_be_held), f"{task} is ahead of {need}"

    def _spread_news(self, *listeners):
        """Between clones, news travels with the next exchange."""
        if self.team.shared:
            for seat in (each for each in self.team.seats if each in self.witnesses):
                seat.call("share", send=True)
                seat.call("next_task")
                seat.call("share", send=True)
            for seat in listeners:
                seat.call("share", send=True)
        self.witnesses.clear()

    def _become(self, task, state, seat=None):
        task.state, task.may_be_open, task.open_in = state, False, None
        task.holder = seat if state == "claimed" else None
        if state in _SETTLED:
            task.attempts, task.may_be_held = task.attempts + 1, False
        if state == "finished":
            (seat.folder / task.work).write_text(task.work)

    def _reopened(self, task):
        self._become(task, "open")
        task.may_be_held = False

    def _taken_back(self, task):
        """By hand or by a revert. That is clear of a first tick; a later one may pass for the first."""
        self._become(task, "open")
        task.is_tick_known, task.may_be_held = False, task.attempts > 1 or task.was_restored

    def _end_claims(self, seats):
        for task in self.tasks.values():
            if task.holder in seats:
                self._become(task, "open")

    def _new_task(self, is_leads=True):
        """Its text. Tasks are known by a chosen id, by a label, or by the hash of their words."""
        number = len(self.tasks)
        token, need = f"n{number:03}", _NEEDS.get(number)
        self.tasks[token] = Task(token, None if need is None else f"n{need:03}", is_leads)
        forms = (f"Build {token} [id: t{number}]", f"T{number:03} Build {token}", f"Build {token}")
        return forms[number % 3] + ("" if need is None else f" [needs: t{need}]")

    def _task_of(self, row):
        return self.tasks[TOKEN.search(row["text"])[0]]

    def _pick(self, seat, *states):
        tasks = (self.tasks[token] for token in seat.boxes())
        return self.rng.choice(require([task for task in tasks if task.state in states]))

    def _held(self):
        """A claimed task that is in its holder's file."""
        held = (task for task in self.tasks.values() if task.holder)
        return self.rng.choice(require([task for task in held if task.token in task.holder.boxes()]))

    def _has_tick(self, seat, task):
        """That of its latest finish."""
        box = seat.boxes().get(task.token)
        return bool(box) and task.state == box.state == "finished" and (seat.folder / task.work).exists()
