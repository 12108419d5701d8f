"""Runs of a real client, as `--with` starts it, against the scripted model."""

import json
import os

from harness.landing import project, python_command
from harness.programs import git, script
from harness.real_clients import codex_flags, on_path, run_scripted
from harness.scripted_model import URL_PLACEHOLDER

PLAN = "# Shop\n\n## Work\n- [ ] Take cards [id: cards]\n"
CHECK = python_command("import os; exit('It is ' + 'broken.' if os.path.exists('broken') else 0)")
SANDBOXED = () if os.name == "nt" else ("claude", "codex")

_KEY = "a-key-that-no-output-holds"
_FLAGS = {
    "claude": [],
    "codex": ["--model", "scripted", "--", *codex_flags()],
    "gemini": ["--model", "gemini-2.5-pro"],
    "opencode": ["--model", "anthropic/claude-sonnet-4-5"],
    "copilot": ["--model", "claude-sonnet-4.5"],
}
_VARIABLES = {
    # It says when a limit ends only to a subscriber.
    "claude": {"CLAUDE_CODE_OAUTH_TOKEN": _KEY},
    "codex": {},
    "gemini": {"GOOGLE_GEMINI_BASE_URL": URL_PLACEHOLDER, "GEMINI_API_KEY": _KEY},
    "opencode": {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps(
            {"provider": {"anthropic": {"options": {"baseURL": f"{URL_PLACEHOLDER}/v1"}}}}
        ),
    },
    "copilot": {
        "COPILOT_PROVIDER_BASE_URL": URL_PLACEHOLDER,
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_API_KEY": _KEY,
        "COPILOT_OFFLINE": "true",
    },
}


def with_flags(client):
    """They come last on the command line."""
    return ["--with", client, *(() if client in SANDBOXED else ["--no-sandbox"]), *_FLAGS[client]]


class RealRun:
    def __init__(self, tmp_path, client):
        self.client = client
        self.main = project(tmp_path / "my shop", PLAN, CHECK)

    def shell(self, command):
        """The step that runs a command."""
        if self.client == "codex":
            return ("exec_command", {"cmd": command, "yield_time_ms": 30_000})
        tool = {"claude": "Bash", "gemini": "run_shell_command"}.get(self.client, "bash")
        return (tool, {"command": command, "description": "Run it"})

    def __call__(self, steps, *options, review=(), env=None):
        """Gives the summary."""
        command = (script("powerplan"), "run", "--json", *options, *with_flags(self.client))
        env = on_path() | _VARIABLES[self.client] | (env or {})
        scripts = {"APPROVE": review, "Take cards": steps}
        self.session = run_scripted(scripts, *command, cwd=self.main, env=env, check=False)
        print(self.session.process.stdout, self.session.process.stderr, self.session.requests[-1:])
        return json.loads(self.session.process.stdout)

    @property
    def landed_files(self):
        return git(self.main, "ls-tree", "-r", "--name-only", "main").split()

    @property
    def plan(self):
        return (self.main / "PLAN.md").read_text("utf-8")


class EveryClient:
    """Tests that need a fixture `team`."""

    def test_work_lands_with_nothing_of_the_clients_own(self, team):
        summary = team([team.shell("echo 1 > cards.py"), "Cards are taken."])
        assert summary["success"]
        assert team.landed_files == ["PLAN.md", "cards.py"]

    def test_a_question_holds_back_the_half_done_work(self, team):
        team([team.shell("echo 1 > cards.py; powerplan release-task cards --ask 'Which bank?'"), "I asked."])
        assert "Which bank?" in team.plan
        assert "- [ ] Take cards" in team.plan
        assert team.landed_files == ["PLAN.md"]

    def test_a_repair_is_shown_the_checks_output(self, team):
        # A session that starts afresh takes the first step again.
        step = team.shell("if [ -e broken ]; then rm broken; else echo 1 > broken; echo 1 > cards.py; fi")
        team([step, "Done.", step, "Mended."])
        assert "It is broken." in team.session.requests[-1]["prompt"]
        assert team.landed_files == ["PLAN.md", "cards.py"]

    def test_a_reviewer_can_change_nothing(self, team):
        review = [team.shell("echo 1 > reviewed.py && echo has-$((1 + 1))-written"), "APPROVE"]
        team([team.shell("echo 1 > cards.py"), "Done."], "--review", review=review)
        assert team.session.requests[-1]["script"] == "APPROVE"
        assert "has-2-written" not in team.session.results[0]
        assert team.landed_files == ["PLAN.md", "cards.py"]
