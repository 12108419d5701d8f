"""Lets `pip install -e ".[dev]"` work at the top of a checkout. pip knows nothing of uv's workspaces."""

from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Members(BuildHookInterface):
    def initialize(self, version, build_data):
        members = sorted(file.parent for file in Path(self.root).resolve().glob("packages/*/pyproject.toml"))
        # By path: on an index, two of these names are other programs.
        build_data["dependencies"] += [f"{member.name} @ {member.as_uri()}" for member in members]
        groups = self.metadata.config["dependency-groups"]
        self.metadata.core.optional_dependencies["dev"] += [*groups["test"], *groups["lint"]]
        # pip installs a dependency as a copy, so put the sources ahead of the copies.
        self._scratch = TemporaryDirectory()
        pointer = Path(self._scratch.name, "planwork.pth")
        pointer.write_text(f"import sys; sys.path[:0] = {[str(each / 'src') for each in members]!a}\n")
        build_data["force_include_editable"][str(pointer)] = pointer.name
