"""Lets `pip install -e ".[dev]"` work at the top of a checkout, with the tools of the dependency groups."""

import tomllib
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DevExtra(BuildHookInterface):
    def initialize(self, version, build_data):
        groups = self.metadata.config["dependency-groups"]
        for name in ("test", "lint", "installers"):
            self.metadata.core.optional_dependencies["dev"] += groups[name]
        taskman = tomllib.loads(Path(self.root, "packages/taskmanager-exe/pyproject.toml").read_text("utf-8"))
        self.metadata.core.optional_dependencies["dev"] += taskman["project"]["optional-dependencies"][
            "semantic"
        ]
