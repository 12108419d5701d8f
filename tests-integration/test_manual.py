"""The manual says what the product does."""

import re
import shutil
import sys

import pytest

from harness.programs import ROOT, git_project, run
from harness.transcripts import assert_transcripts_are_true, blocks, shell

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("packages/*/README.md")]


@pytest.mark.parametrize(
    "page", ["docs/team.md", "docs/powerplan.md", "docs/planner.md", "packages/agent-task-planner/README.md"]
)
def test_transcripts(page, tmp_path):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    if page != "docs/team.md":
        shutil.copy(ROOT / "docs/examples/PLAN.md", tmp_path)
    assert_transcripts_are_true(page, git_project(tmp_path))


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_readme_shows_what_the_demo_prints():
    def events(text):
        """Who does what first, and whether there is time for an estimate, is a matter of timing."""
        return sorted(re.sub(r"run-\d", "*", re.sub(r"At this pace.*\n", "", text)).splitlines())

    demo = run(sys.executable, ROOT / "docs/examples/demo.py")
    assert events(blocks("README.md", "text")[0]) == events(demo.stdout)


def test_powerplans_first_steps(tmp_path):
    printed = shell(blocks("packages/powerplan-mcp/README.md", "sh")[0], tmp_path)
    assert "Next: Write the parser (parser)" in printed
    assert "error" not in printed
