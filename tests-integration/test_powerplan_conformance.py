"""The conformance run passes good drains, and its checker catches each kind of wrong one."""

from argparse import Namespace

import pytest

from benchmarks.powerplan_conformance import conform, fewest_rounds, judge, public_drains
from benchmarks.powerplan_rules import Rules

PHASES = """\
## Phase 1: Soil (COMPLETE)
- [x] T001 Dig
  - [x] Fetch the spade
## Phase 2: Seeds
- [ ] T002 [P] Sow beans in `beds/north.md`
- [ ] T003 [P] Sow peas in `beds/north.md`
- [ ] T004 [P] Sow kale in `beds/south.md`
- [ ] T005 Water
## Success criteria
- [ ] All is green
"""
WAVES = """\
- [ ] 1. Beans
  - [ ] 1.1 Sow
  - [ ]* 1.2 Count
- [ ] 2. Soil
  - [ ] 2.1 Dig
- [ ] 3. Look around

```json
{"waves": [{"id": 0, "tasks": ["2.1"]}, {"id": 1, "tasks": ["1.1", "1.2"]}]}
```
"""
STEPS = "### Task 1: Shed\n- [ ] Saw\n- [ ] Nail\n### Task 2: Paint\n- [ ] Stir\n"
WORDS = "- [ ] Sow ⛔ dig\n- [ ] Dig 🆔 dig\n- [ ] Rest\n- [ ] ~~Pond~~\n"


@pytest.mark.parametrize(
    ("text", "tasks", "rounds"), [(PHASES, 5, 4), (WAVES, 4, 3), (STEPS, 3, 3), (WORDS, 3, 2)]
)
def test_a_plan_is_drained_in_order_and_in_the_fewest_rounds(text, tasks, rounds):
    assert conform(text) == (tasks, [], [], [], [], [], rounds, rounds)


@pytest.mark.parametrize(
    ("text", "rounds", "fault", "lines"),
    [
        (PHASES, [[2, 7], [5], [6], [8]], "early", [7]),
        (PHASES, [[2], [5, 7], [6, 8]], "early", [8]),
        (WAVES, [[2], [5], [3, 6]], "early", [2]),
        (WORDS, [[1, 2, 3]], "early", [1]),
        (PHASES, [[2], [5, 6, 7], [8]], "file_twice", [6]),
        (STEPS, [[2], [None, 3], [5]], "other_agent", [3]),
        (PHASES, [[2], [5, 7], [6, 7]], "not_once", [7, 8]),
        (PHASES, [[2, 3, 10], [5, 7], [6], [8]], "not_work", [3, 10]),
    ],
)
def test_a_wrong_drain_is_caught(text, rounds, fault, lines):
    taken = [{worker: line for worker, line in enumerate(each) if line} for each in rounds]
    verdict = judge(Rules(text), taken)
    assert (getattr(verdict, fault), sum(map(len, verdict.faults))) == (lines, len(lines))
    assert not verdict.passes


def test_a_slow_drain_is_caught():
    verdict = judge(Rules(PHASES), [{"ada": line} for line in (2, 5, 6, 7, 8)])
    assert (any(verdict.faults), verdict.ratio, verdict.passes) == (False, 1.25, False)


def test_the_bound_counts_workers_and_files_phase_by_phase():
    assert fewest_rounds(Rules("## Phase 1\n" + "- [ ] a\n" * 4 + "## Phase 2\n" + "- [ ] b.py\n" * 3)) == 5


def test_the_run_reports_each_plan_of_a_folder(tmp_path, capsys):
    for kind, text in (("plans", PHASES), ("conventions", WAVES)):
        (tmp_path / kind).mkdir()
        (tmp_path / kind / f"{kind}.md").write_text(text, encoding="utf-8")
    assert public_drains(Namespace(data=tmp_path))
    assert "2 of 2 pass" in capsys.readouterr().out
