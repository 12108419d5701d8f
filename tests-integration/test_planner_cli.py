"""The planner's command line and its manual."""

import json
import re
import signal
import subprocess
import sys

import pytest

from agent_task_planner.schema import limits
from benchmarks.planner_problems import selection_problem
from harness.programs import ROOT, run, script
from harness.stdio import StdioClient

EXAMPLE = json.loads((ROOT / "docs/examples/request.json").read_text(encoding="utf-8"))
MANUAL = (ROOT / "docs/planner.md").read_text(encoding="utf-8")


def planner(*arguments, **options):
    return run(script("agent-task-planner"), *arguments, check=False, cwd=ROOT, **options)


def test_json_from_stdin():
    result = planner("plan", "-", "--json", stdin=json.dumps(EXAMPLE))
    assert json.loads(result.stdout)["execution_order"] == ["retrieve", "verify"]


def test_a_request_may_sit_beside_other_keys_but_holds_none_itself():
    assert "Utility 8" in planner("plan", "-", stdin=json.dumps({"source": "x", "request": EXAMPLE})).stdout
    refused = planner("plan", "-", stdin=json.dumps({"request": EXAMPLE | {"conflict": []}}))
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Did you mean 'conflicts'?" in refused.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_text_survives_any_locale(tmp_path, encoding):
    request = {"budget": 1, "tasks": [{"id": "计划 🚀", "utility": 1, "cost": 1}]}
    (tmp_path / "r.json").write_text(json.dumps(request, ensure_ascii=False), encoding=encoding)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
    assert "计划 🚀" in planner("plan", tmp_path / "r.json", env=ascii_only).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"budget": 1,\n}', "line 2"),
        ('{"budget": 1, "budget": 2}', "'budget' appears twice"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "JSON object"),
        ("```json\n{}\n```", "near '```json"),
        ("// for Monday\n{}", "near '// for Monday"),
        ("\n", "it is empty"),
    ],
    ids=["comma", "repeat", "depth", "list", "fence", "comment", "empty"],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    result = planner("plan", "-", "--json", stdin=text)
    assert result.returncode == 1
    assert cause in json.loads(result.stdout)["error"]
    assert "Traceback" not in result.stderr


def test_a_fresh_process_never_picks_a_finished_task_again():
    request = {name: value for name, value in EXAMPLE.items() if name != "budget"} | {"remaining_budget": 99}
    done = []
    while action := json.loads(
        planner("next", "-", "--json", stdin=json.dumps(request | {"succeeded": done})).stdout
    )["action"]:
        assert action not in done
        done.append(action)
    assert done == ["retrieve", "verify"]


def test_flags_win_over_the_file():
    alone = json.loads(planner("schedule", "docs/examples/team.json", "--agents", "1", "--json").stdout)
    assert (alone["finish"], alone["optimal"]) == (12, True)


def test_check_tells_by_its_exit_status():
    for selected, status in ((["retrieve"], 0), (["verify"], 3)):
        assert planner("check", "-", stdin=json.dumps(EXAMPLE | {"selected": selected})).returncode == status


def test_a_long_solve_shows_progress_and_ends_on_an_interrupt(tmp_path):
    (tmp_path / "hard.json").write_text(
        json.dumps(selection_problem("dense conflicts", "uncorrelated", 5000))
    )
    command = [script("agent-task-planner"), "plan", tmp_path / "hard.json", "--time-limit", "3000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "of 3000 s]" in process.stderr.readline()
            if sys.platform != "win32":  # There Ctrl-C goes to every process of the console.
                process.send_signal(signal.SIGINT)
                assert process.wait(60) == 130
        finally:
            process.kill()


def test_doctor_solves_a_sample():
    assert "loads and solves" in planner("doctor").stdout


def test_the_python_example_in_the_manual_runs():
    [code] = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    assert run(sys.executable, "-c", code).stdout.strip() == code.rpartition("# ")[2].strip()


def test_the_manual_lists_each_tool_with_its_arguments():
    rows = re.findall(r"^\| `(\w+)` \| (`tasks`.*?) \|", MANUAL, re.MULTILINE)
    with StdioClient(script("agent-task-planner-mcp")) as client:
        schemas = {tool["name"]: tool["inputSchema"] for tool in client.tools()}
    assert {name: set(re.findall(r"`([\w?]+)`", cell)) for name, cell in rows} == {
        name: {field + "?" * (field not in schema["required"]) for field in schema["properties"]}
        for name, schema in schemas.items()
    }


def test_the_manual_states_the_limits():
    stated = (
        limits.MAX_TASKS,
        limits.MAX_CONSTRAINTS,
        limits.MAX_ID_LENGTH,
        limits.MAX_TITLE_LENGTH,
        limits.MAX_OTHER_BUDGETS,
        limits.MAX_ATTEMPTS,
        limits.MAX_DECIMALS,
        limits.MAX_SECONDS,
    )
    assert all(f"| {limit:,}" in MANUAL for limit in (*stated, limits.MAX_FILE_BYTES))


@pytest.mark.parametrize("words", [("plan", "-", "--dry-run"), ("check", "-", "--explain"), ("stdio", "--x")])
def test_an_unknown_flag_is_a_usage_error(words):
    result = planner(*words, stdin=json.dumps(EXAMPLE))
    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("plan", ["--explain", "--time-limit"]),
        ("schedule", ["--agents", "--deadline", "--explain", "--time-limit"]),
        ("check", []),
    ],
)
def test_help_shows_a_request_and_the_flags_that_apply(command, flags):
    shown = planner(command, "--help").stdout
    assert "A request: {" in shown
    assert re.findall(r"^  (--[\w-]+)", shown, re.MULTILINE) == [*flags, "--json"]


def test_a_small_request_loads_no_solver():
    command = (sys.executable, "-X", "importtime", "-m", "agent_task_planner", "plan", "-")
    imports = run(*command, stdin=json.dumps(selection_problem("mixed", "small", 24))).stderr
    assert "agent_task_planner.planner" in imports
    assert "ortools" not in imports
    assert "numpy" not in imports


def test_the_public_names_are_at_the_top():
    code = (
        "import agent_task_planner as top; "
        "from agent_task_planner import planner; "
        "print(all(getattr(top, name) is getattr(planner, name) for name in top.__all__))"
    )
    assert run(sys.executable, "-c", code).stdout.strip() == "True"


def test_a_tools_name_works_as_a_command():
    assert "Utility 8" in planner("plan_tasks", "-", stdin=json.dumps(EXAMPLE)).stdout


def test_the_chart_shortens_a_third():
    sent = {"agents": 1, "tasks": [{"id": "a", "cost": 1 / 3}]}
    assert (
        planner("schedule", "-", stdin=json.dumps(sent)).stdout.splitlines()[1].split()[2] == "0.3333333333"
    )
