"""The board in Chromium."""

import random

from playwright.sync_api import expect

import powerplan
from harness.browser import cards
from plan_testing import iteration, plan_file
from powerplan.board.page import write_board

pytest_plugins = ["harness.browser"]

TEAM = """\
# Shop

### v0.1.0 — Cart
- [x] Alpha [id: a]
- [ ] Beta [id: b] [needs: a]
  - mind the tax
- [ ] Gamma [id: c] [needs: b]
- [ ] Broken [id: f] [status: failed] [excludes: b]

### v0.1.1 — Pay
- [ ] Delta [id: d] [needs: a, c]

## Backlog
- Someday
"""

# The boxes that another box covers, or that an edge runs behind.
OBSCURED = """() => [...document.querySelectorAll(".part")].flatMap((part) => {
  const points = [...part.querySelectorAll("path:not(.head)")].flatMap((path) =>
    Array.from({ length: 40 }, (_, n) => path.getPointAtLength((path.getTotalLength() * n) / 40)));
  const boxes = [...part.querySelectorAll(".box")].map((box) => {
    const [x, y, width, height] = ["left", "top", "width", "height"].map((key) => parseFloat(box.style[key]));
    return { id: box.dataset.task, x, y, width, height };
  });
  const touch = (a, b) => Math.abs(a.x - b.x) < a.width && Math.abs(a.y - b.y) < a.height;
  const inside = (p, b) => p.x > b.x + 1 && p.x < b.x + b.width - 1 && p.y > b.y && p.y < b.y + b.height;
  return boxes.filter((a) => boxes.some((b) => b !== a && touch(a, b)) || points.some((p) => inside(p, a)));
})"""


def test_work_is_shown_by_state_and_follows_claims_and_edits(tmp_path, visit):
    plan = plan_file(tmp_path, TEAM, "ada")
    page = visit(plan)
    by_state = {"done": ["Alpha"], "ready": ["Beta"], "waiting": ["Gamma", "Delta"], "failed": ["Broken"]}
    for state, texts in by_state.items():
        cards(page, state).to_have_text(texts)
    expect(page.locator(".iteration .count")).to_have_text(["1/5", "1/4", "0/1", "1"])

    page.focus(".card[data-task=d]")
    powerplan.claim_task(plan, "b")
    cards(page, "claimed").to_have_text(["Beta"])
    expect(page.locator(".holder .agent, .holder .link")).to_have_text(["ada", "Beta"])
    expect(page.locator(".card[data-task=d]")).to_be_focused()

    plan.path.write_bytes(TEAM.replace("[ ] Beta", "[x] Beta").encode())
    cards(page, "ready").to_have_text(["Gamma"])


def test_choosing_searching_and_selecting(tmp_path, visit):
    page = visit(plan_file(tmp_path, TEAM))
    page.click(".box[data-task=b]")
    expect(page.locator("#details .notes")).to_have_text("- mind the tax")
    expect(page.locator("#details .link")).to_have_text(["Alpha", "Gamma", "Broken"])
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()

    page.fill("#search", "TAX")
    expect(page.locator(".card .text")).to_have_text(["Beta"])
    page.fill("#search", "")
    page.click("[data-group='v0.1.1']")
    page.reload()
    expect(page.locator(".card .text")).to_have_text(["Delta"])
    expect(page.locator(".box .text")).to_have_text(["Alpha", "Gamma", "Delta"])
    page.click("[data-group=Backlog]")
    cards(page, "backlog").to_have_text(["Someday"])


def test_a_plan_that_is_missing_or_broken_for_a_while(tmp_path, visit):
    plan = plan_file(tmp_path, TEAM)
    page = visit(plan)
    plan.path.unlink()
    expect(page.locator("#problem")).to_contain_text("no plan")
    plan.path.write_bytes(TEAM.encode("utf-16"))
    page.reload()
    expect(page.locator("#problem")).to_contain_text("UTF-16")
    cards(page, "ready").to_have_text(["Beta"])
    plan.path.write_bytes(b"- [ ] Afresh\n")
    cards(page, "ready").to_have_text(["Afresh"])
    expect(page.locator("#problem")).to_be_hidden()


def test_a_saved_page_stands_alone_and_shows_markup_as_text(tmp_path, visit):
    text = "</script><!-- <img src=x onerror=alert(1)> &amp; $data ${x} 名前"
    lines = (f"- [ ] {text} [id: __proto__]", f"  - {text}", "- [ ] Next [needs: __proto__]")
    output = tmp_path / "board.html"
    write_board(plan_file(tmp_path, f"# {text}\n### v0.1.0 — {text}\n" + "\n".join(lines)), output)
    page = visit(output.as_uri(), offline=True)
    page.click(".column.ready .card")
    for place in ("h1", ".column.ready .text", ".box.ready .text", "#details h2"):
        expect(page.locator(place)).to_have_text(text)
    expect(page.locator("#details .notes")).to_have_text(f"- {text}")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("#connection")).to_contain_text("Saved")


def test_needs_run_left_to_right_and_a_cycle_is_still_drawn(tmp_path, visit):
    cycle = iteration("- [ ] X [id: x] [needs: y]", "- [ ] Y [id: y] [needs: x, nowhere]")
    page = visit(plan_file(tmp_path, cycle.replace("v0.1.0", "v0.0.1") + TEAM))
    lefts = [page.locator(f".box[data-task={id}]").bounding_box()["x"] for id in "abcd"]
    assert lefts == sorted(set(lefts))
    expect(page.locator(".edge")).to_have_count(7)
    expect(page.locator("#warnings")).to_contain_text("x → y → x")
    assert page.evaluate(OBSCURED) == []


def test_a_thousand_tasks_stay_readable_and_within_reach(tmp_path, visit):
    chance, lines = random.Random(1), []
    for n in range(1000):
        needs = ", ".join(f"t{chance.randrange(max(n - 20, 0), n)}" for _ in range(n % 3))
        lines += [f"### v0.{n}.0 — Part"] * (n % 50 == 0) + [f"- [ ] Job {n} [id: t{n}] [needs: {needs}]"]
    page = visit(plan_file(tmp_path, "\n".join(lines)))
    expect(page.locator("#graph-note")).to_contain_text("linked tasks")
    expect(page.locator(".column.waiting .card")).to_have_count(50)
    page.click(".column.waiting .more")
    expect(page.locator(".column.waiting .card")).to_have_count(200)
    assert page.evaluate(OBSCURED) == []
    page.click("[data-group='v0.0.0']")
    assert page.locator(".box").count() > 30
    assert page.evaluate(OBSCURED) == []
    page.click("[data-group='']")
    page.fill("#search", "t998")
    page.click(".card")
    expect(page.locator(".box[aria-pressed=true] .text")).to_have_text("Job 998")
    assert page.evaluate(OBSCURED) == []


def test_narrow_and_dark(tmp_path, visit):
    plan = plan_file(tmp_path, TEAM.replace("Beta", "Beta" * 60).replace("Cart", "Cart" * 60))
    page = visit(plan, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(red) > 200
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(red) < 50
