"""Three seeded writers who use old reads, in every set-up: no line goes unnamed, and none is doubled."""

import os
import random
import re
from collections import Counter

import pytest

import taskman
from harness.agent_files import at_origin, clones, read, share, write
from planwork_core.hooks import HookEvent
from taskman import hook
from taskman.errors import Conflict, StaleOverwrite

START = "# Notes\n\n## Never\n- push by force\n\n## Safe\n- make lint\n"
PATTERNS = (
    "- Do not upgrade {}, it breaks the build",
    "- [ ] test {}",
    "- {} ist auf CI instabil",
    "- {}不可用。",
    "- {} stands at step 0 now",
)
FIRST_SEED = int(os.environ.get("TEST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("STALE_MODEL_SEEDS", 1)))
STEPS = 30
KEY = re.compile(r"p\d+q")


def headings(text):
    """For each line's key, the headings that it stands under, once for each time that it is there."""
    found, heading = {}, ""
    for line in text.splitlines():
        heading = line if line.startswith("## ") else heading
        for key in KEY.findall(line):
            found.setdefault(key, []).append(heading)
    return found


class Team:
    def __init__(self, seed, monkeypatch):
        self.chance, self.monkeypatch = random.Random(seed), monkeypatch
        self.written, self.named, self.meant = {}, set(), set()


class Writer:
    def __init__(self, team, root, number, has_name, has_hooks):
        self.team, self.chance, self.session, self.has_hooks = team, team.chance, f"s{number}", has_hooks
        self.store = taskman.Store(root, f"agent-{number}" if has_name else None)
        self.memory = START

    def look(self, key):
        self.memory = read(self.store)

    def add(self, key):
        lines, heading = self.memory.splitlines(), self.chance.choice(["## Never", "## Safe"])
        end = lines.index("## Safe") - 1 if heading == "## Never" else len(lines)
        at, line = self.chance.choice([end, end, lines.index(heading) + 1]), self.chance.choice(PATTERNS)
        lines[at:at] = [
            line.format(key),
            *self.chance.choice([[], ["  Tests: passing"], ["- all tests pass"]]),
        ]
        self.team.written[key] = heading
        self.save("\n".join([*lines, ""]))

    def tick(self, key):
        self.save(self.memory.replace("[ ]", "[x]", 1))

    def remember(self, key):
        taskman.remember(self.store, self.chance.choice(PATTERNS).format(key), "STATUS.md", "Safe")
        self.team.written[key] = "## Safe"

    def reword(self, key):
        self.sync()
        if lines := re.findall(r"(?m)^.*at step \d+ now$", read(self.store)):
            old = self.chance.choice(lines)
            self.save(read(self.store).replace(old, re.sub(r"step \d+", f"step {key[1:-1]}", old)))
            self.sync(answer="meant")

    def remove(self, key):
        self.sync()
        if lines := re.findall(r"(?m)^- Do not upgrade.*$", read(self.store)):
            old = self.chance.choice(lines)
            taskman.remember(self.store, "", "STATUS.md", replaces=old)
            self.team.meant.update(KEY.findall(old))
            self.sync()

    def save(self, text):
        """Without hooks, a write that another overwrites before anyone records it leaves no trace."""
        self.memory = text
        write(self.store, text)
        if self.has_hooks:
            self.team.monkeypatch.setenv("PLANWORK_AGENT", self.store.agent or "")
            hook.handle(HookEvent("PostToolUse", self.store.root, {"file_path": "STATUS.md"}, self.session))
        elif self.chance.random() < 0.5:
            taskman.snapshot(self.store)
        else:
            taskman.describe(self.store, "step")

    def sync(self, key=None, answer="keep"):
        stale = None
        for _ in range(4):
            try:
                synced = taskman.sync(self.store, "step", stale)
            except StaleOverwrite:
                stale = answer
            except Conflict:
                self.resolve()
                stale, answer = None, "meant"
            else:
                self.team.named.update(KEY.findall(str(synced.removed)))
                return
        pytest.fail("the sync does not come to an end")

    def resolve(self):
        """Keep both sides, and of two versions of a line the first."""
        lines = re.sub(r"(?m)^[<=>]{7}.*\n", "", read(self.store)).splitlines(keepends=True)
        firsts = {}
        for at, line in enumerate(lines):
            firsts.setdefault("".join(KEY.findall(line)) or at, line)
        self.save("".join(firsts.values()))


@pytest.mark.model
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("has_hooks", [False, True], ids=["no hooks", "hooks"])
@pytest.mark.parametrize("has_names", [False, True], ids=["no names", "names"])
@pytest.mark.parametrize("folders", [1, 3])
def test_no_line_is_lost_unnamed_or_doubled(tmp_path, monkeypatch, folders, has_names, has_hooks, seed):
    stores = clones(tmp_path, folders)
    share(stores, START)
    team = Team(f"{seed} {folders} {has_names} {has_hooks}", monkeypatch)
    writers = [
        Writer(team, stores[number % folders].root, number, has_names, has_hooks) for number in range(3)
    ]
    moves = Counter(look=3, add=6, tick=1, remember=1, reword=1, remove=1, sync=4)
    for step in range(STEPS):
        getattr(team.chance.choice(writers), team.chance.choice(list(moves.elements())))(f"p{step}q")
    for writer in writers * 2:
        writer.sync()
    final = headings(at_origin(stores[0]))
    lost = team.written.keys() - final.keys()
    assert final == {key: [team.written[key]] for key in final}, "doubled, or under another heading"
    assert lost <= team.named
    if has_names or has_hooks or folders > 1:
        assert lost <= team.meant, "writers who can be told apart lose nothing"
