"""Seeded teams of agents that write whole files from old reads, against the rule itself."""

import os
import random
import re

import pytest

import taskman
from harness.agent_files import at_origin, clones, read, share, sync_all, write
from taskman.errors import Conflict, StaleOverwrite

START = "# Notes\n\n## Never\n- push by force\n\n## Safe\n- make lint\n"
PATTERNS = (
    "- Do not upgrade {}, it breaks the build",
    "- [ ] test {}",
    "- {} ist auf CI instabil",
    "- {}不可用。",
)
SEEDS = range(int(os.environ.get("STALE_MODEL_SEEDS", 2)))


def sections(text):
    """Each line, whether ticked or not, with the heading of its section."""
    placed, heading = [], ""
    for line in text.replace("[x]", "[ ]").splitlines():
        heading = line if line.startswith("## ") else heading
        placed.append((heading, line))
    return placed


class Agent:
    def __init__(self, root, name):
        self.store, self.memory, self.shown = taskman.Store(root, name), START, set()

    def edit(self, chance, name):
        """Gives the new line and its section, or nothing after a tick."""
        lines = self.memory.splitlines()
        boxes = [at for at, line in enumerate(lines) if "[ ]" in line]
        line = chance.choice(PATTERNS).format(name)
        heading = chance.choice(["## Never", "## Safe"])
        is_tick = boxes and chance.random() < 0.25
        if is_tick:
            at = chance.choice(boxes)
            lines[at] = lines[at].replace("[ ]", "[x]")
        else:
            end = lines.index("## Safe") - 1 if heading == "## Never" else len(lines)
            block = chance.choice([[line], [line, "  Tests: passing"], [line, "- all tests pass"]])
            at = chance.choice([end, end, lines.index(heading) + 1])
            lines[at:at] = block
        self.memory = "\n".join([*lines, ""])
        write(self.store, self.memory)
        return set() if is_tick else {(heading, line)}

    def sync(self):
        """Gives the lines that the reply names as removed."""
        synced = stale = None
        while not synced:
            try:
                synced = taskman.sync(self.store, "step", stale)
            except StaleOverwrite:
                assert not stale
                stale = "keep"
            except Conflict:
                self.memory = re.sub(r"(?m)^[<=>]{7}.*\n", "", read(self.store))
                write(self.store, self.memory)
        removed = {
            line for each in synced.removed for _, line in sections("\n".join(x[1:] for x in each.lines))
        }
        self.shown |= {
            line for each in synced.kept for _, line in sections("\n".join(x[1:] for x in each.lines))
        }
        return removed


@pytest.mark.parametrize("seed", SEEDS)
def test_a_line_leaves_the_origin_only_after_being_shown_and_is_then_named(tmp_path, seed):
    stores, chance = clones(tmp_path, 3), random.Random(seed)
    share(stores, START)
    agents = [Agent(stores[number % 3].root, f"agent-{number}") for number in range(4)]
    written, named = set(), set()
    for step in range(40):
        agent = chance.choice(agents)
        if chance.random() < 0.4:
            agent.memory = read(agent.store)
        if chance.random() < 0.7:
            written |= agent.edit(chance, f"p{step}q")
        before, shown = (
            {line for _, line in written.intersection(sections(at_origin(agent.store)))},
            set(agent.shown),
        )
        removed = agent.sync()
        left = before - {line for _, line in sections(at_origin(agent.store))}
        assert left <= removed & shown, f"step {step}"
        named |= left
    sync_all(*stores)
    final = sections(at_origin(stores[0]))
    assert {each for each in written if each[1] not in named} <= set(final)
    assert all(heading == dict(map(reversed, written)).get(line, heading) for heading, line in final)
