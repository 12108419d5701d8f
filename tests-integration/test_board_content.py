"""What the board says of plans, teams and trouble, in Chromium."""

import re
import signal
import sys

import pytest
from playwright.sync_api import expect

import powerplan
from harness.browser import cards, in_sight, served
from harness.programs import git, git_project, run, script
from plan_testing import SHOP, iteration, plan_file
from powerplan.board.outlook import outlook
from powerplan.board.snapshot import glance

pytest_plugins = ["harness.browser"]

FEATURE = "specs/001-shop/tasks.md"


def repository(folder, plans):
    for name, text in plans.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return git_project(folder)


def worker(main, folder, agent, plan="PLAN.md"):
    git(main, "worktree", "add", "-q", "-b", f"{agent}/work", folder)
    return powerplan.PlanFile(folder / plan, agent)


def test_what_waits_for_a_person_is_at_the_top(tmp_path, visit):
    lines = [
        "- [ ] Tax [id: tax]",
        "- [ ] Bill [needs: tax]",
        "- [ ] Sign [for: human]",
        "- [ ] Cart",
        "- [ ] Logo",
    ]
    main = repository(tmp_path / "shop", {"PLAN.md": iteration(*lines)})
    ada = worker(main, tmp_path / "cards", "ada")
    powerplan.complete_task(ada, "Cart")
    powerplan.release_task(ada, "Tax", ask="Which rate?")
    ada.path.write_bytes(ada.path.read_bytes().replace(b"[ ] Logo", b"[x] Logo"))
    page = visit(powerplan.PlanFile(main / "PLAN.md"))
    expect(page.locator(".questions .link")).to_have_text("Taxada asks: Which rate?Holds up 1 other task")
    expect(page.locator(".people .link")).to_have_text("SignCan be done now")
    expect(page.locator(".unmerged .link")).to_contain_text(
        ["CartBy ada in cards on ada/work", "LogoIn cards on ada/work"]
    )
    assert in_sight(page, "#attention .link")
    powerplan.add_note(powerplan.PlanFile(main / "PLAN.md", "lead"), "Tax", "Seven", answer=True)
    expect(page.locator(".questions")).to_have_count(0)
    expect(page.locator(".event .text").first).to_have_text("lead answered Tax: Seven")


def test_priorities_and_checklists(tmp_path, visit):
    lines = [
        "- [ ] Plain",
        "- [ ] Base [id: base]",
        "  - [x] Dig",
        "  - [ ] Pour",
        "- [ ] Top [needs: base] [priority: P0]",
    ]
    page = visit(plan_file(tmp_path, iteration(*lines)), "#task=base")
    expect(page.locator(".card .text")).to_have_text(["Top", "Base", "Plain"])
    expect(page.locator(".card[data-task=base]").locator(".badge, .ticked")).to_have_text(
        ["P0", "1 of 2 ticked"]
    )
    expect(page.locator("#details .checklist .link")).to_have_text(["Dig", "Pour"])
    expect(page.locator("#details dl")).to_contain_text("P0, from a task that waits for it")


def test_each_worktree_has_its_own_name_and_branch(tmp_path, visit):
    main = repository(tmp_path / "main", {FEATURE: SHOP})
    for agent, task, folder in (
        ("ada", "Alpha", "one/shop"),
        ("bo", "Beta", "two/shop"),
        ("cy", "Gamma", "pay"),
    ):
        powerplan.claim_task(worker(main, tmp_path / folder, agent, FEATURE), task)
    git(tmp_path / "pay", "switch", "-qc", "later")
    page = visit(powerplan.PlanFile(main / FEATURE))
    expect(page.locator("#file")).to_have_text(f"main/{FEATURE} on main")
    places = ["in one/shop on ada/work", "in two/shop on bo/work", "in pay on later"]
    expect(page.locator(".worktree")).to_have_text(places)


def test_tasks_that_were_added_in_other_worktrees_are_followed(tmp_path, visit):
    main = repository(tmp_path / "shop", {"PLAN.md": SHOP})
    ada, bo = (worker(main, tmp_path / name, name) for name in ("ada", "bo"))
    page = visit(powerplan.PlanFile(main / "PLAN.md"))
    long = "Wrap the gifts" + ", and more of them" * 10
    for file, text in ((ada, long), (bo, "Count the stock")):
        powerplan.add_task(file, "v0.1.0", f"{text} [id: new]")
        powerplan.claim_task(file, "new")
    expect(page.locator(".holder .link")).to_have_text([long, "Count the stock"])
    expect(page.locator(".tally")).to_have_text("0 of 4 done")
    powerplan.complete_task(bo, "new")
    expect(page.locator(".unmerged .link")).to_contain_text("Count the stockBy bo in bo on bo/work")
    cards(page, "claimed").to_have_text([long])
    git(main, "worktree", "remove", "--force", tmp_path / "bo")
    git(main, "branch", "-D", "bo/work")
    expect(page.locator(".unmerged")).to_have_count(0)


def test_a_choice_among_the_repositorys_plans(tmp_path, visit):
    other = "specs/002-search/tasks.md"
    main = repository(tmp_path / "shop", {FEATURE: SHOP, other: "# Search\n- [ ] T001 Index\n"})
    with served(script("powerplan"), main) as (url, _):
        page = visit(url)
        expect(page.locator("#plans option")).to_have_text([f"{FEATURE} (0/4)", f"{other} (0/1)"])
        page.select_option("#plans", other)
        cards(page, "ready").to_have_text(["T001 Index"])
        page.reload()
        powerplan.claim_task(powerplan.PlanFile(main / other, "ada"))
        cards(page, "claimed").to_have_text(["T001 Index"])
        page.go_back()
        expect(page.locator("h1")).to_have_text("Shop")
        page.goto(f"{url}#plan=gone.md")
        expect(page.locator("#problem")).to_have_text("This project has no plan gone.md.")


def test_the_address_keeps_its_plan_when_the_board_starts_with_another(tmp_path, visit):
    other = "specs/002-search/tasks.md"
    main = repository(tmp_path / "shop", {FEATURE: "- [ ] T001 Cart\n", other: "- [ ] T001 Index\n"})
    page = visit(powerplan.PlanFile(main / FEATURE), "#task=T001")
    later = visit(powerplan.PlanFile(main / other), page.url[page.url.index("#") :])
    expect(later.locator("#details h2")).to_have_text("T001 Cart")


def test_questions_in_other_plans_are_at_the_top_too(tmp_path, visit):
    main = repository(tmp_path / "shop", {"PLAN.md": SHOP, FEATURE: "# Search\n- [ ] T001 Index\n"})
    powerplan.release_task(powerplan.PlanFile(main / FEATURE, "ada"), "T001", ask="Which fields?")
    page = visit(powerplan.PlanFile(main / "PLAN.md"))
    expect(page.locator(".questions .link")).to_have_text(f"T001 Indexada asks: Which fields?In {FEATURE}")
    page.click(".questions .link")
    expect(page.locator("h1")).to_have_text("Search")
    expect(page.locator("#details h2")).to_have_text("T001 Index")


def test_a_need_in_another_plan_has_its_title_state_and_root_cause(tmp_path, visit):
    third = "specs/002-keys/tasks.md"
    plans = {
        "PLAN.md": f"- [ ] Launch [id: go] [needs: {FEATURE}#T002]\n"
        f"- [ ] Bill [id: bill] [needs: {third}#Phase 1]\n",
        FEATURE: f"# Search\n- [ ] T001 Index [needs: {third}#T001]\n- [ ] T002 Query\n- [ ] T003 Rank\n",
        third: "## Phase 1: Keys\n- [ ] T001 Get a key\n",
    }
    main = repository(tmp_path / "shop", plans)
    page = visit(powerplan.PlanFile(main / "PLAN.md"), "#task=go")
    expect(page.locator("#details .reason")).to_have_text(f"Needs “T002 Query” in {FEATURE}")
    expect(page.locator("#details .needs .icon")).to_have_attribute("aria-label", "Waiting")
    expect(page.locator("#details .first .link")).to_have_text(f"T001 Get a keyIn {third}Ready")
    powerplan.release_task(powerplan.PlanFile(main / third, "ada"), "T001", "refused", failed=True)
    root = f"T001 Get a keyIn {third}Failed by ada: refused"
    expect(page.locator("#details .roots .link")).to_have_text(root)
    expect(page.locator("#work .card .text")).to_have_text(["Launch", "Bill"])
    page.click(".card[data-task=bill]")
    expect(page.locator("#details .roots .link")).to_have_text(root)
    page.click("#details .roots .link")
    page.click(f"text=Open {third}")
    cards(page, "failed").to_have_text(["T001 Get a key"])


def test_emphasis_is_not_shown_and_numbered_agents_differ(tmp_path, visit):
    plan = plan_file(
        tmp_path, iteration("- [ ] **Dig** deep [id: dig]", "- [ ] Pour [needs: dig]", "- [ ] Paint")
    )
    powerplan.claim_task(plan.as_agent("run-1"), "dig")
    powerplan.claim_task(plan.as_agent("run-2"), "Paint")
    page = visit(plan)
    expect(page.locator(".slot")).to_have_count(3)
    assert "*" not in page.inner_text("body")
    initials = [each.get_attribute("data-initial") for each in page.locator(".holder .avatar").all()]
    assert initials == ["1", "2"]


def test_a_number_of_agents_that_cannot_be_is_named(tmp_path, visit):
    page = visit(plan_file(tmp_path))
    for typed in ("0", "2.5", "51", "-1"):
        page.fill("#agents", typed)
        expect(page.locator("#timeline")).to_have_text(
            "The number of agents must be a whole number from 1 to 50."
        )
        expect(page.locator(".finish")).to_have_count(0)
        page.fill("#agents", "4")
        expect(page.locator(".finish")).to_contain_text("with 4 agents")


def test_progress_is_counted_as_show_plan_does_with_the_archive_and_without_the_backlog(tmp_path, visit):
    old = "### v0.0.1 — Old\n- [x] Ancient [id: old]\n- [x] Dusty\n\n"
    lines = [
        "- [ ] New [needs: old]",
        "- [ ] Off [status: dropped]",
        "## Future (Backlog)",
        "- [ ] Maybe",
        "- [x] Was",
    ]
    plan = plan_file(tmp_path, old + iteration(*lines))
    powerplan.archive(plan)
    page = visit(plan)
    assert "2/4" in powerplan.show_plan(plan)
    expect(page.locator(".tally")).to_have_text("2 of 4 done")
    cards(page, "ready").to_have_text(["New"])
    cards(page, "done").to_have_text(["Dusty", "Ancient"])
    page.fill("#search", "old")
    page.keyboard.press("Enter")
    expect(page.locator("#details dl")).to_contain_text("v0.0.1 · Old, in the archive")
    expect(page.locator("#details .unlocks .link")).to_have_text("New")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_titles_notes_and_goals_are_as_written(tmp_path, visit, newline):
    goal = ["A visitor can pay," + " and then pay again," * 40, "and is sent a receipt."]
    notes = ["- retry", "  - once", "  - once", "- retry", "", "```", "if late:", "    wait()", "```"]
    lines = [
        f"**Goal:** {goal[0]}",
        goal[1],
        "- [ ] Send the receipt to [id: send]",
        "  Stripe once the order",
    ]
    lines += ["  is paid", *(f"  {note}" for note in notes), "- [ ] Pack [id: pack]", "  Files: box.py"]
    page = visit(plan_file(tmp_path, iteration(*lines).replace("\n", newline)), "#group=v0.1.0")
    expect(page.locator(".goal")).to_have_text(" ".join(goal))
    assert page.locator(".goal").evaluate("(goal) => goal.scrollHeight <= goal.clientHeight")
    cards(page, "ready").to_have_text(["Send the receipt to Stripe once the order is paid", "Pack"])
    for id, written in (("send", notes), ("pack", ["Files: box.py"])):
        page.click(f".card[data-task={id}]")
        assert page.inner_text(".notes").split("\n") == written


def test_a_failure_names_who_failed_it_and_no_older_note_as_its_cause(tmp_path, visit):
    plan = plan_file(tmp_path, iteration("- [ ] Alpha", "  - mind the tax", "- [ ] Beta"), "ada")
    powerplan.release_task(plan, "Alpha", "ran out of time")
    powerplan.release_task(plan.as_agent("bo"), "Alpha", failed=True)
    powerplan.release_task(plan, "Beta", "no key", failed=True)
    page = visit(plan)
    expect(page.locator(".failed .why")).to_have_text(
        ["Failed by bo, with no reason given", "Failed by ada: no key"]
    )
    changes = ["ada failed Beta: no key", "bo failed Alpha", "ada gave back Alpha: ran out of time"]
    expect(page.locator(".event .text")).to_have_text(changes)
    plan.path.write_bytes(plan.path.read_bytes() + b"- [ ] Gamma [status: failed]\n  - typed by hand\n")
    expect(page.locator(".failed .why").nth(2)).to_have_text("Failed")


def test_a_task_that_a_run_gave_up_shows_its_last_attempt(tmp_path, visit):
    main = repository(tmp_path / "shop", {"PLAN.md": iteration("- [ ] Alpha")})
    git(main, "config", "user.name", "test")
    git(main, "config", "user.email", "test@example.invalid")
    agent = (sys.executable, "-c", "open('half.py', 'w').write('1'); raise SystemExit(3)")
    run(script("powerplan"), "run", "--no-check", "--attempts", "1", "--", *agent, cwd=main, check=False)
    page = visit(powerplan.PlanFile(main / "PLAN.md"))
    expect(page.locator(".failed .why")).to_contain_text(re.compile("^Failed by run-1: .*3"))


def test_the_page_is_worded_for_a_person(tmp_path, visit):
    plan = plan_file(tmp_path, iteration("1. [ ] Alpha", "2. [ ] Beta"), "lead")
    powerplan.release_task(plan, "Alpha", failed=True)
    powerplan.add_tasks(plan, "v0.1.0", [f"Extra {n}" for n in range(120)])
    powerplan.add_task(plan, "v0.1.0", "Last")
    powerplan.undo(plan)
    page = visit(plan)
    changes = ["lead took back a change: added Last", "lead added Last", "lead added 120 tasks: Extra 0"]
    expect(page.locator(".event .text")).to_contain_text(changes)
    expect(page.locator(".column.waiting .why").first).to_have_text("Comes after “Alpha” (failed)")
    assert not re.search("|".join(["_task", *plan.read().ids]), page.inner_text("body"))


def test_a_conflict_or_an_emptied_file_pauses_on_the_last_good_plan(tmp_path, visit):
    plan = plan_file(tmp_path)
    page = visit(plan, viewport={"width": 800, "height": 400})
    conflict = SHOP.replace("- [ ] Beta\n", "<<<<<<< HEAD\n- [ ] Beta\n=======\n- [x] Beta\n>>>>>>> other\n")
    for text, cause in ((conflict, "Line 8 starts an unresolved merge conflict"), ("\n", "PLAN.md is empty")):
        plan.path.write_bytes(text.encode())
        expect(page.locator("#problem")).to_contain_text(cause)
        page.reload()
        expect(page.locator("#connection")).to_have_text("Paused")
        cards(page, "ready").to_have_text(["Alpha", "Beta", "Gamma", "Delta"])
        assert page.evaluate("scrollTo(0, 9999), scrollY") > 0
        assert in_sight(page, "#problem")
        expect(visit(plan).locator("#problem")).to_contain_text(cause)  # A board that starts now.
    plan.path.write_bytes(SHOP.encode())
    expect(page.locator("#connection")).to_have_text("Live")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal that suspends a process")
def test_a_server_that_is_suspended_or_stopped_is_not_live(tmp_path, visit):
    plan_file(tmp_path)
    with served(script("powerplan"), tmp_path) as (url, process):
        page = visit(url)
        process.send_signal(signal.SIGSTOP)
        expect(page.locator("#problem")).to_contain_text("not answering")
        expect(page.locator("#connection")).to_have_text("Paused")
        process.send_signal(signal.SIGCONT)
        expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator("#problem")).to_contain_text("has stopped")
    cards(page, "ready").to_have_count(4)


def test_the_forecast_is_a_timeline_with_its_critical_path(tmp_path, visit):
    lines = [
        "- [ ] Dig [id: dig] [cost: 2h]",
        "- [ ] Build [needs: dig] [cost: 90m]",
        "- [ ] Paint [cost: 1h]",
    ]
    plan = plan_file(tmp_path, iteration(*lines, "- [ ] Sign [for: human] [cost: 1h]"))
    page = visit(plan)
    expect(page.locator(".finish")).to_have_text("3 of 4 open tasks done in 4 h 30 min with 1 agent")
    page.fill("#agents", "2")
    expect(page.locator(".answer b")).to_have_text("3 of 4 open tasks done in 3 h 30 min")
    expect(page.locator(".path .link")).to_have_text(["Dig", "Build"])
    expect(page.locator(".slot.critical")).to_have_count(2)
    dig, build, paint = (
        page.locator(".slot", has_text=text).bounding_box() for text in ("Dig", "Build", "Paint")
    )
    assert build["x"] == pytest.approx(dig["x"] + dig["width"], abs=1)
    assert paint["width"] == pytest.approx(dig["width"] / 2, abs=1)
    powerplan.complete_task(plan, "dig")
    expect(page.locator(".answer b")).to_have_text("2 of 3 open tasks done in 1 h 30 min")

    run(script("powerplan"), "board", "--output", "board.html", cwd=tmp_path)
    saved = visit((tmp_path / "board.html").as_uri(), offline=True)
    expect(saved.locator(".answer b")).to_have_text("2 of 3 open tasks done in 2 h 30 min")
    saved.click(".slot:has-text('Paint')")
    saved.reload()
    expect(saved.locator("#details h2")).to_have_text("Paint")


def test_the_forecast_takes_iterations_in_the_order_in_which_they_are_handed_out(tmp_path):
    first = ["- [ ] A [id: a]", "- [ ] B [id: b]", "- [ ] C [id: c] [needs: early]", "- [ ]* D [id: d]"]
    later = [f"- [ ] Step [id: s{n}] {f'[needs: s{n - 1}]' * bool(n)}" for n in range(6)]
    later += ["- [ ] Early [id: early]", "- [ ] Taken [id: taken]"]
    plan = plan_file(tmp_path, iteration(*first, "### v0.2.0 — Later", *later), "ada")
    powerplan.claim_task(plan, "taken")
    starts = {slot["id"]: slot["start"] for slot in outlook(glance(plan), "3")["schedule"]}
    assert starts["taken"] == 0
    assert max(starts[id] for id in "abc") == 1
    assert starts["s0"] == 2


def test_without_the_planner_the_page_says_what_the_forecast_needs(tmp_path, visit, monkeypatch):
    monkeypatch.setitem(sys.modules, "agent_task_planner", None)
    expect(visit(plan_file(tmp_path)).locator("#timeline")).to_contain_text("planner extra")
