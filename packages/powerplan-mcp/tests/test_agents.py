"""Agents as the runner starts them: real processes, with a stand-in that prints a client's events."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path
from threading import Event

import pytest

from planwork_core.errors import InvalidArgument
from powerplan.agents.agent import Agent, choose_agent
from powerplan.agents.presets import PRESETS
from powerplan.agents.sandbox import bounds_for, require_sandbox
from powerplan.agents.session import Request, Usage

STAND_IN = """
import json, sys, time
calls = json.load(open("calls.json"))
json.dump(calls[1:], open("calls.json", "w"))
print(json.dumps(sys.argv[1:]), file=open("commands.jsonl", "a"))
for step in calls[0]:
    if isinstance(step, float):
        time.sleep(step)
    elif isinstance(step, int):
        sys.exit(step)
    else:
        print(step if isinstance(step, str) else json.dumps(step), flush=True)
"""


class Bench:
    def __init__(self, folder):
        self.folder, self.cancelled, self.activities = folder, Event(), []

    def python(self, code, **options):
        agent = choose_agent(None, [sys.executable, "-c", code], model=None, sandbox=True, idle=0.1)
        return self.run(agent, **options)

    def client(self, name, *calls, idle=60):
        """Each call is what one start does: an event or a line to print, a pause, or an exit status."""
        (self.folder / "calls.json").write_text(json.dumps(calls))
        preset = PRESETS[name]._replace(always=("-c", STAND_IN, *PRESETS[name].always))
        return Agent(name, sys.executable, [], preset, idle=idle)

    def run(self, agent, prompt="Do it.", seconds=60, **options):
        request = Request(prompt, self.folder, dict(os.environ), self.folder / "log", seconds, **options)
        return agent.run(request, self.cancelled, lambda activity, _: self.activities.append(activity))

    def ending(self, name, *steps, **options):
        return self.run(self.client(name, steps), **options)

    @property
    def log(self):
        return (self.folder / "log").read_text("utf-8").replace("\r\n", "\n")

    @property
    def commands(self):
        return [json.loads(line) for line in (self.folder / "commands.jsonl").read_text().splitlines()]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def started(session="s1"):
    return {"type": "system", "subtype": "init", "session_id": session}


def reply(block, id="m1", **more):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 3}
    return {"type": "assistant", "message": {"id": id, "content": [block], "usage": usage}, **more}


def says(text, **more):
    return reply({"type": "text", "text": text}, **more)


RUNS_TESTS = reply({"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "pytest -q"}})


def tool_result(content, **more):
    block = {"type": "tool_result", "tool_use_id": "t1", "content": content, **more}
    return {"type": "user", "message": {"content": [block]}}


def result(tokens=500, cost=0.25, **more):
    totals = {"total_cost_usd": cost, "modelUsage": {"large": {"inputTokens": tokens}}}
    return {"type": "result", "subtype": "success", "is_error": False, **totals, **more}


def codex_failure(message):
    return {"type": "turn.failed", "error": {"message": message}}


def opencode_step(id, reason):
    part = {"id": id, "reason": reason, "tokens": {"total": 10}, "cost": 0.5}
    return {"type": "step_finish", "part": part}


def test_a_plain_command_reads_the_prompt_and_its_output_is_its_last_words(bench):
    code = (
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read() * 1000); print('odd', file=sys.stderr)"
    )
    ending = bench.python(code, prompt="Größe ")
    assert ending.stop == "done"
    assert ending.last_words == ("Größe " * 1000)[-2000:].strip()
    assert "odd" in bench.log


def test_a_plain_commands_words_are_never_taken_for_a_limit(bench):
    ending = bench.python("print('usage limit, key sk-123'); exit(3)")
    assert (ending.stop, ending.reason) == ("error", "The agent's command failed (exit 3).")


def test_a_plain_command_may_be_silent_until_its_time_is_up(bench):
    assert bench.python("import time; time.sleep(60)", seconds=1).stop == "timeout"


def test_a_cancelled_agent_keeps_what_it_had_said(bench):
    agent = bench.client("claude", [started(), says("Half way."), 60.0])
    request = Request("Do it.", bench.folder, dict(os.environ), bench.folder / "log", 60)
    ending = agent.run(request, bench.cancelled, lambda doing, _: "Half" in doing and bench.cancelled.set())
    assert (ending.stop, ending.last_words, ending.session) == ("cancelled", "Half way.", "s1")


def test_a_program_that_cannot_start_is_an_error(bench):
    assert bench.run(Agent("gone", str(bench.folder / "gone"), [])).stop == "error"


def test_claudes_log_is_a_transcript(bench):
    steps = [
        says("Testing."),
        RUNS_TESTS,
        tool_result([{"text": "1 failed"}], is_error=True),
        says("Mended."),
    ]
    ending = bench.ending("claude", started(), *steps, result())
    assert bench.log == "Testing.\n> Bash: pytest -q\n    1 failed\n    (failed)\nMended.\n"
    assert (ending.stop, ending.last_words, ending.session) == ("done", "Mended.", "s1")
    assert ending.usage == Usage(500, 0.25)


def test_a_long_result_keeps_its_start_and_its_end(bench):
    bench.ending("claude", RUNS_TESTS, tool_result("first" + "." * 1_000_000 + "last"), result())
    assert len(bench.log) < 2000
    assert "first" in bench.log
    assert bench.log.endswith("last\n")


@pytest.mark.parametrize("client", PRESETS)
def test_what_is_unknown_is_skipped(bench, client):
    kinds = [
        "assistant",
        "user",
        "result",
        "item.completed",
        "turn.failed",
        "tool_use",
        "step_finish",
        "error",
        "session.error",
    ]
    odd = [
        {"type": kind, **dict.fromkeys(("message", "item", "error", "part", "data", "usage"), value)}
        | {"permission_denials": value, "modelUsage": value}
        for kind in kinds
        for value in (None, 5, "x", [[]], {"content": [5, {}], "id": "x", "type": "file_change"})
    ]
    text = {
        "claude": says("\ud800 End"),
        "codex": {"type": "item.completed", "item": {"type": "agent_message", "text": "\ud800 End"}},
        "gemini": {"type": "message", "role": "assistant", "content": "\ud800 End"},
        "opencode": {"type": "text", "part": {"text": "\ud800 End"}},
        "copilot": {"type": "assistant.message", "data": {"content": "\ud800 End"}},
    }[client]
    assert bench.ending(client, "not JSON", "[" * 100_000, {}, *odd, text).last_words == "? End"


@pytest.mark.parametrize(
    ("client", "event", "stop"),
    [
        ("claude", result(is_error=True, api_error_status=429, result="Slow down"), "limit"),
        ("claude", result(is_error=True, api_error_status=529, result="Busy"), "limit"),
        ("claude", result(is_error=True, api_error_status=401, result="No"), "login"),
        ("claude", result(is_error=True, result="Not logged in · Please run /login"), "login"),
        ("claude", result(is_error=True, api_error_status=400, result="Credit balance is too low"), "login"),
        ("claude", result(is_error=True, terminal_reason="prompt_too_long"), "context"),
        ("claude", result(is_error=True, subtype="error_max_budget_usd"), "budget"),
        ("claude", result(is_error=True, subtype="error_max_turns", errors=["Too many turns"]), "error"),
        ("claude", result(result="I added a rate limit to the login."), "done"),
        ("claude", says("I was just about to"), "error"),
        ("codex", codex_failure("You’ve hit your usage limit. Buy more credits."), "limit"),
        ("codex", codex_failure("exceeded retry limit, last status: 429"), "limit"),
        ("codex", codex_failure("unexpected status 401 Unauthorized"), "login"),
        ("codex", codex_failure("Quota exceeded. Check your plan and billing details."), "login"),
        ("codex", codex_failure("No room in the model's context window."), "context"),
        ("codex", codex_failure("stream disconnected"), "error"),
        ("gemini", {"type": "result", "status": "error", "error": {"message": "No quota today"}}, "limit"),
        ("opencode", {"type": "error", "error": {"name": "APIError", "data": {"statusCode": 401}}}, "login"),
        ("opencode", opencode_step("p1", "tool-calls"), "error"),
        ("copilot", {"type": "session.error", "data": {"errorType": "rate_limit", "message": ""}}, "limit"),
    ],
)
def test_the_stream_says_why_it_stopped_whatever_the_status(bench, client, event, stop):
    assert bench.ending(client, event, 0).stop == stop


def test_a_failing_status_is_no_success_whatever_the_stream_says(bench):
    assert bench.ending("claude", result(), 1).stop == "error"


def test_codexs_retries_and_warnings_are_no_failure(bench):
    warning = {"type": "item.completed", "item": {"id": "i", "type": "error", "message": "Odd model"}}
    retry = {"type": "error", "message": "Reconnecting after 429"}
    done = {"type": "turn.completed", "usage": {"input_tokens": 90, "output_tokens": 9}}
    ending = bench.ending("codex", warning, retry, done)
    assert (ending.stop, ending.usage) == ("done", Usage(99))


def test_claudes_limit_has_its_time_and_is_not_the_agents_last_words(bench):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 2_000_000_000}}
    notice = says("You've hit your limit", error="rate_limit")
    ending = bench.ending(
        "claude", says("So far."), limit, notice, result(is_error=True, api_error_status=429)
    )
    assert (ending.resets_at, ending.last_words) == (2_000_000_000, "So far.")


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("try again at Mar 2nd, 2031 12:05 AM.", lambda: datetime(2031, 3, 2, 0, 6)),
        (
            "Try again at 11:40 PM.",
            lambda: datetime.now().replace(hour=23, minute=41, second=0, microsecond=0),
        ),
    ],
)
def test_codexs_limit_ends_after_the_minute_that_it_names(bench, words, moment):
    assert bench.ending("codex", codex_failure(f"A usage limit: {words}")).resets_at == moment().timestamp()


def test_refused_tools_are_named(bench):
    denial = {"tool_name": "Write", "tool_input": {"file_path": "/etc/hosts", "content": "x"}}
    assert bench.ending("claude", result(permission_denials=[denial])).refused == ("Write: /etc/hosts",)


def test_a_file_in_the_workspace_is_named_without_the_workspaces_path(bench):
    denial = {"tool_name": "Write", "tool_input": {"file_path": str(bench.folder / ".npmrc")}}
    assert bench.ending("claude", result(permission_denials=[denial])).refused == ("Write: .npmrc",)


@pytest.mark.parametrize("has_lock_file", [False, True])
def test_pnpm_is_led_to_a_store_that_it_may_write(tmp_path, has_lock_file):
    if has_lock_file:
        (tmp_path / "pnpm-lock.yaml").touch()
    with bounds_for(tmp_path) as bounds:
        assert any(map(Path(bounds.env["npm_config_store_dir"]).is_relative_to, bounds.writable))


def test_a_reply_in_several_events_counts_once(bench):
    assert bench.ending("claude", says("A"), RUNS_TESTS, says("B", id="m2"), 1).usage == Usage(246)


def test_geminis_pieces_are_one_speech(bench):
    pieces = [{"type": "message", "role": "assistant", "content": piece} for piece in ("All ", "done.")]
    assert bench.ending("gemini", *pieces).last_words == "All done."


def test_a_resumed_session_has_one_total_where_the_client_gives_it(bench):
    agent = bench.client("claude", [started(), result(500, 0.25)], [started(), result(800, 0.5)])
    first = bench.run(agent)
    second = bench.run(agent, resume=first.session, used=first.usage)
    assert second.usage == Usage(800, 0.5)
    assert second.added == Usage(300, 0.25)
    assert bench.commands[1][-1] == "--resume=s1"


def test_a_resumed_session_has_one_total_where_the_client_counts_each_call(bench):
    call = [{"type": "init", "session_id": "s1"}, {"type": "result", "stats": {"total_tokens": 10}}]
    agent = bench.client("gemini", call, [*call, {"type": "result", "status": "success"}])
    first = bench.run(agent)
    second = bench.run(agent, resume=first.session, used=first.usage)
    assert second.usage == Usage(20)
    assert second.added == Usage(10)


def test_opencodes_steps_add_up(bench):
    steps = [opencode_step("p1", "tool-calls"), opencode_step("p2", "stop")]
    assert bench.ending("opencode", *steps).usage == Usage(20, 1.0)


@pytest.mark.parametrize("failure", [{"errors": ["No such session"]}, {"terminal_reason": "prompt_too_long"}])
def test_a_session_that_cannot_be_resumed_gives_way_to_a_new_one(bench, failure):
    agent = bench.client("claude", [result(is_error=True, **failure), 1], [started("s2"), result()])
    ending = bench.run(agent, resume="s1")
    assert (ending.stop, ending.session) == ("done", "s2")
    assert "--resume=s1" not in bench.commands[1]


@pytest.mark.parametrize("steps", [[result(is_error=True, api_error_status=429)], [RUNS_TESTS, 1]])
def test_a_session_that_was_resumed_or_met_a_limit_is_kept(bench, steps):
    assert bench.ending("claude", *steps, resume="s1").session == "s1"
    assert len(bench.commands) == 1


def test_a_silent_client_is_ended(bench):
    assert bench.run(bench.client("claude", [RUNS_TESTS, tool_result("ok"), 60.0], idle=1)).stop == "idle"


def test_a_client_that_hangs_after_its_turn_is_done(bench):
    assert bench.run(bench.client("claude", [result(), 60.0], idle=3)).stop == "done"


def test_a_running_tool_is_no_silence(bench):
    agent = bench.client("claude", [RUNS_TESTS, 4.0, tool_result("ok"), result()], idle=3)
    assert bench.run(agent).stop == "done"
    assert "Bash: pytest -q" in bench.activities


def test_claude_is_told_its_share_of_the_money(bench):
    bench.ending("claude", result(), max_cost=1.5)
    assert "--max-budget-usd=1.500000" in bench.commands[0]


def test_a_client_that_takes_no_cap_is_ended_at_its_share(bench):
    steps = [opencode_step(id, "tool-calls") for id in "ab"]
    assert bench.ending("opencode", *steps, 60.0, max_cost=0.75).stop == "budget"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    for name in PRESETS:
        program = tmp_path / (f"{name}.exe" if os.name == "nt" else name)
        program.touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize(
    ("preset", "words", "model", "said"),
    [
        (None, [], None, "--with claude"),
        (None, ["nowhere"], None, "nowhere is no program"),
        (None, ["claude"], "opus", "--model needs --with"),
        ("Cluade", [], None, "Did you mean 'claude'"),
        ("claude", ["claude", "-p"], None, "either --with or a command"),
        ("claude", ["--settings={}"], None, "would replace the sandbox"),
        ("gemini", [], None, "--no-sandbox"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(installed, preset, words, model, said):
    with pytest.raises(InvalidArgument, match=said):
        choose_agent(preset, words, model=model, sandbox=True, idle=1)


@pytest.mark.parametrize(
    ("platform", "said"), [("linux", "apt install bubblewrap socat"), ("win32", "WSL 2")]
)
def test_a_sandbox_that_is_missing_is_named(installed, monkeypatch, platform, said):
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(InvalidArgument, match=said):
        require_sandbox("claude", PRESETS["claude"].sandbox, [])


def test_the_model_and_the_users_words_join_the_presets(installed):
    agent = choose_agent("gemini", ["--debug"], model="large", sandbox=False, idle=1)
    assert agent.words == ["--model=large", "--debug"]
