"""Make ready the package that a release tag selects and print its name, or say why it cannot be released.

Its README becomes its page on the index, so it gets whole links, and commands that install it by name.
"""

import argparse
import posixpath
import re
import sys
import tomllib
from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[1] / "packages"
PLACEHOLDER = re.compile(r"\bOWNER\b|git\+URL|<!-- /?unpublished|\]\((?!https://|#)")


def faults(folder, version):
    if not (folder / "pyproject.toml").is_file():
        yield "The tag must be DISTRIBUTION-vVERSION, for a folder of packages/."
        return
    declared = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    if declared != version:
        yield f"pyproject.toml has version {declared}, not {version}."
    if f"## {version}" not in (folder / "CHANGELOG.md").read_text("utf-8").splitlines():
        yield f"CHANGELOG.md has no heading '## {version}'."


def index_page(readme, name, files):
    """`files` is the address of the repository's files at the tag."""

    def whole_link(link):
        return f"]({files}/{posixpath.normpath(f'packages/{name}/{link[1]}')})"

    readme = re.sub(r"(?s)<!-- unpublished -->.*?<!-- /unpublished -->\n*", "", readme)
    readme = re.sub(r'(--preinstall )?"git\+URL#subdirectory=packages/planwork-core" ', "", readme)
    readme = re.sub(r'"git\+URL#subdirectory=packages/([\w-]+)"', r"\1", readme)
    readme = re.sub(r" @ git\+URL#subdirectory=packages/[\w-]+", "", readme)
    return re.sub(r"\]\((?!https://|#)([^)]+)\)", whole_link, readme)


def completed_files(folder, tag, repository):
    """The new text of each file that needs the repository's address."""
    files = f"{repository}/blob/{tag}"
    urls = (
        "\n[project.urls]\n"
        f'Documentation = "{files}/packages/{folder.name}/README.md"\n'
        f'Changelog = "{files}/packages/{folder.name}/CHANGELOG.md"\n'
        f'Issues = "{repository}/issues"\n'
        f'Source = "{repository}"\n'
    )
    paths = (folder / name for name in ("README.md", "pyproject.toml", "server.json"))
    texts = {path.name: path.read_text("utf-8") for path in paths if path.exists()}
    texts["README.md"] = index_page(texts["README.md"], folder.name, files)
    texts["pyproject.toml"] = texts["pyproject.toml"].partition("\n[project.urls]\n")[0] + urls
    owner = repository.split("/")[-2]
    return {name: text.replace("io.github.OWNER/", f"io.github.{owner}/") for name, text in texts.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tag", help="DISTRIBUTION-vVERSION")
    parser.add_argument("repository", help="its web address, which ends in its owner and its name")
    args = parser.parse_args()
    name, _, version = args.tag.rpartition("-v")
    folder = PACKAGES / name
    if found := list(faults(folder, version)):
        sys.exit("\n".join(found))
    if not re.fullmatch(r"https://[\w.-]+/[\w-]+/[\w.-]+(?<!\.git)", args.repository):
        sys.exit(f"{args.repository} is not a repository's web address: https://HOST/OWNER/NAME.")
    texts = completed_files(folder, args.tag, args.repository)
    for file, text in texts.items():
        if left := PLACEHOLDER.search(text):
            sys.exit(f"{file} still has the placeholder {left[0]!r}; see docs/releasing.md.")
    for file, text in texts.items():
        (folder / file).write_text(text, "utf-8", newline="\n")
    print(name)


if __name__ == "__main__":
    main()
