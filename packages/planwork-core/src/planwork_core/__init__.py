"""What the planwork tools share: safe files, project discovery, MCP serving and client set-up."""

__version__ = "1.0.0"
