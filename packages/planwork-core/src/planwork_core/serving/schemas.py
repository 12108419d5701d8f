"""Reducing pydantic's JSON schemas to the small, flat form that every client accepts."""

from __future__ import annotations

from typing import Any

Schema = dict[str, Any]

_KEPT = ("type", "description", "enum", "required")


def flat_schema(schema: Schema) -> Schema:
    """No references, titles, defaults, bounds, tuples or nullable unions."""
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
