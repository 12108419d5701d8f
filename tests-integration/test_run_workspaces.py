"""What a run's agents and checks see, and what of an agent's work lands."""

import os
import re
import sys
from pathlib import Path

import pytest

from harness.landing import first_parents, project
from harness.programs import git, run, script
from harness.running import write_files
from harness.shell_run import PART, PAUSE, ShellRun, numbered, until
from powerplan.workspaces.setup import proposed_setup

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The agents are POSIX shell")

UNIT_TEST = "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): assert calc.ONE == 1\n"
FINDER = """\
import importlib.util, sys
MAPPING = {{"calc": {path!r}}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("way", ["path file", "finder", "environment in the checkout", "own PYTHONPATH"])
def test_an_editable_install_leads_to_the_workspace(tmp_path, way):
    files = {"src/calc/__init__.py": "ONE = 1\n", "tests/test_one.py": UNIT_TEST, ".gitignore": "env\n"}
    check = "python -m unittest discover -s tests"
    if way == "own PYTHONPATH":
        check, files = f"PYTHONPATH=tests {check}", files | {"pyproject.toml": ""}
    team = ShellRun(tmp_path, numbered(3, "[P] "), check, files)
    environment = (team.main if way == "environment in the checkout" else tmp_path) / "env"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "outside.py").touch()
    (packages / "__editable___calc.py").write_text(FINDER.format(path=str(team.main / "src" / "calc")))
    (packages / "calc.pth").write_text("import __editable___calc" if way == "finder" else f"{team.main}/src")
    team.env["PATH"] = f"{environment / 'bin'}:{os.environ['PATH']}"
    team(
        """case $POWERPLAN_TASK in
        T001) echo TWO = 2 > src/calc/two.py; echo import calc.two, outside > tests/test_two.py;;
        T002) echo 'not Python (' > src/calc/__init__.py;;
        T003) rm -r src/calc;;
        esac""",
        "--attempts=1",
    )
    assert team.landed == ["T001"]


def test_a_version_manager_that_looks_for_the_systems_python_finds_it(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "python -c pass", {"pyproject.toml": ""})
    shim = '#!/bin/sh\nPATH=${PATH%%${0%/*}:*}${PATH#*${0%/*}:}\nexec python "$@"'
    shims = write_files(tmp_path / "shims", {"python": shim})
    (shims / "python").chmod(0o755)
    team.env["PATH"] = f"{shims}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    git(team.main, "config", "powerplan.checkTimeout", "60")
    assert team(PART)["success"]


def test_ignored_files_reach_agent_and_check_only_if_they_are_included(tmp_path):
    files = {".gitignore": ".env\nlocal/\nprivate\n", ".worktreeinclude": ".env\nlocal/\n"}
    sees = "test -e .env && test -e local/db && ! test -e private"
    team = ShellRun(tmp_path, numbered(2), sees, files)
    team.write({".env": "MODE=test\n", "local/db": "rows\n", "private": "mine\n"})
    assert team(f"{sees} && {PART}")["success"]
    assert ".env" not in team.files()
    assert team.kept() == {}
    assert ".env" in team.powerplan("doctor", check=False).stdout


def test_each_workspace_lies_outside_the_checkout_and_has_ports_of_its_own(tmp_path, home):
    telling = 'echo "$PWD $POWERPLAN_ROOT $POWERPLAN_PORT" >> $NOTES/places'
    team = ShellRun(tmp_path, numbered(2, "[P] "), telling)
    team(f"{telling}; {PART}", "--agents=2")
    places = {tuple(line.split()) for line in (team.notes / "places").read_text().splitlines()}
    assert len({int(port) // 10 for _, _, port in places}) == 3
    assert {root for _, root, _ in places} == {str(team.main)}
    assert all(Path(folder).is_relative_to(home) for folder, _, _ in places)


def test_the_workspaces_of_a_project_that_has_gone_are_cleared_away(tmp_path, home):
    gone, other = (ShellRun(tmp_path / name, numbered(2)) for name in ("gone", "other"))
    gone(PART, "--max-tasks=1")
    assert list(home.rglob("T001.txt"))
    run("rm", "-rf", gone.main)
    other("echo x > other.txt", "--max-tasks=1")
    assert not list(home.rglob("T001.txt"))


def test_set_up_runs_again_only_for_a_changed_manifest_and_its_failure_is_the_tasks(tmp_path):
    team = ShellRun(tmp_path, numbered(3), "cmp package.json installed", {"package.json": "1\n"})
    team.commit({".gitignore": "installed\n"})
    setup = "! grep -q bad package.json && cp package.json installed && basename $PWD >> $NOTES/setups"
    agent = f"""test -e installed || exit 9; {PART}
        case $POWERPLAN_TASK-$POWERPLAN_ROLE in
        T002-work) echo bad > package.json;; T002-repair) echo 2 > package.json;; esac"""
    assert team(agent, "--ahead=0", "--setup", setup)["success"]
    assert "Set-up failed" in team.said
    assert (team.notes / "setups").read_text().count("check-1") == 2


HAS_IMPORTS = "for name in $(cat imports); do test -e deps/$name || exit 1; done"
INSTALLER = "mkdir -p deps; for name in $(cat {}); do touch deps/$name; done"


def test_a_dependency_that_a_task_drops_is_gone_for_the_check(tmp_path):
    files = {"imports": "a b", "requirements.txt": "a b", ".gitignore": "deps\n"}
    team = ShellRun(tmp_path, numbered(1), HAS_IMPORTS, files)
    team("echo a > requirements.txt", "--attempts=1", "--setup", INSTALLER.format("requirements.txt"))
    assert "The check failed" in team.said
    assert team.landed == []


@pytest.mark.parametrize(
    ("setup", "wanted"),
    [
        ('. "$PWD/setup"', "requirements/dev.txt"),
        (". ./tools/setup", "tools/wanted"),
        (INSTALLER.format("wanted"), "wanted"),
    ],
)
def test_set_up_runs_again_when_a_file_that_it_reads_has_changed(tmp_path, setup, wanted):
    installer = INSTALLER.format(wanted)
    files = {
        "imports": "a",
        wanted: "a",
        "setup": installer,
        "tools/setup": installer,
        ".gitignore": "deps\n",
    }
    team = ShellRun(tmp_path, numbered(1), HAS_IMPORTS, files)
    assert team(f"echo a b | tee imports > {wanted}", "--attempts=1", "--setup", setup)["success"]


def test_the_next_run_sees_an_included_folder_as_it_is_then(tmp_path):
    files = {".gitignore": "local/\n", ".worktreeinclude": "local/\n"}
    team = ShellRun(tmp_path, numbered(1), "test -e local/new && ! test -e local/old", files)
    team.write({"local/old": ""})
    assert not team(PART)["success"]
    (team.main / "local/old").rename(team.main / "local/new")
    assert team(PART)["success"]


@pytest.mark.parametrize(("variable", "check"), [("PATH", "tool"), ("NODE_PATH", '"$NODE_PATH/tool"')])
def test_a_search_path_into_the_checkout_leads_to_the_workspace(tmp_path, variable, check):
    team = ShellRun(tmp_path, numbered(1), check, {"bin/tool": "#!/bin/sh\n"})
    rest = f":{os.environ['PATH']}" if variable == "PATH" else ""
    team.env[variable] = f"{team.main}/bin{rest}"
    team("echo exit 1 >> bin/tool", "--attempts=1")
    assert "The check failed" in team.said
    assert team.sessions == ["T001 work"]
    assert team.landed == []


def test_cargo_builds_in_the_workspace_though_the_person_has_one_folder_for_all(tmp_path):
    team = ShellRun(tmp_path, numbered(1), 'test "$CARGO_TARGET_DIR" = "$PWD/target"')
    (tmp_path / "config.toml").write_text(f"[build]\ntarget-dir = '{tmp_path}/all'\n")
    team.env["CARGO_HOME"] = str(tmp_path)
    assert team(PART)["success"]


def test_a_set_up_with_pip_leaves_the_persons_environment_alone(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "python -c 'import made'")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    team.env |= {"PATH": f"{tmp_path}/env/bin:{os.environ['PATH']}", "VIRTUAL_ENV": f"{tmp_path}/env"}
    installing = "pip --version && touch $(python -c 'import site; print(site.getsitepackages()[0])')/made.py"
    assert team(PART, "--setup", installing)["success"]
    assert not list((tmp_path / "env").rglob("made.py"))


def test_the_persons_pytest_sees_what_set_up_has_installed(tmp_path):
    files = {"requirements.txt": "1", "test_one.py": "def test(): pass\n"}
    team = ShellRun(tmp_path, numbered(1), "pytest -q", files)
    outer = tmp_path / "env/site-packages"
    outer.mkdir(parents=True)
    (outer / "luhn.py").write_text("VERSION = 1")
    team.env |= {"PATH": f"{Path(script('pytest')).parent}:{os.environ['PATH']}", "PYTHONPATH": str(outer)}
    installing = f"""{sys.executable} -m venv --without-pip .venv
        echo VERSION = $(cat requirements.txt) > $(echo .venv/lib/*/site-packages)/luhn.py"""
    agent = "echo 2 > requirements.txt; echo 'import luhn; assert luhn.VERSION == 2' > test_two.py"
    assert team(agent, "--attempts=1", "--setup", installing)["success"]


LIBRARY = "[project]\nname = 'shop'\n"


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"pyproject.toml": LIBRARY}, "-e ."),
        ({"setup.py": ""}, "-e ."),
        ({"pyproject.toml": LIBRARY + "optional-dependencies = {docs = [], dev = []}"}, '-e ".[dev]"'),
        ({"pyproject.toml": LIBRARY, "requirements-dev.txt": ""}, "-r requirements-dev.txt -e ."),
        ({"pyproject.toml": LIBRARY, "requirements.txt": ""}, "-r requirements.txt"),
        ({"pyproject.toml": "[tool.ruff]"}, None),
        ({"pyproject.toml": "<<<<<<<"}, None),
        ({"requirements'; reboot; '.txt": ""}, None),
    ],
)
def test_the_proposed_set_up_installs_the_project_and_its_test_tools(tmp_path, files, wanted):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = proposed_setup(tmp_path).partition("powerplan.setup ")[2]
    assert command == (f"'pip install {wanted}'" if wanted else "")


def test_a_changed_manifest_with_no_set_up_stops_the_run_and_blames_nobody(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "! grep -q new requirements.txt", {"requirements.txt": "old\n"})
    summary = team("echo new >> requirements.txt")
    assert "pip install -r requirements.txt" in summary["remedy"]
    assert summary["failed"] == []
    assert team("exit 1", "--check=true")["success"]
    assert team.sessions == ["T001 work"]


def test_what_one_check_has_built_does_not_help_the_next(tmp_path):
    files = {"source": "1\n", ".gitignore": "built\n"}
    team = ShellRun(tmp_path, numbered(1), "cp source built; test -e built", files)
    assert team("rm -f source")["landed"] == []


def test_new_source_that_git_ignores_is_kept_and_named_and_can_be_added_by_force(tmp_path):
    files = {"ci.sh": "sh app.sh\n", "app.sh": "true\n", ".gitignore": "lib/\n"}
    team = ShellRun(tmp_path, numbered(1), "sh ci.sh", files)
    work = "mkdir lib; echo ': hours' > lib/util.sh; echo . lib/util.sh > app.sh"
    assert team(f"if [ $POWERPLAN_ROLE = work ]; then {work}; else git add -f lib/util.sh; fi")["success"]
    assert re.search(r"do not land.*lib", team.brief)
    assert team.show("lib/util.sh") == ": hours\n"


def test_what_only_looks_like_a_cache_or_litter_lands(tmp_path):
    files = {"package.json": "{}", ".gitignore": "build/\n", "test/node_modules/a/index.js": ""}
    team = ShellRun(tmp_path, numbered(1), files=files)
    new = {"build/webpack.js", "staged.log", "test/node_modules/a/new.js", "test/access.log"}
    team(f"mkdir build; date | tee {' '.join(new)}; git add -f build staged.log")
    assert set(team.files()) == {"PLAN.md", *files, *new}


def test_a_file_that_the_agent_stops_tracking_leaves_the_trunk_and_is_kept(tmp_path):
    team = ShellRun(tmp_path, numbered(1), files={"local.cfg": "mine\n", "code": ""})
    team("echo local.cfg > .gitignore; git rm -q --cached local.cfg code")
    assert team.files() == [".gitignore", "PLAN.md", "code"]
    assert team.kept() == {"local.cfg": "mine\n"}


def test_secrets_and_links_that_lead_outside_land_only_if_the_task_names_them(tmp_path):
    team = ShellRun(tmp_path, "- [ ] T001 Add the fixture test.pem, and read .env.example\n")
    team("echo a > test.pem; echo b > .env; ln -s /etc/hostname outside; ln -s test.pem inside; git add .")
    assert team.files() == ["PLAN.md", "inside", "test.pem"]
    assert team.kept()[".env"] == "b\n"
    assert ".env, outside" in team.said


def test_a_tracked_log_and_a_clients_tracked_local_settings_are_no_work(tmp_path):
    litter = ("debug.log", ".claude/settings.local.json")
    work = ("named.log", "test/access.log", ".claude/settings.json")
    team = ShellRun(tmp_path, "- [ ] T001 Trim named.log\n", files=dict.fromkeys(litter + work, "old\n"))
    team(f"echo new | tee {' '.join(litter + work)}")
    assert [name for name in litter + work if team.show(name) == "new\n"] == list(work)
    assert sorted(team.kept()) == ["debug.log", "settings.local.json"]


def test_a_clients_litter_and_caches_are_no_work(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    litter = "mkdir -p .claude node_modules/x; date > .claude/s; date > a.log; touch node_modules/x/y"
    summary = team(f"{litter}; touch .bashrc; chmod a-w .bashrc")
    assert summary["landed"] == []
    assert "changed nothing" in team.said
    assert sorted(team.kept()) == ["a.log", "s"]


@pytest.mark.parametrize(
    "mischief",
    [
        "git switch -q mine",
        "git switch -q mine; git rebase -q -x false main",
        "rm .git; git init -q",
        "echo x > $(git rev-parse --git-dir)/index; touch $(git rev-parse --git-dir)/index.lock",
        "git update-index --assume-unchanged code",
        "git clean -qfdx",
    ],
)
def test_the_work_is_saved_whatever_the_agent_does_with_git(tmp_path, mischief):
    team = ShellRun(tmp_path, numbered(1), files={"code": "1\n"})
    git(team.main, "branch", "mine")
    before = git(team.main, "rev-parse", "mine")
    assert team(f"{mischief}; echo 2 > code")["success"]
    assert team.show("code") == "2\n"
    assert git(team.main, "rev-parse", "mine") == before


def test_a_nested_repository_lands_as_plain_files(tmp_path):
    team = ShellRun(tmp_path, numbered(1))
    scaffolding = "git init -q web; echo 1 > web/a; git init -q web/in; echo 2 > web/in/b; git -C web add a"
    team(
        f"{scaffolding}; git -C web -c user.name=a -c user.email=a@example.invalid commit -qm x; git add web"
    )
    assert team.files() == ["PLAN.md", "web/a", "web/in/b"]


def test_work_outside_a_sparse_checkout_lands_and_is_checked(tmp_path):
    files = {"app/a": "1\n", "lib/l": "1\n", "other/o": "1\n"}
    team = ShellRun(tmp_path, numbered(1), "! test -e other/o && ! grep -qs bad lib/l", files)
    git(team.main, "sparse-checkout", "set", "app")
    writing = "mkdir -p lib docs; echo new > docs/d; echo bad > lib/l"
    assert team(f"if grep -qs bad lib/l; then echo good > lib/l; else {writing}; fi")["success"]
    assert team.files() == ["PLAN.md", "app/a", "docs/d", "lib/l", "other/o"]
    assert team.show("lib/l") == "good\n"


def test_what_an_agents_own_sparse_patterns_hide_is_not_deleted(tmp_path):
    team = ShellRun(tmp_path, numbered(2), files={"app/a": "1\n", "lib/l": "1\n"})
    assert team(f"test -e lib/l && git sparse-checkout set app && {PART}")["success"]
    assert team.files() == ["PLAN.md", "T001.txt", "T002.txt", "app/a", "lib/l"]


def test_read_only_and_unreadable_folders_stop_nothing(tmp_path, home):
    leaving = "mkdir -p tmp/a tmp/b; touch tmp/a/f tmp/b/f; chmod a-w tmp/a; chmod 0 tmp/b"
    team = ShellRun(tmp_path, numbered(2), f"! test -e tmp && {{ {leaving}; }}", {".gitignore": "tmp\n"})
    as_a_user = [] if os.getuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
    command = [*as_a_user, script("powerplan"), *team.command(f"{PART}; {leaving}")]
    assert "tmp/b (unreadable)" in run(*command, cwd=team.main, env=team.env).stderr
    assert team.landed == ["T001", "T002"]
    assert not list(home.rglob("unremovable-*"))


def with_submodule(tmp_path, check):
    run("git", "config", "--global", "protocol.file.allow", "always")
    run("git", "config", "--global", "user.name", "test")
    run("git", "config", "--global", "user.email", "test@example.invalid")
    library = project(tmp_path / "library", "1\n", name="lib.h")
    team = ShellRun(tmp_path, numbered(1), check)
    git(team.main, "submodule", "add", "-q", library, "vendor")
    team.commit()
    return team


def test_a_submodules_commits_and_edits_outlive_the_workspace(tmp_path):
    team = with_submodule(tmp_path, "test -e vendor/lib.h")
    assert team("cd vendor; echo committed > lib.h; git commit -qam fix; echo loose > more.h")["success"]
    git(team.main, "submodule", "update", "-q")
    assert (team.main / "vendor" / "lib.h").read_text() == "committed\n"
    assert "+loose" in git(team.main / "vendor", "log", "--all", "-p")
    assert "vendor (uncommitted edits" in team.said


@pytest.mark.parametrize("removing", ["git rm -q vendor", "rm -rf vendor .gitmodules"])
def test_plain_files_can_take_a_submodules_place(tmp_path, removing):
    team = with_submodule(tmp_path, "true")
    team(f"{removing}; mkdir vendor; echo ours > vendor/lib.h", "--branch=work")
    assert team.show("vendor/lib.h", "work") == "ours\n"


def test_a_second_session_does_not_overwrite_the_firsts_edits_in_a_submodule(tmp_path):
    team = with_submodule(tmp_path, "! test -e broken")
    first, second = "touch broken; echo first > vendor/a.h", f"rm broken; {PART}; echo second > vendor/b.h"
    team(f"if [ $POWERPLAN_ROLE = work ]; then {first}; else {second}; fi")
    assert {"+first", "+second"} <= set(git(team.main / "vendor", "log", "--all", "-p").split())


def test_a_repair_finds_its_earlier_edits_in_a_submodule_and_can_commit_them(tmp_path):
    team = with_submodule(tmp_path, "! test -e T001.txt || test -e vendor/more.h")
    first, second = f"{PART}; echo more > vendor/more.h", "cd vendor; git add more.h; git commit -qm more"
    assert team(f"if [ $POWERPLAN_ROLE = work ]; then {first}; else {second}; fi")["success"]
    git(team.main, "submodule", "update", "-q")
    assert (team.main / "vendor" / "more.h").read_text() == "more\n"


def test_a_submodules_new_commits_wait_for_a_person_where_landings_are_pushed(tmp_path):
    team = with_submodule(tmp_path, "true")
    git(tmp_path, "clone", "-q", "--bare", team.main, tmp_path / "remote.git")
    git(team.main, "remote", "add", "origin", tmp_path / "remote.git")
    git(team.main, "config", "powerplan.push", "true")
    (held,) = team("cd vendor; echo 2 > lib.h; git commit -qam fix")["for_a_person"]
    assert "Push its new commits in vendor" in held["reason"]
    assert team.landed == []


def test_work_that_cannot_be_saved_stays_in_its_workspace_until_it_can(tmp_path):
    team = ShellRun(tmp_path, numbered(1), files={".gitattributes": "*.txt filter=full\n"})
    git(team.main, "config", "filter.full.clean", "! test -e $NOTES/full && cat")
    git(team.main, "config", "filter.full.smudge", "cat")
    git(team.main, "config", "filter.full.required", "true")
    stopped = team("touch $NOTES/full; echo hours > a.txt")["stopped"]
    assert Path(re.search(r"still in (\S+)\. ", stopped)[1], "a.txt").read_text() == "hours\n"
    assert not team("rm a.txt")["success"]
    (team.notes / "full").unlink()
    assert team("true")["success"]
    assert team.show("a.txt") == "hours\n"


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere only the process group is ended")
@pytest.mark.parametrize("who", ["agent", "check"])
def test_a_daemon_ends_with_what_started_it(tmp_path, who):
    daemon = "setsid sh -c 'echo $$ > $NOTES/pid; exec sleep 600' >/dev/null 2>&1 & sleep 0.5"
    team = ShellRun(tmp_path, numbered(1), daemon if who == "check" else "true")
    assert team(f"{PART}; {daemon}" if who == "agent" else PART)["success"]
    state = run("ps", "-o", "stat=", "-p", (team.notes / "pid").read_text().strip(), check=False).stdout
    assert state.strip()[:1] in ("", "Z")


def test_hooks_in_an_ignored_folder_apply_and_what_they_mend_lands(tmp_path):
    hook = """#!/bin/sh
        if git diff --cached | grep -q '^+debugger'; then echo no debugger, please; exit 1; fi
        if grep -qs ' $' b; then sed -i.old 's/ *$//' b; rm b.old; exit 1; fi"""
    team = ShellRun(tmp_path, numbered(2, "[P] "), files={".gitignore": ".hooks\n"})
    team.write({".hooks/pre-commit": hook, ".hooks/commit-msg": '#!/bin/sh\ngrep -qE "^(Merge|chore:)" "$1"'})
    git(team.main, "config", "core.hooksPath", ".hooks")
    team("[ $POWERPLAN_TASK = T002 ] && echo debugger > a || echo 'fine ' > b")
    assert team.landed == ["T001"]
    assert team.show("b") == "fine\n"
    assert "no debugger, please" in team.brief


def test_what_a_check_rewrites_joins_the_task_that_wrote_it_and_its_own_output_does_not(tmp_path):
    mending = "for f in T*.txt; do [ -e $f ] && echo tidy > $f; done; echo $$ > stamp"
    waiting = f"if [ -e T001.txt -a ! -e $NOTES/go ]; then {PAUSE}; fi"
    team = ShellRun(tmp_path, numbered(3, "[P] "), f"{waiting}; {mending}", {"stamp": "0\n"})
    with team.during(PART):
        until(lambda: team.is_queued("T003"))
    assert team.summary["success"]
    assert team.show("stamp") == "0\n"
    assert "+done" not in git(team.main, "log", "-p", "main")
    for commit in git(team.main, "rev-list", "--no-merges", "-3", "main").split():
        assert len(git(team.main, "show", "--name-only", "--format=", commit).split()) == 2


def test_a_check_that_never_stops_rewriting_the_work_is_a_failure(tmp_path):
    team = ShellRun(tmp_path, numbered(1), "for f in T*.txt; do [ ! -e $f ] || echo more >> $f; done")
    team(PART, "--attempts=1")
    assert "The check changes T001.txt each time" in team.said
    assert first_parents(team.main) == []
