"""The real Gemini CLI, opencode and Copilot CLI. Only `python3 .ci/dev.py presets` fetches and runs them."""

import json

import pytest

from harness.real_runs import EveryClient, RealRun


@pytest.fixture(params=["gemini", "opencode", "copilot"])
def team(request, tmp_path, home):
    (home / ".gemini").mkdir()
    login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    (home / ".gemini/settings.json").write_text(json.dumps(login))
    return RealRun(tmp_path, request.param)


class TestOtherClients(EveryClient):
    pass
