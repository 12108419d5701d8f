"""The one draft pull request of a run's branch, through `gh`."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from threading import Event

from planwork_core.errors import PlanworkError
from planwork_core.git import Git, clean_environment
from planwork_core.git.remotes import without_login
from planwork_core.processes import run_child
from planwork_core.wording import clipped

_SECONDS = 120
_LONGEST_BODY = 60_000
"""GitHub takes 65,536 characters. The rest is for what a person adds."""
_LONGEST_LINE = 300
_NO_ROOM = "- There is no room for more; the commits name every task."
_UNATTENDED = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "CLICOLOR_FORCE": "0",
}


class GhProblem(PlanworkError):
    """`gh` is missing, or refused."""


def require_gh(root: Path) -> None:
    """Find out before any agent starts whether a pull request can be opened from here."""
    hint = "Log in with `gh auth login` and check that a remote is on GitHub, or use --branch without --pr."
    _gh(root, ["repo", "view", "--json=name"], hint)


def publish(
    root: Path,
    *,
    remote: str,
    branch: str,
    base: str,
    title: str,
    check: str,
    tasks: Sequence[tuple[str, str]],
    notes: Sequence[str],
    cancelled: Event,
) -> str:
    """The address of the pull request for a branch that is already pushed. `tasks` are ids and their words.

    An update only adds lines, so what earlier runs listed and what people wrote both stay.
    """
    repository = _repository_option(Git(root, cancelled=cancelled), remote)
    hint = f"The work is pushed to {branch}. Put that right and run again, or open the pull request yourself."

    def gh_pr(*arguments: str, body: str = "") -> str:
        return _gh(root, ["pr", *arguments, *repository], hint, body, cancelled)

    listing = gh_pr("list", f"--head={branch}", "--state=open", "--json=url,body,isCrossRepository")
    try:
        # Anyone's fork may have a branch of the same name.
        ours = [(each["url"], each["body"]) for each in json.loads(listing) if not each["isCrossRepository"]]
    except (ValueError, LookupError, TypeError):
        raise GhProblem(f"gh pr list gave no list of pull requests: {listing[:200]}", hint) from None
    address, old_body = ours[0] if ours else ("", "")
    body = _listed(old_body, "Checked with", {"": _code(check) if check else "No check"})
    body = _listed(body, "Tasks", {f"{_code(id)} ": _plain(words) for id, words in tasks})
    body = _listed(body, "Noted by the guard", {_plain(note): "" for note in notes})
    if not address:
        options = ("--draft", f"--head={branch}", f"--base={base}", f"--title={_one_line(title)[:250]}")
        return gh_pr("create", *options, "--body-file=-", body=body).rpartition("\n")[2]
    if body != old_body:
        gh_pr("edit", address, "--body-file=-", body=body)
    return str(address)


def _repository_option(git: Git, remote: str) -> list[str]:
    """Among several remotes gh prefers `upstream`. With one it is left alone, as it knows ssh's aliases."""
    if git.run("remote").split() == [remote]:
        return []
    return [f"--repo={without_login(git.run('remote', 'get-url', '--push', '--', remote))}"]


def _gh(root: Path, arguments: list[str], hint: str, feed: str = "", cancelled: Event | None = None) -> str:
    program = shutil.which("gh")
    if not program:
        raise GhProblem(
            "--pr needs GitHub's gh, which is not on the PATH.",
            "Install it and run `gh auth login`, or use --branch without --pr.",
        )
    status, output, errors = run_child(
        [program, *arguments],
        cwd=root,
        env=clean_environment() | _UNATTENDED,
        seconds=_SECONDS,
        cancelled=cancelled,
        feed=feed.encode(errors="replace"),
    )
    if status != 0:
        said = (errors or output).decode(errors="replace").strip()[-1000:]
        reason = f"no answer in {_SECONDS} s" if status is None else without_login(said)
        raise GhProblem(f"gh {' '.join(arguments[:2])} failed: {reason}", hint)
    return output.decode(errors="replace").strip()


def _listed(body: str, heading: str, items: dict[str, str]) -> str:
    """Add the items that a list lacks. Each is known by its start, and a comment ends the list."""
    end = f"<!-- powerplan: {heading.lower()} -->"
    room = _LONGEST_BODY - len(body)
    lines = ""
    for start, rest in items.items():
        if f"- {start or rest}" in body:
            continue
        line = f"- {start}{rest}\n"
        if len(lines) + len(line) > room:
            lines += "" if _NO_ROOM in body else f"{_NO_ROOM}\n"
            break
        lines += line
    if not lines:
        return body
    if found := re.search(rf"(?m)^{re.escape(end)}", body):
        return body[: found.start()] + lines + body[found.start() :]
    return (f"{body}\n\n" if body else "") + f"### {heading}\n\n{lines}{end}"


def _plain(text: str) -> str:
    """As Markdown that is only text. In code, `@name` summons nobody and `fixes #1` closes nothing."""
    words = _one_line(text).replace("`", "").split(" ")
    return " ".join(
        _code(word)
        if re.search(r"[@#]|://|(?i:gh)-[0-9]", word)
        else re.sub(r"[\\*_<>\[\]&~$|]", r"\\\g<0>", word)
        for word in words
    )


def _code(text: str) -> str:
    text = _one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`*", text))))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _one_line(text: str) -> str:
    return clipped(" ".join(text.split()), _LONGEST_LINE)
