"""The files that describe a release agree with each other."""

import json
import shlex
import sys
import tomllib
from importlib import import_module

from packaging.requirements import Requirement

from harness.products import PRODUCTS
from harness.programs import ROOT, run, script
from harness.stdio import StdioClient
from planwork_core.setup.hook_entries import hook_groups
from powerplan.storage.places import PLACES

PROJECTS = {
    file.parent.name: tomllib.loads(file.read_text("utf-8"))["project"]
    for file in ROOT.glob("packages/*/pyproject.toml")
}


def test_every_dependency_is_bounded_and_admits_the_workspace():
    for project in PROJECTS.values():
        extras = [each for extra in project.get("optional-dependencies", {}).values() for each in extra]
        for requirement in map(Requirement, [*project["dependencies"], *extras]):
            assert {each.operator for each in requirement.specifier} == {">=", "<"}, requirement
            if requirement.name in PROJECTS:
                assert PROJECTS[requirement.name]["version"] in requirement.specifier


def test_a_tool_has_one_version_and_one_name(product):
    folder = ROOT / "packages" / product.distribution
    version = PROJECTS[product.distribution]["version"]
    listing = json.loads((folder / "server.json").read_text())
    assert (
        import_module(product.package).__version__
        == listing["version"]
        == plugin(product)["version"]
        == version
    )
    assert [(each["identifier"], each["version"]) for each in listing["packages"]] == [(folder.name, version)]
    assert f"mcp-name: {listing['name']}" in (folder / "README.md").read_text("utf-8")
    assert f"## {version}" in (folder / "CHANGELOG.md").read_text("utf-8").splitlines()


def test_the_registry_entry_starts_the_server(product):
    (package,) = json.loads((ROOT / "packages" / product.distribution / "server.json").read_text())[
        "packages"
    ]
    arguments = [each["value"] for each in package.get("packageArguments", [])]
    with StdioClient(script(package["identifier"]), *arguments) as client:
        assert client.greeting["serverInfo"]["name"] == product.name


def plugin(product):
    plugins = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    return next(each for each in plugins if each["name"] == product.name)


def test_a_plugin_has_the_hooks_that_install_hooks_adds(product):
    declared = import_module(f"{product.package}.install.product").PRODUCT
    hooks = plugin(product).get("hooks", {})
    assert set(hooks) == set(declared.hooks)
    for event, (group,) in hooks.items():
        command = group["hooks"][0]["command"]
        assert group == hook_groups(declared, command)[event]
        assert f" {product.package}.hook {declared.setting} " in command


def test_the_plugins_hook_looks_wherever_powerplan_finds_plans():
    (group,) = plugin(PRODUCTS[0])["hooks"]["SessionStart"]
    words = shlex.split(group["hooks"][0]["command"])
    assert words[words.index("POWERPLAN_PLAN") + 1 :] == ["PLAN.md", *PLACES]


def test_a_tag_must_match_its_package():
    def release(tag):
        return run(sys.executable, ROOT / ".ci/release.py", tag, check=False)

    version = PROJECTS["planwork-core"]["version"]
    assert import_module("planwork_core").__version__ == version
    assert release(f"planwork-core-v{version}").stdout == "planwork-core\n"
    assert "not 99.0" in release("planwork-core-v99.0").stderr
    assert "DISTRIBUTION-vVERSION" in release(f"v{version}").stderr
