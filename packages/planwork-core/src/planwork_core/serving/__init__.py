"""Serving tools over MCP, by the same rules for every server. The only code that imports the SDK."""

from planwork_core.serving.start import serve

__all__ = ["serve"]
