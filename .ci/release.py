"""Print the package that a release tag selects, or say why it cannot be released."""

import json
import sys
import tomllib
from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[1] / "packages"


def faults(name, version):
    folder = PACKAGES / name
    if not (folder / "pyproject.toml").is_file():
        yield "The tag must be DISTRIBUTION-vVERSION, for a folder of packages/."
        return
    declared = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    if declared != version:
        yield f"pyproject.toml has version {declared}, not {version}."
    if f"## {version}" not in (folder / "CHANGELOG.md").read_text("utf-8").splitlines():
        yield f"CHANGELOG.md has no heading '## {version}'."
    registry = folder / "server.json"
    if registry.exists() and ".OWNER/" in json.loads(registry.read_text("utf-8"))["name"]:
        yield "server.json still has the OWNER placeholder; see docs/releasing.md."


if __name__ == "__main__":
    name, _, version = sys.argv[1].rpartition("-v")
    if found := list(faults(name, version)):
        sys.exit("\n".join(found))
    print(name)
