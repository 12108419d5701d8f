"""From the arguments that a client sent to the ones that a tool's function takes."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic_core import from_json

from planwork_core.errors import InvalidArgument, did_you_mean
from planwork_core.paging import check_page
from planwork_core.serving.listing import input_schema, sent_parameters
from planwork_core.tools import Tool

_MOST_FAULTS = 5
_MEANT_AS_JSON = re.compile(r"""\s*(?:\[\s*["'{\d]|(?:\[\s*\]|null)?\s*$)""")
_LIKENESS_OF_A_TYPO = 0.8
"""Words that are less alike, such as needs and notes, mean different things."""

_SYNONYMS = (
    ("text", "note", "notes", "message", "reason", "title", "description", "comment", "content", "summary"),
    ("query", "pattern", "text", "search"),
    ("task", "id", "task_id", "name"),
    ("tasks", "ids", "task_ids"),
    ("needs", "depends_on", "dependencies", "requires", "blocked_by", "prerequisites"),
    ("version", "iteration", "phase", "section", "to"),
    ("state", "filter", "status"),
    ("path", "plan_path", "plan", "project", "cwd"),
    ("agent", "agent_id", "worker"),
    ("text", "task"),
)
"""What models call one thing, the likeliest meaning first."""


class ArgumentCheck:
    """The check of a call against one tool's schema."""

    def __init__(self, tool: Tool) -> None:
        self._tool = tool
        self._model = None if tool.request_schema else _model_of(tool)
        self._schema = input_schema(tool)

    def bind(self, sent: dict[str, Any]) -> tuple[dict[str, Any], int]:
        """The function's keyword arguments, and the offset of the page asked for."""
        for name in sent:
            if name not in self._schema["properties"]:
                hint = self._right_name(name, sent) + self._usage()
                raise InvalidArgument(f"Unknown argument {name[:200]!r}.", hint)
        arguments = {name: self._decoded(name, value) for name, value in sent.items()}
        arguments = {name: value for name, value in arguments.items() if value is not None}
        offset: Any = arguments.pop("offset", 0) if self._tool.paged else 0
        check_page(offset)
        if self._model is None:
            return arguments, offset
        try:
            return vars(self._model.model_validate(arguments)), offset
        except ValidationError as error:
            raise InvalidArgument(_first_faults(error), self._usage()) from None

    def _right_name(self, wrong: str, sent: dict[str, Any]) -> str:
        """A sentence that offers the argument that was meant; empty if none is likely."""
        if advice := (self._tool.instead or {}).get(wrong):
            return f"{advice} "
        free = [name for name in self._schema["properties"] if sent.get(name) is None]
        synonyms = [name for group in _SYNONYMS if wrong in group for name in group if name in free]
        missing = [name for name in self._schema.get("required", ()) if name in free]
        likely = [name for name in synonyms if name in missing] or synonyms or missing
        typo = did_you_mean(wrong.lower(), self._schema["properties"], _LIKENESS_OF_A_TYPO)
        return typo or (f"Did you mean {likely[0]!r}? " if synonyms or len(missing) == 1 else "")

    def _decoded(self, name: str, value: object) -> object:
        schema = self._schema["properties"][name]
        kind = schema.get("type", "string")
        takes_texts = schema.get("items", {}).get("type") == "string"
        if takes_texts and isinstance(value, str) and not _MEANT_AS_JSON.match(value):
            return [value]
        if isinstance(value, str) and kind != "string":
            # Some clients send lists and numbers as JSON text. If it is not that, validation says so.
            with suppress(ValueError):
                value = from_json(value)
        if kind == "string" and self._model and type(value) in (int, float):
            value = str(value)  # Such as the id 12, or a budget that may also be "90m".
        if isinstance(value, bool) and kind in ("integer", "number"):
            raise InvalidArgument(f"{name} is true or false, not a number.", self._usage())
        return value

    def _usage(self) -> str:
        required = self._schema.get("required", ())
        names = (name if name in required else f"{name}?" for name in self._schema["properties"])
        return f"Call {self._tool.name}({', '.join(names)})."


def _first_faults(error: ValidationError) -> str:
    faults = []
    for fault in error.errors()[:_MOST_FAULTS]:
        place = ".".join(map(str, fault["loc"]))
        faults.append(f"{place}: {fault['msg']}")
    return "; ".join(faults) + "."


def _model_of(tool: Tool) -> type[BaseModel]:
    fields: dict[str, Any] = {
        each.name: (each.annotation, Field(each.default, description=each.note))
        for each in sent_parameters(tool)
    }
    return create_model(tool.name, __config__=ConfigDict(extra="forbid"), **fields)
