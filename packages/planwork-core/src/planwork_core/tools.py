"""Declaring an MCP tool. Imports neither the SDK nor pydantic, so a CLI can share the declarations."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pydantic import BaseModel


class Call(NamedTuple):
    """Given to a tool function that has a parameter named `call`."""

    cancelled: Event
    """Set when the client cancels the request or goes away."""
    progress: Callable[[float, float | None, str | None], None]
    """Report (done, total, message), from any thread."""
    offset: int = 0
    """Above 0 when a later page of a long reply is asked for."""


class Tool(NamedTuple):
    """A tool is its function: the name, the docstring that agents read, and the signature as the schema.

    Describe a parameter with `Annotated[int, "what it is"]`. Return a `str` for a view and anything else
    for JSON; raise `PlanworkError` to refuse. The function runs in a worker thread.
    """

    function: Callable[..., object]
    read_only: bool = False
    destructive: bool = False
    paged: bool = False
    """The server adds an `offset` argument and calls the function again for each page of a long reply."""
    rest: str = "The command line prints all of it."
    """How to get what was cut from a long reply, where paging cannot."""
    request: type[BaseModel] | None = None
    """Take the schema from this model instead. The function takes `**arguments` and validates them itself."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())
