"""Agents' task files and memory, synced across worktrees.

    store = taskman.Store(project / ".agent-files", agent="ada")
    taskman.sync(store, "parser done")

Each name is imported when it is first used, since a hook starts this package after every edit.
"""

import os
from importlib import import_module

__version__ = "1.0.0"

with open(os.path.join(os.path.dirname(__file__), "__init__.pyi"), encoding="utf-8") as _stub:
    _MODULES = {words[3]: words[1] for words in map(str.split, _stub) if words[:1] == ["from"]}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'taskman' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
