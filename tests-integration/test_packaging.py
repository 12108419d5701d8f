"""The files that describe a release agree with each other."""

import json
import re
import shlex
import shutil
import sys
import tomllib
from importlib import import_module

import pytest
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


def test_the_repositorys_own_wheel_has_what_the_packages_declare():
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = {each for project in PROJECTS.values() for each in project["dependencies"]}
    scripts = {
        name: call for project in PROJECTS.values() for name, call in project.get("scripts", {}).items()
    }
    assert set(whole["dependencies"]) == {
        each for each in requirements if Requirement(each).name not in PROJECTS
    }
    assert whole["scripts"] == scripts
    extras = PROJECTS["taskmanager-exe"]["optional-dependencies"]
    assert whole["optional-dependencies"]["semantic"] == extras["semantic"]


REPOSITORY = "https://example.invalid/account/project"


def release(folder, tag, repository=REPOSITORY):
    """In a copy of what the release step reads, which is made at the first call."""
    if not (folder / ".ci").exists():
        shutil.copytree(ROOT / ".ci", folder / ".ci")
        shutil.copytree(ROOT / "packages", folder / "packages", ignore=shutil.ignore_patterns("src", "tests"))
    return run(sys.executable, folder / ".ci/release.py", tag, repository, check=False)


def test_a_tag_must_match_its_package(tmp_path):
    version = PROJECTS["planwork-core"]["version"]
    assert import_module("planwork_core").__version__ == version
    assert release(tmp_path, f"planwork-core-v{version}").stdout == "planwork-core\n"
    assert "not 99.0" in release(tmp_path, "planwork-core-v99.0").stderr
    assert "DISTRIBUTION-vVERSION" in release(tmp_path, f"v{version}").stderr


@pytest.mark.parametrize("name", PROJECTS)
def test_a_release_completes_the_index_page(tmp_path, name):
    tag = f"{name}-v{PROJECTS[name]['version']}"
    assert release(tmp_path, tag).stdout == f"{name}\n"
    page = (tmp_path / "packages" / name / "README.md").read_text("utf-8")
    urls = tomllib.loads((tmp_path / "packages" / name / "pyproject.toml").read_text("utf-8"))["project"][
        "urls"
    ]
    links = re.findall(r"\]\((https://example[^)#]*)", page)
    assert links
    for link in (*links, urls["Documentation"], urls["Changelog"]):
        assert (ROOT / link.removeprefix(f"{REPOSITORY}/blob/{tag}/")).is_file()
    assert urls["Source"] == REPOSITORY
    assert "bare name" not in page
    if name != "planwork-core":
        listing = json.loads((tmp_path / "packages" / name / "server.json").read_text())
        assert listing["name"].startswith("io.github.account/")
        assert f"mcp-name: {listing['name']}" in page
        assert f"\npipx install {name}\npip install {name}\n" in page


def test_a_release_is_refused_while_a_placeholder_is_left(tmp_path):
    tag = f"taskmanager-exe-v{PROJECTS['taskmanager-exe']['version']}"
    assert "not a repository's web address" in release(tmp_path, tag, "URL").stderr
    assert "placeholder 'OWNER'" in release(tmp_path, tag, "https://example.invalid/OWNER/project").stderr
    readme = tmp_path / "packages/taskmanager-exe/README.md"
    readme.write_bytes(before := readme.read_bytes() + b"uv add git+URL\n")
    assert "README.md still has the placeholder 'git+URL'" in release(tmp_path, tag).stderr
    assert readme.read_bytes() == before
