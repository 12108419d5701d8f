"""Declaring an operation once, for both fronts.

Imports neither the SDK, pydantic nor `inspect`: each takes longer than a short command may.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Union, get_args, get_origin

if TYPE_CHECKING:
    from pathlib import Path
    from threading import Event

SEE_THE_COMMAND = "The command line prints all of it."


class Call(NamedTuple):
    """What a long operation needs from its client. Given to a function with a parameter named `call`."""

    cancelled: Event
    """Set when the client cancels the request or goes away."""
    progress: Callable[[float, float | None, str | None], None]
    """Report (done, total, message), from any thread. It steps aside too."""
    step_aside: Callable[[], None] = lambda: None
    """Say that the rest may be slow. Until then, calls that were sent later wait for this one."""
    roots: tuple[Path, ...] = ()
    """The folders that the client has open, for `Surroundings.for_client`."""

    @classmethod
    def none(cls) -> Call:
        """For a caller who neither cancels nor listens."""
        from threading import Event

        return cls(Event(), lambda done, total, message: None)


class Parameter(NamedTuple):
    name: str
    annotation: Any
    """Such as `Annotated[int | None, "what it is"]`. A real object, not a string."""
    default: Any = ...

    @property
    def is_required(self) -> bool:
        return self.default is ...

    @property
    def note(self) -> str | None:
        return get_args(self.annotation)[1] if get_origin(self.annotation) is Annotated else None

    @property
    def kind(self) -> Any:
        """Its type, without the note and without None."""
        kind = get_args(self.annotation)[0] if self.note else self.annotation
        if get_origin(kind) in (Union, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        return kind


class Tool(NamedTuple):
    """An operation is its function: the name, the docstring that agents read, and the signature.

    Return a `str` for a view and anything else for JSON; raise `PlanworkError` to refuse. A server runs the
    function in a worker thread.
    """

    function: Callable[..., Any]
    read_only: bool = False
    destructive: bool = False
    open_world: bool = False
    """It can reach beyond the project and its own remote, as by running the project's code. Clients ask."""
    paged: bool = False
    """The server adds an `offset` argument for the later pages of a long reply; see `serving.pages`."""
    repeatable: bool = True
    """Whether the same arguments give the same result. If not, later pages come from the first result."""
    rest: str = SEE_THE_COMMAND
    """How to get what was cut from a long reply, where paging cannot."""
    request_schema: dict[str, Any] | None = None
    """A pydantic model's schema, to list instead of the signature. The `Runner` then checks the arguments."""
    shared: tuple[Parameter, ...] = ()
    """Arguments such as the agent, from which the product's `Runner` makes the function's first argument."""
    instead: Mapping[str, str] | None = None
    """For arguments that models guess and it lacks, a sentence on what to do instead."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def parameters(self) -> list[Parameter]:
        """Those of the function that a caller passes."""
        function = self.function
        names = self._names()
        defaults = dict(zip(reversed(names), reversed(function.__defaults__ or ()), strict=False))
        return [
            Parameter(name, function.__annotations__[name], defaults.get(name, ...))
            for name in (names[1:] if self.shared else names)
            if name != "call"
        ]

    @property
    def pages_itself(self) -> bool:
        return self.paged and self.takes("offset")

    def takes(self, name: str) -> bool:
        return name in self._names()

    def invoke(self, *first: object, arguments: dict[str, Any], call: Call | None) -> Any:
        if call and self.takes("call"):
            return self.function(*first, **arguments, call=call)
        return self.function(*first, **arguments)

    def _names(self) -> tuple[str, ...]:
        code = self.function.__code__
        return code.co_varnames[: code.co_argcount]


Runner = Callable[[Tool, dict[str, Any], Call], object]
"""How a product's server answers a call, given its checked arguments."""
