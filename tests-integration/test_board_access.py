"""The board for every reader: under axe-core's rules, and in Firefox."""

import pytest
from playwright.sync_api import expect

import powerplan
from harness.browser import IN_SIGHT, PHONE, findings, served
from harness.firefox import firefox
from harness.programs import script
from plan_testing import plan_file

pytest_plugins = ["harness.browser"]

ENTER = "\ue007"
BUSY = """\
# Shop
## Phase 1: Base
**Goal:** hold things
- [x] T001 Start [agent: bo]
- [ ] T002 [P] Cart [cost: 2h] [priority: P1]
  - mind the tax
  - [x] Add
  - [ ] Remove
- [ ] T003 [P] Wallet
- [ ] T004 [P] Policy
- [ ] T005 [P] Contract [for: human]
- [ ] T006 [P] Logo
- [ ] T007 [P] Banner [status: dropped]
## Phase 2: Pay
- [ ] T008 Charge
- [ ] T009 Refund [needs: nowhere]
## Backlog
- Someday
"""


@pytest.fixture
def plan(tmp_path):
    plan = plan_file(tmp_path, BUSY, "ada")
    powerplan.release_task(plan, "T003", "no key", failed=True)
    powerplan.release_task(plan, "T004", ask="How many days?")
    powerplan.claim_task(plan, "T002")
    return plan


@pytest.mark.parametrize("options", [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}])
def test_axe_finds_nothing(plan, visit, options):
    page = visit(plan, **options)
    home = page.url.partition("#")[0]
    expect(page.locator(".slot")).to_have_count(2)
    assert findings(page) == []
    for view in ("#task=T008", "#task=T002&group=Phase+1:+Base", "#search=a", "#search=cart&task=gone"):
        page.goto(home + view)
        assert findings(page) == []
    plan.path.write_bytes(b"")
    expect(page.locator("#problem")).to_be_visible()
    assert findings(page) == []


def test_in_firefox(plan, tmp_path):
    with served(script("powerplan"), tmp_path) as (url, _), firefox(tmp_path / "profile") as browser:
        assert browser.capabilities["browserName"] == "firefox"
        browser.call("Navigate", url=url)
        assert browser.text(".column.claimed .text") == "T002 [P] Cart"
        assert browser.text(".slot.claimed") == "T002 [P] Cart"
        browser.call("ElementSendKeys", id=browser.find("#search"), text=f"charge{ENTER}")
        assert browser.text("#details .roots .text") == "T003 [P] Wallet"
        seen = f"return [...document.querySelectorAll('.box')].map({IN_SIGHT})"
        assert set(browser.call("ExecuteScript", script=seen)["value"]) == {True}
        powerplan.reopen_task(plan, "T003")
        assert browser.text(".box.ready[data-task=T003] .text") == "T003 [P] Wallet"
        browser.call("Back")
        assert browser.text("body:not(.selected) .results h2") == "1 result for “charge”"
