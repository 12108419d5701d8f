"""Finding one's way on the board, in Chromium: chains, the address, the search, the keyboard and
scrolling."""

import pytest
from playwright.sync_api import expect

import powerplan
from harness.browser import PHONE, cards, in_sight
from plan_testing import iteration, plan_file

pytest_plugins = ["harness.browser"]

SELECTED_CARD = "#work .card[aria-pressed=true]"


def tracks(count, length):
    """Chains of tasks that run through all iterations. The first has a failure at its root."""
    lines = ["# Works"]
    for step in range(length):
        lines += [f"### v0.{step // 2}.0 — Stage {step // 2}"] * (step % 2 == 0)
        for track in range(count):
            markers = f"[needs: t{track}-{step - 1}]" if step else "" if track else "[status: failed]"
            lines.append(f"- [ ] Track {track} step {step} [id: t{track}-{step}] {markers}")
    return "\n".join([*lines, ""])


def many(count=300):
    notes = "".join(f"  - line {n}\n" for n in range(40))
    tasks = [f"- [ ] Job {n} [id: j{n}]\n{notes if n < 2 else ''}" for n in range(count)]
    half = count // 2
    return "# Jobs\n### v0.1.0 — One\n" + "".join(tasks[:half]) + "### v0.2.0 — Two\n" + "".join(tasks[half:])


def scrolled(page, selector):
    return page.locator(selector).evaluate("(element) => element.scrollTop")


@pytest.mark.parametrize("view", ["", "#search=step", "#group=v0.3.0"])
def test_a_selected_task_shows_its_chain_alone_and_its_root_cause(tmp_path, visit, view):
    page = visit(plan_file(tmp_path, tracks(6, 8)), view)
    page.click(".card[data-task=t0-6]")
    expect(page.locator(".box .text")).to_have_text([f"Track 0 step {step}" for step in range(8)])
    assert in_sight(page, ".box")
    expect(page.locator("#details .roots .link")).to_have_text("Track 0 step 0Failed")


def test_a_chain_that_is_too_long_says_what_it_leaves_out(tmp_path, visit):
    page = visit(plan_file(tmp_path, tracks(1, 90)), "#task=t0-60")
    assert in_sight(page, ".box")
    expect(page.locator(".box.failed, .box[aria-pressed=true]")).to_have_count(2)
    folded = [int(text.split()[0]) for text in page.locator(".box.fold").all_inner_texts()]
    assert len(folded) == 2
    assert sum(folded) + page.locator(".box[data-task]").count() == 90
    page.click(".box.fold >> nth=0")
    expect(page.locator(".box")).to_have_count(90)
    assert in_sight(page, ".box[aria-pressed=true]")


def test_the_root_cause_is_found_through_phases_numbering_and_parents(tmp_path, visit):
    lines = ["## Phase 1: Base", "- [ ] T001 Pour [status: failed]"]
    lines += [f"- [ ] T00{n} [P] Wall {n}" for n in range(2, 7)]
    lines += [
        "## Phase 2: Top",
        "- [ ] T007 Roof",
        "## Extras",
        "- [ ] Garden [status: failed]",
        "  - [ ] Pond [id: pond]",
    ]
    page = visit(plan_file(tmp_path, "\n".join(lines)), "#task=T007")
    expect(page.locator("#details .roots .text")).to_have_text("T001 Pour")
    expect(page.locator("#details .after p")).to_have_text("All of Phase 1By the order of the phases")
    expect(page.locator(".box")).to_have_count(8)
    page.click(".card[data-task=pond]")
    expect(page.locator("#details .roots .text")).to_have_text("Garden")


@pytest.mark.parametrize("size", [PHONE, {"width": 720, "height": 390}])
def test_on_a_phone_the_details_and_the_chain_are_both_in_sight(tmp_path, visit, size):
    page = visit(plan_file(tmp_path, tracks(6, 8)), viewport=size)
    page.click(".card[data-task=t0-6]")
    assert in_sight(page, ".box")
    assert in_sight(page, "#details h2, #details .reason, .close")
    expect(page.locator(".box.failed, .box[aria-pressed=true]")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_the_address_holds_the_view(tmp_path, visit):
    page = visit(plan_file(tmp_path, many()))
    home = page.url.partition("#")[0]
    page.goto(f"{home}#task=j290")
    expect(page.locator("#details h2")).to_have_text("Job 290")
    assert in_sight(page, SELECTED_CARD)

    page.locator("#search").press_sequentially("job 2")
    page.click(".card[data-task=j142]")
    page.reload()
    expect(page.locator("#search")).to_have_value("job 2")
    expect(page.locator("#details h2")).to_have_text("Job 142")
    assert in_sight(page, SELECTED_CARD)

    page.go_back()
    expect(page.locator("#selection")).to_be_hidden()
    expect(page.locator("#search")).to_have_value("job 2")
    page.go_back()
    expect(page.locator("#details h2")).to_have_text("Job 290")
    expect(page.locator("#search")).to_have_value("")
    page.goto(f"{home}#group=v0.1.0&task=j200")
    expect(page.locator("#scope h2")).to_have_text("v0.1.0 · One")
    assert in_sight(page, SELECTED_CARD)


def test_what_has_gone_is_named(tmp_path, visit):
    plan = plan_file(tmp_path)
    page = visit(plan, "#group=v9.0.0&task=T404")
    expect(page.locator("#details h2")).to_have_text("The task T404 is not in this plan now.")
    expect(page.locator("#scope .gone")).to_contain_text("v9.0.0")
    page.click(".card:has-text('Beta')")
    powerplan.remove_task(plan, "Beta")
    expect(page.locator("#details h2")).to_have_text("“Beta” is not in this plan now.")
    assert in_sight(page, "#details h2")


def test_a_search_looks_everywhere_and_puts_exact_matches_first(tmp_path, visit):
    lines = [
        "- [ ] Tidy the layouts",
        "- [ ] Check T1 and T10",
        "- [ ] Mend the layout",
        "### v0.2.0 — Later",
    ]
    lines += [
        "- [ ] Draw",
        "  - with a layout library",
        "- [x] Ship [id: T1]",
        "## Backlog",
        "- Another layout",
    ]
    page = visit(plan_file(tmp_path, iteration(*lines)), "#group=v0.1.0")
    found = page.locator(".card .text")
    page.fill("#search", "LAYOUT")
    expect(found).to_have_text(["Mend the layout", "Tidy the layouts", "Another layout", "Draw"])
    expect(page.locator(".elsewhere .why").last).to_have_text("- with a layout library")
    page.fill("#search", "t1")
    expect(found).to_have_text(["Ship", "Check T1 and T10"])
    page.fill("#search", "(unheard")
    expect(page.locator(".results")).to_have_text("Nothing for “(unheard”")
    for version in ("v0.2.0", "0.2.0"):
        page.fill("#search", version)
        expect(found).to_have_text(["v0.2.0 · Later", "Draw", "Ship"])
    page.keyboard.press("Enter")
    cards(page, "ready").to_have_text(["Draw"])


def test_the_keyboard_goes_from_the_search_to_the_details_and_back(tmp_path, visit):
    page = visit(plan_file(tmp_path, many()))

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return expect(page.locator(":focus"))

    press("/", "j", "7", "Enter").to_have_id("details-title")
    expect(page.locator("#details h2")).to_have_text("Job 7")
    press("Escape").to_have_attribute("data-task", "j7")
    press("ArrowDown").to_have_attribute("data-task", "j70")
    press("Enter").to_have_text("Job 70")
    press("Tab", "Enter").to_have_attribute("data-task", "j70")  # That was the button that closes.
    press("ArrowUp", "ArrowUp").to_have_id("search")
    press("Escape", "ArrowDown", "End").to_contain_text("Show more")
    press("Enter").to_have_attribute("data-task", "j50")
    assert in_sight(page, ":focus")


def test_each_list_is_one_tab_stop_and_arrows_cross_the_columns(tmp_path, visit):
    page = visit(plan_file(tmp_path, tracks(6, 8)))
    page.focus("#search")
    stops = 0
    while not page.evaluate("document.activeElement.matches('.card')"):
        page.keyboard.press("Tab")
        stops += 1
        assert stops < 4
    page.keyboard.press("ArrowRight")
    expect(page.locator(".column.ready .card").first).to_be_focused()


def test_another_task_or_iteration_opens_at_the_top(tmp_path, visit):
    page = visit(plan_file(tmp_path, many()), "#group=v0.1.0&task=j0")
    page.locator(".sheet").evaluate("(sheet) => sheet.scrollTo(0, 200)")
    assert scrolled(page, ".sheet") == 200
    page.click(".card[data-task=j1]")
    assert scrolled(page, ".sheet") == 0
    page.locator(".ready .cards").evaluate("(list) => list.scrollTo(0, 500)")
    page.click("[data-group='v0.2.0']")
    assert scrolled(page, ".ready .cards") == 0


def test_a_live_update_keeps_scroll_focus_and_selected_text(tmp_path, visit):
    plan = plan_file(tmp_path, many(), "ada")
    page = visit(plan, "#task=j0")
    page.focus(".card[data-task=j20]")
    page.locator(".sheet").evaluate("(sheet) => sheet.scrollTo(0, 200)")
    page.locator(".notes").evaluate(
        "({firstChild: text}) => getSelection().setBaseAndExtent(text, 92, text, 99)"
    )
    place = """() => [getSelection().toString(), document.activeElement.dataset.task, scrollY,
        ...[".sheet", ".ready .cards"].map((each) => document.querySelector(each).scrollTop)]"""
    before = page.evaluate(place)
    assert before[0] == "line 10"
    assert before[-1] > 0
    powerplan.add_note(plan, "j0", "one more")
    powerplan.claim_task(plan, "j40")
    cards(page, "claimed").to_have_text(["Job 40"])
    expect(page.locator(".notes")).to_contain_text("one more")
    assert page.evaluate(place) == before

    page.focus(".card[data-task=j21]")
    powerplan.claim_task(plan.as_agent("bo"), "j21")
    expect(page.locator(".column.claimed .card[data-task=j21]")).to_be_focused()
