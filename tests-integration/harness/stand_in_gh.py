"""A stand-in for `gh`, which keeps its pull requests and the calls that it got in a JSON file."""

import argparse
import json
import os
import sys
from pathlib import Path


class StandInGh:
    """Puts the stand-in first on the PATH."""

    def __init__(self, folder, monkeypatch):
        folder.mkdir()
        self._file = folder / "state.json"
        self._file.write_text(json.dumps({"pulls": [], "calls": [], "refusal": ""}))
        command = f'"{sys.executable}" -S "{__file__}" "{self._file}"'
        (folder / "gh.cmd").write_text(f"@{command} %*\n")
        (folder / "gh").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / "gh").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def __getitem__(self, key):
        return json.loads(self._file.read_text())[key]

    def __setitem__(self, key, value):
        self._file.write_text(json.dumps(json.loads(self._file.read_text()) | {key: value}))


def _answer(state, arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("words", nargs="+")
    parser.add_argument("--draft", action="store_true")
    for name in ("head", "base", "title", "state", "json", "repo", "body-file"):
        parser.add_argument(f"--{name}")
    given = parser.parse_args(arguments)
    pulls = state["pulls"]
    body = sys.stdin.buffer.read().decode() if given.body_file == "-" else ""
    match given.words:
        case ["repo", "view"]:
            return json.dumps({"name": "shop"})
        case ["pr", "list"]:
            found = [each for each in pulls if (each["head"], each["state"]) == (given.head, given.state)]
            return json.dumps([{field: each[field] for field in given.json.split(",")} for each in found])
        case ["pr", "create"]:
            pull = {name: getattr(given, name) for name in ("head", "base", "title", "draft")}
            url = f"https://example.invalid/pull/{len(pulls) + 1}"
            pulls.append(pull | {"url": url, "body": body, "state": "open", "isCrossRepository": False})
            return url
        case ["pr", "edit", url]:
            next(each for each in pulls if each["url"] == url)["body"] = body
            return url
    sys.exit(f"unknown command: {given.words}")


def main(file, *arguments):
    state = json.loads(Path(file).read_text())
    if state["refusal"]:
        sys.exit(state["refusal"])
    state["calls"].append(arguments)
    print(_answer(state, arguments))
    Path(file).write_text(json.dumps(state))


if __name__ == "__main__":
    main(*sys.argv[1:])
