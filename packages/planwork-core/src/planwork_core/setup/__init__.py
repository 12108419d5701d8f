"""Connecting a tool to its clients."""
