"""Lets `pip install -e .` work in a checkout. pip would look for the core on an index; uv needs no help."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SiblingCore(BuildHookInterface):
    def initialize(self, version, build_data):
        core = Path(self.root).resolve().with_name("planwork-core")
        if version == "editable" and core.is_dir():
            # First, because pip looks up each requirement as it meets it.
            self.metadata.core.dependencies.insert(0, f"planwork-core @ {core.as_uri()}")
