"""What the command line and the server do alike: find the store, run an operation and word the result."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

import taskman
from planwork_core.agents import agent_id
from planwork_core.discovery import Surroundings
from planwork_core.tools import Call, Tool
from taskman import views
from taskman.paths import CLONE

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class WordedResult(NamedTuple):
    result: Any
    view: Callable[[Any], str]
    store: Path | None = None
    notice: str | None = None

    def text(self) -> str:
        return self.view(self.result)

    def as_json(self) -> dict[str, object]:
        plain = views.plain(self.result)
        where = {name: value for name, value in (("store", self.store), ("notice", self.notice)) if value}
        return {"success": True, **(plain if isinstance(plain, dict) else {"items": plain}), **where}


class Invocation(NamedTuple):
    """Where a call comes from, and from whom."""

    surroundings: Surroundings
    path: str | None = None
    agent: str | None = None
    call: Call | None = None

    def store(self) -> taskman.Store:
        return taskman.Store.find(self.surroundings, self.path, self.agent, call=self.call)

    def folder(self) -> Path:
        """For the operations that make a store."""
        return self.surroundings.named(self.path) or self.surroundings.folder_for_new(CLONE)

    def agent_id(self) -> str | None:
        return agent_id(self.agent, self.surroundings.agent)

    def run(
        self,
        operation: Callable[[taskman.Store, *Arguments], Result],
        view: Callable[[Result], str],
        *arguments: *Arguments,
    ) -> WordedResult:
        store = self.store()
        return WordedResult(operation(store, *arguments), view, store.root, store.notice)


def call_operation(
    tool: Tool, surroundings: Surroundings, arguments: dict[str, Any], call: Call | None = None
) -> WordedResult:
    own = dict(arguments)
    request = Invocation(surroundings, own.pop("path", None), own.pop("agent", None), call)
    answer: WordedResult = tool.function(request, **own)
    return answer
