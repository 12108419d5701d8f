"""A run's pull request, against a stand-in for gh whose calls are checked against the real one's help."""

from threading import Event

import pytest
from markdown_it import MarkdownIt

from harness.programs import git, run
from harness.stand_in_gh import StandInGh
from powerplan.runner.pull_request import GhProblem, publish, require_gh

CART = ("T1", "Add the cart")


@pytest.fixture
def gh(project, tmp_path, monkeypatch):
    git(project, "remote", "add", "origin", "https://ada:secret@example.invalid/shop.git")
    return StandInGh(tmp_path / "bin", monkeypatch)


def published(project, *tasks, notes=(), check="pytest -q"):
    names = {"remote": "origin", "branch": "agents", "base": "main", "title": "Shop"}
    return publish(project, **names, check=check, tasks=tasks, notes=notes, cancelled=Event())


def test_it_opens_a_draft_that_lists_the_check_the_tasks_and_the_notes(project, gh):
    address = published(project, CART, notes=["ci.sh is changed"])
    (pull,) = gh["pulls"]
    assert pull["url"] == address
    assert pull["draft"]
    assert (pull["head"], pull["base"], pull["title"]) == ("agents", "main", "Shop")
    items = [line for line in pull["body"].splitlines() if line.startswith("- ")]
    assert items == ["- `pytest -q`", "- `T1` Add the cart", "- ci.sh is changed"]


def test_an_update_keeps_earlier_tasks_and_all_that_a_person_wrote(project, gh):
    address = published(project, CART)
    (pull,) = gh["pulls"]
    edited = "Look first.\n" + pull["body"].replace("the cart", "the cart\n  - tried it") + "\nThanks!"
    edited = edited.replace("\n", "\r\n")
    gh["pulls"] = [pull | {"body": edited}]
    assert published(project, ("T2", "Pay")) == address
    assert [each["body"] for each in gh["pulls"]] == [
        edited.replace("tried it\r\n", "tried it\r\n- `T2` Pay\n")
    ]


def test_a_body_that_was_replaced_gets_the_lists_again(project, gh):
    published(project, CART)
    gh["pulls"] = [gh["pulls"][0] | {"body": "Mine."}]
    published(project, CART)
    assert gh["pulls"][0]["body"].startswith("Mine.\n\n### Checked with")


def test_with_nothing_new_nothing_is_written(project, gh):
    for _ in range(2):
        published(project, CART, notes=["a note"])
    assert [call[1] for call in gh["calls"]] == ["list", "create", "list"]


@pytest.mark.parametrize("other", [{"isCrossRepository": True}, {"state": "merged"}])
def test_a_forks_or_a_merged_pull_request_is_not_ours(project, gh, other):
    first = published(project, CART)
    gh["pulls"] = [gh["pulls"][0] | other]
    assert published(project, CART) != first


def test_a_tasks_words_stay_text(project, gh):
    published(project, ("T1", "Ask @ada, fixes #7\n<!-- powerplan: tasks --> <b>*x*</b>"), check="test `id`")
    html = MarkdownIt().render(gh["pulls"][0]["body"])
    assert "<code>@ada,</code> fixes <code>#7</code> &lt;!-- powerplan: tasks --&gt; &lt;b&gt;*x*" in html
    assert "<code>test `id`</code>" in html


def test_a_long_plan_fits_what_github_takes(project, gh):
    for _ in range(2):
        published(project, *((f"T{n}", "word " * 100) for n in range(1000)))
    assert len(gh["pulls"][0]["body"]) < 65_536
    assert gh["pulls"][0]["body"].count("no room") == 1


def test_among_several_remotes_ours_is_named_without_its_password(project, gh):
    git(project, "remote", "add", "upstream", "https://example.invalid/theirs.git")
    published(project, CART)
    assert {call[-1] for call in gh["calls"]} == {"--repo=https://example.invalid/shop.git"}


def test_a_refusal_gives_ghs_reason_and_the_next_move(project, gh):
    gh["refusal"] = "not logged in"
    with pytest.raises(GhProblem, match=r"not logged in.*gh auth login"):
        require_gh(project)
    with pytest.raises(GhProblem, match=r"not logged in.*pushed to agents"):
        published(project, CART)


def test_a_missing_gh_is_named(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    with pytest.raises(GhProblem, match="not on the PATH"):
        require_gh(project)


def test_the_real_gh_has_every_flag_and_field_that_is_used(project, tmp_path, monkeypatch):
    git(project, "remote", "add", "origin", "https://example.invalid/shop.git")
    git(project, "remote", "add", "upstream", "https://example.invalid/theirs.git")
    with monkeypatch.context() as patch:
        gh = StandInGh(tmp_path / "bin", patch)
        require_gh(project)
        published(project, CART)
        published(project, ("T2", "Pay"))
    monkeypatch.setenv("GH_NO_UPDATE_NOTIFIER", "1")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    assert {call[1] for call in gh["calls"]} == {"view", "list", "create", "edit"}
    for call in gh["calls"]:
        words = set(run("gh", *call[:2], "--help").stdout.replace(",", " ").split())
        assert {word.partition("=")[0] for word in call if word.startswith("--")} <= words
        fields = [word.removeprefix("--json=").split(",") for word in call if word.startswith("--json=")]
        if fields and "FIELDS" in words:  # An old gh does not list them.
            assert set(fields[0]) <= words
