"""What `merge_plans` makes of each pair of changes. Every case is also tried with the sides swapped."""

import re

import pytest

import powerplan
from plan_testing import SHOP, iteration, plan_file, text_of
from powerplan.errors import UnreadablePlan
from powerplan.merging.merge import merge_plans


def merge(base, ours, theirs):
    data, conflicts = merge_plans(base.encode(), ours.encode(), theirs.encode())
    assert conflicts == data.count(b"<<<<<<< ours") == data.count(b">>>>>>> theirs")
    return data.decode()


def edited(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def conflict(ours, theirs):
    return f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"


def swapped(text):
    return re.sub(r"(?s)(<{7} ours\n)(.*?)(={7}\n)(.*?)(>{7})", r"\1\4\3\2\5", text)


def assert_merges(base, ours, theirs, expected):
    assert merge(base, ours, theirs) == expected
    assert merge(base, theirs, ours) == swapped(expected)


@pytest.fixture
def after(tmp_path):
    def run(operation, *arguments, base=SHOP, agent=None, **keywords):
        plan = plan_file(tmp_path, base, agent)
        operation(plan, *arguments, **keywords)
        return text_of(plan)

    return run


ALPHA, BETA, GAMMA, DELTA = (f"- [ ] {name}\n" for name in ("Alpha", "Beta", "Gamma", "Delta"))
TICK = (BETA, "- [x] Beta\n")


@pytest.mark.parametrize(
    ("other", "both"),
    [
        ((ALPHA, "- [x] Alpha\n"), (ALPHA + BETA, "- [x] Alpha\n- [x] Beta\n")),
        (TICK, TICK),
        ((BETA, "- [ ] Beta, but faster\n"), (BETA, "- [x] Beta, but faster\n")),
        ((BETA, "- [ ] Beta [cost: 3]\n"), (BETA, "- [x] Beta [cost: 3]\n")),
        ((BETA, "- [ ] Beta [id: b]\n"), (BETA, "- [x] Beta [id: b]\n")),
        ((BETA, "- [ ] Beta [status: failed]\n  - no luck\n"), (BETA, "- [x] Beta\n  - no luck\n")),
        ((BETA, "* [ ] Beta\n"), (BETA, "* [x] Beta\n")),
        ((BETA, "", DELTA, DELTA + BETA), (BETA, "", DELTA, DELTA + "- [x] Beta\n")),
        ((BETA, "", ALPHA, BETA + ALPHA), (BETA, "", ALPHA, "- [x] Beta\n" + ALPHA)),
        ((BETA, "  " + BETA), (BETA, "  - [x] Beta\n")),
        ((GAMMA, ""), (*TICK, GAMMA, "")),
        (("Cart", "Basket"), (*TICK, "Cart", "Basket")),
        (("v0.1.0", "v0.3.0"), (*TICK, "v0.1.0", "v0.3.0")),
        (("hold things", "hold books"), (*TICK, "hold things", "hold books")),
    ],
)
def test_a_tick_goes_with_other_changes(other, both):
    assert_merges(SHOP, edited(SHOP, *TICK), edited(SHOP, *other), edited(SHOP, *both))


def test_a_tick_follows_a_task_that_the_tools_reworded_and_moved(after):
    reworded = after(powerplan.update_task, "Beta", "Something else", agent="bo")
    moved = after(powerplan.move_task, "Something else", "v0.1.1", base=reworded)
    ticked = after(powerplan.complete_task, "Beta", agent="ada")
    assert_merges(SHOP, ticked, moved, edited(moved, "[ ] Something", "[x] Something", ": bo", ": ada"))


@pytest.mark.parametrize(
    "added", ["- [ ] {}\n", "  - [ ] {}\n", "  - tried: {}\n", "\n{}\n", "\n```\n{}\n```\n"]
)
def test_additions_at_one_place_follow_each_other(added):
    ours, theirs = added.format("One"), added.format("Two")
    versions = (edited(SHOP, GAMMA, GAMMA + each) for each in ("", ours, theirs))
    assert merge(*versions) == edited(SHOP, GAMMA, GAMMA + ours + theirs)


def test_what_both_added_stands_once():
    ours = edited(SHOP, GAMMA, GAMMA + "  - a note\n- [x] New\n")
    theirs = edited(SHOP, GAMMA, GAMMA + "  - a note\n  - another\n- [ ] New\n- [ ] Newer\n")
    assert_merges(SHOP, ours, theirs, edited(theirs, "[ ] New\n", "[x] New\n"))


def test_plans_with_no_common_ancestor_share_their_tasks():
    ours, theirs = edited(SHOP, *TICK), edited(SHOP, DELTA, DELTA + "- [ ] New\n")
    assert_merges("", ours, theirs, edited(theirs, *TICK))


def test_new_iterations_go_in_order_and_apart(after):
    second = after(powerplan.create_iteration, "v0.1.2", "Ship")
    third = after(powerplan.create_iteration, "v0.1.3", "Return")
    assert_merges(SHOP, second, third, after(powerplan.create_iteration, "v0.1.3", "Return", base=second))


def test_closing_an_iteration_goes_with_starting_the_next(after):
    base = after(powerplan.start_iteration, "v0.1.0")
    closed = after(powerplan.close_iteration, "v0.1.0", force=True, base=base)
    started = after(powerplan.start_iteration, "v0.1.1", base=base)
    assert_merges(base, closed, started, after(powerplan.start_iteration, "v0.1.1", base=closed))


def test_needs_merge_as_sets():
    base, ours, theirs, both = (
        iteration(*(f"- [ ] {id} [id: {id}]" for id in "abcd"), f"- [ ] Last [needs: {needs}]")
        for needs in ("a, b", "b, c", "a, b, d", "b, c, d")
    )
    assert merge(base, ours, theirs) == both


def test_a_note_follows_its_task_to_another_depth_and_to_the_backlog(after):
    noted = edited(SHOP, BETA, BETA + "  - a note\n")
    assert_merges(SHOP, noted, edited(SHOP, BETA, "  " + BETA), edited(SHOP, BETA, f"  {BETA}    - a note\n"))
    deferred = after(powerplan.defer_task, "Beta")
    assert_merges(SHOP, noted, deferred, deferred + "  - a note\n")


def test_twins_keep_their_own_ticks(after):
    base = iteration("- [ ] Test", "- [ ] Test", "- [ ] Test")
    ticked = after(powerplan.complete_task, version="v0.1.0", index=2, base=base)
    removed = after(powerplan.remove_task, version="v0.1.0", index=1, base=base)
    assert_merges(base, ticked, removed, edited(removed, "[ ]", "[x]"))


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("Fix teh build", "Fix the build", True),
        ("Charge a card with the test key", "Charge a card with the live key", True),
        ("Write the parser", "Write the docs", False),
        ("Move all the old orders to shard 3", "Move all the old orders to shard 4", False),
    ],
)
def test_a_tick_passes_to_a_retyped_task_only_if_it_is_plainly_the_same(old, new, is_same):
    base, ours, theirs = f"- [ ] {old}\n", f"- [x] {old}\n", f"- [ ] {new}\n"
    assert_merges(base, ours, theirs, f"- [x] {new}\n" if is_same else conflict(ours, theirs))


def test_a_task_moved_into_a_removed_iteration_is_on_both_sides_of_the_conflict():
    section = "### v0.1.1 — Pay\n" + DELTA
    ours, theirs = edited(SHOP, BETA, "", DELTA, DELTA + BETA), edited(SHOP, section + "\n", "")
    both = edited(SHOP, BETA, conflict("", BETA), section, conflict(section + BETA, ""))
    assert_merges(SHOP, ours, theirs, both)


def test_renumbering_does_not_move_a_tick():
    base = iteration("- [ ] 1.1 Parse", "- [ ] 1.2 Print")
    renumbered = iteration("- [ ] 1.1 Read", "- [ ] 1.2 Parse", "- [ ] 1.3 Print")
    assert_merges(base, edited(base, "[ ]", "[x]"), renumbered, edited(renumbered, "[ ] 1.2", "[x] 1.2"))


@pytest.mark.parametrize(
    ("old", "ours", "theirs"),
    [
        (BETA, "- [ ] Beta, faster\n", "- [ ] Beta, smaller\n"),
        (BETA, "- [ ] One thing\n", "- [ ] Another\n"),
        (BETA, "- [ ] Beta [cost: 2]\n", "- [ ] Beta [cost: 3]\n"),
        (BETA, "- [x] Beta\n", "- [-] Beta\n"),
        (BETA, "- [x] Beta\n", "- [ ] Unrelated\n"),
        (BETA, "- [ ] Beta [id: b]\n", "- [ ] Unrelated\n"),
        (BETA, "- [x] Beta\n", ""),
        (BETA, "- [ ] Beta, faster\n", ""),
        (BETA, BETA + "  - a note\n", ""),
        (BETA, BETA + "  - [ ] Part\n", ""),
        ("### v0.1.1 — Pay\n", "### v0.1.1 — Cards\n", "### v0.1.1 — Cash\n"),
        ("**Goal:** hold things\n", "**Goal:** one\n", "**Goal:** two\n"),
    ],
)
def test_disagreements_conflict_on_just_their_lines(old, ours, theirs):
    versions = (edited(SHOP, old, each) for each in (old, ours, theirs, conflict(ours, theirs)))
    assert_merges(*versions)


@pytest.mark.parametrize(
    ("above", "ours", "theirs"),
    [
        (GAMMA, "- [ ] One [id: new]\n", "- [ ] Two [id: new]\n"),
        ("### v0.1.1 — Pay\n", "**Goal:** one\n", "**Goal:** two\n"),
        ("```\ncode\n", "one()\n", "two()\n"),
    ],
)
def test_additions_that_cannot_both_stand_conflict(above, ours, theirs):
    base = SHOP + "\n```\ncode\n```\n"
    assert_merges(*(edited(base, above, above + each) for each in ("", ours, theirs, conflict(ours, theirs))))


def test_a_line_of_code_that_was_moved_and_changed_stays_out_of_a_conflict_beside_it():
    base, ours, theirs = "```\na\nb\nc\n", "```\nc\none\na\nb\n", "```\ntwo\na\nb\nc changed\n"
    assert merge(base, ours, theirs) == "```\nc changed\n" + conflict("one\n", "two\n") + "a\nb\n"


def test_either_side_of_a_conflict_has_the_changes_that_agree():
    ours, theirs = edited(SHOP, BETA, "- [x] Beta one\n"), edited(SHOP, BETA, "- [ ] Beta two [cost: 2]\n")
    both = conflict("- [x] Beta one [cost: 2]\n", "- [x] Beta two [cost: 2]\n")
    assert_merges(SHOP, ours, theirs, edited(SHOP, BETA, both))


def test_a_removed_iteration_conflicts_whole_with_a_task_added_to_it():
    section = "### v0.1.1 — Pay\n" + DELTA
    ours, theirs = edited(SHOP, DELTA, DELTA + "- [ ] New\n"), edited(SHOP, section + "\n", "")
    assert_merges(SHOP, ours, theirs, edited(SHOP, section, conflict(section + "- [ ] New\n", "")))


def test_a_task_moved_two_ways_conflicts_in_both_places():
    ours, theirs = edited(SHOP, BETA, "", DELTA, DELTA + BETA), edited(SHOP, BETA, "") + BETA
    both = edited(SHOP, BETA, "", DELTA, DELTA + conflict(BETA, "")) + conflict("", BETA)
    assert_merges(SHOP, ours, theirs, both)


def test_a_removal_goes_with_a_written_id_unless_something_needs_it():
    removed, named = edited(SHOP, BETA, ""), edited(SHOP, BETA, "- [ ] Beta [id: b]\n")
    assert_merges(SHOP, named, removed, removed)
    needed = edited(named, DELTA, "- [ ] Delta [needs: b]\n")
    line = "- [ ] Beta [id: b]\n"
    assert_merges(SHOP, needed, removed, edited(needed, line, conflict(line, "")))


def test_one_id_given_to_two_tasks_conflicts():
    named, added = "- [ ] Alpha [id: x]\n", "- [ ] New [id: x]\n"
    ours, theirs = edited(SHOP, ALPHA, named), edited(SHOP, DELTA, DELTA + added)
    both = edited(SHOP, ALPHA, conflict(named, ALPHA), DELTA, DELTA + conflict("", added))
    assert_merges(SHOP, ours, theirs, both)


def test_a_cycle_that_neither_side_had_conflicts():
    base = iteration("- [ ] A [id: a]", "- [ ] B [id: b]")
    ours, theirs = edited(base, "a]", "a] [needs: b]"), edited(base, "b]", "b] [needs: a]")
    heading = iteration()
    assert_merges(base, ours, theirs, heading + conflict(ours[len(heading) :], theirs[len(heading) :]))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (f"{ALPHA}  {BETA}", f"{BETA}  {ALPHA}"),
        (f"<!--\n{ALPHA}{BETA}", f"{ALPHA}{BETA}- [ ] New\n"),
    ],
)
def test_tasks_are_not_hidden_by_changes_that_do_not_fit_together(ours, theirs):
    assert_merges(ALPHA + BETA, ours, theirs, conflict(ours, theirs))


def test_boxes_in_code_are_text():
    base = SHOP + "\n```\n- [ ] Beta\n\n- [ ] Other\n```\n"
    theirs = edited(base, "- [ ] Other", "- [ ] Other thing")
    assert_merges(base, edited(base, *TICK), theirs, edited(theirs, *TICK))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.removesuffix("\n"),
        lambda text: "\ufeff" + text.removesuffix("\n").replace("\n", "\r\n"),
    ],
)
def test_the_way_a_file_is_saved_is_kept_or_follows_the_side_that_changed_it(saved):
    ours, theirs, both = SHOP + "- One\n", SHOP + "- Two\n", SHOP + "- One\n- Two\n"
    assert merge(saved(SHOP), saved(ours), saved(theirs)) == saved(both)
    assert merge(SHOP, saved(ours), theirs) == merge(SHOP, ours, saved(theirs)) == saved(both)


def test_markers_take_the_size_and_the_line_ending_that_is_asked_for():
    versions = (f"- [ ] Task [cost: {cost}]\r\n".encode() for cost in (1, 2, 3))
    assert merge_plans(*versions, marker_size=3).data == (
        b"<<< ours\r\n- [ ] Task [cost: 2]\r\n===\r\n- [ ] Task [cost: 3]\r\n>>> theirs\r\n"
    )


def test_an_ancestor_with_a_conflict_is_refused():
    with pytest.raises(UnreadablePlan, match="unresolved conflict"):
        merge(conflict(ALPHA, BETA), ALPHA, BETA)


def test_untouched_iterations_come_through_between_two_edits():
    middle = "".join(f"### v0.2.{n} — Old\n- [x] Job {n}\n  - note\n\n" for n in range(5))

    def plan(first, last):
        return f"### v0.1.0 — First\n{first}\n{middle}### v0.3.0 — Last\n{last}".encode()

    base, ours = plan("- [ ] A [id: a]\n", "- [ ] Z\n"), plan("- [x] A [id: a]\n", "- [ ] Z\n")
    merged = powerplan.merge_plans(base, ours, plan("- [ ] A [id: a]\n", "- [x] Z\n"))
    assert merged == (plan("- [x] A [id: a]\n", "- [x] Z\n"), 0)


def test_a_tick_of_a_task_that_the_other_side_commented_out_is_a_conflict():
    hidden = edited(SHOP, ALPHA, "<!--\n" + ALPHA, GAMMA, GAMMA + "-->\n")
    assert "<<<<<<<" in merge(SHOP, edited(SHOP, *TICK), hidden)


def test_changes_in_one_long_list_merge_as_in_a_short_one():
    def job(number, mark=" "):
        return f"- [{mark}] Job {number}\n  - why {number}\n"

    base = iteration() + "".join(map(job, range(400)))
    ours = (job(7), job(7, "x"), job(100), "", job(300), job(300) + job(100), job(200), job(200) + ALPHA)
    theirs = (job(8), job(8, "x"), job(100), job(100, "x"), job(250), "", "why 399", "why not")
    both = edited(base, *ours, *theirs)
    assert_merges(base, edited(base, *ours), edited(base, *theirs), both)
