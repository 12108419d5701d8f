"""What must hold for any plan. Set POWERPLAN_EXAMPLES to fuzz for longer."""

import os
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import powerplan
from plan_testing import PLAN_LINES, oracle_task_lines, plan_file, plans, snapshot, text_of
from powerplan.errors import UnsafeEdit
from powerplan.markdown import blocks, incremental
from powerplan.markdown.markers import read_markers
from powerplan.markdown.task_line import TaskLine
from powerplan.plan.issues import find_issues

seeded = settings(
    max_examples=int(os.environ.get("POWERPLAN_EXAMPLES", "100")),
    derandomize="TEST_SEED" not in os.environ,
    deadline=None,
    database=None,
)
PIN = re.compile(r" \[id: \w+\]")


@contextmanager
def saved(text):
    """No test here cuts the power, so none waits for the disk."""
    with tempfile.TemporaryDirectory() as folder, mock.patch("os.fsync", lambda descriptor: None):
        yield plan_file(Path(folder), text)


def a_task(data, plan):
    tasks = plan.read().tasks
    assume(tasks)
    return data.draw(st.sampled_from(tasks))


def content_lines(text):
    """Without what an edit may add to keep ids and structure: id markers and blank lines."""
    return [PIN.sub("", line) for line in text.removeprefix("\ufeff").splitlines() if line.strip("> ")]


@seeded
@given(plans())
def test_tasks_are_those_that_another_parser_finds(text):
    plan = powerplan.parse(text.encode())
    assert [task.line for task in plan.tasks] == oracle_task_lines(text)
    assert len(set(plan.ids)) == len(plan.ids)


@seeded
@given(plans(60), st.data())
def test_reading_only_the_changes_gives_the_same_as_reading_afresh(text, data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_LONG_BLOCK", data.draw(st.sampled_from([40, 16_000])))
        plan = powerplan.parse(text.encode())
        patch.setattr(incremental, "_SMALL_WINDOW", data.draw(st.integers(1, 100)))
        for _ in range(4):
            start = data.draw(st.integers(0, len(text)))
            inserted = data.draw(
                st.one_of(PLAN_LINES.map("\n{}\n".format), st.text("-#`> \n=x[]", max_size=4))
            )
            inserted = data.draw(st.sampled_from([inserted, inserted, text[start // 2 :]]))
            text = text[:start] + inserted + text[start + data.draw(st.integers(0, 30)) :]
            plan = powerplan.parse(text.encode(), plan)
            assert snapshot(plan) == snapshot(powerplan.parse(text.encode()))


@seeded
@given(st.text(alphabet="-*+1.)[]x ~>#`<!=|:\t\n\r\x0c\u00a0\u2028év0", max_size=60))
def test_any_text_is_read_and_checked(text):
    plan = powerplan.parse(text.encode())
    assert plan.framing.around(plan.source) == text.encode()
    assert all(issue["line"] >= 1 for issue in find_issues(plan))
    for task in plan.entries:
        assert str(plan.first_line(task)).encode() == plan.source.splitlines()[task.line - 1]


@seeded
@given(
    st.lists(st.sampled_from([*"[]: a,1", "[id: ", "[needs:", " [cost: 2]", " [Agent: b]", "\t"])).map(
        "".join
    )
)
def test_changing_one_marker_leaves_the_words_and_the_other_markers(text):
    line = TaskLine.read(f"- [ ] Do {text}")
    assert str(line) == f"- [ ] Do {text}"
    changed = TaskLine.read(str(line.with_markers({"value": "7"})))
    assert changed.words == line.words
    assert read_markers(changed.markers) == read_markers(line.markers)._replace(value=7)


@seeded
@given(plans(), st.data())
def test_a_tick_changes_one_byte_and_no_id(text, data):
    with saved(text) as plan:
        task, before = a_task(data, plan), plan.read()
        powerplan.complete_task(plan, task.id)
        after = plan.read()
        assert sum(a != b for a, b in zip(before.data, after.data, strict=True)) == (not task.done)
        assert after.ids == before.ids
        assert after.by_id[task.id].done


@seeded
@given(plans(), st.data())
def test_removing_a_task_takes_its_lines_and_leaves_every_other_line_and_id(text, data):
    with saved(text) as plan:
        task, before = a_task(data, plan), plan.read()
        powerplan.remove_task(plan, task.id)
        rest = before.source[: before.line_start(task.bullet)] + before.source[task.end :]
        assert content_lines(text_of(plan)) == content_lines(rest.decode())
        gone = {task, *before.nested_in(task)}
        assert [each.id for each in plan.read().tasks] == [
            each.id for each in before.tasks if each not in gone
        ]


@seeded
@given(plans(), st.sampled_from(["twin", "T01 label", "new"]), st.data())
def test_adding_a_task_adds_one_line_in_the_files_own_style(text, words, data):
    with saved(text) as plan:
        section, before = a_task(data, plan).section, plan.read()
        (row,) = powerplan.add_task(plan, section.id, words)["tasks"]
        after = plan.read()
        added = after.by_id[row["id"]]
        assert (added.words, added.section.id, added.position) == (words, section.id, section.stop)
        rest = after.source[: after.line_start(added.bullet)] + after.source[added.end :]
        assert content_lines(rest.decode()) == content_lines(text)
        assert [id for id in after.ids if id != added.id] == before.ids
        assert after.framing == before.framing
        assert len(set(re.findall(b"\r\n|\r|\n", after.data))) == 1


def any_edit(data, plan):
    task, other = a_task(data, plan), a_task(data, plan)
    section = other.section.id
    edits = [
        lambda: powerplan.complete_task(plan, task.id),
        lambda: powerplan.update_task(plan, task.id, "twin"),
        lambda: powerplan.remove_task(plan, task.id),
        lambda: powerplan.defer_task(plan, task.id),
        lambda: powerplan.move_task(plan, task.id, section),
        lambda: powerplan.move_task(plan, task.id, before=other.id),
        lambda: powerplan.add_task(plan, section, f"twin [needs: {task.id}]"),
        lambda: powerplan.add_to_backlog(plan, "later"),
        lambda: powerplan.release_task(plan, task.id, note="hard"),
        lambda: powerplan.create_iteration(plan, "v0.1.7", "New", goal="more"),
        lambda: powerplan.set_iteration_goal(plan, section, "aim"),
        lambda: powerplan.start_iteration(plan, section),
        lambda: powerplan.close_iteration(plan, section, force=True, stamp="today"),
        lambda: powerplan.append_prose(plan, "Some words."),
    ]
    return data.draw(st.sampled_from(edits))


@seeded
@given(plans(), st.data())
def test_undo_restores_every_byte_after_any_run_of_edits(text, data):
    with saved(text) as plan:
        versions = [text]
        for _ in range(3):
            try:
                any_edit(data, plan)()
            except powerplan.PlanworkError:
                assert text_of(plan) == versions[-1]
            assert snapshot(plan.read()) == snapshot(powerplan.parse(plan.path.read_bytes()))
            if text_of(plan) != versions[-1]:
                versions.append(text_of(plan))
        for version in reversed(versions[:-1]):
            powerplan.undo(plan)
            assert text_of(plan) == version


@seeded
@given(plans(), st.data())
def test_a_moved_task_and_all_others_keep_their_ids(text, data):
    with saved(text) as plan:
        task, other, before = a_task(data, plan), a_task(data, plan), plan.read()
        assume(not task.bullet <= other.bullet < task.end)
        try:
            powerplan.move_task(plan, task.id, after=other.id)
        except UnsafeEdit:
            assert text_of(plan) == text
        assert {each.id: each.words for each in plan.read().tasks} == {
            each.id: each.words for each in before.tasks
        }
