"""What the command line and the server do alike: find the store, run an operation and word the result."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

import taskman
from planwork_core.agents import agent_id
from planwork_core.discovery import Surroundings
from taskman import views
from taskman.store.clone import Store

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Answer(NamedTuple):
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


class Request(NamedTuple):
    """Where a call comes from, and from whom."""

    surroundings: Surroundings
    path: str | None = None
    agent: str | None = None
    cancelled: Event | None = None

    def run(
        self,
        operation: Callable[[Store, *Arguments], Result],
        view: Callable[[Result], str],
        *arguments: *Arguments,
    ) -> Answer:
        store = Store.find(*self)
        return Answer(operation(store, *arguments), view, store.root, store.notice)

    def resume(self) -> Answer:
        """The brief has the notice and the store's name inside its 4 KB."""
        return Answer(taskman.resume(Store.find(*self)), views.brief)

    def init(self, origin: str | None) -> Answer:
        result = taskman.init(self._folder(), origin, self._agent(), cancelled=self.cancelled)
        return Answer(result, views.initialised)

    def worktree(self, name: str | None) -> Answer:
        if name is not None:
            return self.run(taskman.add_worktree, views.worktree, name)
        result = taskman.equip_worktree(self._folder(), self._agent(), cancelled=self.cancelled)
        return Answer(result, views.worktree)

    def _folder(self) -> Path:
        return self.surroundings.named(self.path) or self.surroundings.cwd

    def _agent(self) -> str | None:
        return agent_id(self.agent, self.surroundings.agent)
