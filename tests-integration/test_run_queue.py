"""A run's queue: what lands and when, repairs, gates, and a person at work beside it."""

import os
import signal

import pytest

from harness.landing import first_parents, landed_ids
from harness.programs import git, run, script
from harness.shell_run import PART, PAUSE, ShellRun, numbered, until
from harness.stand_in_gh import StandInGh

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The agents are POSIX shell")

NOT_BROKEN = "! test -e broken"
PAUSING_CHECK = f"if [ -e T001.txt ]; then {PAUSE}; fi"


def with_remote(team, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", team.main, tmp_path / "remote.git")
    git(team.main, "remote", "add", "origin", tmp_path / "remote.git")
    return tmp_path / "remote.git"


def test_a_red_trunk_stops_the_run_before_any_agent_and_shows_why(tmp_path):
    team = ShellRun(tmp_path, numbered(2), "echo no database; exit 1")
    summary = team(PART)
    assert summary["output"] == "no database"
    assert "--start-red" in summary["remedy"]
    assert team.sessions == []


def test_a_tree_that_has_passed_is_not_checked_again_at_the_start(tmp_path):
    team = ShellRun(tmp_path, numbered(2), "echo >> $NOTES/checks")
    team(PART, "--max-tasks=1")
    team(PART)
    assert len((team.notes / "checks").read_text()) == 3


def test_a_new_project_gathers_work_until_the_check_first_passes(tmp_path):
    team = ShellRun(tmp_path, numbered(4, "[P] "), "test -e T003.txt")
    assert team(f"ls > $NOTES/$POWERPLAN_TASK; {PART}", "--start-red", "--agents=3")["success"]
    assert "T002.txt" in (team.notes / "T003").read_text()
    assert len(team.sessions) == 4
    for commit in git(team.main, "rev-list", "--first-parent", "main").split()[:-1]:
        assert "T003.txt" in team.files(commit)


def test_no_more_than_ten_tasks_gather_and_none_is_blamed(tmp_path):
    team = ShellRun(tmp_path, numbered(12), "false")
    summary = team(PART, "--start-red")
    assert len(team.sessions) == 10
    assert summary["failed"] == []
    assert team(PART, "--check=true")["success"]
    assert len(team.sessions) == 12


def test_a_plan_is_the_first_commit_of_an_empty_repository(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    git(team.main, "update-ref", "-d", "HEAD")
    git(team.main, "rm", "-q", "--cached", "PLAN.md")
    team.write({"mine": "draft\n"})
    assert team(PART)["success"]
    assert "not in git yet" in team.said
    assert git(team.main, "status", "--porcelain") == "?? mine\n"


def test_agents_work_ahead_on_top_of_what_they_need_and_no_further_than_they_may(tmp_path):
    team = ShellRun(tmp_path, numbered(6), PAUSING_CHECK)
    with team.during(f"ls > $NOTES/$POWERPLAN_TASK; {PART}", "--ahead=3", "--agents=2"):
        until(lambda: team.is_queued("T004"))
        assert len(team.sessions) == 4
        assert team.landed == []
    assert "T003.txt" in (team.notes / "T004").read_text()
    assert team.landed == [f"T00{n}" for n in range(1, 7)]
    assert len(first_parents(team.main)) < 6


def test_each_task_of_a_landing_is_one_commit_that_can_be_reverted_alone(tmp_path):
    team = ShellRun(tmp_path, numbered(5, "[P] "), PAUSING_CHECK)
    with team.during(PART):
        until(lambda: team.is_queued("T005"))
    assert first_parents(team.main)[-1].endswith("T004, T005 into main")
    commit = git(team.main, "log", "--format=%H", "--no-merges", "--grep=^T005").strip()
    git(team.main, "revert", "--no-edit", commit)
    assert team.files() == ["PLAN.md", "T001.txt", "T002.txt", "T003.txt", "T004.txt"]
    assert "T005" in team.powerplan("next-task").stdout


@pytest.mark.parametrize("checks", ["1", "3"])
def test_only_the_task_at_fault_is_repaired_and_what_stands_on_it_is_not_written_again(tmp_path, checks):
    team = ShellRun(tmp_path, numbered(5), f"{PAUSING_CHECK}; ! grep -s typo T003.txt")
    agent = f"""case $POWERPLAN_TASK-$POWERPLAN_ROLE in
        T003-work) echo a typo > T003.txt;;
        T003-repair) sed -i.log s/typo/mend/ T003.txt;; *) {PART};; esac"""
    with team.during(agent, "--checks", checks):
        until(lambda: team.is_queued("T005"))
    assert team.sessions == [*(f"T00{n} work" for n in range(1, 6)), "T003 repair"]
    assert "a typo" in team.brief
    assert team.show("T003.txt") == "a mend\n"
    assert team.landed == [f"T00{n}" for n in range(1, 6)]


@pytest.mark.parametrize("way", ["done again", "dropped"])
def test_work_on_a_failed_task_waits_for_a_later_run(tmp_path, way):
    team = ShellRun(tmp_path, numbered(2), f"{PAUSING_CHECK}; {NOT_BROKEN}")
    with team.during(f"{PART}; [ $POWERPLAN_TASK = T002 ] || touch broken", "--attempts=1"):
        until(lambda: team.is_queued("T002"))
    assert [row["id"] for row in team.summary["failed"]] == ["T001"]
    if way == "dropped":
        team.powerplan("remove-task", "T001")
    else:
        team.powerplan("reopen-task", "T001")
    assert team(PART)["success"]
    assert team.sessions.count("T002 work") == 1
    assert "broken" not in team.files()
    assert "T002.txt" in team.files()


def test_conflicts_are_resolved_one_at_a_time_and_count_as_no_attempt(tmp_path):
    team = ShellRun(tmp_path, numbered(4, "[P] "), files={"index": "routes\n"})
    together = "until [ $(wc -l < $NOTES/sessions) -ge 4 ]; do sleep 0.05; done"
    adding = "grep -q $POWERPLAN_TASK index || echo $POWERPLAN_TASK >> index"
    agent = f"sed -i.log -E '/^[<=>]{{7}}/d' index; {adding}; {together}"
    assert team(agent, "--agents=4", "--attempts=1")["success"]
    assert sorted(team.show("index").split()) == ["T001", "T002", "T003", "T004", "routes"]
    assert len(team.sessions) == 7


@pytest.mark.parametrize(
    ("work", "repair"),
    [
        ("echo agent >> index", "true"),
        ("echo agent >> index", "mv index moved"),
        ("mkdir docs; touch docs/a", "true"),
    ],
    ids=["left", "moved", "a folder for a file"],
)
def test_an_unresolved_conflict_never_lands(tmp_path, work, repair):
    team = ShellRun(tmp_path, numbered(1), files={"index": "routes\n"})
    with team.during(f"{PAUSE}; if [ $POWERPLAN_ROLE = work ]; then {work}; else {repair}; fi"):
        team.commit({"index": "routes\nperson\n", "docs": "1\n"})
    assert "A conflict is not resolved" in team.said
    assert team.landed == []
    assert team.show("index") == "routes\nperson\n"


def test_work_follows_a_rename_on_the_trunk_and_a_deletion_there_is_a_conflict(tmp_path):
    text = "".join(f"line {n}\n" for n in range(20))
    team = ShellRun(tmp_path, numbered(1), files={"old": text, "gone": "1\n"})
    with team.during(f"{PAUSE}; [ $POWERPLAN_ROLE = repair ] || echo mine | tee -a old >> gone"):
        git(team.main, "mv", "old", "new")
        git(team.main, "rm", "-q", "gone")
        team.commit()
    assert team.sessions == ["T001 work", "T001 repair"]
    assert team.show("new") == f"{text}mine\n"
    assert team.show("gone") == "1\nmine\n"


def test_a_flaky_check_is_named_and_the_work_is_written_once(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "! test -e a || test -e $NOTES/once || ! touch $NOTES/once")
    summary = team("test -e a || { echo >> $NOTES/written; touch a; }")
    assert summary["flaky"] == ["T001"]
    assert (team.notes / "written").read_text() == "\n"


def test_a_trunk_that_turns_red_blames_nobody_and_keeps_the_queue(tmp_path):
    team = ShellRun(tmp_path, numbered(3, "[P] "), NOT_BROKEN)
    with team.during(f"{PAUSE}; {PART}", "--agents=3", "--attempts=1"):
        until(lambda: len(team.sessions) == 3)
        team.commit({"broken": ""})
    assert "on main itself" in team.summary["stopped"]
    git(team.main, "revert", "--no-edit", "HEAD")
    assert team(PART)["success"]
    assert len(team.sessions) == 3


def test_a_check_that_breaks_by_itself_marks_no_task_as_failed(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "! test -e $NOTES/down")
    summary = team(f"touch $NOTES/down; {PART}")
    assert summary["failed"] == []
    assert "on main itself" in summary["stopped"]


def test_a_refused_push_leaves_the_work_queued_for_the_next_run(tmp_path):
    team = ShellRun(tmp_path, numbered(2))
    remote = with_remote(team, tmp_path)
    git(team.main, "config", "powerplan.push", "true")
    team.write({"../remote.git/hooks/pre-receive": "#!/bin/sh\necho it is protected; exit 1\n"})
    assert "it is protected" in team(PART)["output"]
    (remote / "hooks" / "pre-receive").unlink()
    assert team("exit 1")["success"]
    assert landed_ids(remote) == ["T001", "T002"]


def test_unpushed_commits_and_the_remotes_are_joined_behind_a_checked_commit(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team.commit({"theirs": "1\n"})
    remote = with_remote(team, tmp_path)
    git(team.main, "reset", "-q", "--hard", "HEAD^")
    team.commit({"ours": "1\n"})
    git(team.main, "config", "powerplan.push", "true")
    assert team(PART)["success"]
    assert team.files() == ["PLAN.md", "T001.txt", "ours", "theirs"]
    assert git(remote, "rev-parse", "main") == git(team.main, "rev-parse", "main")


def test_a_persons_uncommitted_file_holds_a_landing_back_and_is_not_touched(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team.write({"T001.txt": "mine\n"})
    assert "T001.txt" in team(PART)["output"]
    assert git(team.main, "status", "--porcelain") == "?? T001.txt\n"
    (team.main / "T001.txt").unlink()
    assert team("exit 1")["success"]


def test_what_the_person_amends_away_never_returns(tmp_path):
    team = ShellRun(tmp_path, numbered(2), PAUSING_CHECK, {"oops": "key\n", "fine": "1\n"})
    with team.during(PART):
        until(lambda: team.is_queued("T002"))
        git(team.main, "rm", "-q", "oops")
        git(team.main, "commit", "-q", "--amend", "--no-edit")
    assert team.landed == ["T001", "T002"]
    assert git(team.main, "log", "--full-history", "main", "--", "oops") == ""


def test_the_run_goes_on_while_the_person_is_on_a_branch_without_the_plan(tmp_path):
    team = ShellRun(tmp_path, numbered(3))
    with team.during(f"{PAUSE}; {PART}"):
        git(team.main, "switch", "-q", "--orphan", "pages")
    assert team.landed == ["T001", "T002", "T003"]
    assert os.listdir(team.main) == [".git"]
    git(team.main, "switch", "-q", "main")
    assert team(PART)["success"]
    assert len(team.sessions) == 3


def test_a_rewritten_task_goes_back_to_its_agent_with_the_new_text(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    with team.during(f"{PAUSE}; cat $NOTES/brief >> did", "--attempts=1"):
        team.write({"PLAN.md": numbered(1).replace("Make part 1", "Delete the billing instead")})
    assert "billing" in team.show("did")
    assert "[x] T001 Delete the billing" in team.show("PLAN.md")
    assert git(team.main, "status", "--porcelain") == ""


@pytest.mark.parametrize("way", ["release-task T001 --force", "remove-task T001 --force", "deleted by hand"])
def test_an_agent_whose_task_is_taken_away_is_ended_and_its_work_is_kept(tmp_path, way):
    team = ShellRun(tmp_path, numbered(2, "[P] "))
    with team.during(f"{PART}; [ $POWERPLAN_TASK = T002 ] || {{ {PAUSE}; }}", go=False):
        if way == "deleted by hand":
            team.write({"PLAN.md": numbered(2, "[P] ").replace("- [ ] T001 [P] Make part 1\n", "")})
        else:
            team.powerplan(*way.split())
    assert team.sessions == ["T001 work", "T002 work"]
    assert team.landed == ["T002"]
    assert "+done" in team.powerplan("diff", "T001").stdout


def test_of_an_agents_edits_of_the_plan_only_its_own_and_its_new_tasks_land(tmp_path):
    team = ShellRun(tmp_path, numbered(3) + "- [ ] T004 Sign [for: human]\n")
    meddling = (
        "powerplan add-note T001 'mind the gap'; "
        "sed -i.log 's/\\[ \\]/[x]/; /T003/d' PLAN.md; echo '- [ ] T005 [for: human] Found' >> PLAN.md"
    )
    team(f"{PART}; [ $POWERPLAN_TASK != T001 ] || {{ {meddling}; }}")
    assert team.landed == ["T001", "T002", "T003"]
    for line in ("mind the gap", "[ ] T004", "[ ] T005"):
        assert line in team.show("PLAN.md")
    assert "T002, T003, T004 in the plan are dropped" in team.said


def test_an_editors_old_buffer_takes_no_tick_off_the_trunk(tmp_path):
    team = ShellRun(tmp_path, numbered(3))
    team(PART, "--max-tasks=2")
    team.write({"PLAN.md": numbered(3) + "- [ ] T004 Typed\n"})
    assert team(PART)["success"]
    assert team.show("PLAN.md").count("[x]") == 4
    assert len(team.sessions) == 4


def test_a_question_keeps_the_work_for_after_the_answer(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    agent = "if [ -e half ]; then touch whole; else touch half; powerplan release-task T001 --ask 'Red?'; fi"
    assert team(agent)["landed"] == []
    team.powerplan("add-note", "T001", "Blue", "--answer")
    assert team(agent)["success"]
    assert "Blue" in team.brief
    assert team.files() == ["PLAN.md", "half", "whole"]


def test_an_agents_last_words_are_found_again(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    assert team(f"{PART}; echo Retries are missing.")["tasks"][0]["last_words"] == "Retries are missing."
    assert "Retries are missing." in team.powerplan("get-task", "T001").stdout
    assert "Retries" not in team.show("PLAN.md")


def test_a_list_that_says_nothing_of_order_goes_one_at_a_time_and_stops_at_a_failure(tmp_path):
    team = ShellRun(tmp_path, "## Tasks\n" + "".join(f"- [ ] Do {id} [id: {id}]\n" for id in "abcd"))
    team(f"case $POWERPLAN_TASK in b) test -e a.txt && {PART};; c) ;; *) {PART};; esac", "--agents=3")
    assert team.sessions == ["a work", "b work", "c work", "c work"]
    assert "--any-order" in team.said


def test_a_file_without_work_is_no_success(tmp_path):
    team = ShellRun(tmp_path, "# Plan\n## Task 1: Add the field\n## Task 2: Use it\n")
    assert "powerplan import" in team(PART)["hint"]


def test_a_claim_that_a_killed_run_had_only_just_made_is_given_back(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team.powerplan("claim-task", "T001", "--agent=run-1")
    assert team(PART)["success"]


def test_the_commands_that_a_run_proposes_name_its_plan(tmp_path):
    team = ShellRun(tmp_path, numbered(1), files={"other.md": numbered(1)})
    team(PART, "--approve", "--plan=other.md")
    assert "powerplan --plan other.md approve T001" in team.said


@pytest.mark.parametrize("hook", ["pre-commit", "pre-merge-commit", "post-merge"])
def test_ctrl_c_reaches_a_hook_and_the_work_is_kept(tmp_path, hook):
    team = ShellRun(tmp_path, numbered(1))
    team.write({f".git/hooks/{hook}": f"#!/bin/sh\n{PAUSE}\n"})
    with team.during(PART, go=False) as child:
        child.send_signal(signal.SIGINT)
    assert child.returncode == 130
    (team.notes / "go").touch()
    assert team("true")["success"]
    assert "T001.txt" in team.files()


def test_what_a_hook_adds_is_sorted_like_the_rest(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team.write({".git/hooks/pre-commit": "#!/bin/sh\necho made > generated; git add --all\n"})
    team(f"{PART}; echo key > .env; mkdir node_modules; echo x > node_modules/x")
    assert team.files() == ["PLAN.md", "T001.txt", "generated"]


def test_a_conflict_is_repaired_on_what_it_conflicts_with_although_they_share_no_file(tmp_path):
    team = ShellRun(tmp_path, numbered(2, "[P] "), f"if [ -e new ]; then {PAUSE}; fi", {"old/a": "1\n"})
    agent = (
        """case $POWERPLAN_TASK-$POWERPLAN_ROLE in T001-work) mv old new;; T002-work) echo 2 > old/b;; esac"""
    )
    with team.during(agent):
        until(lambda: len(team.sessions) == 3 and "queued" in team.powerplan("status").stdout)
    assert team.sessions == ["T001 work", "T002 work", "T002 repair"]
    assert team.files() == ["PLAN.md", "new/a", "new/b"]


@pytest.mark.parametrize("cause", ["idle agent", "broken hook"])
def test_five_tasks_that_fail_with_no_landing_between_stop_the_run_and_stay_open(tmp_path, cause):
    team = ShellRun(tmp_path, numbered(7, "[P] "))
    team.write({".git/hooks/pre-commit": "#!/bin/sh\ntest -e $NOTES/mended\n"})
    summary = team(PART if cause == "broken hook" else "true", "--attempts=1")
    assert "no landing between" in summary["stopped"]
    assert summary["failed"] == []
    (team.notes / "mended").touch()
    assert team(PART, "--attempts=1")["success"]


def test_work_that_is_reopened_between_runs_starts_afresh(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team("touch first", "--approve")
    team.powerplan("reopen-task", "T001")
    assert team("touch second")["success"]
    assert team.files() == ["PLAN.md", "second"]


def test_an_agents_prose_in_the_plan_is_kept_and_named(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team(f"{PART}; printf '\\n## Decisions\\nUse cents.\\n' >> PLAN.md")
    assert "its other edits of PLAN.md" in team.said
    (kept,) = (team.main / ".git").glob("powerplan/*/kept/*/PLAN.md")
    assert "Use cents." in kept.read_text()


def test_a_claim_that_lapses_while_the_computer_sleeps_is_made_again(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    clock = "import os, time; now = time.time; time.time = lambda: now() + 7200 * os.path.exists({!r})"
    team.write({"../clock/sitecustomize.py": clock.format(str(team.notes / "later"))})
    team.env["PYTHONPATH"] = str(tmp_path / "clock")
    with team.during(f"{PAUSE}; {PART}", "--agents=2"):
        (team.notes / "later").touch()
        until(
            lambda: (
                next((team.main / ".git").glob("powerplan/*/record.jsonl")).read_text().count('"claimed"')
                == 2
            )
        )
    assert team.summary["success"]
    assert team.sessions == ["T001 work"]


def test_a_task_that_is_moved_to_the_backlog_is_ended_and_holds_nothing_up(tmp_path):
    team = ShellRun(tmp_path, "## Tasks\n- [ ] Do a [id: a]\n- [ ] Do b [id: b]\n")
    with team.during(f"{PART}; [ $POWERPLAN_TASK = b ] || {{ {PAUSE}; }}", go=False):
        team.write({"PLAN.md": "## Tasks\n- [ ] Do b [id: b]\n\n## Backlog\n- [ ] Do a [id: a]\n"})
    assert team.landed == ["b"]


@pytest.mark.parametrize("way", ["--ff", "--squash"])
def test_a_branch_that_has_been_merged_is_brought_up_first(tmp_path, way):
    team = ShellRun(tmp_path, numbered(2))
    team(PART, "--branch=work", "--max-tasks=1")
    git(team.main, "merge", "-q", way, "work")
    team.commit({"later": "1\n"})
    assert team(f"test -e later && {PART}", "--branch=work")["success"]


def test_a_plan_keeps_its_mode(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    (team.main / "PLAN.md").chmod(0o755)
    team.commit()
    team(PART)
    assert git(team.main, "status", "--porcelain") == ""


def test_the_diff_of_held_work_can_be_applied(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team("printf 'a\\0b' > image", "--approve")
    run("git", "apply", cwd=team.main, stdin=team.powerplan("diff", "T001").stdout)
    assert (team.main / "image").read_bytes() == b"a\0b"


def test_gathered_work_lands_although_a_later_task_breaks_the_check_again(tmp_path):
    team = ShellRun(tmp_path, numbered(3), f"{PAUSING_CHECK}; test -e T002.txt && {NOT_BROKEN}")
    agent = f"{PART}; rm -f broken; [ $POWERPLAN_TASK-$POWERPLAN_ROLE != T003-work ] || touch broken"
    with team.during(agent, "--start-red"):
        until(lambda: team.is_queued("T003"))
    assert team.landed == ["T001", "T002", "T003"]


def test_work_does_not_land_once_what_it_needs_has_been_reset_away(tmp_path):
    team = ShellRun(tmp_path, numbered(2))
    team(PART, "--max-tasks=1")
    with team.during(f"{PAUSE}; {PART}"):
        git(team.main, "reset", "-q", "--hard", "HEAD^")
    assert team.landed == []
    team.powerplan("reopen-task", "T001")
    assert team(PART)["landed"] == ["T001", "T002"]
    assert team.sessions.count("T002 work") == 1


def test_an_agent_cannot_reword_its_task(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team(f"{PART}; sed -i.log 's/Make part 1/Make half of part 1/' PLAN.md")
    assert "[x] T001 Make part 1" in team.show("PLAN.md")
    assert "changes to T001 in the plan are dropped" in team.said


def test_a_hook_that_takes_only_conventional_commits_lets_a_landing_through(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team.write({".git/hooks/commit-msg": '#!/bin/sh\nhead -1 "$1" | grep -qE "^(feat|fix|chore): "\n'})
    assert team(PART)["landed"] == ["T001"]


def test_a_need_that_is_added_while_work_waits_holds_it_back(tmp_path):
    plan = "- [ ] Do a [id: a]{}\n- [ ] Sign [id: b] [for: human] [needs: none]\n"
    team = ShellRun(tmp_path, plan.format(""))
    team(PART, "--approve")
    team.write({"PLAN.md": plan.format(" [needs: b]")})
    team.powerplan("approve", "a")
    assert team(PART)["landed"] == []
    team.powerplan("complete-task", "b")
    assert team("exit 1")["landed"] == ["a"]


def test_work_that_one_branch_would_not_take_lands_on_another(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    team.write({"T001.txt": "in the way\n"})
    team(PART)
    assert team("exit 1", "--branch=other")["landed"] == ["T001"]


def test_the_next_run_tries_other_tasks_before_five_that_were_not_blamed(tmp_path):
    team = ShellRun(tmp_path, numbered(6, "[P] "))
    agent = f"[ $POWERPLAN_TASK != T006 ] || {PART}"
    team(agent, "--attempts=1")
    assert team(agent, "--attempts=1")["landed"] == ["T006"]


def test_finished_work_is_not_given_up_because_the_trunk_keeps_moving(tmp_path):
    moving = 'git -C "$POWERPLAN_ROOT" commit -q --allow-empty -m more'
    counting = "echo >> $NOTES/checks; [ $(wc -l < $NOTES/checks) -gt 8 ]"
    changing = (
        f'{{ cp $NOTES/checks "$POWERPLAN_ROOT/count"; git -C "$POWERPLAN_ROOT" add count; {moving}; }}'
    )
    team = ShellRun(tmp_path, numbered(1), f"[ ! -e T001.txt ] || {{ {counting}; }} || {changing}")
    assert team(PART, "--attempts=1")["success"]
    assert team.sessions == ["T001 work"]
    assert first_parents(team.main).count("more") == 8


@pytest.mark.parametrize("fails", ["before", "after"])
def test_an_agent_that_fails_on_top_of_broken_work_is_not_blamed(tmp_path, fails):
    """It fails before or after the check has found the fault."""
    team = ShellRun(tmp_path, numbered(2), f"{PAUSING_CHECK}; {NOT_BROKEN}")
    waiting = "until grep -q repair $NOTES/sessions; do sleep 0.05; done" if fails == "after" else ":"
    agent = f"""{PART}; case $POWERPLAN_TASK-$POWERPLAN_ROLE in
        T001-work) touch broken;; T001-repair) rm broken;; T002-work) {waiting}; exit 1;;
        *) test -e $NOTES/once || {{ touch $NOTES/once; exit 1; }};; esac"""
    with team.during(agent, "--agents=2"):
        until(lambda: team.is_queued("T002") if fails == "before" else len(team.sessions) == 2)
    assert team.landed == ["T001", "T002"]
    assert team.sessions[2:] == ["T001 repair", "T002 repair", "T002 repair"]


def guarded(tmp_path):
    files = {"tests/test_code.sh": "grep -q 1 code\n", "code": "1\n"}
    return ShellRun(tmp_path, numbered(2), "for t in tests/*.sh; do [ ! -e $t ] || sh $t; done", files)


def test_the_guard_gives_one_repair_and_then_holds_the_task_until_it_is_approved(tmp_path):
    team = guarded(tmp_path)
    (held,) = team("echo 2 > code; rm -f tests/test_code.sh")["for_a_person"]
    assert "tests/test_code.sh" in held["reason"]
    assert team.sessions == ["T001 work", "T001 repair"]
    assert "-grep -q 1 code" in team.powerplan("diff", "T001").stdout
    team.powerplan("approve", "T001")
    assert team(PART)["success"]
    assert "Guard: T001: tests/test_code.sh" in git(team.main, "log")
    assert "approve" not in team.show("PLAN.md")


def test_an_answer_that_names_the_file_does_not_lift_the_guard(tmp_path):
    team = guarded(tmp_path)
    team("rm -f tests/test_code.sh")
    team.powerplan("add-note", "T001", "No. Put tests/test_code.sh back.", "--answer")
    assert team("true")["landed"] == []


def test_an_answer_sends_a_held_task_back_and_an_approval_covers_one_diff(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "! grep -s second a")
    team("echo first > a", "--approve")
    team.powerplan("add-note", "T001", "Say second", "--answer")
    team("echo second > a")
    assert "Say second" in team.brief
    team.powerplan("approve", "T001")
    assert team("echo third > a")["for_a_person"][0]["is_held"]
    assert team.landed == []


def test_an_agent_cannot_approve(tmp_path):
    team = ShellRun(tmp_path, numbered(2, "[P] "))
    approving = 'powerplan approve T001 --plan "$POWERPLAN_ROOT/PLAN.md" 2> $NOTES/refusal'
    team(f"{PART}; [ $POWERPLAN_TASK = T001 ] || ! {approving}", "--approve")
    assert "for a person" in (team.notes / "refusal").read_text()
    assert team.landed == []


def test_the_guard_holds_a_workers_branch_too(tmp_path):
    team = guarded(tmp_path)
    git(team.main, "worktree", "add", "-q", "-b", "ada", tmp_path / "ada")
    (tmp_path / "ada" / "tests" / "test_code.sh").unlink()
    landing = (script("powerplan"), "land-task", "T001", "--agent=ada", "--message=work", "--json")
    assert '"Held"' in run(*landing, cwd=tmp_path / "ada", check=False).stdout
    team.powerplan("approve", "T001")
    run(*landing, cwd=tmp_path / "ada")
    assert team.landed == ["T001"]


def test_a_reviewer_asks_for_a_repair_and_changes_nothing(tmp_path):
    team = ShellRun(tmp_path, numbered(2))
    agent = """case $POWERPLAN_TASK-$POWERPLAN_ROLE in
        *-work) echo draft >> a;;
        *-repair) grep -q 'add a title' $NOTES/brief && echo title >> a;;
        T001-review) touch meddled; grep -q title a && echo APPROVE || echo 'REVISE: add a title';;
        T002-review) echo It may be fine.;;
        esac"""
    (held,) = team(agent, "--review")["for_a_person"]
    assert team.show("a") == "draft\ntitle\n"
    assert team.files() == ["PLAN.md", "a"]
    assert "no verdict" in held["reason"]


def test_a_branch_of_its_own_leaves_the_checkout_alone_and_has_one_pull_request(tmp_path, monkeypatch):
    gh = StandInGh(tmp_path / "bin", monkeypatch)
    team = ShellRun(tmp_path, numbered(4))
    remote = with_remote(team, tmp_path)
    agent = f"ls > $NOTES/$POWERPLAN_TASK; [ $POWERPLAN_TASK = T004 ] || {PART}"
    team(agent, "--branch=agents", "--max-tasks=1")
    summary = team(agent, "--branch=agents", "--pr")
    assert "T001.txt" in (team.notes / "T002").read_text()
    assert [row["id"] for row in summary["failed"]] == ["T004"]
    assert landed_ids(remote, "agents") == ["T001", "T002", "T003"]
    assert first_parents(team.main) == []
    assert git(team.main, "status", "--porcelain") == ""
    (pull,) = gh["pulls"]
    assert "Make part 1" in pull["body"]
    assert summary["pull_request"]


def test_land_task_checks_only_what_would_land_even_where_the_cache_is_read_only(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "sh ci.sh", {"ci.sh": "sh app.sh\n", "app.sh": "true\n"})
    git(team.main, "worktree", "add", "-q", "-b", "ada", tmp_path / "ada")
    team.write({"../ada/cert.pem": "key\n", "../ada/app.sh": "test -e cert.pem\n", "../no-folder": ""})
    landing = (script("powerplan"), "land-task", "T001", "--agent=ada", "--message=work")
    env = {"XDG_CACHE_HOME": str(tmp_path / "no-folder")}
    assert "cert.pem" in run(*landing, cwd=tmp_path / "ada", env=env, check=False).stderr
    assert team.landed == []
    git(tmp_path / "ada", "add", "cert.pem")
    git(tmp_path / "ada", "commit", "-qm", "On purpose")
    run(*landing, cwd=tmp_path / "ada", env=env)
    assert team.landed == ["T001"]
    assert len(git(team.main, "worktree", "list").splitlines()) == 2
