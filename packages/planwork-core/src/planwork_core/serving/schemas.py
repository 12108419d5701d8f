"""JSON schemas in the small, flat form that every client accepts.

No references, titles, defaults, bounds, tuples or nullable unions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin, get_type_hints

from planwork_core.tools import Parameter

Schema = dict[str, Any]

_KEPT = ("type", "description", "enum", "required")
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


def object_schema(parameters: Sequence[Parameter]) -> Schema:
    """From the annotations themselves: importing pydantic would double the time to the tool list."""
    schema: Schema = {"type": "object"}
    if required := [each.name for each in parameters if each.is_required]:
        schema["required"] = required
    schema["properties"] = {}
    for each in parameters:
        described = {"description": each.note} if each.note else {}
        schema["properties"][each.name] = _type_schema(each.kind) | described
    return schema


def _type_schema(kind: Any) -> Schema:
    if kind in _SCALARS:
        return {"type": _SCALARS[kind]}
    if get_origin(kind) is Literal:
        choices = list(get_args(kind))
        return {"type": _SCALARS[type(choices[0])], "enum": choices}
    if get_origin(kind) is list:
        return {"type": "array", "items": _type_schema(get_args(kind)[0])}
    required = _required_fields(kind)
    fields = get_type_hints(kind).items()
    return object_schema([Parameter(name, hint, ... if name in required else None) for name, hint in fields])


def _required_fields(record: Any) -> set[str]:
    """Of a TypedDict or a NamedTuple."""
    if hasattr(record, "__required_keys__"):
        return set(record.__required_keys__)
    if hasattr(record, "_field_defaults"):
        return set(record._fields) - set(record._field_defaults)
    raise TypeError(f"{record} has no flat schema. Take a scalar, a Literal, a list or a record of those.")


def flat_schema(schema: Schema) -> Schema:
    """From the schema that pydantic gives for a model."""
    return _flatten(schema, schema.get("$defs", {}))


def _flatten(schema: Schema, definitions: Schema) -> Schema:
    described = {"description": schema["description"]} if "description" in schema else {}
    if "$ref" in schema:
        return _flatten(definitions[schema["$ref"].rpartition("/")[2]], definitions) | described
    if "anyOf" in schema:
        options = [
            _flatten(option, definitions) for option in schema["anyOf"] if option.get("type") != "null"
        ]
        return (options[0] if len(options) == 1 else {"anyOf": options}) | described
    flat = {key: schema[key] for key in _KEPT if key in schema}
    if "properties" in schema:
        # A class's docstring is written for programmers.
        flat.pop("description", None)
        flat["properties"] = {
            name: _flatten(each, definitions) for name, each in schema["properties"].items()
        }
    if schema.get("type") == "array":
        flat["items"] = _flatten(schema.get("items") or schema["prefixItems"][0], definitions)
    return flat
