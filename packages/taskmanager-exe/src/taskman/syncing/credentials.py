"""Keeping recognisable credentials from being pushed, in the files and in the history of checkpoints."""

import re
from collections.abc import Iterable

from taskman.errors import CredentialFound
from taskman.merge.files import Version, load
from taskman.store import atomic_swap
from taskman.store.clone import Store
from taskman.store.journal import write_exactly

WITHHELD = b"[credential withheld]"
_PASSWORD = rb"(?=[\w.%!*+=~-]{0,99}\d)[\w.%!*+=~-]{8,99}"

# The forms that issuers give their credentials so that they can be recognised. Each is compiled only for
# a text that has its mark, since compiling them all would be a tenth of a sync.
_FORMS = {
    (b"ghp_", b"gho_", b"ghu_", b"ghs_", b"ghr_"): rb"gh[pousr]_[A-Za-z0-9]{36,}",
    (b"github_pat_",): rb"github_pat_\w{50,}",
    (b"glpat-", b"gldt-", b"glrt-", b"glptt-"): rb"gl(?:pat|dt|rt|ptt)-[\w-]{20,}",
    (b"AKIA", b"ASIA"): rb"\bA[KS]IA[A-Z0-9]{16}\b",
    (b"secret_access_key", b"SECRET_ACCESS_KEY"): rb"(?i:aws_secret_access_key)\W{1,5}[A-Za-z0-9/+]{40}",
    (b"sk-",): rb"\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z0-9]{32,})",
    (b"k_live_",): rb"[sr]k_live_[A-Za-z0-9]{20,}",
    (b"xox", b"xapp-"): rb"(?:xox[abeprs]|xapp)-\d[\w-]{20,}",
    (b"hooks.slack.com",): rb"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    (b"AIza",): rb"AIza[\w-]{35}",
    (b"GOCSPX-", b"ya29."): rb"(?:GOCSPX-|ya29\.)[\w-]{28,}",
    (b"AccountKey=",): rb"AccountKey=[A-Za-z0-9+/]{80,}",
    (b"npm_", b"hf_"): rb"(?:npm|hf)_[A-Za-z0-9]{34,}",
    (b"pypi-AgE",): rb"pypi-AgE[\w-]{50,}",
    (b"SG.",): rb"SG\.[\w-]{22}\.[\w-]{43}",
    (b"_v1_", b"shpat_", b"dckr_pat_"): rb"(?:do[opr]_v1_|shpat_|dckr_pat_)[\w-]{27,}",
    (b"eyJ",): rb"(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    (b"PRIVATE KEY",): rb"BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:(?:\s|\\n|[>+])+[\w/+=:,-]{16,})+",
    (b"://",): rb"(?<=://)[\w.%-]{0,99}:" + _PASSWORD + rb"@(?!localhost|127\.0\.0\.1)",
}


def credentials_in(data: bytes) -> set[bytes]:
    text = data.replace(b"\0", b"")  # So that UTF-16 is read too.
    forms = (form for marks, form in _FORMS.items() if any(mark in text for mark in marks))
    return {each for form in forms for each in re.findall(form, text)}


def withheld(data: bytes) -> bytes:
    """The text without its credentials."""
    for credential in credentials_in(data):
        data = data.replace(credential, WITHHELD)
    return data


def history_would_leak(store: Store, tip: str | None, head: str, *, is_meant: bool) -> bool:
    """Whether only the unpushed checkpoints hold a credential. Refuses one that is new in the files."""
    git = store.git
    patches = ("--patch", "--text", "--unified=0", "--diff-merges=combined", "--format=%B")
    unexplained = credentials_in(git.run("log", *patches, head, *([f"^{tip}"] if tip else []), "--"))
    if not unexplained:
        return False
    changes = git.changes(tip, head)
    versions = load(git, (entry for change in changes.values() for entry in change))
    shared = _in_all(versions[change.before] for change in changes.values())
    new = {path: _in_all([versions[change.after]]) - shared for path, change in changes.items()}
    if any(new.values()) and not is_meant:
        raise _refusal({path: found for path, found in new.items() if found})
    return bool(unexplained.difference(shared, *new.values()))


def withhold_in_files(store: Store, paths: Iterable[str]) -> None:
    """Where nobody is there to ask. This clone's history keeps the text as it was."""
    for path in paths:
        if old := atomic_swap.read(store.root / path):
            data = withheld(old.data) if old.is_text else WITHHELD
            write_exactly(store, path, old, old._replace(data=data))


def _in_all(versions: Iterable[Version | None]) -> set[bytes]:
    return {each for version in versions if version for each in credentials_in(version.data)}


def _refusal(found: dict[str, set[bytes]]) -> CredentialFound:
    places = (f"{path} ({min(each)[:8].decode()}…)" for path, each in sorted(found.items())[:10])
    return CredentialFound(
        f"Nothing was pushed: there seems to be a credential in {', '.join(places)}.",
        "Take it out and sync again; it is then left out of the shared history too. "
        'If it may be shared, sync with secret="meant" (--secret meant).',
        files=sorted(found),
    )
