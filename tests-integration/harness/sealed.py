"""A pytest plugin that keeps every test away from the real home, git identity and agent settings."""

import os

import pytest
from hypothesis import HealthCheck, settings

from harness.programs import ROOT

# A cache in the scratch home would mean downloading everything again for each test.
os.environ.setdefault("UV_CACHE_DIR", str(ROOT / ".tools" / "uv-cache"))

settings.register_profile(
    "seeded",
    derandomize="TEST_SEED" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

INHERITED = (
    "GIT_",
    "JJ_",
    "XDG_",
    "CLAUDE",
    "CODEX_",
    "GROK_",
    "GEMINI_",
    "PLANWORK_",
    "POWERPLAN_",
    "TASKMAN_",
)
TRUST_SETTINGS = {"GIT_SSL_CAINFO"}


def seal(patch, home):
    for name in list(os.environ):
        if name.startswith(INHERITED) and name not in TRUST_SETTINGS:
            patch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        patch.setenv(name, str(home))
    for name, folder in (("APPDATA", "Roaming"), ("LOCALAPPDATA", "Local")):
        patch.setenv(name, str(home / "AppData" / folder))
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture(scope="session", autouse=True)
def _sealed_session(tmp_path_factory):
    """Covers the fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        seal(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """This test's own empty home."""
    folder = tmp_path_factory.mktemp("home")
    seal(monkeypatch, folder)
    return folder
