"""The files that a task names. Two tasks that name one are never out at once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan, Task
from powerplan.plan.order.directives import is_any_order

_SUFFIXES = frozenset(
    """astro bash bat c cc cfg cjs clj cmake conf cpp cs csproj css csv dart env erb ex exs go gradle graphql
    h hpp hs html ini ipynb java js json jsonc jsx kt kts less lock lua m md mdx mjs mod php plist prisma
    properties proto ps1 py pyi r rb rs rst sass scala scss sh sln sql svelte svg swift tf toml ts tsx txt vue
    xaml xml yaml yml zig cxx fs gd gql hcl htm jl ml mts nix pl qml sol tex tscn
    """.split()  # noqa: SIM905
)
_PRODUCTS = pattern(
    r"(?:Node|Next|Nuxt|Vue|React|Nest|Express|Three|D3|Chart|NextAuth|Auth|Alpine|Solid|Ember|PDF|Day|p5)\.js"
    r"|(?:node|next|vue|three)\.js|[A-Z][a-z]+\.js/[A-Z]\w+(?:\.js)?|[\w.]*/(?:Node|Next)\.js"
)
_WORD = pattern(r"(?:[A-Za-z0-9_./\\@~$*+\[\]-]|(?<=/)\(\w{1,40}\)(?=/)){3,300}")
# Chinese and Japanese set no space before a path, so other letters count only where they end its name.
_ACCENTED = pattern(r"(?<![\w./-])[\w./-]{0,200}[^\W\x00-\x7f]\.[a-z]{1,5}(?![A-Za-z])")
_BRACES = pattern(r"(?<![\w./-])([\w./-]*)\{([\w./-]+(?:, ?[\w./-]+){1,20})\}([\w./-]*)")
_DOT_FILE = pattern(r"\.(?:[a-z]+(?:rc|ignore|config)|env(?:\..+)?)")
_PLAIN_NAMES = ("Dockerfile", "Makefile", "Gemfile", "Justfile", "Procfile")
_NOT_ITS_WORK = pattern(
    r"(?ms)^[ \t>]*(```|~~~).*?^[ \t>]*\1|^[ \t>]*- (?:tried|note|done|asked|answer) \([^\n]*|\b\w+://\S+|\[\w+:[^\[\]]*\]"
)
_WILDCARD = pattern(r"[*?]")


def files_of(plan: Plan, task: Task) -> tuple[str, ...]:
    """Those of its `[files:]`, else the paths in its text and notes."""
    item = task.item
    if item.markers.files:
        return tuple(_plain(name) for name in item.markers.files if name.lower() != "none")
    return (
        () if plan.derived(is_any_order) else _paths_in(plan.text_between(task.bullet, _own_end(plan, task)))
    )


@lru_cache(maxsize=4096)  # Each claim asks about all the ready tasks, and few change between two.
def _paths_in(text: str) -> tuple[str, ...]:
    text = _BRACES.sub(_spelled_out, _NOT_ITS_WORK.sub(" ", text))
    words = _WORD.findall(text) + ([] if text.isascii() else _ACCENTED.findall(text))
    return tuple(dict.fromkeys(filter(None, map(_path_in, words))))


class HeldFiles:
    """The files of the tasks that are out, each with its task's position."""

    def __init__(self) -> None:
        self._by_name: dict[str, list[tuple[str, int]]] = {}
        """Under "" are globs and folders, which must be compared with everything."""

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def add(self, paths: Iterable[str], position: int) -> None:
        for path in map(str.casefold, paths):
            self._by_name.setdefault(_file_name(path), []).append((path, position))

    def clash(self, paths: Iterable[str]) -> tuple[str, int] | None:
        return next(((path, position) for path in paths for position in self.overlapping(path)), None)

    def overlapping(self, path: str) -> Iterator[int]:
        folded = path.casefold()
        name = _file_name(folded)
        for key in (name, "") if name else self._by_name:
            yield from (position for held, position in self._by_name.get(key, ()) if _overlap(folded, held))


def _file_name(path: str) -> str:
    name = path.rpartition("/")[2]
    return name if "." in name and "*" not in name and "?" not in name else ""


def _own_end(plan: Plan, task: Task) -> int:
    """A subtask with a label speaks for itself."""
    labelled = (each for each in plan.nested_in(task) if each.item.label)
    return next((each.bullet for each in labelled), task.end)


def _spelled_out(braces: re.Match[str]) -> str:
    """`src/{a,b}.py` is two files."""
    return " ".join(braces[1] + each.strip() + braces[3] for each in braces[2].split(","))


def _path_in(word: str) -> str | None:
    if "." not in word and not word.endswith("file"):
        return None
    word = word.rstrip(".*]-").removeprefix("**").removeprefix("@")
    if word.endswith("_"):
        word = word.rstrip("_.").removeprefix("_")
    if word.startswith("[") and "]" not in word:
        word = word[1:]
    folder, _, name = word.replace("\\", "/").rpartition("/")
    stem, _, suffix = name.rpartition(".")
    if name in _PLAIN_NAMES or _DOT_FILE.fullmatch(name):
        return _plain(word)
    if not stem or _PRODUCTS.fullmatch(word) or (stem == "*" and not folder):
        return None
    is_like_a_suffix = folder and suffix.isalpha() and suffix.islower() and len(suffix) <= 5
    return _plain(word) if suffix in _SUFFIXES or is_like_a_suffix else None


def _plain(path: str) -> str:
    return re.sub(r"^(?:\.{0,2}/)+", "", path.replace("\\", "/"))


def _overlap(one: str, other: str) -> bool:
    """A short path may be the end of a longer one: `auth.ts` is `src/auth.ts`."""
    patterns = [each + "*" if each.endswith("/") else each for each in (one, other)]
    wild = [_WILDCARD.split(each) for each in patterns]
    if len(wild[0]) == len(wild[1]) == 1:
        short, long = sorted((one, other), key=len)
        return short == long or long.endswith(f"/{short}") or long.startswith(f"{short}/")
    if len(wild[0]) > 1 and len(wild[1]) > 1:
        (start, *_, end), (other_start, *_, other_end) = wild
        starts_alike = start.startswith(other_start) or other_start.startswith(start)
        return starts_alike and (end.endswith(other_end) or other_end.endswith(end))
    glob, path = patterns if len(wild[0]) > 1 else patterns[::-1]
    glob = glob.replace("[", "[[]").replace("**/", "*")
    return fnmatchcase(path, glob) or fnmatchcase(path, f"*/{glob}")
