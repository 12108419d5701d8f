"""The call that a model would guess works, or its refusal names the one that does."""

import sys

import pytest

import powerplan
from harness.programs import run
from harness.stdio import StdioClient

PLAN = (
    "### v0.1.0 — First\n- [x] Old\n\n"
    "### v0.2.0 — Second\n- [ ] Cards [id: cards]\n- [ ] Receipts [id: receipts]\n\n"
    "### v0.3.0 — Third\n- [ ] Later\n"
)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "PLAN.md").write_bytes(PLAN.encode())
    return tmp_path / "PLAN.md"


@pytest.fixture
def ada(path):
    return powerplan.PlanFile(path, agent="ada")


@pytest.fixture
def new(tmp_path):
    plan = powerplan.PlanFile(tmp_path / "PLAN.md")
    powerplan.create_plan(plan, "Shop")
    return plan


def text_of(plan):
    return plan.path.read_text("utf-8")


def test_every_view_says_who_holds_what_whoever_asks(ada, path):
    powerplan.claim_task(ada, "cards")
    anybody = powerplan.PlanFile(path)
    assert powerplan.show_miniplan(anybody).endswith("\nClaimed by ada: Cards (cards)\n")
    assert [row.get("holder") for row in powerplan.get_iteration(anybody)["tasks"]] == ["ada", None]
    assert powerplan.find_task(anybody, "cards")["matches"][0]["holder"] == "ada"


def test_a_signed_task_does_not_look_taken(ada):
    assert "claimed" not in powerplan.show_miniplan(ada)
    powerplan.add_task(ada, text="Refunds")
    assert "\nNo task is claimed. [agent:] only says" in powerplan.show_miniplan(ada)
    powerplan.claim_task(ada, "cards")
    assert "(cards)\nNo other task is claimed." in powerplan.show_miniplan(ada)


def test_the_first_real_task_replaces_the_placeholder(new):
    (added,) = powerplan.add_task(new, text="Cards")["tasks"]
    assert added["index"] == 1
    assert text_of(new).endswith("**Goal:** Get the project going\n- [ ] Cards\n")
    powerplan.complete_task(new, "Cards")
    assert powerplan.get_iteration(new)["is_complete"]


def test_so_does_one_in_another_iteration_which_is_then_the_current_one(new):
    powerplan.create_iteration(new, "v0.2.0", "Pay")
    assert [row["index"] for row in powerplan.add_tasks(new, "v0.2.0", ["Cards", "Cash"])["tasks"]] == [1, 2]
    assert "Break the goal" not in text_of(new)
    assert powerplan.get_iteration(new)["version"] == "v0.2.0"


def test_a_promoted_item_replaces_the_placeholder_and_undo_brings_it_back(new):
    powerplan.add_to_backlog(new, "Cards")
    before = text_of(new)
    powerplan.move_task(new, "Cards", "current")
    assert "Break the goal" not in text_of(new)
    powerplan.undo(new)
    assert text_of(new) == before


@pytest.mark.parametrize(
    "take_up",
    [
        lambda plan: powerplan.add_note(plan, "Break the goal", "Ask sales first"),
        lambda plan: powerplan.complete_task(plan, "Break the goal"),
    ],
)
def test_a_placeholder_that_was_worked_on_stays(new, take_up):
    take_up(new)
    powerplan.add_tasks(new, tasks=["Cards"])
    assert "Break the goal" in text_of(new)


def test_a_first_task_is_recovered_after_a_write_that_also_replaced_the_placeholder(new):
    older_read = text_of(new)
    powerplan.add_task(new, text="Cards")
    new.path.write_text(older_read.replace("Break the goal into tasks", "Typed by hand"), "utf-8")
    assert powerplan.recover(new)["changes"] == ["add_task (Cards)"]
    assert {row["text"] for row in powerplan.get_iteration(new)["tasks"]} == {"Cards", "Typed by hand"}


def test_two_branches_first_tasks_merge(new):
    base = new.path.read_bytes()
    sides = [base.replace(b"Break the goal into tasks", words) for words in (b"Cards", b"Cash")]
    merged = powerplan.merge_plans(base, *sides)
    assert merged.conflicts == 0
    assert {task.words for task in powerplan.parse(merged.data).tasks} == {"Cards", "Cash"}


def test_a_placeholder_does_not_keep_its_iteration_from_closing(new):
    new.path.write_text(text_of(new) + "- [x] Typed by hand\n", "utf-8")
    powerplan.close_iteration(new, "current")
    assert "(COMPLETE)" in text_of(new)


@pytest.mark.parametrize(
    ("heading", "title", "renamed"),
    [
        ("v0.1.0 — Old (current) (ACTIVE)", "New", "v0.1.0 — New (current) (ACTIVE)"),
        ("v0.1.0: Old", "v0.1.0 — New", "v0.1.0: New"),
        ("v0.1.0", "New", "v0.1.0: New"),
        ("Phase 1: Old [needs: none]", "New", "Phase 1: New [needs: none]"),
        ("Phase 1", "Phase 1: New", "Phase 1: New"),
        ("**Phase 1 - Old**", "New", "**Phase 1 - New**"),
        ("1. Old (in progress)", "10 new things", "1. 10 new things (in progress)"),
        ("Old", "New", "New"),
    ],
)
def test_a_renamed_iteration_keeps_its_number_and_its_tasks_their_ids_and_claims(
    ada, heading, title, renamed
):
    ada.path.write_text(f"# Shop\n\n## {heading}\n- [ ] Cards\n", "utf-8")
    id = powerplan.claim_task(ada)["task"]["id"]
    powerplan.set_iteration_goal(ada, "current", title=title)
    assert f"\n## {renamed}\n" in text_of(ada)
    assert powerplan.get_task(ada, id)["task"]["holder"] == "ada"


@pytest.mark.parametrize("title", ["New (COMPLETE)", "New [needs: cards]"])
def test_a_title_stays_a_title(ada, title):
    with pytest.raises(powerplan.UnsafeEdit, match="would change the heading's"):
        powerplan.set_iteration_goal(ada, "v0.3.0", title=title)
    assert text_of(ada) == PLAN


def test_undo_takes_back_a_claim_and_only_then_the_tick_before_it(ada):
    powerplan.complete_task(ada, "cards")
    powerplan.claim_task(ada, "receipts")
    assert powerplan.undo(ada)["message"] == "undid claim_task (Receipts)"
    assert powerplan.get_task(ada, "receipts")["task"]["state"] == "ready"
    assert "[x] Cards" in text_of(ada)
    powerplan.undo(ada)
    assert text_of(ada) == PLAN


def test_undo_does_not_reach_past_a_release(ada):
    powerplan.complete_task(ada, "cards")
    powerplan.claim_task(ada, "receipts")
    powerplan.release_task(ada)
    assert "claim_task reverses it" in powerplan.undo(ada)["message"]
    assert "has ended already" in powerplan.undo(ada)["message"]
    assert "[x] Cards" in text_of(ada)


def test_undo_leaves_a_claim_that_another_agent_has_taken_over(ada, path):
    powerplan.claim_task(ada, "cards")
    powerplan.claim_task(powerplan.PlanFile(path, agent="bo"), "cards", force=True)
    powerplan.undo(ada)
    assert powerplan.get_task(ada, "cards")["task"]["holder"] == "bo"


def test_an_unclaimed_task_is_not_ticked_over_its_checklist(ada):
    powerplan.add_task(ada, text="Refunds", notes=["[ ] Partial ones too"])
    with pytest.raises(powerplan.NotReady, match="checklist=true"):
        powerplan.complete_task(ada, "Refunds")
    powerplan.complete_task(ada, "Refunds", checklist=True)
    assert "[x] Partial ones too" in text_of(ada)


@pytest.mark.parametrize("version", [None, "current", "Current"])
def test_a_task_goes_to_the_current_iteration(ada, version):
    powerplan.add_task(ada, version, "Refunds")
    assert "[id: receipts]\n- [ ] Refunds" in text_of(ada)


def test_a_heading_called_current_goes_before_the_current_iteration(ada):
    ada.path.write_text("## Now\n- [ ] A\n\n## Current bugs\n- [ ] B\n")
    assert powerplan.get_iteration(ada, "current")["title"] == "Current bugs"


def test_a_task_is_not_put_in_a_closed_iteration_unasked(ada):
    ada.path.write_text("### v0.1.0 - First (COMPLETE)\n- [x] Old\n")
    with pytest.raises(powerplan.NotFound, match="create_iteration"):
        powerplan.add_task(ada, text="Refunds")


def test_a_call_that_names_no_task_means_the_one_that_its_agent_holds(ada):
    with pytest.raises(powerplan.InvalidArgument, match="ada holds no task"):
        powerplan.complete_task(ada)
    powerplan.claim_task(ada, "cards")
    powerplan.claim_task(ada, "receipts")
    with pytest.raises(powerplan.Ambiguous, match="cards, receipts"):
        powerplan.complete_task(ada)
    powerplan.release_task(ada, "cards")
    assert powerplan.complete_task(ada)["tasks"][0]["id"] == "receipts"


def test_needs_join_those_in_the_text(ada):
    (task,) = powerplan.add_task(ada, text="Refunds [needs: cards]", needs=["receipts"])["tasks"]
    assert task["needs"] == ["cards", "receipts"]


def test_a_wrong_name_is_answered_with_the_right_one(path):
    with StdioClient(sys.executable, "-m", "powerplan", cwd=path.parent) as client:

        def hint(tool, **arguments):
            return client.attempt(tool, **arguments).data["hint"]

        assert "the marker [cost: …]" in hint("add_task", text="A", cost=2)
        assert "the marker [needs: …]" in hint("update_task", task="cards", needs=["receipts"])
        assert "Did you mean 'text'?" in hint("add_note", task="cards", note="A")
        assert "Did you mean 'note'?" in hint("release_task", task="cards", text="A")
        assert "Did you mean 'text'?" in hint("find_task", query="A")
        assert "Did you mean 'text'?" in hint("add_task", task="A")
        assert "Did you mean 'state'?" in hint("find_task", status="open")
        assert "Did you mean 'task'?" in hint("update_task", id="cards", text="A")


def test_one_word_on_the_command_line_is_the_text_unless_it_is_a_version(path):
    def add(word):
        return run(sys.executable, "-m", "powerplan", "add-task", word, cwd=path.parent, check=False)

    assert "There is no text" in add("v0.2.0").stderr
    add("Refunds")
    assert "[id: receipts]\n- [ ] Refunds\n" in path.read_text("utf-8")
